"""Differential equations with a jet as the state. A point that fails becomes NaN, and the others are unaffected."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypedDict

import torch
from torch import Tensor

from ..jets.sites import Site
from ..jets.taylor import Jet, broken, common, largest, void
from . import features
from .features import OVERFLOW, Sample, by_point
from .kinks import KINKS, KinkedSolve
from .stepping import ADAPTIVE, FIXED, solve_adaptively, solve_on_grid

_SHORTEST = 1e-12  # as a share of the span: a step this short may hold any number of kinks
_MARGIN = 1e-14  # as a share of the span: how far inside its ends the field is sampled
_REJECT = 1e8  # the error ratio of a step that met a NaN
_FAST, _FAR = 30.0, 1e3  # the relative speed and growth that suggest a blow-up
_KINKS_PER_PATIENCE, _FEW_KINKS = 10, 20
Rate = Callable[[Tensor, Jet], Jet]


class SolverOptions(TypedDict, total=False):
    """The settings of a `Solver` that the public functions take as keywords."""

    method: str
    step_size: float | None
    tolerance: float


@dataclass(frozen=True)
class Solver:
    """A torchdiffeq method. A fixed-step one steps by `step_size` from `origin`, and an adaptive one the other settings.

    An adaptive solve takes at least `least_steps`. It gives up on points that would need far more than `patience`.
    """

    method: str = "dopri8"
    tolerance: float = 1e-11
    step_size: float | None = None
    least_steps: int = 2
    patience: int = 2000
    origin: float = 0.0
    isolating: bool = False
    """Whether steps shrink to the shortest around each moving jump. That costs many steps, and detects small jumps."""
    lost_to_kinks: list[int] = field(default_factory=list, compare=False)
    """Filled in: for each solve that gave up on points for their kinks, the number of those."""

    def __post_init__(self) -> None:
        if self.method not in ADAPTIVE + FIXED:
            raise ValueError(f"the method is one of {', '.join(ADAPTIVE + FIXED)}, not {self.method!r}")
        if self.method in FIXED and not (self.step_size and self.step_size > 0):
            raise ValueError(f"the fixed-step method {self.method!r} needs a positive step_size")
        if self.method in ADAPTIVE and self.step_size is not None:
            raise ValueError(f"{self.method!r} chooses its own steps: with step_size, name a method such as 'rk4'")

    def reference(self) -> Solver:
        """A solver that is accurate enough to measure this one's error."""
        tolerance = max(min(self.tolerance, 1e-9) / 50, 2e-14)
        return replace(self, method="dopri8", step_size=None, tolerance=tolerance, least_steps=3)


def solve(rate: Rate, state: Jet, start: float, end: float, solver: Solver) -> Jet:
    """The state at `end` of x′ = rate(t, x). The time has no axes or, if the points cross kinks, one entry for each."""
    if start == end:
        return state
    system = (_System if solver.step_size else _AdaptiveSystem)(rate, state, start, end, solver)
    with torch.no_grad():
        final, failed = system.solve()
    return void(system.jet(final), failed) if failed.any() else system.jet(final)


def _grid(start: float, end: float, origin: float, step: float) -> list[float]:
    """The nodes that one solve from the origin would have, and the two ends. An end that is nearly a node is that node."""
    low, high = sorted((time - origin) / step for time in (start, end))
    first, last = math.ceil(low - 1e-9), math.floor(high + 1e-9)
    nodes = [k * step + origin for k in range(first, last + 1)]
    nodes = [min(start, end)] * (first - low > 1e-9) + nodes + [max(start, end)] * (high - last > 1e-9)
    return (nodes if start < end else nodes[::-1]) if len(nodes) > 1 else [start, end]


def flow(rate: Callable[[Jet, Jet], Jet], state: Jet, start: Jet, end: Jet, solver: Solver) -> Jet:
    """As `solve`, with each point's own times, which may carry derivatives: x′ = (end − start)·rate over [0, 1]."""
    span = end - start
    first = rate(start, state) * span  # tells which variables and how many points the solution has
    shared = common([state, first])
    whole = void(state.on(shared) + first.on(shared).map(torch.zeros_like), largest(first.value).isnan())
    found = solve(lambda s, x: rate(start + span * Jet.constant(s.reshape(-1)), x) * span, whole, 0.0, 1.0, solver)
    # A solver takes one side's slope on a kink, which is right only for a trajectory that leaves it.
    if (on_a_kink := broken(first) & ~broken(found) & (span.value != 0)).any():
        return void(found, on_a_kink & broken(rate(end, found)))
    return found


class _System:
    """An equation on jets as one on tensors, solved on a fixed grid. The points go last, where torch is quickest."""

    def __init__(self, rate: Rate, state: Jet, start: float, end: float, solver: Solver) -> None:
        self._rate, self._basis, self._solver = rate, state.basis, solver
        self._start, self._end, self._span = start, end, abs(end - start)
        given = state.coefficients.movedim(1, -1)
        finite = bool(given.sum().isfinite())
        self._failed = given.new_zeros(given.shape[-1], dtype=torch.bool) if finite else broken(state)
        self._initial = given if finite else given.nan_to_num(0.0, 0.0, 0.0)

    def solve(self) -> tuple[Tensor, Tensor]:
        """The final state, and the points that failed."""
        step = self._solver.step_size
        assert step
        nodes = _grid(self._start, self._end, self._solver.origin, step)
        final = solve_on_grid(self._right_side, self._initial, nodes, self._solver.method)
        if final.abs().max() <= _FAR:
            return final, self._failed
        # A fixed grid runs through a blow-up, and ends far out and still gathering speed.
        far = by_point(final[:1]) > _FAR * (1 + by_point(self._initial[:1]))
        return final, self._failed | ~(by_point(final) < OVERFLOW) | (far & (self._speed() * step > 10 * self._span))

    def jet(self, values: Tensor) -> Jet:
        return Jet(values.movedim(-1, 1), self._basis)

    def _right_side(self, time: Tensor, state: Tensor) -> Tensor:
        self._latest = state, self._evaluate(time, state, False)[0]
        return self._latest[1]

    def _evaluate(self, time: Tensor, state: Tensor, with_sites: bool) -> tuple[Tensor, list[Site]]:
        with features.sampling(with_sites) as sites:
            change = self._rate(time, self.jet(state)).on(self._basis).coefficients.movedim(1, -1)
        return change if change.shape == state.shape else change.expand_as(state), sites

    def _speed(self) -> Tensor:
        """How many times its own size each point would move in the whole span."""
        return self._span * by_point(self._latest[1]) / (1 + by_point(self._latest[0]))


class _Kinked(Exception):
    """A step has met a kink whose place depends on the point."""


class _AdaptiveSystem(_System):
    """Rejects steps that miss the field's `features`, and freezes points that blow up, since all points share the steps."""

    def __init__(self, rate: Rate, state: Jet, start: float, end: float, solver: Solver) -> None:
        super().__init__(rate, state, start, end, solver)
        spacing = math.ulp(max(abs(start), abs(end)))
        margin = min(max(_MARGIN * self._span, 4 * spacing), self._span / 4)
        self._inside = min(start, end) + margin, max(start, end) - margin
        self._shortest, self._resolution = max(_SHORTEST, 400 * spacing / self._span), 20 * spacing / self._span
        self._nested = features.is_inside()

    def solve(self) -> tuple[Tensor, Tensor]:
        try:
            return self._together(leave_at_kinks=True), self._failed
        except _Kinked:
            final, solved, too_many = self._apart()
        if too_many.any():
            self._solver.lost_to_kinks.append(int(too_many.sum()))
        self._failed = self._failed | solved | too_many
        if not self._failed.all():  # the others may blow up, slide along a kink, or hold a feature on one
            final = final.where(solved, self._together(leave_at_kinks=False))
        return final, self._failed & ~solved

    def _together(self, leave_at_kinks: bool) -> Tensor:
        """With the same steps for all the points."""
        self._steps, self._step = 0.0, 1.0  # the number of attempts, and the length of this one as a share of the span
        self._samples, self._leave_at_kinks = features.StepSamples(), leave_at_kinks
        self._failing = torch.zeros_like(self._failed)  # the points whose rate was not finite in this step
        self._has_feature = torch.zeros_like(self._failed)  # those that need short steps without blowing up
        self._crossings = torch.zeros_like(self._failed, dtype=torch.int64)  # the attempts that met a kink
        settings = self._solver.method, self._solver.tolerance, self._span / self._solver.least_steps
        return solve_adaptively(
            self._right_side, self._initial, self._start, self._end, *settings, self._begin_step, self._error_ratio
        )

    def _apart(self) -> tuple[Tensor, Tensor, Tensor]:
        """With each point's own steps, in a time that runs from 0 to 1."""
        solver, span = self._solver, self._end - self._start

        def rate(share: Tensor, state: Tensor, with_sites: bool = False) -> tuple[Tensor, list[Site]]:
            change, sites = self._evaluate((self._start + span * share).clamp(*self._inside), state, with_sites)
            return change if span == 1 else change * span, sites

        def refuse_jumps(before: Sample, after: Sample, width: Tensor, points: Tensor) -> None:
            self._refuse_jumps(lambda share, x: rate(share, x)[0], before, after, width, features.REACH, points)

        limits = 1 / solver.least_steps, 6 * solver.patience, _KINKS_PER_PATIENCE * solver.patience
        return KinkedSolve(rate, refuse_jumps, solver.tolerance, *limits).solve(self._initial, ~self._failed)

    def _right_side(self, time: Tensor, state: Tensor) -> Tensor:
        wanted = self._samples.wants(float(time))
        inside = time.clamp(*self._inside)  # a field that jumps at an end of the span is sampled short of it
        change, sites = self._evaluate(inside, state, wanted)
        if wanted:
            self._samples.add(float(time), Sample(inside, state, change, sites))
        self._latest = state, change
        self._failing |= ~(by_point(change) < OVERFLOW)
        return torch.where(self._failed | self._failing, 0.0, change)

    def _begin_step(self, time: float, length: float) -> None:
        if not self._steps:
            self._failed |= self._failing
        self._steps, self._step = self._steps + 1, length / self._span
        self._samples.begin(time, min(length, abs(self._end - time)))  # the last is cut short

    def _error_ratio(self, error: Tensor) -> Tensor:
        """The worst point's error, since a mean would hide it. This also marks the points that need too short a step as failed."""
        errors = by_point(error).nan_to_num(_REJECT)
        found = self._samples.excess(errors)
        if self._leave_at_kinks and self._samples.crosses(KINKS, ~(self._failed | self._failing)):
            raise _Kinked
        self._crossings += found.crossings > 0
        ratios = self._with_features(errors, found)
        ratios = ratios.masked_fill(self._failing, _REJECT).masked_fill(self._failed, 0.0)
        # The shortest step allowed grows with the steps taken, which bounds their total however many points blow up.
        # A slow point may go below it for a while, as it must where the field jumps in time.
        patience = self._solver.patience
        allowed = 1e-9 * (1e9 / patience) ** min(1.0, 3 * self._steps / patience)
        if self._step < max(allowed, self._resolution):
            exhausted = self._steps > 3 * patience or self._step < self._resolution
            slow = (self._speed() < _FAST) | self._has_feature
            self._failed |= (lost := (ratios > 0.1) & (self._failing | ~slow | exhausted))
            if exhausted and (kinked := lost & ~self._failing & (self._crossings > _FEW_KINKS)).any():
                self._solver.lost_to_kinks.append(int(kinked.sum()))
        self._failing = torch.zeros_like(self._failed)
        if (crossed := (found.moving > 0) & ~self._failed).any() and ratios.max() <= 1:
            first, last = self._samples.taken[0], self._samples.taken[-1]
            reach = max(1.0, min(features.REACH, 0.05 / self._step))
            self._refuse_jumps(self._rate_inside, first, last, last.time - first.time, reach, crossed)
        return ratios.max()

    def _with_features(self, errors: Tensor, found: features.Excess) -> Tensor:
        """Each point's error ratio, raised if the step is too long for its features.

        A step may cross one kink, whose sides both show in the error. The shortest may cross any, whatever its error.
        """
        missed = (errors <= 1) & (found.smooth > 1)
        self._has_feature |= missed | (found.crossings > 0)
        self._steps -= 0.9 * bool((found.crossings > 0).all())  # a jump in time says nothing about a blow-up
        if self._nested:  # the outer rule sees none of these sites, and the feature may be as narrow in its variable
            self._failed |= missed & found.has_narrow_feature
        if self._step <= self._shortest:
            return errors.masked_fill(found.crossings > 0, 0.0).maximum(found.smooth.clamp(max=30) ** 5)
        too_many_kinks = (found.crossings > 1) | ((found.moving > 0) & self._solver.isolating)
        return errors.maximum(found.smooth.maximum(found.edges).maximum(2.0 * too_many_kinks).clamp(max=30) ** 5)

    def _rate_inside(self, time: Tensor, state: Tensor) -> Tensor:
        return self._evaluate(time.clamp(*self._inside), state, False)[0]

    def _refuse_jumps(
        self, rate: Callable[[Tensor, Tensor], Tensor], first: Sample, last: Sample, width: Tensor, reach: float,
        points: Tensor,
    ) -> None:  # fmt: skip
        """Compare the field across a step of this width with the field on its two tangents, further out."""
        far, beyond = (
            rate(near.time + dt, near.state + dt * near.rate)
            for near, dt in ((first, -reach * width), (last, reach * width))
        )
        features.refuse_jumps([*map(self.jet, (far, first.rate, last.rate, beyond))], reach, points)
