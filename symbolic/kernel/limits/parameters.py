"""What an expansion takes to hold of its parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...core.conditions import Condition, Role
from ...core.terms import PI, ZERO, NoClosedForm, Term, symbol, unused
from ..goals import Goal, follows, has_no_sign
from ..rings.tower import Tower
from ..theorem import Ask, Problem, rule
from .series import Monomial, growth, sign_of_number


@dataclass(frozen=True)
class Sign(Problem[int]):
    """A sign to assume for the term in the case that the facts describe. Either will do: it becomes a condition."""

    term: Term
    known: tuple[Condition, ...]


@rule(Sign)
def assumed_sign(problem: Sign, ask: Ask, positive: bool) -> int:
    """Either sign may be assumed."""
    return 1 if positive else -1


class OpenSign(Exception):
    """The expansion depends on the sign of the argument, which is a term."""


class Parameters:
    """Signs and zeros of an expansion's coefficients, and the `conditions` that are assumed on the way.

    `case` has the facts of the case at hand. The conditions are for all values in [0, 1] of the symbols in `over`.

    A remainder is uniform on a compact set of parameters where the conditions hold, so those symbols may depend on w.
    """

    def __init__(self, ask: Ask, case: Sequence[Condition], over: Iterable[str]) -> None:
        self._ask, self._case, self._over, self._tower = ask, tuple(case), [*over], Tower()
        self._reduced: dict[Term, Term] = {}
        self._signs: dict[Term, int | None] = {}
        self.angles: dict[tuple[tuple[Monomial, Term], ...], str] = {}
        self.conditions: list[Condition] = []

    def shortened(self, item: Term) -> Term:
        if not item.args:
            return item
        found = self._tower.factored(self._tower.normal([item])[0])
        return found if has_no_sign(found) else item

    def reduced(self, item: Term) -> Term:
        """A short form, which is 0 if the term is shown to be zero."""
        if item not in self._reduced:
            short = self.shortened(item)
            self._reduced[item] = ZERO if short.depth and self._ask(Goal((short,), "==")) else short
        return self._reduced[item]

    def need(self, conditions: Iterable[Condition]) -> None:
        for c in conditions:
            own = Condition(c.term, c.relation, Role.VALID, tuple(name for name in self._over if name in c.term.free))
            if not (own.trivial or own in self.conditions or (self._case and follows(self._ask, own, self._case))):
                self.conditions.append(own)

    def uniform(self, item: Term) -> Term:
        """The term, once checked not to vary over the compact set, as an exponent, a sign or what may jump must not."""
        if not item.free.isdisjoint(self._over):
            raise NoClosedForm("a limit that may not be uniform")
        return item

    def known_sign(self, item: Term) -> int | None:
        if (item := self.uniform(self.reduced(item))).op == "number":
            return sign_of_number(item)
        if item not in self._signs:
            shown = (side for side in (1, -1) * bool(self._case) if self._ask(Goal((side * item,), ">", self._case)))
            if (side := next(shown, None)) is None and (side := self._ask(Sign(item, self._case))):
                self.need([Condition(side * item, ">")])
            self._signs[item] = side
        return self._signs[item]

    def sign(self, item: Term) -> int:
        if (found := self.known_sign(item)) is None:
            raise OpenSign(self.reduced(item))
        return found

    def growth(self, m: Monomial) -> int:
        return growth(m, self.sign) or 0

    def angle(self, large: Mapping[Monomial, Term]) -> Term:
        """The sum of these terms, modulo 2π."""
        new = next(unused("s#turn", map(symbol, self._over))).name
        name = self.angles.setdefault(tuple((m, self.uniform(self.reduced(c))) for m, c in large.items()), new)
        self._over += [name] * (name not in self._over)
        return 2 * PI * symbol(name)
