"""Where a refuted claim holds and where it fails. The search stops at a witness, and a plot or a hint needs more."""

from __future__ import annotations

import math

from ..model.evidence import Evidence
from ..model.findings import Finding, Status
from .certified import CertifiedProbe, Side
from .space import Space
from .sweep import sweep

_POINTS, _NODES = 36, 20_000


def survey(space: Space, evidence: Evidence, seed: int) -> list[Finding]:
    """The points that were judged, after some more random ones if closed forms make those cheap."""
    found = []
    if evidence.witness and len(evidence.forms) == 2 and space.ranges and not (space.functions or space.unsolved):
        probe = CertifiedProbe(space.statement.relation, Side(evidence.forms["left"]), Side(evidence.forms["right"]))
        for case in sweep(space, seed + 1, _POINTS)[: _NODES // max(1, len(probe))]:
            if size := probe.violation(case):
                found.append(Finding(case, Status.FAILS, size if size < math.inf else 0.0))
            elif probe.existence(case).status is Status.HOLDS:
                found.append(Finding(case, Status.HOLDS))
    return [*filter(None, [evidence.witness]), *found, *evidence.having(Status.FAILS, Status.HOLDS)]
