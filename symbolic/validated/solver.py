"""A validated Taylor solver, which carries the derivatives by the initial values and the parameters.

A step takes a Taylor polynomial p through the middle of the state's ball, and bounds its defect p′ − f(p) on the whole
step by Taylor's theorem. Gronwall's inequality turns the defect into an error, in a tube around p on which the field
is smooth. So no pulse can be stepped over. A kink or a jump is closed in on, and crossed by one tiny step.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flint import arb, arb_mat, arb_poly, ctx, fmpq

from ..core import balls
from ..core.flows import System
from ..core.functions import Ball
from ..core.integrals import parameter
from ..core.terms import Term
from .series import Unenclosed
from .variational import SPAN, START, UNIT_TIME, Equations, Orders, Variable

_OVERHEAD, _LONGEST_CROSSING = 20, fmpq(1, 2**16)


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


_equations = functools.lru_cache(16)(Equations)


def _up_to(width: Ball) -> Ball:
    return arb(0).union(arb(width))


def _around(value: Ball, radius: Ball) -> Ball:
    return value + arb(0, radius.abs_upper())


class _Solve:
    def __init__(self, equations: Equations, args: Sequence[Ball], bits: int, budget: Budget) -> None:
        start, end, *values = args
        self._equations, self._degree, self._tolerance = equations, bits // 3, arb(2) ** -bits
        self._budget = budget
        self._shortest = fmpq(1, 2**bits)
        self._point = {START.name: start, SPAN.name: end - start}
        self._point |= {parameter(k).name: value for k, value in enumerate(values[equations.size :])}
        self._constants = equations.series.constants(self._point)
        self._time, self._step = fmpq(0), fmpq(1)
        self._state = [
            arb(int(sum(orders) == orders[k] == 1)) if any(orders) else values[k] for k, orders in equations.variables
        ]
        self._growth = arb_mat([[int(i == j) for j in range(len(self._state))] for i in range(len(self._state))])

    def run(self) -> list[Ball]:
        while self._budget.left > 0 and (self._advance() or self._cross()):
            if self._time == 1:
                return self._state
        raise Unenclosed

    def _rates(
        self, time: Ball, curves: Sequence[Sequence[Ball]], length: int, sides: Mapping[Term, int] | None = None
    ) -> list[list[Ball]]:
        self._budget.left -= len(self._equations.series) + _OVERHEAD
        return self._equations.series(self._constants, self._curves(time, curves), length, sides)

    def _curves(self, time: Ball, curves: Sequence[Sequence[Ball]]) -> dict[str, Sequence[Ball]]:
        return {UNIT_TIME.name: [arb(time), arb(1)], **dict(zip(self._equations.names, curves, strict=True))}

    def _place(self, time: Ball, box: Sequence[Ball]) -> dict[str, Ball]:
        return {**self._point, UNIT_TIME.name: arb(time), **dict(zip(self._equations.names, box, strict=True))}

    def _signs(self, time: Ball, box: Sequence[Ball]) -> dict[Term, int | None]:
        values = self._equations.signs(self._place(time, box), ctx.prec)
        return dict(zip(self._equations.switches, map(balls.sign, values), strict=True))

    def _exists(self, time: Ball, box: Sequence[Ball]) -> bool:
        values = self._equations.conditions(self._place(time, box), ctx.prec)
        return all(map(balls.satisfies, values, self._equations.relations))

    def _is_smooth(self, time: Ball, box: Sequence[Ball]) -> bool:
        return all(self._signs(time, box).values()) and self._exists(time, box)

    def _advance(self) -> bool:
        """Take a step on which the field is smooth, as long a one as the tolerance allows."""
        try:
            curves, defects = self._polynomials()
        except Unenclosed:
            return False
        step, degree = min(2 * self._step, 1 - self._time), self._degree
        for curve in curves:
            while abs(curve[-1]) * arb(step) ** degree > self._tolerance * (1 + abs(curve[0])):
                step /= 2
        polynomials = [*map(arb_poly, curves)]
        step = self._before_switches(step, polynomials) if self._equations.switches else step
        while self._budget.left > 0 and step >= min(self._shortest, 1 - self._time):
            try:
                self._state = self._after(step, polynomials, defects)
            except Unenclosed:
                step /= 2
            else:
                self._time, self._step = self._time + step, step
                return True
        return False

    def _before_switches(self, step: fmpq, curves: Sequence[arb_poly]) -> fmpq:
        """The step, or by bisection nearly the longest one that reaches no switch."""

        def is_clear(length: fmpq) -> bool:
            return all(self._signs(self._time + _up_to(length), [own(_up_to(length)) for own in curves]).values())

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
            rates = self._rates(self._time, curves, length)
            for curve, rate in zip(curves, rates, strict=True):
                curve.append((rate[-1] / length).mid())
        pairs = zip(curves, rates, strict=True)
        return curves, [arb_poly(curve).derivative() - arb_poly(rate) for curve, rate in pairs]

    def _after(self, step: fmpq, curves: Sequence[arb_poly], defects: Sequence[arb_poly]) -> list[Ball]:
        during, length = _up_to(step), self._degree + 1
        time, moved = self._time + during, [curve(arb_poly([during, 1])) for curve in curves]
        if not self._is_smooth(time, [curve[0] for curve in moved]):
            raise Unenclosed
        errors = []
        rates = self._rates(time, [curve.coeffs() for curve in moved], length)
        for value, rate, defect in zip(self._state, rates, defects, strict=True):
            remainder = rate[-1].abs_upper() * arb(step) ** length
            if not remainder <= 16 * self._tolerance * (1 + value.abs_upper()):
                raise Unenclosed
            errors.append([value.rad() + remainder + step * defect(during).abs_upper() + self._tolerance**2])
        for _ in range(3):  # until the errors stay inside the tube on which their growth was bounded
            tube = [4 * radius.abs_upper() for radius in (self._growth * arb_mat(errors)).entries()]
            box = [_around(curve[0], radius) for curve, radius in zip(moved, tube, strict=True)]
            if not self._is_smooth(time, box):
                break
            growth = self._gronwall(step, self._place(time, box))
            bounds = (growth * arb_mat(errors)).entries()
            self._growth = growth
            if all(bound < radius for bound, radius in zip(bounds, tube, strict=True)):
                return [_around(curve(arb(step)), bound) for curve, bound in zip(curves, bounds, strict=True)]
        self._growth = self._growth**0
        raise Unenclosed

    def _gronwall(self, step: fmpq, place: Mapping[str, Ball]) -> arb_mat:
        """exp(hM), for a matrix M ≥ 0 that bounds the Jacobian: its diagonal from above, and the rest in size."""
        count, slopes = len(self._state), [*map(arb, self._equations.jacobian(place, ctx.prec))]
        bounds = [s.abs_upper() if k % (count + 1) else s.upper().max(arb(0)) for k, s in enumerate(slopes)]
        # A longer step would lose more to the bound's own width than it gains.
        if not all(s.is_finite() for s in slopes) or any(s.rad() * step > 1 for s in slopes[:: count + 1]):
            raise Unenclosed
        return (arb_mat(count, count, bounds) * arb(step)).exp()

    def _cross(self) -> bool:
        """Take the shortest step that leaves the kinks and jumps at hand well behind."""
        step = self._shortest
        while self._equations.switches and step <= _LONGEST_CROSSING:
            step = min(step, 1 - self._time)
            try:
                state = self._across(step)
                room = [_around(value, 64 * value.rad()) for value in state]
                if self._time + step == 1 or self._is_smooth(self._time + step, room):
                    self._state, self._time, self._step = state, self._time + step, fmpq(1)
                    return True
            except Unenclosed:
                if self._time + step == 1:
                    break
            step *= 4
        return False

    def _across(self, step: fmpq) -> list[Ball]:
        """The state after a step, from a box that the step cannot leave and the values of the rates on it."""
        time, box = self._time + _up_to(step), self._state
        for _ in range(6):
            rates = [rate for (rate,) in self._rates(time, [[value] for value in box], 1)]
            changes, jumps = self._changes(step, time, box, rates)
            reach = [y + _up_to(step) * f + _up_to(1) * j for y, f, j in zip(self._state, rates, jumps, strict=True)]
            if all(outer.contains_interior(inner) for outer, inner in zip(box, reach, strict=True)):
                after = [y + change + jump for y, change, jump in zip(self._state, changes, jumps, strict=True)]
                signs = self._signs(self._time + step, after)
                has_passed = all(signs.values()) and signs != self._signs(self._time, self._state)
                if self._exists(time, box) and (has_passed or all(jump == 0 for jump in jumps)):
                    return after
                break
            box = [_around(value, value.rad() + self._tolerance**2) for value in reach]
        raise Unenclosed

    def _changes(
        self, step: fmpq, time: Ball, box: Sequence[Ball], rates: Sequence[Ball]
    ) -> tuple[list[Ball], list[Ball]]:
        """The integrals of the rates over the step, and the jumps that the derivatives take if it crosses a switch."""
        own, curves = self._equations, [[value] for value in box]
        near = [u for u, sign in self._signs(time, box).items() if not sign]
        changes, jumps = [step * rate for rate in rates], [arb(0)] * len(rates)
        if len(near) == 1:
            (u,), start = near, self._signs(self._time, self._state)[near[0]]
            series, sources, known = own.crossing(u)
            constants, place = series.constants(self._point), self._curves(time, curves)
            speed = arb.union(*(series(constants, place, 1, {u: side})[0][0] for side in (1, -1)))
            if start and balls.sign(speed) == start:  # it moves away from the switch
                return changes, jumps
            if start and known and balls.sign(speed) == -start:
                before, after = ([f for (f,) in self._rates(time, curves, 1, {u: side})] for side in (start, -start))
                distance = own.signs(self._place(self._time, self._state), ctx.prec)[own.switches.index(u)]
                early = _up_to((abs(arb(distance)) / speed.abs_lower()).upper())
                arriving = self._curves(
                    time, [[y + _up_to(step) * f] for y, f in zip(self._state, before, strict=True)]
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
