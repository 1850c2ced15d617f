"""Measurements by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from collections.abc import Sequence

from mpmath import mp
from sympy import Expr, Integer

from ..textbook.derivatives import numerical, symbols_in, without_rule
from ..textbook.numerics import Known, Number, Value, entries, evaluate, real


def order(errors: Sequence[Value]) -> Expr:
    """The order of convergence, to the nearest half, from the errors at step counts that double."""

    def measured(known: Known) -> list[Number]:
        before, last = (max(abs(real(evaluate(e, known))) for e in entries(error)) for error in errors[-2:])
        return [Integer(int(max(0, mp.nint(2 * mp.log(before / last, 2))))) / 2]

    return numerical(without_rule(measured), symbols_in(errors))[0]
