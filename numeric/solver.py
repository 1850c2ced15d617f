"""Differential equations through torchdiffeq, with a jet as the state. A point that fails is marked and spares the rest."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torchdiffeq import odeint

from .jets import Jet, broken, common, void

ADAPTIVE = ("dopri8", "dopri5", "bosh3", "fehlberg2", "adaptive_heun")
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

    def __post_init__(self) -> None:
        if self.method not in ADAPTIVE and not (self.step_size and self.step_size > 0):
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
    system = _System(rate, state, abs(end - start), solver)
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
    whole = state.on(shared) + first.on(shared).map(torch.zeros_like)
    return solve(lambda s, x: rate(start + span * float(s), x) * span, whole, 0.0, 1.0, solver)


class _System:
    """The right-hand side and the error norm. Together they freeze the points that blow up or leave the field's domain.

    The solver's state has the points on its last axis, along which torch is quickest.
    """

    def __init__(self, rate: Callable[[Tensor, Jet], Jet], state: Jet, span: float, solver: Solver) -> None:
        self._rate, self._basis, self._span, self._solver = rate, state.basis, span, solver
        given = state.coefficients.movedim(1, -1)
        self._failing = given.new_zeros(given.shape[-1], dtype=torch.bool)
        sound = bool(given.sum().isfinite())
        self._lost = self._failing.clone() if sound else broken(state)
        self.initial = given if sound else given.nan_to_num(0.0, 0.0, 0.0)
        self._steps, self._step = 0, 1.0
        if not solver.step_size:
            self.callback_step = self._count_step

    def __call__(self, time: Tensor, state: Tensor) -> Tensor:
        change = self._rate(time, Jet(state.movedim(-1, 1), self._basis)).on(self._basis).coefficients.movedim(1, -1)
        change = change if change.shape == state.shape else change.expand_as(state)
        self._latest = state, change
        if self._solver.step_size:  # where the points do not affect each other
            return change
        self._failing |= ~(_by_point(change) < _HUGE)
        return torch.where(self._lost | self._failing, 0.0, change)

    def _count_step(self, time: Tensor, state: Tensor, step: Tensor) -> None:
        if not self._steps:
            self._lost |= self._failing
        self._steps, self._step = self._steps + 1, abs(float(step)) / self._span

    def _speed(self) -> Tensor:
        """How many times its own size each point would move in the whole span."""
        return self._span * _by_point(self._latest[1]) / (1 + _by_point(self._latest[0]))

    def norm(self, error: Tensor) -> Tensor:
        """The worst point's error. torchdiffeq's own norm is a mean, in which idle points hide a busy one."""
        ratios = torch.where(self._failing, _REJECT, _by_point(error).nan_to_num(_REJECT)).masked_fill(self._lost, 0.0)
        # The shortest step allowed grows with the steps taken, which bounds their total however many points blow up.
        # A slow point may go below it for a while, as it must where the field jumps in time.
        patience = self._solver.patience
        if self._step < 1e-9 * (1e9 / patience) ** min(1.0, 3 * self._steps / patience):
            hopeless = self._steps > 3 * patience or self._step < 1e-15
            self._lost |= (ratios > 0.1) & (self._failing | ~(self._speed() < _FAST) | hopeless)
        self._failing = torch.zeros_like(self._lost)
        return ratios.max()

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
