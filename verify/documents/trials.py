"""Putting one reading to the engine: a look at a few certified points, a proof, or a counterexample."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from ..engine.families import investigate_family
from ..engine.investigate import closed_forms, glance, investigate
from ..engine.proving import attempt_proof, prove_for_every_size
from ..engine.state import Investigation
from ..engine.verdict import decide, decide_family
from ..model.deadline import OutOfTime, within
from ..model.errors import InputError
from ..model.evidence import Evidence, Proof, Verdict
from ..model.findings import Finding, Status
from ..model.options import Options
from ..model.record import Witness
from ..model.stages import Stage
from ..model.suite import Claim
from ..readers.statements import claim_of
from ..report.record import record
from ..search.space import Space
from ..words.exact import ExactRoute
from .readings.quantities import NotUnderstood
from .readings.statements import Reading

T = TypeVar("T")
_SHARE = 200  # of the time limit, for one trial
_OPEN_SEEDS = 8


def _load_search() -> None:
    """Hypothesis takes longer to import than a trial may last."""
    from ..search import hypothesis_adapter  # noqa: F401


def _holds_widely(findings: Iterable[Finding]) -> bool:
    return any(own.status is Status.HOLDS and own.case.generic for own in findings)


class Trial:
    """Raises NotUnderstood if the reading is no claim."""

    def __init__(self, reading: Reading, options: Options) -> None:
        self.reading, self._options = reading, replace(options, timeout=options.timeout / _SHARE, exact_only=True)
        self._is_slow = False  # after which it is looked at no more
        try:
            self.claim = claim_of(reading.excerpt)
        except InputError as error:
            raise NotUnderstood(error.message) from None

    def _limited(self, work: Callable[[], T], otherwise: T, shares: int = 1) -> T:
        with contextlib.suppress(InputError):
            try:
                return within(shares * self._options.timeout, work)
            except OutOfTime:
                self._is_slow = True
        return otherwise

    def _instances(self, *patterns: tuple[int, ...]) -> Iterator[tuple[dict[str, int], Claim]]:
        family = self.claim.family
        for pattern in patterns if family else ():
            assert family
            values = dict(zip(family.integers, itertools.cycle(pattern), strict=False))
            with contextlib.suppress(InputError):
                yield values, family.at(values)
        yield from [({}, self.claim)] * (not family)

    def _look(self, claim: Claim, seed: int = 0) -> list[Finding]:
        assert claim.statement
        statement, options = claim.statement, replace(self._options, seed=self._options.seed + seed)
        return [] if self._is_slow else self._limited(lambda: glance(Space(statement), options), [])

    @cached_property
    def findings(self) -> list[Finding]:
        """At the first sizes at which a point can be judged."""
        for _, claim in self._instances((2,), (3, 2), (2, 3), (5, 2, 3)):
            found = self._look(claim)
            if (not found and not self.reading.assume) or any(
                own.status in (Status.HOLDS, Status.FAILS) for own in found
            ):
                return found
        return []

    @property
    def failure(self) -> Finding | None:
        return next((own for own in self.findings if own.status is Status.FAILS), None)

    @property
    def holds(self) -> bool:
        """Whether it does at the points that were looked at."""
        return not self.failure and any(own.status is Status.HOLDS for own in self.findings)

    @property
    def exists(self) -> bool:
        """Whether both sides have a value at a random point of the domain, without which a proof says nothing."""
        smallest = (own for _, claim in self._instances((1,)) for own in self._look(claim)) if self.claim.family else ()
        return _holds_widely(smallest) or (not self.failure and _holds_widely(self.findings))

    def holds_somewhere(self) -> bool:
        """Whether it holds at a random point, and so on an open set."""
        claims = [claim for _, claim in self._instances((2,))]
        found = (own for claim in claims for seed in range(_OPEN_SEEDS) for own in self._look(claim, seed))
        return _holds_widely(found)

    @cached_property
    def proof(self) -> Proof | None:
        """That it holds wherever both sides exist."""
        claim, options = self.claim, self._options
        if claim.family:
            return prove_for_every_size(claim, replace(options, timeout=options.timeout * 150))[0]

        def attempt() -> Proof | None:
            assert claim.statement
            space = Space(claim.statement)
            state, route = (
                Investigation(space, replace(options, timeout=options.timeout * 12), Evidence()),
                ExactRoute(space.facts),
            )
            state.evidence.forms = closed_forms(state, route)
            proof, _, obligation = attempt_proof(state, route, long=False)
            return None if obligation else proof

        return self._limited(attempt, None, shares=3)

    @cached_property
    def search(self) -> tuple[Verdict, str]:
        """The verdict of a short search, for a reading without a proof."""
        _load_search()
        claim = self.claim
        options = replace(self._options, timeout=self._options.timeout * 6, without=frozenset({Stage.PROOF}))
        assert claim.statement
        if claim.family:
            return decide_family(investigate_family(claim, options))[:2]
        return decide(investigate(Space(claim.statement), options, brief=True), lambda _: None)

    def witness(self) -> Witness | None:
        """A simple one, at the smallest sizes."""
        _load_search()
        for values, claim in self._instances((1,), (2,), (3, 2), (2, 3), (3,), (5, 2, 3)):
            if leads := [own.case for own in self._look(claim) if own.status is Status.FAILS]:
                assert claim.statement
                evidence = investigate(space := Space(claim.statement), self._options, brief=True, leads=leads)
                if (found := record(claim, space, evidence, plain=False).witness) and found.certified:
                    return replace(found, point={**{name: str(value) for name, value in values.items()}, **found.point})
        return None
