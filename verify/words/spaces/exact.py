"""The maps of the named spaces on the exact route: the formula, where the points lie in the space and the vectors are tangent."""

from __future__ import annotations

import functools
import operator
from typing import TYPE_CHECKING

import numpy as np

from ....symbolic.core import terms
from ....symbolic.core.conditions import Condition
from ....symbolic.core.terms import Array
from ...model.suite import Relation
from ...model.tree import ADD, MUL, Node
from ..calculus import DIFF
from ..sets import SETS
from ..topic import by_formula
from .operands import LETTERS, Operands, operands

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def on_space(route: Route, node: Node[str]) -> Array:
    given, (points, vectors) = operands(node), LETTERS[node.op.name]
    named, word = SETS[given.space], f"The word {node.op.name}(M, {', '.join(points + vectors)})"
    for letter, x in zip(points, given.points, strict=True):
        route(x)
        for relation in () if _is_result(x, given, "exp_map") else named.holds(x, *given.parameters):
            why = f"{word} needs {letter} in {named.signature}."
            kind = relation.relation.replace("<", ">")
            route.need([Condition(entry, kind, why=why) for entry in _gap(route, relation)])
    for letter, v in zip(vectors, given.vectors, strict=True):
        route(v)
        why = f"{word} needs {letter} tangent to {named.signature} at x."
        route.need([Condition(entry, "==", why=why) for entry in _normal_part(route, given, v).flat])
    return by_formula(route, node)


def _is_result(node: Node, given: Operands, word: str) -> bool:
    """Whether the node is this word on the same space."""
    return node.op.name == word and node.data == given.space and operands(node).parameters == given.parameters


def _gap(route: Route, relation: Relation) -> Array:
    left, right = route(relation.left), route(relation.right)
    return terms.array(right - left if "<" in relation.relation else left - right).reshape(-1)


def _normal_part(route: Route, given: Operands, v: Node) -> Array:
    """Terms that are linear in v, and zero exactly where it is tangent at the first point.

    They are taken through sums and multiples, so that a rational zero stays exact beside an irrational factor.
    """
    x, tangent = given.points[0], SETS[given.space].tangent
    assert tangent
    if (
        (_is_result(v, given, "log_map") and v.args[0] is x)
        or (_is_result(v, given, "transport") and v.args[1] is x)
        or (v.op is DIFF and v.args[0] is x and _is_result(x, given, "exp_map"))
    ):
        return terms.array([terms.ZERO] * sum(len(terms.array(route(own.left)).flat) for own in tangent(x, v)))
    if v.op is ADD:
        return functools.reduce(operator.add, (_normal_part(route, given, part) for part in v.args))
    if v.op is MUL:
        parts = (_normal_part(route, given, part) if part.shape else route(part) for part in v.args)
        return functools.reduce(operator.mul, parts)
    return np.concatenate([terms.array([]), *(_gap(route, relation) for relation in tangent(x, v))])
