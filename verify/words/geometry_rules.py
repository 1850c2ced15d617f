"""The rules of the words for curvature and tensor calculus."""

from __future__ import annotations

from ..model import tree
from ..model.errors import InputError
from ..model.tree import Node, make
from .arguments import Arguments
from .rules import Rule, free_after, identity, jacobian_of


def tensor(slots: str) -> Rule:
    def rule(a: Arguments) -> Node:
        g = a.of_kind("g", "metric")
        return make(
            a.word, [g], g.shape[:1] * len(slots), axes=g.coords, slots=None if a.word == "christoffel" else slots
        )

    return rule


def _slots(a: Arguments, t: Node, coords: tuple[str, ...]) -> str:
    """Which indices of T are upper and which lower, as its word says or as the option does."""
    if t.axes not in ((), coords) or set(t.shape) - {len(coords)}:
        raise a.error(
            "T", f"this is not a tensor in the coordinates [{', '.join(coords)}]: its shape or coordinates differ"
        )
    slots = a.text("slots") if "slots" in a else t.slots if t.shape else ""
    if slots is None or len(slots) != len(t.shape) or set(slots) - set("ud"):
        raise a.error(
            "T",
            f"say which of its {len(t.shape)} indices are upper (u) and lower (d), as in slots='{('u' + 'd' * 9)[: len(t.shape)]}'",
        )
    return slots


def covariant(a: Arguments) -> Node:
    g, t = a.of_kind("g", "metric"), a.value("T")
    slots = _slots(a, a.varying("T", t, g.coords, bare=False), g.coords)
    return make("covariant", [g, t], t.shape + g.shape[:1], slots, axes=g.coords, slots=slots + "d")


def move_index(a: Arguments) -> Node:
    g, t, to = a.of_kind("g", "metric"), a.value("T"), "u" if a.word == "raise_index" else "d"
    slot = a.scalar("slot")
    if (
        slot.op != "number"
        or slot.data not in range(len(t.shape))
        or t.axes not in ((), g.coords)
        or set(t.shape) != {g.shape[0]}
    ):
        raise InputError(
            f"{a.word} needs a tensor in the metric's coordinates, and the position of one of its indices, from 0"
        )
    k = int(slot.data)
    known = t.slots or ({"u": "d", "d": "u"}[to] if len(t.shape) == 1 else None)
    if known and known[k] == to:
        raise a.error("slot", f"index {k} is {'an upper' if to == 'u' else 'a lower'} index already")
    return make(a.word, [g, t], t.shape, k, axes=g.coords, slots=known and known[:k] + to + known[k + 1 :])


def geodesic(a: Arguments) -> Node:
    g = a.of_kind("g", "metric")
    return make("geodesic", [g, a.vector("v", g.shape[0])], g.shape[:1], axes=g.coords)


def change_coordinates(a: Arguments) -> Node:
    t, m = a.value("T"), a.of_kind("m", "map")
    if not t.axes or not m.shape[0] == len(m.coords) == len(t.axes):
        raise InputError(
            "change_coordinates needs a metric, a field or a tensor of a metric, "
            "and a map that gives its coordinates in terms of as many new ones"
        )
    if t.kind == "metric":
        return pulled_back(m, t)
    there, slots = tree.at(t, dict(zip(t.axes, tree.entries(m), strict=True))), _slots(a, t, t.axes)
    kind, coords = ("field", m.coords) if t.kind == "field" else ("array", ())
    return make(
        a.word,
        [there, jacobian_of(m)],
        t.shape,
        slots,
        kind=kind,
        coords=coords,
        time=t.time,
        axes=m.coords,
        slots=slots,
    )


def sectional(a: Arguments) -> Node:
    g = a.of_kind("g", "metric")
    return make("sectional", [g, a.vector("u", g.shape[0]), a.vector("v", g.shape[0])])


def output_metric(a: Arguments, name: str, size: int) -> Node:
    """The metric on a map's target. The Euclidean one needs no coordinates."""
    if name not in a:
        return identity(size)
    g = a.of_kind(name, "metric")
    if g.shape[0] != size:
        raise a.error(name, f"the map has {size} outputs and this metric {g.shape[0]} coordinates: the shapes differ")
    return g


def pullback(a: Arguments) -> Node:
    m = a.of_kind("m", "map")
    return pulled_back(m, output_metric(a, "g", m.shape[0]))


def pulled_back(m: Node, g: Node) -> Node:
    return make("pullback", [m, g], (len(m.coords),) * 2, kind="metric", coords=m.coords, free=free_after(g, m))


def _field_on(a: Arguments) -> list[Node]:
    g = a.of_kind("g", "metric")
    f = a.vector("f", g.shape[0])
    if f.coords and f.coords != g.coords:
        raise a.error(
            "f", f"the field's coordinates are [{', '.join(f.coords)}] and the metric's [{', '.join(g.coords)}]"
        )
    return [g, a.varying("f", f, g.coords, bare=False)]


def lie(a: Arguments) -> Node:
    g, f = _field_on(a)
    return make("lie", [g, f], g.shape, axes=g.coords, slots="dd")


def div(a: Arguments) -> Node:
    return make("div", _field_on(a))


def of_scalar(rank: int) -> Rule:
    def rule(a: Arguments) -> Node:
        g = a.of_kind("g", "metric")
        h = a.varying("h", a.scalar("h"), g.coords)
        if a.word == "grad":
            return make("grad", [g, h], g.shape[:1], kind="field", coords=g.coords)
        return make(a.word, [g, h], g.shape[:1] * rank, axes=g.coords, slots="d" * rank)

    return rule
