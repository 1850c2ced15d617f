"""A network read as geometry: the tensor P, the layer-wise metric and the exponential formula for the metric."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from ..algebra.matrices import identity, matmul
from ..calculus.flows import expm, prodint
from ..calculus.integrals import integrate
from ..core.conditions import Closed, Path
from ..core.derivatives import gradient
from ..core.terms import HALF, Array, Term
from ..kernel.theorem import Ask
from .tensors import congruence, lie, strain


def network_ricci(f: Array, g: Array, coords: Sequence[str], reading: str) -> Array:
    """The limit of −(JJ − I)g/2δt under each reading of (JJ − I)g."""
    if reading == "matrix":
        rate = gradient(f, coords)
        return matmul(rate + rate.T, g) * -HALF
    return (lie if reading == "lie" else strain)(f, g, coords) * -HALF


def stepped_network_ricci(jacobian: Array, g: Array, step: Term, reading: str) -> Array:
    moved = congruence(jacobian, g) if reading == "tensor" else matmul(matmul(jacobian.T, jacobian), g)
    return (g - moved) * (HALF / step)


def layer_metric(jacobians: Sequence[Array], output: Array) -> Array:
    """J₁ᵀ…Jₙᵀ g Jₙ…J₁."""
    return functools.reduce(lambda g, jacobian: congruence(jacobian, g), reversed(jacobians), output)


def layered_exp_metric(
    jacobians: Sequence[Array], output: Array, reading: str, sign: int, combine: str, ask: Ask
) -> Closed:
    squares = [np.kron(j.T, j.T) if reading == "tensor" else matmul(j.T, j) for j in jacobians]
    unit = identity(len(squares[0]))
    generators = [(square - unit) * sign for square in squares]
    if combine == "exp":
        return _applied(expm(functools.reduce(np.add, generators), ask), output, reading)
    return _applied(Closed(functools.reduce(matmul, [unit + s for s in generators])), output, reading)


def continuous_exp_metric(
    rate: Array, path: Path, output: Array, reading: str, sign: int, combine: str, ask: Ask
) -> Closed:
    """`rate` is the field's Jacobian along the trajectory. In the tensor reading the exponential is a product Y ⊗ Y."""
    generator = (rate.T if reading == "tensor" else rate + rate.T) * sign
    if combine == "exp":
        total = integrate(Closed(generator), path.variable, path.start, path.end, False, ask)
        factor = expm(total.value, ask)
        factor = Closed(factor.value, total.conditions + factor.conditions)
    else:
        factor = prodint(generator, path, "right", ask)
    value = congruence(factor.value.T, output) if reading == "tensor" else matmul(output, factor.value)
    return Closed(value, factor.conditions)


def _applied(factor: Closed, output: Array, reading: str) -> Closed:
    if reading == "tensor":
        return Closed(matmul(factor.value, output.reshape(-1)).reshape(output.shape), factor.conditions)
    return Closed(matmul(output, factor.value), factor.conditions)
