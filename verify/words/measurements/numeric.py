"""Measurements on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....numeric.jets import taylor as jets
from ....numeric.jets.taylor import Jet
from ....numeric.solvers import calculus
from ...model.tree import Node

if TYPE_CHECKING:
    from ..numeric import Scope


def order(scope: Scope, node: Node) -> Jet:
    errors = [jets.largest(scope(arg).value) for arg in node.args]
    scope.run.series.setdefault(node, [float(error[0]) for error in errors])
    return Jet.constant(calculus.observed_order(errors))
