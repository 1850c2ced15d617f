"""A paragraph as a list of text and formulas, which a terminal shows plainly and a report typesets."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..model.record import ClaimRecord
from .notation.printer import Printer
from .notation.quoting import quoted

Paragraph = list[str]
"""Each part has its own spaces."""
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_CONNECTIVES = r"(, which for | means |, or | and | or stays 0 around the point| for all | wherever .*)"


class Code(str):
    """Shown as it was typed."""


class Formula(str):
    """In the claim language, of our own making."""


class Latex(str):
    """An author's LaTeX."""


class Math(str):
    """LaTeX of our own printing, which is safe to typeset."""


def joined(parts: Iterable[Paragraph], separator: str = ", ") -> Paragraph:
    return [own for part in parts if part for own in (separator, *part)][1:]


def between(mark: str, text: str, kind: type[str]) -> Paragraph:
    """A sentence of ours, in which parts of this kind stand between marks."""
    return [kind(own) if k % 2 else own for k, own in enumerate(text.split(mark))]


def with_formulas(text: str) -> Paragraph:
    """A condition or a hint of ours, which joins relations by words."""
    pieces = re.split(_CONNECTIVES, text)
    return [Formula(own) if not k % 2 and re.search(r"[<>=]", own) else own for k, own in enumerate(pieces)]


def counted(text: str) -> str:
    """With subscripts that count from 1 in place of the positions in square brackets: A[0, 1] is A₁₂."""

    def subscript(found: re.Match[str]) -> str:
        places = [str(int(own) + 1) for own in found[1].split(",")]
        return ("," * (max(map(len, places)) > 1)).join(places).translate(_LOWERED)

    return re.sub(r"(?<=[\w)\]])\[(\d{1,9}(?:, ?\d{1,9})*)\]", subscript, text)


def plain(paragraph: Paragraph) -> str:
    return "".join(counted(own) if isinstance(own, Formula) else own for own in paragraph)


class Setter:
    """Typesets paragraphs on one claim. What cannot be typeset becomes code."""

    def __init__(self, claim: ClaimRecord) -> None:
        letters = {name: quoted(latex) or "" for name, latex in (claim.letters or {}).items()}
        self.printer = Printer(claim.check or "", claim.definitions, claim.domain, letters=letters)
        self._relations = claim.display.relations if claim.display else {}

    def __call__(self, paragraph: Paragraph) -> Paragraph:
        return [*map(self._part, paragraph)]

    def _part(self, part: str) -> str:
        if isinstance(part, Formula):
            return Math(latex) if (latex := self.printer(part)) else Code(counted(part))
        if isinstance(part, Latex):
            return Math(latex) if (latex := quoted(str(part))) else Code(part)
        return Math(latex) if isinstance(part, Code) and (latex := self._relations.get(part)) else part
