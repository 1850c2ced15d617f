"""What a document has said so far, and for how long each statement holds."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Generic, TypeVar

from ...readers.latex import formula as f
from ...readers.latex.formula import Formula
from .declarations import GROUP_ELEMENT, UNKNOWN, Declaration, bounded, member_of, rational
from .facts import DENSITIES, INDEX_LETTERS, Fact, Range, fact, family, has_operand, is_name, varied
from .notation import FORM
from .usage import Usage, is_capital

T = TypeVar("T")
REVERSED = str.maketrans("<>≤≥", "><≥≤")
_ELEMENT = re.compile(r"g'*(_\{\d\})?|h'*")  # the usual names of a group's elements
_KEPT, _MOST_FACTS, _MOST_FAR, _LARGEST_FACT = 12, 24, 4, 600


class Span(IntEnum):
    """A statement is a theorem with its proof, or the text between two of those."""

    SENTENCE = 0
    STATEMENT = 1
    SECTION = 2
    DOCUMENT = 3


@dataclass(frozen=True)
class Knowledge:
    """All that bears on one step. `facts` has the latest first, and `cited` those that the step refers to."""

    declared: Mapping[Formula, Declaration] = field(default_factory=dict)
    ranks: Mapping[Formula, int] = field(default_factory=dict)
    """As other parts of the document suggest them."""
    random: frozenset[str] = frozenset()
    variables: Mapping[str, frozenset[Formula]] = field(default_factory=dict)
    """On which a family of symbols depends, though they are not written beside it."""
    facts: tuple[Fact, ...] = ()
    cited: tuple[Fact, ...] = ()
    bounds: tuple[Formula, ...] = ()
    """Inequalities between symbols."""
    constrained: frozenset[Formula] = frozenset()
    """The symbols of which something is known that no reading uses."""
    matrices: bool = False
    tensors: bool = False
    redefined: frozenset[str] = frozenset()
    """The signs that need not have their usual sense, and `^` and `p` if those need not be a power and a normalized density."""
    joined: frozenset[Formula] = frozenset()
    """The capitals that stand only right after another, as the P of TP and FP may."""
    dependent: frozenset[Formula] = frozenset()
    """The symbols that may depend on any variable."""


@dataclass(frozen=True)
class _Entry(Generic[T]):
    value: T
    span: Span
    clock: tuple[int, ...]


@functools.lru_cache(maxsize=4096)
def _with_other_indices(name: Formula) -> list[Formula]:
    script, indices = name.parts[0] if len(name.parts) == 1 else f.EMPTY, map(f.symbol, (*INDEX_LETTERS, "1"))
    return [name.having([script.having([own]) if script.kind == "upper" else own]) for own in indices if script]


def _differentiated(formula: Formula) -> Formula | None:
    """The f(x) of f′(x) or df/dx."""
    head = formula.parts[0] if formula.kind in ("call", "derivative") else f.EMPTY
    if formula.kind == "derivative" and head.kind == "symbol":
        return f.call(head, formula.parts[1])
    is_primed = head.kind == "symbol" and head.text.endswith("'")
    return formula.having([replace(head, text=head.text.rstrip("'")), formula.parts[1]]) if is_primed else None


class Context:
    def __init__(self, usage: Usage) -> None:
        self.usage, self.nearby = usage, Usage()  # of the document, and of the section
        self.matrices = self.tensors = self.groups = False  # whether the text speaks of them
        self.redefined = frozenset[str]()
        self.labelled: Mapping[str, Sequence[Fact]] = {}
        self._clock: tuple[int, ...] = (0, 0, 0, 0)
        self._declared: defaultdict[Formula, list[_Entry[Declaration]]] = defaultdict(list)
        self._facts: defaultdict[str, list[_Entry[Fact]]] = defaultdict(list)
        self._relations: defaultdict[Formula, list[_Entry[Formula]]] = defaultdict(list)
        self._ranks: dict[Formula, int] = {}
        self._last: dict[Formula, Fact] = {}  # each left side's last value
        self.ranges: list[Range] = []  # of the indices of this sentence
        self.displayed = set[str]()  # the families of the symbols in this section's displays, before this sentence
        self.qualifier = ""  # of the display that is being read
        self.conditions: list[Formula] = []  # the inequalities that this sentence has put beside its equations

    def advance(self, span: Span) -> None:
        self._clock = (*(count + (k <= span) for k, count in enumerate(self._clock)),)
        self.conditions, self.qualifier = [], ""

    def _note(self, entries: list[_Entry[T]], value: T, span: Span) -> None:
        entries[:] = [*entries[-_KEPT:], _Entry(value, span, self._clock)]

    def _live(self, entries: Iterable[_Entry[T]], least: Span = Span.SENTENCE) -> list[T]:
        spans = ((own, max(own.span, least)) for own in entries)
        return [own.value for own, span in spans if own.clock[span] == self._clock[span]]

    def declare(self, name: Formula, declaration: Declaration, span: Span, anew: bool = False) -> None:
        """A symbol that is introduced `anew` loses its earlier range and value."""
        if anew:
            self._declared[name] = [own for own in self._declared[name] if own.clock == self._clock]
            self.forget(name)
        if declaration != UNKNOWN:
            self._note(self._declared[name], declaration, Span.DOCUMENT if declaration.role == "complex" else span)
            self._ranks.update({name: declaration.rank} if declaration.rank is not None else {})
            self.nearby.functions.update([name.key] * (declaration.role == "function"))

    def forget(self, name: Formula, kept: Span = Span.SENTENCE) -> None:
        """Drop the values that it got before this sentence, or before this longer span."""
        entries = self._facts[family(name)]
        entries[:] = [own for own in entries if own.value.left != name or own.clock[kept] == self._clock[kept]]

    def state(
        self, left: Formula, sign: str, right: Formula, where: str, span: Span, chain: Sequence[Formula] = ()
    ) -> None:
        """Take in a relation, which this chain derives. One that is not a definition holds in its section at most."""
        local, value = min(span, Span.SECTION), rational(right)
        if sign in "<>≤≥" and right.kind == "symbol" and rational(left) is not None:
            return self.state(right, sign.translate(REVERSED), left, where, span)
        if sign in "=≔≡":
            self._equate(left, right, where, span, chain)
        elif left.kind == "symbol" and sign in "<>≤≥" and value is not None:
            self.declare(left, bounded(sign, value), local)
        elif left.kind == "symbol" and sign == "∈":
            self.declare(left, member_of(right), local, anew=span > Span.SENTENCE)
        elif left.kind == "call" and sign == "∈" and member_of(right).rank == 2:
            self.declare(left.parts[0], Declaration(2), local)
        elif left.kind == "symbol" and sign == "~":
            self.declare(left, Declaration(role="random", law=right, special=True), local)
        elif left.kind == "symbol" and sign in (r"\succ", r"\succeq") and value == 0:
            self.declare(left, Declaration(2, set="SPD" if sign == r"\succ" else "PSD"), local)
        elif sign == "←":
            self._facts.pop(family(left), None)
        elif sign != "≠":
            self.constrain(Formula("list", f" {sign if sign in '<>≤≥' else ':'} ", (left, right)), local)
        return None

    def constrain(self, relation: Formula, span: Span) -> None:
        for name in relation.free:
            self._note(self._relations[name], relation, span)

    def _equate(self, left: Formula, right: Formula, where: str, span: Span, chain: Sequence[Formula]) -> None:
        if (
            left.kind == "symbol" and left in right.free and has_operand(right, left)
        ):  # an update, after which what was known of it is out of date
            self._facts.pop(family(left), None)
            return
        if rational(left) is not None or len(right.key) > _LARGEST_FACT * 3 or f.DOTS in (left, right):
            return
        if left.kind == "symbol" and rational(right) is not None:
            span = min(span, Span.SENTENCE if left.key in INDEX_LETTERS else Span.STATEMENT)
        slots = left.free - {left} if is_name(left) else frozenset()
        conditions = (*dict.fromkeys(own for own in self.conditions if own.free & slots),)
        ranges = (*(own for own in self.ranges if own.index in slots),)
        own = replace(
            fact(left, right, where), conditions=conditions, chain=(*chain,), ranges=ranges, qualifier=self.qualifier
        )
        head = left.parts[0] if left.kind == "call" else left
        span = min(span, Span.SECTION) if family(head) in self.displayed else span  # it is a result, and no definition
        self._last[left] = own
        if own not in self._live(self._facts[family(left)])[-1:]:
            self._note(self._facts[family(left)], own, span if is_name(left) else min(span, Span.SECTION))

    def defines(self, left: Formula) -> bool:
        return any(own.left == left for own in self._live(self._facts.get(family(left), ())))

    def _declaration(self, name: Formula, least: Span = Span.SENTENCE) -> Declaration:
        """What was declared of x_i holds of x_j too."""
        found = UNKNOWN
        for own in (name, *_with_other_indices(name)):
            for declaration in self._live(self._declared.get(own, ()), least):
                found = found.merged(declaration)
            if found != UNKNOWN:
                return found if own == name or own.parts[0].kind == "symbol" else Declaration(found.rank, found.sizes)
        return found

    def _bearing(self, formulas: Sequence[Formula]) -> list[Fact]:
        """The facts on parts of these formulas, and then on parts of what those bring in.

        Only a few come from earlier sections, so that a step costs no more in a long document.
        """
        found: dict[Fact, bool] = {}  # whether it is from an earlier section
        pending = [*formulas]
        for formula in pending:
            parts = dict.fromkeys([*formula.walk(), *filter(None, map(_differentiated, formula.walk()))])
            for key in (key for key in dict.fromkeys(map(family, parts)) if key in self._facts):
                entries = [own for own in self._facts[key][::-1] if self._live([own]) and own.value.may_match(parts)]
                for entry in (own for own in entries if own.value not in found and len(found) < _MOST_FACTS):
                    is_far = (section := entry.clock[Span.SECTION]) != self._clock[Span.SECTION]
                    is_latest = section == entries[0].clock[Span.SECTION]
                    if not is_far or (is_latest and sum(found.values()) < _MOST_FAR):
                        found[entry.value] = is_far
                        pending.append(entry.value.right)
        return [*found]

    def knowledge(self, sides: Sequence[Formula], labels: Sequence[str]) -> Knowledge:
        cited = [own for label in labels for own in self.labelled.get(label, ())][:_MOST_FACTS]
        stating = [(own, self._last.get(own.left, own)) for own in cited]
        cited = [replace(own, conditions=last.conditions, ranges=last.ranges) for own, last in stating]
        formulas = [*sides, *(side for own in cited for side in (own.left, own.right))]
        facts = self._bearing(formulas)
        formulas += [own.right for own in facts]
        names = {own for formula in formulas for own in formula.walk() if own.kind == "symbol"}
        heads = {own.parts[0] for formula in formulas for own in formula.walk() if own.kind == "call"}
        declared = {name: found for name in names if (found := self._declaration(name)) != UNKNOWN}
        has_group = self.groups or any(own.role == "group" for own in declared.values())
        elements = (own for own in names - heads if has_group and _ELEMENT.fullmatch(own.key))
        declared |= {own: GROUP_ELEMENT for own in elements if declared.get(own, UNKNOWN).rank is None}
        stated = frozenset().union(*(side.free for side in sides))
        suggested = (self.usage.ranks, self._ranks, self.nearby.ranks)
        relations = [own for name in stated for own in self._live(self._relations.get(name, ()), Span.SECTION)]
        lapsed = {
            own.left
            for name in stated
            for own in self._live(self._facts.get(family(name), ()), Span.SECTION)
            if own not in facts
        }
        narrowed = {name for name in stated if self._declaration(name, Span.SECTION) != declared.get(name, UNKNOWN)}
        bounds = (
            own
            for name in stated
            for own in self._live(self._relations.get(name, ()))
            if re.fullmatch(" [<>≤≥] ", own.text)
        )
        variables = self._variables(names, facts, (names - heads) - declared.keys(), varied(sides))
        moving = varied(sides).union(*(own.drawn for side in sides for own in side.walk() if own.kind == "expectation"))
        moving = moving.union(
            *(call.parts[1].parts for side in sides for own in side.walk() if (call := _differentiated(own)))
        )
        for name in (own for own in names if declared.get(own, UNKNOWN).role != "constant"):
            if tied := self.nearby.ties.get(name, set()) & moving - {name}:
                variables[family(name)] = variables.get(family(name), frozenset()) | tied
        operands = (own.free for formula in formulas for own in formula.walk() if own.text in ("‖", "⟨,⟩"))
        drawn = {own.parts[1] for side in sides for own in side.walk() if own.kind == "expectation"}
        densities = (own for formula in formulas for own in formula.walk() if own.kind == "call")
        events = {name for own in densities if own.parts[0].text in DENSITIES for name in own.parts[1].parts}
        is_abstract = any(declared.get(name, UNKNOWN).abstract for own in operands for name in own)
        return Knowledge(
            declared,
            {name: own[name] for own in suggested for name in names if name in own},
            frozenset(name.text for name in names if name.text in self.usage.random),
            variables,
            (*facts,),
            (*cited,),
            (*sorted({own for own in bounds if own.free <= stated}, key=lambda own: own.key),),
            frozenset(name for own in relations if own.free <= names for name in own.free).union(
                lapsed & stated, narrowed, (name for name, own in declared.items() if own.special)
            ),
            self.matrices or 2 in self.nearby.ranks.values(),
            self.tensors,
            self.redefined | {FORM} if is_abstract else self.redefined,
            frozenset(own for own in names if is_capital(own) and own not in self.usage.apart),
            frozenset(names & self.nearby.dependent - events).union(
                own for own in names - drawn if self.nearby.ties.get(own, set()) & drawn
            ),
        )

    def _variables(
        self, names: set[Formula], facts: Iterable[Fact], bare: set[Formula], by: frozenset[Formula]
    ) -> dict[str, frozenset[Formula]]:
        """A `bare` name has the arguments that its section writes elsewhere. And q has the φ of q_φ, in a derivative `by` φ."""
        found = defaultdict(set, {key: {*self.usage.variables.get(key, ())} for key in map(family, names)})
        for name in (own for own in names if not own.parts):
            found[family(name)] |= self.nearby.subscripts.get(name.text, set()) & by
        for name in (own for own in bare if own.text not in DENSITIES):
            found[family(name)] |= self.nearby.arguments.get(name, set())
        for own in [*facts][::-1] * 2:
            if is_name(own.left) and (head := next(part for part in own.left.walk() if part.kind == "symbol")):
                moments = (
                    part for part in own.right.walk() if part.kind == "expectation" and "|" not in part.parts[0].text
                )
                for name in own.right.free - own.left.free - {name for part in moments for name in part.free}:
                    found[family(head)] |= {name, *found[family(name)]}
        return {letter: frozenset(own) for letter, own in found.items() if own}


def both_ways(sides: Sequence[Formula], where: str) -> list[Fact]:
    """The equation between the ends of a chain, in both directions."""
    found = [fact(a, b, where) for a, b in ((sides[0], sides[-1]), (sides[-1], sides[0])) if rational(a) is None]
    return [replace(own, whole=own.left in own.right.walk(), chain=(*sides,)) for own in found]
