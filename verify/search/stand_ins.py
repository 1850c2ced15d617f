"""Concrete functions that stand in for unspecified ones, so that a claim about all functions can be refuted by one."""

from __future__ import annotations

import itertools
from fractions import Fraction

from ..model import tree
from ..model.operations import Origin, Variable
from ..model.suite import Function, Range
from ..model.tree import Node, add, mul, negative, number
from ..words.scalars import COS, EXP, SIGMOID, SIN, applied

_WAVES = 2


def stand_in(function: Function, integrated: bool) -> tuple[Node, dict[Variable, Range]]:
    """A quadratic plus sine waves and a rational bump, mapped into the function's range, and the ranges of its coefficients.

    In a claim that is `integrated` the bump is left out, since its products have no antiderivative.
    """
    coefficients: dict[Variable, Range] = {}

    def coefficient(nonzero: bool = False) -> Node:
        name = Variable(function.name, (len(coefficients),), Origin.COEFFICIENT)
        coefficients[name] = Range("real", nonzero=nonzero)
        return tree.symbol(name)

    variables = [tree.symbol(name) for name in function.variables]

    def polynomial(degree: int) -> Node:
        monomials = [m for n in range(degree + 1) for m in itertools.combinations_with_replacement(variables, n)]
        return add(*[mul(coefficient(), *monomial) for monomial in monomials])

    # Waves alone obey a linear differential equation, and their higher derivatives have a low rank. The bump does neither.
    bump = tree.power(add(number(1), *[mul(number(k), tree.power(v, 2)) for k, v in enumerate(variables, 1)]), -1)
    waves = [mul(coefficient(), applied(SIN, polynomial(1))) for _ in range(_WAVES)]
    free = add(polynomial(2), *waves, *([] if integrated else [mul(coefficient(), bump)]))
    low, high = function.range.low, function.range.high
    if low and high:
        half = number(Fraction(1, 2))
        share = applied(SIGMOID, free)
        if low.closed and high.closed:
            share = add(half, mul(half, applied(COS, free)))
        elif low.closed or high.closed:
            share = tree.power(add(number(1), tree.power(free, 2)), -1)
            share = share if high.closed else add(number(1), negative(share))
        return add(low.value, mul(add(high.value, negative(low.value)), share)), coefficients
    if end := low or high:
        distance = tree.power(free, 2) if end.closed else applied(EXP, free)
        return add(end.value, distance if low else negative(distance)), coefficients
    return (mul(coefficient(nonzero=True), applied(EXP, free)) if function.range.nonzero else free), coefficients
