"""The equations that a document has stated, and their use in a formula."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from ...readers.latex import formula as f
from ...readers.latex.formula import Formula
from .declarations import rational

INDEX_LETTERS = ("i", "j", "k", "l", "s", "t", r"\ell")
DENSITIES = ("p", "q", "P", "Q", r"\mathrm{Pr}", r"\mathrm{P}", r"\mathbb{P}", r"\mathrm{p}", r"\pi")
"""Letters that name another function for each argument."""
_SEALED = ("symbol", "other", "upper")  # in which a symbol is a label


@dataclass(frozen=True)
class Range:
    """index = first, …, last. Without a first, the index is in the set `last`, or in one given in words."""

    index: Formula
    first: Formula
    last: Formula

    def __str__(self) -> str:
        if not self.first:
            return rf"{self.index.latex} \in {self.last.latex}"
        return rf"{self.index.latex} = {self.first.latex}, \dots, {self.last.latex}"

    def excludes(self, value: Formula, ends: Mapping[Formula, Sequence[Formula]]) -> bool:
        """Whether the value is seen to leave it, given the `ends` between which the indices of sums run."""
        if not self.first:  # of which only its own index is known to be a member
            return value != self.index or value in ends
        (base, shift), (low, least), (high, most) = map(_shifted, (value, self.first, self.last))
        return any(
            (own == low and shift + more < least) or (own == high and shift + more > most) or own == f.INFINITY != high
            for own, more in map(_shifted, ends.get(base, [base]))
        )


def _shifted(formula: Formula) -> tuple[Formula, Fraction]:
    """Its terms that are no numbers, and the sum of the others."""
    terms = formula.parts if formula.kind == "add" else [formula]
    rest = [own for own in terms if rational(own) is None]
    return f.total(rest) if rest else f.number(0), sum(filter(None, map(rational, terms)), Fraction(0))


@dataclass(frozen=True)
class Fact:
    """left = right, for all values of the `parameters` that meet the `conditions` and lie in the `ranges`.

    One that is `whole` replaces only a whole side. `chain` has the sides by which a display derived it.
    """

    left: Formula
    right: Formula
    where: str
    whole: bool = False
    parameters: tuple[Formula, ...] = ()
    conditions: tuple[Formula, ...] = ()
    chain: tuple[Formula, ...] = ()
    ranges: tuple[Range, ...] = ()
    qualifier: str = ""
    """Words that were not understood, and may say where it holds."""

    @cached_property
    def head(self) -> str:
        """A text that is among the signs of whatever it can match."""
        return next((own.text for own in self.left.walk() if own.kind == "symbol"), self.left.kind)

    def may_match(self, parts: Collection[Formula]) -> bool:
        is_factors = self.left.kind == "mul" and all(own in parts for own in self.left.parts)
        return bool(self.parameters) or self.left in parts or is_factors

    def __str__(self) -> str:
        remark = f', taken to hold here though it is stated "{self.qualifier}"' * bool(self.qualifier)
        ranges = "".join(f", {own}" for own in self.ranges if own.last)
        return f"{self.left.latex} = {self.right.latex}{ranges} ({self.where}{remark})"


def is_name(formula: Formula) -> bool:
    """Whether an equation with this on its left may be a definition."""
    return (
        formula.kind in ("symbol", "call")
        or formula.text == r"\Delta"
        or (formula.kind in ("power", "other") and is_name(formula.parts[0] if formula.parts else f.EMPTY))
    )


def has_operand(formula: Formula, part: Formula) -> bool:
    """Whether the part stands in it, other than as a label, which the Q of W_Q is."""
    is_label = (
        formula.kind == part.kind == "symbol"
        and (f.stem(part) + f.stem(formula)).isupper()
        and part.text != formula.text
    )
    inside = () if is_label else formula.parts
    return formula == part or any(has_operand(own, part) for own in inside)


def family(formula: Formula) -> str:
    """The same for a pattern and for whatever it can match."""
    if formula.kind == "call":
        return f"{family(formula.parts[0])}{formula.parts[1].text}"
    if formula.kind == "symbol":
        return f"{formula.text}_{len(formula.parts)}"
    return family(formula.parts[0]) if formula.kind == "mul" else formula.key


def fact(left: Formula, right: Formula, where: str) -> Fact:
    """An index or an argument that the right side uses in the same way is a parameter."""
    head = left.parts[0] if left.kind == "call" else left
    indices = {index for own in right.walk() if own.kind == "symbol" for index in own.free - {own}}
    found = [own for own in head.parts if own.key in INDEX_LETTERS and own in indices] if head.kind == "symbol" else []
    if left.kind == "call" and head.text not in DENSITIES:
        found += [
            own
            for own in left.parts[1].parts
            if own.kind == "symbol" and own in right.free and (head.text in "fgh" or not f.stem(own).isupper())
        ]
    is_recursive = any(family(own) == family(left) for own in right.walk())
    is_whole = left.kind in ("add", "neg", "div", "number") or has_operand(right, left)
    return Fact(left, right, where, is_whole, () if is_recursive else (*found,))


def _matched(
    pattern: Formula, formula: Formula, parameters: Collection[Formula], found: dict[Formula, Formula]
) -> bool:
    if pattern in parameters:
        return found.setdefault(pattern, formula) == formula and formula.kind not in ("mark", "empty")
    if (pattern.kind, pattern.text, len(pattern.parts)) != (formula.kind, formula.text, len(formula.parts)):
        return False
    return all(_matched(a, b, parameters, found) for a, b in zip(pattern.parts, formula.parts, strict=True))


def _instance(
    own: Fact, formula: Formula, bound: frozenset[Formula], ends: Mapping[Formula, Sequence[Formula]]
) -> tuple[Fact, Formula] | None:
    """The fact with its conditions for this formula, and its value. One on some values says nothing where those are bound."""
    values: dict[Formula, Formula] = {}
    if formula != own.left and not (own.parameters and _matched(own.left, formula, own.parameters, values)):
        return None
    particular = bound - {*own.parameters} - {name for name in bound if name.key in INDEX_LETTERS and name != own.left}
    if own.left in bound or (particular & own.left.free - own.right.free and own.left.kind != "symbol"):
        return None
    if any(name in part.bound for value in values.values() for name in value.free for part in own.right.walk()):
        return None
    if any(span.excludes(values.get(span.index, span.index), ends) for span in own.ranges):
        return None
    conditions = (*(condition.replaced(values) for condition in own.conditions),)
    if any(condition.free & bound for condition in conditions):
        return None
    return replace(own, conditions=conditions), own.right.replaced(values) if values else own.right


def varied(formulas: Sequence[Formula]) -> frozenset[Formula]:
    """The symbols that are differentiated by."""
    kinds = {"derivative", "prefix"}
    parts = (own for formula in formulas if formula.signs & kinds for own in formula.walk() if own.kind in kinds)
    return frozenset(name for own in parts for name in own.parts[1:] if name.kind == "symbol")


def rewritten(formula: Formula, facts: Sequence[Fact], fixed: frozenset[Formula], used: dict[Fact, None]) -> Formula:
    """With the facts put in, also inside what they bring in, and noted in `used`. The `fixed` symbols stay."""
    ends: dict[Formula, list[Formula]] = {}
    for part in formula.walk() if any(own.ranges for own in facts) else ():
        if part.kind in ("sum", "prod") and part.parts[1].text == " = ":
            ends.setdefault(part.parts[1].parts[0], []).extend((part.parts[1].parts[1], part.parts[2]))

    def put(
        own: Fact, found: tuple[Fact, Formula], original: Formula, facts: Sequence[Fact], bound: frozenset[Formula]
    ) -> Formula:
        used[found[0]] = None
        rest = [other for other in facts[: 6 * (len(used) < 40)] if other != own and other.left != own.right]
        return Formula("defined", own.where, (visit(found[1], rest, bound), original))

    def visit(part: Formula, facts: Sequence[Fact], bound: frozenset[Formula]) -> Formula:
        if not any(own.head in part.signs for own in facts):
            return part
        for own in facts:
            if part.kind == own.left.kind and (part is formula or not own.whole) and part not in fixed:
                if value := _instance(own, part, bound, ends):
                    return put(own, value, part, facts, bound)
                for start in range(len(part.parts) - len(own.left.parts) + 1) if part.kind == "mul" else ():
                    end = start + len(own.left.parts)
                    if part.parts[start:end] == own.left.parts and (value := _instance(own, own.left, bound, ends)):
                        before, after = (
                            [visit(x, facts, bound) for x in side] for side in (part.parts[:start], part.parts[end:])
                        )
                        return part.having([*before, put(own, value, own.left, facts, bound), *after])
        if not part.parts or part.kind in _SEALED:
            return part
        if part.kind == "call":
            head, arguments = part.parts
            is_sealed = head.text in DENSITIES and f.signs_of(arguments).strip(",")
            return part if is_sealed else part.having([head, visit(arguments, facts, bound)])
        count = 1 if part.kind in (*f.BINDING, "derivative", "prefix") else len(part.parts)
        inner = bound | {*part.bound}
        return part.having([*(visit(own, facts, inner) for own in part.parts[:count]), *part.parts[count:]])

    return visit(formula, facts, frozenset())
