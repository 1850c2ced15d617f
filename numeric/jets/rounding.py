"""Error estimates by repeating a computation with noise where it rounds."""

from __future__ import annotations

import copy
from collections.abc import Callable

import torch
from torch import Tensor

from .taylor import Jet

ROUNDING = 2.0**-49  # sixteen times float64's own
_UNDERFLOW = 1e-290
_LARGEST_KEPT = 2**18
_Kept = dict[int, tuple[tuple[torch.Size, float, float], Tensor, Tensor]]


class _Draws:
    """Random factors near 1 and offsets near 0. A draw depends only on the seed and on the `count` of those before it."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self._seed, self._generator, self.count = seed, torch.Generator(device), 0
        self.kept: _Kept | None = None  # by their count, while a frozen function runs

    def __call__(self, like: Tensor, relative: float, absolute: float) -> tuple[Tensor, Tensor]:
        self.count += 1
        kind, found = (like.shape, relative, absolute), self.kept.get(self.count) if self.kept else None
        if found is None or found[0] != kind:
            self._generator.manual_seed((1_000_003 * self._seed + self.count) % 2**63)
            draws = like.new_empty(2, *like.shape, dtype=torch.float32).uniform_(-1, 1, generator=self._generator)
            factor, offset = draws.to(like.dtype).unbind()
            found = kind, factor.mul_(relative).add_(1), offset.mul_(absolute)
            if self.kept is not None and like.numel() <= _LARGEST_KEPT:
                self.kept[self.count] = found
        return found[1:]


class Noise:
    """Perturbs each coefficient on its own, so that cancellation and ill-conditioning amplify the noise as they do rounding."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self._draws, self._floor = _Draws(seed, device), _UNDERFLOW

    def without_underflow(self) -> Noise:
        """The same source of noise, which leaves zero as it is. An infinite interval would magnify any floor."""
        other = copy.copy(self)
        other._floor = 0.0
        return other

    def __call__(self, jet: Jet, relative: float = ROUNDING, absolute: float | None = None) -> Jet:
        factor, offset = self._draws(jet.coefficients, relative, self._floor if absolute is None else absolute)
        return Jet(offset.addcmul(jet.coefficients, factor), jet.basis)

    def frozen(self, function: Callable[..., Jet]) -> Callable[..., Jet]:
        """The function with the same noise in each call, so that it stays smooth and a solver does not chase the noise."""
        draws = self._draws
        count, kept = draws.count, _Kept() if draws.kept is None else draws.kept

        def repeated(*arguments: Jet) -> Jet:
            outer, draws.count, draws.kept = draws.kept, count, kept
            try:
                return function(*arguments)
            finally:
                draws.kept = outer

        return repeated
