"""The search for the value of an improper integral, by the kernel's rules.

The interval is cut where the integrand has a kink or a singularity. Each piece of the integrand is then brought to a
standard integral by changes of variable, or given an antiderivative, or left as a term.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import cast

from ...core import balls
from ...core.conditions import Condition
from ...core.derivatives import solved_for
from ...core.expansion import canonical
from ...core.integrals import Sense, convergence
from ...core.terms import ONE, ZERO, NoClosedForm, Term, TooLarge, add, is_rational, mul, postorder, substitute
from ...kernel import goals
from ...kernel.goals import Goal
from ...kernel.integration import rules
from ...kernel.integration.rules import Improper, Regular, Value
from ...kernel.rings.ring import Undefined
from ...kernel.theorem import Argument, Problem, Prover, Theorem, apply
from ..combinators import Proof, continuing
from ..inequalities import as_written
from ..prove import holds, implied
from . import standard_forms
from .antiderivatives import antiderivative
from .cuts import Cuts, sample_point, signs_inside
from .integrands import Piece, pieces, resolved, summands
from .standard_forms import Step, is_standard_gaussian, standardised

Found = Theorem[Value] | None
_MOST_CHANGES, _MOST_CASES = 6, 2


class Integrator:
    """The tactic for improper integrals.

    `aside` answers goals and limits. The facts of the `domain` guide guesses at signs, and may be assumed.
    """

    def __init__(self, aside: Prover, domain: Sequence[Condition]) -> None:
        self._aside, self._domain = aside, [c for c in domain if c.relation != "=="]
        self._factored: dict[Term, tuple[Term, ...]] = {}

    def __call__(self, problem: Improper, cases: int = _MOST_CASES) -> Found:
        """Find the value with as few assumptions as will do, since each one limits where the formula holds."""
        try:
            cuts = Cuts(problem, signs_inside(problem, self._domain))
        except (TooLarge, Undefined):
            return None
        self._factored |= cuts.factored
        strict = [c.term if c.relation != "!=" else c.term**2 for c in self._domain if c.term.free]
        needed = (c.term for c in problem.conditions if c.relation in (">", ">=") and not c.over)
        inside = (substitute(item, problem.variable, sample_point(problem)) for item in needed)
        facts = [item for item in dict.fromkeys((*strict, *inside)) if item.free and problem.allows([item])]

        def assuming(*positive: Term) -> Found:
            step = rules.subintervals, cuts.turned, (*cuts.points,), (*cuts.gaps, *positive)
            return self._apply(problem, step, self._summands)

        found = self._by_cases(problem, cuts.gaps, cases) or assuming()
        if not found and facts:
            found = assuming(*facts)
        if not found and cuts.scales:
            found = self._by_cases(problem, cuts.scales, cases) or assuming(*facts, *cuts.scales)
        return found

    def _by_cases(self, problem: Improper, positive: Sequence[Term], cases: int) -> Found:
        """Split on the sign of the first term that the domain does not make positive."""
        for item in positive if cases else ():
            name = next((name for name in sorted(item.free) if solved_for(item, name)), None)
            if name and not implied(Condition(item, ">"), [*self._domain, *problem.known]):
                return apply(rules.parameter_cases, problem, lambda own: self(own, cases - 1), item, name)
        return None

    def _goal(self, goal: Goal) -> Proof:
        """Prove a side condition, if need be with the sign that each line or parabola has from the distances to its roots."""
        if (proof := self._aside(goal)) or not self._factored:
            return proof
        forms = {}
        for whole, (scale, *distances) in self._factored.items():
            side = 1 if holds(goal.about(">", scale)) else -1
            low, high = distances[0], distances[-1]
            beyond = next((own for own in (canonical(-low), high) if holds(goal.about(">", own))), None)
            if len(distances) == 1:
                forms[whole * (side if beyond is high else -side)] = mul(scale * side, beyond or low)
                continue
            lines = (beyond, add(beyond, low - high)) if beyond else (low, canonical(-high))
            forms[whole * (side if beyond else -side)] = mul(scale * side, *lines)

        def by_parts(part: Goal) -> Proof:
            return self._aside(part) or (as_written(part, self._aside) if part.relation != "==" else None)

        def by_lines(lemma: Goal) -> Proof:
            form = forms.get(lemma.terms[0]) if lemma.relation == ">" else None
            return apply(goals.equal_term, lemma, by_parts, form) if form else self._aside(lemma)

        return apply(goals.lemmas, goal, continuing(goal, self._aside, by_lines), ">", *forms)

    def _apply(self, problem: Improper, step: Step, then: Prover) -> Found:
        def premise(asked: Problem[object]) -> Theorem[object] | None:
            if isinstance(asked, Goal):
                return self._goal(asked)
            return then(asked) if isinstance(asked, Regular) else self._aside(asked)

        arguments: list[Argument] = [*step[1:]]  # type: ignore[list-item]
        with contextlib.suppress(TooLarge, Undefined):
            return apply(step[0], problem, premise, *arguments)  # type: ignore[arg-type]
        return None

    def _summands(self, problem: Regular) -> Found:
        """Integrate each summand on its own, by its own method. Those that diverge alone are joined with their like."""
        parts = summands(problem.integrand, problem.variable)
        if len(parts) < 2 or any(own.op == "function" for own in postorder([problem.integrand])):
            return self._sum(problem)
        split = self._apply(problem, (rules.linearity, *((weight, own) for own, weight in parts.items())), self._sum)
        if not split or not self._diverges(split):
            return split or self._sum(problem)
        solved = {own.problem.integrand: own for own in split.premises if own and isinstance(own.problem, Regular)}
        groups: dict[object, Term] = {}
        for own, weight in parts.items():
            key = (own is not ONE and is_rational(own)) if self._diverges(solved[own]) else own
            groups[key] = groups.get(key, ZERO) + own * weight
        joined = self._apply(problem, (rules.linearity, *((ONE, own) for own in groups.values())), self._sum)
        return joined if joined and not self._diverges(joined) else self._sum(problem)

    def _sum(self, problem: Regular, changes: int = _MOST_CHANGES) -> Found:
        """Piece by piece. The integrand stays whole if its pieces may diverge where it does not.

        Terms are left against the standard Gaussian, so that equal integrals look alike.
        """
        x = problem.variable
        plain = resolved(problem.integrand, x, signs_inside(problem, self._domain))
        found = pieces(plain, x)
        parts = {piece.term: piece for piece in found}
        step = rules.linearity, *((weight, piece.term) for piece, weight in found.items())
        split = self._apply(problem, step, lambda own: self._piece(own, parts[own.integrand], changes))
        if split and not split.result.convergent and problem.whole and changes == _MOST_CHANGES:
            standard = next(filter(None, (standardised(problem, piece) for piece in found)), None)
            if standard and not any(is_standard_gaussian(own, x) for own in postorder([problem.integrand])):
                return self._apply(problem, standard, lambda own: self._sum(own, changes - 1)) or split
        if split and (len(found) < 2 or not self._diverges(split)):
            return split
        whole = self._apply(problem, (rules.linearity, (ONE, plain)), self._by_primitive_or_term)
        return whole or (None if plain is not problem.integrand else self._as_term(problem))

    def _diverges(self, found: Theorem[object]) -> bool:
        """Whether a term that was left for a piece diverges at a sample point."""
        left = [own for own in postorder([cast(Value, found.result).term]) if own.op == "integral"]
        tests = [convergence(own) for own in left if own.integrand.sense is not Sense.PROPER]
        return any(balls.somewhere_fails(test, ">", self._domain, 2) for test in tests)

    def _piece(self, problem: Regular, piece: Piece, changes: int) -> Found:
        """A closed form whose conditions can hold, or else a term."""
        step = standard_forms.entry(problem, piece)
        found = self._apply(problem, step, self._aside) if step else None
        if self._can_hold(found):
            return found
        change = standard_forms.change(problem, piece, signs_inside(problem, self._domain)) if changes else None
        found = self._apply(problem, change, lambda own: self._sum(own, changes - 1)) if change else None
        if found and self._can_hold(found) and found.result.convergent:
            return found
        return self._by_primitive_or_term(problem)

    def _can_hold(self, found: Found) -> bool:
        constant = [c for c in found.result.conditions if not c.term.free] if found else []
        return bool(found) and not balls.Conditions(constant).broken({})

    def _by_primitive_or_term(self, problem: Regular) -> Found:
        with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
            step = rules.limits_of_primitive, antiderivative(problem.integrand, problem.variable, quick=True)
            if self._can_hold(found := self._apply(problem, step, self._aside)):
                return found
        return self._as_term(problem)

    def _as_term(self, problem: Regular) -> Found:
        return apply(rules.integral_term, problem, self._aside)
