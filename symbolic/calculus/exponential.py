"""The matrix exponential in closed form."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from ..algebra.matrices import einsum, identity, inverse, matmul, zeros
from ..algebra.simplify import Simplifier, factors, simplified
from ..core.conditions import Closed, Condition, continuity, formula_conditions
from ..core.derivatives import diff, exponential_entries
from ..core.functions import exp, sqrt
from ..core.terms import (
    ONE,
    ZERO,
    Array,
    NoClosedForm,
    Substitution,
    Term,
    array,
    call,
    each,
    fresh,
    mul,
    power,
    substitute,
)
from ..core.terms import term as number
from ..geometry.curvature import Minors
from ..kernel.ring import TooLarge, Undefined
from ..tactics.prove import implied, prove

_WORK, _MOST_TERMS = 300_000, 400


def expm(matrix: Array, scale: Term = ONE, known: Sequence[Condition] = ()) -> Closed:
    """exp(scale·matrix). A block whose eigenvalues have no usable form stays an exact, unexpanded exponential."""
    result, conditions = zeros(*matrix.shape), ()
    for block in Minors(matrix).blocks:
        part = matrix[np.ix_(block, block)]
        try:
            closed = _spectral(part, scale, known)
        except (NoClosedForm, TooLarge, Undefined):
            closed = Closed(exponential_entries(scale, part))
        result[np.ix_(block, block)] = closed.value
        conditions += closed.conditions  # type: ignore[assignment]
    return Closed(result, conditions)


def _spectral(matrix: Array, scale: Term, known: Sequence[Condition]) -> Closed:
    """Fit the solutions of the characteristic equation to the derivatives I, A, A², … at zero, and check the fit."""
    size = len(matrix)
    if size == 1:
        return Closed(array([[exp(scale * matrix[0, 0])]]))
    simplify = Simplifier(work=_WORK, most_terms=_MOST_TERMS)
    s = fresh("s")
    rows = [array(_modes(matrix, s, known))]
    powers = [identity(size)]
    for _ in range(size - 1):
        rows.append(each(lambda mode: diff(mode, s.data), rows[-1]))
        powers.append(matmul(powers[-1], matrix))
    at_zero = Substitution({s.data: ZERO})
    weights = matmul(rows[0], inverse(simplify(at_zero.array(np.stack(rows)))))
    solution = simplify(einsum("kij,k->ij", np.stack(powers), weights))
    own = continuity(matrix.flat)
    conditions = [c for c in formula_conditions(solution.flat) if not implied(c, own)]
    residuals = [
        each(lambda e: diff(e, s.data), solution) - matmul(matrix, solution),
        at_zero.array(solution) - powers[0],
    ]
    assumed = [*own, *(Condition(c.term, c.relation) for c in conditions)]
    if not prove([entry for residual in residuals for entry in residual.flat], "==", assumed, _WORK):
        raise NoClosedForm("the exponential")
    return Closed(solution, tuple(conditions)).substituted(Substitution({s.data: scale}))


def _modes(matrix: Array, s: Term, known: Sequence[Condition]) -> list[Term]:
    root = fresh("lambda")
    modes: list[Term] = []
    for factor, count in factors(Minors(identity(len(matrix)) * root - matrix).determinant).items():
        if root.data in factor.free:
            modes += [mul(power(s, k), mode) for mode in _factor_modes(factor, root, s, known) for k in range(count)]
    return modes


def _factor_modes(factor: Term, root: Term, s: Term, known: Sequence[Condition]) -> list[Term]:
    coefficients = taylor_coefficients(factor, root, 3)
    if coefficients is None:
        raise NoClosedForm("the eigenvalues")
    c, b, a = coefficients
    if a is ZERO:
        return [exp(simplified(-c / b) * s)]
    centre, spread = simplified(-b / (2 * a)), simplified((b**2 - 4 * a * c) / (4 * a**2))
    for square, names in ((-spread, ("cos", "sin")), (spread, ("cosh", "sinh"))):
        if implied(Condition(square, ">="), [*known, *continuity([square])]):
            return [exp(centre * s) * call(name, _some_root(square) * s) for name in names]
    raise NoClosedForm("the eigenvalues")


def _some_root(square: Term) -> Term:
    """A square root of either sign, rational if it can be."""
    whole = functools.reduce(mul, [power(f, n // 2) for f, n in factors(square).items()], ONE)
    return simplified(whole * sqrt(simplified(square / whole**2)))


def taylor_coefficients(item: Term, variable: Term, count: int) -> list[Term] | None:
    """The coefficients, if the term is visibly a polynomial in the variable with at most `count` of them."""
    derivatives = [item]
    for _ in range(count - 1):
        derivatives.append(diff(derivatives[-1], variable.data))
    try:
        if variable.data in simplified(derivatives[-1]).free:
            return None
        values = [
            substitute(simplified(d), variable, ZERO) / number(math.factorial(k)) for k, d in enumerate(derivatives)
        ]
        return list(Simplifier()(array(values)))
    except Undefined:
        return None
