"""Networks for reproducers, in plain torch. In a script that has a network, `odeint` here replaces the one in mpmath."""

from __future__ import annotations

import hashlib
import runpy
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import torchdiffeq
from mpmath import mp
from sympy import Array

from .numerics import accuracy, numerical


def network(function: Callable[[Any], Any], inputs: Sequence[Any], size: int) -> Any:
    """A torch function of a vector as SymPy functions of the inputs. Their derivatives come from autograd, in float64."""

    @lru_cache(maxsize=1000)
    def variable(point: tuple[float, ...]) -> tuple[Any, Any]:
        x = torch.tensor(point, dtype=torch.float64, requires_grad=True)
        return x, function(x)

    @lru_cache(maxsize=1000)
    def derivative(point: tuple[float, ...], by: tuple[Any, ...]) -> Any:
        return gradients(point, by[:-1])[:, inputs.index(by[-1])] if by else variable(point)[1]

    @lru_cache(maxsize=1000)
    def gradients(point: tuple[float, ...], by: tuple[Any, ...]) -> Any:
        x = variable(point)[0]
        values = derivative(point, by) + 0 * x.sum()  # so that a constant has a gradient too
        return torch.stack([torch.autograd.grad(value, x, create_graph=True)[0] for value in values])

    def partial(by: tuple[Any, ...]) -> Any:
        return lambda point: [*map(mp.mpf, derivative(tuple(map(float, point.values())), by).tolist())]

    return Array(numerical(partial, inputs, size))


def odeint(rate: Callable[[Any, Any], Any], state: Any, start: Any, end: Any) -> list[Any]:
    """y' = rate(s, y) by torchdiffeq."""

    def tensor(values: Any) -> Any:
        return torch.tensor([*map(float, values)], dtype=torch.float64)

    def slopes(s: Any, y: Any) -> Any:
        return tensor(rate(mp.mpf(float(s)), [*map(mp.mpf, y.tolist())]))

    times, tolerance = tensor([start, end]), max(float(accuracy()), 1e-13)
    options = {"first_step": (times[1] - times[0]) / 4, "step_t": times[1:], "norm": lambda error: error.abs().max()}
    found = torchdiffeq.odeint(
        slopes, tensor(state), times, rtol=tolerance, atol=tolerance, method="dopri8", options=options
    )
    return [*map(mp.mpf, found[-1].tolist())]


def perceptron(weights: dict[str, Any], activation: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """nn.Sequential(Linear, activation, Linear, ...) with this state dict."""
    state = {".".join(key.split(".")[-2:]): torch.as_tensor(w, dtype=torch.float64) for key, w in weights.items()}

    def forward(x: Any) -> Any:
        for k in range(0, 2 * sum(key.endswith("weight") for key in state), 2):
            x = state[f"{k}.weight"] @ (activation(x) if k else x) + state.get(f"{k}.bias", 0)
        return x

    return forward


def find(name: str, sha256: str) -> Path:
    """The very file that was checked: in a folder above this script, or under the one named, or the current one."""
    above = [folder / name for folder in Path(sys.argv[0]).resolve().parents]
    for path in chain(above, *(Path(folder).rglob("*") for folder in sys.argv[1:] or ["."])):
        if path.name == name and path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
            return path
    raise SystemExit(f"Name the folder that holds {name!a}, as it was checked: python SCRIPT FOLDER")


def read_weights(path: Path) -> dict[str, Any]:
    """Tensors only: nothing in the file is run."""
    if path.suffix.lower() == ".safetensors":
        from safetensors.torch import load_file

        return load_file(path)
    return torch.load(path, map_location="cpu", weights_only=True)


def module(path: Path, name: str, role: str, weights: dict[str, Any] | None = None) -> Callable[[Any], Any]:
    """The authors' own module, whose file is run."""
    sys.path.insert(0, str(path.parent))
    torch.manual_seed(0)
    found = runpy.run_path(str(path))[name]
    model = found if isinstance(found, torch.nn.Module) else found()
    model = model.double().requires_grad_(False) if isinstance(model, torch.nn.Module) else model
    if weights is not None:
        model.load_state_dict({key: torch.as_tensor(w, dtype=torch.float64) for key, w in weights.items()})
    return on_a_vector(model, role)


def layer_norm(x: Any, normalized_shape: Sequence[int], weight: Any = None, bias: Any = None, eps: float = 1e-5) -> Any:
    """Written out, because torch's own has wrong third derivatives."""
    axes = tuple(range(-len(normalized_shape), 0))
    x = x - x.mean(axes, keepdim=True)
    x = x * ((x * x).mean(axes, keepdim=True) + eps) ** -0.5
    return x * (1 if weight is None else weight) + (0 if bias is None else bias)


def on_a_vector(model: Any, role: str) -> Callable[[Any], Any]:
    """A model of a batch as a function of one point. A field's time is the last input."""

    def forward(x: Any) -> Any:
        rows = torch.stack([x, x])  # a single row would lose its axis to squeeze()
        with patch.object(torch.nn.functional, "layer_norm", layer_norm):
            return (model(x[-1], rows[:, :-1].contiguous()) if role == "field" else model(rows))[0]

    return forward
