"""Differential equations through torchdiffeq, with a jet as the state. A point that fails is marked and spares the rest."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torchdiffeq import odeint

from ..jets.taylor import Jet, broken, common, largest, void
from . import features
from .samples import Sample, StepSamples

ADAPTIVE = ("dopri8", "dopri5", "bosh3", "fehlberg2")
FIXED = ("euler", "midpoint", "heun2", "heun3", "rk4")
"""torchdiffeq's other methods keep a history across output times, ignore the step size, or misjudge their own error."""
_SHORTEST = 1e-12  # of the span: a step that may hold any number of kinks
_INSIDE = 1e-14  # of the span
_HUGE = 1e100
_REJECT = 1e8
_FAST = 30.0
_FAR = 1e3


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
    """Whether each jump that moves is closed in on. That costs many steps, and shows the smallest."""

    def __post_init__(self) -> None:
        if self.method not in ADAPTIVE + FIXED:
            raise ValueError(f"the method is one of {', '.join(ADAPTIVE + FIXED)}, not {self.method!r}")
        if self.method in FIXED and not (self.step_size and self.step_size > 0):
            raise ValueError(f"the fixed-step method {self.method!r} needs a positive step_size")
        if self.method in ADAPTIVE and self.step_size is not None:
            raise ValueError(f"{self.method!r} chooses its own steps: with step_size, name a method such as 'rk4'")

    def reference(self) -> Solver:
        """A solver that is accurate enough to measure this one's error."""
        return replace(
            self, method="dopri8", step_size=None, tolerance=max(min(self.tolerance, 1e-9) / 50, 2e-14), least_steps=3
        )


def solve(rate: Callable[[Tensor, Jet], Jet], state: Jet, start: float, end: float, solver: Solver) -> Jet:
    """The state at `end` of x′ = rate(t, x), where t is a tensor with no axes."""
    if start == end:
        return state
    system = _System(rate, state, start, end, solver)
    nodes = _grid(start, end, solver.origin, solver.step_size) if solver.step_size else [start, end]
    times, ends = (system.initial.new_tensor(part) for part in (nodes, [nodes[0], nodes[-1]]))
    if solver.step_size:
        options: dict[str, Any] = {"grid_constructor": lambda *_: times}
    else:
        longest = abs(end - start) / solver.least_steps
        options = {"norm": system.norm, "step_t": times[1:], "first_step": longest / 2, "max_step": longest}
    accuracy = solver.tolerance
    with torch.no_grad():
        found = odeint(
            system, system.initial, ends, rtol=accuracy, atol=accuracy, method=solver.method, options=options
        )[-1]
    result, failed = Jet(found.movedim(-1, 1), state.basis), system.failures(found)
    return void(result, failed) if failed.any() else result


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
    return solve(lambda s, x: rate(start + span * float(s), x) * span, whole, 0.0, 1.0, solver)


class _System:
    """The right-hand side and the error norm. Together they freeze the points that blow up or leave the field's domain.

    A step is also rejected unless it resolves the field's features (`features`).
    The solver's state has the points on its last axis, along which torch is quickest.
    """

    def __init__(
        self, rate: Callable[[Tensor, Jet], Jet], state: Jet, start: float, end: float, solver: Solver
    ) -> None:
        self._rate, self._basis, self._span, self._solver = rate, state.basis, abs(end - start), solver
        self._end, spacing = end, math.ulp(max(abs(start), abs(end)))
        margin = min(max(_INSIDE * self._span, 4 * spacing), self._span / 4)
        self._inside = min(start, end) + margin, max(start, end) - margin
        self._shortest, self._least = max(_SHORTEST, 400 * spacing / self._span), 20 * spacing / self._span
        given = state.coefficients.movedim(1, -1)
        self._failing = given.new_zeros(given.shape[-1], dtype=torch.bool)
        sound = bool(given.sum().isfinite())
        self._lost = self._failing.clone() if sound else broken(state)
        self.initial = given if sound else given.nan_to_num(0.0, 0.0, 0.0)
        self._steps, self._step = 0.0, 1.0
        self._samples, self._nested = StepSamples(), features.is_inside()
        self._pulsed = self._failing.clone()  # the points whose steps are short for a feature, and not for a blow-up
        if not solver.step_size:
            self.callback_step = self._count_step

    def __call__(self, time: Tensor, state: Tensor) -> Tensor:
        if self._solver.step_size:  # where the points do not affect each other
            self._latest = state, self._change(time, state, False)[0]
            return self._latest[1]
        wanted = self._samples.wants(float(time))
        inside = time.clamp(*self._inside)  # a field that jumps at an end of the span is sampled short of it
        change, sites = self._change(inside, state, wanted)
        if wanted:
            self._samples.add(float(time), Sample(inside, state, change, sites))
        self._latest = state, change
        self._failing |= ~(_by_point(change) < _HUGE)
        return torch.where(self._lost | self._failing, 0.0, change)

    def _change(self, time: Tensor, state: Tensor, wanted: bool) -> tuple[Tensor, list[features.Site]]:
        with features.sampling(wanted) as sites:
            change = self._rate(time, self._jet(state)).on(self._basis).coefficients.movedim(1, -1)
        return change if change.shape == state.shape else change.expand_as(state), sites

    def _jet(self, values: Tensor) -> Jet:
        return Jet(values.movedim(-1, 1), self._basis)

    def _count_step(self, time: Tensor, state: Tensor, step: Tensor) -> None:
        if not self._steps:
            self._lost |= self._failing
        self._steps, self._step = self._steps + 1, abs(float(step)) / self._span
        self._samples.begin(float(time), min(abs(float(step)), abs(self._end - float(time))))  # the last is cut short

    def _speed(self) -> Tensor:
        """How many times its own size each point would move in the whole span."""
        return self._span * _by_point(self._latest[1]) / (1 + _by_point(self._latest[0]))

    def norm(self, error: Tensor) -> Tensor:
        """The worst point's error. torchdiffeq's own norm is a mean, in which idle points hide a busy one."""
        errors = _by_point(error).nan_to_num(_REJECT)
        found = self._samples.excess(errors)
        ratios = self._with_features(errors, found)
        ratios = ratios.masked_fill(self._failing, _REJECT).masked_fill(self._lost, 0.0)
        # The shortest step allowed grows with the steps taken, which bounds their total however many points blow up.
        # A slow point may go below it for a while, as it must where the field jumps in time.
        patience = self._solver.patience
        if self._step < self._least or self._step < 1e-9 * (1e9 / patience) ** min(1.0, 3 * self._steps / patience):
            hopeless = self._steps > 3 * patience or self._step < self._least
            self._lost |= (ratios > 0.1) & (self._failing | ~((self._speed() < _FAST) | self._pulsed) | hopeless)
        self._failing = torch.zeros_like(self._lost)
        if (crossed := (found.moving > 0) & ~self._lost).any() and ratios.max() <= 1:
            self._refuse_jumps(crossed)
        return ratios.max()

    def _with_features(self, errors: Tensor, found: features.Excess) -> Tensor:
        """Each point's error ratio, raised if the step is too long for its features.

        A step may cross one kink, whose sides both show in the error. The shortest may cross any, whatever its error.
        """
        unseen = (errors <= 1) & (found.smooth > 1)
        self._pulsed |= unseen | (found.crossings > 0)
        self._steps -= 0.9 * bool((found.crossings > 0).all())  # a jump in time is no point's fault
        if self._nested:  # the outer rule sees none of these sites, and the feature may be as narrow in its variable
            self._lost |= unseen & found.hidden
        if self._step <= self._shortest:
            return errors.masked_fill(found.crossings > 0, 0.0).maximum(found.smooth.clamp(max=30) ** 5)
        crowded = (found.crossings > 1) | ((found.moving > 0) & self._solver.isolating)
        return errors.maximum(found.smooth.maximum(found.edges).maximum(2.0 * crowded).clamp(max=30) ** 5)

    def _refuse_jumps(self, points: Tensor) -> None:
        """Compare the field across this step with the field on its two tangents, further out."""
        first, last = self._samples.taken[0], self._samples.taken[-1]
        reach = max(1.0, min(features.REACH, 0.05 / self._step))
        far, beyond = (
            self._change((own.time + way).clamp(*self._inside), own.state + way * own.rate, False)[0]
            for own, way in ((first, reach * (first.time - last.time)), (last, reach * (last.time - first.time)))
        )
        features.refuse_jumps([*map(self._jet, (far, first.rate, last.rate, beyond))], reach, points)

    def failures(self, final: Tensor) -> Tensor:
        if not self._solver.step_size or final.abs().max() <= _FAR:
            return self._lost
        # A fixed grid runs through a blow-up, and ends far out and still gathering speed.
        far = _by_point(final[:1]) > _FAR * (1 + _by_point(self.initial[:1]))
        return (
            self._lost
            | ~(_by_point(final) < _HUGE)
            | (far & (self._speed() * self._solver.step_size > 10 * self._span))
        )


def _by_point(values: Tensor) -> Tensor:
    return values.abs().amax([*range(values.ndim - 1)])
