"""The exact route at special values of the parameters, where the general closed form has a pole or does not apply."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction

from ...symbolic.core import terms
from ..model.suite import FUNCTION
from ..model.tree import SYMBOL, Node, data_in, is_a, walk
from .exact import ExactRoute


class SpecialRoute(ExactRoute):
    """The parameters get their values before any equation is solved or any limit is taken."""

    def __init__(self, roots: Iterable[Node], values: Mapping[str, Fraction], stand_ins: Mapping[str, Node]) -> None:
        super().__init__((), stand_ins)
        nodes = list(walk(roots))
        varied = {name for node in nodes for name in node.varied}
        varied.update(name for function in data_in(nodes, FUNCTION) for name in function.variables)
        self._values = {name: value for name, value in values.items() if name not in varied}

    def _evaluate(self, node: Node) -> terms.Array:
        if is_a(node, SYMBOL) and node.data in self._values:
            return terms.array(terms.term(self._values[node.data]))
        return super()._evaluate(node)
