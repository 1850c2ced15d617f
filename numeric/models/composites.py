"""Fused torch operations, written out in simpler ones. torch's own higher derivatives of layer norm are wrong."""

from __future__ import annotations

import torch
from torch import Tensor

from ..torch_internals import Function, without_dispatch_modes

_Weight = Tensor | None
_Normalised = tuple[Tensor, Tensor, Tensor]  # the result, the mean and the reciprocal of the standard deviation


def _standardised(x: Tensor, axes: list[int], eps: float) -> _Normalised:
    mean = x.mean(axes, keepdim=True)
    scale = ((x - mean).square().mean(axes, keepdim=True) + eps).rsqrt()
    return (x - mean) * scale, mean, scale


def _affine(x: Tensor, weight: _Weight, bias: _Weight, trailing: int = 0) -> Tensor:
    x = x if weight is None else x * weight.reshape(*weight.shape, *[1] * trailing)
    return x if bias is None else x + bias.reshape(*bias.shape, *[1] * trailing)


def _layer_norm(x: Tensor, shape: list[int], weight: _Weight, bias: _Weight, eps: float) -> _Normalised:
    result, mean, scale = _standardised(x, list(range(-len(shape), 0)), eps)
    return _affine(result, weight, bias), mean, scale


def _group_norm(
    x: Tensor, weight: _Weight, bias: _Weight, rows: int, channels: int, size: int, groups: int, eps: float
) -> _Normalised:
    result, mean, scale = _standardised(x.reshape(rows, groups, -1), [2], eps)
    return _affine(result.reshape(x.shape), weight, bias, x.ndim - 2), mean[..., 0], scale[..., 0]


def _batch_norm(
    x: Tensor, weight: _Weight, bias: _Weight, mean: Tensor, var: Tensor, training: bool, momentum: float, eps: float
) -> _Normalised:
    if training:  # on a single row, this is instance norm
        result, mean, scale = _standardised(x, [0, *range(2, x.ndim)], eps)
    else:
        scale = (var + eps).rsqrt()
        result = _affine(x, scale, -mean * scale, x.ndim - 2)
    return _affine(result, weight, bias, x.ndim - 2), mean.flatten(), scale.flatten()


def _less_maximum(x: Tensor, axis: int) -> Tensor:
    """x less its maximum, which is taken as a constant: a softmax is the same for any shift."""
    with without_dispatch_modes():
        shift = x.amax(axis, keepdim=True)
    return x - shift


def _log_softmax(x: Tensor, axis: int, *_: object) -> Tensor:
    x = _less_maximum(x, axis)
    return x - x.exp().sum(axis, keepdim=True).log()


def _softmax(x: Tensor, axis: int, *_: object) -> Tensor:
    weights = _less_maximum(x, axis).exp()
    return weights / weights.sum(axis, keepdim=True)


COMPOSITES: dict[str, Function] = {
    "native_layer_norm": _layer_norm,
    "native_group_norm": _group_norm,
    "native_batch_norm": _batch_norm,
    "cudnn_batch_norm": lambda x, *rest: (*_batch_norm(x, *rest), x.new_empty(0, dtype=torch.uint8)),
    "_softmax": _softmax,
    "_safe_softmax": _softmax,
    "_log_softmax": _log_softmax,
}
