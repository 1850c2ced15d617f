"""Derivatives, integrals and substitution."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import TYPE_CHECKING

from ...model import places, tree
from ...model.errors import InputError
from ...model.operations import Error, Method, Operation, Smoothness, Traits, Variable
from ...model.tree import NUMBER, Coords, Node, make
from ..arguments import Arguments
from ..topic import Call, Deferred, Example, Meaning, Topic, Word, call, define, operation, with_coords
from . import exact, indexed

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


def by_coordinates(node: Node) -> Coords:
    return node.args[0].coords


def _by_its_variable(node: Node) -> Coords:
    return (node.data_of(DIFF),)


def _bound_call(node: Node, *options: str) -> Call:
    return call(node, node.args[0], *node.bound, *node.args[1:], *options)


_ALONG = Traits(
    Method.INTEGRAL, Smoothness.SMOOTH, Error.ROUNDING, binds=lambda x: [places.along(x)], differentiates=None
)
define(tree.AT, Meaning[None](exact.at, numeric.at, indexed=indexed.at))
DIFF: Operation[Variable] = operation(
    "diff", __name__,
    Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING | Error.OPERANDS, binds=None, differentiates=_by_its_variable),
    Meaning(exact.diff, numeric.diff, lambda x: call(x, *x.args, x.data), indexed=indexed.diff),
)  # fmt: skip
JACOBIAN = operation(
    "jacobian", __name__, Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING, binds=None, differentiates=by_coordinates),
    Meaning(exact.jacobian, numeric.jacobian, lambda x: call(x, *with_coords(x.args[0])), indexed=indexed.jacobian),
)  # fmt: skip
PARTIALS = operation(
    "partials", __name__, replace(JACOBIAN.traits, differentiates=lambda x: tree.variables(x.args[1])),
    Meaning(exact.partials, numeric.partials, indexed=indexed.partials),
)  # fmt: skip
"""The derivatives of the first argument by the second, an array of symbols, on further axes."""
INTEGRATE = operation(
    "integrate",
    __name__,
    _ALONG,
    Meaning[bool](exact.integrate, numeric.integrate, _bound_call, indexed=indexed.integrate),
)
"""Its data says whether it must converge absolutely. Only the start can be −∞, and only the end ∞."""
PRODINT = operation(
    "prodint", __name__, _ALONG, Meaning(exact.prodint, numeric.prodint, lambda x: _bound_call(x, x.data))
)


def derivative(e: Node, variable: Variable) -> Node:
    return make(DIFF, variable, [e], e.shape, axes=e.axes, slots=None if variable in e.axes else e.slots)


def diff(a: Arguments) -> Node:
    names: list[Variable] = []
    for part in a.with_rest("x"):
        if names and a.value(part).op is NUMBER:
            names += [names[-1]] * (a.count(part, 20) - 1)
        else:
            a.scalar(part)
            names += a.symbols(part)
    return functools.reduce(derivative, names, a.varying("e", a.value("e"), list(dict.fromkeys(names)), each=True))


def integral(body: Node, t: Variable, start: Node, end: Node, absolute: bool = False) -> Node:
    return make(INTEGRATE, absolute, [body, start, end], body.shape, binders=[(t,)])


def integrate(a: Arguments) -> Node:
    t, bound = a.variable("t")
    body, start, end = a.value("e", bound), a.end("a"), a.end("b")
    a.unsubscripted("e", body, [t])
    if tree.infinite(start) and start is end:
        raise a.error("b", "both ends are the same infinity")
    if tree.infinite(start) > 0 or tree.infinite(end) < 0:
        return tree.negative(integral(body, t, end, start))
    return integral(body, t, start, end)


def prodint(a: Arguments) -> Node:
    t, bound = a.variable("t")
    args, later = [a.square("S", bound), a.scalar("a"), a.scalar("b")], a.choice("later", "left", "right")
    a.unsubscripted("S", args[0], [t])
    return make(PRODINT, later, args, args[0].shape, binders=[(t,)])


def at(a: Arguments) -> Node:
    values: dict[Variable, Node] = {}
    binders = [a.binder(keyword) for keyword in a.keywords]
    body = a.value("e", frozenset().union(*(bound for _, bound in binders)))
    for keyword, (target, bound) in zip(a.keywords, binders, strict=True):
        value = a.value(keyword.parts[0])
        if value.shape != target.shape:
            raise keyword.error(
                f"{keyword.text} is {target.describe()} and its value {value.describe()}: the shapes differ"
            )
        if target.free & set(values):
            raise keyword.error(f"{keyword.text} is given twice")
        if bound and target.free.isdisjoint(body.free):
            raise keyword.error(f"{keyword.text} is not a declared symbol, and the expression does not use it")
        values.update(tree.assigned(tree.variables(target), value))
    if not values:
        raise InputError("at needs values, as in at(e, x=1)")
    a.unsubscripted("e", body, list(values))
    return tree.at(body, values)


def jacobian(a: Arguments) -> Node:
    if "x" in a:
        return by_array(a, "m", "x", a.vector("m"))
    m = a.of_kind("m", "map", "field")
    return jacobian_of(a.varying("m", m, m.coords, bare=False))


def jacobian_of(m: Node) -> Node:
    return make(JACOBIAN, None, [m], (m.shape[0], tree.dimension(m.coords)))


def partials_of(e: Node, x: Node) -> Node:
    return make(PARTIALS, None, [e.as_row(False), x], e.shape + x.shape)


def by_array(a: Arguments, name: str, by: str, e: Node) -> Node:
    """The partial derivatives of e, which is the argument `name`, by the symbols in another."""
    x = a.array_of_symbols(by)
    return partials_of(a.varying(name, e, tree.variables(x)), x if x.shape else tree.array([x]))


def partials(a: Arguments) -> Node:
    return by_array(a, "e", "coords", a.value("e"))


def substitute(a: Arguments) -> Node:
    coords = a.symbols("coords")
    return tree.at(a.value("e"), tree.assigned(coords, a.vector("point", tree.dimension(coords))))


TOPIC = Topic("Calculus", __name__, [
    Word("diff(e, x, *more)", diff, "Partial derivative; diff(e, x, y) and diff(e, x, 2) repeat it",
         Example("diff(x^3*y, x, 2)", "6*x*y", "3*x^2*y")),
    Word("integrate(e, t, a, b)", integrate, "Integral over t from a to b, where it converges. An end may be oo or -oo, or a singularity of e",
         Example("integrate(r*x, r, 0, y)", "x*y^2/2", "x*y^2")),
    Word("at(e, **values)", at, "The value with symbols replaced, all at once: at(e, x=1, y=0)",
         Example("at(x - y, x=y, y=x)", "y - x", "0")),
    Word("substitute(e, coords, point)", substitute, "The value with a list of symbols replaced by a vector: substitute(e, [x, y], flow(f, 0, t))",
         Example("substitute(x - y, [x, y], flow(shear, 0, t))", "x + t*y - y", "x - y")),
    Word("partials(e, coords)", partials, "The partial derivatives by each of the symbols, on further indices in their shape",
         Example("partials([[x*y], [y^2]], [x, y])", "[[[y, x]], [[0, 2*y]]]", "[[[y, 0]], [[x, 2*y]]]")),
    Word("jacobian(m, x=)", jacobian, "Derivative of a map or field, or of a vector by the vector x, as [output, input]",
         Example("jacobian(shear)", "[[0, 1], [0, 0]]", "[[0, 0], [1, 0]]")),
    Word("prodint(S, t, a, b, later='left')", prodint, "Ordered exponential, with later factors on the 'left' or 'right'",
         Example("prodint([[1, r], [0, 0]], r, 0, 1)[0, 1]", "e - 2", "1")),
])  # fmt: skip
