"""The attempt to prove a claim from the closed forms of its sides."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping

from ...symbolic.core.conditions import Condition
from ...symbolic.core.terms import NoClosedForm, Term, postorder
from ...symbolic.kernel.rings.ring import WORK, TooLarge, Undefined
from ...symbolic.kernel.tensors.rules import ForAll
from ...symbolic.kernel.theorem import Ask
from ...symbolic.tactics.cases import Failure
from ...symbolic.tactics.coverage import Coverage
from ...symbolic.tactics.tensors import TensorTactic
from ..model.deadline import OutOfTime, within
from ..model.evidence import Proof
from ..model.options import Options
from ..model.stages import MARKER, Stage
from ..model.suite import Claim, Statement
from ..proofs.comparison import comparison
from ..proofs.sizes import holds_at_every_size
from ..words.exact import ExactRoute, solver
from ..words.general import GeneralRoute
from .state import Investigation

Attempt = tuple[Proof | None, Failure | None, Condition | None]  # as the evidence's proof, failure and obligation
Least = Mapping[str, int | None]  # each integer, with its least value if it has one
_SHORT_WORK, _LARGE_MAP, _FEW_ENTRIES = WORK // 20, 60, 4


def attempt_proof(state: Investigation, route: ExactRoute, long: bool) -> Attempt:
    """Try the claim as an instance of a general identity, then as it stands. `route` made the evidence's closed forms.

    A claim on large arrays is first tried as for every size, and one on small arrays last.
    """
    if state.general_proof or len(state.evidence.forms) < 2:
        return state.general_proof, None, None

    def by_entries() -> Attempt:
        return _as_general_identity(state, route) or _prove(state, route, WORK if long else _SHORT_WORK)

    def as_arrays() -> Attempt | None:
        if not most or long or state.brief:
            return None
        found = state.run_algebra(lambda: _in_index_notation(statement, {})[0], 30)
        return (found, None, None) if found else None

    statement = state.space.statement
    most = max((math.prod(own.shape) for own in statement.symbols.values() if own.shape), default=0)
    if most > _FEW_ENTRIES and (found := as_arrays()):
        return found
    found = state.run_algebra(by_entries, 3 if long else 12) or (None, Failure.TOO_LARGE, None)
    return found if found[0] or most > _FEW_ENTRIES else as_arrays() or found


def prove_for_every_size(claim: Claim, options: Options) -> tuple[Proof | None, str]:
    """A proof of a claim with integer symbols for all their values, or else why there is none."""
    assert claim.statement and claim.family
    if not claim.family.general or not claim.excerpt:
        return None, "a part of it can be read only one size at a time"
    return _in_time(claim.statement, claim.family.integers, options, 60)


def prove_as_arrays(statement: Statement, options: Options) -> Proof | None:
    """A proof of a claim on arrays of fixed sizes that never writes out their entries."""
    return _in_time(statement, {}, options, 12)[0]


def _in_time(statement: Statement, integers: Least, options: Options, share: int) -> tuple[Proof | None, str]:
    """A proof in index notation within 1/share of the time, or else why there is none."""
    if Stage.PROOF not in options.without:
        MARKER.enter(Stage.PROOF)
        with contextlib.suppress(OutOfTime):
            return within(options.timeout / share, lambda: _in_index_notation(statement, integers))
    return None, Failure.TOO_LARGE.value


def _in_index_notation(statement: Statement, integers: Least) -> tuple[Proof | None, str]:
    tensors, scalars = TensorTactic(), solver()
    forms = Ask(lambda problem: tensors(problem) if isinstance(problem, ForAll) else scalars(problem))
    proof = Ask(TensorTactic(_SHORT_WORK, thorough=True))
    try:
        if holds_at_every_size(statement, integers, forms, proof, values := list[Term]()):
            return Proof((*filter(None, proof.answers),), (), (*forms.answers,), indexed=True, values=(*values,)), ""
    except NoClosedForm as error:
        return None, f"no closed form was found for {error}"
    except (TooLarge, Undefined):
        return None, Failure.TOO_LARGE.value
    return None, "the laws of arrays and sums that were tried do not give it"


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
