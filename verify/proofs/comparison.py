"""A claim's relation as the kernel's problem: the gaps between the closed forms of its sides."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, Self, TypeVar

from ...symbolic.core.conditions import Closed, Condition
from ...symbolic.core.terms import NoClosedForm, Term
from ...symbolic.kernel.comparisons import Comparison
from ..model.operations import Smoothness
from ..model.suite import NETWORK, Relation
from ..model.tree import Node, is_a, walk
from ..words.exact import ExactRoute
from ..words.general import GeneralRoute
from ..words.objects.perceptrons import is_smooth


class _Subtractable(Protocol):
    def __sub__(self, other: Self, /) -> Self: ...


T = TypeVar("T", bound=_Subtractable)


def gap(relation: Relation, left: T, right: T) -> tuple[T, str]:
    """The difference that the relation compares with zero, and how: ==, !=, > or >=."""
    return right - left if "<" in relation.relation else left - right, relation.relation.replace("<", ">")


def entry_gaps(relation: Relation, left: Closed, right: Closed) -> tuple[list[Term], str]:
    """The same for two closed forms, entry by entry."""
    gaps = [gap(relation, a, b) for a, b in zip(left.value.flat, right.value.flat, strict=True)]
    return [difference for difference, _ in gaps], gaps[0][1]


def _has_coordinate_as_parameter(node: Node) -> bool:
    """Whether a coordinate is free in a later layer, which the chain rule would differentiate by it too."""
    bound = zip(node.args, node.binders, strict=False)
    return any(binder and not arg.free.difference(binder).isdisjoint(node.coords) for arg, binder in bound)


def _may_be_rough(node: Node) -> bool:
    return node.op.traits.smoothness is Smoothness.UNKNOWN and not (is_a(node, NETWORK) and is_smooth(node.data))


def comparison(relation: Relation, route: ExactRoute, domain: Sequence[Condition]) -> Comparison:
    """What the kernel must accept for the relation to hold wherever both of its sides exist in the domain."""
    sides = relation.left, relation.right
    left, right = map(route.closed, sides)
    replaced = route.replaced if isinstance(route, GeneralRoute) else {}
    particular = [f for own in replaced.values() for f in own]
    if any(node.kind != "map" and _has_coordinate_as_parameter(node) for node in replaced):
        raise NoClosedForm("a product of Jacobians that is not that of a composition")
    if particular and any(map(_may_be_rough, walk(sides))):
        raise NoClosedForm("a map that may not be smooth")
    gaps, kind = entry_gaps(relation, left, right)
    return Comparison((*dict.fromkeys(gaps),), kind, (left.conditions, right.conditions), (*domain,), (*particular,))
