"""What a look at one point can find, on either route."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ...symbolic.core.conditions import Condition
from ..search.space import Case


class Status(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    DOUBTFUL = "the gap is above the error estimate, but not far above it"
    ONE_SIDED = "only one side exists"
    ABSENT = "a side does not exist"
    LOST = "the numeric route found no value, which may exist"
    UNCOVERED = "outside the closed form's conditions"
    UNCLEAR = "too ill-conditioned to tell"


@dataclass(frozen=True)
class Gap:
    """The two sides where they differ most, in digits that show the difference."""

    component: tuple[int, ...]
    left: str
    right: str
    difference: str
    error: float
    certified: bool


@dataclass(frozen=True)
class Finding:
    """`residual` is by how much the relation is violated, and `resolution` the least violation that would have counted."""

    case: Case
    status: Status
    residual: float = 0.0
    resolution: float = 0.0
    gap: Gap | None = None
    missing: tuple[str, Condition | None] | None = None  # the side that has no value, and why
    tied: bool = False  # whether the sides of a strict inequality agree in every digit
    rounded: bool = False  # whether it holds only to within the rounding of stored weights
