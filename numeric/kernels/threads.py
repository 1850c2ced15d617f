"""Running one compiled function on several threads at once. It shares out its own work, so one thread may do it all."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch

from ..torch_internals import native_library

_PROCESS = os.getpid()
# The multiplications that repay waking a thread of each kind.
_SHARE_WITH_OPENMP, _SHARE_WITH_PYTHON = 400_000, 4_000_000


def count_for(multiplications: int) -> int:
    """The number of threads for this much work."""
    share = _SHARE_WITH_OPENMP if _openmp(os.getpid()) else _SHARE_WITH_PYTHON
    return max(1, min(torch.get_num_threads(), multiplications // share))


def call(function: Callable[[int], None], argument: int, count: int, memory: object) -> None:
    """Call the function on at most `count` threads. Each holds `memory`, since an interrupt may end this call first."""
    if count > 1 and (parallel := _openmp(os.getpid())):
        parallel(function, argument, count, 0)
        return
    futures = [pool(os.getpid()).submit(lambda _: function(argument), memory) for _ in range(count - 1)]
    function(argument)
    for future in futures:
        if not future.cancel():
            future.result()


@functools.cache
def _openmp(process: int) -> Callable[..., None] | None:
    """OpenMP's entry to torch's own threads, which spin between its operations and would starve ours. None after a fork."""
    try:
        parallel = ctypes.CDLL(native_library()).GOMP_parallel
    except (AttributeError, OSError):
        return None
    parallel.argtypes, parallel.restype = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint], None
    return parallel if process == _PROCESS else None


@functools.cache
def pool(process: int) -> ThreadPoolExecutor:
    """Threads for this process. Those of another do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count())
