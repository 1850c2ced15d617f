"""A layer, and the Taylor series of its activation as straight-line arithmetic that either kernel can write out."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from torch import Tensor

Name: TypeAlias = Any
"""How generated code refers to a result: an llvmlite value, or the name of a variable in Triton."""


class Layer(NamedTuple):
    """activation(weight @ x + bias). A kernel reads the tensors' memory: they are float64, contiguous and on its device."""

    weight: Tensor
    bias: Tensor
    activation: str | None = None


class Writer(Protocol):
    """Emits the code of one operation, and returns the name of its result."""

    def arithmetic(self, sign: str, a: Name | float, b: Name | float) -> Name: ...

    def by_sign(self, test: Name, negative: Name, otherwise: Name) -> Name:
        """`negative` where test < 0, and `otherwise` elsewhere."""

    def elementary(self, name: str, x: Name) -> Name:
        """One of abs, erf, sin and cos, or log1p of a number in [0, 1]."""

    def exp(self, x: Name) -> tuple[Name, Name]:
        """For x ≤ 0, as a numerator and a denominator: most activations have a division to share with it."""


def _operator(sign: str, reflected: bool = False) -> Callable[[Value, Value | float], Value]:
    def method(self: Value, other: Value | float) -> Value:
        operands = self.name, other.name if isinstance(other, Value) else float(other)
        return Value(self.writer, self.writer.arithmetic(sign, *operands[:: -1 if reflected else 1]))

    return method


@dataclass(frozen=True, eq=False)
class Value:
    """A number that a kernel will compute. Arithmetic on it emits code."""

    writer: Writer
    name: Name

    __add__, __sub__, __mul__, __truediv__ = (_operator(sign) for sign in "+-*/")
    __radd__, __rsub__, __rmul__, __rtruediv__ = (_operator(sign, reflected=True) for sign in "+-*/")

    def apply(self, function: str) -> Value:
        return Value(self.writer, self.writer.elementary(function, self.name))

    def exp(self) -> tuple[Value, Value]:
        """p and q with p/q = exp(self), for self ≤ 0."""
        p, q = self.writer.exp(self.name)
        return Value(self.writer, p), Value(self.writer, q)

    def by_sign(self, negative: Value, otherwise: Value) -> Value:
        return Value(self.writer, self.writer.by_sign(self.name, negative.name, otherwise.name))


def _tanh(z: Value) -> list[Value]:
    p, q = (z.apply("abs") * -2).exp()
    inverse = 1 / (p + q)
    value, slope = z.by_sign(p - q, q - p) * inverse, (4 * p * q) * (inverse * inverse)
    return [value, slope, value * -1 * slope, slope * (2 / 3 - slope)]


def _sigmoid(z: Value) -> list[Value]:
    p, q = (z.apply("abs") * -1).exp()
    inverse = 1 / (p + q)
    value, slope = z.by_sign(p, q) * inverse, (p * q) * (inverse * inverse)
    return [value, slope, slope * (0.5 - value), slope * (1 / 6 - slope)]


def _softplus(z: Value) -> list[Value]:
    p, q = (z.apply("abs") * -1).exp()
    tail = (p / q).apply("log1p")
    return [z.by_sign(tail, z + tail), *(c * (1 / k) for k, c in enumerate(_sigmoid(z)[:3], 1))]


def _gated(z: Value, gate: list[Value]) -> list[Value]:
    """The series of z·gate(z)."""
    return [z * gate[0], *(z * gate[k] + gate[k - 1] for k in (1, 2, 3))]


def _normal(z: Value) -> list[Value]:
    """The series of the normal distribution function."""
    p, q = (z * z * -0.5).exp()
    density = p / q * (2 * math.pi) ** -0.5
    value = 0.5 + 0.5 * (z * math.sqrt(0.5)).apply("erf")
    return [value, density, density * z * -0.5, (density * z * z - density) * (1 / 6)]


def _sin(z: Value) -> list[Value]:
    sin, cos = z.apply("sin"), z.apply("cos")
    return [sin, cos, sin * -0.5, cos * (-1 / 6)]


# The Taylor coefficients up to the third. A compiler drops those that go unused, and computes a repeated part once.
_SERIES: dict[str, Callable[[Value], list[Value]]] = {
    "tanh": _tanh,
    "sigmoid": _sigmoid,
    "softplus": _softplus,
    "silu": lambda z: _gated(z, _sigmoid(z)),
    "gelu": lambda z: _gated(z, _normal(z)),
    "sin": _sin,
}
NAMES = tuple(_SERIES)


def series(activation: str, z: Value) -> list[Value]:
    """The Taylor coefficients at z. They are NaN where z is infinite: an overflow must not come back as a number."""
    return _SERIES[activation](z * 0 + z)
