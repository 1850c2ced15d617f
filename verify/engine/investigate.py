"""Gathering the evidence on a statement: first try to refute it, then to prove it, then search harder."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ...symbolic.algebra.simplify import residuals
from ...symbolic.core.conditions import Closed, Role, is_kink
from ...symbolic.core.terms import NoClosedForm, Term, postorder
from ...symbolic.kernel.ring import WORK, TooLarge, Undefined
from ...symbolic.tactics.coverage import may_fail_widely, prove_on_domain
from ...symbolic.tactics.prove import Proof, implied
from ..model.deadline import OutOfTime, within
from ..model.evidence import Evidence
from ..model.findings import Finding, Status
from ..model.options import Options
from ..model.stages import MARKER, Stage
from ..search.certified import CertifiedProbe, Side
from ..search.guided import OPERATIONS, Explorer
from ..search.space import Case, Space, gap
from ..search.sweep import anywhere, sweep
from ..words.exact import ExactRoute
from ..words.general import GeneralRoute
from ..words.special import SpecialRoute

_SIMPLE, _FIRST, _GENERIC, _EDGES = 24, 8, 96, 64
_SPECIAL, _PERSISTENCE = 6, 5
_SMALL_GRAPH = 400
_NODES_PER_LOOK = 40_000
_SHRINK_BUDGET = 300
_QUICK_WORK = WORK // 20
_VISIBLE = 1e-36


def investigate(space: Space, options: Options) -> Evidence:
    evidence = Evidence()
    try:
        within(options.timeout, _Investigation(space, options, evidence).run)
    except OutOfTime:
        evidence.obstacle = f"The time limit of {options.timeout:g} s ran out. Raise --timeout, or simplify the claim."
    if evidence.witness and space.unenforced:
        evidence.witness, evidence.searched = None, False
        evidence.obstacle = f"It fails for some functions, but {space.unenforced[0]}."
    return evidence


class _Investigation:
    """Each step leaves `evidence` true as far as it goes, since the time may run out at any moment."""

    def __init__(self, space: Space, options: Options, evidence: Evidence) -> None:
        self._space, self._options, self._evidence = space, options, evidence
        self._relation, self._route = space.statement.relation, ExactRoute(space.facts)

    def run(self) -> None:
        space, evidence = self._space, self._evidence
        evidence.forms = self._closed_forms(self._route)
        concrete = self._closed_forms(ExactRoute(space.facts, space.stand_ins)) if space.functions else evidence.forms
        sides = {name: Side(closed, space.conditions) for name, closed in concrete.items()}
        if space.unsolved:
            evidence.no_form = evidence.no_form or "an assumption"
        elif len(sides) == 2:
            self._exactly(CertifiedProbe(self._relation, sides["left"], sides["right"]))
        if not self._options.exact_only and Stage.NUMERIC not in self._options.without:
            from .measure import measure  # which imports torch

            MARKER.enter(Stage.NUMERIC)
            measure(space, self._options, evidence, sides, [] if evidence.searched else self._simple + self._generic)
        elif not evidence.searched:
            missing = evidence.no_form or "a part of the domain"
            evidence.obstacle = f"No closed form was found for {missing}. Run without --exact-only."

    @functools.cached_property
    def _simple(self) -> list[Case]:
        from ..search.simple import simple_cases  # which imports Hypothesis, and a proof does without

        return simple_cases(self._space, self._options.seed, _SIMPLE)

    @functools.cached_property
    def _first(self) -> list[Case]:
        return sweep(self._space, self._options.seed, _FIRST)

    @functools.cached_property
    def _generic(self) -> list[Case]:
        return self._first + sweep(self._space, self._options.seed, _GENERIC)[_FIRST:]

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

    def _exactly(self, probe: CertifiedProbe) -> None:
        """A few points, a short attempt at a proof, the whole search, and only then a long attempt."""
        evidence = self._evidence
        self._look(probe.look, self._first[: max(2, _NODES_PER_LOOK // len(probe))])
        if not evidence.having(Status.FAILS):
            self._settle(probe, _QUICK_WORK, 12)
        if not self._covered and not any(map(_is_plain, evidence.findings.values())):
            self._search(probe)
            hopeful = evidence.proof in (Proof.TOO_LARGE, Proof.OPEN_SIGN) or (
                evidence.proof in (Proof.OPEN, Proof.DOUBTFUL) and any(map(is_kink, postorder(probe.gaps)))
            )
            if hopeful and not evidence.having(Status.FAILS) and not evidence.touch:
                evidence.searched = self._reaches_all()
                self._settle(probe, WORK, 3)
        if evidence.having(Status.FAILS):
            if self._covered:
                evidence.fault = "the algebra proves the claim and ball arithmetic refutes it"
            self._refute(probe)
        elif not self._covered:
            self._specialise()
        evidence.searched = bool(evidence.witness or self._covered) or self._reaches_all()

    @property
    def _covered(self) -> bool:
        return bool(self._evidence.proof) and not self._evidence.obligation

    def _settle(self, probe: CertifiedProbe, work: int, share: int) -> None:
        """A proof counts only once it is known where the sides exist, so it is recorded last."""
        proof = self._attempt(work, share)
        if proof and not self._evidence.obligation:
            self._locate(probe, proof)
        self._evidence.proof = proof

    def _reaches_all(self) -> bool:
        return not any(finding.case.generic for finding in self._evidence.having(Status.UNCOVERED))

    def _look(
        self, look: Callable[[Case], Finding], cases: Iterable[Case], until: Callable[[Finding], bool] = lambda _: False
    ) -> bool:
        """Whether a finding ended the search."""
        findings = self._evidence.findings
        for case in cases:
            if case not in findings:
                findings[case] = look(case)
                if until(findings[case]):
                    return True
        return False

    def _locate(self, probe: CertifiedProbe, proof: Proof) -> None:
        """After a proof: a point where both sides exist, and an open part of the domain where only one does."""
        space, seed, evidence = self._space, self._options.seed, self._evidence
        # The values now only check our own algebra, which is not worth a large graph's time.
        look = probe.existence if len(probe) > _SMALL_GRAPH else probe.look
        if proof is not Proof.NORMAL_FORM:
            self._look(look, sweep(space, seed, _FIRST, edges=True))
        if (
            any(f.status is not Status.HOLDS for f in evidence.findings.values() if f.case.generic)
            or not evidence.having(Status.HOLDS)
            or may_fail_widely(probe.sides, space.conditions)
        ):
            rest = [*self._generic, *self._simple, *sweep(space, seed, _EDGES // 2, edges=True)]
            stride = 1 + len(rest) * probe.existence_size // (_NODES_PER_LOOK // 2)
            explorer = Explorer(space, seed, [], probe.conditions, cost=probe.existence_size)
            cases = itertools.chain(rest[::stride], explorer.cases(self._first, operations=OPERATIONS // 4))
            self._look(probe.existence, cases, lambda finding: finding.status is Status.ONE_SIDED)
            # A pole that an integrand touches without changing sign is more than balls can find, or rule out.
            unknown = {f.missing[1]: None for f in evidence.having(Status.UNCOVERED) if f.case.generic and f.missing}
            lonely = [c for c in unknown if c and c.role is Role.EXISTS and not all(c in side for side in probe.sides)]
            evidence.obligation = next((c for c in lonely if not implied(c, space.conditions)), None)

    def _search(self, probe: CertifiedProbe) -> None:
        """Until the claim fails by an amount that a reader can see."""
        normal = self._residuals(probe)
        probe.sharpen(normal)
        if not self._look(probe.look, self._candidates(probe, normal), _is_plain):
            for finding in sorted(self._evidence.having(Status.HOLDS), key=lambda f: not f.case.generic)[:3]:
                self._evidence.findings[finding.case] = probe.look(finding.case, finest=True)

    def _candidates(self, probe: CertifiedProbe, normal: list[Term] | None) -> Iterator[Case]:
        from ..search.simple import complexity

        space, seed, evidence = self._space, self._options.seed, self._evidence
        few = max(2, _NODES_PER_LOOK // len(probe) // 8)
        yield from (*self._simple[:few], *self._generic[:few])
        gaps = normal if normal and (probe.relation == "==" or len(postorder(normal)) < len(probe)) else probe.gaps
        # A large graph's normal form and its kinks cost far less to search than it does.
        if len(probe) > _SMALL_GRAPH // 4:
            if gaps is normal:
                yield from Explorer(space, seed, [], (), gaps, probe.relation).cases(self._first)
            yield from Explorer(space, seed, [t for t in postorder(probe.gaps) if is_kink(t)]).cases(self._first)
        whole = functools.partial(
            Explorer, space, seed, probe.gaps, probe.conditions, gaps, probe.relation, len(probe) // 4
        )
        explorer = whole()
        yield from explorer.cases(self._generic, self._simple)
        evidence.touch = explorer.touch
        yield from (*self._generic, *sweep(space, seed, _EDGES, edges=True), *self._simple)
        # A normal form that is not zero is followed further, from where it has shown itself if it has.
        leads = sorted((finding.case for finding in evidence.having(Status.DOUBTFUL)), key=complexity)
        if leads or (evidence.proof is Proof.DOUBTFUL and not evidence.having(Status.FAILS)):
            yield from whole().cases(self._generic[::-1], leads, _PERSISTENCE * OPERATIONS)

    def _specialise(self) -> None:
        """Search the parts of the domain that the general formulas miss, with the sides derived afresh there.

        The symbols of the condition that fails get their values first, and then all the symbols.
        """
        from ..search.simple import complexity

        evidence = self._evidence
        tried: set[tuple[bool, frozenset[tuple[str, Fraction]]]] = set()
        missed = [f for f in evidence.having(Status.UNCOVERED) if not f.case.generic]
        missed.sort(key=lambda finding: complexity(finding.case))
        for whole, finding in itertools.product((False, True), missed):
            assert finding.missing is not None
            side, condition = finding.missing
            names = finding.case.values if whole or not condition else condition.term.free
            fixed = {name: value for name, value in finding.case.values.items() if name in names}
            key = whole, frozenset(fixed.items())
            if (
                evidence.findings[finding.case] is finding
                and key not in tried
                and sum(k is whole for k, _ in tried) < _SPECIAL
            ):
                tried.add(key)
                with contextlib.suppress(NoClosedForm, OutOfTime, TooLarge, Undefined):
                    evidence.witness = self._search_at(fixed, [f.case for f in missed])
                if evidence.witness:
                    evidence.forms.pop(side, None)  # it would give another value at the witness
                    return

    def _search_at(self, fixed: Mapping[str, Fraction], missed: Sequence[Case]) -> Finding | None:
        """A failure among the points where some symbols have these values."""
        space, seed = self._space, self._options.seed
        route = SpecialRoute(space.statement.nodes, fixed, space.stand_ins)
        left, right = (
            Side(within(self._options.timeout / 60, functools.partial(route.closed, node)))
            for node in (self._relation.left, self._relation.right)
        )
        probe = CertifiedProbe(self._relation, left, right)
        cases: Iterable[Case] = [case for case in missed if fixed.items() <= case.values.items()]
        if len(fixed) < len(space.ranges):
            rng = random.Random(seed)
            starts = [replace(c, values={**c.values, **fixed}) for c in (anywhere(space, rng) for _ in range(_FIRST))]
            explorer = Explorer(
                space, seed, probe.gaps, probe.conditions, probe.gaps, probe.relation, len(probe), fixed
            )
            cases = itertools.chain(cases, filter(space.contains, starts), explorer.cases(starts, (), OPERATIONS // 4))
        for case in cases:
            if (found := probe.look(case)).status in (Status.HOLDS, Status.FAILS):
                self._evidence.findings[case] = found
            if found.status is Status.FAILS:
                return found
        return None

    def _residuals(self, probe: CertifiedProbe) -> list[Term] | None:
        if Stage.PROOF in self._options.without:
            return None
        with self._stage(Stage.PROOF), contextlib.suppress(OutOfTime):
            return within(self._options.timeout / 20, lambda: residuals(probe.gaps))
        return None

    @contextlib.contextmanager
    def _stage(self, stage: Stage) -> Iterator[None]:
        MARKER.enter(stage)
        yield
        MARKER.enter(Stage.FORMS)

    def _attempt(self, work: int, share: int) -> Proof | None:
        """With this much work, in that share of the time."""
        forms = self._evidence.forms
        if len(forms) < 2:
            return None
        if Stage.PROOF in self._options.without:
            return Proof.TOO_LARGE
        with self._stage(Stage.PROOF), contextlib.suppress(OutOfTime):
            return within(
                self._options.timeout / share,
                lambda: self._generally() or self._prove(forms["left"], forms["right"], work),
            )
        return Proof.TOO_LARGE

    def _generally(self) -> Proof | None:
        if self._space.uses("limit"):  # which takes an unspecified function to be smooth, even where the map is not
            return None
        route = GeneralRoute(self._route, self._space.facts)
        try:
            left, right = route.closed(self._relation.left), route.closed(self._relation.right)
        except (NoClosedForm, TooLarge, Undefined):
            return None
        if route.replaced and self._prove(left, right, _QUICK_WORK) and not self._evidence.obligation:
            return Proof.GENERAL
        self._evidence.obligation = None
        return None

    def _prove(self, left: Closed, right: Closed, work: int) -> Proof:
        gaps = [gap(self._relation, a, b) for a, b in zip(left.value.flat, right.value.flat, strict=True)]
        sides, points = [left.conditions, right.conditions], [case.values for case in self._first]
        proof, obligation = prove_on_domain(
            [own for own, _ in gaps], gaps[0][1], sides, self._space.facts, points, work
        )
        if proof:
            self._evidence.obligation = obligation
        return proof

    def _refute(self, probe: CertifiedProbe) -> None:
        """The simplest failure that is not far fainter than the others, shrunk without letting it fade."""
        from ..search.simple import complexity, shrink

        evidence = self._evidence
        evidence.witness = max(evidence.having(Status.FAILS), key=_size)
        least = min(_VISIBLE, _size(evidence.witness) / 1e6)
        affordable = max(8, min(_SHRINK_BUDGET, 2 * _NODES_PER_LOOK // len(probe)))
        self._look(
            probe.look, self._simple[: affordable // 4], lambda f: f.status is Status.FAILS and _size(f) >= least
        )
        failures = [finding for finding in evidence.having(Status.FAILS) if _size(finding) >= least]
        evidence.witness = simplest = min(failures, key=lambda finding: complexity(finding.case))
        finest = probe.violation(simplest.case) is None

        def fails(case: Case) -> bool:
            size = probe.violation(case, finest)
            return size is not None and size >= least

        small = probe.look(shrink(self._space, simplest.case, fails, self._options.seed, affordable), finest)
        evidence.witness = small if small.gap else simplest


def _size(failure: Finding) -> float:
    """Equal sides break a strict inequality as plainly as anything can."""
    return math.inf if failure.gap and failure.gap.difference == "0" else failure.residual


def _is_plain(finding: Finding) -> bool:
    return finding.status is Status.FAILS and _size(finding) >= _VISIBLE
