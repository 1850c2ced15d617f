"""The derivatives of a convolution or a dense layer with constant weights. Large ones take a compiled kernel.

Each function takes a jet's coefficients, and leaves the result's first row, its value, unset.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..kernels.selection import product_for

_FEW_ROWS, _FEW_PRODUCTS = 24, 5_000_000
_REUSE = 64  # multiplications for each entry read or written, below which a dense layer is not worth rearranging
_Axis = tuple[
    int, int, int, int, int, int
]  # the sizes of the input, the output and the filter; stride, padding, dilation


def convolution(
    c: Tensor, weight: Tensor, stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int], transposed: bool,
    output_padding: Sequence[int], groups: int,
) -> Tensor:  # fmt: skip
    """The arguments are those of torch.convolution, and c has shape (coefficients, images, channels, ...)."""
    settings, x = (stride, padding, dilation, transposed, output_padding, groups), c[1:].flatten(0, 1)
    shape = torch.convolution(x[:0], weight, None, *settings).shape[1:]
    result = c.new_empty(*c.shape[:2], *shape)
    rows, work = result[1:].flatten(0, 1), len(x) * weight.numel() * math.prod(shape[1:])
    if groups == 1 and len(x) >= _FEW_ROWS and work > _FEW_PRODUCTS and (multiply := product_for(c.device)):
        spread = [[own[k % len(own)] for k in range(x.ndim - 2)] for own in settings[:3]]
        if table := _terms((*zip(x.shape[2:], shape[1:], weight.shape[2:], *spread, strict=True),), transposed):
            weights = weight.detach().flatten(2).permute(2, *((1, 0) if transposed else (0, 1)))
            multiply(x.flatten(2), weights, *table, rows.flatten(2))
            return result
    rows.copy_(torch.convolution(x, weight, None, *settings))
    return result


def dense(c: Tensor, matrix: Tensor) -> Tensor:
    """c @ matrix."""
    (inputs, outputs), x = matrix.shape, c[1:].flatten(0, -2)
    large = len(x) >= _FEW_ROWS and inputs * outputs > _REUSE * (inputs + outputs)
    if not (large and len(x) * inputs * outputs > _FEW_PRODUCTS and (multiply := product_for(c.device))):
        return c @ matrix
    result, table = c.new_empty(*c.shape[:-1], outputs), _terms((), False)
    assert table
    multiply(x[..., None], matrix.detach().T[None], *table, result[1:].flatten(0, -2)[..., None])
    return result


@functools.lru_cache(maxsize=64)
def _terms(axes: tuple[_Axis, ...], transposed: bool) -> tuple[Tensor, Tensor] | None:
    """The pairs of a pixel and a tap that each pixel of the result reads, after where its own start. None if one has none."""
    pixels = [[(0, 0)]]
    for inputs, outputs, taps, stride, padding, dilation in axes:
        along: list[list[tuple[int, int]]] = [[] for _ in range(outputs)]
        for coarse, tap in itertools.product(range(inputs if transposed else outputs), range(taps)):
            if 0 <= (fine := coarse * stride + tap * dilation - padding) < (outputs if transposed else inputs):
                along[fine if transposed else coarse].append((coarse if transposed else fine, tap))
        pixels = [[(p * inputs + q, k * taps + j) for p, k in own for q, j in new] for own in pixels for new in along]
    if not all(pixels):
        return None
    starts = [0, *itertools.accumulate(map(len, pixels))]
    return torch.tensor(starts, device="cpu"), torch.tensor([*itertools.chain(*pixels)], device="cpu")
