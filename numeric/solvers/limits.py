"""Limits of jets, from values near the point."""

from __future__ import annotations

import torch
from torch import Tensor

from ..jets.taylor import Jet, largest, void
from .calculus import Sampler, by_sample

_SAMPLES, _AGREEMENT, _NEAR = 8, 1e-6, (1e-19, 1e-25)


def limit(nearby: Sampler, rows: int, side: int, reach: float, device: torch.device, tame: bool) -> Jet:
    """The limit as the offset goes to 0 on this side, or on both for 0. Two estimates must agree.

    Each is from a polynomial through offsets up to `reach`. Where those differ, as for h log h, and the values are
    `tame`, so need no solver and do not oscillate, the estimates are values very near the point.
    """

    def estimate(largest_offset: float, count: int) -> Jet:
        offsets = largest_offset / torch.arange(1, count + 1, dtype=torch.float64, device=device)
        others = ~torch.eye(count, dtype=torch.bool, device=device)
        weights = torch.where(others, offsets / (offsets - offsets[:, None]), 1.0).prod(1)
        values = nearby(offsets.repeat_interleave(rows), torch.arange(rows, device=device).repeat(count))
        return Jet(torch.einsum("m,km...->k...", weights, by_sample(values, count, rows)), values.basis)

    def agreed(first: float, second: float, count: int) -> tuple[Jet, Tensor]:
        a, b = estimate(first * (side or 1), count), estimate(second * (side or -1), count)
        return (a + b) * 0.5, largest((a - b).value) <= _AGREEMENT * (1 + largest(a.value))

    found, good = agreed(reach, reach / 2 if side else reach, _SAMPLES)
    if tame and not good.all():
        near, settled = agreed(reach * _NEAR[0], reach * _NEAR[1], 1)
        chosen = good.reshape(-1, *[1] * len(found.shape))
        found, good = Jet(torch.where(chosen, found.coefficients, near.coefficients), found.basis), good | settled
    return void(found, ~good)
