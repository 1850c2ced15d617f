"""The derivatives of a convolution or a dense layer with constant weights. Large ones take a compiled kernel.

`convolution` and `dense` take a jet's coefficients, and leave the result's first row, its value, unset.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..kernels.selection import products_for
from ..kernels.stages import Linear, Stage, as_tiles

_FEW_ROWS, _FEW_PRODUCTS = 24, 5_000_000
_BLOCK_ENTRIES = 250_000  # which are rearranged while they are in the cache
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
    large = len(x) >= _FEW_ROWS and work > _FEW_PRODUCTS and products_for(c.device)
    if large and (linear := as_linear(x.shape[2:], shape[1:], weight, *settings)):
        applied(linear, x.flatten(1), rows.flatten(1))
    else:
        rows.copy_(torch.convolution(x, weight, None, *settings))
    return result


def dense(c: Tensor, matrix: Tensor) -> Tensor:
    """c @ matrix."""
    (inputs, outputs), x = matrix.shape, c[1:].flatten(0, -2)
    large = len(x) >= _FEW_ROWS and inputs * outputs > _REUSE * (inputs + outputs)
    if not (large and len(x) * inputs * outputs > _FEW_PRODUCTS and products_for(c.device)):
        return c @ matrix
    result = c.new_empty(*c.shape[:-1], outputs)
    applied(Linear.dense(matrix.detach().T.contiguous()[None]), x, result[1:].flatten(0, -2))
    return result


def as_linear(
    before: Sequence[int], after: Sequence[int], weight: Tensor, stride: Sequence[int], padding: Sequence[int],
    dilation: Sequence[int], transposed: bool, _: Sequence[int], groups: int,
) -> Linear | None:  # fmt: skip
    """A convolution between images of these sizes, if the kernel can compute it."""
    spread = [[own[k % len(own)] for k in range(len(before))] for own in (stride, padding, dilation)]
    if groups > 1 or not (table := _terms((*zip(before, after, weight.shape[2:], *spread, strict=True),), transposed)):
        return None
    weights = weight.detach().flatten(2).permute(2, *((1, 0) if transposed else (0, 1)))
    return Linear(weights.contiguous()[None], *table, math.prod(before))


def applied(linear: Linear, x: Tensor, result: Tensor) -> Tensor:
    """Write the map of each row of x into the result."""
    products = products_for(x.device)
    assert products
    width = products.tile_width(len(x))
    count = width * torch.get_num_threads() * max(1, _BLOCK_ENTRIES // (width * max(linear.inputs, linear.outputs)))
    for given, rows in zip(x.split(count), result.split(count), strict=True):
        tiles = products.through([Stage(linear)], as_tiles(given[None], linear, width))[0].mT
        whole, rest = divmod(len(rows), width)
        rows[: whole * width].unflatten(0, (whole, width)).copy_(tiles[:whole])
        rows[whole * width :] = tiles[-1, :rest]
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
