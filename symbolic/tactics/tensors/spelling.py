"""Terms about arrays as a certificate spells them, and the steps that a tactic proposes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ...core.expansion import text
from ...core.terms import Substitution, Term, function, mul, symbol
from ...kernel.tensors.algebra import ENTRYWISE
from ...kernel.tensors.networks import Factor, Indexed, Network
from ...kernel.tensors.rules import DELTA, SUM, Bound, ForAll
from ...kernel.theorem import Argument

Step = tuple[Callable[..., object], tuple[Argument, ...]]  # a rule that adds facts, and its arguments


def atoms(problem: ForAll, terms: Sequence[Term]) -> Iterator[tuple[Term, Network]]:
    names = frozenset().union(*(item.free for item in terms))
    return ((symbol(name), problem.algebra.atoms[name]) for name in sorted(names) if name in problem.algebra.atoms)


def places(problem: ForAll) -> list[tuple[Term, Term]]:
    """The indices in scope, and then the claim's own positions, each with its size."""
    fixed = sorted(problem.algebra.positions, key=lambda own: [*map(text, own)])
    return [*bound(problem, problem.scope), *fixed]


def bound(problem: ForAll, indices: Sequence[Term]) -> Bound:
    return tuple((index, problem.algebra.sizes[index.name]) for index in indices)


def spelled(problem: ForAll, item: Term) -> Term:
    """The term with each atom that the goal does not hold written out."""
    algebra, held = problem.algebra, frozenset().union(*(own.free for own in problem.goal.everything))

    def of_factor(factor: Factor, indices: Sequence[Term]) -> Term:
        if factor[0].kind is ENTRYWISE:
            return spelled(problem, algebra.factor(factor, indices))
        head, slots = factor[0], [indices[k] if isinstance(k, int) else k for k in factor[1]]
        return function(DELTA, [*slots, head.shape[0]]) if algebra.is_delta(head) else function(head.key, slots)

    def of_atom(network: Network) -> Term:
        indices = [*map(algebra.index, network.sizes)]
        found = mul(*(of_factor(factor, indices) for factor in network.factors))
        for pair in bound(problem, indices):
            found = function(SUM, [found, *pair])
        return found

    values = {atom.name: of_atom(own) for atom, own in atoms(problem, [item]) if atom.name not in held}
    return Substitution(values)(item)


def array(problem: ForAll, value: Indexed) -> tuple[Bound, Term]:
    return bound(problem, value.axes), spelled(problem, value.entry)
