"""Text in the claim language, in a paper's notation. Positions count from 1."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ...model.errors import InputError
from ...model.suite import Mark
from ...model.syntax import Syntax
from ...readers.text.parser import SPELLED, names_reached, parse
from ...vocabulary import SPELLINGS
from . import pieces
from .forms import ATOM, OPEN, POWER, SCRIPTED, SUM
from .pieces import DOT, Piece, bracketed, listed, matrix, product
from .tree import SIGNS
from .words import Call

LONGEST = 1500  # characters of text
_WIDEST = 8  # entries in a row or a column of a matrix
_NAMELESS = r"'[\w, ]*->\w*'|\$\$?[^$]*\$?\$"  # Einstein subscripts, and LaTeX


def _terms(syntax: Syntax, ungrouped: bool) -> list[tuple[str, Syntax]]:
    """Each with its sign. If `ungrouped`, the first is taken out of its brackets."""
    if ungrouped and syntax.kind == "group" and len(syntax.parts) == 1:
        return _terms(syntax.parts[0], True)
    if syntax.kind != "sum":
        return [("+", syntax)]
    first = _terms(syntax.parts[0], True) if ungrouped else [("+", syntax.parts[0])]
    return [*first, *zip(syntax.signs, syntax.parts[1:], strict=True)]


class Printer:
    """For the formulas of one claim, which has these texts. `letters` has LaTeX for some of its names.

    `marks` are what the reader found where the syntax leaves the meaning open. Text without them is taken to be of our
    own making, in which products have their sign, @ stands between matrices and no index is a coordinate.
    """

    def __init__(
        self,
        check: str,
        definitions: Mapping[str, str],
        domain: Sequence[str],
        marks: Collection[tuple[Mark, str, int]] | None = None,
        letters: Mapping[str, str] | None = None,
    ) -> None:
        self.definitions = {head.partition("(")[0]: text for head, text in definitions.items()}
        self._marks, self._letters = marks, letters or {}
        declared = [found for text in domain if (found := re.match(r"(\w+)(?:(\(.*?\) any)| [a-z])", text))]
        self._unspecified = {own[1] for own in declared if own[2]}
        self._functions = {*self._unspecified, *self.definitions}
        self._declared = {*(own[1] for own in declared), *self.definitions}
        texts = re.sub(_NAMELESS, " ", " ".join([check, *definitions, *definitions.values()])).translate(SPELLED)
        self.names = {*re.findall(r"[^\W\d]\w*", texts)} - {*SPELLINGS} | self._declared
        self._subscripted = {found[1] for own in self.names if (found := re.match(r"([^\W\d_]+)(?:_|\d)", own))}
        self.shifted: frozenset[str] = frozenset()
        """The indices of enclosing sums that are printed one higher."""
        self.mentioned: list[str] = []
        self.terms: list[str] = []

    def __call__(self, text: str) -> str | None:
        """None if the text is too long to read, or is no formula."""
        try:
            return self.piece(parse(text)).latex if len(text) <= LONGEST and "$" not in text else None
        except (InputError, RecursionError):
            return None

    def piece(self, syntax: Syntax) -> Piece:
        parts = syntax.parts
        match syntax.kind:
            case "start" | "relation" if syntax.signs:
                signs = ("", *(f" {SIGNS.get(sign, sign)} " for sign in syntax.signs))
                return Piece("".join(sign + self.piece(own).latex for sign, own in zip(signs, parts, strict=True)), SUM)
            case "start" | "group" if len(parts) == 1:
                return self.piece(parts[0])
            case "number":
                return pieces.number(syntax.text)
            case "name":
                return self.counted(syntax, 0) if syntax.text in self.shifted else self.name(syntax.text)
            case "draw":
                return Piece(rf"{self.name(syntax.text).latex} \sim {self.piece(parts[0]).latex}", SUM)
            case "group" | "list":
                return self._list(syntax)
            case "signed":
                return Piece(syntax.signs[0] + self.piece(parts[0]).at_least(OPEN), SUM)
            case "sum":
                return self.counted(syntax, 0)
            case "product":
                return self._product(syntax)
            case "word":
                return Call(self, syntax).piece()
            case "adjacent" | "call" | "power" | "index":
                return product(self._factors(syntax))
        raise InputError("this is no formula")

    def name(self, text: str) -> Piece:
        stem = text.rstrip("'")
        self.mentioned.append(stem)
        if stem == "oo" and stem not in self._declared:
            return Piece(r"\infty")
        latex, level, _ = pieces.name(stem, self.names)
        if (own := self._letters.get(stem)) and not self.is_renamed(stem):
            latex, level = own, POWER if re.search(r"[_^]", own) else ATOM
            latex = latex if re.fullmatch(r"[^ ]*|[^ ]*[_^]\{.*\}", latex) else bracketed(latex)
        return Piece(latex + text[len(stem) :], POWER if text != stem else level, stem in self._functions)

    def is_renamed(self, name: str) -> bool:
        """Whether it is a function whose letter already has its arguments, as x_i has, so that it goes by its name."""
        return name in self._unspecified and bool(re.search(r"[_^(\[]", self._letters.get(name, "")))

    def counted(self, syntax: Syntax, offset: int) -> Piece:
        """The value plus a whole number, which is gathered with those among its terms."""
        terms = _terms(syntax, bool(offset))
        moved = [sign for sign, own in terms if own.kind == "name" and own.text in self.shifted]
        gathers, printed = bool(offset or moved), list[tuple[str, Piece]]()
        offset += moved.count("-") - moved.count("+")
        for sign, own in terms:
            if gathers and own.kind == "number" and own.text.isdigit():
                offset += int(sign + own.text)
            else:
                printed.append((sign, self.name(own.text) if own.kind == "name" else self.piece(own)))
        if offset or not printed:
            printed.append(("-" if offset < 0 else "+", Piece(str(abs(offset)))))
        (sign, first), *rest = printed
        if sign == "+" and not rest:
            return first
        start = first.at_least(SUM) if sign == "+" else f"-{first.at_least(OPEN)}"
        return Piece(start + "".join(f" {sign} {own.at_least(OPEN)}" for sign, own in rest), SUM)

    def may_shift(self, index: str, body: Syntax) -> bool:
        """Whether the index is a subscript in the body, and no definition or inner binder there has it too."""
        parts = [body]
        for own in parts:
            parts += own.parts

        def is_index(own: Syntax) -> bool:
            return (own.kind, own.text) == ("name", index)

        defined = [self.definitions.get(own.text.rstrip("'"), "") for own in parts if own.kind in ("name", "call")]
        return (
            any(is_index(own) for part in parts if part.kind == "index" for own in part.parts[1:])
            and not any(own.kind in ("keyword", "draw") and own.text in (index, "i") for own in parts)
            and not any(own.kind == "call" and any(map(is_index, own.parts[1:2])) for own in parts)
            and index not in names_reached(defined, lambda name: self.definitions.get(name, ""))
        )

    def has(self, mark: Mark, syntax: Syntax) -> bool:
        if self._marks is None:
            return mark is Mark.WORD and syntax.text in SPELLINGS and syntax.text not in self._functions
        return (mark, syntax.source, syntax.start) in self._marks

    def _list(self, syntax: Syntax) -> Piece:
        rows = syntax.parts
        is_table = all(row.kind == "list" and all(own.kind != "list" for own in row.parts) for row in rows)
        if rows and is_table and max(len(rows), *(len(row.parts) for row in rows)) <= _WIDEST:
            return Piece(matrix([self.piece(own).latex for own in row.parts] for row in rows))
        return Piece(listed([self.piece(own).at_least(SUM) for own in rows]))

    def _operand(self, syntax: Syntax) -> Piece:
        """After @, where a short list is a column."""
        scalars = self._declared - self._functions
        is_short = syntax.kind == "list" and 1 < len(syntax.parts) <= 4
        if is_short and all(own.kind == "number" or str(own) in scalars for own in syntax.parts):
            return Piece(matrix([self.piece(own).latex] for own in syntax.parts))
        return self.piece(syntax)

    def _product(self, syntax: Syntax) -> Piece:
        first, *rest = syntax.parts
        lead, first = (first.signs[0], first.parts[0]) if first.kind == "signed" else ("", first)
        run, above, last = self._factors(first), 0, ""  # a fraction's bar reaches over the factors from `above` on
        for sign, part in zip(syntax.signs, rest, strict=True):
            own = "·" if sign == "@" and self.has(Mark.DOT, part) else sign
            if own == "/":
                above = above if above < len(run) and DOT not in run else 0
                run[above:] = [pieces.fraction(product(run[above:]), self.piece(part))]
                above = len(run)
                last = last if above > 1 else ""
                continue
            if last and own != last:  # a product with vectors is not associative
                run, above = [Piece(bracketed(product(run).latex))], 0
            run += self._factors(part) if own == "*" else [*[DOT] * (own == "·"), self._operand(part)]
            last = own * (own != "*")
        return Piece(lead + product(run).at_least(OPEN), SUM) if lead else product(run)

    def _factors(self, syntax: Syntax) -> list[Piece]:
        """Those that stand side by side. A power or an index belongs to the last one."""
        parts = [*syntax.parts]
        match syntax.kind:
            case "adjacent":
                found: list[Piece] = []
                while parts:
                    own = parts.pop(0)
                    if own.kind == "power" and parts and parts[0].kind == "group" and self.has(Mark.RAISED, own):
                        call = replace(parts.pop(0), kind="call", text=own.parts[0].text, start=own.start)
                        own = replace(own, parts=(call, own.parts[1]))
                    found += self._factors(own)
                    if own.kind == "index" and self._marks is None and parts and parts[0].kind == "group":  # F[0](x)
                        arguments = ", ".join(self.piece(each).latex for each in parts.pop(0).parts)
                        found[-1] = Piece(found[-1].latex + bracketed(arguments))
                return found
            case "call" if self.has(Mark.WORD, syntax):
                return [Call(self, syntax).piece()]
            case "call":
                head = self.piece(replace(syntax, kind="name", parts=()))
                if self.has(Mark.PRODUCT, syntax):
                    return [head, Piece(bracketed(self.piece(parts[0]).latex))]
                return [Piece(head.latex + bracketed(", ".join(self.piece(own).latex for own in parts)))]
            case "power":
                *rest, base = self._factors(parts[0])
                exponent = pieces.slashed(self.piece(parts[1]).latex)
                return [*rest, Piece(f"{base.at_least(SCRIPTED)}^{{{exponent}}}", POWER)]
            case "index":
                *rest, base = self._factors(parts[0])
                places = (self.piece(own) if self.has(Mark.AXIS, own) else self.counted(own, 1) for own in parts[1:])
                is_taken = parts[0].kind == "name" and parts[0].text in self._subscripted  # x[0] is not x_1
                stem = bracketed(base.latex) if is_taken else base.at_least(ATOM)
                return [*rest, Piece(f"{stem}_{{{','.join(own.latex for own in places)}}}", SCRIPTED)]
        return [self.piece(syntax)]
