"""Where a claim evaluates one of its parts: the part's value with every enclosing binder applied to it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from . import tree
from .operations import Binding, Origin, Variable
from .tree import Coords, Node


@dataclass(frozen=True)
class Place:
    """`value` is written in the claim's symbols, and in those of `over`, which run through [0, 1] along an integral.

    It is None along a trajectory, which no expression describes.
    """

    part: Node
    value: Node | None
    over: Coords = ()
    approached: bool = False
    """Whether it is the point of a limit, which is never reached."""


def places(roots: Iterable[Node], pick: Callable[[Node], Node | None]) -> list[Place]:
    """For each part from which `pick` takes a value, that value at each place where the part is evaluated."""

    @functools.cache
    def under(node: Node) -> list[Place]:
        found = [Place(node, value)] if (value := pick(node)) else []
        if any(map(under, node.args)):
            found += [_bound(place, binding) for binding in _bindings(node) for place in under(binding.body)]
        return list(dict.fromkeys(found))

    return list(dict.fromkeys(place for root in roots for place in under(root)))


def _bindings(node: Node) -> list[Binding]:
    """The bindings of the node's operation, and an empty one for each argument in which nothing is bound."""
    binds = node.op.traits.binds
    plain = [Binding(arg) for k, arg in enumerate(node.args) if k >= len(node.binders) or not node.binders[k]]
    return [*(binds(node) if binds else ()), *plain]


def _bound(place: Place, binding: Binding) -> Place:
    values = binding.values
    if place.value is None or any(values[name] is None for name in place.value.free & values.keys()):
        return replace(place, value=None)
    value = tree.at(place.value, {name: own for name, own in values.items() if own})
    over = (*place.over, *(name for name in binding.over if name in value.free))
    return Place(place.part, value, over, place.approached or (binding.approached and value is not place.value))


def along(node: Node) -> Binding:
    """The first argument while the variable bound in it, if there is one, runs from the second argument to the third."""
    body, start, end = node.args
    if tree.infinite(start) or tree.infinite(end):
        return Binding(body, dict.fromkeys(node.bound))
    share = Variable("s", (node.depth,), Origin.PATH)
    running = tree.add(start, tree.mul(tree.symbol(share), tree.minus(end, start)))
    return Binding(body, dict.fromkeys(node.bound, running), (share,))


def at_image(outer: Node, inner: Node) -> Binding:
    """A metric or map at the image of a map."""
    return Binding(outer, tree.assigned(outer.coords, inner))
