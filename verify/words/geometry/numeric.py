"""Curvature and tensor calculus on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....numeric.geometry import tensors as geometry
from ....numeric.geometry.tensors import Geometry
from ....numeric.jets import linalg
from ....numeric.jets import taylor as jets
from ....numeric.jets.taylor import Jet
from ...model.tree import Node

if TYPE_CHECKING:
    from ..numeric import Scope


def curvature(scope: Scope, node: Node) -> Jet:
    g = node.args[0]
    inner, back = scope.differentiating(g.coords, 1 if node.op.name == "christoffel" else 2, node)
    return back(getattr(Geometry(inner(g)), node.op.name))


def sectional(scope: Scope, node: Node) -> Jet:
    inner, back = scope.differentiating(node.args[0].coords, 2, node)
    g, u, v = map(inner, node.args)
    return back(Geometry(g).sectional(u, v))


def pullback(scope: Scope, node: Node) -> Jet:
    m, g = node.args
    inner, back = scope.differentiating(m.coords, 1, node)
    image = inner(m)
    return geometry.pullback(back(image.gradient(len(m.coords))), scope.at(g.coords, back(image))(g))


def lie(scope: Scope, node: Node) -> Jet:
    g, f = node.args
    inner, back = scope.differentiating(g.coords, 1, node)
    return back(geometry.lie(inner(f), inner(g)))


def operator(scope: Scope, node: Node) -> Jet:
    g, operand = node.args
    inner, back = scope.differentiating(g.coords, 1 if node.op.name in ("grad", "div") else 2, node)
    return back(getattr(Geometry(inner(g)), node.op.name)(inner(operand)))


def covariant(scope: Scope, node: Node[str]) -> Jet:
    g, tensor = node.args
    inner, back = scope.differentiating(g.coords, 1, node)
    return back(Geometry(inner(g)).covariant(inner(tensor), node.data))


def move_index(scope: Scope, node: Node[int]) -> Jet:
    g, tensor = map(scope, node.args)
    return geometry.act(linalg.inverse(g) if node.op.name == "raise_index" else g, tensor, node.data)


def geodesic(scope: Scope, node: Node) -> Jet:
    g, velocity = node.args
    inner, back = scope.differentiating(g.coords, 1, g)
    return -jets.einsum("kij,i,j->k", back(Geometry(inner(g)).christoffel), scope(velocity), scope(velocity))


def change_coordinates(scope: Scope, node: Node[str]) -> Jet:
    tensor, slope = map(scope, node.args)
    factors = {"u": linalg.inverse(slope), "d": slope.T}
    for k, slot in enumerate(node.data):
        tensor = geometry.act(factors[slot], tensor, k)
    return tensor
