"""Assumptions on an unspecified function: they hold wherever the claim uses the function, and between those places."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from ...symbolic.core.conditions import Closed, Condition
from ...symbolic.core.derivatives import diff
from ...symbolic.core.terms import ONE, ZERO, NoClosedForm, Substitution, Term, array, call, fresh, symbol
from ..model import tree
from ..model.places import Place, places
from ..model.suite import FUNCTION, End, Function, Range, Relation, Statement
from ..model.tree import NUMBER, Node
from ..words.exact import ExactRoute

_MARGIN = Fraction(1, 10**9)  # a derivative uses the function on both sides of a point


def _applications(roots: Sequence[Node]) -> list[Place]:
    return places(roots, lambda node: tree.array(node.args) if node.op is FUNCTION else None)


def _function(place: Place) -> Function:
    return place.part.data_of(FUNCTION)


def quantified(assumption: Relation) -> set[Function]:
    """The functions that it applies to their own variables, and otherwise only to expressions in those."""
    found = [] if assumption.chart else _applications([assumption.left, assumption.right])
    own = {_function(p) for p in found if p.value is tree.vector(_function(p).variables)}
    return own - {_function(p) for p in found if not (p.value and p.value.free <= {*_function(p).variables})}


def uses(statement: Statement) -> dict[Relation, list[Place]]:
    """For each assumption that must hold elsewhere too, the places where the claim uses its functions and it does not.

    With f > g, a use of f is one of g as well.
    """
    groups = {own: functions for own in statement.assumptions if (functions := quantified(own))}
    every, found = _applications(statement.nodes) if groups else [], {}
    for assumption, linked in groups.items():
        for _ in groups:
            linked = linked.union(*(functions for functions in groups.values() if functions & linked))
        stated = {place.value for place in _applications([assumption.left, assumption.right])}
        found[assumption] = [place for place in every if _function(place) in linked and place.value not in stated]
    return {assumption: own for assumption, own in found.items() if own}


def ambiguous(statement: Statement) -> list[Function]:
    """The functions that an assumption takes only at moved variables, as in f(2*x) > 0, and the claim uses elsewhere.

    That may be meant of one point or of all. A proof takes it for one, and a witness would have to serve for both.
    """
    found = []
    for assumption in (own for own in statement.assumptions if not own.chart):
        stated = _applications([assumption.left, assumption.right])
        others = [function for function in map(_function, stated) if function not in quantified(assumption)]
        for function in dict.fromkeys(others):
            values = {place.value for place in stated if _function(place) == function}
            free = frozenset().union(*(value.free for value in values if value))
            elsewhere = any(_function(p) == function and p.value not in values for p in _applications(statement.nodes))
            if free and free <= {*function.variables} and elsewhere:
                found.append(function)
    return found


def instances(conditions: Sequence[Condition], at: Sequence[Place], route: ExactRoute) -> list[Condition]:
    """An assumption's conditions at each use, which is one point, and at each two that fix different variables."""
    points = [point for use in at if (point := arguments(use, route))]
    points += [a | b for a, b in itertools.combinations(points, 2) if a.keys().isdisjoint(b)]
    return [condition.substituted(put) for put in map(Substitution, points) for condition in conditions]


def on_hull(conditions: Sequence[Condition], at: Sequence[Place], route: ExactRoute) -> list[Condition]:
    """An assumption's conditions around the smallest box that holds its own point and each use that has a closed form."""
    values: dict[str, list[Term]] = {}
    over: list[str] = []
    for use in at:
        for name, item in arguments(use, route).items():
            straight = [s for s in use.over if s not in diff(item, s).free]
            corners = itertools.product((ZERO, ONE), repeat=len(straight))
            ends = [Substitution(dict(zip(straight, corner, strict=True)))(item) for corner in corners]
            values.setdefault(name, [symbol(name)]).extend(ends)
            over += [s for s in use.over if s not in straight]
    box = {}
    for name, own in values.items():
        if len(set(own)) > 1:
            low, high = (_extreme(own, side) + side * _MARGIN for side in (-1, 1))
            over.append((share := fresh("s")).name)
            box[name] = low + (high - low) * share
    moved = [c.substituted(Substitution(box)) for c in conditions if not c.term.free.isdisjoint(box)]
    return [replace(c, over=(*c.over, *(s for s in dict.fromkeys(over) if s in c.term.free))) for c in moved]


def _extreme(values: Sequence[Term], side: int) -> Term:
    return functools.reduce(lambda a, b: (a + b + side * call("abs", a - b)) / 2, dict.fromkeys(values))


def closed_form(use: Place, route: ExactRoute) -> Closed:
    """The function's arguments there. It is empty if they have no closed forms."""
    with contextlib.suppress(NoClosedForm):
        if use.value:
            return route.closed(use.value)
    return Closed(array([]))


def arguments(use: Place, route: ExactRoute) -> dict[str, Term]:
    """The function's arguments at a use, by the names of its variables."""
    return dict(zip(map(str, _function(use).variables), closed_form(use, route).value, strict=False))


def as_range(assumption: Relation, function: Function, old: Range) -> Range | None:
    """The function's range with the assumption in it, if that only compares the function with a number."""
    turned = assumption.left.op is not FUNCTION
    value, bound = (assumption.right, assumption.left) if turned else (assumption.left, assumption.right)
    if value is not function.applied() or bound.op is not NUMBER:
        return None
    if assumption.relation == "!=" or old.nonzero or any(end.op is not NUMBER for end in old.ends):
        return None
    side, end = 1 if (">" in assumption.relation) != turned else -1, End(bound, "=" in assumption.relation)
    end = max(
        filter(None, (end, old.low if side > 0 else old.high)),
        key=lambda e: (side * e.value.data_of(NUMBER), not e.closed),
    )
    return replace(old, low=end) if side > 0 else replace(old, high=end)
