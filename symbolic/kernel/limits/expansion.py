"""The asymptotic series of a term, by Taylor's theorem and the behaviour of each function at its singular points."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction

from flint import fmpq

from ...core.conditions import Closed, Condition, Role, continuity, is_rough, whole_power_condition
from ...core.derivatives import diff
from ...core.functions import ELEMENTARY, U, exp, log, natural, polygamma, sqrt
from ...core.kinks import smoothness
from ...core.terms import (
    HALF,
    PI,
    ZERO,
    NoClosedForm,
    Substitution,
    Term,
    add,
    array,
    call,
    is_root,
    node,
    postorder,
    rebuild,
    substitute,
    symbol,
)
from . import series
from .parameters import Parameters
from .series import UNIT, Monomial, Series, is_within, times


class TooShort(Exception):
    """A remainder hides what is needed."""


class _Singular(Exception):
    """An argument tends to infinity, or to a point where the function is not smooth."""


def _remainder(bound: Term) -> Term:
    """O(bound). This operation stands in no other terms."""
    return node("O", (bound,))


def _erf(u: Term, sign: int, length: int) -> Term:
    tail = add(*(math.prod(range(-1, -2 * k, -2)) * (2 * u**2) ** -k for k in range(length)))
    return sign - exp(-(u**2)) / (u * sqrt(PI)) * (tail + _remainder(u ** (-2 * length)))


def _stirling(u: Term, sign: int, length: int, derivatives: int = 0) -> Term:
    """log Γ(u), differentiated so many times."""
    if sign < 0:
        raise NoClosedForm("a limit among the poles of gamma")
    weights = {k: Fraction(str(fmpq.bernoulli(k))) / (k * (k - 1)) for k in range(2, 2 * length, 2)}
    found = add((U - HALF) * log(U), -U, log(2 * PI) / 2, *(U ** (1 - k) * c for k, c in weights.items()))
    found = functools.reduce(diff, [U.name] * derivatives, found)
    return substitute(found, U, u) + _remainder(u ** (1 - 2 * length - derivatives))


_AT_INFINITY: dict[str, Callable[..., Term]] = {
    "atan": lambda u, sign, _: sign * PI / 2 - call("atan", 1 / u),
    "erf": _erf,
    "gamma": lambda u, sign, length: exp(_stirling(u, sign, length)),
    "rgamma": lambda u, sign, length: exp(-_stirling(u, sign, length)),
    "polygamma": lambda n, u, sign, length: _stirling(u, sign, length, n + 1),
}
"""From the order if there is one, the argument, its sign and a number of terms."""
_AT_AN_EDGE: dict[str, Callable[..., Term]] = {
    "tan": lambda u: call("sin", u) / call("cos", u),
    "asin": lambda u: 2 * call("atan", u / (1 + sqrt(1 - u**2))),
    "gamma": lambda u: call("gamma", u + 1) / u,
    "rgamma": lambda u: call("rgamma", u + 1) * u,
    "polygamma": lambda n, u: polygamma(n, u + 1) + math.factorial(n) * (-u) ** (-n - 1),
}
"""Identities that hold near a pole or an end of the domain."""


class Expansion:
    """Series of about `length` terms, given that of the variable. They hold under the conditions that `parameters` gathers."""

    def __init__(self, variable: Term, value: Series, length: int, parameters: Parameters) -> None:
        self._name, self._length, self._parameters = variable.name, length, parameters
        self._done = {variable: value}

    def __call__(self, root: Term) -> Series:
        if self._name not in root.free:
            return Series({} if root is ZERO else {UNIT: root})
        for item in postorder([root], lambda t: t in self._done or self._name not in t.free):
            self._done[item] = self._series(item, [*map(self, item.args)])
        return self._done[root]

    def leading(self, s: Series) -> tuple[Monomial, Term]:
        """The largest term whose coefficient is not shown to be zero. For the series 0 it is 0."""
        own, terms = self._parameters, dict(s.terms)
        while terms:
            top: list[Monomial] = []
            for m in sorted(terms, key=lambda m: sum(is_within(m, other) for other in terms)):
                if (order := own.growth(times(m, top[0], -1)) if top else 1) >= 0:
                    top = [m] if order else [*top, m]
            if (coefficient := own.reduced(add(*map(terms.pop, top)))) is not ZERO:
                self.check_remainder(s, top[0])
                return top[0], coefficient
        if s.rest:
            raise TooShort
        return UNIT, ZERO

    def check_remainder(self, s: Series, bound: Monomial, allowed: Sequence[int] = (-1,)) -> None:
        if any(series.growth(times(m, bound, -1), self._parameters.known_sign) not in allowed for m in s.rest):
            raise TooShort

    def _parts(self, s: Series) -> tuple[dict[Monomial, Term], Term, Series]:
        """The terms that tend to infinity, the constant, and what tends to 0 if the remainder does."""
        own = self._parameters
        terms = {m: c for m, c in s.terms.items() if is_within(m, UNIT) or own.reduced(c) is not ZERO}
        large, level, small = ({m: c for m, c in terms.items() if own.growth(m) == k} for k in (1, 0, -1))
        return large, add(*level.values()), Series(small, s.rest)

    def _product(self, *parts: Series) -> Series:
        return functools.reduce(lambda a, b: series.product(a, b, self._length), parts)

    def _series(self, item: Term, args: list[Series]) -> Series:
        op, u = item.op, args[0]
        if op == "add":
            return series.total(args, self._length)
        if op == "mul":
            return self._product(*args)
        if op == "O":
            return Series({}, [*u.terms, *u.rest])
        if op == "pow" and not is_root(item) and item.exponent > 0:
            half = self(item.args[0] ** (int(item.exponent) // 2))
            return self._product(half, half, *args * (int(item.exponent) % 2))
        if op in ("pow", "abs", "sign", "step", "log"):
            m = self.leading(u)[0]
            found = self._taylor(item, [u.scaled(m, -1)])
            if op == "log":
                return series.total([found, Series({series.as_monomial(s): c for s, c in m})], self._length)
            return found.scaled(m, item.exponent if op == "pow" else int(op == "abs"))
        if op in ("exp", "sin", "cos"):
            return self._exponential(item, u)
        try:
            return self._taylor(item, args)
        except _Singular:
            return self(self._rewritten(item))

    def _exponential(self, item: Term, u: Series) -> Series:
        """The large part of the argument gives exp a monomial, and sin and cos an angle."""
        large, constant, small = self._parts(u)
        if item.op != "exp" and not all(is_within(m, UNIT) and m for m in u.rest):
            return Series({}, [UNIT])
        if large and item.op != "exp":
            constant, large = constant + self._parameters.angle(large), {}
        exponents = (
            (series.as_scale(m), self._parameters.uniform(self._parameters.reduced(c))) for m, c in large.items()
        )
        return self._taylor(item, [Series({UNIT: constant, **small.terms}, u.rest)]).scaled(series.monomial(exponents))

    def _rewritten(self, item: Term) -> Term:
        u, orders = item.args[-1], [*map(natural, item.args[:-1])]
        if None not in orders:
            if item.op in _AT_INFINITY and self._parameters.growth((leading := self.leading(self(u)))[0]) > 0:
                return _AT_INFINITY[item.op](*orders, u, self._parameters.sign(leading[1]), self._length)
            if item.op in _AT_AN_EDGE:
                return _AT_AN_EDGE[item.op](*orders, u)
        if item.op in ELEMENTARY and (other := ELEMENTARY[item.op].rewritten):
            return other(u)
        raise NoClosedForm("a limit at a point where a function is not smooth")

    def _taylor(self, item: Term, args: Sequence[Series]) -> Series:
        """The item's operation on arguments that converge. Each small monomial in them is a variable of the polynomial."""
        parts, own = [*map(self._parts, args)], self._parameters
        if any(large for large, _, _ in parts):
            raise _Singular
        for s in args:
            self.check_remainder(s, UNIT)
        small = {m: f"#m{k}" for k, m in enumerate(dict.fromkeys(m for _, _, s in parts for m in s.terms))}
        rest = [m for s in args for m in s.rest]
        value = rebuild(item, [c for _, c, _ in parts])
        if is_rough(item):
            own.uniform(value)
        if not (small or rest) or (
            self._length == 1 and (item.op == "abs" or (is_root(item) and 0 < item.exponent < 1))
        ):
            # Hölder's condition, which also holds on a kink.
            own.need(c for c in continuity([value]) if c not in continuity(value.args))
            exponent = item.exponent if is_root(item) else 1
            return Series({UNIT: value}, [times(UNIT, m, exponent) for m in (*small, *rest)])
        self._check_smooth(item, [(c, bool(s.terms or s.rest)) for _, c, s in parts])
        rest += [times(UNIT, m, self._length) for m in small]  # their sum bounds each product of so many
        whole = rebuild(item, [add(c, *(d * symbol(small[m]) for m, d in s.terms.items())) for _, c, s in parts])
        at_zero, terms = Substitution(dict.fromkeys(small.values(), ZERO)), []
        pending: list[tuple[Monomial, Term, tuple[str, ...]]] = [(UNIT, whole, ())]
        for m, derivative, by in pending:
            c = at_zero(derivative) / math.prod(math.factorial(by.count(name)) for name in {*by})
            terms.append((m, c if c.free else own.shortened(c)))
            later = [(times(m, n), name) for n, name in small.items() if not by or name >= by[-1]]
            later = [(n, name) for n, name in later if not any(is_within(n, bound) for bound in rest)]
            pending += [(n, diff(derivative, name), (*by, name)) for n, name in later if len(by) + 1 < self._length]
        return series.gathered(terms, rest, self._length)

    def _check_smooth(self, item: Term, centres: Sequence[tuple[Term, bool]]) -> None:
        """Ask that the operation be smooth around these values, in the arguments that move."""
        names = [f"#m{k}" for k in range(len(centres))]
        near = rebuild(item, [c + symbol(name) * int(moves) for (c, moves), name in zip(centres, names, strict=True)])
        if item.op in ("converges", "flow", "lasts") or (item.op == "integral" and not item.integrand.is_entire):
            raise NoClosedForm("a limit of this integral or flow")
        conditions = [*continuity([near]), *smoothness(Closed(array(near)), names, False)]
        conditions += [whole_power_condition(near.args[0], near.args[1], Role.VALID)] if near.op == "power" else []
        at_zero, own = Substitution(dict.fromkeys(names, ZERO)), self._parameters
        moving = [c for c in conditions if not c.term.free.isdisjoint(names) or c.role is not Role.EXISTS]
        needed = [Condition(own.reduced(at_zero(c.term)), "!=" if c.relation == "!=" else ">") for c in moving]
        if any(c.term is ZERO for c in needed):
            raise _Singular
        own.need(needed)
