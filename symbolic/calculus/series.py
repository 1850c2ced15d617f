"""Sums up to an end that is infinite or is not a number. A prover supplies each closed form, and the kernel has checked it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ..core.conditions import Closed, Condition, Role, distinct, facts
from ..core.expansion import canonical
from ..core.functions import natural, step, with_powers
from ..core.terms import ZERO, NoClosedForm, Substitution, Term, add, array, each, postorder, replaced
from ..kernel.goals import follows
from ..kernel.summation import Series
from ..kernel.theorem import Ask
from .switches import switch_of

_EXTENSIONS = ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0))
_WRITTEN_OUT, _LATEST_SWITCH = 2, 12


def total(body: Closed, j: Term, start: Term, end: Term | None, absolute: bool, ask: Ask) -> Closed:
    """The sum of each entry, with the conditions under which it exists. None is an infinite end."""
    fixed = [c for c in body.conditions if j.name not in c.term.free]
    moving = [c for c in body.conditions if c not in fixed]
    found = {
        item: _across_switches(Closed(array(item), (*moving,)), j, start, end, absolute, facts(fixed), ask)
        for item in dict.fromkeys(body.value.flat)
    }
    conditions = [*fixed, *(c for closed in found.values() for c in closed.conditions)]
    if end:  # an empty sum exists even if its term does not, and so may one whose range was extended
        conditions = [Condition(end - start + 1, ">=", Role.VALID), *map(_as_ours, conditions)]
    return Closed(each(lambda item: found[item].value.item(), body.value), distinct(conditions))


def _as_ours(condition: Condition) -> Condition:
    return replace(condition, role=Role.VALID) if condition.role is Role.EXISTS else condition


def _across_switches(
    body: Closed, j: Term, start: Term, end: Term | None, absolute: bool, known: Sequence[Condition], ask: Ask
) -> Closed:
    """The few terms up to the zero of a step or an absolute value are written out."""
    switch = switch_of(body, j, ("step", "abs"))
    if not switch or (lead := canonical(switch.place - start)).op != "number" or lead.value > _LATEST_SWITCH:
        return _of_entry(body, j, start, end, absolute, known, ask)
    places = [start + k for k in range(math.floor(lead.value) + 1)]
    found = _across_switches(switch.above, j, start if end else start + len(places), end, absolute, known, ask)
    if not end:
        return _sum([*(_at(body, j, place) for place in places), found])
    within = Closed(array(ZERO), tuple(Condition(end - place, ">=", Role.VALID) for place in places[-1:]))
    return _sum([within, found, *(_at(body, j, own) for own in places)], [_at(switch.above, j, own) for own in places])


def _at(body: Closed, j: Term, place: Term) -> Closed:
    """One term, with ordinary powers for the whole ones whose exponents are now numbers."""
    found = body.substituted(Substitution({j.name: place}))
    conditions = distinct(replace(c, term=_with_known_steps(c.term)) for c in found.conditions)
    nonzero = {c.term for c in conditions if c.relation in (">", "!=")}

    def ordinary(k: Term, x: Term) -> Term | None:
        exists = (k := canonical(k)).op == "number" and (k.value >= 0 or x in nonzero or x**2 in nonzero)
        return x**k.value if exists else None

    return Closed(each(lambda item: with_powers(_with_known_steps(item), ordinary), found.value), conditions)


def _with_known_steps(item: Term) -> Term:
    steps = (own for own in postorder([item]) if own.op == "step" and own.args[0].op == "number")
    return replaced(item, {own: step(own.args[0]) for own in steps})


def _sum(added: Sequence[Closed], taken: Sequence[Closed] = ()) -> Closed:
    value = add(*(own.value.item() for own in added), *(-own.value.item() for own in taken))
    return Closed(array(value), tuple(c for own in (*taken, *added) for c in own.conditions))


def _of_entry(
    body: Closed, j: Term, start: Term, end: Term | None, absolute: bool, known: Sequence[Condition], ask: Ask
) -> Closed:
    """The range may be extended, and the first terms of an infinite one written out, to fit a rule."""
    least = _terms_to_write_out(body.value.item(), j, start) or -_missing_first_terms(body, j, start, known, ask)
    for before, after in _EXTENSIONS if end else ((-least - k, 0) for k in range(_WRITTEN_OUT + 1)):
        rest, last = _at(body, j, j + (start - before)), end and canonical(end + after - start + before)
        if found := ask(Series(rest.value.item(), j, last, absolute, rest.conditions, (*known,))):
            outside = [*(start - 1 - k for k in range(before)), *(end + 1 + k for k in range(after) if end)]
            first = [_at(body, j, start + k) for k in range(-before)]
            return _sum([*first, found], [_at(body, j, place) for place in outside])
    raise NoClosedForm("this sum")


def _missing_first_terms(body: Closed, j: Term, start: Term, known: Sequence[Condition], ask: Ask) -> int:
    """How many terms a series with factorials lacks from 0 on, if they all exist. With them no formula divides by its ratio."""
    count = natural(start) or 0
    if count > _WRITTEN_OUT or all(own.op != "gamma" for own in postorder(body.value.flat)):
        return 0
    first = _sum([_at(body, j, ZERO + k) for k in range(count)])
    if any(own.op == "power" for own in postorder(first.value.flat)):  # whose exponent is negative
        return 0
    return count if all(follows(ask, c, known) for c in first.conditions) else 0


def _terms_to_write_out(item: Term, j: Term, start: Term) -> int:
    """How many terms to write out, so that sums of f(j), f(j + 1) and f(j + 2) all leave the same one."""
    offsets = [canonical(arg - j + start) for own in postorder([item]) if own.op == "function" for arg in own.args]
    least = min(
        (own.value for own in offsets if own.op == "number" and own.value.denominator == 1), default=_WRITTEN_OUT
    )
    return int(_WRITTEN_OUT - least) if 0 <= least <= _WRITTEN_OUT else 0
