"""All that was found out about a statement. `verdict.decide` reads it, and the report shows it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from ...symbolic.core.conditions import Closed, Condition
from ...symbolic.tactics.cases import Failure
from .findings import Case, Finding, Status
from .proof import Proof
from .tree import Node


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    SUPPORTED = "supported"
    UNDECIDED = "undecided"
    UNCHECKED = "unchecked"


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
    near_tie: Case | None = None
    """Close to where the sides of a strict inequality seem to meet, at a point that could not serve as a witness."""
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
    empirical: bool = False
    series: dict[Node, list[float]] = field(default_factory=dict)
    obstacle: str | None = None
    fault: str | None = None

    @property
    def proved(self) -> bool:
        """Whether there is a proof that covers the whole domain."""
        return bool(self.proof) and not self.obligation

    def having(self, *statuses: Status) -> list[Finding]:
        return [finding for finding in self.findings.values() if finding.status in statuses]

    def cases(self, *statuses: Status) -> list[Case]:
        return [finding.case for finding in self.having(*statuses)]
