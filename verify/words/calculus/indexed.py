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
from ..indexed import name_of
from . import bound

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route


def _alone(variable: Variable) -> tuple[Variable]:
    """The variable as coordinates. One entry of an array is refused, even if it is the only one."""
    if variable.entry and not variable.origin.value:
        raise NoClosedForm("a variable that is one entry of an array")
    return (variable,)


def diff(route: Route, node: Node[Variable]) -> Indexed:
    return route.derivative(node.args[0], _alone(node.data))


def partials(route: Route, node: Node) -> Indexed:
    found = route.derivative(node.args[0], tree.variables(node.args[1]))
    return Indexed((*found.axes, *map(route.algebra.index, route.shape(node.shape[len(found.axes) :]))), found.entry)


def jacobian(route: Route, node: Node) -> Indexed:
    found = route.derivative(node.args[0], node.args[0].coords)
    return Indexed((*found.axes, route.algebra.index(ONE))[:2], found.entry)


def at(route: Route, node: Node) -> Indexed:
    """The entries of a vector are bound as one vector, so the body may have no other entry of it."""
    values: dict[str, Indexed] = {}
    vectors: dict[str, dict[int, Node]] = {}
    for variable, value in zip(node.bound, node.args[1:], strict=True):
        if len(variable.entry) == 1 and not variable.origin.value:
            vectors.setdefault(variable.name, {})[variable.entry[0]] = value
        else:
            values[route.name(_alone(variable))] = route(value)
    if any(name_of(own) in vectors and own not in node.bound for own in node.args[0].free):
        raise NoClosedForm("a variable that is one entry of an array")
    arrays = {own: name for own, name in route.arrays.items() if name not in vectors}
    for name, entries in vectors.items():
        items = [entries.get(k, tree.number(0)) for k in range(max(entries) + 1)]
        source = items[0].args[0] if items[0].op is tree.INDEX else None
        values[name] = route(source if source and tree.entries(source) == items else tree.array(items))
        arrays[tree.symbols(name, (len(items),))] = name
    return route.bind(values, arrays=arrays)(node.args[0])


def integrate(route: Route, node: Node[bool]) -> Indexed:
    def of_body(body: Closed, x: Term) -> Closed:
        start, end = (None if tree.infinite(own) else route.scalar(own) for own in node.args[1:])
        return integrals.integrate(body, x, start, end, node.data, route.knowledge.ask)

    return bound.closed_form(route, node, of_body)
