"""One quadratic equation and any linear ones. A line through a rational point of it meets it again in another."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator, Sequence

from flint import arb, ctx, fmpq, fmpq_poly

from ....symbolic.core import balls
from ....symbolic.core.terms import Term
from .linear import Linear, NoPoint, Point, completed, exact

Vector = list[fmpq]
Height = Callable[[Vector], fmpq]
_AXES, _RANDOM_STARTS, _SIMPLE_BITS, _BITS = 4, 24, 10, 30


class Quadric:
    def __init__(self, item: Term, linear: Sequence[Term], names: Sequence[str]) -> None:
        self._value, self._names, self._linear = balls.Enclosure([item]), names, Linear(linear, names[::-1], {})

    def __call__(self, point: Point, base: Point | None = None) -> Point:
        """A solution in the direction of the point. `base` is another solution, if one is known."""
        solution = self._linear.solution(point)
        free = [name for name in self._names if name not in solution]

        def at(vector: Vector) -> Point:
            return completed(solution, point | dict(zip(free, vector, strict=True)))

        def height(vector: Vector) -> fmpq:
            return exact(self._value(at(vector))[0])

        target = [point[name] for name in free]
        bits = max((entry.height_bits() for entry in target), default=0)
        if bits > _SIMPLE_BITS and height(target):
            target = _approached(height, target, min(bits, _BITS))
        if not height(target):
            return at(target)
        for start in [[base[name] for name in free]] if base else _rational_points(height, len(free)):
            direction = [b - a for a, b in zip(start, target, strict=True)]
            if steps := [root for root, _ in _along(height, start, direction).roots() if root]:
                return at(_moved(start, direction, steps[0]))
        raise NoPoint


def _moved(start: Vector, direction: Vector, step: fmpq) -> Vector:
    return [a + step * b for a, b in zip(start, direction, strict=True)]


def _along(height: Height, start: Vector, direction: Vector) -> fmpq_poly:
    behind, here, ahead = (height(_moved(start, direction, fmpq(step))) for step in (-1, 0, 1))
    return fmpq_poly([here, (ahead - behind) / 2, (ahead + behind) / 2 - here])


def _axes(size: int) -> list[Vector]:
    """The first few unit vectors, and the last."""
    return [[fmpq(int(k == own)) for k in range(size)] for own in range(size) if own < _AXES - 1 or own == size - 1]


def _approached(height: Height, target: Vector, bits: int) -> Vector:
    """A short vector close to the quadric, by scaling the target or else along an axis. It keeps the points spread out."""
    for direction in (target, *_axes(len(target))):
        line = _along(height, target, direction)
        with ctx.workprec(4 * _BITS):
            roots = [root.real for root, _ in line.complex_roots() if root.imag == 0] if line else []
        steps = [root.mid().fmpq() for root in roots if direction is not target or root > -1]
        if steps:
            with ctx.workprec(bits):
                return [(+arb(entry)).mid().fmpq() for entry in _moved(target, direction, min(steps, key=abs))]
    return target


def _rational_points(height: Height, size: int) -> Iterator[Vector]:
    """Rational points of the quadric, on lines along the axes through small whole points."""
    axes, rng = _axes(size), random.Random(0)
    multiples = ([k * entry for entry in axis] for k in (1, 2, 3) for axis in axes)
    others = ([fmpq(rng.randint(0, 4) * (k < 8)) for k in range(size)] for _ in range(_RANDOM_STARTS))
    for start in itertools.chain([[fmpq(0)] * size, [fmpq(1)] * size], multiples, others):
        for axis in axes:
            line = _along(height, start, axis)
            for step in sorted(root for root, _ in line.roots()) if line else [fmpq(0)]:
                yield _moved(start, axis, step)
        if size < 2:
            return
