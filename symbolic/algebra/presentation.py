"""Normal forms as people would write them: factored, with each monomial's exponentials as one."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Generic, Protocol, TypeVar

from flint import fmpq

from ..core.functions import exp
from ..core.terms import Rational, Term, add, mul, power, term
from ..kernel.rings.generators import fraction
from ..kernel.rings.ring import Poly, Ratio, slots
from ..kernel.rings.tower import Tower
from .roots import Roots

T = TypeVar("T")


class Builder(Protocol[T]):
    def atom(self, item: Term) -> T: ...
    def power(self, base: T, exponent: int) -> T: ...
    def product(self, coefficient: Rational, factors: Sequence[T]) -> T: ...
    def sum(self, monomials: Sequence[tuple[Rational, Sequence[T]]]) -> T: ...


class TermBuilder:
    def atom(self, item: Term) -> Term:
        return item

    def power(self, base: Term, exponent: int) -> Term:
        return power(base, exponent)

    def product(self, coefficient: Rational, factors: Sequence[Term]) -> Term:
        return mul(term(coefficient), *factors)

    def sum(self, monomials: Sequence[tuple[Rational, Sequence[Term]]]) -> Term:
        return add(*[self.product(*monomial) for monomial in monomials])


class Presentation(Generic[T]):
    """Writes normal forms with a `Builder`, each polynomial and power once. Valid while the tower keeps its ring."""

    def __init__(self, tower: Tower, builder: Builder[T]) -> None:
        self._tower, self._ring, self._builder = tower, tower.ring, builder
        self._roots = Roots(tower)
        self._monomials: dict[str, list[T]] = {}
        self._generator_powers: dict[str, T] = {}
        self._factor_powers: dict[tuple[int, int], T] = {}
        self._parts: dict[int, tuple[Ratio, Rational, list[T], Poly | None]] = {}

    def __call__(self, ratio: Ratio, sign: int = 1) -> T:
        if id(ratio) not in self._parts:
            self._parts[id(ratio)] = ratio, *self._split(self._roots.shortened(ratio))
        _, constant, factors, single_sum = self._parts[id(ratio)]
        if single_sum is not None:  # a number times a single sum is written out, as SymPy would
            return self._polynomial(single_sum * self._ring.constant(constant * sign).top)
        return self._builder.product(constant if sign > 0 else -constant, factors)

    def _split(self, ratio: Ratio) -> tuple[Rational, list[T], Poly | None]:
        """The constant and the built factors or, for a constant times one sum, the constant and that sum."""
        tower, ring = self._tower, self._ring
        head: list[T] = []
        if tower.has_exponentials:
            units = {k: n for k, n in ratio.bottom.items() if (g := tower.generator_of(k)) and g.kind == "exp"}
            if units or any(map(self._is_exp, slots(ratio.top))):
                # Factoring would turn exp(2t) − 1 into two brackets, so only a common monomial is taken out.
                degrees = ratio.top.term_content().degrees()
                common = ring.context.term(1, [0 if d and self._is_exp(s) else d for s, d in enumerate(degrees)])
                rest, shift = ratio.top / common, {ring.slot_of(ring.factors[k]): -n for k, n in units.items()}
                ratio = Ratio(common, {k: n for k, n in ratio.bottom.items() if k not in units})
                if len(rest) == 1:
                    ratio = Ratio(common * rest.coefficient(0), ratio.bottom)
                    head = self._shifted(rest, shift)[0][1]
                elif common.is_one() and not ratio.bottom:
                    return Fraction(1), [self._builder.sum(self._shifted(rest, shift))], None
                else:
                    head = [self._builder.sum(self._shifted(rest, shift))]
        constant, powers = tower.split(ratio, thorough=False)
        if not head and list(powers.values()) == [1] and len(single_sum := self._shortest(next(iter(powers)))) > 1:
            return constant, [], single_sum
        return constant, head + [self._factor_power(k, n) for k, n in powers.items()], None

    def _is_exp(self, slot: int) -> bool:
        return self._tower.generators[slot].kind == "exp"

    def _shortest(self, position: int) -> Poly:
        poly = self._roots.shortest(self._ring.factors[position])
        for gone in self._tower.partners if len(poly) > 1 else ():
            poly = min(poly, self._tower.other_way(poly, gone), key=len)
        return poly

    def _factor_power(self, position: int, exponent: int) -> T:
        if (position, exponent) not in self._factor_powers:
            self._factor_powers[position, exponent] = (
                self._polynomial(self._shortest(position))
                if exponent == 1
                else self._builder.power(self._factor_power(position, 1), exponent)
            )
        return self._factor_powers[position, exponent]

    def _polynomial(self, poly: Poly) -> T:
        if self._tower.has_exponentials and any(map(self._is_exp, slots(poly))):
            return self._builder.sum(self._shifted(poly, {}))
        # FLINT's text is the quickest way to its terms: its tuples of exponents cost an object for each generator.
        monomials = []
        for text in str(poly).replace(" - ", " + -").split(" + "):
            number, mark, rest = text.partition("g")
            number = number.rstrip("*")
            if (factors := self._monomials.get(rest)) is None:
                factors = self._monomials[rest] = [*map(self._generator_power, rest.split("*g"))] if mark else []
            plain = number[-1:].isdigit() and len(number) < 20 and "/" not in number
            coefficient = int(number) if plain else 1 if not number else -1 if number == "-" else fraction(fmpq(number))
            monomials.append((coefficient, factors))
        return self._builder.sum(monomials)

    def _generator_power(self, text: str) -> T:
        if text not in self._generator_powers:
            slot, _, exponent = text.partition("^")
            self._generator_powers[text] = (
                self._builder.power(self._generator_power(slot), int(exponent))
                if exponent
                else self._builder.atom(self._tower.generators[int(slot)].term)
            )
        return self._generator_powers[text]

    def _shifted(self, poly: Poly, shift: dict[int, int]) -> list[tuple[Rational, list[T]]]:
        """The monomials of the polynomial times the powers in `shift`."""
        tower, ring = self._tower, self._ring
        used, monomials = sorted({*slots(poly), *shift}, reverse=True), []
        for degrees, coefficient in poly.terms():
            factors, exponents = [], []
            for slot in used:
                if degree := int(degrees[slot]) + shift.get(slot, 0):
                    if self._is_exp(slot) and (argument := tower.generators[slot].argument):
                        exponents.append((degree, argument, ring.one))
                    else:
                        factors.append(self._generator_power(f"{slot}^{degree}" if degree > 1 else str(slot)))
            if (exponent := ring.dot(exponents)) is not ring.zero:
                factors.append(self._builder.atom(exp(tower.expanded(exponent))))
            monomials.append((fraction(coefficient), factors))
        return monomials
