"""Networks as geometry on the exact route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....symbolic.core import derivatives, terms
from ....symbolic.core.conditions import Condition
from ....symbolic.core.terms import Array, NoClosedForm
from ....symbolic.geometry import networks
from ....symbolic.geometry import tensors as geometry
from ...model.tree import Node

if TYPE_CHECKING:
    from ...words.exact import ExactRoute as Route
    from ...words.general import GeneralRoute
    from . import Exponential


def network_ricci(route: Route, node: Node[str]) -> Array:
    g, f = node.args
    return networks.network_ricci(route.smooth(f, g.coords), route.smooth(g, g.coords), g.coords, node.data)


def stepped_network_ricci(route: Route, node: Node[str]) -> Array:
    g, slope, step = node.args
    route.need([Condition(route.scalar(step), "!=")])
    return networks.stepped_network_ricci(route(slope), route(g), route.scalar(step), node.data)


def _through_layers(route: Route, node: Node) -> tuple[list[Array], Array]:
    """Each layer's Jacobian at its own input, and the output metric at the end point."""
    output, *slopes = node.args
    state = terms.array([terms.symbol(str(name)) for name in slopes[0].args[0].coords])
    found = []
    for slope in slopes:
        layer = slope.args[0]
        found.append(route.at(slope, layer.coords, state))
        state = route.at(layer, layer.coords, state)
    return found, route.at(output, output.coords, state)


def layer_metric(route: Route, node: Node) -> Array:
    return networks.layer_metric(*_through_layers(route, node))


def general_layer_metric(route: GeneralRoute, node: Node) -> Array:
    """By the chain rule, it is the pullback by the layers' composition."""
    output = node.args[0]
    image = route.unspecified(node, output.shape[0])
    return geometry.congruence(derivatives.gradient(image, node.coords), route.at(output, output.coords, image))


def exp_metric(route: Route, node: Node[Exponential]) -> Array:
    slopes, end = _through_layers(route, node)
    return route.solved(networks.layered_exp_metric(slopes, end, *node.data, route.ask))


def flow_exp_metric(route: Route, node: Node[Exponential]) -> Array:
    output, source, slope = node.args
    end = route.at(output, output.coords, route(source))
    field, path = route.trajectory(source)
    rate = route.closed(slope).substituted(field.at(path.state, path.path.variable))
    route.need(path.path.throughout(rate.conditions))
    return route.solved(networks.continuous_exp_metric(rate.value, path.path, end, *node.data, route.ask))


def statistic(route: Route, node: Node) -> Array:
    raise NoClosedForm("an experiment")
