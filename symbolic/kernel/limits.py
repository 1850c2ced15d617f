"""The rule for two-sided limits at a finite point."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..core.conditions import Closed, Condition, Role, continuity, distinct, is_rough
from ..core.derivatives import diff
from ..core.kinks import kink_arguments, matrix_kinks
from ..core.terms import (
    ONE,
    NoClosedForm,
    Term,
    array,
    is_rational_operation,
    mul,
    postorder,
    power,
    rebuild,
    substitute,
)
from .goals import Goal
from .rings.tower import Tower
from .theorem import Ask, Problem, rule

_HIGHEST_ORDER = 10


@dataclass(frozen=True)
class Limits(Problem[Closed]):
    """The limit of each term as the variable tends to the point. Their conditions must hold on both sides of it."""

    terms: tuple[Term, ...]
    conditions: tuple[Condition, ...]
    variable: Term
    point: Term


@rule(Limits)
def lhopital(problem: Limits, ask: Ask) -> Closed:
    """If the first n derivatives of smooth f and g are zero at the point and g's next is not, f/g tends to the next ones'
    quotient. A limit passes through a function that is continuous at it.

    What is not shown to be zero is taken not to be, and that is a condition of the result.
    """
    finder = _Finder(problem.variable, problem.point, ask)
    for condition in problem.conditions:
        finder.keep_nearby(condition)
    return Closed(array([*map(finder.limit, problem.terms)]), distinct(finder.conditions))


def _shortened(item: Term) -> Term:
    tower = Tower()
    return tower.factored(tower.normal([item])[0])


class _Finder:
    def __init__(self, variable: Term, point: Term, ask: Ask) -> None:
        self._variable, self._point, self._name, self._ask = variable, point, variable.name, ask
        self.conditions: list[Condition] = []

    def keep_nearby(self, condition: Condition) -> None:
        """Ask that a condition hold near the point: its leading term decides that."""
        if self._name not in condition.term.free:
            # Continuity in the parameters does not pass through a limit.
            self.conditions.append(replace(condition, role=Role.VALID) if condition.role is Role.GENERIC else condition)
        elif condition.role is not Role.GIVEN:
            order, leading = self._leading(condition.term)
            if condition.relation == "==":
                raise NoClosedForm("a limit of something that exists only where an equation holds")
            if condition.relation != "!=" and order % 2:
                raise NoClosedForm("a limit of something that exists on one side only")
            relation = "!=" if condition.relation == "!=" else ">"
            self.conditions.append(Condition(leading, relation, Role.VALID, condition.over))

    def limit(self, item: Term) -> Term:
        if self._name not in item.free:
            return item
        mark = len(self.conditions)
        try:
            top, bottom = self._fraction(item)
            order, below = self._vanishing(bottom)
            for _ in range(order):
                if not self._vanishes(self._at(top)):
                    raise NoClosedForm("this limit, which may be infinite")
                top = diff(top, self._name)
            result = self._at(top) / below
            self.conditions.append(Condition(below, "!=", Role.VALID))
            return _shortened(result)
        except _Singular:  # such as exp(log(1 + h)/h): pass the limit through the outer, continuous operation
            if is_rough(item):
                raise NoClosedForm("a limit at a kink of a matrix function") from None
            del self.conditions[mark:]
            result = rebuild(item, map(self.limit, item.args))
            self.conditions += continuity([result], Role.VALID)
            return _shortened(result)

    def _vanishes(self, item: Term) -> bool:
        return bool(self._ask(Goal((item,), "==")))

    def _at(self, item: Term) -> Term:
        return substitute(item, self._variable, self._point)

    def _leading(self, item: Term) -> tuple[int, Term]:
        """The order at the point, and a term with the sign of the leading coefficient."""
        try:
            (m, top), (n, bottom) = map(self._vanishing, self._fraction(item))
        except _Singular:
            return 0, self.limit(item)
        return m - n, _shortened(top * bottom)

    def _vanishing(self, item: Term) -> tuple[int, Term]:
        """The first derivative that is not zero at the point, and its value there."""
        for order in range(_HIGHEST_ORDER):
            if not self._vanishes(value := self._at(item)):
                return order, _shortened(value)
            item = diff(item, self._name)
        raise NoClosedForm("this limit")

    def _fraction(self, root: Term) -> tuple[Term, Term]:
        """A numerator and a denominator that are both smooth at the point."""
        parts: dict[Term, tuple[Term, Term]] = {}
        for item in postorder([root], lambda t: self._name not in t.free or not is_rational_operation(t)):
            pairs = [parts.get(arg) or self._smooth(arg) for arg in item.args]
            top, bottom = pairs[0]
            if item.op == "pow":
                top, bottom = (
                    power(part, abs(int(item.exponent))) for part in (pairs[0] if item.exponent > 0 else pairs[0][::-1])
                )
            for other_top, other_bottom in pairs[1:]:
                if item.op == "add" and other_bottom is bottom:
                    top = top + other_top
                else:
                    top = top * other_bottom + other_top * bottom if item.op == "add" else mul(top, other_top)
                    bottom = mul(bottom, other_bottom)
            parts[item] = top, bottom
        return parts.get(root) or self._smooth(root)

    def _smooth(self, atom: Term) -> tuple[Term, Term]:
        for kink in map(self._at, matrix_kinks([atom], [self._name])):
            if self._vanishes(kink):
                raise NoClosedForm("a limit at a kink of a matrix function")
            self.conditions.append(Condition(kink, "!=", Role.VALID))
        for condition in (*continuity([atom]), *(Condition(u, "!=") for u in kink_arguments([atom], [self._name]))):
            if self._name in condition.term.free:
                if self._vanishes(value := self._at(condition.term)):
                    raise _Singular
                self.conditions.append(Condition(value, "!=" if condition.relation == "!=" else ">", Role.VALID))
        return atom, ONE


class _Singular(Exception):
    """A function is not smooth at the point."""
