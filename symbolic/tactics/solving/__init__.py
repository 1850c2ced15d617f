"""Closed forms, which are guessed here and checked by the kernel."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence

from ...calculus.flows import Exponential
from ...core.conditions import Condition, Role
from ...core.terms import NoClosedForm
from ...geometry.homogeneous import SolitonFlow
from ...kernel import limits, solutions
from ...kernel.goals import Goal
from ...kernel.integration.rules import Improper
from ...kernel.limits import Limits
from ...kernel.limits.parameters import Sign, assumed_sign
from ...kernel.rings.ring import WORK, TooLarge, Undefined
from ...kernel.solutions import InitialValueProblem, Integral
from ...kernel.summation import Series
from ...kernel.theorem import Problem, Theorem, apply
from ..prove import SIDE_WORK, holds, prover
from .antiderivatives import antiderivative
from .equations import Guess, guesses, soliton_flow
from .exponential import spectral
from .improper import Integrator
from .series import summed

_EXPONENTIAL_WORK, EQUATION_WORK = 300_000, 5_000_000


class Solver:
    """The prover for all that a word's closed form asks. The facts in `known` only choose between forms."""

    def __init__(self, known: Sequence[Condition] = ()) -> None:
        self._known = known

    def __call__(self, problem: Problem[object]) -> Theorem[object] | None:
        if isinstance(problem, Goal):
            return prover(WORK if problem.relation == "==" else SIDE_WORK)(problem)
        if isinstance(problem, Improper):
            return Integrator(self, self._known)(problem)
        with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
            if isinstance(problem, Series):
                return summed(problem, self, self._known)
            if isinstance(problem, Integral):
                primitive = antiderivative(problem.integrand, problem.path.variable)
                return apply(solutions.fundamental_theorem, problem, prover(), primitive)
            if isinstance(problem, Exponential):
                return checked(problem, Guess(spectral(problem, self._known)), _EXPONENTIAL_WORK)
            if isinstance(problem, SolitonFlow):
                return checked(problem, soliton_flow(problem, self), WORK)
            if isinstance(problem, InitialValueProblem):
                found = (checked(problem, guess, EQUATION_WORK) for guess in guesses(problem, self))
                return next(filter(None, found), None)
        with contextlib.suppress(TooLarge, Undefined):
            if isinstance(problem, Limits):
                return apply(limits.asymptotic_expansion, problem, functools.partial(self._for_limit, problem))
        return None

    def _for_limit(self, limit: Limits, premise: Problem[object]) -> Theorem[object] | None:
        """A sign is assumed only if the domain gives it, or the facts that come with the limit do."""
        if not isinstance(premise, Sign):
            return prover()(premise) if isinstance(premise, Goal) else None
        stated = (c for c in limit.conditions if c.role in (Role.GIVEN, Role.EXISTS) and not c.over)
        known = (*self._known, *premise.known, *(c for c in stated if limit.variable.name not in c.term.free))
        side = next((side for side in (1, -1) if holds(Goal((side * premise.term,), ">", known))), 0)
        return apply(assumed_sign, premise, self, side > 0) if side else None


def checked(problem: InitialValueProblem, guess: Guess, work: int) -> Theorem[object] | None:
    """The theorem that the guess solves the problem, if the kernel accepts it."""

    def premise(goal: Goal) -> Theorem[bool] | None:
        return prover(work if goal.relation == "==" else SIDE_WORK)(goal)

    return apply(solutions.uniqueness, problem, premise, (*guess.solution,), (*guess.positive,), (*guess.barriers,))
