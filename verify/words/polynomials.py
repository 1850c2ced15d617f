"""What the form of a tree shows: that it is a polynomial in some variables, or a sum of products that keep two apart."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction

from ..model import tree
from ..model.operations import Variable
from ..model.tree import POW, SYMBOL, Node, is_a
from . import arrays, calculus
from .guards import PROVIDED
from .scalars import ABS, EXP, LOG

Degrees = Mapping[Variable, int]
_ADDITIVE = (tree.ADD, tree.ARRAY, arrays.BLOCK, arrays.TRANSPOSE, arrays.TRACE, arrays.DIAG, arrays.VEC, tree.INDEX)
_MULTIPLICATIVE = (tree.MUL, arrays.MATMUL, arrays.EINSUM, arrays.KRON)
LINEAR: list[object] = [arrays.ENTRY, PROVIDED, calculus.DIFF, calculus.PARTIALS]
"""The operations that are linear in their first argument. The topics that import this module add their own."""
DEGREES: dict[object, Callable[[Node, Degrees], int | None]] = {}
"""For other operations, the degree from the degrees of the variables."""


def degree_in(node: Node, x: Node) -> int | None:
    """A bound on the degree, if the tree is visibly a polynomial in the symbols. It then exists for all their values or none."""
    return degree(node, dict.fromkeys(x.free, 1))


def degree(root: Node, degrees: Degrees) -> int | None:
    """As `degree_in`, where each variable counts as a polynomial of its degree."""

    @functools.cache
    def of(node: Node) -> int | None:
        if node.free.isdisjoint(degrees):
            return 0
        if is_a(node, SYMBOL):
            return degrees[node.data]
        if node.op is tree.AT:
            return under(node, degrees, [*map(of, node.args[1:])])
        if node.op in DEGREES:
            return DEGREES[node.op](node, degrees)
        if node.op is LOG:
            return of_logarithm(node.args[0])
        if is_a(node, POW):
            base, exponent = _squared(node.args[0], node.data)
            return own * int(exponent) if exponent in range(1000) and (own := of(base)) is not None else None
        if _is_linear(node, degrees):
            return of(node.args[0])
        return _combined(
            [*map(of, node.args)], max if node.op in _ADDITIVE else sum if node.op in _MULTIPLICATIVE else None
        )

    def of_logarithm(node: Node) -> int | None:
        if node.op is EXP or node.free.isdisjoint(degrees):
            return of(node.args[0]) if node.op is EXP else 0
        return _combined([*map(of_logarithm, node.args)], max if node.op in (tree.MUL, POW) else None)

    return of(root)


def under(node: Node, degrees: Degrees, of_bound: list[int | None]) -> int | None:
    """The degree of the first argument, with these degrees for the variables that are bound in it."""
    inner = {**degrees, **dict(zip(node.bound, of_bound, strict=True))}
    if None in (inner[name] for name in node.args[0].free & inner.keys()):
        return None
    return degree(node.args[0], {name: own for name, own in inner.items() if own})


def _combined(parts: list[int | None], combine: Callable[[list[int]], int] | None) -> int | None:
    return combine([own or 0 for own in parts]) if combine and None not in parts else None


def _is_linear(node: Node, moving: Collection[Variable]) -> bool:
    """Whether the variables stand only in an argument in which the node is linear."""
    others = node.args[1:] if node.op is not calculus.PARTIALS else ()
    return node.op in LINEAR and all(own.free.isdisjoint(moving) and not tree.infinite(own) for own in others)


def _squared(base: Node, exponent: Fraction) -> tuple[Node, Fraction]:
    """An even power of an absolute value or of a length, as a power of what stands under that."""
    if exponent % 2 == 0 and base.op is ABS:
        return base.args[0], exponent
    if exponent % 2 == 0 and is_a(base, POW) and base.data * 2 == 1:
        inner = base.args[0]
        pairs = inner.op in (tree.MUL, arrays.MATMUL) or inner.data in ("i,i->", "ij,ij->")
        if pairs and not inner.shape and len(inner.args) == 2 and inner.args[0] is inner.args[1]:
            return inner, exponent / 2
    return base, exponent


def keeps_apart(root: Node, first: Collection[Variable], second: Variable) -> bool:
    """Whether the tree is visibly a finite sum of products, each of a part without the first and one without the second."""

    @functools.cache
    def of(node: Node) -> bool:
        if node.free.isdisjoint(first) or second not in node.free:
            return True
        if is_a(node, POW):
            base, exponent = _squared(node.args[0], node.data)
            return exponent in range(1000) and of(base)
        if _is_linear(node, [*first, second]):
            return of(node.args[0])
        return node.op in (*_ADDITIVE, *_MULTIPLICATIVE) and all(map(of, node.args))

    return of(root)
