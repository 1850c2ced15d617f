"""The exact route at special values of the parameters, where the general closed form has a pole or does not apply."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction

from ...symbolic.core import terms
from ...symbolic.core.conditions import Closed
from ..model.suite import FUNCTION
from ..model.tree import SYMBOL, Node, data_in, walk
from .exact import ExactRoute


class SpecialRoute(ExactRoute):
    """The parameters get their values before any equation is solved or any limit is taken.

    One stays a symbol within an operation that binds it or differentiates by it, and everywhere if it is a coordinate.
    """

    def __init__(self, roots: Iterable[Node], values: Mapping[str, Fraction], stand_ins: Mapping[str, Node]) -> None:
        super().__init__((), stand_ins)
        nodes = list(walk(roots))
        kept = {name for node in nodes for name in (*node.coords, node.time)}
        kept.update(name for function in data_in(nodes, FUNCTION) for name in function.variables)
        self._values: dict[Node, dict[str, terms.Term]] = {}
        scopes: dict[str, list[Node]] = {name: [] for name in values if name not in kept}
        for node in nodes:
            for name in scopes.keys() & node.varied:
                scopes[name] += node.args
        within = {name: {*walk(args)} for name, args in scopes.items()}
        for node in nodes:
            for name in within.keys() & node.free:
                if node not in within[name] and (node.op is SYMBOL or not within[name].isdisjoint(node.args)):
                    self._values.setdefault(node, {})[name] = terms.term(values[name])

    def closed(self, node: Node) -> Closed:
        if node in self._values and node not in self.forms:
            self.forms[node] = super().closed(node).substituted(terms.Substitution(self._values[node]))
        return super().closed(node)
