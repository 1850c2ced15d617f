"""The metric and its "Ricci tensor" read off a trained field layer by layer, as published and as repaired."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Unpack

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ..geometry.api import Field, Times, flow_geometry
from ..geometry.networks import layered_exp_metric, stepped_network_ricci
from ..jets.taylor import Jet
from ..models.modules import Model
from ..solvers.ode import Solver, SolverOptions, solve


@dataclass(frozen=True)
class Layerwise:
    """Each of shape (K, N, ...). The first time has no interval before it, so its `strain` is NaN."""

    states: Tensor
    metric: Tensor
    ricci: Tensor
    strain: Tensor


def algorithm_1(
    field: Field, points: ArrayLike, times: Times, *, repaired: bool = False, **solver: Unpack[SolverOptions]
) -> Layerwise:
    """Algorithm 1 of the paper on Ricci flows, with a Euclidean output and a Jacobian J for each interval of the times.

    As printed, the metric is exp(−Σ(JᵀJ − I)), and `ricci` is `strain`, which is −(JᵀJ − I)g/2δt. Neither is what its
    name says. Repaired, the metric is the ordered product that is exactly the pullback, `strain` is −(JᵀgJ − g)/2δt, and
    `ricci` is the Ricci tensor of that metric. `solver` is as in `flow_geometry`.
    """
    moments = torch.as_tensor(times, dtype=torch.float64).tolist()
    if len(moments) < 2 or any(a == b for a, b in itertools.pairwise(moments)):
        raise ValueError("the algorithm needs two or more times, each different from the next")
    true = flow_geometry(field, points, moments, curvature=repaired, **solver)
    model, size = Model(field, true.states[0], true.states.new_tensor(moments[0])), true.states.shape[2]
    solver.setdefault("tolerance", 1e-10)
    scheme = Solver(**solver, origin=moments[0])
    jacobians = [
        solve(
            lambda t, x: model.field(x, Jet.constant(t.reshape(-1))), Jet.seed(state, 1), start, end, scheme
        ).gradient(size)
        for state, (start, end) in zip(true.states, itertools.pairwise(moments), strict=False)
    ]
    output, reading = Jet.constant(true.metric[-1]), "tensor" if repaired else "matrix"
    options = (1, "product") if repaired else (-1, "exp")
    metrics = [*(layered_exp_metric(jacobians[k:], output, reading, *options) for k in range(len(jacobians))), output]
    strains = [
        stepped_network_ricci(jacobian, g, g.like(end - start), reading).value
        for jacobian, g, (start, end) in zip(jacobians, metrics[1:], itertools.pairwise(moments), strict=True)
    ]
    strain = torch.stack([torch.full_like(strains[0], torch.nan), *strains])
    return Layerwise(true.states, torch.stack([g.value for g in metrics]), true.ricci if repaired else strain, strain)
