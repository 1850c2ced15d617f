"""Short ways to build the trees of densities and moments."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from ...model import tree
from ...model.operations import Shape, Variable
from ...model.tree import NUMBER, SYMBOL, Node, is_a, make, mul, number
from ..arrays import EINSUM, ENTRY, identity
from ..scalars import EXP, LOG, POWER, applied

Taken = frozenset[Variable]
"""The variables that a new one must not capture."""

ZERO, ONE, HALF = number(0), number(1), number(Fraction(1, 2))
BELOW, ABOVE = (make(tree.INFINITY, side) for side in (-1, 1))


def exp(x: Node) -> Node:
    return applied(EXP, x)


def log(x: Node) -> Node:
    return applied(LOG, x)


def sqrt(x: Node) -> Node:
    return tree.power(x, Fraction(1, 2))


def over(x: Node, divisor: Node) -> Node:
    return mul(x, tree.power(divisor, -1))


def raised(base: Node, exponent: Node) -> Node:
    return tree.power(base, exponent.data) if is_a(exponent, NUMBER) else make(POWER, None, [base, exponent])


def entry(values: Node, position: Node) -> Node:
    if is_a(position, NUMBER):
        return tree.index(values, (int(position.data),))
    return make(ENTRY, None, [values, position], values.shape[1:])


def product(a: Node, b: Node) -> Node:
    """The outer product, of scalars too."""
    if not (a.shape and b.shape):
        return mul(a.as_row(False), b.as_row(False))
    first, second = "iabc"[: len(a.shape)], "jklm"[: len(b.shape)]
    return make(EINSUM, f"{first},{second}->{first}{second}", [a.as_row(False), b.as_row(False)], a.shape + b.shape)


def as_matrix(covariance: Node, shape: Shape) -> Node:
    """That of a vector, where a scalar is the variance of each entry."""
    return mul(covariance, identity(shape[0])) if shape and not covariance.shape else covariance


def fresh(name: str, shape: Shape, taken: Taken) -> Node:
    """A symbol or an array of symbols, under a name that no text can refer to."""
    names = {own.name for own in taken}
    while (name := f"{name}'") in names:
        pass
    return tree.symbols(name, shape)


def values_for(x: Node, value: Node) -> dict[Variable, Node]:
    return tree.assigned(tree.variables(x), value)


def put(body: Node, values: Mapping[Variable, Node]) -> Node:
    """As `tree.at`, but a whole number in place of a bare symbol stays visibly one."""
    return values.get(body.data, body) if is_a(body, SYMBOL) else tree.at(body, values)
