"""A SymPy array that knows its coordinates, and prints only what a reader needs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import sympy
from sympy import ImmutableDenseNDimArray, S

from .sympy_internals import Expr, RawArray


class Tensor(RawArray):
    """Indexed by position, coordinate or a coordinate's name. `slots` has u for an upper index and d for a lower one.

    It is equal to the plain array of its entries, and arithmetic on it gives plain arrays.
    """

    coords: tuple[Expr, ...]
    slots: str
    name: str

    @classmethod
    def of(cls, entries: list[Expr], coords: tuple[Expr, ...], slots: str, name: str) -> Tensor:
        """From SymPy expressions in row-major order."""
        self = cls.square(entries, len(coords), len(slots))
        self.coords, self.slots, self.name = coords, slots, name
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return Tensor.of, (self.entries, self.coords, self.slots, self.name)

    def __hash__(self) -> int:
        return hash(ImmutableDenseNDimArray(self))

    def __getitem__(self, index: Expr) -> Expr:
        parts = tuple(position(self.coords, part) for part in (index if isinstance(index, tuple) else (index,)))
        return super().__getitem__(parts if isinstance(index, tuple) else parts[0])

    def independent(self) -> dict[tuple[Expr, ...], Expr]:
        """The components that are not zero, by coordinates, without those that swapping two like indices gives."""
        entries = dict(
            zip(itertools.product(range(len(self.coords)), repeat=len(self.slots)), self.entries, strict=True)
        )
        found = {index: value for index, value in entries.items() if value is not S.Zero}
        swaps = [swap for swap in self._swaps() if self._keeps(found, entries, swap)]
        kept = (index for index in found if all(index <= tuple(index[k] for k in swap) for swap in swaps))
        return {tuple(self.coords[k] for k in index): found[index] for index in kept}

    def _swaps(self) -> list[list[int]]:
        rank = len(self.slots)
        pairs = [(a, b) for a, b in itertools.combinations(range(rank), 2) if self.slots[a] == self.slots[b]]
        swaps = [[b if k == a else a if k == b else k for k in range(rank)] for a, b in pairs]
        return swaps + [[1, 0, 3, 2], [2, 3, 0, 1]] * (self.slots == "dddd")

    @staticmethod
    def _keeps(found: dict[tuple[int, ...], Expr], entries: dict[tuple[int, ...], Expr], swap: list[int]) -> bool:
        pairs = [(value, entries[tuple(index[k] for k in swap)]) for index, value in found.items()]
        return all(a == b for a, b in pairs) or all(a == -b for a, b in pairs)

    def _lines(
        self, write: Callable[[Expr], str], label: Callable[[list[tuple[str, list[str]]]], str]
    ) -> list[tuple[str, str]]:
        lines = []
        for index, value in self.independent().items():
            runs = itertools.groupby(zip(self.slots, map(write, index), strict=True), key=lambda pair: pair[0])
            lines.append(
                (label([("^" if slot == "u" else "_", [name for _, name in run]) for slot, run in runs]), write(value))
            )
        return lines

    def _sympystr(self, printer: Expr) -> str:
        def label(runs: list[tuple[str, list[str]]]) -> str:
            return self.name + "".join(
                mark + (names[0] if len(names) == 1 else f"{{{' '.join(names)}}}") for mark, names in runs
            )

        return (
            "\n".join(f"{left} = {right}" for left, right in self._lines(printer._print, label)) or f"{self.name} = 0"
        )

    def __str__(self) -> str:
        return str(sympy.sstr(self))

    __repr__ = __str__

    def _latex(self, printer: Expr) -> str:
        name = printer._print(sympy.Symbol(self.name))

        def label(runs: list[tuple[str, list[str]]]) -> str:
            return name + "{}".join(f"{mark}{{{' '.join(names)}}}" for mark, names in runs)

        rows = [f"{left} &= {right}" for left, right in self._lines(printer._print, label)]
        return r"\begin{aligned} " + r" \\ ".join(rows) + r" \end{aligned}" if rows else f"{name} = 0"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {sympy.latex(self)}$"


def position(coords: Sequence[Expr], index: Expr) -> Expr:
    """The position of a coordinate that is given as a symbol or by name. Any other index is left as it is."""
    if isinstance(index, str | sympy.Symbol):
        names = [coordinate.name for coordinate in coords]
        name = index if isinstance(index, str) else index.name
        if name in names:
            return names.index(name)
        if isinstance(index, str):
            raise ValueError(f"{index} is not one of the coordinates {', '.join(names)}")
    return index


def flat_position(index: Sequence[int], size: int) -> int:
    flat = 0
    for k in index:
        flat = flat * size + k
    return flat
