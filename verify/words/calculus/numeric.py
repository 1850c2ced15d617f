"""Calculus on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from torch import Tensor

from ....numeric.jets import taylor as jets
from ....numeric.jets.taylor import Jet
from ....numeric.solvers import calculus
from ...model.operations import Variable
from ...model.tree import Node, variables
from ..arrays.numeric import eye

if TYPE_CHECKING:
    from ..numeric import Scope


def diff(scope: Scope, node: Node[Variable]) -> Jet:
    inner, back = scope.differentiating([node.data], 1, node)
    return back(inner(node.args[0]).gradient(1)[..., 0])


def integrate(scope: Scope, node: Node) -> Jet:
    body, start, end = node.args
    first, last = scope(start), scope(end)

    def integrand(fractions: Tensor, rows: Tensor) -> Jet:
        a, b = (side.map(lambda c: c.expand(-1, scope.rows)[:, rows]) for side in (first, last))
        return scope.selected(rows).bind({node.bound[0]: a + (b - a) * Jet.constant(fractions)})(body) * (b - a)

    at_ends = [jets.largest(scope.bind({node.bound[0]: side})(body).value).isnan() for side in (first, last)]
    total, rough = calculus.quadrature(integrand, scope.rows, scope.run.panels, scope.run.device)
    total += scope.run.noise(rough, 0.1, 0.0) - rough if scope.run.noise else 0.0
    return jets.void(total, at_ends[0] | at_ends[1])


def limit(scope: Scope, node: Node) -> Jet:
    def nearby(offsets: Tensor, rows: Tensor) -> Jet:
        wide = scope.selected(rows)
        return wide.bind({node.bound[0]: wide(node.args[1]) + Jet.constant(offsets)})(node.args[0])

    return calculus.extrapolate(nearby, scope.rows, scope.run.reach, scope.run.device)


def prodint(scope: Scope, node: Node[str]) -> Jet:
    body, start, end = node.args

    def rate(time: Jet, product: Jet) -> Jet:
        generator = scope.bind({node.bound[0]: time})(body)
        return generator @ product if node.data == "left" else product @ generator

    return scope.solve(start, end, rate, eye(scope, node))


def at(scope: Scope, node: Node) -> Jet:
    return scope.bind(dict(zip(node.bound, map(scope, node.args[1:]), strict=True)))(node.args[0])


def partials(scope: Scope, node: Node) -> Jet:
    names = variables(node.args[1])
    inner, back = scope.differentiating(names, 1, node)
    return back(inner(node.args[0]).gradient(len(names))).map(lambda c: c.unflatten(-1, node.args[1].shape))


def jacobian(scope: Scope, node: Node) -> Jet:
    m = node.args[0]
    inner, back = scope.differentiating(m.coords, 1, node)
    return back(inner(m).gradient(len(m.coords)))
