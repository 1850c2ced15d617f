"""Spectra by mpmath, which reproducers copy. Their derivatives are difference quotients."""

from __future__ import annotations

from collections.abc import Callable

from mpmath import mp
from sympy import Array, Expr, Integer, Matrix, Rational

from ..arrays.textbook import by_numbers, disturbed, transpose
from ..textbook.derivatives import numerical, symbols_in
from ..textbook.numerics import Known, NoValue, Number, entries, evaluate, real


def zero_if_symmetric(a: Array) -> Expr:
    """It has no value otherwise."""

    def zero(known: Known) -> list[Number]:
        pairs = [[evaluate(e, known) for e in pair] for pair in zip(entries(a), entries(transpose(a)), strict=True)]
        rounding = mp.sqrt(mp.eps) * max(abs(real(x)) for x, _ in pairs)
        for x, y in pairs:
            if x != y and ((isinstance(x, Rational) and isinstance(y, Rational)) or abs(real(x) - real(y)) > rounding):
                raise NoValue(mp.j)
        return [Integer(0)]

    return numerical(lambda by: zero, symbols_in(a))[0]


def eigenvalues(a: Array) -> Array:
    def ascending(rows: list[list[Number]]) -> list[Number]:
        m = disturbed(rows, mp.prec - 10)
        return sorted(mp.eigsy((m + m.T) / 2, eigvals_only=True))

    zero = zero_if_symmetric(a)
    return Array([value + zero for value in by_numbers(ascending, a, a.shape[0])])


def singular_values(a: Array) -> Array:
    def descending(rows: list[list[Number]]) -> list[Number]:
        return sorted(mp.svd_r(disturbed(rows, mp.prec - 10), compute_uv=False), reverse=True)

    return Array(by_numbers(descending, a, min(a.shape)))


def spectral_norm(a: Array) -> Expr:
    return by_numbers(lambda rows: [max(mp.svd_r(disturbed(rows, mp.prec - 10), compute_uv=False))], a)[0]


def spectrum(rows: list[list[Number]]) -> list[Number]:
    """The complex eigenvalues. Repeated ones are ill-conditioned, so those of a matrix of fractions are taken once."""
    if all(isinstance(x, Rational) for row in rows for x in row):
        rows = Matrix.companion(Matrix(rows).charpoly().as_poly().sqf_part().monic().as_expr().as_poly()).tolist()
    m = disturbed(rows, mp.prec - 10)
    return [*mp.eig(m, right=False)] if m.rows > 1 else [m[0, 0]]


def spectral_radius(a: Array) -> Expr:
    return by_numbers(lambda rows: [max(map(abs, spectrum(rows)))], a)[0]


def spectral_abscissa(a: Array) -> Expr:
    return by_numbers(lambda rows: [max(map(mp.re, spectrum(rows)))], a)[0]


def principal(function: Callable[[Number], Number], a: Array) -> Array:
    """V f(D) V⁻¹. A tiny disturbance parts repeated eigenvalues, and more digits make up for their nearness."""

    def diagonalised(rows: list[list[Number]]) -> list[Number]:
        bits = mp.prec - 10
        with mp.workprec(3 * bits):
            m = disturbed(rows, bits)
            values, vectors = mp.eig(m)[:2] if m.rows > 1 else ([m[0, 0]], mp.eye(1))
            for value in values:
                if mp.re(value) < -mp.ldexp(mp.mnorm(m, 1), -bits // 2) and abs(mp.im(value)) < mp.ldexp(
                    abs(value), -bits // 2
                ):
                    raise NoValue(function(mp.re(value)))
            return [*map(mp.re, vectors * mp.diag([*map(function, values)]) * mp.inverse(vectors))]

    return Array(by_numbers(diagonalised, a, a.shape[0] ** 2), a.shape)


def sqrtm(a: Array) -> Array:
    return principal(mp.sqrt, a)


def logm(a: Array) -> Array:
    return principal(mp.log, a)
