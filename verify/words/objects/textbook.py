"""Metrics, maps and fields by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from typing import Any

from sympy import Array

from ..textbook.derivatives import at
from ..textbook.numerics import (
    Coords,
)


def compose(outer: Any, x: Coords, inner: Any) -> Any:
    """`outer`, a function of x, at the point `inner`."""
    return at(outer, dict(zip(x, inner, strict=True)))


def on_the_way(condition: tuple[Any, str, Any], x: Coords, end: Any) -> list[Any]:
    """A condition at x, again at 16 even steps from there to the point `end`."""
    points = [Array(x) + (end - Array(x)) * k / 16 for k in range(1, 17)]
    return [(compose(condition[0], x, p), condition[1], compose(condition[2], x, p)) for p in points]
