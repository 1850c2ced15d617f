"""The symbols of a reading. Whatever has no word is a quantity of its own: a function of each variable that reaches into it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ...readers.latex.formula import ATOM, Formula
from ...readers.latex.spelling import spellings
from ...readers.latex.translation import ZERO, Translation
from ...readers.latex.values import Misfit, Value
from ..text.context import Knowledge
from ..text.declarations import UNKNOWN, Declaration
from ..text.facts import DENSITIES, family
from ..text.notation import FORM
from ..text.usage import TIME

POSITIVE = (Fraction(0), False)
_RESERVED = {"e", "pi", "oo", "O", "T"}
_LONGEST_NAME = 30


class NotUnderstood(Exception):
    """A part that cannot stand as a quantity. The message says which, and why."""


@dataclass
class Guesses:
    """What one pass over a step has learnt for the next. A `slot` is a subscript or an argument that is kept as one."""

    ranks: dict[Hashable, int] = field(default_factory=dict)
    opaque: frozenset[Formula] = frozenset()
    slots: set[tuple[str, int]] = field(default_factory=set)
    variables: dict[str, dict[Formula, None]] = field(default_factory=dict)
    words: set[str] = field(default_factory=set)

    def extent(self) -> int:
        return len(self.slots) + sum(map(len, self.variables.values())) + len(self.words)


@dataclass
class Quantity:
    name: str
    formula: Formula
    shape: tuple[int, ...]
    arguments: list[tuple[int, ...]]
    declared: Declaration
    is_whole: bool = False
    is_positive: bool = False
    """Whether that is assumed, so that a root or a logarithm exists."""


@dataclass(frozen=True)
class Draw:
    """The index of an expectation that does not name its variables, and the quantities that it is conditioned on."""

    index: Value
    measure: str
    given: frozenset[Formula]


class Quantities(Translation):
    def __init__(self, knowledge: Knowledge, guesses: Guesses, stated: bool) -> None:
        """Unless `stated`, the sizes that the document gave are left out."""
        super().__init__()
        self.knowledge, self.guesses, self._stated = knowledge, guesses, stated
        self.quantities: dict[Hashable, Quantity] = {}
        self.guessed: dict[Formula, tuple[Hashable, int]] = {}
        self.uses, self.written = Counter[str](), set[Formula]()  # of the side that is being read
        self.exposed = set[str]()  # the names of compound quantities that stand under no operator
        self.varied: dict[Formula, Value] = {}
        self.draws: list[Draw] = []
        self.confined: dict[Formula, frozenset[Formula]] = {}
        """The symbols that depend on a bound variable, though they do not show it."""
        self.held: dict[Formula, dict[str, None]] = {}
        """The variables, each as printed, on which a symbol was taken not to depend."""
        self._names = _RESERVED | guesses.words
        self._bound_names: dict[str, list[str]] = {}
        self._first: dict[tuple[str, int], Formula] = {}

    def rank(self, formula: Formula) -> tuple[int, bool]:
        """The number of its indices, and whether that is certain."""
        raise NotImplementedError

    def is_random(self, formula: Formula) -> bool:
        raise NotImplementedError

    def fresh(self, name: str) -> str:
        name = re.sub(r"^(?=\d)", "q", name[:_LONGEST_NAME])
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name

    def variable(self, formula: Formula) -> str:
        """A name is used again by operators that do not enclose each other."""
        taken = re.findall(
            r"\w+", " ".join(own.text for own in (*self.bound.values(), *(own.index for own in self.draws)))
        )
        names = self._bound_names.setdefault(spelt := spellings(formula)[0], [])
        if all(name in taken for name in names):
            names.append(self.fresh(spelt))
        return next(name for name in names if name not in taken)

    def declared(self, formula: Formula) -> Declaration:
        return self.knowledge.declared.get(formula, UNKNOWN)

    def reaching(self, formula: Formula, names: Sequence[Formula] | None = None) -> Iterator[Formula]:
        """The bound and the differentiated variables on which a formula may depend, through these of its symbols."""
        names = [*formula.free] if names is None else names
        for variable in (*self.bound, *self.varied):
            if any(self._depends(name, variable) for name in names if name == variable or name not in self.bound):
                yield variable

    def _depends(self, name: Formula, variable: Formula) -> bool:
        if name == variable or variable in self.knowledge.variables.get(family(name), ()):
            return True
        if name in self.knowledge.dependent and name not in self.varied:
            return True
        if name in self.confined.get(variable, ()) or (
            variable in self.varied and self.declared(name).role == "function"
        ):
            return True
        if name.text != variable.text:
            return False
        scripts = [*name.parts, *variable.parts]
        if variable in self.varied:  # x_j depends on x_i, since j may be i
            if name.parts == (ZERO,) and variable.parts in ((), (TIME,)) and FORM not in self.knowledge.redefined:
                return False  # a starting point, which in hyperbolic space may be a coordinate
            return not (name.parts and variable.parts and all(own.kind == "number" for own in scripts))
        return not (name.parts and variable.parts) or any(
            own.kind == "list" or own.free & self.bound.keys() for own in scripts
        )

    def _template(self, formula: Formula) -> tuple[str, list[Value], bool]:
        """The text with holes, their values, and whether nothing but holes tells it from its letter."""
        head = formula.parts[0] if formula.kind == "call" else formula
        has_slots = head.kind == "symbol"
        slots = [*head.parts, *(formula.parts[1].parts if formula.kind == "call" else ())] if has_slots else []
        own, texts, holes = family(formula) if has_slots else formula.key, [], []
        for k, part in enumerate(slots):
            slot, mark = (part.parts[0], f"^{part.text}") if part.kind == "upper" else (part, "")
            first = self._first.setdefault((own, k), slot)
            is_computed = first != slot and {first.kind, slot.kind} & {"add", "mul", "div", "neg", "defined", "power"}
            if any(self.reaching(slot)) or (is_computed and k >= len(head.parts)):
                self.guesses.slots.add((own, k))
            if (own, k) in self.guesses.slots and slot.kind not in ("mark", "empty"):
                holes.append(found := self.value(slot))
                is_named = head.text in DENSITIES and k >= len(head.parts)
                indices = {index for name in slot.free for part in name.parts for index in part.free}
                letters = sorted({name.text for name in slot.free - indices}) if is_named else ""
                texts.append(f"#{mark}{found.row}{letters}")
            else:
                texts.append(part.key)
        hidden = self.guesses.variables.setdefault(own if slots else formula.key, {})
        hidden.update(dict.fromkeys(self.reaching(formula, [head] if has_slots else None)))
        for name in hidden:  # one that is free here is left out if it has such variables itself, which may form a cycle
            is_plain = not self.guesses.variables.get(family(name) if name.parts else name.key)
            if name != formula and (name in self.bound or name in self.varied or is_plain):
                holes.append(self.value(name))
                texts.append(f"#{name.key}")
        is_bare = has_slots and all(text[:1] == "#" for text in texts) and head.text not in DENSITIES
        return f"{own}{texts}", holes, is_bare

    def quantity(self, formula: Formula) -> Value:
        if self.declared(formula).role == "complex":
            raise NotUnderstood(f"{formula.latex} is not real")
        if formula in self.varied:
            return self._used(self.varied[formula], formula)
        template, holes, is_bare = self._template(formula)
        draws = [own for own in self.draws if formula not in own.given and self.is_random(formula)]
        if formula.kind in ("symbol", "call"):
            reaching = {*self.reaching(formula)}
            held = [own.latex for own in (*self.bound, *self.varied) if own not in reaching]
            held += ["what is drawn"] * bool(self.draws and not draws)
            self.held.setdefault(formula, {}).update(dict.fromkeys(held))
        name = spellings(
            formula.parts[0].having(())
            if is_bare and formula.kind == "call"
            else formula.having(())
            if is_bare
            else formula
        )[0]
        key = template, *(own.measure for own in draws)
        return self._used(self.applied(key, name, formula, [*holes, *(own.index for own in draws)], template), formula)

    def _used(self, value: Value, formula: Formula) -> Value:
        self.uses[value.text.partition("(")[0]] += 1
        self.written.add(formula)
        if formula.kind != "symbol" and not (self.bound or self.varied):
            self.exposed.add(value.text.partition("(")[0])
        return value

    def applied(
        self,
        key: Hashable,
        name: str,
        formula: Formula,
        holes: Sequence[Value],
        template: Hashable = None,
        rank: int | None = None,
    ) -> Value:
        """The quantity with this key, at these arguments. Its `rank` is guessed for the template, unless it is given."""
        if rank is None:
            rank, is_certain = self.rank(formula)
            if not is_certain:
                rank = self.guesses.ranks.get(template, rank)
                self.guessed[formula] = template, rank
        if any(own.indices for own in holes):
            raise NotUnderstood(f"{formula.latex} has a tensor's free index inside it")
        declared = self.declared(formula)
        key = key, rank, *(len(own.shape) for own in holes)
        if key not in self.quantities:
            shape = (*(self.sizes.of() for _ in range(rank)),)
            self.quantities[key] = Quantity(self.fresh(name), formula, shape, [own.shape for own in holes], declared)
        found = self.quantities[key]
        if (found.declared.low, found.declared.high) != (
            declared.low,
            declared.high,
        ) and template is not None:
            found.declared = replace(found.declared, low=None, high=None)  # it holds of one member of the family only
        fits = [self.sizes.unify(shape, own.shape) for shape, own in zip(found.arguments, holes, strict=True)]
        if rank == declared.rank and self._stated:
            sizes = zip(found.shape, declared.sizes, strict=False)
            fits += [self.sizes.unify((size,), (self.sizes.named(own),)) for size, own in sizes if own]
        if rank == 2 and declared.set:
            fits.append(self.sizes.unify(found.shape[:1], found.shape[1:]))
        if not all(fits):
            raise Misfit(formula, f"the size of {formula.latex} does not fit")
        return Value(found.name + f"({', '.join(own.text for own in holes)})" * bool(holes), ATOM, found.shape)

    def named(self, value: Value) -> Quantity | None:
        """The quantity that a value is."""
        name = value.text.partition("(")[0]
        return (
            next((own for own in self.quantities.values() if own.name == name), None) if value.level == ATOM else None
        )
