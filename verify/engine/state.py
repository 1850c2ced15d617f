"""What the steps of an investigation share: the claim, the settings, the sample points and the evidence so far."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..model.deadline import OutOfTime, within
from ..model.evidence import Evidence, Proof
from ..model.findings import Case, Finding
from ..model.options import Options
from ..model.stages import MARKER, Stage
from ..search.simple import simple_cases
from ..search.space import Space
from ..search.sweep import sweep

T = TypeVar("T")
FIRST, _RANDOM, _SIMPLE, _BRIEFER = 8, 96, 24, 10
NODES_PER_BATCH = 40_000  # graph nodes to evaluate, so a batch has fewer points the larger the claim is


@dataclass(frozen=True)
class Investigation:
    """Each step must leave `evidence` true as far as it goes, since the time may run out at any moment."""

    space: Space
    options: Options
    evidence: Evidence
    thorough: bool = False
    brief: bool = False
    general_proof: Proof | None = None
    leads: Sequence[Case] = ()
    certify: bool = True

    @functools.cached_property
    def simple_cases(self) -> list[Case]:
        return simple_cases(self.space, self.options.seed, _SIMPLE)

    @functools.cached_property
    def first_cases(self) -> list[Case]:
        """The first few random cases, which are all that most proofs need."""
        return sweep(self.space, self.options.seed, FIRST)

    @functools.cached_property
    def random_cases(self) -> list[Case]:
        return self.first_cases + sweep(self.space, self.options.seed, _RANDOM)[FIRST:]

    def record(
        self, look: Callable[[Case], Finding], cases: Iterable[Case], until: Callable[[Finding], bool] = lambda _: False
    ) -> bool:
        """Add a finding for each case that has none. Stop at the first that meets `until`, and return whether one did."""
        findings = self.evidence.findings
        for case in cases:
            if case not in findings:
                findings[case] = look(case)
                if until(findings[case]):
                    return True
        return False

    def run_algebra(self, work: Callable[[], T], share: int) -> T | None:
        """The result of `work` in the proof stage. None if that stage is left out, or 1/share of the time runs out."""
        if Stage.PROOF in self.options.without:
            return None
        MARKER.enter(Stage.PROOF)
        try:
            result = within(self.options.timeout / share / (_BRIEFER if self.brief else 1), work)
        except OutOfTime:
            result = None
        MARKER.enter(Stage.FORMS)
        return result
