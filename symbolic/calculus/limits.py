"""Limits, also of what holds a flow over a time that tends to 0."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

from ..core.conditions import Closed, Condition, Role, distinct, is_rough
from ..core.derivatives import diff
from ..core.kinks import smoothness
from ..core.terms import ZERO, NoClosedForm, Substitution, Term, add, array, function, postorder, symbol
from ..kernel.goals import Goal
from ..kernel.limits import Limits
from ..kernel.theorem import Ask
from .flows import Field
from .integrals import closed_form

_SHORT, _REMAINDER = "#short", "#remainder"


def limit(problem: Limits, ask: Ask) -> Closed:
    return closed_form(ask, problem, "this expansion" if problem.order else "this limit")


def flow_series(field: Field, start: Term, end: Term, length: int, label: int) -> Closed:
    """The flow as Taylor's formula in the time span, by Lie derivatives. The remainder is an unknown smooth function.

    That is right near a span of 0 and a point where the field is smooth. The last condition stands for this: its first
    argument must tend to 0 and the others must converge. Only `through_series` can meet it.
    """
    rates, span = field.components.value, end - start
    stated = [*rates, *(c.term for c in field.components.conditions)]
    names = sorted(frozenset(field.coords).union(*(item.free for item in stated)))
    own = [*field.components.conditions, *smoothness(field.components, names, False)]
    if any(map(is_rough, postorder(rates))) or any(c.over or c.relation == "==" for c in own):
        raise NoClosedForm("the series of this flow")
    at_start = Substitution({field.time: start} if field.time else {})
    args = [span, start, *(symbol(name) for name in names if name != field.time)]
    values = []
    for k, x in enumerate(field.coords):
        derivatives = [symbol(x)]
        for _ in range(length - 1):
            slopes = (diff(derivatives[-1], name) * rate for name, rate in zip(field.coords, rates, strict=True))
            derivatives.append(add(*slopes, diff(derivatives[-1], field.time) if field.time else ZERO))
        polynomial = (at_start(item) / math.factorial(j) * span**j for j, item in enumerate(derivatives))
        values.append(add(*polynomial, span**length * function(f"{_REMAINDER}{label}.{k}", args)))
    first = [c.substituted(at_start) for c in itertools.takewhile(lambda c: c.role in (Role.GIVEN, Role.EXISTS), own)]
    strict = [c for c in own if c.role is not Role.GIVEN]
    strict = [Condition(at_start(c.term), "!=" if c.relation == "!=" else ">", Role.VALID) for c in strict]
    short = Condition(function(_SHORT, [*args, *(1 / c.term for c in strict)]), "==", Role.VALID)
    return Closed(array(values), distinct([*first, *strict, short]))


def through_series(problem: Limits, ask: Ask) -> Closed | None:
    """The limit of what holds such series. None if it depends on their remainders."""
    spans = [c for c in problem.conditions if c.term.op == "function" and c.term.unspecified.name == _SHORT]
    rest = tuple(c for c in problem.conditions if c not in spans)
    firsts = [c.term.args[0] for c in spans]
    moving = [item for c in spans for item in c.term.args[1:] if problem.variable.name in item.free]
    near = limit(replace(problem, terms=(*firsts, *moving), conditions=(), order=0), ask)
    absent = any(c.role is Role.EXISTS for c in near.conditions)
    if absent or any(c.over for c in spans) or not ask(Goal((*near.value[: len(firsts)],), "==")):
        raise NoClosedForm("a flow over a time that does not tend to 0")
    found = limit(replace(problem, conditions=rest), ask)
    conditions = distinct([*near.conditions, *found.conditions])
    used = postorder([*found.value, *(c.term for c in conditions if c.role is not Role.GIVEN)])
    unknown = any(t.op == "function" and t.unspecified.name.startswith(_REMAINDER) for t in used)
    return None if unknown else Closed(found.value, conditions)
