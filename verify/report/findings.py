"""A report's statements, the findings among them in their order, and the verdict on the whole."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..model.record import ClaimRecord, ReportRecord
from . import prose

LEADING = 5  # findings on the first screen
_WEAKEST_FIRST = ("refuted", "suspect", "undecided", "supported", "proved", "unchecked")
_STANDING = {
    "suspect": "{is} suspect (false in every reading that was tried)",
    "refuted": "{is} refuted by a counterexample",
    "undecided": "could not be decided",
    "proved": "{is} proved",
    "supported": "passed a numerical search without a proof",
    "unchecked": "cannot be made formal",
}


@dataclass(frozen=True)
class Statement:
    """One statement of the paper. `lead` is the claim that decides its verdict, and `folded` are the others."""

    lead: ClaimRecord
    repair: ClaimRecord | None
    folded: Sequence[ClaimRecord]
    number: int
    title: str | None
    because: str | None
    rank: int | None

    @property
    def place(self) -> str:
        """Where the paper has it, or else its id."""
        claim = self.lead
        if claim.source:
            return ", ".join(filter(None, [re.sub(r"(, )?line \d+$", "", claim.where or ""), claim.id]))
        return claim.where or claim.id

    @property
    def heading(self) -> str:
        return f"{self.place}: {self.title}" if self.title and self.lead.where else self.title or self.place


def statements(report: ReportRecord) -> list[Statement]:
    """Repeats share a statement, which has the weakest of their verdicts. A claim that is `under` another joins that
    one's, unless its verdict was not the expected one."""
    claims = prose.by_id(report)
    repairs = {claim.repair for claim in report.claims}
    repeats: dict[str, list[ClaimRecord]] = {}
    folded: dict[str, list[ClaimRecord]] = {}

    def stem(claim: ClaimRecord) -> str:
        return claim.id.partition("[")[0] if claim.id.endswith("]") and not claim.source else claim.id

    def under(claim: ClaimRecord) -> str | None:
        return claim.presentation.under if claim.presentation else None

    own = [claim for claim in report.claims if claim.id not in repairs]
    heads = {stem(claim) for claim in own if not under(claim)}
    for claim in own:
        if claim.met and (head := under(claim)) and head in heads:
            folded.setdefault(head, []).append(claim)
        else:
            repeats.setdefault(stem(claim), []).append(claim)
    found: list[Statement] = []
    for name, group in repeats.items():
        lead = min(group, key=lambda claim: _WEAKEST_FIRST.index(claim.verdict))
        others = [*(claim for claim in group if claim is not lead), *folded.get(name, ())]
        others = [one for claim in others for one in (claim, claims.get(claim.repair or "")) if one]
        shown = next(filter(None, (claim.presentation for claim in (lead, *group))), None)
        title, because, rank = (shown.title, shown.because, shown.rank) if shown else (None, None, None)
        if lead.expect == "refuted" and lead.verdict != "refuted":  # they speak of a failure that was not found
            title = because = None
        found.append(Statement(lead, claims.get(lead.repair or ""), others, len(found) + 1, title, because, rank))
    return found


def ranked(every: Iterable[Statement]) -> list[Statement]:
    """The statements that fail: by their ranks, then the unexpected ones, and then those that most checks bear on."""

    def key(own: Statement) -> tuple[float, bool, int]:
        return own.rank or float("inf"), own.lead.met, -len(own.folded)

    return sorted((own for own in every if own.lead.witness), key=key)


def counts(every: Iterable[Statement]) -> dict[str, int]:
    found = Counter(own.lead.verdict.value for own in every)
    return {verdict: found[verdict] for verdict in _STANDING if found[verdict]}


def opening(report: ReportRecord, every: Sequence[Statement]) -> str:
    """The verdict on the whole, in one sentence after any warning that the report is partial."""
    return (
        prose.summary(report)
        if report.notes is not None and not every
        else prose.extent(report) + standing(report, every)
    )


def standing(report: ReportRecord, every: Sequence[Statement]) -> str:
    is_document = report.notes is not None
    noun, standings = (
        ("step", _STANDING | {"unchecked": "{was} not checked"}) if is_document else ("statement", _STANDING)
    )
    tally = [
        (n, standings[verdict].format_map({"is": "is", "was": "was"} if n == 1 else {"is": "are", "was": "were"}))
        for verdict, n in counts(every).items()
    ]
    if is_document and [*counts(every)] == ["unchecked"] and every[1:]:
        return f"None of the {len(every)} steps could be checked."
    if len(tally) == 1:
        subject = {1: f"The one {noun}", 2: f"Both {noun}s"}.get(len(every), f"All {len(every)} {noun}s")
        return f"{subject} {tally[0][1]}."
    *first, last = [f"{n} {words}" for n, words in tally] or ["none was checked"]
    return f"Of {len(every)} {noun}s, {', '.join(first)}{' and ' * bool(first)}{last}."


def remarks(report: ReportRecord, every: Sequence[Statement]) -> list[str]:
    """What qualifies the opening."""
    failing = ranked(every)
    lines = [f"{len(failing) - LEADING} more {'is' if len(failing) == LEADING + 1 else 'are'} below."] * (
        len(failing) > LEADING
    )
    if report.notes is not None:
        return [*lines, *["No step is suspect."] * (not failing), *report.notes]
    mended = sum(own.repair.verdict in prose.HOLDING for own in failing if own.repair)
    share = f" for {'each' if mended == len(failing) else mended} of the {len(failing)} that are refuted"
    lines = [" ".join([*lines, *[f"A corrected statement holds{share * (len(failing) > 1)}."] * bool(mended)])]
    repairs = {claim.repair for claim in report.claims}
    shown = {claim.id for own in failing for claim in (own.lead, *own.folded) if claim.witness} - repairs
    if unmet := [claim.id for claim in report.claims if not claim.met and claim.id not in shown]:
        more = f"; and {len(unmet) - LEADING} more" * (len(unmet) > LEADING)
        lines.append(f"These checks did not get the expected verdict: {'; '.join(unmet[:LEADING])}{more}.")
    return [*filter(None, lines), *["The rest of the suite was not checked in this run."] * bool(report.subset)]
