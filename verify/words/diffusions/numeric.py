"""The moments of a linear diffusion on the numeric route, from their differential equations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....numeric.jets.taylor import Jet
from ...model.tree import Node

if TYPE_CHECKING:
    from ..numeric import Scope


def moment(scope: Scope, node: Node[bool]) -> Jet:
    _, rate, forcing, initial, start, end = node.args

    def change(time: Jet, y: Jet) -> Jet:
        now = scope.bind({node.bound[0]: time})
        moved = now(rate) @ y if rate.shape else now(rate) * y
        if node.data:
            moved = moved + (moved.T if moved.shape else moved)
        return moved + now(forcing)

    return scope.solve(start, end, change, scope(initial))
