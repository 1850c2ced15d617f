"""Limits, orders of magnitude and rounded numbers."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from ...model import tree
from ...model.operations import Binding, Error, Method, Operation, Origin, Smoothness, Traits, Variable
from ...model.syntax import Syntax
from ...model.tree import POW, SYMBOL, Node, is_a, make
from ..arguments import Arguments
from ..topic import Call, Deferred, Example, Meaning, Topic, Word, call, general_only, operation
from . import exact, indexed

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)

_SIDES, _HIGHEST_ORDER = {"both": 0, "right": 1, "left": -1}, 16


class Approach(NamedTuple):
    """`side` is the sign of the variable less the point, or 0 for both. At infinity it is that one's sign."""

    side: int
    order: Fraction = Fraction(0)


def _approached(node: Node) -> list[Binding]:
    point = None if tree.infinite(node.args[1]) else node.args[1]
    return [Binding(node.args[0], {node.bound[0]: point}, approached=True)]


def _call(node: Node[Approach]) -> Call:
    last = tree.number(node.data.order) if node.data.order else node.args[1]
    side = [node.data.side] if node.data.side else []
    return call(node, node.args[0], *node.bound, last, *side)


LIMIT: Operation[Approach] = operation(
    "limit", __name__, Traits(Method.LIMIT, Smoothness.UNKNOWN, Error.ROUNDING, binds=_approached, differentiates=None),
    Meaning(exact.limit, numeric.limit, _call, indexed=indexed.limit),
)  # fmt: skip
TAYLOR: Operation[Approach] = operation(
    "taylor", __name__, Traits(Method.FORMULA, Smoothness.UNKNOWN, Error.ROUNDING, binds=_approached, differentiates=None),
    Meaning(exact.limit, numeric.taylor, _call, indexed=indexed.taylor),
)  # fmt: skip
"""On a first axis, the coefficients of the polynomial in h that differs from the argument by O(|h|^order) at 0,
or ones if there is none."""
_NO_VALUE = Traits(Method.FORMULA, Smoothness.UNKNOWN, Error.NONE, binds=None, differentiates=None)
ORDER = operation("O", __name__, _NO_VALUE, Meaning[Fraction](general_only, general_only))
"""O(hᵏ), of h and with k as its data. Like the next, it stands only in a relation as written: see `relations`."""
APPROX = operation("approx", __name__, _NO_VALUE, Meaning[None](general_only, general_only))
"""Any value between its two arguments."""


def limit(a: Arguments) -> Node:
    h, bound = a.variable("h")
    body, point, side = a.value("e", bound), a.end("a"), _SIDES[a.choice("side", *_SIDES)]
    a.unsubscripted("e", body, [h])
    if side and side == tree.infinite(point):
        raise a.error("side", "an infinity cannot be approached from beyond: leave the side out")
    return make(LIMIT, Approach(tree.infinite(point) or side), [body, point], body.shape, binders=[(h,)])


def taylor(body: Node, h: Variable, approach: Approach) -> Node:
    shape = (math.ceil(approach.order), *body.shape)
    return make(TAYLOR, approach, [body.as_row(False), tree.number(0)], shape, binders=[(h,)])


def order(a: Arguments) -> Node:
    h, k = a.scalar("p"), Fraction(1)
    while is_a(h, POW):
        k *= h.data_of(POW)
        h = h.args[0]
    if not is_a(h, SYMBOL) or h.data.entry or h.data.origin is not Origin.USER or not 0 < k <= _HIGHEST_ORDER:
        raise a.error(
            "p",
            f"O needs a real symbol that tends to 0, or its power with a positive exponent up to {_HIGHEST_ORDER}, "
            "as in O(h^2). For a large n, write 1/h in its place",
        )
    return make(ORDER, k, [h])


def approx(a: Arguments) -> Node:
    def end(part: Syntax, side: int) -> Node:
        if part.kind == "list":
            return tree.array([end(own, side) for own in part.parts])
        if part.kind == "signed":
            return tree.negative(end(part.parts[0], -side)) if part.signs == ("-",) else end(part.parts[0], side)
        if part.kind != "number":
            raise part.error("approx needs a number written in digits, or a list of such, as in approx(0.798)")
        unit = Fraction(10) ** int(Decimal(part.text).as_tuple().exponent)
        return tree.number(Fraction(part.text) + side * unit / 2)

    shape = a.value("digits").shape
    return make(APPROX, None, [end(a.syntax("digits"), side) for side in (-1, 1)], shape)


TOPIC = Topic("Limits and approximations", __name__, [
    Word("limit(e, h, a, side='both')", limit, "The limit as h tends to a, which may be oo or -oo, from 'both' sides, the 'right' or the 'left'",
         Example("limit((exp(x*h) - 1)/h, h, 0)", "x", "1")),
    Word("O(p)", order, "A remainder of the order of p, a power of a symbol that tends to 0, as a term of an equation: sin(h) == h + O(h^3)",
         Example("1 + x*y + O(y^2)", "exp(x*y)", "exp(2*x*y)")),
    Word("approx(digits)", approx, "Any number that rounds to these digits, as one side of an equation: pi == approx(3.14)",
         Example("approx(0.798)", "sqrt(2/pi)", "pi/4")),
])  # fmt: skip
