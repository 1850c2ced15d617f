"""Spaces on the numeric route, from the geodesic equation."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ....numeric.geometry import spaces
from ....numeric.geometry.geodesics import Geodesics, Manifold
from ....numeric.geometry.tensors import Geometry
from ....numeric.jets.taylor import Jet, concatenate, einsum, stack, void
from ....numeric.solvers import features
from ...model.tree import Node
from .operands import operands

if TYPE_CHECKING:
    from ..numeric import Scope

_OFF = 1000
"""A point is off its space if it misses by this many times the solver's tolerance. No smaller gap is ever counted."""


def on_space(scope: Scope, node: Node[str]) -> Jet:
    given, solver = operands(node), scope.run.solver
    space = spaces.NAMED[given.space]
    points, vectors = [*map(scope, given.points)], [*map(scope, given.vectors)]
    parameters = stack([*map(scope, given.parameters)]) if given.parameters else scope.constant([])
    found = getattr(Geodesics(space, parameters, solver), node.op.name)(*points, *vectors)
    for x in points:
        found = void(found, ~space.contains(parameters, x, _OFF * solver.tolerance))
    for v in vectors:
        found = void(found, ~space.is_tangent(points[0], v, _OFF * solver.tolerance))
    return found if node.op.name == "inner" else scope.solved(found)


@dataclass(frozen=True)
class _Chart(Manifold):
    """The metric `g` of a claim. `names` are the other variables in it, whose values are the parameters."""

    scope: Scope
    g: Node
    names: list[str]

    def _at(self, parameters: Jet, x: Jet) -> Scope:
        return self.scope.at(self.names, parameters).at(self.g.coords, x)

    def inner(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        return u @ self._at(parameters, x)(self.g) @ v

    def connection(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        moving = self.names if parameters.basis.variables else []
        state = concatenate([x, parameters]) if moving else x
        near = self._at(parameters, x).at([*self.g.coords, *moving], Jet.seed(state.value, state.basis.order + 1))
        return einsum("kij,i,j->k", Geometry(near(self.g)).christoffel.of(state), u, v)

    def selected(self, rows: Tensor) -> Manifold:
        return replace(self, scope=self.scope.selected(rows))


def by_shooting(scope: Scope, node: Node[str]) -> Jet:
    g, *given = node.args
    names: list[str] = [*sorted(g.free - set(g.coords))]
    parameters = (scope.state(names) if names else scope.constant([])).map(lambda c: c.expand(-1, scope.rows, -1))
    plain = scope.selected(torch.arange(scope.rows, device=scope.run.device))
    plain.run = replace(scope.run, noise=None)  # Newton's method would chase it
    geodesics = Geodesics(_Chart(plain, g, names), parameters, scope.run.solver, may_overshoot=True)
    values = [*map(scope, given)]
    with features.sampling(False):
        found = getattr(geodesics, node.data)(*values)
    return scope.solved(found)
