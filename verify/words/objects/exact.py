"""Metrics, maps and fields on the exact route."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....symbolic.algebra.minors import minors
from ....symbolic.core import terms
from ....symbolic.core.terms import Array, NoClosedForm
from ...model.suite import Network
from ...model.tree import Node
from ..topic import Laws
from .perceptrons import is_smooth, perceptron

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route
    from ..general import GeneralRoute


def components(route: Route, node: Node) -> Array:
    return route(node.args[0])


def compose(route: Route, node: Node) -> Array:
    outer, inner = node.args
    return route.at(outer, outer.coords, route(inner))


def network(route: Route, node: Node[Network]) -> Array:
    if node.data.name not in route.weights:
        raise NoClosedForm(f"the network {node.data.name}")
    return terms.array(perceptron(node.data, route.weights[node.data.name], [*map(route.scalar, node.args)]))


def general_network(route: GeneralRoute, node: Node[Network]) -> Array:
    """A smooth network is an instance of an unspecified function."""
    if not is_smooth(node.data):
        raise NoClosedForm(f"the network {node.data.name}, which may not be smooth")
    inputs = [*map(route.scalar, node.args)]
    functions = [terms.function(f"{node.data.name}#{k}", inputs) for k in range(node.shape[0])]
    return route.replaced.setdefault(node, terms.array(functions))


def metric_laws(values: Sequence[Array]) -> Laws:
    """The last value is a symmetric matrix."""
    g = values[-1]
    message = "the metric is not symmetric: its entries [{1}, {0}] and [{0}, {1}] differ"
    zeros = {message.format(i, j): terms.array(g[i, j] - g[j, i]) for i in range(len(g)) for j in range(i)}
    return Laws(zeros, minors(g).determinant)
