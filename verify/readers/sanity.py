"""Mistakes in a file that take some mathematics to see: an empty domain, or a matrix that is no metric."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping
from fractions import Fraction

from ...symbolic.core import balls
from ...symbolic.core.terms import ZERO, NoClosedForm
from ...symbolic.tactics.prove import contradictory, vanishes
from ..model import tree
from ..model.deadline import OutOfTime, within
from ..model.errors import InputError, Mistakes
from ..model.operations import Variable
from ..model.suite import FUNCTION, UNAVAILABLE, Range, Relation, Statement
from ..model.tree import NUMBER, Node, is_a
from ..proofs.hypotheses import uses
from ..search.restriction import restrictions
from ..search.space import Case, Space
from ..search.sweep import sweep
from ..words.exact import ExactRoute
from ..words.probability.laws import NAMED
from ..words.topic import meaning_of
from .declarations import Declarations
from .text.source import Key, located

_POINTS, _SECONDS = 6, 20.0
_TRUE = Relation(tree.number(0), "==", tree.number(0))


class Sanity:
    def __init__(self, declared: Declarations, mistakes: Mistakes, timeout: float) -> None:
        self._declared, self._mistakes, self._seconds = declared, mistakes, min(timeout, _SECONDS)
        self._seen: set[tuple[Node, tuple[Relation, ...]]] = set()
        for name, node in declared.nodes.items():
            if own := node.data.range if is_a(node, FUNCTION) else declared.ranges.get(name):
                with mistakes.noted(), located(declared.keys[name]):
                    self._range(name, own)

    def _range(self, name: str, own: Range) -> None:
        if tree.is_general(own.ends):
            return
        if all(end.op is NUMBER for end in own.ends):
            low, high = own.low, own.high
            gap = high.value.data_of(NUMBER) - low.value.data_of(NUMBER) if low and high else 1
            empty = gap < 0 or (gap == 0 and not (low and high and low.closed and high.closed))
        else:
            ranges = {**self._declared.ranges_of(n for end in own.ends for n in end.free), Variable(name): own}
            try:
                empty = self._is_empty(Statement(_TRUE, (), ranges))
            except NoClosedForm:
                self._forget(name)
                raise InputError("the ends of a range must have closed forms") from None
        if empty:
            self._forget(name)
            raise InputError(f"the range {own.text} of {name} is empty")

    def _is_empty(self, statement: Statement) -> bool:
        def is_empty() -> bool:
            if any(sweep(Space(own.statement), 0, 1) for own in restrictions(statement)):
                return False
            space = Space(statement)
            return not (space.is_projected and sweep(space, 0, 1)) and contradictory(space.facts)

        try:
            return within(self._seconds, is_empty)
        except OutOfTime:
            return False

    def _forget(self, name: str) -> None:
        """Drop a range that has a mistake, so that the symbol's uses are not mistakes too."""
        if name in self._declared.ranges:
            self._declared.ranges[name] = Range("real")
        else:
            self._declared.nodes[name] = tree.make(UNAVAILABLE, "")

    def assumptions(self, statement: Statement) -> None:
        if statement.assumptions and self._is_empty(statement):
            message = "the domain is empty: the assumptions contradict each other or the symbols' ranges"
            if any(own.chart for own in statement.assumptions):
                message += ", or a named metric's chart"
            if uses(statement):
                message += ". One on a function holds wherever the claim uses it"
            raise InputError(message)

    def structures(
        self, structures: Mapping[Node, Key], assumptions: tuple[Relation, ...], declared: Declarations
    ) -> None:
        for node, key in structures.items():
            if (node, assumptions) not in self._seen and not tree.is_general([node]):
                self._seen.add((node, assumptions))
                with self._mistakes.noted(), located(key), contextlib.suppress(NoClosedForm, OutOfTime):
                    within(self._seconds, functools.partial(self._structure, node, assumptions, declared))

    def _structure(self, node: Node, assumptions: tuple[Relation, ...], declared: Declarations) -> None:
        statement = Statement(Relation(node, "==", node), assumptions, {})
        free = {name for part in statement.nodes for name in part.free}
        bound = dict.fromkeys(sorted(name for name in free if not declared.declares(name)), Range("real"))
        ranges = declared.ranges_of(free)
        members = (own for found in ranges.values() if found.member for own in found.member.relations)
        statement = Statement(statement.relation, (*dict.fromkeys((*members, *assumptions)),), {**ranges, **bound})
        if node.kind == "distribution":  # a point of a restriction is as good as any
            for restricted in [*restrictions(statement)][::-1]:
                if _check_laws(restricted.statement):
                    return
        _check_laws(statement, whole=True)

    def point(self, name: str, statement: Statement, point: Mapping[str, Fraction]) -> None:
        if tree.is_general(statement.nodes):
            raise InputError(f"{name} is about every value of an integer, so it has no single value")
        space = Space(statement)
        if space.stand_ins or space.networks:
            raise InputError(f"{name} is about every function or network of a kind, so it has no single value")
        if missing := [own for own in statement.ranges if own not in point]:
            raise InputError(f"at gives no value for {missing[0]}, which {name} needs")
        if not space.contains(Case(point)):
            raise InputError(f"this point is outside the domain of {name}")


def _check_laws(statement: Statement, whole: bool = False) -> bool:
    """Raise InputError if a law of the left side, a metric or a distribution, fails. Return whether it exists at a point.

    On the `whole` domain, it is also a mistake if it is shown to exist nowhere, or to be singular everywhere.
    """
    node, space = statement.relation.left, Space(statement)
    route = ExactRoute(space.facts, space.stand_ins)
    parts = [route.closed(part) for part in node.args[len(node.binders) :][:2]]
    laws = meaning_of(node).laws
    assert laws is not None
    found = laws([part.value for part in parts])
    zeros = [(message, item) for message, law in found.zeros.items() for item in law.flat if item is not ZERO]
    conditions = [condition for part in parts for condition in part.conditions]
    exists = balls.Conditions(conditions)
    # A matrix that is not symmetric is a mistake even if no point makes it definite.
    is_tested = balls.Conditions([c for c in conditions if not c.why]) if node.op is NAMED else exists
    enclosure = balls.Enclosure([found.determinant, *(item for _, item in zeros)])
    cases = [*sweep(space, 0, _POINTS), *(sweep(space, 0, 4 * _POINTS, edges=True) if zeros and whole else ())]
    rows = {case: [*map(balls.sign, enclosure(case.values))] for case in cases if not is_tested.unmet(case.values)}
    signs = [row for case, row in rows.items() if is_tested is exists or not exists.unmet(case.values)]
    if whole and not signs and node.kind == "distribution":
        for own in conditions:
            if own.why and own.term.free and contradictory([*space.facts, own]):
                raise InputError(f"{own.why.removesuffix('.')}, which holds nowhere in the domain")
    for k, (message, _) in enumerate(zeros, 1):
        if any(row[k] for row in rows.values()):
            raise InputError(message)
    if whole and signs and not any(row[0] for row in signs) and vanishes(found.determinant, space.facts):
        raise InputError("the metric is singular: its determinant is zero everywhere")
    return bool(signs)
