"""The order in which the evidence on a claim is gathered: closed forms, the exact route, then the numeric route."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from ...symbolic.core.conditions import Closed, is_kink
from ...symbolic.core.terms import NoClosedForm, postorder
from ...symbolic.kernel.rings.ring import TooLarge, Undefined
from ...symbolic.tactics.cases import Failure
from ..model.deadline import OutOfTime, within
from ..model.evidence import Evidence, Proof
from ..model.findings import VISIBLE, Case, Finding, Status
from ..model.options import Options
from ..model.stages import MARKER, Stage
from ..search.certified import CertifiedProbe, Side
from ..search.equalities.scarcity import scarcity
from ..search.simple import has_many_entries, patterns
from ..search.space import Space
from ..words.exact import ExactRoute
from .exact_search import check_existence, search_counterexample
from .proving import attempt_proof
from .special_values import search_special_values
from .state import FIRST, NODES_PER_BATCH, Investigation
from .witness import choose_witness


def investigate(
    space: Space, options: Options, *, thorough: bool = False, brief: bool = False, proof: Proof | None = None,
    leads: Sequence[Case] = (), certify: bool = True,
) -> Evidence:  # fmt: skip
    """All that the time limit allows to be found out. If `thorough`, the whole exact search runs after a proof too.

    If `brief`, no long proof is tried. `proof` is one of a family that holds this claim, and `leads` are looked at first.
    Without `certify`, no validated solve checks what the numeric route has found.
    """
    state = Investigation(space, options, Evidence(space.statement.ranges), thorough, brief, proof, leads, certify)
    evidence = state.evidence
    try:
        within(options.timeout, lambda: _run_routes(state))
    except OutOfTime:
        evidence.obstacle = f"The time limit of {options.timeout:g} s ran out. Raise --timeout, or simplify the claim."
    evidence.scarce = scarcity(space, evidence)
    if evidence.proved and evidence.having(Status.FAILS):
        evidence.fault = evidence.fault or "the algebra proves the claim and ball arithmetic refutes it"
    if evidence.witness and space.unenforced:
        evidence.witness, evidence.searched = None, False
        evidence.obstacle = f"It fails for some functions, but {space.unenforced[0]}."
    return evidence


def glance(space: Space, options: Options) -> list[Finding]:
    """What the closed forms show at a few points, up to the first failure. It costs far less than an investigation."""
    state = Investigation(space, options, Evidence())
    forms = closed_forms(state, ExactRoute(space.facts, space.stand_ins))
    if len(forms) < 2 or space.unsolved:
        return []
    probe = CertifiedProbe(space.statement.relation, *(Side(closed, space.conditions) for closed in forms.values()))
    few = max(1, NODES_PER_BATCH // len(probe) // 4)
    cases = [*state.first_cases[: min(few, 4)], *patterns(space)[:few]]
    state.record(probe.look, cases, lambda found: found.status is Status.FAILS)
    return [*state.evidence.findings.values()]


def _run_routes(state: Investigation) -> None:
    space, evidence, route = state.space, state.evidence, ExactRoute(state.space.facts)
    evidence.forms = closed_forms(state, route)
    concrete = closed_forms(state, ExactRoute(space.facts, space.stand_ins)) if space.functions else evidence.forms
    sides = {name: Side(closed, space.conditions) for name, closed in concrete.items()}
    probe = None
    if space.unsolved:
        evidence.no_form = evidence.no_form or "an assumption"
    elif len(sides) == 2:
        probe = CertifiedProbe(space.statement.relation, sides["left"], sides["right"])
        _run_exact(state, route, probe)
    if not state.options.exact_only and Stage.NUMERIC not in state.options.without:
        from .measure import measure  # which imports torch

        MARKER.enter(Stage.NUMERIC)
        measure(state, sides, probe if probe and probe.integrates else None)
    elif not evidence.searched:
        missing = evidence.no_form or "a part of the domain"
        evidence.obstacle = f"No closed form was found for {missing}. Run without --exact-only."


def closed_forms(state: Investigation, route: ExactRoute) -> dict[str, Closed]:
    """The closed form of each side that has one. The evidence is told why one is missing."""
    found: dict[str, Closed] = {}
    if Stage.FORMS in state.options.without:
        state.evidence.no_form = "the sides within the limits"
        return found
    MARKER.enter(Stage.FORMS)
    for name, node in state.space.sides.items():
        try:
            found[name] = within(state.options.timeout / 6, functools.partial(route.closed, node))
        except NoClosedForm as error:
            state.evidence.no_form = str(error)
        except (OutOfTime, TooLarge, Undefined):
            state.evidence.no_form = f"the {name} side within the limits"
    return found


def _run_exact(state: Investigation, route: ExactRoute, probe: CertifiedProbe) -> None:
    """A few points, a short attempt at a proof, the whole search, and only then a long attempt."""
    evidence, thorough = state.evidence, state.thorough

    def try_proof(long: bool) -> None:
        proof, evidence.failure, evidence.obligation = attempt_proof(state, route, long)
        if proof:
            check_existence(state, probe, proof)
        evidence.proof = proof  # last, since it counts only once it is known where the sides exist

    state.record(probe.look, [*state.leads, *state.first_cases[: max(2, NODES_PER_BATCH // len(probe))]])
    if probe.relation != "==" and has_many_entries(state.space) and not evidence.having(Status.FAILS):
        state.record(probe.look, patterns(state.space)[: NODES_PER_BATCH // len(probe)])  # cheaper than a failed proof
    if not evidence.having(Status.FAILS):
        try_proof(long=False)
    if evidence.proved and thorough:  # at some of these points only the sides' existence was checked
        compared = map(probe.look, evidence.cases(Status.HOLDS))
        evidence.findings.update({found.case: found for found in compared if found.status is Status.FAILS})
    if probe.integrates:
        _finish_with_integrals(state, probe, try_proof)
        return
    if (thorough or not evidence.proved) and not any(found.fails_by(VISIBLE) for found in evidence.findings.values()):
        search_counterexample(state, probe)
        is_doubted = evidence.having(Status.FAILS) or evidence.near_tie
        if not (state.brief or is_doubted) and _more_work_may_prove(evidence.failure, probe):
            evidence.searched = _forms_cover_domain(evidence)
            try_proof(long=True)
    if evidence.having(Status.FAILS):
        choose_witness(state, probe)
    elif thorough or not evidence.proved:
        search_special_values(state)
    evidence.searched = bool(evidence.witness) or evidence.proved or _forms_cover_domain(evidence)


def _finish_with_integrals(state: Investigation, probe: CertifiedProbe, try_proof: Callable[[bool], None]) -> None:
    """Quadrature in balls is slow, so it judges only a few points. The wide search is left to the numeric route."""
    evidence, few = state.evidence, max(2, min(FIRST, 2 * NODES_PER_BATCH // len(probe)))
    if not (evidence.proved or evidence.having(Status.FAILS)):
        cases = [*state.simple_cases[:few], *state.first_cases[:few]]
        failed = state.record(probe.look, cases, lambda found: found.status is Status.FAILS)
        if not (failed or state.brief) and _more_work_may_prove(evidence.failure, probe):
            try_proof(True)
    if evidence.having(Status.FAILS):
        choose_witness(state, probe)
    evidence.searched = bool(evidence.witness or (evidence.proved and evidence.having(Status.HOLDS)))
    if not evidence.searched:
        evidence.no_form = evidence.no_form or "an integral or a sum"


def _more_work_may_prove(outcome: Failure | None, probe: CertifiedProbe) -> bool:
    if outcome in (Failure.OPEN, Failure.DOUBTFUL):
        return any(map(is_kink, postorder(probe.gaps)))
    return outcome in (Failure.TOO_LARGE, Failure.OPEN_SIGN)


def _forms_cover_domain(evidence: Evidence) -> bool:
    return not any(case.generic for case in evidence.cases(Status.UNCOVERED))
