"""Two-class toy data, and neural ODE classifiers trained on it through torchdiffeq. All seeds train side by side."""

from __future__ import annotations

import contextlib
import hashlib
import logging
import math
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import filelock
import platformdirs
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional
from torchdiffeq import odeint

from ....numeric.geometry.api import Field
from .settings import Settings

Weights = dict[str, Tensor]  # each with the seeds first
FINER = 8  # times as many steps judge a classifier as trained it
_VERSION = 1  # of the training code, in the cache's key


def dataset(s: Settings, seed: int) -> tuple[Tensor, Tensor]:
    """Points and their classes, 0 or 1."""
    generator, half = torch.Generator().manual_seed(seed), s.points // 2
    share = torch.rand(half, generator=generator, dtype=torch.float64)
    if s.data == "spiral":
        turn = share.sqrt() * math.radians(780)
        first = torch.stack([-turn * turn.cos(), turn * turn.sin()], 1)
    else:
        first = torch.stack([(2 * math.pi * share).cos(), (2 * math.pi * share).sin()], 1)
    draw = torch.randn if s.noise_kind == "gaussian" else torch.rand
    noise = s.noise * draw(2 * half, 2, generator=generator, dtype=torch.float64)
    second = -(first + noise[half:]) if s.data == "spiral" else 0.8 * first + noise[half:]
    points = torch.cat([first + noise[:half], second])
    if s.coordinates == "polar":
        points = torch.stack([points.norm(dim=1), torch.atan2(points[:, 1], points[:, 0])], 1)
    return points / s.scale, torch.arange(2 * half) >= half


def _initial(s: Settings, generator: torch.Generator) -> Weights:
    def layer(name: str, inputs: int, outputs: int, gain: float, *pieces: int) -> Weights:
        shapes = {f"{name}.weight": (*pieces, outputs, inputs), f"{name}.bias": (*pieces, outputs)}
        draws = {key: torch.rand(shape, generator=generator, dtype=torch.float64) for key, shape in shapes.items()}
        return {key: (2 * draw - 1) * gain / math.sqrt(inputs) for key, draw in draws.items()}

    rest = 0.0 if s.start == "identity" else 1.0
    hidden = layer("last", s.width, 2, rest, s.pieces) if s.width else {}
    return {**layer("first", 2, s.width or 2, s.gain, s.pieces), **hidden, **layer("head", 2, 1, rest)}


def _affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.linear(x, weight, bias) if weight.ndim == 2 else torch.baddbmm(bias[:, None], x, weight.mT)


def field_of(s: Settings, weights: Mapping[str, Tensor]) -> Field:
    """x′ = tanh(Wx + b), or with a width V tanh(Wx + b) + c, with new weights for each piece of time."""
    names = [name for name in ("first", "last") if f"{name}.weight" in weights]
    pieces = [
        [(weights[f"{n}.weight"].select(-3, k), weights[f"{n}.bias"].select(-2, k)) for n in names]
        for k in range(s.pieces)
    ]

    def field(t: Tensor, x: Tensor) -> Tensor:
        first, *last = pieces[min(int(float(t) * s.pieces / s.horizon), s.pieces - 1)]
        hidden = torch.tanh(_affine(x, *first))
        return _affine(hidden, *last[0]) if last else hidden

    return field


def _logits(s: Settings, weights: Mapping[str, Tensor], points: Tensor, steps: int) -> Tensor:
    # Evaluated just inside each step, a field that jumps at a node is seen from the step's own side.
    options = {"step_size": s.horizon / steps, "perturb": s.pieces > 1}
    end = odeint(field_of(s, weights), points, points.new_tensor([0, s.horizon]), method="rk4", options=options)[-1]
    return s.logit_scale * _affine(end, weights["head.weight"], weights["head.bias"])[..., 0]


def error_rates(
    s: Settings, weights: Mapping[str, Tensor], points: Tensor, labels: Tensor, finer: int = FINER
) -> Tensor:
    """The share of misclassified points, with `finer` times the steps: a coarse solver can fold the plane."""
    with torch.no_grad():
        return ((_logits(s, weights, points, s.steps * finer) > 0) != labels).double().mean(-1)


def _stacked(parts: list[Weights]) -> Weights:
    return {key: torch.stack([part[key] for part in parts]) for key in parts[0]}


def _train(s: Settings) -> Weights:
    """The best weights of each seed. Only the seeds that still have errors are restarted."""
    generators = [torch.Generator().manual_seed(10_000 + seed) for seed in range(s.seeds)]
    points, labels = (torch.stack(part) for part in zip(*(dataset(s, seed) for seed in range(s.seeds)), strict=True))
    best, errors = _stacked([_initial(s, generator) for generator in generators]), points.new_full((s.seeds,), 2.0)
    for _ in range(1 + s.restarts if s.epochs else 0):
        seeds = errors.nonzero()[:, 0]
        if not len(seeds):
            break
        initial = _stacked([_initial(s, generators[k]) for k in seeds])
        weights = {key: part.requires_grad_() for key, part in initial.items()}
        optimiser = torch.optim.Adam(weights.values(), s.rate, betas=(0.9, s.beta2), weight_decay=s.decay)
        for epoch in range(1, s.epochs + 1):
            order = torch.stack([torch.randperm(points.shape[1], generator=generators[k]) for k in seeds])
            for batch in order.split(s.batch, 1):
                _step(s, weights, optimiser, points[seeds[:, None], batch], labels[seeds[:, None], batch])
            if epoch == s.epochs or (s.restarts and epoch % 3 == 0):  # a recipe with restarts keeps its best epoch
                found, erring = errors[seeds], errors[seeds] > 0
                chosen = {key: part.detach()[erring] for key, part in weights.items()}
                found[erring] = error_rates(s, chosen, points[seeds[erring]], labels[seeds[erring]])
                better = found < errors[seeds]
                errors[seeds[better]] = found[better]
                for key, part in weights.items():
                    best[key][seeds[better]] = part.detach()[better]
                if not errors.any():
                    break
    return best


def _step(s: Settings, weights: Weights, optimiser: torch.optim.Optimizer, points: Tensor, labels: Tensor) -> None:
    """One step of the optimiser, with each seed's gradient clipped on its own."""
    logits = _logits(s, weights, points, s.steps)
    losses = functional.binary_cross_entropy_with_logits(logits, labels.double(), reduction="none")
    gradients = torch.autograd.grad(losses.mean(1).sum(), list(weights.values()))
    norms = torch.cat([part.flatten(1) for part in gradients], 1).norm(dim=1)
    shares = (s.clip / norms).clamp(max=1) if s.clip else torch.ones_like(norms)
    for part, gradient in zip(weights.values(), gradients, strict=True):
        part.grad = gradient * shares.reshape(-1, *[1] * (part.ndim - 1))
    optimiser.step()


def trained(settings: Settings) -> Weights:
    """The weights for these settings, from the user's cache folder if they have been trained before.

    A cached file is a checksum, of the settings and the weights, followed by the weights in the safetensors format.
    """
    folder = Path(os.environ.get("EGREGIUM_CACHE") or platformdirs.user_cache_dir("egregium"))
    key = repr((_VERSION, sorted(asdict(settings).items()))).encode()
    path = folder / f"{hashlib.sha256(key).hexdigest()[:24]}.weights"
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # a cache that cannot be read or written only costs time
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(filelock.FileLock(path.with_suffix(".lock")))
            cached = path.read_bytes()
            if cached[:32] == hashlib.sha256(key + cached[32:]).digest():
                return safetensors.torch.load(cached[32:])
            logging.getLogger(__name__).warning("The cached weights in %s are damaged, and are trained again.", path)
        with torch.enable_grad():
            weights = _train(settings)
        data = safetensors.torch.save(weights)
        with contextlib.suppress(OSError):
            path.write_bytes(hashlib.sha256(key + data).digest() + data)
        return weights
