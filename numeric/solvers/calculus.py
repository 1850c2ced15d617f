"""Integrals of jets."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import roots_legendre
from torch import Tensor

from ..jets.sites import Site
from ..jets.taylor import Jet, largest, void
from . import features

Sampler = Callable[[Tensor, Tensor], Jet]
"""From M numbers and the points that they belong to, a jet with M rows."""


def _rules() -> tuple[Tensor, Tensor]:
    """Nodes on [0, 1]: those of a Gauss rule between both ends, then those of a coarser one. And each rule's weights."""
    (fine, first), (coarse, second) = (torch.from_numpy(np.array(roots_legendre(count))) for count in (16, 10))
    pad = torch.nn.functional.pad
    return (torch.cat([pad(pad(fine, (1, 0), value=-1), (0, 1), value=1), coarse]) + 1) / 2, torch.block_diag(
        pad(first, (1, 1)), second
    ) / 2


_NODES, _WEIGHTS = _rules()
_ORDERED = 18  # the first nodes, at which sites are read
_MOST_PANELS, _PANELS_EACH = 18_000, 60  # of all the points together, and more for each
_BLOCK = 1500  # panels that are evaluated at once
_SHORTEST = 1e-10  # a panel this short may hold kinks
_NOISY, _UNDERFLOW = 1e-7, 1e-285
NEAR_END = 25.0
"""Within exp(−25) of a finite end, an integrand may be mostly rounding."""


class Panels(NamedTuple):
    point: Tensor
    start: Tensor
    width: Tensor


def quadrature(integrand: Sampler, rows: int, panels: int, device: torch.device) -> tuple[Jet, Jet]:
    """The integral over [0, 1], and its uncertainty, as `refine` gives them."""
    edges = torch.linspace(0, 1, panels + 1, dtype=torch.float64, device=device)
    edges = edges + 0.137 * edges * (1 - edges)  # uneven, so that no simple number is an edge
    point = torch.arange(rows, device=device).repeat_interleave(panels)
    return refine(integrand, rows, Panels(point, edges[:-1].repeat(rows), edges.diff().repeat(rows)), 1e-11)


def refine(
    integrand: Sampler, rows: int, panels: Panels, tolerance: float, nearness: Callable[[Tensor], Tensor] | None = None
) -> tuple[Jet, Jet]:
    """The integral over each point's panels, which are cut until two rules agree and its features are resolved.

    A point gets no value if that takes too many panels, or if the integrand has a pole. The second result is the
    uncertainty from panels with a kink or a jump. `nearness` is minus the logarithm of the distance to a singular end.
    """
    point, start, width = panels
    earlier, failed = torch.full_like(width, torch.inf), torch.zeros(rows, dtype=torch.bool, device=width.device)
    total, settled, nearest = None, width.new_zeros(rows), features.Nearest(rows, kinks=nearness is None)
    within = float(start.min()), float((start + width).max())
    while len(point):
        near = nearness(start + width / 2) if nearness else torch.zeros_like(width)
        blocks = zip(*(part.split(_BLOCK) for part in (point, start, width, near > NEAR_END)), strict=True)
        jets, measures = zip(*(_panels(integrand, nearest, within, *block) for block in blocks), strict=True)
        sums = torch.cat([jet.coefficients for jet in jets], 1)
        error, size, *parts = map(torch.cat, zip(*measures, strict=True))
        found, scale = features.Bends(*parts), settled.index_add(0, point, size)[point]
        short = width < _SHORTEST
        # Where cutting no longer helps, what is left is the integrand's own rounding.
        stalled = (error <= (1e-13 * near.exp()).clamp(min=_NOISY) * size) & (error > earlier / 4)
        agreed = (error <= tolerance * scale + _UNDERFLOW) | stalled | (short & (size <= _NOISY * scale))
        done = agreed & (found.smooth <= 1) & (short | (found.edges <= 1))
        failed[point[~(error + found.smooth).isfinite() | (~done & (width < _SHORTEST / 1000))]] = True
        total = total or Jet(sums.new_zeros(len(sums), 2 * rows, *sums.shape[2:]), jets[0].basis)
        share = torch.where(short, 0.1, (stalled * error / size).nan_to_num(0.0))[done]
        total.coefficients.index_add_(1, point[done], sums[:, done])
        total.coefficients.index_add_(
            1, point[done] + rows, (sums[:, done].abs().movedim(1, -1) * share).movedim(-1, 1)
        )
        settled.index_add_(0, point[done], size[done])
        left = ~done & ~failed[point]
        counts, order = point[left].bincount(found.waves[left].clamp(min=2), minlength=rows).sort()
        failed[order[counts.cumsum(0) > _MOST_PANELS + _PANELS_EACH * rows]] = True
        left &= ~failed[point]
        cuts = _cuts(found.low[left], found.high[left], width[left])
        piece, kept = (cuts.diff() > 0).nonzero().T
        parent = left.nonzero()[:, 0][piece]
        point, earlier = point[parent], error[parent]
        start, width = start[parent] + width[parent] * cuts[piece, kept], width[parent] * cuts.diff()[piece, kept]
    assert total is not None
    nearest.report()
    value, doubt = (Jet(part, total.basis) for part in total.coefficients.chunk(2, 1))
    return void(value, failed), doubt


def _cuts(low: Tensor, high: Tensor, width: Tensor) -> Tensor:
    """Where to cut panels, as shares: around a feature between `low` and `high` and halfway to it, or else in halves."""
    middle, reach = (low + high) / 2, ((high - low) / 2).maximum(_SHORTEST / 20 / width)
    halves = (width < _SHORTEST) | (reach >= 0.5)
    low, high = (torch.where(halves, 0.5, middle + side * reach).clamp(0, 1) for side in (-1, 1))
    beside = torch.where(halves, 0.5, torch.where(middle > 0.5, 0.7 * low, 0.3 + 0.7 * high))
    return torch.stack([torch.zeros_like(low), low, high, beside, torch.ones_like(low)], 1).sort().values


def _panels(
    integrand: Sampler, nearest: features.Nearest, within: tuple[float, float],
    point: Tensor, start: Tensor, width: Tensor, rounded: Tensor,
) -> tuple[Jet, list[Tensor]]:  # fmt: skip
    """For each panel: the integral, its error, the integral of the magnitude, and the parts of its `features.Bends`."""
    nodes, weights = _NODES.to(width.device), _WEIGHTS.to(width.device)
    values, sites = sample(integrand, start + width * nodes[:, None], point)
    sites = [site._replace(argument=site.argument[:_ORDERED]) for site in sites]
    found = features.bends(sites, nodes[:_ORDERED], width, rounded)
    nearest.add(sites, point)
    if (crossed := (width < _SHORTEST) & found.moving).any():
        shares = width.new_tensor([-features.REACH, -0.1, 1.1, features.REACH])
        around = sample(integrand, (start[crossed] + width[crossed] * shares[:, None]).clamp(*within), point[crossed])[
            0
        ]
        jets = [Jet(part, around.basis) for part in around.coefficients.unbind(1)]
        features.refuse_jumps(jets, features.REACH, crossed[crossed])
    c = values.coefficients.movedim(1, -1).index_fill(-1, torch.tensor([0, _ORDERED - 1], device=width.device), 0.0)
    scaled = width.reshape(-1, *[1] * (c.ndim - 3))
    fine, coarse, size = (scaled * (part @ weights[rule]) for rule, part in ((0, c), (1, c), (0, c.abs())))
    error, magnitude = largest((fine - coarse).transpose(0, 1)), largest(size.transpose(0, 1))
    return Jet(fine, values.basis), [error, magnitude, *found]


def sample(function: Sampler, places: Tensor, point: Tensor) -> tuple[Jet, list[Site]]:
    """The function at places of shape (samples, points). Its values and its sites have those two axes for their rows."""
    with features.sampling() as every:
        values = function(places.flatten(), point.repeat(len(places)))
    sites = [
        s._replace(argument=s.argument.unflatten(0, places.shape)) for s in every if len(s.argument) == places.numel()
    ]
    return Jet(by_sample(values, *places.shape), values.basis), sites


def observed_order(errors: list[Tensor]) -> Tensor:
    """The order of convergence to the nearest half, from errors at doubling numbers of steps. NaN unless it settles."""
    *_, a, b, c = errors
    before, last = torch.log2(a / b), torch.log2(b / c)
    nearest = (2 * last).round() / 2 + 0.0
    approaching = ((before - nearest).abs() < 0.2) | ((before - last) * (last - nearest) > 0)
    settled = ((last - nearest).abs() < 0.2) & approaching
    return torch.where(settled & (c > 1e-9), nearest, torch.nan)


def by_sample(values: Jet, samples: int, rows: int) -> Tensor:
    """The coefficients, with the axis of the rows split into samples and points."""
    c = values.coefficients
    return c.expand(len(c), samples * rows, *values.shape).reshape(len(c), samples, rows, *values.shape)
