"""The one place that decides a verdict. It sees the evidence, and never what the file expects."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Context
from enum import StrEnum
from fractions import Fraction

from ..symbolic.conditions import Condition
from ..symbolic.proofs import Proof
from .evidence import Evidence
from .search.findings import Finding, Status

LEAST_POINTS = 20
_LOST_POINTS = 3


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    SUPPORTED = "supported"
    UNDECIDED = "undecided"
    UNCHECKED = "unchecked"


def decide(evidence: Evidence, written: Callable[[Condition], str]) -> tuple[Verdict, str]:
    """The verdict and its reason. `written` puts a condition in the claim language."""
    if evidence.fault:
        return Verdict.UNDECIDED, f"This is a fault in Egregium, not in the claim: {evidence.fault}."
    if evidence.witness and evidence.witness.gap:
        if evidence.witness.gap.certified:
            return Verdict.REFUTED, "It fails at the witness, where ball arithmetic certifies the values."
        return (
            Verdict.REFUTED,
            "It fails at the witness by far more than the measured error, also under a tighter solve.",
        )
    if evidence.empirical and evidence.having(Status.ONE_SIDED, Status.ABSENT) and not evidence.having(Status.HOLDS):
        return (
            Verdict.UNDECIDED,
            "The measurement has no value: an order did not settle or has no error to measure, or a statistic is undefined.",
        )
    if reason := _one_sided(evidence, written):
        return Verdict.UNDECIDED, reason
    holding = evidence.having(Status.HOLDS)
    if evidence.proof and not evidence.obligation and holding:
        return Verdict.PROVED, f"On the whole domain, {evidence.proof.value}."
    if reason := _doubt(evidence, holding):
        return Verdict.UNDECIDED, reason
    if evidence.empirical:
        return Verdict.SUPPORTED, "The measured values agree with it. A measurement is never a proof."
    if evidence.obligation:
        why = f"the closed form is known only where {written(evidence.obligation)}"
    else:
        why = f"no closed form was found for {evidence.no_form}" if evidence.proof is None else evidence.proof.value
    return (
        Verdict.SUPPORTED,
        f"No counterexample at {len(holding)} point{'s' * (len(holding) > 1)}. There is no proof, because {why}.",
    )


def _one_sided(evidence: Evidence, written: Callable[[Condition], str]) -> str | None:
    lonely = [finding.missing for finding in evidence.having(Status.ONE_SIDED) if finding.missing]
    for side, condition in lonely:
        if condition:
            advice = (
                f"Narrow the domain so that {written(condition)}"
                if condition.over
                else f'Add assume = ["{written(condition)}"]'
            )
            return f"The {side} side does not exist on an open part of the domain where the other does. {advice}."
    # The numeric route also loses a point now and then to stiffness or overflow.
    if len(lonely) >= min(_LOST_POINTS, len(evidence.findings)) and lonely:
        return (
            f"The {lonely[0][0]} side has no value at {len(lonely)} of the {len(evidence.findings)} points tried: it blows up, "
            "is too stiff, or leaves the domain of a function. Narrow the symbols' ranges, or add an assume."
        )
    return None


def _doubt(evidence: Evidence, holding: list[Finding]) -> str | None:
    """Why the absence of a counterexample means too little."""
    tried = len(evidence.findings)
    if not evidence.searched:
        return evidence.obstacle or "The search did not finish."
    if not tried:
        return "No point of the domain was found. Check the assumptions, or give the symbols narrower ranges."
    if evidence.empirical and evidence.having(Status.DOUBTFUL):
        return "The measured values do not agree with it, and a measurement refutes nothing. State what was measured, as a rate."
    if evidence.having(Status.FAILS, Status.DOUBTFUL):
        return "The sides seem to differ at some points, but not by enough for the accuracy reached there. Try a smaller domain."
    if evidence.touch:
        place = ", ".join(
            f"{name} = {_short(value)}" for name, value in evidence.touch.values.items() if "#" not in name
        )
        return (
            f"The sides seem to be equal near {place or 'one point'}, where a strict inequality would fail. That point is "
            "irrational or has no certified values, so it is no witness. State the inequality with >= or <=, or leave the point out."
        )
    if evidence.proof is Proof.DOUBTFUL:
        return f"No counterexample was found, yet {evidence.proof.value}. Split the domain with assume."
    generic = [f for f in evidence.having(Status.HOLDS, Status.UNCLEAR, Status.UNCOVERED) if f.case.generic]
    if len(holding) < min(LEAST_POINTS, tried) or 2 * sum(f.status is Status.HOLDS for f in generic) < len(generic):
        others = [f.status for f in evidence.findings.values() if f.status is not Status.HOLDS]
        return (
            f"Only {len(holding)} of the {tried} points tried could be judged. At most of the others: "
            f"{max(others, key=others.count).value}. Narrow the domain to where both sides exist and are well conditioned."
        )
    return None


def _short(value: Fraction) -> str:
    return f"{Context(prec=10).divide(value.numerator, value.denominator).normalize():g}"
