"""LaTeX between dollar signs, in a claim. Names mean what was declared, and whatever has two readings is refused."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ...model.errors import InputError, undeclared_array
from ...model.tree import Node
from ...vocabulary import SPELLINGS
from . import formula as f
from .arithmetic import Applies, Choices
from .commands import BRACKETS
from .formula import ATOM, Formula
from .grammar import formula_of
from .indices import arranged, contracted, is_plain, scripted
from .items import Items, items_of
from .spelling import spellings
from .tokens import Token, Unread, joined, tokens_of
from .translation import RELATIONS, ZERO, Translation, information_word, is_law, special_word
from .values import Misfit, Value

_SPAN = re.compile(r"\$\$?([^$]*)\$?\$")
_MOST_CHOICES = 40
_GAPS, _JOINING = ("\\\\", r"\quad"), ("+", "-", "/", r"\cdot", r"\times")


class Scope(NamedTuple):
    arity: Callable[[str], int | None]
    probe: Callable[[str], Node | None]
    letters: Collection[str]


def in_plain(
    text: str, arity: Callable[[str], int | None], probe: Callable[[str], Node | None], letters: Collection[str] = ()
) -> str:
    """The text with its LaTeX in the claim language.

    `arity` is the number of a name's arguments, or None for an unknown name. `probe` gives a plain expression's tree.
    `letters` are real only because nobody declared them.
    """
    scope = Scope(arity, probe, letters)

    def translated(match: re.Match[str]) -> str:
        try:
            return _span(match[1], scope, match[0] == text.strip())
        except (Unread, Misfit) as error:
            raise InputError(str(error), text=text, column=match.start()) from None

    _check_dollars(text)
    return _SPAN.sub(translated, text)


def outline(text: str) -> str:
    """The text with each side of its LaTeX in quotes, which leaves its relations to the plain grammar."""

    def quoted(match: re.Match[str]) -> str:
        try:
            tokens, sides, signs = _chain(match[1])
        except Unread as error:
            raise InputError(str(error), text=text, column=match.start()) from None
        spans = (tokens[own[0].first : own[-1].last + 1] if own else () for own in sides)
        texts = (joined(token.text for token in span).replace('"', "") for span in spans)
        return "".join(f'"{own}" {RELATIONS.get(sign, "")} ' for own, sign in zip(texts, f"{signs} ", strict=True))

    _check_dollars(text)
    return _SPAN.sub(quoted, text)


def names_in(text: str) -> list[str]:
    """Every name that a symbol in the text's LaTeX may stand for."""
    symbols = (own for formula in _formulas(text) for own in formula.walk() if own.kind == "symbol")
    letters = (
        each for own in symbols for each in (own, f.symbol(own.text.rstrip("'"), *own.parts), f.symbol(f.stem(own)))
    )
    return [name for own in letters for name in spellings(own)]


def ends_in(text: str) -> list[str]:
    """The names that stand in the ends of the text's sums."""
    sums = (own for formula in _formulas(text) for own in formula.walk() if own.kind in ("sum", "prod"))
    return [spellings(name)[0] for own in sums for end in own.parts[1:] for name in end.free - {*own.bound}]


def _check_dollars(text: str) -> None:
    if "$" in _SPAN.sub("", text):
        raise InputError("a dollar sign is not closed", text=text, column=text.rindex("$"))


def _formulas(text: str) -> Iterator[Formula]:
    for match in _SPAN.finditer(text):
        with contextlib.suppress(Unread):
            yield from (formula_of(side, lambda *_: (True, True)) for side in _chain(match[1])[1])


@functools.lru_cache(maxsize=1024)
def _chain(latex: str) -> tuple[list[Token], list[Items], str]:
    tokens = tokens_of(latex)
    items = [own for own in items_of(tokens) if own.text != "&"]
    signs, depth = "", 0
    found: list[Items] = [()]
    for item in items[: -1 if items and items[-1].text in ".," else None]:
        depth += (item.text in BRACKETS) - (item.text in BRACKETS.values())
        if item.text in RELATIONS and not depth:
            found, signs = [*found, ()], signs + item.text
        else:
            found[-1] += (item,)
    for side in found[1:-1]:
        marks = "".join(" " if own.text in _GAPS else "+" if own.text in _JOINING else "x" for own in side)
        if re.search(r"x +x", marks):
            raise Unread("a break or a wide space stands between two relations: give each a claim of its own")
    return tokens, [(*(own for own in side if own.text not in _GAPS),) for side in found], signs


def _span(latex: str, scope: Scope, is_whole: bool) -> str:
    _, sides, signs = _chain(latex)

    def reading(choices: Choices) -> str:
        applies = _applies(scope)
        chain = Formula("list", f" {signs} ", (*(formula_of(side, applies, choices) for side in sides),))
        return _Claim(scope, chain).text()

    found = reading(choices := Choices())
    for place in [place for place, common in choices.met.items() if common][:_MOST_CHOICES]:
        with contextlib.suppress(Unread, Misfit):
            if (other := reading(Choices({place}))) != found:
                raise InputError(f"${latex}$ is ambiguous: it may be {found}, or else {other}. Add brackets")
    return found if signs or is_whole else f"({found})"


def _known(scope: Scope, name: Formula) -> str | None:
    return next((own for own in spellings(name) if scope.arity(own) is not None), None)


def _applies(scope: Scope) -> Applies:
    def applies(head: Formula, arguments: Formula) -> tuple[bool, bool]:
        name = _known(scope, f.symbol(head.text.rstrip("'"), *head.parts))
        is_word = head.text.startswith(r"\mathrm") or head.key == r"\Gamma"
        return bool(scope.arity(name) if name else is_word) or is_plain(arguments.parts[0]), True

    return applies


def _written_as_arrays(chain: Formula) -> Iterator[set[Formula]]:
    """Sets of symbols of which the notation makes one an array: by bold type, a norm, a transpose or a product of capitals."""
    parts = [*chain.walk()]
    places = (own.parts[1:] for own in parts if own.kind in ("div", "sum", "prod", "integral", "derivative"))
    numbers = {symbol for place in places for part in place for symbol in part.free}
    capitals = {own for own in chain.free - numbers if spellings(own)[0][0].isupper()}
    for own in parts:
        if own.kind == "symbol" and re.search(r"\\(mathbf|vec|underline)", own.text):
            yield {own}
        elif own.kind == "transpose" or (own.kind, own.text) == ("norm", "‖"):
            is_power = own.text == "T" and f.symbol("T") in chain.free
            yield set() if is_power else {*own.parts[0].free}
        elif own.kind == "mul" and len(capitals & own.free) > 1:
            factors = [part for part in own.parts if capitals & part.free]
            yield capitals & own.free if len(factors) > 1 else set()


class _Claim(Translation):
    def __init__(self, scope: Scope, chain: Formula) -> None:
        super().__init__()
        self._scope, self._chain = scope, chain
        parts = [*chain.walk()]
        entries = [index for own in parts if own.kind == "symbol" and not _known(scope, own) for index in own.parts]
        scripts = [*entries, *(own.parts[1] for own in parts if own.text == "(#)_{#}")]
        indices = {name for own in scripts for name in own.free}
        sums = (own for own in parts if own.kind in ("sum", "prod") and indices.intersection(own.bound))
        starts = [low for own in sums for _, _, low in f.clauses(own.parts[1])]
        self._first = 0 if ZERO in (*starts, *entries) else 1  # the number of an array's first entry
        self._lower = {own.having(()) for own in parts if own.kind == "symbol" and len(own.parts) == 2}

    def text(self) -> str:
        heads, printed = {own.parts[0] for own in self._chain.walk() if own.kind == "call"}, dict[str, Formula]()
        for own in sorted(self._chain.free - heads, key=lambda own: own.key):
            if not own.parts and (other := printed.setdefault(name := spellings(own)[0], own)) != own:
                if self._probed(name).shape and r"\mathbf" in own.text + other.text:  # which only marks an array
                    continue
                raise Unread(f"{other.latex} and {own.latex} would both be {name}: print them alike, or rename one")
        for symbols in _written_as_arrays(self._chain):
            if symbols and all(map(self._is_letter, symbols)):
                raise Unread(undeclared_array(min(spellings(own)[0] for own in symbols)))
        found = self.relation(self._chain)
        if any(self.sizes.name(size) is None for size in self.sizes.marks(found)):
            raise Unread("nothing tells the size of an identity matrix, or the ends of a sum: write I_n, or both ends")
        return self.sizes.filled(found)

    def _is_letter(self, symbol: Formula) -> bool:
        """Whether it is real only because neither it nor an array of that name is declared."""
        is_declared = _known(self._scope, symbol) or _known(self._scope, symbol.having(()))
        return not is_declared and symbol in self._chain.free and spellings(symbol)[0] in self._scope.letters

    def unknown(self, formula: Formula, why: str = "") -> Value:
        if formula.text == "(#)_{#}":
            body, below = formula.parts
            if body.text == "⟨,⟩":
                return self.word("dot", *map(self.value, (*body.parts, below)))
            return self._entry(self.value(body), [*below.parts] if below.kind in ("mul", "list") else [below], formula)
        raise Unread(f"{formula.latex} has no reading in a claim" + f": {why}" * bool(why))

    def variable(self, formula: Formula) -> str:
        return spellings(formula)[0]

    def _probed(self, text: str) -> Value:
        names = "|".join(re.escape(own.text) for own in self.bound.values())
        node = self._scope.probe(text) or (self._scope.probe(re.sub(rf"\b({names})\b", "1", text)) if names else None)
        return Value(text, ATOM, (*map(self.sizes.named, node.shape),), node.row) if node else Value(text)

    def symbol(self, formula: Formula) -> Value:
        letter, scope = formula.having(()), self._scope
        if name := _known(scope, formula):
            return self._probed(name)
        if formula.text.endswith("'") and (name := _known(scope, f.symbol(formula.text.rstrip("'"), *formula.parts))):
            return self._probed(name + "'" * formula.text.count("'"))
        dots = re.fullmatch(r"\\(d+)ot\{(.*)\}", formula.text)
        if dots and (name := _known(scope, f.symbol(dots[2], *formula.parts))) and scope.arity(name):
            return self._probed(name + "'" * len(dots[1]))
        if formula.parts and formula.parts[-1].text == "(" and formula.parts[-1].kind == "upper":
            return self.value(Formula("power", "", (formula.having(formula.parts[:-1]), *formula.parts[-1].parts)))
        if found := self._tensor(formula):
            return found
        if formula.parts and (name := _known(scope, letter)) and scope.arity(name) == len(formula.parts):
            return self._probed(f"{name}({', '.join(self.value(own).text for own in formula.parts)})")
        if f.stem(formula) in ("I", "0", "1") and len(formula.parts) < 2 and formula.text != r"\mathbb{1}":
            size = self.sizes.named(self.value(formula.parts[0]).text) if formula.parts else self.sizes.of()
            if f.stem(formula) == "0":
                return Value("0")
            word, rank = ("eye", 2) if f.stem(formula) == "I" else ("ones", 1)
            return self.word(word, self.sizes.mark(size), like=Value("", ATOM, (size,) * rank))
        if indices := formula.free & self.bound.keys():
            raise Unread(
                f"{formula.latex} depends on {min(own.latex for own in indices)}: declare {letter.latex} as an array"
            )
        return Value(spellings(formula)[0])

    def _tensor(self, formula: Formula) -> Value | None:
        """An array with an index for each of its axes: the upper ones first."""
        if not (found := scripted(formula)) or not (indices := [*found[1], *found[2]]):
            return None
        if not (name := _known(self._scope, found[0])):
            if found[0].key != r"\delta" or len(indices) != 2:
                return None
            size = self.sizes.of()
            return self._entry(
                self.word("eye", self.sizes.mark(size), like=Value("", ATOM, (size,) * 2)), indices, formula
            )
        array = self._probed(name)
        if len(indices) == 1 and indices[0].text.isdigit() and len(indices[0].text) == len(array.shape):
            indices = [*map(f.number, indices[0].text)]
        is_power = any(_known(self._scope, own) and own not in self.bound for own in found[1]) and len(array.shape) == 2
        if len(array.shape) != len(indices) or is_power or self._scope.arity(name) is None:
            return None
        if len(found[1]) == len(indices) == 2:
            node = self._scope.probe(name)
            if node and (node.kind == "metric" or name == "g"):
                array = self.word("inv", array, like=array)
            elif found[0] in self._lower:
                raise Unread(
                    f"{formula.latex} may be the inverse of {name}, or {name} with raised indices: write it out"
                )
        return self._entry(array, indices, formula)

    def _is_free(self, index: Formula) -> bool:
        name = _known(self._scope, index) if is_plain(index) else ""
        node = self._scope.probe(name) if name else None
        return is_plain(index) and index not in self.bound and not (node and not node.free)

    def _entry(self, array: Value, indices: list[Formula], whole: Formula) -> Value:
        if len(indices) != len(array.shape):
            raise Misfit(whole, f"{whole.latex} needs {len(array.shape)} indices")
        for index, size in zip(indices, array.shape, strict=True):
            if is_plain(index):
                self.sizes.unify((self.sizes.of(index.key),), (size,))
        fixed = {f"#{k}": own for k, own in enumerate(indices) if not self._is_free(own)}
        array = array._replace(indices=(*(f"#{k}" if f"#{k}" in fixed else own.key for k, own in enumerate(indices)),))
        if not (summed := contracted([array])):
            raise Misfit(whole, f"{whole.latex} has an index three times")
        if not fixed:
            return summed
        array = arranged([array], summed.indices)  # in which the fixed ones come first
        places = [self.scalar(own, whole).text for own in fixed.values()]
        places = [str(int(own) - self._first) if own.isdigit() else own + " - 1" * self._first for own in places]
        text = f"{array.at_least(ATOM)}[{', '.join(places)}]"
        return Value(text, ATOM, array.shape[len(fixed) :], indices=array.indices[len(fixed) :])

    def over(self, word: str, body: Formula, variable: Formula, *ends: Value | str) -> Value:
        if ends[0] == "1" and not self._first:
            ends = "0", f"{ends[1]} - 1"
        return super().over(word, body, variable, *ends)

    def power(self, formula: Formula) -> Value:
        if formula.parts[0].key in ("e", r"\mathrm{e}") and not _known(self._scope, formula.parts[0]):
            exponent = self.value(formula.parts[1])
            return self.word("expm" if len(exponent.shape) == 2 else "exp", exponent, like=exponent)
        return self._tensor(formula) or super().power(formula)

    def call(self, formula: Formula) -> Value:
        head, arguments = formula.parts
        if head.kind != "symbol":
            return self.unknown(formula)
        primes, name = "'" * head.text.count("'"), _known(self._scope, f.symbol(head.text.rstrip("'"), *head.parts))
        if not name and (found := self.law(formula) if is_law(formula) else self.density(formula)):
            return found
        if not name and (word := information_word(formula)):
            return self.information(word, arguments.parts, formula)
        word = spellings(head)[0]
        if f.signs_of(arguments).strip(",;|"):
            return self.unknown(formula)
        name = (
            name
            or special_word(formula)
            or (
                word.lower()
                if word not in SPELLINGS and word.lower() in SPELLINGS and head.text[:5] == r"\math"
                else word
            )
        )
        return self._probed(f"{name}{primes}({', '.join(self.law(own).text for own in arguments.parts)})")

    def members(self, formula: Formula) -> Value:
        if formula.text[0] in "([" and not f.signs_of(formula).strip(","):
            return self._probed(f"[{', '.join(self.value(own).text for own in formula.parts)}]")
        return super().members(formula)

    def prefix(self, formula: Formula) -> Value:
        found, body = super().prefix(formula), formula.parts[0]
        if formula.text == r"\nabla" and found.text.startswith("jacobian") and body.text != r"\nabla":
            raise Unread(
                f"{formula.latex} may be the Jacobian or its transpose: write \\frac{{\\partial}}{{\\partial x}}"
            )
        return found

    def derivative(self, formula: Formula) -> Value:
        """∂ᵢ is by a coordinate: of the metric g, or else an entry of x."""
        found = self.value(formula.parts[0])
        for variable in formula.parts[1:]:
            parts = scripted(variable)
            indices, name = (parts[1] + parts[2], _known(self._scope, parts[0])) if parts else ([], None)
            if (
                is_plain(variable)
                and not name
                and (variable in self.bound or variable.key in "ijklmn" or r"\mu \nu".count(variable.key))
            ):
                metric = self._scope.probe("g") if self._scope.arity("g") == 0 else None
                name = (
                    f"[{', '.join(metric.coords)}]" if metric and metric.coords else "x" * (self._scope.arity("x") == 0)
                )
                indices = [variable]
            if (
                name
                and len(indices) == 1
                and not (indices[0] is not variable and _known(self._scope, variable))
                and (by := self._probed(name)).shape
            ):
                partials = self.word("partials", found, by, like=Value("", ATOM, found.shape + by.shape))
                found = self._entry(partials, [*map(f.symbol, found.indices), *indices], formula)
            else:
                found = self.differentiated(found, self.value(variable), formula)
        return found
