"""The maps of any metric, at points that are given by their coordinates."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, NoReturn

from ....symbolic.core.terms import NoClosedForm
from ...model import tree
from ...model.operations import Binding, Error, Method, Origin, Smoothness, Traits, Variable
from ...model.tree import Node, make
from ..arrays import matmul
from ..flows import flow_of
from ..geometry import GEODESIC
from ..objects import FIELD
from ..topic import Deferred, Meaning, operation

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__package__)


def _along_the_geodesic(node: Node) -> list[Binding]:
    """Its ends are the points of it that are known."""
    g, *ends = node.args[:3]
    return [*(Binding(g, tree.assigned(g.coords, end)) for end in ends), Binding(g, dict.fromkeys(g.coords))]


def _no_closed_form(_: object, node: Node[str]) -> NoReturn:
    raise NoClosedForm(f"{node.data} on a metric that is not one of the spaces")


BY_SHOOTING = operation(
    "by_shooting", __name__,
    Traits(Method.SHOOTING, Smoothness.UNKNOWN, Error.ROUNDING, binds=_along_the_geodesic, differentiates=None),
    Meaning(_no_closed_form, numeric.by_shooting, lambda _: None),
)  # fmt: skip
"""Its data is a word that needs the geodesic between two points. The arguments are the metric, the points and any vector."""


def _exp_map(g: Node, x: Node, v: Node) -> Node:
    """The first half of the flow of the geodesic equation, whose state is a point and a velocity."""
    size = range(g.shape[0])
    velocity = tuple(Variable(f"velocity{k}", origin=Origin.VELOCITY) for k in size)
    acceleration = make(GEODESIC, None, [g, tree.vector(velocity)], x.shape, axes=g.coords)
    rates = tree.array([*map(tree.symbol, velocity), *tree.entries(acceleration)])
    field = make(FIELD, None, [rates], rates.shape, kind="field", coords=(*g.coords, *velocity))
    start = {**tree.assigned(g.coords, x), **tree.assigned(velocity, v)}
    end = tree.at(flow_of(field, tree.number(0), tree.number(1)), start)
    return tree.array([tree.index(end, (k,)) for k in size])


def on_metric(word: str, g: Node, *given: Node) -> Node:
    if word == "inner":
        x, u, v = given
        return functools.reduce(matmul, [u, tree.at(g, tree.assigned(g.coords, x)), v])
    if word == "exp_map":
        return _exp_map(g, *given)
    return make(BY_SHOOTING, word, [g, *given], () if word == "distance" else given[0].shape, binders=[g.coords])
