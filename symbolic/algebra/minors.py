"""Determinants and inverses, one entry at a time, in any exact algebra.

The algebra is that of terms, which are never expanded, or that of a ring, in which every result is a normal form.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Generic, Protocol, TypeVar

from flint import fmpq

from ..core.derivatives import diff
from ..core.terms import ONE, ZERO, NoClosedForm, Term, add, mul, power, term
from ..kernel.rings.generators import fraction
from ..kernel.rings.ring import Coefficient

V = TypeVar("V")
Products = list[tuple[Coefficient, V, V]]  # a weight, which is an int or an fmpq, and two factors
Rows = Iterable[Iterable[V]]
_LARGEST_BLOCK = 10


class Algebra(Protocol[V]):
    """A result that is known to be zero is the object `zero`."""

    zero: V
    one: V

    def dot(self, products: Products[V]) -> V: ...
    def reciprocal(self, value: V) -> V: ...
    def diff(self, value: V, name: str) -> V: ...


class Terms:
    zero, one = ZERO, ONE

    def dot(self, products: Products[Term]) -> Term:
        return add(
            *[mul(a, b) if weight == 1 else mul(term(fraction(fmpq(weight))), a, b) for weight, a, b in products]
        )

    def reciprocal(self, value: Term) -> Term:
        return power(value, -1)

    def diff(self, value: Term, name: str) -> Term:
        return diff(value, name)


def reachable(linked: Sequence[Sequence[bool]]) -> list[set[int]]:
    """For each index, itself and all that a chain of links leads to."""
    reach = [{i, *(j for j, link in enumerate(row) if link)} for i, row in enumerate(linked)]
    for middle, onward in enumerate(reach):
        for found in reach:
            if middle in found:
                found |= onward
    return reach


class Minors(Generic[V]):
    """Laplace expansion of each diagonal block, with the minors shared. There are no pivots to divide by."""

    def __init__(self, matrix: Rows[V], algebra: Algebra[V]) -> None:
        self._rows = rows = [list(row) for row in matrix]
        self._algebra = algebra
        span, zero = range(len(rows)), self._algebra.zero
        linked = [[rows[i][j] is not zero or rows[j][i] is not zero for j in span] for i in span]
        self.block_of = [tuple(sorted(found)) for found in reachable(linked)]
        self.blocks = list(dict.fromkeys(self.block_of))
        self._minors: dict[tuple[tuple[int, ...], tuple[int, ...]], V] = {((), ()): self._algebra.one}
        self._reciprocals: dict[tuple[int, ...], V] = {}

    def _minor(self, rows: tuple[int, ...], columns: tuple[int, ...]) -> V:
        if len(rows) == 1:
            return self._rows[rows[0]][columns[0]]
        if (rows, columns) not in self._minors:
            if len(rows) > _LARGEST_BLOCK:
                raise NoClosedForm(f"the determinant of a dense matrix with more than {_LARGEST_BLOCK} rows")
            self._minors[rows, columns] = self._algebra.dot([
                ((-1) ** k, entry, self._minor(rows[1:], columns[:k] + columns[k + 1 :]))
                for k, column in enumerate(columns)
                if (entry := self._rows[rows[0]][column]) is not self._algebra.zero
            ])  # fmt: skip
        return self._minors[rows, columns]

    @property
    def block_determinants(self) -> list[V]:
        return [self._minor(block, block) for block in self.blocks]

    @property
    def determinant(self) -> V:
        return functools.reduce(lambda a, b: self._algebra.dot([(1, a, b)]), self.block_determinants)

    def inverse(self, i: int, j: int) -> V:
        block = self.block_of[i]
        if j not in block:
            return self._algebra.zero
        if block not in self._reciprocals:
            self._reciprocals[block] = self._algebra.reciprocal(self._minor(block, block))
        if len(block) == 1:
            return self._reciprocals[block]
        p, q = block.index(i), block.index(j)
        minor = self._minor(block[:q] + block[q + 1 :], block[:p] + block[p + 1 :])
        return self._algebra.dot([((-1) ** (p + q), minor, self._reciprocals[block])])


def minors(matrix: Rows[Term]) -> Minors[Term]:
    return Minors(matrix, Terms())
