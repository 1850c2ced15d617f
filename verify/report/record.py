"""A claim's record, made from the evidence on it."""

from __future__ import annotations

import contextlib
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

from ...symbolic.core.conditions import Condition, Role
from ...symbolic.core.flows import FLOWS
from ...symbolic.core.terms import NoClosedForm, postorder
from ..engine.verdict import Verdict, decide
from ..model.evidence import Evidence, Proof
from ..model.findings import Status
from ..model.record import ClaimRecord, Rationals, Search, Witness
from ..model.suite import NETWORK, Claim, Function
from ..model.tree import SYMBOL, Node, data_in
from ..proofs.domain import domain_in_words
from ..search.certified import Side
from ..search.space import Case, Space
from ..words.exact import ExactRoute
from .formulas import Formulas

DEFINED = "each of their operations is defined"
_MEETS = {"holds": ("proved", "supported"), "proved": ("proved",), "refuted": ("refuted",)}


def outline(claim: Claim, verdict: str, reason: str) -> ClaimRecord:
    """The record of a verdict without any evidence."""
    met = claim.expect is None or verdict in _MEETS[claim.expect]
    statement = claim.where, claim.says, claim.check, claim.definitions
    return ClaimRecord(claim.id, Verdict(verdict), reason, claim.expect, met, *statement, repair=claim.repair)


def record(claim: Claim, space: Space, evidence: Evidence, plain: bool) -> ClaimRecord:
    """The verdict and its evidence. A `plain` record has no closed forms."""
    formulas = Formulas(space, 0 if plain else 1)
    verdict, reason = decide(evidence, lambda own: _as_typed(claim, space, own) or formulas.condition(own))
    proved, caveats = verdict is Verdict.PROVED, _caveats(space, evidence)
    found = outline(claim, verdict, " ".join(filter(None, [reason, space.statement.relation.note, *caveats])))
    values = {name: closed.value for name, closed in evidence.forms.items()}
    if proved and space.statement.relation.relation == "==" and values:  # the simpler side speaks for both
        forms = dict.fromkeys(
            space.sides, formulas.array(min(values.values(), key=lambda own: len(postorder(own.flat))))
        )
    else:
        forms = {**found.closed_forms, **{name: formulas.array(value) for name, value in values.items()}}
    conditions = [condition for closed in evidence.forms.values() for condition in closed.conditions]
    return replace(
        found,
        caveats=caveats,
        domain=domain_in_words(claim),
        closed_forms=forms,
        axes=_axes(space),
        search=_search(space, evidence),
        agreement=evidence.agreement,
        fault=evidence.fault is not None,
        conditions=_conditions(formulas, conditions, evidence.proof) if proved and evidence.proof else (),
        witness=_witness(space, formulas, evidence) if verdict is Verdict.REFUTED else None,
    )


def _axes(space: Space) -> tuple[str, ...]:
    for side in space.sides.values():
        if side.axes and {*side.shape} == {len(side.axes)} and not any(own.entry for own in side.axes):
            return tuple(own.name for own in side.axes)
    return ()


def _conditions(formulas: Formulas, conditions: Sequence[Condition], proof: Proof) -> list[str]:
    """Where the sides exist. Conditions on a flow or a network that has no closed form are not written out."""
    if proof.conditions is None:
        return formulas.conditions(conditions)
    needed = [c for c in proof.conditions if c.role is not Role.GIVEN]
    plain = [c for c in needed if not any(t.op in (*FLOWS, "function") for t in postorder([c.term]))]
    lasting = [c for c in needed if c.term.op == "lasts"]
    others = len(plain) + len(lasting) < len(needed)
    return [*formulas.conditions(plain), *["each trajectory lasts"] * bool(lasting), *[DEFINED] * others]


def _as_typed(claim: Claim, space: Space, condition: Condition) -> str | None:
    """The condition in the author's words, as det(X) > 0, which unlike its entries also serves at other sizes."""
    route = ExactRoute(space.facts)
    for node, text in claim.spelling.typed.items():
        with contextlib.suppress(NoClosedForm):
            if not condition.over and route.scalar(node) is condition.term:
                return f"{text} {condition.relation} 0"
    return None


def _caveats(space: Space, evidence: Evidence) -> list[str]:
    """Sentences on weights that are random, or whose rounding the verdict depends on."""
    afresh = [network.name for network in data_in(space.nodes, NETWORK) if network.afresh]
    found = [
        f"The module {name} has weights that are not trained ones: they were drawn afresh, at random, when it was built."
        for name in afresh
    ]
    if (rounded := [f.residual for f in evidence.findings.values() if f.rounded]) and not evidence.witness:
        found.append(
            f"It holds only to within the rounding of the stored weights: the sides differ by up to {max(rounded):.1e}."
        )
    return found


def _point(space: Space, case: Case) -> dict[str, Rationals]:
    """Rationals as text, and an array as nested lists."""

    def written(node: Node) -> Rationals:
        return [*map(written, node.args)] if node.shape else str(case.values[node.data_of(SYMBOL)])

    return {name: written(node) for name, node in space.statement.symbols.items()}


def _arguments(function: Function) -> list[str]:
    """An array among them is named once, and not entry by entry."""
    return [*dict.fromkeys(own.name for own in function.variables)]


def _witness(space: Space, formulas: Formulas, evidence: Evidence) -> Witness:
    assert evidence.witness and evidence.witness.gap
    case, gap = evidence.witness.case, evidence.witness.gap
    coefficients = {name: value for name, value in case.values.items() if name in space.coefficients}
    functions = {
        f"{f.name}({', '.join(_arguments(f))})": formulas.value(
            ExactRoute().scalar(space.stand_ins[f.name]), coefficients
        )
        for f in space.functions
    }
    exact = {
        name: formulas.value(Side(closed).branch(case).closed.value[gap.component], case.values)
        for name, closed in evidence.forms.items()
        if not functions
    }
    return Witness(
        **asdict(gap),
        point=_point(space, case),
        functions=functions or None,
        weights={name: case.state_dict(name) for name in case.weights} if space.networks else None,
        left_exact=exact.get("left", ""),
        right_exact=exact.get("right", ""),
        compared=space.statement.relation.note,
    )


def _search(space: Space, evidence: Evidence) -> Search:
    findings = [*(evidence.findings | {f.case: f for f in [evidence.witness] if f}).values()]
    holding, failing = ([f for f in findings if f.status is status] for status in (Status.HOLDS, Status.FAILS))
    others = Counter(f.status.value for f in findings if f.status not in (Status.HOLDS, Status.FAILS))
    typical = [f for f in holding if f.case.generic] or holding  # far out, the sides and their rounding are large
    worst = max((f for f in typical + failing if math.isfinite(f.residual)), key=lambda f: f.residual, default=None)
    return Search(
        points=len(findings),
        held=len(holding),
        failed=len(failing),
        left_out=dict(others),
        worst_residual=worst.residual if worst else None,
        worst_point=_point(space, worst.case) if worst and worst.residual else None,
        resolution=statistics.median(f.resolution for f in holding) if holding else None,
    )
