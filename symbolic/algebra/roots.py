"""Shorter ratios, by taking roots as the variables.

A normal form writes r² as x² + y², which hides the factors of (1 + r)⁶. With y² written as r² − x², they show again.
"""

from __future__ import annotations

import math

from flint import fmpq_mpoly_ctx

from ..kernel.rings.ring import Coefficient, Poly, Powers, Ratio, slots
from ..kernel.rings.tower import Tower

_MOST_TERMS, _FACTORED_TERMS = 3000, 40


class Roots:
    """Shortens ratios for display. The results are equal, but no normal forms. Valid while the tower keeps its ring."""

    def __init__(self, tower: Tower) -> None:
        self._tower, self._ring, self._known = tower, tower.ring, -1

    def _update(self) -> None:
        """The relations of the roots, the latest first, also in an order of the generators in which the roots come last."""
        generators, ring = self._tower.generators, self._ring
        if self._known == len(generators):
            return
        self._known = len(generators)
        given = [own.poly for own in ring.relations.values()] + ring.deferred
        self._relations = {
            used[0]: poly for poly in given if (used := slots(poly))[1:] and generators[used[0]].kind in ("root", "abs")
        }
        self._factors: dict[int, tuple[Coefficient, Powers]] = {}
        if self._relations:
            names = ring.context.names()
            order = sorted(range(len(names)), key=self._relations.__contains__)
            self._context = fmpq_mpoly_ctx.get([names[slot] for slot in order], "lex")
            self._turned = [poly.project_to_context(self._context) for poly in self._relations.values()]

    def shortest(self, poly: Poly) -> Poly:
        """The polynomial, or its reduction by the roots' relations."""
        self._update()
        for relation in self._relations.values() if len(poly) > 1 else ():
            poly = min(poly % relation, poly, key=len)
        return poly

    def shortened(self, ratio: Ratio) -> Ratio:
        self._update()
        ring = self._ring
        if not self._relations or not 0 < len(ratio.top) <= _MOST_TERMS:
            return ratio
        used = {slot for poly in (ratio.top, *(ring.factors[k] for k in ratio.bottom)) for slot in slots(poly)}
        if used.isdisjoint(self._relations):
            return ratio
        for k in ratio.bottom.keys() - self._factors.keys():
            self._factors[k] = self._factorised(ring.factors[k])
        constant, powers = self._factorised(ratio.top)
        for k, n in ratio.bottom.items():
            unit, parts = self._factors[k]
            constant /= unit**n
            powers = {**powers, **{j: powers.get(j, 0) - n * m for j, m in parts.items()}}
        forms = [self._gathered(*ring.split(ratio, thorough=False)), self._gathered(constant, powers)]
        constant, powers = min(forms, key=lambda form: self._length(form[1]))
        top = math.prod((ring.factors[k] ** n for k, n in powers.items() if n > 0), start=ring.one.top)
        return Ratio(top * constant, {k: -n for k, n in powers.items() if n < 0})

    def _length(self, powers: Powers) -> int:
        return sum(len(self.shortest(self._ring.factors[k])) for k, n in powers.items() if n)

    def _factorised(self, poly: Poly) -> tuple[Coefficient, Powers]:
        turned = poly.project_to_context(self._context)
        for relation in self._turned:
            turned %= relation
        poly = turned.project_to_context(self._ring.context) or poly
        return self._ring.factorise(poly, thorough=len(poly) <= _FACTORED_TERMS)

    def _gathered(self, constant: Coefficient, powers: Powers) -> tuple[Coefficient, Powers]:
        """Beside a root, the factors of its radicand are powers of it: √(1 − x²)/((1 − x)(1 + x)) is 1/√(1 − x²)."""
        ring = self._ring
        for slot, relation in self._relations.items():
            own, degree = ring.position(ring.gens[slot]), int(relation.degrees()[slot])
            if powers.get(own):
                unit, parts = ring.factorise(ring.gens[slot] ** degree - relation)
                counts = [int(powers.get(k, 0) / n) for k, n in parts.items()]
                shared = min(counts) if min(counts) > 0 else min(max(counts), 0)
                powers = {**powers, **{k: powers.get(k, 0) - shared * n for k, n in parts.items()}}
                powers[own] += shared * degree
                constant /= unit**shared
        return constant, powers
