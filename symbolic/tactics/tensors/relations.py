"""Multiples of the equations between arrays, such as M·M⁻¹ = I or AB = BA, whose combination is a goal's term."""

from __future__ import annotations

import functools
import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

from ...core.expansion import Monomial, canonical, expand, product, text
from ...core.terms import ONE, ZERO, Term, mul, postorder, symbol
from ...kernel.tensors import matrices, rules
from ...kernel.tensors.networks import Head, Network
from ...kernel.tensors.rules import ForAll
from .spelling import Step, array, atoms, bound, spelled

K = TypeVar("K")
_PRIME, _MOST_ROWS, _FEW_ROWS = 2**61 - 1, 500, 24


@dataclass(frozen=True, eq=False)
class _Row:
    """A law at some positions, times a context, summed over some indices."""

    law: int
    positions: tuple[Term, ...]
    summed: tuple[Term, ...]
    context: Term
    value: Term


def combinations(problem: ForAll) -> Iterator[list[Step]]:
    """One step with the rows that give the goal, if linear algebra finds them, or else with those nearest to its scalars."""
    search = _Search(problem)
    if not search.laws:
        return
    rows = search.solve(False) or search.solve(True) if problem.goal.relation == "==" else None
    closed = [atom for atom, _ in atoms(problem, problem.goal.terms)]
    if rows := rows or [row for atom in closed for row in search.rows(atom, False)][:_FEW_ROWS]:
        written = ((row.law, row.positions, bound(problem, row.summed), spelled(problem, row.context)) for row in rows)
        yield [(rules.contraction, (*written,))]


def exponentials(problem: ForAll) -> Iterator[Step]:
    """The law of exponentials for the argument of each in the goal, beside another's, or beside one of its own matrices."""
    algebra = problem.algebra
    heads = dict.fromkeys(
        head for _, own in atoms(problem, problem.goal.terms) for head, _ in own.factors if not head.parameters
    )
    given = [algebra.arguments(head, [], {})[0] for head in heads if head.kind is matrices.EXPM]
    plain = [algebra.array(head.shape, functools.partial(algebra.entry, head)) for head in heads if not head.kind]
    given, others = (
        [own for a in group if len(a.axes) == 2 for own in (a, matrices.transposed(a))]
        for group in (given, given + plain)
    )
    pairs = ((a, b) for a, b in itertools.product(given, others) if a is not b and algebra.shape(a) == algebra.shape(b))
    return ((rules.exponentials, (array(problem, a), array(problem, b))) for a, b in itertools.islice(pairs, _FEW_ROWS))


class _Search:
    """`laws` are the equations with free indices, and each given one times the goal's inverses, on either side."""

    def __init__(self, problem: ForAll) -> None:
        self._problem, self._algebra = problem, problem.algebra
        self._heads = dict.fromkeys(head for _, own in atoms(problem, problem.goal.terms) for head, _ in own.factors)
        equations = (
            (k, law.term, self._algebra.indices(law.term)) for k, law in enumerate(problem.laws) if law.relation == "=="
        )
        self.laws = [_Row(k, (*indices,), (), ONE, law) for k, law, indices in equations if indices]
        given = [law for law in self.laws if not any(head.kind for head in self._heads_of(law.value))]
        once = [own for law in given for own in self._times_inverses(law, 0)]
        self.laws += [*once, *(own for law in given + once for own in self._times_inverses(law, 1))]
        self._residues: dict[Term, int] = {}
        self.rows = functools.cache(self._rows)

    def _heads_of(self, item: Term) -> list[Head]:
        return [head for _, own in atoms(self._problem, [item]) for head, _ in own.factors]

    def _times_inverses(self, law: _Row, side: int) -> Iterator[_Row]:
        """Those products in which the inverse cancels a factor."""
        algebra, longest = self._algebra, sum(len(own.factors) + 1 for _, own in atoms(self._problem, [law.value]))
        if side >= len(law.positions):
            return
        old = law.positions[side]
        for head in self._heads:
            if head.kind is matrices.INVERSE and not head.parameters and head.shape[0] is algebra.sizes[old.name]:
                for ends in itertools.permutations([old, algebra.index(head.shape[0])]):
                    factor = algebra.entry(head, *ends)
                    value = canonical(algebra.total(factor * law.value, old))
                    if 0 < len(self._heads_of(value)) < longest:
                        yield _Row(law.law, law.positions, (*law.summed, old), law.context * factor, value)

    def _rows(self, atom: Term, inserting: bool) -> list[_Row]:
        """Those in which a law's term is a part of the atom. With `inserting`, that term is the identity, on any index."""
        algebra, network, found = self._algebra, self._algebra.atoms[atom.name], dict[Term, _Row]()
        for law in self.laws:
            indices, functions = algebra.indices(law.value), [head for head in self._heads_of(law.value) if head.kind]
            wanted = inserting and (not functions or any(head in self._heads for head in functions))
            for part, pattern in atoms(self._problem, [law.value]):
                if algebra.indices(part) != indices:
                    continue
                if algebra.is_delta(pattern.factors[0][0]) and len(pattern.factors) == 1:
                    places = self._insertions(network, indices) if wanted and len(indices) == 2 else iter(())
                else:
                    places = (algebra.context(network, match) for match in algebra.matches(part, network))
                for summed, context, values in places:
                    value = canonical(algebra.total(context * algebra.substitute(law.value, values), *summed))
                    if value is not ZERO and value not in found and canonical(-value) not in found:
                        positions = tuple(values.get(own.name, own) for own in law.positions)
                        context *= algebra.substitute(law.context, values)
                        found[value] = _Row(law.law, positions, (*law.summed, *summed), context, value)
        return [*found.values()]

    def _insertions(self, network: Network, axes: list[Term]) -> Iterator[tuple[list[Term], Term, dict[str, Term]]]:
        algebra, size = self._algebra, self._algebra.sizes[axes[0].name]
        indices, seen = [*map(algebra.index, (*network.sizes, size))], set()
        for position, (head, slots) in enumerate(network.factors):
            for k in (k for k, own in enumerate(head.shape) if own is size and slots[k] not in seen):
                slot = slots[k]
                seen.add(slot)
                moved = head, (*slots[:k], len(network.sizes), *slots[k + 1 :])
                factors = (*network.factors[:position], moved, *network.factors[position + 1 :])
                context = mul(*(algebra.factor(own, indices) for own in factors))
                for ends in itertools.permutations([indices[slot] if isinstance(slot, int) else slot, indices[-1]]):
                    yield indices, context, {own.name: end for own, end in zip(axes, ends, strict=True)}

    def _is_unknown(self, name: str) -> bool:
        """Whether the atom counts among the monomials, and not the coefficients."""
        if not (network := self._algebra.atoms.get(name)):
            return False
        solved = any(head.kind and head.shape and head.args[0].entry.op != "symbol" for head, _ in network.factors)
        return bool(solved or self._algebra.indices(symbol(name)) or self.rows(symbol(name), False))

    def _vector(self, item: Term) -> dict[Monomial, int]:
        parts = expand(item, {name for name in item.free if self._is_unknown(name)})
        return {monomial: value for monomial, weight in parts.items() if (value := self._residue(weight))}

    def _residue(self, root: Term) -> int:
        """The value modulo a prime, with a random one for each symbol and function."""
        found = self._residues
        for item in postorder([root], found.__contains__):
            args = [found[arg] for arg in item.args]
            if item.op == "number":
                found[item] = item.value.numerator * pow(item.value.denominator, -1, _PRIME) % _PRIME
            elif item.op in ("add", "mul"):
                found[item] = functools.reduce(int.__add__ if item.op == "add" else int.__mul__, args) % _PRIME
            elif item.op == "pow" and item.exponent.denominator == 1:
                found[item] = args[0] and pow(args[0], int(item.exponent), _PRIME)
            else:
                found[item] = random.Random(f"{item.op} {item.data} {args}").randrange(_PRIME)
        return found[root]

    def _weight(self, monomial: Monomial) -> int:
        return sum(len(own.factors) for _, own in atoms(self._problem, [product(monomial)]))

    def solve(self, inserting: bool) -> list[_Row] | None:
        """Gaussian elimination, on the rows of each monomial that is reached, the lightest first."""
        (goal,) = self._problem.goal.terms
        rest: tuple[dict[Monomial, int], dict[_Row, int]] = self._vector(goal), {}
        basis: dict[Monomial, tuple[dict[Monomial, int], dict[_Row, int]]] = {}
        whole = [*expand(goal, goal.free & self._algebra.atoms.keys())] if inserting else []
        pending = [(monomial, inserting) for monomial in dict.fromkeys([*rest[0], *whole])]
        seen, count = {monomial for monomial, _ in pending}, 0
        heaviest = max(map(self._weight, seen), default=0) + 1
        if inserting:
            laws = [law.value for law in self.laws]
            heaviest += max((len(own.factors) for _, own in atoms(self._problem, laws)), default=0)

        def reduce(vector: dict[Monomial, int], source: dict[_Row, int]) -> None:
            for pivot, (other, its) in basis.items():
                if factor := vector.get(pivot):
                    _subtract(vector, other, factor)
                    _subtract(source, its, factor)

        while pending and rest[0] and count < _MOST_ROWS:
            monomial, first = pending.pop(0)
            for base, exponent in monomial:
                if base.op != "symbol" or base.name not in self._algebra.atoms or exponent < 1:
                    continue
                for row in self.rows(base, first):
                    vector, source, count = self._vector(row.value * product(monomial) / base), {row: 1}, count + 1
                    if any(self._weight(own) > heaviest for own in vector):
                        continue
                    pending += [(own, False) for own in vector if own not in seen]
                    seen.update(vector)
                    reduce(vector, source)
                    if vector:
                        pivot = max(vector, key=lambda own: (self._weight(own), text(product(own))))
                        scale = pow(vector[pivot], -1, _PRIME)
                        basis[pivot] = (
                            {k: v * scale % _PRIME for k, v in vector.items()},
                            {k: v * scale % _PRIME for k, v in source.items()},
                        )
            reduce(*rest)
            pending.sort(key=lambda own: (not own[1], self._weight(own[0])))
        return None if rest[0] else [*rest[1]]


def _subtract(vector: dict[K, int], other: dict[K, int], factor: int) -> None:
    for key, value in other.items():
        if left := (vector.get(key, 0) - factor * value) % _PRIME:
            vector[key] = left
        else:
            vector.pop(key, None)
