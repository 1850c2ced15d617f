"""The two operations with which a formula says where it holds."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, NamedTuple

from ....symbolic.core import balls
from ....symbolic.core.conditions import Condition, Role
from ....symbolic.core.terms import ZERO, Array, NoClosedForm, Term, is_rational
from ....symbolic.kernel.goals import Goal
from ...model.operations import Error, Method, Smoothness, Traits
from ...model.tree import Node, make
from ..topic import Deferred, Meaning, general_only, operation

if TYPE_CHECKING:
    from ....symbolic.kernel.tensors.networks import Indexed
    from ..exact import ExactRoute as Route
    from ..indexed import IndexedRoute
    from . import numeric
else:
    numeric = Deferred(__name__)


class Need(NamedTuple):
    """A relation to zero, and a sentence for the user on what needs it."""

    relation: str
    why: str


def _removable(route: Route, node: Node) -> Term:
    u, body, value = node.args
    size = route.scalar(u)
    # Any other term may not exist at the points that are tried, and its normal form may be huge.
    may_vanish = is_rational(size) and not balls.somewhere_fails(size, "==")
    if size is ZERO or (may_vanish and route.ask(Goal((size,), "==", ()))):
        return route.scalar(value)
    route.need([Condition(size, "!=", Role.GENERIC)])
    return route.scalar(body)


def _provided(route: Route, node: Node[Need]) -> Array:
    value, *terms = node.args
    route.need([Condition(entry, node.data.relation, why=node.data.why) for own in terms for entry in route(own).flat])
    return route(value)


def _by_cases(route: IndexedRoute, node: Node) -> Term:
    u, body, value = node.args
    knowledge, size = route.knowledge, route.scalar(u)
    route.need([Condition(size, ">=")])
    if knowledge.decide(Condition(size, ">"), Condition(size, "==")):
        return route.scalar(body)
    if any(name in route.algebra.mentions(size) for name, _ in knowledge.moving):
        raise NoClosedForm("a derivative of a space's map where a length may be zero")
    return route.scalar(value)


def _given(route: IndexedRoute, node: Node[Need]) -> Indexed:
    for own in node.args[1:]:
        with contextlib.suppress(NoClosedForm):  # a proof can do without the fact
            route.need([Condition(route(own).entry, node.data.relation)])
    return route(node.args[0])


_TRAITS = Traits(Method.FORMULA, Smoothness.KINKS, Error.OPERANDS, binds=None, differentiates=None)
REMOVABLE = operation("removable", __name__, _TRAITS, Meaning[None](_removable, general_only, indexed=_by_cases))
"""Of scalars u ≥ 0, body and value: the body where u > 0, and the value where u = 0. It is continuous, and stands in formulas alone."""
PROVIDED = operation(
    "provided", __name__, _TRAITS, Meaning(_provided, numeric.provided, lambda x: x.args[0], indexed=_given)
)
"""Its first argument, which exists only where each of the others stands to zero as its data says."""


def removable(u: Node, body: Node, value: Node) -> Node:
    return make(REMOVABLE, None, [u, body, value])


def provided(value: Node, relation: str, *terms: Node, why: str = "") -> Node:
    return make(PROVIDED, Need(relation, why), [value, *terms], value.shape)
