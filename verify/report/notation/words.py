"""One use of a word, in its printed form."""

from __future__ import annotations

import itertools
import re
import string
from typing import TYPE_CHECKING

from ...model.errors import InputError
from ...model.suite import Mark
from ...model.syntax import Syntax
from ...vocabulary import SPELLINGS
from .forms import ATOM, FORMS, LOOSE, NAMES, OPEN, OPTIONS, POWER, SCRIPTED, SUM, Form
from .pieces import Piece, bracketed, is_wide, operator, slashed
from .tree import LETTERS, upright

if TYPE_CHECKING:
    from .printer import Printer

_LEVELS = {None: SUM, "p": OPEN, "a": SCRIPTED}
_TEXTS = ("subscripts", "slots", "name")  # the parameters that take text, besides those with a quoted default
_LONGEST_SCRIPT = 40
_BY_WORD = {
    word: {frozenset(key.split()[1:]): FORMS[key] for key in keys}
    for word, keys in itertools.groupby(sorted(FORMS), lambda key: key.split()[0])
}


class Call:
    def __init__(self, printer: Printer, syntax: Syntax) -> None:
        self._printer, self._word = printer, SPELLINGS[syntax.text]
        every = [own.partition("=") for own in self._word.signature.partition("(")[2][:-1].split(", ")]
        self._defaults = {name: default.strip("'") for name, _, default in every if "'" in default}
        self._required = [name for name, optional, _ in every if not optional]
        positional = [own for own in syntax.parts if own.kind != "keyword"]
        self._given = dict(zip((name for name, _, _ in every if name[0] != "*"), positional, strict=False))
        self._rest, self._positional = positional[len(self._given) :], positional
        self._keywords = {own.text: own.parts[0] for own in syntax.parts if own.kind == "keyword"}
        self._given |= self._keywords

    def piece(self) -> Piece:
        special = _SPECIAL.get(self._word.name)
        return (special and special(self)) or self._formed() or self._named()

    def _text(self, name: str) -> str | None:
        """An option's text, also through definitions."""
        if name not in (*self._defaults, *_TEXTS) or name not in self._given or self._word.name == "at":
            return None
        text, definitions = str(self._given[name]), self._printer.definitions
        for _ in definitions:
            if re.fullmatch(r"\w+|'.*'|\".*\"", following := definitions.get(text, "").strip()):
                text = following
        return text.strip("'\"")

    def _argument(self, name: str) -> Piece:
        if (text := self._text(name)) is not None:
            return Piece(rf"\mathrm{{{upright(text)}}}")
        return self._printer.piece(self._given[name])

    def _options(self) -> dict[str, str]:
        """Each parameter that is not at its default, as a key of the tables."""
        texts = {name: self._text(name) for name in self._given}
        return {
            name: f"{name}={text}" if name in self._defaults else name
            for name, text in texts.items()
            if text is None or text != self._defaults.get(name)
        }

    def _others(self, names: list[str]) -> list[str]:
        """An optional argument has its name, and an option only its text."""
        for name in names:
            self._printer.terms.append(OPTIONS.get(f"{self._word.name} {self._options()[name]}", ""))
        is_plain = {name: name in (*self._required, *self._defaults) or name not in self._keywords for name in names}
        return [
            *(rf"\mathrm{{{upright(name)}}} = " * (not is_plain[name]) + self._argument(name).latex for name in names),
            *(self._printer.piece(own).latex for own in self._rest),
        ]

    def _formed(self, **slots: Piece) -> Piece | None:
        options, forms = self._options(), _BY_WORD.get(self._word.name, {})
        key = max((own for own in forms if own <= {*options.values()}), key=len, default=None)
        others = [name for name, own in options.items() if own not in (key or ())]
        if key is None or ((others or self._rest) and "<*>" not in forms[key].latex) or self._clashes(forms[key]):
            return None
        latex, level, gloss = forms[key]
        self._printer.terms += gloss.split("|")

        def argument(name: str) -> Piece:
            return slots.get(name) or slots.setdefault(name, self._argument(name))

        def filled(slot: re.Match[str]) -> str:
            script, name, kind = slot["script"], slot["whole"] or slot["name"], slot["kind"]
            if script:  # a field or a metric that is written out stands in square brackets
                own = argument(name)
                is_long = len(own.latex) > _LONGEST_SCRIPT or own.level == LOOSE or r"\begin" in own.latex
                return rf"\left[{own.latex}\right]" if is_long else f"{script}{{{own.latex}}}"
            if slot["bracketed"]:
                return bracketed(re.sub(pattern, filled, slot["bracketed"]))
            if name == "*":
                return "".join(f"{',' if k else ';'} {own}" for k, own in enumerate(self._others(others)))
            if kind == "1":
                return self._printer.counted(self._given[name], 1).latex
            return argument(name).at_least(_LEVELS[kind] if kind or level == LOOSE else LOOSE)

        pattern = r"(?<!\\left)\((?P<bracketed>[^()]*)\)|(?P<script>[_^])\{<(?P<whole>[fgmLM])>\}|<(?P<name>\w+|\*)(?::(?P<kind>\w))?>"
        return Piece(re.sub(pattern, filled, latex), level)

    def _clashes(self, form: Form) -> bool:
        """Whether the form's letter is also a name of the claim's."""
        letter = re.match(r"\\?([A-Za-z]+)(?![A-Za-z]|_\{\\mathrm)", form.latex)
        return letter is not None and (len(letter[1]) == 1 or letter[1] in LETTERS) and letter[1] in self._printer.names

    def _named(self) -> Piece:
        word = self._word
        name, gloss = NAMES.get(word.name) or (word.name, f"{word.signature}: {word.definition}".replace("$", ""))
        self._printer.terms += gloss.split("|") if word.name in NAMES else [gloss]
        return Piece(operator(name) + bracketed(", ".join(self._others([*self._options()]))))

    def exponential(self) -> Piece | None:
        x = Piece(slashed(self._argument("x").latex))
        if "e" in self._printer.names or r"\frac" in x.latex or len(x.latex) > _LONGEST_SCRIPT:
            return Piece(rf"\exp{bracketed(x.latex)}")
        return Piece("e") if x.latex == "1" else self._formed(x=x)

    def root(self) -> Piece | None:
        x = self._argument("x")
        return Piece(f"{bracketed(x.latex)}^{{1/2}}", POWER) if is_wide(x) else self._formed(x=x)

    def derivative(self) -> Piece:
        orders: list[tuple[str, str]] = []
        for own in [self._given["x"], *self._rest]:
            if orders and own.kind == "number":
                orders[-1] = orders[-1][0], own.text
            elif orders and self._printer.has(Mark.NUMBER, own):
                orders[-1] = orders[-1][0], self._printer.piece(own).latex
            else:
                orders.append((self._printer.piece(own).at_least(SCRIPTED), "1"))
        if all(order == "1" for _, order in orders):
            orders = [(name, str(len([*run]))) for name, run in itertools.groupby(name for name, _ in orders)]
        counts = [order for _, order in orders]
        total = str(sum(map(int, counts))) if all(map(str.isdigit, counts)) else " + ".join(counts)
        below = " ".join(rf"\partial {name}" + f"^{{{order}}}" * (order != "1") for name, order in orders)
        above, body = r"\partial" + f"^{{{total}}}" * (total != "1"), self._argument("e")
        if self._given["e"].kind in ("name", "call", "adjacent") and body.level >= SCRIPTED and len(body.latex) <= 20:
            return Piece(rf"\frac{{{above} {body.latex}}}{{{below}}}", POWER)
        return Piece(rf"\frac{{{above}}}{{{below}}} {body.at_least(SCRIPTED)}", OPEN)

    def value_at(self) -> Piece | None:
        printer = self._printer
        point = ", ".join(
            f"{printer.name(name).latex} = {printer.piece(own).latex}" for name, own in self._keywords.items()
        )
        body = printer.piece(self._positional[0])
        return Piece(rf"\left[{body.latex}\right]_{{{point}}}", SCRIPTED) if point else body

    def over_draws(self) -> Piece | None:
        draws = [self._printer.piece(own).latex for own in self._positional if own.kind == "draw"]
        values = [self._printer.piece(own).latex for own in self._positional if own.kind != "draw"]
        self._rest = []
        return None if self._keywords else self._formed(e=Piece(", ".join(values)), draw=Piece(", ".join(draws)))

    def over_index(self) -> Piece | None:
        """Σ of x[i] from 0 to n − 1 as that of xᵢ from 1 to n."""
        if self._given.keys() != {*"eiab"}:
            return None
        printer, index = self._printer, self._given["i"].text
        shift, outer = printer.may_shift(index, self._given["e"]), printer.shifted
        ends = {
            name: self._argument(name) if str(own).lstrip("+- ") == "oo" else printer.counted(own, shift)
            for name, own in self._given.items()
            if name in "ab"
        }
        printer.shifted = outer | {index} if shift else outer - {index}
        try:
            return self._formed(i=printer.name(index), **ends)
        finally:
            printer.shifted = outer

    def contraction(self) -> Piece:
        subscripts = (self._text("subscripts") or "").replace(" ", "")
        if not re.fullmatch("[A-Za-z,]*->[A-Za-z]*", subscripts):
            raise InputError("these are no subscripts")
        used = [*dict.fromkeys(filter(str.isalpha, subscripts))]
        taken = self._printer.names
        spare = (own for own in "ijklmnpqrs" + string.ascii_letters if own not in {*taken, *used})
        renamed = {ord(own): next(spare, own) for own in used if own in taken}
        inputs, _, output = subscripts.translate(renamed).partition("->")
        factors = [
            f"{self._printer.piece(own).at_least(ATOM)}{f'_{{{letters}}}' * bool(letters)}"
            for own, letters in zip(self._rest, inputs.split(","), strict=False)
        ]
        summed = ",".join(dict.fromkeys(own for own in inputs if own not in f"{output},"))
        entry = rf"\sum_{{{summed}}} " * bool(summed) + r" \, ".join(factors)
        if not output:
            return Piece(entry, OPEN)
        self._printer.terms.append(r"$[\ldots]_{ij}$ is the array that has this entry at $i, j$, and so on")
        return Piece(rf"\left[{entry}\right]_{{{output}}}", SCRIPTED)

    def algebra(self) -> Piece | None:
        if self._keywords or any(own.kind != "list" or len(own.parts) != 3 for own in self._rest):
            return None
        printer = self._printer
        brackets = [[printer.piece(part).latex for part in own.parts] for own in self._rest]
        printer.terms.append("a Lie algebra is given by its basis and the brackets that are not zero")
        basis = self._argument("basis").latex
        return Piece(
            basis + r" \text{ with } " * bool(brackets) + ", ".join(f"[{a}, {b}] = {c}" for a, b, c in brackets), LOOSE
        )


_SPECIAL = {
    "exp": Call.exponential,
    "sqrt": Call.root,
    "diff": Call.derivative,
    "at": Call.value_at,
    "einsum": Call.contraction,
    "lie_algebra": Call.algebra,
    **dict.fromkeys(("sum", "prod"), Call.over_index),
    **dict.fromkeys(("E", "Var", "Cov", "Pr", "law"), Call.over_draws),
}
PRINTED = {*_BY_WORD, *_SPECIAL}
"""The words that have a notation of their own."""
