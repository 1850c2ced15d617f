"""Putting a report's files in a folder: each one whole, and never in place of someone else's work."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
import logging
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from ..model.errors import InputError
from ..model.record import Attachment, Json, ReportRecord, to_json
from .prose import UNFINISHED

NAMES = ("report.html", "report.md", "review.md", "report.tex", "junit.xml", "report.json")
_SIGNATURE = re.compile(rb'generator(": ?|" content=|=)"Egregium"|Software\0Egregium|Written by Egregium')
FIGURE = "figures/{}.png"
_PATTERNS = (FIGURE, *(kind.value for kind in Attachment))
_EXTRA = re.compile("|".join(re.escape(pattern).replace(r"\{\}", r"[\w-]+") for pattern in _PATTERNS))
_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{k}" for port in ("com", "lpt") for k in range(10))}  # on Windows
# A script of such a name would be imported by its neighbours in place of the library.
_MODULES = {
    *(name.casefold() for name in sys.stdlib_module_names),
    *("sympy", "mpmath", "gmpy2", "flint", "numpy", "scipy", "torch", "torchdiffeq", "safetensors", "model", "tqdm"),
}


def distinct(stems: Iterable[str], reserved: Iterable[str] = ()) -> Iterator[str]:
    """The names, numbered where one repeats or is reserved, so that they differ even if letter case does not count."""
    copies = dict.fromkeys(reserved, 1)
    for stem in stems:
        name = stem
        while name.casefold() in copies:
            copies[stem.casefold()] += 1
            name = f"{stem}-{copies[stem.casefold()]}"
        copies[name.casefold()] = 1
        yield name


def attachment_paths(ids: Collection[str]) -> dict[tuple[str, Attachment], str]:
    """A path for each kind of file of each claim. It stays in that kind's folder, whatever the id holds."""
    stems = [re.sub(r"[^A-Za-z0-9_]+", "-", claim)[:80].strip("-_") or "claim" for claim in ids]
    paths: dict[tuple[str, Attachment], str] = {}
    for kind in Attachment:
        names = distinct(stems, _DEVICES | _MODULES if kind.value.endswith(".py") else _DEVICES)
        paths |= {(claim, kind): kind.value.format(name) for claim, name in zip(ids, names, strict=True)}
    return paths


def check_free(folder: Path, extras: Iterable[str] = ()) -> None:
    """Refuse a folder in which writing would replace a file that we did not write."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in (folder / name for name in (*NAMES, *extras)):
            if os.path.lexists(path) and not _is_ours(path):
                raise InputError(
                    f"{path} was not written by Egregium and would be replaced: choose another folder with --out"
                )
        if not os.access(folder, os.W_OK):
            raise PermissionError(13, "Permission denied")
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_SIGNATURE.search(file.read(400)))


def _earlier(folder: Path) -> Json:
    """The folder's report.json, which may be of another version or edited. Empty if it cannot be read."""
    with contextlib.suppress(OSError, ValueError):
        match found := json.loads((folder / "report.json").read_bytes()):
            case {"complete": bool(), "claims": list(claims), "files": dict()}:
                return found if all(isinstance(claim, dict) for claim in claims) else {}
    return {}


def destination(report: ReportRecord, folder: Path) -> Path:
    """The folder itself, unless a subset or an interrupted report would replace a fuller one there."""
    if report.complete and not report.subset:
        return folder
    if earlier := _earlier(folder):
        complete = earlier["complete"]
        before = sum(complete or claim.get("reason") != UNFINISHED for claim in earlier["claims"])
        now = sum(report.complete or claim.reason != UNFINISHED for claim in report.claims)
        keep = (complete and not earlier.get("subset")) or complete > report.complete or before > now
    else:  # without its record, a report may be of any size
        keep = any(os.path.lexists(folder / name) for name in NAMES)
    return folder / ("subset" if report.complete else "interrupted") if keep else folder


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]  # git may have changed the line ends


def _sealed(record: Json) -> Json:
    """The record with a digest of its other keys."""
    rest = {key: value for key, value in record.items() if key != "digest"}
    return {**rest, "digest": _digest(json.dumps(rest).encode())}


def _unedited(folder: Path) -> list[str]:
    """The files that are known to be as we wrote them."""
    earlier = _earlier(folder)
    names = [
        name
        for name, digest in earlier.get("files", {}).items()
        if (name in NAMES or _EXTRA.fullmatch(name))
        and _is_ours(folder / name)
        and _digest((folder / name).read_bytes()) == digest
    ]
    intact = earlier and ("digest" not in earlier or earlier == _sealed(earlier))  # older records have no digest
    return [*names, "report.json"] if intact else names


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.edited-{k}") for k in itertools.count(1))
    kept = path.rename(next(other for other in names if not os.path.lexists(other)))
    logging.getLogger(__name__).warning("%s may hold your edits, and was kept as %s.", path, kept.name)


def write(report: ReportRecord, extras: Mapping[str, bytes], folder: Path) -> None:
    """Write every format and the extra files, and replace nothing until all are written. Edited files are set aside."""
    from . import formats

    check_free(folder, extras)
    contents = {**extras, **{name: formats.render(name, report=report, files=extras).encode() for name in NAMES[:-1]}}
    digests = {name: _digest(data) for name, data in contents.items()}
    contents["report.json"] = formats.as_json(_sealed({**to_json(report), "files": digests})).encode()
    drafts = {name: folder / f".draft.{os.getpid()}.{k}" for k, name in enumerate(contents)}
    try:
        for subfolder in {os.path.dirname(name) for name in contents}:
            (folder / subfolder).mkdir(exist_ok=True)
        for name, draft in drafts.items():
            draft.write_bytes(contents[name])
        unedited = set(_unedited(folder))
        for name in (name for name in contents if name not in unedited):
            if (path := folder / name).exists() and _digest(path.read_bytes()) != _digest(contents[name]):
                _set_aside(path)
        for name in unedited - contents.keys():
            (folder / name).unlink()
        for name in contents:
            drafts[name].replace(folder / name)
            del drafts[name]
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
