"""Definite integrals of arrays. A prover supplies each closed form, and the kernel has checked it."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from ..algebra.factors import factors
from ..core.balls import Enclosure, somewhere_fails
from ..core.conditions import Closed, Condition, Path, Role, distinct, facts, is_convergence, may_jump
from ..core.derivatives import solved_for
from ..core.expansion import canonical
from ..core.functions import sqrt
from ..core.integrals import Sense, integral, proper_integral
from ..core.terms import (
    ONE,
    ZERO,
    NoClosedForm,
    Substitution,
    Term,
    TooLarge,
    array,
    each,
    is_root,
    mul,
    postorder,
    substitute,
)
from ..kernel.integration.rules import Improper, Value
from ..kernel.rings.ring import Undefined
from ..kernel.rings.tower import Tower
from ..kernel.solutions import Integral
from ..kernel.theorem import Ask, Problem
from .switches import extreme, perhaps_unused, switch_of

_WORK = 1_000_000
_DIVERGES = "The integral diverges there."
_NO_MEAN = "The expectation does not exist there: the integral of its absolute value diverges."


def closed_form(ask: Ask, problem: Problem[Closed], what: str) -> Closed:
    if (found := ask(problem)) is None:
        raise NoClosedForm(what)
    return found


def integrate(body: Closed, x: Term, start: Term | None, end: Term | None, absolute: bool, ask: Ask) -> Closed:
    """The integral of each entry, with the conditions under which it exists. None is an infinite end."""
    entries, conditions = dict.fromkeys(body.value.flat), distinct(body.conditions)
    moving = [c for c in conditions if x.name in c.term.free]
    if start and end and (found_in_parts := _across_switch(body, Path(x, start, end), absolute, ask)):
        return found_in_parts
    if start and end and not any(_fails_on_the_way(c, x, start, end) for c in moving):
        path = Path(x, start, end)
        needed = [own for c in conditions for own in (*_at_the_ends(c, path), *path.throughout([c]))]
        found = {item: _proper(item, path, conditions, ask) for item in entries}
    else:
        needed = [c for c in conditions if c not in moving]
        posed = (Improper(item, x, start, end, absolute, (*moving,), facts(needed)) for item in entries)
        found = {problem.integrand: _improper(problem, ask(problem)) for problem in posed}
    every = distinct([*needed, *(c for closed in found.values() for c in closed.conditions)])
    return Closed(each(lambda item: found[item].value.item(), body.value), every)


def _across_switch(body: Closed, path: Path, absolute: bool, ask: Ask) -> Closed | None:
    """Below and above the zero of a step or of one of several absolute values, wherever that lies."""
    x, parts = path.variable, postorder(body.value.flat)
    kinks = [item.op for item in parts if item.op in ("step", "abs", "sign") and x.name in item.free]
    if kinks in ([], ["abs"]) or not (switch := switch_of(body, x, ("step", "abs", "sign"))):
        return None
    is_placed = all(canonical(own - switch.place).op == "number" for own in (path.start, path.end))
    limited = [c.term for c in body.conditions if x.name in c.term.free and c.role is not Role.GIVEN]
    if not is_placed and limited and not may_jump(limited):  # an end may be singular, which the rules must see
        return None
    total, conditions = each(lambda _: ZERO, body.value), list[Condition]()
    for side, piece in ((-1, switch.below), (1, switch.above)):
        start, end = (extreme(own, switch.place, side) for own in (path.start, path.end))
        if start is not end:
            found = integrate(piece, x, start, end, absolute, ask)
            total = array(total + found.value)
            conditions += found.conditions if is_placed else perhaps_unused(found.conditions)
    return Closed(total, distinct([*(c for c in body.conditions if x.name not in c.term.free), *conditions]))


def _fails_on_the_way(condition: Condition, x: Term, start: Term, end: Term) -> bool:
    """Whether the condition's term must not be zero, and is always zero at an end or at a fixed point between the ends.

    The zero of an absolute value counts wherever it lies.
    """
    if condition.relation not in (">", "!=") or condition.role is Role.GIVEN or condition.over:
        return False
    with contextlib.suppress(TooLarge, Undefined):
        under = condition.term.args[0] if is_root(condition.term) else condition.term
        for own, n in factors(under).items():
            touches = condition.relation == "!=" or own.op == "abs" or n % 2 == 0
            zero = touches and solved_for(own.args[0] if own.op == "abs" else own, x.name)
            room = zero and (zero - start) * (end - zero)
            if room and (own.op == "abs" if room.free else Enclosure([room])({})[0] > 0):
                return True
    values = [substitute(condition.term, x, place) for place in (start, end)]
    if all(value.op == "number" or somewhere_fails(value, "==", (), 1) for value in values):
        return ZERO in values
    with contextlib.suppress(TooLarge):
        return any(not ratio or not ratio.top for ratio in Tower(fine=True, work=_WORK).normal_where_defined(values))
    return False


def _at_the_ends(condition: Condition, path: Path) -> list[Condition]:
    """An integral may exist where its integrand fails to at an end. What follows in the list says nothing of that."""
    if condition.role is not Role.EXISTS or condition.relation not in (">", "!="):
        return []
    ends = (path.start, path.end) if path.variable.name in condition.term.free else ()
    there = [condition.substituted(Substitution({path.variable.name: end})) for end in ends]
    weak = [replace(c, relation=">=") for c in there if c.relation == ">"]
    return [*weak, *(replace(c, role=Role.VALID) for c in there)]


def _proper(item: Term, path: Path, conditions: Sequence[Condition], ask: Ask) -> Closed:
    """By an antiderivative, or as a standard integral, or else as terms."""
    x, start, end = path.variable, path.start, path.end
    if x.name not in item.free:
        return Closed(array(item * (end - start)))
    found = ask(Integral(item, path))
    if found and (start.free or end.free or all(own.op != "integral" for own in postorder(found.value.flat))):
        return found
    moving = tuple(c for c in conditions if x.name in c.term.free)
    problem = Improper(item, x, start, end, False, moving, facts(c for c in conditions if c not in moving))
    # A formula whose conditions hold at none of a few points would only hide the integral from quadrature.
    if (value := ask(problem)) and value.convergent and somewhere_fails(ONE, "==", value.conditions):
        return Closed(array(value.term), value.conditions)
    return found or Closed(array(proper_integral(item, x, start, end)))


def _improper(problem: Improper, found: Value | None) -> Closed:
    if found is None:
        raise NoClosedForm("this integral")
    sense, why = (Sense.ABSOLUTE, _NO_MEAN) if problem.absolute else (Sense.IMPROPER, _DIVERGES)
    if found.convergent and not found.conditions:
        return Closed(array(found.term))
    # An inner integral may diverge even where it does not count toward the value.
    inner = (sqrt(c.term) for c in problem.conditions if is_convergence(c.term))
    test = integral(mul(problem.integrand, *inner), problem.variable, problem.start, problem.end, sense, "converges")
    ours = [replace(c, converges=test, why=why) for c in found.conditions]
    if not found.convergent:
        ours.append(Condition(test, ">", why=why))
    return Closed(array(found.term), tuple(ours))
