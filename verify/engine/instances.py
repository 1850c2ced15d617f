"""The evidence on a claim with integer symbols."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..model.evidence import Evidence, Proof
from ..model.findings import Case, Finding, Status
from ..model.suite import Claim
from ..search.integers import Values
from ..search.space import Space


@dataclass
class Instance:
    """The claim at some values of its integers. Each has had a `glance` at a few points, and some a full search."""

    values: Values
    claim: Claim
    space: Space
    glance: list[Finding]
    evidence: Evidence | None = None

    @property
    def failure(self) -> Case | None:
        return next((found.case for found in self.glance if found.status is Status.FAILS), None)

    @property
    def one_sided(self) -> bool:
        """Whether, at each point, one side exists and the other breaks a condition."""
        broken = (own.status is Status.ONE_SIDED and own.missing and own.missing[1] for own in self.glance)
        return bool(self.glance) and all(broken)

    @property
    def judged(self) -> bool:
        return any(found.status is Status.HOLDS for found in self.glance)


@dataclass
class FamilyEvidence:
    """`instances` are those that were tried, and `unproved` says why there is no proof for all."""

    instances: list[Instance] = field(default_factory=list)
    proof: Proof | None = None
    unproved: str = "an instance fails"
    mistake: tuple[Values, str] | None = None
    """The first values at which the claim could not be read, and why."""
    distributions: Mapping[str, str] = field(default_factory=dict)
    """As in `Family`."""
    beyond_the_search: bool = False
    """Whether the claim may fail for a distribution and for no finite one."""
