"""Derivatives of terms."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .functions import ELEMENTARY, ORDERED
from .integrals import Sense, integral, parameter, proper_integral
from .matrix_functions import MATRIX_FUNCTIONS, as_square, scale_derivative
from .terms import (
    ONE,
    ZERO,
    Array,
    Term,
    Unspecified,
    add,
    each,
    mul,
    node,
    postorder,
    power,
    substitute,
    symbol,
    unused,
)


def diff(root: Term, name: str) -> Term:
    if name not in root.free:
        return ZERO
    if name not in root.derivatives:
        for item in postorder([root], lambda t: name not in t.free or name in t.derivatives):
            item.derivatives[name] = _chain(item, [arg.derivatives.get(name, ZERO) for arg in item.args])
    return root.derivatives[name]


def line(item: Term, name: str) -> tuple[Term, Term] | None:
    """The slope and the offset, if the term is visibly a straight line in the symbol."""
    slope = diff(item, name)
    if name in slope.free or any(
        part.op in ("sign", "step") for part in postorder([item], lambda t: name not in t.free)
    ):
        return None
    return slope, substitute(item, symbol(name), ZERO)


def solved_for(item: Term, name: str, value: Term = ZERO) -> Term | None:
    """The symbol's value where the term has this one, if the term is a line in it whose slope is a number other than 0."""
    slope, offset = line(item, name) or (ZERO, ZERO)
    return (value - offset) / slope if slope.op == "number" and slope is not ZERO else None


def gradient(values: Array, names: Sequence[str]) -> Array:
    """The partial derivatives, on a new last axis."""
    return np.stack([each(lambda value, name=name: diff(value, name), values) for name in names], axis=-1)  # type: ignore[misc]


def _chain(item: Term, inner: list[Term]) -> Term:
    args = item.args
    moving = [(k, d) for k, d in enumerate(inner) if d is not ZERO]
    match item.op:
        case "symbol":
            return ONE
        case "add":
            return add(*inner)
        case "mul":
            return add(*[mul(*args[:k], d, *args[k + 1 :]) for k, d in moving])
        case "pow":
            return power(args[0], item.exponent - 1) * item.exponent * inner[0]
        case "function":
            name, counts = item.unspecified
            bumped = [(*counts[:k], counts[k] + 1, *counts[k + 1 :]) for k in range(len(args))]
            return add(*[node("function", args, Unspecified(name, bumped[k])) * d for k, d in moving])
        case "foreign":
            return add(*[item.foreign.partial(item, k) * d for k, d in moving])
        case "integral":
            return add(*[_leibniz(item, k) * d for k, d in moving])
        case "converges":
            return ZERO
    if item.op in ORDERED:
        return add(*[ORDERED[item.op].partials(*args)[k] * d for k, d in moving])
    if item.op in MATRIX_FUNCTIONS:
        own, changes = MATRIX_FUNCTIONS[item.op], []
        if own.scaled and inner[0] is not ZERO:
            changes.append(inner[0] * scale_derivative(item))
        if any(k >= own.scaled for k, _ in moving):
            changes.append(own.derivative(item, as_square(inner)))
        return add(*changes)
    return ELEMENTARY[item.op].derivative(args[0]) * inner[0]


def _leibniz(item: Term, position: int) -> Term:
    """The derivative of an integral by one argument. `kinks.smoothness` says where that is right."""
    own, (start, end, *values) = item.integrand, item.args
    if position < 2:
        return own.at(end, values) if position else -own.at(start, values)
    x = next(unused("x", item.args))
    slope = own.at(x, values, diff(own.body, parameter(position - 2).name))
    if own.sense is Sense.PROPER:
        return proper_integral(slope, x, start, end)
    return integral(slope, x, None if own.infinite[0] else start, None if own.infinite[1] else end, own.sense)
