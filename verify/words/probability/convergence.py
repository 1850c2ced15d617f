"""Absolute convergence over several draws. Each integral alone may converge where the inner ones only cancel."""

from __future__ import annotations

import functools
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from ....symbolic.core.terms import Array
from ...model import tree
from ...model.operations import Error, Method, Smoothness, Traits, Variable
from ...model.tree import NUMBER, POW, Node, is_a, make
from ..arrays import EINSUM
from ..functions import PIECEWISE, STEP
from ..scalars import ABS, ATAN, COS, ERF, EXP, SIGMOID, SIN, SOFTPLUS, TANH, applied
from ..topic import Deferred, Meaning, operation
from .shorthand import ONE

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route
    from . import numeric
else:
    numeric = Deferred(__package__)

_BOUNDED = (SIN, COS, TANH, ATAN, ERF, SIGMOID, STEP)
_NOT_SHOWN = "Over all the draws together, the expectation is not known to converge absolutely there."


def is_nonnegative(node: Node) -> bool:
    if is_a(node, NUMBER) or is_a(node, POW):
        return node.data >= 0 if not node.args else node.data % 2 != 1 or is_nonnegative(node.args[0])
    return node.op in (EXP, ABS, SOFTPLUS) or (node.op in (tree.ADD, tree.MUL) and all(map(is_nonnegative, node.args)))


def majorant(root: Node, drawn: Collection[Variable]) -> Node:
    """A scalar that, times a constant, is at least the size of each entry. It has no kink that the tree lacks, if it can."""

    @functools.cache
    def of(node: Node) -> Node:
        if node.free.isdisjoint(drawn) or node.op in _BOUNDED:
            return ONE
        if node.op in (tree.ADD, tree.ARRAY, tree.MUL) or (node.op is PIECEWISE and {*map(of, node.args)} == {ONE}):
            parts = [*map(of, node.args)]
            return tree.mul(*parts) if node.op is tree.MUL else tree.add(*dict.fromkeys(parts))
        if node.shape:
            letters = "abcd"[: len(node.shape)]
            return tree.add(ONE, make(EINSUM, f"{letters},{letters}->", [node.as_row(False)] * 2))
        if is_nonnegative(node):
            return node
        if is_a(node, POW):
            return tree.power(of(node.args[0]) if node.data > 0 else applied(ABS, node.args[0]), node.data)
        return tree.add(ONE, tree.power(node, 2))

    found = of(root)
    return found if found.free else ONE


def _exact(route: Route, node: Node) -> Array:
    value, conditions = route(node.args[0]), route.closed(node.args[1]).conditions
    route.need(replace(c, why=_NOT_SHOWN) if c.converges or c.term.op == "converges" else c for c in conditions)
    return value


def _first(node: Node) -> Node:
    return node.args[0]


INTEGRABLE = operation(
    "integrable", __name__, Traits(Method.FORMULA, Smoothness.SMOOTH, Error.NONE, binds=None, differentiates=None),
    Meaning[None](_exact, numeric.integrable, _first, formula=_first),
)  # fmt: skip
"""An iterated mean, where the second argument exists, which is that of a majorant. By Tonelli's theorem it is then the mean."""


def integrable(mean: Node, of_majorant: Node) -> Node:
    return make(INTEGRABLE, None, [mean, of_majorant], mean.shape)
