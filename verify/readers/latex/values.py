"""An expression of the claim language with its shape, and sizes that are found by unification."""

from __future__ import annotations

import re
from typing import NamedTuple

from .formula import ATOM, Formula


class Value(NamedTuple):
    """`shape` has a variable of `Sizes` for each index. In index notation, `indices` has their letters."""

    text: str
    level: int = ATOM
    shape: tuple[int, ...] = ()
    row: bool = False
    indices: tuple[str, ...] = ()

    def at_least(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


class Misfit(Exception):
    """The shapes in a formula do not fit. `rank` is the number of indices that it seems to have, and `culprit` the odd part."""

    def __init__(self, formula: Formula, why: str, rank: int = 0, culprit: Formula | None = None) -> None:
        super().__init__(why)
        self.formula, self.rank, self.culprit = formula, rank, culprit


class Sizes:
    """Variables for sizes, in classes of those that are known to be equal. A class has at most one name or number."""

    def __init__(self) -> None:
        self._parents: list[int] = []
        self._names: dict[int, str] = {}
        self._keyed: dict[object, int] = {}

    def of(self, key: object = None) -> int:
        """The variable for this key, or a new one."""
        if key is None or key not in self._keyed:
            self._keyed[key] = len(self._parents)
            self._parents.append(len(self._parents))
        return self._keyed[key]

    def named(self, name: object) -> int:
        self._names.setdefault(self.root(found := self.of(("named", str(name)))), str(name))
        return found

    def root(self, size: int) -> int:
        while self._parents[size] != size:
            size = self._parents[size]
        return size

    def name(self, size: int) -> str | None:
        return self._names.get(self.root(size))

    def unify(self, first: tuple[int, ...], second: tuple[int, ...]) -> bool:
        """Make two shapes equal, and tell whether they can be."""
        for a, b in zip(first, second, strict=False):
            named, other = sorted((self.root(a), self.root(b)), key=lambda own: own not in self._names)
            if named != other and other in self._names:
                return False
            self._parents[other] = named
        return len(first) == len(second)

    @staticmethod
    def mark(size: int) -> str:
        """What stands for the size in a text, until all sizes are known."""
        return f"§{size}§"

    @staticmethod
    def marks(text: str) -> list[int]:
        return [*map(int, re.findall(r"§(\d+)§", text))]

    def filled(self, text: str) -> str:
        return re.sub(r"§(\d+)§", lambda match: str(self.name(int(match[1]))), text)
