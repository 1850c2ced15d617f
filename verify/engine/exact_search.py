"""The searches in ball arithmetic: for a counterexample, and after a proof for points where a side does not exist."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator

from ...symbolic.core.conditions import Role, is_kink
from ...symbolic.core.terms import Term, postorder
from ...symbolic.tactics.cases import Failure
from ...symbolic.tactics.coverage import may_fail_widely
from ...symbolic.tactics.prove import implied
from ...symbolic.tactics.simplify import residuals
from ..model.evidence import NORMAL_FORM, Proof
from ..model.findings import VISIBLE, Case, Status
from ..search.certified import CertifiedProbe
from ..search.equalities.descent import descents
from ..search.guided.explorer import OPERATIONS, Explorer
from ..search.simple import complexity
from ..search.sweep import sweep
from .state import FIRST, NODES_PER_BATCH, Investigation

_EDGES, _SMALL_GRAPH, _FEWEST = 64, 400, 24


def search_counterexample(state: Investigation, probe: CertifiedProbe) -> None:
    """Judge points until one fails visibly. If none does, judge three again at the highest precision."""
    normal_forms = state.run_algebra(lambda: residuals(probe.gaps), 20)
    probe.sharpen(normal_forms)
    is_short = state.brief and len(probe) > _SMALL_GRAPH
    candidates = _candidates(state, probe, normal_forms, is_short)
    if not state.record(probe.look, candidates, lambda found: found.fails_by(VISIBLE)):
        generic_first = sorted(state.evidence.cases(Status.HOLDS), key=lambda case: not case.generic)
        for case in generic_first[: 1 if is_short else 3]:
            state.evidence.findings[case] = probe.look(case, finest=True)


def _candidates(
    state: Investigation, probe: CertifiedProbe, normal: list[Term] | None, is_short: bool
) -> Iterator[Case]:
    """A few simple and random points, those of the guided search, then the rest. `normal` has the gaps' normal forms."""
    evidence, explore = state.evidence, functools.partial(Explorer, state.space, state.options.seed)
    few = max(2, NODES_PER_BATCH // len(probe) // 8)
    yield from (*state.simple_cases[:few], *state.random_cases[:few])
    gaps = normal if normal and (probe.relation == "==" or len(postorder(normal)) < len(probe)) else probe.gaps
    if len(probe) > _SMALL_GRAPH // 4:  # a large graph's normal form and its kinks cost far less to search than it does
        if gaps is normal:
            yield from explore([], (), gaps, probe.relation).cases(state.first_cases)
        yield from explore([t for t in postorder(probe.gaps) if is_kink(t)]).cases(state.first_cases)
    explore_all = functools.partial(explore, probe.gaps, probe.conditions, gaps, probe.relation, len(probe) // 4)
    explorer = explore_all()
    yield from explorer.cases(state.random_cases, state.simple_cases)
    evidence.near_tie = explorer.near_tie
    if state.space.is_projected and probe.relation != "==":
        yield from descents(state.space, state.options.seed, probe.gaps, state.random_cases)
    rest = state.random_cases, sweep(state.space, state.options.seed, _EDGES, edges=True), state.simple_cases
    yield from (case for own in rest for case in own[: max(_FEWEST, 8 * few) if is_short else None])
    evidence.untried_drop = explorer.untried_drop([*evidence.cases(Status.HOLDS), *evidence.cases(Status.ABSENT)])
    # A normal form that is not zero gets a longer search, which starts at any points where it had the wrong sign.
    leads = sorted(evidence.cases(Status.DOUBTFUL), key=complexity)
    if leads or (evidence.failure is Failure.DOUBTFUL and not evidence.having(Status.FAILS)):
        yield from explore_all().cases(state.random_cases[::-1], leads, 5 * OPERATIONS)


def _may_fail_widely(state: Investigation, probe: CertifiedProbe) -> bool:
    """Whether one side may be missing on an open set. In a family's instance a search costs less than ruling that out."""
    if state.brief and probe.existence_size > _SMALL_GRAPH // 8:
        return set(probe.sides[0]) != set(probe.sides[1])
    return state.run_algebra(lambda: may_fail_widely(probe.sides, state.space.conditions), 120) is not False


def check_existence(state: Investigation, probe: CertifiedProbe, proof: Proof) -> None:
    """Search for a point where both sides exist, and for an open part of the domain where only one does."""
    space, seed, evidence = state.space, state.options.seed, state.evidence
    if proof.method != NORMAL_FORM:
        # The values now only check our own algebra, which is not worth a large graph's time.
        look = probe.existence if len(probe) > _SMALL_GRAPH else probe.look
        state.record(look, sweep(space, seed, FIRST, edges=True))
    doubtful = any(found.status is not Status.HOLDS for found in evidence.findings.values() if found.case.generic)
    if doubtful or not evidence.having(Status.HOLDS) or _may_fail_widely(state, probe):
        rest = [*state.random_cases, *state.simple_cases, *sweep(space, seed, _EDGES // 2, edges=True)]
        stride = 1 + len(rest) * probe.existence_size // (NODES_PER_BATCH // 2)
        explorer = Explorer(space, seed, [], probe.conditions, cost=probe.existence_size)
        cases = itertools.chain(rest[::stride], explorer.cases(state.first_cases, operations=OPERATIONS // 4))
        state.record(probe.existence, cases, lambda found: found.status is Status.ONE_SIDED)
        # A pole that an integrand touches without changing sign is more than balls can find, or rule out.
        unknown = {f.missing[1]: None for f in evidence.having(Status.UNCOVERED) if f.case.generic and f.missing}
        one_sided = [c for c in unknown if c and c.role is Role.EXISTS and not all(c in side for side in probe.sides)]
        evidence.obligation = next((c for c in one_sided if not implied(c, space.conditions)), None)
