"""Minimising an inequality's gap on the equalities, by random steps that are projected onto them."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction

from ....symbolic.core import balls
from ....symbolic.core.terms import Term
from ...model.findings import Case
from ..space import Space

_STARTS, _STEPS, _OPERATIONS, _PROJECTION_COST = 3, 250, 150_000, 20
_WIDER, _NARROWER, _FARTHEST = 1.8, 0.8, 1e6


def descents(space: Space, seed: int, gaps: Sequence[Term], starts: Sequence[Case]) -> Iterator[Case]:
    """From each of the lowest starts, the lowest case reached. A step grows after a success and shrinks after a failure."""
    values, rng = balls.Enclosure(gaps), random.Random(f"{seed} descents")
    names = sorted(values.free.union(*(item.free for item in space.equations)) & space.ranges.keys())
    steps = min(_STEPS, _OPERATIONS // (len(values) + _PROJECTION_COST * len(space.ranges)) // _STARTS)

    def height(case: Case) -> float:
        found = [*map(balls.centre, values(case.values))]
        return min(found) if all(map(math.isfinite, found)) else math.inf

    for best in sorted(starts[:steps], key=height)[:_STARTS]:
        lowest, size = height(best), 0.5
        for _ in range(steps):
            drawn, choice = best.source or (best.values, 0)
            moved = {name: drawn[name] + Fraction(round(rng.gauss(0, size) * 2**40), 2**40) for name in names}
            trial = space.projected(Case({**drawn, **moved}, best.weights, best.generic), choice)
            if (reached := height(trial)) < lowest and space.contains(trial):
                best, lowest, size = trial, reached, min(_FARTHEST, size * _WIDER)
            else:
                size *= _NARROWER
            if lowest < 0:
                break
        yield Case(best.values, best.weights, source=best.source)
