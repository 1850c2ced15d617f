"""The settings of a run."""

from __future__ import annotations

import os
import signal
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass

from .errors import InputError
from .stages import Stage

DEFAULT_TIMEOUT = 120.0
DEFAULT_MEMORY = 4.0
STACK = 6000  # frames that the deepest expression allowed needs
_NO_MEMORY = ("can't allocate memory", "out of memory", "bad_alloc", "can't start new thread", "failed to map segment")
STOP_SIGNALS = tuple(number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP"))


@dataclass(frozen=True)
class Options:
    seed: int = 0
    timeout: float = DEFAULT_TIMEOUT
    device: str = "cpu"
    exact_only: bool = False
    allow_code: bool = False
    memory: float = DEFAULT_MEMORY
    """Gigabytes that one worker may add to what it starts with."""
    may_spawn: bool = False
    """Whether a worker may start by importing the main module again, which a user's script may not survive."""
    without: frozenset[Stage] = frozenset()
    only: tuple[str, ...] = ()
    """The ids of the claims to check, with their repeats and repairs. With none, the whole suite is checked."""

    def __post_init__(self) -> None:
        if not 0 < self.timeout < 1e8:
            raise InputError("the timeout is a positive number of seconds")
        if not 0.05 <= self.memory < 1e8:
            raise InputError("the memory limit is a number of gigabytes, at least 0.05")

    def check_device(self) -> None:
        if self.device != "cpu" and not self.exact_only:
            import torch

            try:
                torch.zeros(1, dtype=torch.float64, device=self.device).cpu()
            except (RuntimeError, AssertionError, TypeError, ImportError):
                raise InputError(f"the device {self.device} is not available for float64 here") from None


def optional() -> AbstractContextManager[None]:
    """A hint, a script or a proof's outline that cannot be made must not cost a verdict that stands without it."""
    return nullcontext() if debugging() else suppress(Exception)


def debugging() -> bool:
    return bool(os.environ.get("EGREGIUM_DEBUG"))


def out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or any(text in str(error) for text in _NO_MEMORY)
