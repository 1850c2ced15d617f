"""Homogeneous spaces on the exact route."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....symbolic.core import terms
from ....symbolic.core.conditions import Condition
from ....symbolic.core.terms import ONE, Array, Term
from ....symbolic.geometry import homogeneous
from ...model.tree import Node
from ..objects.exact import metric_laws
from ..topic import Laws

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def homogeneous_ricci(route: Route, node: Node) -> Array:
    return route.take(homogeneous.ricci(*map(route, node.args)))


def ricci_flow(route: Route, node: Node) -> Array:
    algebra, g, time = node.args
    return route.solved(homogeneous.ricci_flow(route(algebra), route(g), route.scalar(time), route.ask))


def extinction_time(route: Route, node: Node) -> Term:
    algebra, g = map(route, node.args)
    homogeneous.ricci_flow(algebra, g, terms.ZERO, route.ask)  # only a checked flow tells when it ends
    constant, derivation = homogeneous.soliton(algebra, g, route.ask)
    route.need([*derivation.conditions, Condition(constant, ">")])
    return 1 / (2 * constant)


def soliton(route: Route, node: Node) -> Array | Term:
    constant, derivation = homogeneous.soliton(route(node.args[0]), route(node.args[1]), route.ask)
    route.need(derivation.conditions)
    return derivation.value if node.shape else constant


def derivation_defect(route: Route, node: Node) -> Array:
    return homogeneous.derivation_defect(*map(route, node.args))


def algebra_laws(values: Sequence[Array]) -> Laws:
    return Laws({"the brackets break the Jacobi identity": homogeneous.jacobi(values[0])}, ONE)


def invariant_metric_laws(values: Sequence[Array]) -> Laws:
    plain = metric_laws(values)
    return Laws({**plain.zeros, **homogeneous.isotropy(values[0], values[1])}, plain.determinant)
