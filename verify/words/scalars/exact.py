"""Scalars on the exact route."""

from __future__ import annotations

import functools
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ....symbolic.core import terms
from ....symbolic.core.conditions import Condition, Nearby, Role, power_condition, whole_power_condition
from ....symbolic.core.functions import ELEMENTARY, exp, log, whole_power
from ....symbolic.core.terms import Array, Term
from ...model.operations import Variable
from ...model.suite import Function
from ...model.tree import Node, is_whole

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route


def number(route: Route, node: Node[Fraction]) -> Term:
    return terms.term(node.data)


def symbol(route: Route, node: Node[Variable]) -> Term:
    return terms.symbol(str(node.data))


def pi(route: Route, node: Node) -> Term:
    return terms.PI


def add(route: Route, node: Node) -> Array | Term:
    return _entrywise(terms.add, route, node)


def mul(route: Route, node: Node) -> Array | Term:
    return _entrywise(terms.mul, route, node)


def _entrywise(operation: Callable[..., Term], route: Route, node: Node) -> Array:
    columns = [np.broadcast_to(route(arg), node.shape).flat for arg in node.args]
    return terms.array([operation(*entries) for entries in zip(*columns, strict=True)]).reshape(node.shape)


def pow(route: Route, node: Node[Fraction]) -> Array:
    base = route(node.args[0])
    route.need(c for entry in base.flat if (c := power_condition(entry, node.data)))
    return terms.each(functools.partial(raised, node.data), base)


def raised(exponent: Fraction, base: Term) -> Term:
    """The square of a norm or of an absolute value has no kink."""
    if exponent % 2 == 0 and (base.op == "abs" or (base.op == "pow" and base.exponent == Fraction(1, 2))):
        return terms.power(base.args[0], exponent if base.op == "abs" else exponent / 2)
    return terms.power(base, exponent)


def power(route: Route, node: Node) -> Term:
    base, exponent = map(route.scalar, node.args)
    if is_whole(node.args[1]):
        route.need([whole_power_condition(exponent, base)])
        return whole_power(exponent, base)
    if base is terms.ZERO:
        route.need([Condition(exponent, ">")])
        return base
    route.need([Condition(base, ">="), Condition(base, "!=", Role.SMOOTH, nearby=Nearby(base, (), exponent))])
    return exp(exponent * log(base))


def function(route: Route, node: Node[Function]) -> Array | Term:
    values, declared = [route.scalar(arg) for arg in node.args], node.data
    if route.stand_ins is not None:
        return route.at(route.stand_ins[declared.name], declared.variables, values)
    applied = terms.function(declared.name, values)
    route.need(declared.range.conditions(applied, route.scalar))
    return applied


def elementary(route: Route, node: Node) -> Array:
    argument = route(node.args[0])
    if domain := ELEMENTARY[node.op.name].domain:
        route.need(Condition(*domain(entry)) for entry in argument.flat)
    return terms.each(functools.partial(terms.call, node.op.name), argument)
