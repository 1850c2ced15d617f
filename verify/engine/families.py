"""A claim with integer symbols: a proof for all their values, and a search from the smallest values up."""

from __future__ import annotations

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...symbolic.core import balls
from ..model.deadline import OutOfTime, within
from ..model.errors import InputError
from ..model.findings import Status
from ..model.options import Options
from ..model.stages import MARKER, Stage
from ..model.suite import Claim
from ..model.tree import NUMBER, data_in, walk
from ..search.integers import Integers, Values
from ..search.space import Space
from ..words.probability.generic import may_escape_the_search
from .instances import FamilyEvidence, Instance
from .investigate import glance, investigate
from .proving import prove_for_every_size
from .verdict import may_be_false

_COMPARED, _SEARCHED, _SMALL_SIZES, _SMALL_INTEGERS, _MOST_READ = 3, 4, 16, 64, 200
_LARGER_SIZES = (5, 6, 8, 12, 16, 32, 128, 1024)
_LARGER_INTEGERS = (7, 12, 30, 100, 1000, 10**6)
_LARGEST_TREE, _GROWTH = 1500, 8


def investigate_family(claim: Claim, options: Options, thorough: bool = False) -> FamilyEvidence:
    """All that the time limit allows to be found out. If `thorough`, the search goes on after a proof too."""
    search = _Search(claim, options)
    with contextlib.suppress(OutOfTime):
        within(options.timeout, lambda: search.run(thorough))
    return search.found


class _Search:
    def __init__(self, claim: Claim, options: Options) -> None:
        assert claim.family and claim.statement
        self._claim, self._family, self._options = claim, claim.family, options
        self._integers = Integers(claim.family, claim.statement)
        self.found = FamilyEvidence(distributions=claim.family.distributions)
        self.found.beyond_the_search = may_escape_the_search(claim.nodes)
        self._patience = options.timeout / 120  # seconds, after which no larger instance of one kind is begun
        self._read: dict[tuple[int, ...], Instance | None] = {}
        self._in_order: list[Instance] = []  # of the small values

    def run(self, thorough: bool) -> None:
        small = self._small()
        first = _until_failure(small, _COMPARED)
        if not first and (admitted := next(self._larger(None), None)):  # the assumptions rule out all small values
            small = self._small(self._smallest(admitted, lambda _: True).values)
            first = _until_failure(small, _COMPARED)
        if not any(own.failure for own in first):
            self.found.proof, self.found.unproved = prove_for_every_size(self._claim, self._options)
        if self.found.proof and not thorough:
            return self._check_proof(first, small)
        if not any(own.failure for own in first):
            count = _SMALL_SIZES if any(node.shape for node in walk(self._claim.nodes)) else _SMALL_INTEGERS
            with contextlib.suppress(OutOfTime):  # a claim about matrices may be costly long before the last of them
                within(self._patience, lambda: _until_failure(small, count - len(first)))
            first = [*self._in_order]
        failing, start = next((own for own in first if own.failure), None), time.process_time()
        for own in first[:_SEARCHED]:
            if self._investigate(own) or own is failing:
                return None
            if self._is_typical(own) and time.process_time() - start > self._patience / 2:
                break
        failing = failing or next((own for own in self._larger(first[0] if first else None) if own.failure), None)
        if failing:
            self._investigate(self._smallest(failing, lambda own: bool(own.failure)))
        elif partial := next((own for own in self.found.instances if own.one_sided and not own.evidence), None):
            self._investigate(partial)
        return None

    def _small(self, start: Values | None = None) -> Iterator[Instance]:
        for values in itertools.islice(self._integers.small(start), _MOST_READ):
            if own := self._tried(values):
                self._in_order.append(own)
                yield own

    def _is_typical(self, own: Instance) -> bool:
        """Whether no size is 1, and it has points as far as a glance can tell."""
        return (own.judged or not own.glance) and all(own.values[name] > 1 for name in self._family.sizes)

    def _check_proof(self, first: list[Instance], more: Iterator[Instance]) -> None:
        """Find a point, and search for a side that is missing: in one typical instance, and wherever a glance saw a sign of it."""
        others = itertools.chain(itertools.islice(more, _SMALL_SIZES), self._larger(None))
        typical = next(filter(self._is_typical, itertools.chain(first, itertools.islice(others, _SEARCHED))), None)
        judged = (own for own in itertools.chain(self.found.instances, others) if own.judged)
        chosen = typical or next(judged, None) or next(reversed(self.found.instances), None)
        # A side may cease to exist from one of the claim's own numbers on.
        _until_failure(self._larger(first[0] if first else None, own_numbers=True), _SMALL_SIZES)
        for own in self.found.instances:
            if own is chosen or any(found.status not in (Status.HOLDS, Status.ABSENT) for found in own.glance):
                self._investigate(own, exact_only=own is not chosen)
                if own.evidence and may_be_false(own.evidence):
                    return

    def _tried(self, chosen: Values) -> Instance | None:
        """The instance, tried at a few points. None if the claim makes no sense there, or its assumptions rule it out."""
        if not (values := self._integers.completed(chosen)):
            return None
        if (key := tuple(values.values())) not in self._read:
            self._read[key] = None
            MARKER.enter(Stage.FORMS)
            try:
                claim = self._family.at(values)
                assert claim.statement
                space = Space(claim.statement)
                if not balls.Conditions([c for c in space.conditions if not c.term.free]).broken({}):
                    self._read[key] = own = Instance(values, claim, space, glance(space, self._options))
                    self.found.instances.append(own)
            except InputError as error:
                self.found.mistake = self.found.mistake or (values, error.message)
        return self._read[key]

    def _investigate(self, own: Instance, exact_only: bool = False) -> bool:
        """Whether a full search of the instance refutes it."""
        options = replace(self._options, timeout=self._options.timeout / 4)
        options = replace(options, exact_only=True) if exact_only else options
        leads = [own.failure] if own.failure else []
        own.evidence = investigate(own.space, options, brief=True, proof=self.found.proof, leads=leads)
        return bool(own.evidence.witness)

    def _larger(self, smallest: Instance | None, own_numbers: bool = False) -> Iterator[Instance]:
        """Larger values, for all the integers at once and for each alone, while the instances stay cheap to try.

        The special values come last.
        """
        free, least = self._integers.free, smallest.values if smallest else next(self._integers.small())
        sizes = (max(abs(value), 1 / abs(value)) for value in data_in(walk(self._claim.nodes), NUMBER) if value)
        numbers = {int(size) + k for size in sizes for k in (0, 1) if size > 4}
        for names in dict.fromkeys([(*free,), *((name,) for name in free)]):
            is_size = not self._family.sizes.isdisjoint(names)
            signs = (1, -1) if all(free[name] is None for name in names) else (1,)
            usual = () if own_numbers else _LARGER_SIZES if is_size else _LARGER_INTEGERS
            for value in sorted({*usual, *sorted(numbers)[-6:]}):
                own = None
                with contextlib.suppress(OutOfTime):
                    for sign in signs:
                        values = {**least, **dict.fromkeys(names, sign * value)}
                        if own := within(self._patience / 2, lambda: self._tried(values)):  # noqa: B023
                            yield own
                    if not own or len(own.space.nodes) * _GROWTH < _LARGEST_TREE:
                        continue
                break
        with contextlib.suppress(OutOfTime):
            for special in within(self._patience, lambda: self._integers.special):
                if own := within(self._patience / 2, functools.partial(self._tried, special)):
                    yield own

    def _smallest(self, found: Instance, wanted: Callable[[Instance], bool]) -> Instance:
        """The smallest instance that is `wanted`, by bisecting each integer of this one in turn."""
        for name, least in self._integers.free.items():
            low = (least or 0) - (1 if found.values[name] >= 0 else -1)
            while abs(found.values[name] - low) > 1:
                middle = (low + found.values[name]) // 2
                own = self._tried({**found.values, name: middle})
                found, low = (own, low) if own and wanted(own) else (found, middle)
        return found


def _until_failure(instances: Iterator[Instance], most: int) -> list[Instance]:
    found = []
    for own in itertools.islice(instances, most):
        found.append(own)
        if own.failure:
            break
    return found
