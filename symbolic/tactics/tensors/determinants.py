"""Products and rotations that relate a goal's determinants to one another."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator

from ...core.expansion import canonical, expand, product
from ...core.terms import ONE, ZERO, Term
from ...kernel.tensors import matrices, rules
from ...kernel.tensors.algebra import Algebra
from ...kernel.tensors.matrices import matmul, transposed
from ...kernel.tensors.networks import Indexed
from ...kernel.tensors.rules import ForAll
from .spelling import Step, array, atoms

Pair = tuple[bool, Indexed, Indexed]  # whether it is for Sylvester's identity, and two matrices
_ROUNDS, _MOST_PAIRS = 4, 40


def identities(problem: ForAll) -> Iterator[list[Step]]:
    """Batches of identities between determinants. Each round has those of the determinants that the last one brought in."""
    algebra, seen, count = problem.algebra, set[Term](), 0
    reached = [*problem.goal.terms]
    for number in range(_ROUNDS):
        new = [(atom, own.factors[0][0]) for atom, own in atoms(problem, reached) if atom not in seen]
        given = [
            algebra.arguments(head, [], {})[0] for _, head in new if head.kind is matrices.DET and not head.parameters
        ]
        seen.update(atom for atom, _ in new)
        pairs = [pair for a in given for pair in _pairs(algebra, a)]
        if number == 0:
            turned = [(a, b) for a, c in itertools.product(given, repeat=2) for b in (c, transposed(c))]
            pairs += [
                (False, a, b)
                for a, b in turned
                if algebra.shape(a) == algebra.shape(b) and _is_shorter(algebra, a, b, seen)
            ]
        if not (pairs := pairs[: _MOST_PAIRS - count]):
            return
        count, reached = count + len(pairs), [own for pair in pairs for own in _determinants(algebra, *pair)]
        yield [(rules.determinants, ((kind, *array(problem, a), *array(problem, b)),)) for kind, a, b in pairs]


def _determinants(algebra: Algebra, sylvester: bool, a: Indexed, b: Indexed) -> list[Term]:
    if not sylvester:
        return [matrices.det(algebra, own) for own in (a, b)]
    rotated = matmul(algebra, b, a)
    shifted = rotated.entry + algebra.delta(algebra.shape(b)[0], *rotated.axes)
    return [matrices.det(algebra, Indexed(rotated.axes, shifted))]


def _is_shorter(algebra: Algebra, a: Indexed, b: Indexed, held: set[Term]) -> bool:
    """Whether the product's determinant is in terms of those at hand, and other than by factoring it again."""
    found = matrices.det(algebra, matmul(algebra, a, b))
    is_new = canonical(found - matrices.det(algebra, a) * matrices.det(algebra, b)) is not ZERO
    return is_new and found.free & algebra.atoms.keys() <= {own.name for own in held}


def _pairs(algebra: Algebra, a: Indexed) -> Iterator[Pair]:
    """Take out a summand that has an inverse, rotate the product in I + XY, or clear a block."""
    (i, j), size = a.axes, algebra.shape(a)[0]
    identity, parts = matrices.diagonal(algebra, size), expand(a.entry, algebra.holding(a.entry, [i.name, j.name]))
    shift = parts.pop(((algebra.delta(size, i, j), 1),), ZERO)
    if shift is ONE and len(parts) == 1:
        ((monomial, weight),) = parts.items()
        for first, last in matrices.cuts(algebra, Indexed(a.axes, product(monomial))):
            yield True, matrices.scaled(first, weight), last
        rows = tuple(own for own in monomial if j not in algebra.indices(own[0]))
        columns = product(tuple(own for own in monomial if own not in rows))
        if i not in algebra.indices(columns):
            first = Indexed((i, algebra.index(ONE)), weight * product(rows))
            yield True, first, Indexed((algebra.index(ONE), j), columns)
    elif shift not in (ZERO, ONE):
        yield False, matrices.scaled(identity, shift), matrices.scaled(a, 1 / shift)
    for b, inverse in _inverses(algebra):
        if algebra.shape(b)[0] is size and shift is ZERO:
            rest = matmul(algebra, inverse, a)
            if algebra.delta(size, *rest.axes).free & canonical(rest.entry).free:
                yield False, b, rest
        for split in (own for own in algebra.splits if algebra.shape(own[0])[0] is size):
            for pivot in (own for own in split if algebra.shape(own)[1] is algebra.shape(b)[0]):
                yield from _cleared(algebra, a, pivot, b, inverse)


def _cleared(algebra: Algebra, a: Indexed, pivot: Indexed, block: Indexed, inverse: Indexed) -> Iterator[Pair]:
    """The row operations that clear the column of a diagonal block."""
    if matrices.is_zero(matrices.difference(algebra, matmul(algebra, transposed(pivot), a, pivot), block)):
        column = matrices.difference(algebra, matmul(algebra, a, pivot), matmul(algebra, pivot, block))
        identity = matrices.diagonal(algebra, algebra.shape(a)[0])
        yield False, matrices.difference(algebra, identity, matmul(algebra, column, inverse, transposed(pivot))), a


def _inverses(algebra: Algebra) -> Iterator[tuple[Indexed, Indexed]]:
    """Each matrix whose inverse the claim holds, beside that, and each such inverse beside the matrix."""
    for head in [own for own in algebra.heads.values() if own.kind is matrices.INVERSE and not own.parameters]:
        pair = algebra.arguments(head, [], {})[0], algebra.array(head.shape, functools.partial(algebra.entry, head))
        for a, b in (pair, pair[::-1]):
            yield a, b
            if not head.symmetries:
                yield transposed(a), transposed(b)
