"""One claim's entry in report.json. Every other output is made from these records."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from ...symbolic.core.terms import postorder
from ..engine.verdict import Verdict, decide
from ..model.evidence import Evidence
from ..model.findings import Finding, Status
from ..model.suite import Claim
from ..search.certified import Side
from ..search.space import Case, Space
from ..words.exact import ExactRoute
from .formulas import Formulas
from .notation import typeset

Record = dict[str, Any]
_MEETS = {"holds": ("proved", "supported"), "proved": ("proved",), "refuted": ("refuted",)}


def outline(claim: Claim, verdict: str, reason: str) -> Record:
    return {
        "id": claim.id,
        "verdict": str(verdict),
        "reason": reason,
        "expect": claim.expect,
        "met": claim.expect is None or verdict in _MEETS[claim.expect],
        "where": claim.where,
        "says": claim.says,
        "check": claim.check,
        "definitions": dict(claim.definitions),
        "parsed": None,
        "repair": claim.repair,
        "caveats": [],
        "domain": [],
        "conditions": [],
        "closed_forms": {"left": None, "right": None},
        "witness": None,
        "hints": [],
        "search": None,
        "residuals": None,
        "agreement": None,
        "measurements": [],
        "fault": False,
    }


def record(claim: Claim, space: Space, evidence: Evidence, plain: bool) -> Record:
    """A `plain` one has no closed forms."""
    formulas = Formulas(space, 0 if plain else 1)
    verdict, reason = decide(evidence, formulas.condition)
    caveats = _caveats(space, evidence)
    found = {**outline(claim, verdict, " ".join([reason, *caveats])), "caveats": caveats}
    found["parsed"] = _parsed(claim, space)
    found["domain"] = [*_domain(space), *claim.assume]
    found["domain"] += [f"the assumptions on {name} hold wherever it is used" for name in space.quantified]
    values = {name: closed.value for name, closed in evidence.forms.items()}
    if verdict is Verdict.PROVED and space.statement.relation.relation == "==":  # the simpler side speaks for both
        shown = formulas.array(min(values.values(), key=lambda value: len(postorder(value.flat))))
        found["closed_forms"] = dict.fromkeys(values, shown)
    else:
        found["closed_forms"].update({name: formulas.array(value) for name, value in values.items()})
    found["search"] = _search(space, formulas, evidence)
    found["agreement"] = asdict(evidence.agreement) if evidence.agreement else None
    found["fault"] = evidence.fault is not None
    if verdict is Verdict.PROVED:
        found["conditions"] = formulas.conditions([c for closed in evidence.forms.values() for c in closed.conditions])
    if verdict is Verdict.REFUTED and evidence.witness:
        found["witness"] = _witness(space, formulas, evidence, evidence.witness)
    return found


def _caveats(space: Space, evidence: Evidence) -> list[str]:
    """What a reader must know of the weights behind a verdict."""
    afresh = dict.fromkeys(node.data.name for node in space.nodes if node.op == "network" and node.data.afresh)
    found = [
        f"The module {name} has weights that are not trained ones: they were drawn afresh, at random, when it was built."
        for name in afresh
    ]
    if (rounded := [f.residual for f in evidence.findings.values() if f.rounded]) and not evidence.witness:
        found.append(
            f"It holds only to within the rounding of the stored weights: the sides differ by up to {max(rounded):.1e}."
        )
    return found


def _parsed(claim: Claim, space: Space) -> Record:
    functions = [function.name for function in space.functions]
    own = {*claim.definitions, *(name.partition("[")[0] for name in space.statement.ranges)}
    definitions = {name: typeset(text, own - {name}, functions) for name, text in claim.definitions.items()}
    return {"check": typeset(claim.check or "", own, functions), "definitions": definitions}


def _domain(space: Space) -> list[str]:
    def ranged(subject: str, text: str) -> str:
        return f"{subject} {'in ' * (text[0] in '([')}{text}"

    found = [
        ranged(f"{name.partition('[')[0]}{' with entries' * ('[' in name)}", own.text)
        for name, own in space.statement.ranges.items()
    ]
    found += [ranged(f"{f.name}({', '.join(f.variables)}) any smooth function,", f.range.text) for f in space.functions]
    found += [f"{n.name} any {'-'.join(map(str, n.layers))} {n.activation} network" for n in space.networks]
    return list(dict.fromkeys(found))


def _point(space: Space, formulas: Formulas, case: Case) -> Record:
    """Rationals as text, and a matrix as nested lists."""
    point: Record = {}
    for name, value in case.values.items():
        stem, _, index = name.rstrip("]").partition("[")
        if index:
            point.setdefault(stem, {})[tuple(map(int, index.split(",")))] = str(value)
        elif "#" not in name:
            point[name] = str(value)
    found: Record = {"point": {name: _nested(item) if isinstance(item, dict) else item for name, item in point.items()}}
    if space.functions:
        coefficients = {name: value for name, value in case.values.items() if "#" in name}
        found["functions"] = {
            f"{f.name}({', '.join(f.variables)})": formulas.value(
                ExactRoute().scalar(space.stand_ins[f.name]), coefficients
            )
            for f in space.functions
        }
    return found


def _nested(entries: Mapping[tuple[int, ...], str]) -> Any:
    table = np.full([size + 1 for size in map(max, zip(*entries, strict=True))], None, dtype=object)
    for index, value in entries.items():
        table[index] = value
    return table.tolist()


def _witness(space: Space, formulas: Formulas, evidence: Evidence, witness: Finding) -> Record:
    assert witness.gap is not None
    found = {**_point(space, formulas, witness.case), **asdict(witness.gap), "component": list(witness.gap.component)}
    if space.networks:
        found["weights"] = {name: witness.case.state_dict(name) for name in witness.case.weights}
    for name, closed in evidence.forms.items() if not space.functions else ():
        value = Side(closed).branch(witness.case).closed.value[witness.gap.component]
        found[f"{name}_exact"] = formulas.value(value, witness.case.values)
    return found


def _search(space: Space, formulas: Formulas, evidence: Evidence) -> Record:
    findings = [*(evidence.findings | {f.case: f for f in [evidence.witness] if f}).values()]
    holding, failing = ([f for f in findings if f.status is status] for status in (Status.HOLDS, Status.FAILS))
    others = Counter(f.status.value for f in findings if f.status not in (Status.HOLDS, Status.FAILS))
    typical = [f for f in holding if f.case.generic] or holding  # far out, the sides and their rounding are large
    worst = max((f for f in typical + failing if math.isfinite(f.residual)), key=lambda f: f.residual, default=None)
    return {
        "points": len(findings),
        "held": len(holding),
        "failed": len(failing),
        "left_out": dict(others),
        "worst_residual": worst.residual if worst else None,
        "worst_point": _point(space, formulas, worst.case)["point"] if worst and worst.residual else None,
        "resolution": statistics.median(f.resolution for f in holding) if holding else None,
    }
