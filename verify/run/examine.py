"""All the work on one claim, as a worker does it: the evidence, the hints, the record, and the certificate or the reproducer."""

from __future__ import annotations

import time
import traceback
from dataclasses import dataclass, field, replace

from ..documents.document import StepClaim, examined
from ..engine.families import investigate_family
from ..engine.investigate import investigate
from ..engine.large import Restricted, investigate_large
from ..engine.verdict import decide_family, in_words
from ..explain.hints import hints
from ..explain.hints.family import family_hints, large_hints
from ..explain.reproduce import script
from ..model.deadline import Stalled
from ..model.evidence import Evidence, Proof, Verdict
from ..model.options import Options, debugging, optional, out_of_memory
from ..model.record import Attachment, ClaimRecord, Row
from ..model.stages import MARKER, Stage
from ..model.suite import NETWORK, Claim, Suite
from ..model.tree import data_in, walk
from ..papers.ricci_flows import STATISTIC, Statistic
from ..processes.workers import timed
from ..proofs.certificate import certificate, weights_in_words, written_weights
from ..proofs.domain import domain_in_words
from ..readers.text.parser import parse
from ..report.formulas import TOO_LONG, Formulas
from ..report.notation import display, parsed
from ..report.notation.claims import link_of
from ..report.record import DEFINED, outline, record
from ..report.residuals import residuals
from ..report.steps import main_steps
from ..search.space import Space
from ..search.survey import survey
from . import tables

_WEAKEST_FIRST = [Verdict.REFUTED, Verdict.UNDECIDED, Verdict.SUPPORTED, Verdict.PROVED]


@dataclass(frozen=True)
class Outcome:
    record: ClaimRecord
    rows: dict[int, Row] = field(default_factory=dict)
    """Its row in each table that lists it."""
    attached: dict[Attachment, str] = field(default_factory=dict)
    """The text of its files. They get their paths when the report is put together."""


def statistics(claim: Claim) -> list[Statistic]:
    return data_in(walk(claim.nodes), STATISTIC)


def examine(suite: Suite, position: int, options: Options) -> Outcome:
    claim = suite.claims[position]
    if claim.statement is None and not isinstance(claim, StepClaim):
        assert claim.skipped is not None
        return Outcome(outline(claim, *claim.skipped))
    try:
        if claim.statement and not options.exact_only:
            _prepare(claim)
        return timed(lambda: _examined(suite, claim, options), options)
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


def _examined(suite: Suite, claim: Claim, options: Options) -> Outcome:
    """The outcome of a document's step or of a claim. A chain has that of its weakest link."""
    if isinstance(claim, StepClaim):
        own, proof = examined(claim, options)
        return Outcome(own, attached={Attachment.CERTIFICATE: proof} if proof else {})
    options, found = replace(options, timeout=options.timeout / len(claim.links)), []
    if claim.further:  # a change that mends one link may leave another false
        options = replace(options, without=options.without | {Stage.HINTS})
    for link in claim.links:
        found.append(_of_family(suite, link, options) if link.family else _of_statement(suite, link, options))
        if found[-1][0].record.verdict is Verdict.REFUTED:
            break
    k = min(range(len(found)), key=lambda k: _WEAKEST_FIRST.index(found[k][0].record.verdict))
    outcome, proofs = found[k][0], [proof for _, proof in found if proof]
    shown = replace(outcome.record, parsed=parsed(claim), display=display(claim))
    if claim.further and claim.statement and not claim.statement.relation.written:
        text = link_of(parse(claim.check or ""), k)
        place = "Each link is proved. For the first" if shown.verdict is Verdict.PROVED else f"For the link {text}"
        witness = shown.witness and replace(shown.witness, link=text)
        conditions = dict.fromkeys(text for own, _ in found for text in own.record.conditions)
        shown = replace(shown, reason=_after(f"{place}:", shown.reason), witness=witness, domain=domain_in_words(claim))
        if shown.verdict is Verdict.PROVED:
            shown = replace(shown, conditions=[*conditions], closed_forms=dict.fromkeys(shown.closed_forms))
    if shown.verdict is Verdict.PROVED:
        assert claim.excerpt
        outcome.attached[Attachment.CERTIFICATE] = certificate(claim.excerpt, proofs)
        shown = replace(shown, domain=[*shown.domain, *weights_in_words(written_weights(proofs))])
        shown = replace(shown, steps=main_steps(proofs, shown))
    return replace(outcome, record=shown)


def _after(start: str, sentence: str) -> str:
    return f"{start} {sentence[:1].lower()}{sentence[1:]}"


def _of_statement(suite: Suite, claim: Claim, options: Options) -> tuple[Outcome, Proof | None]:
    assert claim.statement
    if claim.excerpt and "networks" not in claim.excerpt and not any(claim.id in own.claims for own in suite.tables):
        start = time.process_time()
        if found := investigate_large(claim.statement, options):
            return _of_restriction(suite, claim, found, options), found.evidence.proof
        spent = min(round(time.process_time() - start), options.timeout / 2)
        options = replace(options, timeout=options.timeout - spent)
    space = Space(claim.statement)
    evidence = investigate(space, options, thorough=claim.excerpt is None)
    if evidence.proof and claim.excerpt is None:  # a certificate could not state the claim
        evidence.proof, evidence.no_form = None, "a module that it names"
    return _explained(suite, claim, space, evidence, options), evidence.proof


def _of_restriction(suite: Suite, claim: Claim, found: Restricted, options: Options) -> Outcome:
    assert claim.statement
    advice = []
    if found.evidence.witness and Stage.HINTS not in options.without:
        MARKER.enter(Stage.HINTS)
        with optional():
            advice = large_hints(claim.statement, found.restriction, options)
    typed = {found.restriction.of(node): text for node, text in claim.spelling.typed.items()}
    claim = replace(claim, spelling=replace(claim.spelling, typed=typed))
    options = replace(options, without=options.without | {Stage.HINTS, Stage.FORMULAS})
    outcome = _explained(suite, claim, found.space, found.evidence, options)
    conditions = [DEFINED] if outcome.record.conditions else []
    return replace(outcome, record=replace(outcome.record, hints=advice, conditions=conditions))


def _at_every_size(space: Space, evidence: Evidence, place: str, plain: bool) -> list[str]:
    """Where the sides exist, from the conditions of one instance."""
    needed = [own for closed in evidence.forms.values() for own in closed.conditions]
    conditions = Formulas(space, 0 if plain else 1).conditions(needed)
    if not conditions or any(own.startswith(TOO_LONG) for own in conditions):
        return [DEFINED] if conditions else []
    return [f"{DEFINED}, which for {place} means {' and '.join(conditions)}"]


def _of_family(suite: Suite, claim: Claim, options: Options) -> tuple[Outcome, Proof | None]:
    found = investigate_family(claim, options)
    verdict, reason, instance = decide_family(found)
    if not instance or not instance.evidence:
        return Outcome(replace(outline(claim, verdict, reason), domain=domain_in_words(claim))), None
    place, without, advice = in_words([instance.values]), options.without | {Stage.HINTS}, []
    if verdict is Verdict.REFUTED and Stage.HINTS not in options.without:
        MARKER.enter(Stage.HINTS)
        with optional():
            advice = family_hints(claim, instance, found.instances, options)
    options = replace(options, without=without | {Stage.FORMULAS} if reason else without)
    outcome = _explained(
        suite, replace(instance.claim, check=f"{claim.check}, with {place}"), instance.space, instance.evidence, options
    )
    own = outcome.record
    told = outline(claim, verdict, reason or _after(f"For {place},", own.reason))
    integers = {name: str(value) for name, value in instance.values.items()}
    is_plain, is_proved = Stage.FORMULAS in without, verdict is Verdict.PROVED
    conditions = _at_every_size(instance.space, instance.evidence, place, is_plain) if is_proved else ()
    shown = replace(
        own, verdict=verdict, reason=told.reason, met=told.met, check=claim.check, domain=domain_in_words(claim),
        conditions=conditions,
        witness=own.witness and replace(own.witness, point={**integers, **own.witness.point}), hints=advice,
        search=own.search and replace(own.search, worst_point=own.search.worst_point and {**integers, **own.search.worst_point}),
        instance=integers,
    )  # fmt: skip
    return replace(outcome, record=shown), found.proof


def _explained(suite: Suite, claim: Claim, space: Space, evidence: Evidence, options: Options) -> Outcome:
    advice, points = [], []
    if not evidence.fault and Stage.HINTS not in options.without:
        MARKER.enter(Stage.HINTS)
        with optional():
            points = survey(space, evidence, options.seed)
            advice = hints(space, evidence, points, options) if evidence.witness else []
    MARKER.enter(Stage.FORMULAS)
    plain = Stage.FORMULAS in options.without
    found = record(claim, space, evidence, plain)
    plot = residuals(space, points) if found.verdict in ("refuted", "supported") else None
    found = replace(found, hints=advice, residuals=plot)
    if evidence.empirical:
        from .measurements import measurements

        found = replace(found, measurements=measurements(space, evidence))
    listing = {k: table for k, table in enumerate(suite.tables) if claim.id in table.claims and not plain}
    rows = {k: tables.row(claim.id, space, evidence, table.point, options) for k, table in listing.items()}
    attached: dict[Attachment, str] = {}
    if found.witness and evidence.witness:
        with optional():
            if source := script(claim, space, evidence.witness):
                attached[Attachment.REPRODUCER] = source
    return Outcome(found, rows, attached)


def _failing_module(claim: Claim, error: Exception) -> str | None:
    """The user's module, if the error passed through its code."""
    files = {frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)}
    for network in data_in(walk(claim.nodes), NETWORK):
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
