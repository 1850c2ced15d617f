"""Two-sided limits at a finite point, by l'Hôpital's rule with the zero test."""

from __future__ import annotations

from dataclasses import replace

from ..algebra.simplify import simplified
from ..core.conditions import Closed, Condition, Role, continuity, distinct
from ..core.derivatives import diff
from ..core.kinks import kink_arguments
from ..core.terms import ONE, NoClosedForm, Term, each, mul, postorder, power, rebuild, substitute
from ..kernel.ring import TooLarge, Undefined
from ..tactics.prove import vanishes

_HIGHEST_ORDER = 10


def limit(body: Closed, variable: Term, point: Term) -> Closed:
    """The limit of each entry. The body must exist on both sides of the point, though not at it."""
    finder = _Finder(variable, point)
    try:
        for condition in body.conditions:
            finder.keep_nearby(condition)
        value = each(finder.limit, body.value)
    except (TooLarge, Undefined):
        raise NoClosedForm("this limit") from None
    return Closed(value, distinct(finder.conditions))


class _Finder:
    def __init__(self, variable: Term, point: Term) -> None:
        self._variable, self._point, self._name = variable, point, variable.data
        self.conditions: list[Condition] = []

    def keep_nearby(self, condition: Condition) -> None:
        """Ask that a condition hold near the point: its leading term decides that."""
        if self._name not in condition.term.free:
            # Continuity in the parameters does not pass through a limit.
            self.conditions.append(replace(condition, role=Role.VALID) if condition.role is Role.GENERIC else condition)
        elif condition.role is not Role.GIVEN:
            order, leading = self._leading(condition.term)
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
                if not vanishes(self._at(top)):
                    raise NoClosedForm("this limit, which may be infinite")
                top = diff(top, self._name)
            result = self._at(top) / below
            self.conditions.append(Condition(below, "!=", Role.VALID))
            return simplified(result)
        except _Singular:  # such as exp(log(1 + h)/h): pass the limit through the outer, continuous operation
            del self.conditions[mark:]
            result = rebuild(item, map(self.limit, item.args))
            self.conditions += continuity([result], Role.VALID)
            return simplified(result)

    def _at(self, item: Term) -> Term:
        return substitute(item, self._variable, self._point)

    def _leading(self, item: Term) -> tuple[int, Term]:
        """The order at the point, and a term with the sign of the leading coefficient."""
        try:
            (m, top), (n, bottom) = map(self._vanishing, self._fraction(item))
        except _Singular:
            return 0, self.limit(item)
        return m - n, simplified(top * bottom)

    def _vanishing(self, item: Term) -> tuple[int, Term]:
        """The first derivative that is not zero at the point, and its value there."""
        for order in range(_HIGHEST_ORDER):
            if not vanishes(value := self._at(item)):
                return order, simplified(value)
            item = diff(item, self._name)
        raise NoClosedForm("this limit")

    def _fraction(self, root: Term) -> tuple[Term, Term]:
        """A numerator and a denominator that are both smooth at the point."""
        parts: dict[Term, tuple[Term, Term]] = {}
        for item in postorder([root], lambda t: self._name not in t.free or not _rational(t)):
            pairs = [parts.get(arg) or self._smooth(arg) for arg in item.args]
            top, bottom = pairs[0]
            if item.op == "pow":
                top, bottom = (power(part, abs(item.data)) for part in (pairs[0] if item.data > 0 else pairs[0][::-1]))
            for other_top, other_bottom in pairs[1:]:
                if item.op == "add" and other_bottom is bottom:
                    top = top + other_top
                else:
                    top = top * other_bottom + other_top * bottom if item.op == "add" else mul(top, other_top)
                    bottom = mul(bottom, other_bottom)
            parts[item] = top, bottom
        return parts.get(root) or self._smooth(root)

    def _smooth(self, atom: Term) -> tuple[Term, Term]:
        for condition in (*continuity([atom]), *(Condition(u, "!=") for u in kink_arguments([atom], [self._name]))):
            if self._name in condition.term.free:
                if vanishes(value := self._at(condition.term)):
                    raise _Singular
                self.conditions.append(Condition(value, "!=" if condition.relation == "!=" else ">", Role.VALID))
        return atom, ONE


class _Singular(Exception):
    """A function is not smooth at the point."""


def _rational(item: Term) -> bool:
    return item.op in ("add", "mul") or (item.op == "pow" and item.data.denominator == 1)
