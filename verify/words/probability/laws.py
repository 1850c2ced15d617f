"""Distributions as nodes. They stand in no claim's tree: a word that takes one makes integrals and sums of it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....symbolic.core import terms
from ...model import tree
from ...model.operations import Binding, Error, Method, Operation, Smoothness, Traits, Variable
from ...model.tree import Node, make
from ..arrays import matmul
from ..polynomials import degree_in
from ..topic import Laws, Meaning, general_only, operation
from .gaussians import slope, transposed
from .shorthand import as_matrix, product, put, values_for


def _symmetric(values: Sequence[terms.Array]) -> Laws:
    is_matrix = values[-1].ndim == 2
    return Laws(
        {"the covariance of Normal is not symmetric": values[-1] - values[-1].T} if is_matrix else {}, terms.ONE
    )


def _normalised(values: Sequence[terms.Array]) -> Laws:
    return Laws({"a density must integrate to 1: divide it by its integral": values[0]}, terms.ONE)


_PLAIN = Traits(Method.FORMULA, Smoothness.UNKNOWN, Error.NONE, binds=None, differentiates=None)
_BINDING = replace(_PLAIN, binds=lambda node: [Binding(node.args[0], dict.fromkeys(node.bound))])
NAMED: Operation[str] = operation("named", __name__, _PLAIN, Meaning(general_only, general_only, laws=_symmetric))
"""A family, which its data names, with its parameters."""
DENSITY = operation("density", __name__, _BINDING, Meaning[None](general_only, general_only, laws=_normalised))
"""The density, by how much its integral misses 1, that integral, and the ends of its support."""
ANY: Operation[str] = operation("any", __name__, _PLAIN, Meaning(general_only, general_only))
"""A declared distribution, with its weights and its points."""
POINT = operation("point", __name__, _PLAIN, Meaning[None](general_only, general_only))
"""All the mass at one value."""
COMPOUND = operation("compound", __name__, _BINDING, Meaning[None](general_only, general_only))
"""The first distribution, whose bound variable is drawn from the second."""
MIXTURE = operation("mixture", __name__, _PLAIN, Meaning[None](general_only, general_only))
"""A distribution on 0, 1, …, and then one for each of those values."""


@dataclass(frozen=True)
class Law:
    """A distribution, with the `values` that enclosing words give to its variables."""

    node: Node
    values: dict[Variable, Node]

    @staticmethod
    def of(node: Node) -> Law:
        values: dict[Variable, Node] = {}
        while node.op is tree.AT:
            node, values = (
                node.args[0],
                values | {k: put(own, values) for k, own in zip(node.bound, node.args[1:], strict=True)},
            )
        return Law(node, values)

    @property
    def family(self) -> str:
        return self.node.data_of(NAMED) if self.node.op is NAMED else ""

    @property
    def parameters(self) -> list[Node]:
        """The arguments in which nothing is bound."""
        return [put(arg, self.values) for arg in self.node.args[len(self.node.binders) :]]

    def given(self, value: Node) -> Node:
        """The first argument, with this value for its bound variable."""
        return put(self.node.args[0], self.values | tree.assigned(self.node.bound, value))


def named(family: str, parameters: Sequence[Node]) -> Node:
    shape = parameters[0].shape if family in ("Normal", "Dirichlet") else ()
    return make(NAMED, family, parameters, shape, kind="distribution")


def point(value: Node) -> Node:
    return make(POINT, None, [value.as_row(False)], value.shape, kind="distribution")


def compound(inner: Node, x: Node, outer: Node) -> Node:
    """The law of a draw from `inner`, where x is drawn from `outer`. An affine function of a Gaussian is Gaussian."""
    law, source = Law.of(inner), Law.of(outer)
    if law.node is point(x):
        return outer
    if source.family == "Normal" and (law.family == "Normal" or law.node.op is POINT) and len(inner.shape) < 2:
        mean, *noise = law.parameters
        if degree_in(mean, x) in (0, 1) and not any(own.free & x.free for own in noise):
            centre, variance = source.parameters
            rates = tree.at(slope(_moving(mean, x), x), values_for(x, centre))
            parts = [_spread(rates, variance, x, mean), *(as_matrix(own, mean.shape) for own in noise)]
            return named("Normal", [tree.at(mean, values_for(x, centre)), tree.add(*parts)])
    return make(COMPOUND, None, [inner, outer], inner.shape, binders=[tree.variables(x)], kind="distribution")


def _moving(value: Node, x: Node) -> Node:
    """The value without terms that are constant in x. Its slope is the same, and does not mention the other draws."""
    moves = [not arg.free.isdisjoint(x.free) for arg in value.args]
    if value.free.isdisjoint(x.free):
        return value
    if value.op is tree.ADD:
        return tree.add(*(_moving(term, x) for term in itertools.compress(value.args, moves)))
    if value.op is tree.MUL and sum(moves) == 1:
        return tree.mul(*(_moving(factor, x) for factor in value.args))
    if value.op is tree.AT and not any(moves[1:]):
        return tree.at(_moving(value.args[0], x), dict(zip(value.bound, value.args[1:], strict=True)))
    return value


def _spread(rates: Node, variance: Node, x: Node, value: Node) -> Node:
    """The variance of a value that changes with x at these rates."""
    if not x.shape:
        return tree.mul(variance, product(rates, rates))
    return matmul(rates, matmul(as_matrix(variance, x.shape), transposed(rates) if value.shape else rates))
