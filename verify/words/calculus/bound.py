"""Operations that bind one real variable, for every size. The variable must stay outside all sums over indices."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable

from ....symbolic.core.conditions import Closed, Condition, Role, facts, is_convergence
from ....symbolic.core.terms import ZERO, NoClosedForm, Substitution, Term, array, symbol
from ....symbolic.kernel.tensors.networks import Indexed
from ...model import tree
from ...model.operations import Method, Origin, Smoothness, Variable
from ...model.tree import Node
from ..exact import ExactRoute
from ..indexed import IndexedRoute as Route
from ..indexed import name_of


def closed_form(route: Route, node: Node, of_body: Callable[[Closed, Term], Closed]) -> Indexed:
    """The node's closed form, whose conditions must all be shown. `of_body` finds it from the body and the variable.

    No part adds a fact by its existence, since it may stand in a branch that is not taken.
    """
    plain, parts = _with_symbols(node)
    with route.knowledge.in_sum(may_be_empty=True):
        if node.shape or tree.is_general([plain]):
            x = symbol(f"#bound {route.algebra.index(ZERO).name}")
            axes, entry = route.bind({name_of(node.bound[0]): Indexed((), x)}, moving=True)(node.args[0])
            if {*route.algebra.holding(entry, [x.name])} - {x.name}:
                raise NoClosedForm("a bound variable inside a function of arrays")
            found = of_body(Closed(array(entry)), x)
        else:
            exact, axes = ExactRoute(), ()
            exact.ask = route.knowledge.ask
            values = {str(name): route.scalar(parts.get(name) or tree.symbol(name)) for name in sorted(plain.free)}
            found = exact.closed(plain).substituted(Substitution(values))
    _require(route, found.conditions)
    return Indexed(axes, found.value.item())


def _require(route: Route, conditions: Iterable[Condition]) -> None:
    given: list[Condition] = []
    for own in conditions:
        if own.role is Role.GIVEN:
            given += [] if route.algebra.indices(own.term) else facts([own])
        elif not is_convergence(own.term) and not route.knowledge.shown(own, given=given):
            raise NoClosedForm("an integral or a limit on the whole domain")


def _with_symbols(root: Node) -> tuple[Node, dict[Variable, Node]]:
    """The tree with a real symbol for each scalar part that holds no variable which it binds or differentiates by."""
    varied = {name for node in tree.walk([root]) for name in node.varied}
    parts: dict[Variable, Node] = {}

    @functools.cache
    def visit(node: Node) -> Node:
        traits = node.op.traits
        is_written = node.op is tree.POW or (traits.method, traits.smoothness) == (Method.ARITHMETIC, Smoothness.SMOOTH)
        is_written = is_written and bool(node.args) and not any(arg.shape for arg in node.args)
        if node is root or node.shape or is_written or not node.free.isdisjoint(varied):
            return node.with_args(map(visit, node.args))
        if not node.free and not tree.is_general([node]):
            return node
        # The rules for integrals know only real powers.
        is_whole = tree.is_whole(node) and root.op.name != "integrate"
        name = Variable(f"part {len(parts)}", origin=Origin.INDEX if is_whole else Origin.USER)
        parts[name] = node
        return tree.symbol(name)

    return visit(root), parts
