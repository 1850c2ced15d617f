"""Minimising the gap of an inequality that has no closed form, over its symbols or its networks' weights."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from ...model.findings import Case, Floats
from ..space import Interval, Space

Objective = Callable[[Sequence[Case]], Floats]  # the gap at each case, or infinity where it has none
_STARTS, _MOVED, _ROUNDS = 2, 5, 6
_SPACING = 2e-3
_LENGTHS = (4.0, 2.0, 1.0, 0.5, 0.2, 0.05, 0.01)
_FACTORS = (0.0, -1.0, 1.5, 3.0)
_STRIDE, _HUGE = 1.0, 1e100


def minimise_over_symbols(space: Space, cases: Sequence[Case], gaps: Objective) -> list[Case]:
    """New cases with lower gaps, by Newton's method with finite differences from the lowest of these."""
    names = sorted(space.ranges, key=lambda name: name in space.coefficients)[:_MOVED]
    if not names or not cases:
        return []
    found = [cases[k] for k in np.argsort(gaps(cases))[:_STARTS]]
    unit = np.eye(len(names))
    pairs = list(itertools.combinations(range(len(names)), 2))
    stencil = np.array([0 * unit[0], *unit, *-unit, *(unit[i] + unit[j] for i, j in pairs)]) * _SPACING
    for _ in range(_ROUNDS):
        around = gaps([_moved(case, names, offset) for case in found for offset in stencil]).reshape(len(found), -1)
        options = [
            [case, *(_inside(space, case, names, length * _step(row, len(names), pairs)) for length in _LENGTHS)]
            for case, row in zip(found, around, strict=True)
        ]
        reached = gaps([case for row in options for case in row]).reshape(len(found), -1)
        found = [row[k] for row, k in zip(options, reached.argmin(1), strict=True)]
        if reached.min() < 0 or not (reached.min(1) < 0.97 * reached[:, 0]).any():
            break
    return [case for case in found if case not in cases]


def minimise_over_weights(groups: Sequence[list[Case]], gaps: Objective) -> list[Case]:
    """From the lowest cases of each group, scale one array of drawn weights at a time, for as long as the gap falls."""
    found = [cases[k] for cases in groups if cases for k in np.argsort(gaps(cases))[:_STARTS]]
    for _ in range(_ROUNDS):
        options = [[Case(case.values, case.weights), *_scalings(case)] for case in found]
        reached = gaps([case for row in options for case in row]).reshape(len(found), -1)
        found = [row[k] for row, k in zip(options, reached.argmin(1), strict=True)]
        if reached.min() < 0:  # the widest gap may be too ill-conditioned to count
            return [case for case, gap in zip(itertools.chain(*options), reached.flat, strict=True) if gap < 0]
        if not reached.argmin(1).any():
            break
    return found


def centred(space: Space, cases: Sequence[Case]) -> list[Case]:
    """The cases with no biases and with the networks' inputs at zero, where a network stays steep at any weights."""
    zeros = {str(name): Fraction(0) for network in space.networks for name in network.coords if name in space.ranges}
    unbiased = ({name: [p * (p.ndim > 1) for p in parts] for name, parts in case.weights.items()} for case in cases)
    found = (Case({**case.values, **zeros}, weights) for case, weights in zip(cases, unbiased, strict=True))
    return [*filter(space.contains, found)]


def _scalings(case: Case) -> Iterator[Case]:
    for name, parts in case.weights.items():
        for k, factor in itertools.product(range(len(parts)), _FACTORS):
            yield case.with_network(name, [*parts[:k], parts[k] * factor, *parts[k + 1 :]])


def _step(values: Floats, size: int, pairs: list[tuple[int, int]]) -> Floats:
    """The Newton step from the values on the stencil, with the curvatures made positive so that it leads down."""
    if not (abs(values) < _HUGE).all():
        return np.zeros(size)
    centre, ahead, behind = values[0], values[1 : size + 1], values[size + 1 : 2 * size + 1]
    hessian = np.diag(ahead - 2 * centre + behind)
    for (i, j), corner in zip(pairs, values[2 * size + 1 :], strict=True):
        hessian[i, j] = hessian[j, i] = corner - ahead[i] - ahead[j] + centre
    curvatures, axes = np.linalg.eigh(hessian / _SPACING**2)
    slopes = axes.T @ (ahead - behind) / (2 * _SPACING)
    return -axes @ (slopes / (np.maximum(abs(curvatures), abs(slopes) / _STRIDE) + 1e-300))


def _moved(case: Case, names: Sequence[str], offset: Floats) -> Case:
    return case.with_values({name: case.values[name] + Fraction(by) for name, by in zip(names, offset, strict=True)})


def _inside(space: Space, case: Case, names: Sequence[str], offset: Floats) -> Case:
    """The case moved by the offset. A symbol that would leave its range goes most of the way to that end."""
    wanted = _moved(case, names, offset).values

    def choose(name: str, interval: Interval, earlier: Mapping[str, Fraction]) -> Fraction:
        value = wanted[name]
        end = interval.low if interval.low is not None and value <= interval.low else interval.high
        if end is not None and value not in interval:
            value = end + (case.values[name] - end) / 16
        return Fraction(float(value))

    moved = space.build(choose, case.weights, False)
    return moved if space.contains(moved) else case
