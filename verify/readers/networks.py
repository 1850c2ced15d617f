"""An entry of a claim file's [networks] table."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
import uuid
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from ..model import tree
from ..model.errors import InputError, Unavailable
from ..model.operations import Origin, Variable
from ..model.options import Options
from ..model.suite import NETWORK, Module, Nested, Network
from ..model.tree import Coords, Node
from ..processes.workers import Lost, guarded
from ..schema import ACTIVATIONS, ROLES
from .document import Section, Toml, checked_name
from .text.source import located

DESCRIBED = ("role", "coords", "layers", "activation", "output_activation", "time", "keys")
_PARAMETERS = {"leaky_relu": 0.01, "elu": 1.0}  # torch's defaults
_WITH_PARAMETER = re.compile(r"(\w+) *\( *([0-9]{0,9}\.?[0-9]{1,17}(?:e-[0-9])?) *\)")
UNNAMED_TIME = Variable("time", origin=Origin.TIME)
_WIDEST, _MOST_DRAWN = 65_536, 100_000


def declared(name: str, spec: Section, coords: Coords, folder: Path, options: Options, live: Module | None) -> Node:
    role = spec.choice("role", ROLES)
    time = _time(spec)
    if time and (role == "map" or time in coords):
        raise spec.error("time", "only a field has a time, and it is not one of the coordinates")
    weights = _weights(spec, folder)
    digests = {"weights": _digest(weights)} if weights is not None else {}
    prefix = _prefix(spec)
    if "arguments" in spec and "module" not in spec:
        raise spec.error("arguments", "arguments are those of a module's constructor")
    if "module" in spec or live is not None:
        if "layers" in spec or "activation" in spec or "output_activation" in spec:
            raise spec.error("module", "give either module, or layers and activation")
        module = _module(spec, folder, options) if live is None else live
        digests |= {"code": _digest(module[0])} if isinstance(module, tuple) else {}
        network = Network(
            name, role, coords, (), "", weights, module, (*digests.items(),), uuid.uuid4().hex, prefix=prefix,
            package=_package(module[0], folder) if isinstance(module, tuple) else (), arguments=_arguments(spec),
        )  # fmt: skip
        time = time or (UNNAMED_TIME if role == "field" else None)
    else:
        layers, width = spec.sizes("layers", _WIDEST), len(coords) + bool(time)
        if len(layers) < 2 or layers[0] != width:
            advice = '; for the time as a last input, add time = "t"' if role == "field" and not time else ""
            raise spec.error("layers", f"layers starts with the {width} inputs and ends with the outputs{advice}")
        activation = _activation(spec, "activation", "identity" if len(layers) == 2 else None)
        last = _activation(spec, "output_activation", "identity")
        origin = str(weights) if isinstance(weights, Path) else ""
        network = Network(
            name, role, coords, layers, activation, weights, None, (*digests.items(),), origin, last, prefix
        )
        if network.drawn and sum(a * b for a, b in itertools.pairwise(layers)) > _MOST_DRAWN:
            raise spec.error("layers", f"the search draws {_MOST_DRAWN:,} weights at most: give a weights file")
    with located((*spec.key, "module" if network.module else "weights")):
        size, afresh, keys = _inspected(network, options)
    if role == "field" and size != len(coords):
        key = "module" if network.module else "layers"
        raise spec.error(key, f"a field on {len(coords)} coordinates has {len(coords)} outputs, not {size}")
    return _node(replace(network, afresh=afresh, keys=keys), size, time)


def description(network: Network, time: Variable | None) -> dict[str, object]:
    """A perceptron as a certificate states it. One with weights has `keys`, which say where those were read."""
    return {
        "role": network.role,
        "coords": [*dict.fromkeys(own.name for own in network.coords)],
        "layers": [*network.layers],
        "activation": network.activation,
        "output_activation": network.output_activation,
        **({"time": time.name} if time else {}),
        **({} if network.drawn else {"keys": dict(network.keys)}),
    }


def described(name: str, spec: Section, coords: Coords) -> Node:
    """The perceptron of a `description`. It reads no file, and its weights are no part of it."""
    role, layers = spec.choice("role", ROLES), spec.sizes("layers", _WIDEST)
    time = _time(spec)
    fits = len(layers) > 1 and layers[0] == len(coords) + bool(time) and time not in coords
    if not fits or (layers[-1] != len(coords) if role == "field" else time):
        raise spec.error("layers", "the layers do not fit the coordinates, the time and the role")
    keys = spec.section("keys")
    network = Network(
        name, role, coords, layers, _activation(spec, "activation", None), {} if "keys" in spec else None, None,
        origin=uuid.uuid4().hex if "keys" in spec else "",
        output_activation=_activation(spec, "output_activation", "identity"), keys={key: keys.text(key) for key in keys},
    )  # fmt: skip
    return _node(network, layers[-1], time)


def _time(spec: Section) -> Variable | None:
    return Variable(checked_name(spec, spec.text("time"))) if "time" in spec else None


def _node(network: Network, outputs: int, time: Variable | None) -> Node:
    inputs = [tree.symbol(own) for own in (*network.coords, time) if own]
    kind: tree.Kind = "map" if network.role == "map" else "field"
    return tree.make(NETWORK, network, inputs, (outputs,), kind=kind, coords=network.coords, time=time)


def _activation(spec: Section, key: str, default: str | None) -> str:
    """An activation's name, with its parameter in parentheses if it has one."""
    found = _WITH_PARAMETER.fullmatch(spec.text(key).casefold()) if key in spec else None
    if found and found[1] in _PARAMETERS:
        return f"{found[1]}({float(found[2])})"
    name = spec.choice(key, ACTIVATIONS, default)
    return f"{name}({_PARAMETERS[name]})" if name in _PARAMETERS else name


def _prefix(spec: Section) -> tuple[str, ...]:
    found = tuple(own.removesuffix(".") if isinstance(own, str) else "" for own in spec.items("prefix"))
    if "prefix" in spec and not ("weights" in spec and found and all(found) and len({*found}) == len(found)):
        raise spec.error("prefix", 'prefix is how some keys of the weights begin, as in "decoder" or ["fc3", "fc4"]')
    return found


def _arguments(spec: Section) -> list[object] | dict[str, object]:
    def plain(value: Toml) -> Toml:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return [*map(plain, value)]
        if not isinstance(value, str | int | Decimal):
            raise spec.error("arguments", "arguments are numbers, text, true, false, lists and tables")
        return float(value) if isinstance(value, Decimal) else value

    by_name = "arguments" in spec and isinstance(spec["arguments"], dict)
    return plain(spec["arguments"] if by_name else spec.items("arguments"))


def _package(path: Path, folder: Path) -> tuple[str, ...]:
    """The folders above a file that have an __init__.py or lie inside the claim file's, from the outermost."""
    inside, found = Path(os.path.abspath(folder)), list[str]()
    for own in Path(os.path.abspath(path)).parents:
        if not own.name.isidentifier() or not (inside in own.parents or os.path.isfile(own / "__init__.py")):
            break
        found.insert(0, own.name)
    return tuple(found)


def _inspected(network: Network, options: Options) -> tuple[int, bool, dict[str, str]]:
    """The number of outputs, and the network's `afresh` and `keys`. A user's module runs in a worker."""
    if network.drawn or (options.exact_only and network.layers):
        return network.layers[-1], False, {}
    if options.exact_only:
        if network.role == "field":
            return len(network.coords), False, {}
        raise Unavailable(f"The module {network.name} needs the numeric route: run without --exact-only.")
    from ..words.objects.models import inspected

    try:
        return guarded(inspected, network, options) if network.module else inspected(network)
    except Lost as lost:
        raise Unavailable(f"The first call of the module {network.name} {lost}") from None


def _file(spec: Section, key: str, folder: Path, written: str) -> Path:
    path = folder / written.replace("\\", "/")
    if not os.path.isfile(path):
        raise spec.error(key, f"there is no file {written} (paths are relative to the claim file)")
    return path


def _digest(source: Path | dict[str, Nested]) -> str:
    if not isinstance(source, Path):
        return hashlib.sha256(repr(source).encode()).hexdigest()
    try:
        with source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{source.name} cannot be read: {error.strerror}") from None


def _weights(spec: Section, folder: Path) -> Path | dict[str, Nested] | None:
    if "weights" not in spec:
        return None
    if isinstance(spec["weights"], dict):
        return _flattened(spec["weights"])
    return _file(spec, "weights", folder, spec.text("weights"))


def _module(spec: Section, folder: Path, options: Options) -> tuple[Path, str]:
    file, _, name = spec.text("module").rpartition(":")
    if not file or not all(map(str.isidentifier, name.split("."))):
        raise spec.error("module", 'module is written "model.py:Field"')
    if not options.allow_code:
        raise spec.error("module", f"this would run the code in {file}: pass --allow-code if you trust it")
    return _file(spec, "module", folder, file), name


def _flattened(weights: dict[str, Toml], prefix: str = "") -> dict[str, Nested]:
    def floats(value: Toml) -> Nested:
        if isinstance(value, list):
            return [floats(item) for item in value]
        return float(value) if isinstance(value, Decimal) else value

    found = {}
    for key, value in weights.items():
        found.update(_flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: floats(value)})
    return found
