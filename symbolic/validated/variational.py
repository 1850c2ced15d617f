"""A system of differential equations together with the equations for its derivatives by the arguments."""

from __future__ import annotations

import functools
import itertools

from ..core import balls
from ..core.derivatives import diff, directional
from ..core.flows import TIME, System, switches, unknown
from ..core.integrals import parameter
from ..core.terms import ONE, ZERO, Substitution, Term, postorder, symbol
from .series import Series, Unenclosed

Orders = tuple[int, ...]
Variable = tuple[int, Orders]  # a component of the state, and how often it is differentiated by each argument
_MOST_VARIABLES = 160
UNIT_TIME, START, SPAN = symbol("#share"), symbol("#start"), symbol("#span")


def _lower(orders: Orders) -> list[Orders]:
    """All orders that are no higher in any argument. Each comes after those below it."""
    return list(itertools.product(*(range(n + 1) for n in orders)))


def _shifted(orders: Orders, position: int, by: int) -> Orders:
    return (*orders[:position], orders[position] + by, *orders[position + 1 :])


class Equations:
    """The system with its variational equations, in a time that is rescaled to run from 0 to 1."""

    def __init__(self, system: System, wanted: frozenset[Orders]) -> None:
        self.size = size = len(system.rates)
        self._orders = sorted({own for orders in wanted for own in _lower(orders)})
        self.variables = [(k, orders) for orders in self._orders for k in range(size)]
        if len(self.variables) > _MOST_VARIABLES:
            raise Unenclosed
        self.names = [self._symbol(*own).name for own in self.variables]
        timed = Substitution({TIME.name: START + SPAN * UNIT_TIME})
        self._rates = {self._orders[0]: [SPAN * timed(rate) for rate in system.rates]}
        for orders in self._orders[1:]:
            position, before = self._last_step(orders)
            self._rates[orders] = directional(self._rates[before], self._changes(position))
        rates = [self._rates[orders][k] for k, orders in self.variables]
        self.moving = {UNIT_TIME.name, *self.names}
        self.series = Series(rates, self.moving)
        self.switches = [u for u in switches(self._rates[self._orders[0]]) if not u.free.isdisjoint(self.moving)]
        self.signs = balls.Enclosure(self.switches)
        self.relations = [relation for _, relation in system.conditions]
        self.conditions = balls.Enclosure(timed(item) for item, _ in system.conditions)
        self.jacobian = balls.Enclosure(diff(rate, name) for rate in rates for name in self.names)
        self.crossing = functools.cache(self._crossing)

    @staticmethod
    def _symbol(component: int, orders: Orders) -> Term:
        return symbol(f"#y.{component}.{orders}") if any(orders) else unknown(component)

    @staticmethod
    def _last_step(orders: Orders) -> tuple[int, Orders]:
        position = next(k for k, n in enumerate(orders) if n)
        return position, _shifted(orders, position, -1)

    def _changes(self, position: int) -> dict[str, Term]:
        """The derivative of each symbol by one argument."""
        found = {self._symbol(k, own).name: self._symbol(k, _shifted(own, position, 1)) for k, own in self.variables}
        return found | ({parameter(position - self.size).name: ONE} if position >= self.size else {})

    def _crossing(self, u: Term) -> tuple[Series, list[int | None], bool]:
        """What crossing u = 0 does to the derivatives.

        If a variable's rate jumps there, and the crossing moves with an argument, the variable's derivative by that
        argument jumps too (the saltation). The series is for the speed of u, and then its derivative for each variable.
        The list has the variable whose rate makes each one jump. A jump that is differentiated again is not known.
        """
        rates = {self._symbol(k, orders).name: self._rates[orders][k] for k, orders in self.variables}
        shifts, sources, jumping = [], list[int | None](), set()
        for k, orders in self.variables:
            position, before = self._last_step(orders) if any(orders) else (None, orders)
            shift = ZERO if position is None else directional([u], self._changes(position))[0]
            jumps = any(t.op in ("sign", "step") and t.args[0] is u for t in postorder([self._rates[before][k]]))
            shifts.append(shift)
            sources.append(self.variables.index((k, before)) if jumps and shift is not ZERO else None)
            jumping |= {orders} if sources[-1] is not None else set()
        known = all(jumping.isdisjoint(_lower(orders)[:-1]) for orders in self._orders)
        return Series([*directional([u], {**rates, UNIT_TIME.name: ONE}), *shifts], self.moving), sources, known
