"""Points of the named sets that equations alone do not describe, or that have a ready parametrisation."""

from __future__ import annotations

import math

from flint import fmpq_mat

from ....symbolic.core import balls
from ...model.suite import Member
from ...model.tree import variables
from ...words.exact import ExactRoute
from .linear import Point
from .matrices import definite, diagonal, is_definite, orthogonal, rotation


class MatrixMember:
    NAMES = ("SPD", "PSD", "Orthogonal", "SO")

    def __init__(self, member: Member) -> None:
        self.names, self._set, self._size = [*map(str, variables(member.symbols))], member.name, member.symbols.shape[0]
        self.is_cone = member.name in ("SPD", "PSD")

    def _matrix(self, point: Point) -> fmpq_mat:
        return fmpq_mat(self._size, self._size, [point[name] for name in self.names])

    def contains(self, point: Point) -> bool:
        a = self._matrix(point)
        if self.is_cone:
            return is_definite(a, self._set == "SPD")
        return a.transpose() * a == diagonal([1] * self._size) and (self._set != "SO" or a.det() == 1)

    def moved(self, point: Point, deficiency: int) -> Point:
        """The point moved into the set. `deficiency` lowers the rank where it can, and some values scale a large LLᵀ down."""
        if self.contains(point):
            return point
        a, strict = self._matrix(point), self._set == "SPD"
        if self.is_cone:
            a = definite(a, strict, self._size - (0 if strict else deficiency % self._size))
            a = a / (10 * self._size) ** 2 if deficiency % 4 == 3 else a
        else:
            a = rotation(a) if self._set == "SO" else orthogonal(a)
        return point | dict(zip(self.names, a.entries(), strict=True))


class BallMember:
    def __init__(self, member: Member) -> None:
        self._names = [*map(str, variables(member.symbols))]
        self._curvature = balls.Enclosure([ExactRoute().scalar(member.parameters[0])])

    def moved(self, point: Point, _: int) -> Point:
        """The point divided by the least whole number that brings it inside."""
        square = sum(point[name] ** 2 for name in self._names) * self._curvature(point)[0]
        high = balls.rational_bounds(square, 1)[1]
        divisor = math.isqrt(max(0, math.floor(high or 0))) + 1
        return point | {name: point[name] / divisor for name in self._names}
