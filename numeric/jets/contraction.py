"""Einstein sums of tiny arrays at many points."""

from __future__ import annotations

import itertools
import math

import torch
from torch import Tensor

_MANY_POINTS, _FEW_TERMS, _SMALL_RESULT = 200, 16, 256


def contract(first: str, second: str, result: str, a: Tensor, b: Tensor) -> Tensor:
    """einsum with these subscripts, behind leading axes that broadcast and of which the last is the points.

    Batched matrix products are slow on tiny matrices. Multiplying whole rows of points, term by term, is not.
    """
    lead = a.ndim - len(first)
    sizes = dict(zip(first + second, a.shape[lead:] + b.shape[lead:], strict=True))
    summed = [letter for letter in sizes if letter not in result]
    if (
        min(a.shape[lead - 1], b.shape[lead - 1]) < _MANY_POINTS
        or math.prod(sizes[letter] for letter in summed) > _FEW_TERMS
        or math.prod(sizes[letter] for letter in result) > _SMALL_RESULT
        or any(len(set(letters)) < len(letters) for letters in (first, second))
    ):
        return torch.einsum(f"...{first},...{second}->...{result}", a, b)

    def arranged(values: Tensor, letters: str) -> Tensor:
        """With the axes (summed, leading, result, points), of size 1 where it has none."""
        places = [lead + letters.index(c) for c in summed if c in letters] + [*range(lead - 1)]
        values = values.permute(*places, *[lead + letters.index(c) for c in result if c in letters], lead - 1)
        values = values if values.stride(-1) == 1 else values.contiguous()
        index = [slice(None) if c in letters else None for c in summed] + [slice(None)] * (lead - 1)
        values = values[(*index, *[slice(None) if c in letters else None for c in result])]
        return values.expand(*[sizes[c] for c in summed], *values.shape[len(summed) :])

    a, b = arranged(a, first), arranged(b, second)
    start, *rest = itertools.product(*[range(sizes[letter]) for letter in summed])
    total = a[start] * b[start]
    for index in rest:
        total.addcmul_(a[index], b[index])
    return total.movedim(-1, lead - 1)
