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
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..model.errors import InputError
from .prose import UNFINISHED

NAMES = ("report.html", "report.md", "report.tex", "junit.xml", "report.json")
_SIGNATURE = re.compile(rb'generator(": |" content=|=)"Egregium"|Software\0Egregium|Written by Egregium')
_EXTRA = re.compile(r"(figures|reproduce)/[\w-]+\.(png|py)")
# A script of such a name would be imported by its neighbours in place of the library, or is a device on Windows.
_RESERVED = {
    *(name.casefold() for name in sys.stdlib_module_names),
    *("sympy", "mpmath", "gmpy2", "flint", "numpy", "scipy", "torch", "torchdiffeq", "safetensors", "model", "tqdm"),
    *("con", "prn", "aux", "nul", *(f"{port}{k}" for port in ("com", "lpt") for k in range(10))),
}


def script_names(ids: Iterable[str]) -> dict[str, str]:
    """A file for each claim, in one folder, whatever its id holds. They differ even where letter case does not count."""
    found: dict[str, str] = {}
    copies = dict.fromkeys(_RESERVED, 1)
    for claim in ids:
        name = stem = re.sub(r"[^A-Za-z0-9_]+", "-", claim)[:80].strip("-_") or "claim"
        while name.casefold() in copies:
            copies[stem.casefold()] += 1
            name = f"{stem}-{copies[stem.casefold()]}"
        copies[name.casefold()] = 1
        found[claim] = f"reproduce/{name}.py"
    return found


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


def _earlier(folder: Path) -> dict[str, Any]:
    """The record that the folder holds, or an empty one if it has none that can be read."""
    with contextlib.suppress(OSError, ValueError):
        match found := json.loads((folder / "report.json").read_bytes()):
            case {"complete": bool(), "claims": list(claims), "files": dict()}:
                return found if all(isinstance(claim, dict) for claim in claims) else {}
    return {}


def destination(report: Mapping[str, Any], folder: Path) -> Path:
    """The folder itself, unless a subset or an interrupted report would replace a fuller one there."""
    if _is_whole(report):
        return folder
    if earlier := _earlier(folder):
        keep = _is_whole(earlier) or earlier["complete"] > report["complete"] or _finished(earlier) > _finished(report)
    else:  # without its record, a report may be of any size
        keep = any(os.path.lexists(folder / name) for name in NAMES)
    return folder / ("subset" if report["complete"] else "interrupted") if keep else folder


def _is_whole(report: Mapping[str, Any]) -> bool:
    return bool(report["complete"]) and not report.get("subset")


def _finished(report: Mapping[str, Any]) -> int:
    return sum(report["complete"] or claim.get("reason") != UNFINISHED for claim in report["claims"])


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]  # git may have changed the line ends


def _sealed(record: Mapping[str, Any]) -> dict[str, Any]:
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


def write(report: Mapping[str, Any], extras: Mapping[str, bytes], folder: Path) -> None:
    """Nothing is replaced until every file has been written. One that may hold edits is kept under another name."""
    from . import formats

    check_free(folder, extras)
    contents = {**extras, **{name: formats.render(name, report=report, files=extras).encode() for name in NAMES[:-1]}}
    digests = {name: _digest(data) for name, data in contents.items()}
    contents["report.json"] = formats.as_json(_sealed({**report, "files": digests})).encode()
    drafts = {name: folder / f".draft.{os.getpid()}.{k}" for k, name in enumerate(contents)}
    try:
        for name, draft in drafts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            draft.write_bytes(contents[name])
        unedited = set(_unedited(folder))
        for name, data in contents.items():
            if (
                name not in unedited
                and (path := folder / name).exists()
                and _digest(path.read_bytes()) != _digest(data)
            ):
                _set_aside(path)
        for name in unedited - contents.keys():
            (folder / name).unlink()
        for name, draft in drafts.items():
            draft.replace(folder / name)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
