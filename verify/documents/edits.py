"""The small changes to a formula that undo the usual slips."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..readers.latex import formula as f
from ..readers.latex.formula import Formula
from ..readers.latex.translation import ONE, special_word
from .text.declarations import rational

CERTAIN, OTHERS = ("sign", "factor", "number"), ("exponent", "bracket", "order", "name")
"""Kinds of edit. No fact about the symbols makes a step hold that one of the first kinds makes an identity."""
_ARITHMETIC = ("add", "neg", "mul", "div", "power", "transpose", "function", "matrix", "list")
_OPERATORS = ("norm", "sum", "prod", "integral", "expectation", "derivative", "evaluated", "binder")
_MOST_SWAPPED = 5
Path = tuple[int, ...]


class Change(NamedTuple):
    """`whole` is the `side` after it, and `path` leads to the part that changed."""

    kind: str
    side: Formula
    whole: Formula
    path: Path

    @property
    def before(self) -> Formula:
        return _at(self.side, self._shown())

    @property
    def after(self) -> Formula:
        return _at(self.whole, self._shown())

    @property
    def rescales(self) -> bool:
        """Whether it changes the sign or a factor of the whole side."""
        return self.kind in ("sign", "factor") and self.path in ((), (0,) * (self.side.kind == "neg"))

    @property
    def names(self) -> tuple[Formula, Formula]:
        """The part that changed, before and after."""
        return _at(self.side, self.path), _at(self.whole, self.path)

    @property
    def around(self) -> list[Formula]:
        return [_at(self.side, self.path[:k]) for k in range(len(self.path))]

    def is_under(self, kind: str) -> bool:
        return any(own.kind == kind for own in self.around)

    def _shown(self) -> Path:
        """To a part around the change that is long enough to be found."""
        parent = _at(self.side, self.path[:-1])
        path = self.path[:-1] if parent.kind == "add" and len(parent.key) < 60 else self.path
        while path and (len(_at(self.side, path).key) < 12 or _at(self.side, path).kind in ("list", "neg")):
            path = path[:-1]
        return path


def _sites(formula: Formula, path: Path = ()) -> Iterator[tuple[Path, Formula]]:
    """The parts that are computed with. The arguments of an unknown function are not among them."""
    yield path, formula
    is_open = formula.kind in _ARITHMETIC and (formula.kind != "list" or formula.text[0] in "(⟨")
    is_mean = formula.text == "(#)_{#}" and formula.parts[0].text == "⟨⟩"
    for k, own in enumerate(formula.parts):
        is_body = not k and (formula.kind in _OPERATORS or is_mean or (formula.kind == "prefix" and formula.parts[1]))
        if (
            is_open
            or is_body
            or (formula.kind == "cases" and not k % 2)
            or (k and formula.kind == "call" and special_word(formula))
        ):
            yield from _sites(own, (*path, k))


def _at(formula: Formula, path: Path) -> Formula:
    return _at(formula.parts[path[0]], path[1:]) if path else formula


def _with(formula: Formula, path: Path, part: Formula) -> Formula:
    if not path:
        return part
    return formula.having(_with(own, path[1:], part) if k == path[0] else own for k, own in enumerate(formula.parts))


def _opposite(term: Formula) -> Formula:
    return term.parts[0] if term.kind == "neg" else f.negative(term)


def _number(value: Fraction) -> Formula:
    found = f.number(abs(value.numerator))
    found = found if value.denominator == 1 else Formula("div", "", (found, f.number(value.denominator)))
    return f.negative(found) if value < 0 else found


def _scaled(term: Formula, factor: Formula) -> Formula:
    return f.negative(_scaled(term.parts[0], factor)) if term.kind == "neg" else f.product([factor, term])


def _variants(
    kind: str, part: Formula, parent: Formula, numbers: Sequence[Fraction], names: Sequence[Formula]
) -> Iterator[Formula]:
    parts, is_term = part.parts, parent.kind not in ("mul", "neg") and part.kind != "list"
    is_exponent = parent.kind == "power" and part is parent.parts[1]
    if kind == "sign" and is_term and (parent.kind != "div" or part.kind == "neg"):
        yield _opposite(part)
    if kind == "sign" and part.kind == "add" and len(parts) > 1 and parent.kind == "mul":
        yield (
            f.total(parts[::-1] if len(parts) > 2 else [_opposite(parts[1]), _opposite(parts[0])])
            if len(parts) == 2
            else f.total(map(_opposite, parts))
        )
    if kind == "factor" and part.kind == "mul":
        yield from (f.product([*parts[:k], *parts[k + 1 :]], part.text) for k, own in enumerate(parts) if rational(own))
    if kind == "factor" and part.kind == "div" and parts[1].kind == "number":
        yield parts[0]
    if (
        kind == "factor"
        and is_term
        and part.kind != "number"
        and (parent.kind != "power" or (is_exponent and part.free))
    ):
        factors = [Fraction(2), Fraction(1, 2), *(numbers[:1] if not parent else ())]
        inner = part.parts[0] if part.kind == "neg" else part
        first = rational(inner.parts[0]) if inner.kind == "mul" else None  # which another change removes
        yield from (_scaled(part, _number(own)) for own in dict.fromkeys(factors) if first != 1 / own)
    if kind == "number" and part.kind == "number":
        value = Fraction(part.text)
        others = dict.fromkeys([value - 1, value + 1, value * 2, value / 2, *numbers[1:4]])
        yield from (_number(own) for own in others if own != value and own > is_exponent and own.denominator == 1)
    if kind == "number" and part.free and (is_exponent or part.kind == "add"):  # off by one
        terms = [own for own in (parts if part.kind == "add" else [part]) if rational(own) not in (1, -1)]
        shifted = (f.total([*terms, *own]) for own in ([], [ONE], [f.negative(ONE)])[: 1 + 2 * is_exponent])
        yield from (own for own in shifted if own != part)
    if kind == "number" and is_exponent and part.kind == "div" and (ratio := rational(part)):
        yield from (_number(ratio + own) for own in (1, -1))
    if kind == "exponent" and part.kind == "power" and rational(parts[1]) is not None:
        yield parts[0]
    elif (
        kind == "exponent"
        and part.kind in ("symbol", "add", "norm", "call", "expectation", "div", "function")
        and parent.kind != "power"
        and parent
    ):
        yield Formula("power", "", (part, f.number(2)))
    if kind == "exponent" and part.kind == "div":
        yield part.having(parts[::-1])
    if kind == "exponent" and part.text == "sqrt":
        yield parts[0]
    if kind == "bracket" and part.kind == "add":
        for k, own in enumerate(parts):
            inner = own.parts[0] if own.kind == "neg" else own
            *outer, last = inner.parts if inner.kind == "mul" else [inner]
            sign = _opposite if own.kind == "neg" else lambda term: term
            if last.kind == "add":
                yield f.total([*parts[:k], sign(f.product([*outer, last.parts[0]])), *last.parts[1:], *parts[k + 1 :]])
            for end in range(k + 2, len(parts) + 1) if outer or own.kind == "neg" else ():
                yield f.total(
                    [*parts[:k], sign(f.product([*outer, f.total([last, *parts[k + 1 : end]])])), *parts[end:]]
                )
    if kind == "bracket" and part.kind == "add" and len(parts) == 2 and parts[0].kind == "mul":
        yield f.product([f.total([parts[0].parts[0], parts[1]]), *parts[0].parts[1:]])
    if kind == "bracket" and part.kind == "mul" and parts[-1].kind == "add" and parts[-1].parts[0].key != "1":
        yield f.total([f.product([*parts[:-1], parts[-1].parts[0]]), *parts[-1].parts[1:]])
    if kind == "order" and part.kind == "mul":
        pairs = (k for k in range(len(parts) - 1) if all(own.kind != "number" for own in parts[k : k + 2]))
        yield from (part.having([*parts[:k], parts[k + 1], parts[k], *parts[k + 2 :]]) for k in pairs)
    if kind == "order" and (part.kind == "transpose" or (part.kind == "symbol" and parent.kind == "mul")):
        yield parts[0] if part.kind == "transpose" else Formula("transpose", r"\top", (part,))
    if kind == "name" and parent.kind == "add" and part.free:  # a lost factor, as of the chain rule
        yield from (_scaled(part, own) for own in names[:_MOST_SWAPPED] if own.kind == "symbol")
    if kind == "name" and part.kind == "add":
        inside = [own for own in names if own in part.walk()][:_MOST_SWAPPED]
        yield from (part.replaced({a: b, b: a}) for a, b in itertools.combinations(inside, 2) if a.kind == b.kind)
    if kind == "name" and part.kind == "symbol" and part in names:
        yield from (own for own in names if own != part and own.kind == "symbol")
        yield from [f.total([ONE, f.negative(part)])] * (parent.kind in ("mul", "div"))


def changes(kind: str, side: Formula, other: Formula, ratio: Fraction | None) -> Iterator[Change]:
    """Those of one kind. Parts that the `other` side has too come last. `ratio` is the other side over this, at one point."""
    shared, sites = {own for _, own in _sites(other) if own.parts}, [*_sites(side)]
    copied = {path for path, own in sites if own in shared}
    sites.sort(key=lambda site: any(site[0][:k] in copied for k in range(len(site[0]))))
    numbers = [ratio or Fraction(2), *dict.fromkeys(Fraction(own.text) for own in other.walk() if own.kind == "number")]
    parts = (own for formula in (other, side) for _, own in _sites(formula))
    names = [*dict.fromkeys(own for own in parts if own.kind in ("symbol", "call"))]
    found = (
        (path, part, variant)
        for path, part in sites
        for variant in _variants(kind, part, _at(side, path[:-1]) if path else f.EMPTY, numbers, names)
    )
    # A factor that can be removed is likelier to be the slip than one that is missing.
    ordered = sorted(found, key=lambda own: len(own[2].key) > len(own[1].key)) if kind == "factor" else found
    return (Change(kind, side, _with(side, path, variant), path) for path, _, variant in ordered)
