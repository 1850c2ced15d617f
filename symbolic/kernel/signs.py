"""The rules for signs. They work in one ring, where a product has the product of its factors' signs.

A set of signs holds every sign that is taken at the goal's points. It may be too wide, and is never too narrow.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import ctx, fmpq_poly

from ..core import balls
from ..core.conditions import SIGNS, Condition
from ..core.functions import ELEMENTARY, ORDERED, ROOT_AXIOMS, Axiom, U
from ..core.terms import PI, Rational, Term
from .goals import Goal, exists
from .rings.ring import Ratio, Undefined, slots
from .theorem import Ask, Problem, rule

SignSet = frozenset[int]
ANY: SignSet = frozenset({-1, 0, 1})
BOTH, _POSITIVE, _ZERO = SIGNS["!="], SIGNS[">"], SIGNS["=="]
_RELATIONS = {signs: relation for relation, signs in SIGNS.items()}
_LARGEST_HEIGHT = 2000


class Facts:
    """A goal's facts and some terms that exist, as normal forms in one fine ring. All its generators exist."""

    def __init__(self, goal: Goal, terms: Sequence[Term], work: int) -> None:
        self.tower = goal.tower(True, work)
        _, *ratios = self.tower.normal_where_defined([PI, *(fact.term for fact in goal.known), *terms])
        self.ring, self.values = self.tower.ring, ratios[len(goal.known) :]
        self.stated = [(ratio, SIGNS[fact.relation]) for fact, ratio in zip(goal.known, ratios, strict=False) if ratio]

    def signs(self, ask: Ask, ratio: Ratio | None, skipped: int = -1) -> SignSet:
        """The signs of a ratio, from those of its factors. The factor at the position `skipped` is left out."""
        if ratio is None:
            raise Undefined
        if not ratio.top:
            return _ZERO
        constant, powers = self.tower.split(ratio)
        each = [_raised(_or_any(ask(Factor(self, k))), n) for k, n in powers.items() if k != skipped]
        return _product([_sign_of(constant), *each])

    def in_latest(self, position: int) -> tuple[int, list[Ratio]]:
        """A factor's latest generator, and its coefficients in that, lowest power first."""
        slot = slots(poly := self.ring.factors[position])[0]
        return slot, [Ratio(part, {}) for part in self.ring.coefficients(poly, slot)]

    def axioms(self, slot: int) -> tuple[Axiom, ...]:
        kind = self.tower.generators[slot].kind
        if kind in ORDERED:
            return ORDERED[kind].axioms(self.tower.generators[slot].term.args[0])
        return ROOT_AXIOMS if kind == "root" else ELEMENTARY[kind].axioms if kind in ELEMENTARY else ()

    def instance(self, item: Term, argument: Ratio | None) -> Ratio:
        """A part of an axiom, which is a polynomial in π and U, with this value for U."""
        if item is U and argument:
            return argument
        if not item.free:
            return self.tower.of(item)
        args = [self.instance(arg, argument) for arg in item.args]
        if item.op == "pow":
            return self.ring.power(args[0], int(item.exponent))
        return self.ring.add(*args) if item.op == "add" else self.ring.mul(*args)


class Limit(NamedTuple):
    value: Ratio
    strict: bool


@dataclass(frozen=True)
class Contradiction(Problem[bool]):
    """The facts hold nowhere."""

    facts: Facts


@dataclass(frozen=True)
class Factor(Problem[SignSet]):
    """The signs of the ring's factor at this position."""

    facts: Facts
    position: int


@dataclass(frozen=True)
class Bound(Problem[Limit]):
    """A lower bound of a generator, or an upper one if `side` is −1."""

    facts: Facts
    slot: int
    side: int


@rule(Goal)
def signs(goal: Goal, ask: Ask) -> bool:
    """The facts contradict each other, or each term has only signs that the relation allows."""
    facts = Facts(goal, goal.terms, ask.work)
    return ask(Contradiction(facts)) or all(facts.signs(ask, value) <= SIGNS[goal.relation] for value in facts.values)


@rule(Goal)
def found_signs(goal: Goal, ask: Ask, *terms: Term) -> bool | None:
    """The facts contradict each other, or the signs that are found for these terms, which exist, are further facts."""
    if not exists(goal, ask, *terms):
        return False
    facts, found = Facts(goal, terms, ask.work), []
    if ask(Contradiction(facts)):
        return True
    for item, value in zip(terms, facts.values, strict=True):
        own = facts.signs(ask, value)
        if not own >= BOTH:
            side, own = (-item, _product([own, _sign_of(-1)])) if -1 in own else (item, own)
            found.append(Condition(side, _RELATIONS[own or _ZERO]))
    return ask(goal.given(found))


@rule(Contradiction)
def broken_fact(problem: Contradiction, ask: Ask, fact: int) -> bool:
    """A fact's term has none of the signs that the fact allows."""
    ratio, allowed = problem.facts.stated[fact]
    return not problem.facts.signs(ask, ratio) & allowed


@rule(Factor)
def factor_of_fact(factor: Factor, ask: Ask, fact: int) -> SignSet | None:
    """A factor of a fact has only signs that, with the signs of the other factors, let the fact hold."""
    ratio, allowed = factor.facts.stated[fact]
    if not ratio.top or not (n := factor.facts.tower.split(ratio)[1].get(factor.position)):
        return None
    others = factor.facts.signs(ask, ratio, skipped=factor.position)
    return frozenset(s for s in ANY if _product([_raised(frozenset({s}), n), others]) & allowed)


@rule(Factor)
def intersection(factor: Factor, ask: Ask) -> SignSet:
    """The signs lie in each of two sets that hold them."""
    return _or_any(ask(factor)) & _or_any(ask(factor))


@rule(Factor)
def constant(factor: Factor, ask: Ask) -> SignSet | None:
    """A factor without symbols has the sign that a ball around its value has."""
    item = factor.facts.tower.polynomial(factor.facts.ring.factors[factor.position])
    sign = None if item.free else balls.sign(balls.Enclosure([item])({})[0])
    return None if sign is None else frozenset({sign})


@rule(Factor)
def descartes(factor: Factor, ask: Ask, *cuts: Term) -> SignSet | None:
    """Descartes' rule of signs, in the factor's latest generator, on each piece of that generator's range.

    With two bounds, the range is cut at these fractions of the way. With none, it is cut at zero.
    """
    facts, ring = factor.facts, factor.facts.ring
    slot, c = facts.in_latest(factor.position)
    low, high = (ask(Bound(facts, slot, side)) for side in (1, -1))
    points = [] if low or high else [ring.zero]
    if low and high:
        points = [ring.add(low.value, ring.scale(ring.sub(high.value, low.value), cut.value)) for cut in cuts]
    found: SignSet = frozenset()
    for ends in itertools.pairwise([low, *(Limit(point, False) for point in points), high]):
        if (found := found | _on_piece(facts, ask, c, *ends)) >= BOTH:
            return None
    return found


def _on_piece(facts: Facts, ask: Ask, c: list[Ratio], low: Limit | None, high: Limit | None) -> SignSet:
    """Put x = (low + s·high)/(1 + s), or one end ± s. For s > 0 the result has only signs that its coefficients have."""
    ring, start = facts.ring, low or high
    assert start is not None

    def times(poly: list[Ratio], constant: Ratio, slope: Ratio) -> list[Ratio]:
        pairs = zip([*poly, ring.zero], [ring.zero, *poly], strict=True)
        return [ring.add(ring.mul(a, constant), ring.mul(b, slope)) for a, b in pairs]

    slope = high.value if low and high else ring.constant(1 if low else -1)
    result, scale = [c[-1]], [ring.one]
    for coefficient in reversed(c[:-1]):
        scale = times(scale, ring.one, ring.one if low and high else ring.zero)
        result = times(result, start.value, slope)
        result = [ring.add(a, ring.mul(coefficient, b)) for a, b in zip(result, scale, strict=True)]
    each: list[SignSet] = []
    for coefficient in result:
        each.append(facts.signs(ask, coefficient))
        if frozenset().union(*each) >= BOTH:
            return ANY
    inside = frozenset().union(*each) - (_ZERO if any(0 not in own for own in each) else set())
    return inside.union(*[each[0]] * (not start.strict), *[each[-1]] * bool(low and high and not high.strict))


@rule(Factor)
def real_roots(factor: Factor, ask: Ask) -> SignSet | None:
    """A polynomial in one generator keeps its sign if each real root lies below or above a rational bound of that."""
    slot, c = factor.facts.in_latest(factor.position)
    limits = [ask(Bound(factor.facts, slot, side)) for side in (1, -1)]
    if not all(own.top.is_constant() and not own.bottom for own in (*c, *(end.value for end in limits if end))):
        return None
    low, high = (end.value.top.leading_coefficient() if end else None for end in limits)
    poly = fmpq_poly([part.top.leading_coefficient() for part in c])
    if poly.numer().height_bits() > _LARGEST_HEIGHT:
        return None
    with ctx.workprec(balls.PRECISION):
        roots = [(root.real, count) for root, count in poly.complex_roots() if root.imag == 0]
        rest = [(root, count) for root, count in roots if low is None or not root < low]
        if not all(high is not None and root > high for root, _ in rest):
            return None
    return _sign_of(poly.leading_coefficient() * (-1) ** sum(count for _, count in rest))


@rule(Factor)
def discriminant(factor: Factor, ask: Ask) -> SignSet | None:
    """If b² ≤ 4ac, then ax² + bx + c has the sign of a or c, or is zero. If a ≠ 0 and b² < 4ac, it has the sign of a."""
    facts, ring, (_, parts) = factor.facts, factor.facts.ring, factor.facts.in_latest(factor.position)
    if len(parts) != 3:
        return None
    c, b, a = parts
    if 1 in (excess := facts.signs(ask, ring.sub(ring.mul(b, b), ring.scale(ring.mul(a, c), 4)))):
        return None
    leading = facts.signs(ask, a)
    return leading | (excess & _ZERO) if 0 not in leading else leading | facts.signs(ask, c) | _ZERO


@rule(Factor)
def larger_square(factor: Factor, ask: Ask) -> SignSet | None:
    """a + bx has the sign of the part whose square is not the smaller, or is zero where the squares are equal."""
    facts, ring, (slot, parts) = factor.facts, factor.facts.ring, factor.facts.in_latest(factor.position)
    if len(parts) != 2:
        return None
    a, part = parts[0], ring.mul(parts[1], Ratio(ring.gens[slot], {}))
    excess = facts.signs(ask, ring.sub(ring.mul(part, part), ring.mul(a, a)))
    return None if excess >= BOTH else facts.signs(ask, part if 1 in excess else a) | (excess & _ZERO)


@rule(Bound)
def linear_factor(bound: Bound, ask: Ask, fact: int, which: int) -> Limit | None:
    """A factor of a fact, if it is the generator times a number plus earlier ones, bounds the generator by its sign."""
    facts = bound.facts
    position = [*facts.tower.split(facts.stated[fact][0])[1]][which]
    slot, c = facts.in_latest(position)
    if slot != bound.slot or len(c) != 2 or not c[1].top.is_constant():
        return None
    slope = c[1].top.leading_coefficient()
    own = _product([_or_any(ask(Factor(facts, position))), _sign_of(slope)])
    return _limit(bound, Ratio(-c[0].top / slope, {}), own)


@rule(Bound)
def axiom(bound: Bound, ask: Ask, kind: str, which: int) -> Limit | None:
    """One of the axioms on the size of the generator's function, from the table of functions."""
    facts, generator = bound.facts, bound.facts.tower.generators[bound.slot]
    if generator.kind != kind:
        return None
    law, u = facts.axioms(bound.slot)[which], generator.argument
    own = facts.signs(ask, facts.instance(law.like, u)) | (_ZERO if law.weak else set())
    low, high = law.within if law.within and -bound.side not in own else (None, None)
    for room in filter(None, (low and U - low, high and high - U)):
        if -1 in (inside := facts.signs(ask, facts.instance(room, u))):
            return None
        own |= inside & _ZERO
    return _limit(bound, facts.instance(law.value, u), own)


def _limit(bound: Bound, value: Ratio, difference: SignSet) -> Limit | None:
    """From the signs of the generator minus the value."""
    return None if -bound.side in difference else Limit(value, 0 not in difference)


def _or_any(found: SignSet | None) -> SignSet:
    return ANY if found is None else found


def _sign_of(value: Rational) -> SignSet:
    return frozenset({1 if value > 0 else -1})


def _raised(own: SignSet, exponent: int) -> SignSet:
    return frozenset(s ** abs(exponent) for s in own if s or exponent > 0)


def _product(sets: Iterable[SignSet]) -> SignSet:
    result = _POSITIVE
    for own in sets:
        result = frozenset(a * b for a in result for b in own)
    return result
