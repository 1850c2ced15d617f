"""Every call of torchdiffeq, and what is assumed about its solvers beyond their documentation."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable

from torch import Tensor
from torchdiffeq import odeint

ADAPTIVE = ("dopri8", "dopri5", "bosh3", "fehlberg2")
FIXED = ("euler", "midpoint", "heun2", "heun3", "rk4")
"""torchdiffeq's other methods keep a history across output times, ignore the step size, or misjudge their own error."""
SAMPLED_SHARES = (0.2, 0.3, 0.8, 1.0)
_SAMPLED_STAGES = (1, 2, 3, 6)  # of dopri5, whose last stage is the step's end
Rate = Callable[[Tensor, Tensor], Tensor]


def solve_on_grid(rate: Rate, initial: Tensor, nodes: list[float], method: str) -> Tensor:
    """The state at the last node, by one step from each node to the next."""
    grid = initial.new_tensor(nodes)
    return odeint(rate, initial, grid[[0, -1]], method=method, options={"grid_constructor": lambda *_: grid})[-1]


def solve_adaptively(
    rate: Rate, initial: Tensor, start: float, end: float, method: str, tolerance: float, longest_step: float,
    before_step: Callable[[float, float], None], error_ratio: Callable[[Tensor], Tensor],
) -> Tensor:  # fmt: skip
    """The state at `end`, where the last step is cut short.

    Each attempt calls `before_step(time, length)`, then `rate` at its stages, and then `error_ratio` once, on the estimated
    error in units of the tolerance. It is accepted if the ratio is at most 1. `rate` is called at `start` before all that.
    """
    system, ends = functools.partial(rate), initial.new_tensor([start, end])
    vars(system)["callback_step"] = lambda time, state, step: before_step(float(time), abs(float(step)))
    # Without a first step, torchdiffeq would call the norm to choose one.
    options = {"norm": error_ratio, "step_t": ends[1:], "first_step": longest_step / 2, "max_step": longest_step}
    return odeint(system, initial, ends, rtol=tolerance, atol=tolerance, method=method, options=options)[-1]


def one_step(rate: Callable[[float, Tensor, bool], Tensor], initial: Tensor, first: Tensor, tolerance: float) -> Tensor:
    """The error, in units of the tolerance, of one step of dopri5 from 0 to 1. `first` is the rate at its start.

    `rate(time, state, is_sampled)` is told which stages are at the `SAMPLED_SHARES`. The last of those has the result.
    """
    stages, errors = itertools.count(), []

    def system(time: Tensor, state: Tensor) -> Tensor:
        stage = next(stages)
        return rate(1.0 if stage > 4 else float(time), state, stage in _SAMPLED_STAGES) if stage else first

    def accepted(error: Tensor) -> Tensor:
        errors.append(error)
        return error.new_zeros(())

    options = {"norm": accepted, "first_step": 1.0}
    odeint(
        system, initial, initial.new_tensor([0, 1]), rtol=tolerance, atol=tolerance, method="dopri5", options=options
    )
    return errors[0]
