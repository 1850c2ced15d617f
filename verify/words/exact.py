"""The exact route: a tree as closed forms, with the conditions under which they exist."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ...symbolic.calculus.flows import Field, Trajectory, trajectory
from ...symbolic.core.branches import off_switches
from ...symbolic.core.conditions import Closed, Condition, Role, distinct
from ...symbolic.core.kinks import smoothness
from ...symbolic.core.terms import Array, Substitution, Term, array
from ...symbolic.geometry.tensors import Geometry
from ...symbolic.kernel.solutions import Integral
from ...symbolic.kernel.theorem import Ask, Problem, Prover, Theorem
from ...symbolic.tactics.solving import Solver
from ..model.deadline import OutOfTime, within
from ..model.tree import Node
from .topic import meaning_of

if TYPE_CHECKING:
    from .objects.perceptrons import GivenWeights

_PATIENCE = 2.0  # seconds for an antiderivative: SymPy may take minutes to find that there is none


def solver(known: Sequence[Condition] = ()) -> Prover:
    """The tactics for closed forms."""
    tactics = Solver(known)

    def answer(problem: Problem[object]) -> Theorem[object] | None:
        if not isinstance(problem, Integral):
            return tactics(problem)
        with contextlib.suppress(OutOfTime):
            return within(_PATIENCE, lambda: tactics(problem))
        return None

    return answer


class ExactRoute:
    """Nothing is simplified here, so no condition is lost and no symbol's range can leak into a bound variable.

    With `stand_ins`, each unspecified function is replaced by its concrete one. Integrals, flows and the like are put
    to `prover`: by default to the tactics, for which `known` only chooses between forms. A perceptron has a form only if
    its `weights` are given.
    """

    def __init__(
        self,
        known: Sequence[Condition] = (),
        stand_ins: Mapping[str, Node] | None = None,
        prover: Prover | None = None,
        weights: GivenWeights | None = None,
    ) -> None:
        self.ask, self.stand_ins = Ask(prover or solver(known)), stand_ins
        self.weights = weights or {}
        self._start({})

    def _start(self, local: Mapping[Node, Callable[[ExactRoute], Array]]) -> None:
        self._local = local
        self.forms: dict[Node, Closed] = {}
        self._geometries: dict[Node, Geometry] = {}
        self._trajectories: dict[Node, Trajectory] = {}
        self._needed: list[Condition] = []
        self._derived: set[Node] = set()  # the nodes that hold a form that was solved for
        self._solving = False

    def locally(self, forms: Mapping[Node, Callable[[ExactRoute], Array]]) -> ExactRoute:
        """A route like this one on which some nodes have other forms, such as hold near a point."""
        other = copy.copy(self)
        other._start(forms)
        return other

    def closed(self, node: Node) -> Closed:
        if node not in self.forms:
            outer, self._needed = self._needed, []
            try:
                value = self._local[node](self) if node in self._local else self._evaluate(node)
                if self._solving or not self._derived.isdisjoint(node.args):
                    self._derived.add(node)
                self.forms[node] = Closed(value, distinct(self._needed))
            finally:
                self._needed, self._solving = outer, False
        return self.forms[node]

    def _evaluate(self, node: Node) -> Array:
        return array(meaning_of(node).exact(self, node))

    def need(self, conditions: Iterable[Condition]) -> None:
        self._needed += conditions

    def take(self, closed: Closed) -> Array:
        self.need(closed.conditions)
        return closed.value

    def solved(self, closed: Closed) -> Array:
        """The value of a form that algebra derived from the node's arguments. It says nothing where a kink is flat."""
        needed, self._solving = [*self._needed, *closed.conditions], True
        self._needed = [Condition(c.term, c.relation, Role.VALID, c.over) if c.nearby else c for c in needed]
        return closed.value

    def __call__(self, node: Node) -> Array:
        return self.take(self.closed(node))

    def scalar(self, node: Node) -> Term:
        return self(node).item()

    def at(self, node: Node, names: Iterable[str], values: Iterable[Term]) -> Array:
        return self.take(self.closed(node).substituted(Substitution(dict(zip(names, values, strict=False)))))

    def smooth(self, node: Node, names: Sequence[str]) -> Array:
        """The value of a node that is about to be differentiated."""
        closed, switches = off_switches(self.closed(node), names)
        self.need([*closed.conditions, *switches, *smoothness(closed, names, node in self._derived)])
        return closed.value

    def geometry(self, g: Node) -> Geometry:
        matrix = self.smooth(g, g.coords)
        if g not in self._geometries:
            self._geometries[g] = Geometry(g.coords, matrix)
        self.need(Condition(block, "!=") for block in self._geometries[g].minors.block_determinants)
        return self._geometries[g]

    def trajectory(self, flow: Node) -> tuple[Field, Trajectory]:
        f, start, end = flow.args[0], self.scalar(flow.args[1]), self.scalar(flow.args[2])
        field = Field(f.coords, self.closed(f), f.time)
        if flow not in self._trajectories:
            self._trajectories[flow] = trajectory(field, start, end, self.ask)
        return field, self._trajectories[flow]
