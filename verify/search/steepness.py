"""How narrow a feature a solver or a quadrature may have to meet, judged from the numbers in a claim."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

from ...symbolic.elementary import ELEMENTARY
from ..language.tree import Node, walk

_DEEPEST_SIZE = 8


def steepness(
    nodes: Sequence[Node],
    ops: Collection[str],
    values: Mapping[str, Fraction],
    travelled: Mapping[Node, Fraction] | None = None,
) -> Fraction:
    """How many features may fit into what these operations integrate: its length, times the largest number in it.

    A feature may be as narrow as that number's reciprocal. A parameter counts as one, with its value if it has any.
    A flow's length is its time, or the distance that it has `travelled`.
    """
    sizes = {name: abs(value) for name, value in values.items()}
    for node in nodes:
        if node.op == "at":
            sizes |= {
                name: max(sizes.get(name, 0), _size(v, sizes)) for name, v in zip(node.data, node.args[1:], strict=True)
            }
    found = [Fraction(0)]
    for node in nodes:
        if node.op in ops:
            body, *ends = node.args
            varied = {*body.coords, body.time, *(node.data[:1] if node.op != "flow" else ())}
            own = {name: size for name, size in sizes.items() if name not in varied}
            parts = [
                part
                for part in walk([body])
                if part.op in ("number", "symbol") or (part.op == "pow" and part.args[0].op == "symbol")
            ]
            found.append(
                max([Fraction(1), *(_size(part, own) for part in parts)])
                * max(Fraction(1), sum(_size(end, sizes) for end in ends), (travelled or {}).get(node, 0))
            )
    return max(found)


def winding_flows(nodes: Sequence[Node]) -> list[Node]:
    """Those whose fields are more than polynomials, and so may change within a short distance."""

    def winds(part: Node) -> bool:
        return part.op in (*ELEMENTARY, "network", "function", "power") or (part.op == "pow" and part.data < 1)

    return [node for node in nodes if node.op == "flow" and any(map(winds, walk(node.args[:1])))]


def _size(node: Node, sizes: Mapping[str, Fraction]) -> Fraction:
    """A rough bound on a scalar, from those of its symbols. Any other is taken to be 1."""
    parts = [_size(arg, sizes) for arg in node.args if not arg.shape and node.depth <= _DEEPEST_SIZE]
    match node.op:
        case "number":
            return abs(node.data)
        case "symbol":
            return sizes.get(node.data, Fraction(1))
        case "add":
            return sum(parts, Fraction(0))
        case "mul":
            return math.prod(parts, start=Fraction(1))
        case "pow" if parts and parts[0]:
            return parts[0] ** max(-4, min(4, round(node.data) or 1))
        case "exp" | "cosh" | "sinh" if parts:
            return Fraction(3) ** min(20, math.ceil(parts[0]))
    return max([Fraction(1), *parts])
