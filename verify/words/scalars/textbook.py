"""Scalars by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from sympy import Expr, exp, log

from ..textbook.derivatives import maximum


def absolute(x: Expr) -> Expr:
    return maximum(x, -x)


def minimum(a: Expr, b: Expr) -> Expr:
    return -maximum(-a, -b)


def sigmoid(x: Expr) -> Expr:
    return 1 / (1 + exp(-x))


def softplus(x: Expr) -> Expr:
    return log(1 + exp(x))
