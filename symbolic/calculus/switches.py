"""Cutting a path where a step or an absolute value switches."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ..core.conditions import Closed, Condition, Role, distinct
from ..core.derivatives import line
from ..core.expansion import canonical
from ..core.terms import ZERO, Term, call, each, postorder, replaced, term


class Switch(NamedTuple):
    """A place on the line of a variable, and a formula as it reads on either side of that."""

    place: Term
    below: Closed
    above: Closed


def switch_of(closed: Closed, x: Term, ops: Iterable[str]) -> Switch | None:
    """The switch at the first zero of an argument that is linear in x, of one of the `ops`: "step", "abs" or "sign"."""
    zeros: dict[Term, list[tuple[Term, int]]] = {}
    for item in postorder([*closed.value.flat, *(c.term for c in closed.conditions)], lambda t: x.name not in t.free):
        slope, offset = map(canonical, (item.op in ops and line(item.args[0], x.name)) or (ZERO, ZERO))
        if slope.op == "number" and slope is not ZERO:
            zeros.setdefault(canonical(-offset / slope), []).append((item, 1 if slope.value > 0 else -1))
    if not zeros:
        return None
    place, parts = next(iter(zeros.items()))
    sides = ({item: _on_side(item, side * own) for item, own in parts} for side in (-1, 1))
    return Switch(place, *(_with(closed, own) for own in sides))


def _on_side(item: Term, sign: int) -> Term:
    return {"step": term(max(sign, 0)), "sign": term(sign)}.get(item.op) or sign * item.args[0]


def _with(closed: Closed, parts: dict[Term, Term]) -> Closed:
    conditions = (replace(c, term=replaced(c.term, parts)) for c in closed.conditions)
    return Closed(each(lambda item: replaced(item, parts), closed.value), distinct(conditions))


def extreme(a: Term, b: Term, side: int) -> Term:
    """The greater of two terms, or for the side −1 the lesser."""
    if (gap := canonical(a - b)).op == "number":
        return a if gap.value * side > 0 else b
    return (a + b + side * call("abs", gap)) / 2


def perhaps_unused(conditions: Iterable[Condition]) -> list[Condition]:
    """The conditions of a piece that the path may not enter. Nothing follows where they fail, not even continuity."""
    return [c if c.role is Role.GIVEN else replace(c, role=Role.VALID, nearby=None) for c in conditions]
