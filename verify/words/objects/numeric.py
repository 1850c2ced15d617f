"""Metrics, maps and fields on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from ....numeric.jets.taylor import Jet
from ....numeric.solvers import features
from ...model.suite import Network
from ...model.tree import Node
from ..arrays.numeric import array, whole
from . import models

if TYPE_CHECKING:
    from ..numeric import Scope


def components(scope: Scope, node: Node) -> Jet:
    return scope(node.args[0])


def compose(scope: Scope, node: Node) -> Jet:
    outer, inner = node.args
    return scope.at(outer.coords, whole(scope(inner)))(outer)


def network(scope: Scope, node: Node[Network]) -> Jet:
    drawn = scope.weights.get(node.data.name)
    inputs = array(scope, node)
    if not features.is_inside():  # even a zero is moved off a kink, so that the repeats differ there
        size, inputs = len(node.coords), inputs.map(torch.clone)
        inputs.coefficients[0, :, :size] = scope.rounded(Jet.constant(inputs.value[:, :size])).value
    scope.run.work[0] += inputs.coefficients[..., 0].numel() * models.entries(node.data, scope.run.device)
    return models.evaluate(node.data, inputs, drawn, scope.rounded, scope.run.disturbance)
