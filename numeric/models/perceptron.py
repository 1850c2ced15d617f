"""Multilayer perceptrons on jets, with one set of weights or one for each point."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from torch import Tensor

from ..jets.functions import apply, elu, leaky_relu
from ..jets.taylor import Jet, Unsupported
from ..solvers.features import observe_function


def perceptron(
    x: Jet, parameters: Sequence[Tensor], activation: str, output_activation: str, rounded: Callable[[Jet], Jet]
) -> Jet:
    """`parameters` are weight, bias, weight, bias, …, each with a leading axis of one row or one for each point."""
    for k, (weight, bias) in enumerate(zip(parameters[::2], parameters[1::2], strict=True)):
        if k:
            x = rounded(activated(activation, x))
        c = x.coefficients
        mixed = c @ weight[0].T if len(weight) == 1 else (c.transpose(0, 1) @ weight.mT).transpose(0, 1)
        mixed[0] += bias
        x = Jet(mixed, x.basis)
    return x if output_activation == "identity" else activated(output_activation, rounded(x))


def activated(activation: str, x: Jet) -> Jet:
    """The activation is a function's name, or leaky_relu or elu with its parameter in parentheses."""
    name, _, parameter = activation.removesuffix(")").partition("(")
    observe_function("relu" if parameter else name, x.value)
    if not parameter:
        return apply(name, x)
    if name == "elu":
        observe_function("exp", x.value.clamp(max=0))
    if x.basis.order > 1:
        raise Unsupported(f"{name} is not smooth: its second derivative has no value where a unit changes sign")
    return (leaky_relu if name == "leaky_relu" else elu)(x, float(parameter))
