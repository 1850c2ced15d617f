"""Whether the points that were found on a domain's equalities can stand for all of it."""

from __future__ import annotations

from ....symbolic.core import balls
from ...model.evidence import Evidence
from ...model.findings import LEAST_POINTS, Status
from ..space import Space

_ADVICE = "Solve them for some symbols, and write those with let."


def scarcity(space: Space, evidence: Evidence) -> str | None:
    """Why the points on the equalities are too few or too special to support the claim, or None."""
    if any(own.relation == "==" for own in space.unsolved):
        return "An assumed equality has no closed form, so no point can be shown to satisfy it exactly."
    if not space.projection:
        return None
    if not evidence.findings:
        return f"No rational point was found that satisfies the equalities exactly, and a verdict needs one. {_ADVICE}"
    if any(not item.free.isdisjoint(space.coefficients) for item in space.equations):
        return "No counterexample was found, but only a few special functions that obey the equalities could be tried."
    generic = [case for case in evidence.cases(Status.HOLDS) if case.generic]
    if not generic and any(case.generic for case in evidence.findings):
        return None  # the points are there, and the sides have no values
    if len({(*case.values.values(),) for case in generic}) < LEAST_POINTS and not space.projection.is_affine:
        return f"No counterexample was found, but too few typical rational points on the equalities were. {_ADVICE}"
    parts = balls.Enclosure(item for own in space.projection.factors if len(own) > 1 for item in own)
    signs = zip(*([*map(balls.sign, parts(case.values))] for case in evidence.findings), strict=True)
    if any({-1, 1} <= {*own} and 0 not in own for own in signs):
        return (
            f"No counterexample was found, but no rational point was found on one branch of the equalities. {_ADVICE}"
        )
    return None
