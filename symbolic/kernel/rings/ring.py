"""Rational functions in FLINT polynomials, modulo side relations, with denominators kept factored."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly_ctx
from flint.utils.flint_exceptions import DomainError

from ...core.terms import TooLarge as TooLarge

Poly = Any  # an fmpq_mpoly
Coefficient = Any  # an fmpq, an int or a Fraction
Powers = dict[int, int]  # exponents, by position in Ring.factors; never changed in place once shared

WORK = 400_000_000
_MOST_TERMS = 2_000_000
_FACTORED_TERMS, _FACTORED_DEGREE, _FACTORED_GENERATORS = 6000, 160, 12
_SHOWN_FACTORED = 8


class Undefined(Exception):
    """The expression exists nowhere: it divides by zero, or takes the logarithm or the sign of zero."""


def _give_up() -> None:
    raise TooLarge


class Ratio(NamedTuple):
    top: Poly
    bottom: Powers


class Relation(NamedTuple):
    """The generator, to the power `degree`, equals `base`, which holds only earlier generators."""

    degree: int
    base: Poly
    poly: Poly


class Ring:
    """Arithmetic on ratios of polynomials in a fixed number of generators, with a limit on its work.

    Generators are handed out from the last slot to the first, so that a later one leads in the lexicographic order.

    A zero normal form proves zero. A non-zero one proves nothing, because generators may depend on each other.
    """

    def __init__(self, size: int, work: int = WORK) -> None:
        self.context = fmpq_mpoly_ctx.get(("g", size), "lex")
        self.gens: tuple[Poly, ...] = self.context.gens()
        self.relations: dict[int, Relation] = {}
        self.factors: list[Poly] = []
        self.zero, self.one = self.constant(0), self.constant(1)
        self._positions: dict[str, int] = {}
        self._products: dict[tuple[tuple[int, int], ...], Poly] = {(): self.one.top}
        self._factored: dict[str | None, tuple[Coefficient, Powers]] = {}
        self._shown: dict[str | None, tuple[Coefficient, Powers]] = {}
        self._divisors: list[int] = []
        self._bare: dict[int, int] = {}
        self._work, self._alarm, self._on_alarm = work, 0, _give_up  # type: int, int, Callable[[], None]
        self.deferred: list[Poly] = []  # relations that only `vanishes` applies, latest first

    def constant(self, value: Coefficient) -> Ratio:
        return Ratio(self.context.constant(fmpq(value.numerator, value.denominator)), {})

    def relate(self, slot: int, degree: int, base: Poly) -> None:
        self.relations = {slot: Relation(degree, base, self.gens[slot] ** degree - base), **self.relations}

    def reduce(self, poly: Poly) -> Poly:
        if self.relations:
            degrees = poly.degrees()
            for slot, relation in self.relations.items():
                if degrees[slot] >= relation.degree:
                    poly %= relation.poly
                    degrees = poly.degrees()
        return poly

    def vanishes(self, poly: Poly) -> bool:
        """Whether the polynomial reduces to zero by the deferred relations."""
        for relation in self.deferred:
            poly = self.reduce(poly % relation)
        return not poly

    def after(self, work: int, action: Callable[[], None]) -> None:
        """Interrupt the arithmetic with an action that raises, once this much more work has been done."""
        if self._work - work > self._alarm:
            self._alarm, self._on_alarm = self._work - work, action

    def times(self, a: Poly, b: Poly) -> Poly:
        self._work -= len(a) * len(b)
        if self._work < self._alarm:
            self._on_alarm()
        product = a * b
        if len(product) > _MOST_TERMS:
            raise TooLarge
        return product

    def mul(self, first: Ratio, *others: Ratio) -> Ratio:
        top, bottom = first
        for other in others:
            top = self.times(top, other.top)
            if other.bottom:
                bottom = {**bottom, **{k: n + bottom.get(k, 0) for k, n in other.bottom.items()}}
        return Ratio(self.reduce(top), bottom) if top else self.zero

    def scale(self, ratio: Ratio, factor: Coefficient) -> Ratio:
        return self.mul(ratio, self.constant(factor))

    def add(self, *ratios: Ratio) -> Ratio:
        tops, bottom = self.over_common_denominator(ratios)
        return self.cancel(Ratio(sum(tops[1:], tops[0]), bottom))

    def dot(self, products: Iterable[tuple[Coefficient, Ratio, Ratio]]) -> Ratio:
        """The sum of weight·a·b, reduced and cancelled once. Products over the same denominator are added first."""
        sums: list[list[Poly]] = []
        for weight, (top, bottom), other in products:
            if other is not self.one:
                top = self.times(top, other.top)
                if other.bottom:
                    bottom = {**bottom, **{k: n + bottom.get(k, 0) for k, n in other.bottom.items()}}
            if weight != 1:
                top = top * weight
            for entry in sums:
                if entry[1] == bottom:
                    entry[0] = entry[0] + top
                    break
            else:
                sums.append([top, bottom])
        if len(sums) > 1:
            tops, bottom = self.over_common_denominator(sums, reduced=False)
            sums = [[sum(tops[1:], tops[0]), bottom]]
        return self.cancel(Ratio(self.reduce(sums[0][0]), sums[0][1])) if sums else self.zero

    def sub(self, a: Ratio, b: Ratio) -> Ratio:
        return self.add(a, Ratio(-b.top, b.bottom))

    def over_common_denominator(
        self, ratios: Sequence[Sequence[Poly]], reduced: bool = True
    ) -> tuple[list[Poly], Powers]:
        bottom: Powers = {}
        for _, own in ratios:
            for k, n in own.items():
                if n > bottom.get(k, 0):
                    bottom[k] = n
        tops = []
        for top, own in ratios:
            if top and own != bottom:
                top = self.times(top, self.expand({k: n - own.get(k, 0) for k, n in bottom.items()}))
            tops.append(self.reduce(top) if reduced and own != bottom else top)
        return tops, bottom

    def expand(self, powers: Powers) -> Poly:
        name = tuple(sorted(pair for pair in powers.items() if pair[1]))
        if name not in self._products:
            if len(name) == 1:
                self._products[name] = self.power(Ratio(self.factors[name[0][0]], {}), name[0][1]).top
            else:
                self._products[name] = self.reduce(
                    self.times(self.expand(dict(name[:-1])), self.expand(dict(name[-1:])))
                )
        return self._products[name]

    def cancel(self, ratio: Ratio) -> Ratio:
        """Trial division by the denominator's factors, in place of a gcd."""
        top, bottom = ratio
        if not top:
            return self.zero
        if not bottom or top.is_constant():
            return ratio
        left = {}
        for k, n in bottom.items():
            top, removed = (top, 0) if top.is_constant() else _divide_out(top, self.factors[k], n)
            if removed < n:
                left[k] = n - removed
        return Ratio(top, left)

    def power(self, ratio: Ratio, exponent: int) -> Ratio:
        if exponent < 0:
            return self.power(self.inverse(ratio), -exponent)
        if exponent <= 1:
            return ratio if exponent else self.one
        half = self.power(ratio, exponent // 2)
        if half.top and half.top.leading_coefficient().height_bits() > 1_000_000:
            raise TooLarge
        return self.mul(half, half, ratio) if exponent % 2 else self.mul(half, half)

    def inverse(self, ratio: Ratio) -> Ratio:
        if not ratio.top:
            raise Undefined
        constant, powers = self.factorise(ratio.top)
        parts = [Ratio(self.expand(ratio.bottom) / constant, {})]
        for k, n in powers.items():
            slot = self.slot_of(self.factors[k])
            if slot in self.relations:  # 1/g is g^(degree - 1)/base, which lets g cancel
                degree, base, _ = self.relations[slot]
                reciprocal = self.mul(Ratio(self.gens[slot] ** (degree - 1), {}), self.inverse(Ratio(base, {})))
                parts.append(self.power(reciprocal, n))
            else:
                parts.append(Ratio(self.one.top, {k: n}))
        return self.cancel(self.mul(*parts))

    def factorise(self, poly: Poly, thorough: bool = True) -> tuple[Coefficient, Powers]:
        """A constant and powers of `factors`, which are irreducible unless they are very large.

        For display it is enough to take out the factors that are known already and to factor a short remainder.
        """
        constant = poly.leading_coefficient()
        if len(poly) == 1:
            return constant, {self._generator_position(slot): int(n) for slot, n in enumerate(poly.degrees()) if n}
        monomial = poly.term_content()
        powers = self.factorise(monomial)[1]
        poly = poly / monomial / constant
        name = str(poly) if len(poly) <= _FACTORED_TERMS else None
        found = self._factored.get(name) or (None if thorough else self._shown.get(name))
        if found is None:
            found = self._irreducible(poly) if thorough else self._by_known_factors(poly)
            if name:
                (self._factored if thorough else self._shown)[name] = found
        return constant * found[0], {**powers, **found[1]}

    def _irreducible(self, poly: Poly) -> tuple[Coefficient, Powers]:
        if (
            len(poly) * max(1, len(slots(poly)) / _FACTORED_GENERATORS) > _FACTORED_TERMS
            or poly.total_degree() > _FACTORED_DEGREE
        ):
            return 1, {self.position(poly): 1}
        unit, pairs = poly.factor()
        return unit, {self.position(factor): int(n) for factor, n in pairs}

    def _by_known_factors(self, poly: Poly) -> tuple[Coefficient, Powers]:
        powers: Powers = {}
        for k in self._divisors:
            if len(self.factors[k]) <= len(poly) or len(self.factors[k]) <= 3:
                poly, count = _divide_out(poly, self.factors[k], _FACTORED_DEGREE)
                if count:
                    powers[k] = count
                    if len(poly) == 1:
                        return poly.leading_coefficient(), powers
        if len(poly) <= _SHOWN_FACTORED:
            unit, rest = self.factorise(poly)
            return unit, {**powers, **{k: n + powers.get(k, 0) for k, n in rest.items()}}
        coefficients = poly.coeffs()
        unit = fmpq(math.gcd(*[int(c.p) for c in coefficients]), math.lcm(*[int(c.q) for c in coefficients]))
        unit = unit if coefficients[0] > 0 else -unit
        return unit, {**powers, self.position(poly / unit): 1}

    def split(self, ratio: Ratio, thorough: bool = True) -> tuple[Coefficient, Powers]:
        """A non-zero ratio as a constant and powers of either sign."""
        constant, powers = self.factorise(ratio.top, thorough)
        for k, n in ratio.bottom.items():
            powers[k] = powers.get(k, 0) - n
        return constant, {k: n for k, n in powers.items() if n}

    def _generator_position(self, slot: int) -> int:
        if slot not in self._bare:
            self._bare[slot] = self.position(self.gens[slot])
        return self._bare[slot]

    def position(self, factor: Poly) -> int:
        position = self._positions.setdefault(str(factor), len(self.factors))
        if position == len(self.factors):
            self.factors.append(factor)
            if 1 < len(factor) <= _SHOWN_FACTORED:
                self._divisors.append(position)
        return position

    def slot_of(self, poly: Poly) -> int:
        """The slot of a polynomial that is a bare generator, and otherwise -1."""
        return slots(poly)[0] if len(poly) == 1 and poly.total_degree() == 1 and poly.coefficient(0) == 1 else -1

    def coefficients(self, poly: Poly, slot: int) -> list[Poly]:
        """The polynomial in one generator, lowest power first."""
        found = []
        while poly:
            poly, rest = divmod(poly, self.gens[slot])
            found.append(rest)
        return found


def slots(poly: Poly) -> list[int]:
    """The generators that occur, latest first."""
    return [slot for slot, degree in enumerate(poly.degrees()) if degree > 0]


def key(ratio: Ratio) -> Hashable:
    """A hashable value that identifies the ratio within its ring."""
    return str(ratio.top), *sorted(ratio.bottom.items())


def _divide_out(poly: Poly, factor: Poly, most: int) -> tuple[Poly, int]:
    for count in range(most):
        try:
            poly = poly / factor
        except DomainError:
            return poly, count
    return poly, most
