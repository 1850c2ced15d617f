"""Limits and Taylor coefficients for every size."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from ....symbolic.calculus import limits
from ....symbolic.core.conditions import Condition, Role
from ....symbolic.core.expansion import canonical
from ....symbolic.core.terms import ZERO, NoClosedForm, add, symbol, term
from ....symbolic.kernel.limits import Limits
from ....symbolic.kernel.tensors.networks import Indexed
from ...model import tree
from ...model.tree import Node, is_a
from ..arrays import identity, matmul
from ..calculus import derivative, partials_of
from ..flows import FLOW, time_of
from .exact import small_parts

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route
    from . import Approach

_SMOOTH = {
    "number", "symbol", "integer", "array", "index", "add", "mul", "at", "function", "field", "flow", "matmul", "einsum",
    "eye", "transpose", "trace", "diag", "exp", "sin", "cos", "tanh", "sigmoid", "softplus", *limits.MATRIX_SERIES,
}  # fmt: skip
"""The operations that are smooth everywhere, or near the point about which they are expanded."""


def taylor(route: Route, node: Node[Approach]) -> Indexed:
    """What is smooth everywhere is differentiated at 0, so that the variable may stand anywhere in it."""
    (body, zero), (h,) = node.args, node.bound
    rebound = {name for own in tree.walk([body]) if own.op is tree.AT for name in own.bound}
    parts = [own for own in tree.walk([body]) if own.free & {h, *rebound}]
    if not all(map(_is_smooth, parts)) or any(arg.free & rebound for own in parts for arg in small_parts(own)):
        return limit(route, node)
    changes: dict[Node, Node] = {}
    for own in sorted(filter(small_parts, parts), key=lambda part: part.depth):
        small, changes[own] = _polynomial(tree.replaced(own, changes), node.shape[0])
        if canonical(route(tree.at(small, {h: zero})).entry) is not ZERO:
            raise NoClosedForm("a series in what does not tend to 0")
    slopes = itertools.accumulate([h] * (node.shape[0] - 1), derivative, initial=tree.replaced(body, changes))
    weighted = (tree.mul(_over_factorial(j), own) for j, own in enumerate(slopes))
    return route(tree.array([tree.at(own, {h: zero}) for own in weighted]))


def _over_factorial(j: int) -> Node:
    return tree.number(Fraction(1, math.factorial(j)))


def _is_smooth(node: Node) -> bool:
    return node.op.name in _SMOOTH or (is_a(node, tree.POW) and node.data.denominator == 1 and node.data > 0)


def _polynomial(node: Node, length: int) -> tuple[Node, Node]:
    """What is small in a flow or a matrix function, and the Taylor polynomial in that."""
    if node.op is FLOW:
        f, start, end = node.args
        if not all(_is_smooth(own) and not small_parts(own) for own in tree.walk([f])):
            raise NoClosedForm("the series of this flow at every size")
        x, span = tree.vector(f.coords), tree.minus(end, start)
        slopes = [x, f]
        while len(slopes) < length:
            by_time = [derivative(slopes[-1], f.time)] if f.time else []
            slopes.append(tree.add(matmul(partials_of(slopes[-1], x), f), *by_time))
        first = (tree.at(own, dict.fromkeys(time_of(f), start)) for own in slopes[:length])
        return span, tree.add(*(tree.mul(_over_factorial(j), *[span] * j, own) for j, own in enumerate(first)))
    centre, coefficient = limits.MATRIX_SERIES[node.op.name]
    unit = identity(node.shape[0])
    small = tree.minus(node.args[0], unit) if centre else node.args[0]
    powers = itertools.accumulate([small] * (length - 1), matmul, initial=unit)
    return small, tree.add(*(tree.mul(tree.number(coefficient(k)), own) for k, own in enumerate(powers)))


def limit(route: Route, node: Node[Approach]) -> Indexed:
    """The variable must stay outside the sums and the arrays.

    The facts that the body's existence gives hold near the point, so they hold for some value of the new symbol.
    """
    knowledge, algebra, side = route.knowledge, route.algebra, node.data.side
    if knowledge.moving or knowledge.perhaps_unused:
        raise NoClosedForm("a limit inside a derivative, or in a sum that may be empty")
    point = None if tree.infinite(node.args[1]) else route.scalar(node.args[1])
    if point and algebra.indices(point):  # no one value is near all these points
        raise NoClosedForm("a limit at a point that depends on an index, at every size")
    h = symbol(f"#near {algebra.index(ZERO).name}")
    route.need([Condition((h - (point or ZERO)) * (side or 1), ">" if side else "!=")])
    body = route.bind({route.name(node.bound): Indexed((), h)})(node.args[0])
    chosen = [own.term for pair in knowledge.choices for own in pair]
    if {*algebra.holding(body.entry, [h.name])} - {h.name} or h.name in algebra.mentions(*chosen):
        raise NoClosedForm("a limit whose variable is inside a sum, an array or a case, at every size")
    known = tuple(replace(c, role=Role.GIVEN) for c in knowledge.known)
    found = limits.limit(Limits((body.entry,), known, h, point, *node.data), knowledge.ask)
    for condition in found.conditions:
        if condition.over:
            raise NoClosedForm("a limit of an oscillation at every size")
        if condition.role is not Role.GIVEN:
            knowledge.require(condition, "a limit that may jump")
    if not node.data.order:
        return Indexed(body.axes, found.value.item())
    power = algebra.index(size := term(len(found.value)))
    return Indexed(
        (power, *body.axes), add(*(algebra.delta(size, power, term(j)) * c for j, c in enumerate(found.value)))
    )
