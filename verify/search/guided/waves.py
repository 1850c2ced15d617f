"""A scan of one wave's extremes. Waves of unrelated periods are near their extremes together only now and then."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from flint import arb

from ....symbolic.core import balls
from ....symbolic.core.derivatives import diff
from ....symbolic.core.terms import Term
from .arithmetic import Evaluator, Point, finite, rational

_FARTHEST = 10**12


def quarter_turns(
    evaluate: Evaluator, gap: Term, angle: Term, constraints: Sequence[Term], start: Point, name: str, side: int
) -> Iterator[tuple[float, Point]]:
    """The gap and the point at each quarter turn of the angle, along `name` to one side, until the domain ends."""
    terms, point = (angle, diff(angle, name), gap, *constraints), {**start}
    value, slope, *_ = evaluate(terms, point, 1)
    quarter = arb.pi() / 2
    while abs(value) < _FARTHEST and (direction := balls.sign(slope * side)):
        turn, before = round(balls.centre(value / quarter)) + direction, point[name]
        for _ in range(2):  # Newton's method
            if not balls.sign(slope) or (place := rational(point[name] + (turn * quarter - value) / slope)) is None:
                return
            point = {**point, name: place}
            value, slope, height, *inside = evaluate(terms, point, 1)
        if not (point[name] - before) * side > 0:  # the angle turns round, so step over that place
            point = {**point, name: before + side}
            value, slope, height, *inside = evaluate(terms, point, 1)
        if not finite(height) or not all(own > 0 for own in inside):
            return
        yield balls.centre(height), point
