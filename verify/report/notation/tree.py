"""The tree that was checked, in LaTeX. Every product, fraction and exponent shows how far it reaches."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Context, Inexact
from fractions import Fraction

from ...model import tree
from ...model.operations import Origin, Variable
from ...model.record import Parsed
from ...model.suite import FUNCTION, Argument, Claim, Related, Spelling, WordUse
from ...model.syntax import GREEK
from ...model.tree import MUL, NUMBER, POW, Node, is_a
from ...words import arrays, calculus, scalars

LONGEST, LONGEST_LATEX = 600, 6000  # characters of an expression that is typeset, and of the result
SUM, PRODUCT, POWER, ATOM = range(4)
_CAPITALS = ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega")
LETTERS = {*GREEK, *_CAPITALS} - {"omicron"}
SIGNS = {"==": "=", "<=": r"\le", ">=": r"\ge", "!=": r"\ne", "~": r"\sim"}


class UnrolledError(Exception):
    """A word has read its argument once for each value of a variable, so no one tree stands for it."""


def upright(text: str) -> str:
    """Only letters, digits and a few signs get through, so that no text of a user's is ever a command."""
    parts = re.findall(r"->|[\w,]", text)
    return "".join({"->": r"\to ", "_": r"\_"}.get(part, part) for part in parts)


def typeset_name(name: str) -> str:
    def word(text: str) -> str:
        if text in LETTERS:
            return rf"\{text} "
        return upright(text) if len(text) == 1 or re.fullmatch("[0-9,]+", text) else rf"\mathit{{{upright(text)}}}"

    if isinstance(name, Variable) and name.origin is Origin.DIFFERENTIAL:
        return f"d{typeset_name(Variable(name.name, name.entry))}"
    if isinstance(name, Variable) and (name.origin is Origin.INDEX or name.shape):
        return typeset_name(name.name)
    parts = re.fullmatch(r"([^\W\d_]+)_?([0-9]+)|([^\W_]+)_([^\W_]+)", name)
    stem, *index = filter(None, parts.groups()) if parts else [name]
    if isinstance(name, Variable) and name.entry:
        stem, index = name.name, [",".join(map(str, name.entry))]
    elif len(stem) > 1 and stem not in LETTERS:  # log_density has no subscript
        stem, index = name, []
    return f"{{{word(stem).strip()}_{{{word(index[0])}}}}}" if index else f"{{{word(stem).strip()}}}"


def parsed(claim: Claim) -> Parsed | None:
    """The claim's relation and its definitions. One that is too long to read, or holds an unrolled word, is None."""
    assert claim.statement and claim.check
    if claim.family and not claim.family.general:  # its tree has a number for each integer
        return None
    relations, printer = [own.relation for own in (claim.statement, *claim.further)], Printer(claim.spelling)
    relations = [relations[0].written] if relations[0].written else relations

    def check() -> str:
        rest = (f" {SIGNS.get(own.relation, own.relation)} {printer(own.right)}" for own in relations)
        return printer(relations[0].left) + "".join(rest)

    def definition(name: str) -> str | None:
        if function := claim.spelling.functions.get(name.partition("(")[0]):
            return Printer(function[1])(function[0])
        found = claim.spelling.definitions.get(name)
        return typeset_name(found) if isinstance(found, str) else printer.unnamed(found)[0] if found else None

    definitions = {
        name: _if_short(text, functools.partial(definition, name)) for name, text in claim.definitions.items()
    }
    return Parsed(_if_short(claim.check, check), definitions)


def _if_short(text: str, typeset: Callable[[], str | None]) -> str | None:
    with contextlib.suppress(OverflowError, UnrolledError):
        return typeset() if len(text) <= LONGEST else None
    return None


def _number(value: Fraction) -> tuple[str, int]:
    """A number that is not negative: as a fraction, unless it is long and has few decimal digits."""
    context = Context(prec=17)
    decimal = context.divide(value.numerator, value.denominator).normalize(context)
    if context.flags[Inexact] or (value.denominator <= 64 and value.numerator < 10**9):
        return (
            str(value) if value.denominator == 1 else rf"\frac{{{value.numerator}}}{{{value.denominator}}}",
            ATOM if value.denominator == 1 else POWER,
        )
    digits, _, exponent = f"{decimal:g}".partition("e")
    return (rf"{digits}{{\times}}10^{{{int(exponent)}}}", PRODUCT) if exponent else (digits, ATOM)


def _negated(node: Node) -> Node | None:
    """x, if the node is −x or a negative number."""
    if is_a(node, NUMBER):
        return tree.number(-node.data) if node.data < 0 else None
    return node.args[1] if node.op is MUL and len(node.args) == 2 and node.args[0] is tree.number(-1) else None


class Printer:
    """A part that has a name is shown by it, and one that a word made is shown as that word with its arguments."""

    def __init__(self, spelling: Spelling) -> None:
        self._names: Mapping[Node, str] = spelling.names
        self._uses = spelling.uses

    def __call__(self, node: Node, least: int = SUM) -> str:
        text, level = (typeset_name(self._names[node]), ATOM) if node in self._names else self.unnamed(node)
        return text if level >= least else bracketed(text)

    def unnamed(self, node: Node) -> tuple[str, int]:
        text, level = (self._word(node, self._uses[node]), ATOM) if node in self._uses else self._operation(node)
        if len(text) > LONGEST_LATEX:
            raise OverflowError
        return text, level

    def _is_plain(self, node: Node) -> bool:
        return node not in self._names and node not in self._uses

    def _listed(self, nodes: Iterable[Node]) -> str:
        return ", ".join(map(self, nodes))

    def _word(self, node: Node, use: WordUse) -> str:
        if use.unrolled:
            raise UnrolledError
        uses = {other: own for other, own in self._uses.items() if other is not node}  # an argument may hold the node
        inner = Printer(Spelling(names={**self._names, **use.names}, uses=uses))

        def shown(given: Argument) -> str:
            if isinstance(given, Related):
                first, *rest = map(shown, given.sides)
                return first + "".join(f" {SIGNS.get(a, a)} {b}" for a, b in zip(given.signs, rest, strict=True))
            if isinstance(given, list):
                return f"[{', '.join(map(shown, given))}]"
            return rf"\mathrm{{{upright(given)}}}" if isinstance(given, str) else inner(given)

        items = [f"{typeset_name(key)} = " * bool(key) + shown(given) for key, given in use.arguments]
        if (
            use.notation
            and f"#{len(items)}" in use.notation
            and f"#{len(items) + 1}" not in use.notation
            and not any(key for key, _ in use.arguments)
        ):
            return re.sub(r"#(\d)", lambda slot: items[int(slot[1]) - 1], use.notation)
        if use.defined:
            stem = use.word.rstrip("'")
            return typeset_name(stem) + use.word[len(stem) :] + bracketed(", ".join(items))
        return _applied(use.word, items)

    def _operation(self, node: Node) -> tuple[str, int]:
        args = node.args
        if positive := _negated(node):
            return f"{{-}}{self(positive, PRODUCT)}", PRODUCT
        if is_a(node, NUMBER):
            return _number(node.data)
        if is_a(node, tree.INFINITY):
            return "{-}" * (node.data < 0) + r"{\infty}", ATOM
        if is_a(node, tree.SYMBOL) or is_a(node, tree.INTEGER):
            return typeset_name(node.data), ATOM
        if constant := {scalars.PI: r"{\pi}", scalars.E: "{e}"}.get(node) or "0" * (node.op is arrays.ZEROS):
            return constant, ATOM
        if node.op is tree.ADD:
            terms = [(term, _negated(term) if self._is_plain(term) else None) for term in args[1:]]
            rest = (f" - {self(minus, PRODUCT)}" if minus else f" + {self._factor(term)}" for term, minus in terms)
            return self(args[0]) + "".join(rest), SUM
        if node.op in (MUL, arrays.MATMUL):
            return self._product(node), PRODUCT
        if is_a(node, POW):
            return f"{{{self(args[0], ATOM)}}}^{{{self(tree.number(node.data))}}}", POWER
        if node.op in (scalars.POWER, scalars.EXP, arrays.MATRIX_POWER):
            return f"{{{self(args[0], ATOM) if args[1:] else 'e'}}}^{{{self(args[-1])}}}", POWER
        if is_a(node, tree.INDEX):
            return f"{{{self(args[0], ATOM)}}}_{{{', '.join(map(str, node.data))}}}", POWER
        if node.op is arrays.ENTRY:
            return f"{{{self(args[0], ATOM)}}}_{{{self._listed(args[1:])}}}", POWER
        if node.op is tree.ARRAY:
            if all(row.op is tree.ARRAY and self._is_plain(row) for row in args) and max(node.shape[:2]) <= 6:
                rows = r" \\ ".join(" & ".join(f"{{{self(entry)}}}" for entry in row.args) for row in args)
                return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}", ATOM
            return f"[{self._listed(args)}]", ATOM
        if is_a(node, FUNCTION):
            return typeset_name(node.data.name) + bracketed(self._listed(args)), ATOM
        # What no word was written for, such as the derivative that a prime stands for.
        items = [*map(self, args)]
        if node.op is tree.AT:
            items[1:] = [f"{typeset_name(name)} = {value}" for name, value in zip(node.bound, items[1:], strict=True)]
        elif is_a(node, calculus.DIFF):
            items.append(typeset_name(node.data))
        elif isinstance(node.data, str):
            items.insert(0, rf"\mathrm{{{upright(node.data)}}}")
        return _applied(node.op.name, items), ATOM

    def _factor(self, node: Node) -> str:
        """After another factor or a plus, where a sign needs brackets."""
        text = self(node, PRODUCT)
        return bracketed(text) if text.startswith("{-}") else text

    def _product(self, product: Node) -> str:
        def divisor(node: Node) -> Node | None:
            if is_a(node, NUMBER) and node.data.numerator == 1 < node.data.denominator <= 64:
                return tree.number(node.data.denominator)
            return node.args[0] if is_a(node, POW) and node.data == -1 and self._is_plain(node) else None

        def is_grouped(node: Node) -> bool:  # a product of vectors is not associative
            return node.op is arrays.MATMUL and self._is_plain(node)

        first, *rest = product.args
        found = self(first, SUM if divisor(rest[0]) else POWER if is_grouped(first) and product.op is MUL else PRODUCT)
        for factor in rest:
            if below := divisor(factor):
                found = rf"\frac{{{found}}}{{{self(below)}}}"
            else:
                text = self(factor, POWER) if is_grouped(factor) else self._factor(factor)
                found += rf" \cdot {text}"
        return found


def _applied(name: str, items: Iterable[str]) -> str:
    return rf"\mathrm{{{upright(name)}}}{bracketed(', '.join(items))}"


def bracketed(latex: str) -> str:
    """Plain brackets let a long line break."""
    return rf"\left({latex}\right)" if r"\frac" in latex or r"\begin" in latex else f"({latex})"
