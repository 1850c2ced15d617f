"""Hypothesis's part of the search: it generates simple cases, and shrinks a failing case toward small integers."""

from __future__ import annotations

import functools
import itertools
import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from random import Random
from typing import Any

import hypothesis
import numpy as np
from hypothesis import configuration
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

from ..model.suite import Network
from .space import Case, Interval, Space

_SIMPLE = [
    Fraction(0),
    *(
        side * Fraction(text)
        for text in ["1", "2", "3", "1/2", "4", "5", "3/2", "1/4", "3/4", "1/3", "1/10", "10"]
        for side in (1, -1)
    ),
]
_SHRUNK_WEIGHTS, _FEW = 24, 100


def _settings(examples: int, *phases: hypothesis.Phase) -> hypothesis.settings:
    return hypothesis.settings(
        hypothesis.settings.get_profile("default"), max_examples=examples, phases=phases, database=None, deadline=None,
        derandomize=False, backend="hypothesis", print_blob=False, report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck), verbosity=hypothesis.Verbosity.quiet,
    )  # fmt: skip


@contextmanager
def _contained() -> Iterator[None]:
    """Keep the literals of loaded modules out of Hypothesis's draws. It then has nothing to cache, and gets no folder.

    With those literals a seed would not fix the draws, and collecting them takes longer than a small claim does.
    """
    home, collect = vars(configuration).get("__hypothesis_home_directory"), providers._get_local_constants
    configuration.set_hypothesis_home_dir(os.devnull)
    providers._get_local_constants = Constants
    try:
        yield
    finally:
        providers._get_local_constants = collect
        configuration.set_hypothesis_home_dir(home)


@functools.lru_cache(maxsize=1024)
def _ladder(interval: Interval) -> list[Fraction]:
    """Values in the interval, simplest first."""
    low, high = interval.low, interval.high
    near = [] if low is None else [Fraction(math.floor(low) + k) for k in (1, 2)]
    near += [] if high is None else [Fraction(math.ceil(high) - k) for k in (1, 2)]
    middle = [] if low is None or high is None else list(_roundings((low + high) / 2))
    found = [value for value in dict.fromkeys([*_SIMPLE, *interval.closed, *near]) if value in interval]
    return found + [value for value in middle if value in interval and value not in found][:2] or [low or Fraction(0)]


def _roundings(value: Fraction) -> Iterator[Fraction]:
    """The value to more and more significant digits, and then itself."""
    if value:
        magnitude = len(str(abs(value.numerator))) - len(str(value.denominator))
        yield from (round(value, count - magnitude) for count in (-1, 0, 1, 2, 3, 4, 6, 9, 13, 20, 30, 50, 90))
    yield value


@functools.lru_cache(maxsize=256)
def _draws(symbols: int, weights: int, seed: int, count: int) -> list[tuple[list[int], list[int]]]:
    found = []
    rungs = st.lists(st.integers(0, 8) | st.integers(0, len(_SIMPLE) + 3), min_size=symbols, max_size=symbols)

    @_settings(count, hypothesis.Phase.generate)
    @hypothesis.seed(seed)
    @hypothesis.given(st.tuples(rungs, st.lists(st.integers(-2, 2), min_size=weights, max_size=weights)))
    def collect(draw: tuple[list[int], list[int]]) -> None:
        found.append(draw)

    with _contained():
        collect()
    return found


def _narrow(network: Network, units: int) -> list[tuple[int, ...]]:
    """The shapes of the sub-network that has this many units in each hidden layer."""
    sizes = [network.layers[0], *(min(units, size) for size in network.layers[1:-1]), network.layers[-1]]
    return [shape for ins, outs in itertools.pairwise(sizes) for shape in ((outs, ins), (outs,))]


def _padded(part: Any, shape: tuple[int, ...]) -> Any:
    return np.pad(np.asarray(part, dtype=float), [(0, full - own) for full, own in zip(shape, part.shape, strict=True)])


def simple_cases(space: Space, seed: int, count: int) -> list[Case]:
    """Cases of small numbers, simplest first. A network has one, two or three units in use in each hidden layer."""
    if not space.ranges and not space.networks:
        return []
    needed = sum(math.prod(shape) for network in space.networks for shape in _narrow(network, 3))
    if len(space.ranges) + needed > 1000:
        return []
    found = []
    for number, (rungs, numbers) in enumerate(_draws(len(space.ranges), needed, seed, count)):
        picks, supply = dict(zip(space.ranges, rungs, strict=True)), iter(numbers)

        def choose(name: str, interval: Interval, earlier: Mapping[str, Fraction]) -> Fraction:
            ladder = _ladder(interval)
            return ladder[picks[name] % len(ladder)]  # noqa: B023

        weights = {
            network.name: [
                _padded(np.fromiter(supply, float, math.prod(own)).reshape(own), shape)
                for own, shape in zip(_narrow(network, 1 + number % 3), network.shapes, strict=True)
            ]
            for network in space.networks
        }
        found.append(space.build(choose, weights, generic=False))
    return sorted(filter(space.contains, found), key=complexity)


def complexity(case: Case) -> float:
    weights = sum(
        float(np.count_nonzero(part) + 9 * np.count_nonzero(part % 1))
        for parts in case.weights.values()
        for part in parts
    )
    return 4 * weights + sum(
        _SIMPLE.index(v) if v in _SIMPLE else len(_SIMPLE) + len(str(v)) for v in case.values.values()
    )


def shrink(space: Space, case: Case, fails: Callable[[Case], bool], seed: int, budget: int) -> Case:
    """A simpler case that still fails, found with at most `budget` calls of `fails`."""
    for name, options in list(_knobs(space, case).items())[: budget // 2]:  # most symbols do not matter at all
        if isinstance(name, str) and len(options) > 1:
            plainer = Case({**case.values, name: options[0]}, case.weights)
            case, budget = plainer if space.contains(plainer) and fails(plainer) else case, budget - 1
    knobs = {name: options for name, options in _knobs(space, case).items() if len(options) > 1}
    outcomes = {tuple(len(options) - 1 for options in knobs.values()): True}
    spent = 0

    def built(picks: tuple[int, ...]) -> Case:
        values, weights = (
            dict(case.values),
            {name: [part.copy() for part in parts] for name, parts in case.weights.items()},
        )
        for (target, options), pick in zip(knobs.items(), picks, strict=True):
            if isinstance(target, str):
                values[target] = options[pick]
            elif len(target) == 1:
                weights[target[0]] = options[pick]
            else:
                weights[target[0]][target[1]][target[2]] = float(options[pick])
        return Case(values, weights)

    def failing(picks: tuple[int, ...]) -> bool:
        nonlocal spent
        if picks not in outcomes:
            candidate = built(picks)
            tried = spent < budget and space.contains(candidate)
            spent += tried
            outcomes[picks] = tried and fails(candidate)
        return outcomes[picks]

    if not knobs or len(knobs) > 200:
        return case
    if math.prod(map(len, knobs.values())) <= min(budget, _FEW):  # trying them all is quicker than starting Hypothesis
        return built(
            next(filter(failing, sorted(itertools.product(*(range(len(o)) for o in knobs.values())), key=sum)))
        )
    # Most draws land on the last option, which is known to fail, so Hypothesis soon has a case to shrink.
    strategy = st.tuples(*[st.integers(0, 3 * len(o)).map(functools.partial(min, len(o) - 1)) for o in knobs.values()])
    try:
        with _contained():
            settings = _settings(budget, hypothesis.Phase.generate, hypothesis.Phase.shrink)
            return built(hypothesis.find(strategy, failing, settings=settings, random=Random(seed)))
    except NoSuchExample:
        return case


def _simpler(value: Fraction, interval: Interval) -> list[Fraction]:
    ladder = [
        v
        for v in dict.fromkeys([*_SIMPLE[:9], *_roundings(value)] if value not in _SIMPLE else _SIMPLE)
        if v in interval or v == value
    ]
    return ladder[: ladder.index(value) + 1]


def _knobs(space: Space, case: Case) -> dict[Any, list[Any]]:
    """For each symbol, weight or whole network, the values to try, ending with the one that it has."""
    knobs: dict[Any, list[Any]] = {}
    for name, own in space.ranges.items():
        fixed = not any(end.free for end in own.ends) and not space.statement.assumptions
        knobs[name] = _simpler(case.values[name], space.interval(name, case.values) if fixed else Interval())
    for network in space.networks:
        parts = case.weights[network.name]
        if sum(map(np.count_nonzero, parts)) <= _SHRUNK_WEIGHTS:
            for k, part in enumerate(parts):
                for index in zip(*np.nonzero(part), strict=True):
                    knobs[network.name, k, index] = _simpler(Fraction(part[index]), Interval())
        else:
            narrowed = [
                [
                    _padded(np.round(p[tuple(map(slice, own))]), p.shape)
                    for p, own in zip(parts, _narrow(network, units), strict=True)
                ]
                for units in (1, 2, 3)
            ]
            knobs[network.name,] = [*narrowed, *([np.round(p, places) for p in parts] for places in (0, 1, 2)), parts]
    return knobs
