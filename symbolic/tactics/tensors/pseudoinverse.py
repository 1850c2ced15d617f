"""Candidates for the pseudo-inverses in a goal, which the four Penrose conditions then test."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from ...core.derivatives import solved_for
from ...core.expansion import canonical
from ...core.terms import ONE, ZERO, Term
from ...kernel.tensors import matrices
from ...kernel.tensors.networks import Head, Indexed
from ...kernel.tensors.pseudoinverse import PSEUDOINVERSE, penrose_conditions
from ...kernel.tensors.rules import ForAll
from .spelling import Step, array, atoms


def candidates(problem: ForAll) -> Iterator[Step]:
    """The formula that the goal gives for one. Then each one's transposed argument, and each inverse in the goal."""
    algebra, found = problem.algebra, list[tuple[Head, Indexed]]()
    held = [*atoms(problem, problem.goal.terms)]
    for atom, (sizes, ((head, slots), *others)) in held if problem.goal.relation == "==" else ():
        if head.kind is not PSEUDOINVERSE or sizes or others:
            continue
        axes = [algebra.index(ONE) if own is ZERO else own for own in slots if isinstance(own, Term)]
        if {*slots} - {ZERO} <= {*problem.scope} and (value := solved_for(canonical(problem.goal.terms[0]), atom.name)):
            found.append((head, Indexed((*axes,), value)))
    heads = dict.fromkeys(head for _, own in held for head, _ in own.factors if not head.parameters)
    inverses = [
        algebra.array(head.shape, functools.partial(algebra.entry, head))
        for head in heads
        if head.kind is matrices.INVERSE
    ]
    for head in (own for own in heads if own.kind is PSEUDOINVERSE):
        found += [(head, matrices.transposed(own)) for own in algebra.arguments(head, [], {}) + inverses]
        found += [(head, own) for own in inverses]
    for head, candidate in found:
        if algebra.shape(candidate) == head.shape and not head.parameters:
            renamed = algebra.array(head.shape, functools.partial(algebra.at, candidate))
            yield penrose_conditions, (head.key, *array(problem, renamed))
