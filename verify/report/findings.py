"""A report for the paper's reader: its statements, the findings among them, and paragraphs that stand on their own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..model.record import ClaimRecord, Rationals, ReportRecord, Witness
from . import prose
from .display import symbol
from .prose import Code, Math

Paragraph = list[str]
"""Text, Code and Math, with their own spaces."""

REVIEW_LENGTH = 5000
LEADING = 5  # findings on the first screen
_WEAKEST_FIRST = ("refuted", "suspect", "undecided", "supported", "proved", "unchecked")
_STANDING = {
    "refuted": "{is} refuted by a counterexample",
    "undecided": "could not be decided",
    "proved": "{is} proved",
    "supported": "passed a numerical search without a proof",
    "unchecked": "cannot be made formal",
}
_RANGES = {
    "real": r"\in \mathbb{R}",
    "integer": r"\in \mathbb{Z}",
    "positive integer": r"\in \mathbb{Z}_{> 0}",
    "nonnegative integer": r"\in \mathbb{Z}_{\ge 0}",
    "positive": "> 0",
    "negative": "< 0",
    "nonnegative": r"\ge 0",
    "nonzero": r"\ne 0",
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
    def heading(self) -> str:
        return ": ".join(filter(None, [self.lead.where, self.title])) or self.lead.id


def statements(report: ReportRecord) -> list[Statement]:
    """Repeats share a statement, which has the weakest of their verdicts. A claim that is `under` another joins that
    one's, unless its verdict was not the expected one."""
    claims = prose.by_id(report)
    repairs = {claim.repair for claim in report.claims}
    repeats: dict[str, list[ClaimRecord]] = {}
    folded: list[tuple[str, ClaimRecord]] = []

    def stem(claim: ClaimRecord) -> str:
        return claim.id.partition("[")[0] if claim.id.endswith("]") and not claim.source else claim.id

    def under(claim: ClaimRecord) -> str | None:
        return claim.presentation.under if claim.presentation else None

    own = [claim for claim in report.claims if claim.id not in repairs]
    heads = {stem(claim) for claim in own if not under(claim)}
    for claim in own:
        if claim.met and (head := under(claim)) and head in heads:
            folded.append((head, claim))
        else:
            repeats.setdefault(stem(claim), []).append(claim)
    found: list[Statement] = []
    for name, group in repeats.items():
        lead = min(group, key=lambda claim: _WEAKEST_FIRST.index(claim.verdict))
        others = [*(claim for claim in group if claim is not lead), *(claim for head, claim in folded if head == name)]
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
    return {verdict: found[verdict] for verdict in ("suspect", *_STANDING) if found[verdict]}


def opening(report: ReportRecord, every: Sequence[Statement]) -> str:
    """The verdict on the whole, in one sentence after any warning that the report is partial."""
    if report.notes is not None:
        return prose.summary(report)
    tally = [(n, _STANDING[verdict].replace("{is}", "is" if n == 1 else "are")) for verdict, n in counts(every).items()]
    if len(tally) == 1:
        subject = "The one statement" if len(every) == 1 else f"All {len(every)} statements"
        return f"{prose.extent(report)}{subject} {tally[0][1]}."
    *first, last = [f"{n} {standing}" for n, standing in tally] or ["none was checked"]
    return f"{prose.extent(report)}Of {len(every)} statements, {', '.join(first)}{' and ' * bool(first)}{last}."


def remarks(report: ReportRecord, every: Sequence[Statement]) -> list[str]:
    """What qualifies the opening."""
    if report.notes is not None:
        suspects = [f"{claim.where} at {claim.id}" for claim in report.claims if claim.verdict == "suspect"]
        return [f"Suspect: {'; '.join(suspects)}." if suspects else "No step is suspect.", *report.notes]
    failing = ranked(every)
    mended = sum(own.repair.verdict in prose.HOLDING for own in failing if own.repair)
    share = f" for {'each' if mended == len(failing) else mended} of the {len(failing)} that are refuted" * (
        len(failing) > 1
    )
    lines = [f"A corrected statement holds{share}."] * bool(mended)
    if unmet := [
        claim.id for claim in report.claims if not claim.met and claim.id not in {own.lead.id for own in failing}
    ]:
        more = f"; and {len(unmet) - LEADING} more" * (len(unmet) > LEADING)
        lines.append(f"These checks did not get the expected verdict: {'; '.join(unmet[:LEADING])}{more}.")
    return lines + ["The rest of the suite was not checked in this run."] * bool(report.subset)


def _joined(parts: Iterable[Paragraph], separator: str = ", ") -> Paragraph:
    return [own for part in parts for own in (separator, *part)][1:]


def formula(claim: ClaimRecord) -> str:
    return Math(claim.display.check) if claim.display else Code(claim.check or "")


def _condition(text: str) -> str:
    """A plain range as mathematics, and any other condition as it was typed."""
    name, _, rest = text.partition(" ")
    if name.isidentifier():
        if rest in _RANGES:
            return Math(f"{symbol(name)} {_RANGES[rest]}")
        if re.fullmatch(r"in [(\[]-?[\d./]+, -?[\d./]+[)\]]", rest):
            return Math(rf"{symbol(name)} \in {rest[3:]}")
        if found := re.fullmatch(r"in R\^\(?((?:\d+|[A-Za-z])(?:, (?:\d+|[A-Za-z]))*)\)?", rest):
            sizes = found[1].replace(",", r" \times")
            return Math(rf"{symbol(name)} \in \mathbb{{R}}^{{{sizes}}}")
    return Code(text) if re.search(r"[<>=*^]", text) else text


def _definitions(claim: ClaimRecord) -> dict[str, str]:
    shown = claim.display.definitions if claim.display else dict.fromkeys(claim.definitions)
    return {
        name: Math(latex) if latex else Code(f"{name} = {claim.definitions[name]}") for name, latex in shown.items()
    }


def stated(claim: ClaimRecord, known: ClaimRecord | None = None) -> Paragraph:
    """The formula with its whole domain, and with what it mentions defined, unless the `known` claim has done that."""
    scope = _joined([_condition(text)] for text in claim.domain)
    found = [formula(claim), *[" for "] * bool(scope), *scope]
    if claim.conditions:
        found += [", wherever ", *_joined(([_condition(text)] for text in claim.conditions), " and ")]
    old = [*_definitions(known).values(), *(known.display.terms if known.display else ())] if known else []
    if definitions := [[own] for own in _definitions(claim).values() if own not in old]:
        found += [", with ", *_joined(definitions)]
    terms = [own for own in (claim.display.terms if claim.display else ()) if own not in old]
    return [*found, f". Here {'; '.join(terms)}." if terms else "."]


def _rationals(value: Rationals) -> str:
    if not isinstance(value, list):
        return str(value)
    if value and all(isinstance(row, list) and not isinstance(row[0], list) for row in value):
        rows = (" & ".join(map(_rationals, row or ())) for row in value)
        return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}"
    return f"({', '.join(map(_rationals, value))})"


def _place(point: Mapping[str, Rationals]) -> list[Paragraph]:
    texts = {name: prose.assignments({name: value}) for name, value in point.items()}
    return [
        [Math(f"{symbol(name)} = {_rationals(point[name])}")]
        if name.isidentifier() and text == f"{name} = {prose.nested(point[name])}" and len(text) <= 80
        else [Code(text)]
        for name, text in texts.items()
    ]


def _value(witness: Witness, side: str) -> Paragraph:
    digits = witness.left if side == "left" else witness.right
    if not (latex := (witness.latex or {}).get(side)):
        return [digits]
    exact = (witness.left_exact if side == "left" else witness.right_exact) or ""
    return [Math(latex), *[f" ≈ {digits}"] * (not re.fullmatch("[-0-9/]+", exact))]


def counterexample(claim: ClaimRecord) -> Paragraph:
    witness = claim.witness
    assert witness
    functions: list[Paragraph] = [[Code(f"{name} = {text}")] for name, text in (witness.functions or {}).items()]
    place = _joined([*_place(witness.point), *functions, *([own] for own in prose.networks(witness))])
    found = prose.witness_parts(witness, place, _value(witness, "left"), _value(witness, "right"))
    method = (
        "Interval arithmetic certifies this."
        if witness.certified
        else f"The difference, {witness.difference}, is far above the estimated numerical error of {witness.error:.0e}."
    )
    rest = claim.reason.partition(". ")[2] if not claim.source else ""
    return [*found, " " + " ".join(filter(None, [*prose.weights(witness), method, rest or " ".join(claim.caveats)]))]


def cause(own: Statement) -> Paragraph:
    """The claim file's explanation, or else what the two sides work out to, and the hints."""
    claim, found = own.lead, [[own.because]] if own.because else []
    left, right = (claim.closed_forms[side] for side in ("left", "right"))
    if not own.because and left and right and not (left.shape or right.shape or claim.instance):
        entries = [form.entries[0] if form.entries else None for form in (left, right)]
        texts = [entry.text if entry else "0" for entry in entries]
        witness = claim.witness
        is_new = witness and texts != [witness.left_exact, witness.right_exact]
        if is_new and all(prose.is_brief(text) and "[" not in text for text in texts):
            a, b = (Math(entry.latex if entry else "0") for entry in entries)
            found.append(["The left side works out to ", a, " and the right side to ", b, "."])
    return _joined([*found, *([prose.hint_sentence(hint)] for hint in claim.hints)], " ")


def remedy(own: Statement) -> Paragraph:
    if not (repair := own.repair) or not repair.check:
        return []
    standing = {
        "proved": "This is proved instead: ",
        "supported": "This passed a numerical search instead, though it is not proved: ",
    }.get(repair.verdict, f"A repair was proposed, and is itself {repair.verdict}: ")
    return [standing, *stated(repair, own.lead)]


def account(own: Statement) -> list[tuple[str, Paragraph]]:
    """What was claimed and, for a refutation, where it fails, why, and what to write instead."""
    claim = own.lead
    parts = {"Claim": stated(claim) if claim.check else []}
    if claim.witness:
        parts |= {"Counterexample": counterexample(claim), "Why": cause(own)}
    return [(label, part) for label, part in (parts | {"Repair": remedy(own)}).items() if part]


def gist(own: Statement) -> Paragraph:
    """A finding in a line or two."""
    if own.because:
        return [own.because]
    if own.lead.source:
        return [f"The step at {own.lead.id} fails as I read it."]
    return [
        *filter(None, [own.lead.says and f"The claim: {own.lead.says} "]),
        formula(own.lead),
        " does not hold in general.",
    ]


def paragraph(own: Statement) -> Paragraph:
    """A refutation as it could stand in a review."""
    claim = own.lead
    if claim.source:
        reading = [[f"{label}: ", Code(text), "."] for label, text in prose.reading(claim)]
        start = ["The step ", Code(claim.printed or ""), f" at {claim.id} fails as I read it."]
        edit = [prose.edit_parts(claim.edit)] if claim.edit else []
        return _joined([start, *reading, counterexample(claim), *edit], " ")
    said = [f"{claim.says} " if claim.says and not own.title else "", "I read the statement as "]
    mended = remedy(own) if own.repair and own.repair.verdict in prose.HOLDING else []
    failure = ["In that reading it does not hold. ", *counterexample(claim)]
    return _joined(filter(None, [[*said, *stated(claim)], failure, cause(own), mended]), " ")


def review(report: ReportRecord, render: Callable[[Sequence[tuple[Statement, Paragraph]], int], str]) -> str:
    """As many findings as fit, in their order: in full, then by their gist, and the rest as a count."""
    failing, shown = ranked(statements(report)), list[tuple[Statement, Paragraph]]()
    for own in failing:
        for text in (paragraph(own), gist(own)):
            if len(render([*shown, (own, text)], len(failing) - len(shown) - 1)) <= REVIEW_LENGTH:
                shown.append((own, text))
                break
        else:
            break
    return render(shown, len(failing) - len(shown))
