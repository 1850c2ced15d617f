"""A guess at the matrix exponential, from the eigenvalues."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from ...algebra.matrices import einsum, identity, inverse, matmul
from ...algebra.minors import minors
from ...core.conditions import Condition, continuity
from ...core.derivatives import diff, gradient
from ...core.functions import exp, sqrt
from ...core.terms import (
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
from ...kernel.rings.ring import Undefined
from ...kernel.solutions import InitialValueProblem
from ..prove import implied
from ..simplify import Simplifier, nonconstant_factors, simplified

_WORK, _MOST_TERMS = 300_000, 400


def spectral(problem: InitialValueProblem, known: Sequence[Condition]) -> Array:
    """Fit the solutions of the characteristic equation to the derivatives I, A, A², … at zero."""
    matrix, s = gradient(array(problem.rates), [y.name for y in problem.unknowns]), problem.path.variable
    simplify = Simplifier(work=_WORK, most_terms=_MOST_TERMS)
    rows, powers = [array(_modes(matrix, s, known))], [identity(len(matrix))]
    for _ in range(len(matrix) - 1):
        rows.append(each(lambda mode: diff(mode, s.name), rows[-1]))
        powers.append(matmul(powers[-1], matrix))
    weights = matmul(rows[0], inverse(simplify(Substitution({s.name: ZERO}).array(np.stack(rows)))))
    return matmul(simplify(einsum("kij,k->ij", np.stack(powers), weights)), array(problem.initial))


def _modes(matrix: Array, s: Term, known: Sequence[Condition]) -> list[Term]:
    root = fresh("lambda")
    modes: list[Term] = []
    for factor, count in nonconstant_factors(minors(identity(len(matrix)) * root - matrix).determinant).items():
        if root.name in factor.free:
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
    whole = functools.reduce(mul, [power(f, n // 2) for f, n in nonconstant_factors(square).items()], ONE)
    return simplified(whole * sqrt(simplified(square / whole**2)))


def taylor_coefficients(item: Term, variable: Term, count: int) -> list[Term] | None:
    """The coefficients, if the term is visibly a polynomial in the variable with at most `count` of them."""
    derivatives = [item]
    for _ in range(count - 1):
        derivatives.append(diff(derivatives[-1], variable.name))
    try:
        if variable.name in simplified(derivatives[-1]).free:
            return None
        values = [substitute(simplified(d), variable, ZERO) / math.factorial(k) for k, d in enumerate(derivatives)]
        return list(Simplifier()(array(values)))
    except Undefined:
        return None
