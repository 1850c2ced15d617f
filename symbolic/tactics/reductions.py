"""Ways to show that a polynomial in dependent generators is zero: each trades it for goals with fewer such generators."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from ..core.functions import exp
from ..core.terms import PI, Term, call
from ..kernel.generators import fraction
from ..kernel.ring import Poly, slots
from ..kernel.tower import Tower

Goals = list[tuple[Term, str]]
_INVERSES = ("asin", "atan")
_DEPENDENT = (*_INVERSES, "log", "root")


def reductions(tower: Tower, poly: Poly) -> Iterator[Goals]:
    """The polynomial is zero wherever all the goals of any one list hold."""
    ring, used = tower.ring, slots(poly)
    kinds = {slot: tower.generators[slot].kind for slot in used}
    if angle := _linear(tower, poly, [slot for slot in used if kinds[slot] in _INVERSES]):
        # An angle with cosine 1 is a multiple of 2π.
        yield [(call("cos", angle) - 1, "=="), (2 * PI - angle, ">"), (2 * PI + angle, ">")]
    if logarithm := _linear(tower, poly, [slot for slot in used if kinds[slot] == "log"]):
        yield [(exp(logarithm) - 1, "==")]
    if (slot := next((slot for slot in used if kinds[slot] == "root"), None)) is not None:
        parts = [(k, part) for k, part in enumerate(ring.coefficients(poly, slot)) if part]
        if len(parts) == 2 and parts[0][0] == 0:
            # a = b if their q-th powers are equal and, for an even q, their signs do not differ.
            degree, (a, b) = ring.relations[slot].degree, (tower.polynomial(part) for _, part in parts)
            other = -b * tower.generators[slot].term ** parts[1][0]
            yield [(a**degree - other**degree, "=="), *([(-a * b, ">=")] if degree % 2 == 0 else [])]
    free = [slot for slot in used if kinds[slot] not in _DEPENDENT and kinds[slot] != "pi"]
    if free and set(kinds.values()) & set(_DEPENDENT):
        yield [(tower.polynomial(part), "==") for part in ring.coefficients(poly, free[-1]) if part]


def _linear(tower: Tower, poly: Poly, chosen: list[int]) -> Term | None:
    """A multiple of the polynomial with coprime whole coefficients on these generators, if those are constants."""
    slopes = [poly.derivative(slot) for slot in chosen]
    if not slopes or not all(slope.is_constant() for slope in slopes):
        return None
    weights = [fraction(slope.leading_coefficient()) for slope in slopes]
    scale = Fraction(math.lcm(*(w.denominator for w in weights)), math.gcd(*(w.numerator for w in weights)))
    return tower.polynomial(poly) * scale if max(map(abs, weights)) * scale <= 32 else None
