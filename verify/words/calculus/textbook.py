"""Calculus by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from functools import cache

from sympy import Array, Dummy, Expr, Symbol, exp, oo, postorder_traversal, sinh

from ..arrays.textbook import dot, eye, tensor
from ..textbook.derivatives import at, diff, each, numerical, symbols_in
from ..textbook.numerics import Coords, Known, Number, Value, evaluate, real
from ..textbook.solvers import extrapolation, quadrature, solve
from ..textbook.tails import is_singular, reach, summed, trapezoids


def jacobian(m: Array, x: Coords) -> Array:
    return tensor([len(m), len(x)], lambda i, j: diff(m[i], x[j]))


def partials(value: Value, x: Array) -> Array:
    shape = getattr(value, "shape", ())
    rank = len(shape)
    return tensor([*shape, *x.shape], lambda *index: diff(value[index[:rank]] if rank else value, x[index[rank:]]))


def integrate(value: Value, t: Symbol, a: Expr, b: Expr) -> Value:
    """By quadrature over s from 0 to 1, where t = a + (b - a) s.

    With an infinite or a singular end, t is a function of v that nears the ends as an exponential does.
    """
    s, v, low, high = (Dummy(name) for name in ("s", "v", "low", "high"))
    places = {(True, True): sinh(v), (False, True): a + exp(v), (True, False): b - exp(-v)}
    place = places.get((a == -oo, b == oo), a + (b - a) / (1 + exp(-v)))

    def over_s(e: Expr) -> Expr:
        return solve(e, Dummy(), 0, s, quadrature)[0]

    def of(e: Expr) -> Expr:
        straight = None if a == -oo or b == oo else at(e, {t: a + (b - a) * s}) * (b - a)
        g = at(e, {t: place}) * diff(place, v)
        has_integral = any(getattr(part, "integrates", False) for part in postorder_traversal(g))
        proper = cache(lambda: over_s(straight))
        cut = cache(lambda: over_s(at(g, {v: low + (high - low) * s}) * (high - low)))

        def values(by: tuple[Symbol, ...], known: Known) -> list[Number]:
            if straight is not None and not is_singular(straight, s, known):
                return [evaluate(diff(proper(), *by), known)]
            (first, before), (last, after) = reach(diff(g, *by), v, known, has_integral)
            inside = Known({**known, low: first, high: last})
            middle = trapezoids(diff(g, *by), v, first, last, inside)
            middle = real(evaluate(diff(cut(), *by), inside)) if middle is None else middle
            known.gauges.update({key: u for key, u in inside.gauges.items() if key[1] == "root"})
            return [before + middle + after]

        found = numerical(lambda by: lambda known: values(by, known), [x for x in symbols_in(g, place) if x != v])[0]
        type(found).integrates = True
        return found

    return each(of, value)


def infinite_sum(value: Value, i: Symbol, a: Expr) -> Value:
    """Over the whole numbers i from a on."""
    k = Dummy("k")

    def of(e: Expr) -> Expr:
        return numerical(
            lambda by: lambda known: [summed(diff(e, *by), k, known)], [x for x in symbols_in(e) if x != k]
        )[0]

    return each(of, at(value, {i: a + k}))


def prodint(generator: Array, t: Symbol, a: Expr, b: Expr, later: str) -> Array:
    """The ordered exponential: Y(b), where Y(a) = I, and Y' = S Y with later factors on the left, or else Y' = Y S."""
    s, y = Dummy("s"), tensor(generator.shape, lambda i, j: Dummy())
    generator = at(generator, {t: a + (b - a) * s}) * (b - a)
    rate = dot(generator, y) if later == "left" else dot(y, generator)
    return solve(rate, y, eye(y.shape[0]), s, extrapolation).reshape(*y.shape)
