"""Limits and Taylor coefficients on the exact route."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING

import numpy as np

from ....symbolic.calculus import limits
from ....symbolic.core.terms import Array, NoClosedForm, Substitution, unused
from ....symbolic.kernel.limits import Limits
from ...model import tree
from ...model.operations import Method
from ...model.tree import Node

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route
    from . import Approach

_EXTRA_TERMS = (0, 2, 4)


def limit(route: Route, node: Node[Approach]) -> Array:
    """A flow whose times move is first taken as its Taylor series, which needs no closed form."""
    parts = [*tree.walk(node.args[:1])]
    moving = {*node.bound, *(name for own in parts for name in own.bound)}
    flows = [own for own in parts if own.op.traits.method is Method.FLOW and own.kind == "map"]
    short = [own for own in flows if any(time.free & moving for time in own.args[1:])]
    with contextlib.suppress(NoClosedForm):
        for extra in _EXTRA_TERMS if short else ():
            local = route.with_series(dict.fromkeys(short, max(2, math.ceil(node.data.order)) + extra))
            if found := limits.through_series(_problem(route, local, node), route.ask):
                return _shaped(route.solved(found), node)
    return _shaped(route.solved(limits.limit(_problem(route, route, node), route.ask)), node)


def _problem(route: Route, inner: Route, node: Node[Approach]) -> Limits:
    """In a variable of its own, since the point may mention the symbol that it binds."""
    body, point = inner.closed(node.args[0]), None if tree.infinite(node.args[1]) else route.scalar(node.args[1])
    h = next(unused(node.bound[0], [*body.value.flat, *(c.term for c in body.conditions), *filter(None, [point])]))
    body = body.substituted(Substitution({node.bound[0]: h}))
    return Limits((*body.value.flat,), body.conditions, h, point, *node.data)


def _shaped(values: Array, node: Node[Approach]) -> Array:
    return np.moveaxis(values.reshape(*node.args[0].shape, -1), -1, 0).reshape(node.shape)
