"""Switching functions: the parts of a formula at whose zeros it changes its behaviour, such as u in abs(u) or 1/u."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from ....symbolic.core import balls
from ....symbolic.core.conditions import Condition, Role, continuity, facts, is_kink
from ....symbolic.core.matrix_functions import expansion, gram_determinant, is_jump
from ....symbolic.core.terms import Term, postorder

_STEPS = ("exp", "sinh", "cosh", "tanh", "sigmoid", "softplus", "erf", "atan", "asinh")
_WAVES = ("sin", "cos", "tan")
_MOST_ENTRIES = 25
TURNS = 5
"""Quarter turns of an angle that are told apart, on either side of zero."""


class Kind(IntEnum):
    """In the order in which they are searched."""

    DOMAIN = 0  # a condition of the domain
    KINK = 1  # another formula takes over where it changes sign
    STEP = 2  # its function is flat or huge except where it is near zero
    POLE = 3  # a pole, or the end of a function's domain
    WAVE = 4
    GAP = 5  # the difference of the sides


@dataclass(frozen=True)
class Switch:
    term: Term
    kind: Kind

    def state(self, value: balls.Ball) -> int | None:
        """The regime that the value is in: its sign, but 0 on a step's slope, and the count of quarter turns for a wave."""
        side = balls.sign(value)
        if self.kind is Kind.STEP:
            return 0 if abs(value) < 1 else side
        if self.kind is Kind.WAVE and side:
            return side * math.ceil(min(TURNS, abs(balls.centre(value)) / (math.pi / 2)))
        return side


def switches(terms: Iterable[Term], conditions: Iterable[Condition] = ()) -> list[Switch]:
    """The switching functions in the terms and the conditions, by kind. Inner ones come first within each kind."""
    stated = [c.term for c in facts(replace(c, role=Role.EXISTS) for c in conditions)]
    order = postorder([*terms, *stated])
    found: list[Switch] = []
    for item in order:
        if is_kink(item):
            found += [Switch(factor, Kind.KINK) for factor in factors(item.args[0])]
        elif item.op in _STEPS + _WAVES:
            found.append(Switch(item.args[0], Kind.STEP if item.op in _STEPS else Kind.WAVE))
    for item in {own.args: own for own in order if is_jump(own)}.values():
        found += [Switch(factor, Kind.KINK) for own in _rank_changes(item) for factor in factors(own)]
    kinks = {switch.term for switch in found if switch.kind is Kind.KINK}
    poles = [factor for item in [*(c.term for c in continuity(order)), *stated] for factor in factors(item)]
    found += [Switch(factor, Kind.POLE) for factor in poles if factor not in kinks]
    return sorted(dict.fromkeys(switch for switch in found if switch.term.free), key=lambda switch: switch.kind)


def jumps(terms: Iterable[Term]) -> list[Term]:
    """The switching functions at whose zeros the terms may jump: a step switches, or a rank is not full."""
    order = postorder(terms)
    found = [own for item in order if is_jump(item) for own in _rank_changes(item)[:1]]
    found += [item.args[0] for item in order if item.op == "step"]
    return [*dict.fromkeys(factor for own in dict.fromkeys(found) for factor in factors(own))]


def _rank_changes(item: Term) -> list[Term]:
    """The determinant that is zero where the rank of a small matrix drops, written out, and then the entries."""
    if len(item.args) > _MOST_ENTRIES or (determinant := gram_determinant(item)).op != "det":
        return []
    return [expansion(determinant) or determinant, *item.args]


def factors(item: Term) -> Iterator[Term]:
    """The visible factors that can be zero."""
    if item.op in ("mul", "pow", "abs", "sign"):
        for arg in item.args:
            yield from factors(arg)
    elif item.free and item.op not in ("exp", "cosh"):
        yield item
