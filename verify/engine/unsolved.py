"""Proofs and certified values for a claim that a flow or a network has left without closed forms."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from typing import TypeVar

from ...symbolic.core.functions import Ball
from ...symbolic.core.terms import NoClosedForm, Term
from ...symbolic.kernel import analysis
from ...symbolic.kernel.goals import Goal
from ...symbolic.kernel.rings.ring import WORK, TooLarge, Undefined
from ...symbolic.kernel.theorem import Ask, apply
from ...symbolic.tactics import combinators
from ...symbolic.tactics.coverage import Coverage
from ...symbolic.tactics.solving.flows import FlowSolver
from ..model.deadline import OutOfTime, within
from ..model.evidence import Proof
from ..model.findings import LEAST_POINTS, Case, Status
from ..model.operations import Method
from ..model.stages import MARKER, Stage
from ..model.suite import NETWORK
from ..model.tree import data_in, is_a
from ..proofs.comparison import comparison, entry_gaps
from ..search.space import values_of
from ..search.validated import ValidatedProbe
from ..words.exact import ExactRoute, solver
from ..words.general import GeneralRoute
from ..words.objects.perceptrons import GivenWeights, can_be_written, given_weights, is_smooth
from .state import Investigation

T = TypeVar("T")
_FEW_WEIGHTS = 200
_PROOF_WORK = WORK // 20
_WITNESS_WORK, _POINT_WORK = 12_000_000, 300_000  # operations on series


class Unsolved:
    """The numeric route does the search on such a claim, and calls on this for what it cannot give."""

    def __init__(self, state: Investigation) -> None:
        self._state, self._space, self._evidence = state, state.space, state.evidence
        self._networks = data_in(state.space.nodes, NETWORK)
        self._applies = state.space.uses(Method.FLOW, Method.INTEGRAL, Method.NETWORK) and not (
            state.space.uses(Method.MEASUREMENT) or {Stage.FORMS, Stage.PROOF} & state.options.without
        )
        self._has_values = self._applies and all(map(can_be_written, self._networks))
        self.leads: list[Case] = []
        """The points at which the attempts at a proof have seen the claim fail."""

    @functools.cached_property
    def _stored(self) -> GivenWeights:
        return given_weights(self._networks)

    def _within(self, share: int, work: Callable[[], T]) -> T | None:
        MARKER.enter(Stage.PROOF)
        found = None
        with contextlib.suppress(OutOfTime, NoClosedForm, TooLarge, Undefined):
            found = within(self._state.options.timeout / share, work)
        MARKER.enter(Stage.NUMERIC)
        return found

    def proof(self) -> Proof | None:
        """A proof for all smooth functions in place of the networks, or else with the weights that are given."""
        possible = self._applies and not self._state.brief and not any(own.module for own in self._networks)
        return next(filter(None, self._attempts()), None) if possible else None

    def _attempts(self) -> Iterator[Proof | None]:
        relation = self._space.statement.relation.relation
        if all(map(is_smooth, self._networks)):
            yield self._within(30, functools.partial(self._proof, {}))
        if self._stored and all(own.name in self._stored or is_smooth(own) for own in self._networks):
            few = sum(len(part) for own in self._stored.values() for part in own) <= _FEW_WEIGHTS
            if relation != "==" and not self._space.uses(Method.FLOW):
                yield self._within(10, functools.partial(self._proof, self._stored, self._subdivided))
            if few:
                yield self._within(30, functools.partial(self._proof, self._stored))

    def _proof(self, weights: GivenWeights, tactic: combinators.Tactic | None = None) -> Proof | None:
        space = self._space
        general = [node for node in space.nodes if is_a(node, NETWORK) and node.data.name not in weights]
        route = GeneralRoute(general, space.facts, FlowSolver(solver(space.facts)), weights)
        ask = Ask(Coverage([case.values for case in self._state.first_cases], _PROOF_WORK, tactic))
        claim = comparison(space.statement.relation, route, space.facts)
        if not ask(claim):
            return None
        return Proof(
            (*filter(None, ask.answers),), (*space.answers,), (*route.ask.answers,),
            (*map(space.nodes.index, route.replaced),), weights=weights,
            conditions=tuple(c for side in claim.sides for c in side),
        )  # fmt: skip

    def _subdivided(self, goal: Goal) -> combinators.Proof:
        def bounded(part: Goal) -> combinators.Proof:
            proof = apply(analysis.enclosure, part, lambda _: None)
            if not proof and (point := analysis.subdivision(part, WORK)[1]):
                moved = (case.with_values(values_of(point)) for case in self._state.first_cases)
                self.leads += itertools.islice(filter(self._space.contains, moved), 1)
            return proof

        return combinators.termwise(goal, bounded)

    def kinked_gaps(self) -> list[Term]:
        """The gaps of a claim on small given perceptrons with kinks, for the search to look between those."""
        space, relation = self._space, self._space.statement.relation
        small = self._has_values and all(can_be_written(own, _FEW_WEIGHTS) for own in self._networks)
        if not small or all(map(is_smooth, self._networks)) or space.uses(Method.FLOW, Method.INTEGRAL):
            return []
        route = ExactRoute(space.facts, space.stand_ins, weights=self._stored)
        return self._within(30, lambda: entry_gaps(relation, *map(route.closed, space.sides.values()))[0]) or []

    def sides(self, case: Case) -> tuple[list[Ball], list[Ball]] | None:
        """Balls around both sides, if that is cheap."""
        if not (self._has_values and all(can_be_written(own, _FEW_WEIGHTS) for own in self._networks)):
            return None
        return self._within(30, lambda: ValidatedProbe(self._space, self._stored, _POINT_WORK).sides(case))

    def certify(self) -> None:
        """Replace the measured values at the witness by balls. If those show no failure, the fault is ours.

        Balls may also show that the sides of a strict inequality are equal, which no measurement can.
        """
        evidence, witness = self._evidence, self._evidence.witness
        if self._has_values and (tie := evidence.near_tie) and not (witness or evidence.proof):
            found = self._within(30, lambda: ValidatedProbe(self._space, self._stored, _POINT_WORK).look(tie))
            if found and found.status is Status.FAILS:
                evidence.findings[tie] = evidence.witness = found
                evidence.validated = True
        if self._has_values and witness and witness.gap and not witness.gap.certified:
            probe = ValidatedProbe(self._space, self._stored, _WITNESS_WORK)
            found = self._within(4, lambda: probe.look(witness.case))
            if found and found.status is Status.FAILS:
                evidence.witness, evidence.validated = found, True
            elif found and found.resolution < witness.residual / 2:
                evidence.fault = "the numeric route refutes the claim at a point where a validated solve does not"

    def search(self) -> None:
        """Judge simple and random points by validated solves alone, for a claim that the numeric route has refused."""
        state, evidence = self._state, self._evidence
        if self._has_values and not self._networks:
            probe, findings = ValidatedProbe(self._space, {}, _POINT_WORK), {}

            def judged() -> bool:
                suspects = evidence.cases(Status.FAILS, Status.DOUBTFUL, Status.ONE_SIDED)
                for case in (*state.simple_cases[:LEAST_POINTS], *suspects, *state.random_cases[: 2 * LEAST_POINTS]):
                    if found := probe.look(case):
                        findings[case] = found
                    elif case.generic or case in suspects:  # a side may be missing here, or the claim may fail
                        return False
                    if found and found.status is Status.FAILS:
                        break
                return True

            if self._within(6, judged):
                evidence.findings, evidence.obstacle, evidence.searched = findings, None, True
                evidence.witness = next(iter(evidence.having(Status.FAILS)), None)
                evidence.validated = bool(evidence.witness)
