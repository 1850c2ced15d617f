"""The stages of the work on one claim. If a worker is lost in one of them, the claim is tried again without it."""

from __future__ import annotations

from collections.abc import MutableSequence
from enum import IntEnum


class Stage(IntEnum):
    SETUP = 0
    FORMS = 1
    PROOF = 2
    NUMERIC = 3
    HINTS = 4
    FORMULAS = 5


class Marker:
    """Where the work stands, in memory that the parent process can still read once a worker is gone."""

    def __init__(self) -> None:
        self.reset([0], 0)

    def reset(self, cells: MutableSequence[int], slot: int) -> None:
        self._cells, self._slot = cells, slot
        cells[slot] = Stage.SETUP

    def enter(self, stage: Stage) -> None:
        if self._cells[self._slot] < Stage.HINTS or stage > Stage.HINTS:  # a hint's own check is part of that stage
            self._cells[self._slot] = stage


MARKER = Marker()
