"""The terms of a mean over finitely many outcomes. One whose probability is zero needs no value."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from ....symbolic.core.terms import NoClosedForm
from ...model import tree
from ...model.operations import Error, Method, Smoothness, Traits
from ...model.suite import FUNCTION, Relation
from ...model.tree import POW, Node, is_a, make
from .. import arrays, scalars
from ..functions import PIECEWISE, STEP, piecewise
from ..guards import PROVIDED
from ..topic import Deferred, Meaning, by_formula, operation
from .gaussians import GAUSSIAN_MEAN, polynomial_degree
from .shorthand import ZERO

if TYPE_CHECKING:
    from ....symbolic.kernel.tensors.networks import Indexed
    from ..indexed import IndexedRoute
    from . import numeric
else:
    numeric = Deferred(__package__)

_TOTAL = (
    tree.NUMBER, tree.SYMBOL, tree.INTEGER, tree.ADD, tree.MUL, tree.ARRAY, tree.INDEX, tree.AT, FUNCTION, arrays.ENTRY,
    arrays.MATMUL, arrays.EINSUM, scalars.PI.op, scalars.EXP, scalars.SIN, scalars.COS, scalars.ABS, STEP, PIECEWISE, PROVIDED,
)  # fmt: skip


def may_not_exist(root: Node) -> bool:
    """False if it visibly exists wherever the distributions in it do."""

    def is_total(node: Node) -> bool:
        if node.op is scalars.POWER:
            return node.args[1].op is tree.SYMBOL and tree.is_whole(node.args[1])
        if node.op is GAUSSIAN_MEAN:
            return polynomial_degree(node) is not None
        return node.op in _TOTAL or (is_a(node, POW) and node.data in range(10**4))

    return not all(map(is_total, tree.walk([root])))


def _formula(node: Node) -> Node:
    chance, value = node.args
    zero = make(arrays.ZEROS, None, shape=value.shape) if value.shape else ZERO
    return piecewise([Relation(chance, ">", ZERO)], tree.mul(chance, value), zero)


def _indexed(route: IndexedRoute, node: Node) -> Indexed:
    with contextlib.suppress(NoClosedForm), route.knowledge.in_sum(may_be_empty=True):  # if the value is shown to exist
        return route(tree.mul(*node.args))
    return route(_formula(node))


OUTCOME = operation(
    "outcome", __name__, Traits(Method.FORMULA, Smoothness.UNKNOWN, Error.NONE, binds=None, differentiates=None),
    Meaning[None](by_formula, numeric.by_definition, _formula, indexed=_indexed, formula=_formula),
)  # fmt: skip
"""A probability times a value, and 0 where the probability is."""


def outcome(chance: Node, value: Node) -> Node:
    return make(OUTCOME, None, [chance, value], value.shape) if may_not_exist(value) else tree.mul(chance, value)
