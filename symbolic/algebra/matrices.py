"""Linear algebra on arrays of terms."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable

import numpy as np

from ..core.conditions import Closed, Condition
from ..core.matrix_functions import LARGEST_EXPANSION, applied, cofactor
from ..core.terms import ONE, ZERO, Array, Term, add, array, mul
from .minors import minors

_LARGEST_DENSE = 5


def zeros(*shape: int) -> Array:
    return np.full(shape, ZERO, dtype=object)


def identity(size: int) -> Array:
    return diagonal(array([ONE] * size))


def diagonal(entries: Array) -> Array:
    result = zeros(len(entries), len(entries))
    np.fill_diagonal(result, entries)
    return result


def einsum(subscripts: str, *operands: Array) -> Array:
    """As NumPy's, with the output named. Each sum is one node, and zero entries cost nothing."""
    inputs, output = subscripts.split("->")
    sizes: dict[str, int] = {}
    partial: list[tuple[dict[str, int], tuple[Term, ...]]] = [({}, ())]
    for letters, operand in zip(inputs.split(","), operands, strict=True):
        shared = [letter for letter in dict.fromkeys(letters) if letter in sizes]
        sizes.update(zip(letters, operand.shape, strict=True))
        entries: dict[tuple[int, ...], list[tuple[dict[str, int], Term]]] = {}
        for index, entry in zip(itertools.product(*map(range, operand.shape)), operand.flat, strict=True):
            if entry is not ZERO:
                named = dict(zip(letters, index, strict=True))
                if len(named) == len(index) or tuple(named[letter] for letter in letters) == index:
                    entries.setdefault(tuple(named[letter] for letter in shared), []).append((named, entry))
        partial = [
            (bound | named, (*product, entry))
            for bound, product in partial
            for named, entry in entries.get(tuple(bound[letter] for letter in shared), ())
        ]
    sums: dict[tuple[int, ...], list[Term]] = {}
    for bound, product in partial:
        sums.setdefault(tuple(bound[letter] for letter in output), []).append(mul(*product))
    result = zeros(*(sizes[letter] for letter in output))
    for index, products in sums.items():
        result[index] = add(*products)
    return result


def matmul(a: Array, b: Array) -> Array:
    """Equal rows of `a`, and equal columns of `b`, are multiplied once."""
    if a.ndim == b.ndim == 2:
        (rows, i), (columns, k) = _distinct_rows(a), _distinct_rows(b.T)
        return einsum("ij,kj->ik", rows, columns)[np.ix_(i, k)]
    return einsum(f"{'ij'[2 - a.ndim :]},{'jk'[: b.ndim]}->{'i' * (a.ndim - 1)}{'k' * (b.ndim - 1)}", a, b)


def _distinct_rows(matrix: Array) -> tuple[Array, list[int]]:
    """The matrix without repeated rows, and the position of each row in that."""
    found: dict[tuple[Term, ...], int] = {}
    positions = [found.setdefault((*row,), len(found)) for row in matrix]
    return array([*found]), positions


def characteristic(matrix: Array) -> Array:
    """The coefficients of det(matrix + tI) after the leading 1, by the method of Faddeev and LeVerrier."""
    found, rest = [], identity(len(matrix))
    for k in range(1, len(matrix) + 1):
        product = matmul(matrix, rest)
        found.append(add(*product.diagonal()) / k)
        rest = identity(len(matrix)) * found[-1] - product
    return array(found)


def inverse(matrix: Array) -> Array:
    own = minors(matrix)
    return array([own.inverse(*index) for index in np.ndindex(matrix.shape)]).reshape(matrix.shape)


def blockwise(matrix: Array, function: Callable[[Array], Closed]) -> Closed:
    """A function of a matrix that takes each diagonal block on its own."""
    result, conditions = zeros(*matrix.shape), list[Condition]()
    for block in minors(matrix).blocks:
        closed = function(matrix[np.ix_(block, block)])
        result[np.ix_(block, block)] = closed.value
        conditions += closed.conditions
    return Closed(result, (*conditions,))


def _is_large(block: Array) -> bool:
    """Whether it has too many minors to write out. It has few if it is no fuller than a band of three diagonals."""
    full = sum(entry is not ZERO for entry in block.flat) > 3 * len(block)
    return len(block) > (_LARGEST_DENSE if full else LARGEST_EXPANSION)


def determinant(matrix: Array) -> Term:
    blocks = [matrix[np.ix_(block, block)] for block in minors(matrix).blocks]
    found = [applied("det", block).item() if _is_large(block) else minors(block).determinant for block in blocks]
    return functools.reduce(mul, found)


def inverted(matrix: Array) -> Closed:
    """The inverse with its conditions. That of a large block stays unexpanded."""

    def of_block(block: Array) -> Closed:
        return Closed(
            applied("inv", block) if _is_large(block) else inverse(block), (Condition(determinant(block), "!="),)
        )

    return blockwise(matrix, of_block)


def adjugate(matrix: Array) -> Array:
    if _is_large(matrix):
        return applied("adjugate", matrix)
    return array([cofactor((*map(tuple, matrix),), j, i) for i, j in np.ndindex(matrix.shape)]).reshape(matrix.shape)
