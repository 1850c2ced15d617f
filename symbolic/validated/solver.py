"""A validated Taylor solver, which carries the derivatives by the initial values and the parameters.

A step takes a Taylor polynomial p through the middle of the state's ball, and bounds its defect p′ − f(p) on the whole
step by Taylor's theorem. Gronwall's inequality turns the defect into an error, in a tube around p on which the field
is smooth. So no pulse can be stepped over. A kink or a jump is closed in on, and crossed by one tiny step.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flint import arb, arb_mat, arb_poly, ctx, fmpq

from ..core import balls
from ..core.derivatives import diff, directional
from ..core.flows import TIME, System, switches, unknown
from ..core.functions import Ball
from ..core.integrals import parameter
from ..core.terms import ONE, ZERO, Substitution, Term, postorder, symbol
from .series import Series, Unenclosed

Orders = tuple[int, ...]
Variable = tuple[int, Orders]  # a component of the state, and how often it is differentiated by each argument
MOST_VARIABLES, _OVERHEAD = 160, 20
_LONGEST_CROSSING = fmpq(1, 2**16)
_SHARE, _START, _SPAN = symbol("#share"), symbol("#start"), symbol("#span")


@dataclass
class Budget:
    """The operations on series that are `left`, for any number of solves."""

    left: int


def solve(
    system: System, wanted: frozenset[Orders], args: Sequence[Ball], bits: int, budget: Budget
) -> dict[Variable, Ball]:
    """The state at the end and its `wanted` derivatives, each step to so many bits. `args` are those of a flow's term.

    A result also shows that the trajectory exists. It raises Unenclosed if there is none within the budget.
    """
    equations = _equations(system, wanted)
    with ctx.workprec(2 * bits + 40):
        if not all(arb(value).is_finite() for value in args):
            raise Unenclosed
        return dict(zip(equations.variables, _Solve(equations, [*map(arb, args)], bits, budget).run(), strict=True))


def _lower(orders: Orders) -> list[Orders]:
    """All that are no higher in any argument. Each comes after those below it."""
    return list(itertools.product(*(range(n + 1) for n in orders)))


def _shifted(orders: Orders, position: int, by: int) -> Orders:
    return (*orders[:position], orders[position] + by, *orders[position + 1 :])


class _Equations:
    """The system with its variational equations, in the share of the time that has passed."""

    def __init__(self, system: System, wanted: frozenset[Orders]) -> None:
        self.size = size = len(system.rates)
        self._orders = sorted({own for orders in wanted for own in _lower(orders)})
        self.variables = [(k, orders) for orders in self._orders for k in range(size)]
        if len(self.variables) > MOST_VARIABLES:
            raise Unenclosed
        self.names = [self._symbol(*own).name for own in self.variables]
        timed = Substitution({TIME.name: _START + _SPAN * _SHARE})
        self._rates = {self._orders[0]: [_SPAN * timed(rate) for rate in system.rates]}
        for orders in self._orders[1:]:
            position, before = self._last_step(orders)
            self._rates[orders] = directional(self._rates[before], self._changes(position))
        rates = [self._rates[orders][k] for k, orders in self.variables]
        self.moving = {_SHARE.name, *self.names}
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
        return Series([*directional([u], {**rates, _SHARE.name: ONE}), *shifts], self.moving), sources, known


_equations = functools.lru_cache(16)(_Equations)


def _up_to(width: Ball) -> Ball:
    return arb(0).union(arb(width))


def _around(value: Ball, radius: Ball) -> Ball:
    return value + arb(0, radius.abs_upper())


class _Solve:
    def __init__(self, equations: _Equations, args: Sequence[Ball], bits: int, budget: Budget) -> None:
        start, end, *values = args
        self._own, self._degree, self._tolerance = equations, bits // 3, arb(2) ** -bits
        self._budget = budget
        self._shortest = fmpq(1, 2**bits)
        self._point = {_START.name: start, _SPAN.name: end - start}
        self._point |= {parameter(k).name: value for k, value in enumerate(values[equations.size :])}
        self._constants = equations.series.constants(self._point)
        self._share, self._step = fmpq(0), fmpq(1)
        self._state = [
            arb(int(sum(orders) == orders[k] == 1)) if any(orders) else values[k] for k, orders in equations.variables
        ]
        self._growth = arb_mat([[int(i == j) for j in range(len(self._state))] for i in range(len(self._state))])

    def run(self) -> list[Ball]:
        while self._budget.left > 0 and (self._advance() or self._cross()):
            if self._share == 1:
                return self._state
        raise Unenclosed

    def _rates(
        self, share: Ball, curves: Sequence[Sequence[Ball]], length: int, sides: Mapping[Term, int] | None = None
    ) -> list[list[Ball]]:
        self._budget.left -= len(self._own.series) + _OVERHEAD
        return self._own.series(self._constants, self._curves(share, curves), length, sides)

    def _curves(self, share: Ball, curves: Sequence[Sequence[Ball]]) -> dict[str, Sequence[Ball]]:
        return {_SHARE.name: [arb(share), arb(1)], **dict(zip(self._own.names, curves, strict=True))}

    def _place(self, share: Ball, box: Sequence[Ball]) -> dict[str, Ball]:
        return {**self._point, _SHARE.name: arb(share), **dict(zip(self._own.names, box, strict=True))}

    def _signs(self, share: Ball, box: Sequence[Ball]) -> dict[Term, int | None]:
        values = self._own.signs(self._place(share, box), ctx.prec)
        return dict(zip(self._own.switches, map(balls.sign, values), strict=True))

    def _exists(self, share: Ball, box: Sequence[Ball]) -> bool:
        values = self._own.conditions(self._place(share, box), ctx.prec)
        return all(map(balls.satisfies, values, self._own.relations))

    def _is_smooth(self, share: Ball, box: Sequence[Ball]) -> bool:
        return all(self._signs(share, box).values()) and self._exists(share, box)

    def _advance(self) -> bool:
        """Take a step on which the field is smooth, as long a one as the tolerance allows."""
        try:
            curves, defects = self._polynomials()
        except Unenclosed:
            return False
        step, degree = min(2 * self._step, 1 - self._share), self._degree
        for curve in curves:
            while abs(curve[-1]) * arb(step) ** degree > self._tolerance * (1 + abs(curve[0])):
                step /= 2
        polynomials = [*map(arb_poly, curves)]
        step = self._before_switches(step, polynomials) if self._own.switches else step
        while self._budget.left > 0 and step >= min(self._shortest, 1 - self._share):
            try:
                self._state = self._after(step, polynomials, defects)
            except Unenclosed:
                step /= 2
            else:
                self._share, self._step = self._share + step, step
                return True
        return False

    def _before_switches(self, step: fmpq, curves: Sequence[arb_poly]) -> fmpq:
        """The step, or by bisection nearly the longest one that reaches no switch."""

        def is_clear(length: fmpq) -> bool:
            return all(self._signs(self._share + _up_to(length), [own(_up_to(length)) for own in curves]).values())

        if is_clear(step):
            return step
        while step >= self._shortest and not is_clear(step := step / 2):
            pass
        for part in [step / 2**k for k in range(1, 9)]:
            step += part if is_clear(step + part) else 0
        return step

    def _polynomials(self) -> tuple[list[list[Ball]], list[arb_poly]]:
        """By Picard's iteration, with exact coefficients; and the leading terms of their defects."""
        curves = [[value.mid()] for value in self._state]
        for length in range(1, self._degree + 1):
            rates = self._rates(self._share, curves, length)
            for curve, rate in zip(curves, rates, strict=True):
                curve.append((rate[-1] / length).mid())
        pairs = zip(curves, rates, strict=True)
        return curves, [arb_poly(curve).derivative() - arb_poly(rate) for curve, rate in pairs]

    def _after(self, step: fmpq, curves: Sequence[arb_poly], defects: Sequence[arb_poly]) -> list[Ball]:
        during, length = _up_to(step), self._degree + 1
        share, moved = self._share + during, [curve(arb_poly([during, 1])) for curve in curves]
        if not self._is_smooth(share, [curve[0] for curve in moved]):
            raise Unenclosed
        errors = []
        rates = self._rates(share, [curve.coeffs() for curve in moved], length)
        for value, rate, defect in zip(self._state, rates, defects, strict=True):
            remainder = rate[-1].abs_upper() * arb(step) ** length
            if not remainder <= 16 * self._tolerance * (1 + value.abs_upper()):
                raise Unenclosed
            errors.append([value.rad() + remainder + step * defect(during).abs_upper() + self._tolerance**2])
        for _ in range(3):  # until the errors stay inside the tube on which their growth was bounded
            tube = [4 * radius.abs_upper() for radius in (self._growth * arb_mat(errors)).entries()]
            box = [_around(curve[0], radius) for curve, radius in zip(moved, tube, strict=True)]
            if not self._is_smooth(share, box):
                break
            growth = self._gronwall(step, self._place(share, box))
            bounds = (growth * arb_mat(errors)).entries()
            self._growth = growth
            if all(bound < radius for bound, radius in zip(bounds, tube, strict=True)):
                return [_around(curve(arb(step)), bound) for curve, bound in zip(curves, bounds, strict=True)]
        self._growth = self._growth**0
        raise Unenclosed

    def _gronwall(self, step: fmpq, place: Mapping[str, Ball]) -> arb_mat:
        """exp(hM), for a matrix M ≥ 0 that bounds the Jacobian: its diagonal from above, and the rest in size."""
        count, slopes = len(self._state), [*map(arb, self._own.jacobian(place, ctx.prec))]
        bounds = [s.abs_upper() if k % (count + 1) else s.upper().max(arb(0)) for k, s in enumerate(slopes)]
        # A longer step would lose more to the bound's own width than it gains.
        if not all(s.is_finite() for s in slopes) or any(s.rad() * step > 1 for s in slopes[:: count + 1]):
            raise Unenclosed
        return (arb_mat(count, count, bounds) * arb(step)).exp()

    def _cross(self) -> bool:
        """Take the shortest step that leaves the kinks and jumps at hand well behind."""
        step = self._shortest
        while self._own.switches and step <= _LONGEST_CROSSING:
            step = min(step, 1 - self._share)
            try:
                state = self._across(step)
                room = [_around(value, 64 * value.rad()) for value in state]
                if self._share + step == 1 or self._is_smooth(self._share + step, room):
                    self._state, self._share, self._step = state, self._share + step, fmpq(1)
                    return True
            except Unenclosed:
                if self._share + step == 1:
                    break
            step *= 4
        return False

    def _across(self, step: fmpq) -> list[Ball]:
        """The state after a step, from a box that the step cannot leave and the values of the rates on it."""
        share, box = self._share + _up_to(step), self._state
        for _ in range(6):
            rates = [rate for (rate,) in self._rates(share, [[value] for value in box], 1)]
            changes, jumps = self._changes(step, share, box, rates)
            reach = [y + _up_to(step) * f + _up_to(1) * j for y, f, j in zip(self._state, rates, jumps, strict=True)]
            if all(outer.contains_interior(inner) for outer, inner in zip(box, reach, strict=True)):
                after = [y + change + jump for y, change, jump in zip(self._state, changes, jumps, strict=True)]
                signs = self._signs(self._share + step, after)
                has_passed = all(signs.values()) and signs != self._signs(self._share, self._state)
                if self._exists(share, box) and (has_passed or all(jump == 0 for jump in jumps)):
                    return after
                break
            box = [_around(value, value.rad() + self._tolerance**2) for value in reach]
        raise Unenclosed

    def _changes(
        self, step: fmpq, share: Ball, box: Sequence[Ball], rates: Sequence[Ball]
    ) -> tuple[list[Ball], list[Ball]]:
        """The integrals of the rates over the step, and the jumps that the derivatives take if it crosses a switch."""
        own, curves = self._own, [[value] for value in box]
        near = [u for u, sign in self._signs(share, box).items() if not sign]
        changes, jumps = [step * rate for rate in rates], [arb(0)] * len(rates)
        if len(near) == 1:
            (u,), start = near, self._signs(self._share, self._state)[near[0]]
            series, sources, known = own.crossing(u)
            constants, place = series.constants(self._point), self._curves(share, curves)
            speed = arb.union(*(series(constants, place, 1, {u: side})[0][0] for side in (1, -1)))
            if start and balls.sign(speed) == start:  # it moves away from the switch
                return changes, jumps
            if start and known and balls.sign(speed) == -start:
                before, after = ([f for (f,) in self._rates(share, curves, 1, {u: side})] for side in (start, -start))
                distance = own.signs(self._place(self._share, self._state), ctx.prec)[own.switches.index(u)]
                early = _up_to((abs(arb(distance)) / speed.abs_lower()).upper())
                arriving = self._curves(
                    share, [[y + _up_to(step) * f] for y, f in zip(self._state, before, strict=True)]
                )
                arrival, *shifts = (value for (value,) in series(constants, arriving, 1, {u: start}))
                changes = [early * (a - b) + step * b for a, b in zip(before, after, strict=True)]
                return changes, [
                    arb(0) if k is None else (after[k] - before[k]) * shift / arrival
                    for k, shift in zip(sources, shifts, strict=True)
                ]
        if any(source is not None for u in near for source in own.crossing(u)[1]):
            raise Unenclosed
        return changes, jumps
