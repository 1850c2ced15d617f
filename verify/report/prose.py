"""The sentences on a whole report that every format shares."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping

from ..model.record import ClaimRecord, ReportRecord

MEANINGS = {
    "proved": "A small proof checker accepted a proof: it holds wherever both sides exist in the domain.",
    "refuted": "It fails at a stated point of the domain, which was checked again on its own.",
    "supported": "There is no proof, and the search found no counterexample.",
    "undecided": "The check could not tell, for the reason given.",
    "unchecked": "The statement is not formal enough to compute.",
}
DOCUMENT_MEANINGS = {
    "proved": "A small proof checker accepted a proof: the step, as it was read, holds wherever both sides exist.",
    "supported": MEANINGS["supported"],
    "suspect": "It is offered as an identity or a bound, and fails at a stated point under every reading that was tried.",
    "unchecked": "It is a definition, could not be read, or rests on context that was not understood.",
}
HOLDING = ("proved", "supported")
RECHECK = "egregium recheck ."
UNFINISHED = "The run was interrupted."


def conventions(report: ReportRecord) -> str:
    """Those of curvature are left out where no claim has any."""
    own, texts = (
        report.conventions,
        (text for claim in report.claims for text in (claim.check, *claim.definitions.values())),
    )
    christoffel, riemann = ", ".join(own.christoffel_slots), ", ".join(own.riemann_slots)
    formula = "∂ᵢΓˡⱼₖ − ∂ⱼΓˡᵢₖ + ΓᵖⱼₖΓˡᵢₚ − ΓᵖᵢₖΓˡⱼₚ"
    curvature = (
        f" Christoffel symbols are Γᵏᵢⱼ in slots ({christoffel}). The Riemann tensor is "
        f"Rˡᵢⱼₖ = {formula if own.riemann_sign > 0 else f'−({formula})'} in slots ({riemann}), and Ricci is "
        f"Rᵢⱼ = {'−' * (own.ricci_sign != own.riemann_sign)}Rᵖₚᵢⱼ, so the unit sphere has Ric = {'−' * (own.ricci_sign < 0)}g."
    )
    return (
        "Rows, columns and subscripts count from 1. In a claim as it was typed, positions in square brackets count from 0. "
        "Differences in a cross-check are relative to the larger of 1 and the value."
    ) + curvature * any(re.search("christoffel|riemann|ricci|scalar|einstein|weyl", text or "") for text in texts)


def by_id(report: ReportRecord) -> dict[str, ClaimRecord]:
    return {claim.id: claim for claim in report.claims}


def counts(report: ReportRecord) -> dict[str, int]:
    found = Counter(claim.verdict.value for claim in report.claims)
    return {verdict: found[verdict] for verdict in meanings(report) if found[verdict]}


def expected(claim: ClaimRecord) -> str | None:
    """What the claim file expected, if that was not met. That a statement holds goes without saying."""
    return None if claim.met or claim.expect == "holds" else claim.expect


def meanings(report: ReportRecord) -> Mapping[str, str]:
    return MEANINGS if report.notes is None else DOCUMENT_MEANINGS


def extent(report: ReportRecord) -> str:
    """Sentences, each with a space after it, which say that the report is partial."""
    start = f"{UNFINISHED} " * (not report.complete)
    return start + (
        f"This is a subset of the suite ({len(report.claims)} of {report.subset.total}). " if report.subset else ""
    )


def summary(report: ReportRecord) -> str:
    total, unmet = len(report.claims), sum(not claim.met for claim in report.claims)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts(report).items())
    start = extent(report)
    if report.notes is not None:
        whys = ", ".join(
            f"{count} {why}" for why, count in Counter(claim.why for claim in report.claims).most_common() if why
        )
        return start + (
            f"{total} relation{'s' * (total != 1)}: {tally}{f' ({whys})' * bool(whys)}."
            if total
            else "No displayed relation was found."
        )
    return (
        start
        + f"{total} claim{'s' * (total != 1)}: {tally}."
        + f" {unmet} did not get the expected verdict." * bool(unmet)
    )


def provenance(report: ReportRecord) -> str:
    run = report.run
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    return f"Seed {run.seed}{', exact route only' * run.exact_only}. {versions}."
