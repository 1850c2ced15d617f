"""A formula as it was printed, and its LaTeX. Brackets that only group are gone, and nothing knows what a name means."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from . import commands as c

SUM, PRODUCT, POWER, ATOM = range(4)
"""How tightly an expression holds together."""
BINDING = ("sum", "prod", "integral", "expectation", "binder")
_OPENING = {"(": "(", "[": "[", "{": r"\{", "⟨": r"\langle ", "⌊": r"\lfloor ", "⌈": r"\lceil ", " ": ""}
_CLOSING = {")": ")", "]": "]", "}": r"\}", "⟩": r"\rangle ", "⌋": r"\rfloor ", "⌉": r"\rceil ", " ": ""}


@dataclass(frozen=True, eq=False)
class Formula:
    r"""Two are equal if they print alike, multiplication signs aside.

    | kind                | text                               | parts                                      |
    |---------------------|------------------------------------|--------------------------------------------|
    | number, mark, empty | the digits, or a sign such as ∞    |                                            |
    | symbol              | the letter with accents and primes | its subscripts, and its `upper` labels     |
    | call                |                                    | the function, and the `list` of arguments  |
    | list                | the brackets, around the signs     | the members                                |
    | add, neg, mul, div  | for mul, · or × if one was written | the operands                               |
    | power, transpose    | for transpose, T or \top           | the base, and the exponent                 |
    | function            | a word of the claim language       | the arguments                              |
    | norm                | the bar                            | the operand and the subscript              |
    | sum, prod, binder   | the command                        | the body, what is below, and what is above |
    | integral            |                                    | the body, the two ends and the variable    |
    | expectation         | E, Var or Cov                      | the `list` of arguments, and the subscript |
    | derivative          | d if it is written as a total one  | the body and the variables                 |
    | prefix              | a command such as \nabla           | the operand and the subscript              |
    | evaluated           |                                    | the body and the two ends                  |
    | matrix, cases       | the number of columns              | the cells, row by row                      |
    | infix, other        | LaTeX, with # for each part        | the operands                               |
    | defined             | where the definition stands        | the value, and what it stands for          |
    """

    kind: str
    text: str = ""
    parts: tuple[Formula, ...] = ()

    @cached_property
    def printed(self) -> tuple[str, int]:
        return _printed(self)

    @property
    def latex(self) -> str:
        """Only commands that the grammar knows, letters, digits and signs get into it."""
        return self.printed[0]

    @cached_property
    def key(self) -> str:
        return self.latex.replace(r" \cdot ", r" \, ").replace("^{T}", r"^{\top}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __bool__(self) -> bool:
        return self.kind != "empty"

    def having(self, parts: Iterable[Formula]) -> Formula:
        """It stays the same object if its parts do, and so keeps what was computed of it."""
        found = (*parts,)
        is_same = len(found) == len(self.parts) and all(map(operator.is_, found, self.parts))
        return self if is_same else Formula(self.kind, self.text, found)

    def walk(self) -> Iterator[Formula]:
        return iter(self._subtrees)

    @cached_property
    def _subtrees(self) -> tuple[Formula, ...]:
        found = [self]
        for part in self.parts[:1] if self.kind == "defined" else self.parts:
            found += part._subtrees
        return (*found,)

    @cached_property
    def signs(self) -> frozenset[str]:
        """The kinds and the texts of all its parts, by which a search can pass it over."""
        inner = self.parts[:1] if self.kind == "defined" else self.parts
        return frozenset((self.kind, self.text)).union(*[part.signs for part in inner])

    @cached_property
    def free(self) -> frozenset[Formula]:
        """The symbols that it mentions and does not bind, those in subscripts included."""
        inner = [part.free for part in (self.parts[:1] if self.kind == "defined" else self.parts)]
        if bound := frozenset(self.bound):
            ends = inner[1:3] if self.kind == "integral" else []
            return frozenset().union(*(own - bound for own in inner), *ends)
        return frozenset([self] * (self.kind == "symbol")).union(*inner)

    @cached_property
    def bound(self) -> tuple[Formula, ...]:
        """The variables of a sum, an integral or a like operator."""
        if self.kind == "integral":
            return (self.parts[3],) if self.parts[3].kind == "symbol" else (*self.parts[3].free,)
        if self.kind not in BINDING:
            return ()
        found = (
            name for names, sign, _ in clauses(self.parts[1]) if sign or self.kind != "expectation" for name in names
        )
        return (
            *(own for name in found for own in (name.parts if name.kind == "list" else [name]) if own.kind == "symbol"),
        )

    @cached_property
    def drawn(self) -> tuple[Formula, ...]:
        """The variables of an expectation, also where only a density below it names them."""
        densities = (own.parts[1] for own in self.parts[1].walk() if own.kind == "call")
        return self.bound or (
            *(name for own in densities for name in own.parts[: len(re.split("[|;]", signs_of(own))[0]) + 1]),
        )

    def replaced(self, values: Mapping[Formula, Formula]) -> Formula:
        if self in values:
            return values[self]
        inner = {name: value for name, value in values.items() if name not in self.bound}
        return self.having(part.replaced(inner) for part in self.parts) if self.parts else self


EMPTY, DOTS, INFINITY = Formula("empty"), Formula("mark", r"\dots"), Formula("mark", r"\infty")


def number(value: object) -> Formula:
    return Formula("number", str(value))


def symbol(text: str, *parts: Formula) -> Formula:
    return Formula("symbol", text, parts)


def negative(value: Formula) -> Formula:
    return Formula("neg", "", (value,))


def total(terms: Iterable[Formula]) -> Formula:
    found = (*terms,)
    return found[0] if len(found) == 1 else Formula("add", "", found)


def product(factors: Iterable[Formula], sign: str = "") -> Formula:
    found = tuple(own for part in factors for own in (part.parts if (part.kind, part.text) == ("mul", "") else [part]))
    return found[0] if len(found) == 1 else Formula("mul", sign, found)


def listing(*members: Formula, signs: str = "") -> Formula:
    return Formula("list", f"({signs or ',' * (len(members) - 1)})", members)


def call(head: Formula, *arguments: Formula) -> Formula:
    return Formula("call", "", (head, listing(*arguments)))


def signs_of(members: Formula) -> str:
    return members.text[1:-1]


def clauses(below: Formula) -> list[tuple[list[Formula], str, Formula]]:
    """What stands under an operator, as names with a sign and a value: `i, j = 1` or `x ∼ p, y ∼ q`."""
    if below.kind != "list" or below.text[0] != " ":
        return [([below], "", EMPTY)] * bool(below)
    found, names, members = [], [], iter(zip(below.parts, f"{signs_of(below)},", strict=True))
    for member, sign in members:
        names.append(member)
        if sign not in ",;":
            value, after = next(members)
            if after in "<≤" and sign in "<≤":  # as in 1 ≤ i ≤ n
                names, sign = [value], after
                while after in "<≤":
                    value, after = next(members)
                    names += [value] * (after in "<≤")
            while after not in ",;":
                _, after = next(members)
            found.append((names, sign, value))
            names = []
    return [*found, *([(names, "", EMPTY)] if names else [])]


def stem(name: Formula) -> str:
    """A symbol's letter, without accents, font or primes."""
    return _letter(name.text)


@lru_cache(maxsize=1024)
def _letter(text: str) -> str:
    return re.sub(r"\\\w+\{|[{}']", "", text)


def _at_least(level: int, formula: Formula) -> str:
    text, own = formula.printed
    return text if own >= level else rf"\left({text}\right)"


def _scripts(below: Formula, above: Formula = EMPTY) -> str:
    return f"_{{{below.latex}}}" * bool(below) + f"^{{{above.latex}}}" * bool(above)


def _printed(formula: Formula) -> tuple[str, int]:
    text, parts = formula.text, formula.parts
    inner = [part.latex for part in parts]
    match formula.kind:
        case "symbol":
            below = ",".join(part.latex for part in parts if part.kind != "upper")
            above = ",".join(part.latex for part in parts if part.kind == "upper")
            name = f"{{{text}}}" if above and text.endswith("'") else text
            return name + f"_{{{below}}}" * bool(below) + f"^{{{above}}}" * bool(above), POWER if above else ATOM
        case "upper":
            return f"({inner[0]})" if text else inner[0], ATOM
        case "defined":
            return parts[0].printed
        case "call":
            return _at_least(POWER, parts[0]) + inner[1], ATOM
        case "list":
            signs = (f" {c.SIGNS[sign]} ".replace(" , ", ", ") for sign in signs_of(formula))
            body = "".join(a + b for a, b in zip(inner, [*signs, ""], strict=False))
            return _OPENING[text[0]] + body + _CLOSING[text[-1]], ATOM
        case "add":
            terms = (
                f" - {own.latex[1:]}" if own.kind == "neg" else f" + {_at_least(PRODUCT, own)}" for own in parts[1:]
            )
            return (inner[0] if parts[0].kind == "neg" else _at_least(PRODUCT, parts[0])) + "".join(terms), SUM
        case "neg":
            return f"-{_at_least(PRODUCT, parts[0])}", SUM
        case "mul":
            first, *rest = [*(_at_least(POWER, own) for own in parts[:-1]), _at_least(PRODUCT, parts[-1])]
            sign = {"": r" \, ", "·": r" \cdot ", "×": r" \times "}[text]
            return first + "".join((r" \cdot " if own[:1].isdigit() else sign) + own for own in rest), PRODUCT
        case "div":
            return rf"\frac{{{inner[0]}}}{{{inner[1]}}}", POWER
        case "power" | "transpose":
            return f"{_at_least(ATOM, parts[0])}^{{{text or inner[1]}}}", POWER
        case "function":
            special = {"sqrt": r"\sqrt{#}", "binomial": r"\binom{#}{#}", "factorial": "(#)!"}
            if text in special:
                return _filled(special[text], inner), ATOM
            return rf"\operatorname{{{text}}}\left({', '.join(inner)}\right)".replace("{trace}", "{tr}"), ATOM
        case "norm":
            bar = "|" if text == "|" else r"\|"
            return rf"\left{bar}{inner[0]}\right{bar}{_scripts(parts[1])}", ATOM
        case "sum" | "prod" | "binder":
            name = text if formula.kind != "binder" or "big" in text else rf"\operatorname{{{text[1:]}}}"
            return f"{name}{_scripts(*parts[1:])} {_at_least(PRODUCT, parts[0])}", PRODUCT
        case "integral":
            return (
                rf"\int{_scripts(*parts[1:3])} {_at_least(PRODUCT, parts[0])} \, \mathrm{{d}}{_at_least(ATOM, parts[3])}",
                PRODUCT,
            )
        case "expectation":
            name = r"\mathbb{E}" if text == "E" else rf"\mathrm{{{text}}}"
            return rf"{name}{_scripts(parts[1])}\left[{inner[0][1:-1]}\right]", ATOM
        case "derivative":
            order, below = (
                f"^{{{len(parts) - 1}}}" * (len(parts) > 2),
                " ".join(rf"\partial {own}" for own in inner[1:]),
            )
            return rf"\frac{{\partial{order}}}{{{below}}} {_at_least(ATOM, parts[0])}", PRODUCT
        case "prefix":
            return f"{text}{_scripts(parts[1])} {_at_least(ATOM, parts[0])}", PRODUCT
        case "evaluated":
            return rf"\left[{inner[0]}\right]{_scripts(*parts[1:])}", POWER
        case "matrix" | "cases":
            rows = (" & ".join(inner[k : k + int(text)]) for k in range(0, len(inner), int(text)))
            name = "pmatrix" if formula.kind == "matrix" else "cases"
            return rf"\begin{{{name}}}" + r" \\ ".join(rows) + rf"\end{{{name}}}", ATOM
        case "infix":
            return _filled(text, [_at_least(POWER, part) for part in parts]), SUM
    return _filled(text, inner), POWER if parts else ATOM


def _filled(pattern: str, texts: list[str]) -> str:
    pieces = re.split(r"(?<!\\)#", pattern)
    return "".join(a + b for a, b in zip(pieces, [*texts, ""], strict=False))
