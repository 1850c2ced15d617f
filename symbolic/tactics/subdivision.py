"""Signs on a bounded domain, by bisecting it until ball arithmetic settles each part."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from flint import arb, fmpq

from ..core import balls
from ..core.conditions import Condition
from ..core.derivatives import diff
from ..core.terms import ZERO, Term, substitute, symbol


def holds(item: Term, relation: str, known: Sequence[Condition], budget: int) -> bool:
    """Whether the term stands in the relation to zero wherever the facts hold, if they bound all its symbols."""
    box = _bounding_box(known)
    if not item.free or not item.free <= box.keys():
        return False
    own = {name: box[name] for name in sorted(item.free)}
    walls = balls.Conditions([fact for fact in known if fact.term.free <= item.free and fact.relation != "!="])
    slopes = balls.Enclosure(diff(item, name) for name in own)
    return bool(balls.holds_on_box(balls.Enclosure([item]), relation, own, {}, budget, slopes, walls))


def _bounding_box(known: Sequence[Condition]) -> dict[str, tuple[Any, Any]]:
    """Rational bounds outside the true ones, from the facts that are linear in a symbol."""
    ends: dict[tuple[str, int], Any] = {}
    box: dict[str, tuple[Any, Any]] = {}
    for fact in [fact for fact in known if fact.relation in (">", ">=")] * 2:
        for name in fact.term.free:
            slope = diff(fact.term, name)
            if name not in slope.free and fact.term.free - {name} <= box.keys():
                spread = {other: arb(low).union(arb(high)) for other, (low, high) in box.items()}
                rate, offset = balls.Enclosure([slope, substitute(fact.term, symbol(name), ZERO)])(spread)
                side = balls.sign(rate)
                below, above = balls.rational_bounds(-offset, rate) if side else (None, None)
                if side and below is not None and above is not None:
                    end = fmpq(*(below if side > 0 else above).as_integer_ratio())
                    ends[name, side] = (max if side > 0 else min)(end, ends.get((name, side), end))
                    if (name, -side) in ends and ends[name, 1] < ends[name, -1]:
                        box[name] = ends[name, 1], ends[name, -1]
    return box
