"""SymPy expressions that we made ourselves, as trees."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

import sympy

from ...model import tree
from ...model.tree import Node
from . import COS, EXP, SIN, applied

_FUNCTIONS = {sympy.sin: SIN, sympy.cos: COS, sympy.exp: EXP}


def from_sympy(e: sympy.Expr, leaves: Mapping[sympy.Symbol, Node]) -> Node:
    """It holds only sums, products, rational powers and the functions that the catalogue uses."""
    if e.is_Atom:
        return leaves[e] if e.is_Symbol else tree.number(Fraction(e.p, e.q))
    args = [from_sympy(arg, leaves) for arg in e.args]
    if e.is_Pow:
        return tree.power(args[0], args[1].data_of(tree.NUMBER))
    return tree.add(*args) if e.is_Add else tree.mul(*args) if e.is_Mul else applied(_FUNCTIONS[e.func], *args)
