"""A document as a sequence of words, inline formulas, displays and breaks. Displays get their equation numbers."""

from __future__ import annotations

import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..latex import commands as c
from ..latex.tokens import PARAGRAPH, Token, tokens_of
from .definitions import Stream, Tokens, text_of
from .files import Files
from .macros import SECTIONS, expanded
from .markdown import markdown_tokens

MARKDOWN = (".md", ".markdown", ".mmd", ".qmd", ".rmd")
SUFFIXES = (".tex", ".ltx", *MARKDOWN)
ONE_NUMBER = ("equation", "multline", "dmath")
_DISPLAYS = (*ONE_NUMBER, "align", "alignat", "flalign", "gather", "eqnarray", "IEEEeqnarray", "displaymath", "empheq")
_STATEMENTS = (
    "theorem",
    "lemma",
    "proposition",
    "corollary",
    "claim",
    "example",
    "thm",
    "lem",
    "prop",
    "cor",
    "remark",
)
_SKIPPED = c.commands(
    "label cite citep citet includegraphics bibliography bibliographystyle color textcolor vspace hspace"
)
_PICTURES = ("tikzpicture", "algorithmic", "thebibliography")
_IN_WORDS = {"{", "}", *c.commands("' ` ^ ~ \" -")}  # accents, as in Poincar\'{e}
_CLOSING = {r"\[": r"\]", r"\(": r"\)", "$": "$"}


class Break(NamedTuple):
    """The start of a paragraph, of a statement such as a theorem, or of a section."""

    kind: str


class Inline(NamedTuple):
    tokens: Tokens


class Row(NamedTuple):
    """A numbered part of a display: the position of its last token, its number and its labels."""

    end: int
    number: str | None
    labels: tuple[str, ...]


class Display(NamedTuple):
    environment: str
    tokens: Tokens
    rows: list[Row]


Block = str | Break | Inline | Display


@dataclass
class Source:
    files: Files
    title: str | None = None
    blocks: list[Block] = field(default_factory=list)


def source_of(path: Path) -> Source:
    source = Source(files := Files(path))
    text, is_markdown = files.read(path, path.name), path.suffix.lower() in MARKDOWN
    tokens, source.title = markdown_tokens(text, path.name) if is_markdown else (tokens_of(text, path.name), None)
    scanner = _Scanner(source, expanded(tokens, files, path.name), numbered=not is_markdown)
    source.blocks = [*scanner.blocks()]
    return source


class _Scanner:
    def __init__(self, source: Source, tokens: Tokens, numbered: bool) -> None:
        self._source, self._stream, self._numbered = source, Stream(tokens), numbered
        self._counters = dict.fromkeys(("chapter", "section", "equation"), 0)
        self._within, self._appendix, self._has_chapters = "", False, False
        self._letter: int | None = None  # of the next equation among subequations

    def blocks(self) -> Iterator[Block]:
        stream, word = self._stream, ""
        while stream.stack:
            token = stream.stack.pop()
            if token.text[0].isalnum() or (word and token.text == "-"):
                word += token.text
                continue
            if word and token.text in _IN_WORDS:
                continue
            yield from [word] * bool(word)
            word = ""
            if token.text in _CLOSING:
                is_display = token.text == r"\[" or (
                    token.text == "$" and stream.stack[-1:] and stream.stack[-1].text == "$"
                )
                tokens = self._formula(token, bool(is_display))
                yield self._display("displaymath", tokens) if is_display else Inline(tokens)
            elif token.text in (*".,:;()!?-",):
                yield token.text
            elif token.text[0] == "\\":
                yield from self._command(token)

    def _formula(self, opening: Token, is_display: bool) -> Tokens:
        """One that is not closed ends with its paragraph."""
        stream, depth, found = self._stream, 0, list[Token]()
        is_double = is_display and opening.text == "$" and stream.accept("$")
        while stream.stack and (stream.stack[-1].text != PARAGRAPH or not self._numbered):
            token = stream.stack.pop()
            if token.text == _CLOSING[opening.text] and (depth <= 0 or opening.text != "$"):
                if is_double:
                    stream.accept("$")
                break
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        return found

    def _body(self, name: str, token: Token) -> Tokens:
        stream, found = self._stream, list[Token]()
        while stream.stack and stream.stack[-1].text not in SECTIONS:
            found.append(own := stream.stack.pop())
            if own.text in (r"\end", r"\begin"):
                argument = stream.argument()
                if (own.text, text_of(argument)) == (r"\end", name):
                    return found[:-1]
                stream.push([own._replace(text="{"), *argument, own._replace(text="}")])
                if own.text == r"\begin" and name not in _PICTURES and text_of(argument).rstrip("*") in _DISPLAYS:
                    stream.push([found.pop()])
                    break
        self._source.files.note(token.file, token.line, f"the environment {name} is not closed")
        end = next((k for k, own in enumerate(found) if own.text == PARAGRAPH), len(found))
        stream.push(found[end:])
        return found[:end]

    def _command(self, token: Token) -> Iterator[Block]:
        stream, text = self._stream, token.text
        if text in (PARAGRAPH, r"\item"):
            yield Break("paragraph")
        elif text in SECTIONS:
            if not stream.accept("*") and text[1:] in self._counters:
                self._counters[text[1:]] += 1
                self._counters["section"] *= text != r"\chapter"
                self._counters["equation"] *= self._within not in (text[1:], "section")
            stream.optional()
            stream.argument()
            yield Break("paragraph" if text == r"\paragraph" else "section")
        elif text == r"\begin":
            name = stream.text()
            if name.rstrip("*") in _DISPLAYS:
                if name == "empheq":
                    stream.optional()
                kind = stream.text() if name == "empheq" else name
                if kind.startswith(("alignat", "IEEE")):
                    stream.argument()
                yield self._display(kind, self._body(name, token))
            elif name in _PICTURES:
                self._body(name, token)
            elif name == "subequations":
                self._counters["equation"], self._letter = self._counters["equation"] + 1, 0
            elif name.rstrip("*").lower() in _STATEMENTS:
                yield Break("statement")
        elif text == r"\end":
            self._letter = None if (name := stream.text()) == "subequations" else self._letter
            yield from [Break("statement")] * (name == "proof")
        elif text in (r"\numberwithin", r"\counterwithin", r"\setcounter"):
            counter, value = stream.text(), stream.text()
            if counter == "equation" and value in self._counters:
                self._within = value
            elif counter in self._counters and value.isascii() and value.isdigit():
                self._counters[counter] = int(value[:6])
        elif text == r"\documentclass":
            self._has_chapters = stream.text() in ("book", "report", "memoir", "scrbook", "scrreprt")
            self._within = "chapter" * self._has_chapters
        elif text == r"\appendix":
            self._appendix, self._counters["chapter" if self._has_chapters else "section"] = True, 0
        elif text in (r"\title", r"\icmltitle"):
            stream.optional()
            words = (own.text if own.text[0] != "\\" else " " for own in stream.argument() if own.text not in "{}$~")
            self._source.title = " ".join("".join(words).split())[:200] or None
        elif text in _SKIPPED or text in c.REFERENCES:
            stream.optional()
            argument = stream.text()
            yield from [rf"\ref{{{argument}}}"] * (text in c.REFERENCES)

    def _number(self) -> str:
        levels = ["chapter"] * self._has_chapters + ["section"] * (self._within == "section") if self._within else []
        parts = [str(self._counters[name]) for name in levels]
        if self._appendix and parts:
            parts[0] = string.ascii_uppercase[(int(parts[0]) - 1) % 26]
        if self._letter is None:
            self._counters["equation"] += 1
        else:
            self._letter += 1
        letter = string.ascii_lowercase[(self._letter - 1) % 26] if self._letter else ""
        return ".".join([*parts, f"{self._counters['equation']}{letter}"])

    def _display(self, environment: str, tokens: Tokens) -> Display:
        counted = self._numbered and not environment.endswith("*") and environment != "displaymath"
        stream, rows, depth = Stream([*tokens, Token("\\\\")]), [], 0
        labels: list[str] = []
        number, wanted = None, counted
        while stream.stack:
            text = stream.stack.pop().text
            depth += (text in ("{", r"\begin")) - (text in ("}", r"\end"))
            if text == r"\label":
                labels.append(stream.text())
            elif text == r"\tag":
                stream.accept("*")
                number = stream.text().replace("$", "")[:40]
            elif text in (r"\nonumber", r"\notag"):
                wanted = False
            elif not stream.stack or (
                text == "\\\\" and not depth and environment.rstrip("*") not in (*ONE_NUMBER, "displaymath")
            ):
                number = number or (self._number() if wanted else None)
                rows.append(Row(len(tokens) - len(stream.stack), number, (*labels,)))
                labels, number, wanted = [], None, counted
        return Display(environment.rstrip("*"), tokens, rows)
