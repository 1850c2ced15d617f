"""SymPy sums and products of factored polynomials, assembled directly in SymPy's canonical form.

SymPy's constructors spend their time looking for terms to merge, and a normal form has none. What is left of their work
is to sort, by `Basic.compare`, which a tuple key reproduces. Atoms that can merge, such as roots, take the usual way.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from operator import itemgetter

import sympy
from sympy import Add, Mul, Pow

from ..core.terms import Term
from .convert import Translator
from .sympy_internals import RANKS, Expr, SortKey, joined, sort_key

Built = tuple[SortKey, Expr]  # the key is None if the expression may merge with a neighbour

_ADD, _MUL, _POW = RANKS["Add"], RANKS["Mul"], RANKS["Pow"]
_MERGING = (sympy.Abs, sympy.sign, sympy.floor, sympy.ceiling, sympy.Min, sympy.Max)
_KEY = itemgetter(0)
_SMALL_NUMBERS: dict[int | Fraction, Built] = {
    n: (sort_key(sympy.Integer(n)), sympy.Integer(n)) for n in range(-16, 17)
}


def _joined(kind: Expr, rank: SortKey, parts: list[Built]) -> Built:
    keys, args = zip(*parts, strict=True)
    return (rank, len(keys), *keys), joined(kind, args)


class SympyBuilder:
    def __init__(self, translator: Translator) -> None:
        self._translator = translator
        self._numbers: dict[int | Fraction, Built] = dict(_SMALL_NUMBERS)
        self._atoms: dict[Term, Built] = {}
        self._seen: set[Expr] = set()
        self._sorted: dict[int, tuple[Sequence[Built], list[Built] | None]] = {}

    def _number(self, value: int | Fraction) -> Built:
        if (found := self._numbers.get(value)) is None:
            number = sympy.Integer(value) if isinstance(value, int) else sympy.Rational(*value.as_integer_ratio())
            found = self._numbers[value] = sort_key(number), number
        return found

    def atom(self, item: Term) -> Built:
        if item not in self._atoms:
            e = self._translator.write(item)
            inert = e.is_Symbol or e.is_Derivative or e is sympy.pi or (e.is_Function and not isinstance(e, _MERGING))
            # Only our exp generators are kept to one in a product.
            inert = inert and e not in self._seen and (item.op == "exp") == isinstance(e, sympy.exp)
            self._seen.add(e)
            self._atoms[item] = sort_key(e) if inert else None, e
        return self._atoms[item]

    def power(self, base: Built, exponent: int) -> Built:
        if base[0] is None or not (base[1].is_Add or base[0][0] not in (_MUL, _POW)) or isinstance(base[1], sympy.exp):
            return None, Pow(base[1], exponent)
        return _joined(Pow, _POW, [base, self._number(exponent)])

    def product(self, coefficient: int | Fraction, factors: Sequence[Built]) -> Built:
        if id(factors) not in self._sorted:
            inert = all(key is not None for key, _ in factors)
            self._sorted[id(factors)] = factors, sorted(factors, key=_KEY) if inert else None
        parts = self._sorted[id(factors)][1]
        if parts is None or (len(parts) == 1 and coefficient != 1 and parts[0][1].is_Add):
            return None, Mul(self._number(coefficient)[1], *[e for _, e in factors])
        if coefficient != 1 or not parts:
            parts = [self._number(coefficient), *parts]
        return _joined(Mul, _MUL, parts) if len(parts) > 1 else parts[0]

    def sum(self, monomials: Sequence[tuple[int | Fraction, Sequence[Built]]]) -> Built:
        parts = [self.product(coefficient, factors) for coefficient, factors in monomials]
        if len(parts) == 1:
            return parts[0]
        if None in map(_KEY, parts):
            return None, Add(*[e for _, e in parts])
        return _joined(Add, _ADD, sorted(parts, key=_KEY))
