"""Functions of one variable, applied to each entry of a jet. Outside its domain a function gives NaN."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor

from . import chain_rule
from .taylor import Jet, Unsupported, basis

_MANY_ENTRIES = 1500
Series = Callable[[Tensor, int], list[Tensor]]
"""From values and an order, the Taylor coefficients f⁽ᵏ⁾(x)/k! up to that order."""


def apply(name: str, x: Jet) -> Jet:
    """The function with this name in `SERIES`."""
    return (_with_kink if name in ("abs", "relu") else expand)(SERIES[name], x)


def _with_kink(series: Series, x: Jet) -> Jet:
    """A function that is zero at its kink. An argument that stays zero makes no kink."""
    result = expand(series, x)
    if x.basis.order and not x.value.all():
        return Jet(result.coefficients.masked_fill(~x.coefficients.any(0), 0.0), x.basis)
    return result


def leaky_relu(x: Jet, slope: float) -> Jet:
    return _joined(x, lambda value, order: [value * slope, 0 * value + slope, *[0 * value] * order][: order + 1])


def elu(x: Jet, alpha: float) -> Jet:
    def below(value: Tensor, order: int) -> list[Tensor]:
        return [alpha * value.expm1(), *(alpha * term for term in SERIES["exp"](value, order)[1:])]

    return _joined(x, below)


def _joined(x: Jet, below: Series) -> Jet:
    """The identity above zero and another function below. At zero it has only the derivatives on which they agree."""

    def series(value: Tensor, order: int) -> list[Tensor]:
        pairs = zip(
            [value, torch.ones_like(value), *[torch.zeros_like(value)] * order], below(value, order), strict=False
        )
        return [torch.where(value > 0, a, b.masked_fill((value == 0) & (b != a), torch.nan)) for a, b in pairs]

    return _with_kink(series, x)


def power(x: Jet, exponent: float) -> Jet:
    """A constant power. With a fractional exponent it exists only for a base that is not negative."""

    def series(value: Tensor, order: int) -> list[Tensor]:
        found, binomial = [], 1.0
        for k in range(order + 1):
            if binomial and k != exponent:
                found.append(binomial * value ** (exponent - k) if k else value**exponent)
            else:
                found.append(0 * value + binomial)
            binomial *= (exponent - k) / (k + 1)
        return found

    return expand(series, x)


def whole_power(x: Jet, exponent: Tensor) -> Jet:
    """With a whole exponent for each point. The base may have either sign, and 0⁰ is 1."""

    def series(value: Tensor, order: int) -> list[Tensor]:
        found, binomial = [], torch.ones_like(exponent)
        for k in range(order + 1):
            found.append((binomial * value.pow(exponent - k)).masked_fill(binomial == 0, 0.0))
            binomial = binomial * (exponent - k) / (k + 1)
        return found

    return expand(series, x + Jet.constant(0 * exponent))


def expand(series: Series, x: Jet) -> Jet:
    """The function with this series."""
    *rest, top = terms = series(value := x.value, x.basis.order)
    flaw = terms[0].add(value, alpha=0)  # 0·∞ is NaN: an overflow or a pole must not come back finite, as in 1/(1/0)
    if 0 < x.basis.order <= chain_rule.HIGHEST_ORDER and top.numel() > _MANY_ENTRIES:
        spoilt = [term.add(flaw, alpha=0) for term in terms[:2]]  # each row has one of these as a factor
        return Jet(chain_rule.applied(x.basis, x.coefficients, [*spoilt, *terms[2:]]), x.basis)
    result, offset = (
        Jet.constant(top),
        x.offset() if rest[1:] else x,
    )  # Horner's rule has any order, and takes fewer calls
    for coefficient in reversed(rest):
        result = result * offset
        result.coefficients[0] = coefficient
    return Jet(result.coefficients.add(flaw, alpha=0), x.basis)


def _cyclic(*derivatives: Callable[[Tensor], Tensor]) -> Series:
    """The series of a function whose derivatives repeat, from one cycle of them."""

    def series(x: Tensor, order: int) -> list[Tensor]:
        values = [derivative(x) for derivative in derivatives[: order + 1]]
        return [
            values[k % len(values)] / math.factorial(k) if k > 1 else values[k % len(values)] for k in range(order + 1)
        ]

    return series


def _riccati(value: Tensor, slope: Tensor, sign: int, order: int) -> list[Tensor]:
    """The series of y with y′ = 1 + sign·y². The slope is given, because 1 − tanh² loses it far from zero."""
    found = [value, slope][: order + 1]
    for k in range(1, order):
        half = found[0] * found[k]  # of the coefficient of y²
        for i in range(1, k // 2 + 1):
            half = half.addcmul(found[i], found[k - i], value=0.5 if 2 * i == k else 1)
        found.append(half * (2 * sign / (k + 1)))
    return found


def _tanh(x: Tensor, order: int) -> list[Tensor]:
    if not order:
        return [torch.tanh(x)]
    return _riccati(torch.tanh(x), torch.cosh(x) ** -2, -1, order)


def _sigmoid(x: Tensor, order: int) -> list[Tensor]:
    return [torch.sigmoid(x), *(c / 2 ** (k + 1) for k, c in enumerate(_tanh(x / 2, order)) if k)]


def _abs(x: Tensor, order: int) -> list[Tensor]:
    return [x.abs(), x / x.abs(), *[0 * x] * (order - 1)][: order + 1]


def _relu(x: Tensor, order: int) -> list[Tensor]:
    if order > 1:
        raise Unsupported("a ReLU network is not smooth: its curvature lies in its kinks, where no derivative sees it")
    return [(a + b) / 2 for a, b in zip(_abs(x, order), [x, torch.ones_like(x)], strict=False)]


def _composite(formula: Callable[[Jet], Jet]) -> Series:
    """The series of a formula in other functions."""

    def series(x: Tensor, order: int) -> list[Tensor]:
        line = torch.stack([x, torch.ones_like(x), *[torch.zeros_like(x)] * (order - 1)][: order + 1])
        return list(formula(Jet(line, basis(1, order))).coefficients)

    return series


def _integrated(value: Callable[[Tensor], Tensor], derivative: Callable[[Jet], Jet]) -> Series:
    """The series of a function, from its value and a formula for its derivative."""

    def series(x: Tensor, order: int) -> list[Tensor]:
        slopes = _composite(derivative)(x, order - 1) if order else []
        return [value(x), *(slope / (k + 1) for k, slope in enumerate(slopes))]

    return series


SERIES: dict[str, Series] = {
    "exp": _cyclic(torch.exp),
    "log": _integrated(torch.log, lambda x: power(x, -1)),
    "sin": _cyclic(torch.sin, torch.cos, lambda x: -torch.sin(x), lambda x: -torch.cos(x)),
    "cos": _cyclic(torch.cos, lambda x: -torch.sin(x), lambda x: -torch.cos(x), torch.sin),
    "tan": lambda x, order: _riccati(torch.tan(x), torch.cos(x) ** -2, 1, order),
    "sinh": _cyclic(torch.sinh, torch.cosh),
    "cosh": _cyclic(torch.cosh, torch.sinh),
    "tanh": _tanh,
    "asin": _integrated(torch.asin, lambda x: power((1 - x) * (1 + x), -0.5)),
    "acos": _integrated(torch.acos, lambda x: -power((1 - x) * (1 + x), -0.5)),
    "atan": _integrated(torch.atan, lambda x: power(1 + x * x, -1)),
    "asinh": _integrated(torch.asinh, lambda x: power(1 + x * x, -0.5)),
    "acosh": _integrated(torch.acosh, lambda x: power((x - 1) * (x + 1), -0.5)),
    "atanh": _integrated(torch.atanh, lambda x: power((1 - x) * (1 + x), -1)),
    "abs": _abs,
    "sigmoid": _sigmoid,
    "softplus": _integrated(lambda x: torch.logaddexp(x, torch.zeros_like(x)), lambda x: apply("sigmoid", x)),
    "erf": _integrated(torch.erf, lambda x: apply("exp", -x * x) * (2 / math.sqrt(math.pi))),
    "identity": _composite(lambda x: x),
    "relu": _relu,
    "silu": _composite(lambda x: x * apply("sigmoid", x)),
    "gelu": _composite(lambda x: x * (1 + apply("erf", x * math.sqrt(0.5))) * 0.5),
}
