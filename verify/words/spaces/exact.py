"""The maps of the named spaces on the exact route: the formula, where the points lie in the space and the vectors are tangent.

Balls cannot certify an equation between irrational numbers. So the equations are left out, or written with a factor that
is a rational zero, where the way in which an argument is built shows that they hold.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from ....symbolic.algebra.spectra import asymmetry
from ....symbolic.core import terms
from ....symbolic.core.conditions import Condition
from ....symbolic.core.terms import ONE, ZERO, Array, Term
from ...model.suite import Relation
from ...model.tree import ADD, MUL, Node
from ..arrays import EXPM, INV, MATMUL, TRANSPOSE
from ..calculus import DIFF
from ..sets import SETS
from ..spectra.symmetry import symmetric_if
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
            kind, why = relation.relation.replace("<", ">"), f"{word} needs {letter} in {named.signature}."
            factor = _point_factor(route, given, x) if kind == "==" else ONE
            route.need([Condition(entry * factor, kind, why=why) for entry in _gap(route, relation)])
    for letter, v in zip(vectors, given.vectors, strict=True):
        route(v)
        factor, why = _vector_factor(route, given, v), f"{word} needs {letter} tangent to {named.signature} at x."
        route.need([Condition(entry * factor, "==", why=why) for entry in _normal_part(route, given, v).flat])
    return by_formula(route, node)


def _is_result(node: Node, given: Operands, word: str) -> bool:
    """Whether the node is this word on the same space."""
    return node.op.name == word and node.data == given.space and operands(node).parameters == given.parameters


def _gap(route: Route, relation: Relation) -> Array:
    left, right = route(relation.left), route(relation.right)
    return terms.array(right - left if "<" in relation.relation else left - right).reshape(-1)


def _squares(route: Route, relations: Iterable[Relation]) -> Term:
    """Zero exactly where the equations hold."""
    return terms.add(*(entry**2 for relation in relations for entry in _gap(route, relation)))


def _symmetry_factor(route: Route, x: Node) -> Term:
    parts = symmetric_if(x)
    return ONE if parts == [x] else asymmetry(*map(route, parts))


def _point_factor(route: Route, given: Operands, x: Node) -> Term:
    """A term that is zero only where the equations of the space hold for x."""
    if given.space == "SPD":
        return _symmetry_factor(route, x)
    built = given.space in ("SO", "Sphere") and x.op in (MATMUL, TRANSPOSE, INV, EXPM)
    return _defect(route, x, "Orthogonal" if given.space == "Sphere" else "SO") if built else ONE


def _defect(route: Route, x: Node, group: str) -> Term:
    """A sum of squares that is zero only if x is in the group or, for a vector, on the sphere."""
    if x.op.name == "exp_map" and x.data in ("SO", "Sphere"):
        return ZERO
    if x.op is EXPM:
        return _squares(route, SETS["Skew"].holds(x.args[0]))
    if x.op in (MATMUL, TRANSPOSE, INV) and all(len(set(arg.shape)) == 1 for arg in x.args):
        return terms.add(*(_defect(route, arg, group) for arg in x.args))
    return _squares(route, SETS[group if len(x.shape) == 2 else "Sphere"].holds(x))


def _vector_factor(route: Route, given: Operands, v: Node) -> Term:
    """A term that is zero only where v is tangent at the first point, given that this lies in the space."""
    if given.space == "SO" and v.op is MATMUL and given.points[0] in v.args:
        return _squares(route, SETS["Skew"].holds(v.args[1] if v.args[0] is given.points[0] else v.args[0]))
    return _symmetry_factor(route, v) if given.space == "SPD" else ONE


def _normal_part(route: Route, given: Operands, v: Node) -> Array:
    """Terms that are linear in v, and zero exactly where it is tangent at the first point.

    They are taken through sums and multiples, so that a rational zero stays exact beside an irrational factor.
    """
    x, tangent = given.points[0], SETS[given.space].tangent
    assert tangent
    if v.op is ADD:
        return functools.reduce(operator.add, (_normal_part(route, given, part) for part in v.args))
    if v.op is MUL:
        parts = (_normal_part(route, given, part) if part.shape else route(part) for part in v.args)
        return functools.reduce(operator.mul, parts)
    gaps = np.concatenate([terms.array([]), *(_gap(route, relation) for relation in tangent(x, v))])
    known = (
        (_is_result(v, given, "log_map") and v.args[0] is x)
        or (_is_result(v, given, "transport") and v.args[1] is x)
        or (v.op is DIFF and v.args[0] is x and _is_result(x, given, "exp_map"))
    )
    return gaps * ZERO if known else gaps
