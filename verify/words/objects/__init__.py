"""Metrics, maps and fields: arrays with coordinates. A network is a map or a field."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...model import places, tree
from ...model.errors import InputError
from ...model.operations import Binding, Error, Method, Operation, Smoothness, Traits
from ...model.suite import NETWORK
from ...model.tree import Coords, Node, dimension, make
from ..arguments import LARGEST_DIMENSION, Arguments
from ..topic import Deferred, Example, Meaning, Topic, Word, call, define, operation, with_coords
from . import exact, line_elements

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


@dataclass(frozen=True)
class Chart:
    """A named metric is that space's only where `inside` is positive."""

    inside: Node
    text: str


def _components(node: Node) -> Node:
    return node.args[0]


def _at_inner(node: Node) -> Node:
    return tree.at(node.args[0], tree.assigned(node.args[0].coords, node.args[1]))


def _composed(node: Node) -> list[Binding]:
    return [places.at_image(*node.args)]


COPY = Traits(Method.FORMULA, Smoothness.SMOOTH, Error.NONE, binds=None, differentiates=None)
COMPONENTS = Meaning[object](exact.components, numeric.components, _components, formula=_components)
METRIC = Operation[Chart | None]("metric", __name__, replace(COPY, error=Error.OPERANDS))
define(
    METRIC,
    Meaning[Chart | None](
        exact.components, numeric.components, _components, formula=_components, laws=exact.metric_laws
    ),
)
MAP, FIELD = (operation(name, __name__, COPY, COMPONENTS) for name in ("map", "field"))
COMPOSE = operation(
    "compose", __name__, replace(COPY, binds=_composed),
    Meaning(exact.compose, numeric.compose, lambda x: call(x, *with_coords(x.args[0]), x.args[1]), formula=_at_inner),
)  # fmt: skip
define(NETWORK, Meaning(exact.network, numeric.network, general=exact.general_network))


def metric(a: Arguments) -> Node:
    coords = a.symbols("coords", LARGEST_DIMENSION)
    g = a.value("g", frozenset((f"d{name}", line_elements.differential(name)) for name in coords if not name.shape))
    if not g.shape:
        try:
            g = line_elements.matrix(g, coords)
        except InputError as error:
            raise a.error("g", error.message) from None
    if line_elements.has_differentials(g):
        raise a.error("g", "a metric is a matrix or a quadratic line element, not a matrix of differentials")
    if g.shape != (size := dimension(coords),) * 2:
        raise a.error("g", f"{size} coordinates need a matrix of shape {[size] * 2}, not {g.describe()}")
    return make(METRIC, None, [g], g.shape, kind="metric", coords=coords)


def map_of(coords: Coords, components: Node) -> Node:
    return make(MAP, None, [components], components.shape, kind="map", coords=coords)


def field(a: Arguments) -> Node:
    coords = a.symbols("coords")
    time, bound = a.variable("time") if "time" in a else (None, frozenset())
    if time in coords:
        raise a.error("time", f"{time} cannot be both a coordinate and the time")
    components = a.vector("components", dimension(coords), bound)
    a.unsubscripted("components", components, [time] if time else [])
    return make(FIELD, None, [components], components.shape, kind="field", coords=coords, time=time)


def compose(a: Arguments) -> Node:
    *outers, result = [a.of_kind(part, "map") for part in a.with_rest("outer", "inner")]
    for outer in reversed(outers):
        if dimension(outer.coords) != result.shape[0]:
            message = f"the inner map has {result.shape[0]} outputs and the outer has {dimension(outer.coords)} inputs"
            raise InputError(f"{message}: the shapes differ")
        result = make(
            COMPOSE, None, [outer, result], outer.shape, binders=[outer.coords], kind="map", coords=result.coords
        )
    return result


TOPIC = Topic("Objects", __name__, [
    Word("metric(coords, g)", metric, "A metric, from a symmetric matrix or a line element",
         Example("metric([x, y], (dx + x*dy)^2 + dy^2)[0, 1]", "x", "2*x")),
    Word("map(coords, components)", lambda a: map_of(a.symbols("coords"), a.vector("components")), "A smooth map",
         Example("map([x, y], [y, x*y])[1]", "x*y", "y")),
    Word("field(coords, components, time=)", field, "A vector field; autonomous without time=",
         Example("flow(field([x], [r], time=r), 0, t)[0]", "x + t^2/2", "x + t^2")),
    Word("compose(outer, inner, *more)", compose, "The map outer ∘ inner; the last one acts first",
         Example("compose(map([x], [x^2]), map([y], [y + 1]))[0]", "(y + 1)^2", "y^2 + 1")),
])  # fmt: skip
