"""The rules for goals that rest on analysis: monotonic functions, the mean value theorem and enclosures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from flint import arb, fmpq

from ..core import balls
from ..core.conditions import Condition, continuity, is_meromorphic, is_rough
from ..core.derivatives import diff, line
from ..core.functions import exp
from ..core.matrix_functions import at_full_rank, gram_determinant, is_jump
from ..core.terms import PI, Term, call, postorder, replaced, substitute, symbol, unused
from .goals import Goal, exists, follows
from .theorem import Ask, rule

_LEAST_BOXES, _WORK_PER_BOX = 200, 40_000


def _is_positive(scale: Term) -> bool:
    return scale.op == "number" and scale.value > 0


@rule(Goal)
def exponential(goal: Goal, ask: Ask, scale: Term) -> bool | None:
    """For a positive number c, exp(c·t) − 1 has the sign of t."""
    (item,) = goal.terms
    return _is_positive(scale) and ask(goal.given(continuity([item])).about(goal.relation, exp(scale * item) - 1))


@rule(Goal)
def angle(goal: Goal, ask: Ask, scale: Term) -> bool:
    """For a positive number c, if cos(c·t) = 1 and −2π < c·t < 2π, then t = 0."""
    (item,) = goal.terms
    turn = scale * item
    premises = goal.about("==", call("cos", turn) - 1), goal.about(">", 2 * PI - turn), goal.about(">", 2 * PI + turn)
    return goal.relation == "==" and _is_positive(scale) and all(map(ask, premises))


@rule(Goal)
def equal_powers(goal: Goal, ask: Ask, a: Term, degree: int) -> bool:
    """a − b = 0 if a exists, aⁿ = bⁿ for a positive n and, if n is even, ab ≥ 0."""
    (item,) = goal.terms
    b = a - item
    premises = [goal.about("==", a**degree - b**degree), *[goal.about(">=", a * b)] * (degree % 2 == 0)]
    return goal.relation == "==" and degree > 0 and exists(goal, ask, a) and all(map(ask, premises))


@rule(Goal)
def full_rank(goal: Goal, ask: Ask, item: Term) -> bool | None:
    """If AᵀA is invertible, the rank of A is its number of columns and A⁺ = (AᵀA)⁻¹Aᵀ. Likewise for rows."""
    parts = [own for own in postorder(goal.terms) if is_jump(own) and own.args == item.args]
    if item not in parts or not ask(goal.about("!=", determinant := gram_determinant(item))):
        return False
    values = {own: at_full_rank(own) for own in parts}
    wider = goal.given([Condition(determinant, "!=")])
    return ask(wider.about(goal.relation, *(replaced(own, values) for own in goal.terms)))


@rule(Goal)
def monotonicity(goal: Goal, ask: Ask, name: str, anchor: Term, apart: bool) -> bool:
    """The mean value theorem: a term that is large enough at the anchor, and does not fall away from it, stays so.

    It must be continuous from the anchor to the symbol, and have a slope in between. If the symbol is `apart` from the
    anchor, a strict inequality may come from the slope.
    """
    return (
        goal.relation in (">", ">=")
        # We do not know where these may jump.
        and not any(part.op == "foreign" or is_rough(part) for part in postorder(goal.terms))
        and exists(goal, ask, anchor)
        and (not apart or follows(ask, Condition(symbol(name) - anchor, "!="), goal.known))
        and all(ask(premise) for premises in slope_premises(goal, name, anchor, apart) for premise in premises)
    )


def slope_premises(goal: Goal, name: str, anchor: Term, apart: bool) -> tuple[list[Goal], list[Goal]]:
    """The premises of `monotonicity` on smoothness, and those on the value at the anchor and the slope on either side."""
    (item,), x, between = goal.terms, symbol(name), next(unused(name, [*goal.everything, anchor]))
    moved = substitute(item, x, between)
    slope = diff(moved, between.name)
    # The slope of an analytic function of one symbol is zero only at single points, or else everywhere.
    isolated = apart and item.free == {name} and is_meromorphic(item) and balls.somewhere_fails(slope, "==")
    given = (*goal.known, *continuity([item]))
    smooth, growth = [], [Goal((substitute(item, x, anchor),), ">=" if apart else goal.relation, goal.known)]
    for side in (1, -1):
        inside = [Condition(side * distance, ">") for distance in (x - anchor, between - anchor, x - between)]
        closed = [inside[0], *(replace(c, relation=">=") for c in inside[1:])]
        smooth += [Goal((c.term,), c.relation, (*given, *closed)) for c in continuity([moved])]
        smooth += [Goal((c.term,), c.relation, (*given, *inside)) for c in continuity([slope])]
        growth.append(Goal((side * slope,), ">" if apart and not isolated else ">=", (*given, *inside)))
    return smooth, growth


@rule(Goal)
def enclosure(goal: Goal, ask: Ask) -> bool | None:
    """The facts confine the term's symbols to a box. On each part of its bisection, ball arithmetic encloses the term,
    where it exists, in the relation to zero, or shows that a fact fails.
    """
    return subdivision(goal, ask.work)[0]


def subdivision(goal: Goal, work: int) -> tuple[bool | None, dict[str, balls.Ball]]:
    """Whether bisection shows a goal with one term, and a point at which it fails if that meets one."""
    (item,), box = goal.terms, _bounding_box(goal.known)
    if not item.free or not item.free <= box.keys():
        return None, {}
    own = {name: box[name] for name in sorted(item.free)}
    walls = balls.Conditions([fact for fact in goal.known if fact.term.free <= item.free and fact.relation != "!="])
    slopes, budget = balls.Enclosure(diff(item, name) for name in own), max(_LEAST_BOXES, work // _WORK_PER_BOX)
    return balls.holds_on_box(balls.Enclosure([item]), goal.relation, own, {}, budget, slopes, walls)


def _bounding_box(known: Sequence[Condition]) -> balls.Box:
    """Rational bounds outside the true ones, from the facts that are linear in a symbol."""
    ends: dict[tuple[str, int], balls.Ball] = {}
    box: balls.Box = {}
    for fact in [fact for fact in known if fact.relation in (">", ">=")] * 2:
        for name in sorted(fact.term.free):
            if fact.term.free - {name} <= box.keys() and (parts := line(fact.term, name)):
                spread = {other: arb(low).union(arb(high)) for other, (low, high) in box.items()}
                rate, offset = balls.Enclosure(parts)(spread)
                side = balls.sign(rate)
                below, above = balls.rational_bounds(-offset, rate) if side else (None, None)
                if side and below is not None and above is not None:
                    end = fmpq(*(below if side > 0 else above).as_integer_ratio())
                    ends[name, side] = (max if side > 0 else min)(end, ends.get((name, side), end))
                    if (name, -side) in ends and ends[name, 1] < ends[name, -1]:
                        box[name] = ends[name, 1], ends[name, -1]
    return box
