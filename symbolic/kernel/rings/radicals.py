"""Roots, absolute values and logarithms in a ring. A fine ring takes each of them factor by factor.

Axioms: the q-th root of u has the q-th power u. |uv|ʳ = |u|ʳ|v|ʳ and log|uv| = log|u| + log|v|. log|u|ʳ = r log|u|,
log exp u = u and (exp u)ʳ = exp(ru). |u| = σu with σ² = 1, where σ = sign u if u ≠ 0, and σ = 1 will do if u ≥ 0.
"""

from __future__ import annotations

import math
from fractions import Fraction

from flint import fmpz

from ...core import balls
from ...core.functions import exp, log
from ...core.terms import Rational, Term, call, is_rational_operation, power
from .generators import Generator, Generators, Replan
from .ring import Poly, Powers, Ratio, TooLarge, key, slots

_LARGEST_ROOT = 1000
_WORK_BEFORE_FREE_ROOTS = 100_000


class Radicals(Generators):
    def _root(self, inner: Term, radicand: Ratio, exponent: Rational) -> Ratio:
        ring = self.ring
        self.dependent = True
        if not radicand.top:
            return ring.power(radicand, exponent.numerator)
        if self.fine or (radicand.top.is_constant() and not radicand.bottom):
            # A coarse ring's generator for a root may be negative, so there only the number is taken apart.
            magnitude = self._magnitude(inner if self.fine else self.expanded(radicand))
            parts = [self._absolute_power(k, n * exponent) for k, n in magnitude.items()]
            return ring.cancel(ring.mul(ring.one, *parts))
        return self._radical(inner, radicand, exponent)

    def _watch_roots(self, denominator: Poly) -> None:
        """A root's relation spoils the trial division by a denominator such as 1 + √p, and the numerators then swell.

        If that gets costly, start again with roots as free generators, and use their relations only to find zeros.
        """
        if self.dependent and not self.fine and "free roots" not in self._plan:
            factors = [self.ring.factors[k] for k in self.ring.factorise(denominator)[1]]
            if any(
                self.generators[slot].kind == "root" for factor in factors if len(factor) > 1 for slot in slots(factor)
            ):
                self.ring.after(_WORK_BEFORE_FREE_ROOTS, lambda: self._refine("free roots", 1))

    def _radical(self, inner: Term, radicand: Ratio, exponent: Rational) -> Ratio:
        """For a radicand n/d the generator is d·(n/d)^(1/q): its q-th power is a polynomial."""
        ring = self.ring
        name = ("root", self._radicands.setdefault(key(radicand), len(self._radicands)))
        degree = self._plan.get(name, 1)
        degree = exponent.denominator if name not in self._made and degree == 1 else degree
        degree = self._degrees.setdefault(name, degree)
        if degree > _LARGEST_ROOT:
            raise TooLarge
        if degree % exponent.denominator:
            self._plan[name] = math.lcm(degree, exponent.denominator)
            raise Replan
        below = Ratio(ring.expand(radicand.bottom), {})
        written = power(inner, Fraction(1, degree)) / self.expanded(Ratio(ring.one.top, radicand.bottom))
        base = ring.mul(Ratio(radicand.top, {}), ring.power(below, degree - 1)).top
        if "free roots" in self._plan and inner.free:
            new, generator = name not in self._made, self._atom(name, Generator("root", written, radicand))
            ring.deferred = [generator.top**degree - base] * new + ring.deferred
            return ring.power(Ratio(generator.top, radicand.bottom), int(exponent * degree))
        generator = self._atom(name, Generator("root", written, radicand), degree, base)
        whole, rest = divmod(int(exponent * degree), degree)
        return ring.mul(ring.power(radicand, whole), ring.power(Ratio(generator.top, radicand.bottom), rest))

    def _absolute(self, inner: Term, argument: Ratio) -> Ratio:
        if self.fine or (argument.top.is_constant() and not argument.bottom):
            return self._root(inner, argument, Fraction(1))
        below = self.expanded(Ratio(self.ring.one.top, argument.bottom))
        square = self.ring.power(Ratio(argument.top, {}), 2).top
        generator = self._atom(("abs", key(argument)), Generator("abs", call("abs", inner) / below), 2, square)
        return Ratio(generator.top, argument.bottom)

    def _sign(self, inner: Term, argument: Ratio) -> Ratio:
        if not self.fine:
            return self._of(call("abs", inner) / inner)
        constant, powers = self.split(argument)
        odd = [self._factor_sign(k) for k, n in powers.items() if n % 2]
        return self.ring.mul(self.ring.constant(1 if constant > 0 else -1), *odd)

    def _magnitude(self, item: Term) -> Powers:
        """|item| as powers of the absolute values of factors. Primes are factors here."""
        if item.op != "add" and is_rational_operation(item):
            # Taken apart as written, because a relation can hide a square: (1 + √x)² expands to 1 + 2√x + x.
            powers: Powers = {}
            for k, n in (pair for arg in item.args for pair in self._magnitude(arg).items()):
                powers[k] = powers.get(k, 0) + n * (1 if item.op == "mul" else int(item.exponent))
            return powers
        constant, powers = self.split(self.ring.cancel(self._of(item)))
        for number, direction in ((abs(constant.numerator), 1), (constant.denominator, -1)):
            for prime, count in fmpz(number).factor_smooth(24) if number.bit_length() < 400 else [(number, 1)]:
                powers[self.ring.position(self.ring.constant(int(prime)).top)] = direction * int(count)
        return powers

    def _factor_sign(self, position: int) -> Ratio:
        poly, generator = self.ring.factors[position], self.generator_of(position)
        if generator and generator.kind in ("exp", "root", "sign"):
            return Ratio(poly, {}) if generator.kind == "sign" else self.ring.one
        written = self.polynomial(poly)
        known = 1 if written in self._nonnegative else -1 if -written in self._nonnegative else None
        if known := known or (None if written.free else balls.sign(balls.Enclosure([written])({})[0])):
            return self.ring.constant(known)
        return self._atom(("sign", position), Generator("sign", call("sign", written)), 2, self.ring.one.top)

    def _absolute_power(self, position: int, exponent: Rational) -> Ratio:
        ring, generator = self.ring, self.generator_of(position)
        poly = Ratio(ring.factors[position], {})
        if exponent.denominator == 1 and exponent % 2 == 0:
            return ring.power(poly, int(exponent))
        if generator and generator.kind == "sign":
            return ring.one
        if generator and generator.kind in ("exp", "root") and exponent.denominator > 1:
            inner = generator.term.args[0]
            return self._of(
                exp(inner * exponent) if generator.kind == "exp" else inner ** (generator.term.exponent * exponent)
            )
        absolute = ring.mul(self._factor_sign(position), poly)
        if exponent.denominator == 1:
            return ring.power(absolute, int(exponent))
        written = self.polynomial(poly.top)
        return self._radical(written if poly.top.is_constant() else call("abs", written), absolute, exponent)

    def _log(self, position: int) -> Ratio:
        poly, generator = self.ring.factors[position], self.generator_of(position)
        if generator and generator.kind == "sign":
            return self.ring.zero
        if generator and generator.kind in ("exp", "root"):
            inner = generator.term.args[0]
            return self._of(inner if generator.kind == "exp" else log(inner) * generator.term.exponent)
        written = log(call("abs", self.polynomial(poly)))
        return self._atom(("log", position), Generator("log", written, Ratio(poly, {})))
