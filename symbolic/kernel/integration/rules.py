"""The rules for improper integrals. They cut the interval, change the variable and split sums, down to known integrals."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...core.branches import guarded
from ...core.conditions import SIGNS, Closed, Condition, Role, continuity, distinct, is_convergence, is_rough
from ...core.derivatives import diff, solved_for
from ...core.integrals import Sense, integral
from ...core.kinks import kink_arguments
from ...core.terms import Substitution, Term, add, array, call, postorder, substitute
from ..goals import Goal, follows
from ..limits import Limits
from ..theorem import Ask, Problem, rule
from . import tables

_HIGHEST_ORDER = 64


class Value(NamedTuple):
    """An integral's value where the conditions hold. Unless it is `convergent` there, that says nothing of its existence."""

    term: Term
    conditions: tuple[Condition, ...]
    convergent: bool


@dataclass(frozen=True)
class Improper(Problem[Value]):
    """The integral from start to end, as the limit from inside at each end and at finitely many points between them.

    None is an infinite end. `conditions` are those of the integrand, and `known` are facts on the other symbols.
    Only an integral that is `whole` may be taken to converge. A summand may not, and then obeys no law but linearity.
    """

    integrand: Term
    variable: Term
    start: Term | None
    end: Term | None
    absolute: bool
    conditions: tuple[Condition, ...] = ()
    known: tuple[Condition, ...] = ()
    whole: bool = True

    @property
    def inside(self) -> tuple[Condition, ...]:
        """The facts at a point of the open interval."""
        ends = ((self.start, 1), (self.end, -1))
        given = (c for c in self.conditions if c.role is Role.GIVEN and not c.over)
        return *self.known, *(Condition((self.variable - end) * side, ">") for end, side in ends if end), *given

    def allows(self, terms: Iterable[Term], moving: bool = False) -> bool:
        """Whether the terms hold only the problem's symbols, and its variable only if they may be `moving`."""
        own = [self.integrand, *filter(None, (self.start, self.end)), *(c.term for c in self.conditions)]
        names = frozenset().union(*(item.free for item in own)) - self.variable.free
        return all(item.free <= (names | self.variable.free if moving else names) for item in terms)

    def needing(self, terms: Sequence[Term], positive: Sequence[Term] = ()) -> tuple[Condition, ...]:
        """That the terms exist and that some are positive, as far as that is not known."""
        needed = [*continuity([*terms, *positive], Role.VALID), *(Condition(own, ">", Role.VALID) for own in positive)]
        stated = {(c.term, own) for c in self.known for own in SIGNS if SIGNS[c.relation] <= SIGNS[own]}
        return distinct(c for c in needed if (c.term, c.relation) not in stated)

    def is_integrand(self, ask: Ask, item: Term) -> bool:
        """Whether a term exists and equals the integrand all over the open interval."""
        return all(follows(ask, c, self.inside) for c in continuity([item])) and bool(
            ask(Goal((self.integrand - item,), "==", self.inside))
        )


class Regular(Improper):
    """One whose start is known to be below its end, and whose integrand is known to exist in between."""


def _total(parts: Iterable[tuple[Term | int, Value | None]], conditions: Sequence[Condition]) -> Value | None:
    found = []
    for weight, part in parts:
        if part is None:
            return None
        found.append(part._replace(term=part.term * weight))
    every = distinct([*conditions, *(c for part in found for c in part.conditions)])
    return Value(add(*(part.term for part in found)), every, all(part.convergent for part in found))


def _unless_divergent(problem: Improper, found: Value | None) -> Value | None:
    return found if found and (found.convergent or problem.whole) else None


@rule(Improper)
def subintervals(
    problem: Improper, ask: Ask, turned: bool, points: tuple[Term, ...], positive: tuple[Term, ...]
) -> Value | None:
    """An integral is the sum of those between points in rising order, if its integrand exists between them.

    If it is `turned`, it is minus that from its end to its start. The terms in `positive` are taken to be so.
    """
    x, stops = problem.variable, [problem.start, *points, problem.end]
    if not problem.allows([*points, *positive]) or (turned and None in stops):
        return None
    stops = [stops[-1], *points, stops[0]] if turned else stops
    lengths = [b - a for a, b in itertools.pairwise(stops) if a and b]
    assumed = problem.needing(points, [*positive, *lengths])
    moving = distinct(c for c in (*problem.conditions, *continuity([problem.integrand])) if x.name in c.term.free)
    known = distinct([*problem.known, *assumed])
    pieces = [
        Regular(problem.integrand, x, a, b, problem.absolute, moving, known, problem.whole)
        for a, b in itertools.pairwise(stops)
    ]
    # The convergence of an inner integral is left to that of the whole.
    inner = [c for c in moving if is_convergence(c.term)]
    needed = [c for c in moving if c not in inner and c.role is not Role.GIVEN]
    if not all(follows(ask, c, piece.inside) for piece in pieces for c in needed):
        return None
    found = _total(((-1 if turned else 1, ask(piece)) for piece in pieces), assumed)
    return _unless_divergent(problem, found and found._replace(convergent=found.convergent and not inner))


@rule(Improper)
def parameter_cases(problem: Improper, ask: Ask, item: Term, name: str) -> Value | None:
    """An integral has a formula where a term is positive, one where it is negative, and one for the symbol's value between."""
    if (zero := solved_for(item, name)) is None or not problem.allows([item]) or type(problem) is not Improper:
        return None
    put = Substitution({name: zero})
    start, end = (own and put(own) for own in (problem.start, problem.end))
    conditions, known = (tuple(c.substituted(put) for c in own) for own in (problem.conditions, problem.known))
    cases = [replace(problem, known=(*problem.known, Condition(item * side, ">"))) for side in (1, -1)]
    cases.append(Improper(put(problem.integrand), problem.variable, start, end, problem.absolute, conditions, known))
    above, below = (call("step", item * side) for side in (1, -1))

    def where(taken: Term, found: Value | None) -> Value | None:
        if found is None:
            return None
        own = guarded(Closed(array(found.term), found.conditions), taken)
        return Value(own.value.item(), own.conditions, found.convergent)

    weighted = zip((above, below, 1 - above - below), cases, strict=True)
    return _total(((taken, where(taken, ask(case))) for taken, case in weighted), problem.needing([item, zero]))


@rule(Regular)
def linearity(problem: Regular, ask: Ask, *parts: tuple[Term, Term]) -> Value | None:
    """The integral of a sum of constant multiples is the sum of those multiples of the integrals."""
    weights = [weight for weight, _ in parts]
    if not (problem.allows(weights) and problem.allows((piece for _, piece in parts), moving=True)):
        return None
    wider = replace(problem, known=distinct([*problem.known, *(assumed := problem.needing(weights))]))
    if not all(follows(ask, c, wider.inside) for c in continuity(piece for _, piece in parts)):
        return None
    if not wider.is_integrand(ask, add(*(weight * piece for weight, piece in parts))):
        return None
    whole = problem.whole and len(parts) == 1
    return _total(((weight, ask(replace(wider, integrand=piece, whole=whole))) for weight, piece in parts), assumed)


def _changed(problem: Regular, ask: Ask, change: tables.Change, side: int, *others: Term) -> Value | None:
    """By a change of variable onto the problem's interval, whose slope has this sign. The `others` must exist."""
    x = problem.variable
    if side not in (1, -1) or not problem.allows([change.slope, *others]):
        return None
    assumed = problem.needing(others, [change.slope * side])
    put = Substitution({x.name: change.value})
    given = distinct(c.substituted(put) for c in problem.conditions if c.role is Role.GIVEN)
    integrand = put(problem.integrand) * diff(change.value, x.name) * side
    known = distinct([*problem.known, *assumed])
    found = ask(Regular(integrand, x, *change.source, problem.absolute, given, known, problem.whole))
    return _unless_divergent(problem, _total([(1, found)], assumed))


@rule(Regular)
def affine_change(problem: Regular, ask: Ask, offset: Term, slope: Term, side: int, *ends: Term) -> Value | None:
    """The change of variable x = offset + slope·u, for a slope with this sign. `ends` are the new ones that are finite."""
    old, new = (problem.start, problem.end)[::side], iter(ends)
    source = old[0] and next(new), old[1] and next(new)
    value = offset + slope * problem.variable
    gaps = [substitute(value, problem.variable, u) - x for u, x in zip(source, old, strict=True) if u and x]
    known = (*problem.known, *problem.needing([offset, *ends], [slope * side]))
    if gaps and not ask(Goal((*gaps,), "==", known)):
        return None
    return _changed(problem, ask, tables.Change(source, (old[0], old[1]), value, slope), side, offset, *ends)


@rule(Regular)
def standard_change(problem: Regular, ask: Ask, name: str, parameter: Term, side: int) -> Value | None:
    """A change of variable from the table, whose slope has this sign."""
    source, target, *terms = tables.CHANGES[name]
    put = Substitution({tables.x.name: problem.variable, tables.a.name: parameter})
    if target != (problem.start, problem.end):
        return None
    return _changed(problem, ask, tables.Change(source, target, put(terms[0]), put(terms[1])), side, parameter)


@rule(Regular)
def standard_integral(problem: Regular, ask: Ask, name: str, *parameters: tuple[Term, int]) -> Value | None:
    """An integral from the table, with a value for each parameter, after so many derivatives by that."""
    interval, integrand, value, positive, smooth, absolute = tables.STANDARD[name]
    values = {own.name: item for own, (item, _) in zip(tables.PARAMETERS, parameters, strict=False)}
    if interval != (problem.start, problem.end) or not problem.allows(values.values()):
        return None
    orders = range(_HIGHEST_ORDER if smooth else 1)
    if not value.free <= values.keys() or any(n not in orders for _, n in parameters) or problem.absolute > absolute:
        return None
    for own, (_, order) in zip(values, parameters, strict=True):
        for _ in range(order):
            integrand, value = diff(integrand, own), diff(value, own)
    put = Substitution({**values, tables.x.name: problem.variable})
    assumed = problem.needing([*values.values()], [*map(put, positive)])
    shown = ask(Goal((problem.integrand - put(integrand),), "==", (*problem.inside, *assumed)))
    return Value(put(value), assumed, True) if shown else None


@rule(Regular)
def limits_of_primitive(problem: Regular, ask: Ask, primitive: Term) -> Value | None:
    """If F is smooth inside the interval and F′ is the integrand, the integral is the difference of F's limits.

    That is absolute convergence too if the integrand holds nothing that may change its sign ever more often.
    """
    x, needed = problem.variable, continuity([primitive])
    waves = ("sin", "cos", "tan", "function", "integral", "foreign") if problem.absolute else ()
    if any(own.op in waves for own in postorder([problem.integrand], lambda t: x.name not in t.free)):
        return None
    if not problem.allows([primitive], moving=True) or any(map(is_rough, postorder([primitive]))):
        return None
    assumed = distinct(replace(c, role=Role.VALID) for c in needed if x.name not in c.term.free)
    wider = replace(problem, known=(*problem.known, *assumed))
    smooth = [*needed, *(Condition(u, "!=") for u in kink_arguments([primitive], [x.name]))]
    if not all(follows(ask, c, wider.inside) for c in smooth) or not wider.is_integrand(ask, diff(primitive, x.name)):
        return None

    def limit(end: Term | None, side: int) -> Value | None:
        found = ask(Limits((primitive,), assumed, x, end, -side if end else side))
        return Value(found.value.item(), found.conditions, True) if found else None

    return _total(((side, limit(end, side)) for end, side in ((problem.start, -1), (problem.end, 1))), assumed)


@rule(Regular)
def integral_term(problem: Regular, ask: Ask) -> Value:
    """An integral is its own term."""
    return Value(integral(problem.integrand, problem.variable, problem.start, problem.end, Sense.IMPROPER), (), False)
