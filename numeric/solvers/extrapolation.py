"""A solver for autonomous analytic equations that takes few evaluations in a row, and lets each point choose its steps.

It is the Gragg–Bulirsch–Stoer method, with all the midpoint sequences of a step in one batch. Unlike `ode.solve`, it
does not look for kinks and pulses.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor

from ..jets.taylor import Jet

_COUNTS = (2, 4, 6, 8, 10, 12, 14)  # the midpoint steps of each sequence
_SHORTEST = 1e-3


def _weights(counts: tuple[int, ...]) -> list[float]:
    """Of the extrapolation to step zero from these sequences."""
    return [math.prod(n * n / (n * n - m * m) for m in counts if m != n) if n in counts else 0.0 for n in _COUNTS]


_BEST = torch.tensor(_weights(_COUNTS), dtype=torch.float64)
_ERROR = _BEST - torch.tensor(_weights(_COUNTS[1:]), dtype=torch.float64)


def extrapolate(
    rate_at: Callable[[Tensor], Callable[[Jet], Jet]], state: Jet, first: Tensor, tolerance: Tensor, most_steps: int
) -> Jet:
    """The state at time 1, or NaN at a point that needs more steps. Each point has its `first` step and its tolerance.

    `rate_at(rows)` is the rate for a batch of states that belong to the points with these indices.
    """
    now, size = state.coefficients.clone(), first.clamp(max=1.0)
    left, lost = torch.ones_like(size), ~(_by_point(now).isfinite() & (size >= _SHORTEST))
    for _ in range(most_steps):
        if not len(rows := ((left > 0) & ~lost).nonzero()[:, 0]):
            break
        step, start = torch.minimum(size, left)[rows], now[:, rows]
        change, error = _step(rate_at(rows.repeat(len(_COUNTS))), Jet(start, state.basis), step)
        ratio = (_by_point(error) / (tolerance[rows] * _by_point(start.abs() + change.abs()) + 1e-300)).nan_to_num(
            1e9, 1e9
        )
        taken = ratio <= 1
        now[:, rows[taken]] += change[:, taken]
        left[rows] -= step * taken
        size[rows] = step * (0.85 * ratio ** (-1 / (2 * len(_COUNTS) - 1))).clamp(0.2, 4)
        lost |= (size < _SHORTEST) & (size < left)
    now[:, lost | (left > 0)] = math.nan
    return Jet(now, state.basis)


def _step(rate: Callable[[Jet], Jet], state: Jet, length: Tensor) -> tuple[Tensor, Tensor]:
    """The change of the state over one step, and an estimate of its error."""
    start = torch.cat([state.coefficients] * len(_COUNTS), 1)
    h = torch.cat([length / n for n in _COUNTS]).reshape(-1, *[1] * len(state.shape))
    before, change, ends = torch.zeros_like(start), h * rate(Jet(start, state.basis)).coefficients, []
    for done in range(2, _COUNTS[-1] + 1):
        before, change = change, torch.addcmul(before, h, rate(Jet(start + change, state.basis)).coefficients, value=2)
        if done in _COUNTS:
            ends.append(change.chunk(len(_COUNTS), 1)[_COUNTS.index(done)])
    table = torch.stack(ends, -1)
    return table @ _BEST.to(table), table @ _ERROR.to(table)


def _by_point(coefficients: Tensor) -> Tensor:
    return coefficients.abs().amax([0, *range(2, coefficients.ndim)])
