"""Declared networks as torch objects: their weights, the user's own modules, and their jets."""

from __future__ import annotations

import contextlib
import copy
import functools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ....numeric.jets.taylor import Jet, Unsupported
from ....numeric.models.feedforward import Block, dense_block
from ....numeric.models.modules import Model, in_float64
from ....numeric.models.perceptron import activated, perceptron
from ....numeric.models.shadow import observe
from ....numeric.models.stored import STORED_AS, disturbed, with_disturbed_weights
from ...model.errors import InputError
from ...model.options import out_of_memory
from ...model.suite import Network
from .checkpoints import Checkpoint, Keys, checked
from .loading import Part, built, read_weights


def evaluate(
    network: Network, inputs: Jet, drawn: Sequence[Tensor] | None, rounded: Callable[[Jet], Jet], disturbance: int = 0
) -> Jet:
    """`inputs` are the coordinates and then, if the network has one, the time. For `disturbance` see `Run`."""
    device = inputs.coefficients.device
    disturbance = disturbance and disturbance * (not _is_saved_in_float64(network))
    if network.module:
        model = _model(network, device, disturbance)
        return model(inputs).reshape(-1) if network.role == "map" else model.field(inputs[:-1], inputs[-1])
    parameters = drawn or _parameters(network, device, disturbance)
    return perceptron(inputs, parameters, network.activation, network.output_activation, rounded)


@functools.lru_cache(maxsize=64)
def blocks(network: Network, device: torch.device, disturbance: int) -> Sequence[Block] | None:
    """Those of a map with given weights that is a feedforward network."""
    disturbance = disturbance and disturbance * (not _is_saved_in_float64(network))
    if network.role != "map" or network.drawn:
        return None
    if network.module:
        return _model(network, device, disturbance).blocks
    parts = [part[0] for part in _parameters(network, device, disturbance)]
    names = [*[network.activation] * (len(parts) // 2 - 1), network.output_activation]
    functions = (None if name == "identity" else functools.partial(activated, name) for name in names)
    return [*map(dense_block, parts[::2], parts[1::2], functions)]


def entries(network: Network, device: torch.device) -> int:
    """The size of all that the network computes from one point."""
    return _model(network, device, 0).entries if network.module else 2 * sum(network.layers)


def takes_one_row(network: Network, device: torch.device) -> bool:
    """Whether a module is large, and gives a single row the value that it has in a batch."""
    return _model(network, device, 0).least_rows == 1


def inspected(network: Network) -> tuple[int, bool, Keys]:
    """The number of outputs, whether the weights are drawn afresh each time that the module is built, and their keys.

    This loads the network, so that any mistake in it is found with the file's other mistakes.
    """
    cpu = torch.device("cpu")
    if not network.module:
        return network.layers[-1], False, stored(network)[1]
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
    if not math.prod(shape) or (network.role == "field" and len(shape) != 1):
        raise InputError(f"the module returns shape {('N', *shape)}, and a vector for each point is needed")
    return math.prod(shape), _is_drawn_afresh(network, cpu), _loaded(network, cpu, 0)[1]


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
    saved = read_weights(network.weights, network.keys).values() if isinstance(network.weights, Path) else ()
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


@functools.lru_cache(maxsize=64)
def stored(network: Network) -> tuple[list[Tensor], Keys]:
    """A perceptron's weight, bias, weight, bias, …, in the types that they were saved in, and their keys."""
    assert network.weights is not None
    checkpoint = Checkpoint(network.weights)
    keys = checkpoint.for_perceptron(network)
    return checked(checkpoint.tensors, keys, network), keys


def as_rationals(network: Network) -> list[list[Fraction]]:
    """A perceptron's weights, each part in one list: those of a file exactly, and inline ones as decimals."""
    inline = not isinstance(network.weights, Path)
    parts = (part.detach().double().flatten().tolist() for part in stored(network)[0])
    return [[Fraction(repr(value) if inline else value) for value in part] for part in parts]


@functools.lru_cache(maxsize=64)
def _parameters(network: Network, device: torch.device, disturbance: int) -> list[Tensor]:
    """A perceptron's weights in float64, each with a leading axis of one row."""
    found = (disturbed(value, disturbance) if disturbance else value for value in stored(network)[0])
    return [value.detach().to(device, torch.float64)[None] for value in found]


def _module(network: Network, device: torch.device, seed: int) -> Callable[..., Tensor]:
    return _loaded(network, device, seed)[0]


@functools.lru_cache(maxsize=64)
def _loaded(network: Network, device: torch.device, seed: int) -> tuple[Callable[..., Tensor], Keys]:
    """The module with its weights, and their keys."""
    assert network.module is not None
    if callable(network.module):
        return in_float64(network.module, device), {}
    path, written = network.module
    name, *attributes = written.split(".")
    try:
        with torch.random.fork_rng(devices=[]):  # a module without weights is the same one in every run
            torch.manual_seed(seed)
            module = in_float64(built(path, name, network.package, network.arguments), device)
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(f"cannot build {path.name}:{name}: {type(error).__name__}: {error}") from None
    if not isinstance(module, torch.nn.Module):
        if attributes or network.weights is not None:
            raise InputError(f"{path.name}:{name} gives no nn.Module, so it has no parts and takes no weights")
        return module, {}
    keys, types = {}, vars(module)[STORED_AS]
    if network.weights is not None:
        checkpoint = Checkpoint(network.weights)
        keys = checkpoint.for_module(module, network.prefix)
        module.load_state_dict(state := {own: checkpoint.tensors[key] for own, key in keys.items()})
        types = {part.dtype for part in state.values()}
    module = Part(module, attributes) if attributes else module
    vars(module)[STORED_AS] = types
    return module, keys
