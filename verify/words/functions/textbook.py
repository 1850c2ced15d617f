"""Special functions and branches by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

import math
from collections.abc import Callable

from mpmath import mp
from sympy import Array, Expr, Function, Integer, Rational, Symbol, exp, pi, sqrt, sympify

from ..textbook.derivatives import Rule, diff, heaviside, numerical, symbols_in
from ..textbook.numerics import Known, NoValue, Number, Value, blurred, entries, evaluate, real


def special_value(function: Callable[..., Number], *arguments: Number) -> Number:
    try:
        value = function(*map(real, arguments))
    except ValueError:  # at a pole
        raise NoValue(None) from None
    if isinstance(value, mp.mpc) or not mp.isfinite(value):
        raise NoValue(value if isinstance(value, mp.mpc) else None)
    return blurred(value, mp.ldexp(value, 10 - mp.prec))


class gamma_function(Function):
    def value(self, known: Known, u: Number) -> Number:
        known.watch(self, "argument", real(u))
        return Integer(math.factorial(u - 1)) if isinstance(u, Integer) and 0 < u < 1000 else special_value(mp.gamma, u)

    def fdiff(self, i: int) -> Expr:
        return self * digamma_function(self.args[0])


class loggamma_function(Function):
    def value(self, known: Known, u: Number) -> Number:
        known.watch(self, "root", real(u))
        return special_value(mp.loggamma, u)

    def fdiff(self, i: int) -> Expr:
        return digamma_function(self.args[0])


class polygamma_function(Function):
    """The digamma function of u, differentiated n times."""

    def value(self, known: Known, u: Number, n: Number) -> Number:
        known.watch(self, "divisor", real(u))
        return special_value(mp.psi, n, u)

    def fdiff(self, i: int) -> Expr:
        return polygamma_function(self.args[0], self.args[1] + 1)


def digamma_function(u: Expr) -> Expr:
    return polygamma_function(u, 0)


class choose(Function):
    def value(self, known: Known, n: Number, k: Number) -> Number:
        return special_value(mp.binomial, n, k)

    def fdiff(self, i: int) -> Expr:
        n, k = self.args
        return self * (digamma_function(self.args[i - 1] + 1) - digamma_function(n - k + 1)) * (3 - 2 * i)


class erfc_function(Function):
    def value(self, known: Known, u: Number) -> Number:
        known.watch(self, "argument", real(u) * abs(real(u)))
        return special_value(mp.erfc, u)

    def fdiff(self, i: int) -> Expr:
        return -2 * exp(-(self.args[0] ** 2)) / sqrt(pi)


class bessel_i(Function):
    def value(self, known: Known, order: Number, u: Number) -> Number:
        known.watch(self, "argument", real(u))
        return special_value(mp.besseli, abs(order) if mp.isint(real(order)) else order, u)

    def fdiff(self, i: int) -> Expr:
        if i == 1:
            raise ArithmeticError("a Bessel function is not differentiated by its order")
        order, u = self.args
        return (bessel_i(order - 1, u) + bessel_i(order + 1, u)) / 2


class unit_step(Function):
    """1 for u > 0, and otherwise 0. It has no value if u is only within rounding of 0."""

    def value(self, known: Known, u: Number) -> Number:
        known.watch(self, "switch", real(u))
        if u and not isinstance(u, Rational) and mp.mag(u) < 40 - mp.prec:
            raise ArithmeticError("a condition is within rounding of its switch")
        return Integer(int(real(u) > 0))

    def fdiff(self, i: int) -> Expr:
        return heaviside(self.args[0], 1)


def piecewise(taken: Expr, a: Value, b: Value) -> Value:
    """a where `taken` is 1, and b where it is 0. The other branch is not evaluated."""

    def partial(by: tuple[Symbol, ...]) -> Rule:
        switch, branches = diff(taken, *by), [entries(diff(sympify(own), *by)) for own in (b, a)]

        def values(known: Known) -> list[Number]:
            evaluate(switch, known)  # a derivative has no value on the switch
            return [evaluate(e, known) for e in branches[int(evaluate(taken, known))]]

        return values

    found = numerical(partial, symbols_in(taken, a, b), len(entries(a)))
    return Array(found, a.shape) if isinstance(a, Array) else found[0]
