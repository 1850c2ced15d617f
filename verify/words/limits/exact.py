"""Limits and Taylor coefficients on the exact route."""

from __future__ import annotations

import contextlib
import functools
import math
from typing import TYPE_CHECKING

import numpy as np

from ....symbolic.calculus import limits
from ....symbolic.calculus.flows import Field
from ....symbolic.core.terms import Array, NoClosedForm, Substitution, unused
from ....symbolic.kernel.limits import Limits
from ...model import tree
from ...model.tree import Node
from ..flows import FLOW

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route
    from . import Approach

_EXTRA_TERMS = (0, 2, 4)


def limit(route: Route, node: Node[Approach]) -> Array:
    """A flow or a matrix function that moves is first taken as its Taylor series, which needs no closed form."""
    parts = [*tree.walk(node.args[:1])]
    moving = {*node.bound, *(name for own in parts for name in own.bound)}
    short = [own for own in parts if any(arg.free & moving for arg in small_parts(own))]
    with contextlib.suppress(NoClosedForm):
        for extra in _EXTRA_TERMS if short else ():
            length = max(2, math.ceil(node.data.order)) + extra
            local = route.locally({own: functools.partial(_series, own, length, k) for k, own in enumerate(short)})
            if found := limits.through_series(_problem(route, local, node), route.ask):
                return _shaped(route.solved(found), node)
    return _shaped(route.solved(limits.limit(_problem(route, route, node), route.ask)), node)


def small_parts(node: Node) -> tuple[Node, ...]:
    """The arguments in which it has a series."""
    return node.args[1:] if node.op is FLOW else node.args if node.op.name in limits.MATRIX_SERIES else ()


def _series(node: Node, length: int, label: int, route: Route) -> Array:
    if node.op is not FLOW:
        return route.solved(limits.matrix_series(node.op.name, route(node.args[0]), length, label))
    f, start, end = node.args
    field = Field(f.coords, route.closed(f), f.time)
    return route.solved(limits.flow_series(field, route.scalar(start), route.scalar(end), length, label))


def _problem(route: Route, inner: Route, node: Node[Approach]) -> Limits:
    """In a variable of its own, since the point may mention the symbol that it binds."""
    body, point = inner.closed(node.args[0]), None if tree.infinite(node.args[1]) else route.scalar(node.args[1])
    h = next(unused(node.bound[0], [*body.value.flat, *(c.term for c in body.conditions), *filter(None, [point])]))
    body = body.substituted(Substitution({node.bound[0]: h}))
    return Limits((*body.value.flat,), body.conditions, h, point, *node.data)


def _shaped(values: Array, node: Node[Approach]) -> Array:
    return np.moveaxis(values.reshape(*node.args[0].shape, -1), -1, 0).reshape(node.shape)
