"""Flows on the exact route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.core.terms import Array
from ...model.tree import Node

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def flow(route: Route, node: Node) -> Array:
    return route.solved(route.trajectory(node)[1].end)
