"""The evidence on one claim in sentences: its witness, its hints, its closed forms and its search."""

from __future__ import annotations

import itertools
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence

from ..model.evidence import Agreement
from ..model.record import (
    ClaimRecord,
    ClosedForm,
    Convergence,
    Edit,
    Floats,
    Hint,
    Rationals,
    Sample,
    Search,
    Statistic,
    Witness,
)
from .parts import Code, Formula, Latex, Paragraph, counted, joined, plain, with_formulas

_WRITTEN_OUT = 9  # entries of an array
_CONVENTIONS = {
    "riemann_sign": "reverses the Riemann tensor's sign",
    "ricci_sign": "reverses the sign of the Ricci and scalar curvatures",
    "riemann_slots": "reorders the Riemann tensor's indices",
    "christoffel_slots": "reorders the Christoffel symbols' indices",
}
_WORDS = r"( ?(?:(?<!\S)(?:[A-Za-z']{2,}|a(?= [a-z]{2}))[.,;:]?(?: |$))+)"  # between the formulas in a sentence


def _nested(value: object) -> str:
    return f"[{', '.join(map(_nested, value))}]" if isinstance(value, list | tuple) else str(value)


def assignments(point: Mapping[str, Rationals]) -> Paragraph:
    return joined(_assignment(name, value) for name, value in point.items())


def _assignment(name: str, value: Rationals) -> Paragraph:
    """A large array that is mostly one number, or one multiple of the identity, is given by its other entries."""

    def entries(part: Rationals, *index: int) -> list[tuple[tuple[int, ...], str]]:
        if isinstance(part, list):
            return [pair for k, item in enumerate(part) for pair in entries(item, *index, k)]
        return [(index, str(part))]

    every = entries(value)
    usual = statistics.mode(entry for _, entry in every)
    rest = {("0", ""): ("0", "0"), (usual, " in each entry"): (usual, usual)}  # on the diagonal, and off it
    if len(last := every[-1][0]) == 2 and last[0] == last[1]:
        scale = statistics.mode(entry for (i, j), entry in every if i == j)
        rest[f"{scale}*eye({last[0] + 1})".removeprefix("1*"), ""] = scale, "0"
    choices = {
        key: [(index, entry) for index, entry in every if entry != own[len({*index}) > 1]] for key, own in rest.items()
    }
    (text, words), listed = min(choices.items(), key=lambda pair: len(pair[1]))
    if len(every) <= _WRITTEN_OUT or 4 * len(listed) > len(every):
        return [Formula(f"{name} = {_nested(value)}")]
    others = joined(([Formula(f"{name}{_nested(index)} = {entry}")] for index, entry in listed), " and ")
    return [Formula(f"{name} = {text}"), words, " except " * bool(listed), *others]


def _rounded(value: Rationals) -> Rationals:
    """A long fraction as a decimal, for a point that is shown and not to be reproduced."""
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    top, slash, bottom = str(value).partition("/")
    return f"{int(top) / int(bottom):.4g}" if slash and len(bottom) > 2 else value


def is_brief(exact: str) -> bool:
    """Whether an exact value is short enough to stand in a sentence."""
    return len(exact) <= 60 and "([[" not in exact


def _places(index: Sequence[int], axes: Sequence[str]) -> str:
    return ", ".join(axes[k] if axes else str(k + 1) for k in index)


def _entry(index: tuple[int, ...], axes: Sequence[str]) -> Paragraph:
    if len(index) == 2:
        return [f" in row {index[0] + 1}, column {index[1] + 1}"]
    if len(index) > 2:
        return [" in entry ", Formula(f"({_places(index, axes)})"), ", counting from 1" * (not axes)]
    endings = {1: "st", 2: "nd", 3: "rd"}
    places = (k + 1 for k in index)
    return [f" in the {k}{'th' if k // 10 % 10 == 1 else endings.get(k % 10, 'th')} entry" for k in places]


def failure(claim: ClaimRecord) -> Paragraph:
    """The witness's point, and the values there."""

    def side(digits: str, exact: str | None) -> Paragraph:
        if not exact or not is_brief(exact):
            return [Formula(digits)]
        return [Formula(exact), *([] if re.fullmatch("[-0-9/]+", exact) else [" ≈ ", Formula(digits)])]

    witness = claim.witness
    assert witness
    networks = ([f"{name} with the weights listed"] for name in witness.weights or ())
    place = joined([assignments({**witness.point, **(witness.functions or {})}), *networks])
    left, right = side(witness.left, witness.left_exact), side(witness.right, witness.right_exact)
    link = ["The link ", Code(witness.link), " fails. "] if witness.link else []
    start, entry = ["At ", *place, ", the"] if place else ["The"], _entry(witness.component, claim.axes)
    if witness.compared:
        return [f"{witness.compared} ", *start, " comparison gives ", *left, " against ", *right, *entry, "."]
    if witness.difference == "0":
        return [*link, *start, " two sides are both ", *left, *entry, ", so the strict inequality fails."]
    entry += [f", and they differ by {witness.difference}"] * (witness.left == witness.right)
    return [*link, *start, " left side is ", *left, " and the right side is ", *right, *entry, "."]


def weights(witness: Witness) -> list[str]:
    return [_weights(name, state) for name, state in (witness.weights or {}).items()]


def _weights(name: str, state: Mapping[str, Floats]) -> str:
    def entries(key: str, value: Floats, index: tuple[int, ...] = ()) -> list[str]:
        if isinstance(value, list):
            return [text for k, item in enumerate(value) for text in entries(key, item, (*index, k))]
        return [counted(f"{key}{list(index)} = {value:g}")] if value else []

    found = [text for key, value in state.items() for text in entries(key, value)]
    if len(found) > 40:
        return f"The weights of {name} are in report.json."
    return f"Weights of {name}: {', '.join(found)}; the rest are 0." if found else f"Every weight of {name} is 0."


def advice(hint: Hint) -> Paragraph:
    value, equations = hint.value, joined([Formula(own)] for own in hint.equations)
    effects = " and ".join(own for key, own in _CONVENTIONS.items() if key in value)
    change = {
        "factor": ["with the opposite sign"] if value == "-1" else ["as left = ", Formula(value), " × right"],
        "convention": [f"under the convention {value}, which {effects}"],
        "condition": ["when ", *with_formulas(value), ", that is " * bool(equations), *equations],
        "domain": ["where ", *with_formulas(value)],
    }.get(hint.kind, [f"with {counted(value)}"])
    return ["It holds ", *change, f" ({'proved' if hint.proved else 'supported, not proved'})."]


def edit(change: Edit) -> Paragraph:
    start = f"It is {'proved' if change.proved else 'supported'} with "
    place = f" on the {change.side}" * (change.side != "both")
    return [start, Latex(change.after), " in place of ", Latex(change.before), f"{place}."]


def reason(claim: ClaimRecord) -> Paragraph:
    """That of a document's step names its quantities in LaTeX."""
    if not claim.source:
        return [claim.reason if claim.verdict == "unchecked" else counted(claim.reason)]
    found: Paragraph = []
    for k, own in enumerate(re.split(_WORDS, claim.reason)):
        latex = own.rstrip(".,;:")
        found += [Latex(latex), own[len(latex) :]] if not k % 2 and re.search(r"\\|[_^]\{", own) else [own]
    return found


def outcome(claim: ClaimRecord) -> list[Paragraph]:
    """The witness or the reason, and the hints."""
    found = [failure(claim), *([own] for own in claim.caveats)] if claim.witness else [reason(claim)]
    return [*found, *map(advice, claim.hints)]


def explanation(claim: ClaimRecord) -> list[str]:
    """What a terminal or a failed test shows."""
    if not (claim.source and claim.witness):
        return [*map(plain, outcome(claim))]
    mended = [("Edit", plain(edit(claim.edit)))] if claim.edit else []
    lines = ("Printed", claim.printed), *reading(claim), ("Fails", plain(failure(claim))), *mended
    return [f"{label}: {text}" for label, text in lines]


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


def scope(claim: ClaimRecord) -> list[tuple[str, Paragraph]]:
    conditions = joined(map(with_formulas, claim.conditions), "; ")
    lines = {"Domain": joined(([Code(own)] for own in claim.domain), "; "), "Both sides exist where": conditions}
    return [(label, own) for label, own in lines.items() if own]


def margin(witness: Witness) -> str:
    bound = "computed with a certified error below" if witness.certified else "with an estimated error of"
    error = f"{bound} {witness.error:.1e}" if witness.error or not witness.certified else "certified"
    return f"The difference is {witness.difference}, {error}."


def checks(claim: ClaimRecord) -> list[tuple[str, Paragraph]]:
    """What was measured, searched and compared."""
    found = [("Measured", [_measured(entry)]) for entry in claim.measurements]
    if claim.steps and not claim.source:
        found.append(("Method", reason(claim)))
    if claim.search and claim.search.points and not claim.measurements:
        found.append((f"Search{_instance(claim)}", _search(claim.search, claim.verdict)))
    if agreement := claim.agreement:
        found.append((f"Cross-check{_instance(claim)}", [_agreement(agreement)]))
    return found


def _instance(claim: ClaimRecord) -> str:
    return f" for {plain(assignments(claim.instance))}" if claim.instance else ""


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


def _search(search: Search, verdict: str) -> Paragraph:
    parts = [[f"{search.points} point{'s' * (search.points > 1)} tried."]]
    if search.failed and search.worst_point:
        worst = assignments({name: _rounded(value) for name, value in search.worst_point.items()})
        parts.append([f"It fails at {search.failed}, by up to {search.worst_residual:.3g} (", *worst, ")."])
    if verdict == "supported":
        seen = f"an error above {search.resolution:.1e}" if search.resolution else "any error"
        parts.append(
            [f"The worst residual is {search.worst_residual:.1e}; at a typical point {seen} would have been seen."]
        )
    if search.left_out:
        parts.append([f"Left out: {'; '.join(f'{count} ({why})' for why, count in search.left_out.items())}."])
    return joined(parts, " ")


def _agreement(agreement: Agreement) -> str:
    if not agreement.points:
        return "No point was well enough conditioned in float64 to compare a numerical evaluation with the closed form."
    left_out = f" {agreement.left_out} ill-conditioned or singular points were left out." * bool(agreement.left_out)
    return (
        f"An independent numerical evaluation is within {agreement.difference:.1e} of the closed form at {agreement.points} "
        f"point{'s' * (agreement.points > 1)}; its own error estimate is {agreement.estimate:.1e}.{left_out}"
    )


def sides(claim: ClaimRecord) -> list[tuple[str, Paragraph]]:
    """The closed forms that there are, labelled."""
    left, right = claim.closed_forms["left"], claim.closed_forms["right"]
    labelled = {"Both sides": left} if left == right else {"Left side": left, "Right side": right}
    return [(label + _instance(claim), closed_form(form, claim.axes)) for label, form in labelled.items() if form]


def is_small(form: ClosedForm) -> bool:
    """Whether it is a matrix or a vector that can be shown as one."""
    fits = len(form.shape) in (1, 2) and max(form.shape) <= 4
    return fits and bool(form.entries) and max(len(own.text) for own in form.entries) <= 32


def closed_form(form: ClosedForm, axes: Sequence[str]) -> Paragraph:
    entries = {entry.index: entry.text for entry in form.entries}

    def written(*index: int) -> str:
        if len(index) == len(form.shape):
            return entries.get(index, "0")
        return f"[{', '.join(written(*index, k) for k in range(form.shape[len(index)]))}]"

    return [Formula(written())] if is_small(form) else _grouped(entries.items(), axes)


def _grouped(entries: Iterable[tuple[tuple[int, ...], str]], axes: Sequence[str]) -> Paragraph:
    """Each distinct entry of an array, with all the places that share it."""
    shared: dict[str, list[Paragraph]] = {}
    for index, text in entries:
        place = _places(index, axes)
        shared.setdefault(text, []).append([Formula(f"({place})")] if index[1:] else [Formula(place)] * len(index))
    lines = ([Formula(text), *[" in entry "] * any(places), *joined(places)] for text, places in shared.items())
    return joined(lines, "; ") or [Formula("0")]


def sampled(side: Sample | None, shape: tuple[int, ...], axes: Sequence[str]) -> Paragraph:
    """One side of a table's row. What is within the error of zero is zero."""
    if side is None:
        return ["no value"]
    pairs = zip(itertools.product(*map(range, shape)), side.values, strict=True)
    return _grouped(((index, f"{value:.10g}") for index, value in pairs if abs(value) > 10 * side.error), axes)
