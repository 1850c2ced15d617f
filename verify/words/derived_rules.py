"""The rules of the words that are only short ways to write other words, so that neither route needs to know them."""

from __future__ import annotations

import functools
import itertools
from fractions import Fraction

from ..model import tree
from ..model.tree import Node, make
from ..readers.text import arithmetic
from . import rules
from .arguments import Arguments

_QUOTIENTS = {
    "cot": ("cos", "sin"), "sec": (None, "cos"), "csc": (None, "sin"),
    "coth": ("cosh", "sinh"), "sech": (None, "cosh"), "csch": (None, "sinh"),
}  # fmt: skip
_HALF = Fraction(1, 2)


def quotient(a: Arguments) -> Node:
    above, below = _QUOTIENTS[a.word]
    x = a.scalar("x")
    return tree.mul(*([make(above, [x])] if above else []), tree.power(make(below, [x]), -1))


def extreme(a: Arguments) -> Node:
    def of_two(x: Node, y: Node) -> Node:
        if x.op == y.op == "number":
            return tree.number((max if a.word == "max" else min)(x.data, y.data))
        distance = make("abs", [tree.add(x, tree.negative(y))])
        return tree.mul(tree.number(_HALF), tree.add(x, y, distance if a.word == "max" else tree.negative(distance)))

    def of_all(items: list[Node]) -> Node:
        half = len(items) // 2
        return of_two(of_all(items[:half]), of_all(items[half:])) if half else items[0]

    return of_all([*map(a.scalar, a.with_rest("a"))] if a.rest else tree.entries(a.vector("a")))


def total(a: Arguments) -> Node:
    return tree.add(*tree.entries(a.vector("v")))


def _inner(a: Arguments, u: Node, v: Node) -> Node:
    if "g" not in a:
        return arithmetic.matmul(u, v)
    g = a.square("g")
    if g.shape[0] != u.shape[0]:
        raise a.error("g", f"{g.describe()} cannot measure {u.describe()}: the shapes differ")
    return functools.reduce(arithmetic.matmul, [u, g, v])


def dot(a: Arguments) -> Node:
    u = a.vector("u")
    return _inner(a, u, a.vector("v", u.shape[0]))


def norm(a: Arguments) -> Node:
    v = a.vector("v")
    return tree.power(_inner(a, v, v), _HALF)


def outer(a: Arguments) -> Node:
    return arithmetic.outer(a.vector("u"), a.vector("v"))


def cross(a: Arguments) -> Node:
    u, v = (tree.entries(a.vector(name, 3)) for name in "uv")
    pairs = ((1, 2), (2, 0), (0, 1))
    return tree.array([tree.add(tree.mul(u[i], v[j]), tree.negative(tree.mul(u[j], v[i]))) for i, j in pairs])


def partials(a: Arguments) -> Node:
    value, coords = a.value("e"), a.symbols("coords")
    value = a.varying("e", value, coords).as_row(False)
    if len(value.shape) == 1:
        return rules.jacobian_of(rules.map_of(coords, value))
    # One Jacobian of all the entries, so that a flow among them is solved once.
    slopes = rules.jacobian_of(rules.map_of(coords, tree.array(tree.entries(value))))
    rows = (tree.index(slopes, (k,)) for k in itertools.count())

    def filled(shape: tuple[int, ...]) -> Node:
        return tree.array([filled(shape[1:]) for _ in range(shape[0])]) if shape else next(rows)

    return filled(value.shape)


def substitute(a: Arguments) -> Node:
    coords = a.symbols("coords")
    return tree.at(a.value("e"), dict(zip(coords, tree.entries(a.vector("point", len(coords))), strict=True)))
