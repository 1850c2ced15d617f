"""Flows on the exact route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.calculus.flows import Field
from ....symbolic.calculus.limits import flow_series
from ....symbolic.core.terms import Array
from ...model.tree import Node

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def flow(route: Route, node: Node) -> Array:
    if node in route.series:
        f, start, end = node.args
        field, label = Field(f.coords, route.closed(f), f.time), [*route.series].index(node)
        return route.solved(flow_series(field, route.scalar(start), route.scalar(end), route.series[node], label))
    return route.solved(route.trajectory(node)[1].end)
