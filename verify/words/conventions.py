"""A paper's own signs and order of indices, as changes to the tensors that the words give."""

from __future__ import annotations

from ..model import tree
from ..model.suite import Conventions
from ..model.tree import Node
from .arrays import EINSUM
from .topic import meaning_of


def applied(conventions: Conventions, node: Node) -> Node:
    sign = 1
    match meaning_of(node).convention:
        case "christoffel":
            node = reordered(node, "kij", conventions.christoffel_slots)
        case "riemann":
            node, sign = reordered(node, "lijk", conventions.riemann_slots), conventions.riemann_sign
        case "ricci":
            sign = conventions.ricci_sign
    return node if sign > 0 else tree.negative(node)


def reordered(node: Node, before: str, after: str) -> Node:
    if before == after:
        return node
    order = [before.index(letter) for letter in after]
    slots = node.slots and "".join(node.slots[k] for k in order)
    shape = tuple(node.shape[k] for k in order)
    return tree.make(EINSUM, f"{before}->{after}", [node], shape, axes=node.axes, slots=slots)
