"""Recognising a model that is, at this time, a chain of affine layers and activations.

A stand-in for the input records what the model does to it, and gives up at anything else.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from ..jets.functions import SERIES
from ..kernels.activations import NAMES
from ..solvers.features import observe_function

_DEFAULTS: dict[str, list[tuple[Any, ...]]] = {
    "softplus": [(), (1, 20)],
    "silu": [(), (False,)],
    "gelu": [(), ("none",)],
}


class Layer(NamedTuple):
    """Both tensors are float64, contiguous and on the points' device: a kernel reads their memory as it lies."""

    weight: Tensor
    bias: Tensor
    activation: str | None = None


class _NotAChain(Exception):
    pass


def chain_of(function: Callable[[Any], Any], point: Tensor) -> tuple[Layer, ...] | None:
    """The layers of a function of rows, given a row of shape (1, d) to take the shape and device from."""
    try:
        result = function(_Row((), point))
    except Exception:
        return None
    return result.layers if isinstance(result, _Row) and result.layers and not result.fixed else None


def steady_chain_of(function: Callable[..., Any], point: Tensor, *before: Tensor) -> tuple[Layer, ...] | None:
    """The layers, if the function finds them without a look at the arguments before the rows, such as the time."""
    sealed = [_Sealed(part) for part in before]
    layers = chain_of(lambda row: function(*sealed, row), point)
    return None if any(part.touched for part in sealed) else layers


def evaluated(layers: Sequence[Layer], x: Tensor) -> Tensor:
    for weight, bias, activation in layers:
        x = torch.addmm(bias, x, weight.T)
        if activation:
            observe_function(activation, x)
            x = SERIES[activation](x, 0)[0]
    return x


class _Sealed(Tensor):
    """A tensor without values. It notes each use, since a model might catch the exception."""

    touched = False

    def __new__(cls, like: Tensor) -> _Sealed:
        return Tensor._make_wrapper_subclass(cls, like.shape, dtype=like.dtype, device=like.device)

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        for part in tree_leaves((args, kwargs)):
            if isinstance(part, _Sealed):
                part.touched = True
        raise _NotAChain

    __torch_dispatch__ = __torch_function__  # type: ignore[assignment]


class _Shape:
    """A slice of the input that may lend its shape, as in ones_like(x[:, :1]) * t, and nothing else."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in (torch.ones_like, torch.zeros_like, torch.full_like):
            raise _NotAChain
        return func(args[0]._tensor, *args[1:], **(kwargs or {}))


class _Row:
    """`fixed` has the constants, such as the time, that were joined on before and after the varying entries."""

    def __init__(self, layers: tuple[Layer, ...], point: Tensor, fixed: tuple[Tensor, Tensor] | None = None) -> None:
        self.layers, self.fixed, self._point = layers, fixed, point

    @property
    def shape(self) -> torch.Size:
        width = (self.layers[-1].bias if self.layers else self._point).shape[-1]
        return torch.Size([1, width + sum(map(len, self.fixed)) if self.fixed else width])

    def size(self, axis: int | None = None) -> Any:
        return self.shape if axis is None else self.shape[axis]

    def __getitem__(self, index: Any) -> _Shape:
        return _Shape(self._point.new_zeros(self.shape)[index])

    def __len__(self) -> int:
        return 1

    def __bool__(self) -> bool:
        raise _NotAChain

    __eq__ = __ne__ = __bool__  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    def __getattr__(self, name: str) -> Any:
        if name in ("dtype", "device", "ndim", "new_ones", "new_zeros", "new_full"):
            return getattr(self._point, name)
        if name not in NAMES:
            raise AttributeError(name)
        return lambda: self._activated(name)

    def _activated(self, name: str) -> _Row:
        if self.fixed or not self.layers or self.layers[-1].activation:
            raise _NotAChain
        return _Row((*self.layers[:-1], Layer(*self.layers[-1][:2], name)), self._point)

    def _affine(self, weight: Tensor, bias: Tensor | None = None) -> _Row:
        weight, (units, inputs) = self._plain(weight), weight.shape
        bias = weight.new_zeros(units) if bias is None else self._plain(bias)
        if not (units and inputs == self.shape[1] and bias.shape == (units,)):
            raise _NotAChain
        if self.fixed:
            before, after = self.fixed
            end = inputs - len(after)
            bias = bias.addmv(weight[:, : len(before)], before).addmv_(weight[:, end:], after)
            weight = weight[:, len(before) : end]
        return _Row((*self.layers, Layer(weight.contiguous(), bias.contiguous())), self._point)

    def _plain(self, tensor: Tensor) -> Tensor:
        if type(tensor) not in (Tensor, torch.nn.Parameter) or tensor.device != self._point.device:
            raise _NotAChain
        return tensor.detach().double()  # a handle of our own, so that the memory stays when `.data` is replaced

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> _Row:
        name, (first, *rest) = func.__name__, args
        rest += (kwargs or {}).values()
        if name == "linear" and isinstance(first, _Row):
            return first._affine(*args[1:], **(kwargs or {}))
        if name in NAMES and tuple(rest) in _DEFAULTS.get(name, [()]):
            return first._activated(name)
        if name in ("cat", "concat") and rest in ([1], [-1]):
            (at,) = [k for k, part in enumerate(first) if isinstance(part, _Row)]
            row = first[at]
            sides = [torch.cat([row._point[:, :0], *parts], 1)[0].double() for parts in (first[:at], first[at + 1 :])]
            if not row.fixed:
                return _Row(row.layers, row._point, (sides[0], sides[1]))
        raise _NotAChain
