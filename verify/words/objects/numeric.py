"""Metrics, maps and fields on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor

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


def off_kinks(scope: Scope, coordinates: Tensor) -> Tensor:
    """A repeat moves even a zero, so that the repeats differ on a kink."""
    return scope.rounded(Jet.constant(coordinates)).value


def network(scope: Scope, node: Node[Network]) -> Jet:
    drawn = scope.weights.get(node.data.name)
    inputs = array(scope, node)
    if not features.is_inside():
        size, inputs = len(node.coords), inputs.map(torch.clone)
        inputs.coefficients[0, :, :size] = off_kinks(scope, inputs.value[:, :size])
    scope.run.work[0] += inputs.coefficients[..., 0].numel() * models.entries(node.data, scope.run.device)
    return models.evaluate(node.data, inputs, drawn, scope.rounded, scope.run.disturbance)
