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

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def components(route: Route, node: Node) -> Array:
    return route(node.args[0])


def compose(route: Route, node: Node) -> Array:
    outer, inner = node.args
    return route.at(outer, outer.coords, route(inner))


def network(route: Route, node: Node[Network]) -> Array:
    raise NoClosedForm(f"the network {node.data.name}")


def metric_laws(values: Sequence[Array]) -> Laws:
    """The last value is a symmetric matrix."""
    g = values[-1]
    message = "the metric is not symmetric: its entries [{1}, {0}] and [{0}, {1}] differ"
    zeros = {message.format(i, j): terms.array(g[i, j] - g[j, i]) for i in range(len(g)) for j in range(i)}
    return Laws(zeros, minors(g).determinant)
