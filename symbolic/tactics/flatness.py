"""Whether the argument of a kink is zero all around one point."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from ..core import balls
from ..core.conditions import Condition
from ..core.kinks import kink_argument
from ..core.terms import ZERO, Substitution, Term, postorder, rebuild, symbol, term
from .prove import vanishes

_NEAR = Fraction(1, 10**60)


def is_flat(kink: Condition, point: Mapping[str, Fraction]) -> bool:
    """Whether the kink's argument is certainly zero all around the point."""
    assert kink.nearby is not None
    centre = dict.fromkeys(kink.nearby.offsets, Fraction(0))
    box = [Condition(_NEAR + side * symbol(offset), ">") for offset in centre for side in (1, -1)]
    root = Substitution({name: term(value) for name, value in point.items()})(kink.nearby.term)
    local: dict[Term, Term] = {}  # each part, on the branch that holds around the point
    for item in postorder([root]):
        local[item] = rebuild(item, [local[arg] for arg in item.args])
        if argument := kink_argument(item):
            if side := balls.sign(balls.Enclosure([local[argument]])(centre)[0]):
                branches = {"abs": side * local[argument], "sign": term(side), "step": term(max(side, 0))}
                local[item] = branches.get(item.op, local[item])
            elif vanishes(local[argument], box):
                local[item] = ZERO
            else:
                return False
    return vanishes(local[root], box)
