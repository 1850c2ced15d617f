"""Shrinking a failing case toward small integers and networks with few weights."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import partial

import numpy as np

from ..model.findings import Case
from .simple import SIMPLE_NUMBERS, complexity, has_many_entries, narrow_shapes, padded, roundings, simple_values
from .space import Interval, Space

Edit = Callable[[Case], Case]
_FEW_WEIGHTS, _FEW_COMBINATIONS, _MOST_CHOICES = 24, 100, 200
_DIGITS = (0, 1, 2, 3, 5, 8)


def shrink(space: Space, case: Case, fails: Callable[[Case], bool], seed: int, budget: int) -> Case:
    """A simpler case that still fails, found with at most `budget` calls of `fails`."""
    if not space.networks and (space.is_projected or has_many_entries(space)):
        return _by_blocks(space, case, fails, budget)
    from .hypothesis_adapter import least_picks  # which imports Hypothesis, and a proof does without

    for edits in [*_value_edits(space, case)][: budget // 2]:  # most symbols do not matter at all
        if len(edits) > 1:
            simpler, budget = edits[0](case), budget - 1
            case = simpler if space.contains(simpler) and fails(simpler) else case
    choices = [edits for edits in (*_value_edits(space, case), *_weight_edits(space, case)) if len(edits) > 1]
    sizes, spent = [*map(len, choices)], 0
    outcomes = {tuple(size - 1 for size in sizes): True}

    def edited(picks: tuple[int, ...]) -> Case:
        found = case
        for edits, pick in zip(choices, picks, strict=True):
            found = edits[pick](found)
        return found

    def failing(picks: tuple[int, ...]) -> bool:
        nonlocal spent
        if picks not in outcomes:
            outcomes[picks] = False
            if spent < budget and space.contains(candidate := edited(picks)):
                spent += 1
                outcomes[picks] = fails(candidate)
        return outcomes[picks]

    if not choices or len(choices) > _MOST_CHOICES:
        return case
    if math.prod(sizes) <= min(budget, _FEW_COMBINATIONS):  # trying them all is quicker than starting Hypothesis
        return edited(next(filter(failing, sorted(itertools.product(*map(range, sizes)), key=sum))))
    return edited(picks) if (picks := least_picks(sizes, failing, seed, budget)) else case


def _by_blocks(space: Space, case: Case, fails: Callable[[Case], bool], budget: int) -> Case:
    """Simplify ever smaller blocks of the values as they were drawn, then each value that is left. Each trial is projected."""
    drawn, choice = case.source or (case.values, 0)
    best, known = case, {(*case.values.values(),): True}

    def accepts(changes: Mapping[str, Fraction]) -> bool:
        nonlocal drawn, best, budget
        if budget <= 0 or changes.items() <= drawn.items():
            return budget > 0
        trial = space.projected(Case({**drawn, **changes}), choice)
        if (values := (*trial.values.values(),)) not in known:
            budget -= 1
            known[values] = space.contains(trial) and fails(trial)
        if known[values]:
            drawn, best = {**drawn, **changes}, min(trial, best, key=complexity)
        return known[values]

    def by_halves(targets: Mapping[str, Fraction], smallest: int = 1) -> None:
        names = [name for name in targets if drawn[name] != targets[name]]
        if not accepts(targets) and len(names) > smallest and budget > 0:
            for half in (names[len(names) // 2 :], names[: len(names) // 2]):
                by_halves({name: targets[name] for name in half}, smallest)

    intervals = {name: space.interval(name, drawn) for name in space.ranges}
    first = {name: simple_values(own)[0] for name, own in intervals.items()}
    second = {name: simple_values(own)[:2][-1] for name, own in intervals.items()}
    # Short values make every later trial cheap, and stand if the budget runs out.
    for digits, values in itertools.product(_DIGITS, (drawn, case.values)):
        rounded = {name: round(value, digits) for name, value in values.items()}
        if accepts({name: own if own in intervals[name] else values[name] for name, own in rounded.items()}):
            break
    by_halves(first, 1 + len(first) // 16)
    accepts({name: second[name] for name in first if drawn[name] != first[name]})
    before = None
    while drawn != before:
        before = drawn
        by_halves(first)
        by_halves({name: second[name] for name in first if drawn[name] != first[name]})
        for name in (name for name in first if drawn[name] not in (first[name], second[name])):
            any(accepts({name: value}) for value in _simpler(drawn[name], intervals[name]))
    return best


def _simpler(value: Fraction, interval: Interval) -> list[Fraction]:
    """The values in the interval to try in place of this one, simplest first and ending with itself."""
    options = SIMPLE_NUMBERS if value in SIMPLE_NUMBERS else dict.fromkeys([*SIMPLE_NUMBERS[:9], *roundings(value)])
    inside = [option for option in options if option in interval or option == value]
    return inside[: inside.index(value) + 1]


def _value_edits(space: Space, case: Case) -> Iterator[list[Edit]]:
    """For each symbol, the edits that simplify its value. The last keeps it."""
    for name, own in space.ranges.items():
        fixed = not any(end.free for end in own.ends) and not space.statement.assumptions
        options = _simpler(case.values[name], space.interval(name, case.values) if fixed else Interval())
        yield [partial(Case.with_values, values={name: value}) for value in options]


def _weight_edits(space: Space, case: Case) -> Iterator[list[Edit]]:
    """Likewise for each weight of a small network, and for a large one as a whole, which is narrowed or rounded."""
    for network in space.networks:
        parts = case.weights[network.name]
        if sum(map(np.count_nonzero, parts)) <= _FEW_WEIGHTS:
            for k, part in enumerate(parts):
                for index in map(int, np.flatnonzero(part)):
                    options = _simpler(Fraction(part.flat[index]), Interval())
                    yield [partial(_with_weight, network.name, k, index, value) for value in options]
        else:
            narrowed = [
                [padded(np.round(p[tuple(map(slice, own))]), p.shape) for p, own in zip(parts, shapes, strict=True)]
                for shapes in (narrow_shapes(network, units) for units in (1, 2, 3))
            ]
            rounded = [[np.round(p, places) for p in parts] for places in (0, 1, 2)]
            yield [partial(Case.with_network, name=network.name, parts=own) for own in (*narrowed, *rounded, parts)]


def _with_weight(network: str, k: int, index: int, value: Fraction, case: Case) -> Case:
    parts = [part.copy() for part in case.weights[network]]
    parts[k].flat[index] = float(value)
    return case.with_network(network, parts)
