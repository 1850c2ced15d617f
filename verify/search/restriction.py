"""A claim on large arrays, restricted to a part of its domain that has few symbols.

The entries at a few indices stay free, and the others are constants or repeat one symbol. The arrays keep their sizes, so
a point of the restriction is a point of the claim. Constants fold and equal terms are shared, so its closed forms are small.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

from ..model import tree
from ..model.findings import Case
from ..model.operations import Shape, Variable
from ..model.suite import FUNCTION, NETWORK, End, Member, Range, Relation, Statement
from ..model.tree import ARRAY, NUMBER, SYMBOL, Node, data_in, is_a, walk
from ..words.sets import SETS

MANY_ENTRIES, _MOST_INDICES = 150, 8


def restrictions(statement: Statement) -> Iterator[Restriction]:
    """A sparse restriction and then a dense one. There is none if the arrays are small, or if the claim names many entries."""
    if len(statement.ranges) <= MANY_ENTRIES:
        return
    nodes = [*walk(statement.nodes)]
    if any(len(network.coords) > _MOST_INDICES for network in data_in(nodes, NETWORK)):
        return  # a restriction makes a network no cheaper
    named = data_in((arg for node in nodes if node.op is not ARRAY for arg in node.args), SYMBOL)
    positions = [*(own.entry for own in named), *data_in(nodes, tree.INDEX)]
    indices = {*itertools.chain(*positions)}
    if len(indices) > _MOST_INDICES // 2 and len(indices) > max(indices) - min(indices):  # a run, as in max(x)
        indices = set()
    last = {size - 1 for node in statement.symbols.values() for size in node.shape}
    if len(kept := {0, 1, *last, *indices}) <= _MOST_INDICES:
        yield from (Restriction(statement, sorted(kept), dense) for dense in (False, True))


class Restriction:
    """An entry is free if all its indices are `kept`. If `dense`, an array's other entries all repeat one of them.

    Otherwise only those on its diagonal do, which for a vector is all, and the rest are zero if the range allows it.
    """

    def __init__(self, whole: Statement, kept: list[int], dense: bool) -> None:
        self._whole, self._kept, self._dense = whole, kept, dense
        self._values: dict[Variable, Node] = {}  # of the entries that are not free
        self._ranges: dict[str, Range] = {}  # of each array that is restricted to a block
        nodes = [*walk(whole.nodes)]
        arguments = {own.name for function in data_in(nodes, FUNCTION) for own in function.variables}
        for name, node in whole.symbols.items():
            if math.prod(node.shape) > _MOST_INDICES and name not in arguments:
                self._restrict(name, node)
        varied = {own.name for node in nodes for own in node.varied}
        self._bound = {own: value for own, value in self._values.items() if own.name in varied}
        self._put = {tree.symbol(own): value for own, value in self._values.items() if own.name not in varied}

    def _restrict(self, name: str, node: Node) -> None:
        variables = tree.variables(node)
        own, kept = self._whole.ranges[variables[0]], {*self._kept}
        others = [variable for variable in variables if not kept.issuperset(variable.entry)]
        zero, member = tree.number(0), own.member
        at_block = member and (not member.base or min(member.base.free).name in self._ranges)
        if member and at_block and member.name in SETS and not (self._dense and len(node.shape) == 1):
            # A member of a named set stays one when it is padded with zeros, and a matrix with ones on its diagonal.
            self._ranges[name] = replace(own, member=self._on_block(member))
            diagonal = tree.number(int(len(node.shape) == 2 and not member.base and member.name != "Skew"))
        elif self._dense or own.ends or own.nonzero:
            zero = diagonal = tree.symbol(others[0]) if others else zero
        else:
            diagonal = next((tree.symbol(variable) for variable in others if _is_diagonal(variable.entry)), zero)
        values = {variable: diagonal if _is_diagonal(variable.entry) else zero for variable in others}
        if is_a(diagonal, SYMBOL):
            del values[diagonal.data]
        self._values |= values

    def _block(self, node: Node) -> Node:
        return tree.array([self._block(node.args[k]) for k in self._kept if k < len(node.args)]) if node.shape else node

    def _on_block(self, member: Member) -> Member:
        named, block, base = SETS[member.name], self._block(member.symbols), member.base and self._block(member.base)
        relations = named.tangent(base, block) if base and named.tangent else named.holds(block, *member.parameters)
        return replace(member, symbols=block, base=base, relations=(*relations,))

    def of(self, node: Node) -> Node:
        """The node with the other entries put in: after any derivative by them is taken."""
        return tree.at(tree.replaced(node, self._put), self._bound)

    def with_relation(self, relation: Relation) -> Statement:
        """The restriction of another relation on the same domain."""
        return replace(self.statement, relation=self._relation(relation))

    def _relation(self, own: Relation) -> Relation:
        return replace(own, left=self.of(own.left), right=self.of(own.right))

    @functools.cached_property
    def statement(self) -> Statement:
        def end(own: End | None) -> End | None:
            return own and replace(own, value=self.of(own.value))

        whole, ranges, replaced = self._whole, dict[Variable, Range](), dict[Relation, None]()
        for variable, own in whole.ranges.items():
            if variable not in self._values:
                ranges[variable] = self._ranges.get(variable.name) or replace(own, low=end(own.low), high=end(own.high))
                replaced |= dict.fromkeys(own.member.relations if own.member and variable.name in self._ranges else ())
        blocks = [relation for own in self._ranges.values() if own.member for relation in own.member.relations]
        others = [own for own in whole.assumptions if own not in replaced]
        assumptions = (*map(self._relation, [*blocks, *others]),)
        return replace(whole, relation=self._relation(whole.relation), assumptions=assumptions, ranges=ranges)

    def completed(self, case: Case) -> Case:
        """The case with a value for every entry."""
        values = {
            str(own): node.data if is_a(node, NUMBER) else case.values[node.data_of(SYMBOL)]
            for own, node in self._values.items()
        }
        return replace(case, values={**case.values, **values}, source=None)


def _is_diagonal(entry: Shape) -> bool:
    return min(entry) == max(entry)
