"""Removing roots from an inequality by raising both of its sides to a power."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ...core import balls
from ...core.terms import Term
from ...kernel import goals
from ...kernel.goals import Goal
from ...kernel.rings.ring import Poly, Ratio
from ...kernel.theorem import apply
from ..combinators import Proof, Tactic, continuing, on_term, without_other_symbols

_WORK, _MOST_TERMS, _HIGHEST_POWER = 2_000_000, 3000, 12


def by_powers(goal: Goal, then: Tactic, plain: Tactic) -> Proof:
    """A ≥ B follows from A ≥ 0 and Aⁿ ≥ Bⁿ, which `then` proves."""
    for a, b, degree in _sides(goal):
        raised = a**degree - b**degree
        if not any(balls.somewhere_fails(own, ">=", goal.known) for own in (a, raised)):
            return _from_powers(goal, a, b, raised, then, plain)
    return None


def _from_powers(goal: Goal, a: Term, b: Term, raised: Term, then: Tactic, plain: Tactic) -> Proof:
    def lemma(relation: str, item: Term, onward: Tactic) -> Tactic:
        aside = on_term(item, then, plain)
        return lambda own: apply(goals.lemmas, own, continuing(own, onward, aside), relation, item)

    def by_cases(general: Goal) -> Proof:
        return apply(goals.cases, general, plain, general.terms[0], general.relation == ">")

    def generalised(wider: Goal) -> Proof:
        sides = (own for own in (a, b) if own.op != "number")
        return apply(goals.generalisation, wider, without_other_symbols(by_cases), *sides)

    difference = lemma(">=", a, lemma(goal.relation, raised, generalised))
    return apply(goals.equal_term, goal, on_term(a - b, difference, plain), a - b)


def _sides(goal: Goal) -> Iterator[tuple[Term, Term, int]]:
    """The term as A − B, and a power that leaves fewer products of roots: of two such products, or of three square roots."""
    tower = goal.tower(False, _WORK)
    ((top, bottom),) = tower.normal(goal.terms)
    roots = {k: own.degree for k, own in tower.ring.relations.items() if tower.generators[k].kind == "root"}
    parts: dict[tuple[int, ...], dict[object, object]] = {}
    for powers, coefficient in top.terms() if len(top) <= _MOST_TERMS else ():
        parts.setdefault(tuple(int(powers[k]) for k in roots), {})[powers] = coefficient
    degree = math.lcm(*(q // math.gcd(q, n) for key in parts for q, n in zip(roots.values(), key, strict=True)))

    def written(poly: Poly) -> Term:
        return tower.expanded(Ratio(poly, bottom))

    if (len(parts) == 2 and degree <= _HIGHEST_POWER) or (len(parts) == 3 and degree == 2):
        for alone in map(top.context().from_dict, parts.values()):
            yield written(top - alone), written(-alone), degree
            yield written(alone), written(alone - top), degree
