"""The exact route at special values of the parameters, where the general closed form has a pole or does not apply."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction

from ...symbolic.core import terms
from ..model.tree import Node, bound, walk
from .exact import ExactRoute


class SpecialRoute(ExactRoute):
    """The parameters get their values before any equation is solved or any limit is taken."""

    def __init__(self, roots: Iterable[Node], values: Mapping[str, Fraction], stand_ins: Mapping[str, Node]) -> None:
        super().__init__((), stand_ins)
        varied = {name for node in walk(roots) for name in _varied(node)}
        self._values = {name: value for name, value in values.items() if name not in varied}

    def _evaluate(self, node: Node) -> terms.Array:
        if node.op == "symbol" and node.data in self._values:
            return terms.array(terms.term(self._values[node.data]))
        return super()._evaluate(node)


def _varied(node: Node) -> list[str]:
    """The symbols that the node binds, or may be differentiated by."""
    differentiated = [node.data] if node.op == "diff" else []
    return [*node.coords, *([node.time] if node.time else []), *bound(node), *differentiated]
