"""Solutions of differential equations as terms.

The arguments of such a term are the start, the end, the state at the start, and the parameters: the largest parts of
the rates that hold neither the state nor the time. So it is substituted into like any other function.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .expansion import text
from .functions import ELEMENTARY
from .integrals import parameter
from .matrix_functions import applied
from .terms import Array, Substitution, Term, array, is_root, node, postorder, replaced, symbol

FLOWS = ("flow", "lasts")
"""The operations with a `Solution`. The second is 1 where the whole trajectory exists, and −1 where it does not."""
TIME = symbol("#t")


def unknown(position: int) -> Term:
    return symbol(f"#y.{position}")


@dataclass(frozen=True, repr=False)
class System:
    """y′ = rates, for as long as each term in `conditions` stands in its relation to zero.

    All are terms in TIME, the unknowns and the parameters.
    """

    rates: tuple[Term, ...]
    conditions: tuple[tuple[Term, str], ...]

    def __repr__(self) -> str:
        return f"<{[*map(text, self.rates)]} {[(text(item), relation) for item, relation in self.conditions]}>"

    @property
    def terms(self) -> list[Term]:
        return [*self.rates, *(item for item, _ in self.conditions)]

    @functools.cached_property
    def switches(self) -> list[Term]:
        """The terms at whose zeros the rates may have a kink or a jump."""
        return switches(self.rates)

    def at(self, time: Term, values: Sequence[Term]) -> Substitution:
        """Puts in a time, and the state and the parameters in `values`."""
        names = [*map(unknown, range(len(self.rates))), *map(parameter, range(len(values) - len(self.rates)))]
        return Substitution({TIME.name: time, **{own.name: value for own, value in zip(names, values, strict=True)}})

    def flow(self, args: Sequence[Term], by: int | None = None) -> list[Term]:
        """The state at the end, or its derivative by the initial value or the parameter at this position."""
        orders = tuple(int(k == by) for k in range(len(args) - 2))
        return [node("flow", (*args,), Solution(self, k, orders)) for k in range(len(self.rates))]

    def jacobian(self, args: Sequence[Term]) -> Array:
        return array([self.flow(args, k) for k in range(len(self.rates))]).T

    def volume(self, args: Sequence[Term]) -> Term:
        """The determinant of the Jacobian."""
        return applied("det", self.jacobian(args)).item()

    def lasts(self, args: Sequence[Term]) -> Term:
        return node("lasts", (*args,), Solution(self, 0, (0,) * (len(args) - 2)))


class Solution(NamedTuple):
    """One component of the state. `orders` counts its derivatives by each initial value and each parameter."""

    system: System
    component: int
    orders: tuple[int, ...]


def switches(roots: Iterable[Term]) -> list[Term]:
    """The arguments of the signs, and what is zero at the kinks. Inner ones come first."""
    found = []
    for item in postorder(roots, lambda t: not t.free):
        if is_root(item) or item.op == "sign":
            found.append(item.args[0])
        elif item.op in ELEMENTARY and (kink := ELEMENTARY[item.op].kink):
            found.append(kink(item.args[0]))
    return list(dict.fromkeys(found))


def posed(
    unknowns: Sequence[Term], time: Term, rates: Sequence[Term], conditions: Sequence[tuple[Term, str]]
) -> tuple[System, list[Term]]:
    """The system for these rates, in which `unknowns` and `time` are symbols, and the values of its parameters."""
    parts = {time: TIME, **{own: unknown(k) for k, own in enumerate(unknowns)}}
    moving, roots = {own.name for own in parts}, [*rates, *(item for item, _ in conditions)]
    outer = postorder(roots, lambda t: t.free.isdisjoint(moving))
    inner = dict.fromkeys([*(arg for item in outer for arg in item.args), *roots])
    values = [item for item in inner if item.free.isdisjoint(moving) and item.op != "number"]
    parts |= {value: parameter(k) for k, value in enumerate(values)}
    system = System(
        tuple(replaced(rate, parts) for rate in rates), tuple((replaced(item, parts), own) for item, own in conditions)
    )
    return system, values
