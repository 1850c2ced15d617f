"""The choice of the counterexample to report, once ball arithmetic has found one."""

from __future__ import annotations

from ..model.findings import VISIBLE, Case, Finding, Status
from ..search.certified import CertifiedProbe
from ..search.shrinking import shrink
from ..search.simple import complexity, has_many_entries
from .state import NODES_PER_BATCH, Investigation

_SHRINK_BUDGET, _NODES_FOR_BLOCKS = 300, 10 * NODES_PER_BATCH


def choose_witness(state: Investigation, probe: CertifiedProbe) -> None:
    """Take the simplest failure that is visible or within a factor 10⁶ of the largest, and shrink it while it stays so."""
    evidence = state.evidence
    evidence.witness = max(evidence.having(Status.FAILS), key=lambda found: found.failure_size)
    least = min(VISIBLE, evidence.witness.failure_size / 1e6)
    budget = max(24 if probe.integrates else 8, min(_SHRINK_BUDGET, 2 * NODES_PER_BATCH // len(probe)))
    state.record(probe.look, state.simple_cases[: budget // 4], lambda found: found.fails_by(least))
    if has_many_entries(state.space):
        budget = max(budget, min(_SHRINK_BUDGET, _NODES_FOR_BLOCKS // len(probe)))
    failures = [found for found in evidence.findings.values() if found.fails_by(least)]
    evidence.witness = min(failures, key=lambda found: complexity(found.case))
    evidence.witness = shrunk(state, probe, evidence.witness, least, budget)


def shrunk(state: Investigation, probe: CertifiedProbe, simplest: Finding, least: float, budget: int) -> Finding:
    """A certified failure at a simpler point, of at least this size, within a budget of comparisons."""
    finest = probe.violation(simplest.case) is None

    def fails(case: Case) -> bool:
        size = probe.violation(case, finest)
        return size is not None and size >= least

    small = probe.look(shrink(state.space, simplest.case, fails, state.options.seed, budget), finest)
    return small if small.gap else simplest
