"""Limits and Taylor coefficients on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from torch import Tensor

from ....numeric.jets.taylor import Jet, largest, stack, void
from ....numeric.solvers import limits
from ...model import tree
from ...model.operations import Method
from ...model.tree import Node
from ..scalars import PERIODIC

if TYPE_CHECKING:
    from ..numeric import Scope
    from . import Approach


def limit(scope: Scope, node: Node[Approach]) -> Jet:
    body, point = node.args

    def nearby(offsets: Tensor, rows: Tensor) -> Jet:
        wide = scope.selected(rows)
        place = Jet.constant(1 / offsets) if tree.infinite(point) else wide(point) + Jet.constant(offsets)
        return wide.bind({node.bound[0]: place})(body)

    parts = [own for own in tree.walk([body]) if node.bound[0] in own.free]
    tame = all(own.op.traits.method in (Method.ARITHMETIC, Method.FORMULA) and own.op not in PERIODIC for own in parts)
    return limits.limit(nearby, scope.rows, node.data.side, scope.run.reach, scope.run.device, tame)


def taylor(scope: Scope, node: Node[Approach]) -> Jet:
    """From one jet at 0. The next coefficient must exist too, since it bounds the remainder."""
    (body, point), count = node.args, node.shape[0]
    inner, back = scope.bind({node.bound[0]: scope(point)}).differentiating(node.bound, count, body)
    jets = [inner(body)]
    for j in range(1, count + 1):
        jets.append(jets[-1].gradient(1)[..., 0] * (1 / j))
    return void(stack([*map(back, jets[:-1])]), ~largest(jets[-1].value).isfinite())
