"""A stream of tokens, and the commands that define macros in it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..latex.commands import FONTS, commands
from ..latex.tokens import PARAGRAPH, Token, tokens_of

Tokens = list[Token]
_COMMANDS = commands(
    """newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd newmathcommand
    renewmathcommand declaremathcommand"""
)
_DEFS = commands("def gdef edef xdef")
_DOCUMENT = commands("NewDocumentCommand RenewDocumentCommand DeclareDocumentCommand ProvideDocumentCommand")
_ENVIRONMENTS = commands("newenvironment renewenvironment")
DEFINING = _COMMANDS | _DEFS | _DOCUMENT | _ENVIRONMENTS
DEFINING |= commands("DeclareMathOperator DeclareMathAlphabet DeclarePairedDelimiter DeclarePairedDelimiterX")
_LONGEST_PATTERN, _FURTHEST = 40, 4000


class Parameter(NamedTuple):
    """Of a kind in xparse's letters: m, o or s. A mandatory one may run `until` some tokens."""

    kind: str = "m"
    default: Sequence[Token] = ()
    until: tuple[str, ...] = ()


class Macro(NamedTuple):
    """A `paired` delimiter passes over a star or a size. A `final` body is not expanded again."""

    body: Sequence[Token]
    parameters: Sequence[Parameter] = ()
    prefix: tuple[str, ...] = ()
    paired: bool = False
    final: bool = False


class Stream:
    """`stack` has the tokens that are still to come, the next one last."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.stack = [*reversed(tokens)]
        self.unclosed: Token | None = None
        """The start of an argument without an end. From there on, an argument ends with its paragraph at the latest."""

    def push(self, tokens: Sequence[Token]) -> None:
        self.stack.extend(reversed(tokens))

    def tried(self, read: Callable[[], bool]) -> bool:
        """Whether a reading of the next few thousand tokens succeeds. If not, they stay."""
        start = max(0, len(self.stack) - _FURTHEST)
        whole, unclosed, self.stack = self.stack, self.unclosed, self.stack[start:]
        if found := read() and self.unclosed is unclosed:
            whole[start:] = self.stack
        self.stack, self.unclosed = whole, unclosed
        return found

    def peek(self) -> str:
        """The next token that is not a space."""
        while self.stack and self.stack[-1].text == " ":
            self.stack.pop()
        return self.stack[-1].text if self.stack else ""

    def accept(self, text: str) -> bool:
        if found := self.peek() == text:
            self.stack.pop()
        return found

    def until(self, *ends: str) -> Tokens:
        """The tokens before these, outside braces. The ends are taken too."""
        found: Tokens = []
        depth = 0
        while self.stack:
            found.append(token := self.stack.pop())
            if not depth and token.text == ends[-1] and [own.text for own in found[-len(ends) :]] == [*ends]:
                return found[: -len(ends)]
            depth += (token.text == "{") - (token.text == "}")
            if depth < 0 or (self.unclosed and token.text == PARAGRAPH):
                self.stack.append(found.pop())
                return found
        if found and not self.unclosed:
            self.unclosed = found[0]
            self.push(found)
            return self.until(*ends)
        return found

    def argument(self) -> Tokens:
        if self.accept("{"):
            return self.until("}")
        return [self.stack.pop()] if self.peek() not in ("", "}") else []

    def optional(self) -> Tokens | None:
        return self.until("]") if self.accept("[") else None

    def text(self) -> str:
        return text_of(self.argument())


def text_of(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens).strip()


def _counted(stream: Stream) -> list[Parameter]:
    count = text_of(stream.optional() or [])
    found = [Parameter()] * (int(count) if re.fullmatch("[1-9]", count) else 0)
    default = stream.optional()
    return [Parameter("o", default), *found[1:]] if found and default is not None else found


def _pattern(stream: Stream) -> tuple[tuple[str, ...], list[Parameter]]:
    """What stands between the name and the body of a \\def."""
    pieces: list[list[str]] = [[]]
    stream.peek()
    for _ in range(_LONGEST_PATTERN):
        if not stream.stack or stream.stack[-1].text == "{":
            break
        if (text := stream.stack.pop().text) != "#":
            pieces[-1].append(text)
        elif stream.peek().isdigit():
            stream.stack.pop()
            pieces.append([])
    return (*pieces[0],), [Parameter(until=(*own,)) for own in pieces[1:]]


def _specified(specification: Stream) -> Iterator[Parameter]:
    while specification.peek():
        kind = specification.stack.pop().text
        if kind in "moOs":
            yield Parameter(kind.lower(), specification.argument() if kind == "O" else tokens_of("-NoValue-"))


def defined(command: str, stream: Stream) -> dict[str, Macro]:
    """The macros that this command defines. An environment's are named as its \\begin and \\end are written."""
    stream.accept("*")
    name = stream.text()
    if command in _DEFS:
        prefix, parameters = _pattern(stream)
        return {name: Macro(stream.argument(), parameters, prefix)}
    if command in _DOCUMENT:
        parameters = [*_specified(Stream(stream.argument()))]
        return {name: Macro(stream.argument(), parameters)}
    if command == r"\DeclareMathOperator":
        return {name: Macro([*tokens_of(r"\operatorname{"), *stream.argument(), Token("}")])}
    if command == r"\DeclareMathAlphabet":  # another font than the plain and the bold one
        _, _, series, _ = (stream.text() for _ in range(4))
        letter = r"\mathbf{#1}" if series.startswith("b") else "#1"
        marked = rf"{letter}^{{\mathrm{{{name[1:].removeprefix('math')}font}}}}"
        return {} if name in FONTS else {name: Macro(tokens_of(marked), [Parameter()])}
    parameters = _counted(stream)
    if command in _ENVIRONMENTS:
        return {
            rf"\begin{{{name}}}": Macro(stream.argument(), parameters),
            rf"\end{{{name}}}": Macro(stream.argument()),
        }
    if command in _COMMANDS:
        return {name: Macro(stream.argument(), parameters)}
    left, right = stream.argument(), stream.argument()
    inside = stream.argument() if command.endswith("X") else tokens_of("#1")
    inside = [own._replace(text=r"\middle") if own.text == r"\delimsize" else own for own in inside]
    body = [Token(r"\left"), *(left or [Token(".")]), *inside, Token(r"\right"), *(right or [Token(".")])]
    return {name: Macro(body, parameters or [Parameter()], paired=True)}
