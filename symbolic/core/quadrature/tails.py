"""A function of t, for all t ≥ T, as a short sum of monomials.

A monomial is exp(Σ rate·B), where B is tᵖ·(log t)ᵏ under the key (p, k), and log log t under (0, 0). A coefficient or a
rate that is a ball may vary with t inside it. `Unknown` is raised unless the function exists for all t ≥ T.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction

from flint import arb, fmpq

from ..balls import Enclosure, exact
from ..derivatives import diff
from ..functions import ELEMENTARY, Ball, U, exp, log, natural
from ..terms import ONE, PI, Rational, Term, call, postorder, power, rebuild, symbol

Key = tuple[Rational, Rational]
Monomial = dict[Key, Ball]
Sum = list[tuple[Ball, Monomial]]
"""The faster growth comes first. Nothing but sharpness depends on that."""
POWER: Key = (0, 1)
LOG_POWER: Key = (0, 0)
_THETA = symbol("theta")  # some number from 0 to 1
_STIRLING = (U - Fraction(1, 2)) * log(U) - U + log(2 * PI) / 2 + _THETA / (12 * U)
_FAR = {
    "atan": PI / 2 - call("atan", 1 / U),
    "erf": 1 - (42 + 15 * _THETA) / 100 * exp(-(U**2)) / U,
    "gamma": exp(_STIRLING),
    "rgamma": exp(-_STIRLING),
}
"""Formulas for U ≥ 1."""


class Unknown(Exception):
    """No enclosure was found."""


def _times(a: Monomial, b: Monomial, exponent: Ball = 1) -> Monomial:
    """a·b^exponent. One ball stands for one function of t, so it is kept as it is, and cancels against itself."""
    rates = {key: rate if exponent == 1 else exponent * rate for key, rate in b.items()}
    for key in a.keys() & b.keys():
        rates[key] = 0 if exponent == -1 and a[key] is b[key] else a[key] + rates[key]
    return {key: rate for key, rate in (a | rates).items() if not rate == 0}  # noqa: SIM201 (a ball may be neither)


def _up_to(bound: Ball) -> Ball:
    return arb(bound).union(arb(0))


def _sharp(value: Ball) -> Ball:
    """Exact if it can be, so that rates cancel."""
    if not arb(value).is_finite():
        raise Unknown
    return value if (own := exact(value)) is None else fmpq(*own.as_integer_ratio())


@functools.cache
def _derivatives(function: Term, order: int) -> tuple[Enclosure, Enclosure]:
    """The Taylor coefficients below this order, and that of this order."""
    found = [function]
    for k in range(1, order + 1):
        found.append(diff(found[-1], U.name) / k)
    return Enclosure(found[:-1]), Enclosure(found[-1:])


class Tail:
    """The arithmetic of sums for t ≥ `start` ≥ 16, with Taylor's formula to this `order`."""

    def __init__(self, start: int, order: int) -> None:
        self.start, self._order, self._log = start, order, arb(start).log()

    def _scale(self, key: Key) -> Ball:
        p, k = (fmpq(*own.as_integer_ratio()) for own in key)
        return self._log.log() if key == LOG_POWER else arb(self.start) ** p * self._log**k

    def bound(self, monomial: Monomial) -> Ball | None:
        """An upper bound. Each B outgrows the next, so by Abel's summation it is enough that no partial sum is positive at T."""
        keys, total = sorted({*monomial, LOG_POWER}, reverse=True), arb(0)
        for key, (p, k) in zip(keys, [*keys[1:], (0, -math.inf)], strict=True):
            if key != LOG_POWER and (key[0] - p) * Fraction(self.start.bit_length() - 1, 2) + key[1] - k < (
                p == k == 0
            ):
                return None
            if key in monomial and not (total := total + arb(monomial[key]).upper() * self._scale(key)) <= 0:
                return None
        return total.upper().exp()

    def _range(self, terms: Sum) -> Ball:
        bounds = [self.bound(monomial) if monomial else 1 for _, monomial in terms]
        if any(bound is None for bound in bounds):
            raise Unknown
        return sum((c * _up_to(bound) if own else c for (c, own), bound in zip(terms, bounds, strict=True)), fmpq(0))

    def is_bounded(self, terms: Sum) -> bool:
        return all(self.bound(monomial) is not None for _, monomial in terms)

    def add(self, terms: Iterable[tuple[Ball, Monomial]], most: int = 0) -> Sum:
        """Like terms are joined, and those after the first few go into the last one's coefficient."""
        alike: dict[object, tuple[Ball, Monomial]] = {}
        for k, (c, monomial) in enumerate(terms):
            name = frozenset(monomial.items()) if all(type(rate) is fmpq for rate in monomial.values()) else k
            alike[name] = c + alike[name][0] if name in alike else c, monomial
        found = [pair for pair in alike.values() if not pair[0] == 0]  # noqa: SIM201
        keys = sorted({key for _, monomial in found for key in monomial}, reverse=True)
        found.sort(key=lambda pair: [-float(arb(pair[1].get(key, 0))) for key in keys])
        kept = found[: most or self._order + 2]
        for c, monomial in found[len(kept) :]:
            last, own = kept[-1]
            if (bound := self.bound(_times(monomial, own, -1))) is not None:
                kept[-1] = last + c * _up_to(bound), own
            elif c * last > 0 or len(kept) > 4 * self._order:  # a mean of two exponentials is one in between
                kept[-1] = (
                    last + c if c * last > 0 else arb(0, 1) * (abs(last) + abs(c)),
                    {key: arb(own.get(key, 0)).union(arb(monomial.get(key, 0))) for key in own | monomial},
                )
            else:
                kept.append((c, monomial))
        return kept

    def multiply(self, a: Sum, b: Sum) -> Sum:
        return self.add((c * d, _times(m, n)) for c, m in a for d, n in b)

    def sign(self, terms: Sum) -> int | None:
        signs = {1 if c > 0 else -1 if c < 0 else None for c, _ in self.add(terms, 1)} or {0}
        return signs.pop() if len(signs) == 1 else None

    def of(self, root: Term, values: Mapping[str, Sum]) -> Sum:
        found: dict[Term, Sum] = {}
        for item in postorder([root]):
            args = [found[arg] for arg in item.args]
            if item.op == "symbol":
                found[item] = values[item.name]
            elif item.op in ("number", "pi"):
                found[item] = self.add([(Enclosure([item])({})[0], {})])
            elif item.op == "add":
                found[item] = self.add(pair for arg in args for pair in arg)
            elif item.op == "mul":
                found[item] = functools.reduce(self.multiply, args)
            elif item.op == "pow":
                found[item] = self._power(args[0], item.exponent)
            elif item.op == "polygamma":
                found[item] = self._polygamma(item, *args)
            elif item.op in ELEMENTARY:
                found[item] = self._function(item.op, args[0])
            else:
                names = [symbol(str(k)) for k in range(len(args))]
                point = {name.name: self._range(arg) for name, arg in zip(names, args, strict=True)}
                found[item] = [(_sharp(Enclosure([rebuild(item, names)])(point)[0]), {})]
        return found[root]

    def _formula(self, formula: Term, u: Sum) -> Sum:
        return self.of(formula, {U.name: u, _THETA.name: [(_up_to(1), {})]})

    def _taylor(self, function: Term, u: Sum) -> Sum:
        """A smooth function of a bounded sum, around its constant part."""
        centre, small = sum((c for c, own in u if not own), fmpq(0)), [pair for pair in u if pair[1]]
        if not small:
            return self.add([(_sharp(_derivatives(function, 1)[0]({U.name: centre})[0]), {})])
        below, last = _derivatives(function, self._order)
        found: Sum = []
        for c in (*last({U.name: centre + _up_to(self._range(small))}), *reversed(below({U.name: centre}))):
            found = self.add([(_sharp(c), {}), *((a * b, _times(m, n)) for a, m in found for b, n in small)])
        return found

    def _factored(self, u: Sum) -> tuple[Ball, Monomial, Sum]:
        """c, M and a positive r, with u = c·M·r."""
        if not self.sign(u):
            raise Unknown
        for (c, lead), *rest in (u, self.add(u, 1)):
            ratio = [(fmpq(1), {}), *((d / c, _times(own, lead, -1)) for d, own in rest)]
            if c != 0 and self.is_bounded(ratio) and self._range(ratio) > 0:
                return c, lead, ratio
        raise Unknown

    def _power(self, u: Sum, exponent: Rational) -> Sum:
        if exponent.denominator == 1 and exponent > 1:
            half = self._power(u, exponent // 2) if exponent > 3 else u
            return functools.reduce(self.multiply, [half, half, u][: 2 + int(exponent) % 2])
        if not u and exponent > 0:
            return []
        c, lead, ratio = self._factored(u)
        if exponent.denominator > 1 and not c > 0:
            raise Unknown
        front = self._taylor(power(U, exponent), [(c, {})])[0][0], _times({}, lead, fmpq(*exponent.as_integer_ratio()))
        return self.multiply([front], self._taylor(power(U, exponent), ratio))

    def _exp(self, u: Sum) -> Sum:
        front: Sum = [(fmpq(1), {})]
        rest: Sum = []
        for c, own in u:
            p, k = (exact(own.get(key, fmpq(0))) for key in (POWER, LOG_POWER))
            if own.keys() <= {POWER, LOG_POWER} and p is not None and k is not None and (p > 0 or p == 0 < k):
                front = self.multiply(front, [(fmpq(1), {(p, k): c})])
            elif self.bound(own) is not None:
                rest.append((c, own))
            else:  # a negative exponent that outgrows a power of t
                bounds = ((q, self.bound(_times({POWER: fmpq(q, 4)}, own, -1))) for q in (16, 4, 1) if c < 0)
                if not (found := next((pair for pair in bounds if pair[1] is not None), None)):
                    raise Unknown
                front = self.multiply(front, [(_up_to(1), {(Fraction(found[0], 4), 0): c / arb(found[1]).upper()})])
        return self.multiply(front, self._taylor(exp(U), rest))

    def _logarithm(self, u: Sum) -> Sum:
        c, lead, ratio = self._factored(u)
        parts = [*self._taylor(log(U), [(c, {})]), *self._taylor(log(U), ratio)]
        for key, rate in lead.items():
            p, k = (fmpq(*own.as_integer_ratio()) for own in (POWER if key == LOG_POWER else key))
            share = _up_to(self._log.log() / self._log) if key == LOG_POWER else 1
            parts.append((rate * share, _times({}, {POWER: p, LOG_POWER: k})))
        return self.add(parts)

    def _function(self, name: str, u: Sum) -> Sum:
        own = ELEMENTARY[name]
        if name in ("exp", "log"):
            return self._exp(u) if name == "exp" else self._logarithm(u)
        if name in ("abs", "step", "sign"):
            if (side := self.sign(u)) is None and name == "abs":
                return [(_up_to(abs(c)), monomial) for c, monomial in u]
            if not side and name == "sign":
                raise Unknown
            value = _up_to(1) if side is None else fmpq(max(side, 0) if name == "step" else side)
            return self.multiply([(value, {})], u if name == "abs" else [(fmpq(1), {})])
        if name in ("asin", "acos", "acosh") and own.domain and self.sign(self._formula(own.domain(U)[0], u)) != 1:
            raise Unknown
        if self.is_bounded(u):
            try:
                return self._taylor(call(name, U), u)
            except Unknown:
                if name != "atanh":
                    return self._taylor(call(name, U), [(self._range(u), {})])
        if name in ("sin", "cos"):
            return [(arb(0, 1), {})]
        if name == "sigmoid" or own.rewritten:
            return self._formula(own.rewritten(U) if own.rewritten and name != "sigmoid" else 1 / (1 + exp(-U)), u)
        for side in (1, -1)[: 1 + own.odd] if name in _FAR else ():
            if self.sign(self._formula(side * U - 1, u)) == 1:
                return self._formula(side * _FAR[name], self._formula(side * U, u))
        raise Unknown

    def _polygamma(self, item: Term, order: Sum, u: Sum) -> Sum:
        n = exact(self._range(order))
        if n is None or natural(own := ONE * n) is None:
            raise Unknown
        if self.is_bounded(u):
            return self._taylor(rebuild(item, (own, U)), u)
        if self.sign(u) != 1:
            raise Unknown
        if n == 0:
            return self._formula(log(U) - (1 + _THETA) / (2 * U), u)
        return self._formula((-1) ** int(n + 1) * math.factorial(int(n) - 1) * U ** -int(n) * (1 + n * _THETA / U), u)

    def diverges(self, terms: Sum) -> bool:
        """Whether the function keeps a sign, and is at least a multiple of 1/(t·log t) in size."""
        slowest = {POWER: fmpq(-1), LOG_POWER: fmpq(-1)}
        grows = (self.bound(_times(slowest, own, -1)) is not None for _, own in self.add(terms, 1))
        return bool(self.sign(terms)) and any(grows)

    def total(self, terms: Sum, is_sum: bool) -> Ball:
        """The integral, or the sum over the whole numbers, from T on. It then converges absolutely."""
        found = arb(0)
        for c, own in terms:
            rate, k = arb(-1 - own.get(POWER, 0)), exact(own.get(LOG_POWER, fmpq(0)))
            is_plain = own.keys() <= {POWER, LOG_POWER}
            if is_plain and rate > 0 and k == 0:
                found += c * ((1 + rate).zeta(self.start) if is_sum else (-rate * self._log).exp() / rate)
            elif is_plain and rate > 0 and k is not None and (not is_sum or own[LOG_POWER] < self._log):
                order = arb(own[LOG_POWER] + 1)
                first = _up_to(self._log ** (order - 1) / self.start ** (1 + rate))  # by which a falling sum is larger
                found += c * ((rate * self._log).gamma_upper(order) / rate**order + (first if is_sum else 0))
            else:  # by comparison with a power
                q = (rate.lower() / 2).mid() if max(own, default=POWER) <= POWER and rate > 0 else arb(1)
                if (bound := self.bound(_times(own, {POWER: 1 + q}))) is None:
                    raise Unknown
                found += c * _up_to(bound * arb(self.start - 1) ** -q / q)
        return _sharp(found)
