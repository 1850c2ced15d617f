"""SymPy's assumptions and inequalities, as conditions."""

from __future__ import annotations

from collections.abc import Iterable

import sympy

from ..core.conditions import Condition, Role
from ..core.terms import symbol
from .convert import Translator
from .sympy_internals import Expr

_DECLARED = (
    ("positive", 1, ">"),
    ("negative", -1, ">"),
    ("nonnegative", 1, ">="),
    ("nonpositive", -1, ">="),
    ("nonzero", 1, "!="),
)


def assumed(translator: Translator, inequalities: Iterable[Expr] = ()) -> list[Condition]:
    """What the symbols and functions that the translator has read declare about their signs, and the inequalities."""
    stated = []
    for inequality in inequalities:
        if isinstance(inequality, sympy.Ne):
            stated.append(Condition(translator.read(inequality.lhs - inequality.rhs), "!=", Role.GIVEN))
        elif isinstance(inequality, sympy.Gt | sympy.Ge | sympy.Lt | sympy.Le):
            relation = ">" if isinstance(inequality, sympy.Gt | sympy.Lt) else ">="
            stated.append(Condition(translator.read(inequality.gts - inequality.lts), relation, Role.GIVEN))
        elif inequality not in (True, sympy.true):
            raise ValueError(f"{inequality} is not an inequality that can hold")
    subjects = {**{symbol(name): s.assumptions0 for name, s in translator.symbols.items()}, **translator.applied}
    declared = [
        Condition(subject * sign, relation, Role.GIVEN)
        for subject, assumptions in subjects.items()
        for assumption, sign, relation in _DECLARED
        if assumptions.get(assumption)
    ]
    return declared + stated
