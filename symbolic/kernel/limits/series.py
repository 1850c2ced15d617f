"""Asymptotic series in a variable w that tends to ∞, with remainders.

A *monomial* is exp(Σ c·s), for exponents c that do not depend on w and *scales* s that tend to ∞. The scale k is the k-th
iterated logarithm of w, so w itself is exp(1·scale 1). Any other scale is a monomial.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ...core.expansion import canonical, text
from ...core.terms import ONE, ZERO, Rational, Term, TooLarge, add

Scale: TypeAlias = "int | Monomial"
Monomial: TypeAlias = tuple[tuple[Scale, Term], ...]
UNIT: Monomial = ()
W: Monomial = ((1, ONE),)
_MOST_TERMS = 200


def _name(scale: Scale) -> str:
    return str(scale) if isinstance(scale, int) else f"({','.join(f'{_name(s)}:{text(c)}' for s, c in scale)})"


def monomial(pairs: Iterable[tuple[Scale, Term]]) -> Monomial:
    sums: dict[Scale, Term] = {}
    for scale, exponent in pairs:
        sums[scale] = sums.get(scale, ZERO) + exponent
    found = ((scale, canonical(sums[scale])) for scale in sorted(sums, key=_name))
    return tuple(pair for pair in found if pair[1] is not ZERO)


@functools.lru_cache(10_000)
def times(a: Monomial, b: Monomial, exponent: Rational = 1) -> Monomial:
    """a·b^exponent."""
    return monomial([*a, *((scale, c * exponent) for scale, c in b)])


def as_monomial(scale: Scale) -> Monomial:
    return ((scale + 1, ONE),) if isinstance(scale, int) else scale


def as_scale(large: Monomial) -> Scale:
    (scale, exponent), *rest = large
    return scale - 1 if isinstance(scale, int) and scale and exponent is ONE and not rest else large


def growth(m: Monomial, sign: Callable[[Term], int | None]) -> int | None:
    """1 if it tends to ∞, −1 if to 0, and 0 if it is 1: the sign of the largest scale's exponent, if `sign` tells that."""
    if not m:
        return 0
    top = [m[0]]
    for pair in m[1:]:
        a, b = pair[0], top[0][0]
        plain = isinstance(a, int) and isinstance(b, int)
        order = b - a if plain else growth(times(as_monomial(a), as_monomial(b), -1), sign)  # type: ignore[operator]
        if order is None:
            return None
        top = [pair] if order > 0 else top if order < 0 else [*top, pair]
    found = sign(add(*(exponent for _, exponent in top)))
    return growth(tuple(pair for pair in m if pair not in top), sign) if found == 0 else found


def sign_of_number(item: Term) -> int | None:
    return (item.value > 0) - (item.value < 0) if item.op == "number" else None


@functools.lru_cache(100_000)
def is_within(m: Monomial, bound: Monomial) -> bool:
    """Whether m = O(bound) whatever the parameters are."""
    return growth(times(m, bound, -1), sign_of_number) in (-1, 0)


@dataclass(frozen=True)
class Series:
    """The sum of the `terms`, each a monomial with its coefficient, plus O(m) for each m in `rest`.

    The terms are in no order, since that may depend on the parameters.
    """

    terms: Mapping[Monomial, Term]
    rest: Sequence[Monomial] = ()

    def scaled(self, m: Monomial, exponent: Rational = 1) -> Series:
        terms = {times(own, m, exponent): c for own, c in self.terms.items()}
        return Series(terms, [times(own, m, exponent) for own in self.rest])


def gathered(terms: Iterable[tuple[Monomial, Term]], rest: Iterable[Monomial], length: int) -> Series:
    """With like terms added. A term joins the remainder if that covers it, or if `length` others are larger."""
    parts: dict[Monomial, list[Term]] = {}
    for m, coefficient in terms:
        parts.setdefault(m, []).append(coefficient)
    sums = {m: c for m, own in parts.items() if (c := add(*own)) is not ZERO}
    if len(sums) > _MOST_TERMS:
        raise TooLarge
    late = [m for m in sums if len(sums) > length and sum(is_within(m, other) for other in sums) > length]
    bounds: list[Monomial] = []
    for m in (*rest, *late):
        if not any(is_within(m, other) for other in bounds):
            bounds = [*(other for other in bounds if not is_within(other, m)), m]
    return Series({m: c for m, c in sums.items() if not any(is_within(m, other) for other in bounds)}, bounds)


def total(parts: Sequence[Series], length: int) -> Series:
    return gathered((pair for own in parts for pair in own.terms.items()), (m for s in parts for m in s.rest), length)


def product(a: Series, b: Series, length: int) -> Series:
    rest = [times(m, n) for one, other in ((a, b), (b, a)) for m in one.rest for n in (*other.terms, *other.rest)]
    return gathered(((times(m, n), c * d) for m, c in a.terms.items() for n, d in b.terms.items()), rest, length)
