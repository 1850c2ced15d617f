"""Flows and product integrals, SymPy in and SymPy out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sympy import ImmutableDenseNDimArray, Rel

from .calculus import flows
from .core.conditions import Closed, Condition, Path, continuity, distinct
from .core.terms import symbol
from .interop.assumptions import assumed
from .interop.convert import Translator
from .interop.sympy_internals import Expr
from .kernel.theorem import Ask
from .metric import coordinate_names, vector
from .tactics.prove import implied
from .tactics.simplify import Simplifier, simplified
from .tactics.solving import Solver


@dataclass(frozen=True)
class Solution:
    """A closed form, and the inequalities under which it holds. A dummy symbol in one ranges over [0, 1]."""

    value: Expr
    conditions: tuple[Expr, ...]


def flow(coords: Sequence[Expr], field: Sequence[Expr], start: Expr, end: Expr, time: Expr = None) -> Solution:
    """The state at `end` of x′ = field, from the state `coords` at `start`. Raises NoClosedForm if none is found.

    >>> from sympy import symbols
    >>> p, t = symbols("p t")
    >>> flow([p], [p**2], 0, t)
    Solution(value=[-p/(p*t - 1)], conditions=(-p*t + 1 > 0,))
    """
    translator = Translator()
    names = coordinate_names(translator, coords)
    components = vector(translator, field, len(names))
    clock = None if time is None else translator.name(time)
    posed = flows.Field(names, Closed(components, continuity(components)), clock)
    times = translator.read(start), translator.read(end)
    return _solution(translator, flows.trajectory(posed, *times, Ask(Solver(assumed(translator)))).end)


def prodint(generator: Expr, variable: Expr, start: Expr, end: Expr, later: str = "left") -> Solution:
    """The ordered exponential of a matrix, with later factors on the "left" or the "right"."""
    translator = Translator()
    matrix = translator.read_array(generator)
    if later not in ("left", "right") or matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError('a product integral takes a square matrix, and later is "left" or "right"')
    path = Path(symbol(translator.name(variable)), translator.read(start), translator.read(end))
    closed = flows.prodint(matrix, path, later, Ask(Solver(assumed(translator))))
    return _solution(translator, Closed(closed.value, path.throughout(continuity(matrix.flat)) + closed.conditions))


def _solution(translator: Translator, closed: Closed) -> Solution:
    known = assumed(translator)
    needed = distinct(Condition(simplified(c.term), c.relation, over=c.over) for c in closed.conditions)
    conditions = tuple(Rel(translator.write(c.term), 0, c.relation) for c in needed if not implied(c, known))
    entries = [translator.write(entry) for entry in Simplifier(known)(closed.value).flat]
    return Solution(ImmutableDenseNDimArray(entries, closed.value.shape), conditions)
