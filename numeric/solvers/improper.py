"""Integrals with an infinite or a singular end.

The interval is mapped onto the line of v, so that a power at an end becomes an exponential in v. One scan from v = −700
to 700 shows whether both tails decay, and which part of the line holds the mass and the features.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from ..jets.sites import Site, Zone
from ..jets.taylor import Jet, void
from . import features
from .calculus import NEAR_END, Panels, Sampler, refine, sample

_HALF = [1, 2, 3, 4.5, 6, 8, 10, 12.5, 15, 18, 21, 24, 27, 30, 33, 37, 43, 52, 64, 80, *range(100, 701, 25)]
_GRID = torch.tensor([*(-v for v in reversed(_HALF)), 0, *_HALF], dtype=torch.float64)
_EDGES = _GRID[torch.isin(_GRID.abs(), torch.tensor([0, 1, 2, 3, 6, 10, 15, 24, 33, 52, 100, 200, 400, 700.0]))]
_TOLERANCE, NEGLIGIBLE = 1e-9, 1e-14
_UNDERFLOWS = 40  # beyond this v, a zero says nothing
_RESTLESS, _FADED = 4, 60  # the turns of an argument that oscillates; and one of exp that leaves nothing


def place(v: Tensor, start: Jet | None, end: Jet | None) -> tuple[Jet | None, Jet, Jet]:
    """The nearer finite end, the offset of x from it, and dx/dv. An end that is None is infinite."""
    if start and end:
        share, is_late = (-v.abs()).sigmoid(), Jet.constant((v > 0).double())
        offset = (end - start) * Jet.constant(share.where(v <= 0, -share))
        return start * (1 - is_late) + end * is_late, offset, (end - start) * Jet.constant(share * (1 - share))
    if start:
        return start, Jet.constant(v.exp()), Jet.constant(v.exp())
    if end:
        return end, Jet.constant(-(-v).exp()), Jet.constant((-v).exp())
    return None, Jet.constant(v.sinh()), Jet.constant(v.cosh())


def integral(
    integrand: Sampler, rows: int, infinite: tuple[bool, bool], variant: int, device: torch.device
) -> tuple[Jet, Jet]:
    """The integral over all v, and its uncertainty. Each `variant` takes other samples."""
    shift = 0.137 + 0.031 * (variant % 11)
    grid, everyone = _GRID.to(device) + shift, torch.arange(rows, device=device)

    def nearness(v: Tensor) -> Tensor:
        return v.clamp(min=0) * (not infinite[1]) - v.clamp(max=0) * (not infinite[0])

    values, sites = sample(integrand, grid[:, None].expand(-1, rows), everyone)
    c = values.coefficients.movedim(0, 2)
    g = c.flatten(2)
    size, index = g.abs().amax(2), torch.arange(len(grid), device=device)[:, None]
    valid = size.isfinite() & ((size > 0) | (grid.abs() < _UNDERFLOWS)[:, None])
    size = size.where(valid, 0.0)
    peak, top = size.max(0)
    top = top.where(peak > 0, len(_HALF))
    first = index.where(~valid & (index <= top), -1).amax(0) + 1
    last = index.where(~valid & (index >= top), len(grid)).amin(0) - 1
    outward = torch.where(grid > 0, infinite[1], infinite[0])
    featured, failed = survey(sites, size, nearness(grid) > NEAR_END, outward)
    wanted = featured | (size > NEGLIGIBLE * peak) | (index == top)
    low, high = index.where(wanted, len(grid)).amin(0), index.where(wanted, -1).amax(0)
    failed |= (low < first) | (high > last) | (last - first < 4)
    if values.basis.order:  # nothing shows that the integrals at nearby points are small too
        failed |= peak == 0
    low, high = (low - 1).maximum(first), (high + 1).minimum(last)
    rest, doubt = torch.zeros_like(g[0]), NEGLIGIBLE / 10 * g.abs().where(valid[..., None], 0.0).amax(0)
    for end, cut, inward in ((first, low, 1), (last, high, -1)):
        picks = (end + inward * torch.arange(4, device=device)[:, None]).clamp(0, len(grid) - 1)
        beyond, error, decays = _tail(g[picks, everyone], grid[picks], peak)
        rest, doubt, failed = rest + beyond * (cut == end)[:, None], doubt + error, failed | ~decays
    cuts = (_EDGES.to(device) + shift).clamp(*(grid[k.clamp(0, len(grid) - 1)][:, None] for k in (low, high)))
    point, k = ((cuts.diff() > 0) & ~failed[:, None]).nonzero().T
    more, unsure = (Jet(part.view_as(c[0]).movedim(1, 0), values.basis) for part in (rest, doubt))
    if not len(point):
        return void(more, failed), unsure
    total, rough = refine(integrand, rows, Panels(point, cuts[point, k], cuts.diff()[point, k]), _TOLERANCE, nearness)
    return void(total + more, failed), rough + unsure


def _tail(g: Tensor, v: Tensor, peak: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The integral beyond the first of four samples, its error, and whether the samples decay enough to tell.

    They must be negligible and falling, or else fall at a steady exponential rate.
    """
    size = g.abs().amax(2)
    is_small = (size[0] <= NEGLIGIBLE * peak) & (size[0] <= size[3] / 2)
    counts = ~is_small[:, None] & (g[0].abs() > NEGLIGIBLE * size[0, :, None])
    rates = (g[1:] / g[:-1]).log() / v.diff(dim=0).abs()[..., None]
    steady = (rates[0] > 1e-5) & ((rates[1:] - rates[0]).abs().amax(0) < 0.02 * rates[0])
    beyond = (g[0] / rates[0]).where(counts, 0.0)
    drift = (rates[1] / rates[0] - 1).abs() * (3 + 1 / (rates[0] * (v[1] - v[0]).abs()[:, None]))
    return beyond, (beyond.abs() * drift).where(counts, 0.0), is_small | (steady | ~counts).all(1)


def survey(sites: Sequence[Site], like: Tensor, rounded: Tensor, outward: Tensor) -> tuple[Tensor, Tensor]:
    """The samples of a scan that lie beside a feature, and the points at which it passes a pole or leaves a domain.

    A feature is where an argument dips or changes sign. One that does so again and again counts, on the way `outward`
    to infinity, until some exponential has faded. At `rounded` samples only ramps count.
    """
    featured, faded = (torch.zeros_like(like, dtype=torch.bool) for _ in range(2))
    restless, broken = (torch.zeros_like(like[0], dtype=torch.bool) for _ in range(2))
    for zone, u, _ in features.by_zone([site for site in sites if site.zone is not Zone.WAVE]):
        u = u if zone is Zone.RAMP else u.masked_fill(rounded[:, None, None], torch.nan)
        flips, size = u[1:].sign() * u[:-1].sign() < 0, u.abs()
        turns = torch.zeros_like(u, dtype=torch.bool)
        turns[1:-1] = size[1:-1] < (1 - 1e-12) * size[:-2].minimum(size[2:])
        turns[1:] |= flips
        turns[:-1] |= flips
        steady = turns.sum(0) <= 2 * _RESTLESS
        featured, restless = featured | (turns & steady).any(2), restless | ~steady.all(1)
        if zone is Zone.RAMP:
            faded |= (~(u > -_FADED) & steady).any(2)
        elif zone in (Zone.POLE, Zone.ROOT):
            broken |= flips.any(2).any(0)
    return featured | (restless & ~faded & outward[:, None]), broken
