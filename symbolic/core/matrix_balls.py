"""Enclosures of functions of a matrix, which is an fmpq_mat while its entries are exact and otherwise an arb_mat."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import random
from collections.abc import Callable, Sequence
from typing import Any

from flint import acb, acb_mat, arb, arb_mat, ctx, fmpq, fmpq_mat, fmpq_poly

from .functions import Ball

Matrix = Any
Eigenvalue = Any  # an fmpq or an acb
_EXACT_BITS, _SHORT_BITS, _GUARD_BITS = 4096, 400, 64
_MOST_STEPS = 100


class Unenclosed(ArithmeticError):
    """The function has no value somewhere in the ball, or this precision does not show one."""


def as_matrix(entries: Sequence[Ball]) -> Matrix:
    size = math.isqrt(len(entries))
    exact = [x.fmpq() if type(x) is arb and x.is_exact() and _is_moderate(x) else x for x in entries]
    if all(type(x) is fmpq for x in exact) and size * max(x.height_bits() for x in exact) <= 4 * _EXACT_BITS:
        return fmpq_mat(size, size, exact)
    if not all(arb(x).is_finite() for x in entries):
        raise Unenclosed
    return arb_mat(size, size, entries)


def _is_moderate(x: arb) -> bool:
    return x.is_finite() and abs(x.man_exp()[1]) < _EXACT_BITS


def _identity(size: int, kind: Matrix = arb_mat) -> Matrix:
    return kind(size, size, [int(i == j) for i in range(size) for j in range(size)])


def _trace(a: Matrix) -> Ball:
    return sum(a[k, k] for k in range(a.nrows()))


def _norm(a: Matrix) -> arb:
    """An upper bound of the Frobenius norm."""
    with ctx.workprec(30):
        return arb(_trace(a.transpose() * a)).abs_upper().sqrt().upper()


def _widened(a: Matrix, radius: Ball) -> Matrix:
    return a + arb_mat(a.nrows(), a.nrows(), [arb(0, radius.upper())] * a.nrows() ** 2)


def _balls_if_long(a: Matrix) -> Matrix:
    """Balls in place of fractions whose determinant would be very long."""
    if type(a) is fmpq_mat and a.nrows() * a.numer_denom()[1].bit_length() > _EXACT_BITS:
        return arb_mat(a)
    return a


def determinant(a: Matrix) -> Ball:
    found = _balls_if_long(a).det()
    return a.det() if type(found) is arb and found.contains(0) else found


def inverse(a: Matrix) -> Matrix:
    try:
        return _balls_if_long(a).inv()
    except ZeroDivisionError:
        return a.inv()


def _bases(a: Matrix) -> tuple[Matrix, Matrix]:
    """Matrices whose columns are bases of the column space and of the row space.

    Balls must certainly have full rank, apart from their rows and columns of exact zeros.
    """
    size = a.nrows()

    def columns(m: Matrix, chosen: Sequence[int]) -> Matrix:
        return type(m)(size, len(chosen), [m[i, k] for i in range(size) for k in chosen])

    def independent(m: Matrix) -> list[int]:
        if type(m) is fmpq_mat:
            return [next(k for k, x in enumerate(row) if x != 0) for row in m.rref()[0].tolist() if any(row)]
        return [k for k in range(size) if not all(m[i, k] == 0 for i in range(size))]

    own, other = independent(a), independent(a.transpose())
    if type(a) is fmpq_mat:
        return columns(a, own), columns(a.transpose(), other)
    if len(other) < len(own):
        return _bases(a.transpose())[::-1]
    basis = columns(a, own)
    if not (basis.transpose() * basis).det() > 0:
        raise Unenclosed
    return basis, columns(_identity(size), own)


def rank(a: Matrix) -> Ball:
    return fmpq(_bases(a)[0].ncols())


def pseudoinverse(a: Matrix) -> Matrix:
    """R(CᵀAR)⁻¹Cᵀ, for bases C and R of the column space and the row space."""
    c, r = _bases(a)
    return r * (c.transpose() * a * r).inv() * c.transpose() if c.ncols() else a


def adjugate(a: Matrix) -> Matrix:
    """By the method of Faddeev and LeVerrier, which divides by no entry."""
    a = _balls_if_long(a)
    found = unit = _identity(a.nrows(), type(a))
    for k in range(1, a.nrows()):
        product = a * found
        found = unit * (_trace(product) / k) - product
    return found


def spectrum(a: Matrix) -> list[Eigenvalue]:
    """The eigenvalues, each as often as it occurs. The rational ones of an exact matrix are exact."""
    span = range(a.nrows())
    kept = [i for i in span if not all(a[i, j] == 0 and a[j, i] == 0 for j in span if j != i)]
    if len(kept) < len(span):  # a row and column with only a diagonal entry give that eigenvalue
        alone = [a[i, i] if type(a) is fmpq_mat else acb(a[i, i]) for i in span if i not in kept]
        return alone + (spectrum(type(a)([[a[i, j] for j in kept] for i in kept])) if kept else [])
    if type(a := _balls_if_long(a)) is not fmpq_mat:
        return _gershgorin(a)
    factors = a.charpoly().factor()[1]
    rational = [-p[0] / p[1] for p, count in factors if p.degree() == 1 for _ in range(count)]
    others = [(p, count) for p, count in factors if p.degree() > 1]
    # Isolating roots is slow where they cluster, which takes long coefficients. Discs are wide at a defective eigenvalue.
    short = all(p.numer().height_bits() <= _SHORT_BITS for p, _ in others)
    if short or (
        len(factors) < sum(count for _, count in factors) and not _annihilates(math.prod(p for p, _ in factors), a)
    ):
        return rational + [root for p, count in others for root, _ in p.complex_roots() * count]
    discs = _gershgorin(arb_mat(a))
    for value in rational:
        if len(near := [k for k, disc in enumerate(discs) if disc.overlaps(acb(value))]) > 1:
            discs = _joined(discs, near)
        del discs[near[0]]
    return rational + discs


def _annihilates(p: fmpq_poly, a: Matrix) -> bool:
    """FLINT's minimal polynomial cannot serve for this: that of diag(10¹⁹, 0, 0) comes out wrong."""
    return not any(_horner(p.coeffs(), a, _identity(a.nrows(), fmpq_mat)).entries())


def _joined(discs: list[acb], positions: Sequence[int]) -> list[acb]:
    whole = functools.reduce(acb.union, (discs[k] for k in positions))
    return [whole if k in positions else disc for k, disc in enumerate(discs)]


def _diagonal(entries: Sequence[Any]) -> Matrix:
    return acb_mat([[x if i == j else 0 for j in range(len(entries))] for i, x in enumerate(entries)])


def _gershgorin(a: Matrix) -> list[Eigenvalue]:
    """Gershgorin's discs in a basis of approximate eigenvectors. Discs that meet hold their eigenvalues in common.

    The basis is that of a generic matrix nearby, which has one even if `a` is defective.
    """
    span, rng, norm = range(a.nrows()), random.Random(0), _norm(a)
    if norm == 0:
        return [fmpq(0) for _ in span]
    shift = arb(2) ** -ctx.prec + _norm(a - a.mid()) / norm
    with ctx.workprec(ctx.prec + _GUARD_BITS):
        nearby = a.mid() / norm + arb_mat([[rng.uniform(-1, 1) for _ in span] for _ in span]) * shift.mid()
        centres, vectors = acb_mat(nearby.mid()).eig(right=True, algorithm="approx", maxiter=ctx.prec // 2)
        centres = [(centre * norm).mid() for centre in centres]
        vectors = (vectors * _diagonal([1 / sum(map(abs, column)) for column in vectors.transpose().tolist()])).mid()
        rest = vectors.inv() * (acb_mat(a) * vectors - vectors * _diagonal(centres))
        radii = [sum((x.abs_upper() for x in row), arb(0)).upper() for row in rest.tolist()]
        discs = [centre + acb(arb(0, r), arb(0, r)) for centre, r in zip(centres, radii, strict=True)]
        if not all(disc.is_finite() for disc in discs):
            raise Unenclosed
        groups = [{k} for k in span]
        for i, j in itertools.combinations(span, 2):
            for k in (both := groups[i] | groups[j] if discs[i].overlaps(discs[j]) else set()):
                groups[k] = both
        return [functools.reduce(acb.union, (discs[k] for k in group)) for group in groups]


def ascending(values: Sequence[Ball]) -> list[Ball]:
    """Enclosures of the least of the values, the second least, and so on."""
    if all(type(x) is fmpq for x in values):
        return sorted(values)
    order = sorted(values, key=lambda x: arb(x).mid())
    lows, highs = sorted(arb(x).lower() for x in order), sorted(arb(x).upper() for x in order)

    def in_place(k: int, x: Ball) -> bool:
        return type(x) is fmpq and all(y <= x for y in order[:k]) and all(y >= x for y in order[k + 1 :])

    return [x if in_place(k, x) else lows[k].union(highs[k]) for k, x in enumerate(order)]


def _real(value: Eigenvalue) -> Ball:
    return value if type(value) is fmpq else value.real


def eigenvalues(a: Matrix) -> list[Ball]:
    """The eigenvalues of the symmetric part, ascending."""
    return ascending([*map(_real, spectrum((a + a.transpose()) / 2))])


def radius(a: Matrix) -> Ball:
    """The spectral radius."""
    return ascending([*map(abs, spectrum(a))])[-1]


def abscissa(a: Matrix) -> Ball:
    """The greatest real part of an eigenvalue."""
    return ascending([*map(_real, spectrum(a))])[-1]


def margin(a: Matrix) -> Ball:
    """The least value of det(a + tI) for t ≥ 0. It is positive if and only if no real eigenvalue is negative or zero."""
    p = (-a).charpoly()
    if all(c >= 0 for c in p.coeffs()[1:]):
        return p[0]
    n = p.degree() - 1
    companion = [-p[i + 1] * (i + 1) / (n + 1) if j == n - 1 else int(i == j + 1) for i in range(n) for j in range(n)]
    turns = [*map(_real, spectrum(type(a)(n, n, companion)))]  # the roots of p′
    places = [t if t > 0 else fmpq(0) if t <= 0 else t.union(arb(0)).nonnegative_part() for t in turns]
    return ascending([p[0], *(_horner(p.coeffs(), t, 1) for t in places)])[0]


def _horner(coefficients: Sequence[Ball], x: Any, unit: Any) -> Any:
    return functools.reduce(lambda found, c: found * x + unit * c, reversed(coefficients), unit * 0)


def _kernel_projector(a: Matrix) -> Matrix:
    """The projector onto the kernel along the range. It is zero if 0 has a Jordan block, and for balls."""
    unit = _identity(a.nrows(), type(a))
    if type(a) is not fmpq_mat or a.det():
        return unit * 0
    rest = [*itertools.dropwhile(lambda c: not c, a.charpoly().coeffs())]
    return _horner(rest, a, unit) / rest[0] if _annihilates(fmpq_poly([0, *rest]), a) else unit * 0


def has_root(a: Matrix) -> Ball:
    """1 if no real eigenvalue is negative and 0 has no Jordan block, and otherwise −1."""
    found = margin(a + _kernel_projector(a))
    return fmpq(1) if found > 0 else fmpq(-1) if found < 0 or type(found) is fmpq else arb("nan")


def square_root(a: Matrix) -> Matrix:
    if type(a) is fmpq_mat and a * a == a:
        return a
    projector = _kernel_projector(a)
    return _principal(a + projector, _root, lambda norm: 1 / (2 * norm.sqrt())) - projector


def logarithm(a: Matrix) -> Matrix:
    if type(a) is fmpq_mat and a == _identity(a.nrows(), fmpq_mat):
        return a * 0
    return _principal(a, _logarithm, lambda norm: 1 / norm)


def _principal(a: Matrix, function: Callable[[Matrix], Matrix], slope: Callable[[arb], arb]) -> Matrix:
    """The value at the ball's centre, at a precision that makes up for the iteration's losses, and a bound of the rest.

    Both functions are integrals of (a + tI)⁻¹ over t ≥ 0. If that is at most K/(‖a‖ + t), they change by at most
    K²·slope(‖a‖) times the change in a. Cramer's rule gives K up to t = 2‖a‖, and Neumann's series from there on.
    """
    bits, least = ctx.prec, margin(a)
    if not least > 0:
        raise Unenclosed
    for extra in (3, 12, 60):
        with ctx.workprec(bits + extra * _GUARD_BITS), contextlib.suppress(ZeroDivisionError):
            found = function(arb_mat(a) if type(a) is fmpq_mat else a.mid())
            if _norm(found - found.mid()) < (1 + _norm(found)) * arb(2) ** -bits:
                break
    else:
        raise Unenclosed
    if type(a) is fmpq_mat:
        return found
    norm = _norm(a)
    resolvent = 3 + (3 * norm) ** a.nrows() / least.lower()
    return _widened(found, _norm(a - a.mid()) * resolvent**2 * slope(norm))


def _root(a: Matrix) -> Matrix:
    """Denman and Beavers' iteration, in which x = √a·√m throughout. Raises ZeroDivisionError if it needs more precision."""
    x, m, unit = a, a, _identity(a.nrows())
    for _ in range(_MOST_STEPS):
        distance = _norm(m - unit)
        if distance < 0.5 and distance <= 8 * _norm(m - m.mid()) + arb(2) ** -ctx.prec:
            return _widened(x, _norm(x) * distance)
        if distance > 1 and (scale := (m.mid().det().mid() ** (arb(-1) / (2 * a.nrows()))).mid()) > 0:
            x, m = x * scale, m * scale * scale
        step = (unit + m.inv()) / 2
        x, m = x * step, (m + unit) / 4 + step / 2
    raise ZeroDivisionError


def _logarithm(a: Matrix) -> Matrix:
    """In a basis of eigenvectors, if that is well conditioned, since it is far quicker than the series."""
    with contextlib.suppress(ValueError):
        values, left, right = acb_mat(a).eig(left=True, right=True, maxiter=_MOST_STEPS // 4)
        found = (right * _diagonal([value.log() for value in values]) * left).real
        if _norm(found - found.mid()) < arb(2) ** (2 * _GUARD_BITS - ctx.prec):
            return found
    return _by_series(a)


def _by_series(a: Matrix) -> Matrix:
    """Square roots until the matrix is near the identity, and then the series of 2 atanh((a − I)/(a + I))."""
    unit, nearness = _identity(a.nrows()), math.isqrt(ctx.prec) // 6 + 2
    for roots in range(_MOST_STEPS):
        if _norm(a - unit) < arb(2) ** -nearness:
            z = (a + unit).solve(a - unit)
            if not (norm := _norm(z)) < 0.5:
                break
            count = ctx.prec // (2 * nearness + 1) + 1
            series = z * _horner([fmpq(1, 2 * k + 1) for k in range(count)], z * z, unit)
            return _widened(series, 2 * norm ** (2 * count + 1)) * 2 ** (roots + 1)
        a = _root(a)
    raise ZeroDivisionError
