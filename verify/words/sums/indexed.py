"""Sums and products between ends that are not numbers."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from ....symbolic.core.conditions import Closed, Condition
from ....symbolic.core.expansion import canonical
from ....symbolic.core.functions import with_powers
from ....symbolic.core.terms import ONE, ZERO, NoClosedForm, Term, TooLarge
from ....symbolic.kernel.tensors import products
from ....symbolic.kernel.tensors.networks import Indexed
from ...model.tree import Node, walk
from ..calculus import bound
from ..functions import BINOMIAL, GAMMA

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route


def _terms(route: Route, node: Node) -> tuple[Term, Indexed | None]:
    """An index that counts from 0, and the term there unless there is none."""
    knowledge, (first, last) = route.knowledge, map(route.scalar, node.args[1:])
    count = canonical(last - first + 1)
    may_be_empty = bool(route.algebra.indices(count)) or not knowledge.shown(Condition(canonical(count - 1), ">="))
    if may_be_empty and not knowledge.decide(Condition(count, ">="), Condition(-count - 1, ">=")):
        return ZERO, None
    index = route.algebra.index(count)
    if may_be_empty:
        knowledge.perhaps_zero.add(count)
    with knowledge.in_sum(may_be_empty):
        return index, route.bind({node.bound[0]: Indexed((), first + index)}, moving=True)(node.args[0])


def closed_form(route: Route, node: Node) -> Indexed:
    """By the rules for series, where the index stays outside all arrays."""

    def of_arrays(body: Closed, index: Term) -> Closed:
        raise NoClosedForm("a series of arrays at every size")

    axes, entry = bound.closed_form(route, node, of_arrays)
    return Indexed(axes, with_powers(entry, lambda k, x: products.whole_power(route.algebra, x, k)))


def sum_(route: Route, node: Node) -> Indexed:
    if any(own.op in (BINOMIAL, GAMMA) and node.bound[0] in own.free for own in walk(node.args[:1])):
        with contextlib.suppress(NoClosedForm, TooLarge):
            return closed_form(route, node)
    index, found = _terms(route, node)
    if found is None:
        return route.algebra.array(route.shape(node.shape), lambda *_: ZERO)
    return Indexed(found.axes, route.algebra.total(found.entry, index))


def prod(route: Route, node: Node) -> Term:
    index, found = _terms(route, node)
    return ONE if found is None else products.over_range(route.algebra, Indexed((index,), found.entry))
