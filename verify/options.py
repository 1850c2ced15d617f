"""The settings of a run."""

from __future__ import annotations

from dataclasses import dataclass

from .stages import Stage

DEFAULT_TIMEOUT = 120.0
DEFAULT_MEMORY = 4.0


@dataclass(frozen=True)
class Options:
    seed: int = 0
    timeout: float = DEFAULT_TIMEOUT
    device: str = "cpu"
    exact_only: bool = False
    allow_code: bool = False
    memory: float = DEFAULT_MEMORY
    """Gigabytes that one worker may add to what it starts with."""
    without: frozenset[Stage] = frozenset()
