"""A row of a [[table]]: both sides of a claim at one point, each from its closed form if it has one."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from ...symbolic.core import balls
from ..model.evidence import Evidence
from ..model.findings import Status
from ..model.options import Options
from ..model.record import Row, Sample
from ..search.certified import Side
from ..search.space import Case, Space


def row(claim: str, space: Space, evidence: Evidence, point: Mapping[str, Fraction], options: Options) -> Row:
    left, right = (_side(space, evidence, Case(point), options, name) for name in ("left", "right"))
    apart = max(abs(a - b) for a, b in zip(left.values, right.values, strict=True)) if left and right else None
    return Row(claim, space.statement.relation.left.shape, left, right, apart)


def _side(space: Space, evidence: Evidence, case: Case, options: Options, name: str) -> Sample | None:
    if name in evidence.forms and (side := Side(evidence.forms[name])).presence(case)[0] is Status.HOLDS:
        found = side.values(case.values)
        sample = Sample("exact", [*map(balls.centre, found)], max(map(balls.radius, found)))
    elif options.exact_only or evidence.obstacle:
        return None
    else:
        from ..search.measured import TIGHT, MeasuredProbe  # which imports torch

        probe = MeasuredProbe(space, options.seed, options.device)
        reading = probe.read([getattr(space.statement.relation, name)], [case], TIGHT)[0]
        sample = Sample("numeric", reading.values[0].tolist(), float(reading.errors.max()))
    return sample if np.isfinite([*sample.values, sample.error]).all() else None
