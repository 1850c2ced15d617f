"""All the work on one claim, as a worker does it: the evidence, the hints, the record, and the certificate or the reproducer."""

from __future__ import annotations

import traceback
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace

from ..engine.investigate import investigate
from ..explain.hints import hints
from ..explain.reproduce import script
from ..model.deadline import Stalled
from ..model.options import Options, debugging, out_of_memory
from ..model.record import Attachment, ClaimRecord, Row
from ..model.stages import MARKER, Stage
from ..model.suite import NETWORK, Claim, Suite
from ..model.tree import data_in, walk
from ..papers.ricci_flows import STATISTIC, Statistic
from ..processes.workers import timed
from ..proofs.certificate import certificate
from ..report import tables
from ..report.record import outline, record
from ..report.residuals import residuals
from ..search.space import Space
from ..search.survey import survey


@dataclass(frozen=True)
class Outcome:
    record: ClaimRecord
    rows: dict[int, Row] = field(default_factory=dict)
    """Its row in each table that lists it."""
    attached: dict[Attachment, str] = field(default_factory=dict)
    """The text of its files. They get their paths when the report is put together."""


def statistics(claim: Claim) -> list[Statistic]:
    return data_in(walk(claim.statement.nodes if claim.statement else ()), STATISTIC)


def examine(suite: Suite, position: int, options: Options) -> Outcome:
    claim = suite.claims[position]
    if (statement := claim.statement) is None:
        assert claim.skipped is not None
        return Outcome(outline(claim, *claim.skipped))
    try:
        if not options.exact_only:
            _prepare(claim)
        return timed(lambda: _examined(suite, claim, Space(statement), options), options)
    except Stalled:
        raise
    except Exception as error:
        if out_of_memory(error):
            raise MemoryError from None
        # The message may hold a local path, so only the type is recorded.
        if name := _failing_module(claim, error):
            return Outcome(outline(claim, "undecided", f"The module {name} raised {type(error).__name__}."))
        if debugging():
            raise
        reason = f"This is a fault in Egregium, not in the claim: {type(error).__name__}."
        return Outcome(replace(outline(claim, "undecided", f"{reason} Set EGREGIUM_DEBUG=1 to see where."), fault=True))


def _prepare(claim: Claim) -> None:
    """Import torch and train, without a time limit: an interrupted import cannot be repeated, and training is cached."""
    from ..engine import measure  # noqa: F401
    from ..papers.ricci_flows import experiments

    for experiment, name in statistics(claim):
        experiments.statistic(experiment.settings, name)


def _examined(suite: Suite, claim: Claim, space: Space, options: Options) -> Outcome:
    evidence = investigate(space, options, thorough=claim.excerpt is None)
    if evidence.proof and claim.excerpt is None:  # a certificate could not state the claim
        evidence.proof, evidence.no_form = None, "a network that it names"
    advice, points = [], []
    if not evidence.fault and Stage.HINTS not in options.without:
        MARKER.enter(Stage.HINTS)
        with _optional():
            points = survey(space, evidence, options.seed)
            advice = hints(space, evidence, points, options) if evidence.witness else []
    MARKER.enter(Stage.FORMULAS)
    plain = Stage.FORMULAS in options.without
    found = record(claim, space, evidence, plain)
    plot = residuals(space, points) if found.verdict in ("refuted", "supported") else None
    found = replace(found, hints=advice, residuals=plot)
    if evidence.empirical:
        from ..report.measurements import measurements

        found = replace(found, measurements=measurements(space, evidence))
    listing = {k: table for k, table in enumerate(suite.tables) if claim.id in table.claims and not plain}
    rows = {k: tables.row(claim.id, space, evidence, table.point, options) for k, table in listing.items()}
    attached: dict[Attachment, str] = {}
    if found.verdict == "proved" and claim.excerpt and evidence.proof:
        attached[Attachment.CERTIFICATE] = certificate(claim.excerpt, space, evidence.proof)
    if found.witness and evidence.witness:
        with _optional():
            if source := script(claim, space, evidence.witness):
                attached[Attachment.REPRODUCER] = source
    return Outcome(found, rows, attached)


def _optional() -> AbstractContextManager[None]:
    """A hint or a script that cannot be made must not cost a verdict that stands without it."""
    return nullcontext() if debugging() else suppress(Exception)


def _failing_module(claim: Claim, error: Exception) -> str | None:
    """The user's module, if the error passed through its code."""
    assert claim.statement is not None
    files = {frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)}
    for network in data_in(walk(claim.statement.nodes), NETWORK):
        if network.module is None:
            continue
        if callable(network.module):
            code = getattr(getattr(network.module, "forward", network.module), "__code__", None)
            file = code and code.co_filename
        else:
            file = str(network.module[0].absolute())
        if file in files:
            return str(network.name)
    return None
