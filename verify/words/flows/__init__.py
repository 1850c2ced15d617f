"""The flow of a vector field, and its discretisations."""

from __future__ import annotations

import itertools
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from ...model import places, tree
from ...model.operations import Binding, Error, Method, Smoothness, Traits
from ...model.tree import Coords, Node, make
from ..arguments import Arguments
from ..objects import map_of
from ..topic import Call, Deferred, Example, Item, Meaning, Topic, Word, operation, with_coords
from . import exact

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)

_MOST_LAYERS = 1000


def _on_the_trajectory(node: Node) -> list[Binding]:
    """The start is the one point of it that is known."""
    f, start, _ = node.args
    running = places.along(node)
    return [
        Binding(f, dict.fromkeys(node.bound, start)),
        replace(running, values={**dict.fromkeys(f.coords), **running.values}),
    ]


def flow_call(function: str, flow: Node, *more: Item) -> Call:
    f, start, end = flow.args
    return Call(function, [*with_coords(f), start, end, *more], {"time": f.time} if f.time else {})


FLOW = operation(
    "flow", __name__, Traits(Method.FLOW, Smoothness.SMOOTH, Error.ROUNDING, binds=_on_the_trajectory, differentiates=None),
    Meaning(exact.flow, numeric.flow, lambda node: flow_call("flow", node)),
)  # fmt: skip


def timed(a: Arguments, *names: str) -> list[Node]:
    f, times = a.of_kind("f", "field"), [a.scalar(name) for name in names]
    shared = sorted((f.free - set(f.coords)) & frozenset().union(*(time.free for time in times)))
    if shared and f.time is None:
        raise a.error(
            "f",
            f"the field mentions {shared[0]}, and so do the flow's times, which is ambiguous: add time={shared[0]} to the "
            f"field if it changes with time, or time= with an unused name if {shared[0]} is a fixed parameter",
        )
    return [f, *times]


def time_of(f: Node) -> Coords:
    return (f.time,) if f.time else ()


def flow_of(f: Node, start: Node, end: Node) -> Node:
    return make(FLOW, None, [f, start, end], f.shape, binders=[time_of(f)], kind="map", coords=f.coords)


def frozen(f: Node, time: Node) -> Node:
    return tree.at(f, dict.fromkeys(time_of(f), time))


def layers(a: Arguments) -> Node:
    f, start, end = timed(a, "t0", "t1")
    count = a.count("n", _MOST_LAYERS)
    step = tree.mul(tree.number(Fraction(1, count)), tree.minus(end, start))
    state = tree.vector(f.coords)
    times = [tree.add(start, tree.mul(tree.number(k), step)) for k in range(count)]
    return tree.array([map_of(f.coords, tree.add(state, tree.mul(step, frozen(f, time)))) for time in times])


def steps(a: Arguments) -> Node:
    f, start, end = timed(a, "t0", "t1")
    count, span = a.count("n", _MOST_LAYERS), tree.minus(end, start)
    times = [tree.add(start, tree.mul(tree.number(Fraction(k, count)), span)) for k in range(count + 1)]
    return tree.array([flow_of(f, *pair) for pair in itertools.pairwise(times)])


TOPIC = Topic("Flows", __name__, [
    Word("flow(f, t0, t1)", lambda a: flow_of(*timed(a, "t0", "t1")), "The map from the state at t0 to the state at t1, while the trajectory exists",
         Example("flow(shear, t, 1)", "[x + (1 - t)*y, y]", "[x + t*y, y]")),
    Word("layers(f, t0, t1, n)", layers, "The list of n residual blocks x + δt·f, with f at the start of each interval",
         Example("layers(field([x], [r*x], time=r), 1, 2, 2)[1][0]", "7*x/4", "2*x")),
    Word("steps(f, t0, t1, n)", steps, "The list of the exact flows over n equal intervals",
         Example("steps(shear, 0, t, 2)[1]", "[x + t*y/2, y]", "[x + t*y, y]")),
])  # fmt: skip
