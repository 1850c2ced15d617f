"""The rules for infinite sums, and for finite ones with binomial coefficients."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...core.conditions import Closed, Condition, Role, continuity, distinct, formula_conditions
from ...core.derivatives import diff
from ...core.functions import whole_power
from ...core.integrals import Sense, integral, separated
from ...core.terms import ONE, ZERO, Substitution, Term, add, array, postorder, substitute
from ..goals import Goal, follows
from ..limits import Limits
from ..theorem import Ask, Problem, rule
from .powers import by_ratio, with_exponentials, without_powers_in_logs
from .tables import BINOMIAL_THEOREM, SERIES, A, J, V, W

Entry = tuple[int, str, Term, Term, int, int, tuple[Term, ...]]
"""A group of the summand, a row of the table, its two parameters, derivatives by the second, a shift, and a polynomial."""
HIGHEST = 16
_DIVERGES = "The sum diverges there."
_NO_MEAN = "The expectation does not exist there: the sum of its absolute values diverges."


@dataclass(frozen=True)
class Series(Problem[Closed]):
    """The sum over the index from 0 to the whole number `last`, or without end. It may have to converge `absolute`ly.

    `conditions` are those of the term, and `known` are facts on the other symbols. Each rule takes some terms to be
    `positive`, which is a condition of its result.
    """

    term: Term
    index: Term
    last: Term | None
    absolute: bool
    conditions: tuple[Condition, ...]
    known: tuple[Condition, ...]

    def allows(self, terms: Iterable[Term], moving: bool = False) -> bool:
        """Whether the terms hold only the problem's symbols, and its index only if they may be `moving`."""
        names = self.term.free.union((self.last or ZERO).free, *(c.term.free for c in self.conditions))
        return all(item.free <= (names | self.index.free if moving else names - self.index.free) for item in terms)

    @property
    def why(self) -> str:
        return _NO_MEAN if self.absolute else _DIVERGES

    def inside(self, ask: Ask, positive: Sequence[Term]) -> tuple[Condition, ...] | None:
        """The facts at any index, if the term exists at each."""
        ends = [self.index, *([self.last - self.index] if self.last else [])]
        given = (c for c in self.conditions if c.role is Role.GIVEN and not c.over)
        known = distinct([*self.known, *_assumed(positive), *(Condition(end, ">=") for end in ends), *given])
        needed = distinct([*(c for c in self.conditions if c.role is not Role.GIVEN), *continuity([self.term])])
        moving = (
            replace(c, term=with_exponentials(c.term, positive)) for c in needed if self.index.name in c.term.free
        )
        return known if self.allows(positive) and all(follows(ask, c, known) for c in moving) else None

    def test(self, item: Term, op: str = "converges") -> Term:
        sense = Sense.ABSOLUTE_SUM if self.absolute else Sense.SUM
        return integral(item, self.index, ZERO, None, sense, op)


def _assumed(positive: Sequence[Term], relation: str = ">") -> tuple[Condition, ...]:
    return distinct([*continuity(positive, Role.VALID), *(Condition(own, relation, Role.VALID) for own in positive)])


@rule(Series)
def standard_series(problem: Series, ask: Ask, positive: tuple[Term, ...], *entries: Entry) -> Closed | None:
    """A sum of polynomial multiples of the terms of series from the table, which may start some terms late.

    A factor j is z·d/dz of the series' value.
    """
    if (known := problem.inside(ask, positive)) is None:
        return None
    j, last = problem.index, problem.last
    groups, needed = by_ratio(without_powers_in_logs(problem.term, positive), j, last)
    if last:
        needed += _assumed([last], ">=")
    gaps, zeros, values, rooms = [rest for _, _, rest in groups], list[Term](), [], list[Term]()
    residues = ZERO
    for group, name, w, a, order, shift, weights in entries:
        row, (u, v, _) = BINOMIAL_THEOREM if last else SERIES[name], groups[group]
        fixed = not row.ratio.free
        if not problem.allows([w, a, *weights]) or not {order, shift, len(weights)} <= {*range(HIGHEST)}:
            return None
        if (order and not fixed) or (fixed and len(weights) > 1) or (shift and (last or fixed)):
            return None
        if name == "alternating" and problem.absolute and not order:
            return None
        coefficient, value = row.coefficient, row.value
        for _ in range(order):
            coefficient, value = diff(coefficient, A.name), diff(value, A.name)
        first = (substitute(coefficient, J, ZERO + k) * row.ratio**k for k in range(shift))
        value = (value - add(*first)) / row.ratio**shift
        put = Substitution({W.name: w, A.name: last or a, V.name: v, J.name: j + shift})
        for degree, weight in enumerate(weights):
            value = diff(value, W.name) * W / row.power if degree else value
            values.append(weight * put(value))
            gaps[group] -= weight * j**degree * put(coefficient)
        residues += add(*weights) * (name == "hurwitz" and not order)
        zeros.append(u - put(row.ratio))
        rooms += map(put, row.positive)
        needed += continuity([w, a, *weights], Role.VALID)
    # Such a sum diverges outside the disc, if its term is the same there.
    sharp = [own[1] for own in entries] == ["geometric"] and any(c.op == "number" and c.value for c in entries[0][-1])
    if not ask(Goal((*gaps, *zeros, residues), "==", distinct([*known, *needed, *_assumed([] if sharp else rooms)]))):
        return None
    converging = [replace(c, why=problem.why, converges=problem.test(problem.term)) for c in _assumed(rooms)]
    if sharp:
        converging = [replace(c, role=Role.EXISTS) if c.term in rooms else c for c in converging]
    conditions = [*_assumed(positive), *needed, *converging, *formula_conditions(values)]
    return Closed(array(add(*values)), distinct(conditions))


@rule(Series)
def telescoping(problem: Series, ask: Ask, positive: tuple[Term, ...], partial: Term) -> Closed | None:
    """If each term is F(j + 1) − F(j), the sum is the limit of F less F(0). That says nothing of absolute convergence."""
    j, known = problem.index, problem.inside(ask, positive)
    if known is None or problem.last or problem.absolute or not problem.allows([partial], moving=True):
        return None
    gap = substitute(partial, j, j + 1) - partial - with_exponentials(problem.term, positive)
    if not all(follows(ask, c, known) for c in continuity([partial])) or not ask(Goal((gap,), "==", known)):
        return None
    if not (limit := ask(Limits((partial,), _assumed(positive), j, None, 1))):
        return None
    ours = (replace(c, role=Role.VALID) for c in limit.conditions)
    return Closed(array(limit.value.item() - substitute(partial, j, ZERO)), distinct([*_assumed(positive), *ours]))


@rule(Series)
def series_term(problem: Series, ask: Ask, positive: tuple[Term, ...]) -> Closed | None:
    """An infinite sum is its own term, which exists where it converges. One of unspecified functions is taken apart."""
    if problem.last or problem.inside(ask, positive) is None:
        return None
    j, whole, needed = problem.index, with_exponentials(problem.term, positive), list[Condition]()
    parts = {whole: ONE}
    if _is_unspecified(whole):
        groups, needed = by_ratio(problem.term, j, None)
        parts = separated(add(*(whole_power(j, u) * rest for u, _, rest in groups)), j)
    values = []
    for part, weight in parts.items():
        known = None if part is whole or _is_unspecified(part) else ask(replace(problem, term=part, conditions=()))
        values.append(weight * (known.value.item() if known else problem.test(part, "integral")))
        needed += [replace(c, role=Role.VALID) for c in known.conditions] if known else []
    return Closed(
        array(add(*values)), (*_assumed(positive), *needed, Condition(problem.test(whole), ">", why=problem.why))
    )


def _is_unspecified(item: Term) -> bool:
    return any(own.op == "function" for own in postorder([item]))
