"""Limits and Taylor coefficients for every size, where the variable stays outside the sums and the arrays."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ....symbolic.calculus import limits
from ....symbolic.core.conditions import Condition, Role
from ....symbolic.core.terms import ZERO, NoClosedForm, add, symbol, term
from ....symbolic.kernel.limits import Limits
from ....symbolic.kernel.tensors.networks import Indexed
from ...model import tree
from ...model.tree import Node

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route
    from . import Approach


def limit(route: Route, node: Node[Approach]) -> Indexed:
    """The facts that the body's existence gives hold near the point, so they hold for some value of the new symbol."""
    knowledge, algebra, side = route.knowledge, route.algebra, node.data.side
    if knowledge.moving or knowledge.perhaps_unused:
        raise NoClosedForm("a limit inside a derivative, or in a sum that may be empty")
    point = None if tree.infinite(node.args[1]) else route.scalar(node.args[1])
    h = symbol(f"#near {algebra.index(ZERO).name}")
    route.need([Condition((h - (point or ZERO)) * (side or 1), ">" if side else "!=")])
    body = route.bind({route.name(node.bound): Indexed((), h)})(node.args[0])
    chosen = [own.term for pair in knowledge.choices for own in pair]
    if {*algebra.holding(body.entry, [h.name])} - {h.name} or h.name in algebra.mentions(*chosen):
        raise NoClosedForm("a limit whose variable is inside a sum, an array or a case, at every size")
    known = tuple(replace(c, role=Role.GIVEN) for c in knowledge.known)
    found = limits.limit(Limits((body.entry,), known, h, point, *node.data), knowledge.ask)
    for condition in found.conditions:
        if condition.over:
            raise NoClosedForm("a limit of an oscillation at every size")
        if condition.role is not Role.GIVEN:
            knowledge.require(condition, "a limit that may jump")
    if not node.data.order:
        return Indexed(body.axes, found.value.item())
    power = algebra.index(term(len(found.value)))
    return Indexed((power, *body.axes), add(*(algebra.delta(power, term(j)) * c for j, c in enumerate(found.value))))
