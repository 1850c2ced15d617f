"""A term as a polynomial in those of its parts that hold certain symbols.

Axioms, each used only where its left side exists: exp(a + b) = exp a · exp b, exp(c·a) = (exp a)ᶜ and exp(log a) = a;
log ab = log|a| + log|b| and log exp a = a; powers of one base add, and a whole power of a product is taken factor by factor.
"""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Collection
from fractions import Fraction

from .functions import exp, log
from .terms import ONE, ZERO, Rational, Term, TooLarge, add, call, mul, power, rebuild, term

Monomial = tuple[tuple[Term, Rational], ...]
Polynomial = dict[Monomial, Term]
_MOST_PRODUCTS, _LONGEST_TEXT = 20_000, 120


def shortened(name: str) -> str:
    """The name, or its digest if it is long."""
    return name if len(name) <= _LONGEST_TEXT else f"#{hashlib.sha256(name.encode()).hexdigest()[:40]}"


@functools.lru_cache(maxsize=100_000)
def text(item: Term) -> str:
    """A name that no other term has, and that is the same in every run."""
    if item.op in ("symbol", "number"):
        return item.name if item.op == "symbol" else shortened(f"{item.value.numerator:#x}/{item.value.denominator:#x}")
    return shortened(f"{item.op}{'' if item.data is None else item.data}({','.join(map(text, item.args))})")


def product(monomial: Monomial) -> Term:
    return mul(*(power(base, exponent) for base, exponent in monomial))


@functools.lru_cache(maxsize=100_000)
def canonical(item: Term) -> Term:
    """The term multiplied out and put in order. It exists, and has the same value, wherever the term does."""
    if not item.args:
        return item
    parts = [(product(monomial), weight) for monomial, weight in expand(item).items()]
    return add(*(weight * part for part, weight in sorted(parts, key=lambda pair: text(pair[0]))))


def expand(root: Term, moving: Collection[str] | None = None) -> Polynomial:
    """The term as a polynomial whose coefficients hold none of the `moving` symbols. By default they are numbers."""
    done: dict[Term, Polynomial] = {}

    def of(item: Term) -> Polynomial:
        if item not in done:
            fixed = item.op == "number" if moving is None else item.free.isdisjoint(moving)
            done[item] = ({} if item is ZERO else {(): item}) if fixed else expanded(item)
        return done[item]

    def generator(base: Term, exponent: Rational = 1) -> Polynomial:
        if moving is not None and base.free.isdisjoint(moving):
            return of(power(base, exponent))
        compound = base.op in ("add", "mul", "pow") and exponent.denominator == 1 and exponent > 0
        return of(power(base, exponent)) if compound else {((base, exponent),): ONE}

    def expanded(item: Term) -> Polynomial:
        if item.op in ("add", "mul"):
            return (_sum if item.op == "add" else _product)(*map(of, item.args))
        if item.op == "pow" and item.exponent.denominator == 1 and item.exponent > 0:
            return _product(*[of(item.args[0])] * int(item.exponent))
        if item.op not in ("pow", "exp", "log"):
            return generator(rebuild(item, map(canonical, item.args)) if item.args else item)
        inner = item.args[0]
        if item.op == "exp":
            return _product(*(exponential(monomial, weight.value) for monomial, weight in expand(inner).items()))
        inner = inner.args[0] if item.op == "log" and inner.op == "abs" else inner
        parts = [*expand(inner).items()]
        monomial, weight = parts[0] if len(parts) == 1 else (((canonical(inner), 1),), ONE)
        if item.op == "log":
            logarithms = [_product({(): term(n)}, logarithm(base)) for base, n in monomial]
            return _sum(
                *logarithms, *[generator(log(term(max(weight.value, -weight.value))))] * (abs(weight.value) != 1)
            )
        if item.exponent.denominator == 1 or (weight is ONE and all(base.op == "exp" for base, _ in monomial)):
            raised = (generator(base, n * item.exponent) for base, n in monomial)
            return _product({(): term(Fraction(weight.value) ** item.exponent.numerator)}, *raised)
        return generator(canonical(inner), item.exponent)

    def exponential(monomial: Monomial, weight: Rational) -> Polynomial:
        inner = product(monomial)
        return of(power(inner.args[0], weight)) if inner.op == "log" else generator(exp(inner), weight)

    def logarithm(base: Term) -> Polynomial:
        return of(base.args[0]) if base.op == "exp" else generator(log(base if base.op == "abs" else call("abs", base)))

    return of(root)


def _sum(*parts: Polynomial) -> Polynomial:
    found: dict[Monomial, list[Term]] = {}
    for part in parts:
        for monomial, weight in part.items():
            found.setdefault(monomial, []).append(weight)
    return {monomial: weight for monomial, weights in found.items() if (weight := add(*weights)) is not ZERO}


def _product(*parts: Polynomial) -> Polynomial:
    found: Polynomial = {(): ONE}
    for part in parts:
        if len(found) * len(part) > _MOST_PRODUCTS:
            raise TooLarge
        found = _sum(*({_merged(a, b): c * d} for a, c in found.items() for b, d in part.items()))
    return found


def _merged(a: Monomial, b: Monomial) -> Monomial:
    if not a or not b:
        return a or b
    powers = dict(a)
    for base, exponent in b:
        powers[base] = powers.get(base, 0) + exponent
    return tuple(sorted((pair for pair in powers.items() if pair[1]), key=lambda pair: text(pair[0])))
