"""Curvature and tensor calculus on the numeric route."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import torch

from ....numeric.geometry import tensors as geometry
from ....numeric.geometry.immersions import Immersion, working_entries
from ....numeric.geometry.tensors import Geometry
from ....numeric.jets import linalg
from ....numeric.jets import taylor as jets
from ....numeric.jets.taylor import Jet
from ....numeric.solvers import features
from ...model.operations import Smoothness
from ...model.suite import NETWORK
from ...model.tree import POW, Node, is_a, walk

if TYPE_CHECKING:
    from ..numeric import Scope

_BLOCK_ENTRIES = 1_000_000


def _is_immersion(scope: Scope, g: Node) -> bool:
    """Whether g is pulled back from more Euclidean dimensions by a smooth map with a network in it, and has no derivatives here."""
    if g.op.name != "pullback" or g.args[1].coords or g.args[0].shape[0] <= len(g.coords) or features.is_inside():
        return False
    parts = [*walk(g.args[:1])]
    others = (own for own in parts if own.op is not NETWORK and not (is_a(own, POW) and own.data.denominator == 1))
    return (
        any(own.op is NETWORK for own in parts)
        and all(own.op.traits.smoothness is Smoothness.SMOOTH for own in others)
        and not any(scope.values[name].basis.variables for name in g.free)
    )


def _by_gauss(scope: Scope, g: Node, name: str, *vectors: Node) -> Jet:
    """A tensor of an immersion, for as many points at a time as fit in memory."""
    m, found = g.args[0], []
    scope(m)  # which notes the points that are outside the domain of a function

    def image(part: Scope, x: Jet) -> Jet:
        return part.at(m.coords, x)(m)

    count = max(1, _BLOCK_ENTRIES // working_entries(name, len(m.coords), m.shape[0]))
    for rows in torch.arange(scope.rows, device=scope.run.device).split(count):
        part = scope.selected(rows).with_run(replace(scope.run, outside=[]))
        points = part.state(m.coords).value.expand(len(rows), -1)
        tensor = getattr(Immersion(partial(image, part), points, scope.run.noise), name)
        found.append((tensor(*map(part, vectors)) if vectors else tensor).value)
    return Jet.constant(torch.cat(found))


def curvature(scope: Scope, node: Node) -> Jet:
    g = node.args[0]
    if _is_immersion(scope, g):
        return _by_gauss(scope, g, node.op.name)
    inner, back = scope.differentiating(g.coords, 1 if node.op.name == "christoffel" else 2, node)
    return back(getattr(Geometry(inner(g)), node.op.name))


def sectional(scope: Scope, node: Node) -> Jet:
    if _is_immersion(scope, node.args[0]) and not any(scope.values[name].basis.variables for name in node.free):
        return _by_gauss(scope, node.args[0], "sectional", *node.args[1:])
    inner, back = scope.differentiating(node.args[0].coords, 2, node)
    g, u, v = map(inner, node.args)
    return back(Geometry(g).sectional(u, v))


def pullback(scope: Scope, node: Node) -> Jet:
    m, g = node.args
    inner, back = scope.differentiating(m.coords, 1, node)
    image = inner(m)
    output = scope.at(g.coords, back(image))(g) if g.coords else None
    return geometry.pullback(back(image.gradient(len(m.coords))), output)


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
    if _is_immersion(scope, g):
        christoffel = _by_gauss(scope, g, "christoffel")
    else:
        inner, back = scope.differentiating(g.coords, 1, g)
        christoffel = back(Geometry(inner(g)).christoffel)
    return -jets.einsum("kij,i,j->k", christoffel, scope(velocity), scope(velocity))


def change_coordinates(scope: Scope, node: Node[str]) -> Jet:
    tensor, slope = map(scope, node.args)
    factors = {"u": linalg.inverse(slope), "d": slope.T}
    for k, slot in enumerate(node.data):
        tensor = geometry.act(factors[slot], tensor, k)
    return tensor
