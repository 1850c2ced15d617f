"""Scalars on the numeric route."""

from __future__ import annotations

import functools
import math
from fractions import Fraction
from typing import TYPE_CHECKING

from ....numeric.jets import functions
from ....numeric.jets.taylor import Jet
from ....numeric.solvers import features
from ...model.operations import Variable
from ...model.suite import Function
from ...model.tree import Node, is_whole
from ..arrays.numeric import array

if TYPE_CHECKING:
    from ..numeric import Scope


def number(scope: Scope, node: Node[Fraction]) -> Jet:
    return scope.constant(float(node.data) if abs(node.data) < 1e308 else math.nan)


def symbol(scope: Scope, node: Node[Variable]) -> Jet:
    return scope.values[node.data]


def pi(scope: Scope, node: Node) -> Jet:
    return scope.constant(math.pi)


def add(scope: Scope, node: Node) -> Jet:
    return functools.reduce(Jet.__add__, map(scope, node.args))


def mul(scope: Scope, node: Node) -> Jet:
    return functools.reduce(Jet.__mul__, map(scope, node.args))


def pow(scope: Scope, node: Node[Fraction]) -> Jet:
    base = scope(node.args[0])
    features.observe_power(base.value, float(node.data), _moves(base))
    if node.data.denominator > 1:
        _note_outside(scope, base, "log")
    return functions.power(base, float(node.data))


def _function(scope: Scope, name: str, x: Jet) -> Jet:
    features.observe_function(name, x.value, _moves(x))
    if name in ("log", "asin", "acos", "acosh", "atanh"):
        _note_outside(scope, x, name)
    return functions.apply(name, x)


def _moves(x: Jet) -> bool:
    """Whether a kink in x would add to the derivatives of a solve. It adds nothing to the first."""
    return x.basis.order > 1 and features.is_wanted() and features.varies(x.coefficients)


def _note_outside(scope: Scope, x: Jet, name: str) -> None:
    """Where x is outside the domain of the named function. Inside a solve it may only have been overshot."""
    if not features.is_inside():
        outside = functions.SERIES[name](x.value, 0)[0].isnan() & x.value.isfinite()
        scope.run.outside.append(outside.reshape(len(outside), -1).any(1))


def power(scope: Scope, node: Node) -> Jet:
    base, exponent = map(scope, node.args)
    if is_whole(node.args[1]):
        return functions.whole_power(base, exponent.value.round())
    return _function(scope, "exp", exponent * _function(scope, "log", base))


def function(scope: Scope, node: Node[Function]) -> Jet:
    return scope.at(node.data.variables, array(scope, node))(scope.run.stand_ins[node.data.name])


def elementary(scope: Scope, node: Node) -> Jet:
    return _function(scope, node.op.name, scope(node.args[0]))
