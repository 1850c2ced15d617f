"""Inequalities from tangent lines: a convex function lies above each of its tangents, and a concave one below."""

from __future__ import annotations

from collections.abc import Iterator

from ..algebra.factors import lowest_terms
from ..core import balls
from ..core.derivatives import diff
from ..core.expansion import expand, product
from ..core.functions import ELEMENTARY, U, exp, log
from ..core.terms import ONE, ZERO, Rational, Term, add, call, is_root, mul, postorder, replaced, substitute, unused
from ..kernel import equalities, goals
from ..kernel.goals import Goal
from ..kernel.theorem import apply
from .combinators import Proof, Tactic, without_other_symbols

_MOST_POINTS = 6


def by_tangents(goal: Goal, plain: Tactic, calculus: Tactic) -> Proof:
    """Replace the values of one function by those of its tangent at one point: one of its arguments, or 0 or 1.

    At a weighted mean of the other arguments, that is Jensen's inequality. `calculus` proves the tangent's side.
    """
    values = _values(goal.terms[0])
    logarithms = [*_one_logarithm(values, goal), *_of_reciprocals(goal.terms[0])]
    for function, weights in [*values.items(), *((log(U), own) for own in logarithms)]:
        if len(weights) > _MOST_POINTS:
            continue
        sides = {u: _side(weight, goal) for u, weight in weights.items()}
        centre = ONE if function.op in ("log", "pow") else ZERO
        for point in dict.fromkeys([*weights, centre]):
            if len(side := {own for u, own in sides.items() if u is not point}) == 1 and 0 not in side:
                others = {u: weight for u, weight in weights.items() if u is not point}
                if proof := _with_tangent(goal, function, point, others, side.pop(), plain, calculus):
                    return proof
    return None


def _with_tangent(
    goal: Goal, function: Term, point: Term, weights: dict[Term, Term], side: int, plain: Tactic, calculus: Tactic
) -> Proof:
    value, slope = (substitute(own, U, point) for own in (function, diff(function, U.name)))
    gaps = {add(side * substitute(function, U, u), -side * (value + slope * (u - point))): u for u in weights}
    parts = [mul(side * weights[u], gap) for gap, u in gaps.items()]
    rest = goal.terms[0] - add(*parts)
    if any(balls.somewhere_fails(own, ">=", goal.known, 21) for own in (*gaps, rest)):
        return None
    form, alone = add(*parts, rest), without_other_symbols(calculus)

    def premise(asked: Goal) -> Proof:
        if asked.terms == (form,):
            return apply(goals.sum_of_products, asked, premise)
        if asked.terms[0] not in gaps:
            return plain(asked)
        ends = [own.args[0] if own.op == "pow" and own.exponent == -1 else own for own in (gaps[asked.terms[0]], point)]
        free = [own for own in ends if own.free and own.op != "symbol"]  # 1/(1/u) is u, so a reciprocal cannot be one
        return apply(equalities.existence, asked, lambda wider: apply(goals.generalisation, wider, alone, *free))

    return apply(goals.equal_term, goal, premise, form)


def _one_logarithm(values: dict[Term, dict[Term, Term]], goal: Goal) -> Iterator[dict[Term, Term]]:
    """The logarithms as one with a negative coefficient, if theirs are proportional. It may take in an exponent too."""
    if logarithms := values.get(log(U)):
        first = next(iter(logarithms.values()))
        ratios = {u: lowest_terms(weight / first) for u, weight in logarithms.items()}
        if all(own.op == "number" for own in ratios.values()) and (side := _side(first, goal)):
            argument = mul(*(u ** (-side * own.value) for u, own in ratios.items()))
            factors = [exp(k * u) for u in values.get(exp(U), ()) for k in (1, -1)]
            yield from ({argument * own: -side * first} for own in (ONE, *factors[:_MOST_POINTS]))


def _of_reciprocals(item: Term) -> Iterator[dict[Term, Term]]:
    """Each log u as −log(1/u), if there are several and the term is linear in them. That gives the log-sum inequality."""
    names = dict(zip((t for t in postorder([item]) if t.op == "log" and t.free), unused("log", [item]), strict=False))
    linear = replaced(item, names)
    weights = {1 / own.args[0]: -diff(linear, name.name) for own, name in names.items()}
    if len(weights) > 1 and all(own.free <= item.free for own in weights.values()):
        yield weights


def _side(weight: Term, goal: Goal) -> int:
    """The sign that the term has at a few points, or 0 if it has both."""
    return next((side for side in (1, -1) if not balls.somewhere_fails(side * weight, ">=", goal.known)), 0)


def _values(item: Term) -> dict[Term, dict[Term, Term]]:
    """For each function f, as a term in U, the coefficient of each f(u) in the term, by its argument u."""
    found: dict[Term, dict[Term, Term]] = {}
    for monomial, number in expand(item).items():
        for function, u, others in _applications(dict(monomial)):
            weights = found.setdefault(function, {})
            weights[u] = weights.get(u, ZERO) + number * others
    return found


def _applications(powers: dict[Term, Rational]) -> Iterator[tuple[Term, Term, Term]]:
    """The ways to read a monomial as f(u) times other factors. Its exponentials make one."""

    def without(*bases: Term) -> Term:
        return product(tuple(pair for pair in powers.items() if pair[0] not in bases))

    if merged := [base for base in powers if base.op == "exp" and base.free]:
        yield exp(U), add(*(base.args[0] * powers[base] for base in merged)), without(*merged)
    for base, n in powers.items():
        if base.free and base.op != "exp" and is_root(base**n):
            yield U**n, base, without(base)
        elif n == 1 and base.op == "log":
            yield log(U), base.args[0].args[0] if base.args[0].op == "abs" else base.args[0], without(base)
        elif base.free and n == 1 and base.op in ELEMENTARY.keys() - {"exp", "abs", "sign"}:
            yield call(base.op, U), base.args[0], without(base)
