"""How a script gets a claim's networks: small weights are written into it, and files are named without their folder."""

from __future__ import annotations

import pprint
import re
from collections.abc import Mapping
from pathlib import Path

from ...model.suite import Network
from ...search.space import Case
from .code import Unwritable
from .names import Names

_MOST_WRITTEN, _MOST_TRACED = 5000, 100_000
_FLOAT32_ROUNDING = 5e-7
_ACTIVATIONS = {
    "identity": "torch.clone",
    "softplus": "torch.nn.Softplus(threshold=40)",
    "silu": "torch.nn.SiLU()",
    "gelu": "torch.nn.GELU()",
    "leaky_relu": "torch.nn.LeakyReLU",
    "elu": "torch.nn.ELU",
}


def _activation(text: str) -> str:
    name, bracket, parameter = text.partition("(")
    return _ACTIVATIONS.get(name, f"torch.{name}") + bracket + parameter


def _rounding(network: Network) -> str | None:
    """That of the coarsest stored format, and at least the few units that a factorisation in float32 loses."""
    if network.drawn:
        return None
    import torch

    from ...words.objects.loading import read_weights

    tensors: list[object] = []
    if isinstance(network.weights, Path):
        tensors = [*read_weights(network.weights, network.keys).values()]
    elif isinstance(network.module, torch.nn.Module):
        tensors = [*network.module.state_dict().values()]
    steps = [torch.finfo(t.dtype).eps for t in tensors if isinstance(t, torch.Tensor) and t.is_floating_point()]
    if isinstance(network.weights, Path) and max(steps, default=0) < torch.finfo(torch.float32).eps:
        return None
    return f"{max([*steps, _FLOAT32_ROUNDING]):.0e}"


def _takes_one_row(network: Network) -> int:
    """1 for a module that is known to need no second row, which halves the work, and 0 for any other."""
    import torch

    from ...words.objects.models import takes_one_row

    return int(takes_one_row(network, torch.device("cpu")))


class Networks:
    def __init__(self, names: Names, case: Case) -> None:
        self._names, self._case = names, case
        self.tables: list[str] = []
        self.files: list[str] = []

    def function(self, network: Network) -> str:
        """The torch function, with the relative rounding of its weights if they were stored."""
        text, rounding = self._function(network), _rounding(network)
        return f"stored({text}, rounding={rounding})" if rounding else text

    def _function(self, network: Network) -> str:
        if callable(network.module):
            return self._traced(network)
        weights = self._weights(network)
        if not network.module:
            last = [network.output_activation] * (network.output_activation != "identity")
            return f"perceptron({weights}, {', '.join(map(_activation, [network.activation, *last]))})"
        path, name = network.module
        how = {"package": network.package, "arguments": network.arguments, "count": _takes_one_row(network)}
        options = "".join(f", {key}={value!a}" for key, value in how.items() if value)
        return f"module({self._found(path, network, 'code')}, {name!a}, {network.role!a}, {weights}{options})"

    def _traced(self, network: Network) -> str:
        """A module that exists only in memory, as the torch operations that it runs."""
        import torch
        from torch.fx.experimental.proxy_tensor import make_fx

        from ....numeric.models.modules import in_float64
        from .textbook_torch import on_a_vector

        assert callable(network.module)
        forward = on_a_vector(in_float64(network.module, torch.device("cpu")), network.role)
        sample = torch.full([len(network.coords) + (network.role == "field")], 0.5, dtype=torch.float64)
        try:
            graph = make_fx(forward)(sample)
        except Exception:  # its path depends on the values
            raise Unwritable from None
        nodes = graph.graph.nodes
        tensors = {str(node.target): getattr(graph, str(node.target)) for node in nodes if node.op == "get_attr"}
        calls = [str(node.target) for node in nodes if node.op == "call_function"]
        # A traced gradient holds detach(), which would cut the derivatives that pass through it.
        plain = all(call.startswith(("aten.", "<built-in function getitem")) and "detach" not in call for call in calls)
        if not plain or sum(t.numel() for t in tensors.values()) > _MOST_TRACED:
            raise Unwritable
        name, weights = (self._names.fresh(f"{network.name}_{part}") for part in ("forward", "weights"))
        code = re.sub(r";  [\w =]+ = None", "", graph.code.strip())
        code = re.sub(r"def forward\(self, (\w+).*", rf"def {name}(\1):", code)
        values = (f"torch.tensor({t.tolist()}, dtype={t.dtype}).reshape({list(t.shape)})" for t in tensors.values())
        rows = "".join(f"    {key!a}: {value},\n" for key, value in zip(tensors, values, strict=True))
        self.tables += [re.sub(r"\bself\.(\w+)", rf"{weights}['\1']", code), f"{weights} = {{\n{rows}}}"]
        return name

    def _found(self, path: Path, network: Network, part: str) -> str:
        self.files.append(path.name)
        return f"find({path.name!a}, {dict(network.digests)[part]!a})"

    def _weights(self, network: Network) -> str | None:
        state: Mapping[str, object]
        if network.drawn:
            state = self._case.state_dict(network.name)
        elif isinstance(network.weights, Path):
            from ...words.objects.loading import read_weights

            tensors = read_weights(network.weights, network.keys)
            if sum(t.numel() for t in tensors.values()) > _MOST_WRITTEN:
                keys = self._table(f"{network.name}_keys", network.keys)
                return f"read_weights({self._found(network.weights, network, 'weights')}, {keys})"
            state = {key: t.tolist() for key, t in tensors.items()}
        elif network.weights is None:
            return None
        else:
            state = {own: network.weights[key] for own, key in network.keys.items()}
        return self._table(f"{network.name}_weights", state)

    def _table(self, title: str, rows: Mapping[str, object]) -> str:
        name = self._names.fresh(title)
        text = pprint.pformat(dict(rows), width=120, compact=True, sort_dicts=False)
        self.tables.append(f"{name} = {text.encode('ascii', 'backslashreplace').decode()}")
        return name
