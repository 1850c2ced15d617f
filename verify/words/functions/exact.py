"""Special functions and branches on the exact route."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ....symbolic.core import branches, functions, terms
from ....symbolic.core.conditions import Closed, Condition, Role
from ....symbolic.core.functions import gamma, log, polygamma, rgamma
from ....symbolic.core.terms import ONE, ZERO, Array, Term
from ...model import tree
from ...model.tree import Node

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def off_poles(u: Term, role: Role = Role.EXISTS) -> Condition:
    """That Γ(u) exists."""
    return Condition(rgamma(u), "!=", role)


SPECIAL: dict[str, Callable[[Term], tuple[Term, list[Condition]]]] = {
    "gamma": lambda u: (gamma(u), [off_poles(u)]),
    "loggamma": lambda u: (log(gamma(u)), [Condition(u, ">")]),
    "digamma": lambda u: (polygamma(0, u), [off_poles(u)]),
    "erfc": lambda u: (1 - terms.call("erf", u), []),
}
"""Each function's value, and where it exists."""


def special(route: Route, node: Node) -> Array:
    def entry(u: Term) -> Term:
        value, conditions = SPECIAL[node.op.name](u)
        route.need(conditions)
        return value

    return terms.each(entry, route(node.args[0]))


def binomial(route: Route, node: Node) -> Term:
    """For a whole k it also exists at the poles of n!."""
    n, k = map(route.scalar, node.args)
    route.need([off_poles(n + 1, Role.VALID if tree.is_whole(node.args[1]) else Role.EXISTS)])
    return functions.binomial(n, k)


def besseli(route: Route, node: Node[bool]) -> Term:
    u, order = map(route.scalar, node.args)
    route.need([] if node.data else [Condition(u, ">", Role.VALID if tree.is_whole(node.args[1]) else Role.EXISTS)])
    return functions.besseli(order, u)


def step(route: Route, node: Node) -> Array:
    return terms.each(functions.step, route(node.args[0]))


def piecewise(route: Route, node: Node) -> Array:
    taken = route.scalar(node.args[0])
    if taken in (ONE, ZERO):
        return route(node.args[1 if taken is ONE else 2])
    anyway = {*route.closed(node.args[0]).conditions}
    closed = (
        Closed(own.value, (*(c for c in own.conditions if c not in anyway),))
        for own in map(route.closed, node.args[1:])
    )
    a, b = (route.take(branches.guarded(*pair)) for pair in zip(closed, (taken, 1 - taken), strict=True))
    return terms.array([branches.mixed(taken, *pair) for pair in zip(a.flat, b.flat, strict=True)]).reshape(a.shape)
