"""The search at values where a general closed form does not apply, such as a = 0 for the integral of exp(a*x)."""

from __future__ import annotations

import contextlib
import functools
import itertools
import random
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from ...symbolic.core.terms import NoClosedForm
from ...symbolic.kernel.rings.ring import TooLarge, Undefined
from ..model.deadline import OutOfTime, within
from ..model.findings import Case, Finding, Status
from ..search.certified import CertifiedProbe, Side, has_integrals
from ..search.guided.explorer import OPERATIONS, Explorer
from ..search.simple import complexity
from ..search.sweep import anywhere
from ..words.special import SpecialRoute
from .state import FIRST, Investigation

_MOST_TRIED = 6


def search_special_values(state: Investigation) -> None:
    """At each point that the closed forms miss, fix the symbols of the unmet condition, or later all, and search there."""
    evidence = state.evidence
    missed = [finding for finding in evidence.having(Status.UNCOVERED) if not finding.case.generic]
    missed = [own for own in missed if not (own.missing and own.missing[1] and has_integrals([own.missing[1].term]))]
    missed.sort(key=lambda finding: complexity(finding.case))
    for fix_all in (False, True):
        tried: list[dict[str, Fraction]] = []
        for finding in missed:
            assert finding.missing is not None
            side, condition = finding.missing
            names = finding.case.values if fix_all or not condition else condition.term.free
            fixed = {name: value for name, value in finding.case.values.items() if name in names}
            if evidence.findings[finding.case] is finding and fixed not in tried and len(tried) < _MOST_TRIED:
                tried.append(fixed)
                with contextlib.suppress(NoClosedForm, OutOfTime, TooLarge, Undefined):
                    evidence.witness = _failure_at(state, fixed, [f.case for f in missed])
                if evidence.witness:
                    evidence.forms.pop(side, None)  # it would give another value at the witness
                    return


def _failure_at(state: Investigation, fixed: Mapping[str, Fraction], missed: Sequence[Case]) -> Finding | None:
    """A failure among the points where some symbols have these values, with the sides derived afresh for them."""
    space, seed, seconds = state.space, state.options.seed, state.options.timeout / 60
    route = SpecialRoute(space.statement.nodes, fixed, space.stand_ins)
    left, right = (Side(within(seconds, functools.partial(route.closed, node))) for node in space.sides.values())
    probe = CertifiedProbe(space.statement.relation, left, right)
    cases: Iterable[Case] = missed
    if len(fixed) < len(space.ranges) and not probe.integrates:
        rng = random.Random(seed)
        starts = [space.projected(anywhere(space, rng).with_values(fixed), k) for k in range(FIRST)]
        explorer = Explorer(space, seed, probe.gaps, probe.conditions, probe.gaps, probe.relation, len(probe), fixed)
        cases = itertools.chain(cases, filter(space.contains, starts), explorer.cases(starts, (), OPERATIONS // 4))
    for case in (case for case in cases if fixed.items() <= case.values.items()):
        if (found := probe.look(case)).status in (Status.HOLDS, Status.FAILS):
            state.evidence.findings[case] = found
        if found.status is Status.FAILS:
            return found
    return None
