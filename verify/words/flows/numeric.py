"""Flows on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....numeric.jets.taylor import Jet
from ...model.tree import Node

if TYPE_CHECKING:
    from ..numeric import Scope


def flow(scope: Scope, node: Node) -> Jet:
    f, start, end = node.args
    return scope.solve(start, end, lambda time, x: scope.at(f.coords, x, f.time, time)(f), scope.state(f.coords))
