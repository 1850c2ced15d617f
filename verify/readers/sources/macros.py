"""Expanding a document's macros, inputs and conditionals, within limits."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from importlib import resources

from ...model.errors import InputError
from ..latex import commands as c
from ..latex.tokens import FAULT, PARAGRAPH, Token, tokens_of
from .conditions import BRANCHING, KNOWN, Conditions
from .definitions import DEFINING, Macro, Parameter, Stream, Tokens, defined, text_of
from .files import Files

DEEPEST, MOST_TOKENS = 100, 50_000
"""How deep macros may nest, and how many tokens they may add, for each token of a file."""
_TOKENS_FOR_ALL, _GROWTH = 400_000, 20  # what they may add in all: this many, and so many times the files' tokens
_INPUTS = c.commands("input include subfile import subimport")
_PICTURES = (".pgf", ".tikz", "_tex", ".pdf_t", ".bbl")  # inputs that hold no derivation
_PACKAGES = c.commands("usepackage RequirePackage documentclass")
_DRAWING = c.commands("vbox ialign ooalign mathpalette setbox sbox tikz")
SECTIONS = c.commands("part chapter section subsection subsubsection paragraph")
_KEPT = (
    SECTIONS
    | DEFINING
    | _INPUTS
    | c.REFERENCES
    | c.SIZES
    | c.commands("begin end label tag appendix title item par [ ] \\ let expandafter csname")
)
"""Commands whose meaning the reader relies on, however a style redefines their looks."""
_NOT_EXPANDED = -1  # as a token's depth


@functools.cache
def _prelude() -> dict[str, Macro]:
    text = resources.files(__package__).joinpath("prelude.tex").read_text(encoding="utf-8")
    stream, found = Stream(tokens_of(text)), dict[str, Macro]()
    while stream.peek():
        found |= defined(stream.stack.pop().text, stream)
    return found


def expanded(tokens: Sequence[Token], files: Files, name: str) -> Tokens:
    return _Expander(files, name).run(tokens, style=False)


class _Expander:
    def __init__(self, files: Files, main: str) -> None:
        self._files, self._open, self._loaded = files, [main], set[str]()
        self._macros = dict(_prelude())
        self._groups: list[dict[str, Macro | None]] = []  # for each open group, the meanings that it has hidden
        self._conditions = Conditions(self._macros, _prelude())
        self._runaways: set[str] = set()
        self._left, self._added = _TOKENS_FOR_ALL, 0

    def run(self, tokens: Sequence[Token], style: bool) -> Tokens:
        """Of a `style` file only the definitions count, and nothing in it is expanded."""
        stream, found = Stream(tokens), list[Token]()
        self._left += _GROWTH * len(tokens)
        while stream.stack:
            token = stream.stack.pop()
            text = token.text
            if text == "{":
                self._groups.append({})
            elif text == "}":
                self._close()
            elif text[0] == "\\" and token.depth != _NOT_EXPANDED:
                if text == r"\endinput" or (text == r"\end" and self._environment(stream) == "document"):
                    break
                if self._obeyed(token, stream, found, style):
                    continue
            found.append(token)
        if stream.unclosed and not style:
            self._files.note(stream.unclosed.file, stream.unclosed.line, "a brace or a bracket is not closed")
        return found

    def _close(self) -> None:
        for name, macro in self._groups.pop().items() if self._groups else ():
            self._macros.pop(name, None)
            self._macros.update({name: macro} if macro else {})

    def _define(self, name: str, macro: Macro, everywhere: bool = False) -> None:
        if (
            not _DRAWING.isdisjoint(own.text for own in macro.body) and name[1:].isalpha()
        ):  # a sign that it draws itself
            if name in KNOWN or len(macro.parameters) != 1:
                return
            macro = macro._replace(body=tokens_of(rf"\mathrm{{{name[1:]}}}(#1)"))
        if name not in _KEPT and name.startswith("\\"):
            if self._groups and not everywhere:
                self._groups[-1].setdefault(name, self._macros.get(name))
            self._macros[name] = macro

    @staticmethod
    def _environment(stream: Stream) -> str:
        """The name after a \\begin or an \\end, which stays in the stream."""
        stream.peek()
        name, closed, _ = "".join(token.text for token in stream.stack[:-40:-1]).partition("}")
        return name[1:] if closed else ""

    def _obeyed(self, token: Token, stream: Stream, found: Tokens, style: bool) -> bool:
        """Carry out a command, if it is one that changes the stream."""
        text = token.text
        if text in DEFINING:
            for name, macro in defined(text, stream).items():
                is_provided = "rovide" in text and self._macros.get(name) not in (None, _prelude().get(name))
                is_ours = style and name in (*c.FONTS, *c.IGNORED, *c.DROPPED, *(own.text for own in macro.body))
                if not (is_provided or is_ours):
                    self._define(name, macro, text in (r"\gdef", r"\xdef"))
        elif text == r"\let":
            name, _, other = stream.text(), stream.accept("="), stream.argument()
            if text_of(other) in self._conditions.flags:
                self._conditions.flags[name] = self._conditions.flags[text_of(other)]
            else:
                self._define(name, self._macros.get(text_of(other)) or Macro(other, final=True))
        elif text == r"\csname":
            stream.push([token._replace(text="\\" + (text_of(stream.until(r"\endcsname")) or "relax"))])
        elif text == r"\expandafter":
            first = [stream.stack.pop()] if stream.peek() else []
            if stream.peek() in (r"\csname", r"\else", r"\fi"):  # nothing else changes what the first one reads
                self._obeyed(stream.stack.pop(), stream, found, style)
            stream.push(first)
        elif self._conditions.obeyed(text, stream):
            pass
        elif text in _PACKAGES:
            stream.optional()
            names = stream.text()
            for name in {own.strip() for own in names.split(",")} - self._loaded:
                self._loaded.add(name)
                self._read(name, ".cls" if text == r"\documentclass" else ".sty", token, style=True)
            found += [token, Token("{"), *tokens_of(names), Token("}")] * (text == r"\documentclass")
        elif text in _INPUTS:
            folder = stream.text() if "import" in text else ""
            name = stream.text() if stream.peek() == "{" else text_of(self._word(stream))
            written = text_of(self.run(tokens_of(folder + name), style=False))
            found += self._read(written, ".tex", token, style) if not written.endswith(_PICTURES) else []
        elif style:
            return False
        elif text in BRANCHING:
            return self._conditions.branch(text, stream)
        elif text == r"\foreach" and text not in self._macros:
            return stream.tried(lambda: self._loop(token, stream, found))
        elif text in (r"\begin", r"\end"):
            name = rf"{text}{{{self._environment(stream)}}}"
            if name not in self._macros:
                self._groups.append({}) if text == r"\begin" else self._close()
                return False
            stream.argument()
            self._expand(name, token, stream, found)
        elif text in self._macros:
            self._expand(text, token, stream, found)
        else:
            return False
        return True

    def _loop(self, token: Token, stream: Stream, found: Tokens) -> bool:
        """Carry out \\foreach \\x in {A,...,Z} {…}, if it defines macros."""
        variable, *words, values, body = (stream.argument() for _ in range(5))
        if text_of(own for word in words for own in word) != "in" or DEFINING.isdisjoint(own.text for own in body):
            return False
        ends = re.fullmatch(r"([a-zA-Z]) *, *\.\.\. *, *([a-zA-Z])", text_of(values))
        members = map(chr, range(ord(ends[1]), ord(ends[2]) + 1)) if ends else text_of(values).split(",")[:DEEPEST]
        body = [part for own in body for part in (tokens_of("#1") if own.text == text_of(variable) else [own])]
        self._macros[r"\@body"] = Macro([Token("{"), *body, Token("}")], [Parameter()])
        self._macros[r"\@loop"] = Macro(tokens_of("".join(rf"\@body{{{own.strip()}}}" for own in members)))
        self._expand(r"\@loop", token, stream, found)
        return True

    @staticmethod
    def _word(stream: Stream) -> Tokens:
        found = []
        while stream.stack and stream.stack[-1].text not in (" ", "}") and stream.stack[-1].text[0] != "\\":
            found.append(stream.stack.pop())
        return found

    def _read(self, written: str, suffix: str, token: Token, style: bool) -> Tokens:
        try:
            name, text = self._files.find(written, suffix, token.file)
            if name in self._open or len(self._open) >= DEEPEST:
                raise InputError(f"the inputs form a cycle, or nest more than {DEEPEST} deep")
        except InputError as error:
            if suffix == ".tex" and not style:  # a package that is not here is one of TeX's own
                shown = re.split(r"[/\\]", written)[-1] if re.search(r"^[/~]|\.\.|[:\\]", written) else written
                self._files.note(token.file, token.line, f"{shown[:80]} was not read: {error.message}")
            return []
        self._open.append(name)
        groups, self._groups = self._groups, [] if style else self._groups
        found = self.run(tokens_of(text, name), style or name.endswith((".sty", ".cls")))
        self._open.pop()
        self._groups = groups
        return found

    def _expand(self, name: str, call: Token, stream: Stream, found: Tokens) -> None:
        macro = self._macros[name]
        if not call.depth and not (stream.stack and stream.stack[-1].depth > 0):
            self._added = 0
        arguments = self._arguments(macro, stream)
        body: Tokens = []
        depth, tokens = _NOT_EXPANDED if macro.final else call.depth + 1, iter(macro.body)
        for token in tokens:
            if token.text == "#" and (token := next(tokens, token)).text in "123456789"[: len(arguments)]:
                body += arguments[int(token.text) - 1]
            else:
                body.append(Token(token.text, call.file, call.line, depth))
            if len(body) > 2 * MOST_TOKENS + sum(map(len, arguments)):
                break
        added = max(1, len(body) - sum(map(len, arguments)))
        self._added, self._left = self._added + added, self._left - added
        if name in self._runaways or call.depth >= DEEPEST or self._added > MOST_TOKENS or self._left < 0:
            why = f"{name} does not stop expanding: macros may nest {DEEPEST} deep, and add {MOST_TOKENS:,} tokens"
            if name not in self._runaways:
                self._files.note(call.file, call.line, why)
            self._runaways.add(name)
            while stream.stack and stream.stack[-1].depth > 0:
                stream.stack.pop()
            found.append(call._replace(text=FAULT + why))
            self._added = 0
        else:
            stream.push(body)

    @staticmethod
    def _arguments(macro: Macro, stream: Stream) -> list[Sequence[Token]]:
        if macro.paired and not stream.accept("*"):
            stream.optional()
        for text in macro.prefix:
            stream.accept(text)
        found: list[Sequence[Token]] = []
        for own in macro.parameters:
            if own.kind == "s":
                found.append([Token("*")] * stream.accept("*"))
            elif own.kind == "o":
                found.append(own.default if (given := stream.optional()) is None else given)
            else:
                found.append(
                    stream.until(*own.until) if own.until else [] if stream.peek() == PARAGRAPH else stream.argument()
                )
        return found
