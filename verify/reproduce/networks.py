"""How a script gets a claim's networks: small weights are written into it, and files are named without their folder."""

from __future__ import annotations

import hashlib
import pprint
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..files.model import Network
from ..search.space import Case
from .code import Unwritable
from .names import Names

_MOST_WRITTEN = 5000
_ACTIVATIONS = {
    "identity": "torch.clone",
    "softplus": "torch.nn.Softplus(threshold=40)",
    "silu": "torch.nn.SiLU()",
    "gelu": "torch.nn.GELU()",
}


class Networks:
    def __init__(self, names: Names, case: Case) -> None:
        self._names, self._case = names, case
        self.tables: list[str] = []
        self.files: list[str] = []

    def function(self, network: Network) -> str:
        weights = self._weights(network)
        if not network.module:
            return f"perceptron({weights}, {_ACTIVATIONS.get(network.activation) or f'torch.{network.activation}'})"
        if not isinstance(network.module, tuple):
            raise Unwritable
        path, name = network.module
        return f"module({self._found(path)}, {name!a}, {network.role!a}, {weights})"

    def _found(self, path: Path) -> str:
        self.files.append(path.name)
        return f"find({path.name!a}, {hashlib.sha256(path.read_bytes()).hexdigest()!a})"

    def _weights(self, network: Network) -> str | None:
        state: Mapping[str, Any]
        if network.drawn:
            parts = enumerate(self._case.weights[network.name])
            state = {f"{k // 2 * 2}.{'bias' if k % 2 else 'weight'}": (part + 0.0).tolist() for k, part in parts}
        elif isinstance(network.weights, Path):
            from .textbook_torch import read_weights

            tensors = read_weights(network.weights)
            plain = all(t.isfinite().all() and t.numel() for t in tensors.values())  # inf and nan have no literal
            if not plain or sum(t.numel() for t in tensors.values()) > _MOST_WRITTEN:
                return f"read_weights({self._found(network.weights)})"
            state = {str(key): t.tolist() for key, t in tensors.items()}
        elif network.weights is None:
            return None
        else:
            state = network.weights
        name = self._names.fresh(f"{network.name}_weights")
        self.tables.append(f"{name} = {pprint.pformat(dict(state), width=120, compact=True, sort_dicts=False)}")
        return name
