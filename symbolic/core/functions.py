"""The elementary functions: each one's derivative, its domain, its enclosure and its axioms."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import acb, arb, fmpq

from .terms import ONE, PI, ZERO, Term, call, function, node, postorder, power, rebuild, symbol, term

_LARGEST_FACTORIAL, _HIGHEST_HALF_ORDER, _FAR_LEFT = 1000, 12, 200


def sqrt(u: Term) -> Term:
    return power(u, Fraction(1, 2))


def _inverse_root(u: Term) -> Term:
    return power(u, Fraction(-1, 2))


def exp(u: Term) -> Term:
    return call("exp", u)


def log(u: Term) -> Term:
    return call("log", u)


def natural(u: Term) -> int | None:
    """The term's value, if it is one of the numbers 0, 1, 2, …"""
    return int(u.value) if u.op == "number" and u.value.denominator == 1 and u.value >= 0 else None


def gamma(u: Term) -> Term:
    n = natural(u)
    return term(math.factorial(n - 1)) if n and n <= _LARGEST_FACTORIAL else call("gamma", u)


def rgamma(u: Term) -> Term:
    """1/Γ(u), which is 0 at the poles of Γ."""
    return 1 / value if (value := gamma(u)).op == "number" else call("rgamma", u) if natural(-u) is None else ZERO


def binomial(n: Term, k: Term) -> Term:
    """The binomial coefficient, where n is not a negative whole number."""
    return gamma(n + 1) * rgamma(k + 1) * rgamma(n - k + 1)


def polygamma(order: int, u: Term) -> Term:
    """The digamma function, differentiated so many times."""
    return node("polygamma", (term(order), u))


def besseli(order: Term, u: Term) -> Term:
    """I_ν(u), for u > 0, or for any u if the order is a whole number. The operation "bessel" is I_ν(u)/u^ν, which is entire."""
    if order.op != "number":
        return exp(order * log(u)) * node("bessel", (order, u))
    if order.value.denominator == 2 and (size := max(order.value, -order.value)) < _HIGHEST_HALF_ORDER:
        side = 1 if order.value > 0 else -1
        before, here = (call(name, u) for name in ("cosh", "sinh")[::side])
        for k in range(int(size)):
            before, here = here, before - (2 * k + 1) * here / u
        return sqrt(2 / (PI * u)) * here
    value = max(order.value, -order.value) if order.value.denominator == 1 else order.value
    return power(u, value) * node("bessel", (term(value), u))


def whole_power(k: Term, x: Term) -> Term:
    """xᵏ for a whole k, with 0⁰ = 1. Where k < 0 and x = 0 it has some value."""
    if (count := natural(k)) is not None:
        return power(x, count)
    if x.op == "number" and x.value not in (0, -1):
        size = ONE if x is ONE else exp(k * log(x if x.value > 0 else -x))
        return size if x.value > 0 else whole_power(k, -ONE) * size
    return node("power", (k, x))


def step(u: Term) -> Term:
    """1 where u > 0, and 0 elsewhere."""
    return term(int(u.value > 0)) if u.op == "number" else call("step", u)


Ball = Any  # an fmpq, which is exact, or an arb; an arb that is not finite says nothing
U = symbol("u")


@dataclass(frozen=True)
class Axiom:
    """An axiom on the size of a function: f(U) − `value` has the sign of `like`, or is zero if the axiom is `weak`.

    With `within`, it holds for U in that closed interval, at whose ends f(U) may equal the value. None is ∞.
    """

    value: Term
    like: Term
    weak: bool = False
    within: tuple[Term, Term | None] | None = None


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


def _step(x: Ball) -> Ball:
    return fmpq(1) if x > 0 else fmpq(0) if x <= 0 else arb("nan")


def _off_poles(u: Term) -> tuple[Term, str]:
    return rgamma(u), "!="


def _within(function: Callable[[Ball], Ball], low: int, high: float) -> Callable[[Ball], Ball]:
    """The enclosure of a monotone function on the part of a ball that lies in its domain, from low to high."""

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
    "step": Elementary(
        lambda u: ZERO, _step, kink=lambda u: u, axioms=(Axiom(ZERO, ONE, True), Axiom(ONE, -ONE, True))
    ),
    "gamma": Elementary(lambda u: gamma(u) * polygamma(0, u), arb.gamma, domain=_off_poles),
    "rgamma": Elementary(  # smooth, but at its zeros the formula for its derivative does not exist
        lambda u: -rgamma(u) * polygamma(0, u), arb.rgamma, kink=rgamma, axioms=(Axiom(ZERO, ONE, within=(ZERO, None)),)
    ),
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


@dataclass(frozen=True)
class Ordered:
    """A function of an order and an argument."""

    partials: Callable[[Term, Term], tuple[Term, Term]]
    ball: Callable[[Ball, Ball], Ball]
    axioms: Callable[[Term], tuple[Axiom, ...]]
    """For an order. U is the argument of a polygamma function, and the order of a Bessel function."""
    domain: Callable[[Term], tuple[Term, str]] | None = None


def _polygamma_ball(order: Ball, x: Ball) -> Ball:
    if not (order >= 0 and order.is_integer()):
        return arb("nan")
    if order == 0:
        return x.digamma()
    if x < -_FAR_LEFT:  # where Arb takes |x| steps; by the reflection formula, ψ⁽ⁿ⁾(x) − (−1)ⁿψ⁽ⁿ⁾(1 − x) has period 1
        near = x - x.mid().floor()
        here, far, mirrored = (acb(own).polygamma(acb(order)).real for own in (near, 1 - x, 1 - near))
        return here + order.cos_pi() * (far - mirrored)
    return acb(x).polygamma(acb(order)).real


def _polygamma_axioms(order: Term) -> tuple[Axiom, ...]:
    if not (n := natural(order)):
        return ()
    side = ONE if n % 2 else -ONE
    leading = Axiom(side * math.factorial(n - 1) * U**-n, side, within=(ZERO, None))
    return Axiom(ZERO, side, within=None if n % 2 else (ZERO, None)), leading


def _power_ball(k: Ball, x: Ball) -> Ball:
    if k.is_integer() and x.contains(0):
        return arb(1) if k == 0 else (abs(x).upper() ** k) * arb(0, 1) if k > 0 else arb("nan")
    return x**k


def _by_order(name: str, order: Term, u: Term) -> Term:
    """The derivative by the order, of which nothing is known."""
    return function(f"{name} by its order", (order, u))


ORDERED: dict[str, Ordered] = {
    "polygamma": Ordered(
        lambda n, u: (_by_order("polygamma", n, u), node("polygamma", (n + 1, u))),
        _polygamma_ball,
        _polygamma_axioms,
        _off_poles,
    ),
    "power": Ordered(lambda k, x: (_by_order("power", k, x), k * whole_power(k - 1, x)), _power_ball, lambda _: ()),
    "bessel": Ordered(
        lambda n, u: (_by_order("bessel", n, u), u * node("bessel", (n + 1, u))),
        lambda n, x: (x * x / 4).hypgeom_0f1(n + 1, regularized=True) / arb(2) ** n,
        lambda _: (Axiom(ZERO, ONE, within=(-ONE, None)),),
    ),
}


def with_powers(root: Term, change: Callable[[Term, Term], Term | None]) -> Term:
    """The term with each whole power replaced by `change(exponent, base)`, where that is not None."""
    done: dict[Term, Term] = {}
    for item in postorder([root]):
        args = [done[arg] for arg in item.args]
        done[item] = (item.op == "power" and change(*args)) or rebuild(item, args)
    return done[root]
