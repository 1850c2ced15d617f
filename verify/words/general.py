"""The exact route with each large map replaced by unspecified functions.

The normal form of a deep composition is far too large to expand. An identity that holds for every smooth map holds for
that one, and is quick to prove.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...symbolic.core import terms
from ...symbolic.core.conditions import Condition
from ...symbolic.core.derivatives import gradient
from ...symbolic.geometry.tensors import congruence
from ..model.tree import Node
from .exact import ExactRoute

_LARGE = 60


class GeneralRoute(ExactRoute):
    def __init__(self, particular: ExactRoute, known: Sequence[Condition]) -> None:
        super().__init__(known)
        self._particular = particular
        self.replaced: dict[Node, terms.Array] = {}

    def _evaluate(self, node: Node) -> terms.Array:
        if (node.kind != "map" and node.op != "layer_metric") or not self._is_large(node):
            return super()._evaluate(node)
        if node.kind == "map":
            return self._unspecified(node, node.shape[0])
        output = node.args[0]  # by the chain rule, this is the pullback by the layers' composition
        image = self._unspecified(node, output.shape[0])
        return congruence(gradient(image, node.coords), self.at(output, output.coords, image))

    def _is_large(self, node: Node) -> bool:
        return len(terms.postorder(self._particular.closed(node).value.flat)) > _LARGE

    def _unspecified(self, node: Node, size: int) -> terms.Array:
        variables = [terms.symbol(name) for name in sorted(node.free)]
        functions = [terms.function(f"map#{len(self.replaced)}.{k}", variables) for k in range(size)]
        return self.replaced.setdefault(node, terms.array(functions))
