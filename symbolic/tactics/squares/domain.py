"""A polynomial on a set given by polynomial facts: which of the facts matter, its symmetries, and its zeros."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from ...kernel.equalities import Ideal
from ...kernel.rings.ring import Poly

Permutation = tuple[int, ...]
Floats = NDArray[np.float64]
_SAMPLES, _FEW_SAMPLES, _MOST_PERMUTED, _LARGEST_GROUP, _GRID_POINTS, _MOST_ZEROS = 3000, 30, 6, 120, 1500, 40
_GRID = [Fraction(own) for own in ("0", "1", "-1", "2", "1/2", "3", "-2", "1/3", "4", "1/4", "2/3", "-1/2")]


def exponents(poly: Poly) -> NDArray[np.int64]:
    """The exponents of the polynomial, with a row for each term."""
    return np.array([[*map(int, own)] for own in poly.monoms()], dtype=np.int64).reshape(-1, poly.context().nvars())


def is_homogeneous(poly: Poly) -> bool:
    return len({*exponents(poly).sum(axis=1)}) <= 1


def permuted(poly: Poly, order: Permutation) -> Poly:
    gens = poly.context().gens()
    return poly.compose(*(gens[k] for k in order))


def _relative_values(poly: Poly, points: Floats) -> Floats:
    """The values divided by the sum of the terms' magnitudes."""
    top = max(map(abs, poly.coeffs()), default=1)
    powers, parts = exponents(poly), np.array([float(own / top) for own in poly.coeffs()]) * np.ones((len(points), 1))
    for k, column in enumerate(points.T):
        parts *= (column[:, None] ** np.arange(powers[:, k].max(initial=0) + 1))[:, powers[:, k]]
    return parts.sum(axis=1) / (np.abs(parts).sum(axis=1) + 1e-300)


class Domain:
    """`target` is to be shown not negative where each of `signs` is not negative and each of `zeros` is zero.

    `kept` are the positions of those signs that do not seem to follow from the others, and `signs` holds only those.
    """

    def __init__(self, target: Poly, signs: Sequence[Poly], zeros: Sequence[Poly]) -> None:
        self.context, self.size = target.context(), target.context().nvars()
        self.ideal = Ideal(self.size, zeros, ()).complete()
        self.target = self.ideal.remainder(target)
        self.positive = [any(gen == own for own in signs) for gen in self.context.gens()]
        rng = np.random.default_rng(0)
        points = np.exp((rng.normal(size=(_SAMPLES, self.size)) * rng.uniform(0.1, 3, (_SAMPLES, 1))).clip(-5, 5))
        points *= np.where(self.positive, 1, rng.choice((-1, 1), points.shape))
        self.kept: list[int] = []
        for k in sorted(range(len(signs)), key=lambda k: (signs[k].total_degree(), len(signs[k]))):
            inside = _relative_values(signs[k], points) >= -1e-12
            is_needed = signs[k] in self.context.gens() or len(points) < _FEW_SAMPLES or not inside.all()
            if is_needed and all(signs[k] != signs[other] for other in self.kept):
                self.kept.append(k)
                points = points[inside]
        self.signs, self._points = [signs[k] for k in self.kept], points
        self.homogeneous = all(map(is_homogeneous, (self.target, *self.signs, *self.ideal.basis)))

    @functools.cached_property
    def _grid(self) -> Floats:
        """The points of a small rational grid that lie in the domain."""
        count = max(2, int(_GRID_POINTS ** (1 / self.size)))
        axes = [[float(own) for own in _GRID if own >= 0 or not positive][:count] for positive in self.positive]
        points = np.array([*itertools.islice(itertools.product(*axes), _GRID_POINTS)])
        for own in self.signs:
            points = points[_relative_values(own, points) >= -1e-12]
        for own in self.ideal.basis:
            points = points[abs(_relative_values(own, points)) <= 1e-12]
        return points

    def is_negative_somewhere(self) -> bool:
        """Whether the target is negative at one of some points."""
        tried = [self._grid] if self.ideal.basis else [self._grid, self._points]  # the random points meet no equality
        return any((_relative_values(self.target, points) < -1e-9).any() for points in tried)

    @functools.cached_property
    def zeros(self) -> list[list[fmpq]]:
        """The target's zeros on the grid. Of a homogeneous target, one on each ray."""
        exact, found = {float(own): fmpq(own.numerator, own.denominator) for own in _GRID}, dict[object, list[fmpq]]()
        for row in self._grid[abs(_relative_values(self.target, self._grid)) <= 1e-12]:
            point = [exact[own] for own in row]
            scale = max(map(abs, point)) if self.homogeneous else 1
            if scale and not self.target(*point):
                found.setdefault(tuple(own / scale for own in point), point)
        return sorted(found.values(), key=lambda point: sum(abs(own.p) + own.q for own in point))[:_MOST_ZEROS]

    @functools.cached_property
    def symmetries(self) -> dict[Permutation, Permutation]:
        """The permutations of the variables that keep the problem, each with the one that it makes of the signs."""
        found = dict(self._symmetries()) if self.size <= _MOST_PERMUTED else {}
        return found if 0 < len(found) <= _LARGEST_GROUP else {(*range(self.size),): (*range(len(self.signs)),)}

    def _symmetries(self) -> Iterator[tuple[Permutation, Permutation]]:
        for order in itertools.permutations(range(self.size)):
            if self.ideal.remainder(permuted(self.target, order)) == self.target:
                moved = [permuted(own, order) for own in self.signs]
                if all(own in self.signs for own in moved) and not any(
                    self.ideal.remainder(permuted(own, order)) for own in self.ideal.basis
                ):
                    yield order, (*map(self.signs.index, moved),)

    def symmetrised(self, poly: Poly) -> Poly:
        """The sum of its images under the symmetries, reduced modulo the equalities."""
        return self.ideal.remainder(sum(permuted(poly, order) for order in self.symmetries))

    def weight(self, facts: Sequence[int]) -> Poly:
        """The product of some of the signs."""
        return math.prod((self.signs[k] for k in facts), start=self.context.constant(1))
