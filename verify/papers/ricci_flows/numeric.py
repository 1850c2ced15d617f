"""Networks as geometry on the numeric route."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from ....numeric.geometry import networks
from ....numeric.jets.taylor import Jet
from ...model.tree import Node

if TYPE_CHECKING:
    from ...words.numeric import Scope
    from . import Exponential, Statistic


def network_ricci(scope: Scope, node: Node[str]) -> Jet:
    g, f = node.args
    inner, back = scope.differentiating(g.coords, 1, node)
    return back(networks.network_ricci(inner(f), inner(g), node.data))


def stepped_network_ricci(scope: Scope, node: Node[str]) -> Jet:
    g, slope, step = node.args
    return networks.stepped_network_ricci(scope(slope), scope(g), scope(step), node.data)


def _through_layers(scope: Scope, node: Node) -> tuple[list[Jet], Jet]:
    output, *slopes = node.args
    state, found = scope.state(slopes[0].args[0].coords), []
    for slope in slopes:
        layer = slope.args[0]
        inner, back = scope.at(layer.coords, state).differentiating(layer.coords, 1, layer)
        found.append(back(inner(layer).gradient(len(layer.coords))))
        state = back(inner(layer))
    return found, scope.at(output.coords, state)(output)


def layer_metric(scope: Scope, node: Node) -> Jet:
    return networks.layer_metric(*_through_layers(scope, node))


def exp_metric(scope: Scope, node: Node[Exponential]) -> Jet:
    slopes, end = _through_layers(scope, node)
    return networks.layered_exp_metric(slopes, end, *node.data)


def flow_exp_metric(scope: Scope, node: Node[Exponential]) -> Jet:
    output, source, slope = node.args
    f, start, end = source.args

    def field(time: Jet, x: Jet) -> tuple[Jet, Jet]:
        here = scope.at(f.coords, x, f.time, time)
        return here(f), here(slope)

    def metric(x: Jet) -> Jet:
        return scope.at(output.coords, x)(output)

    solve = functools.partial(scope.solve, start, end)
    return networks.continuous_exp_metric(field, metric, scope.state(f.coords), solve, *node.data)


def statistic(scope: Scope, node: Node[Statistic]) -> Jet:
    from . import experiments

    return scope.constant(experiments.statistic(node.data.experiment.settings, node.data.name))
