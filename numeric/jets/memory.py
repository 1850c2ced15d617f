"""The memory budget, from which the size of every block of points follows."""

from __future__ import annotations

import torch

BUDGET = 800_000_000
"""Bytes of working memory, beyond the points and the results."""
SHARE_ON_A_CPU = 0.2  # since larger blocks would only miss its caches


def entries(device: torch.device, arrays: int) -> int:
    """The size of a block's largest array, if the work holds about so many of that size at once."""
    return int(BUDGET * (SHARE_ON_A_CPU if device.type == "cpu" else 1) / (8 * arrays))
