"""Curvature and tensor calculus on the exact route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.algebra.minors import minors
from ....symbolic.core import derivatives
from ....symbolic.core.conditions import Condition
from ....symbolic.core.terms import Array, Term
from ....symbolic.geometry import tensors as geometry
from ...model.tree import Node

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def curvature(route: Route, node: Node) -> Array | Term:
    return getattr(route.geometry(node.args[0]), node.op.name)


def sectional(route: Route, node: Node) -> Term:
    g, u, v = node.args
    top, area = route.geometry(g).sectional(route(u), route(v))
    route.need([Condition(area, "!=")])
    return top / area


def pullback(route: Route, node: Node) -> Array:
    m, g = node.args
    image = route.smooth(m, m.coords)
    slopes = derivatives.gradient(image, m.coords)
    return geometry.congruence(slopes, route.at(g, g.coords, image) if g.coords else None)


def lie(route: Route, node: Node) -> Array:
    g, f = node.args
    return geometry.lie(route.smooth(f, g.coords), route.smooth(g, g.coords), g.coords)


def operator(route: Route, node: Node) -> Array | Term:
    g, operand = node.args
    return getattr(route.geometry(g), node.op.name)(route.smooth(operand, g.coords))


def covariant(route: Route, node: Node[str]) -> Array:
    g, tensor = node.args
    return route.geometry(g).covariant(route.smooth(tensor, g.coords), node.data)


def move_index(route: Route, node: Node[int]) -> Array | Term:
    return getattr(route.geometry(node.args[0]), node.op.name)(route(node.args[1]), node.data)


def geodesic(route: Route, node: Node) -> Array:
    return route.geometry(node.args[0]).geodesic(route(node.args[1]))


def change_coordinates(route: Route, node: Node[str]) -> Array:
    tensor, slope = map(route, node.args)
    route.need(Condition(block, "!=") for block in minors(slope).block_determinants)
    return geometry.changed_coordinates(tensor, node.data, slope)
