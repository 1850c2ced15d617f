"""Flows on the numeric route."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from ....numeric.jets.taylor import Jet, broken, concatenate
from ....numeric.solvers import features
from ...model.operations import Method, Variable
from ...model.suite import NETWORK
from ...model.tree import Node, infinite, symbol, walk

if TYPE_CHECKING:
    from ..numeric import Scope


def integral_along_flow(scope: Scope, integral: Node) -> Jet | None:
    """An integral whose integrand follows a trajectory, solved beside that. Quadrature would solve once for each sample.

    None if it is not of this kind, or if it is improper.
    """
    (body, start, end), name = integral.args, integral.bound[0]
    if features.is_inside() or infinite(start) or infinite(end) or not (followed := _trajectory(body, name)):
        return None
    f, size = followed.args[0], followed.shape[0]

    def integrand(outer: Scope, time: Jet, x: Jet) -> Jet:
        return outer.bind({name: time}).knowing(followed, x)(body).reshape(-1)

    def rate(time: Jet, both: Jet) -> Jet:
        return concatenate([scope.at(f.coords, both[:size], f.time, time)(f), integrand(scope, time, both[:size])])

    def is_improper(end: Node, x: Jet) -> bool:
        plain = scope.with_run(replace(scope.run, noise=None))  # noise would move a pole off the end
        with features.sampling(False):
            return bool((broken(integrand(plain, plain(end), x)) & ~broken(x) & ~broken(plain(end))).any())

    first = scope.state(f.coords) if followed.args[1] is start else scope.bind({name: scope(start)})(followed)
    if is_improper(start, first) or is_improper(end, first):
        return None
    both = scope.solve(start, end, rate, concatenate([first, scope.constant([0.0] * math.prod(body.shape))]))
    return None if is_improper(end, both[:size]) else both[size:].reshape(*body.shape)


def _trajectory(body: Node, time: Variable) -> Node | None:
    """The body's one flow that depends on the time, if that is only its end, and the body uses only its value.

    A written field of few dimensions is left to quadrature, which is accurate however small the integral is.
    """
    nodes = sorted(walk([body]), key=lambda node: node.depth)
    flows = [node for node in nodes if node.op.traits.method is Method.FLOW and time in node.free]
    if len(flows) != 1 or flows[0].op.name != "flow":
        return None
    (f, start, end), holding = flows[0].args, {flows[0]}
    if end is not symbol(time) or time in start.free or time in f.free - {f.time}:
        return None
    for node in nodes:
        if not holding.isdisjoint(node.args):
            if node.op.traits.differentiates or not holding.isdisjoint(node.args[: len(node.binders)]):
                return None
            holding.add(node)
    return flows[0] if len(f.coords) > 3 or any(node.op is NETWORK for node in walk([f])) else None


def flow(scope: Scope, node: Node) -> Jet:
    f, start, end = node.args
    return scope.solve(start, end, lambda time, x: scope.at(f.coords, x, f.time, time)(f), scope.state(f.coords))
