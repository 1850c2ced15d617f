"""A document as a suite with a claim for each step, and the record of a step."""

from __future__ import annotations

import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..model.errors import InputError
from ..model.evidence import Verdict
from ..model.options import STACK, Options
from ..model.record import ClaimRecord
from ..model.suite import OURS, Claim, Suite
from ..proofs.certificate import certificate
from ..proofs.domain import domain_in_words
from ..readers.latex.commands import SIGNS
from ..readers.latex.spelling import spellings
from ..readers.sources.blocks import SUFFIXES, source_of
from ..report.notation import parsed
from ..report.steps import main_steps
from .judge import Judgement, judge
from .text.extraction import steps_of
from .text.steps import Step

_WEIGHTED = (
    " Integrals, expectations and sums over sets are read as sums with any weights w, so only their linearity counts."
)


@dataclass(frozen=True, kw_only=True)
class StepClaim(Claim):
    step: Step


@dataclass(frozen=True)
class Document(Suite):
    notes: tuple[str, ...] = field(default=())
    """What could not be read, each with its place."""


def is_document(source: object) -> bool:
    return str(source).lower().endswith(SUFFIXES)


def load(path: Path) -> Document:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), STACK))
    try:
        if not path.is_file():
            raise InputError("there is no such file")
        source = source_of(path)
    except InputError as error:
        error.file = str(path)
        raise
    claims, counts = [], Counter[str]()
    for step in steps_of(source.blocks):
        counts[name := f"{step.place.file}:{step.place.line}"] += 1
        claims.append(
            StepClaim(name + f"[{counts[name]}]" * (counts[name] > 1), None, None, where=step.where, step=step)
        )
    files = source.files
    title = source.title or "Consistency report"
    return Document(
        path.stem, title, None, files.digests, (*dict.fromkeys(files.paths),), OURS, (*claims,), (), (), (*files.notes,)
    )


def placed(record: ClaimRecord, claim: StepClaim) -> ClaimRecord:
    """The record with the step's place and print. A step that was not decided is unchecked."""
    step = claim.step
    sides = step.left.formula, step.right.formula
    typeset = f"{sides[0].latex} {SIGNS.get(step.sign, step.sign)} {sides[1].latex}" if all(sides) else None
    if record.verdict is Verdict.UNDECIDED:
        record = replace(record, verdict=Verdict.UNCHECKED, why="context")
    return replace(record, id=claim.id, where=step.where, source=step.place, printed=step.printed, typeset=typeset)


def examined(claim: StepClaim, options: Options) -> tuple[ClaimRecord, str | None]:
    """The record, and the certificate of a proof."""
    found = judge(claim.step, options)
    proof = certificate(found.trial.claim.excerpt or {}, [found.proof]) if found.trial and found.proof else None
    record = _record(found, claim.step)
    return replace(record, steps=main_steps([found.proof], record)) if found.proof else record, proof


def _record(found: Judgement, step: Step) -> ClaimRecord:
    is_met = found.verdict is not Verdict.SUSPECT
    record = ClaimRecord("", found.verdict, found.reason, None, is_met, None, None, None, {}, why=found.why)
    if not found.trial:
        return record
    claim, reading = found.trial.claim, found.trial.reading
    legend = {
        name: own.latex
        for name, own in reading.quantities.items()
        if own.kind != "mark" and (own.kind != "symbol" or name != spellings(own)[0])
    }
    tacit = f" Where the text is silent, the reading takes {'; '.join(reading.tacit)}." * bool(reading.tacit)
    notes = _WEIGHTED * ("weighted" in reading.traits) + tacit
    if found.verdict is not Verdict.SUSPECT and (clause := step.unexplained or step.remote):
        notes += f' It takes no account of "{clause}", which was not understood.'
    return replace(
        record, reason=found.reason + notes * (not found.why), check=claim.check,
        definitions=claim.definitions, parsed=parsed(claim), domain=domain_in_words(claim), witness=found.witness,
        given=(*found.given,), quantities=legend or None, symbols=reading.symbols, assume=reading.assume, edit=found.edit,
        letters={name: own.latex for name, own in reading.quantities.items() if own.kind != "mark"} or None,
    )  # fmt: skip
