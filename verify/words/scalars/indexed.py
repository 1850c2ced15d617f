"""Scalars and entrywise functions for every size."""

from __future__ import annotations

import functools
from fractions import Fraction
from typing import TYPE_CHECKING

from ....symbolic.algebra.factors import factors, lowest_terms
from ....symbolic.core import terms
from ....symbolic.core.conditions import Condition, power_condition
from ....symbolic.core.functions import ELEMENTARY, exp, log, sqrt
from ....symbolic.core.terms import Term
from ....symbolic.kernel.tensors import matrices, products
from ....symbolic.kernel.tensors.networks import Indexed
from ...model import tree
from ...model.operations import Variable
from ...model.suite import Function
from ...model.tree import Node
from . import exact

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route

_UNDONE = {
    name: other
    for pair in (("tanh", "atanh"), ("cosh", "acosh"), ("cos", "acos"))
    for name, other in (pair, pair[::-1])
}
"""The inverse functions that geodesics bring in."""


def number(route: Route, node: Node[Fraction]) -> Term:
    return terms.term(node.data)


def integer(route: Route, node: Node[str]) -> Term:
    return terms.symbol(node.data)


def symbol(route: Route, node: Node[Variable]) -> Indexed | Term:
    if node.data.origin.value:
        return route.values[node.data]
    found = route.values[node.data.name]
    return route.algebra.at(found, *map(terms.term, node.data.entry)) if node.data.entry else found


def pi(route: Route, node: Node) -> Term:
    return terms.PI


def add(route: Route, node: Node) -> Indexed:
    return route.entrywise(terms.add, node.args)


def mul(route: Route, node: Node) -> Indexed:
    found = route.entrywise(terms.mul, node.args)
    return route.cancelled(found) if found.axes else found


def pow(route: Route, node: Node[Fraction]) -> Indexed:
    base = route(node.args[0])
    route.need(filter(None, [power_condition(base.entry, node.data)]))
    if node.data.denominator == 2 and base.entry.args and not base.axes:
        return Indexed((), _root(route, base.entry) ** node.data.numerator)
    return route.entrywise(functools.partial(exact.raised, node.data), node.args)


def _root(route: Route, square: Term) -> Term:
    """The square root, with the squares of known sign taken out."""
    outside, inside = [], []
    for factor, n in factors(square).items():
        sides = (side for side in (1, -1) if n % 2 == 0 and route.knowledge.shown(Condition(side * factor, ">")))
        if side := next(sides, 0):
            outside.append((side * factor) ** (n // 2))
        else:
            inside.append(factor**n)
    return terms.mul(*outside, sqrt(terms.mul(*inside)))


def power(route: Route, node: Node) -> Term:
    """In an instance a whole exponent is a number, and the power then exists for a negative base too."""
    base, exponent = map(route.scalar, node.args)
    if not tree.is_whole(node.args[1]):
        route.knowledge.require(Condition(base, ">"), "a power whose base may not be positive")
        return exp(exponent * log(base))
    if route.knowledge.shown(Condition(-exponent, ">")):
        route.need([Condition(base, "!=")])
        return 1 / products.whole_power(route.algebra, base, -exponent)
    return products.whole_power(route.algebra, base, exponent)


def function(route: Route, node: Node[Function]) -> Indexed:
    args, name = [*map(route, node.args)], str(node.data.name)
    if node.shape or any(arg.axes for arg in args):
        found = matrices.unspecified(route.algebra, name, route.shape(node.shape), args)
    else:
        found = Indexed((), terms.function(name, [arg.entry for arg in args]))
    route.need(node.data.range.conditions(found.entry, route.scalar))
    return found


def elementary(route: Route, node: Node) -> Indexed:
    name, (axes, argument) = node.op.name, route(node.args[0])
    if domain := ELEMENTARY[name].domain:
        route.need([Condition(*domain(argument))])
    if any(part.op == _UNDONE.get(name) for part in terms.postorder([argument])):
        argument = lowest_terms(argument)
        inner = argument.args[:1]
        within = [own for u in inner for own in {"acosh": [u], "acos": [u, terms.PI - u]}.get(name, ())]
        if argument.op == _UNDONE[name] and all(
            route.knowledge.shown(Condition(own, ">" if route.knowledge.moving else ">=")) for own in within
        ):
            return Indexed(axes, *inner)
    return Indexed(axes, terms.call(name, argument))
