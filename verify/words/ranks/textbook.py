"""Ranks and pseudo-inverses by SymPy and mpmath, which reproducers copy. Their derivatives are difference quotients."""

from __future__ import annotations

from mpmath import mp
from sympy import Array, Expr, Integer, Matrix, Rational

from ..arrays.textbook import by_numbers, disturbed
from ..textbook.numerics import Number, Unsolved


def rank_and_pinv(rows: list[list[Number]]) -> list[Number]:
    """The rank, and then the entries of the pseudo-inverse. They are exact for a matrix of fractions.

    Any other must clearly have full rank, apart from its rows and columns of zeros.
    """
    if all(isinstance(x, Rational) for row in rows for x in row):
        return [Integer(Matrix(rows).rank()), *Matrix(rows).pinv()]
    count = min(sum(any(x != 0 for x in line) for line in lines) for lines in (rows, zip(*rows, strict=True)))
    u, values, v = mp.svd_r(disturbed(rows, mp.prec - 10))
    if count and values[count - 1] <= mp.sqrt(mp.eps) * values[0]:
        raise Unsolved("a singular value cannot be told from zero")
    return [Integer(count), *v.T * mp.diag([1 / x if k < count else 0 for k, x in enumerate(values)]) * u.T]


def rank(a: Array) -> Expr:
    return by_numbers(lambda rows: rank_and_pinv(rows)[:1], a)[0]


def pinv(a: Array) -> Array:
    return Array(by_numbers(lambda rows: rank_and_pinv(rows)[1:], a, a.shape[0] * a.shape[1]), a.shape[::-1])
