"""Flows on the numeric route."""

from __future__ import annotations

import functools
import math
import operator
from dataclasses import replace
from typing import TYPE_CHECKING

from torch import Tensor

from ....numeric.jets.sites import Zone
from ....numeric.jets.taylor import Jet, broken, concatenate
from ....numeric.solvers import features
from ...model.operations import Method, Variable
from ...model.suite import NETWORK
from ...model.tree import Node, infinite, symbol, walk
from ..scalars import ABS

if TYPE_CHECKING:
    from ..numeric import Scope

_SMALL, _ON = 1e-5, 1e-13


def integral_along_flow(scope: Scope, integral: Node) -> Jet | None:
    """An integral whose integrand follows a trajectory, solved beside that. Quadrature would solve once for each sample.

    None if it is not of this kind, or if it is improper.
    """
    (body, start, end), name = integral.args, integral.bound[0]
    if features.is_inside() or infinite(start) or infinite(end) or not (followed := trajectory_in(body, name)):
        return None
    f, size = followed.args[0], followed.shape[0]

    def integrand(outer: Scope, time: Jet, x: Jet) -> Jet:
        return outer.bind({name: time}).knowing(followed, x)(body).reshape(-1)

    def solved(unit: float) -> tuple[Jet, Jet]:
        """The last state and the integral. The solver's absolute tolerance applies to the latter in this unit."""

        def rate(time: Jet, both: Jet) -> Jet:
            x = both[:size]
            return concatenate([scope.at(f.coords, x, f.time, time)(f), integrand(scope, time, x) * (1 / unit)])

        both = scope.solve(start, end, rate, concatenate([first, scope.constant([0.0] * math.prod(body.shape))]))
        return both[:size], (both[size:] * unit).reshape(*body.shape)

    def sample(end: Node, x: Jet) -> Jet:
        with features.sampling(False):
            return integrand(plain, plain(end), x)

    def is_improper(end: Node, x: Jet) -> bool:
        """Whether the integrand is missing there, for another reason than a derivative on a kink."""
        with features.sampling() as sites:
            missing = broken(integrand(plain, plain(end), x))

        def touches(*zones: Zone) -> Tensor:
            rows = [(u.abs() < _ON).any(1) for zone, u, _ in sites if zone in zones and len(u) in (1, len(missing))]
            return functools.reduce(operator.or_, rows, missing & False)

        only_kinked = touches(Zone.KINK) & ~touches(Zone.POLE, Zone.ROOT)
        return bool((missing & ~only_kinked & ~broken(x) & ~broken(plain(end))).any())

    plain = scope.with_run(replace(scope.run, noise=None))  # noise would move a pole off the end
    first = scope.state(f.coords) if followed.args[1] is start else scope.bind({name: scope(start)})(followed)
    if is_improper(start, first) or is_improper(end, first):
        return None
    last, value = solved(1.0)
    if is_improper(end, last):
        return None
    if (extent := float(value.value.nan_to_num(0.0).abs().max())) > _SMALL:
        return value
    # A smaller unit would make the solver chase an integrand that is only rounding. Such a one jumps as the state moves.
    here, *near = (sample(end, last * (1 + nudge)).value.nan_to_num(0.0) for nudge in (0, 1e-9, -1e-9))
    height = float(here.abs().max())
    if not 1e-290 < height < _SMALL or any((other - here).abs().max() > 1e-4 * height for other in near):
        return value
    finer = solved(max(height, extent if extent > scope.run.solver.tolerance else 0.0))[1]
    return value if (broken(finer) & ~broken(value)).any() else finer


def trajectory_in(body: Node, time: Variable) -> Node | None:
    """The body's one flow that depends on the time, if that is only its end, and the body uses only its value.

    A smooth written field of few dimensions is left to quadrature, which is accurate however small the integral is.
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
    return flows[0] if len(f.coords) > 3 or any(node.op in (NETWORK, ABS) for node in walk([f])) else None


def flow(scope: Scope, node: Node) -> Jet:
    f, start, end = node.args
    return scope.solve(start, end, lambda time, x: scope.at(f.coords, x, f.time, time)(f), scope.state(f.coords))
