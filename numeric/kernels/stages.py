"""What the kernel in `products` computes: linear maps between images, and the chain rule of an activation after each."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Linear(NamedTuple):
    """From an image (channels, sources) to one (units, pixels). A dense layer has one pixel on either side.

    Pixel p is the sum of weights[point, k] @ x[:, q], over the one or more rows (q, k) of terms[starts[p] : starts[p + 1]].
    """

    weights: Tensor
    """Of shape (points, taps, units, channels), or with one row for all the points."""
    starts: Tensor
    terms: Tensor
    sources: int = 1
    triangular: bool = False
    """Whether the weights are zero below the diagonal."""

    @staticmethod
    def dense(matrices: Tensor) -> Linear:
        """With matrices of shape (points, outputs, inputs)."""
        return Linear(
            matrices[:, None], torch.arange(2, device="cpu"), torch.zeros(1, 2, dtype=torch.int64, device="cpu")
        )

    @property
    def channels(self) -> int:
        return self.weights.shape[3]

    @property
    def units(self) -> int:
        return self.weights.shape[2]

    @property
    def pixels(self) -> int:
        return self.starts.shape[0] - 1

    @property
    def inputs(self) -> int:
        return self.channels * self.sources

    @property
    def outputs(self) -> int:
        return self.units * self.pixels


class Live(NamedTuple):
    """The channels that count, in each row of a mask. Those of row r are entries[bounds[r] : bounds[r + 1]] − r·channels."""

    bounds: Tensor
    entries: Tensor
    strides: tuple[int, ...]
    """Of the rows, by point, tile and pixel."""

    @staticmethod
    def of(mask: Tensor) -> Live:
        """From a mask of shape (points, tiles, pixels, channels). Any of the first three may have one row for all."""
        entries, channels = np.flatnonzero(mask.numpy()), mask.shape[3]
        bounds = entries.searchsorted(np.arange(0, mask.numel() + 1, channels))
        sizes = (mask[0].numel(), mask[0, 0].numel(), channels)
        strides = tuple(size // channels * (count > 1) for size, count in zip(sizes, mask.shape, strict=False))
        return Live(torch.from_numpy(bounds), torch.from_numpy(entries), strides)

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def all(channels: int) -> Live:
        return Live.of(torch.ones(1, 1, 1, channels, dtype=torch.bool, device="cpu"))


class Stage(NamedTuple):
    """slopes · linear(x) + bends · firsts[i] · firsts[j], at each point. Any part but the map may be left out."""

    linear: Linear
    slopes: Tensor | None = None
    bends: Tensor | None = None
    """The activation's first and second derivatives, of shape (points, outputs)."""
    firsts: Tensor | None = None
    """First derivatives before the activation, of shape (points, outputs, directions). Without `bends` they are written."""
    reads: Live | None = None
    writes: Live | None = None
    """The inputs that are not zero, and the outputs that are computed."""


@functools.lru_cache(maxsize=64)
def places(channels: int, pixels: int) -> Tensor:
    """Where each entry of an image lies in a tile, which has the channels of a pixel together."""
    return torch.arange(pixels * channels, device="cpu").reshape(pixels, channels).T.flatten().contiguous()


def as_tiles(x: Tensor, linear: Linear, width: int) -> Tensor:
    """Inputs of the map, of shape (points, directions, inputs), as tiles. Zeros fill the last."""
    if extra := -x.shape[1] % width:
        x = torch.nn.functional.pad(x, (0, 0, 0, extra))
    images = x.reshape(len(x), -1, width, linear.channels, linear.sources)
    return images.permute(0, 1, 4, 3, 2).contiguous().flatten(2, 3)
