"""A paper's own signs and order of indices, as changes to the tensors that the words give."""

from __future__ import annotations

from dataclasses import dataclass

from . import tree
from .tree import Node


@dataclass(frozen=True)
class Conventions:
    """The slots are an order of the letters in Γᵏᵢⱼ and Rˡᵢⱼₖ. Each sign is relative to ours, whatever the other is."""

    riemann_sign: int = 1
    ricci_sign: int = 1
    riemann_slots: str = "lijk"
    christoffel_slots: str = "kij"

    def applied(self, node: Node) -> Node:
        sign = 1
        if node.op == "christoffel":
            node = reordered(node, "kij", self.christoffel_slots)
        elif node.op in ("riemann", "weyl"):
            node, sign = reordered(node, "lijk", self.riemann_slots), self.riemann_sign
        elif node.op in ("ricci", "scalar", "einstein", "homogeneous_ricci"):
            sign = self.ricci_sign
        return node if sign > 0 else tree.negative(node)


OURS = Conventions()


def reordered(node: Node, before: str, after: str) -> Node:
    if before == after:
        return node
    order = [before.index(letter) for letter in after]
    slots = node.slots and "".join(node.slots[k] for k in order)
    shape = tuple(node.shape[k] for k in order)
    return tree.make("einsum", [node], shape, f"{before}->{after}", axes=node.axes, slots=slots)
