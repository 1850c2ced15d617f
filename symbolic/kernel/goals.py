"""Goals, and the rules of logic and algebra for them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..core.conditions import SIGNS, Condition, continuity, unit_interval
from ..core.derivatives import solved_for
from ..core.terms import ONE, ZERO, Substitution, Term, add, postorder, replaced, symbol, unused
from .rings.ring import Ratio
from .rings.tower import Tower
from .theorem import Ask, Problem, rule


@dataclass(frozen=True)
class Goal(Problem[bool]):
    """Each term stands in the relation to zero, at every real point where all these terms exist and the facts hold.

    The terms in `existing` may be taken to exist too. `ring` is no part of the statement: it only shows a tactic the
    normal forms that a rule has found.
    """

    terms: tuple[Term, ...]
    relation: str
    known: tuple[Condition, ...] = ()
    existing: tuple[Term, ...] = ()
    ring: tuple[Tower, list[Ratio]] | None = field(default=None, compare=False)

    @property
    def everything(self) -> list[Term]:
        return [*self.terms, *self.existing, *(fact.term for fact in self.known)]

    def about(self, relation: str, *terms: Term) -> Goal:
        """Another goal at the same points."""
        return Goal(terms, relation, self.known, tuple(dict.fromkeys((*self.existing, *self.terms))))

    def given(self, facts: Iterable[Condition]) -> Goal:
        return Goal(self.terms, self.relation, tuple(dict.fromkeys((*self.known, *facts))), self.existing)

    def rewritten(self, change: Callable[[Term], Term]) -> Goal:
        known = tuple(Condition(change(fact.term), fact.relation) for fact in self.known)
        return Goal(tuple(map(change, self.terms)), self.relation, known)

    def tower(self, fine: bool, work: int) -> Tower:
        nonnegative = {fact.term for fact in self.known if fact.relation != "!="} if fine else ()
        return Tower(fine=fine, nonnegative=nonnegative, work=work)


def absurd(known: Iterable[Condition]) -> Goal:
    """That the facts hold nowhere."""
    return Goal((ONE,), "==", tuple(known))


def implication(condition: Condition, known: Iterable[Condition]) -> Iterator[Goal]:
    """The goals that make a condition follow from the facts, the existence of its term included."""
    known = (*known, *unit_interval(condition.over))
    stated = {(fact.term, fact.relation) for fact in known}
    for needed in (*continuity([condition.term]), condition):
        if (needed.term, needed.relation) not in stated:
            yield Goal((needed.term,), needed.relation, known)


def follows(ask: Ask, condition: Condition, known: Iterable[Condition]) -> bool:
    """Whether the facts imply the condition, the existence of its term included."""
    return all(map(ask, implication(condition, known)))


def exists(goal: Goal, ask: Ask, *terms: Term) -> bool:
    """Whether terms that a step brings in exist at the goal's points."""
    needed = continuity(terms)
    stated = {(c.term, c.relation) for c in (*goal.known, *continuity(goal.everything))} if needed else set()
    return all((c.term, c.relation) in stated or ask(goal.about(c.relation, c.term)) for c in needed)


def has_no_sign(item: Term) -> bool:
    """Whether the term holds no `sign`. The ring's σ has a value where `sign` has none, so a term made from it need not exist."""
    return all(part.op != "sign" for part in postorder([item]))


@rule(Goal)
def ring_identity(goal: Goal, ask: Ask, fine: bool) -> bool | None:
    """A term whose normal form is zero is zero, by the ring's axioms (`angles`, `radicals`, and `rewritten` functions).

    The other terms are the premise. There the generators exist, and so do the roots and logarithms that the ring met.
    """
    tower = goal.tower(fine, ask.work)
    found = dict(zip(goal.terms, tower.normal(goal.terms), strict=True))
    rest = {item: ratio for item, ratio in found.items() if ratio.top or 0 not in SIGNS[goal.relation]}
    if not rest:
        return True
    met = [c for c in tower.requirements if fine and has_no_sign(c.term)]
    generators = [g.term for g in tower.generators.values() if g.term.args and has_no_sign(g.term)]
    left = goal.given(met).about(goal.relation, *rest)
    return ask(replace(left, existing=(*left.existing, *generators), ring=(tower, [*rest.values()])))


@rule(Goal)
def normal_form(goal: Goal, ask: Ask, fine: bool, factored: bool) -> bool | None:
    """Terms may be replaced by their normal forms, which exist wherever they do unless a sign is still open."""
    tower = goal.tower(fine, ask.work)
    forms = [*map(tower.factored if factored else tower.expanded, tower.normal(goal.terms))]
    return all(map(has_no_sign, forms)) and ask(goal.about(goal.relation, *forms))


@rule(Goal)
def each_term(goal: Goal, ask: Ask) -> bool:
    """The terms may be taken one at a time."""
    return all(ask(goal.about(goal.relation, item)) for item in goal.terms)


@rule(Goal)
def using(goal: Goal, ask: Ask, *positions: int) -> bool | None:
    """What follows from some of the facts, in any order, follows from all."""
    return ask(replace(goal, known=tuple(goal.known[k] for k in positions), ring=None))


@rule(Goal)
def impossible(goal: Goal, ask: Ask) -> bool | None:
    """Anything holds where the facts hold nowhere."""
    return ask(absurd(goal.known))


@rule(Goal)
def equal_term(goal: Goal, ask: Ask, other: Term) -> bool | None:
    """The term may be replaced by one that exists and equals it."""
    (item,) = goal.terms
    return exists(goal, ask, other) and ask(goal.about("==", item - other)) and ask(goal.about(goal.relation, other))


@rule(Goal)
def lemmas(goal: Goal, ask: Ask, relation: str, *terms: Term) -> bool | None:
    """A term that exists, and is shown to stand in the relation to zero, gives a fact."""
    if relation not in SIGNS:
        return False
    shown = [Condition(t, relation) for t in terms if exists(goal, ask, t) and ask(goal.about(relation, t))]
    return bool(shown) and ask(goal.given(shown))


@rule(Goal)
def cases(goal: Goal, ask: Ask, item: Term, zero_apart: bool) -> bool:
    """A term that exists is negative or not; if not, it is positive or zero."""
    rest = [Condition(item, ">"), Condition(item, "==")] if zero_apart else [Condition(item, ">=")]
    return exists(goal, ask, item) and all(ask(goal.given([case])) for case in (Condition(-item, ">"), *rest))


@rule(Goal)
def branches(goal: Goal, ask: Ask, step: Term) -> bool:
    """A step that the goal holds is 1 where its argument is positive, and 0 where that is not."""
    if step.op != "step" or step not in postorder(goal.everything):
        return False
    sides = (Condition(step.args[0], ">"), ONE), (Condition(-step.args[0], ">="), ZERO)
    return all(ask(goal.rewritten(functools.partial(replaced, parts={step: own})).given([side])) for side, own in sides)


@rule(Goal)
def off_kink(goal: Goal, ask: Ask, sign: Term) -> bool | None:
    """The argument of a sign that the terms hold is not zero."""
    return sign.op == "sign" and sign in postorder(goal.terms) and ask(goal.given([Condition(sign.args[0], "!=")]))


@rule(Goal)
def orders(goal: Goal, ask: Ask, *names: str) -> bool:
    """Different symbols stand in some order. In each, every one is the one before plus an amount that is not negative."""
    steps = [*map(symbol, names)]
    rising, values = [Condition(step, ">=") for step in steps[1:]], [add(*steps[: k + 1]) for k in range(len(steps))]
    return len(set(names)) == len(names) and all(
        ask(goal.rewritten(Substitution(dict(zip(order, values, strict=True)))).given(rising))
        for order in itertools.permutations(names)
    )


@rule(Goal)
def equation(goal: Goal, ask: Ask, item: Term, name: str) -> bool | None:
    """A fact `item` = 0, in which the symbol has a slope that is a number other than zero, gives the symbol's value."""
    value = solved_for(item, name) if item in _zeros(goal.known) else None
    return value is not None and ask(goal.rewritten(Substitution({name: value})))


@rule(Goal)
def known_zeros(goal: Goal, ask: Ask) -> bool | None:
    """A part of the terms that a fact says is zero may be written as 0."""
    zeros = dict.fromkeys(_zeros(goal.known), ZERO)
    return ask(goal.about(goal.relation, *(replaced(item, zeros) for item in goal.terms)))


def _zeros(known: Sequence[Condition]) -> list[Term]:
    return [fact.term for fact in known if fact.relation == "=="]


@rule(Goal)
def change_of_variable(goal: Goal, ask: Ask, item: Term, name: str) -> bool | None:
    """A term that exists, and in which the symbol has a slope that is a number other than zero, may take its place."""
    value = solved_for(item, name, symbol(name))
    return value is not None and exists(goal, ask, item) and ask(goal.rewritten(Substitution({name: value})))


@rule(Goal)
def generalisation(goal: Goal, ask: Ask, *parts: Term) -> bool | None:
    """What holds with new symbols in place of some parts holds for those parts."""
    symbols = dict(zip(parts, unused("u", goal.everything), strict=False))
    return ask(goal.rewritten(lambda item: replaced(item, symbols)))


@rule(Goal)
def sum_of_products(goal: Goal, ask: Ask) -> bool:
    """The sign of a sum of products follows from the signs of the factors.

    It is zero if each summand has a zero factor, and not negative if no factor is. It is positive if, besides, all the
    factors of one summand are. An even power is not negative, and is positive if its base is not zero.
    """

    def factor_is(relation: str, factor: Term) -> bool | None:
        if factor.op == "number":
            return Condition(factor, relation).trivial
        if factor.op == "pow" and relation == "==":
            return factor.exponent > 0 and ask(goal.about("==", factor.args[0]))
        if factor.op == "pow" and factor.exponent % 2 == 0:
            return relation == ">=" or ask(goal.about("!=", factor.args[0]))
        return ask(goal.about(relation, factor))

    (form,) = goal.terms
    products = [t.args if t.op == "mul" else (t,) for t in (form.args if form.op == "add" else (form,))]
    if goal.relation == "==":
        return all(any(factor_is("==", factor) for factor in product) for product in products)
    return all(factor_is(">=", factor) for product in products for factor in product) and (
        goal.relation == ">=" or any(all(factor_is(">", factor) for factor in product) for product in products)
    )
