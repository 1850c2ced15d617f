"""The rules that lead from goals about closed forms to what those stand for, on the whole domain.

A goal speaks of the points where its terms exist. A closed form also has poles, conditions and flat kinks at which the
expression exists all the same, and each of them needs an argument of its own.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ..core import balls
from ..core.conditions import Closed, Condition, Role, facts, is_meromorphic, may_jump, related
from ..core.conditions import continuity as existence
from ..core.derivatives import diff
from ..core.kinks import flat_facts, flattened, kinks_of
from ..core.terms import Term, array, postorder, replaced, unused
from .goals import Goal, absurd, follows
from .theorem import Ask, Problem, rule

_OURS = (Role.GENERIC, Role.VALID)


@dataclass(frozen=True)
class Comparison(Problem[bool]):
    """The gaps between two sides stand in the relation to zero, at each point of the domain where both sides exist.

    `sides` has the conditions of each side's closed form. `particular` are functions that stand for given smooth maps.
    """

    gaps: tuple[Term, ...]
    relation: str
    sides: tuple[tuple[Condition, ...], ...]
    domain: tuple[Condition, ...]
    particular: tuple[Term, ...] = ()


@dataclass(frozen=True)
class Obligation(Problem[bool]):
    """A condition of one of our formulas follows from the facts."""

    condition: Condition
    known: tuple[Condition, ...]


@dataclass(frozen=True)
class Dense(Problem[bool]):
    """Each point where the facts hold is a limit of inner points, in the term's symbols, and the term is not always 0."""

    term: Term
    known: tuple[Condition, ...]


@dataclass(frozen=True)
class Flat(Problem[bool]):
    """The goal holds where some kink's argument is zero all around the point.

    The arguments of the kinks in `flat` are, those in `undecided` may be, and no others are.
    """

    goal: Goal
    undecided: tuple[Condition, ...]
    flat: tuple[Condition, ...] = ()


@rule(Comparison)
def instance(claim: Comparison, ask: Ask) -> bool | None:
    """What holds for all smooth functions holds for the particular maps, if the domain says nothing of those."""
    names = {item.unspecified.name for item in claim.particular}
    stated = {t.unspecified.name for t in postorder(fact.term for fact in claim.domain) if t.op == "function"}
    return names.isdisjoint(stated) and ask(replace(claim, particular=()))


@rule(Comparison)
def wider_domain(claim: Comparison, ask: Ask, *kept: int) -> bool | None:
    """What holds with only some of the domain's conditions holds with all."""
    return ask(replace(claim, domain=tuple(claim.domain[k] for k in kept)))


@rule(Comparison)
def continuity(claim: Comparison, ask: Ask) -> bool | None:
    """The claim holds if the gaps satisfy it where they exist, our formulas' conditions hold, and flat kinks are covered.

    A relation that allows zero passes to limits. So it may leave out a kink, and a removable pole that is meromorphic,
    if the rest of the domain comes arbitrarily close to it, and nothing in the claim jumps.
    """
    conditions, closed = [c for side in claim.sides for c in side], claim.relation in ("==", ">=")
    closed = closed and not may_jump([*claim.gaps, *(c.term for c in (*conditions, *claim.domain))])
    # The derivative may exist on a kink after all. There the claim must follow by continuity, or be proved.
    kinks = [c for c in dict.fromkeys(conditions) if closed and c.role is Role.SMOOTH and not c.over]
    kinks = [c for c in kinks if ask(Dense(c.term, claim.domain))]
    goal = Goal(claim.gaps, claim.relation, (*claim.domain, *facts(conditions)))
    flat = tuple(c for c in dict.fromkeys(conditions) if c.nearby)
    if claim.particular or not (ask(goal.given(kinks)) or (flat and ask(absurd((*goal.known, *kinks, *flat))))):
        return False
    # A fact of the domain that shares the symbol of a side's path has served along all of that path.
    paths = dict.fromkeys(name for c in conditions for name in c.over)
    along = [replace(c, over=tuple(name for name in paths if name in c.term.free)) for c in claim.domain]
    bounds = (*along, *(c for c in _off_kinks(conditions, flat) if c.role is Role.EXISTS))
    for obligation in _obligations([_off_kinks(side, flat) for side in claim.sides], claim.domain):
        pole = obligation.condition
        removable = closed and pole.role is Role.GENERIC and is_meromorphic(pole.term)
        if not ((removable and ask(Dense(pole.term, bounds))) or ask(obligation)):
            return False
    return not flat or ask(Flat(goal.given(c for c in kinks if not c.nearby), flat))


def _off_kinks(conditions: Sequence[Condition], flat: Sequence[Condition]) -> list[Condition]:
    """Our own conditions, and those of the others that read the same where a kink is flat."""
    arguments = {kink.term for kink in flat}
    return [c for c in conditions if c.role in _OURS or not (flat and kinks_of([c.term], arguments))]


def _obligations(sides: Sequence[Sequence[Condition]], domain: Sequence[Condition]) -> Iterator[Obligation]:
    """A side's conditions are in order: each says what it does only if those before it hold."""
    shared = [*domain, *(c for side in sides for c in facts(itertools.takewhile(lambda c: c.role not in _OURS, side)))]
    for side in sides:
        yield from (Obligation(c, (*shared, *facts(side[:k]))) for k, c in enumerate(side) if c.role in _OURS)


@rule(Obligation)
def implied_condition(obligation: Obligation, ask: Ask) -> bool:
    """The condition's term exists, and stands in its relation to zero."""
    return follows(ask, obligation.condition, obligation.known)


@rule(Dense)
def interior_point(problem: Dense, ask: Ask, *point: tuple[str, Term]) -> bool:
    """Strict facts leave room around a point. Concave ones do if they all hold strictly somewhere (Slater's condition).

    The term is not zero at that point, which is the given one or else one of a few fixed ones. Every other fact must
    follow from these, and so must the existence of a strict fact's term, which may end at an edge. For a meromorphic
    term, all this may be said within the solutions of linear equalities.
    """
    edges = {c: [replace(own, over=c.over) for own in existence([c.term])] for c in problem.known if is_open(c)}
    closed = [c for c in dict.fromkeys(itertools.chain(problem.known, *edges.values())) if not is_open(c)]
    weak = [c for c in related([problem.term], closed) if c.term.free]
    concave = [c for c in weak if is_concave(c)]
    linear = [c for c in weak if _is_linear_equality(c) and is_meromorphic(problem.term)]
    inner = [replace(c, relation=">") for c in concave] + linear
    values = {name: Fraction(t.value) for name, t in point}
    if point:
        whole = problem.term.free.union(*(c.term.free for c in inner)) <= values.keys()
        found = whole and balls.Conditions([*inner, Condition(problem.term, "!=")]).unmet(values) is None
    else:
        found = balls.somewhere_fails(problem.term, "==", inner)
    others = [c for c in weak if c not in concave and c not in linear]
    assumable = [*concave, *linear, *(c for c, own in edges.items() if not c.over and set(own).isdisjoint(others))]
    return found and all(follows(ask, c, assumable) for c in others)


def is_open(fact: Condition) -> bool:
    return fact.relation in (">", "!=")


def _is_linear_equality(fact: Condition) -> bool:
    halves = (replace(fact, term=item, relation=">=") for item in (fact.term, -fact.term))
    return fact.relation == "==" and all(map(is_concave, halves))


def is_concave(fact: Condition) -> bool:
    """Whether it says h ≥ 0 of a sum of straight lines and downward parabolas, each in one symbol."""
    item = fact.term
    polynomial = all(
        t.op in ("symbol", "add", "mul") or (t.op == "pow" and t.exponent == 2) or not (t.free or t.op == "function")
        for t in postorder([item])
    )
    if fact.relation != ">=" or fact.over or not polynomial:
        return False
    bends = [diff(diff(item, name), name) for name in item.free]
    return all(diff(item, name).free <= {name} for name in item.free) and all(
        bend.op == "number" and bend.value <= 0 for bend in bends
    )


@rule(Flat)
def flat_or_not(problem: Flat, ask: Ask) -> bool | None:
    """The next kink's argument is flat, and its first two derivatives are zero too, or else the argument is not zero."""
    goal, (kink, *rest) = problem.goal, problem.undecided
    return ask(Flat(goal.given(flat_facts(kink)), (*rest,), (*problem.flat, kink))) and (
        not (rest or problem.flat) or ask(Flat(goal.given([Condition(kink.term, "!=")]), (*rest,), problem.flat))
    )


@rule(Flat)
def flat_reading(problem: Flat, ask: Ask, impossible: bool) -> bool | None:
    """Each sign, root and power of a flat argument is zero. The case is impossible so, or all kinks are decided and it holds."""
    goal = problem.goal
    case = flattened(Closed(array(goal.terms), goal.known), problem.flat)
    singular = _singular([c.term for c in case.conditions], problem.undecided)
    known = tuple(c for c in case.conditions if not singular or singular.keys().isdisjoint(postorder([c.term])))
    if impossible:
        return ask(absurd(known))
    return not problem.undecided and ask(Goal(tuple(case.value), goal.relation, known))


@rule(Flat)
def any_reading(problem: Flat, ask: Ask) -> bool | None:
    """The goal holds with a new symbol for each sign and negative power of an argument, so also where those are read as 0.

    That does not serve for a symbolic power, whose derivative also holds the logarithm and the inverse of its base.
    """
    goal, kinks = problem.goal, (*problem.flat, *problem.undecided)
    parts = _singular(goal.terms, kinks)
    symbols, singular = dict(zip(parts, unused("c", goal.everything), strict=False)), _singular(goal.everything, kinks)
    plain = tuple(c for c in goal.known if singular.keys().isdisjoint(postorder([c.term])))
    return all(part.op != "exp" for part in parts) and ask(
        Goal(tuple(replaced(gap, symbols) for gap in goal.terms), goal.relation, plain)
    )


def _singular(terms: Sequence[Term], kinks: Sequence[Condition]) -> dict[Term, None]:
    """The parts of the terms that do not exist as written where the argument of one of the kinks is zero."""
    parts = kinks_of(terms, {kink.term for kink in kinks}) if kinks else []
    return dict.fromkeys(t for t in parts if t.op in ("sign", "exp") or (t.op == "pow" and t.exponent < 0))
