"""The sign of a product of functions from the signs of their arguments, so that nothing large is expanded."""

from __future__ import annotations

from ...core.terms import is_root, postorder
from ...kernel import goals
from ...kernel.goals import Goal
from ...kernel.theorem import apply
from ..combinators import Proof, Tactic, continuing, keeping, without_other_symbols

_SIGN_OF_ARGUMENT = ("tanh", "atanh", "sinh", "asinh", "asin", "atan")
_SMALL = 15


def by_structure(goal: Goal, scalar: Tactic) -> Proof:
    """Prove the sign of a product factor by factor. Anything else is left to the `scalar` tactic."""
    item = goal.terms[0]

    def again(part: Goal) -> Proof:
        return by_structure(part, scalar)

    if len(goal.terms) > 1 or goal.relation == "==":
        return scalar(goal)
    is_stated = any(fact.term is item for fact in goal.known)
    if is_stated and (proof := keeping(goal, lambda fact: fact.term is item, scalar)):
        return proof
    if item.op in _SIGN_OF_ARGUMENT or is_root(item):
        alone = without_other_symbols(scalar)
        inner = continuing(goal, lambda wider: apply(goals.generalisation, wider, alone, item.args[0]), again)
        return apply(goals.lemmas, goal, inner, ">=" if goal.relation == ">=" else ">", item.args[0]) or scalar(goal)
    if item.op == "mul" or (item.op == "pow" and item.exponent % 2 == 0):
        return apply(goals.sum_of_products, goal, again) or scalar(goal)
    small = [fact for fact in goal.known if len(postorder([fact.term])) <= max(_SMALL, len(postorder([item])))]
    return (len(small) < len(goal.known) and keeping(goal, small.__contains__, scalar)) or scalar(goal)
