"""The zero test, and proofs of signs."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum

from ..core import balls
from ..core.conditions import SIGNS, Condition, continuity, is_kink, is_meromorphic, unit_interval
from ..core.derivatives import diff
from ..core.terms import ZERO, Substitution, Term, postorder, substitute, symbol
from ..kernel.ring import WORK, Poly, TooLarge, Undefined, slots
from ..kernel.tower import Tower
from . import subdivision
from .inequalities import Goal, anchors, by_logarithms, by_order, by_slope, in_arguments
from .reductions import reductions
from .signs import Signs
from .straightening import shortened

_CASES, _LEAST_BOXES, _WORK_PER_BOX = 200, 200, 40_000
_DEEPEST_REDUCTION, _LARGEST_REDUCED = 5, 200
LARGEST_FACT = 600
_DEEPEST_SLOPE, _ANCHORS, _GOALS, _KINKS = 5, 6, 60, 4
SIDE_WORK = 2_000_000
_INDEPENDENT = {"symbol", "pi", "exp", "sin", "cos", "function"}


class Proof(Enum):
    """The outcome of an attempt. It is true only if the attempt succeeded, and its value says how it went."""

    NORMAL_FORM = "the difference reduces to zero in a polynomial ring"
    REWRITING = "the difference reduces to zero once exponentials, roots and logarithms are split into their factors"
    CASES = "the difference reduces to zero in each case of the signs that the domain allows"
    SIGNS = "the signs of the difference's factors are fixed on the domain"
    REDUCTION = "the difference reduces to zero once inverse functions and nested roots are undone, within their ranges"
    SUBDIVISION = "ball arithmetic fixes the sign of the difference on every part of a subdivision"
    CALCULUS = "it follows from the signs of slopes, or in each order of its symbols, or on taking exponentials"
    GENERAL = "it is an identity for unspecified smooth functions, and so holds for this map too"
    OPEN = "the difference has no zero normal form"
    OPEN_SIGN = "the domain does not visibly fix the sign of the difference"
    DOUBTFUL = "in one case of the signs the difference has a normal form that is certainly not zero"
    TOO_LARGE = "the normal form is too large to expand within the limits"

    def __bool__(self) -> bool:
        return self not in (Proof.OPEN, Proof.OPEN_SIGN, Proof.DOUBTFUL, Proof.TOO_LARGE)


def prove(terms: Sequence[Term], relation: str, known: Sequence[Condition] = (), work: int = WORK) -> Proof:
    """Try to show that each term stands in the relation to zero wherever it exists and the known facts hold."""
    terms = [t for t in dict.fromkeys(terms) if t is not ZERO or 0 not in SIGNS[relation]]
    try:
        if relation == "==":
            terms = _not_zero(terms, work)
        if not terms:
            return Proof.NORMAL_FORM
        usable = [fact for fact in related(terms, known) if _is_usable(fact)]
        if relation != "==" and any(balls.somewhere_fails(t, relation, usable, 10) for t in terms):
            return Proof.OPEN_SIGN
        proof = _Cases(work).prove(terms, relation, usable, {})
        if not proof and (pinned := _pinned(usable, work)):
            return prove([pinned(t) for t in terms], relation, [replace(c, term=pinned(c.term)) for c in usable], work)
        if not proof and relation == "==" and work >= WORK and (signed := _kink_signs(terms, usable)):
            proof = _Cases(work).prove(terms, relation, [*usable, *signed], {})
        if proof or relation == "==":
            return proof
        if work >= WORK and relation != "!=" and all(_Trades().prove(Goal(t, relation, usable)) for t in terms):
            return Proof.CALCULUS
        return _subdivided(terms, relation, usable, work)
    except TooLarge:
        return Proof.TOO_LARGE
    except Undefined:
        return Proof.OPEN


def _not_zero(terms: list[Term], work: int) -> list[Term]:
    """Those whose normal forms are not zero, perhaps written more shortly."""

    def plainly(work: int) -> list[Term]:
        return [t for t, ratio in zip(terms, Tower(work=work).normal(terms), strict=True) if ratio.top]

    if work > SIDE_WORK:
        with contextlib.suppress(TooLarge):
            return plainly(SIDE_WORK)
        with contextlib.suppress(TooLarge):
            return [t for t in shortened(terms, work // 2) if t is not ZERO]
    return plainly(work)


def _kink_signs(terms: list[Term], known: list[Condition]) -> list[Condition]:
    """The signs of what stands under an abs or is squared under a root, where only slopes or subdivision show them."""
    under = [t.args[0] for t in postorder(terms) if is_kink(t) and t.free]
    inner = [u.args[0] if u.op == "pow" else u for u in under][:_KINKS]
    return [Condition(side * u, ">=") for u in inner for side in (1, -1) if prove([side * u], ">=", known)]


def _is_usable(fact: Condition) -> bool:
    """That a large determinant is not zero costs much to learn and seldom tells a sign."""
    return len(postorder([fact.term])) <= (LARGEST_FACT // 8 if fact.relation == "!=" else LARGEST_FACT)


def related(terms: Sequence[Term], known: Sequence[Condition]) -> list[Condition]:
    """The facts that share a symbol with the terms, directly or through other facts."""
    names = frozenset().union(*(item.free for item in terms))
    while (wider := names.union(*(c.term.free for c in known if c.term.free & names))) != names:
        names = wider
    return [fact for fact in known if fact.term.free <= names]


class _Trades:
    """A proof of an inequality from simpler ones."""

    def __init__(self) -> None:
        self._left = _GOALS

    def prove(self, goal: Goal, depth: int = _DEEPEST_SLOPE) -> bool:
        with contextlib.suppress(TooLarge, Undefined):
            if depth == _DEEPEST_SLOPE and (
                any(self._reached(other, depth - 1) for other in in_arguments(goal))
                or any(all(map(self._reached, goals)) for goals in (*by_order(goal), *by_logarithms(goal)))
            ):
                return True
            return any(self._rises(goal, *place, depth) for place in itertools.islice(anchors(goal), _ANCHORS))
        return False

    def _reached(self, goal: Goal, depth: int = 0) -> bool:
        self._left -= 1
        if self._left < 0:
            raise TooLarge
        return bool(prove([goal.term], goal.relation, goal.known, SIDE_WORK)) or (depth > 0 and self.prove(goal, depth))

    def _rises(self, goal: Goal, name: str, anchor: Term, depth: int) -> bool:
        """Whether the term is large enough at the anchor, and grows away from it."""
        start = Goal(substitute(goal.term, symbol(name), anchor), goal.relation, goal.known)
        needed = ">="
        if goal.relation == ">" and implied(Condition(symbol(name) - anchor, "!="), goal.known):
            # The slope of an analytic function of one symbol is zero only at single points, or else everywhere.
            plain = goal.term.free == {name} and is_meromorphic(goal.term)
            needed = ">=" if plain and balls.somewhere_fails(diff(goal.term, name), "==") else ">"
            start = start._replace(relation=">=")
        smooth, rising = by_slope(goal, name, anchor, needed)
        if any(balls.somewhere_fails(*part, 21) for part in (start, *rising)):
            return False
        smooth, rising = ([part for part in parts if not contradictory(part.known)] for parts in (smooth, rising))
        return all(map(self._reached, smooth)) and all(self._reached(part, depth - 1) for part in (start, *rising))


def _subdivided(terms: list[Term], relation: str, known: list[Condition], work: int) -> Proof:
    """Settle each term by subdivision, or else its factors, since one that touches zero defeats the balls."""
    budget = max(_LEAST_BOXES, work // _WORK_PER_BOX)
    for item in terms:
        if not subdivision.holds(item, relation, known, budget):
            tower = Tower(work=work)
            ratio = tower.normal([item])[0]
            factors = [tower.polynomial(tower.ring.factors[k]) for k in tower.split(ratio)[1]] if ratio.top else []
            signed = [side * factor for factor in factors for side in (1, -1)] if len(factors) > 1 else []
            found = [Condition(factor, ">") for factor in signed if subdivision.holds(factor, ">", known, budget)]
            if not _Cases(work).prove([item], relation, [*known, *found], {}):
                return Proof.OPEN_SIGN
    return Proof.SUBDIVISION


def vanishes(item: Term, known: Sequence[Condition] = ()) -> bool:
    return bool(prove([item], "==", known, SIDE_WORK))


def is_identically_zero(item: Term, known: Sequence[Condition] = ()) -> bool:
    """As `vanishes`, for a term that is expected not to: one ball usually spares its expansion."""
    return not balls.somewhere_fails(item, "==", known, 7) and vanishes(item, known)


def implied(condition: Condition, known: Sequence[Condition], work: int = SIDE_WORK) -> bool:
    """Whether the facts imply the condition, the existence of its term included."""
    known = [*known, *unit_interval(condition.over)]
    needed = [*continuity([condition.term]), condition]
    return all(c in known or prove([c.term], c.relation, known, work) for c in needed)


def contradictory(known: Sequence[Condition]) -> bool:
    try:
        return not Signs([], known, {}, SIDE_WORK).feasible
    except TooLarge:
        return False


class _Cases:
    """A proof by cases on the signs of what stands under roots and absolute values."""

    def __init__(self, work: int) -> None:
        self._work, self._left, self._depth = work, _CASES, 0

    def prove(self, terms: list[Term], relation: str, known: list[Condition], chosen: Mapping[Term, int]) -> Proof:
        self._left -= 1
        if self._left < 0:
            return Proof.TOO_LARGE
        tower = Tower(fine=True, signs=chosen, work=self._work)
        ratios = tower.normal(terms)
        if 0 in SIGNS[relation] and not any(ratio.top for ratio in ratios):
            return Proof.CASES if chosen else Proof.REWRITING
        known = list(dict.fromkeys([*known, *tower.requirements]))
        if open_signs := [g.term.args[0] for g in tower.generators.values() if g.kind == "sign"]:
            return self._split(terms, relation, known, chosen, open_signs)
        if relation != "==":
            signs = Signs(terms, known, chosen, self._work)
            return Proof.SIGNS if all(found <= SIGNS[relation] for found in signs.found) else Proof.OPEN_SIGN
        tops = [ratio.top for ratio in ratios if ratio.top]
        if any(_is_not_zero(tower, top) for top in tops):
            return Proof.DOUBTFUL
        return Proof.REDUCTION if all(self._reduced(tower, top, known, chosen) for top in tops) else Proof.OPEN

    def _reduced(self, tower: Tower, top: Poly, known: list[Condition], chosen: Mapping[Term, int]) -> bool:
        """Whether one factor is zero for a reason that the ring does not know."""
        if self._depth >= _DEEPEST_REDUCTION or not tower.entangled or len(top) > _LARGEST_REDUCED:
            return False
        self._depth += 1
        try:
            return any(
                all(self.prove([goal], relation, known, chosen) for goal, relation in goals)
                for factor in (tower.ring.factors[k] for k in tower.ring.factorise(top)[1])
                if len(factor) > 1 and not balls.somewhere_fails(tower.polynomial(factor), "==", known, 4)
                for goals in reductions(tower, factor)
            )
        finally:
            self._depth -= 1

    def _split(
        self, terms: list[Term], relation: str, known: list[Condition], chosen: Mapping[Term, int], factors: list[Term]
    ) -> Proof:
        signs = Signs(factors, known, chosen, self._work)
        if not signs.feasible:
            return Proof.CASES
        fixed = {f: -1 if -1 in s else 1 for f, s in zip(factors, signs.found, strict=True) if not s >= SIGNS["!="]}
        if fixed:
            return self.prove(terms, relation, known, {**chosen, **fixed})
        factor = factors[0]

        def case(sign: int, side: str) -> Proof:
            return self._case(terms, relation, [*known, Condition(sign * factor, side)], {**chosen, factor: sign})

        if not (negative := case(-1, ">")):
            return negative
        if rest := case(1, ">="):
            return rest
        # Where the factor is zero it tells nothing about the signs of its neighbours, so take that case apart.
        positive, solved = case(1, ">"), _zero_of(factor)
        if not positive or solved is None:
            return positive and Proof.OPEN
        return self._case([solved(t) for t in terms], relation, [replace(c, term=solved(c.term)) for c in known], {})

    def _case(self, terms: list[Term], relation: str, known: list[Condition], chosen: Mapping[Term, int]) -> Proof:
        return (
            self.prove(terms, relation, known, chosen) if Signs([], known, chosen, self._work).feasible else Proof.CASES
        )


def _is_not_zero(tower: Tower, top: Poly) -> bool:
    """Whether the polynomial is certainly not zero on any open set. One with branches may be zero on some of them only."""

    def kinds(poly: Poly) -> set[str]:
        return {tower.generators[slot].kind for slot in slots(poly)}

    if kinds(top) <= ({"symbol"} if tower.entangled else _INDEPENDENT):
        return True
    factors = [tower.ring.factors[k] for k in tower.ring.factorise(top)[1]] if len(top) <= _LARGEST_REDUCED else [top]
    return all(
        (len(factor) == 1 or kinds(factor) <= _INDEPENDENT)
        and balls.somewhere_fails(tower.polynomial(factor), "==", (), 7)
        for factor in factors
    )


def _zero_of(factor: Term) -> Substitution | None:
    """The solution of factor = 0 for a symbol in which it is linear with a constant slope."""
    for name in sorted(factor.free):
        slope = diff(factor, name)
        if slope.op == "number" and slope is not ZERO and not any(t.op in ("abs", "sign") for t in postorder([factor])):
            return Substitution({name: -substitute(factor, symbol(name), ZERO) / slope})
    return None


def _pinned(known: Sequence[Condition], work: int) -> Substitution | None:
    """The value of a symbol that the facts leave no room, as x ≥ y and x ≤ y do."""
    if not any(fact.relation in (">=", "==") and fact.term.free for fact in known):
        return None
    return next(filter(None, map(_zero_of, Signs([], known, {}, work).zeros())), None)
