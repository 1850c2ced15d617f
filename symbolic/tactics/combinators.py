"""Tactics that are built from other tactics: each passes on a goal with fewer facts, or routes a rule's premises."""

from __future__ import annotations

from collections.abc import Callable

from ..core.conditions import Condition
from ..core.terms import Term
from ..kernel import goals
from ..kernel.goals import Goal
from ..kernel.theorem import Theorem, apply

Proof = Theorem[bool] | None
Tactic = Callable[[Goal], Proof]


def continuing(goal: Goal, then: Tactic, aside: Tactic) -> Tactic:
    """`then` for the premises that are the goal itself with more facts, and `aside` for the side conditions."""
    return lambda asked: then(asked) if (asked.terms, asked.relation) == (goal.terms, goal.relation) else aside(asked)


def on_term(item: Term, then: Tactic, aside: Tactic) -> Tactic:
    """`then` for the premises about this term, and `aside` for the others."""
    return lambda asked: then(asked) if asked.terms == (item,) else aside(asked)


def termwise(goal: Goal, tactic: Tactic) -> Proof:
    """Apply the tactic to each of the goal's terms on its own."""
    return tactic(goal) if len(goal.terms) == 1 else apply(goals.each_term, goal, tactic)


def as_sum_of_products(goal: Goal, form: Term, tactic: Tactic) -> Proof:
    """Show that the goal's term equals the form, and then the signs of the form's factors."""
    premise = on_term(form, lambda asked: apply(goals.sum_of_products, asked, tactic), tactic)
    return apply(goals.equal_term, goal, premise, form)


def keeping(goal: Goal, kept: Callable[[Condition], bool], then: Tactic) -> Proof:
    """Drop the facts that are not `kept`, and go on."""
    positions = [k for k, fact in enumerate(goal.known) if kept(fact)]
    return then(goal) if len(positions) == len(goal.known) else apply(goals.using, goal, then, *positions)


def without_equalities(then: Tactic) -> Tactic:
    return lambda goal: keeping(goal, lambda fact: fact.relation != "==", then)


def without_other_symbols(then: Tactic) -> Tactic:
    """Drop the facts that hold a symbol which the goal's term does not, and go on."""
    return lambda goal: keeping(goal, lambda fact: fact.term.free <= goal.terms[0].free, then)
