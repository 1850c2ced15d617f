"""TeX's tokens, each with its place. Comments and verbatim text are left out."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

PARAGRAPH = r"\par"
FAULT = "\0"
"""Starts a token that stands for something that could not be read. The rest of its text is the cause."""
_TOKEN = re.compile(
    r"""(?P<skipped>%[^\n]*
      | \\begin\s*\{(?P<name>[vV]erbatim\*?|lstlisting|minted|comment|filecontents\*?)\}.*?(?:\\end\s*\{(?P=name)\}|\Z)
      | \\verb\*?(?P<mark>[^a-zA-Z\s])[^\n]{0,500}?(?P=mark) | \\(?:url|href)\{[^{}\n]{0,500}\})
    | (?P<space>\s+) | \\[a-zA-Z@]+ | \\. | .""",
    re.DOTALL | re.VERBOSE,
)


class Token(NamedTuple):
    """`depth` is the number of macros through which it came."""

    text: str
    file: str = ""
    line: int = 1
    depth: int = 0


class Unread(Exception):
    """A formula that the grammar cannot read. The message says which part."""


def tokens_of(text: str, file: str = "", line: int = 1) -> list[Token]:
    found = []
    for match in _TOKEN.finditer(text):
        own = match[0]
        if match["space"]:
            found.append(Token(PARAGRAPH if own.count("\n") > 1 else " ", file, line))
        elif not match["skipped"] and own != FAULT:
            found.append(Token("\\ " if own[1:].isspace() else own, file, line))
        line += own.count("\n")
    return found


def joined(texts: Iterable[str]) -> str:
    """The tokens as source text, with single spaces."""
    found = [""]
    for text in texts:
        runs_on = text[:1].isalpha() and found[-1][:1] == "\\" and found[-1][1:].isalpha()
        found.append(" " * runs_on + text)
    return " ".join("".join(found).split())
