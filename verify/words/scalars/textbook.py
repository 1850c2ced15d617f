"""Scalars by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from typing import Any

from sympy import exp, log

from ..textbook.derivatives import maximum


def absolute(x: Any) -> Any:
    return maximum(x, -x)


def minimum(a: Any, b: Any) -> Any:
    return -maximum(-a, -b)


def sigmoid(x: Any) -> Any:
    return 1 / (1 + exp(-x))


def softplus(x: Any) -> Any:
    return log(1 + exp(x))
