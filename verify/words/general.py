"""The exact route with each large map replaced by unspecified functions.

The normal form of a deep composition is far too large to expand. An identity that holds for every smooth map holds for
that one, and is quick to prove.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...symbolic.core import terms
from ...symbolic.core.conditions import Condition
from ...symbolic.kernel.theorem import Prover
from ..model.tree import Node
from .exact import ExactRoute
from .objects.perceptrons import GivenWeights
from .topic import meaning_of


class GeneralRoute(ExactRoute):
    """The `wanted` nodes are replaced if they can be, and `replaced` has the functions that stand for each."""

    def __init__(
        self,
        wanted: Collection[Node],
        known: Sequence[Condition],
        prover: Prover | None = None,
        weights: GivenWeights | None = None,
    ) -> None:
        super().__init__(known, prover=prover, weights=weights)
        self._wanted = wanted
        self.replaced: dict[Node, terms.Array] = {}

    @staticmethod
    def replaces(node: Node) -> bool:
        return node.kind == "map" or meaning_of(node).general is not None

    def _evaluate(self, node: Node) -> terms.Array:
        if node not in self._wanted or not self.replaces(node):
            return super()._evaluate(node)
        general = meaning_of(node).general
        return general(self, node) if general else self.unspecified(node, node.shape[0])

    def unspecified(self, node: Node, size: int) -> terms.Array:
        variables = [terms.symbol(str(name)) for name in sorted(node.free)]
        functions = [terms.function(f"map#{len(self.replaced)}.{k}", variables) for k in range(size)]
        return self.replaced.setdefault(node, terms.array(functions))
