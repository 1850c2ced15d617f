"""How a reproducer gets numbers from SymPy expressions. It is copied into scripts, definition by definition.

Nothing is simplified. Rational values are exact. Every other value is moved at random by as much as its rounding or its
solver's error, so that lost digits show as a difference between two runs.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from random import Random
from types import SimpleNamespace
from typing import TypeAlias

from mpmath import mp, mpf
from sympy import Array, Expr, Rational, Symbol, cosh, exp, flatten, nsimplify, sinh, sympify

Value: TypeAlias = Expr | Array
Coords: TypeAlias = Sequence[Symbol]
Number: TypeAlias = Rational | mpf
Gauges: TypeAlias = dict[tuple[Hashable, str], Number]

RUN = SimpleNamespace(number=0, digits=15, depth=0, floor=0, explained=None, shaken=False, random=Random(0))


class NoValue(ArithmeticError):
    """A part is not a real number. The argument is its complex value, or None at an exact pole."""


class Unsolved(ArithmeticError):
    """More digits would not help."""


class Known(dict):
    """The values of expressions at one point.

    `depth` is the number of digits between 1 and the finest detail met there, such as 1e-200 or 1 - tanh(230).
    `gauges` measure the arguments of functions, in units in which a function has no feature narrower than 1.
    """

    def __init__(self, values: Mapping[Expr, Number] | Iterable[tuple[Expr, Number]] = ()) -> None:
        super().__init__(values)
        self.gauges: Gauges = {}
        self.merged: dict[Hashable, Known] = {}
        self.depth = 0

    def watch(self, key: Hashable, kind: str, u: Number) -> None:
        if kind == "argument":  # of a function that is nearly constant or exponential far from 0
            self.depth, u = max(self.depth, int(min(abs(float(u)), 10**6))), math.asinh(float(u))
        elif kind in ("divisor", "root"):
            u = 0.6 * (max(-200, min(mp.mag(u), 10)) if is_exponential(key) else mp.mag(u))
        self.gauges[key, kind] = u  # a "wave" or a "switch", whose zero is a kink, stays as it is


@cache
def is_exponential(key: Hashable) -> bool:
    """Such a part may change by any factor without a feature. Its exponent is watched instead."""
    return isinstance(key, Expr) and key.args[0].has(exp, sinh, cosh)


def entries(value: object) -> list[Expr]:
    return [sympify(e) for e in flatten([value])]


def real(x: Number) -> Number:
    return mp.mpf(x.p) / x.q if isinstance(x, Rational) else x


def length(x: Number) -> int:
    """Roughly the digits of a fraction, or the zeros of a float."""
    return (max(abs(x.p), x.q).bit_length() if isinstance(x, Rational) else abs(mp.mag(x or 1))) * 3 // 10


def blurred(value: Number, error: Number) -> Number:
    return value + error * RUN.random.uniform(-1, 1)


def accuracy() -> Number:
    """What a solver aims at. `floor` is the best that it can do with a network in float64."""
    return max(mp.mpf(10) ** -RUN.digits, RUN.floor)


@contextmanager
def more_digits(count: int) -> Iterator[None]:
    RUN.digits += count
    try:
        with mp.extradps(count):
            yield
    finally:
        RUN.digits -= count


def evaluate(e: Expr, known: Known) -> Number:
    """A SymPy expression as a SymPy fraction or a real mpmath number. `known` gathers the values of its parts."""
    if e not in known:
        parts = [evaluate(part, known) for part in e.args]
        if e.is_Rational or e.is_Float:  # a typed 0.1 or 1/3 is meant exactly
            known[e] = nsimplify(e, rational=True) if e.is_Float else e
            known.depth = max(known.depth, length(known[e]))
        elif hasattr(e, "value"):
            known[e] = e.value(known, *parts)
        else:
            numbers = [*map(real, parts)]
            if e.is_Pow or e.is_Function:
                watch_arguments(e, known, *numbers)
            exact = exactly(e, parts)
            known[e] = rounded(e, numbers) if exact is None else exact
            known.depth = max(known.depth, length(real(exact)) if exact else 0)
    return known[e]


def watch_arguments(e: Expr, known: Known, u: Number, exponent: Number = 1) -> None:
    name = type(e).__name__
    if name in ("sin", "cos", "tan"):
        known.watch(e, "wave", u / 2)
    elif name in ("log", "asin", "acos", "acosh", "atanh"):
        known.watch(e, "root", u if name == "log" else 1 - u * u)
    elif not e.is_Pow:
        known.watch(e, "argument", u * abs(u) if name == "erf" else u)
    elif exponent < 0 or not e.exp.is_Integer:
        known.watch(e, "divisor" if exponent < 0 else "root", u)
    if u and abs(exponent) > 20:
        known.watch(e, "argument", exponent * mp.log(abs(u)))


def exactly(e: Expr, parts: list[Number]) -> Number:
    """The value if it is a fraction of moderate length, or else None."""
    if not all(isinstance(part, Rational) for part in parts):
        return None
    if e.is_Pow and abs(parts[0]) == 1 and parts[1].is_Integer:
        return parts[0] ** (parts[1] % 2)
    if sum(1 + length(part) for part in parts) * (max(abs(parts[1].p), parts[1].q) if e.is_Pow else 1) > 10_000:
        return None
    value = e.func(*parts) if parts else e
    if value.is_Atom and not value.is_finite:
        raise NoValue(None)
    return value if value.is_Rational else None


def rounded(e: Expr, parts: list[Number]) -> Number:
    if e.is_Mul:
        return mp.fprod(parts)
    name = type(e).__name__
    if name in ("sin", "cos", "tan", "exp", "sinh", "cosh", "Pow") and mp.mag(parts[-1]) > 50_000:
        raise ArithmeticError("a number is too large to compute")
    if e.is_Atom:
        value = mp.convert(e.evalf(mp.dps + 3))
    else:
        value = mp.fsum(parts) if e.is_Add else getattr(mp, "power" if e.is_Pow else name)(*parts)
    if isinstance(value, mp.mpc):
        if mp.dps < 1000 or mp.mag(value.imag) > -mp.prec // 5:  # beyond that it is rounding, as in acos(1 + 1e-999)
            raise NoValue(value)
        value = blurred(value.real, value.imag)
    if not mp.isfinite(value):
        raise ZeroDivisionError
    return blurred(value, mp.ldexp(value, 10 - mp.prec))


def numbers(
    expressions: list[Expr], point: dict[Value, Value], digits: int, known: Known | None = None
) -> list[Number]:
    """One run at the point. The arithmetic has spare digits for the depth that earlier runs have met."""
    known = Known() if known is None else known
    RUN.number, RUN.digits = RUN.number + 1, digits
    try:
        with mp.workdps(digits + 20 + min(2 * RUN.depth, 8000)):
            for symbol, value in zip(entries(list(point)), entries(list(point.values())), strict=True):
                known[symbol] = evaluate(value, known)
            return [evaluate(e, known) for e in expressions]
    finally:
        RUN.depth = max(RUN.depth, known.depth)
