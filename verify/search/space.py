"""The domain of a claim: what must be drawn, between which bounds, and what a proof may assume."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from ...symbolic.core import balls
from ...symbolic.core.conditions import Condition
from ...symbolic.core.derivatives import diff
from ...symbolic.core.terms import PRINTABLE_BITS, ZERO, Term, height, substitute, symbol
from ..model.findings import Case, Weights
from ..model.operations import Method, Origin
from ..model.suite import FUNCTION, Statement
from ..model.tree import NUMBER, Node, data_in
from ..proofs import hypotheses
from ..proofs.domain import Domain
from ..words.exact import ExactRoute
from .stand_ins import stand_in

_FINE_PRECISION = 4000


@dataclass(frozen=True)
class Interval:
    """Rational bounds that lie inside the true ones."""

    low: Fraction | None = None
    high: Fraction | None = None
    closed: tuple[Fraction, ...] = ()

    def __contains__(self, value: Fraction) -> bool:
        between = (self.low is None or value > self.low) and (self.high is None or value < self.high)
        return between or value in self.closed


Choose = Callable[[str, Interval, Mapping[str, Fraction]], Fraction]  # from a name, its bounds and earlier values


class Space(Domain):
    """A domain from which points can be drawn. `ranges` has each symbol to draw, the coefficients of stand-ins included."""

    def __init__(self, statement: Statement) -> None:
        super().__init__(statement)
        self.sides = {"left": statement.relation.left, "right": statement.relation.right}
        ranges = dict(statement.ranges)
        loose = [
            own for own, at in self.function_uses.items() if not all(hypotheses.arguments(p, ExactRoute()) for p in at)
        ]
        self.stand_ins: dict[str, Node] = {}
        for function in self.functions:
            values = function.range
            for assumption in [*loose]:  # where a use has no closed form, a stand-in can obey only a range
                if narrower := hypotheses.as_range(assumption, function, values):
                    values = narrower
                    loose.remove(assumption)
            integrated = self.uses(Method.INTEGRAL, Method.FLOW)
            self.stand_ins[function.name], coefficients = stand_in(replace(function, range=values), integrated)
            ranges.update(coefficients)
        self.variables = {str(variable): variable for variable in ranges}  # by the labels that terms hold
        self.ranges = {str(variable): own for variable, own in ranges.items()}
        self.coefficients = {own for own in ranges if own.origin is Origin.COEFFICIENT}
        concrete, self.unsolved = self.conditions_on(ExactRoute(stand_ins=self.stand_ins), ranges)
        """The assumptions without a closed form, which the numeric route enforces."""
        loose += [own for own in self.unsolved if own in self.function_uses]
        self.unenforced = [
            f"the claim uses {self.function_uses[own][0].part.data_of(FUNCTION).name} at points without a closed form, "
            "where the assumptions on it could not be checked. Give the function a range, or write it out"
            for own in loose
        ] + [
            f"an assumption on {f.name} may be meant of one point or of all. "
            f"For all, write it for {f.name}({', '.join(f.variables)}). For one, use another symbol"
            for f in (hypotheses.ambiguous(statement) if self.functions else ())
        ]
        """Why no point can be a witness, if an assumption on a function is not enforced everywhere."""
        self.conditions = concrete
        """Of the domain, with the stand-ins in place of unspecified functions."""
        self._inside = balls.Conditions(concrete)
        self._bounds = self._solved_bounds(concrete)
        self._fixed: dict[str, Interval] = {}

    def _solved_bounds(self, conditions: list[Condition]) -> dict[str, list[tuple[balls.Enclosure, bool]]]:
        """Each condition that is linear in the last of its symbols to be drawn, as that symbol's slope and offset."""
        order = {name: k for k, name in enumerate(self.ranges)}
        bounds: dict[str, list[tuple[balls.Enclosure, bool]]] = {name: [] for name in order}
        for condition in conditions:
            if condition.term.free and not condition.over and condition.relation != "!=":
                name = max(condition.term.free, key=order.__getitem__)
                slope: Term = diff(condition.term, name)
                if name not in slope.free:
                    line = balls.Enclosure([slope, substitute(condition.term, symbol(name), ZERO)])
                    bounds[name].append((line, condition.relation == ">="))
        return bounds

    @functools.cached_property
    def landmarks(self) -> list[Fraction]:
        """The numbers that the claim mentions: it is likely to break near them."""
        return sorted({abs(value) for value in data_in(self.nodes, NUMBER) if value})

    def uses(self, *methods: Method) -> bool:
        return any(node.op.traits.method in methods for node in self.nodes)

    def contains(self, case: Case) -> bool:
        if any(height(value) > PRINTABLE_BITS for value in case.values.values()):
            return False
        unmet = self._inside.unmet(case.values)
        return unmet is None or (unmet[1] is None and self._inside.unmet(case.values, _FINE_PRECISION) is None)

    def interval(self, name: str, earlier: Mapping[str, Fraction]) -> Interval:
        """The symbol's bounds, given the values of those that are drawn before it."""
        if any(line.free for line, _ in self._bounds[name]):
            return self._interval(name, earlier)
        if name not in self._fixed:
            self._fixed[name] = self._interval(name, {})
        return self._fixed[name]

    def _interval(self, name: str, earlier: Mapping[str, Fraction]) -> Interval:
        lows: list[Fraction] = []
        highs: list[Fraction] = []
        ends = []
        for line, closed in self._bounds[name]:
            slope, offset = line(earlier)
            if side := balls.sign(slope):
                low, high = balls.rational_bounds(offset, slope)
                if low is not None and high is not None:
                    (lows if side > 0 else highs).append(-low if side > 0 else -high)
                    ends += [-low] if closed and low == high else []
        lowest, highest = max(lows, default=None), min(highs, default=None)
        return Interval(lowest, highest, tuple(end for end in ends if end in (lowest, highest)))

    def build(self, choose: Choose, weights: Weights, generic: bool) -> Case:
        """A case from one choice for each symbol. It may lie outside the domain."""
        values: dict[str, Fraction] = {}
        for name in self.ranges:
            values[name] = choose(name, self.interval(name, values), values)
        return Case(values, weights, generic)
