"""Where a claim evaluates one of its parts: the part's value with every enclosing binder applied to it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from . import tree
from .tree import Node


@dataclass(frozen=True)
class Place:
    """`value` is written in the claim's symbols, and in those of `over`, which run through [0, 1] along an integral.

    It is None along a trajectory, which no expression describes.
    """

    part: Node
    value: Node | None
    over: tuple[str, ...] = ()
    approached: bool = False
    """Whether it is the point of a limit, which is never reached."""


def places(roots: Iterable[Node], pick: Callable[[Node], Node | None]) -> list[Place]:
    """For each part from which `pick` takes a value, that value at each place where the part is evaluated."""

    @functools.cache
    def under(node: Node) -> list[Place]:
        found = [Place(node, value)] if (value := pick(node)) else []
        if any(map(under, node.args)):
            found += [
                _bound(place, values, over, node.op == "limit")
                for arg, values, over in _bindings(node)
                for place in under(arg)
            ]
        return list(dict.fromkeys(found))

    return list(dict.fromkeys(place for root in roots for place in under(root)))


Binding = tuple[Node, Mapping[str, Node | None], tuple[str, ...]]


def _bound(place: Place, values: Mapping[str, Node | None], over: tuple[str, ...], limit: bool) -> Place:
    if place.value is None or any(values[name] is None for name in place.value.free & values.keys()):
        return replace(place, value=None)
    value = tree.at(place.value, {name: own for name, own in values.items() if own})
    over = (*place.over, *(name for name in over if name in value.free))
    return Place(place.part, value, over, place.approached or (limit and value is not place.value))


def _bindings(node: Node) -> Iterator[Binding]:
    """Each argument, with the values that the node gives to symbols in it."""
    first, *rest = node.args
    if node.op in ("compose", "pullback") or (node.op == "exp_metric" and rest[0].op == "flow"):
        outer, inner = (rest[0], first) if node.op == "pullback" else (first, rest[0])
        yield from ((outer, _named(outer, inner), ()), (inner, {}, ()))
        return
    if node.op in ("layer_metric", "exp_metric"):
        state = tree.array([*map(tree.symbol, rest[0].args[0].coords)])
        for layer in (slope.args[0] for slope in rest):
            yield layer, _named(layer, state), ()
            state = tree.at(layer, _named(layer, state))
        yield first, _named(first, state), ()
        return
    if node.op in ("integrate", "prodint", "flow"):
        share = tree.symbol(f"s#{node.depth}")
        running = tree.add(rest[0], tree.mul(share, tree.add(rest[1], tree.negative(rest[0]))))
        variable = first.time if node.op == "flow" else node.data[0]
        moving = dict.fromkeys(first.coords if node.op == "flow" else ())
        if node.op == "flow":  # the one point of a trajectory that is known
            yield first, {variable: rest[0]} if variable else {}, ()
        yield first, {**moving, **({variable: running} if variable else {})}, (share.data,)
    elif node.op in ("at", "limit"):
        yield first, dict(zip(tree.bound(node), rest, strict=True)), ()
    else:
        yield first, {}, ()
    yield from ((arg, {}, ()) for arg in rest)


def _named(outer: Node, point: Node) -> dict[str, Node]:
    return dict(zip(outer.coords, tree.entries(point), strict=False))
