"""A statement's ranges and assumptions as conditions on terms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...symbolic.core.conditions import Condition, Role, facts
from ...symbolic.core.terms import NoClosedForm, symbol
from ...symbolic.kernel.goals import follows
from ...symbolic.kernel.theorem import Prover
from ..model.operations import Variable
from ..model.suite import FUNCTION, NETWORK, Claim, Range, Relation, Statement
from ..model.tree import data_in, variables, walk
from ..words.exact import ExactRoute
from ..words.sets import is_bulky
from . import hypotheses
from .comparison import entry_gaps


def _ours(conditions: Iterable[Condition]) -> list[Condition]:
    """The conditions of our own formulas. Where one fails, the formula says nothing about the expression, which may exist."""
    return [c for c in conditions if c.nearby or c.role in (Role.GENERIC, Role.VALID)]


class Domain:
    """`facts` are what a proof may assume, and `answers` the theorems that finding them took."""

    def __init__(self, statement: Statement, prover: Prover | None = None) -> None:
        self.statement, self.nodes = statement, list(walk(statement.nodes))
        self.functions = data_in(self.nodes, FUNCTION)
        self.networks = [network for network in data_in(self.nodes, NETWORK) if network.drawn]
        self.function_uses = hypotheses.uses(statement) if self.functions else {}
        declared = {own.member.symbols: own.member for own in statement.ranges.values() if own.member}
        # A hint may have put values into a member's relations.
        self.members = [own for own in declared.values() if {*own.relations} <= {*statement.assumptions}]
        self.bulky = {own for member in self.members for own in member.relations if is_bulky(own)}
        """The relations that are no conditions. Whether a point meets them is computed from its matrices."""
        route = ExactRoute(prover=prover)
        self.facts, self.answers = facts(self.conditions_on(route, statement.ranges)[0]), route.ask.answers

    def conditions_on(
        self, route: ExactRoute, ranges: Mapping[Variable, Range]
    ) -> tuple[list[Condition], list[Relation]]:
        """The conditions, and the assumptions that are left out for want of a closed form.

        With the route's stand-ins, they are what a point must meet. Without, what a proof may assume, which may be less.
        """
        drawing, unsolved, found = route.stand_ins is not None, [], list[Condition]()

        def shown(conditions: Iterable[Condition]) -> bool:
            return all(follows(route.ask, c, facts(found)) for c in conditions if c.role is not Role.GIVEN)

        for name, own in ranges.items():
            needed = [c for end in own.ends for c in route.closed(end).conditions]
            if drawing or shown(_ours(needed)):
                found += needed + own.conditions(symbol(str(name)), route.scalar)
        for assumption in (own for own in self.statement.assumptions if own not in self.bulky):
            try:
                left, right = route.closed(assumption.left), route.closed(assumption.right)
                needed = [*left.conditions, *right.conditions]
                if not (drawing and assumption.chart) and not shown(_ours(needed)):
                    raise NoClosedForm
            except NoClosedForm:
                unsolved.append(assumption)
                continue
            gaps, relation = entry_gaps(assumption, left, right)
            stated = [Condition(difference, relation, Role.GIVEN) for difference in gaps]
            found += needed + stated
            uses = self.function_uses.get(assumption, [])
            if drawing or all(c.role is Role.GIVEN or follows(route.ask, c, []) for c in needed if uses):
                points = {use: hypotheses.closed_form(use, route).conditions for use in uses if not use.over}
                found += [c for own in points.values() for c in _ours(own)] if drawing else []
                # The claim's existence says nothing of the point that a limit only approaches.
                known = [use for use, own in points.items() if drawing or shown(own if use.approached else _ours(own))]
                found += hypotheses.instances(needed + stated, known, route)
            found += hypotheses.on_hull(needed + stated, uses, route) if drawing else []
        return found, unsolved


def domain_in_words(claim: Claim) -> list[str]:
    """The domain as a report shows it."""
    if claim.family:
        return [*claim.family.domain]
    statements, nodes = [*filter(None, (claim.statement, *claim.further))], [*walk(claim.nodes)]
    found = [
        link.ranges[variables(node)[0]].in_words(name, node.shape)
        for link in statements
        for name, node in link.symbols.items()
    ]
    found += [f.written for f in data_in(nodes, FUNCTION)]
    found += filter(None, (network.in_words() for network in data_in(nodes, NETWORK)))
    places = [place for link in statements for uses in hypotheses.uses(link).values() for place in uses]
    used = dict.fromkeys(place.part.data_of(FUNCTION).name for place in places)
    return [
        *dict.fromkeys(found),
        *claim.assume,
        *(f"the assumptions on {name} hold wherever it is used" for name in used),
    ]
