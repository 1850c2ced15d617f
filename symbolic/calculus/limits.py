"""Limits, also of what holds a flow over a time that tends to 0, or a function of a matrix that tends to 0 or I.

Each of those is written by Taylor's formula, with an unknown smooth function in the remainder. Its last conditions stand
for what that needs: some terms must tend to 0, and others must converge. Only `through_series` can meet them.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction

from ..algebra.matrices import identity, matmul
from ..core.conditions import Closed, Condition, Role, distinct, is_rough
from ..core.derivatives import diff
from ..core.kinks import smoothness
from ..core.terms import (
    ZERO,
    Array,
    NoClosedForm,
    Rational,
    Substitution,
    Term,
    add,
    array,
    function,
    postorder,
    symbol,
    term,
)
from ..kernel.goals import Goal
from ..kernel.limits import Limits
from ..kernel.theorem import Ask
from .flows import Field
from .integrals import closed_form

_VANISHES, _CONVERGES, _REMAINDER = "#vanishes", "#converges", "#remainder"
MATRIX_SERIES: dict[str, tuple[int, Callable[[int], Rational]]] = {
    "expm": (0, lambda k: Fraction(1, math.factorial(k))),
    "logm": (1, lambda k: Fraction(-((-1) ** k), k) if k else 0),
    "sqrtm": (1, lambda k: math.prod(Fraction(1 - 2 * j, 2 * j + 2) for j in range(k))),
}
"""The multiple of the identity about which each is expanded, and its coefficients."""


def limit(problem: Limits, ask: Ask) -> Closed:
    return closed_form(ask, problem, "this expansion" if problem.order else "this limit")


def _needs(name: str, terms: Iterable[Term]) -> list[Condition]:
    return [Condition(function(name, [item]), "==", Role.VALID) for item in terms]


def matrix_series(name: str, matrix: Array, length: int, label: int) -> Closed:
    """Taylor's formula for a function in MATRIX_SERIES, with so many terms. `label` names its remainder."""
    centre, coefficient = MATRIX_SERIES[name]
    unit = identity(len(matrix))
    small = matrix - unit * term(centre)
    value = array([function(f"{_REMAINDER}{label}.{k}", small.flat) for k in range(small.size)]).reshape(small.shape)
    for k in reversed(range(length)):
        value = unit * term(coefficient(k)) + matmul(small, value)
    return Closed(value, distinct(_needs(_VANISHES, small.flat)))


def flow_series(field: Field, start: Term, end: Term, length: int, label: int) -> Closed:
    """Taylor's formula for a flow, by Lie derivatives. State and parameters must tend to a point where the field is smooth."""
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
    converging = [*args[1:], *(1 / c.term for c in strict)]
    return Closed(
        array(values), distinct([*first, *strict, *_needs(_VANISHES, [span]), *_needs(_CONVERGES, converging)])
    )


def through_series(problem: Limits, ask: Ask) -> Closed | None:
    """The limit of what holds such series. None if it depends on their remainders."""
    needs = {c: c.term.unspecified.name for c in problem.conditions if c.term.op == "function"}
    spans = [c for c, name in needs.items() if name in (_VANISHES, _CONVERGES)]
    rest = tuple(c for c in problem.conditions if c not in spans)
    firsts = [c.term.args[0] for c in spans if needs[c] == _VANISHES]
    moving = [c.term.args[0] for c in spans if needs[c] == _CONVERGES and problem.variable.name in c.term.free]
    near = limit(replace(problem, terms=(*firsts, *moving), conditions=(), order=0), ask)
    absent = any(c.role is Role.EXISTS for c in near.conditions)
    if absent or any(c.over for c in spans) or not ask(Goal((*near.value[: len(firsts)],), "==")):
        raise NoClosedForm("a series in what does not tend to 0")
    found = limit(replace(problem, conditions=rest), ask)
    conditions = distinct([*near.conditions, *found.conditions])
    used = postorder([*found.value, *(c.term for c in conditions if c.role is not Role.GIVEN)])
    unknown = any(t.op == "function" and t.unspecified.name.startswith(_REMAINDER) for t in used)
    return None if unknown else Closed(found.value, conditions)
