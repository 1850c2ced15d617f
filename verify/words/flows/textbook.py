"""Flows by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Array, Dummy, Expr, Symbol

from ..textbook.derivatives import at
from ..textbook.numerics import (
    Coords,
)
from ..textbook.solvers import extrapolation, solve


def along(value: Array, x: Coords, y: Iterable[Symbol], t0: Expr, t1: Expr, time: Symbol | None, s: Symbol) -> Array:
    """A rate at the state y, for the time s from 0 to 1 in place of the time from t0 to t1."""
    return at(value, {**dict(zip(x, y, strict=True)), time: t0 + (t1 - t0) * s}) * (t1 - t0)


def flow(f: Array, x: Coords, t0: Expr, t1: Expr, time: Symbol | None = None) -> Array:
    """The state at t1 of x' = f, as a function of the state x at t0."""
    s, y = Dummy("s"), [Dummy() for _ in x]
    return solve(along(f, x, y, t0, t1, time, s), y, x, s, extrapolation)
