"""The search for the signs of a ring's factors.

A fact tells the signs of its factors, and a factor that is linear in its latest generator bounds that generator. Other
polynomials are expanded between such bounds, one generator at a time, and their coefficients inspected.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction

from ..core.terms import Term, term
from ..kernel import signs as rules
from ..kernel.goals import Goal
from ..kernel.rings.ring import slots
from ..kernel.signs import ANY, Bound, Contradiction, Factor, Facts, Limit, SignSet
from ..kernel.theorem import Problem, Prover, Theorem, apply

_STEPS, _HIGHEST_DEGREE, _MOST_TERMS, _BOUNDS = 1500, 40, 500, 2
_CUTS = [[term(Fraction(k, n)) for k in range(1, n)] for n in (2, 8)]


def sign_prover(then: Prover = lambda _: None) -> Prover:
    """A prover for the premises of the rules `signs` and `found_signs`. It hands goals on."""
    searches: list[SignSearch] = []

    def answer(problem: Problem[object]) -> Theorem[object] | None:
        if isinstance(problem, Contradiction):
            searches.append(SignSearch(problem.facts))
            return searches[-1].contradiction
        return searches[-1].signs_of(problem) if isinstance(problem, Factor) else then(problem)

    return answer


def forced_zeros(goal: Goal, work: int) -> list[Term]:
    """The factors that the facts leave no room but to be zero, as x ≥ y and x ≤ y do."""
    facts = Facts(goal, [], work)
    search = SignSearch(facts)
    known = {} if search.contradiction else search.known
    return [facts.tower.polynomial(facts.ring.factors[k]) for k, found in known.items() if found.result == {0}]


class SignSearch:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._ring, self._steps = facts, facts.ring, _STEPS
        self.known: dict[int, Theorem[SignSet]] = {}
        """What the facts say of their own factors."""
        self._found: dict[int, Theorem[SignSet] | None] = {}
        self._bounds: dict[tuple[int, int], list[Theorem[Limit]]] = {}
        self.contradiction = next(filter(None, map(self._learn, [*range(len(facts.stated))] * 2)), None)

    def signs_of(self, factor: Factor) -> Theorem[SignSet] | None:
        self._steps = _STEPS
        return self._factor(factor)

    def _learn(self, fact: int) -> Theorem[bool] | None:
        """Take in a fact, or show that it cannot hold."""
        self._steps, ratio = _STEPS // 10, self._facts.stated[fact][0]
        for which, position in enumerate(self._facts.tower.split(ratio)[1] if ratio.top else ()):
            factor = Factor(self._facts, position)
            old = self._factor(factor)
            if (new := _narrowed(old, apply(rules.factor_of_fact, factor, self._factor, fact))) and new is not old:
                self.known[position], self._found = new, {}
                slot = slots(self._ring.factors[position])[0]
                for side in (1, -1):
                    if bound := apply(
                        rules.linear_factor, Bound(self._facts, slot, side), _answering(new), fact, which
                    ):
                        self._bounds.setdefault((slot, side), []).insert(0, bound)
        return apply(rules.broken_fact, Contradiction(self._facts), self._factor, fact)

    def _factor(self, factor: Factor) -> Theorem[SignSet] | None:
        k = factor.position
        if k in self._found:
            return self._found[k]
        best = self._found[k] = self.known.get(k)
        for estimate in self._estimates(factor) if len(_signs(best)) > 1 else ():
            best = _narrowed(best, estimate)
            if len(_signs(best)) <= 1 or self._steps < 0:
                break
        self._found[k] = best
        if self._steps < 0:
            del self._found[k]
        return best

    def _estimates(self, factor: Factor) -> Iterator[Theorem[SignSet] | None]:
        poly = self._ring.factors[factor.position]
        self._steps -= 1 + len(poly) // 16
        used = slots(poly)
        if self._steps < 0 or len(poly) > _MOST_TERMS:
            return
        if not any(self._facts.tower.generators[slot].term.free for slot in used):
            yield apply(rules.constant, factor, self._factor)
            return
        if (degree := poly.degrees()[used[0]]) >= _HIGHEST_DEGREE:
            return

        def between(low: Theorem[Limit] | None, high: Theorem[Limit] | None) -> Prover:
            return lambda asked: self._factor(asked) if isinstance(asked, Factor) else low if asked.side > 0 else high

        lows, highs = (self._bounds_of(Bound(self._facts, used[0], side)) for side in (1, -1))
        if len(used) == 1 and degree > 1:
            yield apply(rules.real_roots, factor, between(_tightest(lows, 1), _tightest(highs, -1)))
        for low, high in itertools.product([*lows, None], [*highs, None]):
            yield apply(rules.descartes, factor, between(low, high))
        if degree == 2:
            yield apply(rules.discriminant, factor, self._factor)
        relation = self._ring.relations.get(used[0])
        if degree == 1 and len(poly) > 1 and relation and relation.degree == 2:
            yield apply(rules.larger_square, factor, self._factor)
        for low, high, cuts in itertools.product(lows, highs, _CUTS):
            yield apply(rules.descartes, factor, between(low, high), *cuts)

    def _bounds_of(self, bound: Bound) -> list[Theorem[Limit]]:
        """Bounds of a generator, in earlier generators: from the latest facts, and from its function's axioms."""
        kind, axioms = self._facts.tower.generators[bound.slot].kind, self._facts.axioms(bound.slot)
        found = (apply(rules.axiom, bound, self._factor, kind, which) for which in range(len(axioms)))
        return [*self._bounds.get((bound.slot, bound.side), [])[:_BOUNDS], *filter(None, found)]


def _signs(found: Theorem[SignSet] | None) -> SignSet:
    return found.result if found else ANY


def _answering(*answers: Theorem[SignSet]) -> Prover:
    pending = iter(answers)
    return lambda _: next(pending)


def _narrowed(old: Theorem[SignSet] | None, new: Theorem[SignSet] | None) -> Theorem[SignSet] | None:
    """What the two say together, in as few steps as will do."""
    if not new or _signs(old) <= new.result:
        return old
    return new if not old or new.result <= old.result else apply(rules.intersection, old.problem, _answering(old, new))


def _tightest(bounds: list[Theorem[Limit]], side: int) -> Theorem[Limit] | None:
    rational = [b for b in bounds if b.result.value.top.is_constant() and not b.result.value.bottom]
    return max(rational, key=lambda bound: side * bound.result.value.top.leading_coefficient(), default=None)
