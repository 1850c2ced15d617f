"""Ways to show that a polynomial in dependent generators is zero: each trades it for goals with fewer such generators."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from ..core.terms import Term, add, term
from ..kernel import analysis
from ..kernel.goals import Goal
from ..kernel.rings.generators import fraction
from ..kernel.rings.ring import Poly, slots
from ..kernel.rings.tower import Tower
from ..kernel.theorem import apply
from .combinators import Proof, Tactic, as_sum_of_products

_INVERSES = ("asin", "atan")
_DEPENDENT = (*_INVERSES, "log", "root")
_LARGEST_WEIGHT = 32


def reductions(goal: Goal, tower: Tower, poly: Poly, then: Tactic) -> Iterator[Proof]:
    """Attempts at the goal that a term with this normal form is zero."""
    ring, used = tower.ring, slots(poly)
    kinds = {slot: tower.generators[slot].kind for slot in used}
    for step, family in ((analysis.angle, _INVERSES), (analysis.exponential, ("log",))):
        if scale := _whole_multiple(poly, [slot for slot in used if kinds[slot] in family]):
            yield apply(step, goal, then, scale)
    if (slot := next((slot for slot in used if kinds[slot] == "root"), None)) is not None:
        parts = ring.coefficients(poly, slot)
        if parts[0] and sum(map(bool, parts)) == 2:
            yield apply(analysis.equal_powers, goal, then, tower.polynomial(parts[0]), ring.relations[slot].degree)
    free = [slot for slot in used if kinds[slot] not in _DEPENDENT and kinds[slot] != "pi"]
    if free and set(kinds.values()) & set(_DEPENDENT):
        parts, x = ring.coefficients(poly, free[-1]), tower.generators[free[-1]].term
        yield as_sum_of_products(goal, add(*(tower.polynomial(part) * x**k for k, part in enumerate(parts))), then)


def _whole_multiple(poly: Poly, chosen: list[int]) -> Term | None:
    """The factor that gives these generators coprime whole coefficients, if their coefficients are numbers."""
    slopes = [poly.derivative(slot) for slot in chosen]
    if not slopes or not all(slope.is_constant() for slope in slopes):
        return None
    weights = [fraction(slope.leading_coefficient()) for slope in slopes]
    scale = Fraction(math.lcm(*(w.denominator for w in weights)), math.gcd(*(w.numerator for w in weights)))
    return term(scale) if max(*weights, -min(weights)) * scale <= _LARGEST_WEIGHT else None
