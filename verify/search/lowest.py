"""Where an inequality without a closed form comes closest to failing, from differences on the numeric route."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .space import Case, Space

_STARTS, _MOVED, _ROUNDS = 2, 5, 6
_SPACING = 2e-3
_LENGTHS = (4.0, 2.0, 1.0, 0.5, 0.2, 0.05, 0.01)
_FACTORS = (0.0, -1.0, 1.5, 3.0)
_STRIDE, _HUGE = 1.0, 1e100


def lowest(space: Space, cases: Sequence[Case], heights: Callable[[list[Case]], NDArray[Any]]) -> list[Case]:
    """Newton's method from the lowest cases. `heights` gives the gap at a batch of them, and infinity where it has none."""
    names = sorted(space.ranges, key=lambda name: "#" in name)[:_MOVED]
    if not names or not cases:
        return []
    found = [cases[k] for k in np.argsort(heights(list(cases)))[:_STARTS]]
    unit = np.eye(len(names))
    pairs = list(itertools.combinations(range(len(names)), 2))
    stencil = np.array([0 * unit[0], *unit, *-unit, *(unit[i] + unit[j] for i, j in pairs)]) * _SPACING
    for _ in range(_ROUNDS):
        around = heights([_moved(case, names, offset) for case in found for offset in stencil]).reshape(len(found), -1)
        options = [
            [case, *(_inside(space, case, names, length * _step(row, len(names), pairs)) for length in _LENGTHS)]
            for case, row in zip(found, around, strict=True)
        ]
        reached = heights([case for row in options for case in row]).reshape(len(found), -1)
        found = [row[k] for row, k in zip(options, reached.argmin(1), strict=True)]
        if reached.min() < 0 or not (reached.min(1) < 0.97 * reached[:, 0]).any():
            break
    return [case for case in found if case not in cases]


def rescaled(groups: Sequence[list[Case]], heights: Callable[[list[Case]], NDArray[Any]]) -> list[Case]:
    """From the lowest cases of each group, scale one array of drawn weights at a time, for as long as the gap falls."""
    found = [cases[k] for cases in groups if cases for k in np.argsort(heights(cases))[:_STARTS]]
    for _ in range(_ROUNDS):
        options = [[Case(case.values, case.weights), *_scalings(case)] for case in found]
        reached = heights([case for row in options for case in row]).reshape(len(found), -1)
        found = [row[k] for row, k in zip(options, reached.argmin(1), strict=True)]
        if reached.min() < 0:  # the widest gap may be too ill-conditioned to count
            return [case for case, height in zip(itertools.chain(*options), reached.flat, strict=True) if height < 0]
        if not reached.argmin(1).any():
            break
    return found


def centred(space: Space, cases: Sequence[Case]) -> list[Case]:
    """With no biases, and with the networks' inputs at zero: there a network stays steep however large its weights are."""
    zeros = {name: Fraction(0) for network in space.networks for name in network.coords if name in space.ranges}
    found = [
        Case(
            {**case.values, **zeros}, {name: [p * (p.ndim > 1) for p in parts] for name, parts in case.weights.items()}
        )
        for case in cases
    ]
    return [*filter(space.contains, found)]


def _scalings(case: Case) -> Iterator[Case]:
    for name, parts in case.weights.items():
        for k, factor in itertools.product(range(len(parts)), _FACTORS):
            yield Case(case.values, {**case.weights, name: [*parts[:k], parts[k] * factor, *parts[k + 1 :]]})


def _step(values: NDArray[Any], size: int, pairs: list[tuple[int, int]]) -> NDArray[Any]:
    if not (abs(values) < _HUGE).all():
        return np.zeros(size)
    centre, ahead, behind = values[0], values[1 : size + 1], values[size + 1 : 2 * size + 1]
    hessian = np.diag(ahead - 2 * centre + behind)
    for (i, j), corner in zip(pairs, values[2 * size + 1 :], strict=True):
        hessian[i, j] = hessian[j, i] = corner - ahead[i] - ahead[j] + centre
    curvatures, axes = np.linalg.eigh(hessian / _SPACING**2)
    slopes = axes.T @ (ahead - behind) / (2 * _SPACING)
    return -axes @ (slopes / (np.maximum(abs(curvatures), abs(slopes) / _STRIDE) + 1e-300))


def _moved(case: Case, names: Sequence[str], offset: NDArray[Any]) -> Case:
    values = {name: case.values[name] + Fraction(change) for name, change in zip(names, offset, strict=True)}
    return replace(case, values={**case.values, **values}, generic=False)


def _inside(space: Space, case: Case, names: Sequence[str], offset: NDArray[Any]) -> Case:
    """A symbol that would leave its range goes most of the way to that end."""
    wanted = _moved(case, names, offset).values

    def choose(name: str, interval: Any, earlier: Any) -> Fraction:
        value = wanted[name]
        if value not in interval:
            end = interval.low if interval.low is not None and value <= interval.low else interval.high
            value = end + (case.values[name] - end) / 16
        return Fraction(float(value))

    moved = space.build(choose, case.weights, False)
    return moved if space.contains(moved) else case
