"""What would make a refuted claim true. A guess becomes a hint only once the changed claim has been checked."""

from __future__ import annotations

import contextlib

from ....symbolic.core.conditions import may_jump
from ...model.deadline import OutOfTime, within
from ...model.evidence import Evidence
from ...model.findings import Finding
from ...model.options import Options
from ...model.record import Hint
from ...search.space import Space
from .domain import smaller_domain
from .parameters import condition
from .slips import convention, factor, sectional, transposition
from .trial import NO_VALUE, Trial

_MOST_SECONDS = 20.0


def hints(space: Space, evidence: Evidence, points: list[Finding], options: Options) -> list[Hint]:
    """The first slip that explains the claim, or else a condition or a smaller domain. A transposition may have both."""
    found: list[Hint] = []
    seconds = min(options.timeout / 6, _MOST_SECONDS)

    def search() -> None:
        trial = Trial(space, evidence, points, options, seconds / 2)
        # A claim that jumps may fail only on a thin set, so the search's silence on a smaller domain says little.
        jumps = may_jump(evidence.entries)
        for kinds in ((factor, convention, transposition, sectional), () if jumps else (condition, smaller_domain)):
            if any(hint.kind != "transpose" for hint in found):
                return
            for kind in kinds:
                with contextlib.suppress(*NO_VALUE):
                    found.extend(filter(None, [kind(trial)]))

    with contextlib.suppress(OutOfTime):
        within(seconds, search)
    return found
