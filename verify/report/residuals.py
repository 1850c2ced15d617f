"""The residual against the symbol on which it depends most: as data for the record, and as the geometry of a plot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..model.findings import Finding, Status
from ..model.record import Residuals
from ..search.space import Space

_LEAST, _MOST, _MOST_SYMBOLS = 12, 48, 12
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 420, 170, 52, 408, 10, 134
_ZERO_BAND, _LINEAR = 16, 50.0


def residuals(space: Space, points: Sequence[Finding]) -> Residuals | None:
    """The residual against the symbol along which it varies most smoothly. None where a plot would show nothing."""
    names = list(space.statement.ranges)[:_MOST_SYMBOLS]
    near = [f for f in points if math.isfinite(f.residual) and all(abs(f.case.values[name]) < 1e300 for name in names)]
    shown = near[:_MOST]
    heights = np.array([float(f"{f.residual:.3g}") for f in shown])
    if not names or len(shown) < _LEAST or len(set(heights)) < 2:
        return None

    def roughness(name: str) -> float:
        values = [float(f.case.values[name]) for f in shown]
        ranks = np.searchsorted(np.sort(heights), heights)[np.argsort(values, kind="stable")]
        return float(abs(np.diff(ranks)).sum()) if len(set(values)) > 2 else math.inf

    name = min(names, key=roughness)
    rows = {
        (float(f"{float(f.case.values[name]):.4g}"), float(height), f.status is Status.FAILS)
        for f, height in zip(shown, heights, strict=True)
    }
    return Residuals(name, sorted(rows)) if roughness(name) < math.inf else None


class Plot(NamedTuple):
    """Dots and labelled ticks, in pixels."""

    dots: list[tuple[float, float, bool]]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]
    caption: str


def plot(data: Residuals) -> Plot:
    """The residual's scale is logarithmic, with a band below it for zero."""
    xs, heights, failing = zip(*data.points, strict=True)
    wide = max(map(abs, xs)) > _LINEAR and max(xs) - min(xs) > _LINEAR
    warp, unwarp = (math.asinh, math.sinh) if wide else (float, float)
    first, last = warp(min(xs)), warp(max(xs))
    powers = [math.log10(height) for height in heights if height]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    floor = BOTTOM - _ZERO_BAND * (0 in heights) - 4

    def across(x: float) -> float:
        return round(LEFT + 8 + (RIGHT - LEFT - 16) * (warp(x) - first) / (last - first or 1), 1)

    def up(power: float) -> float:
        return round(floor - (floor - TOP) * (power - low) / (high - low), 1)

    marks = {float(f"{unwarp(first + (last - first) * share):.2g}") for share in (0.1, 0.5, 0.9)}
    levels = [(up(power), f"1e{power}" if power else "1") for power in sorted({low, (low + high) // 2, high})]
    against = data.symbol + " on a compressed scale" * wide
    return Plot(
        [(across(x), up(math.log10(y)) if y else BOTTOM - 4, fails) for x, y, fails in data.points],
        [(across(x), f"{x:g}") for x in [x for x in sorted(marks) if min(xs) <= x <= max(xs)] or xs[:1]],
        levels + [(BOTTOM - 4, "0")] * (0 in heights),
        f"By how much the relation is violated at a sample of points, against {against}.{' Filled dots fail.' * any(failing)}",
    )
