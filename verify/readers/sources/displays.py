"""A display as chains of relations. Rows continue a side or a chain, and text, commas and wide spaces end one."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..latex import commands as c
from ..latex.items import ENVIRONMENT, REFERENCE, TEXT, Item, Items, split
from ..latex.tokens import PARAGRAPH, Token, joined

_LAYOUTS = {
    "split",
    "aligned",
    "alignedat",
    "gathered",
    "multlined",
    "align",
    "alignat",
    "gather",
    "equation",
    "multline",
}
_WHOLE = {"array", "cases", "dcases", "eqnarray", "matrix"}  # layouts only if they are all that there is
_OPERATORS = {*"+-/", *c.commands("cdot times pm mp"), *c.LOOSE_OPERATORS, *c.TIGHT_OPERATORS} - {r"\#"}
_LARGE = c.BINDERS | c.commands("sum prod int")
_SEPARATORS = {*",;.:⇒⇔", *c.commands("quad forall exists blacktriangleright triangleright qed square blacksquare Box")}
_CONDITIONAL = re.compile(
    r"(?i)\b(if|for|when|whenever|since|because|as|given|s\.? ?t|subject|such|provided|forall|exists|on|by|using)\b"
)
_GLOSS = re.compile(r"(?i)\b(where|with)\b")
_OPENING, _CLOSING = {*c.BRACKETS, r"\lvert", r"\lVert"}, {*c.BRACKETS.values(), r"\rVert"}


@dataclass
class Chain:
    """`signs` are the relations between the `sides`. `role` is `main`, `gloss` (after "where") or `condition`.

    `subjects` stand before the first side with commas, as the x in `x, y ∈ S`, and `rest` after the last one.
    """

    role: str = "main"
    sides: list[list[Item]] = field(default_factory=lambda: [[]])
    signs: list[Item] = field(default_factory=list)
    subjects: list[list[Item]] = field(default_factory=list)
    rest: list[list[Item]] = field(default_factory=list)
    leads: bool = True
    """Whether it is the first in its row."""
    implied: bool = False
    """Whether an arrow leads to it or from it."""
    doubtful: set[int] = field(default_factory=set)
    """The sides that were joined from rows without an operator between them."""
    aligned: bool = False
    """Whether a relation of it stands at the start of a column."""
    remarks: dict[int, list[Item]] = field(default_factory=dict)
    """The text and the references that follow a side."""


def printed(tokens: Sequence[Token], first: Item, last: Item) -> str:
    """The source from one item to another with its macros expanded, without what only lays it out."""
    start, end = first.first, last.last + 1
    while start and tokens[start - 1].text in c.FONTS:
        start -= 1
    text = joined(token.text for token in tokens[start:end] if token.text.isprintable() and token.text != PARAGRAPH)
    text = re.sub(r"\\(label|tag\*?|hphantom) ?\{([^{}]|\{[^{}]*\})*\}|\\(nonumber|notag)\b|\\(left|right)\.", "", text)
    if r"\begin" not in text:
        text = re.sub(r"\\\\(\[[^\]]*\])?|(?<!\\)&", " ", text)
    depth = lowest = 0
    for mark in re.findall(r"\\.|[{}]", text):
        lowest = min(lowest, depth := depth + (mark == "{") - (mark == "}"))
    return " ".join(("{" * -lowest + text + "}" * (depth - lowest)).split())


def _flattened(items: Items) -> Iterator[Item]:
    content = [own for own in items if own.text not in (*_SEPARATORS, r"\{", r"\}")]
    for item, following in itertools.zip_longest(items, items[1:]):
        if item.text == "&" and following and following.text[len(ENVIRONMENT) : -1] in _LAYOUTS:
            continue  # which has columns of its own
        name = item.text[len(ENVIRONMENT) : -1] if item.text.startswith(ENVIRONMENT) else ""
        is_whole = name in _WHOLE and len(content) == 1
        if name in _LAYOUTS or is_whole:
            is_side = not is_whole and c.RELATIONS.isdisjoint(own.text for own in item.args[0])
            yield from (own for own in _flattened(item.args[0]) if own.text != "&" or not is_side)
        elif len(content) != 1 or not content[0].text.startswith(ENVIRONMENT) or item.text not in (r"\{", r"\}"):
            yield item


def chains_of(items: Items, environment: str = "") -> list[Chain]:
    builder = _Builder(pairs=environment not in ("eqnarray", "IEEEeqnarray"))
    for row in split((*_flattened(items),), "\\\\"):
        builder.add(row)
    return [_conditioned(chain) for chain in builder.chains if chain.signs]


def _conditioned(chain: Chain) -> Chain:
    """In x | c = i ∼ P, the first sign is a part of the left side."""
    bars = [own for own in chain.sides[0] if own.text in ("|", r"\mid")]
    if len(bars) == 1 and [own.text for own in chain.signs[:2]] == ["=", "~"]:
        chain.sides[:2] = [[*chain.sides[0], chain.signs.pop(0), *chain.sides[1]]]
    return chain


def _content(row: Sequence[Item]) -> list[Item]:
    return [own for own in row if own.text not in ("&", r"\quad")]


def _parts_thousands(row: Items, k: int) -> bool:
    """Whether this is the comma of a number such as 12,000."""
    return row[k].text == "," and bool(re.match(r"\d,\d{3}(?!\d)", "".join(own.text[0] for own in row[k - 1 : k + 5])))


class _Builder:
    def __init__(self, pairs: bool) -> None:
        self.chains: list[Chain] = []
        self._pairs = pairs  # whether every second & starts a column of equations
        self._columns: dict[int, Chain] = {}  # the chain that a later row may continue
        self._open: Chain | None = None  # the chain that is being written
        self._last: Chain | None = None  # the latest that has a relation
        self._leads = True
        self._role, self._depth, self._implied, self._comma = "main", 0, False, False

    def _start(self) -> Chain:
        before, self._open = (
            self.chains[-1] if self.chains else None,
            Chain(self._role, leads=self._leads, implied=self._implied),
        )
        if before and self._comma and not before.signs:
            self._open.subjects = [*before.subjects, before.sides[0]]
        if self._last and self._comma:
            self._last.rest.append(self._open.sides[0])
        self.chains.append(self._open)
        self._implied = self._leads = False
        return self._open

    def _resume(self, row: Items, column: int) -> None:
        """Decide whether a row, or a column of it, goes on with a side, goes on with a chain, or starts anew."""
        content, above = _content(row), self._open if not column and len(self._columns) < 2 else None
        chain, first = self._columns.get(column), content[0].text
        if above and (self._depth > 0 or not above.sides[-1] or above.sides[-1][-1].text in _OPERATORS):
            if above.sides[-1] and first == above.sides[-1][-1].text and first != "-":
                above.sides[-1].pop()
            elif above.sides[-1] and first == "-" == above.sides[-1][-1].text:
                above.doubtful.add(len(above.signs))
            elif not above.sides[-1] and above.signs and first == above.signs[-1].text:
                above.signs.pop()
                above.sides.pop()
            return
        self._role, self._depth, self._comma = "main", 0, False
        marks = [own.text for own in row if own.text == "&" or own.text in c.RELATIONS]
        has_relation, is_indented = any(own != "&" for own in marks), row[0].text in ("&", r"\quad")
        if first in c.RELATIONS:
            self._open = above if above and not above.signs else chain or above
        elif first in _OPERATORS and (
            first != "-" or not has_relation or (is_indented and above and (above.aligned or not above.signs))
        ):
            self._open = chain or above
        elif (
            above
            and not has_relation
            and (is_indented or not marks)
            and not first.startswith(TEXT)
            and first not in _SEPARATORS
        ):
            above.doubtful.add(len(above.signs))
        else:
            if above and first == "-" and is_indented:  # which may go on with its last side
                above.doubtful.add(len(above.signs))
            self._open = None

    def add(self, row: Items) -> None:
        if not _content(row):
            return
        self._resume(row, 0)
        self._leads = self._open is None
        column = cells = 0
        aligned = False
        for k, item in enumerate(row):
            text, chain = item.text, self._open
            following = next((own.text for own in row[k + 1 : k + 9] if own.text not in ("&", r"\quad")), "")
            last = chain.sides[-1][-1].text if chain and chain.sides[-1] else ""
            joins = following in c.RELATIONS or following in _OPERATORS - {"-"} or not last or last in _OPERATORS
            joins |= last == "_" and any(own.text in _LARGE for own in (chain.sides[-1][-2:-1] if chain else ()))
            if text == "&":
                cells += 1
                may_split = cells % 2 == 0 and self._pairs and self._depth <= 0 and following
                if may_split and (not joins or cells // 2 in self._columns):
                    column, self._open, aligned = cells // 2, None, False
                    self._resume(row[k + 1 :], column)
            elif text.startswith(REFERENCE) and self._depth <= 0:
                self._remark(item)
            elif self._depth > 0 or (text == "." and following.isdigit()):
                self._append(item)
            elif _parts_thousands(row, k) or (text == r"\quad" and (joins or (following == "-" and not k))):
                continue
            elif text in _SEPARATORS or text.startswith(TEXT) or (text == "(" and self._is_aside(row, k)):
                self._separate(item, is_factor=bool(chain) and (not last or last in _OPERATORS))
            elif text in c.RELATIONS:
                chain = chain or self._start()
                chain.signs.append(item)
                chain.aligned |= bool(k) and row[k - 1].text == "&"
                chain.sides.append([])
                if self._last and self._last is not chain:
                    self._last.rest = [
                        own
                        for own in self._last.rest
                        if not any(own is part for part in (*chain.subjects, chain.sides[0]))
                    ]
                self._last = chain
                if chain.role == "main" and (not aligned or (k and row[k - 1].text == "&")):
                    self._columns[column], aligned = chain, True
            elif text != ")" or self._role != "condition":
                self._append(item)
        if self._open and not self._open.signs and self._open.role == "main" and not aligned:
            self._columns[column] = self._open

    def _is_aside(self, row: Items, position: int) -> bool:
        """Whether a bracket holds a remark or a condition."""
        inside = [own.text for own in row[position + 1 : position + 40]]
        if inside and inside[0].startswith((TEXT, REFERENCE, r"\forall", r"\because")):
            return (inside[1:2] == [")"] and " " in inside[0]) or not (
                position and row[position - 1].text not in (*_SEPARATORS, "&")
            )
        inside = inside[: inside.index(")")] if ")" in inside else inside
        return self._open is None and bool(self._last) and any(own in c.RELATIONS for own in inside)

    def _append(self, item: Item) -> None:
        self._depth += (item.text in _OPENING) - (item.text in _CLOSING or (item.text == r"\rvert" and self._depth > 0))
        if item.text != r"\quad":
            (self._open or self._start()).sides[-1].append(item)

    def _remark(self, item: Item) -> None:
        if chain := self._open if self._open and self._open.signs else self._last:
            chain.remarks.setdefault(len(chain.signs), []).append(item)

    def _separate(self, item: Item, is_factor: bool) -> None:
        text = item.text
        if text.startswith(TEXT) and is_factor and self._open:  # words in place of a quantity
            self._open.sides[-1].append(item)
            return
        if text in "⇒⇔":
            self._role, self._implied = "main", True
            if self._last:
                self._last.implied = True
        elif text.startswith(TEXT) or text in ("(", r"\forall", r"\exists"):
            self._remark(item)
            words = text.removeprefix(TEXT)
            if _CONDITIONAL.search(words) or text == "(":
                self._role = "condition" if self._last else self._role
            elif _GLOSS.search(words):
                self._role = "gloss"
        self._open, self._comma = None, text == "," or (self._comma and text == r"\quad")
