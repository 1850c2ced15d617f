"""The gamma, polygamma and Bessel functions in a ring: those whose arguments differ by whole numbers share generators.

Axioms: 1/Γ(u) = u/Γ(u + 1) for every u, and its logarithmic derivatives; the values at 1 and 1/2; Legendre's duplication
formula; Γ(u)Γ(1 − u) = π/sin πu; and B(ν − 1, u) = 2ν B(ν, u) + u² B(ν + 1, u) for B(ν, u) = I_ν(u)/u^ν.

A generator has the highest argument of its class. It then exists wherever a lower one does, and no step divides by
what may be zero.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from fractions import Fraction

from flint import fmpq

from ...core.functions import exp, log, natural, polygamma, rgamma, sqrt
from ...core.terms import HALF, ONE, PI, Rational, Term, call, node, term
from .generators import Generator, Generators, Replan, fraction
from .ring import Ratio, TooLarge, Undefined, key

_FARTHEST, _LARGEST_CONSTANT = 64, 5000
_LOG_2 = log(term(2))


def _constant(ratio: Ratio) -> Rational | None:
    return fraction(ratio.top.leading_coefficient()) if ratio.top.is_constant() and not ratio.bottom else None


class Recurrences(Generators):
    def _distance(self, a: Ratio, b: Ratio) -> int | None:
        found = _constant(self.ring.sub(a, b))
        return (
            int(found) if found is not None and found.denominator == 1 and abs(found.numerator) <= _FARTHEST else None
        )

    def _highest(self, family: Hashable, argument: Ratio, room: int = 0) -> tuple[int, Ratio, int]:
        """The argument's class, its highest member, and by how much that is higher."""
        bases = self._classes.setdefault(family, [])
        for k, base in enumerate(bases):
            if (steps := self._distance(base, argument)) is not None:
                if steps < -room:
                    self._plan[family, k] = self._plan.get((family, k), 0) - steps - room
                    raise Replan
                return k, base, steps
        steps = self._plan.get((family, len(bases)), 0)
        bases.append(self.ring.add(argument, self.ring.constant(steps)))
        return len(bases) - 1, bases[-1], steps

    def _gamma(self, item: Term, argument: Ratio) -> Ratio:
        """The normal form of Γ, of 1/Γ, or of a polygamma function."""
        ring, u = self.ring, item.args[-1]
        order = natural(item.args[0]) if item.op == "polygamma" else None
        if item.op == "polygamma" and order is None:
            raise TooLarge
        if self.fine and item.op != "rgamma" and not order and u.free:
            if other := self._reflected.get((item.op, key(ring.sub(ring.one, argument)))):
                sine = call("sin", PI * u)
                return self._of(PI / (sine * other) if item.op == "gamma" else other - PI * call("cos", PI * u) / sine)
            self._reflected[item.op, key(argument)] = item
        if item.op == "gamma":
            return self._of(1 / rgamma(u))
        if (value := _constant(argument)) is not None and -_LARGEST_CONSTANT <= value <= _LARGEST_CONSTANT:
            return self._at_constant(order, value)
        k, base, steps = self._highest("gamma", argument)
        if self.fine and self._is_doubled(k, argument):
            if order is None:
                return self._of(sqrt(PI) * exp((1 - u) * _LOG_2) * rgamma(u / 2) * rgamma(u / 2 + HALF))
            halves = polygamma(order, u / 2) + polygamma(order, u / 2 + HALF)
            return self._of(halves / 2 ** (order + 1) + _LOG_2 * (order == 0))
        between = [ring.add(argument, ring.constant(j)) for j in range(steps)]
        if order is None:
            return ring.mul(self._own(order, base), *between)
        poles = (ring.scale(ring.power(own, -order - 1), -_residue(order)) for own in between)
        return ring.add(self._own(order, base), *poles)

    def _is_doubled(self, k: int, argument: Ratio) -> bool:
        """Whether this class is twice another, and so is written by the duplication formula."""
        for j, base in enumerate(self._classes["gamma"] if _constant(argument) is None else ()):
            for double, twice, half in ((k, argument, base), (j, base, argument)):
                if ("doubled", double) not in self._plan and self._distance(
                    twice, self.ring.scale(half, 2)
                ) is not None:
                    self._refine(("doubled", double), 1)
        return ("doubled", k) in self._plan

    def _own(self, order: int | None, argument: Ratio) -> Ratio:
        u = self.expanded(argument)
        written = node("rgamma", (u,)) if order is None else polygamma(order, u)
        return self._atom(("gamma", order, key(argument)), Generator(written.op, written, argument))

    def _at_constant(self, order: int | None, value: Rational) -> Ratio:
        """The value of 1/Γ or a polygamma function at a rational number, by the recurrence from (0, 1]."""
        ring, steps = self.ring, math.ceil(value) - 1
        base = Fraction(value - steps)
        if value <= 0 and base == 1:
            if order is None:
                return ring.zero
            raise Undefined
        between, side = [base + j for j in range(min(steps, 0), max(steps, 0))], 1 if steps > 0 else -1
        known = _special_value(order, base)
        if base > Fraction(1, 2) and not (known or order or base == 1):
            sine, cosine = (call(name, PI * base) for name in ("sin", "cos"))
            other = rgamma(1 - term(base)) if order is None else polygamma(0, 1 - term(base))
            known = sine / (PI * other) if order is None else other - PI * cosine / sine
        start = self._of(known) if known else self._own(order, ring.constant(base))
        if order is None:
            return ring.scale(start, Fraction(math.prod(between)) ** -side)
        return ring.add(start, ring.constant(side * _residue(order) * sum(own ** (-order - 1) for own in between)))

    def _bessel(self, item: Term, order: Ratio, argument: Ratio) -> Ratio:
        ring, square = self.ring, self.ring.power(argument, 2)
        k, base, steps = self._highest(family := ("bessel", key(square)), order, room=1)

        def own(shift: int) -> Ratio:
            at = ring.add(base, ring.constant(shift))
            written = node("bessel", (self.expanded(at), item.args[1]))
            return self._atom((family, k, shift), Generator("bessel", written, at))

        if not argument.top:
            return self._of(exp(-item.args[0] * _LOG_2) * rgamma(item.args[0] + 1))
        if steps <= 0:
            return own(-steps)
        here, above = own(0), own(1)
        for j in range(steps):
            twice = ring.scale(ring.add(base, ring.constant(-j)), 2)
            here, above = ring.add(ring.mul(twice, here), ring.mul(square, above)), here
        return here


def _residue(order: int) -> int:
    """c in ψ⁽ⁿ⁾(u + 1) = ψ⁽ⁿ⁾(u) + c/uⁿ⁺¹."""
    return math.factorial(order) * (-1 if order % 2 else 1)


def _special_value(order: int | None, base: Fraction) -> Term | None:
    """The value at 1 or 1/2. ψ(1), which is minus Euler's constant, and the odd values of zeta have no other form."""
    if base.denominator > 2:
        return None
    if order is None:
        return ONE if base == 1 else 1 / sqrt(PI)
    if base < 1:
        return polygamma(order, ONE) * (2 ** (order + 1) - 1) - 2 * _LOG_2 * (order == 0)
    return (2 * PI) ** (order + 1) * fraction(abs(fmpq.bernoulli(order + 1))) / (2 * order + 2) if order % 2 else None
