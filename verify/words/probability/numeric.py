"""Expectations on the numeric route, from their definitions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch

from ....numeric.jets.taylor import Jet, Unsupported, void
from ...model.tree import Node
from ..topic import meaning_of
from . import gaussians

if TYPE_CHECKING:
    from ..numeric import Scope

_MOST_NODES, _MOST_NESTED = 2500, 3


def by_definition(scope: Scope, node: Node) -> Jet:
    formula = meaning_of(node).formula
    assert formula
    return scope(formula(node))


def integrable(scope: Scope, node: Node) -> Jet:
    return void(scope(node.args[0]), ~scope(node.args[1]).value.isfinite())


def gaussian_mean(scope: Scope, node: Node) -> Jet:
    """By the Gauss–Hermite rule that is exact for a polynomial, and otherwise by adaptive quadrature."""
    degree, size = gaussians.polynomial_degree(node), len(node.bound)
    if size > _MOST_NESTED if degree is None else (degree // 2 + 1) ** size * scope.rows > 200 * _MOST_NODES:
        raise Unsupported(f"an expectation in {size} dimensions takes too many points")
    if degree is None:
        return scope(gaussians.definition(node))
    points, weights = (
        torch.from_numpy(own).to(scope.run.device) for own in np.polynomial.hermite_e.hermegauss(degree // 2 + 1)
    )
    grid = torch.cartesian_prod(*[torch.arange(len(points), device=points.device)] * size).reshape(-1, size)
    wide = scope.selected(torch.arange(scope.rows, device=points.device).repeat(len(grid)))
    places = {
        str(name): Jet.constant(points[grid[:, k]].repeat_interleave(scope.rows)) for k, name in enumerate(node.bound)
    }
    values, shares = wide.bind(places)(gaussians.standardised(node)), (weights / weights.sum())[grid].prod(1)

    def averaged(c: torch.Tensor) -> torch.Tensor:
        by_node = c.expand(len(c), wide.rows, *node.shape).unflatten(1, (len(grid), scope.rows))
        return torch.einsum("m,km...->k...", shares, by_node)

    return values.map(averaged)
