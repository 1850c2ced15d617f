"""The rules of the words for flows, and for networks read as geometry."""

from __future__ import annotations

import itertools
from fractions import Fraction

from ..model import tree
from ..model.tree import Node, make
from .arguments import Arguments
from .geometry_rules import output_metric, pulled_back
from .rules import free_after, jacobian_of, map_of

_MOST_LAYERS = 1000


def _timed(a: Arguments, *names: str) -> list[Node]:
    f, times = a.of_kind("f", "field"), [a.scalar(name) for name in names]
    shared = sorted((f.free - set(f.coords)) & frozenset().union(*(time.free for time in times)))
    if shared and f.time is None:
        raise a.error(
            "f",
            f"the field mentions {shared[0]}, and so do the flow's times, which is ambiguous: add time={shared[0]} to the "
            f"field if it changes with time, or time= with an unused name if {shared[0]} is a fixed parameter",
        )
    return [f, *times]


def _flow(f: Node, start: Node, end: Node) -> Node:
    free = (f.free - {f.time}) | start.free | end.free
    return make("flow", [f, start, end], f.shape, kind="map", coords=f.coords, free=free)


def _frozen(f: Node, time: Node) -> Node:
    return tree.at(f, {f.time: time}) if f.time else f


def flow(a: Arguments) -> Node:
    return _flow(*_timed(a, "t0", "t1"))


def layers(a: Arguments) -> Node:
    f, start, end = _timed(a, "t0", "t1")
    count = a.count("n", _MOST_LAYERS)
    step = tree.mul(tree.number(Fraction(1, count)), tree.add(end, tree.negative(start)))
    state = tree.array([tree.symbol(name) for name in f.coords])
    times = [tree.add(start, tree.mul(tree.number(k), step)) for k in range(count)]
    return tree.array([map_of(f.coords, tree.add(state, tree.mul(step, _frozen(f, time)))) for time in times])


def steps(a: Arguments) -> Node:
    f, start, end = _timed(a, "t0", "t1")
    count, span = a.count("n", _MOST_LAYERS), tree.add(end, tree.negative(start))
    times = [tree.add(start, tree.mul(tree.number(Fraction(k, count)), span)) for k in range(count + 1)]
    return tree.array([_flow(f, *pair) for pair in itertools.pairwise(times)])


def flow_metric(a: Arguments) -> Node:
    f, start, end = _timed(a, "t", "T")
    return pulled_back(_flow(f, start, end), output_metric(a, "output", f.shape[0]))


def network_ricci(a: Arguments) -> Node:
    g, reading = flow_metric(a), a.choice("reading", "tensor", "matrix", "lie")
    if "step" not in a:
        f, now = _timed(a, "t")
        return make("network_ricci", [g, _frozen(f, now)], g.shape, reading, axes=g.coords, slots="dd")
    if reading == "lie":
        raise a.error("step", "the 'lie' reading is a limit, and takes no step")
    f, now, step = _timed(a, "t", "step")
    before = tree.add(now, tree.negative(step))
    origin = dict(zip(f.coords, tree.entries(_flow(f, now, before)), strict=True))
    return make(
        "network_ricci",
        [g, tree.at(jacobian_of(_flow(f, before, now)), origin), step],
        g.shape,
        reading,
        axes=g.coords,
        slots="dd",
    )


def _layered(a: Arguments, maps: list[Node], data: object = None) -> Node:
    """The arguments are the output metric and each layer's Jacobian, which holds the layer."""
    output = output_metric(a, "output", maps[-1].shape[0])
    free = frozenset().union(*(part.free - set(part.coords) for part in (*maps, output)))
    coords = maps[0].coords
    kind = "metric" if a.word == "layer_metric" else "array"
    args = [output, *map(jacobian_of, maps)]
    return make(
        a.word,
        args,
        (len(coords),) * 2,
        data,
        kind=kind,
        coords=coords if kind == "metric" else (),
        free=free | set(coords),
    )


def layer_metric(a: Arguments) -> Node:
    return _layered(a, a.layers("layers"))


def exp_metric(a: Arguments) -> Node:
    sign = -1 if a.choice("direction", "printed", "forward") == "printed" else 1
    options = a.choice("reading", "tensor", "matrix"), sign, a.choice("combine", "exp", "product")
    source = a.node("source")
    if source.op == "flow":
        output = output_metric(a, "output", source.shape[0])
        args = [output, source, jacobian_of(source.args[0])]
        return make("exp_metric", args, output.shape, options, free=free_after(output, source))
    maps = a.layers("source")
    if any(layer.shape[0] != len(layer.coords) for layer in maps):
        raise a.error("source", "exp_metric needs layers that keep the dimension: the shapes differ")
    return _layered(a, maps, options)
