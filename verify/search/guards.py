"""The parts of a formula that decide how it behaves: what stands under a kink, a root, a pole, a bump or a wave."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from ...symbolic.core import balls
from ...symbolic.core.conditions import Condition, Role, continuity, facts, is_kink
from ...symbolic.core.terms import Term, postorder

_RAMPS = ("exp", "sinh", "cosh", "tanh", "sigmoid", "softplus", "erf", "atan", "asinh")
_WAVES = ("sin", "cos", "tan")
TURNS = 5
"""Quarter turns of an angle that are told apart, on either side of zero."""


class Kind(IntEnum):
    """In the order in which they are searched."""

    WALL = 0  # a condition of the domain
    KINK = 1  # another formula takes over where it changes sign
    RAMP = 2  # its function is flat or huge except where it is near zero
    EDGE = 3  # a pole, or the end of a function's domain
    WAVE = 4
    GAP = 5  # the difference of the sides


@dataclass(frozen=True)
class Guard:
    term: Term
    kind: Kind

    def state(self, value: balls.Ball) -> int | None:
        """Which of the guard's regimes the value is in."""
        side = balls.sign(value)
        if self.kind is Kind.RAMP:
            return 0 if abs(value) < 1 else side
        if self.kind is Kind.WAVE and side:
            return side * math.ceil(min(TURNS, abs(balls.centre(value)) / (math.pi / 2)))
        return side


def guards(terms: Iterable[Term], conditions: Iterable[Condition] = ()) -> list[Guard]:
    """Inner ones come first within each kind."""
    stated = [c.term for c in facts(replace(c, role=Role.EXISTS) for c in conditions)]
    order = postorder([*terms, *stated])
    found: list[Guard] = []
    for item in order:
        if is_kink(item):
            found += [Guard(factor, Kind.KINK) for factor in factors(item.args[0])]
        elif item.op in _RAMPS + _WAVES:
            found.append(Guard(item.args[0], Kind.RAMP if item.op in _RAMPS else Kind.WAVE))
    kinks = {guard.term for guard in found if guard.kind is Kind.KINK}
    edges = [factor for item in [*(c.term for c in continuity(order)), *stated] for factor in factors(item)]
    found += [Guard(factor, Kind.EDGE) for factor in edges if factor not in kinks]
    return sorted(dict.fromkeys(guard for guard in found if guard.term.free), key=lambda guard: guard.kind)


def factors(item: Term) -> Iterator[Term]:
    """The visible factors that can be zero."""
    if item.op in ("mul", "pow", "abs", "sign"):
        for arg in item.args:
            yield from factors(arg)
    elif item.free and item.op not in ("exp", "cosh"):
        yield item
