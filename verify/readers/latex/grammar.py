"""From items to a formula. Where print leaves two readings, the usual one is taken and the choice is noted."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from . import commands as c
from . import formula as f
from .formula import DOTS, EMPTY, INFINITY, Formula
from .items import ENVIRONMENT, TEXT, Item, Items, is_letter, split
from .tokens import FAULT, Unread

Applies = Callable[[Formula, Formula], tuple[bool, bool]]
"""Whether a symbol before a bracket with one member is a function of it, and whether that is certain."""
_MOST_STEPS, _DEEPEST = 20_000, 60
_DIFFERENTIALS = ("d", r"\mathrm{d}")
_BARS = {"|": "|", "‖": "‖", r"\lvert": "|", r"\lVert": "‖"}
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
_MOMENTS = {
    **dict.fromkeys((r"\mathbb{E}", r"\mathrm{E}"), "E"),
    **dict.fromkeys((r"\mathrm{Var}", r"\mathrm{var}", r"\mathbb{V}"), "Var"),
    **dict.fromkeys((r"\mathrm{Cov}", r"\mathrm{cov}"), "Cov"),
}
_OPERATORS = c.BINDERS | c.commands("sum prod int iint iiint nabla partial")
_ENDS = {
    *c.RELATIONS, *c.BRACKETS.values(), *c.LOOSE_OPERATORS, *c.TIGHT_OPERATORS, *"+-/,;:", "",
    *c.commands("cdot times mid rvert rVert pm mp"),
}  # fmt: skip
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


def formula_of(items: Items, applies: Applies, choices: Choices | None = None) -> Formula:
    return _Parser(items, applies, choices or Choices()).whole()


def members_of(items: Items, applies: Applies) -> Formula:
    """A list without brackets, such as `x, y ∈ S`, or a formula if it has one member."""
    return _Parser(items, applies, Choices()).whole(listed=True)


def _is_name(text: str) -> bool:
    return is_letter(text) or text in c.NAMED or text in (r"\emptyset", r"\varnothing")


class _Parser:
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
        if text[1:].isalpha() and text not in _ENDS:
            return Unread(f"the command {text} is not known")
        return Unread(f"{c.SIGNS.get(text, text)} is not expected here" if text else "it ends too soon")

    def _inner(self, items: Items, listed: bool = False) -> Formula:
        return _Parser(items, self._applies, self._choices).whole(listed)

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
        members, signs = [], ""
        with self._within():
            while True:
                alone = self._peek() in (r"\cdot", "*", "+", "-", *c.MARKS) and self._peek(1) in (
                    *closings,
                    *c.SIGNS,
                    r"\mid",
                )
                if alone or self._peek() in (*closings, ",", ":"):
                    members.append(Formula("mark", self._take().text) if alone else EMPTY)
                else:
                    members.append(self._sum())
                if self._peek() in closings:
                    closing = self._take().text or " "
                    return Formula(
                        "list", _SHORT.get(opening, opening) + signs + _SHORT.get(closing, closing), (*members,)
                    )
                sign = "|" if self._peek() in (r"\mid", r"\rvert") else self._peek()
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
        while not (self._peek() in _ENDS or self._at_differential() or stops()):
            if self._peek() not in ("|", "‖"):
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
        names = _is_name(following) or following in c.ACCENTS or (self._peek() != "d" and following in ("(", "[", "^"))
        return bool(self._integrals) and self._peek() in _DIFFERENTIALS and names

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
        pattern, parts = "", list[Formula]()
        for item in items:
            if item.text.startswith(FAULT):
                raise Unread(item.text[1:])
            if _is_name(item.text):
                pattern, parts = f"{pattern}# ", [*parts, f.symbol(item.text)]
            else:
                known = (
                    item.text in c.MARKS or item.text in c.ARGUMENTS or re.fullmatch(r"[-+*'()\[\]\d,|/.]", item.text)
                )
                pattern += item.text if known else c.SIGNS.get(item.text) or _upright(item.text)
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
        return bool({*texts} & {*c.MARKS, "*", "'"}) or self._script(items).kind in ("mark", "other", "list")

    def _primary(self) -> Formula:
        item = self._item()
        text = item.text
        if (text.isascii() and text.isdigit()) or (text == "." and self._peek(1).isdigit()):
            return self._number()
        if text in c.BRACKETS:
            return self._bracketed()
        if text in _BARS:
            return self._norm()
        if text in _MOMENTS or (text in ("E", r"\mathbf{E}") and self._is_expectation()):
            return self._expectation()
        if text[1:] in c.FUNCTIONS and text[0] == "\\":
            return self._function()
        if text in _OPERATORS or text == r"\mathrm{d}" or (text == r"\Delta" and self._is_increment()):
            return self._operator()
        if _is_name(text) or text in c.ACCENTS:
            return self._named()
        if text not in ("…", r"\infty", r"\frac", r"\binom", r"\sqrt") and not text.startswith(ENVIRONMENT):
            raise self._unexpected()
        self._take()
        if text == r"\frac":
            return self._derivative(item) or Formula("div", "", (*map(self._inner, item.args),))
        if text.startswith(ENVIRONMENT):
            return self._table(item)
        if text == r"\sqrt" and item.args[1:]:
            base, degree = map(self._inner, item.args)
            return Formula("power", "", (base, Formula("div", "", (f.number(1), degree))))
        if item.args:
            return Formula("function", "sqrt" if text == r"\sqrt" else "binomial", (*map(self._inner, item.args),))
        return DOTS if text == "…" else INFINITY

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
        found = self._list()
        is_set = found.text == "{}" and (self._peek() == "_" or found.parts[0].kind == "symbol")
        is_group = found.text in ("()", "[]", "{}") and found.parts[0] and not is_set
        if is_group and found.parts[0].kind in ("sum", "binder"):
            return Formula("add", "", found.parts)  # which keeps it from reaching further
        return found.parts[0] if is_group else found

    def _norm(self) -> Formula:
        start, opening = self._at, self._take().text
        if opening == "|" and self._accept("|"):
            with contextlib.suppress(Unread):
                return self._barred("||", "‖", ["|", "|"])
            self._at = start + 1
        return self._barred(opening, _BARS[opening], [opening.replace(r"\l", r"\r")])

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
        if len(items) > 1 and all(_is_name(own.text) or own.text in (*c.MARKS, r"\cdot") for own in items):
            return [f.symbol(own.text) if _is_name(own.text) else Formula("mark", own.text) for own in items]
        found = self._script(items)
        if found.kind == "list" and found.text[0] == " " and not f.signs_of(found).strip(","):
            return [*found.parts]
        return [*found.parts] if found.kind == "mul" and not found.text else [found] * bool(found)

    def _letter(self) -> Formula:
        item = self._take()
        if item.text not in c.ACCENTS:
            return f.symbol(rf"\mathrm{{{item.text[1:]}}}" if item.text in c.NAMED else item.text)
        inner = self._inner(item.args[0])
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
        before, arguments = self._at, self._list()
        if exponent:
            head = head.having([*head.parts, Formula("upper", "", (self._script(exponent.args[0]),))])
        if len(arguments.parts) == 1 and arguments.parts[0]:
            applies, certain = (False, True) if found.kind == "transpose" else self._applies(head, arguments)
            if applies != (certain or self._usual(start, 1)):
                self._at = before
                return found
        found = Formula("call", "", (head, Formula("list", f"({f.signs_of(arguments)})", arguments.parts)))
        if self._peek() == "(" and self._peek(2) == ")" and _is_name(self._peek(1)):
            found = Formula("call", "", (found, self._list()))
        return found

    def _at_operator(self) -> bool:
        text = self._peek()
        return text in _OPERATORS or text in _MOMENTS or (text[1:] in c.FUNCTIONS and text[0] == "\\")

    def _function(self) -> Formula:
        item = self._take()
        word, (below, above) = c.FUNCTIONS[item.text[1:]], self._limits()
        is_base = word == "log" and (below.kind == "number" or below.key in ("a", "b", "e", r"\mathrm{e}"))
        outer: Item | None = None
        if self._peek() in ("(", "[", r"\{"):
            found = self._list()
            argument = found.parts[0] if len(found.parts) == 1 else found
            outer = self._item() if self._peek() == "^" and word in ("log", "trace", "det") else None
            if outer and self._usual(outer, 1, common=word == "log") != (
                self._raised(EMPTY, outer.args[0]).kind == "power"
            ):
                argument = self._raised(argument, self._take().args[0])
            elif word == "log" and argument.kind == "add" and self._peek() == "(" and not self._usual(item, 3):
                argument = f.product([argument, *self._run(self._at_operator)])
        else:
            factors = [self._signed(self._factor)]
            if not (
                self._peek() in _ENDS or self._at_operator() or self._at_differential() or self._peek() in ("|", "‖")
            ):
                is_score = factors[0].kind == "call" and item is self._differentiating  # as in ∇ log p(x) f(x)
                is_whole = factors[0].kind not in ("div", "norm") and self._peek() not in ("(", "[") and not is_score
                if self._usual(item, 1, common=not (is_whole and factors[0].kind == "number")) == is_whole:
                    factors += self._run(self._at_operator)
            argument = f.product(factors)
            if self._peek() == "/" and not self._usual(item, 2):
                self._take()
                argument = Formula("div", "", (argument, self._factor()))
        if (below and not is_base) or (above and above.kind != "number"):
            return f.call(
                f.symbol(_upright(word), *filter(None, [below, above and Formula("upper", "", (above,))])), argument
            )
        found = Formula("function", word, (argument,))
        if is_base:
            found = Formula("div", "", (found, Formula("function", word, (below,))))
        return Formula("power", "", (found, above)) if above else found

    def _is_expectation(self) -> bool:
        return self._peek(1) == "[" or (self._peek(1) == "_" and self._peek(2) == "[")

    def _expectation(self) -> Formula:
        name, (below, above) = _MOMENTS.get(self._take().text, "E"), self._limits()
        if self._peek() in ("(", "[", r"\{"):
            start, found = self._at, self._list()
            arguments = Formula("list", f"({f.signs_of(found)})", found.parts)
            # As in E (x − m)², where the brackets are the square's.
            goes_on = self._peek() == "^" or (self._peek() == "(" and found.parts[0].kind == "add")
            if goes_on and name == "E" and len(found.parts) == 1:
                is_inside = found.text == "()" and found.parts[0].kind == "add"
                if self._usual(self._item(), 1, common=found.text == "()") == is_inside:
                    self._at = start
                    arguments = f.listing(f.product(self._run(self._at_operator)))
        else:
            arguments = f.listing(self._signed(lambda: f.product(self._run(lambda: self._peek() in _MOMENTS))))
        found = Formula("expectation", name, (arguments, below))
        return (
            Formula(
                "other" if above.kind != "number" else "power", "{#}^{#}" * (above.kind != "number"), (found, above)
            )
            if above
            else found
        )

    def _is_increment(self) -> bool:
        following = self._peek(1)
        return (_is_name(following) or following in c.ACCENTS) and following != r"\Delta"

    def _operator(self) -> Formula:
        item = self._take()
        text, (below, above) = item.text, self._limits()
        if text.endswith("int") and text != r"\oint":
            return self._integral(below, above, text.count("i"))
        if text in (r"\max", r"\min") and not below and self._peek() in ("(", r"\{", "["):
            found = self._list()
            if found.parts[1:] and not f.signs_of(found).strip(",") and DOTS not in found.parts:
                return Formula("function", text[1:], found.parts)
            return Formula("binder", text, (found, EMPTY, EMPTY))
        if text in (r"\sum", r"\prod") or text in c.BINDERS:
            return Formula("binder" if text in c.BINDERS else text[1:], text, (self._signed(self._term), below, above))
        if text == r"\nabla" and self._accept(r"\cdot", r"\times"):
            text += f" {self._item(-1).text}"
        if not below and text in (r"\mathrm{d}", r"\Delta") and _is_name(self._peek()):
            return Formula("prefix", text, (self._named(), EMPTY))
        text += f"^{{{above.latex}}}" * bool(above)

        def made(body: Formula) -> Formula:
            if text in (r"\partial", r"\partial^{2}") and below.kind == "symbol":
                return Formula("derivative", "", (body, *[below] * (1 + bool(above))))
            return Formula("prefix", text, (body, below))

        return self._differentiated(item, made)

    def _differentiated(self, item: Item, made: Callable[[Formula], Formula]) -> Formula:
        """A derivative takes the function or the bracket after it, and otherwise the whole product."""
        if self._peek() in ("|", r"\rvert") and self._peek(1) == "_":
            self._take()
            ends = self._limits()
            return Formula("evaluated", "", (self._differentiated(item, made), *ends))
        is_closed, self._differentiating = self._peek() in ("(", "[", r"\{"), self._item()
        is_bare = self._item(-1).text == r"\nabla"
        first = self._signed(self._factor)
        if first.kind == "transpose" and first.parts[0].kind == "call":
            return first.having([made(first.parts[0])])
        if self._peek() in _ENDS - {r"\cdot"} or self._at_differential() or self._peek() in ("|", "‖"):
            return made(first)
        is_closed = first.kind in ("call", "function") or (is_closed and first.kind not in ("transpose", "power"))
        is_closed |= is_bare and first.kind == "symbol"
        if self._usual(item, 1, common=is_closed) == is_closed:
            return made(first)
        self._accept(r"\cdot")
        return made(f.product([first, self._product()]))

    def _derivative(self, item: Item) -> Formula | None:
        """A fraction of differentials."""
        above, below = item.args
        marks = (*_DIFFERENTIALS, r"\partial")
        if not (above and below[1:] and above[0].text in marks and below[0].text == above[0].text):
            return None
        if below[1].text == "^" and below[2:]:  # as in the misprint ∂²f/∂²x
            below = (below[0], *below[2:], below[1])
        if not (_is_name(below[1].text) or below[1].text in (*c.ACCENTS, "(")):
            return None
        variables, order = [], "1"
        if above[1:] and above[1].text == "^":
            order, above = "".join(own.text for own in above[1].args[0]), above[1:]
        for part in split(below[1:], below[0].text):
            own = self._inner(part)
            is_repeated = order != "1" and own.kind == "power" and own.parts[1].key in ("2", "3", "4")
            variables += [own.parts[0]] * int(own.parts[1].text) if is_repeated else [own]

        def made(body: Formula) -> Formula:
            if order == str(len(variables)):
                return Formula("derivative", "d" * (below[0].text in _DIFFERENTIALS), (body, *variables))
            return Formula("prefix", rf"\partial^{{{_upright(order)}}}", (body, f.listing(*variables)))

        return made(self._inner(above[1:])) if above[1:] else self._differentiated(item, made)

    def _differential(self) -> Formula:
        self._take()
        self._accept("^")
        if self._peek() in ("(", "["):
            return self._bracketed()
        found = self._named(applied=False)
        return f.call(found, self._list()) if self._peek() == "(" and self._peek(2) == ")" else found

    def _integral(self, below: Formula, above: Formula, count: int) -> Formula:
        start, item = self._at, self._item()
        self._integrals += 1
        try:
            top = item.args[0] if item.text == r"\frac" else ()
            if len(top) == 2 and top[0].text in _DIFFERENTIALS and not self._derivative(self._take()):
                body = Formula("div", "", (f.number(1), self._inner(item.args[1])))
                return Formula("integral", "", (body, below, above, self._inner(top[1:])))
            self._at = start
            if self._at_differential():
                variable = self._differential()
                body = f.number(1) if self._peek() in _ENDS or self._at_differential() else self._term()
                return Formula("integral", "", (body, below, above, variable))
            found = self._sum()
            if not self._at_differential():
                self._at = start
                return Formula("binder", r"\int", (self._signed(self._term), below, above))
            variables = [self._differential()]
            while (len(variables) < count or self._integrals == 1) and (self._peek() == "…" or self._at_differential()):
                variables.append(DOTS if self._accept("…") else self._differential())
            if DOTS in variables or (variables[1:] and below):
                return Formula("binder", r"\int", (f.listing(found, *variables), below, above))
            for variable in variables:
                found = Formula("integral", "", (found, below, above, variable))
            return found
        finally:
            self._integrals -= 1

    def _table(self, item: Item) -> Formula:
        name = item.text[len(ENVIRONMENT) : -1]
        rows = [split(row, "&") for row in split(item.args[0], "\\\\") if row]
        if name.endswith("cases") and rows:
            cells = [part for row in rows for part in self._case(row)]
            return Formula("cases", "2", (*cells,))
        if name not in c.MATRICES or not rows or len({*map(len, rows)}) > 1:
            raise Unread(f"the environment {name} is not read as a matrix")
        cells = [self._inner(cell) if cell else EMPTY for row in rows for cell in row]
        found = Formula("matrix", str(len(rows[0])), (*cells,))
        return Formula("function", "det", (found,)) if name == "vmatrix" else found

    def _case(self, cells: list[Items]) -> tuple[Formula, Formula]:
        """A value and its condition, which is empty for `otherwise`."""
        value = (*(own for own in cells[0] if own.text != r"\quad"),)
        words = (
            r"\quad",
            ".",
            *(rf"{TEXT}{word}}}" for word in ("if", "if ", "for", "for ", "when", "otherwise", "else")),
        )
        condition = (*(own for cell in cells[1:] for own in cell if own.text not in words),)
        value, condition = (own[:-1] if own and own[-1].text in ",;." else own for own in (value, condition))
        return self._script(value), self._script(condition)


def _upright(text: str) -> str:
    """Any text as a label, in letters and digits alone."""
    kept = re.sub(r"\\text|[\\{} ]", "", text)
    return rf"\mathrm{{{re.sub('[^A-Za-z0-9]', lambda m: f'u{ord(m[0]):x}', kept)}}}"
