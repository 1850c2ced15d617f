"""Formulas with branches, written with the unit step, which is the one elementary function that jumps."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from .conditions import Closed, Condition, Nearby, distinct, existence
from .kinks import smooth_at
from .matrix_functions import MATRIX_FUNCTIONS, as_square
from .terms import ONE, ZERO, Term, call, each, postorder, rebuild, term

_INSIDE = {"asin": ZERO, "acos": ZERO, "atanh": ZERO, "acosh": term(2)}
"""A point at which the function is smooth, where 1 is none."""


def mixed(taken: Term, a: Term, b: Term) -> Term:
    """a where `taken` is 1, and b where it is 0."""
    return a if a is b else taken * a + (1 - taken) * b


def guarded(branch: Closed, taken: Term) -> Closed:
    """A closed form that equals the branch where `taken` is 1. Where that is 0, its terms exist and its conditions hold."""
    done: dict[Term, Term] = {}

    def guard(root: Term) -> Term:
        for item in postorder([root], done.__contains__):
            args = [done[arg] for arg in item.args]
            if existence(item) and item.op in MATRIX_FUNCTIONS:
                size = len(as_square(args))
                args = [mixed(taken, arg, ZERO if k % (size + 1) else ONE) for k, arg in enumerate(args)]
            elif existence(item):
                args[-1] = mixed(taken, args[-1], _INSIDE.get(item.op, ONE))
            done[item] = rebuild(item, args)
        return done[root]

    def condition(c: Condition) -> Condition:
        def held(item: Term) -> Term:
            return mixed(taken, guard(item), ZERO if c.relation == "==" else ONE)

        near = c.nearby and Nearby(
            held(c.nearby.term), c.nearby.offsets, c.nearby.exponent and guard(c.nearby.exponent)
        )
        return replace(c, term=held(c.term), nearby=near)

    # A branch that is taken where u > 0 needs no condition on the sign of u.
    needed = (c for c in branch.conditions if c.nearby or c.relation == "==" or taken is not call("step", c.term))
    return Closed(each(guard, branch.value), distinct(map(condition, needed)))


def off_switches(closed: Closed, names: Collection[str]) -> tuple[Closed, list[Condition]]:
    """The closed form as a derivative in the named symbols sees it, and the conditions that leave out its switches.

    A derivative on a switch, if there is one, is that of the pieces beside it, and not that of the value on it. So each
    step that moves is written with a sign, as the derivative of abs is.
    """
    moving = postorder(closed.value.flat, lambda t: t.free.isdisjoint(names))
    if all(item.op != "step" for item in moving):
        return closed, []
    done: dict[Term, Term] = {}
    switches = []
    for item in moving:
        done[item] = rebuild(item, [done.get(arg, arg) for arg in item.args])
        if item.op == "step":
            switches.append(smooth_at(u := done[item].args[0], names))
            done[item] = (call("sign", u) + call("sign", u) ** 2) / 2  # 0 where a flat argument's sign is read as 0
    return Closed(each(lambda item: done.get(item, item), closed.value), closed.conditions), switches
