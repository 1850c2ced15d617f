"""The line on which each key of a TOML document stands. tomllib keeps no positions, so each statement is read again."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping

from ..model.errors import InputError
from .text.source import Key

_MOST_REREAD = 2_000_000  # characters


def place(error: InputError, text: str) -> InputError:
    """The error with a line number for each mistake, sorted by it. A mistake that quotes no text quotes its line."""
    lines = text.split("\n")
    index = _index(lines) if any(own.key is not None for own in error.mistakes) else {}
    for own in error.mistakes:
        if own.key is not None:
            # Our own keys may be in any letter case, and the user's names may differ by case alone.
            paths = (path for n in range(len(own.key), 0, -1) for path in _spellings(own.key[:n]))
            own.line = next((index[path] for path in paths if path in index), 1)
            if own.text is None and own.key:
                own.text, own.column = lines[own.line - 1].strip(), 0
    ordered = sorted(error.mistakes, key=lambda own: (own.line or 0, own.column or 0))
    ordered[0].mistakes = ordered
    return ordered[0]


def _spellings(key: Key) -> tuple[Key, Key]:
    folded = tuple(part.casefold() if isinstance(part, str) else part for part in key)
    return (*folded[:-1], key[-1], "="), folded


def _index(lines: list[str]) -> dict[Key, int]:
    """The line of each key, in each of its spellings."""
    index: dict[Key, int] = {}
    counts: dict[Key, int] = {}  # of the tables in each [[array]] so far
    table: Key = ()
    for line, statement, parsed in _statements(lines):
        if statement.lstrip().startswith("["):
            *path, last = max(_paths(parsed), key=len)
            names = tuple(part for part in (*path, last) if isinstance(part, str))
            if last == 0:
                counts[names] = counts.get(names, -1) + 1
            table = tuple(
                part for k, name in enumerate(names) for part in (name, counts.get(names[: k + 1])) if part is not None
            )
            paths = [table]
        else:
            paths = [(*table, *path) for path in _paths(parsed)]
        for prefix in {found[:n] for found in paths for n in range(1, min(len(found), 6) + 1)}:
            for spelling in _spellings(prefix):
                index.setdefault(spelling, line)
    return index


def _statements(lines: list[str]) -> Iterator[tuple[int, str, dict[str, object]]]:
    pending, first, reread = "", 1, 0
    for number, line in enumerate(lines, 1):
        opened, pending = bool(pending), pending + line + "\n"
        if opened and not re.search(r"""(\]|\}|"{3}|'{3})\s*(#.*)?$""", line[-400:]):
            continue
        try:
            parsed = tomllib.loads(pending)
        except tomllib.TOMLDecodeError:
            reread += len(pending) if opened else 0
            if reread > _MOST_REREAD:
                return
            continue
        if parsed:
            yield first, pending, parsed
        pending, first = "", number + 1


def _paths(value: object) -> list[Key]:
    if isinstance(value, Mapping) and value:
        return [(name, *rest) for name, inner in value.items() for rest in _paths(inner)]
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        return [(k, *rest) for k, inner in enumerate(value) for rest in _paths(inner)]
    return [()]
