"""Judging a claim at a batch of points on the numeric route, with a measured error."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from ...numeric.jets.rounding import ROUNDING, Noise
from ...numeric.jets.taylor import Jet
from ...numeric.solvers.ode import Solver
from ..model.findings import Case, Finding, Floats, Gap, Status
from ..model.suite import NETWORK, Relation
from ..model.tree import Node, data_in
from ..proofs.comparison import gap
from ..words.numeric import Run, Scope
from ..words.objects.models import entries
from .numeric.conditioning import is_inaccurate, sensitive_parts
from .space import Space

T = TypeVar("T")
MARGIN = 1000.0
"""A gap counts once it is this many times the error estimate."""
DOUBT = 30.0
_SHARP = 1e-3
_REPLICAS = 3
_DISTURBANCES = 5
_BLOCK_ENTRIES = 3_000_000
_ROUNDING_MARGIN = 4.0  # a gap must be so many times the most that a disturbance of the weights changes it


@dataclass(frozen=True)
class Effort:
    solver: Solver
    panels: int
    rough: bool = False
    """Skip the run without noise. That is enough to pick points, which are then measured properly."""
    careful: bool = False
    """Also measure divisors and the arguments of functions, and trust no value that is made from an inaccurate one."""
    replicas: int = _REPLICAS
    """Of the noisy run. A value that is all rounding takes few values, and a few repeats may agree on one by chance."""


QUICK = Effort(Solver(tolerance=1e-8, least_steps=1, patience=60), 4, rough=True)
NORMAL = Effort(Solver(tolerance=1e-10, patience=150), 6)
TIGHT = Effort(Solver(tolerance=2e-13, least_steps=12, patience=1000, isolating=True), 24, careful=True, replicas=16)


@dataclass(frozen=True)
class Reading:
    """One row for each point and one column for each entry. A row without a value is NaN."""

    values: Floats
    errors: Floats

    @property
    def exists(self) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite(self.values).all(1))

    def sharp(self, scale: Floats) -> NDArray[np.bool_]:
        """The points at which a gap of a thousandth of `scale`, or of 1, would count."""
        return MARGIN * self.errors.max(1) <= _SHARP * np.maximum(1.0, np.abs(scale).max(1))


class _MixedNoise(Noise):
    """Noise that disturbs every higher derivative by as much as it does the largest.

    Curvature adds small ones to large ones that then cancel, and what they lose there would be the same in each repeat.
    """

    def __call__(self, jet: Jet, relative: float = ROUNDING, absolute: float | None = None) -> Jet:
        noisy = super().__call__(jet, relative, absolute)
        if jet.basis.order > 1 and jet.basis.variables:
            first = sum(len(monomial) < 2 for monomial in jet.basis.monomials)
            largest = jet.coefficients[first:].abs().amax(0, keepdim=True).expand_as(jet.coefficients[first:])
            noisy.coefficients[first:] += super().__call__(Jet(largest)).coefficients - largest
        return noisy


class MeasuredProbe:
    """Evaluates expressions in float64, and estimates their errors from repeats with noise."""

    def __init__(self, space: Space, seed: int, device: str) -> None:
        self._space, self._seed, self._device = space, seed, torch.device(device)
        self.series: dict[Node, list[float]] = {}
        self._outside: list[torch.Tensor] = []
        networks = data_in(space.nodes, NETWORK)
        self._stored = any(not network.drawn for network in networks)
        self.size = max([1, *((len(own.coords) + 1) * entries(own, self._device) for own in networks)])
        """The entries that the largest network computes for its Jacobian at one point."""
        self.work = [0]
        """The entries that networks have computed so far."""
        self.lost_to_kinks: list[int] = []
        """As in `Solver`, for all the solves so far."""
        self.allows_rounding = False
        """Whether the rounding of stored weights has explained a gap. Until it has, only a witness is checked for that."""

    def read(self, nodes: Sequence[Node], cases: Sequence[Case], effort: Effort) -> list[Reading]:
        """Each node at each case. The error is the largest change over repeats with noise, a looser solve and other steps."""
        run = self._run(effort)
        solver = run.solver
        loose = replace(solver, tolerance=30 * solver.tolerance, least_steps=solver.least_steps * 2 // 3 + 1)
        noise = (_MixedNoise if effort.careful else Noise)(self._seed + effort.panels, self._device)
        noisy = replace(run, solver=loose, panels=effort.panels + 2, reach=0.07, noise=noise)
        with self._without_autograd():
            plain = self._scope(run, cases)
            counts = map(len, self._blocks(range(effort.replicas), len(cases)))
            repeats = [self._scope(noisy, [*cases] * count) for count in counts]

            def measured(node: Node) -> tuple[Floats, Floats]:
                values = None if effort.rough else _rows(plain, node)
                noisy_values = torch.cat([_rows(scope, node) for scope in repeats]).unflatten(0, (effort.replicas, -1))
                values = noisy_values.mean(0) if values is None else values
                errors = (noisy_values - values).abs().amax(0).nan_to_num(math.inf, math.inf)
                return values.cpu().numpy(), errors.cpu().numpy()

            readings = []
            for node in nodes:
                values, errors = measured(node)
                errors += np.nan_to_num(ROUNDING * abs(values).max(1, keepdims=True), nan=math.inf) + 1e-290
                for part, use in sensitive_parts([node]) if effort.careful else ():
                    errors[[is_inaccurate(use, *row) for row in zip(*measured(part), strict=True)]] = math.inf
                readings.append(Reading(values, errors))
        return readings

    def least_gaps(self, cases: Sequence[Case], effort: Effort = QUICK) -> Floats:
        """An inequality's least gap at each case, roughly and without an error. It is infinite where there is none."""
        relation, found = self._space.statement.relation, []
        with self._without_autograd():
            for block in self._blocks(cases, 1):
                scope = self._scope(self._run(effort), block)
                found.append(gap(relation, _rows(scope, relation.left), _rows(scope, relation.right))[0].amin(1))
            return torch.cat(found).nan_to_num(math.inf, math.inf, math.inf).cpu().numpy()

    def _blocks(self, items: Sequence[T], rows: int) -> list[Sequence[T]]:
        """As many items at a time, of so many rows each, as keep a large network's arrays small."""
        count = max(1, _BLOCK_ENTRIES // (self.size * max(1, rows)))
        return [items[k : k + count] for k in range(0, max(1, len(items)), count)]

    def _without_autograd(self) -> torch.no_grad | torch.inference_mode:
        """A context without gradients. Inference mode is quicker, but a user's module may take gradients of its tensors."""
        return torch.no_grad() if self._stored else torch.inference_mode()

    def _run(self, effort: Effort) -> Run:
        self._outside = []
        solver, stand_ins = replace(effort.solver, lost_to_kinks=self.lost_to_kinks), self._space.stand_ins
        return Run(
            solver, effort.panels, 0.1, self._device, stand_ins, self.series, outside=self._outside, work=self.work
        )

    def _scope(self, run: Run, cases: Sequence[Case]) -> Scope:
        def tensor(rows: ArrayLike) -> torch.Tensor:
            return torch.as_tensor(np.array(rows, dtype=float), device=self._device)

        def column(name: str) -> Jet:
            numbers = [float(v) if abs(v := case.values[name]) < 1e300 else math.nan for case in cases]
            jet = Jet.constant(tensor(numbers))
            return run.noise(jet, ROUNDING, 0.0) if run.noise else jet

        values = {name: column(name) for name in self._space.ranges}
        weights = {
            network.name: [tensor(parts) for parts in zip(*(case.weights[network.name] for case in cases), strict=True)]
            for network in self._space.networks
        }
        return Scope(run, len(cases), values, weights)

    def look(self, cases: Sequence[Case], effort: Effort) -> tuple[list[Finding], Reading, Reading]:
        """A finding for each case, and the readings of the two sides."""
        found, *sides = zip(*(self._look(block, effort) for block in self._blocks(cases, effort.replicas)), strict=True)
        left, right = (Reading(np.vstack([r.values for r in own]), np.vstack([r.errors for r in own])) for own in sides)
        return [finding for block in found for finding in block], left, right

    def _look(self, cases: Sequence[Case], effort: Effort) -> tuple[list[Finding], Reading, Reading]:
        relation, *assumptions = relations = [self._space.statement.relation, *self._space.unsolved]
        left, right, *others = self.read([side for r in relations for side in (r.left, r.right)], cases, effort)
        absent = np.zeros(len(cases), dtype=bool)
        for marks in self._outside:  # the repeats, and the samples of a limit, must all be outside
            absent |= marks.cpu().numpy().reshape(-1, len(cases) if len(marks) > 1 else 1).all(0)
        with np.errstate(all="ignore"):
            found = [_finding(relation, case, k, left, right, absent[k]) for k, case in enumerate(cases)]
            failing = [k for k, own in enumerate(found) if own.status in (Status.FAILS, Status.DOUBTFUL)]
            if failing and self._stored and (effort.careful or self.allows_rounding):
                for k, allowed in zip(failing, self._rounding([cases[k] for k in failing]), strict=True):
                    found[k] = _finding(relation, cases[k], k, left, right, absent[k], allowed)
                    self.allows_rounding |= found[k].status not in (Status.FAILS, Status.DOUBTFUL)
            for assumption, a, b in zip(assumptions, others[::2], others[1::2], strict=True):
                difference, kind = gap(assumption, a.values, b.values)
                inside = ((abs(difference) if kind == "!=" else difference) > MARGIN * (a.errors + b.errors)).all(1)
                inside &= kind != "=="  # floats cannot show that it holds
                for k in np.flatnonzero(~inside).tolist():
                    lost = cases[k].generic and not (absent[k] or (a.exists[k] and b.exists[k]))
                    found[k] = Finding(cases[k], Status.LOST if lost else Status.ABSENT)
        return found, left, right

    def _rounding(self, cases: Sequence[Case]) -> Floats:
        """The largest gap in each entry that the rounding of the stored weights could explain."""
        relation, gaps = self._space.statement.relation, []
        with torch.no_grad():
            for seed in range(1 + _DISTURBANCES):
                scope = self._scope(replace(self._run(NORMAL), disturbance=seed), cases)
                gaps.append(_rows(scope, relation.left) - _rows(scope, relation.right))
        changes = (torch.stack(gaps) - gaps[0]).abs().nan_to_num(math.inf, math.inf)
        return _ROUNDING_MARGIN * changes.amax(0).cpu().numpy()


def _rows(scope: Scope, node: Node) -> torch.Tensor:
    value = scope(node).value
    return value.expand(scope.rows, *node.shape).reshape(scope.rows, -1)


def _finding(
    relation: Relation, case: Case, row: int, left: Reading, right: Reading, absent: bool, allowed: Floats | float = 0.0
) -> Finding:
    """Judge one case. A side is `absent` if a function in it has left its domain. A gap up to `allowed` does not count."""
    a, b, error = left.values[row], right.values[row], left.errors[row] + right.errors[row]
    missing = [name for name, values in (("left", a), ("right", b)) if not np.isfinite(values).all()]
    if missing:
        status = Status.ONE_SIDED if len(missing) == 1 else Status.ABSENT if absent else Status.LOST
        return Finding(case, status if case.generic else Status.ABSENT, missing=(missing[0], None))
    difference, kind = gap(relation, a, b)
    violation = abs(difference) if kind == "==" else np.maximum(-difference, 0.0)
    counts = violation > MARGIN * error + allowed
    k = int(np.argmax(violation * counts)) if counts.any() else int(np.argmax(violation / error))
    if counts.any():
        k = int(np.argmax(counts)) if relation.written else k  # the first coefficient of a series
        count = min(15, max(6, 3 - math.floor(math.log10(violation[k] / max(abs(a[k]), abs(b[k]))))))
        component = tuple(map(int, np.unravel_index(k, relation.left.shape)))
        sides = (a[k], left.errors[row, k]), (b[k], right.errors[row, k])
        first, second = (f"{value:.{count}g}" if abs(value) > own else "0" for value, own in sides)
        shown = Gap(component, first, second, f"{a[k] - b[k]:.6g}", float(error[k]), certified=False)
        return Finding(case, Status.FAILS, float(violation[k]), gap=shown)
    if (violation > DOUBT * error + allowed).any():
        return Finding(case, Status.DOUBTFUL, float(violation[k]))
    resolution = MARGIN * float(error.max())
    slack = float(np.max(allowed))
    sharp = slack < math.inf and resolution <= _SHARP * max(1.0, abs(a).max(), abs(b).max())
    clear = bool((difference > DOUBT * error).all())
    if not (sharp if kind == "==" else clear or (sharp and kind == ">=")):
        return Finding(case, Status.UNCLEAR, tied=kind == ">" and bool((difference == 0).any()))
    return Finding(case, Status.HOLDS, float(violation.max()), resolution + slack, rounded=slack > 0)
