"""The peer in real_size.py: the same mathematics in JAX, with every saving of Egregium's that static shapes allow."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from torch import nn

jax.config.update("jax_enable_x64", True)
ACTIVATIONS = {nn.Tanh: jnp.tanh, nn.SiLU: jax.nn.silu, nn.ReLU: jax.nn.relu, nn.Sigmoid: jax.nn.sigmoid}
Array = Any


class Block(NamedTuple):
    weight: Array
    bias: Array
    activation: Callable[[Array], Array] | None = None


def blocks_of(net: nn.Sequential) -> list[Block]:
    """With the channels of an image last. The order of the outputs does not matter to a pullback."""
    blocks: list[Block] = []
    for layer in net:
        if type(layer) in ACTIVATIONS:
            blocks[-1] = blocks[-1]._replace(activation=ACTIVATIONS[type(layer)])
        elif isinstance(layer, nn.Unflatten):
            order = np.arange(len(blocks[-1].bias)).reshape(layer.unflattened_size).transpose(1, 2, 0).ravel()
            blocks[-1] = Block(blocks[-1].weight[:, order], blocks[-1].bias[order])
        else:
            weight, bias = (part.detach().double().numpy() for part in layer.parameters())
            blocks.append(Block(weight.T.copy() if isinstance(layer, nn.Linear) else weight, bias))
    return blocks


def linear(weight: Array, x: Array) -> Array:
    """On rows. A transposed convolution of size 4 and stride 2 is one product and four shifted sums: XLA's own is slower."""
    if weight.ndim == 2:
        return x @ weight
    (inputs, outputs), side = weight.shape[:2], round((x.shape[1] / len(weight)) ** 0.5)
    matrix = weight.reshape(inputs, outputs, 2, 2, 2, 2).transpose(0, 2, 4, 3, 5, 1).reshape(inputs, -1)
    parts = (x.reshape(-1, inputs) @ matrix).reshape(-1, side, side, 2, 2, 2, 2, outputs)
    pads = [[(0, 0), (a, 1 - a), (b, 1 - b), (0, 0), (0, 0), (0, 0)] for a in (0, 1) for b in (0, 1)]
    whole = sum(jnp.pad(parts[:, :, :, k // 2, k % 2], own) for k, own in enumerate(pads))
    whole = whole.transpose(0, 1, 3, 2, 4, 5).reshape(-1, 2 * side + 2, 2 * side + 2, outputs)
    return whole[:, 1:-1, 1:-1].reshape(len(x), -1)


def narrowed(blocks: list[Block]) -> list[Block]:
    """A wide last layer QR pulls back the same metric as R."""
    if blocks[-1].activation:
        return blocks
    upper = jnp.linalg.qr(blocks[-1].weight.T, mode="r")
    return [*blocks[:-1], Block(upper.T, np.zeros(1))]


def derivative(f: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda z: jax.jvp(f, (z,), (jnp.ones_like(z),))[1]


def series(blocks: list[Block], x: Array) -> list[tuple[Array, Array] | None]:
    """Each activation's first and second derivative at the point."""
    found: list[tuple[Array, Array] | None] = []
    for weight, bias, f in blocks:
        x = (linear(weight, x[None]).reshape(-1, len(bias)) + bias).ravel()
        found.append((derivative(f)(x), derivative(derivative(f))(x)) if f else None)
        x = f(x) if f else x
    return found


def firsts(blocks: list[Block], terms: list[Any], rows: Array) -> tuple[list[Array], Array]:
    """From the first layer's derivatives: those before each activation, and those of the outputs."""
    found = []
    for k, (block, own) in enumerate(zip(blocks, terms, strict=True)):
        found.append(linear(block.weight, rows) if k else rows)
        rows = found[-1] * own[0] if own else found[-1]
    return found, rows


def metric(blocks: list[Block], x: Array, shifts: int) -> Array:
    rows = firsts(blocks, series(blocks, x), blocks[0].weight)[1]
    return rows @ rows.T


def scalar(blocks: list[Block], x: Array, shifts: int) -> Array:
    """The Gauss equation in an orthonormal frame, over the pairs (i, i + shift), for so many shifts at a time."""
    terms, size = series(blocks, x), len(x)
    tangents, upper = jnp.linalg.qr(firsts(blocks, terms, blocks[0].weight)[1].T)
    along = firsts(blocks, terms, jax.scipy.linalg.solve_triangular(upper, blocks[0].weight, trans=1))[0]
    twice = [jnp.concatenate([a, a]) for a in along]

    def sums(shift: Array) -> tuple[Array, Array]:
        h = 0.0
        for k, (block, own) in enumerate(zip(blocks, terms, strict=True)):
            h = linear(block.weight, h) if k else h
            h = own[0] * h + own[1] * along[k] * jax.lax.dynamic_slice_in_dim(twice[k], shift, size) if own else h
        return h, (h**2).sum() - ((h @ tangents) ** 2).sum()

    diagonal, squares = sums(0)
    others = jax.lax.map(lambda shift: sums(shift)[1], jnp.arange(1, size // 2 + 1), batch_size=shifts)
    trace = diagonal.sum(0)
    return trace @ trace - ((trace @ tangents) ** 2).sum() - squares - 2 * others.sum() + others[-1] * (size % 2 == 0)


def log_determinant(blocks: list[Block], x: Array, shifts: int, steps: int = 20) -> Array:
    """Of the Jacobian of the 3/8 rule, whose rows are solved beside the state."""

    def f(both: Array) -> Array:
        z = both[0] @ blocks[0].weight + blocks[0].bias
        assert blocks[0].activation
        value, slope = blocks[0].activation(z), derivative(blocks[0].activation)(z)
        local = (blocks[0].weight * slope) @ blocks[1].weight
        return jnp.concatenate([(value @ blocks[1].weight + blocks[1].bias)[None], both[1:] @ local])

    def step(y: Array, _: None, h: float = 1 / steps) -> tuple[Array, None]:
        a = f(y)
        b = f(y + h * a / 3)
        c = f(y + h * (b - a / 3))
        return y + h * (a + 3 * (b + c) + f(y + h * (a - b + c))) / 8, None

    return jnp.linalg.slogdet(jax.lax.scan(step, jnp.concatenate([x[None], jnp.eye(len(x))]), length=steps)[0][1:])[1]


def compiled(name: str, net: nn.Sequential, points: Array, batch: int, shifts: int) -> Callable[[], Array]:
    """The work on `batch` points at a time. The weights are arguments, as in Egregium, so that no QR is done in compiling."""
    blocks = blocks_of(net)

    @jax.jit
    def work(weights: list[Array], x: Array) -> Array:
        own = [block._replace(weight=weight) for block, weight in zip(blocks, weights, strict=True)]
        own = own if name == "log_determinant" else narrowed(own)
        return jax.lax.map(lambda x: globals()[name](own, x, shifts), x, batch_size=batch)

    return functools.partial(work, [jnp.asarray(block.weight) for block in blocks], jnp.asarray(points))
