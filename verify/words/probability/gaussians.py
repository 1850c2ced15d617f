"""Expectations under a Gaussian in any dimension: by their definition, and in closed form.

A polynomial p has the mean Σ Lᵏp(m)/(2ᵏ k!), where L = Σᵢⱼ Sᵢⱼ ∂ᵢ∂ⱼ. A factor exp(a·x) moves the mean, and a Gaussian
likelihood gives the posterior.
"""

from __future__ import annotations

import functools
import math
from fractions import Fraction
from typing import TYPE_CHECKING

from ....symbolic.core.terms import NoClosedForm
from ...model import tree
from ...model.errors import InputError
from ...model.operations import Binding, Error, Method, Smoothness, Traits, is_fixed
from ...model.suite import Relation
from ...model.tree import SYMBOL, Node, add, make, minus, mul, number
from .. import polynomials
from ..arrays import DET, EINSUM, TRANSPOSE, inverse, matmul
from ..calculus import derivative, integral, partials_of
from ..functions import piecewise
from ..guards import provided
from ..polynomials import degree_in
from ..scalars import EXP, PI
from ..spectra import SQRTM
from ..topic import Deferred, Meaning, by_formula, by_formula_with_parameters, operation
from .convergence import integrable, is_nonnegative, majorant
from .shorthand import ABOVE, BELOW, HALF, ONE, ZERO, as_matrix, exp, fresh, log, over, sqrt, values_for

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__package__)

_HIGHEST_DEGREE = 8  # the derivatives of a product grow quickly, so a higher one is integrated
_LARGEST_FACTORED = 4
_TURN = mul(number(2), PI)


def _log_normal(node: Node) -> Node:
    r, variance = node.args
    if variance.shape:
        square, volume = matmul(r, matmul(inverse(variance), r)), log(make(DET, None, [variance]))
        return mul(number(Fraction(-1, 2)), add(square, volume, mul(tree.from_size(r.shape[0]), log(_TURN))))
    square, size = (matmul(r, r), tree.from_size(r.shape[0])) if r.shape else (tree.power(r, 2), ONE)
    return mul(number(Fraction(-1, 2)), add(over(square, variance), mul(size, log(mul(_TURN, variance)))))


def _parts(node: Node) -> tuple[Node, Node, Node, Node]:
    """The body, its variable, the mean and the variance."""
    body, mean, variance = node.args
    return body, tree.vector(node.bound) if mean.shape else tree.symbol(node.bound[0]), mean, variance


def polynomial_degree(node: Node) -> int | None:
    found = degree_in(*_parts(node)[:2])
    return found if found is not None and found <= _HIGHEST_DEGREE else None


def standardised(node: Node) -> Node:
    """The body at mean + L·x, where L·Lᵀ is the variance. Its mean for a standard x is the node's value."""
    body, x, mean, variance = _parts(node)
    if not variance.shape:
        return tree.at(body, values_for(x, add(mean, mul(sqrt(variance), x))))
    if x.shape[0] > _LARGEST_FACTORED and polynomial_degree(node) is not None:
        return tree.at(body, values_for(x, add(mean, matmul(make(SQRTM, None, [variance], variance.shape), x))))
    lower: list[list[Node]] = []
    for i in range(x.shape[0]):
        lower.append(row := list[Node]())
        for j in range(i + 1):
            rest = minus(tree.index(variance, (i, j)), add(*map(mul, row, lower[j][:j])))
            row.append(_over_pivot(rest, lower[j][j]) if j < i else sqrt(rest))
    return tree.at(body, values_for(x, add(mean, tree.array([add(*map(mul, row, tree.entries(x))) for row in lower]))))


def _over_pivot(entry: Node, pivot: Node) -> Node:
    """A semidefinite matrix has zeros below a pivot that is zero."""
    return piecewise([Relation(pivot.args[0], ">", ZERO)], over(entry, pivot), ZERO)


def definition(node: Node) -> Node:
    """As one integral for each entry."""

    def averaged(body: Node, x: Node) -> Node:
        weight = over(exp(mul(number(Fraction(-1, 2)), tree.power(x, 2))), sqrt(_TURN))
        return integral(mul(weight, body), x.data_of(SYMBOL), BELOW, ABOVE, absolute=True)

    def iterated(own: Node) -> Node:
        return functools.reduce(averaged, tree.entries(x)[::-1], standardised(own))

    body, x, mean, variance = _parts(node)
    if len(node.bound) == 1 or is_nonnegative(body) or (bound := majorant(body, node.bound)) is ONE:
        return iterated(node)
    if _closed(body, x, mean, variance):
        return iterated(node)
    return integrable(iterated(node), iterated(gaussian_mean(bound, x, mean, variance)))


def _formula(node: Node) -> Node:
    body, x, mean, variance = _parts(node)
    try:
        found = _closed(body, x, mean, variance) if x.shape or polynomial_degree(node) is not None else None
    except InputError:  # its derivatives have too many entries
        raise NoClosedForm("an expectation of so large an array") from None
    found = found or (_along_a_line(body, x, mean, variance) if x.shape else None)
    if not found and not is_fixed(x.shape):
        raise NoClosedForm("this expectation in every dimension")
    return found or definition(node)


def _closed(body: Node, x: Node, mean: Node, variance: Node) -> Node | None:
    """For sums of polynomials times exponentials of affine functions and Gaussian likelihoods."""
    if (degree := degree_in(body, x)) is not None:
        return of_polynomial(body, x, mean, variance, degree) if degree <= _HIGHEST_DEGREE else None
    if body.op is tree.ADD:
        terms = [own for term in body.args if (own := _closed(term, x, mean, variance))]
        return add(*terms) if len(terms) == len(body.args) else None
    factors, variance = _factors(body), as_matrix(variance, x.shape)
    for k, factor in enumerate(factors):
        if factor.op is EXP and not factor.shape and (found := _weighted(factor.args[0], x, mean, variance)):
            rest = _closed(mul(*factors[:k], *factors[k + 1 :]), x, *found[1:])
            return rest and mul(exp(found[0]), rest)
    return None


def _along_a_line(body: Node, x: Node, mean: Node, variance: Node) -> Node | None:
    """If the body sees x only through one affine scalar, that scalar is Gaussian."""
    varied = {name for node in tree.walk([body]) for name in node.varied}
    lines = (node for node in tree.walk([body]) if not node.shape and node.free.isdisjoint(varied))
    if (line := next((node for node in lines if degree_in(node, x) == 1), None)) is None:
        return None
    z, at_mean = fresh("z", (), body.free | varied | mean.free | variance.free), values_for(x, mean)
    if (seen := tree.replaced(body, {line: z})).free & x.free:
        return None
    rates = tree.at(slope(line, x), at_mean)
    return gaussian_mean(seen, z, tree.at(line, at_mean), matmul(rates, matmul(as_matrix(variance, x.shape), rates)))


def _factors(node: Node) -> list[Node]:
    return [own for arg in node.args for own in _factors(arg)] if node.op is tree.MUL else [node]


def of_polynomial(body: Node, x: Node, mean: Node, variance: Node, degree: int) -> Node:
    """Up to degree 2, this is the mean under any distribution with these two moments."""
    terms, letters, at_mean = [body.as_row(False)], "abcd"[: len(body.shape)], values_for(x, mean)
    if body.data == "i,j->ij" and x.shape and {degree_in(own, x) for own in body.args} == {1}:  # without a fourth axis
        first, second = (slope(own, x) for own in body.args)
        return tree.at(add(terms[0], matmul(first, matmul(as_matrix(variance, x.shape), transposed(second)))), at_mean)
    for _ in range(degree // 2):
        bend = slope(slope(terms[-1], x), x)
        if variance.shape:
            terms.append(make(EINSUM, f"{letters}ij,ij->{letters}", [bend, variance], body.shape))
        else:
            terms.append(
                mul(variance, make(EINSUM, f"{letters}ii->{letters}", [bend], body.shape) if x.shape else bend)
            )
    found = add(*(mul(number(Fraction(1, 2**k * math.factorial(k))), term) for k, term in enumerate(terms)))
    return tree.at(found, at_mean)


def slope(value: Node, x: Node) -> Node:
    return partials_of(value, x) if x.shape else derivative(value, x.data_of(SYMBOL))


def _weighted(exponent: Node, x: Node, mean: Node, variance: Node) -> tuple[Node, Node, Node] | None:
    """Of the density times exp(exponent): the logarithm of its mass, and its mean and variance once it is normalised."""
    at_mean = values_for(x, mean)
    if degree_in(exponent, x) == 1:
        moved = matmul(variance, rate := tree.at(slope(exponent, x), at_mean))
        return add(tree.at(exponent, at_mean), mul(HALF, matmul(rate, moved))), add(mean, moved), variance
    if exponent.op is not LOG_NORMAL or degree_in(exponent.args[0], x) != 1 or exponent.args[1].free & x.free:
        return None
    r, noise = exponent.args
    r, noise = (r, as_matrix(noise, r.shape)) if r.shape else (tree.array([r]), tree.array([tree.array([noise])]))
    residual, rates = tree.at(r, at_mean), tree.at(slope(r, x), at_mean)
    shared = matmul(variance, transposed(rates))
    spread = add(matmul(rates, shared), provided(noise, ">", make(DET, None, [noise])))
    gain = matmul(shared, inverse(spread))
    posterior = minus(mean, matmul(gain, residual)), minus(variance, matmul(gain, matmul(rates, variance)))
    return log_normal(residual, spread), *posterior


def transposed(matrix: Node) -> Node:
    return make(TRANSPOSE, None, [matrix], matrix.shape[::-1])


def _textbook(node: Node) -> Node:
    return definition(node) if polynomial_degree(node) is None else _formula(node)


def _anywhere(node: Node) -> list[Binding]:
    return [Binding(node.args[0], dict.fromkeys(node.bound))]


LOG_NORMAL = operation(
    "log_normal", __name__,
    Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING | Error.OPERANDS, binds=None, differentiates=None),
    Meaning[None](by_formula, numeric.by_definition, _log_normal, formula=_log_normal),
)  # fmt: skip
"""The logarithm of the density, of the distance from the mean and of the variance."""
GAUSSIAN_MEAN = operation(
    "gaussian_mean", __name__, Traits(Method.INTEGRAL, Smoothness.SMOOTH, Error.ROUNDING, binds=_anywhere, differentiates=None),
    Meaning[None](by_formula_with_parameters, numeric.gaussian_mean, _textbook, formula=_formula),
)  # fmt: skip
"""The expectation of its first argument, for the mean and the variance that follow."""


def log_normal(residual: Node, variance: Node) -> Node:
    return make(LOG_NORMAL, None, [residual.as_row(False), variance])


def gaussian_mean(body: Node, x: Node, mean: Node, variance: Node) -> Node:
    found = make(GAUSSIAN_MEAN, None, [body.as_row(False), mean, variance], body.shape, binders=[tree.variables(x)])
    return found.as_row(body.row)


def _degree_of_log(node: Node, degrees: polynomials.Degrees) -> int | None:
    found = polynomials.degree(node.args[0], degrees)
    return None if found is None or not node.args[1].free.isdisjoint(degrees) else 2 * found


def _degree_of_mean(node: Node, degrees: polynomials.Degrees) -> int | None:
    of_mean = polynomials.degree(node.args[1], degrees)
    if polynomial_degree(node) is None or of_mean is None or not node.args[2].free.isdisjoint(degrees):
        return None
    return polynomials.under(node, degrees, [of_mean] * len(node.bound))


polynomials.DEGREES |= {LOG_NORMAL: _degree_of_log, GAUSSIAN_MEAN: _degree_of_mean}
