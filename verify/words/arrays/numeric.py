"""Arrays on the numeric route."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import torch

from ....numeric.jets import functions, linalg
from ....numeric.jets import taylor as jets
from ....numeric.jets.sites import Zone, observe
from ....numeric.jets.taylor import Jet
from ...model.tree import Node, Shape
from .blocks import extent, grid_of

if TYPE_CHECKING:
    from ..numeric import Scope


def whole(jet: Jet) -> Jet:
    """An array exists only where all of it does, also for an operation that reads a part."""
    return jets.void(jet, jets.broken(jet))


def zeros(scope: Scope, node: Node) -> Jet:
    return scope.constant(torch.zeros(node.shape))


def ones(scope: Scope, node: Node) -> Jet:
    return scope.constant(torch.ones(node.shape))


def block(scope: Scope, node: Node[int]) -> Jet:
    grid = [[scope(part).reshape(*extent(part)) for part in row] for row in grid_of(node)]
    return linalg.block(grid).reshape(*node.shape)


def vec(scope: Scope, node: Node) -> Jet:
    return scope(node.args[0]).T.reshape(-1)


def adjugate(scope: Scope, node: Node) -> Jet:
    x = scope(node.args[0])
    return jets.void(linalg.adjugate(x), jets.broken(x))


def _weights(v: Jet) -> tuple[Jet, Jet, Jet]:
    """The greatest entry c, exp(v − c), which cannot overflow, and its sum."""
    top = Jet.constant(v.value.amax(1))
    observe(Zone.LEAD, (v - top).value)
    weights = functions.apply("exp", whole(v) - top)
    return top, weights, jets.einsum("i->", weights)


def softmax(scope: Scope, node: Node) -> Jet:
    _, weights, total = _weights(scope(node.args[0]))
    return weights * functions.power(total, -1)


def logsumexp(scope: Scope, node: Node) -> Jet:
    top, _, total = _weights(scope(node.args[0]))
    return scope.rounded(top) + functions.apply("log", scope.rounded(total))


def array(scope: Scope, node: Node) -> Jet:
    return jets.stack([scope(arg) for arg in node.args])


def index(scope: Scope, node: Node[Shape]) -> Jet:
    return scope.whole(node.args[0])[node.data]


def matmul(scope: Scope, node: Node) -> Jet:
    return scope(node.args[0]) @ scope(node.args[1])


def transpose(scope: Scope, node: Node) -> Jet:
    return scope(node.args[0]).T


def inv(scope: Scope, node: Node) -> Jet:
    return linalg.inverse(scope(node.args[0]))


def det(scope: Scope, node: Node) -> Jet:
    return linalg.determinant(whole(scope(node.args[0])))


def definite(scope: Scope, node: Node) -> Jet:
    """By Newton's identities, from the traces of the powers."""
    a = whole(scope(node.args[0]))
    traces = [jets.einsum("ii->", power) for power in itertools.accumulate([a] * node.shape[0], Jet.__matmul__)]
    found = [scope.constant(1.0)]
    for k in range(1, len(traces) + 1):
        found.append(sum((found[k - 1 - i] * traces[i] * ((-1) ** i / k) for i in range(k)), scope.constant(0.0)))
    return jets.stack(found[1:])


def trace(scope: Scope, node: Node) -> Jet:
    return jets.einsum("ii->", whole(scope(node.args[0])))


def eye(scope: Scope, node: Node) -> Jet:
    return scope.constant(torch.eye(node.shape[0]))


def diag(scope: Scope, node: Node) -> Jet:
    return scope(node.args[0]).map(torch.diag_embed)


def kron(scope: Scope, node: Node) -> Jet:
    return linalg.kron(*map(scope, node.args))


def expm(scope: Scope, node: Node) -> Jet:
    return linalg.expm(scope(node.args[0]))


def einsum(scope: Scope, node: Node[str]) -> Jet:
    return jets.einsum(node.data, *[whole(scope(arg)) for arg in node.args])
