"""The domain of a claim: what must be drawn, between which bounds, and what a proof may assume."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import fmpq

from ...symbolic.core import balls
from ...symbolic.core.conditions import Condition, Role, distinct
from ...symbolic.core.derivatives import diff
from ...symbolic.core.terms import PRINTABLE_BITS, ZERO, Substitution, Term, height, substitute, symbol, term
from ...symbolic.kernel.rings.ring import TooLarge, Undefined
from ...symbolic.tactics.prove import vanishes
from ..model.findings import Case, Weights
from ..model.operations import Method, Origin
from ..model.suite import FUNCTION, Statement
from ..model.tree import NUMBER, Node, data_in, walk
from ..proofs import hypotheses
from ..proofs.comparison import entry_gaps
from ..proofs.domain import Domain
from ..words.exact import ExactRoute
from .equalities.equations import coefficients
from .equalities.linear import NoPoint, Point
from .equalities.members import BallMember, MatrixMember
from .equalities.projection import Projection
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
            self.stand_ins[function.name], drawn = stand_in(replace(function, range=values), integrated)
            ranges.update(drawn)
        self.variables = {str(variable): variable for variable in ranges}  # by the labels that terms hold
        self.ranges = {str(variable): own for variable, own in ranges.items()}
        self.coefficients = {own for own in ranges if own.origin is Origin.COEFFICIENT}
        route = ExactRoute(stand_ins=self.stand_ins)
        concrete, self.unsolved = self.conditions_on(route, ranges)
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
        self.conditions = self._with_identities(concrete, route) if self.functions else concrete
        """Of the domain, with the stand-ins in place of unspecified functions."""
        self.equations = [c.term for c in distinct(self.conditions) if c.relation == "==" and not c.over]
        others = [c for c in self.conditions if c.relation != "==" or c.over]
        self._inside = balls.Conditions(others)
        members = [own for own in self.members if own.base is None]
        self._matrices = [MatrixMember(own) for own in members if own.name in MatrixMember.NAMES]
        self._balls = [BallMember(own) for own in members if own.name == "Poincare"]
        # A matrix is checked against its set as a whole, which is far quicker than entry by entry.
        whole = {r for own in members if own.name in MatrixMember.NAMES for r in own.relations}
        equal = [r for r in whole - self.bulky if r.relation == "=="]
        checked = {gap for r in equal for gap in entry_gaps(r, route.closed(r.left), route.closed(r.right))[0]}
        self._unchecked = [item for item in self.equations if item not in checked]
        self._residuals = balls.Enclosure(self._unchecked)
        made = {name for own in self._matrices for name in own.names}
        self._bounds = self._solved_bounds([c for c in others if len(c.term.free) == 1 or not c.term.free <= made])
        self._fixed: dict[str, Interval] = {}
        self.is_projected = bool(self.equations or self._matrices or self._balls)
        """Whether `projected` may move a point."""

    def _with_identities(self, conditions: list[Condition], route: ExactRoute) -> list[Condition]:
        """A stand-in must obey an equation in its own variables for all their values, since derivatives look nearby."""
        found = [c for c in conditions if c.relation != "==" or c.term.free.isdisjoint(self.coefficients)]
        for own in self.statement.assumptions:
            if own.relation == "==" and own not in self.unsolved and data_in(walk([own.left, own.right]), FUNCTION):
                names = {str(name) for function in hypotheses.quantified(own) for name in function.variables}
                for gap in entry_gaps(own, route.closed(own.left), route.closed(own.right))[0]:
                    try:
                        found += [Condition(part, "==", Role.GIVEN) for part in coefficients(gap, names)]
                    except (TooLarge, Undefined):
                        self.unsolved.append(own)
                        break
        return found

    @functools.cached_property
    def projection(self) -> Projection | None:
        terms = [item for item in self.equations if item.free]
        signed = (name for name, own in self._bounds.items() if own and not any(line.free for line, _ in own))
        cones = {name: [name] for name in signed if self.interval(name, {}).low == 0}
        cones |= {name: own.names for own in self._matrices if own.is_cone for name in own.names}
        return Projection(terms, self.variables, cones, self._in_sets) if terms else None

    def _in_sets(self, point: Point, deficiency: int = 0) -> Point:
        members: list[MatrixMember | BallMember] = [*self._matrices, *self._balls]
        return functools.reduce(lambda found, own: own.moved(found, deficiency), members, point)

    def projected(self, case: Case, choice: int = 0) -> Case:
        """The case moved into its named sets and onto the equalities, if a way is found. It may lie outside the domain.

        The choice picks among the ways, which lead to different components, and to lower ranks unless it is generic.
        """
        with contextlib.suppress(NoPoint):
            if self.is_projected:
                point, generic = self._in_sets(point_of(case), 0 if case.generic else choice), case.generic
                if self.projection and not self._solves(point):
                    point, typical = self.projection(point, choice)
                    generic &= typical
                return Case(values_of(point), case.weights, generic, (case.values, choice))
        return case

    def _solves(self, point: Point) -> bool:
        """Whether the equalities hold exactly, if each matrix is in its set. Where balls cannot tell, algebra is tried."""
        signs = [*map(balls.sign, self._residuals(point))]
        if any(signs) or None not in signs:
            return not any(signs)
        put = Substitution({name: term(value) for name, value in values_of(point).items()})
        return all(vanishes(put(item)) for item, sign in zip(self._unchecked, signs, strict=True) if sign is None)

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
        if unmet and (unmet[1] is not None or self._inside.unmet(case.values, _FINE_PRECISION)):
            return False
        point = point_of(case) if self.is_projected else {}
        return all(own.contains(point) for own in self._matrices) and self._solves(point)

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

    def build(self, choose: Choose, weights: Weights, generic: bool, choice: int = 0) -> Case:
        """A case from one value for each symbol, projected as the choice says. It may lie outside the domain."""
        values: dict[str, Fraction] = {}
        for name in self.ranges:
            values[name] = choose(name, self.interval(name, values), values)
        return self.projected(Case(values, weights, generic), choice)


def point_of(case: Case) -> Point:
    return {name: fmpq(*value.as_integer_ratio()) for name, value in case.values.items()}


def values_of(point: Mapping[str, fmpq]) -> dict[str, Fraction]:
    return {name: Fraction(int(value.p), int(value.q)) for name, value in point.items()}
