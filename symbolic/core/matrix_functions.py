"""The functions of a matrix whose entries stay unexpanded: each one's enclosure, derivative, domain and kinks."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, ctx

from . import matrix_balls as enclosed
from .functions import Ball
from .matrix_balls import Matrix
from .terms import ONE, ZERO, Array, Term, add, array, mul, node, power, term

LARGEST_EXPANSION = 10
_MOST_BITS = 2048  # for eigenvalues: beyond it, one defective matrix takes seconds
_Rows = tuple[tuple[Term, ...], ...]


@dataclass(frozen=True)
class MatrixFunction:
    """A term's arguments are the entries of a square matrix, row by row, and its `entry` is a place in the value."""

    rank: int
    """Of the value. A vector's entries are (k, 0), and a number's is (0, 0)."""
    ball: Callable[[Matrix], Ball]
    derivative: Callable[[Term, Array], Term]
    """Of the term, as the matrix changes in the given direction."""
    meromorphic: bool = False
    """The rules of analysis take no other for continuous."""
    domain: Callable[[Array], tuple[Term, str]] | None = None
    """A term and its relation to zero, where the function does not exist everywhere."""
    kink: Callable[[Term], Term] | None = None
    """A term at whose zeros the function may have no derivative."""
    expanded: Callable[[_Rows, int, int], Term] | None = None
    """An entry as a rational function, for LARGEST_EXPANSION rows at most."""
    cost: int = 0
    """Of an enclosure, in arithmetic operations for each argument. It only limits searches."""
    scaled: bool = False
    """Whether a factor of the matrix comes before its entries."""
    jumps: bool = False
    """Whether it may be discontinuous at a zero of `kink`. A ball that holds a jump must have no enclosure."""

    def shape(self, size: int) -> tuple[int, int]:
        return size if self.rank else 1, size if self.rank == 2 else 1

    def enclose(self, args: Sequence[Ball]) -> Sequence[Sequence[Ball]]:
        try:
            with ctx.workprec(ctx.prec if self.meromorphic else min(ctx.prec, _MOST_BITS)):
                found = self.ball(enclosed.as_matrix([args[0] * x for x in args[1:]] if self.scaled else args))
        except (enclosed.Unenclosed, ZeroDivisionError):
            return [[arb("nan")] * len(args)] * len(args)
        return found.tolist() if self.rank == 2 else [[x] for x in found] if self.rank else [[found]]


class _Arguments(tuple[Term, ...]):
    """Every entry of a value is interned under them, so their hash is computed once."""

    @functools.cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


def applied(name: str, matrix: Array, *scale: Term) -> Array:
    """The function's value, as entries that balls enclose and `diff` differentiates."""
    own, args = MATRIX_FUNCTIONS[name], _Arguments((*scale, *matrix.flat))
    entries = [node(name, args, (i, j)) for i, j in itertools.product(*map(range, own.shape(len(matrix))))]
    return array(entries).reshape(matrix.shape[: own.rank])


def _entry(name: str, matrix: Array, i: int = 0, j: int = 0) -> Term:
    return node(name, (*matrix.flat,), (i, j))


def as_square(entries: Sequence[Term]) -> Array:
    """The matrix among a term's arguments, or their derivatives."""
    size = math.isqrt(len(entries))
    return array(entries[len(entries) - size * size :]).reshape(size, size)


def is_jump(item: Term) -> bool:
    """Whether it is a rank or an entry of a pseudo-inverse, which jump where the rank changes."""
    return item.op in MATRIX_FUNCTIONS and MATRIX_FUNCTIONS[item.op].jumps


def is_too_large_to_expand(item: Term) -> bool:
    """Whether it is a function of a matrix that is too large to expand. An exponential needs no expansion to be of use."""
    return item.op in MATRIX_FUNCTIONS and item.op != "expm" and len(item.args) > LARGEST_EXPANSION**2


def expansion(item: Term) -> Term | None:
    """A determinant, or an entry of an adjugate or an inverse, by Laplace's rule, unless the matrix is too large."""
    expanded, matrix = MATRIX_FUNCTIONS[item.op].expanded, as_square(item.args)
    return expanded((*map(tuple, matrix),), *item.entry) if expanded and len(matrix) <= LARGEST_EXPANSION else None


@functools.lru_cache(2**14)
def _laplace(rows: _Rows) -> Term:
    terms = (mul(x, cofactor(rows, 0, k)) for k, x in enumerate(rows[0] if rows else ()) if x is not ZERO)
    return add(*terms) if rows else ONE


def cofactor(rows: _Rows, i: int, j: int) -> Term:
    minor = _laplace(tuple(row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]))
    return -minor if (i + j) % 2 else minor


def _moving(change: Array) -> list[tuple[int, int, Term]]:
    return [(i, j, x) for (i, j), x in np.ndenumerate(change) if x is not ZERO]


def _jacobi(matrix: Array, change: Array) -> Term:
    """The derivative of a determinant."""
    return add(*[_entry("adjugate", matrix, j, i) * x for i, j, x in _moving(change)])


def _of_adjugate(item: Term, change: Array) -> Term:
    """Its entry (i, j) is the determinant with the i-th unit vector for row j."""
    (i, j), matrix, change = item.entry, as_square(item.args), change.copy()
    matrix[j], change[j] = ZERO, ZERO
    matrix[j, i] = ONE
    return _jacobi(matrix, change)


def _of_determinant(item: Term, change: Array) -> Term:
    return _jacobi(as_square(item.args), change)


def _of_inverse(item: Term, change: Array) -> Term:
    i, j = item.entry
    return -add(
        *[mul(node("inv", item.args, (i, k)), x, node("inv", item.args, (m, j))) for k, m, x in _moving(change)]
    )


def _by_doubling(item: Term, change: Array) -> Term:
    """The upper right block of f([[A, A′], [0, A]]) is the derivative of f(A)."""
    (i, j), matrix = item.entry, as_square(item.args)
    doubled = np.block([[matrix, change], [matrix * ZERO, matrix]])
    return node(item.op, (*item.args[: -matrix.size], *doubled.flat), (i, len(matrix) + j))


def scale_derivative(item: Term) -> Term:
    """The derivative of an entry of exp(s·A) by s."""
    (i, j), matrix = item.entry, as_square(item.args)
    return add(*[x * node(item.op, item.args, (k, j)) for k, x in enumerate(matrix[i])])


def _on_symmetric(a: Array, b: Array) -> Array:
    """The matrix of X ↦ aXbᵀ + bXaᵀ on the upper triangles of symmetric matrices."""
    pairs = [*itertools.combinations_with_replacement(range(len(a)), 2)]
    return array([
        [add(*[a[i, k] * b[j, m] + b[i, k] * a[j, m] for k, m in dict.fromkeys([pair, pair[::-1]])]) for pair in pairs]
        for i, j in pairs
    ])  # fmt: skip


def _unit(matrix: Array) -> Array:
    return np.where(np.eye(len(matrix), dtype=bool), array(ONE), array(ZERO))


def _eigenproblem(item: Term, change: Array) -> tuple[Array, Array, Term]:
    """M − μI for a matrix M with a real eigenvalue μ that depends on the term alone, the change of M, and that of μ by the term.

    If the term is Re λ or |λ|, then μ is λ + λ̄ or 2λλ̄. It is simple if no other eigenvalue than λ̄ ties with λ.
    """
    a = as_square(item.args)
    if item.op == "eigenvalues":
        m, moved, value, rate = a + a.T, change + change.T, 2 * item, 2 * ONE
    elif item.op == "spectral_abscissa":
        m, moved, value, rate = _on_symmetric(a, _unit(a)), _on_symmetric(change, _unit(a)), 2 * item, 2 * ONE
    else:
        m, moved, value, rate = _on_symmetric(a, a), _on_symmetric(a, change) * 2, 2 * item**2, 4 * item
    return m - _unit(m) * value, moved, rate


def _separation(item: Term) -> Term:
    """The slope of the characteristic polynomial at the eigenvalue, which is zero if that is repeated."""
    shifted = _eigenproblem(item, as_square(item.args))[0]
    return _jacobi(shifted, _unit(shifted))


def _of_eigenvalue(item: Term, change: Array) -> Term:
    """The derivative of a simple eigenvalue, from det(M − μI) = 0."""
    shifted, moved, rate = _eigenproblem(item, change)
    return _jacobi(shifted, moved) / (_jacobi(shifted, _unit(shifted)) * rate)


def _of_pseudoinverse(item: Term, change: Array) -> Term:
    """Golub and Pereyra's formula, which holds where the rank is constant."""
    (i, j), a = item.entry, as_square(item.args)
    p = applied("pinv", a)
    left, right = _unit(a)[i] - p[i] @ a, _unit(a)[j] - a @ p[:, j]
    row, column = p @ p[i], p[:, j] @ p
    return add(*[x * (row[m] * right[k] + left[m] * column[k] - p[i, k] * p[m, j]) for k, m, x in _moving(change)])


def _without_zeros(item: Term) -> tuple[Array, list[int], list[int]]:
    """The matrix without its rows and columns of zeros, and the positions of the rows and columns that are left."""
    a = as_square(item.args)
    rows, columns = ([k for k, line in enumerate(m) if any(x is not ZERO for x in line)] for m in (a, a.T))
    return a[np.ix_(rows, columns)], rows, columns


def _gram(a: Array) -> Array:
    """A square matrix that is invertible exactly where the rank is full."""
    return a if len(a) == len(a.T) else a @ a.T if len(a) < len(a.T) else a.T @ a


def gram_determinant(item: Term) -> Term:
    """A determinant that is not zero where the rank is as great as the zero rows and columns allow, and so locally constant."""
    a = _without_zeros(item)[0]
    return _entry("det", _gram(a)) if a.size else ONE


def at_full_rank(item: Term) -> Term:
    """A rank or an entry of a pseudo-inverse, where its `gram_determinant` is not zero."""
    a, rows, columns = _without_zeros(item)
    if item.op == "rank":
        return term(min(a.shape))
    if item.entry[0] not in columns or item.entry[1] not in rows:
        return ZERO
    i, j, inverse = columns.index(item.entry[0]), rows.index(item.entry[1]), applied("inv", _gram(a))
    if len(rows) == len(columns):
        return inverse.item(i, j)
    return add(*(a[:, i] * inverse[:, j] if len(rows) < len(columns) else inverse[i] * a[j]))


def _undefined(item: Term, change: Array) -> Term:
    return item * power(ZERO, -1)


def _determinant(item: Term) -> Term:
    return node("det", item.args, (0, 0))


MATRIX_FUNCTIONS: dict[str, MatrixFunction] = {
    "det": MatrixFunction(
        0,
        enclosed.determinant,
        _of_determinant,
        meromorphic=True,
        expanded=lambda rows, *_: _laplace(rows),
    ),
    "adjugate": MatrixFunction(
        2, enclosed.adjugate, _of_adjugate, meromorphic=True, expanded=lambda rows, i, j: cofactor(rows, j, i)
    ),
    "inv": MatrixFunction(
        2,
        enclosed.inverse,
        _of_inverse,
        meromorphic=True,
        domain=lambda a: (_entry("det", a), "!="),
        expanded=lambda rows, i, j: cofactor(rows, j, i) / _laplace(rows),
    ),
    "expm": MatrixFunction(2, lambda a: arb_mat(a).exp(), _by_doubling, meromorphic=True, scaled=True),
    "sqrtm": MatrixFunction(
        2,
        enclosed.square_root,
        _by_doubling,
        domain=lambda a: (_entry("has_sqrtm", a), ">="),
        kink=_determinant,
        cost=40,
    ),
    "logm": MatrixFunction(
        2, enclosed.logarithm, _by_doubling, domain=lambda a: (_entry("logm_margin", a), ">"), cost=60
    ),
    "eigenvalues": MatrixFunction(1, enclosed.eigenvalues, _of_eigenvalue, kink=_separation, cost=20),
    "spectral_radius": MatrixFunction(0, enclosed.radius, _of_eigenvalue, kink=_separation, cost=20),
    "spectral_abscissa": MatrixFunction(0, enclosed.abscissa, _of_eigenvalue, kink=_separation, cost=20),
    "rank": MatrixFunction(0, enclosed.rank, lambda *_: ZERO, kink=gram_determinant, cost=2, jumps=True),
    "pinv": MatrixFunction(2, enclosed.pseudoinverse, _of_pseudoinverse, kink=gram_determinant, cost=5, jumps=True),
    # These two stand only in conditions.
    "has_sqrtm": MatrixFunction(0, enclosed.has_root, _undefined, kink=_determinant),
    "logm_margin": MatrixFunction(0, enclosed.margin, _undefined),
}
