"""Ways to trade an inequality for simpler ones. Each way is a list of goals, and all the goals of any one suffice."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..core.conditions import Condition, continuity
from ..core.derivatives import diff
from ..core.functions import ELEMENTARY, exp
from ..core.terms import ONE, ZERO, Substitution, Term, add, fresh, postorder, replaced, substitute, symbol
from ..kernel.ring import Undefined
from ..kernel.tower import Tower
from .straightening import straightened

_LARGEST, _ANCHORS, _MOST_ORDERED = 120, 4, 4
_WORK = 100_000


class Goal(NamedTuple):
    """The term stands in the relation to zero wherever it exists and the facts hold."""

    term: Term
    relation: str
    known: Sequence[Condition]


def is_rational(item: Term) -> bool:
    return all(
        not t.free or t.op in ("symbol", "add", "mul") or (t.op == "pow" and t.data.denominator == 1)
        for t in postorder([item])
    )


def in_arguments(goal: Goal) -> Iterator[Goal]:
    """The goal with its functions' arguments as the variables: freely, or by a change of variables. Either suffices."""
    order = postorder([goal.term])
    arguments = [t.args[0] for t in order if t.op in ELEMENTARY and t.free and t.args[0].op != "symbol"]
    if arguments and len(order) <= _LARGEST:
        freed = replaced(goal.term, {argument: fresh("u") for argument in arguments})
        if freed.free.isdisjoint(goal.term.free):
            yield Goal(freed, goal.relation, [])
    parts = [t.args[0] for t in order if t.op in ELEMENTARY or t.op == "pow"] if len(order) <= _LARGEST else []
    changed, _ = straightened([goal.term, *(fact.term for fact in goal.known)], parts)
    if changed[0] is not goal.term:
        tower = Tower(work=_WORK)
        short = tower.expanded(tower.normal([changed[0]])[0])
        yield Goal(short, goal.relation, [])
        yield Goal(
            short,
            goal.relation,
            [replace(c, term=t) for c, t in zip(goal.known, changed[1:], strict=True) if t.free <= short.free],
        )


def by_order(goal: Goal) -> Iterator[list[Goal]]:
    """In each order of the symbols, write every one as the last plus an amount that is not negative."""
    names = sorted(goal.term.free)
    if 1 < len(names) <= _MOST_ORDERED and is_rational(goal.term):
        steps = [fresh("d") for _ in names]
        rising = [Condition(step, ">=") for step in steps[1:]]
        goals = []
        for order in itertools.permutations(names):
            put = Substitution({name: add(*steps[: k + 1]) for k, name in enumerate(order)})
            known = sorted((c.substituted(put) for c in goal.known), key=lambda c: len(c.term.free))
            goals.append(Goal(put(goal.term), goal.relation, [*known[:1], *rising, *known[1:]]))
        yield goals


def by_logarithms(goal: Goal) -> Iterator[list[Goal]]:
    """A sum of logarithms has the sign of its exponential less one."""
    if any(t.op in ("log", "softplus") for t in postorder([goal.term])):
        yield [goal._replace(term=exp(goal.term) - 1, known=[*goal.known, *continuity([goal.term])])]


def anchors(goal: Goal) -> Iterator[tuple[str, Term]]:
    """Where a term may be least in one symbol: at a zero of its slope, at a bound, or at 0 or 1."""
    order = postorder([goal.term])
    if len(order) > _LARGEST or is_rational(goal.term) or any(t.op in ("expm", "foreign") for t in order):
        return
    for name in sorted(goal.term.free):
        parts = [fact.term for fact in goal.known]
        with contextlib.suppress(Undefined):
            tower = Tower(fine=True, work=_WORK)
            slope = tower.normal([diff(goal.term, name)])[0]
            powers = tower.split(slope)[1] if slope.top else {}
            parts = [*(tower.polynomial(tower.ring.factors[k]) for k, n in powers.items() if n > 0), *parts]
        linear = [p for p in parts if is_rational(p) and diff(p, name).op == "number" and diff(p, name) is not ZERO]
        places = [-substitute(p, symbol(name), ZERO) / diff(p, name) for p in linear]
        others = [symbol(other) for other in sorted(goal.term.free - {name})]
        yield from ((name, place) for place in list(dict.fromkeys([*places, ZERO, ONE, *others]))[:_ANCHORS])


def by_slope(goal: Goal, name: str, anchor: Term, relation: str) -> tuple[list[Goal], list[Goal]]:
    """The mean value theorem between the anchor and the symbol, on either side of it.

    The first goals say that the term is continuous from end to end and has a slope in between. The second say that the
    slope, taken away from the anchor, stands in `relation` to zero.
    """
    x, between = symbol(name), fresh(name)
    moved = substitute(goal.term, x, between)
    slope = diff(moved, between.data)
    given = [*goal.known, *continuity([goal.term])]
    smooth, rising = [], []
    for side in (1, -1):
        inside = [Condition(side * distance, ">") for distance in (x - anchor, between - anchor, x - between)]
        closed = [inside[0], *(replace(c, relation=">=") for c in inside[1:])]
        smooth += [Goal(c.term, c.relation, [*given, *closed]) for c in continuity([moved])]
        smooth += [Goal(c.term, c.relation, [*given, *inside]) for c in continuity([slope])]
        rising.append(Goal(side * slope, relation, [*given, *inside]))
    return smooth, rising
