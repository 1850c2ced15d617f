"""Integrals and limits of jets."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from scipy.special import roots_legendre
from torch import Tensor

from ..jets.taylor import Jet, largest, void
from . import features

Sampler = Callable[[Tensor, Tensor], Jet]
"""From M numbers and the points that they belong to, a jet with M rows."""


def _rules() -> tuple[Tensor, Tensor]:
    """The nodes of two Gauss rules on [0, 1] with both ends, in order, and each rule's weights on them."""
    parts = [torch.from_numpy(np.array(roots_legendre(count))) for count in (16, 10)]
    nodes = torch.cat([*((part[0] + 1) / 2 for part in parts), torch.tensor([0.0, 1.0])])
    weights = torch.nn.functional.pad(torch.block_diag(*(part[1] / 2 for part in parts)), (0, 2))
    return nodes[nodes.argsort()], weights[:, nodes.argsort()]


_NODES, _WEIGHTS = _rules()
_MOST_GROWTH = 3000  # the limit on the panels of all the points together, over the number that one point starts with
_BLOCK = 1500  # panels that are evaluated at once
_SHORTEST = 1e-10  # a panel this short may hold kinks
_TOLERANCE, _NOISY, _UNDERFLOW = 1e-11, 1e-7, 1e-285


def quadrature(integrand: Sampler, rows: int, panels: int, device: torch.device) -> tuple[Jet, Jet]:
    """The integral over [0, 1], by halving each point's panels until two rules agree and its features are resolved.

    A point gets no value if that takes too many panels, or if the integrand has a pole.
    The second result is the part that came from panels with a kink or a jump, which is uncertain by about itself.
    """
    edges = torch.linspace(0, 1, panels + 1, dtype=torch.float64, device=device)
    edges = edges + 0.137 * edges * (1 - edges)  # uneven, so that no simple number is an edge
    point = torch.arange(rows, device=device).repeat_interleave(panels)
    start, width = edges[:-1].repeat(rows), edges.diff().repeat(rows)
    earlier, failed = torch.full_like(width, torch.inf), torch.zeros(rows, dtype=torch.bool, device=device)
    total, settled, nested = None, edges.new_zeros(rows), features.is_inside()
    while len(point):
        blocks = zip(point.split(_BLOCK), start.split(_BLOCK), width.split(_BLOCK), strict=True)
        jets, measures = zip(*(_panels(integrand, *block) for block in blocks), strict=True)
        sums = torch.cat([jet.coefficients for jet in jets], 1)
        error, size, *parts = map(torch.cat, zip(*measures, strict=True))
        found, scale = features.Excess(*parts), settled.index_add(0, point, size)[point]
        # Where halving no longer helps, what is left is the integrand's own rounding.
        agreed = (error <= _TOLERANCE * scale + _UNDERFLOW) | ((error <= _NOISY * size) & (error > earlier / 4))
        done = agreed & (found.smooth <= 1) & ((width < _SHORTEST) | ((found.edges <= 1) & (found.crossings == 0)))
        # An outer rule sees none of these sites, and the feature may be as narrow in its variable.
        missed = agreed & found.has_narrow_feature & nested
        failed[point[~error.isfinite() | (~done & (width < _SHORTEST / 1000)) | missed]] = True
        total = total or Jet(sums.new_zeros(len(sums), 2 * rows, *sums.shape[2:]), jets[0].basis)
        total.coefficients.index_add_(1, (point + rows * (width < _SHORTEST))[done], sums[:, done])
        settled.index_add_(0, point[done], size[done])
        counts, order = point[~done & ~failed[point]].bincount(minlength=rows).sort()
        failed[order[2 * counts.cumsum(0) > panels * max(_MOST_GROWTH, 4 * rows)]] = True
        point, start, width, earlier = (t[~done & ~failed[point]] for t in (point, start, width / 2, error))
        start = torch.cat([start, start + width])
        point, width, earlier = point.repeat(2), width.repeat(2), earlier.repeat(2)
    assert total is not None
    smooth, rough = (Jet(part, total.basis) for part in total.coefficients.chunk(2, 1))
    return void(smooth + rough, failed), rough


def _panels(integrand: Sampler, point: Tensor, start: Tensor, width: Tensor) -> tuple[Jet, list[Tensor]]:
    """For each panel: the integral, its error, the integral of the magnitude, and the parts of its `features.Excess`."""
    nodes, weights = _NODES.to(width.device), _WEIGHTS.to(width.device)
    with features.sampling() as every:
        values = integrand((start + width * nodes[:, None]).flatten(), point.repeat(len(nodes)))
    sites = [site for site in every if len(site.argument) == len(nodes) * len(point)]
    found = features.excess([s._replace(argument=s.argument.unflatten(0, (len(nodes), -1))) for s in sites], width)
    if (crossed := (width < _SHORTEST) & (found.moving > 0)).any():
        shares = width.new_tensor([-features.REACH, -0.1, 1.1, features.REACH])
        places = start[crossed] + width[crossed] * shares[:, None]
        with features.sampling(False):
            around = integrand(places.clamp(0, 1).flatten(), point[crossed].repeat(4))
        jets = [Jet(part, around.basis) for part in _by_sample(around, 4, places.shape[1]).unbind(1)]
        features.refuse_jumps(jets, features.REACH, crossed[crossed])
    c = _by_sample(values, len(nodes), len(point))[:, 1:-1]
    fine, coarse, size = (
        torch.einsum("m,kmn...,n->kn...", weights[rule, 1:-1], part, width)
        for rule, part in ((0, c), (1, c), (0, c.abs()))
    )
    error, magnitude = largest((fine - coarse).transpose(0, 1)), largest(size.transpose(0, 1))
    return Jet(fine, values.basis), [error, magnitude, *found]


def extrapolate(nearby: Sampler, rows: int, reach: float, device: torch.device) -> Jet:
    """The limit as the offset goes to 0, by a polynomial through offsets up to `reach`. The two sides must agree."""
    offsets = reach / torch.arange(1, 9, dtype=torch.float64, device=device)
    others = ~torch.eye(len(offsets), dtype=torch.bool, device=device)
    weights = torch.where(others, offsets / (offsets - offsets[:, None]), 1.0).prod(1)
    point = torch.arange(rows, device=device).repeat(len(offsets))
    right, left = (
        Jet(torch.einsum("m,km...->k...", weights, _by_sample(values, len(offsets), rows)), values.basis)
        for values in (nearby(side * offsets.repeat_interleave(rows), point) for side in (1, -1))
    )
    gap = largest((right - left).value)
    return void((right + left) * 0.5, ~(gap <= 1e-6 * (1 + largest(right.value))))


def observed_order(errors: list[Tensor]) -> Tensor:
    """The order of convergence to the nearest half, from errors at doubling numbers of steps. NaN unless it settles."""
    *_, a, b, c = errors
    before, last = torch.log2(a / b), torch.log2(b / c)
    nearest = (2 * last).round() / 2 + 0.0
    approaching = ((before - nearest).abs() < 0.2) | ((before - last) * (last - nearest) > 0)
    settled = ((last - nearest).abs() < 0.2) & approaching
    return torch.where(settled & (c > 1e-9), nearest, torch.nan)


def _by_sample(values: Jet, samples: int, rows: int) -> Tensor:
    """The coefficients, with the axis of the rows split into samples and points."""
    c = values.coefficients
    return c.expand(len(c), samples * rows, *values.shape).reshape(len(c), samples, rows, *values.shape)
