"""The rule for limits and for the coefficients of an expansion, by asymptotic series."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...core.branches import mixed
from ...core.conditions import Closed, Condition, Role, continuity, distinct
from ...core.derivatives import solved_for
from ...core.functions import step
from ...core.terms import (
    MINUS_ONE,
    ONE,
    ZERO,
    NoClosedForm,
    Rational,
    Substitution,
    Term,
    add,
    array,
    call,
    postorder,
    substitute,
    symbol,
    term,
)
from ..goals import Goal, follows
from ..rings.ring import Undefined
from ..theorem import Ask, Problem, rule
from .expansion import Expansion, TooShort
from .parameters import OpenSign, Parameters
from .series import UNIT, Series, W, is_within, times

_EXTRA_TERMS, _DEEPEST_CASE, _SMALL = (0, 1, 3, 6, 11), 3, 60
_SIDES = {1: "right", -1: "left"}
_TWO_VALUES = "The limit does not exist: it differs between the two sides."


@dataclass(frozen=True)
class Limits(Problem[Closed]):
    """The finite limit of each term as the variable tends to the point. Their conditions must hold near it.

    `side` is the sign of variable − point, or 0 for both sides. The point None is the infinity with that sign. Where
    the result's conditions of existence fail, some limit is infinite or does not exist, and their `why` says which.

    With an `order` k > 0, the result lists for each term the ⌈k⌉ coefficients of the polynomial in variable − point
    from which it differs by O(|variable − point|ᵏ), or as many ones if there is none. So all are 0 only if it is of that order.
    """

    terms: tuple[Term, ...]
    conditions: tuple[Condition, ...]
    variable: Term
    point: Term | None
    side: int
    order: Rational = 0


@dataclass(frozen=True)
class _Found:
    """Where the `valid` conditions hold, the values exist if and only if those in `exists` do. None exist nowhere."""

    values: Sequence[Term] | None
    valid: Sequence[Condition]
    exists: Sequence[Condition] = ()


@rule(Limits)
def asymptotic_expansion(problem: Limits, ask: Ask) -> Closed:
    """A limit is the constant term of an asymptotic series whose other terms and remainder tend to 0.

    A leading coefficient that is not shown to be zero is taken not to be, and that is a condition of the result.
    """
    name, sides = problem.variable.name, list[_Found]()
    for side in [problem.side] if problem.side else _SIDES:
        if all(own.values is not None for own in sides):
            sides.append(_by_cases(replace(problem, side=side), ask, ()))
    values, exists = sides[-1].values, [c for own in sides for c in own.exists]
    valid = [*(c for own in sides for c in own.valid), *continuity(values or (), Role.VALID)]
    if values is not None and sides[1:]:
        gaps = [ZERO if a is b else a - b for a, b in zip(sides[0].values or (), values, strict=True)]
        valid += continuity(gaps, Role.VALID)
        gaps = [ZERO if gap is ZERO or ask(Goal((gap,), "==")) else gap for gap in gaps]
        if count := math.ceil(problem.order):
            apart = [step(add(*(gap**2 for gap in gaps[k : k + count]))) for k in range(0, len(gaps), count)]
            values = [mixed(apart[k // count], ONE, value) for k, value in enumerate(values)]
        else:
            exists += [Condition(gap, "==", why=_TWO_VALUES) for gap in gaps]
    # A condition of existence counts only after those of our own that came before it.
    ours = (k for k, c in enumerate(problem.conditions) if name in c.term.free and c.role in (Role.VALID, Role.GENERIC))
    first = next(ours, len(problem.conditions))
    early, late = (
        # Continuity in the parameters does not pass through a limit.
        [replace(c, role=Role.VALID) if c.role is Role.GENERIC else c for c in part if name not in c.term.free]
        for part in (problem.conditions[:first], problem.conditions[first:])
    )
    zeros = [ZERO] * len(problem.terms) * max(1, math.ceil(problem.order))
    return Closed(array(values or zeros), distinct([*early, *valid, *late, *exists]))


def _by_cases(problem: Limits, ask: Ask, case: tuple[Condition, ...], depth: int = 0) -> _Found:
    """On one side. Where the series depends on the sign of a term u, the formulas for the signs are joined."""
    try:
        return _expanded(problem, ask, case)
    except OpenSign as error:
        u: Term = error.args[0]
    if depth == _DEEPEST_CASE:
        raise NoClosedForm("a limit with so many cases")
    signs = [Condition(side * u, ">") for side in _SIDES]
    above, below = both = [_by_cases(problem, ask, (*case, sign), depth + 1) for sign in signs]
    valid, apart = [*above.valid, *below.valid], Condition(u, "!=", Role.VALID)
    if above.values is None and below.values is None:
        return _Found(None, [*valid, apart], above.exists)
    valid += [replace(c, role=Role.VALID) for own in both if own.values is not None for c in own.exists]
    a, b = above.values or below.values or (), below.values or above.values or ()
    ends = [replace(signs[1 - k], why=own.exists[-1].why) for k, own in enumerate(both) if own.values is None]
    name, tie = next((name for name in sorted(u.free) if solved_for(u, name)), ""), None
    parts = ZERO, (u + call("abs", u)) / 2, (u - call("abs", u)) / 2
    on, over, under = (Substitution({name: solved_for(u, name, part) or ZERO}) for part in parts)
    there = tuple(c.substituted(on) for c in case)
    with contextlib.suppress(NoClosedForm, Undefined):
        tie = _by_cases(_substituted(problem, on), ask, there, depth + 1) if name else None
    if tie is None or tie.values is None or tie.exists:
        return _Found(
            [x if x is y else y + step(u) * (x - y) for x, y in zip(a, b, strict=True)], [*valid, apart], ends
        )
    joined = []
    for x, y, z in zip(a, b, tie.values, strict=True):
        if ask(Goal((on(x) - on(y),), "==")) and ask(Goal((on(x) - z,), "==", there)):  # it is continuous
            joined.append(x if x is y else over(x) + under(y) - on(x))
            valid += continuity([on(x), on(y)], Role.VALID)
        else:
            joined.append(z + step(u) * (x - z) + step(-u) * (y - z))
    return _Found(joined, [*valid, *tie.valid], [replace(c, relation=">=") for c in ends])


def _substituted(problem: Limits, put: Substitution) -> Limits:
    conditions = tuple(c.substituted(put) for c in problem.conditions)
    return replace(
        problem, terms=(*map(put, problem.terms),), conditions=conditions, point=problem.point and put(problem.point)
    )


def _expanded(problem: Limits, ask: Ask, case: tuple[Condition, ...]) -> _Found:
    x, point, side = problem.variable, problem.point, term(problem.side)
    value = Series(
        {W: side} if point is None else {times(UNIT, W, -1): side} | ({} if point is ZERO else {UNIT: point})
    )
    known = [*case, Condition(side * (x if point is None else x - point), ">")]
    near = [c for c in problem.conditions if x.name in c.term.free and c.role is not Role.GIVEN]
    near = [c for c in near if (len(postorder([c.term])) > _SMALL and c.relation != "==") or not follows(ask, c, known)]
    for extra in _EXTRA_TERMS:
        parameters = Parameters(ask, case, dict.fromkeys(name for c in near for name in c.over))
        expansion = Expansion(x, value, max(1, math.ceil(problem.order)) + extra, parameters)
        try:
            for condition in near:
                _keep_nearby(problem, condition, expansion, parameters)
            values = [c for item in problem.terms for c in _coefficients(problem, item, expansion, parameters)]
            return _Found(values, parameters.conditions)
        except TooShort:
            continue
        except _Absent as error:
            return _Found(None, parameters.conditions, [Condition(MINUS_ONE, ">", why=str(error))])
    raise NoClosedForm("this limit")


class _Absent(Exception):
    """There is no value. The message says why."""


def _keep_nearby(problem: Limits, condition: Condition, expansion: Expansion, parameters: Parameters) -> None:
    """Ask that a condition hold near the point: its leading term decides that."""
    if condition.relation == "==":
        raise NoClosedForm("a limit of something that exists only where an equation holds")
    leading = expansion.leading(expansion(condition.term))[1]
    needed = Condition(leading, condition.relation if leading is ZERO or condition.relation == "!=" else ">")
    if leading.op == "number" and not needed.trivial:
        if condition.role is not Role.EXISTS:
            raise NoClosedForm("this limit")
        place = "far out" if problem.point is None else f"just to the {_SIDES[problem.side]} of the point"
        advice = "declare its variable positive or negative" if problem.order else "give side='right' or side='left'"
        raise _Absent(f"The expression does not exist {place}." + f" For one side, {advice}." * bool(problem.point))
    parameters.need([needed])


def _coefficients(problem: Limits, item: Term, expansion: Expansion, parameters: Parameters) -> list[Term]:
    whole, bound = expansion(item), times(UNIT, W, -problem.order)
    powers = [times(UNIT, W, -k) for k in range(max(1, math.ceil(problem.order)))]
    allowed = (-1, 0) if problem.order else (-1,)
    found, others = dict.fromkeys(powers, ZERO), {}
    for m, c in whole.terms.items():
        if m in found:
            found[m] += c
        elif (is_within(m, bound) or parameters.reduced(c) is not ZERO) and (
            parameters.growth(times(m, bound, -1)) not in allowed
        ):
            if same := [n for n in powers if not parameters.growth(times(m, n, -1))]:
                found[same[0]] += c
            else:
                others[m] = c
    if others and (leading := expansion.leading(Series(others, whole.rest)))[1] is not ZERO:
        if leading[1].free.isdisjoint(parameters.angles.values()):
            parameters.need([Condition(leading[1], "!=")])
            if problem.order:
                return [ONE] * len(powers)
            raise _Absent("The limit is infinite.")
        _oscillates(problem, leading[1], expansion, parameters)
    expansion.check_remainder(whole, bound, allowed)
    values = [parameters.shortened(c * problem.side**k) for k, c in enumerate(found.values())]
    for value in values:
        if not value.free.isdisjoint(parameters.angles.values()):
            _oscillates(problem, value, expansion, parameters)
    return values


def _oscillates(problem: Limits, coefficient: Term, expansion: Expansion, parameters: Parameters) -> None:
    """One angle that tends to infinity takes each value again and again, so what varies with it has no limit."""
    (large, name), *others = ((key, name) for key, name in parameters.angles.items() if name in coefficient.free)
    if others or problem.order:
        raise NoClosedForm("a limit of this oscillation")
    samples = (substitute(coefficient, symbol(name), term(Fraction(k, 8))) for k in range(5))
    variation = add(*((a - b) ** 2 for a, b in itertools.pairwise(samples)))
    parameters.need(
        Condition(parameters.shortened(c), "!=") for c in (expansion.leading(Series(dict(large)))[1], variation)
    )
    raise _Absent("The limit does not exist: the expression oscillates.")
