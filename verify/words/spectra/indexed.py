"""Roots, logarithms and spectra for every size."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.core.conditions import Condition
from ....symbolic.core.terms import NoClosedForm
from ....symbolic.kernel.tensors import matrices
from ....symbolic.kernel.tensors.networks import Indexed
from ...model.tree import Node

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route


def _matrix(route: Route, node: Node) -> Indexed:
    if route.knowledge.perhaps_unused:
        raise NoClosedForm(f"{node.op.name} in a sum that may be empty")
    return route(node.args[0])


def sqrtm(route: Route, node: Node) -> Indexed:
    matrix = _matrix(route, node)
    route.need([Condition(matrices.det(route.algebra, matrix), ">=")])
    return matrices.sqrtm(route.algebra, matrix)


def logm(route: Route, node: Node) -> Indexed:
    matrix = _matrix(route, node)
    route.need([Condition(matrices.det(route.algebra, matrix), ">")])
    return matrices.logm(route.algebra, matrix)


def eigenvalues(route: Route, node: Node) -> Indexed:
    route.knowledge.dense = False  # they exist only for a symmetric matrix
    return matrices.eigenvalues(route.algebra, _matrix(route, node))
