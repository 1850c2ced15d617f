"""The rules for facts that are equalities: elimination, and membership of the ideal that they generate."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from flint import fmpq_mpoly_ctx, fmpz_mpoly_ctx, fmpz_mpoly_vec

from ..core.conditions import continuity
from ..core.terms import Substitution, Term, replaced, symbol
from .goals import Goal, exists, has_no_sign
from .rings.ring import Poly, Ratio, slots
from .theorem import Ask, rule

_BASIS_LIMITS = (128, 300, 400)  # polynomials, terms of each, and bits of a coefficient


class Equalities:
    """The numerators of a goal's equalities, by the position of the fact, in one ring with some terms that exist.

    Each row is zero at the goal's points, and stays so under `eliminate` if the factors that it returns are not.
    """

    def __init__(self, goal: Goal, terms: Sequence[Term], fine: bool, work: int) -> None:
        zeros = {k: fact.term for k, fact in enumerate(goal.known) if fact.relation == "=="}
        self.tower = goal.tower(fine, work)
        ratios = self.tower.normal([*zeros.values(), *terms])
        self.ring, self.values = self.tower.ring, ratios[len(zeros) :]
        self.rows = {k: ratio.top for k, ratio in zip(zeros, ratios, strict=False)}
        self.slots = {k: set(slots(row)) for k, row in self.rows.items()}
        self.divisors = {k for ratio in ratios for k in ratio.bottom}
        self.symbols = {g.term.name: slot for slot, g in self.tower.generators.items() if g.kind == "symbol"}

    def eliminate(self, position: int, name: str) -> list[Poly] | None:
        """Remove the symbol from the other rows, if this one is linear in it. Returns the factors of its slope."""
        ring, slot = self.ring, self.symbols[name]
        if len(parts := ring.coefficients(self.rows[position], slot)) != 2:
            return None
        unit, powers = ring.factorise(parts[1])
        offset, slope, factors = parts[0] / unit, parts[1] / unit, [ring.factors[k] for k in powers]
        for k in [k for k, used in self.slots.items() if slot in used and k != position]:
            *lower, row = ring.coefficients(self.rows[k], slot)
            scale = ring.one.top
            for coefficient in reversed(lower):
                scale = ring.times(scale, slope)
                row = ring.times(coefficient, scale) - ring.times(row, offset)
            self.rows[k] = ring.cancel(Ratio(row, {f: n * len(lower) for f, n in powers.items()})).top
            self.slots[k] = set(slots(self.rows[k]))
        return factors

    def solution(self, position: int, name: str) -> Term | None:
        """The symbol's value wherever that exists, if the row is linear in it."""
        if len(parts := self.ring.coefficients(self.rows[position], self.symbols[name])) != 2:
            return None
        unit, powers = self.ring.factorise(parts[1])
        return self.tower.expanded(Ratio(-parts[0] / unit, powers))

    def ideal(self, nonzero: Sequence[Poly] = ()) -> Ideal:
        """Of the rows and the ring's relations, at the points where these polynomials are not zero."""
        relations = [*(relation.poly for relation in self.ring.relations.values()), *self.ring.deferred]
        return Ideal(len(self.ring.gens), [*self.rows.values(), *relations], nonzero)


class Ideal:
    """Polynomials that are all zero, in the order by degree. Each one that is not zero has a new variable for its inverse."""

    def __init__(self, size: int, zeros: Iterable[Poly], nonzero: Sequence[Poly]) -> None:
        self._context = fmpq_mpoly_ctx.get(("g", size + len(nonzero)), "degrevlex")
        inverses = [self._context.gen(size + k) * self._own(poly) - 1 for k, poly in enumerate(nonzero)]
        self.basis = [poly for poly in (*map(self._own, zeros), *inverses) if poly]

    def _own(self, poly: Poly) -> Poly:
        return poly.project_to_context(self._context)

    def complete(self) -> Ideal:
        """Add S-polynomials by Buchberger's algorithm, up to the limits. They lie in the ideal wherever it stops."""
        if 1 < len(self.basis) < _BASIS_LIMITS[0]:
            whole = fmpz_mpoly_ctx.get(self._context.names(), "degrevlex")
            scaled = [poly * math.lcm(*(int(c.q) for c in poly.coeffs())) for poly in self.basis]
            given = fmpz_mpoly_vec([whole.from_dict({m: c.p for m, c in poly.terms()}) for poly in scaled], whole)
            found, _ = given.buchberger_naive(limits=_BASIS_LIMITS)
            self.basis = [self._context.from_dict(found[k].to_dict()) for k in range(len(found))]
        return self

    def remainder(self, poly: Poly) -> Poly:
        """What is left after division by the basis. It has the same value wherever the basis is zero."""
        rest, before = self._own(poly), None
        while rest and (before is None or rest != before):
            before = rest
            for divisor in self.basis:
                rest %= divisor
        return rest


@rule(Goal)
def existence(goal: Goal, ask: Ask) -> bool | None:
    """The conditions under which the goal's terms exist are facts."""
    return ask(goal.given(continuity(goal.everything)))


@rule(Goal)
def elimination(goal: Goal, ask: Ask, *pivots: tuple[int, str]) -> bool | None:
    """Gauss–Jordan elimination. Each pivot is an equality, and a symbol in which it is linear by then.

    No factor of its slope may be zero. The symbols are then replaced by their values.
    """
    system, factors = Equalities(goal, [], False, ask.work), list[Term]()
    for position, name in pivots:
        if position not in system.rows or name not in system.symbols:
            return False
        if (found := system.eliminate(position, name)) is None:
            return False
        factors += [1 / system.tower.polynomial(factor) for factor in found]
    values = {name: system.solution(position, name) or symbol(name) for position, name in pivots}
    brought = [*factors, *values.values()]
    return all(map(has_no_sign, brought)) and exists(goal, ask, *brought) and ask(goal.rewritten(Substitution(values)))


@rule(Goal)
def equal_parts(goal: Goal, ask: Ask, parts: tuple[Term, ...], others: tuple[Term, ...]) -> bool | None:
    """Parts of the terms may be replaced by terms that exist and equal them."""
    changes = dict(zip(parts, others, strict=True))
    return (
        exists(goal, ask, *parts, *others)
        and ask(goal.about("==", *(part - other for part, other in changes.items())))
        and ask(goal.about(goal.relation, *(replaced(item, changes) for item in goal.terms)))
    )


@rule(Goal)
def ideal_membership(goal: Goal, ask: Ask, fine: bool) -> bool:
    """A term is zero if its numerator lies in the ideal of the equalities' numerators and the ring's relations.

    It is also zero if that ideal holds 1 once the numerator, the denominators and the strict facts have inverses.
    """
    strict = [fact.term for fact in goal.known if fact.relation in (">", "!=")]
    system = Equalities(goal, [*goal.terms, *strict], fine, ask.work)
    ideal, count = system.ideal(), len(goal.terms)
    left = [ratio.top for ratio in system.values[:count] if ideal.remainder(ratio.top)]
    if left:
        left = [*filter(ideal.complete().remainder, left)]
    nonzero = [*(system.ring.factors[k] for k in sorted(system.divisors)), *(r.top for r in system.values[count:])]
    return goal.relation in ("==", ">=") and not any(
        system.ideal([top, *nonzero]).complete().remainder(system.ring.one.top) for top in left
    )
