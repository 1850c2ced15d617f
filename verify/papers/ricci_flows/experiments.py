"""Statistics of trained classifiers, one value for each seed."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import torch
from scipy.stats import spearmanr
from torch import Tensor

from ....numeric.geometry.api import Function, flow_geometry
from ....numeric.geometry.results import FlowGeometry
from ....numeric.jets.taylor import largest
from ....numeric.solvers.ode import SolverOptions
from . import training

_TIMES, _POINTS = 10, 200  # at which the geometry is measured
_Items = tuple[tuple[str, object], ...]  # the settings, as the reader has checked them


def round_sphere(x: Tensor) -> Tensor:
    return 4 * torch.eye(2, dtype=x.dtype) / (1 + (x * x).sum(1))[:, None, None] ** 2


class Run:
    """One seed's data and trained field."""

    def __init__(self, settings: training.Settings, weights: training.Weights, seed: int) -> None:
        self.settings, self.weights = settings, {key: part[seed] for key, part in weights.items()}
        self.points, self.labels = training.dataset(settings, seed)
        self.field = training.field_of(settings, self.weights)
        self.times = torch.linspace(0, settings.horizon, _TIMES, dtype=torch.float64)
        steps = math.ceil(settings.steps * training.FINER / (_TIMES - 1))  # between two of the times
        self.solver = SolverOptions(method="rk4", step_size=settings.horizon / (_TIMES - 1) / steps)
        self._chosen = slice(None, None, max(1, len(self.points) // _POINTS))

    def error_rate(self, finer: int = training.FINER) -> Tensor:
        return training.error_rates(self.settings, self.weights, self.points, self.labels, finer)

    def _geometry(self, times: Tensor, curvature: bool = False, output: Function | None = None) -> FlowGeometry:
        points = self.points[self._chosen]
        return flow_geometry(self.field, points, times, curvature=curvature, output_metric=output, **self.solver)

    @functools.cached_property
    def strain(self) -> Tensor:
        """The size of P at each time and point."""
        return torch.linalg.matrix_norm(self._geometry(self.times).network_ricci)

    def correlation(self) -> float:
        """The lowest, over the times, of the rank correlation of P's size with the distance to the other class."""
        states = flow_geometry(self.field, self.points, self.times, **self.solver).states
        same_class = self.labels[self._chosen, None] == self.labels
        distances = torch.cdist(states[:, self._chosen], states).masked_fill(same_class, torch.inf).amin(2)
        return min(float(spearmanr(*pair)[0]) for pair in zip(self.strain, distances, strict=True))

    def flatness(self) -> Tensor:
        found = self._geometry(self.times[[0, -1]], curvature=True)
        return (largest(found.ricci[0]) / largest(found.christoffel[0]) ** 2).max()

    def sphere_error(self) -> Tensor:
        found = self._geometry(self.times[[0, -1]], curvature=True, output=round_sphere)
        return (largest(found.ricci[0] - found.metric[0]) / largest(found.metric[0])).max()


STATISTICS: dict[str, Callable[[Run], Tensor | float]] = {
    "error_rate": Run.error_rate,
    "training_error_rate": lambda run: run.error_rate(1),
    "success": lambda run: run.error_rate() == 0,
    "correlation": Run.correlation,
    "strain": lambda run: run.strain[0].median(),
    "final_strain": lambda run: run.strain[-1].median(),
    "final_share": lambda run: run.strain[-1].max() / run.strain.max(),
    "flatness": Run.flatness,
    "sphere_error": Run.sphere_error,
}


@functools.lru_cache(maxsize=32)
def runs(settings: _Items) -> list[Run]:
    typed = training.Settings(**dict(settings))  # type: ignore[arg-type]
    weights = training.trained(typed)
    return [Run(typed, weights, seed) for seed in range(typed.seeds)]


@functools.lru_cache(maxsize=256)
@torch.inference_mode(False)  # since it may have to train
def statistic(settings: _Items, name: str) -> list[float]:
    return [float(STATISTICS[name](run)) for run in runs(settings)]
