"""The exact route with each large map replaced by unspecified functions.

The normal form of a deep composition is far too large to expand. An identity that holds for every smooth map holds for
that one, and is quick to prove.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...symbolic.core import terms
from ...symbolic.core.conditions import Condition
from ..model.tree import Node
from .exact import ExactRoute
from .topic import meaning_of

_LARGE = 60


class GeneralRoute(ExactRoute):
    def __init__(self, particular: ExactRoute, known: Sequence[Condition]) -> None:
        super().__init__(known)
        self._particular = particular
        self.replaced: dict[Node, terms.Array] = {}

    def _evaluate(self, node: Node) -> terms.Array:
        general = meaning_of(node).general
        if (node.kind != "map" and not general) or not self._is_large(node):
            return super()._evaluate(node)
        return general(self, node) if general else self.unspecified(node, node.shape[0])

    def _is_large(self, node: Node) -> bool:
        return len(terms.postorder(self._particular.closed(node).value.flat)) > _LARGE

    def unspecified(self, node: Node, size: int) -> terms.Array:
        variables = [terms.symbol(str(name)) for name in sorted(node.free)]
        functions = [terms.function(f"map#{len(self.replaced)}.{k}", variables) for k in range(size)]
        return self.replaced.setdefault(node, terms.array(functions))
