"""Networks as geometry by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from sympy import Array, Dummy, Expr, Symbol

from ...words.arrays.textbook import dot, expm, eye, kron, tensor, transpose
from ...words.calculus.textbook import jacobian
from ...words.flows.textbook import along
from ...words.geometry.textbook import lie
from ...words.objects.textbook import compose
from ...words.textbook.derivatives import shared
from ...words.textbook.numerics import Coords, entries
from ...words.textbook.solvers import extrapolation, solve

Layers = Sequence[tuple[Array, Coords]]


def network_ricci(g: Array, x: Coords, f: Array, reading: str) -> Array:
    """The limit of -(JJ - I)g/2h as the step h tends to zero, under one reading of (JJ - I)g."""
    d = jacobian(f, x)
    if reading == "lie":
        return -lie(g, x, f) / 2
    return -(dot(transpose(d), g) + (dot(g, d) if reading == "tensor" else dot(d, g))) / 2


def stepped_network_ricci(g: Array, j: Array, h: Expr, reading: str) -> Array:
    """-(JJ - I)g/2h, where J is the Jacobian of the step that reaches this point."""
    return -((dot(transpose(j), g, j) if reading == "tensor" else dot(transpose(j), j, g)) - g) / (2 * h)


def through(layers: Layers, g: Array, y: Coords) -> tuple[list[Array], Array]:
    """Each layer's Jacobian at its own input, and the output metric at the end. A layer is its components and coordinates."""
    state, jacobians = Array(layers[0][1]), []
    for layer, x in layers:
        jacobians.append(shared(compose(jacobian(layer, x), x, state)))
        state = shared(compose(layer, x, state))
    return jacobians, eye(len(state)) if g is None else compose(g, y, state)


def layer_metric(layers: Layers, g: Array | None = None, y: Coords = ()) -> Array:
    jacobians, g = through(layers, g, y)
    for j in reversed(jacobians):
        g = shared(dot(transpose(j), g, j))
    return g


def applied(factor: Array, g: Array, reading: str) -> Array:
    """In the tensor reading the factor acts on the metric as a vector; in the matrix reading it multiplies it."""
    return dot(factor, Array(entries(g))).reshape(*g.shape) if reading == "tensor" else dot(g, factor)


def exp_metric(layers: Layers, reading: str, sign: int, combine: str, g: Array | None = None, y: Coords = ()) -> Array:
    """With S = sign (JJ - I) for each layer: the exponential of the sum of the S, or the product of the I + S."""
    jacobians, g = through(layers, g, y)
    squares = [kron(transpose(j), transpose(j)) if reading == "tensor" else dot(transpose(j), j) for j in jacobians]
    unit = eye(squares[0].shape[0])
    steps = [(square - unit) * sign for square in squares]
    if combine == "exp":
        return applied(expm(sum(steps, unit * 0)), g, reading)
    return applied(reduce(lambda factor, step: shared(dot(factor, unit + step)), steps, unit), g, reading)


def flow_exp_metric(
    f: Array, x: Coords, t0: Expr, t1: Expr, reading: str, sign: int, combine: str,
    g: Array | None = None, y: Coords = (), time: Symbol | None = None,
) -> Array:  # fmt: skip
    """With S = sign (JJ - I)/h in the limit: the exponential of its integral along the flow, or its ordered exponential."""
    n, d = len(x), transpose(jacobian(f, x))
    generator = (kron(d, eye(n)) + kron(eye(n), d) if reading == "tensor" else d + transpose(d)) * sign
    s, state, total = Dummy("s"), [Dummy() for _ in x], tensor(generator.shape, lambda i, j: Dummy())
    rates = [f, generator if combine == "exp" else dot(total, generator)]
    start = eye(total.shape[0]) * int(combine == "product")
    both = solve(along(Array(entries(rates)), x, state, t0, t1, time, s), [state, total], [x, start], s, extrapolation)
    total, g = both[n:].reshape(*total.shape), eye(n) if g is None else compose(g, y, both[:n])
    return applied(expm(total) if combine == "exp" else total, g, reading)
