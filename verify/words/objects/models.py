"""Declared networks as torch objects: their weights, the user's own modules, and their jets."""

from __future__ import annotations

import contextlib
import copy
import functools
import importlib.util
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from ....numeric.jets.taylor import Jet, Unsupported
from ....numeric.models.modules import Model, in_float64, through
from ....numeric.models.perceptron import perceptron
from ....numeric.models.shadow import observe
from ....numeric.models.stored import STORED_AS, disturbed, with_disturbed_weights
from ...model.errors import InputError
from ...model.options import out_of_memory
from ...model.suite import Nested, Network


def evaluate(
    network: Network, inputs: Jet, drawn: Sequence[Tensor] | None, rounded: Callable[[Jet], Jet], disturbance: int = 0
) -> Jet:
    """`inputs` are the coordinates and then, if the network has one, the time. For `disturbance` see `Run`."""
    device = inputs.coefficients.device
    disturbance = disturbance and disturbance * (not _is_saved_in_float64(network))
    if network.module:
        model = _model(network, device, disturbance)
        return model(inputs) if network.role == "map" else _field(model, inputs)
    return perceptron(inputs, drawn or _parameters(network, device, disturbance), network.activation, rounded)


def inspected(network: Network) -> tuple[int, bool]:
    """The number of outputs, and whether the weights are drawn afresh each time that the module is built.

    This loads the network, so that any mistake in it is found with the file's other mistakes.
    """
    cpu = torch.device("cpu")
    if not network.module:
        _parameters(network, cpu, 0)
        return network.layers[-1], False
    try:
        shape = _model(network, cpu, 0).shape
    except Unsupported:  # no mistake in the file: the claims that use it will be undecided, with this reason
        module, points = copy.deepcopy(_module(network, cpu, 0)), _sample(network, cpu)
        shape = points.shape[1:] if network.role == "field" else module(points).shape[1:]
    except InputError:
        raise
    except Exception as error:
        if out_of_memory(error):
            raise
        call = "forward(t, x)" if network.role == "field" else "forward(x)"
        raise InputError(f"{call} failed on x of shape (N, {len(network.coords)}): {error}") from None
    if len(shape) != 1:
        raise InputError(f"the module returns shape {('N', *shape)}, and a vector for each point is needed")
    return shape[0], _is_drawn_afresh(network, cpu)


def _is_drawn_afresh(network: Network, device: torch.device) -> bool:
    """Whether two builds of the module differ in a tensor or an array that they hold."""
    if callable(network.module):
        return False

    def held(module: object) -> list[str]:
        parts = module.modules() if isinstance(module, torch.nn.Module) else ()
        values = [v for part in parts for v in (*part.parameters(False), *part.buffers(False), *vars(part).values())]
        return [repr(v.flatten()[:64].tolist()) for v in values if isinstance(v, Tensor | np.ndarray)]

    return held(_module(network, device, 0)) != held(_module(network, device, 1))


def reads_time_as_a_float(network: Network) -> bool:
    """Whether a module turns its time into a Python float. What it computes from that, no solver can watch."""
    if not network.module or network.role != "field":
        return False
    cpu = torch.device("cpu")
    module, points = _module(network, cpu, 0), _sample(network, cpu)
    for time in (0.0, 0.3, 0.6, 0.97, 3.0, 30.0):
        with contextlib.suppress(Exception):  # the module need not exist at each of these times
            first, second = (observe(module, [points.new_tensor([t]), points[None]]) for t in (time, time + 0.0137))
            if [part.tolist() for part in first] != [part.tolist() for part in second]:
                return True
    return False


@functools.lru_cache(maxsize=64)
def _is_saved_in_float64(network: Network) -> bool:
    saved = _state(network.weights).values() if isinstance(network.weights, Path) else ()
    return {part.dtype for part in saved if part.is_floating_point()} == {torch.float64}


def _sample(network: Network, device: torch.device) -> Tensor:
    return torch.linspace(0.1, 0.9, 3 * len(network.coords), dtype=torch.float64, device=device).reshape(3, -1)


@functools.lru_cache(maxsize=64)
def _model(network: Network, device: torch.device, disturbance: int) -> Model:
    points, module = _sample(network, device), _module(network, device, 0)
    return Model(
        with_disturbed_weights(module, disturbance) if disturbance else module,
        points,
        *[points.new_tensor(0.0)] * (network.role == "field"),
    )


def _state(weights: Path | Mapping[str, Nested]) -> dict[str, Tensor]:
    if not isinstance(weights, Path):
        try:
            return {key: torch.tensor(value, dtype=torch.float64) for key, value in weights.items()}
        except (TypeError, ValueError):
            raise InputError("inline weights are rectangular arrays of numbers") from None
    try:
        if weights.suffix.lower() == ".safetensors":
            state = safetensors.torch.load_file(weights)
        else:
            state = torch.load(weights, map_location="cpu", weights_only=True)
    except Exception as error:
        if out_of_memory(error):
            raise
        raise InputError(
            f"{weights.name} is not a plain state dict: save it with torch.save(model.state_dict(), ...)"
        ) from None
    if not isinstance(state, Mapping) or not all(isinstance(value, Tensor) for value in state.values()):
        raise InputError(f"{weights.name} holds more than tensors: save it with torch.save(model.state_dict(), ...)")
    return {str(key): value for key, value in state.items()}


@functools.lru_cache(maxsize=64)
def _parameters(network: Network, device: torch.device, disturbance: int) -> list[Tensor]:
    """The weights of nn.Sequential(Linear, activation, Linear, …), each with a leading axis of one row."""
    assert network.weights is not None
    state = _state(network.weights)
    # A Sequential that is an attribute of a module has its name before every key.
    owners = {key.rpartition(".")[0].rpartition(".")[0] for key in state}
    prefix = f"{owners.pop()}." if len(owners) == 1 else ""
    state = {key.removeprefix(prefix): value for key, value in state.items()}
    found = []
    for k, shape in enumerate(network.shapes):
        key = f"{k // 2 * 2}.{'bias' if k % 2 else 'weight'}"
        if key not in state and not k % 2:
            raise InputError(f"the weights have no {key}, which layers = {list(network.layers)} needs")
        value = state.pop(key, torch.zeros(shape))
        if tuple(value.shape) != shape:
            raise InputError(
                f"{key} has shape {list(value.shape)}, and layers = {list(network.layers)} needs {list(shape)}"
            )
        if value.is_complex() or not value.isfinite().all():
            raise InputError(f"{key} holds values that are not finite real numbers")
        found.append((disturbed(value, disturbance) if disturbance else value).detach().to(device, torch.float64)[None])
    if state:
        raise InputError(
            f"the weights hold {next(iter(state))}, which layers = {list(network.layers)} has no place for"
        )
    return found


@functools.lru_cache(maxsize=64)
def _module(network: Network, device: torch.device, seed: int) -> Callable[..., Tensor]:
    assert network.module is not None
    if callable(network.module):
        return in_float64(network.module, device)
    path, name = network.module
    sys.path.insert(0, str(path.parent))
    loaded = set(sys.modules)
    try:
        spec = importlib.util.spec_from_file_location(f"egregium_user_{path.stem}", path)
        assert spec and spec.loader
        code = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        with torch.random.fork_rng(devices=[]):  # a module without weights is the same one in every run
            torch.manual_seed(seed)
            spec.loader.exec_module(code)
            found = getattr(code, name)
            module = found if isinstance(found, torch.nn.Module) else found()
        module = in_float64(module, device)
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(f"cannot build {path.name}:{name}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(str(path.parent))
        for own in sys.modules.keys() - loaded:  # the files beside it run again in the next build
            if (path.parent / f"{own}.py").is_file():
                del sys.modules[own]
    if network.weights is not None:
        try:
            module.load_state_dict(state := _state(network.weights))  # type: ignore[attr-defined]
            vars(module)[STORED_AS] = {part.dtype for part in state.values()}
        except RuntimeError as error:
            raise InputError(" ".join(str(error).split())) from None
    return module


def _field(model: Model, inputs: Jet) -> Jet:
    """forward(t, x) takes one time for all rows, and here each point has its own."""
    x, times = inputs[:-1], inputs.coefficients[..., -1].nan_to_num(0.0)
    steady = not times[1:].any()
    distinct, group = times.unique(dim=1, return_inverse=True)
    if steady and distinct.shape[1] == 1:
        return model(x, distinct[0, 0])
    try:
        return through(torch.vmap(lambda row: model.function(row[-1], row[None, :-1])[0]), inputs)
    except RuntimeError:  # it needs the time as a number, so it runs once for each
        result = torch.empty_like(x.coefficients)
        for k, time in enumerate(distinct.T):
            rows = Jet(x.coefficients[:, group == k], x.basis)
            result[:, group == k] = (
                model(rows, time[0]) if steady else through(model.function, rows, time)
            ).coefficients
        return Jet(result, x.basis)
