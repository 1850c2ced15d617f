"""Cases made of small integers and simple fractions, and the measure of how simple a case is."""

from __future__ import annotations

import functools
import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from ..model.findings import Case, Floats
from ..model.suite import Network
from .space import Interval, Space

_SIZES = [*map(Fraction, ["1", "2", "3", "1/2", "4", "5", "3/2", "1/4", "3/4", "1/3", "1/10", "10"])]
SIMPLE_NUMBERS = [Fraction(0), *(side * size for size in _SIZES for side in (1, -1))]
_FEW_ENTRIES = 6
_RANKS = {value: rank for rank, value in enumerate(SIMPLE_NUMBERS)}


def simple_cases(space: Space, seed: int, count: int) -> list[Case]:
    """Up to `count` cases, simplest first. A network has one, two or three units in use in each hidden layer."""
    weights = sum(math.prod(shape) for network in space.networks for shape in narrow_shapes(network, 3))
    if not 0 < len(space.ranges) + weights <= 1000:
        return []
    if has_many_entries(space) and not weights:
        drawn = _sparse_draws(space, seed, count)
    else:
        from .hypothesis_adapter import draws  # which imports Hypothesis, and a proof does without

        drawn = draws(len(space.ranges), len(SIMPLE_NUMBERS) + 3, weights, seed, count)
    found = [_case(space, indices, iter(numbers), k) for k, (indices, numbers) in enumerate(drawn)]
    return sorted(filter(space.contains, found), key=complexity)


def has_many_entries(space: Space) -> bool:
    return sum(bool(variable.entry) for variable in space.statement.ranges) > _FEW_ENTRIES


def _sparse_draws(space: Space, seed: int, count: int) -> list[tuple[list[int], list[int]]]:
    """As Hypothesis's draws, but in most of them only the entries at a few indices of each array are not the simplest."""
    rng, variables = random.Random(f"{seed} sparse"), space.variables.values()
    largest, found = max(max(own.entry, default=0) for own in variables), []
    for k in range(count):
        indices = {0, 1, largest, rng.randint(0, largest)} if k % 3 else {0, 1} if k % 2 == 0 else {*range(largest + 1)}
        picks = [rng.choice((0, 0, 1, 1, 2, rng.randint(0, 8))) * indices.issuperset(own.entry) for own in variables]
        found.append((picks if k else [0] * len(picks), list[int]()))
    return found


def patterns(space: Space) -> list[Case]:
    """Cases in which all symbols have one simple value, or all but each array's first entry do. Bounds are often tight there."""

    def choose(first: int, rest: int, name: str, interval: Interval, _: Mapping[str, Fraction]) -> Fraction:
        options = simple_values(interval)
        return options[(rest if any(space.variables[name].entry) else first) % len(options)]

    if space.networks or not space.ranges:
        return []
    picks = ((1, 1), (1, 0), (0, 1), (3, 1), (2, 1), (7, 7))
    cases = (space.build(functools.partial(choose, *own), {}, False, k) for k, own in enumerate(picks))
    return [*filter(space.contains, cases)]


def _case(space: Space, indices: Sequence[int], numbers: Iterator[int], choice: int) -> Case:
    """Each symbol takes the simple value at its index, and the networks take the numbers as their weights."""
    picks, units = dict(zip(space.ranges, indices, strict=True)), 1 + choice % 3
    weights = {
        network.name: [
            padded(np.fromiter(numbers, float, math.prod(own)).reshape(own), shape)
            for own, shape in zip(narrow_shapes(network, units), network.shapes, strict=True)
        ]
        for network in space.networks
    }

    def choose(name: str, interval: Interval, earlier: Mapping[str, Fraction]) -> Fraction:
        options = simple_values(interval)
        return options[picks[name] % len(options)]

    return space.build(choose, weights, False, choice)


@functools.lru_cache(maxsize=1024)
def simple_values(interval: Interval) -> list[Fraction]:
    """Values in the interval, simplest first."""
    low, high = interval.low, interval.high
    near = [] if low is None else [Fraction(math.floor(low) + k) for k in (1, 2)]
    near += [] if high is None else [Fraction(math.ceil(high) - k) for k in (1, 2)]
    middle = [] if low is None or high is None else list(roundings((low + high) / 2))
    found = [value for value in dict.fromkeys([*SIMPLE_NUMBERS, *interval.closed, *near]) if value in interval]
    return found + [value for value in middle if value in interval and value not in found][:2] or [low or Fraction(0)]


def complexity(case: Case) -> int:
    """A cost that grows with the digits of the values and with the count of weights that are not zero or not whole."""
    parts = [part for network in case.weights.values() for part in network]
    weights = sum(int(np.count_nonzero(part) + 9 * np.count_nonzero(part % 1)) for part in parts)
    return 4 * weights + sum(_RANKS.get(value, len(_RANKS) + len(str(value))) for value in case.values.values())


def roundings(value: Fraction) -> Iterator[Fraction]:
    """The value to more and more significant digits, and then itself."""
    if value:
        magnitude = len(str(abs(value.numerator))) - len(str(value.denominator))
        yield from (round(value, count - magnitude) for count in (-1, 0, 1, 2, 3, 4, 6, 9, 13, 20, 30, 50, 90))
    yield value


def narrow_shapes(network: Network, units: int) -> list[tuple[int, ...]]:
    """The shapes of the sub-network that has this many units in each hidden layer."""
    sizes = [network.layers[0], *(min(units, size) for size in network.layers[1:-1]), network.layers[-1]]
    return [shape for ins, outs in itertools.pairwise(sizes) for shape in ((outs, ins), (outs,))]


def padded(part: Floats, shape: tuple[int, ...]) -> Floats:
    return np.pad(part, [(0, full - own) for full, own in zip(shape, part.shape, strict=True)])
