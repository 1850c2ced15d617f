"""Curvature and tensor calculus. The metric is each operation's first argument, except in a pullback."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from ...model import places, tree
from ...model.errors import InputError
from ...model.operations import Error, Method, Operation, Smoothness, Traits
from ...model.tree import NUMBER, Coords, Node, is_a, make
from ..arguments import Arguments
from ..arrays import EINSUM, TRACE, identity
from ..calculus import by_array, by_coordinates, jacobian_of, partials_of
from ..topic import Call, Deferred, Example, Item, Meaning, Topic, Word, call, operation, with_coords
from . import exact
from .formulas import formula

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


def _of_a_metric(node: Node, *options: str) -> Call:
    return call(node, *with_coords(node.args[0]), *node.args[1:], *options)


def _pulled_call(node: Node) -> Call:
    return call(node, *with_coords(node.args[0]), *output_items(node.args[1]))


def output_items(g: Node) -> list[Item]:
    """The textbook takes the Euclidean metric by default."""
    return with_coords(g) if g.coords else []


_POINTWISE = Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING, binds=None, differentiates=None)
FIRST_ORDER = replace(_POINTWISE, differentiates=by_coordinates)
_CONNECTION = replace(FIRST_ORDER, error=Error.ROUNDING | Error.INVERTED)
_CURVATURE = Meaning[None](exact.curvature, numeric.curvature, _of_a_metric, formula=formula)
_INDEX = Meaning[int](exact.move_index, numeric.move_index, lambda x: call(x, x.args[1], x.args[0], x.data))

CHRISTOFFEL = operation("christoffel", __name__, _CONNECTION, replace(_CURVATURE, convention="christoffel"))
RIEMANN, WEYL = (
    operation(name, __name__, _CONNECTION, replace(_CURVATURE, convention="riemann")) for name in ("riemann", "weyl")
)
RICCI, SCALAR, EINSTEIN = (
    operation(name, __name__, _CONNECTION, replace(_CURVATURE, convention="ricci"))
    for name in ("ricci", "scalar", "einstein")
)
KRETSCHMANN = operation("kretschmann", __name__, _CONNECTION, _CURVATURE)
SECTIONAL = operation(
    "sectional", __name__, _CONNECTION, Meaning(exact.sectional, numeric.sectional, _of_a_metric, formula=formula)
)
GEODESIC = operation(
    "geodesic", __name__, _CONNECTION, Meaning(exact.geodesic, numeric.geodesic, _of_a_metric, formula=formula)
)
LIE = operation("lie", __name__, FIRST_ORDER, Meaning(exact.lie, numeric.lie, _of_a_metric, formula=formula))
GRAD, HESSIAN, LAPLACIAN, DIV = (
    operation(name, __name__, _CONNECTION, Meaning(exact.operator, numeric.operator, _of_a_metric, formula=formula))
    for name in ("grad", "hessian", "laplacian", "div")
)
COVARIANT = operation(
    "covariant", __name__, _CONNECTION, Meaning(exact.covariant, numeric.covariant, lambda x: _of_a_metric(x, x.data))
)
RAISE_INDEX = operation("raise_index", __name__, replace(_POINTWISE, error=_CONNECTION.error), _INDEX)
LOWER_INDEX = operation("lower_index", __name__, _POINTWISE, _INDEX)
PULLBACK = operation(
    "pullback", __name__, replace(FIRST_ORDER, binds=lambda x: [places.at_image(x.args[1], x.args[0])]),
    Meaning(exact.pullback, numeric.pullback, _pulled_call, formula=formula),
)  # fmt: skip
CHANGE_COORDINATES = operation(
    "change_coordinates", __name__, _POINTWISE,
    Meaning(exact.change_coordinates, numeric.change_coordinates, lambda x: call(x, *x.args, x.data), adds_jacobians=True),
)  # fmt: skip


def tensor_of(g: Node, op: Operation[None], slots: str) -> Node:
    return make(op, None, [g], g.shape[:1] * len(slots), axes=g.coords, slots=None if op is CHRISTOFFEL else slots)


def tensor(op: Operation[None], slots: str) -> Callable[[Arguments], Node]:
    return lambda a: tensor_of(a.of_kind("g", "metric"), op, slots)


def _slots(a: Arguments, t: Node, coords: Coords) -> str:
    """Which indices of T are upper and which lower, as its word says or as the option does."""
    if t.axes not in ((), coords) or set(t.shape) - {tree.dimension(coords)}:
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
    return make(COVARIANT, slots, [g, t], t.shape + g.shape[:1], axes=g.coords, slots=slots + "d")


def move_index(a: Arguments) -> Node:
    g, t, to = a.of_kind("g", "metric"), a.value("T"), "u" if a.word == "raise_index" else "d"
    slot = a.scalar("slot")
    if (
        not is_a(slot, NUMBER)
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
    return make(
        RAISE_INDEX if to == "u" else LOWER_INDEX,
        k,
        [g, t],
        t.shape,
        axes=g.coords,
        slots=known and known[:k] + to + known[k + 1 :],
    )


def geodesic(a: Arguments) -> Node:
    g = a.of_kind("g", "metric")
    return make(GEODESIC, None, [g, a.vector("v", g.shape[0])], g.shape[:1], axes=g.coords)


def change_coordinates(a: Arguments) -> Node:
    t, m = a.value("T"), a.of_kind("m", "map")
    if not t.axes or not m.shape[0] == len(m.coords) == len(t.axes):
        raise InputError(
            "change_coordinates needs a metric, a field or a tensor of a metric, "
            "and a map that gives its coordinates in terms of as many new ones"
        )
    if t.kind == "metric":
        return pulled_back(m, t)
    there, slots = tree.at(t, tree.assigned(t.axes, m)), _slots(a, t, t.axes)
    args = [there, jacobian_of(m)]
    if t.kind == "field":
        return make(CHANGE_COORDINATES, slots, args, t.shape, kind="field", coords=m.coords, time=t.time)
    return make(CHANGE_COORDINATES, slots, args, t.shape, time=t.time, axes=m.coords, slots=slots)


def sectional(a: Arguments) -> Node:
    g = a.of_kind("g", "metric")
    return make(SECTIONAL, None, [g, a.vector("u", g.shape[0]), a.vector("v", g.shape[0])])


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
    return pulled_back(m, output_metric(a, "g", m.shape[0] if "g" in a else 1))


def pulled_back(m: Node, g: Node) -> Node:
    """A metric without coordinates stands for the Euclidean one, whatever its size, and is never evaluated."""
    g = g if g.coords else identity(1)
    return make(
        PULLBACK, None, [m, g], (tree.dimension(m.coords),) * 2, binders=[(), g.coords], kind="metric", coords=m.coords
    )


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
    return make(LIE, None, [g, f], g.shape, axes=g.coords, slots="dd")


def _trace(slopes: Node) -> Node:
    """Of an array's derivatives by one of the same shape."""
    if len(slopes.shape) == 2:
        return make(TRACE, None, [slopes])
    return make(EINSUM, "ijkl"[: len(slopes.shape) // 2] * 2 + "->", [slopes])


def div(a: Arguments) -> Node:
    if not tree.is_symbols(a.value("g")):
        return make(DIV, None, _field_on(a))
    return _trace(by_array(a, "f", "g", a.vector("f", tree.dimension(a.symbols("g")))))


def of_scalar(op: Operation[object], rank: int) -> Callable[[Arguments], Node]:
    def rule(a: Arguments) -> Node:
        if tree.is_symbols(a.value("g")):
            found = by_array(a, "h", "g", a.scalar("h"))
            found = found if op is GRAD else partials_of(found, found.args[1])
            return _trace(found) if op is LAPLACIAN else found
        g = a.of_kind("g", "metric")
        h = a.varying("h", a.scalar("h"), g.coords)
        if op is GRAD:
            return make(op, None, [g, h], g.shape[:1], kind="field", coords=g.coords)
        return make(op, None, [g, h], g.shape[:1] * rank, axes=g.coords, slots="d" * rank)

    return rule


TOPIC = Topic("Geometry", __name__, [
    Word("christoffel(g)", tensor(CHRISTOFFEL, "udd"), "Γᵏᵢⱼ as [k, i, j]",
         Example("christoffel(globe)[1, 0, 1]", "cos(theta)/sin(theta)", "-sin(theta)*cos(theta)")),
    Word("riemann(g)", tensor(RIEMANN, "uddd"), "Rˡᵢⱼₖ as [l, i, j, k]", Example("riemann(globe)[1, 1, 0, 0]", "1", "-1")),
    Word("ricci(g)", tensor(RICCI, "dd"), "Rᵢⱼ = Rᵖₚᵢⱼ", Example("ricci(round)", "round", "-round")),
    Word("scalar(g)", tensor(SCALAR, ""), "gⁱʲ Rᵢⱼ", Example("scalar(round)", "2", "1")),
    Word("einstein(g)", tensor(EINSTEIN, "dd"), "Rᵢⱼ − ½ R gᵢⱼ", Example("einstein(solvable)[2, 2]", "-1", "-2")),
    Word("weyl(g)", tensor(WEYL, "uddd"), "The trace-free part of riemann, in its slots",
         Example("weyl(solvable)[2, 2, 3, 3]", "2/3", "0")),
    Word("kretschmann(g)", tensor(KRETSCHMANN, ""), "The full square of the Riemann tensor",
         Example("kretschmann(solvable)", "12", "4")),
    Word("sectional(g, u, v)", sectional, "Curvature of the plane of u and v; 1 on the unit sphere",
         Example("sectional(round, [1, x], [0, 2])", "1", "2")),
    Word("pullback(m, g=)", pullback, "Jᵀ g(m) J; g is Euclidean by default",
         Example("pullback(map([x, y], [2*x, y]), round)[0, 0]", "16/(1 + 4*x^2 + y^2)^2", "16/(1 + x^2 + y^2)^2")),
    Word("lie(f, g)", lie, "Lie derivative of the metric along the field",
         Example("lie(field([x, y], [x, y]), round)", "2*round*(1 - x^2 - y^2)/(1 + x^2 + y^2)", "2*round")),
    Word("grad(h, g)", of_scalar(GRAD, 1), "The field gⁱʲ ∂ⱼh; with a vector or matrix of symbols for g, the partial derivatives in its shape", Example("grad(phi, globe)", "[0, 1/sin(theta)^2]", "[0, 1]")),
    Word("hessian(h, g)", of_scalar(HESSIAN, 2), "∂ᵢ∂ⱼh − Γᵏᵢⱼ ∂ₖh; g may be a vector of symbols",
         Example("hessian(cos(theta), globe)", "-cos(theta)*globe", "diag(-cos(theta), 0)")),
    Word("laplacian(h, g)", of_scalar(LAPLACIAN, 0), "The divergence of the gradient; g may be an array of symbols",
         Example("laplacian(cos(theta), globe)", "-2*cos(theta)", "-cos(theta)")),
    Word("div(f, g)", div, "∇ᵢfⁱ; with a vector of symbols for g, ∂ᵢfⁱ",
         Example("div(field([theta, phi], [1, phi]), globe)", "1 + cos(theta)/sin(theta)", "1")),
    Word("covariant(T, g, slots=)", covariant, "∇T, with the derivative's index last. A plain array needs slots, such as 'ud' for an upper and a lower index",
         Example("covariant(lower_index([0, 1], globe, 0), globe)[phi, theta]", "sin(theta)*cos(theta)", "0")),
    Word("raise_index(T, g, slot)", move_index, "T with the index at that position raised",
         Example("raise_index(riemann(globe), globe, 3)[0, 0, 1, 1]", "1", "sin(theta)^2")),
    Word("lower_index(T, g, slot)", move_index, "T with the index at that position lowered",
         Example("lower_index(riemann(globe), globe, 0)[1, 1, 0, 0]", "sin(theta)^2", "1")),
    Word("geodesic(g, v)", geodesic, "The acceleration −Γᵏᵢⱼ vⁱ vʲ of the geodesic with velocity v",
         Example("geodesic(globe, [0, a])", "[a^2*sin(theta)*cos(theta), 0]", "[-a^2*sin(theta)*cos(theta), 0]")),
    Word("change_coordinates(T, m, slots=)", change_coordinates, "A metric, field or tensor in new coordinates; m gives the old ones in terms of the new",
         Example("change_coordinates(riemann(round), polar)", "riemann(pullback(polar, round))", "0")),
])  # fmt: skip
