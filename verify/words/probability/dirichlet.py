"""Expectations under a Dirichlet law with the weights a and their sum s, in closed form for any number of entries.

The mean is m = a/s, the covariance is (diag(m) − m·mᵀ)/(s + 1), and log x has the mean ψ(a) − ψ(s).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...model import tree
from ...model.operations import Binding, Error, Method, Smoothness, Traits
from ...model.tree import SYMBOL, Node, add, make, minus, mul
from ..arrays import DIAG, ENTRY, ONES
from ..calculus import integral
from ..functions import digamma
from ..polynomials import degree_in
from ..scalars import LOG
from ..sums import total
from ..topic import Deferred, Meaning, by_formula_with_parameters, operation
from .families import FAMILIES
from .gaussians import of_polynomial
from .shorthand import ONE, ZERO, exp, fresh, over, product, values_for

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__package__)


def _closed(body: Node, x: Node, weights: Node) -> Node | None:
    """For a sum of polynomials of degree 2 at most, and of terms that are affine in log x."""
    mean = over(weights, whole := total(weights))
    if (degree := degree_in(body, x)) is not None:
        covariance = over(minus(make(DIAG, None, [mean], x.shape * 2), product(mean, mean)), add(whole, ONE))
        return of_polynomial(body, x, mean, covariance, degree) if degree <= 2 else None
    nodes, entries = [*tree.walk([body])], {x, *x.args}
    varied = {name for node in nodes for name in node.varied}
    y = fresh("y", x.shape, body.free | weights.free | varied)
    renamed = dict(zip([x, *x.args], [y, *y.args], strict=True))
    logs = {
        node: tree.replaced(own, renamed)
        for node in nodes
        if node.op is LOG
        and (own := node.args[0])
        and (own in entries or (own.op in (tree.INDEX, ENTRY) and own.args[0] is x))
    }
    seen = tree.replaced(body, logs)
    if x.free.isdisjoint(seen.free) and varied.isdisjoint(x.free | weights.free) and degree_in(seen, y) == 1:
        means = minus(digamma(weights), mul(digamma(whole), make(ONES, None, shape=x.shape)))
        each = zip(y.args, tree.entries(means), strict=True) if y.args else ()
        return tree.replaced(seen, {y: means, **dict(each)})
    terms = [part for term in body.args if body.op is tree.ADD and (part := _closed(term, x, weights))]
    return add(*terms) if terms and len(terms) == len(body.args) else None


def _by_breaking(body: Node, x: Node, weights: Node) -> Node:
    """As nested integrals: each entry takes a Beta share of what the earlier ones have left."""
    own, rest, entries, shares = tree.entries(weights), ONE, list[Node](), list[Node]()
    taken = body.free | weights.free | x.free
    for _ in own[1:]:
        shares.append(u := fresh("u", (), taken))
        entries.append(mul(rest, u))
        rest, taken = mul(rest, minus(ONE, u)), taken | u.free
    found = tree.at(body, values_for(x, tree.array([*entries, rest])))
    for k, u in reversed([*enumerate(shares)]):
        density = exp(FAMILIES["Beta"].log_density(u, own[k], add(*own[k + 1 :])))
        found = integral(mul(density, found), u.data_of(SYMBOL), ZERO, ONE, absolute=True)
    return found


def _parts(node: Node) -> tuple[Node, Node, Node]:
    return node.args[0], tree.vector(node.bound), node.args[1]


def _formula(node: Node) -> Node:
    return _closed(*_parts(node)) or definition(node)


def definition(node: Node) -> Node:
    return _by_breaking(*_parts(node))


def _anywhere(node: Node) -> list[Binding]:
    return [Binding(node.args[0], dict.fromkeys(node.bound))]


DIRICHLET_MEAN = operation(
    "dirichlet_mean", __name__, Traits(Method.INTEGRAL, Smoothness.SMOOTH, Error.ROUNDING, binds=_anywhere, differentiates=None),
    Meaning[None](by_formula_with_parameters, numeric.dirichlet_mean, _formula, formula=_formula),
)  # fmt: skip
"""The expectation of its first argument, which has a closed form, for the weights that follow."""


def dirichlet_mean(body: Node, x: Node, weights: Node) -> Node:
    if not _closed(body, x, weights):
        return _by_breaking(body, x, weights)
    found = make(DIRICHLET_MEAN, None, [body.as_row(False), weights], body.shape, binders=[tree.variables(x)])
    return found.as_row(body.row)
