"""Arrays on the exact route."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ....symbolic.algebra import matrices
from ....symbolic.calculus import flows
from ....symbolic.core.terms import ONE, Array, Term
from ...model.tree import Node, Shape
from .blocks import extent, grid_of

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def zeros(route: Route, node: Node) -> Array:
    return matrices.zeros(*node.shape)


def ones(route: Route, node: Node) -> Array:
    return np.full(node.shape, ONE, dtype=object)


def block(route: Route, node: Node[int]) -> Array:
    return np.block([[route(part).reshape(extent(part)) for part in row] for row in grid_of(node)]).reshape(node.shape)


def vec(route: Route, node: Node) -> Array:
    return route(node.args[0]).T.reshape(-1)


def adjugate(route: Route, node: Node) -> Array:
    return matrices.adjugate(route(node.args[0]))


def array(route: Route, node: Node) -> Array:
    return np.stack([route(arg) for arg in node.args])


def index(route: Route, node: Node[Shape]) -> Array | Term:
    return route(node.args[0])[node.data]


def matmul(route: Route, node: Node) -> Array:
    return matrices.matmul(*map(route, node.args))


def transpose(route: Route, node: Node) -> Array:
    return route(node.args[0]).T


def inv(route: Route, node: Node) -> Array:
    return route.take(matrices.inverted(route(node.args[0])))


def det(route: Route, node: Node) -> Term:
    return matrices.determinant(route(node.args[0]))


def definite(route: Route, node: Node) -> Array:
    return matrices.characteristic(route(node.args[0]))


def trace(route: Route, node: Node) -> Array:
    return matrices.einsum("ii->", route(node.args[0]))


def eye(route: Route, node: Node) -> Array:
    return matrices.identity(node.shape[0])


def diag(route: Route, node: Node) -> Array:
    return matrices.diagonal(route(node.args[0]))


def kron(route: Route, node: Node) -> Array:
    return np.kron(*map(route, node.args))


def expm(route: Route, node: Node) -> Array:
    return route.solved(flows.expm(route(node.args[0]), route.ask))


def einsum(route: Route, node: Node[str]) -> Array:
    return matrices.einsum(node.data, *map(route, node.args))
