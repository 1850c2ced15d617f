"""What the use of a symbol shows: that it is a function, a factor, an array, random, or dependent on another."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...readers.latex import formula as f
from ...readers.latex.formula import Formula
from .declarations import rational
from .facts import family

_ARITHMETIC = ("add", "neg", "mul", "div", "power", "transpose", "function", "norm")
_FUNCTION_LETTERS = ("f", "g", "h", "F", "G", r"\Gamma", r"\Phi", r"\psi", "O", "o")
_PARAMETERS = (r"\theta", r"\phi", r"\varphi", r"\psi", r"\omega", "w", r"\mathbf{\theta}", r"\mathbf{\phi}")
TIME = f.symbol("t")


def is_capital(name: Formula) -> bool:
    letter = f.stem(name).lstrip("\\")
    return letter[:1].isupper() and (len(letter) == 1 or f.stem(name)[0] == "\\")


def is_operator(name: Formula) -> bool:
    return bool(
        re.fullmatch(
            r"\\mathrm\{(?i:div|grad|curl|hess|diag|vec|rank|prox|proj|softmax|relu|ric|sym|re|im)\}", name.text
        )
    )


def rank_by_case(name: Formula) -> int:
    """That of an array with this name: a capital is a matrix."""
    name = name.parts[0] if name.kind == "call" else name
    return 2 if name.kind == "symbol" and is_capital(name) else 1


@dataclass
class Usage:
    functions: set[str] = field(default_factory=set)
    operands: set[str] = field(default_factory=set)
    ranks: dict[Formula, int] = field(default_factory=dict)
    random: set[str] = field(default_factory=set)
    """By their letters."""
    variables: defaultdict[str, set[Formula]] = field(default_factory=lambda: defaultdict(set))
    """What each family of symbols is differentiated by, or is a function of."""
    arguments: defaultdict[Formula, set[Formula]] = field(default_factory=lambda: defaultdict(set))
    """The symbols that each function is applied to."""
    subscripts: defaultdict[str, set[Formula]] = field(default_factory=lambda: defaultdict(set))
    """The parameters that each letter has below it."""
    ties: defaultdict[Formula, set[Formula]] = field(default_factory=lambda: defaultdict(set))
    """The symbols by which the prose describes each symbol."""
    dependent: set[Formula] = field(default_factory=set)
    """The symbols that the prose derives from something, and which may so depend on any variable."""
    apart: set[Formula] = field(default_factory=set)
    """The symbols that stand somewhere without a capital right before them."""
    bracketed: defaultdict[str, set[Formula]] = field(default_factory=lambda: defaultdict(set))
    """The brackets without capitals before which each symbol stands."""

    def add(self, formula: Formula) -> None:
        """Take in a formula in which every bracket after a symbol was read as its arguments."""
        self.apart.update([formula] * (formula.kind == "symbol"))
        for own in formula.walk():
            first = own.parts[0] if own.parts else f.EMPTY
            for before, part in zip([f.EMPTY, *own.parts], own.parts, strict=False):
                if part.kind == "symbol" and not (own.kind == "mul" and before.kind == "symbol" and is_capital(before)):
                    self.apart.add(part)
            if own.kind == "symbol":
                self.subscripts[own.text].update(part for part in own.parts if part.text in _PARAMETERS)
            if own.kind == "integral" and own.parts[3].kind == "symbol":
                self.operands.add(own.parts[3].key)
            if own.kind in _ARITHMETIC:
                self.operands.update(part.key for part in own.parts if part.kind == "symbol")
            if own.kind == "call" and first.kind == "symbol":
                arguments = own.parts[1].parts
                self.bracketed[first.key].update([own.parts[1]] * (not any(map(is_capital, own.parts[1].free))))
                if arguments[1:] or arguments[0].kind in ("symbol", "number", "call", "mark"):
                    self.functions.add(first.key)
                    self.arguments[first].update(name for name in arguments if name.kind == "symbol")
                    self.variables[family(first)].update(name for name in arguments if name == TIME)
                self.operands.update(
                    _unraised(first).key for _ in range(first != _unraised(first) and arguments[0].kind == "add")
                )
            elif first.kind == "symbol" and (own.kind == "transpose" or (own.kind == "norm" and own.text == "‖")):
                if own.text != "T" or first.text[0] != "\\" or first.text not in (r"\gamma", r"\rho"):
                    self.ranks[first] = rank_by_case(first)
            elif first.kind == "symbol" and own.kind == "function" and own.text in ("trace", "det"):
                self.ranks[first] = 2
            elif own.kind == "expectation":
                self.random.update(part.text for part in first.parts if part.kind == "symbol")
            elif own.kind == "derivative" and first.kind == "symbol":
                self.variables[family(first)].update({*own.parts[1:]} - {*first.parts})
            elif (
                own.kind == "symbol" and (dotted := re.fullmatch(r"\\d+ot\{(.*)\}", own.text)) and TIME not in own.parts
            ):
                self.variables[family(f.symbol(dotted[1], *own.parts))].add(TIME)
                self.variables[family(own)].add(TIME)


def _unraised(head: Formula) -> Formula:
    """Without an exponent that is a number. A negative one on a function's usual letter makes its inverse."""
    exponents = ((own, rational(own.parts[0]) if own.kind == "upper" and not own.text else None) for own in head.parts)
    is_inverse = not is_capital(head) or head.text in _FUNCTION_LETTERS
    return head.having(own for own, value in exponents if value is None or (value < 0 and is_inverse))


def applies(scopes: Sequence[Usage], head: Formula, arguments: Formula) -> tuple[bool, bool]:
    """Whether `head(argument)` is a function's value and no product, and whether that is certain.

    The nearest of the scopes that has the letter as a function or as an operand decides.
    """
    if is_operator(head):
        return True, True
    name, is_simple = _unraised(head), arguments.parts[0].kind in ("symbol", "number", "call", "mark")
    is_function = any(name.key in own.functions for own in scopes)
    is_word = name.text.startswith((r"\mathrm", r"\mathcal", r"\mathbb")) or name.text.rstrip("'") in _FUNCTION_LETTERS
    base = head.having(own for own in head.parts if own.kind != "upper" or own.text or not own.free)
    if base != head and not is_simple and (base.key in scopes[0].operands or base in arguments.free):
        return False, True  # a power, as in p^k (1 − p)
    if not (is_simple or is_function) and any(name in own.ranks for own in scopes):
        return False, False
    if name.key not in scopes[0].operands and (is_word or is_simple or name.key in scopes[0].functions):
        return True, is_function or is_simple or len(f.stem(name)) > 1
    if name.key in scopes[0].operands:
        return is_simple and name == head, not is_function and not is_capital(name)
    if len(scopes[0].bracketed.get(name.key, ())) > 2:  # and nowhere else in its display
        return True, False
    for own in scopes[1:]:
        if name.key in own.functions or name.key in own.operands:
            return name.key in own.functions, False
    return True, False
