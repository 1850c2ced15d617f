"""Arrays by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

from mpmath import mp
from sympy import Add, Array, Expr, Matrix, Mul, Rational, Symbol

from ..textbook.derivatives import Rule, numerical, symbols_in, without_rule
from ..textbook.numerics import Known, NoValue, Number, Value, blurred, entries, evaluate, real


def tensor(shape: Sequence[int], entry: Callable[..., Expr]) -> Value:
    values = [entry(*index) for index in product(*map(range, shape))]
    return Array(values, tuple(shape)) if shape else values[0]


def symbol_array(name: str, *shape: int) -> Array:
    return tensor(shape, lambda *index: Symbol(f"{name}{list(index)}"))


def zeros(*shape: int) -> Array:
    return tensor(shape, lambda *index: 0)


def ones(*shape: int) -> Array:
    return tensor(shape, lambda *index: 1)


def concatenate(*parts: Value) -> Array:
    return Array(entries(parts))


def block(grid: list[list[Value]], heights: list[int], widths: list[int]) -> Array:
    rows = [
        [Matrix(m, n, entries(part)) for part, n in zip(row, widths, strict=True)]
        for row, m in zip(grid, heights, strict=True)
    ]
    return Array(Matrix.vstack(*[Matrix.hstack(*row) for row in rows]))


def vec(a: Array) -> Array:
    return Array(entries(transpose(a)))


def diag(v: Array) -> Array:
    return tensor([len(v)] * 2, lambda i, j: v[i] if i == j else 0)


def eye(n: int) -> Array:
    return tensor([n, n], lambda i, j: int(i == j))


def transpose(a: Array) -> Array:
    return tensor(a.shape[::-1], lambda i, j: a[j, i])


def trace(a: Array) -> Expr:
    return sum(a[i, i] for i in range(a.shape[0]))


def by_numbers(function: Callable[[list[list[Number]]], list[Number]], a: Array, size: int = 1) -> list[Expr]:
    """A function of a matrix's values, which SymPy does not write out. Its derivatives are difference quotients."""
    rows = a.tolist()
    values = lambda known: function([[evaluate(e, known) for e in row] for row in rows])  # noqa: E731
    return numerical(without_rule(values), symbols_in(a), size)


def disturbed(rows: list[list[Number]], bits: int) -> mp.matrix:
    """With each entry moved at random by as much as the largest would be by rounding to so many bits."""
    error = mp.ldexp(max(abs(real(x)) for row in rows for x in row), -bits)
    return mp.matrix([[blurred(real(x), error) for x in row] for row in rows])


def eliminated(rows: list[list[Number]], inverse: bool) -> list[Number]:
    """The determinant, or the entries of the inverse. They are exact for a matrix of fractions."""
    if not all(isinstance(x, Rational) for row in rows for x in row):
        m = disturbed(rows, mp.prec - 10)
        with mp.extraprec(mp.prec):
            return [*mp.inverse(m)] if inverse else [mp.mpf(mp.det(m))]
    m = Matrix(rows).to_DM().to_field().to_dense()
    if not (determinant := m.domain.to_sympy(m.det())) and inverse:
        raise NoValue(None)
    return [*m.inv().to_Matrix()] if inverse else [determinant]


def is_large(a: Array) -> bool:
    """Whether it has too many minors to write out."""
    return a.shape[0] > 32 or (a.shape[0] > 5 and sum(e != 0 for e in entries(a)) > 3 * a.shape[0])


def det(a: Array) -> Expr:
    return by_numbers(lambda rows: eliminated(rows, False), a)[0] if is_large(a) else Matrix(a).det(method="laplace")


def definite(a: Array) -> Array:
    """The coefficients of det(A + tI) after the leading 1. Those of a positive definite matrix are positive."""
    return Array([(-1) ** k * c for k, c in enumerate(Matrix(a).berkowitz()[-1])][1:])


def adjugate(a: Array) -> Array:
    m = Matrix(a)
    return tensor(a.shape, lambda i, j: (-1) ** (i + j) * det(Array(m.minor_submatrix(j, i))) if m.rows > 1 else 1)


def inv(a: Array) -> Array:
    if is_large(a):
        if all(e.is_Rational for e in entries(a)) and eliminated(a.tolist(), False)[0]:
            return Array(eliminated(a.tolist(), True), a.shape)
        return Array(by_numbers(lambda rows: eliminated(rows, True), a, a.shape[0] ** 2), a.shape)
    return adjugate(a) / det(a)


def einsum(subscripts: str, *arrays: Value) -> Value:
    inputs, output = subscripts.split("->")
    factors = list(zip(inputs.split(","), arrays, strict=True))
    sizes = {letter: a.shape[k] for letters, a in factors for k, letter in enumerate(letters)}
    summed = [letter for letter in sizes if letter not in output]

    def term(*index: int) -> Expr:
        value = dict(zip([*output, *summed], index, strict=True))
        return Mul(*[a[tuple(map(value.get, letters))] if letters else a for letters, a in factors])

    inner = list(product(*[range(sizes[letter]) for letter in summed]))
    return tensor([sizes[letter] for letter in output], lambda *outer: Add(*[term(*outer, *own) for own in inner]))


def dot(a: Array, b: Array, *more: Array) -> Value:
    """The product a @ b @ ... of matrices and vectors."""
    rows, columns = "i" * (a.rank() - 1), "k" * (b.rank() - 1)
    found = Array(Matrix(a) * Matrix(b)) if rows and columns else einsum(f"{rows}j,j{columns}->{rows}{columns}", a, b)
    return dot(found, *more) if more else found


def kron(a: Array, b: Array) -> Array:
    shape = [m * n for m, n in zip(a.shape, b.shape, strict=True)]
    return einsum("i,j->ij" if a.rank() == 1 else "ij,kl->ikjl", a, b).reshape(*shape)


def expm(a: Array) -> Array:
    """By mpmath. The derivative of exp(A) is the upper right block of exp([[A, A'], [0, A]])."""
    n = a.shape[0]

    def partial(by: tuple[Symbol, ...]) -> Rule:
        m = Matrix(a)
        for variable in by:
            m = m.row_join(m.diff(variable)).col_join((0 * m).row_join(m))

        def values(known: Known) -> list[Number]:
            rows = mp.matrix([[real(evaluate(e, known)) for e in row] for row in m.tolist()])
            known.watch(m.as_immutable(), "argument", mp.mnorm(rows, 1))
            found = mp.expm(rows)
            error = 1000 * mp.eps * mp.mnorm(found, 1) * (1 + mp.mnorm(rows, 1))
            return [blurred(found[i, m.cols - n + j], error) for i in range(n) for j in range(n)]

        return values

    return Array(numerical(partial, symbols_in(a), n * n), (n, n))
