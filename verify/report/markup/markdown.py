"""Markdown in which a user's text makes no link, tag, emphasis or formula, and our TeX reaches MathJax unchanged."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from ...model.errors import printable
from ..parts import Code, Math, Paragraph

_UNMARKED = {
    "\\\\": r" \cr ", r"\,": r"\ ", r"\|": r"\Vert ", r"\{": r"\lbrace ", r"\}": r"\rbrace ", r"\_": r"\ ", "_": " _ ",
    "<": r"\lt ", ">": r"\gt ", "|": r"\vert ", "*": r"\ast ",
}  # fmt: skip
# Some renderers take no backslash before these, or read it as the start of mathematics. In code they are inert everywhere.
_AS_CODE = r"(?:[\\`$@~]|<(?![ =])|&(?=#?\w+;)|(?<=\])[(:]|:(?=//)|(?<=www)\.)+"
_AFTER_BACKSLASH = r"[*#]|(?<![^\W_])_|_(?![^\W_])|!(?=\[)|^\s*[-+>]|(?<=^\d)[.)]|(?<=^\d\d)[.)]"


def _escaped(text: str) -> str:
    def inert(found: re.Match[str]) -> str:
        return code(found[1]) if found[1] else f"{found[0][:-1]}\\{found[0][-1]}"

    return re.sub(f"({_AS_CODE})|{_AFTER_BACKSLASH}", inert, printable(text))


def text(value: object) -> str:
    return _escaped(str(value).strip())


def code(value: str) -> str:
    value = " ".join(printable(str(value)).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", value)), default=0))
    return f"{fence} {value} {fence}" if "`" in value else f"`{value}`"


def _math(latex: str) -> str:
    spelt = re.sub(r"\\[^A-Za-z]|[_<>|*]", lambda m: _UNMARKED.get(m[0], m[0]), latex).replace("](", "] (")
    spelt = re.sub(r"(?i)(?<=www)\.", " .", spelt)
    return f"${' '.join(spelt.split())}$"


def paragraph(parts: Paragraph) -> str:
    def written(kind: type[str], own: Iterable[str]) -> str:
        return "".join(map(_math if kind is Math else code, own)) if kind in (Math, Code) else _escaped("".join(own))

    return "".join(written(kind, own) for kind, own in itertools.groupby(parts, type)).strip()
