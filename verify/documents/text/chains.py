"""What a chain of relations shows by itself: its signs, its place, its references, its conditions and its ranges."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...readers.latex import formula as f
from ...readers.latex.formula import EMPTY
from ...readers.latex.items import REFERENCE, TEXT, Item
from ...readers.sources.blocks import Display
from ...readers.sources.displays import Chain
from . import prose
from .declarations import member_of, rational
from .facts import INDEX_LETTERS, Range
from .sentences import Mathematics
from .steps import side_of

CASE = re.compile(r"\b(if|when|whenever|unless|provided|otherwise|else)\b")


def ranges_of(own: Mathematics) -> Iterator[Range]:
    """As in t = 1, …, T, t ∈ {1, …, T}, t ∈ [T] and t ∈ S."""
    for chain in own.chains:
        is_member = chain.signs[0].text == "∈"
        if not (is_member or any(item.text == "…" for items in chain.rest for item in items)):
            continue
        index, *values = (side_of(items, lambda *_: (True, True)).formula for items in (*chain.sides[:2], *chain.rest))
        if (
            is_member
            and index.key in INDEX_LETTERS
            and f.DOTS not in values[0].parts
            and member_of(values[0]).rank != 0
        ):
            is_counted = [item.text for item in chain.sides[1][:1]] == ["["] and values[0].kind != "list"
            yield Range(index, f.number(1) if is_counted else EMPTY, values[0])
        values = [*values[0].parts] if is_member else values
        if f.DOTS in values[1:]:
            first, last = values[0], (values[values.index(f.DOTS) + 1 :] or [f.INFINITY])[0]
            is_falling = rational(first) is None and rational(last) is not None
            yield Range(index, last, first) if is_falling else Range(index, first, last)


def has_condition(chain: Chain) -> bool:
    remarks = [item.text for part in chain.remarks.values() for item in part if item.text.startswith(TEXT)]
    return any(CASE.search(own) or prose.is_condition(re.findall(r"[A-Za-z]+|\(", own[len(TEXT) :])) for own in remarks)


def place_of(display: Display, sign: Item) -> tuple[str, tuple[str, ...]]:
    """A row without a number goes by the next one that has one."""
    rows = [row for row in display.rows if row.end >= sign.first] or display.rows[-1:]
    row = next((own for own in rows if own.number or own.labels), rows[0])
    names = [f"Eq. {row.number}"] * bool(row.number) + [
        f"({label})" if row.number else label for label in row.labels[:1]
    ]
    return " ".join(names) or f"line {display.tokens[sign.first].line}", row.labels


def references(items: Sequence[Item]) -> list[str]:
    found = (own.text[len(REFERENCE) : -1] for own in items if own.text.startswith(REFERENCE))
    return [label.strip() for text in found for label in text.split(",")]


def relation_of(item: Item) -> str:
    """A relation with a mark over it may be a definition, a demand, or equality in another sense."""
    mark = "".join(own.text for part in item.args for own in part)
    if item.text == "=" and re.search(r"(?i)^(\\\w+\{)?def|\\Delta|\\triangle", mark) and REFERENCE not in mark:
        return "≔"
    return "≈" if re.fullmatch(r"[!?]|(\\\w+\{)?(d|D|P|p|c|\+c|\+C|law|a\.s\.?|set)\}?", mark) else item.text
