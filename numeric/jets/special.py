"""The gamma function and its relatives, Bessel's I and the unit step, applied to each entry of a jet."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from scipy import special
from torch import Tensor

from . import functions
from .functions import Series, expand
from .taylor import Jet


def _by_scipy(function: Callable[..., object], *arguments: Tensor | int) -> Tensor:
    """Of which the last is a tensor. torch's own polygamma functions have eight digits."""
    given = [own.detach().cpu().numpy() if isinstance(own, Tensor) else own for own in arguments]
    return torch.as_tensor(function(*given), dtype=torch.float64).to(torch.as_tensor(arguments[-1]).device)


def _digamma(x: Tensor, order: int) -> list[Tensor]:
    return [_by_scipy(special.polygamma, k, x) / math.factorial(k) for k in range(order + 1)]


def _loggamma(x: Tensor, order: int) -> list[Tensor]:
    slopes = (slope / (k + 1) for k, slope in enumerate(_digamma(x, order - 1)))
    return [own.where(x > 0, torch.nan) for own in (x.lgamma(), *slopes)]


def _gamma(value: Callable[..., object], sign: int) -> Series:
    """The series of y with y′ = sign·ψ·y."""

    def series(x: Tensor, order: int) -> list[Tensor]:
        found, rates = [_by_scipy(value, x)], _digamma(x, order - 1)
        for k in range(order):
            found.append(torch.stack([rates[i] * found[k - i] for i in range(k + 1)]).sum(0) * (sign / (k + 1)))
        return found

    return series


_SERIES: dict[str, Series] = {
    "gamma": _gamma(special.gamma, 1),
    "rgamma": _gamma(special.rgamma, -1),
    "loggamma": _loggamma,
    "digamma": _digamma,
    "erfc": lambda x, order: [x.erfc(), *(-own for own in functions.SERIES["erf"](x, order)[1:])],
}


def apply(name: str, x: Jet) -> Jet:
    """gamma, its reciprocal rgamma, loggamma, digamma or erfc."""
    return expand(_SERIES[name], x)


def besseli(order: Tensor, x: Jet) -> Jet:
    def series(value: Tensor, count: int) -> list[Tensor]:
        return [_by_scipy(special.ivp, order, value, k).to(value.device) / math.factorial(k) for k in range(count + 1)]

    return expand(series, x + Jet.constant(0 * order))


def step(x: Jet) -> Jet:
    """1 where x > 0, and 0 elsewhere. At 0 it has no derivative, unless x stays there."""
    still = ((x.value != 0) | ~x.coefficients.any(0)).double()
    return expand(lambda value, order: [(value > 0).double(), *[0 / still] * order], x)
