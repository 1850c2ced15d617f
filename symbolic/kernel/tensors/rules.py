"""The rules for goals about arrays of every size. Each adds facts about the atoms, until the goal is one about scalars.

A certificate cannot name an atom that the goal does not hold, so it *spells* a term: `function(key, positions)` is an
entry of the head with that key, and `function(SUM, [term, index, size])` a sum. `function(DELTA, [i, j, size])` is Kronecker's.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.conditions import Condition, continuity
from ...core.expansion import canonical, expand, text
from ...core.functions import exp, log
from ...core.terms import ONE, ZERO, Substitution, Term, add, mul, rebuild, symbol
from ..goals import Goal, exists
from ..theorem import Ask, Problem, Rejected, rule
from . import matrices, products
from .algebra import Algebra
from .networks import Indexed

SUM, DELTA = "@sum", "@delta"
Bound = tuple[tuple[Term, Term], ...]  # the symbols that spell some indices, each with its size
_LONGEST_STEP = 8


@dataclass(frozen=True)
class ForAll(Problem[bool]):
    """The goal holds for every size, every array and every value of the indices in `scope`, wherever the `laws` do.

    `symbols` are the scalars, and `integers` those of them that are whole numbers.
    """

    goal: Goal
    algebra: Algebra
    laws: tuple[Condition, ...]
    symbols: frozenset[str]
    integers: frozenset[str]
    scope: tuple[Term, ...] = ()

    def given(self, facts: Iterable[Condition]) -> ForAll:
        return replace(self, goal=self.goal.given(facts))

    def about(self, relation: str, *terms: Term) -> ForAll:
        return replace(self, goal=self.goal.about(relation, *terms))

    def inside(self, sizes: Iterable[Term]) -> ForAll:
        """With further indices in scope."""
        numbered = enumerate(sizes, len(self.scope))
        return replace(
            self, scope=(*self.scope, *(self.algebra.index(size, f"#k{k}:{text(size)}") for k, size in numbered))
        )


class Reader:
    """Reads spelled terms, and checks that they exist and that their positions are in range."""

    def __init__(self, problem: ForAll, ask: Ask, indices: Mapping[Term, Term] | None = None) -> None:
        self.problem, self._ask, self.indices = problem, ask, indices or {}

    def inside(self, bound: Bound) -> tuple[Reader, tuple[Term, ...]]:
        algebra = self.problem.algebra
        if any(size is not ONE and (size not in algebra.sizes.values() or algebra.indices(size)) for _, size in bound):
            raise NotShown
        inner = self.problem.inside(size for _, size in bound)
        new = inner.scope[len(self.problem.scope) :]
        return Reader(
            inner, self._ask, {**self.indices, **dict(zip((name for name, _ in bound), new, strict=True))}
        ), new

    def __call__(self, spelled: Term) -> Term:
        return self.existing(self._read(spelled))

    def existing(self, item: Term) -> Term:
        goal = self.problem.goal
        stated = {(c.term, c.relation) for c in (*goal.known, *continuity(goal.everything))}
        for c in continuity([item]):
            if (c.term, c.relation) not in stated and not self._ask(self.problem.about(c.relation, c.term)):
                raise NotShown
        return item

    def fact(self, item: Term, relation: str) -> Condition:
        return Condition(self.existing(canonical(item)), relation)

    def positions(self, spelled: Sequence[Term], sizes: Sequence[Term]) -> list[Term]:
        algebra, found = self.problem.algebra, [self.indices.get(own, own) for own in spelled]
        for own, size in zip(found, sizes, strict=True):
            in_scope = own in self.problem.scope and algebra.sizes[own.name] is size
            if not in_scope and (own, size) not in algebra.positions and not (own is ZERO and size is ONE):
                raise NotShown
        return found

    def array(self, bound: Bound, spelled: Term) -> Indexed:
        inner, axes = self.inside(bound)
        found = Indexed(axes, inner(spelled))
        return self.problem.algebra.array(
            self.problem.algebra.shape(found), lambda *own: self.problem.algebra.at(found, *own)
        )

    def _read(self, item: Term) -> Term:
        problem, algebra = self.problem, self.problem.algebra
        if item.op == "symbol":
            in_goal = item.name in algebra.atoms and any(item.name in own.free for own in problem.goal.everything)
            if not (item in self.indices or item in problem.scope or item.name in problem.symbols or in_goal):
                raise NotShown
            return self.indices.get(item, item)
        if item.op == "function" and item.unspecified.name == SUM:
            inner, new = self.inside((item.args[1:3],))  # type: ignore[arg-type]
            return algebra.total(inner(item.args[0]), *new)
        if item.op == "function" and item.unspecified.name == DELTA:
            return algebra.delta(item.args[2], *self.positions(item.args[:2], item.args[2:] * 2))
        if item.op == "function" and (head := algebra.heads.get(item.unspecified.name)):
            if head.parameters:
                raise NotShown
            return algebra.entry(head, *self.positions(item.args, head.shape))
        return rebuild(item, map(self._read, item.args)) if item.args else item


class NotShown(Rejected):
    """A step names a term that is not known to exist, or one that its rule cannot take."""


def _instance(reader: Reader, position: int, spelled: Sequence[Term]) -> Condition:
    algebra, law = reader.problem.algebra, reader.problem.laws[position]
    own = Indexed((*algebra.indices(law.term),), law.term)
    return Condition(canonical(algebra.at(own, *reader.positions(spelled, algebra.shape(own)))), law.relation)


@rule(ForAll)
def entries(problem: ForAll, ask: Ask, *instances: tuple[int, tuple[Term, ...]]) -> bool | None:
    """A goal that holds with the atoms as unrelated reals holds. It may use the laws at some positions, and each index's range."""
    algebra, reader = problem.algebra, Reader(problem, ask)
    goal = problem.goal.given(_instance(reader, *own) for own in instances)
    free = problem.scope if any(index.name in own.free for index in problem.scope for own in goal.everything) else ()
    return ask(
        goal.given(Condition(own, ">=") for index in free for own in (index, algebra.sizes[index.name] - 1 - index))
    )


@rule(ForAll)
def equal_indices(problem: ForAll, ask: Ask, i: Term, j: Term, size: Term) -> bool | None:
    """An index or an integer equals another position in its range, or else their δ is zero.

    No function whose value is an array may depend on the integer: it need not exist at j, and its laws would outlast the case.
    """
    algebra = problem.algebra
    if i.op != "symbol" or i is j:
        return False
    if i not in problem.scope and (
        i.name in algebra.mentions(j, *algebra.sizes.values())
        or any(head.shape and i.name in head.depends for head in algebra.heads.values())
    ):
        return False
    Reader(problem, ask).positions([i, j], [size, size])
    if (delta := algebra.delta(size, i, j)).args:  # an assumption has rewritten it
        return False
    equal = problem.goal.rewritten(lambda item: algebra.substitute(item, {i.name: j}))
    apart = problem.goal.rewritten(Substitution(dict.fromkeys(delta.free, ZERO)))
    return ask(replace(problem, goal=equal)) and ask(replace(problem, goal=apart))


@rule(ForAll)
def whole_numbers(problem: ForAll, ask: Ask, item: Term) -> bool | None:
    """A polynomial in whole numbers, with whole coefficients, is at most 0 or at least 1."""
    whole = item.free <= problem.integers and all(
        weight.value.denominator == 1 and all(base.op == "symbol" and n in range(99) for base, n in monomial)
        for monomial, weight in expand(item).items()
    )
    return (
        whole
        and not continuity([item])
        and all(ask(problem.given([Condition(own, ">=")])) for own in (-item, item - 1))
    )


@rule(ForAll)
def summation(problem: ForAll, ask: Ask, relation: str, bound: Bound, spelled: Term) -> bool | None:
    """A sum of terms that are zero, or not negative, is so too. So is one of positive terms, if it has any."""
    reader = Reader(problem, ask)
    inner, new = reader.inside(bound)
    body = inner(spelled)
    premises = [
        inner.problem.about(relation, body),
        *(problem.about(">", size) for _, size in bound if relation == ">"),
    ]
    if relation not in ("==", ">=", ">") or not all(map(ask, premises)):
        return False
    return ask(problem.given([reader.fact(problem.algebra.total(body, *new), relation)]))


@rule(ForAll)
def contraction(problem: ForAll, ask: Ask, *rows: tuple[int, tuple[Term, ...], Bound, Term]) -> bool | None:
    """A law that is an equation stays one when it is multiplied by a term and summed."""
    reader, found = Reader(problem, ask), []
    for position, spelled, bound, context in rows:
        inner, new = reader.inside(bound)
        if (law := _instance(inner, position, spelled)).relation != "==":
            return False
        found.append(reader.fact(problem.algebra.total(law.term * inner(context), *new), "=="))
    return ask(problem.given(found))


@rule(ForAll)
def invertible_factor(problem: ForAll, ask: Ask, key: str, index: Term, turned: bool) -> bool | None:
    """A vector is zero if its product with an invertible matrix is. The facts must say nothing of its index."""
    algebra, goal, head = problem.algebra, problem.goal, problem.algebra.heads[key]
    if head.kind is not matrices.INVERSE or head.parameters or goal.relation != "==" or len(goal.terms) > 1:
        return False
    others = [*(fact.term for fact in goal.known), *(algebra.sizes[own.name] for own in problem.scope)]
    if (
        index not in problem.scope
        or algebra.sizes[index.name] is not head.shape[0]
        or index in algebra.indices(*others)
    ):
        return False
    bare = replace(problem, goal=Goal((), "==", goal.known))
    (matrix,), vector = algebra.arguments(head, [], {}), Indexed((index,), Reader(bare, ask).existing(goal.terms[0]))
    found = matrices.matmul(algebra, matrices.transposed(matrix) if turned else matrix, vector)
    return ask(bare.about("==", Reader(bare, ask).existing(canonical(algebra.at(found, index)))))


@rule(ForAll)
def definite_form(problem: ForAll, ask: Ask, key: str, bound: Bound, spelled: Term) -> bool | None:
    """For a positive semidefinite S, the trace of Tᵀ S T is not negative. It is positive if S is definite and T is not zero."""
    algebra, reader = problem.algebra, Reader(problem, ask)
    head, vector = algebra.heads[key], reader.array(bound, spelled)
    if head not in algebra.definite or head.parameters or algebra.shape(vector)[:1] != head.shape[:1]:
        return False
    matrix, rest = algebra.array(head.shape, lambda *axes: algebra.entry(head, *axes)), "klm"[: len(bound) - 1]
    form = matrices.einsum(algebra, f"i{rest},ij,j{rest}->", vector, matrix, vector).entry
    square = reader.existing(canonical(matrices.einsum(algebra, f"i{rest},i{rest}->", vector, vector).entry))
    strict = algebra.definite[head] and ask(problem.about(">", square))
    return ask(problem.given([reader.fact(form, ">" if strict else ">=")]))


@rule(ForAll)
def determinants(problem: ForAll, ask: Ask, *pairs: tuple[bool, Bound, Term, Bound, Term]) -> bool | None:
    """det XY = det X · det Y for square matrices. And Sylvester's identity: det(I + XY) = det(I + YX)."""
    algebra, reader, found = problem.algebra, Reader(problem, ask), []
    for sylvester, *spelled in pairs:
        x, y = reader.array(*spelled[:2]), reader.array(*spelled[2:])  # type: ignore[arg-type]
        (m, n), turned = algebra.shape(x), algebra.shape(y)[::-1]
        if (m, n) != turned or not (sylvester or m is n):
            return False
        if sylvester:
            turns = (m, matrices.matmul(algebra, x, y)), (n, matrices.matmul(algebra, y, x))
            sides = [matrices.plus(algebra, matrices.diagonal(algebra, size), own) for size, own in turns]
            gap = matrices.det(algebra, sides[0]) - matrices.det(algebra, sides[1])
        else:
            gap = matrices.det(algebra, matrices.matmul(algebra, x, y)) - matrices.det(algebra, x) * matrices.det(
                algebra, y
            )
        found.append(reader.fact(gap, "=="))
    return ask(problem.given(found))


@rule(ForAll)
def exponentials(problem: ForAll, ask: Ask, *spelled: tuple[Bound, Term]) -> bool | None:
    """If X and Y commute, then exp X · exp Y = exp(X + Y), and exp X commutes with Y."""
    algebra, reader = problem.algebra, Reader(problem, ask)
    x, y = (reader.array(*own) for own in spelled)
    if len({*algebra.shape(x), *algebra.shape(y)}) > 1 or {*algebra.indices(x.entry, y.entry)} - {*x.axes, *y.axes}:
        return False
    kept = dict(algebra.laws)  # X and Y may exist at this goal's points alone
    a, b, both = (matrices.expm(algebra, own) for own in (x, y, matrices.plus(algebra, x, y)))
    algebra.laws = kept
    inner = problem.inside(algebra.shape(x))
    commutator, *laws = (
        matrices.difference(algebra, matrices.matmul(algebra, p, q), other)
        for p, q, other in (
            (x, y, matrices.matmul(algebra, y, x)),
            (a, b, both),
            (a, y, matrices.matmul(algebra, y, a)),
        )
    )
    if not ask(inner.about("==", canonical(algebra.at(commutator, *inner.scope[-2:])))):
        return False
    return ask(replace(problem, laws=(*problem.laws, *(Condition(algebra.standard(own).entry, "==") for own in laws))))


def _head_in_goal(problem: ForAll, atom: Term) -> tuple[object, list[Indexed]]:
    """The kind and the arguments of a scalar function's value that the goal holds."""
    sizes, ((head, slots), *others) = problem.algebra.atoms[atom.name]
    if sizes or others or head.shape or not any(atom.name in own.free for own in problem.goal.everything):
        raise NotShown
    return head.kind, problem.algebra.arguments(head, [own for own in slots if isinstance(own, Term)], {})


@rule(ForAll)
def positive_factors(problem: ForAll, ask: Ask, atom: Term) -> bool | None:
    """A product or a whole power of positive terms is the exponential of the sum of their logarithms."""
    algebra, (kind, args) = problem.algebra, _head_in_goal(problem, atom)
    inner = problem.inside(algebra.shape(args[0]))
    new = inner.scope[len(problem.scope) :]
    base = algebra.at(args[0], *new)
    if kind not in (products.POWER, products.PRODUCT) or not ask(inner.about(">", Reader(inner, ask).existing(base))):
        return False
    exponent = mul(algebra.total(log(base), *new), *(arg.entry for arg in args[1:]))
    return ask(problem.given([Reader(problem, ask).fact(atom - exp(exponent), "==")]))


@rule(ForAll)
def next_power(problem: ForAll, ask: Ask, atom: Term) -> bool | None:
    """aᵏ⁺¹ = a·aᵏ, if k ≥ 0 or a ≠ 0."""
    kind, args = _head_in_goal(problem, atom)
    if kind is not products.POWER:
        return False
    reader, (base, exponent) = Reader(problem, ask), (arg.entry for arg in args)
    gap = products.whole_power(problem.algebra, base, exponent + 1) - base * atom
    return (ask(problem.about(">=", exponent)) or ask(problem.about("!=", base))) and ask(
        problem.given([reader.fact(gap, "==")])
    )


@rule(ForAll)
def induction(problem: ForAll, ask: Ask, name: str, least: int) -> bool | None:
    """The goal holds at the integer's least value, and passes from each value to the next, by the facts that do not hold it.

    Arrays are read as sequences, whose sums and products gain terms at their ends.
    """
    algebra, goal, k = problem.algebra, problem.goal, symbol(name)
    if (
        name not in problem.integers
        or problem.scope
        or (name in algebra.naturals and least < 0)
        or type(least) is not int
    ):
        return False
    if name in algebra.mentions(*algebra.rewrites, *algebra.rewrites.values()):
        return False
    sizes: list[Term] = []
    first, following = (
        tuple(_moved(algebra, own, k, value, sizes) for own in goal.terms) for value in (ZERO + least, k + 1)
    )
    start = Goal(first, goal.relation, tuple(c for c in goal.known if name not in algebra.mentions(c.term)))
    later = Goal((), "==", (*start.known, Condition(k - least, ">=")))
    step = later.given(Condition(own, goal.relation) for own in goal.terms).about(goal.relation, *following)
    premises = [goal.about(">=", k - least), *(later.about(">=", size) for size in dict.fromkeys(sizes)), start, step]
    return (
        exists(replace(start, terms=()), ask, *first)
        and exists(later, ask, *goal.terms, *following)
        and all(map(ask, premises))
    )


def _moved(algebra: Algebra, item: Term, k: Term, value: Term, sizes: list[Term]) -> Term:
    """The term at a number or at k + 1, with the terms that its sums and products then gain written out."""

    def gained(body: Term, index: Term) -> tuple[bool, list[Term]]:
        """Whether the old terms stay, and the new ones."""
        sizes.append(old := algebra.sizes[index.name])
        start = old if value.free or not old.free & k.free else ZERO
        count = canonical(Substitution({k.name: value})(old) - start)
        if count.op != "number" or count.value not in range(_LONGEST_STEP + 1):
            raise NotShown
        return start is old, [algebra.substitute(body, {index.name: start + own}) for own in range(int(count.value))]

    def atom(name: str) -> Term:
        network = algebra.atoms[name]
        if not network.sizes and network.factors[0][0].kind is products.PRODUCT and not network.factors[0][1]:
            (vector,) = algebra.arguments(network.factors[0][0], [], {})
            if k.name in algebra.mentions(vector.entry):
                raise NotShown
            stays, new = gained(vector.entry, *vector.axes)
            return mul(*[symbol(name)] * stays, *new)
        for head, _ in network.factors:
            inner = {own for arg in head.args for own in algebra.holding(arg.entry, [k.name])}
            plain = head.kind is products.POWER and not head.parameters and inner <= {k.name}
            if algebra.is_delta(head) or (k.name in head.depends and not plain):
                raise NotShown
        indices = [*map(algebra.index, network.sizes)]
        body = algebra.factor_product(network, indices, {k.name: value})
        for index in indices:
            stays, new = gained(body, index)
            body = add(*[algebra.total(body, index)] * stays, *new)
        return body

    return Substitution({name: value if name == k.name else atom(name) for name in algebra.holding(item, [k.name])})(
        item
    )
