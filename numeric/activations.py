"""The series of activations as straight-line arithmetic, which each compiled kernel writes down in its own language."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol


class Writer(Protocol):
    """Writes code, and names its results. An operand is such a name or a Python number."""

    def arithmetic(self, sign: str, a: Any, b: Any) -> Any: ...

    def by_sign(self, test: Any, negative: Any, otherwise: Any) -> Any: ...

    def elementary(self, name: str, x: Any) -> Any:
        """One of abs, erf, sin and cos; exp of a number that is not positive; or log1p of a number in [0, 1]."""


def _operator(sign: str, reflected: bool = False) -> Callable[[Value, Value | float], Value]:
    def method(self: Value, other: Value | float) -> Value:
        operands = self.name, other.name if isinstance(other, Value) else float(other)
        return Value(self.writer, self.writer.arithmetic(sign, *operands[:: -1 if reflected else 1]))

    return method


@dataclass(frozen=True, eq=False)
class Value:
    """A number that a kernel will compute."""

    writer: Writer
    name: Any

    __add__, __sub__, __mul__, __truediv__ = (_operator(sign) for sign in "+-*/")
    __radd__, __rsub__, __rmul__, __rtruediv__ = (_operator(sign, reflected=True) for sign in "+-*/")

    def through(self, function: str) -> Value:
        return Value(self.writer, self.writer.elementary(function, self.name))

    def by_sign(self, negative: Value, otherwise: Value) -> Value:
        return Value(self.writer, self.writer.by_sign(self.name, negative.name, otherwise.name))


def _tanh(z: Value) -> list[Value]:
    decay = (z.through("abs") * -2).through("exp")
    share = 1 / (1 + decay)
    value, slope = z.by_sign(decay - 1, 1 - decay) * share, 4 * decay * (share * share)
    return [value, slope, value * -1 * slope, slope * (2 / 3 - slope)]


def _decay(z: Value) -> Value:
    return (z.through("abs") * -1).through("exp")


def _logistic(z: Value, decay: Value) -> list[Value]:
    large = 1 / (1 + decay)
    value, slope = z.by_sign(decay * large, large), decay * large * large
    return [value, slope, slope * (0.5 - value), slope * (1 / 6 - slope)]


def _softplus(z: Value) -> list[Value]:
    decay = _decay(z)
    tail = decay.through("log1p")
    return [z.by_sign(tail, z + tail), *(c * (1 / k) for k, c in enumerate(_logistic(z, decay)[:3], 1))]


def _gated(z: Value, gate: list[Value]) -> list[Value]:
    return [z * gate[0], *(z * gate[k] + gate[k - 1] for k in (1, 2, 3))]


def _normal(z: Value) -> list[Value]:
    density = (z * z * -0.5).through("exp") * (2 * math.pi) ** -0.5
    value = 0.5 + 0.5 * (z * math.sqrt(0.5)).through("erf")
    return [value, density, density * z * -0.5, (density * z * z - density) * (1 / 6)]


def _sin(z: Value) -> list[Value]:
    sin, cos = z.through("sin"), z.through("cos")
    return [sin, cos, sin * -0.5, cos * (-1 / 6)]


# The Taylor coefficients up to the third. A compiler drops those that go unused.
_SERIES: dict[str, Callable[[Value], list[Value]]] = {
    "tanh": _tanh,
    "sigmoid": lambda z: _logistic(z, _decay(z)),
    "softplus": _softplus,
    "silu": lambda z: _gated(z, _logistic(z, _decay(z))),
    "gelu": lambda z: _gated(z, _normal(z)),
    "sin": _sin,
}
NAMES = tuple(_SERIES)


def series(activation: str, z: Value) -> list[Value]:
    """The Taylor coefficients at z. They are NaN where z is infinite: an overflow must not come back as a number."""
    return _SERIES[activation](z + (z - z))
