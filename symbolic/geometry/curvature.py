"""The curvature of a metric, one component at a time, in any exact algebra."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic

from flint import fmpq

from ..algebra.minors import Algebra, Minors, Products, V

_HALF, _MINUS_HALF = fmpq(1, 2), fmpq(-1, 2)
RANKS = {"metric": 2, "inverse": 2, "christoffel": 3, "lowered_riemann": 4, "riemann": 4, "ricci": 2, "scalar": 0}


class Curvature(Generic[V]):
    """Each component is computed when it is first asked for, from the independent components that it needs."""

    def __init__(self, coords: Sequence[str], g: Sequence[Sequence[V]], algebra: Algebra[V]) -> None:
        self.coords, self.algebra, self._zero = coords, algebra, algebra.zero
        self._span = span = range(len(coords))
        self._g = [[g[min(i, j)][max(i, j)] for j in span] for i in span]
        self.minors = Minors(self._g, algebra)
        self._known: dict[Hashable, V] = {}

    def _sum(self, products: Products[V]) -> V:
        zero = self._zero
        products = [p for p in products if p[1] is not zero and p[2] is not zero]
        if len(products) == 1 and products[0][0] == 1 and products[0][2] is self.algebra.one:
            return products[0][1]
        return self.algebra.dot(products) if products else zero

    def _diff(self, value: V, axis: int) -> V:
        if value is self._zero:
            return value
        name = ("diff", id(value), axis)  # every value is kept, in the metric or in this table
        if name not in self._known:
            self._known[name] = self.algebra.diff(value, self.coords[axis])
        return self._known[name]

    def metric(self, i: int, j: int) -> V:
        return self._g[i][j]

    def inverse(self, i: int, j: int) -> V:
        name = ("inverse", i, j) if i < j else ("inverse", j, i)
        if name not in self._known:
            self._known[name] = self.minors.inverse(*name[1:])
        return self._known[name]

    @functools.cached_property
    def _first(self) -> list[list[list[V]]]:
        """Γ[l][i][j] = ½ (∂ᵢ gⱼₗ + ∂ⱼ gᵢₗ − ∂ₗ gᵢⱼ)."""
        span, one, zero = self._span, self.algebra.one, self._zero
        dg = [[[self._diff(entry, k) for k in span] for entry in row] for row in self._g]
        first = [[[zero for _ in span] for _ in span] for _ in span]
        for low, (i, j) in itertools.product(span, itertools.combinations_with_replacement(span, 2)):
            a, b, c = dg[j][low][i], dg[i][low][j], dg[i][j][low]
            if not a is b is c is zero:
                parts = (
                    [(_HALF, b)] if a is c else [(_HALF, a)] if b is c else [(_HALF, a), (_HALF, b), (_MINUS_HALF, c)]
                )
                first[low][i][j] = first[low][j][i] = self._sum([(weight, part, one) for weight, part in parts])
        return first

    def _raised(self, upper: int, lowered: Iterable[tuple[int, V]]) -> V:
        """Σ gᵘᵐ · sign · value, from a sign and a value for each m in the upper index's block."""
        products = []
        for m, (sign, value) in zip(self.minors.block_of[upper], lowered, strict=True):
            if value is not self._zero:
                products.append((sign, value, self.inverse(upper, m)))
        return self._sum(products) if products else self._zero

    def christoffel(self, k: int, i: int, j: int) -> V:
        name = ("christoffel", k, i, j) if i < j else ("christoffel", k, j, i)
        if name not in self._known:
            self._known[name] = self._raised(k, [(1, self._first[m][i][j]) for m in self.minors.block_of[k]])
        return self._known[name]

    def lowered_riemann(self, m: int, i: int, j: int, k: int) -> tuple[int, V]:
        """A sign and a value. Rₘᵢⱼₖ = ∂ᵢ Γₘⱼₖ − ∂ⱼ Γₘᵢₖ + Γₚⱼₘ Γᵖᵢₖ − Γₚᵢₘ Γᵖⱼₖ, in which only g is differentiated."""
        if i == j or k == m:
            return 1, self._zero
        sign = 1 if (i < j) == (k < m) else -1
        one = (i, j) if i < j else (j, i)
        other = (k, m) if k < m else (m, k)
        name = (one, other) if one < other else (other, one)
        if name not in self._known:
            (i, j), (k, m) = name
            first, products = self._first, []
            for weight, a, b in ((1, i, j), (-1, j, i)):
                products.append((weight, self._diff(first[m][b][k], a), self.algebra.one))
                products += [
                    (weight, first[p][b][m], self.christoffel(p, a, k))
                    for p in self._span
                    if first[p][b][m] is not self._zero
                ]
            self._known[name] = self._sum(products)
        return sign, self._known[name]

    def signed_riemann(self, upper: int, i: int, j: int, k: int) -> tuple[int, V]:
        """A sign and a value, which the two orders of i and j share."""
        name = ("riemann", upper, i, j, k) if i < j else ("riemann", upper, j, i, k)
        if name not in self._known:
            self._known[name] = self._raised(
                upper, [self.lowered_riemann(m, *name[2:]) for m in self.minors.block_of[upper]]
            )
        return 1 if i < j else -1, self._known[name]

    def ricci(self, i: int, j: int) -> V:
        i, j = sorted((i, j))
        name = ("ricci", i, j)
        if name not in self._known:
            parts = [self.signed_riemann(p, p, i, j) for p in self._span if p != i]
            self._known[name] = self._sum([(sign, value, self.algebra.one) for sign, value in parts])
        return self._known[name]

    def scalar(self) -> V:
        pairs = [(i, j) for i in self._span for j in self.minors.block_of[i] if i <= j]
        return self._sum([(1 if i == j else 2, self.ricci(i, j), self.inverse(i, j)) for i, j in pairs])

    def components(self, tensor: str) -> dict[tuple[int, ...], tuple[int, V]]:
        """The sign and the value of each component of the named tensor that is not known to be zero."""
        span = self._span
        if tensor in ("riemann", "lowered_riemann"):
            found: dict[tuple[int, ...], tuple[int, V]] = {}
            component = self.signed_riemann if tensor == "riemann" else self.lowered_riemann
            for m, (i, j), k in itertools.product(span, itertools.combinations(span, 2), span):
                sign, value = component(m, i, j, k)
                if value is not self._zero:
                    found[m, i, j, k], found[m, j, i, k] = (sign, value), (-sign, value)
            return found
        values = ((index, getattr(self, tensor)(*index)) for index in itertools.product(span, repeat=RANKS[tensor]))
        return {index: (1, value) for index, value in values if value is not self._zero}
