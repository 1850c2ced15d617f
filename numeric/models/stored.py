"""Perturbing stored weights by their own rounding error, to see how much of a gap that rounding explains."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection
from functools import reduce

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..torch_internals import Args, Function, Kwargs, Operand, instances, map_items

STORED_AS = "_egregium_stored_as"
"""The attribute in which a float64 copy of a module keeps the types that its weights had."""

NARROW_TYPES = (torch.bfloat16, torch.float16, torch.float32)  # the least precise first
_COMPUTATION_ERROR = 12 * torch.finfo(torch.float32).eps  # what a factorisation or a normalisation in float32 adds


def disturbed(weights: Tensor, seed: int, types: Collection[torch.dtype] = ()) -> Tensor:
    """Each weight moved by up to the precision of its type, or of the `types` that it may have been widened from.

    Weights in float64 count as float32 if they all fit in that, unless they are all short decimals.
    """
    values = weights.double()
    stored = next((dtype for dtype in NARROW_TYPES if dtype is weights.dtype or dtype in types), None)
    exact = stored is None and ((values.frexp().mantissa * 2**24).frac().any() or not (values * 10_000).frac().any())
    if exact or not values.numel():
        return weights
    position = torch.arange(1, values.numel() + 1, dtype=torch.float64, device=values.device).reshape(values.shape)
    noise = torch.sin((position * (seed + 0.618) + 1000 * values) * 9973)
    size = values.abs()
    # A computed entry is only as accurate as the largest of its row and of its column.
    largest = (size.amax(axis, keepdim=True) for axis in range(size.ndim) if size.shape[axis] > 1)
    beside = reduce(torch.minimum, largest, size.max())
    return values + noise * (torch.finfo(stored or torch.float32).eps * size + _COMPUTATION_ERROR * beside * (size > 0))


def with_disturbed_weights(function: Callable[..., Tensor], seed: int) -> Callable[..., Tensor]:
    """A module's parameters and buffers are disturbed, and so is each constant that it, or a function, has in float32."""
    if isinstance(function, torch.nn.Module):
        function = copy.deepcopy(function)
        for tensor in (*function.parameters(), *function.buffers()):
            if tensor.is_floating_point():
                tensor.data = disturbed(tensor.data, seed, vars(function).get(STORED_AS, ()))

    kept: dict[Tensor, Tensor] = {}

    def wrapped(*inputs: Tensor) -> Tensor:
        with _DisturbConstants(seed, kept):
            return function(*inputs)

    return wrapped


class _DisturbConstants(TorchFunctionMode):
    """Disturbs operands of a narrow type, the parameters of modules that a function holds, and what is made from numbers."""

    def __init__(self, seed: int, parameters: dict[Tensor, Tensor]) -> None:
        super().__init__()
        self._seed, self._parameters = seed, parameters

    def _operand(self, value: Operand) -> Operand:
        if isinstance(value, torch.nn.Parameter):
            if value not in self._parameters:
                self._parameters[value] = disturbed(value.detach(), self._seed)
            return self._parameters[value]
        return disturbed(value, self._seed) if type(value) is Tensor and value.dtype in NARROW_TYPES else value

    def __torch_function__(self, func: Function, _: object, args: Args = (), kwargs: Kwargs | None = None) -> Operand:
        options = {key: map_items(self._operand, value) for key, value in (kwargs or {}).items()}
        result = func(*[map_items(self._operand, arg) for arg in args], **options)
        made = func in (torch.tensor, torch.as_tensor, torch.linspace, torch.logspace, torch.arange, torch.full)
        if made and result.is_floating_point() and not instances(Tensor, args):
            return disturbed(result, self._seed)
        return result
