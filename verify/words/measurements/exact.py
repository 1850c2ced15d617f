"""Measurements on the exact route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.core.terms import Array, NoClosedForm
from ...model.tree import Node

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def order(route: Route, node: Node) -> Array:
    raise NoClosedForm("a measured order")
