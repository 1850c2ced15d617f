"""Special functions and branches for every size."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.core import branches, functions
from ....symbolic.core.conditions import Condition
from ....symbolic.core.expansion import canonical
from ....symbolic.core.terms import ONE, ZERO, Term
from ....symbolic.kernel.tensors.networks import Indexed
from ...model import tree
from ...model.tree import Node
from .exact import SPECIAL, off_poles

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route


def special(route: Route, node: Node) -> Indexed:
    axes, argument = route(node.args[0])
    value, conditions = SPECIAL[node.op.name](argument)
    route.need(conditions)
    return Indexed(axes, value)


def binomial(route: Route, node: Node) -> Term:
    """In an instance k may be a whole number, and the value then exists for every n."""
    n, k = map(route.scalar, node.args)
    route.knowledge.require(off_poles(n + 1), "a binomial coefficient whose top may be a negative whole number")
    return functions.binomial(n, k)


def besseli(route: Route, node: Node[bool]) -> Term:
    u, order = map(route.scalar, node.args)
    if not node.data:
        route.knowledge.require(Condition(u, ">"), "a Bessel function whose argument may not be positive")
    return functions.besseli(order, u)


def step(route: Route, node: Node) -> Indexed:
    """By cases, unless there is one for each index or a derivative moves the switch."""
    knowledge, (axes, u) = route.knowledge, route(node.args[0])
    mentioned = route.algebra.mentions(u)
    moves = any(name in mentioned for name, _ in knowledge.moving)
    above = Condition(canonical(u - 1), ">=") if tree.is_whole(node.args[0]) else Condition(u, ">")
    below = Condition(-u, ">" if moves else ">=")
    if not (knowledge.moving or knowledge.perhaps_unused or route.algebra.indices(u)):
        return Indexed(axes, ONE if knowledge.decide(above, below) else ZERO)
    return Indexed(axes, ONE if knowledge.shown(above) else ZERO if knowledge.shown(below) else functions.step(u))


def piecewise(route: Route, node: Node) -> Indexed:
    taken = route.scalar(node.args[0])
    if taken in (ONE, ZERO):
        return route(node.args[1 if taken is ONE else 2])
    with route.knowledge.in_sum(may_be_empty=True):  # a branch that may not be taken gives no facts
        return route.entrywise(lambda a, b: branches.mixed(taken, a, b), node.args[1:])
