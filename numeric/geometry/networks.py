"""A network read as geometry: the strain tensor P, the layer-wise metric and the exponential formula for the metric.

`reading`, `sign` and `combine` are the options of the words with the same names, in docs/words.md.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence

from ..jets.functions import power
from ..jets.linalg import expm, kron
from ..jets.taylor import Jet, concatenate
from .tensors import lie, pullback

Integrate = Callable[[Callable[[Jet, Jet], Jet], Jet], Jet]
"""Solves state′ = rate(t, state) between two times that it knows, from the given state."""


def network_ricci(f: Jet, g: Jet, reading: str = "tensor") -> Jet:
    """P in the limit δt → 0, from the field and the metric as jets in the state."""
    if reading == "lie":
        return lie(f, g) * -0.5
    d = f.gradient(g.shape[0])
    return (d.T @ g + (g @ d if reading == "tensor" else d @ g)) * -0.5


def stepped_network_ricci(jacobian: Jet, g: Jet, step: Jet, reading: str) -> Jet:
    """P = −(JᵀgJ − g)/2δt for one step with Jacobian J. In the matrix reading, JᵀJg stands for JᵀgJ."""
    moved = pullback(jacobian, g) if reading == "tensor" else pullback(jacobian) @ g
    return (moved - g) * power(step, -1) * -0.5


def layer_metric(jacobians: Sequence[Jet], output: Jet) -> Jet:
    """The output metric pulled back through layers with these Jacobians."""
    return pullback(functools.reduce(operator.matmul, reversed(jacobians)), output)


def layered_exp_metric(jacobians: Sequence[Jet], output: Jet, reading: str, sign: int, combine: str) -> Jet:
    """exp Σ ±(S − I), or Π (I ± (S − I)), applied to the output metric. Each layer's S is Jᵀ⊗Jᵀ, or JᵀJ as a matrix."""
    squares = [kron(j.T, j.T) if reading == "tensor" else pullback(j) for j in jacobians]
    unit = output.identity(squares[0].shape[0])
    steps = [(square - unit) * sign for square in squares]
    if combine == "exp":
        return _applied(expm(functools.reduce(operator.add, steps)), output, reading)
    return _applied(functools.reduce(operator.matmul, [unit + step for step in steps]), output, reading)


def continuous_exp_metric(
    field: Callable[[Jet, Jet], tuple[Jet, Jet]], output: Callable[[Jet], Jet], state: Jet, integrate: Integrate,
    reading: str, sign: int, combine: str,
) -> Jet:  # fmt: skip
    """The limit of `layered_exp_metric` for a flow, solved beside the state. `field(t, x)` gives f and its Jacobian."""
    n = state.shape[0]
    m = n * n if reading == "tensor" else n
    unit = state.identity(n)

    def rate(time: Jet, both: Jet) -> Jet:
        f, d = field(time, both[:n])
        generator = (kron(d.T, unit) + kron(unit, d.T) if reading == "tensor" else d + d.T) * sign
        change = generator if combine == "exp" else both[n:].reshape(m, m) @ generator
        return concatenate([f, change.reshape(m * m)])

    start = state.identity(m) * float(combine == "product")
    both = integrate(rate, concatenate([state, start.reshape(m * m)]))
    total = both[n:].reshape(m, m)
    return _applied(expm(total) if combine == "exp" else total, output(both[:n]), reading)


def _applied(factor: Jet, output: Jet, reading: str) -> Jet:
    n = output.shape[0]
    return (factor @ output.reshape(n * n)).reshape(n, n) if reading == "tensor" else output @ factor
