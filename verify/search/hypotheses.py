"""An assumption on an unspecified function holds wherever the claim uses the function, and between those places."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...symbolic.conditions import Condition
from ...symbolic.derivatives import diff
from ...symbolic.terms import ONE, ZERO, NoClosedForm, Substitution, Term, call, fresh, symbol
from ..files.model import End, Function, Range, Statement
from ..language import tree
from ..language.elaborate import Relation
from ..language.places import Place, places
from ..language.tree import Node
from ..routes.exact import ExactRoute


def _applications(roots: Sequence[Node]) -> list[Place]:
    return places(roots, lambda node: tree.array(node.args) if node.op == "function" else None)


def quantified(assumption: Relation) -> list[Function]:
    """The functions that it mentions in terms of their own variables alone. f(0) and f(y) are values at one point."""
    found: dict[Function, bool] = {}
    for place in _applications([assumption.left, assumption.right]):
        free = place.value.free if place.value else frozenset()
        found[place.part.data] = (
            found.get(place.part.data, True) and bool(free) and free <= {*place.part.data.variables}
        )
    return [function for function, general in found.items() if general]


def other_uses(statement: Statement, assumption: Relation, function: Function) -> list[Place]:
    """The places where the claim uses the function and the assumption does not."""
    own = _applications([assumption.left, assumption.right])
    stated = {place.value for place in own if place.part.data == function}
    return [p for p in _applications(statement.nodes) if p.part.data == function and p.value not in stated]


def instances(
    conditions: Sequence[Condition], function: Function, uses: Sequence[Place], route: ExactRoute
) -> Iterator[Condition]:
    """The assumption's conditions at each use that is one point with a closed form."""
    for use in uses:
        if not use.over and (point := arguments(use, route)):
            put = Substitution(dict(zip(function.variables, point, strict=True)))
            yield from (condition.substituted(put) for condition in conditions)


def on_hull(
    conditions: Sequence[Condition], function: Function, uses: Sequence[Place], route: ExactRoute
) -> list[Condition]:
    """The assumption's conditions on the smallest box that holds its own point and each use that has a closed form."""
    points, over = [], []
    for use in uses:
        if point := arguments(use, route):
            straight = [s for s in use.over if all(s not in diff(item, s).free for item in point)]
            corners = itertools.product((ZERO, ONE), repeat=len(straight))
            points += [[*map(Substitution(dict(zip(straight, ends, strict=True))), point)] for ends in corners]
            over += [s for s in use.over if s not in straight]
    box = {}
    for name, values in zip(function.variables, zip(*points, strict=True), strict=False):
        if any(name in c.term.free for c in conditions) and (others := set(values) - {symbol(name)}):
            low, high = (_extreme([symbol(name), *(v for v in values if v in others)], side) for side in (-1, 1))
            over.append((share := fresh("s")).data)
            box[name] = low + (high - low) * share
    moved = [c.substituted(Substitution(box)) for c in conditions if not c.term.free.isdisjoint(box)]
    return [replace(c, over=(*c.over, *(s for s in dict.fromkeys(over) if s in c.term.free))) for c in moved]


def _extreme(values: Sequence[Term], side: int) -> Term:
    return functools.reduce(lambda a, b: (a + b + side * call("abs", a - b)) / 2, dict.fromkeys(values))


def arguments(use: Place, route: ExactRoute) -> list[Term] | None:
    """The function's arguments there, if they have closed forms."""
    try:
        return list(route.closed(use.value).value) if use.value else None
    except NoClosedForm:
        return None


def as_range(assumption: Relation, function: Function, old: Range) -> Range | None:
    """The function's range with the assumption in it, if that only compares the function with a number."""
    turned = assumption.left.op != "function"
    value, bound = (assumption.right, assumption.left) if turned else (assumption.left, assumption.right)
    if value.op != "function" or value.args != tuple(map(tree.symbol, function.variables)) or bound.op != "number":
        return None
    if assumption.relation == "!=" or old.nonzero or any(end.op != "number" for end in old.ends):
        return None
    side, end = 1 if (">" in assumption.relation) != turned else -1, End(bound, "=" in assumption.relation)
    end = max(filter(None, (end, old.low if side > 0 else old.high)), key=lambda e: (side * e.value.data, not e.closed))
    return replace(old, low=end) if side > 0 else replace(old, high=end)
