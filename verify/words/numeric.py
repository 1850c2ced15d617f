"""The numeric route: a tree as Taylor jets at a batch of points. It never sees the exact route's answer."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from ...numeric.jets.rounding import Noise
from ...numeric.jets.taylor import Jet, broken, stack, void
from ...numeric.solvers.ode import Solver, flow
from ..model.operations import Error
from ..model.tree import Node
from .topic import DEFERRED, meaning_of

for _module in DEFERRED:  # now, since a time limit could interrupt a later import
    importlib.import_module(_module)


@dataclass(frozen=True)
class Run:
    """How one evaluation is carried out. A run with `noise` exists to measure the error of one without."""

    solver: Solver
    panels: int
    reach: float
    device: torch.device
    stand_ins: Mapping[str, Node]
    series: dict[Node, list[float]]
    """Filled in: the errors behind each order of convergence, at the first point measured."""
    noise: Noise | None = None
    disturbance: int = 0
    """If not 0, the seed with which stored weights are moved within their own rounding."""
    outside: list[Tensor] = field(default_factory=list)
    """Filled in: the points at which a function's argument is outside its domain, other than inside a solve."""
    work: list[int] = field(default_factory=lambda: [0])
    """Filled in: the number of entries that networks have computed."""


def _select(values: Tensor, axis: int, rows: Tensor) -> Tensor:
    return values if values.shape[axis] == 1 else values.index_select(axis, rows)


class Scope:
    """The values of the symbols, and of the drawn weights, at `rows` points."""

    def __init__(
        self, run: Run, rows: int, values: Mapping[str, Jet], weights: Mapping[str, Sequence[Tensor]],
        parent: Scope | None = None, rebound: Iterable[str] = (),
    ) -> None:  # fmt: skip
        self.run, self.rows, self.values, self.weights = run, rows, values, weights
        self._parent, self._rebound = parent, frozenset(rebound)
        self._jets: dict[Node, Jet] = {}
        self._whole: dict[Node, Jet] = {}
        self._evaluate: Callable[[Scope, Node], Jet] = Scope._computed

    def __call__(self, node: Node) -> Jet:
        if self._parent and self._rebound.isdisjoint(node.free):
            return self._parent(node)
        if node not in self._jets:
            self._jets[node] = self._evaluate(self, node)
        return self._jets[node]

    def _computed(self, node: Node) -> Jet:
        jet = meaning_of(node).numeric(self, node)
        return self.rounded(jet) if Error.ROUNDING in node.op.traits.error else jet

    def whole(self, node: Node) -> Jet:
        """An array exists only where all of it does. Its entries share this, since there may be hundreds."""
        if node not in self._whole:
            self._whole[node] = void(self(node), broken(self(node)))
        return self._whole[node]

    def with_run(self, run: Run) -> Scope:
        return Scope(run, self.rows, self.values, self.weights)

    def knowing(self, node: Node, jet: Jet) -> Scope:
        """This scope, with the value of a node that was found in another way."""
        self._jets[node] = jet
        return self

    def rounded(self, jet: Jet) -> Jet:
        return self.run.noise(jet) if self.run.noise else jet

    def constant(self, values: float | Sequence[float] | Tensor) -> Jet:
        return Jet(torch.as_tensor(values, dtype=torch.float64, device=self.run.device)[None, None])

    def bind(self, values: Mapping[str, Jet]) -> Scope:
        return Scope(self.run, self.rows, {**self.values, **values}, self.weights, self, values)

    def at(self, coords: Sequence[str], state: Jet, time: str | None = None, moment: Jet | None = None) -> Scope:
        return self.bind(
            {**{name: state[k] for k, name in enumerate(coords)}, **({time: moment} if time and moment else {})}
        )

    def state(self, coords: Sequence[str]) -> Jet:
        return stack([self.values[name] for name in coords])

    def differentiating(self, coords: Sequence[str], order: int, node: Node) -> tuple[Scope, Callable[[Jet], Jet]]:
        """A scope in which `coords` are the first variables, with `order` more derivatives, and the way back from it."""
        moving = [name for name in sorted(node.free - set(coords)) if self.values[name].basis.variables]
        names = [*coords, *moving]
        outer = self.state(names)
        return self.at(names, Jet.seed(outer.value, outer.basis.order + order)), lambda jet: jet.of(outer)

    def selected(self, rows: Tensor) -> Scope:
        """The points with these indices, which may repeat."""
        values = {name: Jet(_select(jet.coefficients, 1, rows), jet.basis) for name, jet in self.values.items()}
        weights = {name: [_select(part, 0, rows) for part in parts] for name, parts in self.weights.items()}
        return Scope(self.run, len(rows), values, weights)

    def repeated(self, times: int) -> Scope:
        """All the points, several times over. A node is still evaluated once at each."""
        found = self.selected(rows := torch.arange(self.rows, device=self.run.device).repeat(times))
        found._evaluate = lambda _, node: Jet(_select(self(node).coefficients, 1, rows), self(node).basis)
        return found

    def solve(self, start: Node, end: Node, rate: Callable[[Jet, Jet], Jet], state: Jet) -> Jet:
        rate = self.run.noise.frozen(rate) if self.run.noise else rate
        return self.solved(flow(rate, state, self(start), self(end), self.run.solver))

    def solved(self, found: Jet) -> Jet:
        """Two solves can agree by taking the same steps, so the tolerance itself counts as error too."""
        slack = self.run.solver.tolerance / 10
        return self.run.noise(found, slack, slack) if self.run.noise else found
