"""Mistakes in the input, and text that is safe to show."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")
MOST_MISTAKES = 100


class InputError(Exception):
    """A mistake in a claim file or on the command line. It is never a verdict on the paper.

    `mistakes` has this one and the others that were found with it.
    """

    def __init__(self, message: str, *, text: str | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.message, self.text, self.column = message, text, column
        self.file: str | None = None
        self.line: int | None = None
        self.key: tuple[str | int, ...] | None = None  # the TOML key that holds the mistake
        self.mistakes = [self]

    def described(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        message = self.message if len(self.message) <= 600 else f"{self.message[:200]} … {self.message[-300:]}"
        lines = [f"{place}: {message}" if place else message]
        if self.text is not None and self.column is not None:
            start = max(0, self.column - 60)
            lines += ["    " + self.text[start : self.column + 60], "    " + " " * (self.column - start) + "^"]
        return "\n".join(map(printable, lines))

    def __str__(self) -> str:
        return "\n".join(mistake.described() for mistake in self.mistakes)


class OutOfRange(InputError):
    """An index or a size that is too large or too small, and may be right at other values of the claim's integers."""


def is_out_of_range(error: InputError) -> bool:
    return all(isinstance(own, OutOfRange) for own in error.mistakes)


class Unavailable(Exception):
    """An expression uses a name that has no value: its declaration has a mistake, or its module did not run."""


class Mistakes:
    """Collects mistakes, each once, so that a reader can go on and report them all."""

    def __init__(self) -> None:
        self._found: dict[tuple[object, ...], InputError] = {}

    def __len__(self) -> int:
        return len(self._found)

    def add(self, error: InputError) -> None:
        for own in error.mistakes:
            self._found.setdefault((own.key or own.line, own.message), own)
        if len(self) >= MOST_MISTAKES:
            self.check()

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(error)
        except Unavailable:
            pass

    def check(self) -> None:
        if found := list(self._found.values())[:MOST_MISTAKES]:
            found[0].mistakes = found
            raise found[0]


def every(read: Callable[[S], T], items: Iterable[S]) -> list[T]:
    """Like map, but a mistake in one item does not hide those in the next."""
    found, mistakes = [], Mistakes()
    for item in items:
        try:
            found.append(read(item))
        except InputError as error:
            mistakes.add(error)
    mistakes.check()
    return found


def printable(text: str) -> str:
    """The text on one line, with nothing that a terminal would act on."""
    return "".join(
        c if c.isprintable() or c in "\u200c\u200d" else " " if c.isspace() else "\N{REPLACEMENT CHARACTER}"
        for c in text
    )


def closest(name: str, known: Iterable[str]) -> str | None:
    alike_last = sorted(known, key=lambda other: other[:1].isupper() == name[:1].isupper())
    by_case = {other.casefold(): other for other in alike_last}
    close = difflib.get_close_matches(name[:100].casefold(), by_case, n=1, cutoff=0.65)
    return by_case[close[0]] if close else None


def suggestion(name: str, known: Iterable[str]) -> str:
    return f"; did you mean {found}?" if (found := closest(name, known)) else ""


def undeclared_array(name: str) -> str:
    return f"{name} is written like a vector or a matrix, and is not declared: declare it as R^n, R^(n, n) or real"
