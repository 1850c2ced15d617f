"""The parts of an expression that must be accurate for its error estimate to mean anything.

Repeats with noise miss such errors: dividing by a value that is all rounding gives the same tiny result each time.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ...model import tree
from ...model.findings import Floats
from ...model.operations import Error
from ...model.tree import Node

_TOLERANCE = 1e-2
_SENSITIVE = Error.DIVISOR | Error.ARGUMENT | Error.INVERTED


def sensitive_parts(roots: Iterable[Node]) -> list[tuple[Node, Error]]:
    """The parts that are divided by, inverted or put into a function, outside flows, integrals and limits."""
    found: list[tuple[Node, Error]] = []
    pending = list(dict.fromkeys(roots))
    seen = set(pending)
    for node in pending:
        found += _uses(node)
        inner = [arg for arg in node.args if arg not in seen and Error.OPERANDS in node.op.traits.error]
        pending += inner
        seen.update(inner)
    return list(dict.fromkeys(found))


def _uses(node: Node) -> Iterator[tuple[Node, Error]]:
    if node.op is tree.AT:
        values = dict(zip(node.bound, node.args[1:], strict=True))
        yield from ((tree.at(part, values), use) for part, use in sensitive_parts(node.args[:1]))
    elif tree.is_a(node, tree.POW) and node.data < 0:
        yield node.args[0], Error.DIVISOR
    else:
        yield from ((node.args[0], use) for use in node.op.traits.error & _SENSITIVE)


def is_inaccurate(use: Error, values: Floats, errors: Floats) -> bool:
    """Whether a part's errors at one point are too large for what is made from it to mean anything."""
    if not np.isfinite(values).all() or not np.isfinite(errors).all():
        return False  # which the sides' own values show, if it matters
    if use is not Error.INVERTED:
        return bool((errors > _TOLERANCE * np.maximum(abs(values), use is Error.ARGUMENT)).any())
    size = round(len(values) ** 0.5)
    try:
        return not (abs(np.linalg.inv(values.reshape(size, size))) * errors.reshape(size, size).T).sum() < _TOLERANCE
    except np.linalg.LinAlgError:
        return True
