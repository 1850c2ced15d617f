"""The attempt to prove a claim from the closed forms of its sides."""

from __future__ import annotations

from ...symbolic.core.conditions import Closed, Condition
from ...symbolic.core.terms import NoClosedForm
from ...symbolic.kernel.ring import WORK, TooLarge, Undefined
from ...symbolic.tactics.coverage import prove_on_domain
from ...symbolic.tactics.prove import Proof
from ..model.operations import Smoothness
from ..model.tree import walk
from ..search.space import entry_gaps
from ..words.exact import ExactRoute
from ..words.general import GeneralRoute
from .state import Investigation

Attempt = tuple[Proof | None, Condition | None]  # as in `Evidence.proof` and `Evidence.obligation`
_SHORT_WORK = WORK // 20


def attempt_proof(state: Investigation, route: ExactRoute, long: bool) -> Attempt:
    """Try the claim as an instance of a general identity, then as it stands. `route` made the evidence's closed forms."""
    forms = state.evidence.forms
    if len(forms) < 2:
        return None, None

    def attempt() -> Attempt:
        if _is_general_identity(state, route):
            return Proof.GENERAL, None
        return _prove(state, forms["left"], forms["right"], WORK if long else _SHORT_WORK)

    return state.run_algebra(attempt, 3 if long else 12) or (Proof.TOO_LARGE, None)


def _is_general_identity(state: Investigation, route: ExactRoute) -> bool:
    """Whether the claim can be proved with unspecified smooth functions in place of its maps."""
    if any(node.op.traits.smoothness is Smoothness.UNKNOWN for node in walk(state.space.sides.values())):
        return False
    general, relation = GeneralRoute(route, state.space.facts), state.space.statement.relation
    try:
        left, right = general.closed(relation.left), general.closed(relation.right)
    except (NoClosedForm, TooLarge, Undefined):
        return False
    proof, obligation = _prove(state, left, right, _SHORT_WORK) if general.replaced else (None, None)
    return bool(proof) and not obligation


def _prove(state: Investigation, left: Closed, right: Closed, work: int) -> Attempt:
    gaps, relation = entry_gaps(state.space.statement.relation, left, right)
    points = [case.values for case in state.first_cases]
    return prove_on_domain(gaps, relation, [left.conditions, right.conditions], state.space.facts, points, work)
