"""The attempt to prove a claim from the closed forms of its sides."""

from __future__ import annotations

import contextlib

from ...symbolic.core.conditions import Condition
from ...symbolic.core.terms import NoClosedForm, postorder
from ...symbolic.kernel.rings.ring import WORK, TooLarge, Undefined
from ...symbolic.kernel.theorem import Ask
from ...symbolic.tactics.cases import Failure
from ...symbolic.tactics.coverage import Coverage
from ..model.evidence import Proof
from ..model.options import Options
from ..model.suite import Claim
from ..proofs.comparison import comparison
from ..words.exact import ExactRoute
from ..words.general import GeneralRoute
from .state import Investigation

Attempt = tuple[Proof | None, Failure | None, Condition | None]  # as the evidence's proof, failure and obligation
_SHORT_WORK, _LARGE_MAP = WORK // 20, 60


def attempt_proof(state: Investigation, route: ExactRoute, long: bool) -> Attempt:
    """Try the claim as an instance of a general identity, then as it stands. `route` made the evidence's closed forms."""
    if state.general_proof or len(state.evidence.forms) < 2:
        return state.general_proof, None, None

    def attempt() -> Attempt:
        return _as_general_identity(state, route) or _prove(state, route, WORK if long else _SHORT_WORK)

    return state.run_algebra(attempt, 3 if long else 12) or (None, Failure.TOO_LARGE, None)


def prove_for_every_size(claim: Claim, options: Options) -> tuple[Proof | None, str]:
    """A proof of a claim with integer symbols for all their values, or else why there is none."""
    return None, "a word in it can be read only one size at a time"


def _as_general_identity(state: Investigation, route: ExactRoute) -> Attempt | None:
    """A proof with unspecified smooth functions in place of the large maps."""
    large = {
        node
        for node, closed in route.forms.items()
        if GeneralRoute.replaces(node) and len(postorder(closed.value.flat)) > _LARGE_MAP
    }
    with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
        if large and (found := _prove(state, GeneralRoute(large, state.space.facts), _SHORT_WORK))[0]:
            return found
    return None


def _prove(state: Investigation, route: ExactRoute, work: int) -> Attempt:
    tactic = Coverage([case.values for case in state.first_cases], work)
    ask = Ask(tactic)
    ask(comparison(state.space.statement.relation, route, state.space.facts))
    if not (theorem := ask.answers[0]):
        return None, tactic.failure, tactic.obligation
    general = map(state.space.nodes.index, route.replaced if isinstance(route, GeneralRoute) else ())
    return Proof((theorem,), (*state.space.answers,), (*route.ask.answers,), (*general,)), None, None
