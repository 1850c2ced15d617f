"""Whole powers in the term of a sum.

Axioms: xᵏ = exp(k log x) for x > 0; (xy)ᵏ = xᵏyᵏ; and xʲ⁺ᵏ = xʲxᵏ if j, k ≥ 0 or x ≠ 0.
"""

from __future__ import annotations

from collections.abc import Collection

from ...core.conditions import Condition, Role, whole_power_condition
from ...core.derivatives import line
from ...core.expansion import canonical, expand
from ...core.functions import exp, log, whole_power, with_powers
from ...core.terms import ONE, ZERO, Rational, Term, call, mul, postorder, replaced


def with_exponentials(item: Term, positive: Collection[Term]) -> Term:
    bases = {*map(canonical, positive)}
    return with_powers(item, lambda k, x: exp(k * log(x)) if canonical(x) in bases else None)


def without_powers_in_logs(item: Term, positive: Collection[Term]) -> Term:
    return replaced(item, {own: with_exponentials(own, positive) for own in postorder([item]) if own.op == "log"})


def _factorwise(root: Term) -> Term:
    """With each product inverted factor by factor, so that no power is multiplied into a denominator."""

    def inverted(item: Term, n: Rational) -> Term:
        return mul(*(inverted(arg, n) for arg in item.args)) if item.op == "mul" else item**n

    quotients = (
        own for own in postorder([root]) if own.op == "pow" and own.exponent.denominator == 1 and own.exponent < 0
    )
    return replaced(root, {own: inverted(own.args[0], own.exponent) for own in quotients})


def by_ratio(item: Term, j: Term, last: Term | None) -> tuple[list[tuple[Term, Term, Term]], list[Condition]]:
    """The term as a sum of uʲ·v^(last − j)·rest, as triples, and the conditions for that. Without a `last`, v is 1."""
    groups: dict[tuple[Term, Term], Term] = {}
    needed: list[Condition] = []
    logs = [canonical(own.args[0]) for own in postorder([item]) if own.op == "log" and j.name not in own.free]
    plain = {call("abs", own): own for own in logs}  # what stands under a logarithm is positive
    for monomial, weight in expand(_factorwise(item), [j.name]).items():
        u, v, rest = ONE, ONE, [weight]
        for base, n in monomial:
            slope, offset = (base.op in ("exp", "power") and line(base.args[0], j.name)) or (None, ZERO)
            slope, x = slope and canonical(slope), base.args[-1] if base.args else base
            if slope and base.op == "exp":
                u, rest = u * exp(slope * n), [*rest, exp(offset * n)]
            elif (
                slope
                and slope.op == "number"
                and slope.value.denominator == n.denominator == 1
                and j.name not in x.free
            ):
                falls = last is not None and slope.value < 0 < n
                offset = canonical(offset + slope * last if last and falls else offset)
                u, v = (u, v * x ** (-slope.value * n)) if falls else (u * x ** (slope.value * n), v)
                rest.append((x**offset.value if offset.op == "number" else whole_power(offset, x)) ** n)
                inverts = n < 0 or (slope.value < 0 and not falls)
                needed.append(
                    Condition(x, "!=", Role.VALID) if inverts else whole_power_condition(offset, x, Role.VALID)
                )
            else:
                rest.append(base**n)
        key = canonical(replaced(canonical(u), plain)), canonical(v)
        groups[key] = groups.get(key, ZERO) + mul(*rest)
    return [(*key, rest) for key, rest in groups.items()], needed
