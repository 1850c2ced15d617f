"""Perceptrons as terms."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

from ....symbolic.core.functions import exp, sqrt
from ....symbolic.core.terms import Term, add, call, term
from ...model.suite import Network

Rationals = Sequence[Sequence[Fraction]]
"""A perceptron's weight, bias, weight, bias, …, each row by row in one list."""
GivenWeights = Mapping[str, Rationals]
_MOST_WEIGHTS = 5000

_SMOOTH: dict[str, Callable[[Term], Term]] = {
    **{name: functools.partial(call, name) for name in ("tanh", "sigmoid", "softplus", "sin")},
    "identity": lambda u: u,
    "silu": lambda u: u * call("sigmoid", u),
    "gelu": lambda u: u * (1 + call("erf", u / sqrt(term(2)))) / 2,
}


def is_smooth(network: Network) -> bool:
    """Whether it is a perceptron that is smooth everywhere, whatever its weights. Of a module we cannot know that."""
    return not network.module and {network.activation, network.output_activation} <= _SMOOTH.keys()


def can_be_written(network: Network, most: int = _MOST_WEIGHTS) -> bool:
    """Whether it is a perceptron that is small enough to be written out, once it has weights."""
    return not network.module and sum(map(math.prod, network.shapes)) <= most


def given_weights(networks: Iterable[Network]) -> GivenWeights:
    """Of those that have weights and can be written out."""
    if not (given := [own for own in networks if can_be_written(own) and not own.drawn]):
        return {}
    from .models import as_rationals  # which imports torch

    return {own.name: as_rationals(own) for own in given}


def _activated(activation: str, u: Term) -> Term:
    if activation in _SMOOTH:
        return _SMOOTH[activation](u)
    name, _, parameter = activation.removesuffix(")").partition("(")
    positive, negative = ((u + side * call("abs", u)) / 2 for side in (1, -1))
    if name == "elu":
        return positive + Fraction(parameter) * (exp(negative) - 1)
    return positive + negative * {"relu": Fraction(0), "leaky_relu": Fraction(parameter or 0)}[name]


def perceptron(network: Network, weights: Rationals, inputs: Sequence[Term]) -> list[Term]:
    values = list(inputs)
    for k, (size, weight, bias) in enumerate(zip(network.layers[1:], weights[::2], weights[1::2], strict=True)):
        values = [_activated(network.activation, u) for u in values] if k else values
        rows = [weight[start : start + len(values)] for start in range(0, len(weight), len(values))]
        values = [
            add(*(u * w for u, w in zip(values, row, strict=True) if w), term(b))
            for _, row, b in zip(range(size), rows, bias, strict=True)
        ]
    return [_activated(network.output_activation, u) for u in values]
