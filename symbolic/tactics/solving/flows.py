"""Flows that have no formula: their terms, and what the variational equation gives in those."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...algebra.matrices import inverse, matmul
from ...core.conditions import Path
from ...core.derivatives import diff
from ...core.flows import System
from ...core.functions import log
from ...core.terms import ONE, Array, NoClosedForm, Term, array, is_rational, postorder
from ...kernel import goals, solutions
from ...kernel.goals import Goal
from ...kernel.integration.rules import Improper
from ...kernel.rings.ring import TooLarge, Undefined
from ...kernel.rings.tower import Tower
from ...kernel.solutions import InitialValueProblem, Integral
from ...kernel.theorem import Problem, Prover, Theorem, apply
from ..prove import SIDE_WORK, prover
from ..simplify import Simplifier
from . import EQUATION_WORK, checked
from .equations import guesses

_LARGEST_GUESSED = 120


class FlowSolver:
    """Answers a differential equation that has no formula with its flow, and leaves the rest to `tactics`.

    Unless `guessing`, it looks for no formula for an equation, and an integral along a flow is a flow too.
    """

    def __init__(self, tactics: Prover, guessing: bool = True) -> None:
        self._tactics, self._guessing = tactics, guessing

    def __call__(self, problem: Problem[object]) -> Theorem[object] | None:
        if not isinstance(problem, InitialValueProblem | Integral | Improper):
            return self._tactics(problem)
        terms = problem.rates if isinstance(problem, InitialValueProblem) else [problem.integrand]
        parts, is_equation = postorder(terms), type(problem) is InitialValueProblem
        found, follows = None, any(part.op == "flow" for part in parts)
        if follows:
            with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
                found = next(filter(None, _along_flows(problem, parts)), None) if self._guessing else None
        elif len(parts) <= _LARGEST_GUESSED and (self._guessing or not is_equation):
            found = self._tactics(problem)
            if not found and type(problem) is InitialValueProblem:
                found = _as_rational(problem, self)
        as_flow = is_equation or (isinstance(problem, Integral) and follows and not self._guessing)
        return found or (apply(solutions.picard_lindelof, problem, self._divergence) if as_flow else None)

    def _divergence(self, goal: Goal) -> Theorem[bool] | None:
        """Whether it is zero, as far as a short expansion shows."""
        if self._guessing:
            with contextlib.suppress(TooLarge, Undefined):
                return apply(goals.ring_identity, goal, lambda _: None, False, work=SIDE_WORK // 20)
        return None


def _as_rational(problem: InitialValueProblem, solver: Prover) -> Theorem[object] | None:
    """A formula for rates that are rational functions in disguise, as softplus(y) − softplus(−y) is."""
    with contextlib.suppress(TooLarge, Undefined):
        tower = Tower(fine=True, work=SIDE_WORK)
        rates = tuple(map(tower.expanded, tower.normal(problem.rates)))
        if all(map(is_rational, rates)) and not all(map(is_rational, problem.rates)):
            for guess in guesses(replace(problem, rates=rates), solver):
                if found := checked(problem, guess, EQUATION_WORK):
                    return found
    return None


def _along_flows(problem: Problem[object], parts: Sequence[Term]) -> Iterator[Theorem[object] | None]:
    """Attempts at an integral or a linear equation along a flow that runs with it."""
    if not isinstance(problem, Integral | InitialValueProblem):
        return
    s = problem.path.variable.name
    for system, args in dict.fromkeys((t.solution.system, t.args) for t in parts if t.op == "flow"):
        if s in args[1].free and not any(s in arg.free for arg in (args[0], *args[2:])):
            if isinstance(problem, Integral):
                for primitive in _primitives(problem.integrand, s, system, args):
                    yield apply(solutions.fundamental_theorem, problem, prover(), primitive)
            else:
                for solution in _transported(array(problem.initial), problem.path, system, args):
                    yield apply(solutions.uniqueness, problem, prover(), (*solution,), (), ())


def _primitives(item: Term, s: str, system: System, args: Sequence[Term]) -> Iterator[Term]:
    """Constant multiples of the logarithm of the volume (Liouville's formula), of the state and of its derivatives."""
    slopes = (own for k in range(len(args) - 2) for own in system.flow(args, k))
    for candidate in (log(system.volume(args)), *system.flow(args), *slopes):
        with contextlib.suppress(TooLarge, Undefined):
            ratio = Simplifier(work=SIDE_WORK)(array(item / diff(candidate, s))).item()
            if s not in ratio.free:
                yield ratio * candidate


def _transported(initial: Array, path: Path, system: System, args: Sequence[Term]) -> Iterator[Array]:
    """The initial value carried as a vector (the variational equation), as a covector (its adjoint), or as a volume."""
    first = [args[0], path.start, *args[2:]]
    if args[1] is not path.variable:
        return
    if len(initial) == len(system.rates):
        now, then = system.jacobian(args), None if path.start is args[0] else system.jacobian(first)
        yield matmul(now, initial if then is None else matmul(inverse(then), initial))
        yield matmul(inverse(now).T, initial if then is None else matmul(then.T, initial))
    if len(initial) == 1:
        ratio = system.volume(args) / (ONE if path.start is args[0] else system.volume(first))
        yield from (initial * ratio, initial / ratio)
