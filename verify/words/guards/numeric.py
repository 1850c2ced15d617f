"""Guards on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....numeric.jets.taylor import Jet, void
from ...model.tree import Node

if TYPE_CHECKING:
    from ..numeric import Scope
    from . import Need

_ROUNDING = 1e-9  # by which a relation that allows zero may be missed


def provided(scope: Scope, node: Node[Need]) -> Jet:
    found = scope(node.args[0])
    for own in node.args[1:]:
        u = (value := scope(own).value).reshape(len(value), -1)
        held = {">": u > 0, "!=": u.abs() > 0, ">=": u >= -_ROUNDING, "==": u.abs() <= _ROUNDING}[node.data.relation]
        found = void(found, ~held.all(1))
    return found
