"""Matrices that are symmetric by the way in which they are built, as sqrtm(S) @ V @ sqrtm(S) is if S and V are."""

from __future__ import annotations

from collections.abc import Iterable

from ...model.tree import ADD, MUL, Node
from ..arrays import MATMUL, TRANSPOSE

_COMMUTE_WITH_TRANSPOSE = ("inv", "adjugate", "expm", "sqrtm", "logm")


def symmetric_if(x: Node) -> list[Node]:
    """Parts of the square matrix, or else the matrix itself, whose symmetry makes it symmetric."""
    found = _transposes_if(x, x)
    assert found is not None
    return [*dict.fromkeys(found)]


def _transposes_if(a: Node, b: Node) -> list[Node] | None:
    """Matrices whose symmetry makes b the transpose of a, or None if there are none to be seen."""
    if any(x.op is TRANSPOSE and x.args[0] is y for x, y in ((a, b), (b, a))):
        return []
    if a is b and a.data == "SPD":  # a point or a tangent vector that a map of that space gives
        return []
    found = _by_parts(a, b) if a.op is b.op and a.shape == b.shape[::-1] else None
    return [a] if found is None and a is b and a.shape[0] == a.shape[1] else found


def _by_parts(a: Node, b: Node) -> list[Node] | None:
    if a.op is TRANSPOSE or a.op.name in _COMMUTE_WITH_TRANSPOSE:
        return _transposes_if(a.args[0], b.args[0])
    if a.op is MATMUL and len(first := _factors(a)) == len(second := _factors(b)):
        return _all(map(_transposes_if, first, reversed(second)))
    if a.op is MUL and [x for x in a.args if not x.shape] == [x for x in b.args if not x.shape]:
        return _transposes_if(*(x for x in (*a.args, *b.args) if x.shape))
    if a.op is ADD and len(a.args) == len(b.args):
        unmatched = [*b.args]
        return _all(_match(term, unmatched) for term in a.args)
    return None


def _factors(x: Node) -> list[Node]:
    return [own for arg in x.args for own in _factors(arg)] if x.op is MATMUL else [x]


def _match(term: Node, unmatched: list[Node]) -> list[Node] | None:
    """With the other term that asks for the least, which is then taken from the list."""
    options = [(found, other) for other in unmatched if (found := _transposes_if(term, other)) is not None]
    if not options:
        return None
    found, other = min(options, key=lambda option: (len(option[0]), option[1] is term))
    unmatched.remove(other)
    return found


def _all(parts: Iterable[list[Node] | None]) -> list[Node] | None:
    found: list[Node] = []
    for own in parts:
        if own is None:
            return None
        found += own
    return found
