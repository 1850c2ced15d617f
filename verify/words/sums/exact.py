"""Sums on the exact route, up to an end that is infinite or is not a number."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.calculus import series
from ....symbolic.core.terms import Array, symbol
from ...model.tree import Node, infinite

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def total(route: Route, node: Node) -> Array:
    start, end = route.scalar(node.args[1]), None if infinite(node.args[2]) else route.scalar(node.args[2])
    body, index = route.closed(node.args[0]), symbol(str(node.bound[0]))
    return route.solved(series.total(body, index, start, end, bool(node.data), route.ask))
