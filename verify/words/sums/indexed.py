"""Sums and products between ends that are not numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.core.conditions import Condition, continuity
from ....symbolic.core.terms import ONE, ZERO, Term
from ....symbolic.kernel.tensors import products
from ....symbolic.kernel.tensors.expansion import canonical
from ....symbolic.kernel.tensors.networks import Indexed
from ...model.tree import Node

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route


def _terms(route: Route, node: Node) -> tuple[Term, Indexed | None, bool]:
    """An index that counts from 0, the term there unless there is none, and whether there may be none."""
    knowledge, (first, last) = route.knowledge, map(route.scalar, node.args[1:])
    count = canonical(last - first + 1)
    may_be_empty = bool(route.algebra.indices(count)) or not knowledge.shown(Condition(canonical(count - 1), ">="))
    if may_be_empty and not knowledge.decide(Condition(count, ">="), Condition(-count - 1, ">=")):
        return ZERO, None, True
    index = route.algebra.index(count)
    with knowledge.in_sum(may_be_empty):
        return index, route.bind({node.bound[0]: Indexed((), first + index)}, moving=True)(node.args[0]), may_be_empty


def _existing(route: Route, value: Term, may_be_empty: bool) -> Term:
    with route.knowledge.in_sum(may_be_empty):
        route.need(continuity([value]) if may_be_empty else ())
    return value


def sum_(route: Route, node: Node) -> Indexed:
    index, found, may_be_empty = _terms(route, node)
    if found is None:
        return route.algebra.array(route.shape(node.shape), lambda *_: ZERO)
    return Indexed(found.axes, _existing(route, route.algebra.total(found.entry, index), may_be_empty))


def prod(route: Route, node: Node) -> Term:
    index, found, may_be_empty = _terms(route, node)
    if found is None:
        return ONE
    return _existing(route, products.over_range(route.algebra, Indexed((index,), found.entry)), may_be_empty)
