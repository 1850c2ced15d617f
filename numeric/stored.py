"""The rounding that stored weights carry, as a disturbance of their values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .rules import each, tensors_in

_BITS = (8, 11, 24)  # in a mantissa of bfloat16, float16 and float32
_COMPUTED = 8 * torch.finfo(torch.float32).eps  # what a factorisation or a normalisation in float32 adds


def disturbed(weights: Tensor, seed: int, least_bits: int = 0) -> Tensor:
    """Each weight moved by about the precision of the shortest format that holds them all. Short decimals are exact."""
    values = weights.detach().double()
    mantissas = values.frexp().mantissa
    bits = next((n for n in _BITS if n >= least_bits and not (mantissas * 2**n).frac().any()), None)
    if bits is None:
        return weights
    position = torch.arange(1, values.numel() + 1, dtype=torch.float64, device=values.device).reshape(values.shape)
    signs = torch.sin((position * (seed + 0.618) + 1000 * values) * 9973).sign() * (values * 10_000 % 1 != 0)
    return values * (1 + signs * (2.0 ** (1 - bits) + _COMPUTED))


def with_disturbed_weights(function: Callable[..., Tensor], seed: int) -> Callable[..., Tensor]:
    def wrapped(*inputs: Tensor) -> Tensor:
        with _Disturbance(inputs, seed):
            return function(*inputs)

    return wrapped


class _Disturbance(TorchFunctionMode):
    """A weight is any tensor that is neither an input nor the result of arithmetic."""

    def __init__(self, inputs: tuple[Tensor, ...], seed: int) -> None:
        super().__init__()
        self._seed, self._computed = seed, {id(tensor): tensor for tensor in inputs}

    def _operand(self, value: Any) -> Any:
        stored = type(value) in (Tensor, torch.nn.Parameter) and id(value) not in self._computed
        return disturbed(value, self._seed) if stored and value.is_floating_point() else value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = {key: each(self._operand, value) for key, value in (kwargs or {}).items()}
        result = func(*[each(self._operand, arg) for arg in args], **options)
        if func is not torch.tensor:
            self._computed.update({id(tensor): tensor for tensor in tensors_in([result])})
        return result
