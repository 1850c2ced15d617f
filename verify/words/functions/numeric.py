"""Special functions and branches on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from ....numeric.jets import special as functions
from ....numeric.jets.sites import Zone, observe, only_where
from ....numeric.jets.taylor import Jet, Unsupported, stack, void
from ....numeric.solvers import features
from ...model import tree
from ...model.tree import Node

if TYPE_CHECKING:
    from ..numeric import Scope


def _applied(name: str, x: Jet) -> Jet:
    u = x.value
    observe(Zone.RAMP, u)
    if name != "erfc":
        observe(Zone.WAVE if name == "rgamma" else Zone.POLE, u.where(u > 0.5, (torch.pi * u).sin() / 2))
    return functions.apply(name, x)


def special(scope: Scope, node: Node) -> Jet:
    return _applied(node.op.name, scope(node.args[0]))


def binomial(scope: Scope, node: Node) -> Jet:
    n, k = map(scope, node.args)
    return _applied("gamma", n + 1) * _applied("rgamma", k + 1) * _applied("rgamma", n - k + 1)


def besseli(scope: Scope, node: Node[bool]) -> Jet:
    x, order = map(scope, node.args)
    if features.varies(order.coefficients):
        raise Unsupported("a Bessel function is not differentiated by its order")
    observe(Zone.RAMP, x.value)
    if tree.is_whole(node.args[1]):
        return functions.besseli(order.value.round(), x)
    observe(Zone.POLE, x.value)
    found = functions.besseli(order.value, x)
    return void(found, (x.value <= 0).expand(len(found.value)))


def step(scope: Scope, node: Node) -> Jet:
    x = scope(node.args[0])
    observe(Zone.JUMP, x.value, features.is_wanted() and features.varies(x.coefficients))
    return functions.step(x)


def piecewise(scope: Scope, node: Node) -> Jet:
    taken = scope(node.args[0])

    def branch(arg: Node, rows: torch.Tensor) -> Jet:
        """In a scope of its own, since what it reports counts only where it is taken."""
        outside, start = scope.run.outside, len(scope.run.outside)
        with only_where(rows):
            found = scope.with_run(scope.run)(arg)
        outside[start:] = [
            own & (rows if len(own) in (1, len(rows)) or len(rows) == 1 else False) for own in outside[start:]
        ]
        return found

    first = taken.value > 0.5
    both = stack([branch(node.args[1], first), branch(node.args[2], ~first)])
    where = first.reshape(1, -1, *[1] * len(node.shape))
    chosen = Jet(torch.where(where, both[0].coefficients, both[1].coefficients), both.basis)
    return chosen + (taken * 0.0).map(lambda c: c.reshape(*c.shape, *[1] * len(node.shape)))
