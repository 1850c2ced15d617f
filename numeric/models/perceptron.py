"""Multilayer perceptrons on jets, with one set of weights or one for each point."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..jets.functions import apply
from ..jets.taylor import Jet
from ..solvers.features import observe_function


def perceptron(x: Jet, parameters: Sequence[Tensor], activation: str, rounded: Callable[[Jet], Jet]) -> Jet:
    """`parameters` are weight, bias, weight, bias, …, each with a leading axis of one row or one for each point."""
    for k, (weight, bias) in enumerate(zip(parameters[::2], parameters[1::2], strict=True)):
        if k:
            observe_function(activation, x.value)
            x = rounded(apply(activation, x))
        c = x.coefficients
        mixed = c @ weight[0].T if len(weight) == 1 else torch.einsum("kni,noi->kno", c, weight)
        mixed[0] += bias
        x = Jet(mixed, x.basis)
    return x
