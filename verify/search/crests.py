"""Waves of unrelated periods come close to their extremes together only now and then, so their crests are scanned."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from flint import arb

from ...symbolic.core import balls
from ...symbolic.core.derivatives import diff
from ...symbolic.core.terms import Term
from .meter import Meter, Point, finite, rational

_FARTHEST = 10**12


def crests(
    meter: Meter, gap: Term, angle: Term, walls: Sequence[Term], start: Point, name: str, side: int
) -> Iterator[tuple[float, Point]]:
    """The gap at each quarter turn of the angle, from the start to one side along a coordinate, while the walls are positive."""
    terms, point = (angle, diff(angle, name), gap, *walls), {**start}
    value, slope, *_ = meter(terms, point, 1)
    quarter = arb.pi() / 2
    while abs(value) < _FARTHEST and (turning := balls.sign(slope * side)):
        turn, before = round(balls.centre(value / quarter)) + turning, point[name]
        for _ in range(2):  # Newton's method
            if not balls.sign(slope) or (place := rational(point[name] + (turn * quarter - value) / slope)) is None:
                return
            point = {**point, name: place}
            value, slope, height, *inside = meter(terms, point, 1)
        if not (point[name] - before) * side > 0:  # the angle turns round, so step over that place
            point = {**point, name: before + side}
            value, slope, height, *inside = meter(terms, point, 1)
        if not finite(height) or not all(own > 0 for own in inside):
            return
        yield balls.centre(height), point
