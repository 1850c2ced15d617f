"""An expression as it was parsed, in LaTeX. Every product, fraction and exponent shows how far it reaches."""

from __future__ import annotations

import re
from collections.abc import Collection

from ..model.syntax import GREEK, Syntax, parse
from ..words.vocabulary import ALIASES, WORDS

_LONGEST = 600  # characters of an expression that is typeset
_CAPITALS = ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega")
_LETTERS = {*GREEK, *_CAPITALS} - {"omicron"}
_SIGNS = {"==": "=", "<=": r"\le", ">=": r"\ge", "!=": r"\ne"}


def _upright(text: str) -> str:
    """Only letters, digits and a few signs get through, so that no text of a user's is ever a command."""
    parts = re.findall(r"->|[\w,]", text)
    return "".join({"->": r"\to ", "_": r"\_"}.get(part, part) for part in parts)


def typeset_name(name: str) -> str:
    if name.endswith("'"):
        return "{" + typeset_name(name.rstrip("'")) + "^{" + r"\prime " * name.count("'") + "}}"

    def word(text: str) -> str:
        if text in _LETTERS:
            return rf"\{text} "
        return _upright(text) if len(text) == 1 or re.fullmatch("[0-9,]+", text) else rf"\mathit{{{_upright(text)}}}"

    parts = re.fullmatch(r"([^\W\d_]+)_?([0-9]+)|([^\W_]+)_([^\W_]+)|(\w+)\[([0-9,]+)\]", name)
    stem, *index = filter(None, parts.groups()) if parts else [name]
    if len(stem) > 1 and stem not in _LETTERS and "[" not in name:  # log_density has no subscript
        stem, index = name, []
    return f"{{{word(stem).strip()}_{{{word(index[0])}}}}}" if index else f"{{{word(stem).strip()}}}"


def typeset(text: str, own: Collection[str], functions: Collection[str]) -> str | None:
    """`own` are the names that shadow our words, and `functions` those of them that take arguments."""
    return _Notation(own, functions)(parse(text)) if len(text) <= _LONGEST else None


class _Notation:
    def __init__(self, own: Collection[str], functions: Collection[str]) -> None:
        self._own, self._functions = own, functions

    def __call__(self, syntax: Syntax) -> str:
        parts = syntax.parts
        match syntax.kind:
            case "number":
                digits, _, exponent = syntax.text.lower().partition("e")
                return rf"{digits}{{\times}}10^{{{int(exponent)}}}" if exponent else digits
            case "name":
                differential = syntax.text[0] == "d" and syntax.text[1:] in _LETTERS and syntax.text not in self._own
                return rf"d\{syntax.text[1:]} " if differential else typeset_name(syntax.text)
            case "string":
                return rf"\mathrm{{{_upright(syntax.text)}}}"
            case "keyword":
                return f"{typeset_name(syntax.text)} = {self(parts[0])}"
            case "group":
                return _bracketed(self._listed(parts))
            case "list":
                if all(part.kind == "list" for part in parts) and len(parts) <= 6 >= len(parts[0].parts):
                    rows = r" \\ ".join(" & ".join(f"{{{self(entry)}}}" for entry in row.parts) for row in parts)
                    return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
                return f"[{self._listed(parts)}]"
            case "signed":
                return f"{{{syntax.signs[0]}}}{self(parts[0])}"
            case "adjacent":
                return r" \, ".join(map(self, parts))
            case "power":
                base = self(parts[0])
                nested = parts[0].kind == "index" or (parts[0].kind == "number" and "^" in base)
                return f"{_bracketed(base) if nested else f'{{{base}}}'}^{{{self._bare(parts[1])}}}"
            case "index":
                return f"{{{self(parts[0])}}}_{{{self._listed(parts[1:])}}}"
            case "call":
                return self._call(syntax)
            case "product":
                return self._product(syntax)
        signed = zip(("", *syntax.signs), parts, strict=True)
        return " ".join(f"{_SIGNS.get(sign, sign)} {self(part)}" for sign, part in signed).strip()

    def _listed(self, parts: tuple[Syntax, ...]) -> str:
        return ", ".join(map(self, parts))

    def _bare(self, syntax: Syntax) -> str:
        return self._listed(syntax.parts) if syntax.kind == "group" else self(syntax)

    def _product(self, syntax: Syntax) -> str:
        first = syntax.parts[0]
        found = self._bare(first) if syntax.signs[0] == "/" else self(first)
        for sign, part in zip(syntax.signs, syntax.parts[1:], strict=True):
            if sign == "/":
                found = rf"\frac{{{found}}}{{{self._bare(part)}}}"
            else:
                found += r" \cdot " + (_bracketed(self(part)) if part.kind == "signed" else self(part))
        return found

    def _call(self, syntax: Syntax) -> str:
        name, inside = syntax.text, self._listed(syntax.parts)
        if name.rstrip("'") in self._functions:
            return typeset_name(name) + _bracketed(inside)
        # A definition may use the word that it shadows, and a product has one factor in its brackets.
        if ALIASES.get(name, name) not in WORDS or (name in self._own and len(syntax.parts) == 1):
            return rf"{typeset_name(name)} \cdot {_bracketed(inside)}"
        if name in ("sqrt", "abs"):
            return rf"\sqrt{{{inside}}}" if name == "sqrt" else rf"\left|{inside}\right|"
        return rf"\mathrm{{{_upright(name)}}}{_bracketed(inside)}"


def _bracketed(latex: str) -> str:
    """Plain brackets let a long line break."""
    return rf"\left({latex}\right)" if r"\frac" in latex or r"\begin" in latex else f"({latex})"
