"""Recognising a model that is a chain of affine layers and activations, which a compiled kernel can evaluate.

The model is called on a tracer, which records each layer and raises an exception at any other operation.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from ..jets.functions import SERIES
from ..kernels.activations import NAMES, Layer
from ..solvers.features import observe_function
from ..torch_internals import Args, Function, Kwargs, Operand, Placeholder

Chain = tuple[Layer, ...]
# The further arguments with which an activation is the one that the kernels compute.
_DEFAULTS: dict[str, list[Args]] = {"softplus": [(), (1, 20)], "silu": [(), (False,)], "gelu": [(), ("none",)]}


class _NotAChain(Exception):
    """The model did something to the tracer that is no layer."""


def chain_of(function: Function, point: Tensor) -> Chain | None:
    """The layers of a function of rows, given a row of shape (1, d) to take the shape and device from."""
    try:
        result = function(_Tracer((), point))
    except Exception:
        return None
    return result.layers if isinstance(result, _Tracer) and result.layers and not result.constants else None


def constant_chain_of(function: Function, point: Tensor, *before: Tensor) -> Chain | None:
    """The layers, if they do not depend on the arguments before the rows, such as the time."""
    placeholders = [Placeholder(part) for part in before]
    layers = chain_of(lambda row: function(*placeholders, row), point)
    return None if any(part.used for part in placeholders) else layers


def evaluate_chain(layers: Sequence[Layer], x: Tensor) -> Tensor:
    """The chain's values, without derivatives. It reports the sites of the activations."""
    for weight, bias, activation in layers:
        x = torch.addmm(bias, x, weight.T)
        if activation:
            observe_function(activation, x)
            x = SERIES[activation](x, 0)[0]
    return x


def as_function(layers: Sequence[Layer]) -> Function:
    """The torch function whose chain this is."""

    def function(x: Tensor) -> Tensor:
        for weight, bias, activation in layers:
            x = torch.nn.functional.linear(x, weight, bias)
            x = (
                getattr(torch if hasattr(torch, activation) else torch.nn.functional, activation)(x)
                if activation
                else x
            )
        return x

    return function


class _Slice:
    """A slice of the input that may lend its shape, as in ones_like(x[:, :1]) * t, and nothing else."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    @classmethod
    def __torch_function__(cls, func: Function, _: object, args: Args = (), kwargs: Kwargs | None = None) -> Tensor:
        if func not in (torch.ones_like, torch.zeros_like, torch.full_like):
            raise _NotAChain
        return func(args[0]._tensor, *args[1:], **(kwargs or {}))


class _Tracer:
    """Stands for one row after `layers`. `constants`, such as the time, were concatenated before and after it."""

    def __init__(self, layers: Chain, point: Tensor, constants: tuple[Tensor, Tensor] | None = None) -> None:
        self.layers, self.constants, self._point = layers, constants, point

    @property
    def shape(self) -> torch.Size:
        width = (self.layers[-1].bias if self.layers else self._point).shape[-1]
        return torch.Size([1, width + sum(map(len, self.constants)) if self.constants else width])

    def size(self, axis: int | None = None) -> torch.Size | int:
        return self.shape if axis is None else self.shape[axis]

    def __getitem__(self, index: Operand) -> _Slice:
        return _Slice(self._point.new_zeros(self.shape)[index])

    def __len__(self) -> int:
        return 1

    def __bool__(self) -> bool:
        raise _NotAChain

    __eq__ = __ne__ = __bool__  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    def __getattr__(self, name: str) -> object:
        if name in ("dtype", "device", "ndim", "new_ones", "new_zeros", "new_full"):
            return getattr(self._point, name)
        if name not in NAMES:
            raise AttributeError(name)
        return lambda: self._activated(name)

    def _activated(self, name: str) -> _Tracer:
        if self.constants or not self.layers or self.layers[-1].activation:
            raise _NotAChain
        return _Tracer((*self.layers[:-1], Layer(*self.layers[-1][:2], name)), self._point)

    def _affine(self, weight: Tensor, bias: Tensor | None = None) -> _Tracer:
        weight, (units, inputs) = self._plain(weight), weight.shape
        bias = weight.new_zeros(units) if bias is None else self._plain(bias)
        if not (units and inputs == self.shape[1] and bias.shape == (units,)):
            raise _NotAChain
        if self.constants:
            before, after = self.constants
            end = inputs - len(after)
            bias = bias.addmv(weight[:, : len(before)], before).addmv_(weight[:, end:], after)
            weight = weight[:, len(before) : end]
        return _Tracer((*self.layers, Layer(weight.contiguous(), bias.contiguous())), self._point)

    def _plain(self, tensor: Tensor) -> Tensor:
        if type(tensor) not in (Tensor, torch.nn.Parameter) or tensor.device != self._point.device:
            raise _NotAChain
        return tensor.detach().double()  # a handle of our own, so that the memory stays when `.data` is replaced

    @classmethod
    def __torch_function__(cls, func: Function, _: object, args: Args = (), kwargs: Kwargs | None = None) -> _Tracer:
        name, (first, *rest) = func.__name__, args
        rest += (kwargs or {}).values()
        if name == "linear" and isinstance(first, _Tracer):
            return first._affine(*args[1:], **(kwargs or {}))
        if name in NAMES and tuple(rest) in _DEFAULTS.get(name, [()]):
            return first._activated(name)
        if name in ("cat", "concat") and rest in ([1], [-1]):
            (at,) = [k for k, part in enumerate(first) if isinstance(part, _Tracer)]
            row = first[at]
            sides = [torch.cat([row._point[:, :0], *parts], 1)[0].double() for parts in (first[:at], first[at + 1 :])]
            if not row.constants:
                return _Tracer(row.layers, row._point, (sides[0], sides[1]))
        raise _NotAChain
