"""Which bars and angle brackets open and close, found before parsing, so that the grammar stays LALR(1).

Each is replaced by a bracket of its own, and every character keeps its position.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...model.errors import InputError

_ABS, _NORM, _DOT, _SUBSCRIPT = "\ue000\ue001", "\ue002\ue003", "⟨⟩", "\ue004"  # as in grammar.lark
_TOKEN = re.compile(r"""(?<=[|‖>⟩])_|\w+'*|\.T|'[^']*'|"[^"]*"|[<!]=|\S""")
_MOST_STEPS = 100_000
_Pairs = list[tuple[int, int]]


@dataclass(frozen=True)
class _Bar:
    position: int
    may_open: bool
    may_close: bool
    before_sign: bool


@dataclass
class _Level:
    """What follows an opening bracket, or a < that will be one if a comma and a > follow."""

    angle: int | None = None
    comma: bool = False
    bars: list[_Bar] = field(default_factory=list)


def marked(source: str) -> str:
    if found := re.search(f"[{_ABS}{_NORM}{_SUBSCRIPT}]", source):
        raise InputError(f"{found[0]!a} is not expected here", text=source, column=found.start())
    if not re.search("[|‖<⟨]", source):
        return source
    text, tokens, levels = list(source), list(_TOKEN.finditer(source)), [_Level()]

    def close() -> None:
        for position, mark in _marks(levels.pop().bars, source):
            text[position] = mark

    for k, token in enumerate(tokens):
        position, level = token.start(), levels[-1]
        if token[0] in ("|", "‖"):
            before, after = text[tokens[k - 1].end() - 1] if k else "(", tokens[k + 1][0][0] if tokens[k + 1 :] else ")"
            may_open = after not in "*/@^,=>!)]}⟩" and not source.startswith(("_", ".T", "<="), token.end())
            level.bars.append(_Bar(position, may_open, before not in "+-*/@^,=<>([{⟨", after in "+-"))
        elif token[0] in ("(", "[", "{", "⟨", "<"):
            levels.append(_Level(position if token[0] == "<" else None))
        elif token[0] == ",":
            level.comma = True
        elif token[0] == ">" and level.angle is not None and level.comma:
            text[level.angle], text[position] = _DOT[0], _DOT[1]
            close()
        elif token[0] in (")", "]", "}", "⟩") and len(levels) > 1:
            while levels[-1].angle is not None and len(levels) > 2:  # it was a relation
                levels[-2].bars += levels.pop().bars
            close()
        elif token[0] == "_" and text[position - 1] in "|‖⟩":
            text[position] = _SUBSCRIPT
    while levels:
        close()
    return "".join(text)


def _marks(bars: list[_Bar], source: str) -> Iterator[tuple[int, str]]:
    """Two pairs of bars with nothing between them are one norm."""
    pairs = dict(_paired(bars, source)) if bars else {}
    for start, end in pairs.items():
        if source[start] == "‖":
            yield from zip((start, end), _NORM, strict=True)
        elif _wraps(pairs, start, source):
            if _wraps(pairs, start + 1, source):
                raise InputError("three bars are ambiguous: write abs(...) or norm(...)", text=source, column=start)
            yield from zip((start, end, start + 1, end - 1), f"{_NORM}  ", strict=True)
        elif not _wraps(pairs, start - 1, source):
            yield from zip((start, end), _ABS, strict=True)


def _wraps(pairs: dict[int, int], start: int, source: str) -> bool:
    return start in pairs and source[start : start + 2] == "||" and pairs.get(start + 1) == pairs[start] - 1


def _paired(bars: list[_Bar], source: str) -> _Pairs:
    """The one way to pair the bars. In |x| - 2|y|, the second bar closes, although -2 could stand between bars."""
    for strict in (True, False):
        ways = _pairings(bars, source, strict)
        if found := next(ways, None):
            if next(ways, None):
                message = "these bars can be paired in two ways: write * between factors, or use abs(...) and norm(...)"
                raise InputError(message, text=source, column=bars[0].position)
            return found
    raise InputError("these bars do not pair up, as in |x| or ||v||", text=source, column=bars[0].position)


def _pairings(bars: list[_Bar], source: str, strict: bool) -> Iterator[_Pairs]:
    pending: list[tuple[int, tuple[int, ...], _Pairs]] = [(0, (), [])]
    steps = 0
    while pending:
        k, opened, pairs = pending.pop()
        if (steps := steps + 1) > _MOST_STEPS:
            raise InputError("there are too many bars to pair: add brackets", text=source, column=bars[0].position)
        if k == len(bars):
            yield pairs
            continue
        bar = bars[k]
        inner = bars[opened[-1]].position if opened else None
        inside = source[inner + 1 : bar.position].strip() if inner is not None else ""
        closes = bar.may_close and inner is not None and source[inner] == source[bar.position] and inside
        if bar.may_open and len(opened) < len(bars) - k - 1 and not (strict and closes and bar.before_sign):
            pending.append((k + 1, (*opened, k), pairs))
        if closes and inner is not None and not _is_idle(inner, bar.position, pairs, source):
            pending.append((k + 1, opened[:-1], [*pairs, (inner, bar.position)]))


def _is_idle(start: int, end: int, pairs: _Pairs, source: str) -> bool:
    """Whether the bars only stand around another such pair, after a space. |x| |y| |z| is not read with | |y| |."""
    first, last = pairs[-1] if pairs else (start, end)
    around = source[start + 1 : first] + source[last + 1 : end]
    return start < first and source[start] == source[first] and around.isspace()
