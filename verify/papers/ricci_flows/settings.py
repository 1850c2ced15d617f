"""The settings of a training experiment, which docs/experiments.md describes. Reading them needs no torch."""

from dataclasses import dataclass
from typing import Annotated, Literal


@dataclass(frozen=True)
class Settings:
    """A number is annotated with its least and greatest values."""

    data: Literal["spiral", "circles"] = "spiral"
    points: Annotated[int, 20, 20_000] = 1000
    noise: Annotated[float, 0, 100] = 0.02
    noise_kind: Literal["gaussian", "uniform"] = "gaussian"
    coordinates: Literal["cartesian", "polar"] = "cartesian"
    scale: Annotated[float, 1e-6, 1e6] = 1.0
    width: Annotated[int, 0, 512] = 32
    pieces: Annotated[int, 1, 100] = 1
    horizon: Annotated[float, 1e-6, 1000] = 1.0
    steps: Annotated[int, 1, 200] = 8
    start: Literal["random", "identity"] = "random"
    gain: Annotated[float, 0, 100] = 1.0
    logit_scale: Annotated[float, 1e-6, 1000] = 1.0
    epochs: Annotated[int, 0, 2000] = 25
    batch: Annotated[int, 1, 20_000] = 100
    rate: Annotated[float, 1e-9, 10] = 0.01
    beta2: Annotated[float, 0, 0.999999] = 0.999
    decay: Annotated[float, 0, 10] = 0.0
    clip: Annotated[float, 0, 1e6] = 0.0
    restarts: Annotated[int, 0, 20] = 0
    seeds: Annotated[int, 1, 100] = 5
