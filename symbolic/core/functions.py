"""The elementary functions: each one's derivative, its domain, its enclosure and its SymPy form."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy
from flint import arb

from .terms import ONE, PI, ZERO, Term, call, power


def sqrt(u: Term) -> Term:
    return power(u, Fraction(1, 2))


def _inverse_root(u: Term) -> Term:
    return power(u, Fraction(-1, 2))


def exp(u: Term) -> Term:
    return call("exp", u)


def log(u: Term) -> Term:
    return call("log", u)


@dataclass(frozen=True)
class Elementary:
    derivative: Callable[[Term], Term]
    ball: Callable[[Any], Any]
    sympy: Callable[[Any], Any]
    domain: Callable[[Term], tuple[Term, str]] | None = None
    """A term and its relation to zero, where the function does not exist everywhere."""
    rewritten: Callable[[Term], Term] | None = None
    """The same function through more basic ones, valid wherever it exists."""
    kink: Callable[[Term], Term] | None = None
    """A term that is zero where the function exists and is not smooth. The derivative holds its sign or a root of it."""
    odd: bool = False


def _sign(x: Any) -> Any:
    return arb(1) if x > 0 else arb(-1) if x < 0 else arb("nan")


def _within(function: Callable[[Any], Any], low: int, high: float) -> Callable[[Any], Any]:
    """A monotone function of the part of a ball that is inside its domain, as a root is."""

    def enclosed(x: Any) -> Any:
        if (value := function(x)).is_finite() or x < low or x > high:
            return value
        return function(max(x.lower(), arb(low))).union(function(min(x.upper(), arb(high))))

    return enclosed


ELEMENTARY: dict[str, Elementary] = {
    "exp": Elementary(exp, arb.exp, sympy.exp),
    "log": Elementary(lambda u: 1 / u, arb.log, sympy.log, domain=lambda u: (u, ">")),
    "sin": Elementary(lambda u: call("cos", u), arb.sin, sympy.sin),
    "cos": Elementary(lambda u: -call("sin", u), arb.cos, sympy.cos),
    "tan": Elementary(lambda u: call("cos", u) ** -2, arb.tan, sympy.tan, domain=lambda u: (call("cos", u), "!=")),
    "sinh": Elementary(lambda u: call("cosh", u), arb.sinh, sympy.sinh, rewritten=lambda u: (exp(u) - exp(-u)) / 2),
    "cosh": Elementary(lambda u: call("sinh", u), arb.cosh, sympy.cosh, rewritten=lambda u: (exp(u) + exp(-u)) / 2),
    "tanh": Elementary(
        lambda u: 1 - call("tanh", u) ** 2,
        arb.tanh,
        sympy.tanh,
        rewritten=lambda u: 1 - 2 / (exp(2 * u) + 1),
        odd=True,
    ),
    "asin": Elementary(
        lambda u: _inverse_root(1 - u**2),
        _within(arb.asin, -1, 1),
        sympy.asin,
        domain=lambda u: (1 - u**2, ">="),
        kink=lambda u: 1 - u**2,
        odd=True,
    ),
    "acos": Elementary(
        lambda u: -_inverse_root(1 - u**2),
        _within(arb.acos, -1, 1),
        sympy.acos,
        domain=lambda u: (1 - u**2, ">="),
        rewritten=lambda u: PI / 2 - call("asin", u),
        kink=lambda u: 1 - u**2,
    ),
    "atan": Elementary(lambda u: 1 / (1 + u**2), arb.atan, sympy.atan, odd=True),
    "asinh": Elementary(
        lambda u: 1 / sqrt(u**2 + 1), arb.asinh, sympy.asinh, rewritten=lambda u: log(u + sqrt(u**2 + 1)), odd=True
    ),
    "acosh": Elementary(
        lambda u: _inverse_root(u**2 - 1),
        _within(arb.acosh, 1, math.inf),
        sympy.acosh,
        domain=lambda u: (u - 1, ">="),
        rewritten=lambda u: log(u + sqrt(u**2 - 1)),
        kink=lambda u: u**2 - 1,
    ),
    "atanh": Elementary(
        lambda u: 1 / (1 - u**2),
        arb.atanh,
        sympy.atanh,
        domain=lambda u: (1 - u**2, ">"),
        rewritten=lambda u: log((1 + u) / (1 - u)) / 2,
        odd=True,
    ),
    "abs": Elementary(lambda u: call("sign", u), abs, sympy.Abs, kink=lambda u: u),
    "sign": Elementary(lambda u: ZERO, _sign, sympy.sign, domain=lambda u: (u, "!=")),
    "sigmoid": Elementary(
        lambda u: call("sigmoid", u) * (1 - call("sigmoid", u)),
        lambda x: 1 / (1 + (-x).exp()),
        lambda x: 1 / (1 + sympy.exp(-x)),
        rewritten=lambda u: exp(u) / (ONE + exp(u)),
    ),
    "softplus": Elementary(
        lambda u: call("sigmoid", u),
        lambda x: x.exp().log1p(),
        lambda x: sympy.log(1 + sympy.exp(x)),
        rewritten=lambda u: log(1 + exp(u)),
    ),
    "erf": Elementary(lambda u: 2 * exp(-(u**2)) / sqrt(PI), arb.erf, sympy.erf, odd=True),
}
