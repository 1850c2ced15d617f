"""Expectations under any distribution, as weighted means over finitely many points.

By Richter's theorem, finitely many functions have the same means under some such finite distribution as under any given
one. So a claim that holds for every number of points holds for every distribution, if it needs only finitely many means.
"""

from __future__ import annotations

import graphlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ....symbolic.core.conditions import Role
from ....symbolic.core.terms import Array
from ...model import tree
from ...model.operations import Binding, Error, Method, Operation, Origin, Smoothness, Traits, Variable
from ...model.tree import Node, is_a, make
from .. import polynomials
from ..sums import summed
from ..topic import Deferred, Meaning, operation
from .shorthand import ZERO, entry

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route
    from . import numeric
else:
    numeric = Deferred(__package__)


def _formula(node: Node) -> Node:
    body, weights, points = node.args

    def term(k: Node) -> Node:
        return tree.mul(entry(weights, k), tree.at(body, tree.assigned(node.bound, entry(points, k))))

    return summed(term, Variable("point", (node.depth,), Origin.INDEX), ZERO, tree.from_size(weights.shape[0] + -1))


def _exact(route: Route, node: Node) -> Array:
    """The distribution is declared to be one whose expectations exist."""
    found, points = route.closed(_formula(node)), node.args[2].free
    granted = (c.role is Role.EXISTS and not c.term.free.isdisjoint(points) for c in found.conditions)
    route.need(replace(c, role=Role.GIVEN) if own else c for c, own in zip(found.conditions, granted, strict=True))
    return found.value


def _at_each_point(node: Node) -> list[Binding]:
    return [Binding(node.args[0], dict.fromkeys(node.bound))]


WEIGHTED_MEAN: Operation[str] = operation(
    "weighted_mean", __name__, Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING, binds=_at_each_point, differentiates=None),
    Meaning(_exact, numeric.by_definition, _formula, formula=_formula),
)  # fmt: skip
"""Of its first argument, with the weights and the points that follow. Its data names the distribution."""
polynomials.LINEAR.append(WEIGHTED_MEAN)


def weighted_mean(name: str, body: Node, x: Node, weights: Node, points: Node) -> Node:
    return make(WEIGHTED_MEAN, name, [body, weights, points], body.shape, binders=[tree.variables(x)])


def may_escape_the_search(roots: Sequence[Node]) -> bool:
    """Whether a claim may fail for a distribution although it holds for all finite ones near that."""
    jumps = any(node.op.traits.smoothness is Smoothness.UNKNOWN for node in tree.walk(roots))
    return jumps and not needs_finitely_many(roots)


def needs_finitely_many(roots: Sequence[Node]) -> bool:
    """Whether the distributions can be made finite one after another, each for the sake of finitely many functions.

    A mean that varies with a bound variable, or is differentiated, is a family of means, unless its body keeps the two
    variables apart. That variable must then be drawn from a distribution that is made finite earlier.
    """
    nodes, earlier = [*tree.walk(roots)], dict[str, set[str]]()
    means = [node for node in nodes if is_a(node, WEIGHTED_MEAN)]
    varied = {name for node in nodes if node.op is not WEIGHTED_MEAN for name in node.varied}
    for node in means:
        for name in node.free:
            drawn = {own.data for own in means if name in own.bound}
            if (drawn or name in varied) and not polynomials.keeps_apart(node.args[0], node.bound, name):
                if name in varied:
                    return False
                earlier.setdefault(node.data, set()).update(drawn)
    try:
        graphlib.TopologicalSorter(earlier).prepare()
    except graphlib.CycleError:
        return False
    return True
