"""The quick way through a chain of layers: a kernel that is compiled for the device on first use."""

from __future__ import annotations

import functools
import importlib.util
import os
import shutil
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..jets.taylor import Basis
from ..models.chains import Layer
from . import threads  # noqa: F401  (it must see the process before any fork)
from .chain_rule import HIGHEST_ORDER

_MOST_ROWS_ON_A_GPU = 170  # more take too long to compile
Kernel = Callable[[Basis, Sequence[Layer]], Callable[[Tensor], Tensor]]


def kernel_for(own: Basis, device: torch.device) -> Kernel | None:
    """What takes coefficients on this basis through a chain, if anything does."""
    if not 0 < own.order <= HIGHEST_ORDER:
        return None
    if device.type == "cuda":
        return _on_a_gpu() if own.size <= _MOST_ROWS_ON_A_GPU else None
    return _on_a_cpu() if device.type == "cpu" else None


@functools.cache
def _on_a_cpu() -> Kernel | None:
    from llvmlite import binding

    from . import cpu as cpu_kernel

    try:
        binding.check_jit_execution()
    except OSError:  # the system forbids running new code
        return None
    return cpu_kernel.prepared


@functools.cache
def _on_a_gpu() -> Kernel | None:
    """Triton builds its launchers with a C compiler."""
    if not (importlib.util.find_spec("triton") and ("CC" in os.environ or any(map(shutil.which, ("gcc", "clang"))))):
        return None
    from . import gpu as gpu_kernel

    return gpu_kernel.prepared
