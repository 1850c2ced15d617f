"""Pieces of LaTeX, each with how tightly it holds together: names, numbers, brackets and products."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .forms import ATOM, OPEN, POWER, PRODUCT, SCRIPTED, SUM
from .tree import LETTERS, upright

_WIDEST = 75  # characters
_LONG_NAME = r"\\mathrm|d\\?[A-Za-z]"
_ACCENTS = ("bar", "hat", "tilde", "dot")
_COMMANDS = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "exp", "log", "min", "max", "det")


class Piece(NamedTuple):
    latex: str
    level: int = ATOM
    applies: bool = False
    """Whether a bracket after it would read as a function's argument."""

    def at_least(self, level: int) -> str:
        return self.latex if self.level >= level else bracketed(self.latex)


DOT = Piece(r"\cdot")


def bracketed(latex: str) -> str:
    """Plain brackets let a long line break."""
    return rf"\left({latex}\right)" if re.search(r"\\(frac|begin|sum|prod|int|binom)", latex) else f"({latex})"


def listed(items: Sequence[str]) -> str:
    return bracketed(", ".join(items)) if len(items) > 1 else f"[{''.join(items)}]"


def matrix(rows: Iterable[Iterable[str]]) -> str:
    """A cell that starts with a square bracket would be read as an option of the row's end."""
    lines = (" & ".join(f"{{{cell}}}" if cell.startswith("[") else cell for cell in row) for row in rows)
    return r"\begin{pmatrix} " + r" \\ ".join(lines) + r" \end{pmatrix}"


def operator(name: str) -> str:
    return f"\\{name}" if name in _COMMANDS else rf"\operatorname{{{upright(name)}}}"


def number(text: str) -> Piece:
    digits, _, exponent = text.lower().partition("e")
    return Piece(rf"{digits} \times 10^{{{int(exponent)}}}", PRODUCT) if exponent else Piece(digits)


def is_wide(piece: Piece) -> bool:
    """Whether it is wider than a page, so that it needs a form in which a line can break."""
    return len(re.sub(r"\\[a-z]{4,}|[\\{}_^ ,]", "", piece.latex)) > _WIDEST


def fraction(above: Piece, below: Piece) -> Piece:
    if is_wide(above) or is_wide(below):
        return Piece(f"{above.at_least(PRODUCT)} / {below.at_least(POWER)}", SUM)
    return Piece(rf"\frac{{{above.latex}}}{{{below.latex}}}", POWER)


def slashed(latex: str) -> str:
    """A small fraction on one line, as in an exponent."""
    found = re.fullmatch(r"(-?)\\frac\{([\w \\]+|\\?\w+\^\{\d\})\}\{(\w)\}", latex)
    return f"{found[1]}{found[2]}/{found[3]}" if found and not re.search(r"\\(?!\w+$)", found[2]) else latex


def _letter(text: str) -> str:
    if text in LETTERS:
        return f"\\{text}"
    return upright(text) if len(text) == 1 or text.isdigit() else rf"\mathrm{{{upright(text)}}}"


def name(text: str, others: Collection[str] = ()) -> Piece:
    """alpha_bar_t as ᾱ with the subscript t. x1 has a subscript unless x_1 is among the others."""
    if text[0] == "d" and (text[1:] in LETTERS or re.fullmatch("d[a-z]", text)):
        return Piece(f"d{_letter(text[1:])}")
    numbered = re.fullmatch(r"([^\W\d_]+)([0-9]+)", text)
    stem, *rest = numbered.groups() if numbered and "_".join(numbered.groups()) not in others else text.split("_")
    accent = rest.pop(0) if rest and rest[0] in _ACCENTS else ""
    if (len(stem) != 1 and stem not in LETTERS) or len(rest) > 1 or not all(rest):
        return Piece(_letter(text))
    latex = f"\\{accent}{{{_letter(stem)}}}" if accent else _letter(stem)
    return Piece(f"{latex}_{{{_letter(rest[0])}}}", SCRIPTED) if rest else Piece(latex)


def product(factors: Sequence[Piece]) -> Piece:
    """No sign between factors, unless they would then read as a number, a function's value or a longer name."""
    if len(factors) == 1:
        return factors[0]
    texts = [
        own.at_least(OPEN if own.level == OPEN and k + 1 == len(factors) else POWER) for k, own in enumerate(factors)
    ]
    found = texts[0]
    for before, last, text in zip(factors, texts, texts[1:], strict=False):
        if DOT.latex in (last, text):
            found += f" {text}"
            continue
        is_bracket = text.startswith(("(", "[", r"\left(", r"\left[", r"\begin"))
        is_long = re.match(_LONG_NAME, text) or re.match(_LONG_NAME, last)
        is_number = text[0] in ".0123456789" or (text.startswith(r"\frac") and last[-1].isdigit())
        if is_number or last == "d" or (is_bracket and before.applies):
            found += r" \cdot"
        elif is_long or (is_bracket and re.fullmatch(r"\\?[A-Za-z]+(_.*)?", last)):
            found += r" \,"
        found += f" {text}"
    return Piece(found, OPEN if factors[-1].level == OPEN else PRODUCT)
