"""Closed forms and conditions as text in the claim language and as LaTeX."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import TypeVar

import numpy as np
from sympy import Expr, Rational
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from ...symbolic.core.conditions import Condition, Role, distinct
from ...symbolic.core.terms import PRINTABLE_BITS, ZERO, Array, Substitution, Term, array, height, postorder, term
from ...symbolic.interop.convert import Translator
from ...symbolic.kernel.goals import Goal, follows
from ...symbolic.kernel.rings.ring import TooLarge, Undefined
from ...symbolic.kernel.signs import signs
from ...symbolic.kernel.theorem import Ask, Theorem, apply
from ...symbolic.tactics.prove import implied
from ...symbolic.tactics.signs import sign_prover
from ...symbolic.tactics.simplify import Simplifier
from ..model.deadline import OutOfTime, within
from ..model.operations import Variable
from ..model.record import ClosedForm, Entry
from ..search.space import Space
from .notation.tree import typeset_name

T = TypeVar("T")
TOO_LONG = "(an expression too long to print)"
_LARGEST_GRAPH, _LARGEST_CONDITION = 4000, 200
_WORK, _MOST_TERMS, _LONGEST, _SECONDS = 200_000, 600, 1500, 3.0
_PATIENCE = 0.1  # seconds


class _Printer(StrPrinter):
    def _print_Exp1(self, expression: Expr) -> str:
        return "exp(1)"

    def _print_Abs(self, expression: Expr) -> str:
        return f"abs({self._print(expression.args[0])})"

    def _print_polygamma(self, expression: Expr) -> str:
        order, u = expression.args
        x = self._print(u) if u.is_Symbol else "u"
        found = f"diff(digamma({x}){f', {x}' * int(order)})"
        return (
            f"digamma({self._print(u)})" if not order else found if u.is_Symbol else f"at({found}, u={self._print(u)})"
        )

    def _print_EulerGamma(self, expression: Expr) -> str:
        return "(-digamma(1))"

    def _print_Dummy(self, expression: Expr) -> str:
        return str(expression.name)

    def _print_Derivative(self, expression: Expr) -> str:
        return f"diff({', '.join(map(self._print, (expression.expr, *expression.variables)))})"

    def _print_Integral(self, expression: Expr, word: str = "integrate") -> str:
        def nested(inner: str, limits: Sequence[Expr]) -> str:
            return f"{word}({inner}, {', '.join(map(self._print, limits))})"

        return functools.reduce(nested, expression.limits, str(self._print(expression.function)))

    def _print_Sum(self, expression: Expr) -> str:
        return self._print_Integral(expression, "sum")

    def _print_Subs(self, expression: Expr) -> str:
        values = (
            f"{self._print(v)}={self._print(p)}" for v, p in zip(expression.variables, expression.point, strict=True)
        )
        return f"at({self._print(expression.expr)}, {', '.join(values)})"


def text_of(expression: Expr) -> str:
    """One of our own SymPy expressions, in the claim language."""
    return str(_Printer().doprint(expression)).replace("**", "^")


class _Typesetter(LatexPrinter):
    """SymPy's own rules for names can give LaTeX that does not compile."""

    def _print_Symbol(self, expression: Expr, style: str = "plain") -> str:
        return typeset_name(self.variables.get(expression.name, expression.name))

    def _hprint_Function(self, func: str) -> str:
        return typeset_name(func) if func in self.own else str(super()._hprint_Function(func))

    own: Collection[str] = ()
    variables: Mapping[str, Variable]


def _is_short(condition: Condition) -> bool:
    return len(postorder([condition.term])) <= _LARGEST_CONDITION


class Formulas:
    """Simplifies terms on a domain and prints them. A formula that is too large to read comes back as None."""

    def __init__(self, space: Space, room: int = 1) -> None:
        """`room` multiplies every limit. With none, no formula is attempted."""
        self._space, self._room, self._longest = space, room, room * _LONGEST
        self._translator, self._patience = Translator(), _PATIENCE

    def _if_short(self, work: Callable[[], T]) -> T | None:
        try:
            return within(self._room * _SECONDS, work) if self._room else None
        except (OutOfTime, TooLarge, Undefined):
            return None

    def _written(self, item: Term, index: tuple[int, ...] = ()) -> Entry:
        leaves: dict[Term, int] = {}
        for part in postorder([item]):
            leaves[part] = sum(map(leaves.__getitem__, part.args)) or 1
        if leaves[item] > 4 * self._longest:  # a shared part is printed each time
            raise TooLarge
        expression = self._translator.write(item)
        if any(height(number) > PRINTABLE_BITS for number in expression.atoms(Rational)):
            raise TooLarge
        text = text_of(expression)
        if len(text) > self._longest:
            raise TooLarge
        typesetter = _Typesetter()
        typesetter.own, typesetter.variables = self._translator.functions, self._space.variables
        return Entry(index, text, typesetter.doprint(expression))

    def _simple(self, values: Array) -> Array:
        if len(postorder(values.flat)) > self._room * _LARGEST_GRAPH:
            raise TooLarge
        return Simplifier(self._space.facts, self._room * _WORK, self._room * _MOST_TERMS)(values)

    def array(self, values: Array) -> ClosedForm | None:
        def work() -> ClosedForm:
            entries = [self._written(e, index) for index, e in np.ndenumerate(self._simple(values)) if e is not ZERO]
            if sum(map(len, {entry.text for entry in entries})) > self._longest:
                raise TooLarge
            return ClosedForm(values.shape, entries)

        return self._if_short(work)

    def value(self, item: Term, point: Mapping[str, Fraction]) -> str | None:
        put = Substitution({name: term(point[name]) for name in item.free if name in point})
        return self._if_short(lambda: self._written(self._simple(array(put(item))).item()).text)

    def condition(self, condition: Condition) -> str | None:
        """None if it is too long, is about a number, or holds what a claim cannot: a sign, or a stand-in's coefficient."""
        parts, free = postorder([condition.term]), condition.term.free
        internal = bool(free - {*condition.over, *self._space.statement.ranges}) or any(
            part.op == "sign" for part in parts
        )
        constant = not free and not any(part.op == "function" for part in parts)
        text = None if internal or constant or not _is_short(condition) else self.value(condition.term, {})
        return text and f"{text} {condition.relation} 0" + (" for all s in [0, 1]" if condition.over else "")

    def _is_implied(self, condition: Condition) -> bool:
        """Searches that fail are slow. After a few, the signs of factors alone are tried."""
        facts, start = self._space.facts, time.thread_time()

        def by_signs(goal: Goal) -> Theorem[bool] | None:
            return apply(signs, goal, sign_prover(), work=_WORK)

        def search() -> bool:
            return implied(condition, facts, _WORK) if self._patience > 0 else follows(Ask(by_signs), condition, facts)

        with contextlib.suppress(OutOfTime, TooLarge, Undefined):
            if _is_short(condition) and within(_SECONDS / 12, search):
                return True
        self._patience -= time.thread_time() - start
        return False

    def conditions(self, conditions: Sequence[Condition], every: bool = False) -> list[str]:
        """Those that the domain does not already imply. With `every`, also those that only our formula needs."""
        stated = distinct(
            Condition(c.term, c.relation, over=c.over)
            for c in conditions
            if every or (c.role in (Role.EXISTS, Role.SMOOTH) and not (c.nearby and not c.nearby.offsets))
        )
        needed = self._if_short(lambda: [c for c in stated if not self._is_implied(c)])
        flat = {c.term for c in conditions if c.nearby}
        return list(
            dict.fromkeys(
                (self.condition(c) or f"{TOO_LONG} {c.relation} 0")
                + " or stays 0 around the point" * (c.term in flat and c.relation == "!=")
                for c in (stated if needed is None else needed)
                if c.term.free or c.term not in flat
            )
        )
