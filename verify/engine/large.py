"""A claim on large arrays: a proof in index notation, and a search on restrictions that have few symbols."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..model.evidence import Evidence, Proof, Verdict
from ..model.findings import Status
from ..model.options import Options
from ..model.stages import Stage
from ..model.suite import Statement
from ..search.restriction import Restriction, restrictions
from ..search.space import Space
from .investigate import glance, investigate
from .proving import prove_as_arrays
from .verdict import decide


@dataclass(frozen=True)
class Restricted:
    """The evidence from one restriction. Its points and its proof are the whole claim's, and its closed forms are not."""

    restriction: Restriction
    space: Space
    evidence: Evidence


def investigate_large(statement: Statement, options: Options) -> Restricted | None:
    """The first restriction that settles the claim, or shows that a side is missing. None if the arrays are small."""
    proof: Proof | None = None
    # A proof of a restriction would say nothing of the claim.
    searching = replace(options, timeout=options.timeout / 4, without=options.without | {Stage.PROOF})
    for k, restriction in enumerate(restrictions(statement)):
        space = Space(restriction.statement)
        leads = [found.case for found in glance(space, options) if found.status is Status.FAILS]
        if k == 0 and not leads:
            proof = prove_as_arrays(statement, options)
        evidence = investigate(space, searching, brief=True, proof=proof, leads=leads)
        verdict = decide(evidence)[0]
        one_sided = evidence.having(Status.ONE_SIDED) and evidence.having(Status.HOLDS)
        if verdict in (Verdict.PROVED, Verdict.REFUTED) or evidence.fault or one_sided:
            return Restricted(restriction, space, _completed(evidence, restriction))
    return None


def _completed(evidence: Evidence, restriction: Restriction) -> Evidence:
    """The evidence with a value for every entry at each point that has a residual, since a report may show it."""
    failures = [*filter(None, [evidence.witness]), *(own for own in evidence.findings.values() if own.residual)]
    whole = {own.case: replace(own, case=restriction.completed(own.case)) for own in failures[::-1]}
    findings = {own.case: own for own in (whole.get(case, own) for case, own in evidence.findings.items())}
    return replace(evidence, findings=findings, witness=evidence.witness and whole[evidence.witness.case])
