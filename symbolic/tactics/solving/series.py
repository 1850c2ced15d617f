"""The search for the value of a sum: the rows of the table that make up its term, or a sum that telescopes."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence

from ...algebra.factors import factors, lowest_terms
from ...core import balls
from ...core.conditions import Closed, Condition, Role, continuity
from ...core.derivatives import diff, line
from ...core.expansion import Monomial, canonical, expand, product
from ...core.functions import natural, sqrt
from ...core.terms import (
    HALF,
    MINUS_ONE,
    ONE,
    ZERO,
    NoClosedForm,
    Substitution,
    Term,
    TooLarge,
    mul,
    postorder,
    substitute,
)
from ...kernel import summation
from ...kernel.rings.ring import Undefined
from ...kernel.rings.tower import Tower
from ...kernel.summation import HIGHEST, Entry, Series
from ...kernel.summation.powers import by_ratio, with_exponentials, without_powers_in_logs
from ...kernel.summation.tables import BINOMIAL_THEOREM, SERIES, A, J, Row
from ...kernel.theorem import Prover, Theorem, apply
from ..prove import SIDE_WORK, implied

_GAMMAS = ("gamma", "rgamma")
_LONGEST_SHIFT = 4


def summed(problem: Series, aside: Prover, domain: Sequence[Condition]) -> Theorem[Closed] | None:
    """The sum's value, with as few assumptions as will do. `aside` answers goals and limits; `domain` only guides the choice."""
    bases, starts = _bases(problem), _starts(problem)
    certain = [own for own in bases if implied(Condition(own, ">"), [*domain, *problem.known])]
    choices = [[], starts, [*certain, *starts], [*bases, *starts]]
    for positive in dict.fromkeys(tuple(dict.fromkeys(own)) for own in choices):
        with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
            groups, _ = by_ratio(without_powers_in_logs(problem.term, positive), problem.index, problem.last)
            entries = [own for k, (u, _, rest) in enumerate(groups) for own in _entries(problem, k, u, rest)]
            found = apply(summation.standard_series, problem, aside, positive, *entries)
            if found and not _never_valid(found.result):
                return found
    if problem.last:
        return None
    for positive in dict.fromkeys([(*certain,), (*certain, *starts)]):
        for partial in _partial_sums(problem, with_exponentials(problem.term, positive)):
            with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
                found = apply(summation.telescoping, problem, aside, positive, partial)
                if found and not any(c.term.op == "number" for c in found.result.conditions):
                    return found
        if found := apply(summation.series_term, problem, aside, positive):
            return found
    return None


def _never_valid(found: Closed) -> bool:
    constant = [c for c in found.conditions if not c.term.free and c.role is not Role.EXISTS]
    return balls.Conditions(constant).broken({})


def _bases(problem: Series) -> list[Term]:
    found = (own.args[1] for own in postorder([problem.term]) if own.op == "power")
    return [own for own in dict.fromkeys(found) if own.free and problem.index.name not in own.free]


def _starts(problem: Series) -> list[Term]:
    """Of the conditions' factors, the constant ones and the first values of lines, which then keep their sign if positive."""
    j, found = problem.index, []
    for condition in (*problem.conditions, *continuity([problem.term])):
        item = condition.term.args[0] if condition.term.op in _GAMMAS else condition.term
        with contextlib.suppress(TooLarge, Undefined):
            for own in factors(item) if j.name in item.free else ():
                slope, offset = (canonical(part) for part in line(own, j.name) or (ZERO, ZERO))
                if slope is not ZERO and offset.free and not slope.free:
                    found.append(canonical(offset / slope))
                elif item is condition.term and condition.relation == ">" and own.free and j.name not in own.free:
                    found.append(own)
    return found


def _entries(problem: Series, group: int, u: Term, rest: Term) -> list[Entry]:
    """The rows of the table that make up one group: as a whole, or else product by product."""
    j = problem.index
    if found := _with_gammas(problem, group, u, rest):
        return [found]
    parts = [weight * product(monomial) for monomial, weight in expand(rest, [j.name]).items()]
    special = [own for own in parts if _gamma_arguments(own, j)]
    entries = [_with_gammas(problem, group, u, own) for own in special]
    if None in entries or problem.last:
        raise NoClosedForm
    return [*filter(None, entries), *_fractions(group, u, sum((own for own in parts if own not in special), ZERO), j)]


def _gamma_arguments(item: Term, j: Term) -> list[Term]:
    return [own.args[0] for own in postorder([item]) if own.op in _GAMMAS and j.name in own.free]


def _polynomial(item: Term, j: Term) -> tuple[Term, ...] | None:
    """The coefficients, lowest first, if the term's normal form is a polynomial in j."""
    tower = Tower(work=SIDE_WORK)
    parts = expand(tower.expanded(tower.normal([item])[0]), [j.name])
    degrees: dict[Monomial, int] = {((j, k),) if k else (): k for k in range(HIGHEST - 1)}
    found = {degrees.get(monomial, -1): lowest_terms(weight) for monomial, weight in parts.items()}
    return None if -1 in found else tuple(found.get(k, ZERO) for k in range(max(found, default=0) + 1))


def _parameter(row: Row, u: Term) -> Term | None:
    """W, for which the row's ratio is u."""
    if row.power == 1:
        return u
    square = factors(canonical(u if row.ratio.op == "pow" else -u))
    if any(own.op == "number" and own.value < 0 for own in square):
        return None
    return mul(*(own ** (n // 2) * (sqrt(own) if n % 2 else ONE) for own, n in square.items()))


def _with_gammas(problem: Series, group: int, u: Term, rest: Term) -> Entry | None:
    j = problem.index
    if not (arguments := _gamma_arguments(rest, j)):
        return None
    offsets = [canonical(substitute(own, j, ZERO)) for own in arguments]
    rows = {"binomial theorem": BINOMIAL_THEOREM} if problem.last else SERIES
    late = [count for own in offsets if (count := natural(own - 1)) and count < HIGHEST]
    for shift in [0] if problem.last else dict.fromkeys([0, *late, *range(_LONGEST_SHIFT)]):
        for name, row in rows.items():
            if not _gamma_arguments(row.coefficient, J) or not (w := _parameter(row, u)):
                continue
            near = [canonical(own + k) for own in offsets for k in (-shift, shift - 1, -shift - 1)]
            values = near if A.name in row.coefficient.free else [ZERO]
            for a in [problem.last] if problem.last else dict.fromkeys(values):
                coefficient = Substitution({J.name: j + shift, A.name: a})(row.coefficient)
                if weights := _polynomial(rest / coefficient, j):
                    return group, name, w, a, 0, shift, weights
    return None


def _fractions(group: int, u: Term, rest: Term, j: Term) -> Iterator[Entry]:
    """The rows of the table that make up a rational function, by its partial fractions."""
    polynomial = rest
    for factor, n in factors(rest).items():
        if n < 0 and j.name in factor.free:
            if not (straight := line(factor, j.name)) or -n >= HIGHEST:
                raise NoClosedForm
            a = lowest_terms(straight[1] / straight[0])
            smooth = lowest_terms(rest * (j + a) ** -n)
            for k in range(-n):
                weight = lowest_terms(substitute(smooth, j, -a) / math.factorial(k))
                polynomial, smooth = polynomial - weight * (j + a) ** (n + k), diff(smooth, j.name)
                if weight is not ZERO:
                    yield _pole(group, u, a, -n - k - 1, weight)
    if not (weights := _polynomial(polynomial, j)):
        raise NoClosedForm
    if weights != (ZERO,):
        yield group, "geometric", u, ZERO, 0, 0, weights


def _pole(group: int, u: Term, a: Term, order: int, weight: Term) -> Entry:
    """The row of the table for weight·uʲ/(j + a)^(order + 1)."""
    if u in (ONE, MINUS_ONE):
        scale = (-1 if order % 2 else 1) * math.factorial(order)
        return group, "hurwitz" if u is ONE else "alternating", ZERO, a, order, 0, (weight / scale,)
    for name, first, scale in (("logarithm", ONE, 1), ("atanh", HALF, 2), ("atan", HALF, 2)):
        if not order and (shift := natural(a - first)) is not None and (w := _parameter(SERIES[name], u)):
            return group, name, w, ZERO, 0, shift, (weight * scale,)
    raise NoClosedForm


def _partial_sums(problem: Series, item: Term) -> list[Term]:
    """Guesses at F, for a term that is written as F(j + 1) − F(j)."""
    j, pairs = problem.index, expand(item, [problem.index.name]).items()
    parts = item.args if item.op == "add" else [weight * product(own) for own, weight in pairs]
    known = [Condition(j, ">=")]
    gaps = {-own: substitute(-own, j, j + 1) + own - item for own in parts if len(parts) > 1}
    return [own for own, gap in gaps.items() if not balls.somewhere_fails(gap, "==", known, 3)][:2]
