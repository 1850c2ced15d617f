"""The arguments of a map on a space or a metric, by what they are."""

from __future__ import annotations

from typing import NamedTuple

from ...model.tree import Node

LETTERS = {
    "exp_map": ("x", "v"),
    "log_map": ("xy", ""),
    "distance": ("xy", ""),
    "transport": ("xy", "v"),
    "inner": ("x", "uv"),
}
"""Of each word's points, and of its vectors, which are tangent at the first point."""  # fmt: skip


class Operands(NamedTuple):
    space: str
    points: tuple[Node, ...]
    vectors: tuple[Node, ...]
    parameters: tuple[Node, ...]


def operands(node: Node) -> Operands:
    """Of a node on a named space, whose data is the space's name. Its arguments are in the order of the fields."""
    points, vectors = map(len, LETTERS[node.op.name])
    return Operands(
        str(node.data), node.args[:points], node.args[points : points + vectors], node.args[points + vectors :]
    )
