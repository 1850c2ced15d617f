"""The tactic for a comparison of two closed forms on a whole domain."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Sequence

from ..core import balls
from ..core.conditions import Condition, Role, facts, is_meromorphic
from ..core.terms import ZERO, add, postorder, term
from ..kernel import comparisons, goals
from ..kernel.comparisons import Comparison, Dense, Flat, Obligation, is_concave, is_open
from ..kernel.goals import Goal
from ..kernel.rings.ring import WORK, TooLarge, Undefined
from ..kernel.theorem import Problem, Theorem, apply
from .cases import Failure
from .combinators import Proof, Tactic, termwise
from .prove import LARGEST_FACT, SIDE_WORK, attempt, implied, prover
from .simplify import dependence
from .squares import Squares

_FLAT_CASES = 64


class Coverage:
    """Proves a comparison by the rule `continuity`.

    `points` are a few of the domain's, which serve to show that it has an interior. A `tactic` takes the
    place of the usual ones for the gaps.

    After a failure, either `failure` says why the gaps were not settled, or `obligation` is a condition that is left.
    """

    def __init__(self, points: Sequence[balls.Point] = (), work: int = WORK, tactic: Tactic | None = None) -> None:
        self._points, self._work, self._tactic = points, work, tactic
        self.failure: Failure | None = None
        self.obligation: Condition | None = None

    def __call__(self, claim: Comparison) -> Proof:
        if claim.particular:
            return apply(comparisons.instance, claim, self)
        self.failure = self.obligation = None
        proof = apply(comparisons.continuity, claim, self._premise)
        kept = [k for k, c in enumerate(claim.domain) if is_open(c) or is_concave(c)]
        if self.obligation and self.obligation.role is Role.GENERIC and len(kept) < len(claim.domain):
            proof = apply(comparisons.wider_domain, claim, Coverage(self._points, self._work, self._tactic), *kept)
            self.obligation = None if proof else self.obligation
        return proof

    def _premise(self, problem: Problem[bool]) -> Proof:
        if isinstance(problem, Goal):
            return (self._tactic or self._gaps)(problem)
        if isinstance(problem, Dense):
            return self._dense(problem)
        if isinstance(problem, Obligation):
            proof = apply(comparisons.implied_condition, problem, prover())
            self.obligation = None if proof else problem.condition
            return proof
        assert isinstance(problem, Flat)
        kinks = _FlatKinks(problem, self._work)
        proof = kinks(problem) or kinks.for_any_reading
        self.obligation = None if proof else kinks.unproved
        return proof

    def _gaps(self, goal: Goal) -> Proof:
        found = (self._work >= WORK and Squares(prover())(goal)) or attempt(goal, self._work)
        if isinstance(found, Theorem):
            self.failure = None
            return found
        if self.failure is None:
            self.failure = found
        return None

    def _dense(self, problem: Dense) -> Proof:
        points = [[(name, term(value)) for name, value in point.items()] for point in self._points]
        tried = (apply(comparisons.interior_point, problem, prover(SIDE_WORK // 20), *own) for own in ([], *points))
        return next(filter(None, tried), None)


class _FlatKinks:
    """Goes through the choices of flat kinks. At the first that the facts allow, it tries to settle all at once."""

    def __init__(self, whole: Flat, work: int) -> None:
        self._whole, self._work, self._count = whole, work, 0
        self.for_any_reading: Proof = None
        self.unproved = whole.undecided[0]

    def __call__(self, case: Flat) -> Proof:
        if case.flat and (proof := apply(comparisons.flat_reading, case, prover(), True)):
            return proof
        if case.undecided:
            return apply(comparisons.flat_or_not, case, self)
        self._count, self.unproved = self._count + 1, case.flat[0]
        if self._count == 1:
            self.for_any_reading = apply(comparisons.any_reading, self._whole, prover())
        if self.for_any_reading or self._count > _FLAT_CASES:
            return None
        return apply(comparisons.flat_reading, case, lambda goal: termwise(goal, self._with_equations), False)

    def _with_equations(self, goal: Goal) -> Proof:
        """The other tactics make little of an equation. So its term is put to zero, and so is a combination of such."""
        zeros = [fact.term for fact in goal.known if fact.relation == "==" and fact.term is not ZERO]

        def plainly(part: Goal) -> Proof:
            return apply(goals.known_zeros, part, prover(self._work))

        with contextlib.suppress(TooLarge, Undefined):
            if goal.relation in ("==", ">=") and (weights := dependence([*zeros, *goal.terms])) is not None:
                form = add(*(zero * weight for zero, weight in zip(zeros, weights, strict=True)))
                return apply(goals.equal_term, goal, lambda part: prover()(part) or plainly(part), form)
        return plainly(goal)


def may_fail_widely(sides: Sequence[Sequence[Condition]], domain: Sequence[Condition]) -> bool:
    """Whether one of two sides may be missing on an open set where the other exists, given that both exist somewhere."""
    bound = {name for c in domain if c.relation == "==" for name in c.term.free}
    for own, other in itertools.permutations(sides):
        known = [*domain, *facts(c for c in other if not c.over)]
        # Equalities may have a whole component inside a pole.
        thin = [
            c
            for c in own
            if c.relation == "!=" and not c.over and is_meromorphic(c.term) and c.term.free.isdisjoint(bound)
        ]
        alone = [c for c in own if c.role in (Role.EXISTS, Role.SMOOTH) and c not in other and c not in thin]
        if not all(len(postorder([c.term])) <= LARGEST_FACT and implied(c, known, SIDE_WORK // 20) for c in alone):
            return True
    return False
