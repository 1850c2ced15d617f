"""A row of a [[table]]: both sides of a claim at one point, each from its closed form if it has one."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from ...symbolic.core import balls
from ..model.evidence import Evidence
from ..model.findings import Status
from ..model.options import Options
from ..search.certified import Side
from ..search.space import Case, Space


def row(space: Space, evidence: Evidence, point: Mapping[str, Fraction], options: Options) -> dict[str, Any]:
    relation, case = space.statement.relation, Case(point)
    sides = {name: _side(space, evidence, case, options, name) for name in ("left", "right")}
    left, right = sides.values()
    apart = max(abs(a - b) for a, b in zip(left["values"], right["values"], strict=True)) if left and right else None
    return {"shape": list(relation.left.shape), **sides, "difference": apart}


def _side(space: Space, evidence: Evidence, case: Case, options: Options, name: str) -> dict[str, Any] | None:
    if name in evidence.forms and (side := Side(evidence.forms[name])).presence(case)[0] is Status.HOLDS:
        found = side.values(case.values)
        route, values, error = "exact", [*map(balls.centre, found)], max(map(balls.radius, found))
    elif options.exact_only or evidence.obstacle:
        return None
    else:
        from ..search.measured import TIGHT, MeasuredProbe  # which imports torch

        probe = MeasuredProbe(space, options.seed, options.device)
        reading = probe.read([getattr(space.statement.relation, name)], [case], TIGHT)[0]
        route, values, error = "numeric", reading.values[0].tolist(), float(reading.errors.max())
    return {"route": route, "values": values, "error": error} if np.isfinite([*values, error]).all() else None
