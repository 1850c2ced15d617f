"""Spaces on the numeric route, from the geodesic equation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....numeric.geometry import spaces
from ....numeric.geometry.geodesics import Geodesics
from ....numeric.jets.taylor import Jet, stack, void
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
