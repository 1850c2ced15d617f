"""What only the audit of neural ODEs as Ricci flows needs: its suites, its words and its experiments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ...model import places, tree
from ...model.operations import Binding, Error, Method, Smoothness, Traits
from ...model.suite import EXPERIMENT, Experiment
from ...model.tree import Coords, Node, is_a, make
from ...words.arguments import Arguments
from ...words.calculus import jacobian_of
from ...words.flows import FLOW, flow_call, flow_of, frozen, time_of, timed
from ...words.geometry import FIRST_ORDER, output_items, output_metric, pulled_back
from ...words.measurements import MEASURED
from ...words.topic import Call, Deferred, Example, Item, Meaning, Topic, Word, call, operation, with_coords
from . import exact

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)

STATISTICS = (
    "error_rate", "training_error_rate", "success", "correlation", "strain", "final_strain", "final_share", "flatness",
    "sphere_error",
)  # fmt: skip


class Exponential(NamedTuple):
    """The options of exp_metric."""

    reading: str
    sign: int
    combine: str


class Statistic(NamedTuple):
    experiment: Experiment
    name: str


def _through_layers(node: Node) -> Iterator[Binding]:
    """Each layer at its own input, and the output metric at the end. The arguments are that metric and the layers' Jacobians."""
    output, *slopes = node.args
    state = tree.vector(slopes[0].args[0].coords)
    for slope in slopes:
        layer = slope.args[0]
        yield places.at_image(layer, state)
        state = tree.at(layer, tree.assigned(layer.coords, state))
    yield places.at_image(output, state)


def _layered_call(node: Node, *options: Item) -> Call:
    layers = [tuple(with_coords(slope.args[0])) for slope in node.args[1:]]
    return call(node, layers, *options, *output_items(node.args[0]))


_FORMULA = Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING, binds=None, differentiates=None)
_LAYERED = replace(_FORMULA, binds=_through_layers)
NETWORK_RICCI = operation(
    "network_ricci", __name__, FIRST_ORDER,
    Meaning(exact.network_ricci, numeric.network_ricci, lambda x: call(x, *with_coords(x.args[0]), x.args[1], x.data)),
)  # fmt: skip
STEPPED_NETWORK_RICCI = operation(
    "stepped_network_ricci", __name__, _FORMULA,
    Meaning(exact.stepped_network_ricci, numeric.stepped_network_ricci, lambda x: call(x, *x.args, x.data)),
)  # fmt: skip
LAYER_METRIC = operation(
    "layer_metric", __name__, _LAYERED,
    Meaning(exact.layer_metric, numeric.layer_metric, _layered_call,
            length=lambda *_: 4, general=exact.general_layer_metric, adds_jacobians=True),
)  # fmt: skip
EXP_METRIC = operation(
    "exp_metric", __name__, _LAYERED,
    Meaning(exact.exp_metric, numeric.exp_metric, lambda x: _layered_call(x, *x.data), adds_jacobians=True),
)  # fmt: skip
FLOW_EXP_METRIC = operation(
    "flow_exp_metric", __name__, replace(_FORMULA, method=Method.FLOW, binds=lambda x: [places.at_image(*x.args[:2])]),
    Meaning(exact.flow_exp_metric, numeric.flow_exp_metric,
            lambda x: flow_call(x.op.name, x.args[1], *x.data, *output_items(x.args[0])), adds_jacobians=True),
)  # fmt: skip
STATISTIC = operation("statistic", __name__, MEASURED, Meaning(exact.statistic, numeric.statistic, lambda _: None))


def flow_metric(a: Arguments) -> Node:
    f, start, end = timed(a, "t", "T")
    return pulled_back(flow_of(f, start, end), output_metric(a, "output", f.shape[0]))


def network_ricci(a: Arguments) -> Node:
    g, reading = flow_metric(a), a.choice("reading", "tensor", "matrix", "lie")
    if "step" not in a:
        return make(NETWORK_RICCI, reading, [g, frozen(*timed(a, "t"))], g.shape, axes=g.coords, slots="dd")
    if reading == "lie":
        raise a.error("step", "the 'lie' reading is a limit, and takes no step")
    f, now, step = timed(a, "t", "step")
    before = tree.minus(now, step)
    slope = tree.at(jacobian_of(flow_of(f, before, now)), tree.assigned(f.coords, flow_of(f, now, before)))
    return make(STEPPED_NETWORK_RICCI, reading, [g, slope, step], g.shape, axes=g.coords, slots="dd")


def _layered(a: Arguments, maps: list[Node]) -> tuple[list[Node], list[Coords]]:
    """The arguments and their binders. Only the first layer's coordinates are free."""
    output = output_metric(a, "output", maps[-1].shape[0])
    return [output, *map(jacobian_of, maps)], [output.coords, (), *(layer.coords for layer in maps[1:])]


def layer_metric(a: Arguments) -> Node:
    maps = a.layers("layers")
    (args, binders), coords = _layered(a, maps), maps[0].coords
    return make(LAYER_METRIC, None, args, (len(coords),) * 2, binders=binders, kind="metric", coords=coords)


def exp_metric(a: Arguments) -> Node:
    sign = -1 if a.choice("direction", "printed", "forward") == "printed" else 1
    options = Exponential(a.choice("reading", "tensor", "matrix"), sign, a.choice("combine", "exp", "product"))
    source = a.node("source")
    if source.op is FLOW:
        output, f = output_metric(a, "output", source.shape[0]), source.args[0]
        binders = [output.coords, (), time_of(f)]
        return make(FLOW_EXP_METRIC, options, [output, source, jacobian_of(f)], output.shape, binders=binders)
    maps = a.layers("source")
    if any(layer.shape[0] != len(layer.coords) for layer in maps):
        raise a.error("source", "exp_metric needs layers that keep the dimension: the shapes differ")
    args, binders = _layered(a, maps)
    return make(EXP_METRIC, options, args, maps[0].shape * 2, binders=binders)


def statistic(a: Arguments) -> Node:
    node = a.node("experiment")
    if not is_a(node, EXPERIMENT):
        raise a.error("experiment", "statistic needs a name from [experiments] here")
    seeds = int(dict(node.data.settings)["seeds"])
    return make(STATISTIC, Statistic(node.data, a.choice("name", *STATISTICS)), shape=(seeds,))


TOPICS = [Topic("Networks as geometry", __name__, [
    Word("flow_metric(f, t, T, output=)", flow_metric, "g(t) = pullback(flow(f, t, T), output)",
         Example("flow_metric(shear, 0, t)", "[[1, t], [t, 1 + t^2]]", "[[1 + t^2, t], [t, 1]]")),
    Word("network_ricci(f, t, T, output=, reading='tensor', step=)", network_ricci, "P = −(JJ − I)g/2δt, in the limit or with δt = step",
         Example("network_ricci(shear, 1, 1, step=p)", "[[0, -1/2], [-1/2, -p/2]]", "[[0, -1/2], [-1/2, 0]]")),
    Word("layer_metric(layers, output=)", layer_metric, "J₁ᵀ…Jₙᵀ g Jₙ…J₁, where the first layer acts first",
         Example("layer_metric(two, output=round)", "pullback(compose(two[1], two[0]), round)", "round")),
    Word("exp_metric(source, output=, reading='tensor', direction='printed', combine='exp')", exp_metric, "g(T) exp ∫(JJ − I)/δt, over a list of layers or along a flow",
         Example("exp_metric(flow(bend, t, 1), output=round, direction='forward', combine='product')", "flow_metric(bend, t, 1, output=round)", "flow_metric(bend, t, 1)")),
]), Topic("Measurements", __name__, [
    Word("statistic(experiment, name)", statistic, "A statistic of a training experiment, as a vector over its seeds",
         Example("mean(statistic(easy, 'error_rate'))", "0", "1/2")),
])]  # fmt: skip
