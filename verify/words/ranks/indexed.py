"""Ranks and pseudo-inverses for every size."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.core.conditions import Condition, continuity
from ....symbolic.core.terms import NoClosedForm, Term
from ....symbolic.kernel.tensors import matrices
from ....symbolic.kernel.tensors.networks import Indexed
from ....symbolic.kernel.tensors.pseudoinverse import pseudoinverse
from ...model.tree import Node

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route


def pinv(route: Route, node: Node) -> Indexed:
    """Of the node's argument. It is the inverse if there is one, and a left or right inverse if the rank is full."""
    if route.knowledge.perhaps_unused:
        raise NoClosedForm(f"{node.op.name} in a sum that may be empty")
    algebra, a = route.algebra, route(node.args[0])
    rows, columns = algebra.shape(a)
    if rows is columns and matrices.is_invertible(algebra, a):
        found = matrices.inverse(algebra, a)
        route.need([Condition(matrices.det(algebra, a), "!="), *continuity([found.entry])])
        return found
    found = pseudoinverse(algebra, a)
    for size, pair in () if route.knowledge.moving else ((rows, (a, found)), (columns, (found, a))):
        projector = matrices.matmul(algebra, *pair)
        if algebra.shown(Condition(matrices.trace(algebra, projector) - size, "==")):
            gap = matrices.difference(algebra, projector, matrices.diagonal(algebra, size))
            algebra.equate(gap.entry, assumed=True)  # it is shown only in the ranges of its indices
    return found


def rank(route: Route, node: Node) -> Term:
    """The trace of the projector AA⁺."""
    algebra, a = route.algebra, route(node.args[0])
    found = matrices.trace(algebra, matrices.matmul(algebra, a, pinv(route, node)))
    route.need(Condition(own, ">=") for own in (found, *(size - found for size in algebra.shape(a))))
    return found
