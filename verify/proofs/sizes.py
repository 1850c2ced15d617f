"""What the kernel must accept for a statement to hold at every size, and for all values of its integers."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from ...symbolic.core.conditions import Condition
from ...symbolic.core.expansion import canonical
from ...symbolic.core.terms import NoClosedForm, Term, mul, symbol, term
from ...symbolic.kernel.tensors import matrices
from ...symbolic.kernel.tensors.networks import Indexed
from ...symbolic.kernel.theorem import Ask
from ..model import tree
from ..model.operations import Smoothness
from ..model.suite import Relation, Statement
from ..words.arrays import DEFINITE
from ..words.indexed import Choices, IndexedRoute, Knowledge
from ..words.probability.generic import needs_finitely_many
from .comparison import gap

_MOST_CASES = 64


def holds_at_every_size(
    statement: Statement, integers: Mapping[str, int | None], forms: Ask, proof: Ask, values: list[Term] | None = None
) -> bool:
    """Whether `proof` settles the relation in each case of its formulas. They put their own questions to `forms`.

    `values` gains the right side's entry in each case, for a report.
    """
    if not needs_finitely_many(statement.nodes):
        raise NoClosedForm("a family of expectations under any distribution")
    pending: list[Choices] = [{}]
    for given in pending:
        if len(pending) > _MOST_CASES:
            raise NoClosedForm("so many cases")
        route = _in_domain(statement, integers, forms, choices := dict(given))
        if not route.knowledge.put(proof, _compared(route, statement.relation)):
            return False
        if values is not None and (right := route.forms.get(statement.relation.right)):
            values.append(right.entry)
        if not route.knowledge.is_dense():
            raise NoClosedForm("a derivative where the argument of a root or of abs may be zero")
        made = [*choices.items()]
        pending += [dict(made[:k]) | {made[k][0]: False} for k in range(len(given), len(made))]
    return True


def _compared(route: IndexedRoute, relation: Relation) -> Condition:
    """The relation on the gap's entry. A side without derivatives goes first: its existence may show what a derivative needs."""
    sides = sorted(
        (relation.left, relation.right), key=lambda side: any(n.op.traits.differentiates for n in tree.walk([side]))
    )
    with contextlib.suppress(NoClosedForm):
        route(sides[0])
    route(sides[1])
    found = route.entrywise(lambda a, b: gap(relation, a, b)[0], [relation.left, relation.right])
    return Condition(found.entry, gap(relation, 0, 0)[1])


def _in_domain(statement: Statement, integers: Mapping[str, int | None], ask: Ask, choices: Choices) -> IndexedRoute:
    """A route that knows the ranges, and those of the assumptions that it can read."""
    ranges = {variable.name: (variable, own) for variable, own in statement.ranges.items()}
    shapes = {name: variable.shape or statement.symbols[name].shape for name, (variable, _) in ranges.items()}
    weak = [own for own in statement.assumptions if own.relation in ("==", "<=", ">=") and not _is_on_integers(own)]
    dense = statement.relation.relation in ("==", "<=", ">=") and not weak
    stated = [side for own in (statement.relation, *statement.assumptions) for side in (own.left, own.right)]
    dense = dense and all(node.op.traits.smoothness is not Smoothness.UNKNOWN for node in tree.walk(stated))
    scalars = frozenset(name for name, shape in shapes.items() if not shape).union(integers)
    knowledge, values = Knowledge(ask, scalars, frozenset(integers), choices, dense), dict[str, Indexed]()
    route = IndexedRoute(
        knowledge, values, {node: name for name, node in statement.symbols.items() if node.op is tree.ARRAY}
    )
    algebra = route.algebra
    algebra.naturals.update(name for name, least in integers.items() if least is not None)
    route.need(
        Condition(canonical(symbol(name) - least), ">=") for name, least in integers.items() if least is not None
    )
    for name, (_, own) in ranges.items():
        shape = route.shape(shapes[name])
        values[name] = algebra.constant(name, shape) if shape else Indexed((), symbol(name))
        if own.member and own.member.name == "Diagonal":
            entries = algebra.constant(f"@diagonal of {name}", shape[:1])
            values[name] = matrices.diagonal(algebra, shape[0], lambda k: algebra.at(entries, k))  # noqa: B023
        with contextlib.suppress(NoClosedForm):
            route.need(own.conditions(values[name].entry, route.scalar))
    for assumption in sorted(statement.assumptions, key=lambda own: own.relation != "=="):
        with contextlib.suppress(NoClosedForm):
            _assume(route, assumption)
    return route


def _is_on_integers(relation: Relation) -> bool:
    return tree.is_whole(relation.left) and tree.is_whole(relation.right)


def _without_roots(gap: Term) -> Term:
    """u − c² for √u − c, and any other term as it is."""
    root, *rest = gap.args if gap.op == "add" and len(gap.args) == 2 else [gap]
    return root.args[0] - mul(*rest * 2, term(len(rest))) if root.op == "pow" and root.exponent * 2 == 1 else gap


def _assume(route: IndexedRoute, assumption: Relation) -> None:
    algebra = route.algebra
    if assumption.left.op is DEFINITE:
        matrix = route(assumption.left.args[0])
        if head := matrices.head_of(algebra, matrix):
            algebra.definite[head] = assumption.relation == ">"
        return route.need([Condition(matrices.det(algebra, matrix), assumption.relation)])
    found = _compared(route, assumption)
    if found.relation == "==":
        algebra.equate(_without_roots(found.term), assumed=True)
        return route.forms.clear()
    is_sharpened = found.relation == ">" and _is_on_integers(assumption)
    return route.need([Condition(canonical(found.term - 1), ">=") if is_sharpened else found])
