"""Jensen's inequality and its relatives for sums of every length: the goal's tangent plane in its sums, term by term.

A goal G is a function of sums Sⱼ = Σᵢ sⱼ(i). For weights with Σᵢ w(i) = 1, it is the sum over i of

    Σⱼ ∂ⱼG · sⱼ(i) + (G − Σⱼ ∂ⱼG · Sⱼ) · w(i).

For G = Σ pF(x) − F(m), with m = Σ px and w = p, that is p times the height of F above its tangent at m.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from ...core.conditions import Condition
from ...core.derivatives import diff
from ...core.expansion import canonical
from ...core.terms import ZERO, Term, add, replaced
from ...kernel.tensors.rules import ForAll
from ..inequalities import absolute_values
from .spelling import Step, atoms
from .sums import summed

_MOST_SUMS, _MOST_KINKS = 8, 2


def tangent_planes(problem: ForAll) -> Iterator[list[Step]]:
    """Candidate proofs. Each has one step, or one for each sign of the absolute values of sums, which have no one tangent."""
    (goal,) = problem.goal.terms
    kinks = [t for t in absolute_values(goal) if any(own.sizes for _, own in atoms(problem, [t]))][:_MOST_KINKS]
    branches = [
        replaced(goal, {kink: side * kink.args[0] for kink, side in zip(kinks, sides, strict=True)})
        for sides in itertools.product((1, -1), repeat=len(kinks))
    ]
    for size in dict.fromkeys(own.sizes[0] for _, own in atoms(problem, [goal]) if len(own.sizes) == 1):
        index = problem.algebra.index(size)
        for bodies in zip(*(_summands(problem, own, index) for own in branches), strict=False):
            yield [summed(problem, problem.goal.relation, [index], body) for body in bodies]


def _summands(problem: ForAll, goal: Term, index: Term) -> Iterator[Term]:
    """Summands whose sum is the goal, for each choice of the weights and of multiples of the sums with known values."""
    algebra, size = problem.algebra, problem.algebra.sizes[index.name]
    terms = {atom: algebra.factor_product(own, [index]) for atom, own in atoms(problem, [goal]) if own.sizes == (size,)}
    if len(terms) > _MOST_SUMS:
        return
    slopes = {atom: diff(goal, atom.name) for atom in terms}
    plane, rest = add(*(slopes[k] * terms[k] for k in terms)), goal - add(*(slopes[k] * k for k in terms))
    known = _known_sums(problem, index)
    weights = [own / value for own, value in known if value is not ZERO]
    weights += [1 / size, *(terms[k] / k for k in terms if slopes[k].free & k.free)]
    zeros = [own - value / size for own, value in known]
    for multiples in itertools.product((0, -1, 1), repeat=len(zeros)):
        for weight in [ZERO] if canonical(rest) is ZERO else weights:
            yield add(plane, rest * weight, *(zero * k for zero, k in zip(zeros, multiples, strict=True)))


def _known_sums(problem: ForAll, index: Term) -> list[tuple[Term, Term]]:
    """The term and the value of each sum that an assumption fixes, in the goal's arrays."""
    algebra, arrays = problem.algebra, problem.algebra.mentions(*problem.goal.terms)
    return [
        (algebra.factor_product(algebra.atoms[atom.name], [index]), value)
        for atom, value in algebra.rewrites.items()
        if algebra.atoms[atom.name].sizes == (algebra.sizes[index.name],)
        and not algebra.indices(atom)
        and algebra.mentions(atom) <= arrays | problem.integers
    ][:2]


def positive_means(problem: ForAll) -> list[Step]:
    """A mean m = Σ wx of positive numbers is positive, though some weights may be zero: m · Σ w/x ≥ (Σ w)²."""
    algebra, steps = problem.algebra, list[Step]()
    for atom, network in atoms(problem, problem.goal.terms):
        if len(network.sizes) == 1 and Condition(atom, ">") not in problem.goal.known:
            i, j = (algebra.index(network.sizes[0]) for _ in "ij")
            heads = {head for head, _ in network.factors}
            for weight, value in _known_sums(problem, i):
                if value is not ZERO and all(
                    heads.issuperset(dict(own.factors)) for _, own in atoms(problem, [weight])
                ):
                    x = canonical(algebra.factor_product(network, [i]) / weight)
                    other, y = (algebra.substitute(own, {i.name: j}) for own in (weight, x))
                    steps.append(summed(problem, ">=", [i], weight / x))
                    body = add(weight * other * (x - y) ** 2 / (x * y), 2 * (value / network.sizes[0]) ** 2)
                    steps.append(summed(problem, ">", [i, j], body))
    return steps
