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
        scopes: dict[str, list[Node]] = {name: [] for name in values if name not in kept}
        for node in nodes:
            for name in scopes.keys() & node.varied:
                scopes[name] += node.args
        self._within = {name: {*walk(args)} for name, args in scopes.items()}
        self._values = {
            node: {name: values[name] for name in scopes.keys() & node.free if node not in self._within[name]}
            for node in nodes
        }

    def closed(self, node: Node) -> Closed:
        if node not in self.forms:
            left = {  # by the arguments
                name: terms.term(value)
                for name, value in self._values.get(node, {}).items()
                if node.op is SYMBOL or not self._within[name].isdisjoint(node.args)
            }
            found = super().closed(node)
            self.forms[node] = found.substituted(terms.Substitution(left)) if left else found
        return self.forms[node]

    def at(self, node: Node, names: Iterable[str], values: Iterable[terms.Term]) -> terms.Array:
        """A number that is put in is a special value too."""
        put = dict(zip(names, values, strict=False))
        numbers = {name: Fraction(value.value) for name, value in put.items() if value.op == "number"}
        if not numbers or node not in self._values:
            return super().at(node, put, put.values())
        others = {name: value for name, value in self._values[node].items() if name not in put}
        inner = SpecialRoute([node], others | numbers, self.stand_ins or {})
        return self.take(inner.closed(node).substituted(terms.Substitution(put)))
