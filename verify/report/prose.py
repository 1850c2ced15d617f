"""The sentences that every format shares. They are plain text; each format escapes them."""

from __future__ import annotations

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping

from ..model.evidence import Agreement
from ..model.record import (
    ClaimRecord,
    ClosedForm,
    Convergence,
    Edit,
    Floats,
    Hint,
    Rationals,
    ReportRecord,
    Sample,
    Search,
    Statistic,
    Witness,
)

MEANINGS = {
    "proved": "A small proof checker accepted a proof: it holds wherever both sides exist in the domain.",
    "refuted": "It fails at a stated point of the domain, which was checked again on its own.",
    "supported": "There is no proof, and the search found no counterexample.",
    "undecided": "The check could not tell, for the reason given.",
    "unchecked": "The statement is not formal enough to compute.",
}
DOCUMENT_MEANINGS = {
    "proved": "A small kernel of proof rules accepted its certificate: the reading shown holds wherever both sides exist.",
    "supported": MEANINGS["supported"],
    "suspect": "It is offered as an identity or a bound, and fails at a certified point under every reading that was tried.",
    "unchecked": "It is a definition, could not be read, or rests on context that was not understood.",
}
HOLDING = ("proved", "supported")
SCOPE = ("Domain", "Both sides exist where")
RECHECK = "egregium recheck ."
UNFINISHED = "The run was interrupted."
_WRITTEN_OUT = 9  # entries of an array


class Code(str):
    """A part of a paragraph that is an expression."""


class Math(str):
    """A part of a paragraph that is LaTeX of our own printing."""


def conventions(report: ReportRecord) -> str:
    own = report.conventions
    christoffel, riemann = ", ".join(own.christoffel_slots), ", ".join(own.riemann_slots)
    formula = "∂ᵢΓˡⱼₖ − ∂ⱼΓˡᵢₖ + ΓᵖⱼₖΓˡᵢₚ − ΓᵖᵢₖΓˡⱼₚ"
    return (
        f"In square brackets and in closed forms, indices start at 0. "
        f"Christoffel symbols are Γᵏᵢⱼ in slots ({christoffel}). The Riemann tensor is "
        f"Rˡᵢⱼₖ = {formula if own.riemann_sign > 0 else f'−({formula})'} in slots ({riemann}), and Ricci is "
        f"Rᵢⱼ = {'−' * (own.ricci_sign != own.riemann_sign)}Rᵖₚᵢⱼ, so the unit sphere has "
        f"Ric = {'−' * (own.ricci_sign < 0)}g. Differences between the routes are relative to the larger of 1 and the value."
    )


def by_id(report: ReportRecord) -> dict[str, ClaimRecord]:
    return {claim.id: claim for claim in report.claims}


def counts(report: ReportRecord) -> dict[str, int]:
    found = Counter(claim.verdict.value for claim in report.claims)
    return {verdict: found[verdict] for verdict in meanings(report) if found[verdict]}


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


def nested(value: object) -> str:
    return f"[{', '.join(map(nested, value))}]" if isinstance(value, list | tuple) else str(value)


def assignments(point: Mapping[str, Rationals]) -> str:
    return ", ".join(_assignment(name, value) for name, value in point.items())


def _assignment(name: str, value: Rationals) -> str:
    """A large array that is mostly one number, or one multiple of the identity, is given by its other entries."""

    def entries(part: Rationals, *index: int) -> list[tuple[tuple[int, ...], str]]:
        if isinstance(part, list):
            return [pair for k, item in enumerate(part) for pair in entries(item, *index, k)]
        return [(index, str(part))]

    every = entries(value)
    usual = statistics.mode(entry for _, entry in every)
    rest = {"0": ("0", "0"), f"{usual} in each entry": (usual, usual)}  # on the diagonal, and off it
    if len(last := every[-1][0]) == 2 and last[0] == last[1]:
        scale = statistics.mode(entry for (i, j), entry in every if i == j)
        rest[f"{scale}*eye({last[0] + 1})".removeprefix("1*")] = scale, "0"
    choices = {
        text: [f"{name}{nested(index)} = {entry}" for index, entry in every if entry != own[len({*index}) > 1]]
        for text, own in rest.items()
    }
    text, listed = min(choices.items(), key=lambda pair: len(pair[1]))
    if len(every) <= _WRITTEN_OUT or 4 * len(listed) > len(every):
        return f"{name} = {nested(value)}"
    return f"{name} = {text}" + f" except {' and '.join(listed)}" * bool(listed)


def _rounded(value: Rationals) -> Rationals:
    """A long fraction as a decimal, for a point that is shown and not to be reproduced."""
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    top, slash, bottom = str(value).partition("/")
    return f"{int(top) / int(bottom):.4g}" if slash and len(bottom) > 2 else value


def is_brief(exact: str) -> bool:
    """Whether an exact value is short enough to stand in a sentence."""
    return len(exact) <= 60 and "([[" not in exact


def _entry(index: tuple[int, ...]) -> str:
    places = [k + 1 for k in index]
    if len(places) == 2:
        return f" in row {places[0]}, column {places[1]}"
    if len(places) > 2:
        return f" in entry ({', '.join(map(str, places))}), counting from 1"
    endings = {1: "st", 2: "nd", 3: "rd"}
    return "".join(f" in the {k}{'th' if k // 10 % 10 == 1 else endings.get(k % 10, 'th')} entry" for k in places)


def witness_parts(witness: Witness, place: list[str], left: list[str], right: list[str]) -> list[str]:
    """The sentence on a witness, around the parts that give its point and its values."""
    link = ["The link ", Code(witness.link), " fails. "] if witness.link else []
    start, entry = ["At ", *place, ", the"] if place else ["The"], _entry(witness.component)
    if witness.difference == "0":
        return [*link, *start, " two sides are both ", *left, f"{entry}, so the strict inequality fails."]
    entry += f", and they differ by {witness.difference}" * (witness.left == witness.right)
    return [*link, *start, " left side is ", *left, " and the right side is ", *right, f"{entry}."]


def networks(witness: Witness) -> list[str]:
    return [f"{name} with the weights listed" for name in witness.weights or ()]


def witness_sentence(witness: Witness) -> str:
    def side(digits: str, exact: str | None) -> list[str]:
        if not exact or not is_brief(exact):
            return [digits]
        return [exact if re.fullmatch("[-0-9/]+", exact) else f"{exact} ≈ {digits}"]

    place = ", ".join(filter(None, [assignments({**witness.point, **(witness.functions or {})}), *networks(witness)]))
    left, right = side(witness.left, witness.left_exact), side(witness.right, witness.right_exact)
    return "".join(witness_parts(witness, [place] * bool(place), left, right))


def weights(witness: Witness) -> list[str]:
    return [_weights(name, state) for name, state in (witness.weights or {}).items()]


def _weights(name: str, state: Mapping[str, Floats]) -> str:
    def entries(key: str, value: Floats, index: tuple[int, ...] = ()) -> list[str]:
        if isinstance(value, list):
            return [text for k, item in enumerate(value) for text in entries(key, item, (*index, k))]
        return [f"{key}{list(index)} = {value:g}"] if value else []

    found = [text for key, value in state.items() for text in entries(key, value)]
    if len(found) > 40:
        return f"The weights of {name} are in report.json."
    return f"Weights of {name}: {', '.join(found)}; the rest are 0." if found else f"Every weight of {name} is 0."


def hint_sentence(hint: Hint) -> str:
    value = hint.value
    change = {
        "factor": "with the opposite sign" if value == "-1" else f"as left = {value} × right",
        "convention": f"under the convention {value}",
        "transpose": f"with {value}",
        "order": f"with {value}",
        "sectional": f"with {value}",
        "condition": f"when {value}" + (f", that is {', '.join(hint.equations)}" if hint.equations else ""),
        "domain": f"where {value}",
    }[hint.kind]
    return f"It holds {change} ({'proved' if hint.proved else 'supported, not proved'})."


def explanation(claim: ClaimRecord) -> list[str]:
    """The witness or the reason, and the hints: what a terminal or a failed test shows."""
    if claim.source and claim.witness:
        return [f"{label}: {text}" for label, text in (("Printed", claim.printed), *reading(claim), *failure(claim))]
    found = [witness_sentence(claim.witness), *claim.caveats] if claim.witness else [claim.reason]
    return [*found, *map(hint_sentence, claim.hints)]


def reading(step: ClaimRecord) -> list[tuple[str, str]]:
    """How a document's step was read, as labelled lines of code."""
    lines = {
        "Read as": [step.check or ""],
        "With": [f"{name} = {text}" for name, text in step.definitions.items()],
        "Given": step.given,
        "Names": [f"{name} is {latex}" for name, latex in (step.quantities or {}).items()],
        "Domain": step.domain,
    }
    return [(label, "; ".join(own)) for label, own in lines.items() if any(own)]


def failure(step: ClaimRecord) -> list[tuple[str, str]]:
    """Where a suspect step fails, and the edit that mends it."""
    found = [("Fails", witness_sentence(step.witness))] if step.witness else []
    return found + ([("Edit", "".join(edit_parts(step.edit)))] if step.edit else [])


def edit_parts(edit: Edit) -> list[str]:
    start, place = (
        f"It is {'proved' if edit.proved else 'supported'} with ",
        f" on the {edit.side}" * (edit.side != "both"),
    )
    return [start, Code(edit.after), " in place of ", Code(edit.before), f"{place}."]


def details(claim: ClaimRecord) -> list[tuple[str, str]]:
    """The evidence on a claim, as labelled sentences."""
    scope = zip(SCOPE, (claim.domain, claim.conditions), strict=True)
    found = [(label, "; ".join(items)) for label, items in scope if items]
    if witness := claim.witness:
        bound = "computed with a certified error below" if witness.certified else "with an estimated error of"
        error = f"{bound} {witness.error:.1e}" if witness.error or not witness.certified else "certified"
        sentences = [witness_sentence(witness), f"The difference is {witness.difference}, {error}.", *weights(witness)]
        found.append(("Witness", " ".join(sentences)))
    found += [("Hint", hint_sentence(hint)) for hint in claim.hints]
    found += [("Measured", _measured(entry)) for entry in claim.measurements]
    if claim.search and claim.search.points and not claim.measurements:
        found.append((f"Search{_instance(claim)}", _search(claim.search, claim.verdict)))
    if agreement := claim.agreement:
        found.append((f"Two routes{_instance(claim)}", _agreement(agreement)))
    return found


def _instance(claim: ClaimRecord) -> str:
    return f" for {assignments(claim.instance)}" if claim.instance else ""


def _measured(entry: Statistic | Convergence) -> str:
    values = entry.values
    listed = ", ".join(f"{value:.3g}" for value in values)
    if isinstance(entry, Convergence):
        return f"The error at {', '.join(map(str, entry.steps))} steps is {listed}."
    spread = f", standard deviation {statistics.stdev(values):.2g}" if len(values) > 1 else ""
    settings = ", ".join(f"{key} {value}" for key, value in entry.settings.items())
    return (
        f"{entry.statistic} of {entry.experiment} for seeds 0 to {len(values) - 1}: {listed} "
        f"(mean {statistics.mean(values):.3g}{spread}). Settings: {settings}."
    )


def _search(search: Search, verdict: str) -> str:
    parts = [f"{search.points} point{'s' * (search.points > 1)} tried."]
    if search.failed and search.worst_point:
        worst = assignments({name: _rounded(value) for name, value in search.worst_point.items()})
        parts.append(f"It fails at {search.failed}, by up to {search.worst_residual:.3g} ({worst}).")
    if verdict == "supported":
        seen = f"an error above {search.resolution:.1e}" if search.resolution else "any error"
        parts.append(
            f"The worst residual is {search.worst_residual:.1e}; at a typical point {seen} would have been seen."
        )
    if search.left_out:
        parts.append(f"Left out: {'; '.join(f'{count} ({why})' for why, count in search.left_out.items())}.")
    return " ".join(parts)


def _agreement(agreement: Agreement) -> str:
    if not agreement.points:
        return "No point was well enough conditioned in float64 to compare the numeric route with the closed form."
    left_out = f" {agreement.left_out} ill-conditioned or singular points were left out." * bool(agreement.left_out)
    return (
        f"The numeric route is within {agreement.difference:.1e} of the closed form at {agreement.points} "
        f"point{'s' * (agreement.points > 1)}; its own error estimate is {agreement.estimate:.1e}.{left_out}"
    )


def sides(claim: ClaimRecord) -> list[tuple[str, ClosedForm]]:
    """The closed forms that there are, labelled."""
    left, right = claim.closed_forms["left"], claim.closed_forms["right"]
    labelled = {"Both sides": left} if left == right else {"Left side": left, "Right side": right}
    return [(label + _instance(claim), form) for label, form in labelled.items() if form]


def grouped(entries: Iterable[tuple[tuple[int, ...], str]]) -> list[tuple[str, str]]:
    """Each distinct entry of an array, under all the indices that share it."""
    shared: dict[str, list[str]] = {}
    for index, text in entries:
        shared.setdefault(text, []).append(nested(index) if index else "")
    return [(" = ".join(indices), formula) for formula, indices in shared.items()] or [("", "0")]


def components(form: ClosedForm) -> list[tuple[str, str]]:
    return grouped((entry.index, entry.text) for entry in form.entries)


def sampled(side: Sample | None, shape: tuple[int, ...]) -> list[tuple[str, str]]:
    """One side of a table's row, grouped. What is within the error of zero is zero."""
    if side is None:
        return [("", "no value")]
    pairs = zip(itertools.product(*map(range, shape)), side.values, strict=True)
    return grouped((index, f"{value:.10g}") for index, value in pairs if abs(value) > 10 * side.error)


def provenance(report: ReportRecord) -> str:
    run = report.run
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    return f"Seed {run.seed}{', exact route only' * run.exact_only}. {versions}."
