"""Proofs in the fine ring, by cases on the signs of what stands under roots and absolute values."""

from __future__ import annotations

import functools
from collections.abc import Callable
from enum import Enum

from ..core import balls
from ..core.conditions import may_jump
from ..core.derivatives import solved_for
from ..core.terms import Term, postorder
from ..kernel import goals, signs
from ..kernel.goals import Goal
from ..kernel.rings.ring import Poly, slots
from ..kernel.rings.tower import Tower
from ..kernel.theorem import Argument, Prover, apply
from .combinators import Proof, Tactic, continuing, termwise
from .equalities import by_membership, has_equalities
from .reductions import reductions
from .signs import sign_prover

_CASES, _DEEPEST_REDUCTION, _LARGEST_REDUCED = 200, 5, 200
_INDEPENDENT = {"symbol", "pi", "exp", "sin", "cos", "function"}


class Failure(Enum):
    """Why a tactic gave up. It is false, and a theorem is true."""

    OPEN = "the difference has no zero normal form"
    OPEN_SIGN = "the domain does not visibly fix the sign of the difference"
    DOUBTFUL = "in one case of the signs the difference has a normal form that is certainly not zero"
    TOO_LARGE = "the normal form is too large to expand within the limits"

    def __bool__(self) -> bool:
        return False


def by_equation(goal: Goal, item: Term, then: Tactic) -> Proof:
    """Solve the fact that the term is zero for one of its symbols."""
    name = next((name for name in sorted(item.free) if solved_for(item, name)), None)
    return apply(goals.equation, goal, then, item, name) if name else None


class Cases:
    """Splits a goal on the signs that the ring leaves open, within a budget of cases. `failure` says why it last gave up."""

    def __init__(self, work: int) -> None:
        self._work, self._left, self._depth, self.failure = work, _CASES, 0, Failure.OPEN

    def __call__(self, goal: Goal) -> Proof:
        self._left -= 1
        if self._left < 0:
            return self._failed(Failure.TOO_LARGE)
        return self._apply(goals.ring_identity, goal, self._remainder, True)

    def _apply(self, rule: Callable[..., object], goal: Goal, prover: Prover, *arguments: Argument) -> Proof:
        return apply(rule, goal, prover, *arguments, work=self._work)

    def _failed(self, failure: Failure) -> Proof:
        self.failure = failure
        return None

    def _remainder(self, goal: Goal) -> Proof:
        assert goal.ring
        tower, tops = goal.ring[0], [ratio.top for ratio in goal.ring[1]]
        if open_signs := [g.term for g in tower.generators.values() if g.kind == "sign"]:
            inner = [t.args[0] for t in open_signs if set(open_signs).isdisjoint(postorder(t.args))]

            def onward(wider: Goal) -> Proof:
                return self(wider) if len(wider.known) > len(goal.known) else self._split(wider, inner[0])

            return self._apply(signs.found_signs, goal, sign_prover(continuing(goal, onward, self)), *inner)
        if goal.relation != "==":
            return self._apply(signs.signs, goal, sign_prover()) or self._failed(Failure.OPEN_SIGN)
        if has_equalities(goal):
            if tower.dependent and (proof := by_membership(goal, True, self._work)):
                return proof
        elif any(_is_not_zero(tower, top) for top in tops) and not may_jump(fact.term for fact in goal.known):
            return self._failed(Failure.DOUBTFUL)  # a fact that jumps may hold on no open set
        small = tower.dependent and max(map(len, tops)) <= _LARGEST_REDUCED
        return (small and termwise(goal, self._factored)) or self._failed(Failure.OPEN)

    def _split(self, goal: Goal, factor: Term) -> Proof:
        """Where the factor is zero it tells nothing about the signs of its neighbours, so that case may be taken apart."""

        @functools.cache
        def case(narrower: Goal) -> Proof:
            if (narrower.known[-1].term, narrower.known[-1].relation) == (factor, "=="):
                self.failure = Failure.OPEN
                return by_equation(narrower, factor, self._unless_impossible)
            return self._unless_impossible(narrower)

        prover = continuing(goal, case, self)
        return apply(goals.cases, goal, prover, factor, False) or apply(goals.cases, goal, prover, factor, True)

    def _unless_impossible(self, goal: Goal) -> Proof:
        return self._apply(signs.found_signs, goal, sign_prover(self))

    def _factored(self, goal: Goal) -> Proof:
        """Show that one factor is zero, for a reason that the ring does not know."""

        def product(factored: Goal) -> Proof:
            return factor(factored) if factored.terms[0].op == "add" else apply(goals.sum_of_products, factored, factor)

        def factor(part: Goal) -> Proof:
            if part.terms[0].op != "add" or balls.somewhere_fails(part.terms[0], "==", part.known, 4):
                return None
            return self._apply(goals.ring_identity, part, self._reduced, True)

        if self._depth >= _DEEPEST_REDUCTION:
            return None
        self._depth += 1
        try:
            return self._apply(goals.normal_form, goal, product, True, True)
        finally:
            self._depth -= 1

    def _reduced(self, goal: Goal) -> Proof:
        assert goal.ring
        tower, (ratio,) = goal.ring
        if ratio.bottom:
            return self._factored(goal)
        return next(filter(None, reductions(goal, tower, ratio.top, self)), None)


def _is_not_zero(tower: Tower, top: Poly) -> bool:
    """Whether the polynomial is certainly not zero on any open set. One with branches may be zero on some of them only."""

    def kinds(poly: Poly) -> set[str]:
        return {tower.generators[slot].kind for slot in slots(poly)}

    if kinds(top) <= ({"symbol"} if tower.dependent else _INDEPENDENT):
        return True
    factors = [tower.ring.factors[k] for k in tower.ring.factorise(top)[1]] if len(top) <= _LARGEST_REDUCED else [top]
    return all(
        (len(factor) == 1 or kinds(factor) <= _INDEPENDENT)
        and balls.somewhere_fails(tower.polynomial(factor), "==", (), 7)
        for factor in factors
    )
