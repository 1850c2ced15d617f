"""Limits and Taylor coefficients by the textbook's definitions, which reproducers copy."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import cache, partial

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


def agree(a: list[Number], b: list[Number], tolerance: Number) -> bool:
    return all(abs(u - v) <= tolerance * (1 + abs(u)) for u, v in zip(a, b, strict=True))


def settled(e: Expr, known: Known, s: Symbol, step: Number, count: int, spares: list[int]) -> list[Number]:
    """Those coefficients, with ever more spare digits for what cancels."""
    earlier = None
    for spare in spares:
        with more_digits(spare):
            found = interpolated(e, known, s, step, count)
        if earlier and agree(found, earlier, accuracy()):
            return found
        earlier = found
    raise Unsolved("a limit does not settle")


def small_steps(e: Expr, known: Known, s: Symbol, count: int) -> tuple[Number, Number, list[int]]:
    """Two steps that are far smaller than the finest detail of the formula, and spare digits for so many points."""
    centre = Known({**known, s: Integer(0)})
    for part in postorder_traversal(e):
        with suppress(ArithmeticError):
            evaluate(part, centre)
    places = RUN.digits + 2 * max([centre.depth, *map(length, known.values())])
    spares = [n for k in (1, 2, 4, 8, 16, 32) if (n := places * count * k) < 50_000]
    return mp.mpf(10) ** -places, mp.mpf(10) ** -(places + places // 8), spares


def limit(value: Value, h: Symbol, a: Expr, side: int = 0) -> Value:
    """From the right for side 1, from the left for -1, and otherwise from both. The values at two steps must agree."""
    s = Dummy("s")

    def values(e: Expr, known: Known) -> list[Number]:
        tiny = mp.mpf(10) ** -(10**RUN.digits)  # as for 1/log(s)
        for near, nearer, spares in small_steps(e, known, s, 1), (tiny, tiny**1.125, [RUN.digits, 2 * RUN.digits]):
            (u,), (v,) = (settled(e, known, s, x, 1, spares) for x in ((side or 1) * near, (side or -1) * nearer))
            if agree([v], [u], mp.sqrt(accuracy())):
                return [blurred(v, v - u)]
        raise ArithmeticError("a limit is infinite, or differs between its two sides")

    def of(e: Expr) -> Expr:
        return numerical(without_rule(partial(values, e)), [x for x in symbols_in(e) if x != s])[0]

    return each(of, at(value, {h: 1 / s if sympify(a).is_infinite else a + s}))


def taylor(value: Value, h: Symbol, order: Expr, side: int = 0) -> Array:
    """The coefficients of 1, h, h^2, ... below the order at h = 0, on a first axis.

    They are all 1 if the two sides differ, or if what the polynomial leaves grows against |h|^order.
    """
    shape, count = getattr(value, "shape", ()), math.ceil(order)

    def values(e: Expr, known: Known) -> list[Number]:
        *steps, spares = small_steps(e, known, h, count + 1)
        found = []
        for sign in [side] if side else [1, -1]:
            found += [settled(e, known, h, sign * step, count + 1, spares) for step in steps]
            a, b = (abs(own[-1]) * x ** real(count - sympify(order)) for own, x in zip(found[-2:], steps, strict=True))
            if b > 1.01 * a + accuracy() or not agree(found[1][:-1], found[-1][:-1], mp.sqrt(accuracy())):
                return [Integer(1)] * count
        return [blurred(v, v - u) for u, v in zip(found[0][:-1], found[-1][:-1], strict=True)]

    @cache
    def series(index: tuple[int, ...]) -> list[Expr]:
        e = value[index] if index else sympify(value)
        return numerical(without_rule(partial(values, e)), [x for x in symbols_in(e) if x != h], count)

    return tensor([count, *shape], lambda j, *index: series(index)[j])
