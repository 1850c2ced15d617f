"""Inequalities by sums of squares. A numeric solver finds the squares, and the kernel checks an identity."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence

from flint import fmpq
from numpy.linalg import LinAlgError

from ...core.conditions import Condition, related
from ...core.terms import Term, TooLarge, add, mul, postorder
from ...kernel import equalities, goals
from ...kernel.goals import Goal
from ...kernel.rings.generators import fraction
from ...kernel.rings.ring import Poly, Undefined
from ...kernel.theorem import apply
from ..combinators import Proof, Tactic, continuing, keeping, termwise, without_equalities
from ..equalities import has_equalities
from ..inequalities import absolute_values, on_either_side
from .bases import blocks
from .domain import Domain, permuted
from .gram import Budget, Square, squares
from .polynomials import PolynomialGoal
from .radicals import by_powers

_BUDGET, _LARGEST, _MOST_KINKS, _HIGHEST_MULTIPLIER, _SHORT_BASE = 2_000_000_000, 600, 3, 4, 10


class Squares:
    """A tactic with one budget for all the programs that it solves. `plain` proves the side conditions."""

    def __init__(self, plain: Tactic) -> None:
        self._budget, self._plain = Budget(_BUDGET), plain

    def __call__(self, goal: Goal) -> Proof:
        if goal.relation not in (">=", ">") or len(postorder(goal.terms)) > _LARGEST:
            return None
        return termwise(
            goal, lambda own: keeping(own, {*related(own.terms, own.known)}.__contains__, self._plainly_or_by_squares)
        )

    def _aside(self, goal: Goal) -> Proof:
        """By a fact that states it, without the equalities, or with all the facts."""
        stated = any(fact.term in goal.terms for fact in goal.known)

        def in_a_symbol(own: Goal) -> Proof:
            return apply(goals.generalisation, own, self._plain, *own.terms)

        return (
            (keeping(goal, lambda fact: fact.term in goal.terms, in_a_symbol) if stated else None)
            or without_equalities(self._plain)(goal)
            or (self._plain(goal) if has_equalities(goal) else None)
        )

    def _prove(self, goal: Goal) -> Proof:
        with contextlib.suppress(TooLarge, Undefined, LinAlgError):
            if 0 < len(kinks := absolute_values(goal.terms[0])) <= _MOST_KINKS:
                return on_either_side(goal, kinks[0], self._plainly_or_by_squares, self._aside)
            return by_powers(goal, self._plainly_or_by_squares, self._aside) or self._by_program(goal)
        return None

    def _plainly_or_by_squares(self, goal: Goal) -> Proof:
        return without_equalities(self._plain)(goal) or self._prove(goal)

    def _by_program(self, goal: Goal) -> Proof:
        @functools.cache
        def sign(asked: Goal) -> Proof:
            (item,) = asked.terms
            is_smaller = item.op in ("add", "mul") and len(postorder([item])) < len(postorder(goal.terms))
            return self._aside(asked) or (self._prove(asked) if is_smaller and asked.relation == ">=" else None)

        polynomials = PolynomialGoal(goal, lambda item: bool(sign(goal.about(">=", item))))
        domain = Domain(polynomials.target, [own.poly for own in polynomials.signs], polynomials.zeros)
        if domain.target and domain.is_negative_somewhere():
            return None
        for multiplier, count, degree in _multipliers(domain):
            target = domain.ideal.remainder(domain.target * multiplier**count)
            found = squares(domain, target, blocks(domain, target, degree), self._budget) if target else []
            if found is not None:
                parts, divisor = _summands(polynomials, domain, found), polynomials.written(multiplier)
                total = add(*(mul(*factors, own) for factors, own in parts))
                form = mul(total, *polynomials.outside, divisor**-count)
                check = self._checker(form, {form, total}, {own for _, own in parts}, polynomials.fine, sign)
                if not count or self._aside(goal.about(">", divisor)):
                    return check(goal)
                return self._off_origin(goal, divisor, polynomials.variables, check)
        return None

    def _checker(self, form: Term, sums: set[Term], of_squares: set[Term], fine: bool, sign: Tactic) -> Tactic:
        """The goal's term equals the form, whose sign comes from those of its parts."""

        def premise(asked: Goal) -> Proof:
            (item,) = asked.terms
            if asked.relation == "==" and has_equalities(asked):
                return apply(equalities.ideal_membership, asked, self._plain, fine)
            if asked.relation == "==":
                return apply(goals.ring_identity, asked, lambda _: None, fine)
            if item in of_squares:
                return apply(goals.sum_of_products, asked, base)
            if item in sums and item.op in ("add", "mul") and (proof := apply(goals.sum_of_products, asked, premise)):
                return proof
            return sign(asked) if item not in sums or len(postorder([item])) <= _SHORT_BASE else None

        def base(asked: Goal) -> Proof:
            return self._aside(asked) if len(postorder(asked.terms)) <= _SHORT_BASE else None

        return lambda goal: apply(goals.equal_term, goal, premise, form)

    def _off_origin(self, goal: Goal, multiplier: Term, variables: Sequence[Term], then: Tactic) -> Proof:
        """A homogeneous multiplier is positive, or else it is zero and so is each variable."""

        def at_zero(pending: Sequence[Term]) -> Tactic:
            def case(own: Goal) -> Proof:
                if Condition(multiplier, ">") in own.known:
                    return then(own)
                if own.known[-1].relation != "==":  # the search for signs must learn the latest fact first
                    latest_first = range(len(own.known))[::-1]
                    return apply(
                        goals.using, own, lambda left: apply(goals.impossible, left, self._plain), *latest_first
                    )
                return apply(goals.cases, own, at_zero(pending[1:]), pending[0], True) if pending else self._plain(own)

            return continuing(goal, case, self._aside)

        return apply(goals.cases, goal, at_zero(variables), multiplier, True)


def _multipliers(domain: Domain) -> Iterator[tuple[Poly, int, int]]:
    """A positive polynomial, the power of it by which to multiply the target, and the degree of the summands."""
    power = 1 if all(domain.positive) else 2
    degree = int(domain.target.total_degree())
    multiplier = sum(own**power for own in domain.context.gens()) + (0 if domain.homogeneous else 1)
    for count in range(_HIGHEST_MULTIPLIER // power + 1):
        own = degree + count * power
        yield multiplier, count, own if domain.homogeneous or all(domain.positive) else own + own % 2
        if domain.ideal.basis and not domain.homogeneous:
            yield multiplier, count, own + 2


def _summands(polynomials: PolynomialGoal, domain: Domain, found: Sequence[Square]) -> list[tuple[list[Term], Term]]:
    """For each product of signs, its factors and its sum of squares: the mean of the squares' images under the symmetries."""
    sums: dict[tuple[int, ...], dict[str, tuple[fmpq, Poly]]] = {}
    for order, moved in domain.symmetries.items():
        for facts, coefficient, base in found:
            image, own = permuted(base, order), sums.setdefault(tuple(sorted(moved[k] for k in facts)), {})
            unit = _content(image)
            name = str(image / unit)
            before = own[name][0] if name in own else 0
            own[name] = before + coefficient * unit**2 / len(domain.symmetries), image / unit
    return [
        (
            [factor for k in facts for factor in polynomials.signs[domain.kept[k]].factors],
            add(*(polynomials.written(base) ** 2 * fraction(coefficient) for coefficient, base in own.values())),
        )
        for facts, own in sums.items()
    ]


def _content(poly: Poly) -> fmpq:
    """The number that leaves whole coefficients without a common factor, the first of them positive."""
    common = functools.reduce(fmpq.gcd, poly.coeffs(), fmpq(0))
    return common if poly.leading_coefficient() > 0 else -common
