"""Homogeneous spaces on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from ....numeric import homogeneous
from ....numeric.jets import taylor as jets
from ....numeric.jets.taylor import Jet
from ...model import tree
from ...model.tree import Node

if TYPE_CHECKING:
    from ..numeric import Scope


def homogeneous_ricci(scope: Scope, node: Node) -> Jet:
    return homogeneous.ricci(*map(scope, node.args))


def ricci_flow(scope: Scope, node: Node) -> Jet:
    algebra, start = scope(node.args[0]), scope(node.args[1])
    signature = torch.linalg.eigvalsh(start.value.nan_to_num(0.0)).sign()

    def rate(time: Jet, g: Jet) -> Jet:
        """A sphere shrinks at a steady rate, and a solver would pass through its extinction unawares."""
        past = (torch.linalg.eigvalsh(g.value.nan_to_num(0.0, 0.0, 0.0)).sign() != signature).any(1)
        return jets.void(homogeneous.ricci(algebra, (g + g.T) * 0.5) * -2.0, past)

    return scope.solve(tree.number(0), node.args[2], rate, start)


def extinction_time(scope: Scope, node: Node) -> Jet:
    algebra, g = map(scope, node.args)
    if jets.common([algebra, g]).order:
        raise jets.Unsupported("an extinction time cannot be differentiated")
    tolerance = max(scope.run.solver.tolerance, 1e-13)
    found = Jet.constant(homogeneous.extinction_times(algebra.value, g.value, tolerance).to(scope.run.device))
    return scope.run.noise(found, 10 * tolerance) if scope.run.noise else found


def soliton(scope: Scope, node: Node) -> Jet:
    constant, derivation = homogeneous.soliton(*map(scope, node.args))
    return derivation if node.shape else constant


def derivation_defect(scope: Scope, node: Node) -> Jet:
    return homogeneous.derivation_defect(*map(scope, node.args))
