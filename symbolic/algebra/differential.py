"""A tower's ring with its derivations, so that curvature is computed in normal forms throughout."""

from __future__ import annotations

from ..core.derivatives import diff
from ..core.terms import ONE
from ..kernel.rings.ring import Poly, Ratio, slots
from ..kernel.rings.tower import Tower
from .minors import Products


class DifferentialRing:
    """Sums, reciprocals and derivatives of normal forms. Use it inside `Tower.attempt`, where the ring stays the same."""

    def __init__(self, tower: Tower) -> None:
        self._tower, self.ring = tower, tower.ring
        self.zero, self.one = self.ring.zero, self.ring.one
        self.dot, self.reciprocal = self.ring.dot, tower.inverse
        self._slopes: dict[tuple[int, str], Ratio] = {}
        self._factor_slopes: dict[tuple[int, str], Ratio] = {}

    def diff(self, value: Ratio, name: str) -> Ratio:
        top, bottom = value
        products = self._chain(top, bottom, name)
        for k, n in bottom.items():
            if (k, name) not in self._factor_slopes:
                self._factor_slopes[k, name] = self.ring.dot(self._chain(self.ring.factors[k], {}, name))
            if (slope := self._factor_slopes[k, name]) is not self.zero:
                products.append((-n, Ratio(top, {**bottom, k: n + 1}), slope))
        return self.ring.dot(products)

    def _chain(self, poly: Poly, bottom: dict[int, int], name: str) -> Products[Ratio]:
        products = []
        for slot in slots(poly):
            generator = self._tower.generators[slot]
            if name in generator.term.free:
                if (slot, name) not in self._slopes:
                    slope = diff(generator.term, name)
                    self._slopes[slot, name] = self.one if slope is ONE else self._tower.of(slope)
                products.append((1, Ratio(poly.derivative(slot), bottom), self._slopes[slot, name]))
        return products
