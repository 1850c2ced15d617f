"""A SymPy array that knows its coordinates, and prints only what a reader needs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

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
        indices = itertools.product(range(len(self.coords)), repeat=len(self.slots))
        found = {index: value for index, value in zip(indices, self.entries, strict=True) if value is not S.Zero}
        swaps = [swap for swap in self._swaps() if _is_symmetry(swap, found)]
        kept = (index for index in found if all(index <= tuple(index[k] for k in swap) for swap in swaps))
        return {tuple(self.coords[k] for k in index): found[index] for index in kept}

    def _swaps(self) -> list[list[int]]:
        rank = len(self.slots)
        pairs = [(a, b) for a, b in itertools.combinations(range(rank), 2) if self.slots[a] == self.slots[b]]
        swaps = [[b if k == a else a if k == b else k for k in range(rank)] for a, b in pairs]
        return [*swaps, [1, 0, 3, 2], [2, 3, 0, 1]] if self.slots == "dddd" else swaps

    def _indices(self, index: tuple[Expr, ...], printer: Expr, lone: str) -> Iterator[str]:
        """Each run of upper or lower indices, as ^{a b} or _{a b}. A run of one index has the format `lone`."""
        for slot, run in itertools.groupby(zip(self.slots, index, strict=True), key=lambda pair: pair[0]):
            names = [printer._print(coordinate) for _, coordinate in run]
            yield ("^" if slot == "u" else "_") + (lone if len(names) == 1 else "{%s}") % " ".join(names)

    def _sympystr(self, printer: Expr) -> str:
        rows = [
            f"{self.name}{''.join(self._indices(index, printer, '%s'))} = {printer._print(value)}"
            for index, value in self.independent().items()
        ]
        return "\n".join(rows) or f"{self.name} = 0"

    def __str__(self) -> str:
        return str(sympy.sstr(self))

    __repr__ = __str__

    def _latex(self, printer: Expr) -> str:
        name = printer._print(sympy.Symbol(self.name))
        rows = [
            f"{name}{'{}'.join(self._indices(index, printer, '{%s}'))} &= {printer._print(value)}"
            for index, value in self.independent().items()
        ]
        return r"\begin{aligned} " + r" \\ ".join(rows) + r" \end{aligned}" if rows else f"{name} = 0"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {sympy.latex(self)}$"


def _is_symmetry(swap: list[int], nonzero: dict[tuple[int, ...], Expr]) -> bool:
    """Whether a tensor with these components is symmetric or antisymmetric under the permutation of its indices."""
    pairs = [(value, nonzero.get(tuple(index[k] for k in swap), S.Zero)) for index, value in nonzero.items()]
    return all(a == b for a, b in pairs) or all(a == -b for a, b in pairs)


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
