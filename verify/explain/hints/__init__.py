"""What would make a refuted claim true. A guess becomes a hint only once the changed claim has been checked."""

from __future__ import annotations

import contextlib
from typing import Any

from ...model.deadline import OutOfTime, within
from ...model.evidence import Evidence
from ...model.findings import Finding
from ...model.options import Options
from ...search.space import Space
from .domain import smaller_domain
from .parameters import condition
from .slips import convention, factor, sectional, transposition
from .trial import NO_VALUE, Trial

_MOST_SECONDS = 20.0


def hints(space: Space, evidence: Evidence, points: list[Finding], options: Options) -> list[dict[str, Any]]:
    """A slip that explains the whole claim comes first. A transposition often comes with a condition, such as symmetry."""
    found: list[dict[str, Any]] = []
    seconds = min(options.timeout / 6, _MOST_SECONDS)

    def search() -> None:
        trial = Trial(space, evidence, points, options, seconds / 2)
        for kinds in ((factor, convention, transposition, sectional), (condition, smaller_domain)):
            for kind in () if any(hint["kind"] != "transpose" for hint in found) else kinds:
                with contextlib.suppress(*NO_VALUE):
                    found.extend(filter(None, [kind(trial)]))

    with contextlib.suppress(OutOfTime):
        within(seconds, search)
    return found
