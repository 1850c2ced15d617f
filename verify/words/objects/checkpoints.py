"""Finding a network's weights among the tensors of a checkpoint. What fits in no way, or in two, is refused."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor

from ...model.errors import InputError
from ...model.options import out_of_memory
from ...model.suite import Nested, Network, shared_owners
from .loading import read_file, tensors_in

Keys = dict[str, str]
"""For each entry of the network's own state dict, its name in the checkpoint."""

_WRAPPERS = ("module", "_orig_mod")  # what DataParallel and torch.compile put into a key
_LISTED = 24


class Checkpoint:
    """`tensors` has every tensor, under the keys that lead to it, joined by dots."""

    def __init__(self, weights: Path | Mapping[str, Nested]) -> None:
        found = tensors_in(_read(weights))
        self.tensors = {".".join(path): tensor for path, tensor in found.items()}
        if not found or len(self.tensors) < len(found):
            raise InputError("the weights hold no state dict: save it with torch.save(model.state_dict(), ...)")
        # torch keeps the order in which the model made its layers, and safetensors sorts them.
        self._is_in_order = isinstance(weights, Path) and weights.suffix.lower() != ".safetensors"
        self._dictionaries: dict[tuple[str, ...], list[str]] = {}
        for path in found:
            self._dictionaries.setdefault(path[:1] if len(path) > 1 else (), []).append(".".join(path))

    def for_perceptron(self, network: Network) -> Keys:
        """The keys are those of nn.Sequential(Linear, activation, Linear, …)."""
        return self._only(network.prefix, lambda parts: self._layers(parts, network))

    def for_module(self, module: torch.nn.Module, prefix: Sequence[str]) -> Keys:
        return self._only(prefix, lambda parts: self._entries([key for part in parts for key in part], module))

    def _only(self, prefix: Sequence[str], fit: Callable[[list[list[str]]], Keys]) -> Keys:
        """The keys from the one group of tensors that fits. A group has a part for each prefix."""
        groups, fitting, misfits = self._groups(prefix), {}, []
        for name, parts in groups.items():
            try:
                fitting[name] = fit(parts)
            except InputError as error:
                misfits.append(error.message)
        if len(fitting) == 1:
            return next(iter(fitting.values()))
        if fitting:
            cause = f"the weights fit in {len(fitting)} ways: choose with {_prefixes(fitting, prefix)}"
        elif not groups:
            cause = f"no key begins with {' and '.join(prefix)}"
        else:
            cause = misfits[0] if prefix or len(groups) == 1 else "no dictionary in the file fits"
            owners = dict.fromkeys(owner for key in self.tensors for owner in _owners(key)[:-1])
            if not prefix and (others := [own for own in owners if self._fits(own, fit)]):
                cause += f"; a part fits, with {_prefixes(others, ())}"
        raise InputError(f"{cause}. The keys that were found are {self._listed()}")

    def _fits(self, owner: str, fit: Callable[[list[list[str]]], Keys]) -> bool:
        with suppress(InputError):
            return bool(fit([self._under(owner)]))
        return False

    def _under(self, owner: str) -> list[str]:
        return [key for key in self.tensors if key.startswith(f"{owner}.")]

    def _groups(self, prefix: Sequence[str]) -> dict[str, list[list[str]]]:
        """By name: each dictionary of the file or, with prefixes, the keys that have them after one same beginning."""
        if not prefix:
            return {".".join(name): [keys] for name, keys in self._dictionaries.items()}
        starts = dict.fromkeys(["", *(f"{owner}." for key in self.tensors for owner in _owners(key))])
        groups = {start: [self._under(start + own) for own in prefix] for start in starts}
        groups = {start: parts for start, parts in groups.items() if all(parts)}
        return {"": groups[""]} if "" in groups else groups

    def _listed(self) -> str:
        shown = [f"{key} {list(tensor.shape)}" for key, tensor in self.tensors.items()]
        if len(shown) <= _LISTED:
            return ", ".join(shown)
        depths = ([*dict.fromkeys(".".join(key.split(".")[:n]) for key in self.tensors)] for n in range(4, 0, -1))
        owners = next((own for own in depths if len(own) <= _LISTED), [])
        rest = f" and {len(shown) - _LISTED} more" + (f", all under {', '.join(owners)}" if owners else "")
        return ", ".join(shown[:_LISTED]) + rest

    def _layers(self, parts: list[list[str]], network: Network) -> Keys:
        """Layers go where their shapes fit. Those of one shape go by their prefixes, and then by the numbers in their names."""
        declared, wanted = f"layers = {list(network.layers)}", network.shapes[::2]
        part_of = {key: k for k, part in enumerate(parts) for key in part}
        names = [key.removesuffix("weight") for key in part_of if key.rpartition(".")[2] == "weight"]
        if others := [
            key for key in part_of if key not in {name + end for name in names for end in ("weight", "bias")}
        ]:
            raise InputError(f"the weights hold {others[0]}, which {declared} has no place for")
        if len(names) != len(wanted):
            raise InputError(f"the weights have {len(names)} layers, and {declared} needs {len(wanted)}")

        def place(name: str) -> tuple[int, list[str], list[int]]:
            return part_of[f"{name}weight"], re.split("[0-9]+", name), [*map(int, re.findall("[0-9]{1,18}", name))]

        def shape(name: str) -> tuple[int, ...]:
            return tuple(self.tensors[f"{name}weight"].shape)

        left, ordered = sorted(names, key=place), list[str]()
        for needed in wanted:
            if not (fitting := [name for name in left if shape(name) == needed]):
                odd = next((name for name in left if shape(name) not in wanted), left[0])
                raise InputError(f"{odd}weight has shape {list(shape(odd))}, and {declared} needs {list(needed)}")
            first, *rest = map(place, fitting)
            if any(own[0] == first[0] and (own[1] != first[1] or own == first) for own in rest):
                unordered = ", ".join(name[:-1] for name in fitting)
                raise InputError(f"{unordered} have one shape and could come in any order: list the layers in prefix")
            ordered.append(left.pop(left.index(fitting[0])))
        for k, name in enumerate(ordered):
            for later in ordered[k + 1 :]:
                a, b = place(name), place(later)
                if a[0] > b[0] or (a[:2] == b[:2] and a > b):
                    raise InputError(
                        f"{name}weight has shape {list(shape(name))}, so {declared} would put it too early"
                    )
        for name in ordered if self._is_in_order else ():
            run = [own for own in names if place(own)[:2] == place(name)[:2]]
            if len({*map(shape, run)}) == 1 and run == sorted(run, key=place, reverse=True) != sorted(run):
                listed = ", ".join(own[:-1] for own in run)
                raise InputError(f"{listed} have one shape and were saved counting down: list the layers in prefix")
        keys = {f"{2 * k}.{end}": name + end for k, name in enumerate(ordered) for end in ("weight", "bias")}
        return {own: key for own, key in keys.items() if key in part_of}

    def _entries(self, keys: list[str], module: torch.nn.Module) -> Keys:
        """Load the module from the keys as they are, or else without wrappers and without a beginning that they share."""
        paths, misfits = [key.split(".") for key in keys], []
        for depth in range(len(shared_owners(keys)) + 1):
            for dropped in ((), _WRAPPERS):
                names = (".".join(part for part in path[depth:] if part not in dropped) for path in paths)
                if len(found := dict(zip(names, keys, strict=True))) == len(keys):
                    try:
                        module.load_state_dict({own: self.tensors[key] for own, key in found.items()})
                        return found
                    except RuntimeError as error:
                        misfits.append((len(found.keys() ^ module.state_dict().keys()), " ".join(str(error).split())))
        raise InputError(min(misfits, key=lambda misfit: misfit[0])[1][:600].rstrip(". "))


def _owners(key: str) -> list[str]:
    """The beginnings of a key that end before a dot."""
    return [key[: found.start()] for found in re.finditer(r"\.", key)]


def _prefixes(starts: Iterable[str], prefix: Sequence[str]) -> str:
    lists = [[f'"{start}{own}"' for own in prefix or [""]] for start in starts]
    return " or ".join(f"prefix = {own[0] if len(own) == 1 else '[' + ', '.join(own) + ']'}" for own in lists[:4])


def _read(weights: Path | Mapping[str, Nested]) -> object:
    if not isinstance(weights, Path):
        try:
            return {key: torch.tensor(value, dtype=torch.float64) for key, value in weights.items()}
        except (TypeError, ValueError):
            raise InputError("inline weights are rectangular arrays of numbers") from None
    try:
        return read_file(weights)
    except Exception as error:
        if out_of_memory(error):
            raise
    objects = ""
    with suppress(Exception):  # this reads the names in the pickle, and runs none of it
        objects = ", ".join(sorted(torch.serialization.get_unsafe_globals_in_checkpoint(weights))[:4])
    cause = f", and its other objects ({objects}) are never loaded" if objects else ""
    raise InputError(
        f"{weights.name} is not a plain state dict{cause}: save it with torch.save(model.state_dict(), ...)"
    )


def checked(state: Mapping[str, Tensor], keys: Keys, network: Network) -> list[Tensor]:
    """A perceptron's weight, bias, weight, bias, …, as they were stored. A missing bias is zero."""
    found = []
    for k, shape in enumerate(network.shapes):
        key = keys.get(f"{k // 2 * 2}.{'bias' if k % 2 else 'weight'}")
        value = torch.zeros(shape) if key is None else state[key]
        if tuple(value.shape) != shape:
            raise InputError(
                f"{key} has shape {list(value.shape)}, and layers = {list(network.layers)} needs {list(shape)}"
            )
        if value.is_complex() or not value.isfinite().all():
            raise InputError(f"{key} holds values that are not finite real numbers")
        found.append(value)
    return found
