"""The numeric route's part of the evidence: it checks the closed forms, and searches where they do not reach."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ...numeric.jets.taylor import Unsupported
from ...symbolic.core import balls
from ..model.evidence import Agreement
from ..model.findings import LEAST_POINTS, VISIBLE, Case, Finding, Status
from ..model.operations import Method
from ..model.suite import NETWORK
from ..model.tree import NUMBER, Node, data_in, infinite, walk
from ..search import hypothesis_adapter  # noqa: F401 (loaded with this module, outside the time limit)
from ..search.certified import CertifiedProbe, Side, has_integrals
from ..search.guided.explorer import Explorer
from ..search.measured import MARGIN, NORMAL, QUICK, TIGHT, Effort, MeasuredProbe, Reading
from ..search.numeric.minima import centred, minimise_over_symbols, minimise_over_weights
from ..search.shrinking import shrink
from ..search.simple import complexity
from ..search.space import Space
from ..search.sweep import extremes, sweep
from ..words.arrays import ZEROS
from ..words.exact import ExactRoute
from ..words.objects.models import reads_time_as_a_float
from .state import FIRST, Investigation
from .unsolved import Unsolved
from .witness import shrunk

_COMPARED, _EDGES, _CONFIRMED = 24, 32, 4
_SHRINK_BUDGET = 25
_BRIEF = replace(NORMAL, solver=replace(NORMAL.solver, patience=30))  # a check may leave out the costly points
_HASTY = replace(QUICK, solver=replace(QUICK.solver, patience=25))
# For a gap far above its error. The tightest solve of a steep field would chase its rounding.
_FIRM = replace(TIGHT, solver=replace(TIGHT.solver, tolerance=2e-11))
_ONCE = replace(NORMAL, replicas=1)
_LARGE = 4000  # entries in a network's Jacobian pass, from which the search has a budget
_WORK_PER_SECOND = 12_000_000  # entries, for each second of the time limit: they take about a tenth of it
_USUAL_CASES, _LEAST_RANDOM, _MINIMISING = 200, 3, 0.3
_NEARBY, _FARTHEST = 1000, 10**150


def measure(state: Investigation, sides: Mapping[str, Side], quadrature: CertifiedProbe | None = None) -> None:
    """Compare the routes if the exact search has covered the domain, and otherwise search what it has not judged.

    If the closed forms hold integrals, `quadrature` has the last word on failures and on points without a value.
    """
    evidence = state.evidence
    try:
        work = _Measurement(state, sides, quadrature)
        if evidence.searched:
            work.compare([case for case in evidence.cases(Status.HOLDS, Status.FAILS) if case.generic][:_COMPARED])
        else:
            open_ = (Status.UNCOVERED, Status.UNCLEAR) if quadrature else (Status.UNCOVERED,)
            judged = {case for case, found in evidence.findings.items() if found.status not in open_}
            work.search([case for case in state.simple_cases + state.random_cases if case not in judged])
    except Unsupported as error:
        evidence.obstacle = f"The numeric route cannot decide this: {error}."
        if not (evidence.searched or evidence.proof or evidence.witness):
            Unsolved(state).search()
    if state.certify:
        Unsolved(state).certify()


class _Measurement:
    def __init__(self, state: Investigation, sides: Mapping[str, Side], quadrature: CertifiedProbe | None) -> None:
        self._state, self._quadrature, self._spare = state, quadrature, _COMPARED
        self._is_nested = _is_nested(state.space, state.evidence.proved)
        space, options, evidence = state.space, state.options, state.evidence
        self._space, self._seed, self._evidence, self._sides = space, options.seed, evidence, sides
        self._probe, self._nodes = MeasuredProbe(space, options.seed, options.device), space.sides
        evidence.empirical, evidence.series = space.uses(Method.MEASUREMENT), self._probe.series
        evidence.inconclusive, evidence.lost_to_kinks = _inconclusive(space, sides), self._probe.lost_to_kinks
        self._conclusive = not (evidence.inconclusive or evidence.empirical)
        self._budget, self._share = _WORK_PER_SECOND * options.timeout, 1.0  # of the usual search that is made

    def compare(self, cases: list[Case]) -> None:
        if self._space.uses(Method.FLOW):  # a batch is solved at the pace of its wildest trajectory
            cases = sorted(cases, key=_extent)[: max(4, len(cases) // 2)]
        if cases := cases[: 2 if self._is_nested else _CONFIRMED if self._quadrature else None]:
            readings = self._probe.read([*self._nodes.values()], cases, _BRIEF)
            self._agree(cases, dict(zip(self._nodes, readings, strict=True)))

    def _agree(self, cases: Sequence[Case], readings: Mapping[str, Reading]) -> None:
        """Record how far the readings are from the closed forms. A difference that a tighter solve confirms is a fault."""
        names = [name for name in self._sides if self._nodes[name].op not in (ZEROS, NUMBER)]
        usable, difference, estimate = np.ones(len(cases), dtype=bool), np.zeros(len(cases)), np.zeros(len(cases))
        for name in names:
            judged, apart, distance, error = self._against(name, cases, readings[name])
            if suspects := list(itertools.compress(cases, apart))[: _CONFIRMED * self._conclusive]:
                tight = self._probe.read([self._nodes[name]], suspects, TIGHT)[0]
                _, still, far, _ = self._against(name, suspects, tight)
                if still.any():
                    self._evidence.fault = f"the two routes differ by {far[still].max():.3g} on the {name} side"
            usable &= judged & (~apart | bool(self._evidence.fault))
            difference, estimate = np.maximum(difference, distance), np.maximum(estimate, error)
        if names:
            worst = (float(values[usable].max(initial=0.0)) for values in (difference, estimate))
            self._evidence.agreement = Agreement(int(usable.sum()), int((~usable).sum()), *worst)

    def _against(self, name: str, cases: Sequence[Case], reading: Reading) -> tuple[np.ndarray, ...]:
        """For each point: whether it can be judged, whether the routes are apart, their distance, and the error estimate."""
        side = self._sides[name]
        exact, radii = np.full_like(reading.values, np.nan), np.zeros_like(reading.values)
        for k, case in enumerate(cases):
            if side.presence(case)[0] is Status.HOLDS:
                values = side.values(case.values)
                exact[k], radii[k] = [*map(balls.centre, values)], [*map(balls.radius, values)]
        with np.errstate(all="ignore"):
            distance, error = abs(exact - reading.values), Reading(exact, reading.errors + radii)
            judged = reading.exists & error.exists & error.sharp(exact)
            scale = np.maximum(1.0, abs(exact).max(1))
            apart = judged & (distance.max(1) > MARGIN * error.errors.max(1))
            return judged, apart, distance.max(1) / scale, error.errors.max(1) / scale

    def search(self, cases: list[Case]) -> None:
        """A few points first, since a false claim rarely needs more, then the rest, then far and narrow places."""
        space, evidence = self._space, self._evidence
        simple, generic = ([case for case in cases if case.generic is kind] for kind in (False, True))
        if self._is_nested:  # each point takes the square of an integral's samples
            self._try(simple[:_CONFIRMED], _ONCE)
            self._try(generic[:LEAST_POINTS], _ONCE, compare=True)
            evidence.searched = True
            return
        first = self._fit_budget(simple[:1] + generic[:1]) if self._probe.size > _LARGE else []
        simple, generic = self._part(simple), self._part(generic, _LEAST_RANDOM)
        self._try([case for case in simple + generic[:FIRST] if case not in first], NORMAL, compare=True)
        if len(evidence.forms) < 2 and self._is_proved(generic) and not self._state.thorough:
            return
        self._try(generic[FIRST:], NORMAL)
        lost = [case for case in evidence.cases(Status.ONE_SIDED, Status.LOST) if case in generic]
        self._try(lost if len(lost) <= _COMPARED else [], NORMAL)  # they may only have run out of the batch's steps
        if not evidence.witness:
            self._try(self._part(sweep(space, self._seed, _EDGES, edges=True, reach=2)), QUICK)
        if not evidence.witness and not evidence.empirical:
            self._try(self._part(self._guided(generic)), QUICK)
        if not evidence.witness and not evidence.empirical:
            self._try_far(self._part(extremes(space, self._seed, generic)))
        tied = [f.case for f in evidence.having(Status.UNCLEAR) if f.tied and f.case in simple]
        evidence.near_tie = evidence.near_tie or next(iter(tied), None)
        settled = evidence.witness or evidence.having(Status.ONE_SIDED) or not self._conclusive
        if not settled and space.statement.relation.relation != "==" and self._share > _MINIMISING:
            holding = [case for case in evidence.cases(Status.HOLDS) if case.generic][:_COMPARED]
            self._try(minimise_over_symbols(space, holding, self._probe.least_gaps), NORMAL)
            if holding and space.networks and not evidence.witness:
                gaps = functools.partial(self._probe.least_gaps, effort=_HASTY)
                self._try_far(minimise_over_weights([holding, simple, centred(space, holding)], gaps))
        evidence.searched = True

    def _fit_budget(self, first: list[Case]) -> list[Case]:
        """Judge these cases, and from their cost decide what share of the usual search can be made."""
        if first:
            self._record(self._probe.look(first, NORMAL)[0])
            self._share = min(1.0, self._budget * len(first) / (_USUAL_CASES * max(1, self._probe.work[0])))
            self._seek_witness(first)
        return first

    def _part(self, batch: list[Case], least: int = 0) -> list[Case]:
        return batch[: max(least, round(self._share * len(batch)))]

    def _is_proved(self, generic: list[Case]) -> bool:
        """Try a proof that needs no closed forms. After it, the search is only for points where a side is missing."""
        evidence, unsolved = self._evidence, Unsolved(self._state)
        if evidence.witness or evidence.having(Status.FAILS) or not (proof := unsolved.proof()):
            self._try(unsolved.leads, NORMAL)
            return False
        rest = generic[FIRST:] if proof.conditions or not evidence.having(Status.HOLDS) else []
        for effort in (QUICK, NORMAL):  # the second, for those that may only have run out of the batch's steps
            found = self._probe.look(rest, effort)[0] if rest else []
            self._record([own for own in found if own.status not in (Status.FAILS, Status.DOUBTFUL)])
            rest = [case for case in evidence.cases(Status.ONE_SIDED, Status.LOST) if case in generic]
        holding = sorted((case for case in evidence.cases(Status.HOLDS) if case.generic), key=_extent)[:1]
        if self._state.certify and not evidence.agreement and holding and (values := unsolved.sides(holding[0])):
            self._agree_with(holding[0], values)
        evidence.searched = True
        evidence.proof = proof  # last, since it counts only once it is known where the sides exist
        return True

    def _agree_with(self, case: Case, values: Sequence[Sequence[balls.Ball]]) -> None:
        """Record how far the numeric route is from balls around both sides."""
        exact, radii = (np.array([[*map(part, own)] for own in values]) for part in (balls.centre, balls.radius))
        for effort in (NORMAL, TIGHT):
            readings = self._probe.read([*self._nodes.values()], [case], effort)
            distance = abs(exact - np.concatenate([own.values for own in readings])).max()
            error = (radii + np.concatenate([own.errors for own in readings])).max()
            if not distance > MARGIN * error:
                scale = max(1.0, abs(exact).max())
                if np.isfinite([distance, error]).all():
                    self._evidence.agreement = Agreement(1, 0, float(distance / scale), float(error / scale))
                return
        self._evidence.fault = f"the two routes differ by {distance:.3g}" if self._conclusive else None

    def _try_far(self, batch: list[Case]) -> None:
        """Judge extreme cases. Their error estimates are rough, so a doubtful one counts as unclear."""
        self._try(batch, _HASTY)
        self._record([Finding(case, Status.UNCLEAR) for case in self._evidence.cases(Status.DOUBTFUL) if case in batch])

    def _try(self, batch: list[Case], effort: Effort, compare: bool = False) -> None:
        if batch and not self._evidence.witness:
            findings, left, right = self._probe.look(batch, effort)
            self._record(findings)
            if compare:
                last = slice(-_CONFIRMED if self._quadrature else 0, None)
                readings = (Reading(own.values[last], own.errors[last]) for own in (left, right))
                self._agree(batch[last], dict(zip(("left", "right"), readings, strict=True)))
            self._seek_witness(batch)

    def _guided(self, starts: list[Case]) -> list[Case]:
        """Cases in the regimes of the parts that are written out, other than those that random cases reach."""
        route = ExactRoute(stand_ins=self._space.stand_ins)
        parts = [route.closed(node) for node in _written_out(self._space.statement.nodes)]
        parts += [side.closed for side in self._sides.values()]
        terms, conditions = [t for p in parts for t in p.value.flat], [c for p in parts for c in p.conditions]
        terms, conditions = (
            [t for t in terms if not has_integrals([t])],
            [c for c in conditions if not has_integrals([c.term])],
        )
        gaps = Unsolved(self._state).kinked_gaps()
        found = Explorer(self._space, self._seed, terms, conditions, gaps).rare_cases(starts)
        return list(itertools.islice((c for c in found if all(abs(v) < _FARTHEST for v in c.values.values())), _EDGES))

    def _record(self, findings: Sequence[Finding]) -> None:
        self._evidence.findings.update({finding.case: self._checked(finding) for finding in findings})

    def _checked(self, finding: Finding) -> Finding:
        """The finding, corrected where a closed form tells better whether its side exists."""
        for name, side in self._sides.items():
            status, condition, on_open_set = side.presence(finding.case)
            if status is Status.ABSENT:
                both_exist = finding.status not in (Status.ABSENT, Status.LOST, Status.ONE_SIDED)
                other_exists = both_exist or (finding.status is Status.ONE_SIDED and finding.missing == (name, None))
                status = Status.ONE_SIDED if on_open_set and other_exists else Status.ABSENT
                return Finding(finding.case, status, missing=(name, condition))
            if status is Status.UNCLEAR or (status is Status.UNCOVERED and not side.is_dominated(finding.case)):
                return Finding(finding.case, Status.UNCLEAR)
        if self._quadrature and finding.status in (Status.ONE_SIDED, Status.LOST, Status.UNCLEAR):
            if self._spare and (certified := self._certified(finding.case)):
                return certified
            if self._quadrature.existence(finding.case).status is Status.HOLDS:  # so only float64 has failed
                return replace(finding, status=Status.UNCLEAR, missing=None)
        if finding.status is Status.FAILS and not self._conclusive:
            return replace(finding, status=Status.DOUBTFUL)
        return finding

    def _certified(self, case: Case) -> Finding | None:
        """What rigorous quadrature finds, if it can judge the point."""
        self._spare = max(0, self._spare - 1)
        found = self._quadrature and self._quadrature.look(case)
        return found if found and found.status in (Status.HOLDS, Status.FAILS) else None

    def _overruled(self, suspect: Finding) -> bool:
        """Whether rigorous quadrature makes a witness of the suspect, or shows that it is none."""
        if not (self._quadrature and (found := self._certified(suspect.case))):
            return False
        if found.status is Status.FAILS:
            least = min(VISIBLE, found.failure_size / 1e6)
            self._evidence.witness = found  # in case the time runs out
            self._evidence.witness = shrunk(self._state, self._quadrature, found, least, _SHRINK_BUDGET)
        elif found.resolution >= suspect.residual / 2 > 0:
            return False
        self._evidence.findings[suspect.case] = found
        return True

    def _look(self, case: Case, effort: Effort) -> Finding:
        effort = replace(effort, replicas=NORMAL.replicas) if self._is_nested else effort
        return self._checked(self._probe.look([case], effort)[0][0])

    def _fails(self, case: Case) -> bool:
        return self._look(case, QUICK).status is Status.FAILS

    def _seek_witness(self, batch: Sequence[Case]) -> None:
        """Solve the points that seem to fail again, alone and more tightly. The first that still fails is shrunk."""
        evidence, allowed_before = self._evidence, self._probe.allows_rounding
        if not self._conclusive:
            return
        doubts = [case for case in evidence.cases(Status.DOUBTFUL) if case in batch][:_EDGES]
        if doubts and not (evidence.having(Status.FAILS) or self._is_nested):
            reach = _NEARBY * (1 + min(map(_extent, doubts)))  # far points would hold up the solve of the near ones
            self._record(self._probe.look([case for case in doubts if _extent(case) <= reach], TIGHT)[0])
        suspects = [f for f in evidence.having(Status.FAILS, Status.DOUBTFUL) if f.case in batch]
        suspects.sort(key=lambda f: (f.status is not Status.FAILS, complexity(f.case)))
        # The simplest may all share one flaw, such as a point on the edge of a root.
        simplest, rest = suspects[: _CONFIRMED // 2], suspects[_CONFIRMED // 2 :]
        rest.sort(key=lambda f: (f.status is not Status.FAILS, -complexity(f.case)))
        for suspect in [*simplest, *rest][:_CONFIRMED]:
            if self._overruled(suspect):
                if evidence.witness:
                    return
                continue
            if suspect.status is Status.FAILS and not self._is_nested:
                small = shrink(self._space, suspect.case, self._fails, self._seed, int(self._share * _SHRINK_BUDGET))
                if complexity(small) < complexity(suspect.case):
                    found = self._look(small, NORMAL)
                    if not self._overruled(found):
                        evidence.witness = self._confirmed(found)
            evidence.witness = evidence.witness or self._confirmed(suspect)
            if evidence.witness:
                return
            if self._probe.allows_rounding and not allowed_before:  # the other failures may be rounding too
                self._record(self._probe.look([f.case for f in suspects], NORMAL)[0])
                self._seek_witness(batch)
                return

    def _confirmed(self, suspect: Finding) -> Finding | None:
        """The failure under a tighter solve, if its size stays within a tenth."""
        wide = suspect.gap and suspect.residual > 100 * MARGIN * suspect.gap.error
        again = self._look(suspect.case, _FIRM if wide else TIGHT)
        if again.status is Status.FAILS and abs(again.residual - suspect.residual) <= 0.1 * again.residual:
            return again
        if again.status is Status.HOLDS and suspect.case in self._evidence.findings:
            self._evidence.findings[suspect.case] = again
        return None


def _inconclusive(space: Space, sides: Mapping[str, Side]) -> str | None:
    """Why the numeric route's values may support the claim, and never contradict it."""
    if space.uses(Method.LIMIT):
        return "a few values cannot show what a limit is, and it has no closed form"
    if space.uses(Method.SHOOTING):
        return "the geodesic that was found between two points need not be the shortest"
    unformed = walk(node for name, node in space.sides.items() if name not in sides)
    differentiated = walk(node for node in unformed if node.op.traits.differentiates)
    if any(node.op.traits.method is Method.INTEGRAL and any(map(infinite, node.args)) for node in differentiated):
        return "the derivative of an improper integral or an infinite sum need not be that of its terms"
    fields = walk(node for node in space.nodes if node.op.traits.method in (Method.FLOW, Method.INTEGRAL))
    for network in data_in(fields, NETWORK):
        if reads_time_as_a_float(network):
            return (
                f"{network.name} turns its time into a Python float, where a solver could step over a pulse unawares. "
                "Compute with the tensor t, and choose weights by int(k*t) or a comparison"
            )
    return None


def _is_nested(space: Space, proved: bool) -> bool:
    """Whether there is an integral in another, or one in several variables that may take as long."""
    integrals = {node for node in space.nodes if node.op.traits.method is Method.INTEGRAL}
    most = 4 if proved else 1
    return any(len(own.bound) > most or not integrals.isdisjoint(walk(own.args[:1])) for own in integrals)


def _extent(case: Case) -> Fraction:
    return max(map(abs, case.values.values()), default=Fraction(0))


def _written_out(roots: Iterable[Node]) -> list[Node]:
    """The parts that hold only arithmetic and elementary functions."""
    found: dict[Node, None] = {}
    for node in sorted(walk(roots), key=lambda node: node.depth):
        if node.op.traits.method is Method.ARITHMETIC and all(arg in found for arg in node.args):
            found[node] = None
    return list(found)
