"""Rational matrices of the classical kinds. Each is made from any matrix of its shape, and a simple one gives a simple one."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Callable, Sequence

from flint import fmpq, fmpq_mat

from ....symbolic.core import balls
from ....symbolic.core.terms import Term
from .linear import NoPoint, Point

Kind = Callable[[fmpq_mat], fmpq_mat]
_TRIALS = 8


def matrix(rows: int, columns: int, entry: Callable[[int, int], fmpq | int]) -> fmpq_mat:
    return fmpq_mat(rows, columns, [entry(i, j) for i in range(rows) for j in range(columns)])


def diagonal(entries: Sequence[fmpq | int]) -> fmpq_mat:
    return matrix(len(entries), len(entries), lambda i, j: entries[i] if i == j else 0)


def _cayley(a: fmpq_mat) -> fmpq_mat:
    """(I + K)⁻¹(I − K), for the skew matrix K with a's lower triangle."""
    size, width = a.nrows(), a.ncols()
    lower, one = matrix(size, size, lambda i, j: a[i, j] if j < min(i, width) else 0), diagonal([1] * size)
    return (one + lower - lower.transpose()).solve(one - lower + lower.transpose())


def _signs(a: fmpq_mat) -> list[int]:
    return [-1 if a[k, k] < 0 else 1 for k in range(a.ncols())]


def orthogonal(a: fmpq_mat) -> fmpq_mat:
    """A matrix with orthonormal columns, or rows if it is wide. The signs of a's diagonal reach what Cayley's transform misses."""
    if a.nrows() < a.ncols():
        return orthogonal(a.transpose()).transpose()
    signs = _signs(a)
    return _cayley(a) * matrix(a.nrows(), a.ncols(), lambda i, j: signs[j] * (i == j))


def rotation(a: fmpq_mat) -> fmpq_mat:
    signs = _signs(a)[:-1]
    return _cayley(a) * diagonal([*signs, math.prod(signs)])


def is_definite(a: fmpq_mat, strict: bool) -> bool:
    """Whether it is symmetric, and its eigenvalues are positive, or else not negative."""
    return a == a.transpose() and all(c > 0 if strict else c >= 0 for c in (-a).charpoly().coeffs())


def definite(a: fmpq_mat, strict: bool, rank: int) -> fmpq_mat:
    """a's upper triangle, mirrored, if that will do. Otherwise LLᵀ for its first `rank` columns L, plus I if need be."""
    size = a.nrows()
    mirrored = matrix(size, size, lambda i, j: a[min(i, j), max(i, j)])
    if all(a[k, k] >= 0 for k in range(size)) and is_definite(mirrored, strict):
        return mirrored
    factor = matrix(size, rank, lambda i, j: a[i, j])
    gram = factor * factor.transpose()
    return gram + diagonal([1] * size) if strict and not gram.det() else gram


def _conjugate(a: fmpq_mat, core: fmpq_mat, symmetric: bool = False) -> fmpq_mat:
    basis = _cayley(a) if symmetric else matrix(a.nrows(), a.nrows(), lambda i, j: 1 if i == j else a[i, j])
    if not basis.det():
        raise NoPoint
    return basis * core * basis.inv()


def _with_spectrum(values: Sequence[int], symmetric: bool, a: fmpq_mat) -> fmpq_mat:
    """Diagonalisable, with those of the values that are nearest to a's diagonal."""
    nearest = [min(values, key=lambda value: abs(value - a[k, k])) for k in range(a.nrows())]
    return _conjugate(a, diagonal(nearest), symmetric)


def _square_zero(a: fmpq_mat) -> fmpq_mat:
    return _conjugate(a, matrix(a.nrows(), a.nrows(), lambda i, j: a[i, i] if j == i + 1 and j % 2 else 0))


def _normal(a: fmpq_mat) -> fmpq_mat:
    """A normal matrix with real eigenvalues, and a complex pair for each positive a[k, k + 1] with an even k."""
    core = diagonal([a[k, k] for k in range(a.nrows())])
    for k in range(0, a.nrows() - 1, 2):
        if a[k, k + 1] > 0:
            core[k + 1, k + 1], core[k, k + 1], core[k + 1, k] = a[k, k], a[k, k + 1], -a[k, k + 1]
    return _conjugate(a, core, symmetric=True)


def _spectra(symmetric: bool) -> list[Kind]:
    return [functools.partial(_with_spectrum, values, symmetric) for values in ((0, 1, -1), (0, 1), (1, -1))]


_KINDS = [_normal, *_spectra(False), _square_zero, orthogonal, rotation, *_spectra(True)]  # each before its subsets


class Classical:
    """Equations in the entries of one matrix, which all matrices of some classical kind satisfy."""

    def __init__(self, terms: Sequence[Term], names: Sequence[str], shape: tuple[int, int]) -> None:
        self._names, self._shape, self._values = names, shape, balls.Enclosure(terms)

    def __call__(self, point: Point) -> Point:
        if self._values.free.difference(self._names):
            raise NoPoint
        if self._holds(point):
            return point
        if self._kind is None:
            raise NoPoint
        return point | self._made(self._kind, [point[name] for name in self._names])

    def _made(self, kind: Kind, entries: Sequence[fmpq]) -> Point:
        return dict(zip(self._names, kind(fmpq_mat(*self._shape, entries)).entries(), strict=True))

    def _holds(self, point: Point) -> bool:
        return all(value == 0 for value in self._values(point))

    @functools.cached_property
    def _kind(self) -> Kind | None:
        rng = random.Random(0)
        trials = [[fmpq(rng.randint(-200, 200), 101) for _ in self._names] for _ in range(_TRIALS)]
        kinds = _KINDS if self._shape[0] == self._shape[1] else [orthogonal]
        return next((kind for kind in kinds if all(self._holds(self._made(kind, own)) for own in trials)), None)
