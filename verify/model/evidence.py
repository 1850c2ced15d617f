"""All that was found out about a statement. `verdict.decide` reads it, and the report shows it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction

from ...symbolic.core.conditions import Closed, Condition
from ...symbolic.core.terms import Term
from ...symbolic.kernel.comparisons import Comparison
from ...symbolic.kernel.goals import Goal
from ...symbolic.kernel.theorem import Theorem
from ...symbolic.tactics.cases import Failure
from .findings import Case, Finding, Status
from .tree import Node

NORMAL_FORM = "the difference reduces to zero in a polynomial ring"
_REWRITING = "the difference reduces to zero once exponentials, roots and logarithms are split into their factors"
_CASES = "the difference reduces to zero in each case of the signs that the domain allows"
_REDUCTION = "the difference reduces to zero once inverse functions and nested roots are undone, within their ranges"
_EQUALITIES = "the difference reduces to zero modulo the equalities that are assumed"
_SIGNS = "the signs of the difference's factors are fixed on the domain"
_SUBDIVISION = "ball arithmetic fixes the sign of the difference on every part of a subdivision"
_CALCULUS = "it follows from the signs of slopes, or in each order of its symbols, or on taking exponentials"
_INDEXED = "it follows in index notation from the laws of sums, matrices and scalars"
_FLOW = "it follows from the differential equation and the variational equation of the flow"
_GENERAL = "it is an identity for unspecified smooth functions, and so holds for this map too"


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    SUPPORTED = "supported"
    UNDECIDED = "undecided"
    UNCHECKED = "unchecked"
    SUSPECT = "suspect"


@dataclass(frozen=True)
class Proof:
    """The kernel's theorems, and the answers to what the `domain` and the closed `forms` asked.

    `general` has the positions, among the statement's nodes, of the parts that stood for any smooth map. An `indexed`
    proof is in index notation, where sizes do not matter, and has a theorem for each case of its formulas.
    """

    theorems: tuple[Theorem[object], ...]
    domain: tuple[Theorem[object] | None, ...]
    forms: tuple[Theorem[object] | None, ...]
    general: tuple[int, ...] = ()
    indexed: bool = False
    weights: Mapping[str, Sequence[Sequence[Fraction]]] = field(default_factory=dict)
    """Those of the perceptrons that were written out."""
    conditions: tuple[Condition, ...] | None = None
    """Those of the sides, if the proof is not about the closed forms that the evidence has."""
    values: tuple[Term, ...] = ()
    """If it is `indexed`, the right side's entry in each case."""

    @property
    def method(self) -> str:
        """How the difference of the sides was settled, for a reader."""
        if any(own and own.rule == "picard_lindelof" for own in self.forms):
            return f"{_FLOW}, for any smooth network" if self.general else _FLOW
        if self.general or self.indexed:
            return _INDEXED if self.indexed else _GENERAL
        step = self.theorems[0]
        while isinstance(step.problem, Comparison):
            step = next(own for own in step.premises if own and isinstance(own.problem, Goal | Comparison))
        steps = [step]
        for own in steps:
            steps += [premise for premise in own.premises if premise and isinstance(premise.problem, Goal)]
        rules = {own.rule for own in steps}
        if isinstance(whole := self.theorems[0].problem, Comparison) and whole.relation != "==":
            calculus = rules & {"monotonicity", "orders", "exponential", "generalisation", "change_of_variable"}
            return _CALCULUS if calculus else _SUBDIVISION if "enclosure" in rules else _SIGNS
        if rules & {"elimination", "ideal_membership", "equal_parts"}:
            return _EQUALITIES
        if "normal_form" in rules:
            return _REDUCTION
        if rules - {"ring_identity", "using", "change_of_variable"}:
            return _CASES
        return _REWRITING if any(own.rule == "ring_identity" and own.arguments[0] for own in steps) else NORMAL_FORM


@dataclass
class Agreement:
    """The numeric route against the closed forms. The difference is relative to the larger of 1 and the value."""

    points: int = 0
    left_out: int = 0
    difference: float = 0.0
    estimate: float = 0.0


@dataclass
class Evidence:
    symbols: Collection[str] = ()
    """The user's own. A point may have values for others, such as the coefficients of stand-ins."""
    findings: dict[Case, Finding] = field(default_factory=dict)
    """The best knowledge of each point that was tried."""
    witness: Finding | None = None
    validated: bool = False
    """Whether the witness was certified by a validated solve, and not from closed forms."""
    near_tie: Case | None = None
    """Close to where the sides of a strict inequality seem to meet, at a point that could not serve as a witness."""
    untried_drop: Case | None = None
    """Close to where a rank drops, if no such point could be judged."""
    proof: Proof | None = None
    failure: Failure | None = None
    """Why the attempt at a proof gave up on the difference of the sides."""
    obligation: Condition | None = None
    """A condition of our own closed form that keeps a proof from covering the domain."""
    forms: dict[str, Closed] = field(default_factory=dict)
    no_form: str | None = None
    agreement: Agreement | None = None
    searched: bool = False
    """Whether the search ran to its end, on a route that reaches the whole domain."""
    inconclusive: str | None = None
    """Why a difference on the numeric route refutes nothing."""
    scarce: str | None = None
    """Why the points that were found on the domain's equalities cannot stand for all of it."""
    empirical: bool = False
    series: dict[Node, list[float]] = field(default_factory=dict)
    lost_to_kinks: list[int] = field(default_factory=list)
    """For each solve that gave up on points for their kinks, the number of those."""
    obstacle: str | None = None
    fault: str | None = None

    @property
    def proved(self) -> bool:
        """Whether there is a proof that covers the whole domain."""
        return bool(self.proof) and not self.obligation

    @property
    def entries(self) -> list[Term]:
        """The entries of the sides' closed forms."""
        return [item for form in self.forms.values() for item in form.value.flat]

    def having(self, *statuses: Status) -> list[Finding]:
        return [finding for finding in self.findings.values() if finding.status in statuses]

    def cases(self, *statuses: Status) -> list[Case]:
        return [finding.case for finding in self.having(*statuses)]
