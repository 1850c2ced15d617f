"""Closed forms, which are guessed here and checked by the kernel."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from ...calculus.flows import Exponential
from ...core.conditions import Condition
from ...core.terms import NoClosedForm
from ...geometry.homogeneous import SolitonFlow
from ...kernel import limits, solutions
from ...kernel.goals import Goal
from ...kernel.limits import Limits
from ...kernel.rings.ring import WORK, TooLarge, Undefined
from ...kernel.solutions import InitialValueProblem, Integral
from ...kernel.theorem import Problem, Theorem, apply
from ..prove import SIDE_WORK, prover
from .antiderivatives import antiderivative
from .equations import Guess, guesses, soliton_flow
from .exponential import spectral

_EXPONENTIAL_WORK, _EQUATION_WORK = 300_000, 5_000_000


class Solver:
    """The prover for all that a word's closed form asks. The facts in `known` only choose between forms."""

    def __init__(self, known: Sequence[Condition] = ()) -> None:
        self._known = known

    def __call__(self, problem: Problem[object]) -> Theorem[object] | None:
        if isinstance(problem, Goal):
            return prover(WORK if problem.relation == "==" else SIDE_WORK)(problem)
        with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
            if isinstance(problem, Integral):
                primitive = antiderivative(problem.integrand, problem.path.variable)
                return apply(solutions.fundamental_theorem, problem, prover(), primitive)
            if isinstance(problem, Exponential):
                return _checked(problem, Guess(spectral(problem, self._known)), _EXPONENTIAL_WORK)
            if isinstance(problem, SolitonFlow):
                return _checked(problem, soliton_flow(problem, self), WORK)
            if isinstance(problem, InitialValueProblem):
                found = (_checked(problem, guess, _EQUATION_WORK) for guess in guesses(problem, self))
                return next(filter(None, found), None)
        with contextlib.suppress(TooLarge, Undefined):
            if isinstance(problem, Limits):
                return apply(limits.lhopital, problem, prover())
        return None


def _checked(problem: InitialValueProblem, guess: Guess, work: int) -> Theorem[object] | None:
    def premise(goal: Goal) -> Theorem[bool] | None:
        return prover(work if goal.relation == "==" else SIDE_WORK)(goal)

    return apply(solutions.uniqueness, problem, premise, (*guess.solution,), (*guess.positive,), (*guess.barriers,))
