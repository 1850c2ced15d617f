"""Derivatives, substitution and integrals for every size."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.calculus import integrals
from ....symbolic.core.conditions import Closed
from ....symbolic.core.terms import ONE, NoClosedForm, Term
from ....symbolic.kernel.tensors.networks import Indexed
from ...model import tree
from ...model.operations import Variable
from ...model.tree import Node
from . import bound

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route


def _alone(variable: Variable) -> tuple[Variable]:
    """An entry is not its array, even if it is the only one."""
    if variable.entry and not variable.origin.value:
        raise NoClosedForm("a variable that is one entry of an array")
    return (variable,)


def diff(route: Route, node: Node[Variable]) -> Indexed:
    return route.derivative(node.args[0], _alone(node.data))


def partials(route: Route, node: Node) -> Indexed:
    found = route.derivative(node.args[0], tree.variables(node.args[1]))
    return Indexed((*found.axes, *map(route.algebra.index, route.shape(node.shape[len(found.axes) :]))), found.entry)


def jacobian(route: Route, node: Node) -> Indexed:
    found = route.derivative(m := node.args[0], m.coords)
    return Indexed((*found.axes, route.algebra.index(ONE))[:2], found.entry)


def at(route: Route, node: Node) -> Indexed:
    return route.bind(
        {route.name(_alone(name)): route(value) for name, value in zip(node.bound, node.args[1:], strict=True)}
    )(node.args[0])


def integrate(route: Route, node: Node[bool]) -> Indexed:
    def of_body(body: Closed, x: Term) -> Closed:
        start, end = (None if tree.infinite(own) else route.scalar(own) for own in node.args[1:])
        return integrals.integrate(body, x, start, end, node.data, route.knowledge.ask)

    return bound.closed_form(route, node, of_body)
