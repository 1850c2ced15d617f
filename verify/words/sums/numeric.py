"""Infinite sums on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....numeric.jets.taylor import Jet, Unsupported
from ...model import tree
from ...model.tree import Node
from ..calculus.numeric import infinite_sum
from ..topic import general_only, meaning_of

if TYPE_CHECKING:
    from ..numeric import Scope


def series(scope: Scope, node: Node[bool]) -> Jet:
    if any(meaning_of(own).numeric is general_only and not tree.infinite(own) for own in tree.walk([node])):
        raise Unsupported("the index of an infinite sum is an array's index, a matrix's exponent or a finite sum's end")
    return infinite_sum(scope, node, node.data)
