"""Gathering the evidence on a statement: first try to refute it, then to prove it, then search harder."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from ..symbolic.conditions import Closed, Condition, Role, facts
from ..symbolic.proofs import Proof, prove, unproved_obligation, vanishes
from ..symbolic.ring import WORK, TooLarge, Undefined
from ..symbolic.terms import NoClosedForm
from .deadline import OutOfTime, within
from .evidence import Evidence
from .options import Options
from .routes.exact import ExactRoute
from .routes.general import GeneralRoute
from .search.certified import PRECISIONS, CertifiedProbe, Side
from .search.findings import Finding, Status
from .search.simple import complexity, shrink, simple_cases
from .search.space import Case, Space, gap
from .search.sweep import sweep
from .stages import MARKER, Stage

_SIMPLE, _FIRST, _GENERIC, _EDGES = 24, 24, 96, 160
_SMALL_GRAPH = 400
_NODES_PER_LOOK = 40_000
_SHRINK_BUDGET = 300


def investigate(space: Space, options: Options) -> Evidence:
    evidence = Evidence()
    try:
        within(options.timeout, _Investigation(space, options, evidence).run)
    except OutOfTime:
        evidence.obstacle = f"The time limit of {options.timeout:g} s ran out. Raise --timeout, or simplify the claim."
    return evidence


class _Investigation:
    """Each step leaves `evidence` true as far as it goes, since the time may run out at any moment."""

    def __init__(self, space: Space, options: Options, evidence: Evidence) -> None:
        self._space, self._options, self._evidence = space, options, evidence
        self._relation, self._route = space.statement.relation, ExactRoute(space.facts)

    def run(self) -> None:
        space, seed, evidence = self._space, self._options.seed, self._evidence
        evidence.forms = self._closed_forms(self._route)
        concrete = self._closed_forms(ExactRoute(space.facts, space.stand_ins)) if space.functions else evidence.forms
        sides = {name: Side(closed) for name, closed in concrete.items()}
        cases = [*simple_cases(space, seed, _SIMPLE), *sweep(space, seed, _GENERIC)]
        if space.unsolved:
            evidence.no_form = evidence.no_form or "an assumption"
        elif len(sides) == 2:
            self._exactly(CertifiedProbe(self._relation, sides["left"], sides["right"]), cases)
        if not self._options.exact_only and Stage.NUMERIC not in self._options.without:
            from .measure import measure  # which imports torch

            MARKER.enter(Stage.NUMERIC)
            measure(space, self._options, evidence, sides, cases)
        elif not evidence.searched:
            missing = evidence.no_form or "a part of the domain"
            evidence.obstacle = f"No closed form was found for {missing}. Run without --exact-only."

    def _closed_forms(self, route: ExactRoute) -> dict[str, Closed]:
        found: dict[str, Closed] = {}
        if Stage.FORMS in self._options.without:
            self._evidence.no_form = "the sides within the limits"
            return found
        MARKER.enter(Stage.FORMS)
        for name, node in (("left", self._relation.left), ("right", self._relation.right)):
            try:
                found[name] = within(self._options.timeout / 6, lambda node=node: route.closed(node))  # type: ignore[misc]
            except NoClosedForm as error:
                self._evidence.no_form = str(error)
            except (OutOfTime, TooLarge, Undefined):
                self._evidence.no_form = f"the {name} side within the limits"
        return found

    def _exactly(self, probe: CertifiedProbe, cases: list[Case]) -> None:
        evidence = self._evidence
        # A large graph gets fewer points. The first look has simple and random ones alike.
        affordable = max(2, _NODES_PER_LOOK // len(probe) // 2)
        simple, generic = ([case for case in cases if case.generic is kind] for kind in (False, True))
        evidence.findings.update(
            {case: probe.look(case) for case in [*simple[:affordable], *generic[: min(affordable, _FIRST)]]}
        )
        if not evidence.having(Status.FAILS):
            proof = self._attempt()
            if proof is Proof.OPEN_SIGN and self._relation.relation in ("<", ">"):
                with contextlib.suppress(OutOfTime):
                    probe.zeros = within(self._options.timeout / 10, self._equal_entries)
            MARKER.enter(Stage.FORMS)
            rest = [case for case in cases if case not in evidence.findings]
            rest += sweep(self._space, self._options.seed, _EDGES // 5 if proof else _EDGES, edges=True)
            # After a proof the values only check our own algebra, which is not worth a large graph's time.
            look = probe.existence if proof and len(probe) > _SMALL_GRAPH else probe.look
            stride = 1 + len(rest) * probe.existence_size // (_NODES_PER_LOOK // 2) if proof else 1
            evidence.findings.update({case: look(case) for case in rest[::stride]})
            if not proof:
                for finding in sorted(evidence.having(Status.HOLDS), key=lambda f: not f.case.generic)[:3]:
                    evidence.findings[finding.case] = probe.look(finding.case, PRECISIONS[2:])
            evidence.proof = proof
        if failures := evidence.having(Status.FAILS):
            if evidence.proof and not evidence.obligation:
                evidence.fault = "the algebra proves the claim and ball arithmetic refutes it"
            self._refute(probe, failures)
        covered = evidence.proof and not evidence.obligation
        evidence.searched = bool(failures or covered) or not any(
            f.case.generic for f in evidence.having(Status.UNCOVERED)
        )

    def _attempt(self) -> Proof | None:
        forms = self._evidence.forms
        if len(forms) < 2:
            return None
        if Stage.PROOF in self._options.without:
            return Proof.TOO_LARGE
        MARKER.enter(Stage.PROOF)
        try:
            return within(
                self._options.timeout / 3, lambda: self._generally() or self._prove(forms["left"], forms["right"], WORK)
            )
        except OutOfTime:
            return Proof.TOO_LARGE

    def _known(self, left: Closed, right: Closed) -> list[Condition]:
        return [*self._space.facts, *facts(left.conditions + right.conditions)]

    def _equal_entries(self) -> set[int]:
        left, right = self._evidence.forms["left"], self._evidence.forms["right"]
        known = self._known(left, right)
        return {
            k for k, (a, b) in enumerate(zip(left.value.flat, right.value.flat, strict=True)) if vanishes(a - b, known)
        }

    def _generally(self) -> Proof | None:
        if self._space.uses("limit"):  # which takes an unspecified function to be smooth, even where the map is not
            return None
        route = GeneralRoute(self._route, self._space.facts)
        try:
            left, right = route.closed(self._relation.left), route.closed(self._relation.right)
        except (NoClosedForm, TooLarge, Undefined):
            return None
        if route.replaced and self._prove(left, right, WORK // 20) and not self._evidence.obligation:
            return Proof.GENERAL
        self._evidence.obligation = None
        return None

    def _prove(self, left: Closed, right: Closed, work: int) -> Proof:
        gaps = [gap(self._relation, a, b) for a, b in zip(left.value.flat, right.value.flat, strict=True)]
        relation, conditions = gaps[0][1], left.conditions + right.conditions
        # A strict inequality may well fail on a kink where the derivative exists after all, so there that is no excuse.
        kinks = [c for c in conditions if c.role is Role.SMOOTH and not c.over and relation != ">"]
        known = [*self._known(left, right), *kinks]
        if proof := prove([difference for difference, _ in gaps], relation, known, work):
            self._evidence.obligation = unproved_obligation(
                [left.conditions, right.conditions], self._space.facts, relation == ">"
            )
        return proof

    def _refute(self, probe: CertifiedProbe, failures: Sequence[Finding]) -> None:
        evidence = self._evidence
        evidence.witness = simplest = min(failures, key=lambda finding: complexity(finding.case))
        precisions = PRECISIONS[:2] if probe.look(simplest.case).status is Status.FAILS else PRECISIONS[2:]

        budget = max(8, min(_SHRINK_BUDGET, 2 * _NODES_PER_LOOK // len(probe)))

        def fails(case: Case) -> bool:
            return probe.look(case, precisions).status is Status.FAILS

        evidence.witness = probe.look(shrink(self._space, simplest.case, fails, self._options.seed, budget), precisions)
