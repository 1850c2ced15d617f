"""Statistics of trained classifiers, one value for each seed."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import torch
from scipy.stats import spearmanr
from torch import Tensor

from ....numeric.geometry.api import flow_geometry
from ....numeric.geometry.results import FlowGeometry
from ....numeric.jets.taylor import largest
from . import training

NODES = 10
_POINTS = 200  # at which the geometry is measured


def round_sphere(x: Tensor) -> Tensor:
    return 4 * torch.eye(2, dtype=x.dtype) / (1 + (x * x).sum(1))[:, None, None] ** 2


class Run:
    """One seed's data and trained field."""

    def __init__(self, settings: Mapping[str, Any], weights: training.Weights, seed: int) -> None:
        self.settings = s = SimpleNamespace(**settings)
        self.weights = {key: part[seed] for key, part in weights.items()}
        self.points, self.labels = training.dataset(s, seed)
        self.field, self.times = (
            training.field_of(s, self.weights),
            torch.linspace(0, s.horizon, NODES, dtype=torch.float64),
        )
        self.solver = {
            "method": "rk4",
            "step_size": s.horizon / (NODES - 1) / -(-s.steps * training.FINER // (NODES - 1)),
        }
        self._chosen = slice(None, None, max(1, len(self.points) // _POINTS))

    def error_rate(self, finer: int = training.FINER) -> Tensor:
        return training.error_rates(self.settings, self.weights, self.points, self.labels, finer)

    def _geometry(self, times: Tensor, **options: Any) -> FlowGeometry:
        return flow_geometry(self.field, self.points[self._chosen], times, **self.solver, **options)

    @functools.cached_property
    def strain(self) -> Tensor:
        """The size of P at each time and point."""
        return torch.linalg.matrix_norm(self._geometry(self.times).network_ricci)

    def correlation(self) -> float:
        """The lowest, over the times, of the rank correlation of P's size with the distance to the other class."""
        states = flow_geometry(self.field, self.points, self.times, **self.solver).states
        apart = torch.cdist(states[:, self._chosen], states).masked_fill(
            self.labels[self._chosen, None] == self.labels, torch.inf
        )
        return min(
            float(spearmanr(sizes, distances)[0]) for sizes, distances in zip(self.strain, apart.amin(2), strict=True)
        )

    def flatness(self) -> Tensor:
        found = self._geometry(self.times[[0, -1]], curvature=True)
        return (largest(found.ricci[0]) / largest(found.christoffel[0]) ** 2).max()

    def sphere_error(self) -> Tensor:
        found = self._geometry(self.times[[0, -1]], curvature=True, output_metric=round_sphere)
        return (largest(found.ricci[0] - found.metric[0]) / largest(found.metric[0])).max()


STATISTICS: dict[str, Callable[[Run], Any]] = {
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
def runs(settings: tuple[tuple[str, Any], ...]) -> list[Run]:
    weights = training.trained(dict(settings))
    return [Run(dict(settings), weights, seed) for seed in range(dict(settings)["seeds"])]


@functools.lru_cache(maxsize=256)
def statistic(settings: tuple[tuple[str, Any], ...], name: str) -> list[float]:
    return [float(STATISTICS[name](run)) for run in runs(settings)]
