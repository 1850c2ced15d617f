"""The rounding that stored weights carry, as a disturbance of their values."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .rules import each, tensors_in

STORED_AS = "_egregium_stored_as"
"""The attribute in which a float64 copy of a module keeps the types that its weights had."""

_NARROW = (torch.bfloat16, torch.float16, torch.float32)
_COMPUTED = 12 * torch.finfo(torch.float32).eps  # what a factorisation or a normalisation in float32 adds


def disturbed(weights: Tensor, seed: int, types: Collection[torch.dtype] = ()) -> Tensor:
    """Each weight moved by up to the precision of its type, or of the `types` that it may have been widened from.

    Weights in float64 count as float32 if they all fit in that, unless they are all short decimals.
    """
    values = weights.double()
    stored = next((own for own in _NARROW if own is weights.dtype or own in types), None)
    if not values.numel() or (
        stored is None and ((values.frexp().mantissa * 2**24).frac().any() or not (values * 10_000).frac().any())
    ):
        return weights
    position = torch.arange(1, values.numel() + 1, dtype=torch.float64, device=values.device).reshape(values.shape)
    noise = torch.sin((position * (seed + 0.618) + 1000 * values) * 9973)
    size = values.abs()
    # A computed entry is only as accurate as the largest of its row and of its column.
    beside = reduce(
        torch.minimum, (size.amax(axis, keepdim=True) for axis in range(size.ndim) if size.shape[axis] > 1), size.max()
    )
    return values + noise * (torch.finfo(stored or torch.float32).eps * size + _COMPUTED * beside * (size > 0))


def with_disturbed_weights(function: Callable[..., Tensor], seed: int) -> Callable[..., Tensor]:
    """A module's parameters and buffers are disturbed, and so is each constant that it, or a function, has in float32."""
    if isinstance(function, torch.nn.Module):
        function = copy.deepcopy(function)
        for tensor in (*function.parameters(), *function.buffers()):
            if tensor.is_floating_point():
                tensor.data = disturbed(tensor.data, seed, vars(function).get(STORED_AS, ()))

    def wrapped(*inputs: Tensor) -> Tensor:
        with _Constants(seed, kept):
            return function(*inputs)

    kept: dict[Tensor, Tensor] = {}
    return wrapped


class _Constants(TorchFunctionMode):
    """Disturbs operands of a narrow type, the parameters of modules that a function holds, and what is made from numbers."""

    def __init__(self, seed: int, parameters: dict[Tensor, Tensor]) -> None:
        super().__init__()
        self._seed, self._parameters = seed, parameters

    def _operand(self, value: Any) -> Any:
        if isinstance(value, torch.nn.Parameter):
            if value not in self._parameters:
                self._parameters[value] = disturbed(value.detach(), self._seed)
            return self._parameters[value]
        return disturbed(value, self._seed) if type(value) is Tensor and value.dtype in _NARROW else value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = {key: each(self._operand, value) for key, value in (kwargs or {}).items()}
        result = func(*[each(self._operand, arg) for arg in args], **options)
        made = func in (torch.tensor, torch.as_tensor, torch.linspace, torch.logspace, torch.arange, torch.full)
        if made and result.is_floating_point() and not tensors_in(args):
            return disturbed(result, self._seed)
        return result
