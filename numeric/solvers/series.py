"""Infinite sums of jets."""

from __future__ import annotations

import torch
from torch import Tensor

from ..jets.taylor import Jet
from .calculus import Sampler, sample
from .improper import NEGLIGIBLE, survey

_COUNTS = (128, 2048, 32_768)  # of the terms that are added, in turn
_FAR = torch.tensor([2.0**k for k in (*range(4, 52), *range(52, 500, 32))], dtype=torch.float64)
_MOST_TERMS, _TOLERANCE = 1_000_000, 1e-8


def infinite_sum(term: Sampler, rows: int, absolute: bool, device: torch.device) -> tuple[Jet, Jet]:
    """The sum over 0, 1, 2, … and its uncertainty. NaN unless the terms die out, or fall steadily like a power."""
    far, point = _FAR.to(device), torch.arange(rows, device=device)
    values, sites = sample(term, far[:, None].expand(-1, rows), point)
    distant = values.coefficients.movedim(0, 2).flatten(2).abs().amax(2)
    featured = survey(sites, distant, far < 0, far > 0)[0]
    total = torch.full_like(values.coefficients[:, 0].movedim(0, 1), torch.nan).contiguous()
    doubt = torch.zeros_like(total)
    for count in _COUNTS:
        ready = point[~featured[far >= count][:, point].any(0)][: _MOST_TERMS // count]
        if len(ready):
            places = torch.arange(count, dtype=torch.float64, device=device)[:, None].expand(-1, len(ready))
            terms = sample(term, places, ready)[0].coefficients.movedim(0, 2).flatten(2)
            value, error, hopeless = _summed(terms, far[far >= count], distant[far >= count][:, ready], absolute)
            total.flatten(1)[ready], doubt.flatten(1)[ready] = value, error
            point = point[~torch.isin(point, ready[value.isfinite().all(1) | hopeless])]
    return Jet(total.movedim(1, 0), values.basis), Jet(doubt.movedim(1, 0), values.basis)


def _summed(terms: Tensor, far: Tensor, distant: Tensor, absolute: bool) -> tuple[Tensor, Tensor, Tensor]:
    """The sum, its error, and where more terms would not help. `distant` has the sizes of the terms at `far` places."""
    count, size = len(terms), terms.abs().amax(2)
    valid = size.isfinite().cumprod(0).bool()  # a factorial overflows long after its terms have died out
    size, known, index = size.where(valid, 0.0), valid.sum(0), torch.arange(count, device=far.device)[:, None]
    sums, least = terms.where(valid[..., None], 0.0).cumsum(0), NEGLIGIBLE * size.sum(0)
    powers = (distant[:-1] / distant[1:]).log() / far.log().diff()[:, None]
    is_seen = powers.isfinite() & (distant[1:] > 1e-280)
    slowest, fastest = powers.where(is_seen, torch.inf).amin(0), powers.where(is_seen, 0.0).amax(0)
    weighed = (distant * far[:, None]).nan_to_num(0.0)
    ended = (known > 32) & (size.where(index >= known - 16, 0.0).amax(0) <= least) & (weighed.amax(0) <= least)
    ended &= (weighed[-1] == 0) | (powers[-1] > 1.04)
    ended &= (known == count) | (least > 0)
    doubling = sums[[(count >> k) - 1 for k in range(count.bit_length() - 2, -1, -1)]]
    limit, error = _accelerated(doubling)
    error = error.maximum((limit - _accelerated(doubling[:-1])[0]).abs())  # a column can settle by chance
    signs = terms[count // 2 :].sign()
    alternates, keeps_sign = (((signs[1:] == side * signs[:-1]).all(0)).all(1) for side in (-1, 1))
    blocks = sums[[count // 4 - 1, count // 2 - 1, -1]].diff(dim=0).abs().amax(2)
    falls = (keeps_sign | alternates) & (slowest > 1.04) | (alternates & (slowest > 0.04) & (not absolute))
    settled = falls & (fastest < slowest + 0.3) & is_seen[0] & (blocks[1] <= 0.98 * blocks[0]) & (known == count)
    settled &= error.amax(1) <= _TOLERANCE * size.sum(0)
    value = sums[-1].where(ended[:, None], limit.where(settled[:, None], torch.nan))
    return value, error.where(~ended[:, None], least[:, None] / 10), known < count


def _accelerated(sums: Tensor) -> tuple[Tensor, Tensor]:
    """The limit of a sequence by Wynn's epsilon algorithm, from the column that has settled best, and its error."""
    before, column = torch.zeros_like(sums), sums
    limit, error = sums[-1], (sums[-1] - sums[-2]).abs()
    for k in range(1, len(sums)):
        earlier = limit
        before, column = column, before[1 : len(column)] + 1 / column.diff(dim=0)
        if k % 2 == 0:
            change = (column[-1] - (column[-2] if len(column) > 1 else earlier)).abs()
            limit, error = column[-1].where(change < error, limit), change.where(change < error, error)
    return limit, error
