"""Choosing the kernel compiler for a device. Each is imported on first use."""

from __future__ import annotations

import functools
import importlib.util
import os
import shutil
from collections.abc import Callable, Sequence
from typing import Protocol

import torch
from torch import Tensor

from ..jets.chain_rule import HIGHEST_ORDER
from ..jets.taylor import Basis
from . import threads  # noqa: F401  (it must see the process before any fork)
from .activations import Layer
from .stages import Stage

_MOST_ROWS_ON_A_GPU = 170  # more take too long to compile
Kernel = Callable[[Tensor], Tensor]
"""From the coefficients of a chain's input, of shape (rows, points, inputs), those of its output."""
Compiler = Callable[[Basis, Sequence[Layer]], Kernel]


def compiler_for(basis: Basis, device: torch.device) -> Compiler | None:
    """The compiler for jets on this basis and device, or None if there is none."""
    if not 0 < basis.order <= HIGHEST_ORDER:
        return None
    if device.type == "cuda":
        return _on_a_gpu() if basis.size <= _MOST_ROWS_ON_A_GPU else None
    return _on_a_cpu() if device.type == "cpu" else None


class Products(Protocol):
    """The module `products`."""

    def lanes(self) -> int: ...
    def tile_width(self, directions: int) -> int: ...
    def through(self, stages: Sequence[Stage], x: Tensor, pairs: Tensor | None = None) -> Tensor: ...


def products_for(device: torch.device) -> Products | None:
    """The kernel for convolutions and dense layers on this device, or None if there is none."""
    if device.type != "cpu" or not _on_a_cpu():
        return None
    from . import products

    return products


@functools.cache
def _on_a_cpu() -> Compiler | None:
    from llvmlite import binding

    from . import cpu

    try:
        binding.check_jit_execution()
    except OSError:  # the system forbids running new code
        return None
    return cpu.prepared


@functools.cache
def _on_a_gpu() -> Compiler | None:
    """The Triton kernels, if Triton and the C compiler that builds its launchers are installed."""
    if not (importlib.util.find_spec("triton") and ("CC" in os.environ or any(map(shutil.which, ("gcc", "clang"))))):
        return None
    from . import gpu

    return gpu.prepared
