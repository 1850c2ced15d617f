"""Derivatives of terms."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import sympy

from ..interop.convert import Translator
from .functions import ELEMENTARY
from .terms import (
    ONE,
    ZERO,
    Array,
    NoClosedForm,
    Substitution,
    Term,
    add,
    array,
    each,
    fresh,
    mul,
    node,
    postorder,
    power,
)


def diff(root: Term, name: str) -> Term:
    if name not in root.free:
        return ZERO
    if name not in root.derivatives:
        for item in postorder([root], lambda t: name not in t.free or name in t.derivatives):
            item.derivatives[name] = _chain(item, [arg.derivatives.get(name, ZERO) for arg in item.args])
    return root.derivatives[name]


def gradient(values: Array, names: Sequence[str]) -> Array:
    """The partial derivatives, on a new last axis."""
    return np.stack([each(lambda value, name=name: diff(value, name), values) for name in names], axis=-1)  # type: ignore[misc]


def exponential_entries(scale: Term, matrix: Array) -> Array:
    """exp(scale·matrix), left as it is. Balls enclose it and `diff` differentiates it."""
    args = (scale, *matrix.flat)
    return array([node("expm", args, index) for index in np.ndindex(matrix.shape)]).reshape(matrix.shape)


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
            return power(args[0], item.data - 1) * item.data * inner[0]
        case "function":
            name, counts = item.data
            bumped = [(*counts[:k], counts[k] + 1, *counts[k + 1 :]) for k in range(len(args))]
            return add(*[node("function", args, (name, bumped[k])) * d for k, d in moving])
        case "foreign":
            return add(*[_foreign_partial(item, k) * d for k, d in moving])
        case "expm":
            return _exponential_derivative(item, inner)
    return ELEMENTARY[item.op].derivative(args[0]) * inner[0]


def _foreign_partial(item: Term, position: int) -> Term:
    translator = Translator()
    slots = [arg if arg.op == "number" else fresh("z") for arg in item.args]
    partial = item.data(*map(translator.write, slots)).diff(translator.write(slots[position]))
    if partial.has(sympy.Derivative):
        raise NoClosedForm(f"SymPy has no derivative for {item.data.__name__}")
    values = {slot.data: arg for slot, arg in zip(slots, item.args, strict=True) if slot is not arg}
    return Substitution(values)(translator.read(partial))


def _exponential_derivative(item: Term, inner: list[Term]) -> Term:
    size = math.isqrt(len(inner) - 1)
    row, column = item.data
    matrix, change = array(item.args[1:]).reshape(size, size), array(inner[1:]).reshape(size, size)
    result = inner[0] * (matrix[row] @ exponential_entries(item.args[0], matrix)[:, column])
    if any(entry is not ZERO for entry in change.flat):
        # The upper right block of exp [[A, A′], [0, A]] is the derivative of exp A.
        doubled = np.block([[matrix, change], [matrix * ZERO, matrix]])
        result += node("expm", (item.args[0], *doubled.flat), (row, size + column))
    return result
