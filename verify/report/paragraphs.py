"""What a report says of a statement, typeset: the claim with all that it mentions, how it fails or is proved, and its repair."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..model.record import ClaimRecord, Hint, ReportRecord
from . import evidence, findings, prose
from .findings import Statement
from .notation.forms import NAMES
from .notation.pieces import operator
from .notation.quoting import quoted
from .parts import Code, Formula, Latex, Math, Paragraph, Setter, between, joined, with_formulas

REVIEW_LENGTH = 5000
_LONGEST_CONDITIONS = 100
_METHOD = r"(?i)[^.]*(on the whole domain|wherever both sides exist), [^.]*\."
_ELSEWHERE = " The full report has a counterexample."
_RANGES = {
    "real": r"\in \mathbb{R}",
    "integer": r"\in \mathbb{Z}",
    "positive integer": r"\in \mathbb{Z}_{> 0}",
    "nonnegative integer": r"\in \mathbb{Z}_{\ge 0}",
    "positive": "> 0",
    "negative": "< 0",
    "nonnegative": r"\ge 0",
    "nonpositive": r"\le 0",
    "nonzero": r"\ne 0",
}


def formula(claim: ClaimRecord) -> str:
    if claim.source:
        latex = quoted(claim.printed or "") or quoted(claim.typeset or "")
        return Math(latex) if latex else Code(claim.printed or "")
    return Math(claim.display.check) if claim.display else Code(claim.check or "")


def _range(text: str, setter: Setter) -> str | None:
    """What follows a name in the domain, in LaTeX."""
    printer = setter.printer
    if found := re.fullmatch(r"in R\^\(?(.+?)\)?(?: with entries (.*))?", text):
        sizes = (printer(own if own.isalnum() else f"[{own}]") or "" for own in found[1].split(", "))
        shape = r" \times ".join(own.replace("[", "(").replace("]", ")") for own in sizes)
        entries = found[2] and _range(found[2], setter)
        return rf"\in \mathbb{{R}}^{{{shape}}}" + rf" \text{{ with entries }} {entries}" * bool(entries)
    if found := re.fullmatch(r"in ([(\[])(.*)([)\]])", text):
        ends = printer(f"[{found[2]}]")
        return ends and rf"\in {found[1]}{re.sub(r'^(.left)?.|(.right)?.$', '', ends)}{found[3]}"
    if found := re.fullmatch(r"in tangent\((\w+)\)", text):
        return rf"\text{{ tangent at }} {printer(found[1])}"
    if (found := re.fullmatch(r"in (\w+)\((.*)\)", text)) and found[1] in NAMES:
        printer.terms.append(NAMES[found[1]][1].partition("|")[0])  # a set needs no metric
        return rf"\in {operator(found[1])}({', '.join(printer(own) or '' for own in found[2].split(', '))})"
    if re.fullmatch(r"in \w+(\(.*\))?", text) and (space := printer(text[3:])):
        return rf"\in {space}"
    return _RANGES.get(text)


def _domain(claim: ClaimRecord, setter: Setter) -> Paragraph:
    """Symbols with one range stand together."""
    ranges: dict[str, list[str]] = {}
    others: list[Paragraph] = []
    used = " ".join([claim.check or "", *claim.definitions.values(), *claim.assume])
    for text in claim.domain:
        if claim.source and re.fullmatch(r"u\d+ .*", text) and not re.search(rf"\b{text.split()[0]}\b", used):
            continue  # it only names a function's argument
        if claim.display and text in claim.display.relations:
            others.append(setter([Code(text)]))
        elif (found := re.fullmatch(r"(\w+) (.*)", text)) and (own := _range(found[2], setter)):
            ranges.setdefault(own, []).append(setter.printer.name(found[1]).latex)
        elif found := re.fullmatch(r"(\w+\(.*?\)) any smooth function, (.*)", text):
            values = "" if found[2] == "real" else f" {_range(found[2], setter)}"
            others.append(["any smooth ", Math(f"{setter.printer(found[1])}{values}")])
        elif found := re.fullmatch(r"(\w+) (any distribution on .*)", text):
            name = setter.printer.name(found[1]).latex
            others.append([Math(name), f" {found[2]}"])
        elif claim.source or text.endswith(" is evaluated"):
            others.append(setter(with_formulas(text)))
        else:
            others.append([Code(text) if re.search(r"[<>=*]", text) else text])
    grouped: list[Paragraph] = [[Math(f"{', '.join(names)} {own}")] for own, names in ranges.items()]
    return joined([*grouped, *others])


def _definitions(claim: ClaimRecord) -> list[str]:
    shown = claim.display.definitions if claim.display else dict.fromkeys(claim.definitions)
    return [Math(latex) if latex else Code(f"{name} = {claim.definitions[name]}") for name, latex in shown.items()]


def _terms(claim: ClaimRecord) -> list[str]:
    _domain(claim, setter := Setter(claim))
    return [*dict.fromkeys(filter(None, [*(claim.display.terms if claim.display else ()), *setter.printer.terms]))]


def stated(claim: ClaimRecord, known: ClaimRecord | None = None) -> Paragraph:
    """The formula with its whole domain, and with what it mentions defined, unless the `known` claim has done that."""
    scope = _domain(claim, setter := Setter(claim))
    found = [formula(claim), " for " * bool(scope), *scope]
    old = [*_definitions(known), *_terms(known)] if known else []
    if definitions := [[own] for own in _definitions(claim) if own not in old]:
        found += [", with ", *joined(definitions)]
    if claim.instance or sum(map(len, claim.conditions)) > _LONGEST_CONDITIONS:
        found += [", wherever both sides exist"] * bool(claim.conditions)
    elif claim.conditions:
        found += [", wherever ", *setter(joined(map(with_formulas, claim.conditions), " and "))]
    terms = joined((between("$", own, Math) for own in _terms(claim) if own not in old), "; ")
    return [*found, ". Here " * bool(terms), *terms, "."]


def _failure(claim: ClaimRecord) -> Paragraph:
    """The witness, with what a reader needs to understand its values."""
    assert claim.witness
    finite = [
        name.removesuffix("_points") for name in claim.witness.point if name.endswith("_points") and claim.instance
    ]
    notes = [f"Here {name} takes its points with its weights as their probabilities." for name in finite]
    rest = claim.reason.partition(". ")[2].replace(claim.witness.compared, "").strip() if not claim.source else ""
    notes.append(rest or " ".join(claim.caveats))
    return joined([Setter(claim)(evidence.failure(claim)), *([own] for own in notes if own)], " ")


def _counterexample(claim: ClaimRecord) -> Paragraph:
    witness = claim.witness
    assert witness
    method = (
        "Interval arithmetic certifies this."
        if witness.certified
        else f"The difference, {witness.difference}, is far above the estimated numerical error of {witness.error:.0e}."
    )
    return [*_failure(claim), " ", " ".join([*evidence.weights(witness), method])]


def _hints(claim: ClaimRecord) -> list[Hint]:
    """Those that are short enough for a sentence. A condition with a name needs no equations."""
    return [replace(own, equations=()) for own in claim.hints if len(own.value) <= _LONGEST_CONDITIONS]


def _cause(own: Statement, hints: Sequence[Hint]) -> Paragraph:
    """The claim file's explanation, or else what the two sides work out to, and the hints."""
    claim, found = own.lead, [[own.because]] if own.because else []
    left, right = (claim.closed_forms[side] for side in ("left", "right"))
    if not own.because and left and right and not (left.shape or right.shape) and claim.witness:
        texts = [form.entries[0].text if form.entries else "0" for form in (left, right)]
        is_typed = "".join(texts).replace(" ", "") == re.sub(r"[<>=]=?| ", "", claim.check or "")
        is_new = not is_typed and texts != [claim.witness.left_exact, claim.witness.right_exact]
        if is_new and all(map(evidence.is_brief, texts)):
            start = ["For ", *evidence.assignments(claim.instance), " the"] if claim.instance else ["The"]
            found.append(
                [
                    *start,
                    " left side works out to ",
                    Formula(texts[0]),
                    " and the right side to ",
                    Formula(texts[1]),
                    ".",
                ]
            )
    return Setter(claim)(joined([*found, *map(evidence.advice, hints)], " "))


def _remedy(own: Statement) -> Paragraph:
    if own.lead.edit:
        return Setter(own.lead)(evidence.edit(own.lead.edit))
    if not (repair := own.repair) or not repair.check:
        return []
    standing = {
        "proved": "This is proved instead: ",
        "supported": "This passed a numerical search instead, though it is not proved: ",
    }.get(repair.verdict, f"A repair was proposed, and is itself {repair.verdict}: ")
    return [standing, *stated(repair, own.lead)]


def _reading(step: ClaimRecord) -> Paragraph:
    """What a document's step was taken to mean, in the document's own letters."""
    setter = Setter(step)
    scope = _domain(step, setter)
    given = setter(joined(map(_given, step.given)))
    renamed = joined(
        [Math(setter.printer.name(name).latex), " as a function for ", *setter([Latex(latex)])]
        for name, latex in (step.letters or {}).items()
        if setter.printer.is_renamed(name)
    )
    return joined(
        [[lead, *own] * bool(own) for lead, own in (("for ", scope), ("writing ", renamed), ("with ", given))]
    )


def _given(equation: str) -> Paragraph:
    """Its place follows it in brackets."""
    found = re.fullmatch(r"(.*) (\((?:[^()]|\([^()]*\))*\))", equation)
    return [Latex(found[1]), f" {found[2]}"] if found else [Code(equation)]


def account(own: Statement) -> list[tuple[str, Paragraph]]:
    """What was claimed and, for a refutation, where it fails, why, and what to write instead."""
    claim = own.lead
    if claim.source:
        scope = _reading(claim) if not claim.why else []
        parts = {"Reading": ["Taken ", *scope, "."] * bool(scope)}
    else:
        parts = {"Claim": stated(claim) if claim.check else []}
    if claim.witness:
        parts |= {"Counterexample": _counterexample(claim), "Why": _cause(own, claim.hints)}
    return [(label, part) for label, part in (parts | {"Repair": _remedy(own)}).items() if part]


def proof(claim: ClaimRecord) -> list[Paragraph]:
    setter = Setter(claim)
    return [setter(between("`", line, Formula)) for line in claim.steps]


def outcome(claim: ClaimRecord) -> Paragraph:
    """The steps of a proof take the place of the sentence on its method."""
    if claim.steps:
        finite = (
            f" It is enough to let {found[1]} take finitely many points, with weights as their probabilities."
            for text in claim.domain
            if (found := re.match(r"(\w+) any distribution", text))
        )
        claim = replace(claim, reason=(re.sub(_METHOD, "", claim.reason) + "".join(finite)).strip())
    return Setter(claim)(joined(evidence.outcome(claim), " "))


def gist(own: Statement) -> Paragraph:
    """A finding in a line or two."""
    claim = own.lead
    if own.because:
        return [own.because]
    if claim.source:
        return [formula(claim), " fails as I read it. ", *(_remedy(own) or _failure(claim))]
    hints = [Setter(claim)(evidence.advice(own)) for own in _hints(claim)[:1]]
    said = [claim.says] if claim.says else []
    return joined([said, ["Claimed:"], stated(claim), ["This is false."], _failure(claim), *hints], " ")


def finding(own: Statement) -> Paragraph:
    """A refutation as it could stand in a review."""
    claim = own.lead
    if claim.source:
        start = ["I read this step as ", formula(claim), " " * bool(scope := _reading(claim)), *scope, "."]
    else:
        start = [f"{claim.says} " if claim.says and not own.title else "", "I read the statement as ", *stated(claim)]
    mended = _remedy(own) if not own.repair or own.repair.verdict in prose.HOLDING else []
    cause = _cause(own, _hints(claim))
    return joined([start, ["In that reading it does not hold."], _counterexample(claim), cause, mended], " ")


def review(
    report: ReportRecord, render: Callable[[Sequence[tuple[Statement, Paragraph]], Sequence[Statement]], str]
) -> str:
    """As many findings as fit, in their order: in full, then by their gist, and the rest by their headings or their number."""
    failing, shown = findings.ranked(findings.statements(report)), list[tuple[Statement, Paragraph]]()
    for own in failing:
        for text in (finding(own), [*gist(own), _ELSEWHERE * bool(own.because)]):
            if len(render([*shown, (own, text)], failing[len(shown) + 1 :])) <= REVIEW_LENGTH:
                shown.append((own, text))
                break
        else:
            break
    return render(shown, failing[len(shown) :])
