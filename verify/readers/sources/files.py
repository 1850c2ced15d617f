"""The files of a document. None outside the main file's folder is read."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from pathlib import Path

from ...model.errors import InputError

MOST_BYTES, MOST_READINGS = 20_000_000, 20
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1b\x7f]")


class Files:
    """`digests` has the SHA-256 of each file that was read, and `notes` what could not be read, with its place."""

    def __init__(self, main: Path) -> None:
        self.folder = main.absolute().parent.resolve()
        self.paths: list[Path] = []
        self.digests: dict[str, str] = {}
        self.notes: dict[str, None] = {}
        self._readings, self._bytes = Counter[str](), 0

    def note(self, file: str, line: int, text: str) -> None:
        self.notes[f"{file}:{line}: {text}"] = None

    def read(self, path: Path, name: str) -> str:
        try:
            self._bytes += path.stat().st_size
            if self._bytes > MOST_BYTES:
                raise InputError(f"a document's files may have {MOST_BYTES:,} bytes at most")
            data = path.read_bytes()
        except OSError as error:
            raise InputError(f"the file cannot be read: {error.strerror}") from None
        self.paths.append(path)
        if b"\0" in data or data.startswith(b"%PDF"):
            raise InputError("the file is not UTF-8 text: save it with that encoding")
        self.digests[f"file {name}"] = hashlib.sha256(data).hexdigest()
        text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
        return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)

    def find(self, written: str, suffix: str, beside: str) -> tuple[str, str]:
        """The name and the text of a file that is named in the file `beside`."""
        try:
            folders = self.folder, (self.folder / beside).parent
            paths = [(folder / f"{written}{own}").resolve() for folder in folders for own in (suffix, "")]
            inside = [path for path in paths if path.is_relative_to(self.folder)]
            path = next((path for path in inside if path.is_file()), None)
        except (OSError, ValueError, RuntimeError):
            raise InputError("it cannot be a file's name") from None
        if path is None:
            self.paths += inside[:1]  # so that --watch sees it appear
            raise InputError(
                "there is no such file" if len(inside) == len(paths) else "it is outside the main file's folder"
            )
        name = path.relative_to(self.folder).as_posix()
        self._readings[name] += 1
        if self._readings[name] > MOST_READINGS:
            raise InputError(f"a file is read {MOST_READINGS} times at most")
        return name, self.read(path, name)
