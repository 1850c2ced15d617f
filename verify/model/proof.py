"""A proof of a statement: the kernel's theorem, with all that went into posing it."""

from __future__ import annotations

from dataclasses import dataclass

from ...symbolic.kernel.comparisons import Comparison
from ...symbolic.kernel.goals import Goal
from ...symbolic.kernel.theorem import Theorem
from .tree import Node

NORMAL_FORM = "the difference reduces to zero in a polynomial ring"
_REWRITING = "the difference reduces to zero once exponentials, roots and logarithms are split into their factors"
_CASES = "the difference reduces to zero in each case of the signs that the domain allows"
_REDUCTION = "the difference reduces to zero once inverse functions and nested roots are undone, within their ranges"
_SIGNS = "the signs of the difference's factors are fixed on the domain"
_SUBDIVISION = "ball arithmetic fixes the sign of the difference on every part of a subdivision"
_CALCULUS = "it follows from the signs of slopes, or in each order of its symbols, or on taking exponentials"
_GENERAL = "it is an identity for unspecified smooth functions, and so holds for this map too"


@dataclass(frozen=True)
class Proof:
    """`forms` are the answers to what the sides' closed forms asked. The `general` parts stood for any smooth map."""

    theorem: Theorem[object]
    forms: tuple[Theorem[object] | None, ...]
    general: tuple[Node, ...] = ()

    @property
    def method(self) -> str:
        """How the difference of the sides was settled, for a reader."""
        if self.general:
            return _GENERAL
        step = self.theorem
        while isinstance(step.problem, Comparison):
            step = next(own for own in step.premises if own and isinstance(own.problem, Goal | Comparison))
        steps = [step]
        for own in steps:
            steps += [premise for premise in own.premises if premise and isinstance(premise.problem, Goal)]
        rules = {own.rule for own in steps}
        if isinstance(self.theorem.problem, Comparison) and self.theorem.problem.relation != "==":
            calculus = rules & {"monotonicity", "orders", "exponential", "generalisation", "change_of_variable"}
            return _CALCULUS if calculus else _SUBDIVISION if "enclosure" in rules else _SIGNS
        if "normal_form" in rules:
            return _REDUCTION
        if rules - {"ring_identity", "using", "change_of_variable"}:
            return _CASES
        return _REWRITING if any(own.rule == "ring_identity" and own.arguments[0] for own in steps) else NORMAL_FORM
