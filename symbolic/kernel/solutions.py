"""The rules that accept a proposed closed form for an integral or a differential equation, and find its conditions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from ..core.conditions import (
    Closed,
    Condition,
    Path,
    Role,
    continuity,
    distinct,
    formula_conditions,
    is_meromorphic,
    is_rough,
    is_smooth,
    may_jump,
)
from ..core.derivatives import diff
from ..core.flows import posed
from ..core.functions import exp
from ..core.kinks import kink_arguments, matrix_kinks, may_be_flat
from ..core.terms import ZERO, Substitution, Term, add, array, postorder, substitute, unused
from .comparisons import is_open
from .goals import Goal, follows
from .theorem import Ask, Problem, rule

_NECESSARY = (Role.GIVEN, Role.EXISTS)


@dataclass(frozen=True)
class Integral(Problem[Closed]):
    """A closed form for the integral along the path, where the integrand is continuous all along it."""

    integrand: Term
    path: Path


@dataclass(frozen=True)
class InitialValueProblem(Problem[Closed]):
    """A closed form, in the path's variable, for the solution of unknowns′ = rates that starts from the initial values.

    `conditions` are those of the rates. They may leave out what does not depend on the unknowns, if the caller asks it
    of the whole path. The result's conditions are for the whole path.
    """

    unknowns: tuple[Term, ...]
    rates: tuple[Term, ...]
    conditions: tuple[Condition, ...]
    initial: tuple[Term, ...]
    path: Path


@rule(Integral)
def fundamental_theorem(integral: Integral, ask: Ask, primitive: Term) -> Closed | None:
    """If F is continuous on the path, and F′ is the integrand except at single points, the integral is F(b) − F(a)."""
    item, path = integral.integrand, integral.path
    known = continuity([item, primitive])
    if not _is_formula([primitive], [item, path.variable], path.variable.free):
        return None
    isolated = _isolated_kinks(ask, [primitive], path, known)
    if any(c.role is Role.VALID for c in isolated):
        return None
    if not ask(Goal((diff(primitive, path.variable.name) - item,), "==", known)):
        return None
    value = substitute(primitive, path.variable, path.end) - substitute(primitive, path.variable, path.start)
    return Closed(array(value), _unless_jumping([item], path.throughout([*formula_conditions([primitive]), *isolated])))


@rule(InitialValueProblem)
def uniqueness(
    problem: InitialValueProblem, ask: Ask, solution: tuple[Term, ...], positive: tuple[Term, ...],
    barriers: tuple[tuple[Term, Term], ...],
) -> Closed | None:  # fmt: skip
    """A continuous formula with the initial values and the right derivative is the solution, off the rates' kinks
    and the edge of their domain.

    The formula is offered only where it exists and the terms in `positive` are positive. A *barrier* (b, k) shows that
    there is no solution otherwise: if b starts positive and b′ = k·b along the formula, for a k that is continuous
    wherever the rates exist, then b stays positive while the solution lasts.
    """
    path, names = problem.path, [y.name for y in problem.unknowns]
    s, at_start = path.variable.name, Substitution({path.variable.name: path.start})
    along, first = (Substitution(dict(zip(names, values, strict=True))) for values in (solution, problem.initial))
    rooms, given = [room for room, _ in barriers], [*problem.rates, *problem.initial, path.variable, path.start]
    written = [*solution, *positive, *rooms]
    if not _is_formula(written, given, {s}, names) or not _is_formula(
        [k for _, k in barriers], [*given, *problem.unknowns], {s, *names}
    ):
        return None
    kinks = [*kink_arguments(problem.rates, names), *matrix_kinks(problem.rates, names)]
    own = [*problem.conditions, *(Condition(u, "!=", Role.VALID) for u in kinks)]
    edges = [c for c in own if c.role is Role.EXISTS and not is_open(c) and not c.term.free.isdisjoint(names)]
    own += [Condition(c.term, "!=", Role.VALID, c.over) for c in edges]
    moving = [c for c in own if not c.term.free.isdisjoint(names)]
    before = [c.substituted(at_start).substituted(first) for c in own] + [c for c in own if c not in moving]
    shown: list[Condition] = []
    assumed = [c for c in continuity(problem.rates) if c.term.free.isdisjoint(names)]

    def need(conditions: Iterable[Condition], *known: Condition) -> None:
        """What the barriers so far do not imply is a condition of our formula, and comes before them."""
        before.extend(c for c in conditions if not follows(ask, c, distinct([*assumed, *before, *shown, *known])))

    for item in positive:
        need([*formula_conditions([item]), Condition(item, ">", Role.VALID)])
    for room, growth in barriers:
        varying = [c for c in continuity([growth]) if not c.term.free.isdisjoint(names)]
        need(c for c in formula_conditions([room, growth]) if c.term.free.isdisjoint(names))
        there = [c.substituted(at_start) for c in (*assumed, *before, *shown)]
        if not follows(ask, Condition(at_start(room), ">"), there):
            return None
        if not all(follows(ask, c, [*assumed, *before, *(c for c in moving if c.role in _NECESSARY)]) for c in varying):
            return None
        shown.append(Condition(room, ">"))
    need(formula_conditions(solution))
    before += _isolated_kinks(ask, [*solution, *rooms], path, [*assumed, *before, *shown])
    after = [c.substituted(along) for c in moving if c.role in _NECESSARY]
    ours = [Condition(along(c.term), c.relation, Role.VALID, c.over) for c in moving if c.role not in _NECESSARY]
    need(ours, *filter(is_open, after))
    slopes = [diff(y, s) - along(rate) for y, rate in zip(solution, problem.rates, strict=True)]
    slopes += [diff(room, s) - along(growth) * room for room, growth in barriers]
    starts = [at_start(y) - value for y, value in zip(solution, problem.initial, strict=True)]
    known = distinct([*assumed, *before, *shown])
    if not ask(Goal((*starts,), "==", distinct(c.substituted(at_start) for c in known))):
        return None
    if not ask(Goal((*slopes,), "==", (*known, *distinct(after)))):
        return None
    conditions = path.throughout([*before, *shown, *(c for c in after if not follows(ask, c, known))])
    return Closed(array(solution), _unless_jumping(problem.rates, conditions))


@rule(Problem)
def picard_lindelof(problem: InitialValueProblem | Integral, ask: Ask) -> Closed | None:
    """A system that is smooth on an open set has one solution, which is smooth in all its arguments while it lasts, and
    whose Jacobian has a positive determinant. That is the system's flow, as a term. With a constant divergence c, the
    determinant is exp(ct), by Liouville's formula.

    The term of any other system is offered only where a validated solve shows that it lasts, which no rule does.
    An integral is the flow from 0 whose rate is the integrand.
    """
    if isinstance(problem, Integral):
        item, path = problem.integrand, problem.path
        state = next(unused("y", [item, path.variable, path.start, path.end]))
        found = picard_lindelof(InitialValueProblem((state,), (item,), (), (ZERO,), path), ask)
        conditions = [c for c in found.conditions if c.role is not Role.GIVEN] if found else []
        ours = tuple(replace(c, role=Role.VALID) for c in conditions)  # the integral may exist at a singular end
        return found and Closed(array(substitute(found.value[0], path.variable, path.end)), ours)
    if type(problem) is not InitialValueProblem:  # a subclass asks for a formula
        return None
    path, names = problem.path, {own.name for own in (*problem.unknowns, problem.path.variable)}
    own = distinct([*problem.conditions, *continuity(problem.rates)])
    fixed = [c for c in problem.conditions if c.term.free.isdisjoint(names)]
    moving = [c for c in own if c.role is not Role.GIVEN and not c.term.free.isdisjoint(names)]
    if any(c.over for c in moving):
        return None
    system, values = posed(problem.unknowns, path.variable, problem.rates, [(c.term, c.relation) for c in moving])
    whole, part = ([path.start, end, *problem.initial, *values] for end in (path.end, path.variable))
    if not is_smooth(system) or any(c.role is not Role.EXISTS for c in moving):
        return Closed(array(system.flow(part)), (*fixed, Condition(system.lasts(whole), ">", Role.VALID)))
    facts = Condition(system.lasts(whole), ">"), Condition(system.volume(whole), ">", Role.GIVEN)
    spread = add(*(diff(rate, y.name) for rate, y in zip(problem.rates, problem.unknowns, strict=True)))
    spread = ZERO if not spread.free.isdisjoint(names) and ask(Goal((spread,), "==")) else spread
    volume = Condition(system.volume(whole) - exp(spread * (path.end - path.start)), "==", Role.GIVEN)
    return Closed(array(system.flow(part)), (*fixed, *facts, *[volume] * spread.free.isdisjoint(names)))


def _unless_jumping(given: Sequence[Term], conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    """The integral of a term that jumps may jump with a parameter, and so no pole of its formula is removable."""
    jumps = may_jump(given)
    return tuple(replace(c, role=Role.VALID) if jumps and c.role is Role.GENERIC else c for c in conditions)


def _is_formula(
    terms: Sequence[Term], given: Sequence[Term], moving: Collection[str], barred: Sequence[str] = ()
) -> bool:
    """Whether the terms hold only symbols of the given ones, nothing rough that moves, and no foreign function unless those do."""
    allowed = frozenset().union(*(item.free for item in given)).difference(barred)
    used, known = ({t.foreign for t in postorder(roots) if t.op == "foreign"} for roots in (terms, given))
    return (
        all(item.free <= allowed for item in terms)
        and used <= known
        and not any(is_rough(t) and not (t.op == "step" and t.free.isdisjoint(moving)) for t in postorder(terms))
    )


def _isolated_kinks(ask: Ask, terms: Sequence[Term], path: Path, known: Sequence[Condition]) -> list[Condition]:
    """Conditions under which the terms' kinks are single points of the path. A derivative says nothing at a kink.

    An analytic argument has isolated zeros if it, or one of its first derivatives, is not zero at the start.
    """
    s, found = path.variable, []
    for u in kink_arguments(terms, [s.name]):
        if may_be_flat(u, [s.name]) and not follows(ask, Condition(u, "!="), known):
            orders = [u, diff(u, s.name), diff(diff(u, s.name), s.name)]
            size = add(*(substitute(item, s, path.start) ** 2 for item in orders))
            found.append(Condition(size, "!=", Role.GENERIC) if is_meromorphic(u) else Condition(u, "!=", Role.VALID))
    return found
