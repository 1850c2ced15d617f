"""Fused torch operations, written out in simpler ones. torch's own higher derivatives of layer norm are wrong."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import _disable_current_modes


def _standardised(x: Tensor, axes: list[int], eps: float) -> tuple[Tensor, Tensor, Tensor]:
    mean = x.mean(axes, keepdim=True)
    scale = ((x - mean).square().mean(axes, keepdim=True) + eps).rsqrt()
    return (x - mean) * scale, mean, scale


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None, trailing: int = 0) -> Tensor:
    x = x if weight is None else x * weight.reshape(*weight.shape, *[1] * trailing)
    return x if bias is None else x + bias.reshape(*bias.shape, *[1] * trailing)


def _layer_norm(x: Tensor, shape: list[int], weight: Any, bias: Any, eps: float) -> tuple[Tensor, ...]:
    result, mean, scale = _standardised(x, list(range(-len(shape), 0)), eps)
    return _affine(result, weight, bias), mean, scale


def _group_norm(
    x: Tensor, weight: Any, bias: Any, rows: int, channels: int, size: int, groups: int, eps: float
) -> tuple[Tensor, ...]:
    result, mean, scale = _standardised(x.reshape(rows, groups, -1), [2], eps)
    return _affine(result.reshape(x.shape), weight, bias, x.ndim - 2), mean[..., 0], scale[..., 0]


def _batch_norm(
    x: Tensor, weight: Any, bias: Any, mean: Any, variance: Any, training: bool, momentum: float, eps: float
) -> tuple[Tensor, ...]:
    if training:  # on a single row, this is instance norm
        result, mean, scale = _standardised(x, [0, *range(2, x.ndim)], eps)
    else:
        scale = (variance + eps).rsqrt()
        result = _affine(x, scale, -mean * scale, x.ndim - 2)
    return _affine(result, weight, bias, x.ndim - 2), mean.flatten(), scale.flatten()


def _lowered(x: Tensor, axis: int) -> Tensor:
    """Less its maximum, taken as a constant: a softmax is the same for any."""
    with _disable_current_modes():
        shift = x.amax(axis, keepdim=True)
    return x - shift


def _log_softmax(x: Tensor, axis: int, *_: Any) -> Tensor:
    x = _lowered(x, axis)
    return x - x.exp().sum(axis, keepdim=True).log()


def _softmax(x: Tensor, axis: int, *_: Any) -> Tensor:
    weights = _lowered(x, axis).exp()
    return weights / weights.sum(axis, keepdim=True)


COMPOSITES: dict[str, Callable[..., Any]] = {
    "native_layer_norm": _layer_norm,
    "native_group_norm": _group_norm,
    "native_batch_norm": _batch_norm,
    "cudnn_batch_norm": lambda x, *rest: (*_batch_norm(x, *rest), x.new_empty(0, dtype=torch.uint8)),
    "_softmax": _softmax,
    "_safe_softmax": _softmax,
    "_log_softmax": _log_softmax,
}
