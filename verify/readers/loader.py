"""From a claim file to a suite, or to all its mistakes with their lines."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from ..model.errors import InputError, Mistakes, suggestion
from ..model.options import STACK, Options
from ..model.suite import NETWORK, Module, Suite
from ..model.tree import data_in
from ..papers import built_in
from ..schema import FILE
from . import document, positions
from .claims import Reader
from .declarations import Declarations
from .document import Section
from .experiments import figures

LARGEST_FILE = 5_000_000
_SPACES = str.maketrans(dict.fromkeys("\u00a0\u2007\u2009\u202f", " "))  # which come with pasted text
_OTHER_FILES = {
    **dict.fromkeys(
        (".pdf", ".docx"), "convert the paper to Markdown with mathematics and check that, or check its LaTeX source"
    ),
    **dict.fromkeys(
        (".zip", ".tar", ".gz", ".tgz"), "this is an archive: unpack it, and name the paper's main .tex file"
    ),
}


def load(source: str | os.PathLike[str], options: Options) -> Suite:
    """Read a claim file, or a built-in suite by its name."""
    text = ""
    try:
        path = path_of(source)
        text, digest = text_of(path)
        return suite_of(document.read(text), options, path, {"claim file": digest})
    except InputError as error:
        for own in error.mistakes:
            own.file = str(source)
        raise positions.place(error, text) from None


def path_of(source: str | os.PathLike[str]) -> Path:
    if os.path.isfile(source):
        if advice := _OTHER_FILES.get(Path(source).suffix.lower()):
            raise InputError(advice)
        return Path(source)
    if str(source) in built_in():
        return built_in()[str(source)]
    if os.path.isdir(source):
        raise InputError("this is a folder: name the paper's main .tex file, or the claim files in it")
    advice = suggestion(str(source), built_in()) or f"; the built-in suites are {', '.join(built_in())}"
    raise InputError(f"there is no such file{advice}")


def text_of(path: Path) -> tuple[str, str]:
    """The text as TOML, and the SHA-256 of the file."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"a claim file may have {LARGEST_FILE:,} bytes at most")
        text = path.read_text(encoding="utf-8-sig").translate(_SPACES)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        return text if text.isascii() else document.with_quoted_names(text), digest
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text: save it with that encoding") from None
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}") from None


def suite_of(
    values: Mapping[str, object],
    options: Options,
    path: Path,
    digests: Mapping[str, str],
    live: Mapping[str, Module] | None = None,
) -> Suite:
    """`live` has the modules that the user holds in Python, by their names in [networks]."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), STACK))
    mistakes = Mistakes()
    root = Section(values, (), mistakes, FILE)
    title, says = root.optional("title") or "Consistency report", root.optional("says")
    declared = Declarations(root, path.parent, options, live or {})
    reader = Reader(declared, root, options.timeout)
    tables, shown = reader.tables(), figures(root, declared.nodes, reader.matching)
    mistakes.check()
    networks = data_in(declared.nodes.values(), NETWORK)
    inputs = {f"{part} of {network.name}": digest for network in networks for part, digest in network.digests}
    weights = [network.weights for network in networks if isinstance(network.weights, Path)]
    files = (path, *weights, *(network.module[0] for network in networks if isinstance(network.module, tuple)))
    return Suite(
        path.stem, title, says, {**digests, **inputs}, files, declared.conventions, reader.claims, tables, shown
    )
