"""Tokens as the items that a reader sees: commands have their arguments, and spacing, colour and bare braces are gone."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from . import commands as c
from .tokens import FAULT, Token, Unread, joined

_DEEPEST = 60
_PAIRS = {(":", "="): "≔", ("=", ":"): "≕", ("<", "="): "≤", (">", "="): "≥", (r"\not", "="): "≠", ("=", "="): "="}
_SIDED = {"|": (r"\lvert", r"\rvert"), "‖": (r"\lVert", r"\rVert"), "<": (r"\langle",) * 2, ">": (r"\rangle",) * 2}
_DELIMITERS = {*c.BRACKETS, *c.BRACKETS.values(), *_SIDED, "/", *c.commands("lvert rvert lVert rVert mid")}
_INFIX = {r"\over": r"\frac", r"\choose": r"\binom"}
_APPROACHES = {r"\downarrow": "+", r"\searrow": "+", r"\uparrow": "-", r"\nearrow": "-"}  # x ↓ 0 is x → 0⁺
_SPECIFIED = ("array", "alignedat", "subarray", "tabular")  # environments with an argument
_TYPED = ("Tr", "log", "ln", "exp", "det", "sin", "cos", "tanh", "KL", "Var", "Cov")
TEXT, ENVIRONMENT, REFERENCE = r"\text{", r"\begin{", r"\ref{"
"""How the text of an item starts, if it is prose, an environment or a reference."""


class Item(NamedTuple):
    """`first` and `last` are the positions of its tokens. A letter's text includes its font."""

    text: str
    args: tuple[Items, ...]
    first: int
    last: int


Items = tuple[Item, ...]


def is_letter(text: str) -> bool:
    return text in c.LETTERS or (len(text) == 1 and text.isalpha()) or (text.startswith(r"\math") and text[-1] == "}")


def items_of(tokens: Sequence[Token]) -> Items:
    return _Reader(tokens).until(None, 0)


def split(items: Items, mark: str) -> list[Items]:
    ends = [-1, *(k for k, item in enumerate(items) if item.text == mark), len(items)]
    return [items[start + 1 : end] for start, end in itertools.pairwise(ends)]


def unpunctuated(items: Items) -> Items:
    return items[:-1] if items and items[-1].text in (*",;.",) else items


def _named(word: str) -> str:
    """An upright word is a function, an operator, prose, or the name of a quantity."""
    if word in c.FUNCTIONS or f"\\{word}" in c.BINDERS | c.NAMED:
        return c.SYNONYMS.get(f"\\{word}", f"\\{word}")
    word = {"subjectto": "s.t."}.get(word, word)
    return rf"{TEXT}{word}}}" if word in c.CONNECTIVES else rf"\mathrm{{{word}}}"


def _in_font(font: str, items: Items) -> Items:
    def changed(item: Item) -> Item:
        if item.text in c.ACCENTS:
            return item._replace(args=(_in_font(font, item.args[0]),))
        if font == r"\mathrm" and len(item.text) == 1 and item.text.isalpha():
            return item._replace(text=_named(item.text))
        fits = is_letter(item.text) or item.text in "01"
        keeps = font in (r"\mathrm", r"\mathit") or item.text.startswith(font)
        return item._replace(text=f"{font}{{{item.text}}}") if fits and not keeps else item

    word = "".join(item.text for item in items)
    is_word = font in (r"\mathrm", r"\mathit") or (font != c.BOLD and len(items) > 1) or word in c.FUNCTIONS
    if is_word and re.fullmatch(r"[A-Za-z][-A-Za-z0-9]+\.?", word) and not re.fullmatch("d[a-z]|.-.", word):
        name = f"{font}{{{word}}}" if font == r"\mathfrak" and word.isalpha() else _named(word.rstrip("."))
        return (Item(name, (), items[0].first, items[-1].last),)
    if font == r"\mathrm" and re.fullmatch("d[a-z]", word):
        return (changed(items[0]), items[1])
    return (*map(changed, items),)


def _typed_word(items: Sequence[Item]) -> str:
    """The name of a function that they end in, if it was typed without a backslash, as in Tr(A)."""
    word, end = "", items[-1].first + 1 if items else 0
    for item in reversed(items):
        if not (item.text.isalpha() and item.first == item.last == end - 1):
            break
        word, end = item.text + word, item.first
    return word * (word in _TYPED)


def _label_length(script: Items) -> int:
    """The number of items in a label that an exponent follows, as in x^{*T} or x^{(i)2}, or else 0."""
    text = " ".join(item.text for item in script)
    label = r"[*']|\\star|\\dagger|\\text\{\S+\}(?= [T\\])|\( [^()]{1,20} \)(?= [T\\])|\\mathrm\{\w\w+\}(?= [T\\])"
    found = re.fullmatch(rf"({label}) (- )?(\d|T|\\top|\\mathrm\{{T\}})", text)
    return found[1].count(" ") + 1 if found else 0


class _Reader:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._texts, self._at = [*(token.text for token in tokens), ""], 0

    def _peek(self) -> str:
        while self._texts[self._at] == " ":
            self._at += 1
        return self._texts[self._at]

    def _take(self) -> str:
        text = self._peek()
        self._at += bool(text)
        return text

    def _raw(self, opening: str = "{", closing: str = "}") -> list[str]:
        """The tokens of one argument, unread."""
        if self._peek() != opening:
            return [self._take()]
        start, depth = self._at, 0
        while text := self._texts[self._at]:
            self._at += 1
            if not (depth := depth + (text == opening) - (text == closing)):
                return self._texts[start + 1 : self._at - 1]
        return self._texts[start + 1 : self._at]

    def _skip_options(self) -> None:
        self._at += self._peek() == "*"
        if self._peek() == "[":
            self._raw("[", "]")

    def until(self, end: str | None, depth: int) -> Items:
        """The items up to this token, which is taken too."""
        if depth > _DEEPEST:
            raise Unread(f"it is nested more than {_DEEPEST} deep")
        found: list[Item] = []
        opened: list[tuple[int, int]] = []  # for each \left, the number of items and of tokens before it
        while (text := self._peek()) and text != end:
            start = self._at
            if text in c.SWITCHES or text in _INFIX:
                self._at += 1
                rest = self.until(end, depth + 1)
                if text in c.SWITCHES:
                    return (*found, *_in_font(c.SWITCHES[text], rest))
                return (Item(_INFIX[text], ((*found,), rest), found[0].first if found else start, self._at - 1),)
            opened += [(len(found), start)] * (text == r"\left")
            items = self._next(depth)
            if text == r"\right" and opened:
                k, left = opened.pop()
                is_open = "".join(self._texts[left + 1 : left + 3]).lstrip().startswith(".")
                is_evaluation = is_open and [own.text for own in items] == [r"\rvert"] and self._peek() in ("_", "^")
                if is_evaluation and sum(own.text not in ("_", "^") for own in found[k:]) > 1:  # it reaches to \left.
                    found[k:] = [Item("(", (), left, left + 1), *found[k:], Item(")", (), start, start)]
            for item in items:
                last = found[-1].text if found else ""
                if pair := _PAIRS.get((last, item.text)):
                    item = item._replace(text=pair, first=found.pop().first)
                elif last == r"\arg" and item.text in c.BINDERS:
                    item = item._replace(text=last + item.text[1:], first=found.pop().first)
                elif item.text == "." and last in (".", "…") and (last == "." or self._texts[found[-1].last] == "."):
                    item = item._replace(text="…", first=found.pop().first)
                elif item.text in ("(", "[") and (word := _typed_word(found)):
                    found[-len(word) :] = [found[-len(word)]._replace(text=_named(word), last=found[-1].last)]
                found.append(item)
        if end and not self._take():
            return (*found, Item(f"{FAULT}a brace or an environment is not closed", (), self._at - 1, self._at - 1))
        return (*found,)

    def _argument(self, depth: int) -> Items:
        if depth > _DEEPEST:
            raise Unread(f"it is nested more than {_DEEPEST} deep")
        while self._peek() in c.IGNORED:
            self._at += 1
        return () if self._peek() in ("}", "") else self._next(depth + 1)

    def _next(self, depth: int) -> Items:
        """What the next token makes, with its arguments."""
        start, text = self._at, self._take()

        def item(text: str, *args: Items) -> Items:
            return (Item(text, args, start, self._at - 1),)

        if text in c.IGNORED:
            return ()
        text = c.SYNONYMS.get(text, text)
        if text == "{":
            return self.until("}", depth + 1)
        if text in c.SIZES:
            sign = c.SYNONYMS.get(sign := self._take(), sign)
            side = 0 if text.endswith(("left", "l")) else 1 if text.endswith(("right", "r")) else None
            if sign not in _DELIMITERS:
                self._at -= sign not in (".", "")
                return ()
            if side is None:
                return item(r"\mid" if sign == "|" and text.endswith(("m", "middle")) else sign)
            return item(_SIDED[sign][side] if sign in _SIDED else sign)
        if text in c.DROPPED or text in (r"\intertext", r"\shortintertext"):
            self._skip_options()
            words = self._raw()
            return item(f"{TEXT}{' '.join(re.findall('[A-Za-z]+', ''.join(words)))} }}") if "inter" in text else ()
        if text in c.REFERENCES:
            return item(f"{REFERENCE}{''.join(self._raw())}}}")
        if text in (r"\kern", r"\mkern", r"\hskip"):
            length = re.match(r"[-\d. ]*[a-z]{2}", "".join(own[:1] for own in self._texts[self._at : self._at + 12]))
            self._at += length.end() if length else 0
            return ()
        if text == "\\\\":
            if re.match(
                r"\*?\[ ?-?([\d.]+ ?([a-z]{2}|\\)|\\\w*(skip|jot))", "".join(self._texts[self._at : self._at + 9])
            ):
                self._skip_options()
            return item(text)
        if text in (r"\underbrace", r"\overbrace", r"\underbracket", r"\overbracket"):
            body = self._argument(depth)
            while self._peek() in ("_", "^"):
                self._take()
                self._argument(depth)
            return self._braced(body, start)
        if text in c.FONTS:
            self._at += self._peek() == "*"
            font = c.FONTS[text]
            if font == r"\text" or text == r"\textbf":
                found = self._prose(font, depth)
            else:
                found = self._argument(depth) if text == r"\mathop" else _in_font(font, self._argument(depth))
            return (found[0]._replace(first=start, last=self._at - 1),) if len(found) == 1 else found
        if text == r"\begin":
            name = "".join(self._raw()).rstrip("*")
            if (
                self._peek() == "["
                and self._texts[self._at + 1] in "tbclr"
                and self._texts[self._at + 2 :][:1] == ["]"]
            ):
                self._skip_options()
            if name in _SPECIFIED:
                self._raw()
            body = self.until(r"\end", depth + 1)
            self._raw()
            return item(f"{ENVIRONMENT}{name}}}", body)
        if text == r"\sqrt" and self._peek() == "[":
            self._take()
            degree = self.until("]", depth + 1)
            return item(text, self._argument(depth), degree)
        args = [self._argument(depth) for _ in range(c.ARGUMENTS.get(text, 0))]
        if text in c.ACCENTS and [own.text for own in args[0]] == [r"\nabla"]:
            return item(rf"{text}{{\nabla}}")
        if text in "_^" and not args[0] and self._texts[self._at - 1] == "}":
            return ()
        if text == "_" and len(args[0]) > 2 and (approach := _APPROACHES.get(self._texts[args[0][1].first])):
            return item(text, (*args[0], *item("^", item(approach))))
        if text == "^" and (count := _label_length(args[0])):
            return (*item(text, args[0][:count]), *item(text, args[0][count:]))
        if text in (r"\overset", r"\underset") and len(args[1]) == 1:
            if args[1][0].text in c.RELATIONS | {"⇒", "⇔"}:
                return item(args[1][0].text, args[0])
            base, script = args[1][0], [own.text for own in args[0]]
            name = base.args[0][0].text if base.text in c.ACCENTS and base.args[0] else base.text
            is_operator = text == r"\underset" and re.fullmatch(r"\\mathbb\{\w\}|\\mathrm\{(E|\w\w+)\}", name)
            is_marked = text == r"\overset" and is_letter(name) and len(script) == 1 and script[0] in ("*", *c.MARKS)
            if base.text in c.BINDERS | {r"\sum", r"\prod"} or is_operator or is_marked:
                return (*item(base.text, *base.args), *item("_" if text == r"\underset" else "^", args[0]))
        if (
            text in (r"\overset", r"\underset")
            and args[1]
            and (args[1][1:] or not (is_letter(args[1][0].text) or args[1][0].text in c.ACCENTS))
        ):
            return self._braced(args[1], start)
        return item(text, *args)

    def _braced(self, body: Items, start: int) -> Items:
        """A brace under a sum groups it."""
        if not any(own.text in "+-" for own in body[1:]) or body[0].text in "+-":
            return body
        return (Item("(", (), start, start), *body, Item(")", (), self._at - 1, self._at - 1))

    def _prose(self, font: str, depth: int) -> Items:
        """Text inside a formula: one word is a name, and any mathematics in it is read."""
        start = self._at
        texts = self._raw()
        if "$" in texts:
            self._at, found = start, list[Item]()
            self._take()
            for k, piece in enumerate("\1".join(texts).split("$")):
                count = len([own for own in piece.split("\1") if own])
                if k % 2:
                    found += self.until("$", depth + 1)
                    continue
                if words := " ".join(re.findall(r"(?<![\\\w])\w+", piece.replace("\1", ""))):
                    found.append(Item(f"{TEXT}{words} }}", (), self._at, self._at + count - 1))
                self._at = min(self._at + count + 1, len(self._texts) - 1)
            return (*found,)
        text = joined(own for own in texts if own not in c.IGNORED - {" "} and own not in (*c.FONTS, "{", "}"))
        if font == c.BOLD and len(text) == 1:
            return (Item(f"{font}{{{text}}}", (), start, self._at - 1),)
        if text in ("", ",", ".", ";"):
            return (Item(text, (), start, self._at - 1),) * bool(text)
        name = re.fullmatch(r"([A-Za-z][-A-Za-z0-9]*)\.?", re.sub("^arg m", "argm", text).replace(r"\_", "-"))
        return (Item(_named(name[1]) if name else f"{TEXT}{text}}}", (), start, self._at - 1),)
