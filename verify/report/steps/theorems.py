"""The line of argument in a theorem: which premises carry it on, and what they add."""

from __future__ import annotations

from ....symbolic.core.conditions import Condition, continuity
from ....symbolic.core.terms import Term
from ....symbolic.kernel.comparisons import Comparison
from ....symbolic.kernel.goals import Goal
from ....symbolic.kernel.signs import Contradiction
from ....symbolic.kernel.tensors.rules import ForAll
from ....symbolic.kernel.theorem import Theorem
from .phrases import PHRASES

MOST_VISITED = 400
CASES = ("cases", "branches", "whole_numbers", "equal_indices")
_LEAVES = ("signs", "sum_of_products", "enclosure", "ideal_membership", "monotonicity")
_BRANCHING = (*CASES, "each_term", "orders", "induction", "lemmas")


def goal_of(step: Theorem[object]) -> Goal | None:
    problem = step.problem.goal if isinstance(step.problem, ForAll) else step.problem
    return problem if isinstance(problem, Goal) else None


def premises(step: Theorem[object]) -> list[Theorem[object]]:
    """Those that carry the argument on, without the ones that only show that a term exists."""
    goal = goal_of(step)
    needed = {(c.term, c.relation) for c in continuity(terms_in(step.arguments))}
    found = [
        own
        for own in step.premises
        if own and (isinstance(own.problem, Comparison) or ((inner := goal_of(own)) and inner.relation != "!="))
        if not (goal and (inner := goal_of(own)) and all((item, inner.relation) in needed for item in inner.terms))
    ]
    if step.rule not in _BRANCHING:
        return [] if step.rule in _LEAVES else found[:1] if step.rule == "continuity" else found[-1:]
    return [own for own in found if own is found[-1] or step.rule in (*CASES, "each_term") or not _is_plain(own)]


def _is_plain(step: Theorem[object]) -> bool:
    return all(map(_is_plain, premises(step))) and (step.rule in ("signs", "entries") or not has_line(step))


def is_absurd(step: Theorem[object]) -> bool:
    return any(own and isinstance(own.problem, Contradiction) for own in step.premises)


def has_line(step: Theorem[object]) -> bool:
    return step.rule in PHRASES and not (step.rule == "ring_identity" and step.premises)


def terms_in(value: object) -> list[Term]:
    if isinstance(value, tuple):
        return [own for part in value for own in terms_in(part)]
    return [value] if isinstance(value, Term) else []


def new_facts(step: Theorem[object], premise: Theorem[object]) -> list[Condition]:
    before, after = goal_of(step), goal_of(premise)
    if not (before and after):
        return []
    if step.rule == "branches":  # a case may already be among the facts
        (argument,) = terms_in(step.arguments)[0].args
        return [Condition(argument, ">") if premise is step.premises[0] else Condition(-argument, ">=")]
    return [own for own in after.known if own not in before.known]
