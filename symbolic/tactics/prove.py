"""The zero test, and proofs of signs: the order in which the tactics are tried on a goal."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from ..algebra.straightening import raised_sums
from ..core import balls
from ..core.conditions import Condition, is_kink, related
from ..core.derivatives import solved_for
from ..core.integrals import INTEGRALS, Sense
from ..core.matrix_functions import is_jump
from ..core.terms import ONE, ZERO, Substitution, Term, postorder, replaced
from ..kernel import analysis, goals, signs
from ..kernel.goals import Goal, absurd, follows
from ..kernel.rings.ring import WORK, TooLarge, Undefined
from ..kernel.theorem import Ask, Theorem, apply
from .cases import Cases, Failure, by_equation
from .combinators import Proof, Tactic, continuing, keeping, termwise, without_equalities
from .equalities import by_elimination, by_equal_parts, by_membership, by_reduced_parts, has_equalities, other_forms
from .inequalities import Calculus, as_written, straightened
from .signs import forced_zeros, sign_prover

LARGEST_FACT, SIDE_WORK, _KINKS, _NESTING, _FEW_EQUALITIES = 600, 2_000_000, 4, 4, 6
_FEW_ENTRIES, _MOST_BRANCHES = 16, 200


def attempt(goal: Goal, work: int = WORK) -> Theorem[bool] | Failure:
    """A theorem, or the reason why none was found."""
    search = _Search(work)
    return search.guarded(search.start, goal) or search.failure


def prover(work: int = SIDE_WORK) -> Tactic:
    """The whole search as a tactic, with this limit on its arithmetic."""
    return lambda goal: found if isinstance(found := attempt(goal, work), Theorem) else None


def holds(goal: Goal, work: int = SIDE_WORK) -> bool:
    """Whether a theorem is found for the goal."""
    return bool(Ask(prover(work))(goal))


def vanishes(item: Term, known: Sequence[Condition] = ()) -> bool:
    return holds(Goal((item,), "==", tuple(known)))


def is_identically_zero(item: Term, known: Sequence[Condition] = ()) -> bool:
    """As `vanishes`, for a term that is expected not to: one ball usually spares its expansion."""
    return not balls.somewhere_fails(item, "==", known, 7) and vanishes(item, known)


def implied(condition: Condition, known: Sequence[Condition], work: int = SIDE_WORK) -> bool:
    """Whether the facts imply the condition, the existence of its term included."""
    return follows(Ask(prover(work)), condition, known)


def contradictory(known: Sequence[Condition]) -> bool:
    return holds(absurd(known))


class _Search:
    """One search for a proof. It removes steps, then equalities, and then tries each method on what is left."""

    def __init__(self, work: int) -> None:
        self._work, self.failure, self._branches = work, Failure.OPEN, _MOST_BRANCHES

    def guarded(self, tactic: Tactic, goal: Goal) -> Proof:
        try:
            return tactic(goal)
        except (TooLarge, Undefined) as error:
            self.failure = Failure.TOO_LARGE if isinstance(error, TooLarge) else Failure.OPEN
            return None

    def start(self, goal: Goal) -> Proof:
        if step := _first_step(goal.terms):
            return self._by_ring(goal) or self._by_branches(goal, step)
        if proof := self._without_steps(goal):
            return proof
        step = _first_step([fact.term for fact in _relevant_facts(goal)])
        return self._by_branches(goal, step) if step else None

    def _by_ring(self, goal: Goal) -> Proof:
        """Prove an equality by a short expansion in the coarse ring, without the facts."""
        with contextlib.suppress(TooLarge):
            if goal.relation == "==" and goal.terms != (ONE,):
                return apply(goals.ring_identity, goal, lambda _: None, False, work=SIDE_WORK // 20)
        return None

    def _by_branches(self, goal: Goal, step: Term) -> Proof:
        """Split into the cases in which the step is 1 and 0."""
        # Among many facts, those near the step may show quickly that it is taken.
        near = related([step], [fact for fact in goal.known if fact.relation != "=="])
        names, untaken = step.free.union(*(fact.term.free for fact in near)), Condition(-step.args[0], ">=")
        is_decided = len(goal.known) > _FEW_ENTRIES + 2 * len(near) and contradictory(
            [untaken, *(Condition(replaced(fact.term, {step: ZERO}), fact.relation) for fact in near)]
        )

        def unless_impossible(case: Goal) -> Proof:
            if not is_decided:
                return apply(signs.found_signs, case, sign_prover(self.start), work=self._work)
            if untaken not in case.known:
                return self.start(case)
            return keeping(
                case, lambda fact: fact.term.free <= names, lambda own: apply(goals.impossible, own, prover())
            )

        if not is_decided:
            self._branches -= 1
        if self._branches < 0:
            raise TooLarge
        if len(goal.terms) > 1:
            return apply(goals.each_term, goal, self.start)
        if sign := next(_corners(goal), None):
            return apply(goals.off_kink, goal, self.start, sign)
        return apply(goals.branches, goal, unless_impossible, step)

    def _without_steps(self, goal: Goal) -> Proof:
        if (rank := _small_rank(goal)) and (proof := apply(analysis.full_rank, goal, prover(), rank)):
            return proof
        if not has_equalities(goal):
            return self._without_elimination(goal)
        if proof := self._by_ring(goal):
            return proof
        return keeping(goal, set(_relevant_facts(goal)).__contains__, self._with_equalities)

    def _with_equalities(self, goal: Goal) -> Proof:
        """Elimination may hide a sign that showed before, so a goal with few equalities is also tried as it stands."""
        reached: list[Goal] = []

        def rest(left: Goal) -> Proof:
            reached.append(left)
            return self._modulo_equalities(left) or (None if left is goal else apply(goals.impossible, left, prover()))

        if proof := self.guarded(lambda own: by_elimination(own, rest, prover(), self._work), goal):
            return proof
        again = _has_few_equalities(goal) and goal.relation != "==" and reached != [goal]
        return self._without_elimination(goal) if again else None

    def _modulo_equalities(self, goal: Goal, nesting: int = _NESTING) -> Proof:
        """Reduce the goal modulo equalities that give no symbol's value."""
        if not has_equalities(goal):
            return self._without_elimination(goal)
        work, aside = self._work, without_equalities(prover())

        def inside(own: Goal) -> Proof:
            return by_reduced_parts(own, lambda left: self._modulo_equalities(left, nesting - 1), aside, work)

        def whole(own: Goal) -> Proof:
            then = without_equalities(self._without_elimination)
            return next(filter(None, (by_equal_parts(own, c, then, aside, work) for c in other_forms(own, work))), None)

        if nesting and (proof := self.guarded(inside, goal)):
            return proof
        plainly = (
            self._without_elimination if _has_few_equalities(goal) else without_equalities(self._without_elimination)
        )
        proof = by_membership(goal, False, work) if goal.relation == "==" else self.guarded(whole, goal)
        proof = proof or plainly(goal)
        if self.failure is Failure.DOUBTFUL:  # what is zero on no open set may be zero on the equalities
            self.failure = Failure.OPEN
        return proof

    def _without_elimination(self, goal: Goal) -> Proof:
        if goal.relation != "==":
            return self._with_usable_facts(goal)
        if goal.terms == (ONE,):
            return apply(signs.signs, goal, sign_prover(), work=self._work)

        def expanded(work: int) -> Tactic:
            def rest(left: Goal) -> Proof:
                return self.guarded(self._with_usable_facts, left)

            return lambda whole: apply(goals.ring_identity, whole, rest, False, work=work)

        if self._work > SIDE_WORK:
            with contextlib.suppress(TooLarge):
                return expanded(SIDE_WORK)(goal)
            with contextlib.suppress(TooLarge):
                self.failure = Failure.TOO_LARGE
                proof = straightened(goal, raised_sums(goal.terms), expanded(self._work // 2))
                if proof or self.failure is not Failure.TOO_LARGE:
                    return proof
        return expanded(self._work)(goal)

    def _with_usable_facts(self, goal: Goal) -> Proof:
        usable = {fact for fact in related(goal.terms, goal.known) if _is_usable(fact)}
        if len(usable) == len(goal.known):
            return self._by_each_method(goal)
        positions = {fact: k for k, fact in enumerate(goal.known) if fact in usable}
        return apply(goals.using, goal, self._by_each_method, *positions.values())

    def _by_each_method(self, goal: Goal) -> Proof:
        relation, thorough = goal.relation, self._work >= WORK
        if relation != "==" and any(balls.somewhere_fails(t, relation, goal.known, 10) for t in goal.terms):
            self.failure = Failure.OPEN_SIGN
            return None
        if proof := self._by_cases(goal):
            return proof
        if zero := self._forced_zero(goal):
            solve = continuing(goal, lambda wider: by_equation(wider, zero, self.start), prover())
            return apply(signs.found_signs, goal, sign_prover(solve), zero, work=self._work)
        if relation == "==":
            return self._by_kink_signs(goal) if thorough else None
        if thorough and relation != "!=" and (proof := termwise(goal, self._by_calculus)):
            return proof
        proof, self.failure = termwise(goal, self._by_subdivision), Failure.OPEN_SIGN
        return proof

    def _by_cases(self, goal: Goal) -> Proof:
        cases = Cases(self._work)
        proof, self.failure = cases(goal), cases.failure
        return proof

    def _forced_zero(self, goal: Goal) -> Term | None:
        """A term that the facts force to be zero, and that gives a symbol's value."""
        if not any(fact.relation in (">=", "==") and fact.term.free for fact in goal.known):
            return None
        return next((t for t in forced_zeros(goal, self._work) if any(solved_for(t, name) for name in t.free)), None)

    def _by_kink_signs(self, goal: Goal) -> Proof:
        """With the signs of what stands under an abs or is squared under a root, where only slopes or boxes show them."""
        under = [t.args[0] for t in postorder(goal.terms) if is_kink(t) and t.free]
        signed = [side * (u.args[0] if u.op == "pow" else u) for u in under[:_KINKS] for side in (1, -1)]
        return apply(goals.lemmas, goal, continuing(goal, self._by_cases, prover(WORK)), ">=", *signed)

    def _by_calculus(self, goal: Goal) -> Proof:
        small = len(postorder(goal.terms)) <= LARGEST_FACT
        return (as_written(goal, prover()) if small else None) or Calculus(prover())(goal)

    def _by_subdivision(self, goal: Goal) -> Proof:
        """Enclose the term, or else its factors, since one that touches zero defeats the balls."""

        if any(t.op in INTEGRALS and t.integrand.sense is not Sense.PROPER for t in postorder(goal.terms)):
            return None  # each of thousands of boxes would need its own bound on a tail

        def enclosed(part: Goal) -> Proof:
            return apply(analysis.enclosure, part, prover(), work=self._work)

        def by_factors(left: Goal) -> Proof:
            assert left.ring
            tower, (ratio,) = left.ring
            factors = [tower.polynomial(tower.ring.factors[k]) for k in tower.split(ratio)[1]] if ratio.top else []
            signed = [side * factor for factor in factors for side in (1, -1)] if len(factors) > 1 else []
            return apply(goals.lemmas, left, continuing(left, self._by_cases, enclosed), ">", *signed)

        return enclosed(goal) or apply(goals.ring_identity, goal, by_factors, False, work=self._work)


def _relevant_facts(goal: Goal) -> Sequence[Condition]:
    """Those related to the goal's terms, or all of them if the goal is a contradiction."""
    return goal.known if goal.terms == (ONE,) else related(goal.terms, goal.known)


def _first_step(terms: Sequence[Term]) -> Term | None:
    return next((item for item in postorder(terms) if item.op == "step"), None)


def _corners(goal: Goal) -> Iterator[Term]:
    """The signs at whose zeros the term's two one-sided values differ, so that the derivative in it does not exist there."""
    for sign in (t for t in postorder(goal.terms) if t.op == "sign" and Condition(t.args[0], "!=") not in goal.known):
        if name := next((name for name in sorted(sign.free) if solved_for(sign.args[0], name)), None):
            there = Substitution({name: solved_for(sign.args[0], name) or ZERO})
            jump = there(replaced(goal.terms[0], {sign: ONE}) - replaced(goal.terms[0], {sign: -ONE}))
            if implied(Condition(jump, "!="), [fact.substituted(there) for fact in goal.known], SIDE_WORK // 20):
                yield sign


def _small_rank(goal: Goal) -> Term | None:
    """The first rank or pseudo-inverse in the goal, if its matrix is small enough to expand."""
    return next((t for t in postorder(goal.terms) if is_jump(t) and len(t.args) <= _FEW_ENTRIES), None)


def _has_few_equalities(goal: Goal) -> bool:
    """Whether there are few enough for the search for signs, whose cost grows quickly with their count."""
    return sum(fact.relation == "==" for fact in goal.known) <= _FEW_EQUALITIES


def _is_usable(fact: Condition) -> bool:
    """Whether the fact is small enough to use. That a large determinant is not zero costs much and seldom tells a sign."""
    return len(postorder([fact.term])) <= (LARGEST_FACT // 8 if fact.relation == "!=" else LARGEST_FACT)
