"""Arrays for every size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....symbolic.core import terms
from ....symbolic.core.conditions import Condition, continuity
from ....symbolic.core.expansion import canonical
from ....symbolic.core.terms import ONE, ZERO, Term
from ....symbolic.kernel.tensors import matrices, products
from ....symbolic.kernel.tensors.networks import Indexed
from ...model.operations import Shape
from ...model.tree import Node
from . import blocks

if TYPE_CHECKING:
    from ..indexed import IndexedRoute as Route


def zeros(route: Route, node: Node) -> Indexed:
    return route.algebra.array(route.shape(node.shape), lambda *_: ZERO)


def ones(route: Route, node: Node) -> Indexed:
    return route.algebra.array(route.shape(node.shape), lambda *_: ONE)


def array(route: Route, node: Node) -> Indexed:
    if node.as_row(False) in route.arrays:
        return route.values[route.arrays[node.as_row(False)]]
    algebra, parts, shape = route.algebra, [*map(route, node.args)], route.shape(node.shape)

    def entry(i: Term, *rest: Term) -> Term:
        return terms.add(
            *(algebra.delta(shape[0], i, terms.term(k)) * algebra.at(part, *rest) for k, part in enumerate(parts))
        )

    return algebra.array(shape, entry)


def _part(route: Route, value: Indexed, positions: Sequence[Term]) -> Indexed:
    algebra, rest = route.algebra, value.axes[len(positions) :]
    for position, size in zip(map(canonical, positions), algebra.shape(value), strict=False):
        if not algebra.indices(position):
            route.need([Condition(position, ">="), Condition(canonical(size - 1 - position), ">=")])
            algebra.positions.add((position, size))
    return Indexed(rest, algebra.at(value, *positions, *rest))


def index(route: Route, node: Node[Shape]) -> Indexed:
    return _part(route, route(node.args[0]), [*map(terms.term, node.data)])


def entry(route: Route, node: Node) -> Indexed:
    return _part(route, route(node.args[0]), [*map(route.scalar, node.args[1:])])


def _noting_squares(route: Route, node: Node, found: Indexed, letters: Sequence[str] = ("i", "i")) -> Indexed:
    """A sum of squares is not negative, which its normal form may no longer show."""
    found = route.cancelled(found)
    is_square = not node.shape and len(node.args) == 2 and letters[0] == letters[1]
    if is_square and node.args[0].as_row(False) is node.args[1].as_row(False) and not route.knowledge.perhaps_unused:
        route.need([Condition(found.entry, ">=")], everywhere=True)
    return found


def matmul(route: Route, node: Node) -> Indexed:
    return _noting_squares(route, node, matrices.matmul(route.algebra, *map(route, node.args)))


def einsum(route: Route, node: Node[str]) -> Indexed:
    found = matrices.einsum(route.algebra, node.data, *map(route, node.args))
    return _noting_squares(route, node, found, node.data.partition("->")[0].split(","))


def transpose(route: Route, node: Node) -> Indexed:
    return matrices.transposed(route(node.args[0]))


def trace(route: Route, node: Node) -> Term:
    return matrices.trace(route.algebra, route(node.args[0]))


def eye(route: Route, node: Node) -> Indexed:
    return matrices.diagonal(route.algebra, route.shape(node.shape)[0])


def diag(route: Route, node: Node) -> Indexed:
    algebra, vector = route.algebra, route(node.args[0])
    return matrices.diagonal(algebra, algebra.shape(vector)[0], lambda k: algebra.at(vector, k))


def _square_kron(node: Node) -> bool:
    return node.op.name == "kron" and all(arg.shape[0] == arg.shape[1] for arg in node.args)


def _inverse(route: Route, node: Node) -> Indexed:
    if _square_kron(node):
        return _kron(route, *(_inverse(route, arg) for arg in node.args))
    route.need([Condition(matrices.det(route.algebra, route(node)), "!=")])
    found = matrices.inverse(route.algebra, route(node))
    route.need(continuity([found.entry]))
    return found


def inv(route: Route, node: Node) -> Indexed:
    return _inverse(route, node.args[0])


def _det(route: Route, node: Node) -> Term:
    if not _square_kron(node):
        return matrices.det(route.algebra, route(node))
    sizes = route.shape(arg.shape[0] for arg in node.args[::-1])
    return terms.mul(
        *(products.whole_power(route.algebra, _det(route, arg), n) for arg, n in zip(node.args, sizes, strict=True))
    )


def det(route: Route, node: Node) -> Term:
    return _det(route, node.args[0])


def adjugate(route: Route, node: Node) -> Indexed:
    matrix = route(node.args[0])
    return matrices.adjugate(route.algebra, matrix, matrices.is_invertible(route.algebra, matrix))


def expm(route: Route, node: Node) -> Indexed:
    return matrices.expm(route.algebra, route(node.args[0]))


def power(route: Route, node: Node) -> Indexed:
    exponent = route.scalar(node.args[1])
    if not route.knowledge.shown(Condition(exponent, ">="), in_range=True):
        raise terms.NoClosedForm("a power of a matrix whose exponent may be negative")
    return matrices.matrix_power(route.algebra, route(node.args[0]), exponent)


def _kron(route: Route, a: Indexed, b: Indexed) -> Indexed:
    algebra = route.algebra
    pairs = [matrices.pairing(algebra, *sizes) for sizes in zip(algebra.shape(a), algebra.shape(b), strict=True)]
    return matrices.einsum(
        algebra, "aik,i,k->a" if len(pairs) == 1 else "aik,ij,kl,bjl->ab", pairs[0], a, b, *pairs[1:]
    )


def kron(route: Route, node: Node) -> Indexed:
    return _kron(route, *map(route, node.args))


def vec(route: Route, node: Node) -> Indexed:
    matrix = route(node.args[0])
    return matrices.einsum(
        route.algebra, "aji,ij->a", matrices.pairing(route.algebra, *route.algebra.shape(matrix)[::-1]), matrix
    )


def block(route: Route, node: Node[int]) -> Indexed:
    algebra, grid = route.algebra, blocks.grid_of(node)

    def as_matrix(part: Node) -> Indexed:
        axes, entry = route(part)
        unit = (algebra.index(ONE), algebra.index(ONE))
        return Indexed((unit[0], *axes) if part.row else (*axes, *unit)[:2], entry)

    parts = [[*map(as_matrix, row)] for row in grid]
    rows = matrices.injections(algebra, [algebra.shape(row[0])[0] for row in parts])
    columns = matrices.injections(algebra, [algebra.shape(part)[1] for part in parts[0]])
    placed = [
        matrices.matmul(algebra, a, part, matrices.transposed(b))
        for a, row in zip(rows, parts, strict=True)
        for b, part in zip(columns, row, strict=True)
    ]
    return algebra.array(
        route.shape(node.shape), lambda *axes: terms.add(*(algebra.at(own, *(*axes, ZERO)[:2]) for own in placed))
    )
