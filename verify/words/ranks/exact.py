"""Ranks and pseudo-inverses on the exact route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.algebra.matrices import zeros
from ....symbolic.core.matrix_functions import applied
from ....symbolic.core.terms import Array
from ...model.tree import Node

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def _padded(matrix: Array) -> Array:
    """With zeros that make it square. They leave the rank as it is, and pad the pseudo-inverse likewise."""
    found = zeros(max(matrix.shape), max(matrix.shape))
    found[: len(matrix), : len(matrix.T)] = matrix
    return found


def rank(route: Route, node: Node) -> Array:
    return applied("rank", _padded(route(node.args[0])))


def pinv(route: Route, node: Node) -> Array:
    return applied("pinv", _padded(route(node.args[0])))[: node.shape[0], : node.shape[1]]
