"""Local minima in several variables, by Newton's method in high precision."""

from __future__ import annotations

from collections.abc import Sequence

from flint import arb, ctx, fmpq

from ....symbolic.core.conditions import is_rough
from ....symbolic.core.derivatives import diff
from ....symbolic.core.functions import log
from ....symbolic.core.terms import Term, add, postorder, symbol
from .arithmetic import Evaluator, Point, finite, rational

_STEPS, _SHORTENINGS = 40, 24
_WEIGHT = "#weight"
_STRIDE = 1000  # the most that a step may be, in units of the coordinate, where the curvature sets no limit


def descend(evaluate: Evaluator, objective: Term, point: Point, names: Sequence[str], bounds: Sequence[Term]) -> Point:
    """A local minimum over `names`. A log barrier keeps the `bounds` positive, and fades until the sign is clear."""
    constraints = [c for c in bounds if not c.free.isdisjoint(names) and evaluate([c], point)[0] > 0]
    if not constraints:
        return _newton(evaluate, objective, point, names)
    with_barrier = objective - symbol(_WEIGHT) * add(*map(log, constraints))
    weight = abs(rational(evaluate([objective], point)[0]) or fmpq(1)) / (10 * len(constraints))
    for _ in range(evaluate.bits // 14):
        point = _newton(evaluate, with_barrier, {**point, _WEIGHT: weight}, names)
        if abs(evaluate([objective], point)[0]) > 50 * len(constraints) * weight:
            break
        weight /= 1024
    return {name: value for name, value in point.items() if name != _WEIGHT}


def _newton(evaluate: Evaluator, objective: Term, point: Point, names: Sequence[str]) -> Point:
    """Newton steps, until one gains little beside the barrier's weight or, without a barrier, nothing."""
    if any(map(is_rough, postorder([objective]))):  # its second derivatives cost more than the whole search may
        return point
    slopes = [diff(objective, name) for name in names]
    derivatives = [*slopes, *(diff(slope, name) for k, slope in enumerate(slopes) for name in names[: k + 1])]
    with ctx.workprec(2 * evaluate.bits):
        enough = arb(point.get(_WEIGHT, 0)) / 256
        height = arb(evaluate([objective], point)[0])
        for _ in range(_STEPS):
            values = evaluate(derivatives, point)
            if not all(map(finite, values)):
                break
            evaluate.charge(len(names) ** 3 // 3 + 10 * len(names))
            step = _step([arb(value).mid() for value in values], [arb(point[name]) for name in names])
            before, moves = height, dict(zip(names, step, strict=True))
            point, height = _advance(evaluate, objective, point, moves, height)
            if not before - height > enough:
                break
    return point


def _step(values: list[arb], place: list[arb]) -> list[arb]:
    """The Newton step from an LDLᵀ of the Hessian with its pivots made positive, so that it always leads down."""
    size, entries = len(place), iter(values[len(place) :])
    rows = [[next(entries) for _ in range(k + 1)] for k in range(size)]
    pivots: list[arb] = []
    reduced: list[arb] = []
    for k, row in enumerate(rows):
        for j in range(k):
            row[j] = ((row[j] - sum(row[m] * rows[j][m] * pivots[m] for m in range(j))) / pivots[j]).mid()
        reduced.append((values[k] - sum(row[j] * reduced[j] for j in range(k))).mid())
        pivot = abs((row[k] - sum(row[j] ** 2 * pivots[j] for j in range(k))).mid())
        floor = abs(reduced[k]) / (_STRIDE * (1 + abs(place[k]))) + abs(row[k]) * arb(2) ** -(ctx.prec // 2)
        pivots.append(max(pivot, floor.mid()) if pivot > 0 or floor > 0 else arb(1))
    step = [arb(0)] * size
    for k in reversed(range(size)):
        step[k] = (-reduced[k] / pivots[k] - sum(rows[j][k] * step[j] for j in range(k + 1, size))).mid()
    return step


def _advance(
    evaluate: Evaluator, objective: Term, start: Point, moves: dict[str, arb], height: arb
) -> tuple[Point, arb]:
    """A lower point along the step, and its value. The step is lengthened if it gains, and shortened if it does not."""
    best = start
    for lengths in ([arb(k) for k in (1, 2, 3, 5, 20, 1000)], [arb(3) ** -k for k in range(1, _SHORTENINGS)]):
        for length in lengths:
            moved = {name: rational(arb(start[name]) + length * move) for name, move in moves.items()}
            if any(value is None for value in moved.values()):
                break
            value = arb(evaluate([objective], {**start, **moved})[0])
            if value < height:
                best, height = {**start, **moved}, value
            elif best is not start or length >= 1:
                break
        if best is not start:
            break
    return best, height
