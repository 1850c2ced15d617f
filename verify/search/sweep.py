"""Seeded random points of the domain: spread over it, or near its bounds and other places where claims tend to fail."""

from __future__ import annotations

import functools
import itertools
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ..model.findings import Case, Floats, Weights
from .space import Interval, Space

_ATTEMPTS, _PROJECTIONS = 25, 100
_SIZES = (0.001, 0.03, 1.0, 30.0)
_FAR, _MOVED = (300, 2000, 10**6), 4
_GAINS = (4, 10, 100, 10**4, 10**8) * 4


def sweep(space: Space, seed: int, count: int, *, edges: bool = False, reach: int = 12) -> list[Case]:
    """Up to `count` cases. With `edges` they lie near bounds, at scales up to 10^±reach, or on coincidences."""
    if not space.ranges and not space.networks:
        return [case for case in [Case({}, generic=True)] if not edges and space.contains(case)]
    rng = random.Random(f"{seed} {edges} {reach}")

    def choose(
        share: float, scale: float, size: float | None, name: str, interval: Interval, earlier: Mapping[str, Fraction]
    ) -> Fraction:
        if size and name in space.coefficients:
            return _random_value(rng, interval, size) if rng.random() < 0.25 else Fraction(0)
        if rng.random() < share:
            return _edge_value(rng, interval, space.landmarks or [Fraction(1)], list(earlier.values()), reach)
        return _random_value(rng, interval, scale * (0.4 if name in space.coefficients else 1.0))

    found: list[Case] = []
    seen, smallest = set(), min(0.1, 0.5 / math.sqrt(1 + len(space.ranges)))
    for attempt in range(_ATTEMPTS * max(count, 40)):
        if space.equations and attempt > _PROJECTIONS + _ATTEMPTS * len(found):
            break
        # If the domain is hard to hit, look at more scales.
        is_hard = attempt > 5 * len(found) + 40
        share = rng.choice((0.3, 0.6, 1.0)) if edges else 0.7 if is_hard and attempt % 2 else 0.0
        scale = 1.0 if edges or attempt <= 2 * len(found) + 10 else rng.choice((1.0, 0.3, smallest, 3.0))
        # A stand-in with few terms, all of one size, obeys more assumptions far from the point.
        size = rng.choice(_SIZES) if edges and space.functions and attempt % 2 else None

        case = space.build(functools.partial(choose, share, scale, size), {}, not share, attempt)
        values = (*case.values.values(),) if space.equations and not space.networks else attempt
        if values not in seen and space.contains(case):
            seen.add(values)
            found.append(replace(case, weights=_weights(space, rng)))
            if len(found) == count:
                break
    return found


def extremes(space: Space, seed: int, starts: Sequence[Case]) -> list[Case]:
    """Cases of the domain like the starts, with one symbol far out, or with some of a drawn network's weights large."""
    rng = random.Random(f"{seed} extremes")
    found: list[Case] = []
    names = rng.sample(sorted(space.statement.ranges), len(space.statement.ranges))
    for size, side in itertools.product(_FAR, (1, -1)):
        far = side * size * _fraction(rng.uniform(1, 2))
        moved = ([space.projected(start.with_values({name: far})) for start in starts[:3]] for name in names)
        found += itertools.islice(filter(None, (next(filter(space.contains, own), None) for own in moved)), _MOVED)
    for start, gain in zip(starts if space.networks else (), _GAINS, strict=False):
        weights = {name: [part * rng.choice((1, gain)) for part in parts] for name, parts in start.weights.items()}
        found.append(Case(start.values, weights))
    return found


def anywhere(space: Space, rng: random.Random) -> Case:
    """A random case between the symbols' own bounds, which other assumptions may exclude."""
    return space.build(lambda name, interval, _: _random_value(rng, interval, 1.0), _weights(space, rng), False)


def _fraction(value: float) -> Fraction:
    """The value rounded to 20 significant bits, which keeps exact arithmetic quick."""
    mantissa, exponent = math.frexp(value)
    return Fraction(math.ldexp(round(mantissa * 2**19) * 2 + 1, exponent - 20))


def _random_value(rng: random.Random, interval: Interval, scale: float) -> Fraction:
    low, high = interval.low, interval.high
    if low is not None and high is not None and (high - low <= 10 or rng.random() < 0.5):
        return _rounded(low + (high - low) * _fraction(rng.random()), high - low)
    for _ in range(3):
        if (value := _fraction(rng.gauss(0, 1.5 * scale))) in interval:
            return value
    distance = _fraction(scale * rng.lognormvariate(0, 1))
    if low is not None and (high is None or abs(low) <= abs(high)):
        return _rounded(low + distance, distance)
    return _rounded(high - distance, distance) if high is not None else distance


def _rounded(value: Fraction, size: Fraction) -> Fraction:
    """The value without digits that are negligible beside `size`."""
    if value.denominator < 2**40 or size <= 0:
        return value
    unit = Fraction(2) ** (size.numerator.bit_length() - size.denominator.bit_length() - 24)
    return round(value / unit) * unit


def _edge_value(
    rng: random.Random, interval: Interval, landmarks: list[Fraction], earlier: list[Fraction], reach: int
) -> Fraction:
    """A tiny or huge value, or one at or near a bound, a number of the claim or an earlier symbol's value."""
    for _ in range(8):
        side, factor = rng.choice((-1, 1)), _fraction(rng.uniform(1, 10))
        small = factor / 10 ** rng.randint(1, reach)
        landmark = rng.choice(landmarks) ** rng.choice((1, 1, 1, -1))
        ends = [end + inward * small for end, inward in ((interval.low, 1), (interval.high, -1)) if end is not None]
        value = rng.choice([
            side * small,
            side / small,
            side * landmark,
            side * landmark + rng.choice((-1, 1)) * small * rng.choice((1, landmark)),
            side * landmark * factor,
            *([side * rng.choice(earlier)] if earlier else []),
            *(_rounded(end, small) for end in ends),
            *interval.closed,
        ])  # fmt: skip
        if value in interval:
            return value
    return _random_value(rng, interval, 1.0)


def _weights(space: Space, rng: random.Random) -> Weights:
    """Normal weights at the usual initial scale, times a gain that reaches strongly nonlinear networks."""
    if not space.networks:
        return {}
    generator, gain = np.random.default_rng(rng.getrandbits(64)), rng.choice((0.5, 1.0, 1.0, 1.5))

    def draw(shape: tuple[int, ...]) -> Floats:
        return generator.normal(0, gain / math.sqrt(shape[1]) if shape[1:] else gain / 2, shape)

    return {network.name: [*map(draw, network.shapes)] for network in space.networks}
