"""Tactics that trade an inequality for simpler ones. Each takes a goal with one term, and a tactic for what is left."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator

from ..algebra.straightening import changes
from ..core import balls
from ..core.conditions import Condition
from ..core.derivatives import diff, solved_for
from ..core.functions import ELEMENTARY
from ..core.matrix_functions import MATRIX_FUNCTIONS
from ..core.terms import ONE, ZERO, Term, is_rational, postorder, replaced, substitute, symbol
from ..kernel import analysis, goals
from ..kernel.goals import Goal, absurd, implication
from ..kernel.rings.ring import TooLarge, Undefined
from ..kernel.rings.tower import Tower
from ..kernel.theorem import apply
from .combinators import Proof, Tactic, continuing, on_term
from .convexity import by_tangents

_LARGEST, _ANCHORS, _ANCHORS_IN_ALL, _MOST_ORDERED, _MOST_KINKS = 120, 4, 6, 4, 3
_DEEPEST_SLOPE, _GOALS, _WORK = 5, 60, 100_000


class Calculus:
    """Proofs from tangents, slopes, orders and changes of variable, with a budget of goals for the `plain` tactic."""

    def __init__(self, plain: Tactic, budget: int = _GOALS, tangents: bool = True) -> None:
        self._plain, self._left, self._tangents = plain, budget, tangents

    def __call__(self, goal: Goal, depth: int = _DEEPEST_SLOPE) -> Proof:
        with contextlib.suppress(TooLarge, Undefined):
            small = len(postorder(goal.terms)) <= _LARGEST
            if self._tangents and small and (proof := by_tangents(goal, self._subgoal, self._from_zeros)):
                return proof
            if depth == _DEEPEST_SLOPE and (
                proof := by_kinks(goal, Calculus(self._plain)._subgoal_in_full, self._plain)
                or self._from_zeros(goal, tangents=True)
                or in_free_arguments(goal, lambda other: self._subgoal(other, depth - 1))
                or in_straight_arguments(goal, lambda other: self._subgoal(other, depth - 1))
                or by_order(goal, self._subgoal)
                or by_logarithms(goal, self._subgoal)
            ):
                return proof
            places = itertools.islice(anchors(goal), _ANCHORS_IN_ALL)
            return next(filter(None, (self._by_slope(goal, *place, depth) for place in places)), None)
        return None

    def _subgoal_in_full(self, goal: Goal) -> Proof:
        return self._subgoal(goal, _DEEPEST_SLOPE)

    def _from_zeros(self, goal: Goal, tangents: bool = False) -> Proof:
        """By the slope away from a place where the term is zero. That is the likeliest proof, so it has its own budget."""
        (item,), calculus = goal.terms, Calculus(self._plain, _GOALS // 2, tangents)
        with contextlib.suppress(TooLarge, Undefined):
            for name, anchor in sorted(anchors(goal), key=lambda own: not is_rational(diff(item, own[0]))):
                value = substitute(item, symbol(name), anchor)
                exists = balls.somewhere_fails(value + 1, "==", goal.known)
                if exists and not balls.somewhere_fails(value, "==", goal.known):
                    return calculus._by_slope(goal, name, anchor, _DEEPEST_SLOPE - 1)
        return None

    def _subgoal(self, goal: Goal, depth: int = 0) -> Proof:
        self._left -= 1
        if self._left < 0:
            raise TooLarge
        return self._plain(goal) or (self(goal, depth) if depth > 0 else None)

    def _by_slope(self, goal: Goal, name: str, anchor: Term, depth: int) -> Proof:
        distance = Condition(symbol(name) - anchor, "!=")
        apart = goal.relation == ">" and all(map(self._plain, implication(distance, goal.known)))
        growth = analysis.slope_premises(goal, name, anchor, apart)[1]
        if any(balls.somewhere_fails(part.terms[0], part.relation, part.known, 21) for part in growth):
            return None

        def premise(part: Goal) -> Proof:
            if impossible := self._plain(absurd(part.known)):
                return apply(goals.impossible, part, lambda _: impossible)
            return self._subgoal(part, depth - 1 if part in growth else 0)

        return apply(analysis.monotonicity, goal, premise, name, anchor, apart)


def as_written(goal: Goal, leaf: Tactic) -> Proof:
    """A sum of products whose factors have the right signs. Expanding it would hide that."""
    (item,) = goal.terms
    if item.op not in ("add", "mul", "pow") or goal.relation not in (">", ">="):
        return None

    def factor(part: Goal) -> Proof:
        return None if part.terms[0] is item else leaf(part) or as_written(part, leaf)

    return apply(goals.sum_of_products, goal, factor)


def in_free_arguments(goal: Goal, then: Tactic) -> Proof:
    """The goal with its functions' arguments as free variables, and no facts."""
    order = postorder(goal.terms)
    arguments = dict.fromkeys(t.args[0] for t in order if t.op in ELEMENTARY and t.free and t.args[0].op != "symbol")
    if not arguments or len(order) > _LARGEST:
        return None
    if replaced(goal.terms[0], dict.fromkeys(arguments, symbol(""))).free - {""}:  # a symbol stands outside them
        return None
    return apply(goals.using, goal, lambda bare: apply(goals.generalisation, bare, then, *arguments))


def in_straight_arguments(goal: Goal, then: Tactic) -> Proof:
    """The goal in variables that make its functions' arguments simple: without the facts, or with those that bear on it."""

    def short(normal: Goal) -> Proof:
        own = [k for k, fact in enumerate(normal.known) if fact.term.free <= normal.terms[0].free]
        return apply(goals.using, normal, then) or apply(goals.using, normal, then, *own)

    order = postorder(goal.terms)
    parts = [t.args[0] for t in order if t.op in ELEMENTARY or t.op == "pow"] if len(order) <= _LARGEST else []
    return straightened(goal, parts, lambda changed: apply(goals.normal_form, changed, short, False, False, work=_WORK))


def straightened(goal: Goal, parts: Iterable[Term], then: Tactic) -> Proof:
    """Change the variables so that sums among the parts become symbols, if any can."""
    steps = [(whole, name) for whole, name, _ in changes(parts)]

    def after(count: int) -> Tactic:
        if count == len(steps):
            return then
        return lambda changed: apply(goals.change_of_variable, changed, after(count + 1), *steps[count])

    return after(0)(goal) if steps else None


def by_order(goal: Goal, then: Tactic) -> Proof:
    """In each order of the symbols. The facts on the fewest symbols come first, which suits the search for signs."""
    names = sorted(goal.terms[0].free)

    def ordered(case: Goal) -> Proof:
        rising = [k for k, fact in enumerate(case.known) if k >= len(goal.known)]
        old = sorted(range(len(case.known) - len(rising)), key=lambda k: len(case.known[k].term.free))
        return apply(goals.using, case, then, *old[:1], *rising, *old[1:])

    suited = 1 < len(names) <= _MOST_ORDERED and is_rational(goal.terms[0])
    return apply(goals.orders, goal, ordered, *names) if suited else None


def by_kinks(goal: Goal, then: Tactic, aside: Tactic) -> Proof:
    """On either side of an absolute value's kink, where the term has a slope. An algebraic term has no use for one."""
    order = postorder(goal.terms)
    kinks = absolute_values(goal.terms[0])
    if not 0 < len(kinks) <= _MOST_KINKS or all(t.op in ("abs", "sign") or t.op not in ELEMENTARY for t in order):
        return None
    return on_either_side(goal, kinks[0], then, aside)


def absolute_values(item: Term) -> list[Term]:
    """The term's absolute values that are not only the argument of a logarithm, inner ones first."""
    order = postorder([item])
    outside = {item, *(arg for t in order if t.op != "log" for arg in t.args)}
    return [t for t in order if t.op == "abs" and t.free and t in outside]


def on_either_side(goal: Goal, kink: Term, then: Tactic, aside: Tactic) -> Proof:
    """Split into the cases u < 0, with −u in place of the kink |u|, and u ≥ 0, with u."""

    def case(narrower: Goal) -> Proof:
        side = -1 if Condition(-kink.args[0], ">") in narrower.known else 1
        other = replaced(goal.terms[0], {kink: side * kink.args[0]})
        return apply(goals.equal_term, narrower, on_term(other, then, aside), other)

    return apply(goals.cases, goal, continuing(goal, case, aside), kink.args[0], False)


def by_logarithms(goal: Goal, then: Tactic) -> Proof:
    """Prove the goal for exp(t) − 1 in place of its term t, if that holds logarithms."""
    suited = any(t.op in ("log", "softplus") for t in postorder(goal.terms))
    return apply(analysis.exponential, goal, then, ONE) if suited else None


def anchors(goal: Goal) -> Iterator[tuple[str, Term]]:
    """Where a term may be least in one symbol: at a zero of its slope, at a bound, or at 0 or 1."""
    (item,), order = goal.terms, postorder(goal.terms)
    if len(order) > _LARGEST or is_rational(item) or any(t.op in ("foreign", *MATRIX_FUNCTIONS) for t in order):
        return
    for name in sorted(item.free):
        parts = [fact.term for fact in goal.known]
        with contextlib.suppress(Undefined):
            tower = Tower(fine=True, work=_WORK)
            slope = tower.normal([diff(item, name)])[0]
            powers = tower.split(slope)[1] if slope.top else {}
            parts = [*(tower.polynomial(tower.ring.factors[k]) for k, n in powers.items() if n > 0), *parts]
        places = filter(None, (solved_for(part, name) for part in parts if is_rational(part)))
        others = [symbol(other) for other in sorted(item.free - {name})]
        yield from ((name, place) for place in list(dict.fromkeys([*places, ZERO, ONE, *others]))[:_ANCHORS])
