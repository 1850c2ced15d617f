"""The grammar of sums, products, brackets, scripts and names. Where print leaves two readings, the choice is noted."""

from __future__ import annotations

import contextlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from . import commands as c
from . import formula as f
from .formula import EMPTY, INFINITY, Formula
from .items import ENVIRONMENT, TEXT, Item, Items, is_letter
from .tokens import FAULT, Unread

Applies = Callable[[Formula, Formula], tuple[bool, bool]]
"""Whether a symbol before a bracket with one member is a function of it, and whether that is certain."""
_MOST_STEPS, _DEEPEST = 20_000, 60
DIFFERENTIALS = ("d", r"\mathrm{d}")
BARS = {"|": "|", "‖": "‖", r"\lvert": "|", r"\lVert": "‖"}
_SHORT = {
    r"\{": "{",
    r"\}": "}",
    r"\langle": "⟨",
    r"\rangle": "⟩",
    r"\lfloor": "⌊",
    r"\rfloor": "⌋",
    r"\lceil": "⌈",
    r"\rceil": "⌉",
}
_TRANSPOSES = {"T": "T", r"\top": r"\top", r"\mathrm{T}": r"\top", r"\mathrm{t}": r"\top"}
ENDS = {
    *c.RELATIONS, *c.BRACKETS.values(), *c.LOOSE_OPERATORS, *c.TIGHT_OPERATORS, *"+-/,;:", "",
    *c.commands("cdot times mid rvert rVert pm mp"),
}  # fmt: skip
_OF_EVENTS = (r"\mathbb{P}", r"\mathrm{Pr}", r"\mathcal{P}", r"\mathbb{1}", r"\mathbf{1}", r"\mathbb{I}", "P", "p")
"""Functions whose argument may be any statement."""
_NONE = Item("", (), 0, 0)


@dataclass
class Choices:
    """`met` has each place with two readings, and whether both are common. At those in `other`, the second is taken."""

    other: Collection[int] = ()
    met: dict[int, bool] = field(default_factory=dict)
    is_even: bool = False
    """Whether one of them has no usual reading."""
    steps: int = 0
    depth: int = 0

    def usual(self, place: int, common: bool = True) -> bool:
        self.met[place] = common
        return place not in self.other


def is_name(text: str) -> bool:
    return is_letter(text) or text in c.NAMED or text in (r"\emptyset", r"\varnothing")


class Arithmetic(ABC):
    def __init__(self, items: Items, applies: Applies, choices: Choices) -> None:
        self._items, self._applies, self._choices, self._at = items, applies, choices, 0
        self._integrals, self._bar = 0, ""  # what is open here
        self._differentiating = _NONE  # the item after the last sign of a derivative

    def _item(self, ahead: int = 0) -> Item:
        return self._items[self._at + ahead] if self._at + ahead < len(self._items) else _NONE

    def _peek(self, ahead: int = 0) -> str:
        return self._item(ahead).text

    def _take(self) -> Item:
        self._at += 1
        return self._item(-1)

    def _accept(self, *texts: str) -> bool:
        self._at += (found := self._peek() in texts)
        return found

    def _usual(self, item: Item, kind: int, common: bool = True) -> bool:
        return self._choices.usual(4 * item.first + kind, common)

    def _unexpected(self) -> Unread:
        text = self._peek()
        if text.startswith(FAULT):
            return Unread(text[1:])
        if text.startswith((TEXT, ENVIRONMENT)):
            return Unread(f"{text} is not read as mathematics")
        if text == "\N{REPLACEMENT CHARACTER}":
            return Unread("it has a byte that is not UTF-8 text")
        if text[1:].isalpha() and text not in ENDS:
            return Unread(f"the command {text} is not known")
        return Unread(f"{c.SIGNS.get(text, text)} is not expected here" if text else "it ends too soon")

    def _inner(self, items: Items, listed: bool = False) -> Formula:
        return type(self)(items, self._applies, self._choices).whole(listed)

    def whole(self, listed: bool = False) -> Formula:
        found = self._members(" ", ("",)) if listed else self._sum()
        if self._peek():
            raise self._unexpected()
        return found.parts[0] if listed and len(found.parts) == 1 else found

    @contextlib.contextmanager
    def _within(self, bar: str = "") -> Iterator[None]:
        outer, self._integrals, self._bar = (self._integrals, self._bar), 0, bar
        try:
            yield
        finally:
            self._integrals, self._bar = outer

    def _members(self, opening: str, closings: Collection[str]) -> Formula:
        members, signs, ends = [], "", (*closings, *c.SIGNS, r"\mid")
        with self._within():
            while True:
                alone = self._peek() in (r"\cdot", "*", "+", "-", *c.MARKS) and self._peek(1) in ends
                alone &= self._peek() not in "+-" or self._peek(1) not in BARS
                if alone or self._peek() in (*closings, ",", ":"):
                    members.append(Formula("mark", self._take().text) if alone else EMPTY)
                else:
                    members.append(self._sum())
                if self._peek() in closings:
                    closing = self._take().text or " "
                    return Formula(
                        "list", _SHORT.get(opening, opening) + signs + _SHORT.get(closing, closing), (*members,)
                    )
                sign = "|" if self._peek() in (r"\mid", r"\lvert", r"\rvert") else self._peek()
                if sign in c.OTHER_RELATIONS:
                    name = self._take().text
                    members.append(Formula("mark", name))
                    signs += "::"
                    continue
                if sign not in c.SIGNS:
                    raise self._unexpected() if sign else Unread("a bracket is not closed")
                self._take()
                signs += "‖" if sign == "|" and self._accept("|", r"\mid") else sign

    def _sum(self) -> Formula:
        operands, pattern = [self._terms()], "#"
        while self._peek() in c.LOOSE_OPERATORS:
            pattern += f" {self._take().text}"
            while self._peek() in c.LOOSE_OPERATORS:
                self._take()
            operands += [*self._scripts().values()]
            pattern += "_{#}" * (len(operands) - pattern.count("#")) + " #"
            operands.append(self._terms())
        return Formula("infix", pattern, (*operands,)) if operands[1:] else operands[0]

    def _terms(self) -> Formula:
        terms: list[tuple[Item, Formula]] = []
        while not terms or self._peek() in ("+", "-", r"\pm", r"\mp"):
            start = self._item()
            terms.append((start, self._signed(self._term)))
        found: list[Formula] = []
        for start, term in reversed(terms):
            found = self._reaching(start, term, found)
        return f.total(found)

    def _signed(self, read: Callable[[], Formula]) -> Formula:
        signs: list[str] = []
        while self._peek() in ("+", "-", r"\pm", r"\mp") and len(signs) < 4:
            signs.append(self._take().text)
        found = read()
        for sign in reversed(signs):
            found = (
                found if sign == "+" else f.negative(found) if sign == "-" else Formula("other", f"{sign} #", (found,))
            )
        return found

    def _reaching(self, start: Item, term: Formula, later: list[Formula]) -> list[Formula]:
        """The terms from this one on. An operator at its end reaches over the later terms that mention its variable."""
        path = [term]
        while path[-1].kind in ("neg", "mul") or (path[-1].kind in ("sum", "binder") and path[-1].parts[0].bound):
            path.append(path[-1].parts[0 if path[-1].bound else -1])
        if not later or path[-1].kind not in ("sum", "binder"):
            return [term, *later]
        names = {name for own in path for name in own.bound}
        count = max((k + 1 for k, own in enumerate(later) if names & own.free), default=0)
        if not self._usual(start, 0, common=bool(count)):
            count = 0 if count else len(later)
        if not count:
            return [term, *later]
        found = f.total([path[-1].parts[0], *later[:count]])
        for own in reversed(path):
            found = own.having([*own.parts[:-1], found] if own.kind in ("neg", "mul") else [found, *own.parts[1:]])
        return [found, *later[count:]]

    def _term(self) -> Formula:
        operands, pattern = [self._product()], "#"
        while self._peek() in c.TIGHT_OPERATORS:
            pattern += f" {self._take().text}"
            operands += [*self._scripts().values()]
            pattern += "_{#}" * (len(operands) - pattern.count("#")) + " #"
            operands.append(self._product())
        if pattern.replace(" * #", "") == "#" and any(own.kind == "number" for own in operands):
            return f.product(operands)
        return Formula("infix", pattern, (*operands,)) if operands[1:] else operands[0]

    def _product(self) -> Formula:
        factors, sign, divisions = self._run(), "", 0
        while self._peek() in (r"\cdot", r"\times", "/"):
            item = self._take()
            if item.text == "/":
                if (divisions := divisions + 1) > _DEEPEST:
                    raise Unread(f"it is nested more than {_DEEPEST} deep")
                below = [self._signed(self._factor)] if self._peek() == "-" else self._run()
                is_ratio = below[0].kind == "number" and factors[-1].kind == "number"
                self._choices.is_even |= is_ratio and bool(below[1:]) and below[1].kind in ("symbol", "power")
                count = len(below) if not below[1:] or self._usual(item, 0) != is_ratio else 1
                factors = [Formula("div", "", (f.product(factors, sign), f.product(below[:count]))), *below[count:]]
                sign = ""
            else:
                self._accept(item.text)  # repeated at a line's break
                sign = "×" if item.text == r"\times" else sign or "·"
                factors += [self._signed(lambda: f.product(self._run()))] if self._peek() == "-" else self._run()
        return f.product(factors, sign)

    def _run(self, stops: Callable[[], bool] = lambda: False) -> list[Formula]:
        """Factors that stand side by side."""
        found = [self._factor()]
        while not (self._peek() in ENDS or self._at_differential() or stops()):
            if self._peek() not in ("|", "‖", r"\lvert"):
                if self._peek().isdigit() and found[-1].kind == "number":
                    raise Unread("two numbers stand side by side")
                is_mixed = self._peek() == r"\frac" and all(
                    own.text.isdigit() for part in self._item().args for own in part
                )
                if is_mixed and [own.kind for own in found] == ["number"] and self._peek(1) in ("", "+", "-"):
                    raise Unread("a number before a fraction may be a product or a mixed number")
                found.append(self._factor())
                continue
            start = self._at
            if (
                self._bar
                and self._peek() != r"\lvert"
                and (self._peek() == "‖") == (self._bar == "‖")
                and (self._bar != "||" or self._peek(1) == "|")
            ):
                break
            try:
                found.append(self._factor())
            except Unread:
                self._at = start
                break
        return found

    def _at_differential(self) -> bool:
        following = self._peek(1)
        names = is_name(following) or following in c.ACCENTS or (self._peek() != "d" and following in ("(", "[", "^"))
        return bool(self._integrals) and self._peek() in DIFFERENTIALS and names

    def _factor(self) -> Formula:
        choices = self._choices
        choices.steps, choices.depth = choices.steps + 1, choices.depth + 1
        try:
            if choices.steps > _MOST_STEPS or choices.depth > _DEEPEST:
                raise Unread(f"it has more than {_MOST_STEPS:,} parts, or is nested more than {_DEEPEST} deep")
            return self._postfixed(self._primary())
        finally:
            choices.depth -= 1

    def _scripts(self) -> dict[str, Formula]:
        found: dict[str, Formula] = {}
        while self._peek() in ("_", "^") and self._peek() not in found:
            item = self._take()
            found[item.text] = self._script(item.args[0])
        return found

    def _limits(self) -> tuple[Formula, Formula]:
        found = self._scripts()
        return found.get("_", EMPTY), found.get("^", EMPTY)

    def _script(self, items: Items) -> Formula:
        """A script that is no formula is a label, which keeps the letters in it."""
        if len(items) == 1 and items[0].text == r"\substack":
            items = (*(own._replace(text=",") if own.text == "\\\\" else own for own in items[0].args[0]),)
        with contextlib.suppress(Unread):
            return self._inner(items, listed=True)
        return self._label(items)

    def _label(self, items: Items) -> Formula:
        pattern, parts = "", list[Formula]()
        for item in items:
            if item.text.startswith(FAULT):
                raise Unread(item.text[1:])
            if is_name(item.text):
                pattern, parts = f"{pattern}# ", [*parts, f.symbol(item.text)]
            else:
                known = (
                    item.text in c.MARKS or item.text in c.ARGUMENTS or re.fullmatch(r"[-+*'()\[\]\d,|/.]", item.text)
                )
                pattern += item.text if known else c.SIGNS.get(item.text) or upright(item.text)
                pattern, parts = pattern + "{#}" * len(item.args) + " ", [*parts, *map(self._script, item.args)]
        return Formula("other", pattern.strip(), (*parts,))

    def _postfixed(self, base: Formula) -> Formula:
        for _ in range(_DEEPEST):
            item = self._item()
            if self._accept("!"):
                twice = self._accept("!")
                base = Formula("other", "(#)!!", (base,)) if twice else Formula("function", "factorial", (base,))
            elif self._accept("'"):
                base = Formula("other", "(#)'", (base,))
            elif item.text == "_" or (item.text == "^" and self._peek(1) == "_"):
                base = self._subscripted(base, self._item(-1).text)
            elif self._accept("^"):
                base = self._raised(base, item.args[0])
            elif not self._bar and item.text in ("|", r"\rvert") and self._peek(1) in "_^" and self._is_last_bar():
                self._take()
                base = Formula("evaluated", "", (base, *self._limits()))
            else:
                return base
        raise Unread(f"it is nested more than {_DEEPEST} deep")

    def _is_last_bar(self) -> bool:
        return bool(self._peek(1)) and (self._peek(1) == "_" or self._peek(2) == "_")

    def _subscripted(self, base: Formula, last: str) -> Formula:
        """After a bracket: the ends of an evaluation, or an entry."""
        below, above = self._limits()
        if (last == "]" and above and above.kind != "mark") or above == INFINITY:
            return Formula("evaluated", "", (base, below, above))
        found = Formula("other", "(#)_{#}", (base, below))
        if above.key in _TRANSPOSES:
            return Formula("transpose", _TRANSPOSES[above.key], (found,))
        return (
            Formula(
                "power" if above.kind == "number" else "other", "{#}^{#}" * (above.kind != "number"), (found, above)
            )
            if above
            else found
        )

    def _raised(self, base: Formula, items: Items) -> Formula:
        texts = [item.text for item in items]
        if texts and texts[-1] in _TRANSPOSES and texts[:-1] in ([], ["-"]):
            inverse = Formula("power", "", (base, f.negative(f.number(1))))
            return Formula("transpose", _TRANSPOSES[texts[-1]], (inverse if texts[1:] else base,))
        if self._is_label(items):
            return Formula("other", "(#)^{#}", (base, self._script(items)))
        return Formula("power", "", (base, self._inner(items))) if items else base

    def _is_label(self, items: Items) -> bool:
        """Whether a superscript is no exponent: a star, a word, a list or an index in brackets."""
        texts = [item.text for item in items]
        if not texts or texts[-1] in _TRANSPOSES:
            return False
        if (texts[0], texts[-1]) in (("(", ")"), ("[", "]")) and not {"(", "[", "/", r"\frac"} & {*texts[1:]}:
            return True
        if len(texts) == 1 and texts[0].startswith((r"\math", TEXT)):
            return True
        is_marked = {*texts} & {*c.MARKS, "*"} or texts[0] == "'"
        return bool(is_marked) or self._script(items).kind in ("mark", "other", "list")

    @abstractmethod
    def _primary(self) -> Formula:
        """A factor without what follows it."""

    @abstractmethod
    def _table(self, item: Item) -> Formula:
        """A matrix, or cases."""

    def _number(self) -> Formula:
        digits = ""
        while (text := self._peek()).isascii() and (
            text.isdigit() or (text == "." not in digits and self._peek(1).isdigit())
        ):
            digits += self._take().text
        if len(digits) > 100 or not digits.strip("."):
            raise Unread("a number has more than 100 digits, or none")
        is_tight = self._item(2).first == self._item(-1).last + 3
        if (self._peek(), self._peek(1)) == ("e", "-") and self._peek(2).isdigit() and is_tight:
            raise Unread(f"{digits}e- may start a power of ten: write 10^{{…}}, or put spaces around the minus")
        if self._peek() == "_" and digits in "01":
            return f.symbol(rf"\mathbf{{{digits}}}", *self._indices(self._take().args[0]))
        if self._accept(r"\%"):
            return Formula("div", "", (f.number(digits), f.number(100)))
        return f.number(digits)

    def _list(self) -> Formula:
        opening = self._take().text
        return self._members(opening, (")", "]") if opening in "([" else (c.BRACKETS[opening],))

    def _bracketed(self) -> Formula:
        if self._peek() == r"\{" and self._peek(1).startswith(ENVIRONMENT) and self._peek(2) != r"\}":
            self._take()
            return self._table(self._take()._replace(text=ENVIRONMENT + "cases}"))
        members = self._enclosed() if self._peek() == r"\{" else []
        if any(not depth and own.text in (":", ";", r"\mid", *c.RELATIONS) for own, depth in members):  # a set
            return Formula("other", r"\{#\}", (self._skipped(),))
        found = self._list()
        is_set = found.text == "{}" and (self._peek() == "_" or found.parts[0].kind == "symbol")
        is_group = found.text in ("()", "[]", "{}") and found.parts[0] and not is_set
        if is_group and found.parts[0].kind in ("sum", "binder"):
            return Formula("add", "", found.parts)  # which keeps it from reaching further
        return found.parts[0] if is_group else found

    def _enclosed(self) -> list[tuple[Item, int]]:
        """What stands in the bracket that opens here, each item with its depth. Nothing, if that is not closed."""
        depth, found = 0, list[tuple[Item, int]]()
        for own in self._items[self._at + 1 :]:
            if (depth := depth + (own.text in c.BRACKETS) - (own.text in c.BRACKETS.values())) < 0:
                return found
            found.append((own, depth))
        return []

    def _skipped(self) -> Formula:
        """That, as a label."""
        inside = (*(own for own, _ in self._enclosed()),)
        self._at += len(inside) + 2
        return self._label(inside)

    def _norm(self) -> Formula:
        start, opening = self._at, self._take().text
        if opening == "|" and self._accept("|"):
            with contextlib.suppress(Unread):
                return self._barred("||", "‖", ["|", "|"])
            self._at = start + 1
        return self._barred(opening, BARS[opening], [opening.replace(r"\l", r"\r")])

    def _barred(self, opening: str, bar: str, closing: list[str]) -> Formula:
        with self._within(opening if opening[0] != "\\" else " "):
            body = Formula("mark", self._take().text) if self._peek() == r"\cdot" else self._sum()
        if not all(
            self._accept(text, {"|": r"\rvert", r"\rvert": "|", r"\rVert": "‖"}.get(text, text)) for text in closing
        ):
            raise Unread("a bar is not closed")
        raised = self._take() if self._peek() == "^" and self._peek(1) == "_" else None
        found = Formula("norm", bar, (body, self._script(self._take().args[0]) if self._peek() == "_" else EMPTY))
        return self._raised(found, raised.args[0]) if raised else found

    def _indices(self, items: Items) -> list[Formula]:
        """The members of a subscript. Letters side by side are separate indices."""
        if len(items) > 1 and all(is_name(own.text) or own.text in (*c.MARKS, r"\cdot") for own in items):
            return [f.symbol(own.text) if is_name(own.text) else Formula("mark", own.text) for own in items]
        found = self._script(items)
        if found.kind == "list" and found.text[0] == " " and not f.signs_of(found).strip(","):
            return [*found.parts]
        return [*found.parts] if found.kind == "mul" and not found.text else [found] * bool(found)

    def _letter(self) -> Formula:
        item = self._take()
        if item.text not in c.ACCENTS:
            return f.symbol(rf"\mathrm{{{item.text[1:]}}}" if item.text in c.NAMED else item.text)
        letters = [own.text for own in item.args[0]]
        inner = f.symbol(letters[0]) if len(letters) == 1 and is_letter(letters[0]) else self._inner(item.args[0])
        if inner.kind == "symbol":
            return f.symbol(f"{item.text}{{{inner.text}}}", *inner.parts)
        return Formula("other", f"{item.text}{{#}}", (inner,))

    def _named(self, applied: bool = True) -> Formula:
        """A symbol with its scripts, and its arguments if it is a function."""
        start, head, exponent = self._item(), self._letter(), None
        if head.kind != "symbol":
            return head
        while self._peek() in ("_", "^", "'"):
            item = self._item()
            texts = {own.text for part in item.args for own in part}
            if item.text == "'" or (item.text == "^" and texts == {"'"}):
                head = f.symbol(head.text + "'" * len(item.args[0] if item.args else "'"), *head.parts)
            elif item.text == "_":
                head = head.having([*head.parts, *self._indices(item.args[0])])
            elif self._is_label(item.args[0]) and not (head.key == "e" and item.args[0][0].text in ("(", "[")):
                bracket = "(" * (item.args[0][0].text in ("(", "["))
                head = head.having([*head.parts, Formula("upper", bracket, (self._script(item.args[0]),))])
            elif exponent:
                break
            else:
                exponent = item
            self._take()
        head = head.having(sorted(head.parts, key=lambda own: own.kind == "upper"))
        found = self._raised(head, exponent.args[0]) if exponent else head
        if not applied or self._peek() not in ("(", "[", r"\{"):
            return found
        before = self._at
        try:
            arguments = self._list()
        except Unread:
            self._at = before
            if head.text not in _OF_EVENTS or not self._enclosed():
                raise
            return f.call(head, self._skipped())
        if exponent:
            head = head.having([*head.parts, Formula("upper", "", (self._script(exponent.args[0]),))])
        if len(arguments.parts) == 1 and arguments.parts[0]:
            applies, certain = (False, True) if found.kind == "transpose" else self._applies(head, arguments)
            if applies != (certain or self._usual(start, 1)):
                self._at = before
                return found
        found = Formula("call", "", (head, Formula("list", f"({f.signs_of(arguments)})", arguments.parts)))
        if self._peek() == "(" and self._peek(2) == ")" and is_name(self._peek(1)):
            found = Formula("call", "", (found, self._list()))
        return found


def upright(text: str) -> str:
    """Any text as a label, in letters and digits alone."""
    kept = re.sub(r"\\text|[\\{} ]", "", text)
    return rf"\mathrm{{{re.sub('[^A-Za-z0-9]', lambda m: f'u{ord(m[0]):x}', kept)}}}"
