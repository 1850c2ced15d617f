"""The sentences that every format shares. They are plain text; each format escapes them."""

from __future__ import annotations

import re
import statistics
from collections import Counter
from collections.abc import Mapping
from typing import Any

Record = Mapping[str, Any]

MEANINGS = {
    "proved": "Exact algebra establishes it on the whole domain.",
    "refuted": "It fails at a stated point of the domain, which was checked again on its own.",
    "supported": "There is no proof, and the search found no counterexample.",
    "undecided": "The check could not tell, for the reason given.",
    "unchecked": "The statement is not formal enough to compute.",
}
SCOPE = ("Domain", "Both sides exist where")
UNFINISHED = "The run was interrupted."
_NAMED = 6  # claims in one line of the finding


class Code(str):
    """A part of a paragraph that is an expression."""


def conventions(report: Record) -> str:
    own = report["conventions"]
    christoffel, riemann = (", ".join(own[key]) for key in ("christoffel_slots", "riemann_slots"))
    formula = "∂ᵢΓˡⱼₖ − ∂ⱼΓˡᵢₖ + ΓᵖⱼₖΓˡᵢₚ − ΓᵖᵢₖΓˡⱼₚ"
    return (
        f"Indices start at 0. Christoffel symbols are Γᵏᵢⱼ in slots ({christoffel}). The Riemann tensor is "
        f"Rˡᵢⱼₖ = {formula if own['riemann_sign'] > 0 else f'−({formula})'} in slots ({riemann}), and Ricci is "
        f"Rᵢⱼ = {'−' * (own['ricci_sign'] != own['riemann_sign'])}Rᵖₚᵢⱼ, so the unit sphere has "
        f"Ric = {'−' * (own['ricci_sign'] < 0)}g. Differences between the routes are relative to the larger of 1 and the value."
    )


def by_id(report: Record) -> dict[str, Record]:
    return {claim["id"]: claim for claim in report["claims"]}


def counts(report: Record) -> dict[str, int]:
    found = Counter(claim["verdict"] for claim in report["claims"])
    return {verdict: found[verdict] for verdict in MEANINGS if found[verdict]}


def summary(report: Record) -> str:
    total, unmet = len(report["claims"]), sum(not claim["met"] for claim in report["claims"])
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts(report).items())
    subset = report.get("subset")
    return (
        f"{UNFINISHED} " * (not report["complete"])
        + (f"This is a subset of the suite ({total} of {subset['total']}). " if subset else "")
        + f"{total} claim{'s' * (total != 1)}: {tally}."
        + f" {unmet} did not get the expected verdict." * bool(unmet)
    )


def finding(report: Record) -> list[str]:
    """A few lines on what does not hold, by its place in the paper."""
    claims, lines = by_id(report), []
    for verdict in ("refuted", "undecided"):
        own = [claim for claim in claims.values() if claim["verdict"] == verdict]
        placed = all(claim["where"] for claim in own)
        if names := list(dict.fromkeys(claim["where" if placed else "id"] for claim in own)):
            listed = "; ".join(names[:_NAMED]) + f"; and {len(names) - _NAMED} more" * (len(names) > _NAMED)
            lines.append(f"{verdict.title()} claims stand in: {listed}." if placed else f"{verdict.title()}: {listed}.")
        repairs = [claims.get(claim["repair"], {}).get("verdict") for claim in own if verdict == "refuted"]
        if mended := sum(found in ("proved", "supported") for found in repairs):
            lines.append(
                "A corrected statement holds" + f" for {mended} of the {len(own)} refuted" * (len(own) > 1) + "."
            )
    checked = any(claim["check"] for claim in claims.values())
    if report.get("subset"):
        return [*lines, "The rest of the suite was not checked in this run."]
    return lines or ["No counterexample to any claim was found."] * checked


def nested(value: Any) -> str:
    return f"[{', '.join(map(nested, value))}]" if isinstance(value, list) else str(value)


def assignments(point: Record) -> str:
    return ", ".join(f"{name} = {nested(value)}" for name, value in point.items())


def _rounded(value: Any) -> Any:
    """A long fraction as a decimal, for a point that is shown and not to be reproduced."""
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    top, slash, bottom = str(value).partition("/")
    return f"{int(top) / int(bottom):.4g}" if slash and len(bottom) > 2 else value


def witness_sentence(witness: Record) -> str:
    def side(name: str) -> str:
        exact = witness.get(f"{name}_exact")
        if not exact or len(exact) > 60 or "expm" in exact:
            return str(witness[name])
        return str(exact) if re.fullmatch("[-0-9/]+", exact) else f"{exact} ≈ {witness[name]}"

    place = [assignments({**witness["point"], **witness.get("functions", {})})]
    place += [f"{name} with the weights listed" for name in witness.get("weights", {})]
    where = ", ".join(filter(None, place))
    entry = f" in entry {nested(witness['component'])}" if witness["component"] else ""
    if witness["left"] == witness["right"] and witness["difference"] != "0":
        entry += f", and they differ by {witness['difference']}"
    start = f"At {where}, the" if where else "The"
    return f"{start} left side is {side('left')} and the right side is {side('right')}{entry}."


def weights_sentence(name: str, state: Record) -> str:
    def entries(key: str, value: Any, index: tuple[int, ...] = ()) -> list[str]:
        if isinstance(value, list):
            return [text for k, item in enumerate(value) for text in entries(key, item, (*index, k))]
        return [f"{key}{list(index)} = {value:g}"] if value else []

    found = [text for key, value in state.items() for text in entries(key, value)]
    if len(found) > 40:
        return f"The weights of {name} are in report.json."
    return f"Weights of {name}: {', '.join(found)}; the rest are 0." if found else f"Every weight of {name} is 0."


def hint_sentence(hint: Record) -> str:
    value = hint["value"]
    change = {
        "factor": "with the opposite sign" if value == "-1" else f"as left = {value} × right",
        "convention": f"under the convention {value}",
        "transpose": f"with {value}",
        "sectional": f"with {value}",
        "condition": f"when {value}" + (f", that is {', '.join(hint['equations'])}" if "equations" in hint else ""),
        "domain": f"where {value}",
    }[hint["kind"]]
    return f"It holds {change} ({'proved' if hint.get('proved', True) else 'supported, not proved'})."


def explanation(claim: Record) -> list[str]:
    """What a terminal or a failed test says of a claim."""
    found = [witness_sentence(claim["witness"]), *claim.get("caveats", ())] if claim["witness"] else [claim["reason"]]
    return [*found, *map(hint_sentence, claim["hints"])]


def paragraph(claim: Record, repair: Record | None) -> list[str]:
    """A refutation as it could stand in a review, in parts that are joined by spaces."""
    witness = claim["witness"]
    parts: list[str] = [
        f"Regarding {claim['where']}: I read the statement as" if claim["where"] else "I read the statement as"
    ]
    parts.append(Code(claim["check"]))
    for k, (name, text) in enumerate(claim["definitions"].items()):
        parts += ["and" if k else "with", Code(f"{name} = {text}")]
    domain = f"on the domain {', '.join(claim['domain'])}," if claim["domain"] else ""
    method = (
        "These values are certified by interval arithmetic."
        if witness["certified"]
        else f"The difference, {witness['difference']}, is far above the estimated numerical error of {witness['error']:.0e}."
    )
    sentences = [f"{domain} and in that reading it does not hold.".strip(), witness_sentence(witness)]
    sentences += [weights_sentence(name, state) for name, state in witness.get("weights", {}).items()]
    parts.append(" ".join([*sentences, method, *claim.get("caveats", ()), *map(hint_sentence, claim["hints"])]))
    if repair and repair["verdict"] in ("proved", "supported"):
        standing = (
            "is proved." if repair["verdict"] == "proved" else "passed a numerical search, though it is not proved."
        )
        parts += ["The corrected statement", Code(repair["check"]), standing]
    script = " A short script that repeats the computation is available." * bool(claim.get("reproducer"))
    return [*parts, f"Could the authors confirm this reading, or clarify what was intended?{script}"]


def details(claim: Record) -> list[tuple[str, str]]:
    """The evidence on a claim, as labelled sentences."""
    found = [
        (label, "; ".join(claim[key])) for label, key in zip(SCOPE, ("domain", "conditions"), strict=True) if claim[key]
    ]
    if witness := claim["witness"]:
        bound = "computed with a certified error below" if witness["certified"] else "with an estimated error of"
        error = f"{bound} {witness['error']:.1e}" if witness["error"] or not witness["certified"] else "certified"
        weights = [weights_sentence(name, state) for name, state in witness.get("weights", {}).items()]
        found.append(
            (
                "Witness",
                " ".join([witness_sentence(witness), f"The difference is {witness['difference']}, {error}.", *weights]),
            )
        )
    found += [("Hint", hint_sentence(hint)) for hint in claim["hints"]]
    found += [("Measured", _measured(entry)) for entry in claim["measurements"]]
    if claim["search"] and claim["search"]["points"] and not claim["measurements"]:
        found.append(("Search", _search(claim)))
    if agreement := claim["agreement"]:
        found.append(("Two routes", _agreement(agreement)))
    return found


def _measured(entry: Record) -> str:
    values = entry["values"]
    listed = ", ".join(f"{value:.3g}" for value in values)
    if "steps" in entry:
        return f"The error at {', '.join(map(str, entry['steps']))} steps is {listed}."
    spread = f", standard deviation {statistics.stdev(values):.2g}" if len(values) > 1 else ""
    settings = ", ".join(f"{key} {value}" for key, value in entry["settings"].items())
    return (
        f"{entry['statistic']} of {entry['experiment']} for seeds 0 to {len(values) - 1}: {listed} "
        f"(mean {statistics.mean(values):.3g}{spread}). Settings: {settings}."
    )


def _search(claim: Record) -> str:
    search = claim["search"]
    parts = [f"{search['points']} point{'s' * (search['points'] > 1)} tried."]
    if search["failed"] and search["worst_point"]:
        worst = assignments({name: _rounded(value) for name, value in search["worst_point"].items()})
        parts.append(f"It fails at {search['failed']}, by up to {search['worst_residual']:.3g} ({worst}).")
    if claim["verdict"] == "supported":
        seen = f"an error above {search['resolution']:.1e}" if search["resolution"] else "any error"
        parts.append(
            f"The worst residual is {search['worst_residual']:.1e}; at a typical point {seen} would have been seen."
        )
    if search["left_out"]:
        parts.append(f"Left out: {'; '.join(f'{count} ({why})' for why, count in search['left_out'].items())}.")
    return " ".join(parts)


def _agreement(agreement: Record) -> str:
    if not agreement["points"]:
        return "No point was well enough conditioned in float64 to compare the numeric route with the closed form."
    left_out = (
        f" {agreement['left_out']} ill-conditioned or singular points were left out." if agreement["left_out"] else ""
    )
    return (
        f"The numeric route is within {agreement['difference']:.1e} of the closed form at {agreement['points']} "
        f"point{'s' * (agreement['points'] > 1)}; its own error estimate is {agreement['estimate']:.1e}.{left_out}"
    )


def sides(claim: Record) -> list[tuple[str, Record]]:
    """The closed forms that there are, labelled."""
    left, right = claim["closed_forms"]["left"], claim["closed_forms"]["right"]
    labelled = {"Both sides": left} if left == right else {"Left side": left, "Right side": right}
    return [(label, form) for label, form in labelled.items() if form]


def components(form: Record, key: str = "text") -> list[tuple[str, str]]:
    """A closed form's non-zero entries, each under all the indices that share it."""
    shared: dict[str, list[str]] = {}
    for entry in form["entries"]:
        shared.setdefault(entry[key], []).append(nested(entry["index"]) if entry["index"] else "")
    return [(" = ".join(indices), formula) for formula, indices in shared.items()] or [("", "0")]


def sampled(row: Record, name: str) -> list[tuple[str, str]]:
    """One side of a table's row, in the same form. What is within the error of zero is zero."""
    side = row[name]
    if side is None:
        return [("", "no value")]
    indices: list[list[int]] = [[]]
    for size in row["shape"]:
        indices = [[*index, k] for index in indices for k in range(size)]
    pairs = zip(indices, side["values"], strict=True)
    return components({"entries": [{"index": i, "text": f"{v:.10g}"} for i, v in pairs if abs(v) > 10 * side["error"]]})


def provenance(report: Record) -> str:
    run = report["run"]
    versions = ", ".join(f"{name} {version}" for name, version in run["versions"].items())
    return f"Seed {run['seed']}{', exact route only' * run['exact_only']}. {versions}."
