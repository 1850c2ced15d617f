"""Calculus on the exact route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.calculus import flows, integrals
from ....symbolic.core import derivatives, terms
from ....symbolic.core.conditions import Closed, Path
from ....symbolic.core.terms import Array, Substitution, Term
from ...model.operations import Variable
from ...model.tree import Node, infinite, variables

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def diff(route: Route, node: Node[Variable]) -> Array:
    return derivatives.gradient(route.smooth(node.args[0], [node.data]), [node.data])[..., 0]


def _body(route: Route, node: Node) -> tuple[Closed, Term]:
    """The body in a variable of its own, since the ends may mention the symbol that it binds."""
    parts = [route.closed(arg) for arg in node.args if not infinite(arg)]
    used = [item for part in parts for item in (*part.value.flat, *(c.term for c in part.conditions))]
    variable = next(terms.unused(node.bound[0], used))
    return parts[0].substituted(Substitution({node.bound[0]: variable})), variable


def integrate(route: Route, node: Node[bool]) -> Array:
    start, end = (None if infinite(own) else route.scalar(own) for own in node.args[1:])
    return route.solved(integrals.integrate(*_body(route, node), start, end, node.data, route.ask))


def prodint(route: Route, node: Node[str]) -> Array:
    body, variable = _body(route, node)
    path = Path(variable, route.scalar(node.args[1]), route.scalar(node.args[2]))
    route.need(path.throughout(body.conditions))
    return route.solved(flows.prodint(body.value, path, node.data, route.ask))


def at(route: Route, node: Node) -> Array:
    return route.at(node.args[0], node.bound, [route.scalar(arg) for arg in node.args[1:]])


def partials(route: Route, node: Node) -> Array:
    names = variables(node.args[1])
    return derivatives.gradient(route.smooth(node.args[0], names), names).reshape(node.shape)


def jacobian(route: Route, node: Node) -> Array:
    m = node.args[0]
    return derivatives.gradient(route.smooth(m, m.coords), m.coords)
