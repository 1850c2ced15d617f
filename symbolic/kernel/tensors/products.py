"""Products over an index, and powers with a whole exponent that is not a number.

Axioms: a product of products, of exponentials, and of quotients aᵢ₊₁/aᵢ, which telescopes;
(ab)ᵏ = aᵏbᵏ; cᵏ = exp(k log c) for c > 0; ((−1)ᵏ)² = 1; and aʲ⁺ᵏ = aʲaᵏ for j, k ≥ 0.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...core.conditions import Condition
from ...core.expansion import Monomial, canonical, expand, product
from ...core.functions import exp, log
from ...core.terms import MINUS_ONE, ONE, ZERO, NoClosedForm, Term, mul, power
from .algebra import Algebra
from .networks import Indexed, Kind

_LONGEST_WRITTEN = 8


def _factors(item: Term) -> tuple[Term, Monomial]:
    """A number, and whole powers of the term's visible factors."""
    parts = [*expand(item).items()]
    if len(parts) != 1:
        return ONE, ((canonical(item), 1),)
    return parts[0][1], tuple((base, n) if n.denominator == 1 else (power(base, n), 1) for base, n in parts[0][0])


def over_range(algebra: Algebra, vector: Indexed) -> Term:
    """The product of the entries."""
    (index,), (size,) = vector.axes, algebra.shape(vector)
    if (
        size.op == "number"
        and size.value <= _LONGEST_WRITTEN
        and (size is ONE or index.name not in algebra.mentions(vector.entry))
    ):
        return power(algebra.at(vector, ZERO), size.value)

    def of(base: Term) -> Term:
        if index.name not in algebra.mentions(base):
            return whole_power(algebra, base, size)
        if base.op == "exp":
            return exp(algebra.total(base.args[0], index))
        return algebra.applied(PRODUCT, [Indexed((index,), base)], ()).entry

    weight, monomial = _factors(vector.entry)
    exponents, ends = dict(monomial), []
    for base, n in monomial if any(n < 0 for _, n in monomial) else ():
        following = canonical(algebra.substitute(base, {index.name: index + 1}))
        if base in exponents and exponents.get(following) == -n and algebra.shown(Condition(canonical(size - 1), ">=")):
            del exponents[base], exponents[following]
            first, last = (canonical(algebra.substitute(base, {index.name: own})) for own in (ZERO, size))
            ends.append(power(first, n) * power(last, -n))
    return mul(whole_power(algebra, weight, size), *ends, *(power(of(base), n) for base, n in exponents.items()))


def is_natural(algebra: Algebra, exponent: Term) -> bool:
    """Whether a polynomial with whole coefficients has only positive ones, and symbols that are not negative."""
    positive = all(weight.value > 0 for weight in expand(exponent).values())
    return positive and exponent.free <= {*algebra.naturals, *algebra.sizes}


def whole_power(algebra: Algebra, base: Term, exponent: Term) -> Term:
    """The power with a whole exponent, where that is not negative or the base is not zero. Elsewhere its value is arbitrary."""
    if (exponent := canonical(exponent)).op == "number" and exponent.value >= 0:
        return power(base, exponent.value)
    parts, natural = expand(exponent), is_natural(algebra, exponent)

    def of(factor: Term) -> Term:
        if factor.op == "exp" or (factor.op == "number" and factor.value > 0):
            return ONE if factor is ONE else exp(exponent * (factor.args[0] if factor.args else log(factor)))
        if natural or factor is MINUS_ONE:
            return mul(*(power(atom(factor, product(own)) if own else factor, n.value) for own, n in parts.items()))
        return atom(factor, exponent)

    def atom(factor: Term, own: Term) -> Term:
        found = algebra.applied(POWER, [Indexed((), factor), Indexed((), own)], ()).entry
        if factor is MINUS_ONE and not algebra.indices(found):
            algebra.laws[Condition(found**2 - 1, "==")] = None
        return found

    weight, monomial = _factors(base)
    if any(n < 0 for _, n in monomial) and not natural:
        return atom(canonical(base), exponent)
    sign = [of(MINUS_ONE)] * (weight.value < 0)
    return mul(*sign, of(weight if weight.value > 0 else -weight), *(power(of(factor), n) for factor, n in monomial))


def _power_slope(algebra: Algebra, args: Sequence[Indexed], changes: Sequence[Indexed]) -> Indexed:
    base, exponent = (arg.entry for arg in args)
    return Indexed((), exponent * whole_power(algebra, base, exponent - 1) * changes[0].entry)


def _product_slope(algebra: Algebra, args: Sequence[Indexed], changes: Sequence[Indexed]) -> Indexed:
    if not algebra.shown(Condition(args[0].entry, "!=")):
        raise NoClosedForm("the derivative of a product whose factors may be zero")
    return Indexed((), over_range(algebra, args[0]) * algebra.total(changes[0].entry / args[0].entry, *args[0].axes))


POWER = Kind(
    "power", lambda algebra, args: Indexed((), whole_power(algebra, args[0].entry, args[1].entry)), _power_slope
)
PRODUCT = Kind("product", lambda algebra, args: Indexed((), over_range(algebra, *args)), _product_slope)
