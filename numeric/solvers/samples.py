"""The evaluations of a field, within one step of a solver, from which its features are judged."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from . import features
from .features import Site

_SPACING, _END = 0.2, 0.99  # as shares of a step


class Sample(NamedTuple):
    time: Tensor
    state: Tensor
    rate: Tensor
    sites: list[Site]


class StepSamples:
    """Those at both ends of the current step, and a few that are spread between them."""

    def __init__(self) -> None:
        self.taken: list[Sample] = []
        self._shares: list[float] = []
        self._start = self._length = 0.0

    def begin(self, start: float, length: float) -> None:
        """A step starts with the last one's final sample or, if that step was rejected, with its first."""
        self.taken = self.taken[-1:] if self._length and start != self._start else self.taken[:1]
        self._start, self._length, self._shares = start, length, [0.0]

    def _share(self, time: float) -> float:
        return abs(time - self._start) / self._length if self._length else 0.0

    def wants(self, time: float) -> bool:
        share = self._share(time)
        return not self.taken or share >= self._shares[-1] + _SPACING or self._shares[-1] < _END <= share

    def add(self, time: float, sample: Sample) -> None:
        self.taken.append(sample)
        self._shares.append(self._share(time))

    def excess(self, like: Tensor) -> features.Excess:
        """Evaluations with different sites took different branches of the field's code, and have a jump between them."""
        lists = [sample.sites for sample in self.taken]
        if len(lists) < 2:  # the step is below the spacing of floats
            lists = [[], []]
        rows = list(zip(*lists, strict=False))
        if len({tuple((site.zone, site.argument.shape[1]) for site in sites) for sites in lists}) > 1 or any(
            len({len(site.argument) for site in row} - {1}) > 1 for row in rows
        ):
            moving = any(site.moving for sites in lists for site in sites)
            return features.Excess(*(torch.full_like(like, value) for value in (0, 0, 2, moving)))
        sites = [
            Site(
                row[0].zone,
                torch.stack(torch.broadcast_tensors(*(s.argument for s in row))),
                any(s.moving for s in row),
            )
            for row in rows
        ]
        return features.excess(sites, like, like.new_tensor(self._shares))
