"""Reading a user's weights and building their module. Reproducers copy these definitions."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import torch
from torch import Tensor


def tensors_in(saved: object, path: tuple[str, ...] = ()) -> dict[tuple[str, ...], Tensor]:
    """The tensors in nested dictionaries, each under the keys that lead to it."""
    if isinstance(saved, Mapping):
        return {own: t for key, part in saved.items() for own, t in tensors_in(part, (*path, str(key))).items()}
    return {path: saved} if path and isinstance(saved, torch.Tensor) else {}


def read_file(path: Path) -> object:
    """Tensors, numbers and containers only: nothing in the file is run."""
    if path.suffix.lower() == ".safetensors":
        from safetensors.torch import load_file

        return load_file(path)
    if torch.__version__ < "2.10":
        raise RuntimeError(f"torch before 2.10 can run code from a file such as {path.name!a}, so upgrade torch")
    return torch.load(path, map_location="cpu", weights_only=True)


def read_weights(path: Path, keys: Mapping[str, str]) -> dict[str, Tensor]:
    """A state dict. `keys` has the name in the file of each of its entries."""
    found = {".".join(own): tensor for own, tensor in tensors_in(read_file(path)).items()}
    return {own: found[key] for own, key in keys.items()}


class Part(torch.nn.Module):
    """A submodule or a method of a model, with all the model's weights."""

    def __init__(self, whole: torch.nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.whole, self.names = whole, names

    def forward(self, *inputs: Tensor) -> Tensor:
        part = self.whole
        for name in self.names:
            part = getattr(part, name)
        return part(*inputs)


def built(
    path: Path, name: str, package: Sequence[str] = (), arguments: Sequence[object] | Mapping[str, object] = ()
) -> Callable[..., Tensor]:
    """Run the file, and give the module of this name in evaluation mode. `package` names the folders that it lies in."""
    folders = [*path.absolute().parents][: len(package) + 1]
    search, loaded = sys.path, set(sys.modules)
    search[:0] = map(str, folders)
    try:
        spec = spec_from_file_location(".".join([*package, f"egregium_user_{path.stem.replace('.', '_')}"]), path)
        assert spec and spec.loader
        code = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(code)
        found = getattr(code, name)
        if not isinstance(found, torch.nn.Module):
            found = found(**arguments) if isinstance(arguments, Mapping) else found(*arguments)
        elif arguments:
            raise TypeError("it is built already, and takes no arguments")
    finally:
        for folder in folders:
            search.remove(str(folder))
        added = {own: getattr(sys.modules[own], "__dict__", {}) for own in sys.modules.keys() - loaded}
        places = {
            own: names.get("__file__") or next(iter(names.get("__path__", ())), "") for own, names in added.items()
        }
        for own, place in places.items():  # the user's other files run again in the next build
            top = own.partition(".")[0]
            if any(Path(place).is_relative_to(folder / end) for folder in folders for end in (top, f"{top}.py")):
                del sys.modules[own]
    return found.eval() if isinstance(found, torch.nn.Module) else found
