"""The elementary functions: each one's derivative, its domain, its enclosure and its axioms."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb

from .terms import ONE, PI, ZERO, Term, call, power, symbol


def sqrt(u: Term) -> Term:
    return power(u, Fraction(1, 2))


def _inverse_root(u: Term) -> Term:
    return power(u, Fraction(-1, 2))


def exp(u: Term) -> Term:
    return call("exp", u)


def log(u: Term) -> Term:
    return call("log", u)


Ball = Any  # an fmpq, which is exact, or an arb; an arb that is not finite says nothing
U = symbol("u")


@dataclass(frozen=True)
class Axiom:
    """An axiom on the size of a function: f(U) − `value` has the sign of `like`, or is zero if the axiom is `weak`.

    With `within`, it holds for U in that closed interval, at whose ends f(U) may equal the value.
    """

    value: Term
    like: Term
    weak: bool = False
    within: tuple[Term, Term] | None = None


@dataclass(frozen=True)
class Elementary:
    derivative: Callable[[Term], Term]
    ball: Callable[[Ball], Ball]
    domain: Callable[[Term], tuple[Term, str]] | None = None
    """A term and its relation to zero, where the function does not exist everywhere."""
    rewritten: Callable[[Term], Term] | None = None
    """The same function through more basic ones, valid wherever it exists."""
    kink: Callable[[Term], Term] | None = None
    """A term that is zero where the function exists and is not smooth. The derivative holds its sign or a root of it."""
    odd: bool = False
    inverts: Callable[[Term, Term], Term] | None = None
    """For an inverse trigonometric function, a term in an angle and u that is zero if u is the angle's sine, say."""
    axioms: tuple[Axiom, ...] = ()


def _between(top: Term, weak: bool) -> tuple[Axiom, ...]:
    return Axiom(-top, ONE, weak), Axiom(top, -ONE, weak)


def _wave(zero: Term) -> tuple[Axiom, ...]:
    """The axioms of a sine that rises through this zero."""
    arches = [(k, (zero + k * PI, zero + (k + 1) * PI)) for k in (0, 1, -1)]
    return *(Axiom(ZERO, -ONE if k else ONE, within=arch) for k, arch in arches), *_between(ONE, weak=True)


_SIGN_OF_ARGUMENT = Axiom(ZERO, U)
ROOT_AXIOMS = Axiom(ONE, U - 1), Axiom(ZERO, U**2)


def _sign(x: Ball) -> Ball:
    return arb(1) if x > 0 else arb(-1) if x < 0 else arb("nan")


def _within(function: Callable[[Ball], Ball], low: int, high: float) -> Callable[[Ball], Ball]:
    """A monotone function of the part of a ball that is inside its domain, as a root is."""

    def enclosed(x: Ball) -> Ball:
        if (value := function(x)).is_finite() or x < low or x > high:
            return value
        return function(max(x.lower(), arb(low))).union(function(min(x.upper(), arb(high))))

    return enclosed


ELEMENTARY: dict[str, Elementary] = {
    "exp": Elementary(exp, arb.exp, axioms=(Axiom(ONE, U), Axiom(ZERO, ONE), Axiom(1 + U, U**2))),
    "log": Elementary(lambda u: 1 / u, arb.log, domain=lambda u: (u, ">"), axioms=(Axiom(ZERO, U**2 - 1),)),
    "sin": Elementary(lambda u: call("cos", u), arb.sin, axioms=_wave(ZERO)),
    "cos": Elementary(lambda u: -call("sin", u), arb.cos, axioms=_wave(-PI / 2)),
    "tan": Elementary(lambda u: call("cos", u) ** -2, arb.tan, domain=lambda u: (call("cos", u), "!=")),
    "sinh": Elementary(lambda u: call("cosh", u), arb.sinh, rewritten=lambda u: (exp(u) - exp(-u)) / 2),
    "cosh": Elementary(lambda u: call("sinh", u), arb.cosh, rewritten=lambda u: (exp(u) + exp(-u)) / 2),
    "tanh": Elementary(
        lambda u: 1 - call("tanh", u) ** 2,
        arb.tanh,
        rewritten=lambda u: 1 - 2 / (exp(2 * u) + 1),
        odd=True,
    ),
    "asin": Elementary(
        lambda u: _inverse_root(1 - u**2),
        _within(arb.asin, -1, 1),
        domain=lambda u: (1 - u**2, ">="),
        kink=lambda u: 1 - u**2,
        odd=True,
        inverts=lambda angle, u: call("sin", angle) - u,
        axioms=(_SIGN_OF_ARGUMENT, Axiom(-PI / 2, U + 1), Axiom(PI / 2, U - 1), *_between(PI / 2, weak=True)),
    ),
    "acos": Elementary(
        lambda u: -_inverse_root(1 - u**2),
        _within(arb.acos, -1, 1),
        domain=lambda u: (1 - u**2, ">="),
        rewritten=lambda u: PI / 2 - call("asin", u),
        inverts=lambda angle, u: call("cos", angle) - u,
        kink=lambda u: 1 - u**2,
    ),
    "atan": Elementary(
        lambda u: 1 / (1 + u**2),
        arb.atan,
        odd=True,
        inverts=lambda angle, u: call("sin", angle) - u * call("cos", angle),
        axioms=(_SIGN_OF_ARGUMENT, *_between(PI / 2, weak=False)),
    ),
    "asinh": Elementary(
        lambda u: 1 / sqrt(u**2 + 1),
        arb.asinh,
        rewritten=lambda u: log(u + sqrt(u**2 + 1)),
        odd=True,
    ),
    "acosh": Elementary(
        lambda u: _inverse_root(u**2 - 1),
        _within(arb.acosh, 1, math.inf),
        domain=lambda u: (u - 1, ">="),
        rewritten=lambda u: log(u + sqrt(u**2 - 1)),
        kink=lambda u: u**2 - 1,
    ),
    "atanh": Elementary(
        lambda u: 1 / (1 - u**2),
        arb.atanh,
        domain=lambda u: (1 - u**2, ">"),
        rewritten=lambda u: log((1 + u) / (1 - u)) / 2,
        odd=True,
    ),
    "abs": Elementary(lambda u: call("sign", u), abs, kink=lambda u: u),
    "sign": Elementary(lambda u: ZERO, _sign, domain=lambda u: (u, "!="), axioms=_between(ONE, weak=True)),
    "sigmoid": Elementary(
        lambda u: call("sigmoid", u) * (1 - call("sigmoid", u)),
        lambda x: 1 / (1 + (-x).exp()),
        rewritten=lambda u: exp(u) / (ONE + exp(u)),
    ),
    "softplus": Elementary(
        lambda u: call("sigmoid", u),
        lambda x: x.exp().log1p(),
        rewritten=lambda u: log(1 + exp(u)),
    ),
    "erf": Elementary(
        lambda u: 2 * exp(-(u**2)) / sqrt(PI), arb.erf, odd=True, axioms=(_SIGN_OF_ARGUMENT, *_between(ONE, weak=False))
    ),
}
