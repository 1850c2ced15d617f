"""The exact route for every size: a tree as the entry at any indices, with what its existence implies.

It takes both sides to exist. So each condition of existence is a fact, and whatever else a formula needs must be shown
on the spot, from the facts so far.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...symbolic.algebra.factors import lowest_terms
from ...symbolic.core.conditions import Condition, Role, continuity, unit_interval
from ...symbolic.core.expansion import canonical, expand, product
from ...symbolic.core.terms import ZERO, NoClosedForm, Term, add, is_rational, is_root, mul, postorder, symbol, term
from ...symbolic.kernel.goals import Goal
from ...symbolic.kernel.tensors.algebra import Algebra
from ...symbolic.kernel.tensors.networks import Indexed
from ...symbolic.kernel.tensors.rules import ForAll
from ...symbolic.kernel.theorem import Ask
from ..model import tree
from ..model.operations import Size, Variable
from ..model.tree import Coords, Node
from .topic import meaning_of

Choices = dict[tuple[Condition, Condition], bool]  # for each alternative, whether its first condition holds
_LARGE = 20


@dataclass
class Knowledge:
    """What is known in one case of a claim. The `choices` select the case, and gain each alternative that is new.

    With `dense`, the claim passes to limits and no equation confines it, so a thin kink may be left out.
    """

    ask: Ask
    symbols: frozenset[str]
    integers: frozenset[str]
    choices: Choices
    dense: bool
    known: dict[Condition, None] = field(default_factory=dict)
    moving: list[tuple[str, Term | Indexed]] = field(default_factory=list)  # each derivative's variable, and its value
    perhaps_unused: bool = False  # whether the part at hand stands in a sum that may be empty
    perhaps_zero: set[Term] = field(default_factory=lambda: {ZERO})  # the sizes that may be zero
    left_out: set[str] = field(default_factory=set)  # the symbols in which a kink was left out
    _weak: list[tuple[Condition, ForAll]] = field(default_factory=list)  # each weak fact, and what was known before it

    def __post_init__(self) -> None:
        self.algebra = Algebra(self.shown)

    def _at_the_point(self, item: Term) -> Term:
        for name, value in reversed(self.moving):
            item = self.algebra.substitute(item, {name: value})
        return item

    def need(self, conditions: Iterable[Condition], everywhere: bool = False) -> None:
        """The part at hand exists only if they hold. Those that hold `everywhere` do not confine it."""
        for own in (own for own in conditions if not own.trivial):
            if self.perhaps_unused and own.role is Role.GIVEN:
                continue
            if self.perhaps_unused:
                self.require(own, "a sum that may be empty, of terms that may not exist")
            elif is_root(own.term) and own.relation in (">", "!="):
                self.need([Condition(own.term.args[0], ">")])
            elif not (fact := Condition(self._at_the_point(own.term), own.relation)).trivial:
                facts = self.algebra.laws if self.algebra.indices(fact.term) else self.known
                if fact.relation in (">=", "==") and fact not in facts and not everywhere:
                    self._weak.append((fact, self._problem()))
                facts[fact] = None

    def is_dense(self) -> bool:
        """Whether the domain is open in the symbols whose kinks were left out, so that the rest of it is dense."""
        confining = (own for own in self._weak if self.left_out & self.algebra.mentions(own[0].term))
        return not self.left_out or (self.dense and all(self.put(self.ask, *own) for own in confining))

    def require(self, condition: Condition, what: str) -> None:
        if not self.shown(condition):
            raise NoClosedForm(what)

    def shown(self, condition: Condition, in_range: bool = False, given: Sequence[Condition] = ()) -> bool:
        """Whether it follows from the facts, for all values of its indices. Its term must exist.
        The facts that are `given` hold too.

        An index whose range may be empty has no upper end, unless `in_range`: a factor may leave its sum, and must exist.
        """
        own, algebra = Condition(self._at_the_point(condition.term), condition.relation), self.algebra
        sizes = {index.name: algebra.sizes[index.name] for index in algebra.indices(own.term) if not in_range}
        endless = {name: algebra.index(symbol("#any")) for name, size in sizes.items() if size in self.perhaps_zero}
        own = Condition(algebra.substitute(own.term, endless), own.relation)
        if own.trivial or own in self.known:
            return True
        more = [Condition(self._at_the_point(fact.term), fact.relation) for fact in given]
        return self.put(self.ask, own, self._problem().given([*more, *unit_interval(condition.over)]))

    def _problem(self) -> ForAll:
        return ForAll(Goal((), "==", (*self.known,)), self.algebra, (*self.algebra.laws,), self.symbols, self.integers)

    def put(self, ask: Ask, condition: Condition, problem: ForAll | None = None) -> bool:
        """Whether `ask` proves the condition for all values of its indices."""
        algebra, problem = self.algebra, problem or self._problem()
        indices, renamed = algebra.indices(condition.term), dict[str, Term]()
        for index in indices:
            indices += [own for own in algebra.indices(algebra.sizes[index.name]) if own not in indices]
        for index in sorted(indices, key=lambda own: own.name):
            problem = problem.inside([canonical(algebra.substitute(algebra.sizes[index.name], renamed))])
            renamed[index.name] = problem.scope[-1]
        problem = problem.about(condition.relation, algebra.substitute(condition.term, renamed))
        with algebra.lent():
            return bool(ask(problem))

    def decide(self, first: Condition, second: Condition) -> bool:
        """Whether the first holds in this case. One of the two must, and they have the same indices."""
        if (found := self.shown(first, in_range=True)) or self.shown(second, in_range=True):
            return found
        if self.perhaps_unused or self.algebra.indices(self._at_the_point(first.term)):
            raise NoClosedForm("a formula with a case for each index")
        a, b = (Condition(self._at_the_point(own.term), own.relation) for own in (first, second))
        self.need([first if self.choices.setdefault((a, b), True) else second])
        return self.choices[a, b]

    @contextlib.contextmanager
    def in_sum(self, may_be_empty: bool) -> Iterator[None]:
        before, self.perhaps_unused = self.perhaps_unused, self.perhaps_unused or may_be_empty
        try:
            yield
        finally:
            self.perhaps_unused = before


class IndexedRoute:
    """`values` has what each symbol stands for, by its name, and `arrays` the trees of the arrays of symbols of fixed size."""

    def __init__(
        self, knowledge: Knowledge, values: Mapping[str, Indexed], arrays: Mapping[Node, str],
        parent: IndexedRoute | None = None, rebound: Iterable[str] = (), substituted: bool = False,
    ) -> None:  # fmt: skip
        self.knowledge, self.algebra, self.values, self.arrays = knowledge, knowledge.algebra, values, arrays
        self.need, self._parent, self._rebound = knowledge.need, parent, frozenset(rebound)
        self._substituted = substituted  # whether a symbol has been given a value that does not move freely
        self.forms: dict[Node, Indexed] = {}

    def __call__(self, node: Node) -> Indexed:
        if self._parent and self._rebound.isdisjoint(map(name_of, node.free)):
            return self._parent(node)
        if node not in self.forms:
            meaning = meaning_of(node)
            if not (meaning.indexed or meaning.formula):
                raise NoClosedForm(f"{node.op.name} at every size")
            found = meaning.indexed(self, node) if meaning.indexed else self(meaning.formula(node))  # type: ignore[misc]
            self.forms[node] = found if isinstance(found, Indexed) else Indexed((), found)
        return self.forms[node]

    def scalar(self, node: Node) -> Term:
        return self(node).entry

    def shape(self, sizes: Iterable[int]) -> list[Term]:
        found = [
            canonical(add(*(mul(term(c), *map(symbol, names)) for names, c in Size.terms_of(own)))) for own in sizes
        ]
        self.need(Condition(canonical(size - 1), ">=") for size in found if size.args)
        return found

    def entrywise(self, operation: Callable[..., Term], nodes: Sequence[Node]) -> Indexed:
        """An operation entry by entry, on arrays of one shape and scalars."""
        parts = [*map(self, nodes)]
        axes = max((part.axes for part in parts), key=len)
        return Indexed(axes, operation(*(self.algebra.at(part, *axes[: len(part.axes)]) for part in parts)))

    def cancelled(self, value: Indexed) -> Indexed:
        """A scalar or a vector with its coefficients in lowest terms, if it is large. Much cancels in nested formulas."""
        if len(value.axes) > 1 or len(postorder([value.entry])) < _LARGE:
            return value
        parts = expand(value.entry, self.algebra.holding(value.entry, (axis.name for axis in value.axes)))
        return Indexed(value.axes, add(*(lowest_terms(weight) * product(own) for own, weight in parts.items())))

    def bind(
        self, values: Mapping[str, Indexed], moving: bool = False, arrays: Mapping[Node, str] | None = None
    ) -> IndexedRoute:
        substituted = self._substituted or (bool(values) and not moving)
        return IndexedRoute(self.knowledge, {**self.values, **values}, arrays or self.arrays, self, values, substituted)

    def name(self, variables: Coords) -> str:
        """The name of the one symbol, or the one whole array, that these variables are."""
        own = variables[0]
        if len(variables) == 1 and (own.origin.value or not own.entry):
            return name_of(own)
        if any(tree.variables(array) == variables for array, name in self.arrays.items() if name == own.name):
            return own.name
        raise NoClosedForm("coordinates that are not one declared array")

    def derivative(self, node: Node, variables: Coords) -> Indexed:
        """The derivative, with the variable's axes last. The variable is first set free of all that is known of its value."""
        knowledge, algebra, name = self.knowledge, self.algebra, self.name(variables)
        value, free = self.values[name], f"#moving {algebra.index(ZERO).name}"
        variable = algebra.constant(free, algebra.shape(value)) if value.axes else Indexed((), symbol(free))
        knowledge.moving.append((free, value if value.axes else value.entry))
        try:
            body, axes = self.bind({name: variable}, moving=True)(node), [*map(algebra.index, algebra.shape(value))]
            algebra.kinks = []
            slope = algebra.diff(body.entry, free, axes)
            for kink in dict.fromkeys(algebra.kinks):
                if not knowledge.shown(Condition(kink, "!=")):
                    self._leave_out(kink, free, algebra.shape(value), not self._substituted)
                    knowledge.left_out.add(name)
            return Indexed((*body.axes, *axes), algebra.substitute(slope, dict(knowledge.moving[-1:])))
        finally:
            knowledge.moving.pop()
            algebra.forget(free)

    def _leave_out(self, kink: Term, name: str, shape: Sequence[Term], plain: bool) -> None:
        """Assume that a kink is avoided, if it is thin: a polynomial whose first or second derivatives are not all zero."""
        algebra, slope, axes = self.algebra, kink, list[Term]()
        heads = [head for own in kink.free & algebra.atoms.keys() for head, _ in algebra.atoms[own].factors]
        polynomial = is_rational(kink) and not continuity([kink]) and not any(head.kind for head in heads)
        for _ in range(2 if plain and polynomial and self.knowledge.dense else 0):
            new = [*map(algebra.index, shape)]
            axes += new
            slope = algebra.diff(slope, name, new)
            if self.knowledge.shown(Condition(algebra.total(slope**2, *axes), ">")):
                return self.need([Condition(kink, "!=")])
        raise NoClosedForm("a derivative where the argument of a root or of abs may be zero")


def name_of(variable: Variable) -> str:
    """The name of the symbol or the array that the variable is, or is an entry of."""
    return str(variable) if variable.origin.value else variable.name
