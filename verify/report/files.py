"""Putting a report's files in a folder: each one whole, and never in place of someone else's work."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError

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


def earlier(folder: Path) -> dict[str, Any]:
    """The record that the folder holds, if any."""
    with contextlib.suppress(OSError, ValueError):
        if isinstance(found := json.loads((folder / "report.json").read_bytes()), dict):
            return found
    return {}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]  # git may have changed the line ends


def write(report: Mapping[str, Any], extras: Mapping[str, bytes], folder: Path) -> None:
    """Nothing is replaced until every file has been written. One that the user has edited is kept under another name."""
    from . import formats

    check_free(folder, extras)
    contents = {**extras, **{name: formats.render(name, report=report, files=extras).encode() for name in NAMES[:-1]}}
    digests = {name: _digest(data) for name, data in contents.items()}
    contents["report.json"] = formats.as_json({**report, "files": digests}).encode()
    drafts = {name: folder / f".draft.{os.getpid()}.{k}" for k, name in enumerate(contents)}
    try:
        for name, draft in drafts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            draft.write_bytes(contents[name])
        for name, digest in earlier(folder).get("files", {}).items():
            if (name in NAMES or _EXTRA.fullmatch(name)) and _is_ours(path := folder / name):
                unchanged = _digest(path.read_bytes()) == digest
                if unchanged and name not in contents:
                    path.unlink()
                elif not unchanged and name in contents:
                    kept = (path.with_stem(f"{path.stem}.edited-{k}") for k in itertools.count(1))
                    path.rename(next(other for other in kept if not os.path.lexists(other)))
        for name, draft in drafts.items():
            draft.replace(folder / name)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
