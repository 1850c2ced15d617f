"""Expectations on the numeric route, from their definitions."""

from __future__ import annotations

import collections
import functools
import itertools
import math
from typing import TYPE_CHECKING

import numpy as np
import torch

from ....numeric.jets.taylor import Jet, Unsupported, broken, void
from ...model.tree import Node
from ..topic import meaning_of
from . import dirichlet, gaussians

if TYPE_CHECKING:
    from ..numeric import Scope

_MOST_ENTRIES, _MOST_NESTED = 5 * 10**6, 3


def by_definition(scope: Scope, node: Node) -> Jet:
    formula = meaning_of(node).formula
    assert formula
    return scope(formula(node))


def integrable(scope: Scope, node: Node) -> Jet:
    return void(scope(node.args[0]), ~scope(node.args[1]).value.isfinite())


def dirichlet_mean(scope: Scope, node: Node) -> Jet:
    if len(node.bound) > _MOST_NESTED + 1:
        raise Unsupported(f"an expectation in {len(node.bound)} dimensions takes too many points")
    return scope(dirichlet.definition(node))


@functools.lru_cache(16)
def _sparse_grid(size: int, level: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Points and weights of Smolyak's rule from Gauss–Hermite rules. It is exact up to the degree 2·level + 1."""
    rules = [[*zip(*np.polynomial.hermite_e.hermegauss(k + 1), strict=True)] for k in range(level + 1)]
    points, weights = [], []
    for used in range(max(0, level - size + 1), level + 1):
        factor = (-1) ** (level - used) * math.comb(size - 1, level - used)
        for axes in map(collections.Counter, itertools.combinations_with_replacement(range(size), used)):
            for nodes in itertools.product(*(rules[count] for count in axes.values())):
                points.append(point := np.zeros(size))
                point[[*axes]] = [place for place, _ in nodes]
                weights.append(factor * math.prod(weight / math.sqrt(math.tau) for _, weight in nodes))
    return torch.from_numpy(np.array(points)), torch.tensor(weights, dtype=torch.float64)


def gaussian_mean(scope: Scope, node: Node) -> Jet:
    """By a rule that is exact for a polynomial, and otherwise by adaptive quadrature."""
    degree, size = gaussians.polynomial_degree(node), len(node.bound)
    count = math.comb(2 * size + (degree or 0) // 2, 2 * size) * scope.rows  # at least the points of the rule
    if size > _MOST_NESTED if degree is None else count * (size + math.prod(node.shape)) > _MOST_ENTRIES:
        raise Unsupported(f"an expectation in {size} dimensions takes too many points")
    if degree is None:
        return scope(gaussians.definition(node))
    grid, shares = (own.to(scope.run.device) for own in _sparse_grid(size, degree // 2))
    wide = scope.repeated(len(grid))
    places = {str(name): Jet.constant(grid[:, k].repeat_interleave(scope.rows)) for k, name in enumerate(node.bound)}
    values = wide.bind(places)(gaussians.standardised(node))

    def averaged(c: torch.Tensor) -> torch.Tensor:
        by_node = c.expand(len(c), wide.rows, *node.shape).unflatten(1, (len(grid), scope.rows))
        return torch.einsum("m,km...->k...", shares, by_node)

    found = values.map(averaged)
    for parameter in node.args[1:]:  # the body need not use them
        found = void(found, broken(scope(parameter)))
    return found
