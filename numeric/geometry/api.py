"""Curvature of metrics, maps and flows that are given as torch functions."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ..jets.rounding import Noise
from ..jets.taylor import Jet, Unsupported, basis, largest
from ..kernels.activations import Layer
from ..models.chains import as_function
from ..models.modules import Model
from ..solvers.ode import Solver, solve
from .immersions import MOST_ENTRIES, immersion, working_entries
from .networks import network_ricci
from .pullbacks import OutputMetric, Pullback
from .results import Curvature, FlowGeometry, SeparateCurvature
from .tensors import Geometry

Function = Callable[[Tensor], Tensor]
Field = Callable[[Tensor, Tensor], Tensor]
Times = Sequence[float] | Tensor
_CURVATURES = ("metric", "christoffel", "riemann", "ricci", "scalar")
_MANY_ROWS = 200
_FEW_INPUTS, _FEW_ENTRIES = 4, 2000  # up to which all the tensors cost little more than one


def curvature(metric_fn: Function, points: ArrayLike) -> Curvature:
    """The curvature of `metric_fn`, which takes points (N, d) to matrices (N, d, d)."""
    points = _points(points)
    metric, size = _metric(metric_fn, points), points.shape[1]

    def source(block: Tensor, noise: Noise | None) -> Callable[[str], Tensor]:
        found = metric(Jet.seed(block, 2))
        geometry = Geometry(noise(found) if noise else found)
        return lambda name: getattr(geometry, "g" if name == "metric" else name).value

    return Curvature(source, points, _CURVATURES, _working_entries(size, 2))


def pullback_curvature(module: Function, points: ArrayLike) -> Curvature:
    """The curvature of the Euclidean metric pulled back by `module`, which takes points (N, d) to (N, m).

    Outputs of another shape, such as images, are flattened.
    """
    points = _points(points)
    model, size = Model(module, points), points.shape[1]
    model = _narrowed(model, points)
    if model.outputs < size:
        raise ValueError(
            f"a map from {size} to {model.outputs} dimensions pulls back a metric that is singular everywhere"
        )
    # For a square Jacobian the Gauss equation is zero by construction, and would show nothing.
    order = 2 if model.outputs > size else 3

    def source(block: Tensor, noise: Noise | None) -> Callable[[str], Tensor]:
        found = model(Jet.seed(block, order)).reshape(-1)
        return Pullback(noise(found) if noise else found).result

    entries = _working_entries(size, 3) if order == 3 else size**4 + size**2 * model.outputs
    obstacle = functools.cache(lambda: _obstacle(model, points, order))
    if (order == 3 or (size <= _FEW_INPUTS and model.entries <= _FEW_ENTRIES)) and not obstacle():
        return Curvature(source, points, _CURVATURES, entries)

    def separate(block: Tensor, noise: Noise | None) -> Callable[[str], Tensor]:
        def image(x: Jet) -> Jet:
            found = model(x).reshape(-1)
            return noise(found) if noise else found

        def result(name: str) -> Tensor:
            found = immersion(image, block, noise, model.blocks, 1 if name == "metric" else 2)
            return getattr(found, "g" if name == "metric" else name).value

        return result

    needs = {name: working_entries(name, size, model.outputs, model.blocks) for name in _CURVATURES}

    def alone(name: str) -> Curvature:
        if name != "metric" and (error := obstacle()):
            raise error
        return Curvature(separate, points, [name], needs[name])

    return SeparateCurvature(
        alone, lambda: ["metric"] if obstacle() else [n for n in needs if needs[n] <= MOST_ENTRIES]
    )


def _narrowed(model: Model, points: Tensor) -> Model:
    """A chain that ends in a wide linear layer QR pulls back the same metric as the one that ends in R."""
    if not model.layers or (last := model.layers[-1]).activation or len(points) * (points.shape[1] + 1) < _MANY_ROWS:
        return model
    if not points.shape[1] < last.weight.shape[1] <= len(last.weight) // 2:
        return model
    upper = torch.linalg.qr(last.weight, mode="r")[1].contiguous()
    layers = (*model.layers[:-1], Layer(upper, upper.new_zeros(len(upper))))
    return Model(as_function(layers), points)


def _obstacle(model: Model, points: Tensor, order: int) -> Unsupported | None:
    """Why a map has a metric and no curvature, if it has none."""
    try:
        own = basis(points.shape[1] if order == 3 else 1, order)
        if not model.is_chain:
            seed = points.new_ones(own.size, 1, points.shape[1])
            model(Jet(torch.cat([points[None, :1], seed[1:]]), own))
    except Unsupported as error:
        return error
    return None


def flow_geometry(
    field: Field,
    points: ArrayLike,
    times: Times,
    *,
    curvature: bool = False,
    output_metric: Function | None = None,
    method: str = "dopri8",
    step_size: float | None = None,
    tolerance: float = 1e-10,
) -> FlowGeometry:
    """The metric g(t) that `field(t, x)` pulls back from the last time, along the trajectories from `points`.

    `points` are the states at `times[0]`. With `curvature=True` the result also has `christoffel`, `riemann`, `ricci`
    and `scalar`.
    """
    points, moments = _points(points), torch.as_tensor(times, dtype=torch.float64).reshape(-1).tolist()
    if not moments or not all(map(math.isfinite, moments)):
        raise ValueError("times must be one or more finite numbers")
    model, size, order = Model(field, points, points.new_tensor(moments[0])), points.shape[1], 3 if curvature else 1
    if model.shape != (size,):
        raise ValueError(f"a field on these points returns shape (N, {size}), not {('N', *model.shape)}")
    output = _metric(output_metric, points) if output_metric else None
    solver = Solver(method, tolerance, step_size, origin=moments[0])

    def source(block: Tensor, noise: Noise | None) -> Callable[[str], Tensor]:
        return _Flow(model, block, moments, order, output, solver.reference() if noise else solver, noise).result

    names = ("states", "network_ricci", *(_CURVATURES if curvature else ["metric"]))
    per_time = _working_entries(size, 3) // 4 if curvature else size * size
    state = size * basis(size, order).size
    on_a_grid = max(len(moments) * per_time, 2 * state)
    adaptive = on_a_grid + 3 * state + model.entries  # with its stages, and the sites at each
    return FlowGeometry(source, points, names, on_a_grid if step_size else adaptive, adaptive)


class _Flow:
    """One block of points at all times. Each interval is solved once, and the maps are composed from the last one back."""

    def __init__(
        self, model: Model, points: Tensor, times: list[float], order: int, output: OutputMetric, solver: Solver,
        noise: Noise | None,
    ) -> None:  # fmt: skip
        self._model, self._times = model, times
        self._field_jets: dict[int, Jet] = {}
        steps: list[Jet] = []
        states = [points]
        for start, end in itertools.pairwise(times):
            step = solve(functools.partial(self._rate, len(steps)), Jet.seed(states[-1], order), start, end, solver)
            steps.append(noise(step) if noise else step)
            states.append(step.value)
        maps = [Jet.seed(states[-1], order), *steps[-1:]]
        for step in reversed(steps[:-1]):
            maps.append(maps[-1].of(step))
        self._states = torch.stack(states)
        self._pullback = Pullback(_joined(maps[::-1]), output)

    def _rate(self, interval: int, time: Tensor, x: Jet) -> Jet:
        """The field's jet. The solver's first call is at the interval's start, and is kept for the Jacobian there."""
        found = self._model.field(x, Jet.constant(time.reshape(-1)))
        if interval not in self._field_jets:
            self._field_jets[interval] = found.on(basis(x.shape[0], 1)).map(torch.clone)
        return found

    def result(self, name: str) -> Tensor:
        if name == "states":
            return self._states
        found = self._network_ricci() if name == "network_ricci" else self._pullback.result(name)
        return found.unflatten(0, (len(self._times), -1))

    def _network_ricci(self) -> Tensor:
        for k, (time, x) in enumerate(zip(self._times, self._states, strict=True)):
            if k not in self._field_jets:
                self._rate(k, x.new_tensor(time), Jet.seed(x, 1))
        joined = _joined([self._field_jets[k] for k in range(len(self._times))])
        return network_ricci(joined, Jet.constant(self._pullback.metric)).value


def _joined(jets: list[Jet]) -> Jet:
    """Jets of vectors as one jet at all their points. The points go last in memory, where small sums are quick."""
    return Jet(torch.cat([jet.coefficients.mT for jet in jets], 2).mT, jets[0].basis)


def _working_entries(size: int, order: int) -> int:
    """Roughly the largest array that the curvature of one point needs."""
    return max(size**4 * (size + 1) // 2, size**2 * math.comb(2 * size + 2, 2) * (order - 1) // 2)


def _points(points: ArrayLike) -> Tensor:
    found = torch.as_tensor(points, dtype=torch.float64).detach().clone()
    if found.ndim != 2 or not found.numel():
        raise ValueError(f"points must have shape (N, d), not {tuple(found.shape)}")
    return found


def _metric(function: Function, points: Tensor) -> Callable[[Jet], Jet]:
    """A user's metric as a function of jets, which checks its shape and symmetry."""
    model, size = Model(function, points), points.shape[1]
    if model.shape != (size, size):
        raise ValueError(f"a metric on these points has shape (N, {size}, {size}), not {('N', *model.shape)}")

    def metric(x: Jet) -> Jet:
        g = model(x)
        if (largest((g - g.T).value) > 1e-9 * largest(g.value)).any():
            raise ValueError("the metric is not symmetric")
        return g

    return metric
