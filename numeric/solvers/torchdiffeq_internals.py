"""Every call of torchdiffeq, and what is assumed about its solvers beyond their documentation."""

from __future__ import annotations

import math
from collections.abc import Callable

from torch import Tensor
from torchdiffeq import odeint
from torchdiffeq._impl.odeint import SOLVERS

ADAPTIVE = ("dopri8", "dopri5", "bosh3", "fehlberg2")
FIXED = ("euler", "midpoint", "heun2", "heun3", "rk4")
"""torchdiffeq's other methods keep a history across output times, ignore the step size, or misjudge their own error."""
Rate = Callable[[Tensor, Tensor], Tensor]
_SAFETY, _LEAST_FACTOR, _MOST_FACTOR = 0.9, 0.2, 10.0


def solve_on_grid(rate: Rate, initial: Tensor, nodes: list[float], method: str) -> Tensor:
    """The state at the last node, by one step from each node to the next."""
    grid = initial.new_tensor(nodes)
    return odeint(rate, initial, grid[[0, -1]], method=method, options={"grid_constructor": lambda *_: grid})[-1]


def solve_adaptively(
    rate: Callable[[float, Tensor], Tensor], initial: Tensor, start: float, end: float, method: str, tolerance: float,
    longest_step: float, before_step: Callable[[float, float], None], error_ratio: Callable[[Tensor], Tensor],
) -> Tensor:  # fmt: skip
    """The state at `end`, where the last step is cut short, by torchdiffeq's tableau and its rule for the next step.

    Each attempt calls `before_step(time, length)`, then `rate` at its stages, and then `error_ratio` once, on the estimated
    error in units of the tolerance. It is accepted if the ratio is at most 1. `rate` is called at `start` before all that.
    torchdiffeq's own loop keeps its times in tensors and records every stage for autograd, which costs more than a small field.
    """
    tableau, order = SOLVERS[method].tableau, SOLVERS[method].order
    shares, weights = tableau.alpha.tolist(), [row.to(initial) for row in (*tableau.beta, tableau.c_sol)]
    error_weights, direction = tableau.c_error.to(initial), math.copysign(1, end - start)
    stages = initial.new_empty(len(weights), *initial.shape)
    slots, known = stages.unbind(), [stages.flatten(1)[: k + 1].T for k in range(len(weights))]
    time, state, length = start, initial.contiguous(), longest_step / 2
    slots[0].copy_(rate(time, state))
    while time != end:
        before_step(time, length)
        stop, step = time + direction * length, direction * length
        if direction * (stop - end) > 0:
            stop, step = end, end - time
        assert stop != time, "the step is below the spacing of floats"
        flat = state.view(-1)
        for k, share in enumerate(shares):
            moment = math.nextafter(stop, time) if share == 1 else time + share * step  # short of a jump at the stop
            slots[k + 1].copy_(rate(moment, flat.addmv(known[k], weights[k], alpha=step).view_as(state)))
        reached = flat.addmv(known[-1], weights[-1], alpha=step).view_as(state)
        allowed = state.abs().maximum(reached.abs()).add_(1).mul_(tolerance / step)
        ratio = float(error_ratio(known[-1].mv(error_weights).view_as(state) / allowed))
        if ratio <= 1:
            time, state = stop, reached
            slots[0].copy_(slots[-1])
        factor = max(_SAFETY / ratio ** (1 / order), 1.0 if ratio < 1 else _LEAST_FACTOR) if ratio else _MOST_FACTOR
        length = min(abs(step) * min(factor, _MOST_FACTOR), longest_step)
    return state
