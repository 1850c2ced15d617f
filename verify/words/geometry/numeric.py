"""Curvature and tensor calculus on the numeric route."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import torch

from ....numeric.geometry import tensors as geometry
from ....numeric.geometry.immersions import immersion, is_layered, working_entries
from ....numeric.geometry.tensors import Geometry
from ....numeric.jets import linalg, memory
from ....numeric.jets import taylor as jets
from ....numeric.jets.taylor import Jet
from ....numeric.models.feedforward import Block
from ....numeric.solvers import features
from ...model.operations import Smoothness
from ...model.suite import NETWORK
from ...model.tree import POW, Node, is_a, symbol, walk
from ..objects import models
from ..objects.numeric import off_kinks

if TYPE_CHECKING:
    from ..numeric import Scope

_ARRAYS = 20
_QUICKER = 3  # how many times less an entry of a feedforward network costs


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


def _blocks(scope: Scope, m: Node) -> Sequence[Block] | None:
    """Those of a map that is a feedforward network of its own coordinates, if that is the quicker way to differentiate it."""
    if not is_a(m, NETWORK) or m.args != tuple(map(symbol, m.coords)) or features.is_inside():
        return None
    blocks = models.blocks(m.data, scope.run.device, scope.run.disturbance)
    return blocks if is_layered(blocks, len(m.coords)) else None


def _of_immersion(scope: Scope, g: Node, name: str, *vectors: Node) -> Jet:
    """A tensor of a Euclidean pullback, for as many points at a time as fit in memory."""
    m, found = g.args[0], []
    size, blocks = len(m.coords), _blocks(scope, m)
    if blocks:
        rows = size if name == "metric" else size * (size + 5) // 2
        scope.run.work[0] += scope.rows * rows * models.entries(m.data_of(NETWORK), scope.run.device) // _QUICKER
    else:
        scope(m)  # which notes the points that are outside the domain of a function

    def image(part: Scope, x: Jet) -> Jet:
        return part.at(m.coords, x)(m)

    count = max(1, memory.entries(scope.run.device, _ARRAYS) // working_entries(name, size, m.shape[0], blocks))
    for own in torch.arange(scope.rows, device=scope.run.device).split(count):
        part = scope.selected(own).with_run(replace(scope.run, outside=[]))
        points = part.state(m.coords).value.expand(len(own), -1)
        points = off_kinks(part, points) if blocks else points
        local = immersion(partial(image, part), points, scope.run.noise, blocks, 1 if name == "metric" else 2)
        tensor = getattr(local, "g" if name == "metric" else name)
        found.append((tensor(*map(part, vectors)) if vectors else tensor).value)
    return Jet.constant(torch.cat(found))


def curvature(scope: Scope, node: Node) -> Jet:
    g = node.args[0]
    if _is_immersion(scope, g):
        return _of_immersion(scope, g, node.op.name)
    inner, back = scope.differentiating(g.coords, 1 if node.op.name == "christoffel" else 2, node)
    return back(getattr(Geometry(inner(g)), node.op.name))


def sectional(scope: Scope, node: Node) -> Jet:
    if _is_immersion(scope, node.args[0]) and not any(scope.values[name].basis.variables for name in node.free):
        return _of_immersion(scope, node.args[0], "sectional", *node.args[1:])
    inner, back = scope.differentiating(node.args[0].coords, 2, node)
    g, u, v = map(inner, node.args)
    return back(Geometry(g).sectional(u, v))


def pullback(scope: Scope, node: Node) -> Jet:
    m, g = node.args
    if not g.coords and _blocks(scope, m) and not any(scope.values[name].basis.variables for name in m.free):
        return _of_immersion(scope, node, "metric")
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
        christoffel = _of_immersion(scope, g, "christoffel")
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
