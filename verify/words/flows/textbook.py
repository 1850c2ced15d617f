"""Flows by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from typing import Any

from sympy import Dummy

from ..textbook.derivatives import at
from ..textbook.numerics import (
    Coords,
)
from ..textbook.solvers import extrapolation, solve


def along(value: Any, x: Coords, y: Any, t0: Any, t1: Any, time: Any, s: Any) -> Any:
    """A rate at the state y, for the time s from 0 to 1 in place of the time from t0 to t1."""
    return at(value, {**dict(zip(x, y, strict=True)), time: t0 + (t1 - t0) * s}) * (t1 - t0)


def flow(f: Any, x: Coords, t0: Any, t1: Any, time: Any = None) -> Any:
    """The state at t1 of x' = f, as a function of the state x at t0."""
    s, y = Dummy("s"), [Dummy() for _ in x]
    return solve(along(f, x, y, t0, t1, time, s), y, x, s, extrapolation)
