"""Facts on the signs of sums: squares, the Cauchy–Schwarz inequality, and comparison term by term."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence

from ...core.expansion import expand
from ...core.terms import ONE, Term, add, mul
from ...kernel.tensors import matrices, products, rules
from ...kernel.tensors.algebra import Algebra
from ...kernel.tensors.networks import Factor, Indexed, Network
from ...kernel.tensors.rules import ForAll
from .spelling import Step, array, atoms, bound, places, spelled

_MOST_FACTORS, _MOST_PAIRS = 8, 10


def summed(problem: ForAll, relation: str, indices: Sequence[Term], body: Term) -> Step:
    return rules.summation, (relation, bound(problem, indices), spelled(problem, body))


def _inner(algebra: Algebra, a: Indexed, b: Indexed, weight: Indexed | None = None) -> Term:
    body = a.entry * algebra.at(b, *a.axes) * (algebra.at(weight, *a.axes) if weight else ONE)
    return algebra.total(body, *a.axes)


def _halves(
    algebra: Algebra, factors: Sequence[Factor], others: Sequence[Factor], sizes: Sequence[Term]
) -> Iterator[Indexed]:
    """Each half of the factors as an array, whose axes are the indices that it shares with the rest and the others."""
    indices = [*map(algebra.index, sizes)]
    for chosen in itertools.combinations(range(len(factors)), len(factors) // 2) if len(factors) % 2 == 0 else ():
        half = [factors[k] for k in chosen]
        own = dict.fromkeys(k for _, slots in half for k in slots if isinstance(k, int))
        outside = {k for _, slots in (*others, *(f for n, f in enumerate(factors) if n not in chosen)) for k in slots}
        first = [k for _, slots in others for k in slots if k in own]
        entry = algebra.total(
            mul(*(algebra.factor(f, indices) for f in half)), *(indices[k] for k in own if k not in outside)
        )
        yield Indexed(
            tuple(indices[k] for k in dict.fromkeys([*first, *own]) if isinstance(k, int) and k in outside), entry
        )


def signs(problem: ForAll) -> Iterator[list[Step]]:
    """First the signs of the goal's sums, and then the inequalities between them."""
    algebra, steps, halves = problem.algebra, list[Step](), list[tuple[Indexed, Indexed | None]]()
    held = dict(atoms(problem, problem.goal.everything))
    arrays = algebra.mentions(*problem.goal.terms)
    known = [
        atom
        for atom in algebra.rewrites
        if not algebra.indices(atom) and algebra.mentions(atom) <= arrays | problem.integers
    ]
    held |= atoms(problem, known)
    short = {atom: own for atom, own in held.items() if own.sizes and len(own.factors) <= _MOST_FACTORS}
    for atom, network in short.items():
        if found := next(_as_square(algebra, atom, network), None):
            halves.append(found)
            half, weight = found
            square = half.entry**2 * (algebra.at(weight, *half.axes) if weight else ONE)
            steps.append(summed(problem, ">=", half.axes, square))
        steps += itertools.islice(_as_definite_form(problem, atom, network), 1)
        if len(network.sizes) == 1:
            index = algebra.index(network.sizes[0])
            body = algebra.factor_product(network, [index])
            steps += [summed(problem, relation, [index], body) for relation in ([">"] if found else [">", ">="])]
            for own in (own for own, size in places(problem) if size is network.sizes[0]):
                steps.append(summed(problem, ">=", [index], body * (1 - algebra.delta(network.sizes[0], index, own))))
    yield steps
    yield [*itertools.islice(_cauchy_schwarz(problem, halves, {atom.name for atom in held}), _MOST_PAIRS)]


def _as_square(algebra: Algebra, atom: Term, network: Network) -> Iterator[tuple[Indexed, Indexed | None]]:
    """T, and a weight w or None, for which the atom or its negative is Σ w·T²."""
    factors = network.factors
    weights = [k for k, (_, slots) in enumerate(factors) if len(slots) == 1 and isinstance(slots[0], int)]
    for k in weights if len(factors) % 2 else [len(factors)]:
        middle = factors[k : k + 1]
        for half in _halves(algebra, factors[:k] + factors[k + 1 :], middle, network.sizes):
            if not half.axes or (middle and len(half.axes) > 1):
                continue
            weight = Indexed(half.axes, algebra.factor((middle[0][0], half.axes), [])) if middle else None
            if _inner(algebra, half, half, weight).free == algebra.rewrites.get(atom, atom).free:
                yield half, weight


def _as_definite_form(problem: ForAll, atom: Term, network: Network) -> Iterator[Step]:
    algebra, factors = problem.algebra, network.factors
    for k, (head, slots) in enumerate(factors):
        if head not in algebra.definite:
            continue
        if len(factors) == 1 and slots == (0, 0):
            yield rules.definite_form, (head.key, *array(problem, matrices.diagonal(algebra, head.shape[0])))
        for half in _halves(algebra, factors[:k] + factors[k + 1 :], [factors[k]], network.sizes):
            if algebra.shape(half)[:1] == head.shape[:1]:
                other = algebra.index(head.shape[0])
                body = half.entry * algebra.entry(head, half.axes[0], other) * algebra.at(half, other, *half.axes[1:])
                if algebra.total(body, other, *half.axes).free == atom.free:
                    yield rules.definite_form, (head.key, *array(problem, half))


def _cauchy_schwarz(problem: ForAll, halves: list[tuple[Indexed, Indexed | None]], held: set[str]) -> Iterator[Step]:
    """By Lagrange's identity, for the pairs whose inner product the goal holds. One fixed entry may be left out."""
    algebra = problem.algebra
    for k, (a, weight) in enumerate(halves):
        shape = algebra.shape(a)
        units = [
            algebra.array(shape, functools.partial(algebra.delta, size, own))
            for own, size in places(problem)[:4]
            if (size,) == shape
        ]
        others = [b for b, _ in halves[k + 1 :]] + [algebra.array(shape, lambda *_: ONE), *units]
        others += [matrices.diagonal(algebra, shape[0])] if shape == shape[:1] * 2 else []
        others += [matrices.transposed(b) for b, _ in halves[k:] if len(b.axes) == 2]
        for b in (b for b in others if algebra.shape(b) == shape):
            inner = _inner(algebra, a, b, weight).free & algebra.atoms.keys()
            if (inner or b not in units) and inner <= held and inner != _inner(algebra, a, a, weight).free:
                i, j = ([*map(algebra.index, shape)] for _ in "ij")
                body = (algebra.at(a, *i) * algebra.at(b, *j) - algebra.at(a, *j) * algebra.at(b, *i)) ** 2
                body *= algebra.at(weight, *i) * algebra.at(weight, *j) if weight else ONE
                yield summed(problem, ">=", [*i, *j], body)
                if units and b not in units and algebra.positions:
                    body = body * (1 - algebra.at(units[-1], *i)) * (1 - algebra.at(units[-1], *j))
                    yield summed(problem, ">=", [*i, *j], body)


def termwise(problem: ForAll) -> Iterator[list[Step]]:
    """A goal that is linear in sums of one length, as one sum. The terms of a sum with a known value may be added to it."""
    algebra, (goal,) = problem.algebra, problem.goal.terms
    single = {atom: own for atom, own in atoms(problem, [goal]) if len(own.sizes) == 1}
    for size in dict.fromkeys(own.sizes[0] for own in single.values()):
        index, names = algebra.index(size), {atom.name for atom, own in single.items() if own.sizes[0] is size}

        def term_of(item: Term) -> Term:
            return algebra.factor_product(algebra.atoms[item.name], [index])  # noqa: B023

        parts = []
        for monomial, weight in expand(goal, names).items():
            inner = next((base for base, n in monomial if base.op == "symbol" and n == 1), None)
            rest = mul(weight, *(base**n for base, n in monomial if base is not inner))
            parts.append(rest * (term_of(inner) if inner else 1 / size))
        known = [
            atom for atom in algebra.rewrites if algebra.atoms[atom.name].sizes == (size,) and not algebra.indices(atom)
        ]
        zeros = [
            term_of(atom) - algebra.rewrites[atom] / size
            for atom in known
            if algebra.atoms[atom.name].factors[0][0].depends & algebra.mentions(goal)
        ][:2]
        for weights in itertools.product((0, 1, -1), repeat=len(zeros)) if problem.goal.relation != "!=" else ():
            body = add(*parts, *(zero * weight for zero, weight in zip(zeros, weights, strict=True)))
            yield [summed(problem, problem.goal.relation, [index], body)]


def powers(problem: ForAll) -> Iterator[list[Step]]:
    """The links between a goal's products and whole powers, and those with exponentials."""
    kinds = {atom: own.factors[0][0].kind for atom, own in atoms(problem, problem.goal.everything) if not own.sizes}
    yield [(rules.next_power, (atom,)) for atom, kind in kinds.items() if kind is products.POWER and len(kinds) > 1]
    yield [
        (rules.positive_factors, (atom,)) for atom, kind in kinds.items() if kind in (products.POWER, products.PRODUCT)
    ]
