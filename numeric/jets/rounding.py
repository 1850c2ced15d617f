"""Error estimates by repeating a computation with noise where it rounds."""

from __future__ import annotations

import copy
from collections.abc import Callable

import torch

from .taylor import Jet

ROUNDING = 2.0**-49  # sixteen times float64's own
_UNDERFLOW = 1e-290


class Noise:
    """Perturbs each coefficient on its own, so that cancellation and ill-conditioning amplify the noise as they do rounding."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self._generator = torch.Generator(device).manual_seed(seed % 2**63)
        self._floor = _UNDERFLOW

    def without_underflow(self) -> Noise:
        """The same source of noise, which leaves zero as it is. An infinite interval would magnify any floor."""
        other = copy.copy(self)
        other._floor = 0.0
        return other

    def __call__(self, jet: Jet, relative: float = ROUNDING, absolute: float | None = None) -> Jet:
        c, absolute = jet.coefficients, self._floor if absolute is None else absolute
        draw = torch.empty(c.shape, dtype=c.dtype, device=c.device).uniform_(-1, 1, generator=self._generator)
        return Jet(c.addcmul(draw, c.abs().mul_(relative).add_(absolute)), jet.basis)

    def frozen(self, function: Callable[..., Jet]) -> Callable[..., Jet]:
        """The function with the same noise in each call, so that it stays smooth and a solver does not chase the noise."""
        state = self._generator.get_state()

        def repeated(*arguments: Jet) -> Jet:
            self._generator.set_state(state)
            return function(*arguments)

        return repeated
