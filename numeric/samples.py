"""The evaluations of a field, within one step of a solver, from which its features are judged."""

from __future__ import annotations

import torch
from torch import Tensor

from . import features
from .jets import Jet

_SPACING, _END = 0.2, 0.99  # as shares of a step


class StepSamples:
    """Those at both ends of the current step, and a few that are spread between them."""

    def __init__(self) -> None:
        self.taken: list[features.Sample] = []
        self.rates: list[Jet] = []
        self._shares: list[float] = []
        self._start = self._length = 0.0

    def begin(self, start: float, length: float) -> None:
        """A step starts with the last one's final sample or, if that step was rejected, with its first."""
        kept = slice(-1, None) if self._length and start != self._start else slice(1)
        self.taken, self.rates, self._shares = self.taken[kept], self.rates[kept], [0.0]
        self._start, self._length = start, length

    def _share(self, time: float) -> float:
        return abs(time - self._start) / self._length if self._length else 0.0

    def wants(self, time: float) -> bool:
        share = self._share(time)
        return not self.taken or share >= self._shares[-1] + _SPACING or self._shares[-1] < _END <= share

    def add(self, time: float, sample: features.Sample, rate: Jet) -> None:
        self.taken.append(sample)
        self.rates.append(rate)
        self._shares.append(self._share(time))

    def excess(self, like: Tensor) -> features.Excess:
        """Evaluations with different sites took different branches of the field's code, and have a jump between them."""
        lists = [sample.sites for sample in self.taken]
        rows = list(zip(*lists, strict=False))
        if len({tuple((zone, u.shape[1]) for zone, u in sites) for sites in lists}) > 1 or any(
            len({len(u) for _, u in row} - {1}) > 1 for row in rows
        ):
            return features.Excess(*(torch.full_like(like, value) for value in (0, 0, 2)))
        sites = [(row[0][0], torch.stack(torch.broadcast_tensors(*(u for _, u in row)))) for row in rows]
        return features.excess(sites, like, like.new_tensor(self._shares))
