"""Eigenvalues, square roots and logarithms of arrays of terms. Small and triangular matrices get elementary forms."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable

import numpy as np

from ..core.conditions import Closed, Condition, Role, existence
from ..core.functions import log, sqrt
from ..core.matrix_functions import applied
from ..core.terms import ZERO, Array, Term, add, array, call, each
from .matrices import blockwise, diagonal, identity, matmul, zeros
from .minors import minors, reachable

_MOST_SORTED, _LARGEST_TRIANGLE = 4, 5


def _greater(a: Term, b: Term) -> Term:
    return a if a is b else (a + b + call("abs", a - b)) / 2


def _lesser(a: Term, b: Term) -> Term:
    return a if a is b else (a + b - call("abs", a - b)) / 2


def _irreducible_blocks(matrix: Array) -> list[Array]:
    """The diagonal blocks of its finest block triangular form. Their eigenvalues are the matrix's."""
    reach = reachable([[x is not ZERO for x in row] for row in matrix])
    groups = dict.fromkeys(tuple(j for j in sorted(own) if i in reach[j]) for i, own in enumerate(reach))
    return [matrix[np.ix_(group, group)] for group in groups]


def asymmetry(*matrices: Array) -> Term:
    """A term that is zero exactly where all the matrices are symmetric."""
    gaps = [a[i, j] - a[j, i] for a in matrices for i, j in itertools.combinations(range(len(a)), 2)]
    gaps = [gap for gap in dict.fromkeys(gaps) if gap is not ZERO]
    return gaps[0] if len(gaps) == 1 else add(*[gap**2 for gap in gaps])


def eigenvalues(matrix: Array) -> Array:
    """The eigenvalues of the matrix's symmetric part, ascending."""
    blocks = [matrix[np.ix_(block, block)] for block in minors(matrix).blocks]
    if len(matrix) > _MOST_SORTED or max(map(len, blocks)) > 2:
        return applied("eigenvalues", matrix)
    found = [value for block in blocks for value in (_pair(block) if len(block) == 2 else block[0])]
    for last in range(len(blocks[0]), len(found)):  # an insertion sort
        for k in range(last, 0, -1):
            found[k - 1], found[k] = _lesser(found[k - 1], found[k]), _greater(found[k - 1], found[k])
    return array(found)


def _pair(block: Array) -> list[Term]:
    (a, b), (c, d) = block
    spread = sqrt((a - d) ** 2 + (b + c) ** 2)
    return [(a + d - spread) / 2, (a + d + spread) / 2]


def singular_values(matrix: Array) -> Array:
    """The singular values, descending, as many as the shorter side is long."""
    wide = matrix if len(matrix) <= len(matrix.T) else matrix.T
    if wide.size == 1:
        return array([call("abs", wide[0, 0])])
    return each(sqrt, eigenvalues(matmul(wide, wide.T))[::-1])


def _real_spread(block: Array) -> Term:
    """The difference between the real parts of a 2 × 2 matrix's eigenvalues."""
    (a, b), (c, d) = block
    return sqrt(_greater((a - d) ** 2 + 4 * b * c, ZERO))


def _greatest(name: str, matrix: Array, small: Callable[[Array], Term]) -> Term:
    blocks = _irreducible_blocks(matrix)
    if len(blocks) > _MOST_SORTED:
        return applied(name, matrix).item()
    return functools.reduce(
        _greater, [small(block) if len(block) <= 2 else applied(name, block).item() for block in blocks]
    )


def abscissa(matrix: Array) -> Term:
    """The greatest real part of an eigenvalue."""

    def small(block: Array) -> Term:
        return block[0, 0] if len(block) == 1 else (block.trace() + _real_spread(block)) / 2

    return _greatest("spectral_abscissa", matrix, small)


def radius(matrix: Array) -> Term:
    """The greatest modulus of an eigenvalue."""

    def small(block: Array) -> Term:
        if len(block) == 1:
            return call("abs", block[0, 0])
        if_real = (call("abs", block.trace()) + _real_spread(block)) / 2
        return _greater(if_real, sqrt(_greater(minors(block).determinant, ZERO)))

    return _greatest("spectral_radius", matrix, small)


def _unexpanded(name: str, matrix: Array) -> Closed:
    value = applied(name, matrix)
    return Closed(value, (*filter(None, [existence(value[0, 0])]),))


def _if_triangular(matrix: Array, upper: Callable[[Array], Closed], largest: int) -> Closed | None:
    """By the form for upper triangular matrices, if that serves."""
    for turn in (np.asarray, np.transpose) if len(matrix) <= largest else ():
        if all(x is ZERO for x in turn(matrix)[np.tril_indices(len(matrix), -1)]):
            found = upper(turn(matrix))
            return Closed(turn(found.value), found.conditions)
    return None


def sqrtm(matrix: Array) -> Closed:
    """The principal square root, where no real eigenvalue is negative and 0 has no Jordan block."""

    def of_block(block: Array) -> Closed:
        found = _if_triangular(block, _triangular_root, _LARGEST_TRIANGLE)
        return found or (_root_of_two(block) if len(block) == 2 else _unexpanded("sqrtm", block))

    return blockwise(matrix, of_block)


def _triangular_root(t: Array) -> Closed:
    """Björck and Hammarling's recurrence."""
    root, conditions = zeros(*t.shape), [Condition(x, ">=") for x in t.diagonal()]
    for j in range(len(t)):
        root[j, j] = sqrt(t[j, j])
        for i in reversed(range(j)):
            conditions.append(Condition(divisor := root[i, i] + root[j, j], "!=", Role.VALID))
            root[i, j] = (t[i, j] - add(*root[i, i + 1 : j] * root[i + 1 : j, j])) / divisor
    return Closed(root, (*conditions,))


def _root_of_two(matrix: Array) -> Closed:
    """By the theorem of Cayley and Hamilton, from the root's determinant and the square of its trace."""
    determinant = minors(matrix).determinant
    square = matrix.trace() + 2 * sqrt(determinant)
    conditions = Condition(determinant, ">="), Condition(square, ">="), Condition(square, "!=", Role.VALID)
    return Closed((matrix + identity(2) * sqrt(determinant)) / sqrt(square), conditions)


def logm(matrix: Array) -> Closed:
    """The principal logarithm, where no real eigenvalue is negative or zero."""
    return blockwise(matrix, lambda block: _if_triangular(block, _triangular_log, 2) or _unexpanded("logm", block))


def _triangular_log(t: Array) -> Closed:
    """The logarithm of an upper triangular matrix of one or two rows, with a divided difference in the corner."""
    first, last = t[0, 0], t[-1, -1]
    found, conditions = diagonal(each(log, t.diagonal())), [Condition(x, ">") for x in t.diagonal()]
    if first is not last:
        found[0, 1] = t[0, 1] * (log(first) - log(last)) / (first - last)
        conditions.append(Condition(first - last, "!=", Role.GENERIC))
    elif len(t) == 2:
        found[0, 1] = t[0, 1] / first
    return Closed(found, (*conditions,))
