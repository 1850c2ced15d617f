"""A point of a claim's domain, and what evaluating the claim there can find, on either route."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...symbolic.core.conditions import Condition

Floats = NDArray[np.float64]
NestedFloats: TypeAlias = "float | list[NestedFloats]"
Weights = Mapping[str, list[Floats]]  # for each drawn network: weight, bias, weight, bias, …
LEAST_POINTS = 20  # that must be judged before a claim is supported
VISIBLE = 1e-36  # the search goes on after a smaller failure, in the hope of one that a reader can see


@dataclass(frozen=True, eq=False)
class Case:
    """One point of the domain. A `generic` one was drawn at random, so what holds there holds on an open set.

    If it was moved onto the domain's equalities, `source` has the values as they were drawn, and the choice of the way.
    """

    values: Mapping[str, Fraction]
    weights: Weights = field(default_factory=dict)
    generic: bool = False
    source: tuple[Mapping[str, Fraction], int] | None = None

    def with_values(self, values: Mapping[str, Fraction]) -> Case:
        return Case({**self.values, **values}, self.weights)

    def with_network(self, name: str, parts: list[Floats]) -> Case:
        return Case(self.values, {**self.weights, name: parts})

    def state_dict(self, network: str) -> dict[str, NestedFloats]:
        """A drawn network's weights as lists, under the keys of the matching nn.Sequential."""
        parts = enumerate(self.weights[network])
        return {f"{k // 2 * 2}.{'bias' if k % 2 else 'weight'}": (part + 0.0).tolist() for k, part in parts}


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

    @property
    def failure_size(self) -> float:
        """The residual, or infinity where equal sides break a strict inequality."""
        return math.inf if self.gap and self.gap.difference == "0" else self.residual

    def fails_by(self, least: float) -> bool:
        return self.status is Status.FAILS and self.failure_size >= least
