"""The tactic for goals about arrays of every size: add facts about their atoms until the scalar tactics succeed."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from ...core import balls
from ...core.derivatives import solved_for
from ...core.terms import NoClosedForm, Term, add, symbol
from ...kernel import goals
from ...kernel.goals import Goal
from ...kernel.rings.ring import TooLarge, Undefined
from ...kernel.tensors import matrices, rules
from ...kernel.tensors.rules import ForAll, NotShown
from ...kernel.theorem import Argument, Prover, apply
from ..combinators import Proof, as_sum_of_products
from ..inequalities import Calculus
from ..prove import SIDE_WORK, prover
from . import determinants, jensen, pseudoinverse, relations, sums
from .spelling import Step, atoms, places
from .structure import by_structure

Facts = Callable[[ForAll], Iterator[list[Step]]]  # batches of steps, each on top of those before
_MOST_INSTANCES = 24


class TensorTactic:
    """With `work`, the limit of each scalar proof. If not `thorough`, it tries only what settles most side conditions."""

    def __init__(self, work: int = SIDE_WORK, thorough: bool = False) -> None:
        self._scalar, self._thorough = functools.partial(by_structure, scalar=prover(work)), thorough

    def __call__(self, problem: ForAll) -> Proof:
        with contextlib.suppress(TooLarge, Undefined, NoClosedForm):
            if proof := self._entries(problem):
                return proof
            if not self._thorough:
                return self._by_batches(problem, sums.signs(problem)) if problem.goal.relation != "==" else None
            if proof := self._by_invertible_factor(problem):
                return proof
            algebraic: list[Facts] = [sums.powers, relations.combinations, determinants.identities]
            order = [*algebraic, sums.signs] if problem.goal.relation == "==" else [sums.signs, *algebraic]
            termwise = (self._by_steps(problem, steps, self._entries) for steps in sums.termwise(problem))
            return (
                self._by_batches(problem, itertools.chain.from_iterable(own(problem) for own in order))
                or next(filter(None, termwise), None)
                or self._on_integers(problem)
                or self._by_tangent_planes(problem)
                or self._by_any(problem, relations.exponentials(problem))
                or self._by_any(problem, pseudoinverse.candidates(problem))
                or apply(rules.entries, problem, lambda goal: apply(goals.impossible, goal, self._scalar))
            )
        return None

    def _by_batches(self, problem: ForAll, batches: Iterator[list[Step]]) -> Proof:
        """Add the next batch of facts, try the scalar tactics, and go on."""

        def then(wider: ForAll) -> Proof:
            return self._entries(wider) or self._by_batches(wider, batches)

        steps = next(filter(None, batches), None)
        return self._by_steps(problem, steps, then, lambda: self._by_batches(problem, batches)) if steps else None

    def _by_steps(
        self,
        problem: ForAll,
        steps: Sequence[Step],
        then: Callable[[ForAll], Proof],
        otherwise: Callable[[], Proof] = lambda: None,
        aside: Callable[[ForAll], Proof] | None = None,
    ) -> Proof:
        """Add the facts of those steps whose premises `aside` proves, and go on. If there is none, do `otherwise`."""
        for k, (rule, arguments) in enumerate(steps):
            reached: list[ForAll] = []

            def premise(asked: ForAll, rest: Sequence[Step] = steps[k + 1 :], reached: list[ForAll] = reached) -> Proof:
                if (asked.goal.terms, asked.goal.existing) != (problem.goal.terms, problem.goal.existing):
                    return (aside or TensorTactic()._entries)(asked)
                reached.append(asked)
                return self._by_steps(asked, rest, then, lambda: then(asked), aside)

            with contextlib.suppress(NotShown):
                if (proof := apply(rule, problem, premise, *arguments)) or reached:
                    return proof
        return otherwise()

    def _entries(self, problem: ForAll) -> Proof:
        """Prove the goal as one about scalars, with the laws that bear on it, and in each case of its Kronecker deltas."""
        algebra = problem.algebra
        if proof := _with_laws(problem, self._scalar):
            return proof
        for _, network in atoms(problem, problem.goal.terms):
            (head, slots), *others = network.factors
            if algebra.is_delta(head) and not others and not network.sizes:
                ends = (own for own in slots if isinstance(own, Term))
                i, j = sorted(ends, key=lambda own: (own not in problem.scope, own.op != "symbol"))
                with contextlib.suppress(NotShown):
                    return apply(rules.equal_indices, problem, self._entries, i, j, head.shape[0])
        return None

    def _by_tangent_planes(self, problem: ForAll) -> Proof:
        """Try Jensen's inequality, with the signs of the sums as facts, since a tangent is taken where those lie."""
        if problem.goal.relation not in (">=", ">"):
            return None

        def scalar(goal: Goal) -> Proof:
            fails = balls.somewhere_fails(goal.terms[0], goal.relation, goal.known, 21)
            return None if fails else prover()(goal) or (Calculus(prover())(goal) if goal.relation != "!=" else None)

        def planes(signed: ForAll) -> Proof:
            term = functools.partial(_with_laws, scalar=scalar)
            found = (
                self._by_steps(signed, steps, self._entries, aside=term) for steps in jensen.tangent_planes(signed)
            )
            return self._entries(signed) or next(filter(None, found), None)

        steps = [*next(sums.signs(problem)), *jensen.positive_means(problem)]
        return self._by_steps(problem, steps, planes, lambda: planes(problem))

    def _by_equations(self, problem: ForAll) -> Proof:
        """As it stands, or with multiples of the equations between arrays."""
        return self._entries(problem) or self._by_batches(problem, relations.combinations(problem))

    def _by_invertible_factor(self, problem: ForAll) -> Proof:
        """Prove a formula for an inverse by multiplying both sides by the matrix."""

        for _, (sizes, ((head, slots), *others)) in atoms(problem, problem.goal.terms):
            if head.kind is matrices.INVERSE and not (sizes or others) and {*slots} == {*problem.scope}:
                arguments = head.key, problem.scope[0], slots != problem.scope
                with contextlib.suppress(NotShown):
                    return apply(rules.invertible_factor, problem, self._by_equations, *arguments)
        return None

    def _by_any(self, problem: ForAll, steps: Iterator[Step]) -> Proof:
        """By the first of the steps whose premises all follow from the equations between arrays."""
        for step in steps:
            with contextlib.suppress(NotShown):
                if proof := apply(step[0], problem, self._by_equations, *step[1]):
                    return proof
        return None

    def _inductive(self, goal: Goal) -> Proof:
        """An inequality's step may follow from the hypothesis, which is the last fact, and the sign of the change."""
        if (proof := self._scalar(goal)) or goal.relation == "==" or not goal.known or len(goal.terms) > 1:
            return proof
        hypothesis = goal.known[-1].term
        return as_sum_of_products(goal, add(hypothesis, goal.terms[0] - hypothesis), self._scalar)

    def _on_integers(self, problem: ForAll) -> Proof:
        """By induction from an integer's stated least value, or on either side of the gap between 0 and 1."""
        names = sorted(problem.integers & problem.algebra.mentions(*problem.goal.terms))
        attempts: list[tuple[Callable[..., object], Prover, tuple[Argument, ...]]] = []
        for name in names:
            ends = [
                solved_for(c.term, name) for c in problem.goal.known if c.relation == ">=" and c.term.free == {name}
            ]
            least = sorted({int(end.value) for end in ends if end and end.op == "number"}, reverse=True)
            attempts += [(rules.induction, self._inductive, (name, own)) for own in least]
        if problem.goal.relation != "==":
            gaps = [symbol(name) - k for name in names for k in (0, -1, 1)]
            gaps += [symbol(a) - symbol(b) for a, b in itertools.permutations(names, 2)]
            attempts += [(rules.whole_numbers, self._entries, (gap,)) for gap in gaps]
        for rule, then, arguments in attempts:
            with contextlib.suppress(NotShown):
                if proof := apply(rule, problem, then, *arguments):
                    return proof
        return None


def _with_laws(problem: ForAll, scalar: Prover) -> Proof:
    """Hand the goal to a tactic for scalars, with instances of the laws as further facts."""
    return apply(rules.entries, problem, scalar, *itertools.islice(_instances(problem), _MOST_INSTANCES))


def _instances(problem: ForAll) -> Iterator[tuple[int, tuple[Term, ...]]]:
    """Each law without indices, and each other at the positions where the goal holds all of its atoms."""
    algebra, held = problem.algebra, frozenset().union(*(own.free for own in problem.goal.everything))
    for k, law in enumerate(problem.laws):
        indices = algebra.indices(law.term)
        choices = ([own for own, size in places(problem) if size is algebra.sizes[i.name]] for i in indices)
        for positions in itertools.product(*choices):
            found = algebra.substitute(law.term, {i.name: own for i, own in zip(indices, positions, strict=True)}).free
            if found & held and (law.relation != "==" or not indices or found & algebra.atoms.keys() <= held):
                yield k, positions
