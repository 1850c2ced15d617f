"""Limits and Taylor coefficients by the textbook's definitions, which reproducers copy."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

from mpmath import mp
from sympy import Array, Dummy, Expr, Integer, Symbol, postorder_traversal, sympify

from ..arrays.textbook import tensor
from ..textbook.derivatives import at, each, numerical, symbols_in, without_rule
from ..textbook.numerics import (
    RUN,
    Known,
    Number,
    Unsolved,
    Value,
    accuracy,
    blurred,
    evaluate,
    length,
    more_digits,
    real,
)


def interpolated(e: Expr, known: Known, s: Symbol, step: Number, count: int) -> list[Number]:
    """The coefficients of the polynomial that agrees with e at s = step, 2 step, ..., count step."""
    values = [real(evaluate(e, Known({**known, s: k * step}))) for k in range(1, count + 1)]
    weights = mp.matrix([[k**j for j in range(count)] for k in range(1, count + 1)]) ** -1
    return [mp.fdot(weights[j, :], values) / step**j for j in range(count)]


def near_zero(e: Expr, s: Symbol, side: int, count: int) -> list[Expr]:
    """Those coefficients for two steps that are far smaller than the finest detail of the formula. They must agree."""

    def agree(a: list[Number], b: list[Number], tolerance: Number) -> bool:
        return all(abs(u - v) <= tolerance * (1 + abs(u)) for u, v in zip(a, b, strict=True))

    def settled(known: Known, places: int, spares: list[int]) -> list[Number] | None:
        earlier = None
        for spare in spares:  # digits for what cancels
            with more_digits(spare):
                steps = (side or 1) * mp.mpf(10) ** -places, (side or -1) * mp.mpf(10) ** -(places + places // 8)
                before, after = (interpolated(e, known, s, step, count) for step in steps)
            if earlier and agree(after, earlier, accuracy()):
                close = agree(after, before, mp.sqrt(accuracy()))
                return [blurred(v, v - u) for u, v in zip(before, after, strict=True)] if close else None
            earlier = after
        raise Unsolved("a limit does not settle")

    def values(known: Known) -> list[Number]:
        centre = Known({**known, s: Integer(0)})
        for part in postorder_traversal(e):
            with suppress(ArithmeticError):
                evaluate(part, centre)
        places = RUN.digits + 2 * max([centre.depth, *map(length, known.values())])
        found = settled(known, places, [n for k in (1, 2, 4, 8, 16, 32) if (n := places * count * k) < 50_000])
        if not (found := found or settled(known, 10**RUN.digits, [RUN.digits, 2 * RUN.digits])):  # as for 1/log(s)
            raise ArithmeticError("a limit is infinite, or differs between its two sides")
        return found

    return numerical(without_rule(values), [x for x in symbols_in(e) if x != s], count)


def limit(value: Value, h: Symbol, a: Expr, side: int = 0) -> Value:
    """From the right for side 1, from the left for -1, and otherwise from both."""
    s = Dummy("s")
    return each(lambda e: near_zero(e, s, side, 1)[0], at(value, {h: 1 / s if sympify(a).is_infinite else a + s}))


def taylor(value: Value, h: Symbol, count: int, side: int = 0) -> Array:
    """The coefficients of 1, h, h^2, ... at h = 0, on a first axis."""
    shape = getattr(value, "shape", ())
    series = cache(lambda index: near_zero(value[index] if index else sympify(value), h, side, count))
    return tensor([count, *shape], lambda j, *index: series(index)[j])
