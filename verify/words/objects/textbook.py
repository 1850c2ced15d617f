"""Metrics, maps and fields by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from sympy import Array

from ..textbook.derivatives import at
from ..textbook.numerics import (
    Coords,
    Value,
)


def compose(outer: Value, x: Coords, inner: Array) -> Value:
    """`outer`, a function of x, at the point `inner`."""
    return at(outer, dict(zip(x, inner, strict=True)))


def on_the_way(condition: tuple[Value, str, Value], x: Coords, end: Array) -> list[tuple[Value, str, Value]]:
    """A condition at x, again at 16 even steps from there to the point `end`."""
    points = [Array(x) + (end - Array(x)) * k / 16 for k in range(1, 17)]
    return [(compose(condition[0], x, p), condition[1], compose(condition[2], x, p)) for p in points]
