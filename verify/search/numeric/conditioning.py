"""The parts of an expression that must be accurate for its error estimate to mean anything.

Repeats with noise miss such errors: dividing by a value that is all rounding gives the same tiny result each time.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto

import numpy as np

from ....symbolic.core.functions import ELEMENTARY
from ...model import tree
from ...model.findings import Floats
from ...model.tree import Node

_TOLERANCE = 1e-2
_ENTERED = (
    "add", "mul", "pow", "power", "array", "index", "matmul", "transpose", "trace", "det", "inv", "einsum", "diff", "metric",
    *ELEMENTARY,
)  # fmt: skip
_NO_INVERSE = ("lie", "lower_index", "layer_metric", "exp_metric", "network_ricci")


class Use(Enum):
    DIVISOR = auto()
    INVERTED = auto()
    ARGUMENT = auto()


def sensitive_parts(roots: Iterable[Node]) -> list[tuple[Node, Use]]:
    """The parts that are divided by, inverted or put into a function, outside flows, integrals and limits."""
    found: list[tuple[Node, Use]] = []
    pending = list(dict.fromkeys(roots))
    seen = set(pending)
    for node in pending:
        found += _uses(node)
        inner = [arg for arg in node.args if arg not in seen and node.op in _ENTERED]
        pending += inner
        seen.update(inner)
    return list(dict.fromkeys(found))


def _uses(node: Node) -> Iterator[tuple[Node, Use]]:
    if node.op == "at":
        values = dict(zip(node.data, node.args[1:], strict=True))
        yield from ((tree.at(part, values), use) for part, use in sensitive_parts(node.args[:1]))
    elif node.op == "pow" and node.data < 0:
        yield node.args[0], Use.DIVISOR
    elif node.op in ELEMENTARY:
        yield node.args[0], Use.DIVISOR if node.op == "log" else Use.ARGUMENT
    elif node.op == "inv" or (node.args and node.args[0].kind == "metric" and node.op not in _ENTERED + _NO_INVERSE):
        yield node.args[0], Use.INVERTED


def is_inaccurate(use: Use, values: Floats, errors: Floats) -> bool:
    """Whether a part's errors at one point are too large for what is made from it to mean anything."""
    if not np.isfinite(values).all() or not np.isfinite(errors).all():
        return False  # which the sides' own values show, if it matters
    if use is not Use.INVERTED:
        return bool((errors > _TOLERANCE * np.maximum(abs(values), use is Use.ARGUMENT)).any())
    size = round(len(values) ** 0.5)
    try:
        return not (abs(np.linalg.inv(values.reshape(size, size))) * errors.reshape(size, size).T).sum() < _TOLERANCE
    except np.linalg.LinAlgError:
        return True
