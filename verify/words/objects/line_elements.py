"""From a line element such as dr^2 + r^2*dtheta^2 to its matrix."""

from __future__ import annotations

import functools
import itertools
from fractions import Fraction

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Origin, Variable
from ...model.tree import ADD, MUL, POW, Coords, Node, is_a

_Form = dict[tuple[int, ...], Node]  # a coefficient for each product of differentials


def differential(coordinate: Variable) -> Node:
    return tree.symbol(Variable(coordinate.name, coordinate.entry, Origin.DIFFERENTIAL))


def has_differentials(node: Node) -> bool:
    return any(name.origin is Origin.DIFFERENTIAL for name in node.free)


def matrix(element: Node, coords: Coords) -> Node:
    positions = {differential(name): k for k, name in enumerate(coords)}
    refusal = InputError(
        f"a line element must be quadratic in {', '.join('d' + name for name in coords)}: "
        "every term holds exactly two differentials, outside any function or matrix"
    )

    def times(a: _Form, b: _Form) -> _Form:
        if max(map(len, a)) + max(map(len, b)) > 2:
            raise refusal
        return _collect(
            [{tuple(sorted(i + j)): tree.mul(p, q)} for (i, p), (j, q) in itertools.product(a.items(), b.items())]
        )

    @functools.cache
    def expand(node: Node) -> _Form:
        if not has_differentials(node):
            return {(): node}
        if node in positions:
            return {(positions[node],): tree.number(1)}
        if node.op is ADD:
            return _collect([expand(arg) for arg in node.args])
        if node.op is MUL:
            return functools.reduce(times, map(expand, node.args))
        if is_a(node, POW) and node.data in (1, 2):
            return functools.reduce(times, [expand(node.args[0])] * int(node.data))
        raise refusal

    form = expand(element)
    if any(len(product) != 2 for product in form):
        raise refusal
    halved = {
        (i, j): value if i == j else tree.mul(tree.number(Fraction(1, 2)), value) for (i, j), value in form.items()
    }
    span = range(len(coords))
    return tree.array([tree.array([halved.get((min(i, j), max(i, j)), tree.number(0)) for j in span]) for i in span])


def _collect(forms: list[_Form]) -> _Form:
    products = dict.fromkeys(product for form in forms for product in form)
    return {product: tree.add(*[form[product] for form in forms if product in form]) for product in products}
