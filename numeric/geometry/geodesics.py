"""The exponential map and parallel transport from their differential equations, and the logarithm by shooting."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..jets.functions import power
from ..jets.taylor import Jet, Unsupported, common, largest, stack
from ..solvers.extrapolation import extrapolate
from ..solvers.ode import Solver

MOST_UNKNOWNS = 40
_ROUGH = 1e-4  # the tolerance of a shot that still misses widely
_STRETCHES = 6  # of a geodesic, in each of which a conjugate point is sought
_STALLED = 1e-9  # a heading this short towards a point that is not near has no direction, as at an antipode


class Manifold:
    """A Riemannian manifold whose points are arrays. `parameters` is a vector, on which the metric may depend."""

    def inner(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        raise NotImplementedError

    def connection(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        """Γ(u, v): along a curve with velocity u, a parallel field v changes at the rate −Γ(u, v)."""
        raise NotImplementedError

    def project(self, x: Jet, v: Jet) -> Jet:
        """A linear projection of arrays on the tangent vectors at x."""
        return v

    def selected(self, rows: Tensor) -> Manifold:
        """For the points with these indices, if the manifold differs from point to point in more than its parameters."""
        return self


@dataclass(frozen=True)
class Geodesics:
    """The maps of a manifold at a batch of points. A point at which a solve fails has NaN."""

    manifold: Manifold
    parameters: Jet
    solver: Solver
    may_overshoot: bool = False
    """Whether shooting may pass a conjugate point, as in a chart that winds around a sphere."""

    def inner(self, x: Jet, u: Jet, v: Jet) -> Jet:
        return self.manifold.inner(self.parameters, x, u, v)

    def exp_map(self, x: Jet, v: Jet) -> Jet:
        return self._follow(x, v)[0]

    def distance(self, x: Jet, y: Jet) -> Jet:
        v = self.log_map(x, y)
        return power(self.inner(x, v, v), 0.5)

    def transport(self, x: Jet, y: Jet, v: Jet) -> Jet:
        return self._follow(x, self.log_map(x, y), v)[2]

    def log_map(self, x: Jet, y: Jet) -> Jet:
        """The velocity that shooting finds. Each correction with its Jacobian then makes one more order right."""
        if math.prod(x.shape) > MOST_UNKNOWNS:
            raise Unsupported(f"a geodesic between two points is sought in {MOST_UNKNOWNS} coordinates at most")
        x, y = self._aligned(x, y)
        plain = replace(self, parameters=Jet.constant(self.parameters.value))
        found, inverse = plain._shoot(x.value, y.value)
        if self.may_overshoot and len(rows := found.isfinite().all(1).nonzero()[:, 0]):
            found[rows[plain._selected(rows)._passes_conjugate_point(x.value[rows], found[rows])]] = math.nan
        v = self.manifold.project(x, Jet.constant(found))
        for _ in range(x.basis.order + bool(x.basis.order)):
            miss = (y - self.exp_map(x, v)).reshape(-1)
            v = self.manifold.project(x, v + (Jet.constant(inverse) @ miss).reshape(*x.shape))
        return v

    def _aligned(self, *jets: Jet) -> list[Jet]:
        """On one basis and with a row for each point, as the parameters need too."""
        shared, rows = common([*jets, self.parameters]), max(len(jet.value) for jet in (*jets, self.parameters))
        return [jet.on(shared).map(lambda c: c.expand(-1, rows, *c.shape[2:])) for jet in jets]

    def _selected(self, rows: Tensor) -> Geodesics:
        parameters = self.parameters.map(lambda c: c if c.shape[1] == 1 else c[:, rows])
        return replace(self, manifold=self.manifold.selected(rows), parameters=parameters)

    def _length(self, x: Tensor, v: Tensor) -> Tensor:
        return self.inner(*map(Jet.constant, (x, v, v))).value.abs().sqrt()

    def _follow(self, x: Jet, v: Jet, *carried: Jet, tolerance: Tensor | None = None) -> Jet:
        """The point, the velocity and each parallel vector at time 1."""

        def rate_at(rows: Tensor) -> Callable[[Jet], Jet]:
            own = self._selected(rows)

            def rate(state: Jet) -> Jet:
                x, *fields = (state[k] for k in range(state.shape[0]))
                return stack([fields[0], *(-own.manifold.connection(own.parameters, x, fields[0], u) for u in fields)])

            return rate

        state = stack(self._aligned(x, v, *carried))
        length = self._length(state[0].value, state[1].value)
        tolerance = torch.full_like(length, self.solver.tolerance) if tolerance is None else tolerance
        return extrapolate(rate_at, state, 6 * tolerance ** (1 / 14) / length, tolerance, self.solver.patience)

    def _shoot(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The velocity from x to y by Newton's method from zero, and the inverse of the exponential map's Jacobian there.

        A step moves the geodesic's end towards y by a length of 1 at most. So the end follows a path from x, and the
        velocity is the logarithm continued along that path.
        """
        count, size = len(x), x[0].numel()
        v, found, inverse = torch.zeros_like(x), torch.full_like(x, math.nan), torch.eye(size).to(x).repeat(count, 1, 1)
        rows, end, tolerance = torch.arange(count, device=x.device), x, self.solver.tolerance
        own, accuracy = self, torch.zeros(count).to(x)
        for _ in range(min(40, 8 + self.solver.patience // 7)):
            heading = own.manifold.project(Jet.constant(end), Jet.constant(y[rows] - end)).value
            miss = own._length(end, heading)
            step = (inverse[rows] @ heading.reshape(-1, size, 1)).reshape(heading.shape[0], size)
            step = (step / miss[:, None].clamp(min=1)).reshape(heading.shape)
            v[rows] += step
            gap = largest(y[rows] - end) / (1 + largest(y[rows]))
            remaining = miss.maximum(gap).maximum(own._length(x[rows], step)) ** 2  # as Newton's method converges
            done = (remaining < tolerance / 100) & (accuracy <= tolerance)
            found[rows[done]] = v[rows[done]]
            going = ~done & ((miss > _STALLED) | (gap < _ROUGH)) & largest(step).isfinite()
            if not len(rows := rows[going]):
                break
            own, accuracy = (
                self._selected(rows),
                (remaining[going] ** 2 / 1000).clamp(tolerance, max(tolerance, _ROUGH)),
            )
            end, inverse[rows] = own._aim(x[rows], v[rows], accuracy)
        return found, inverse

    def _passes_conjugate_point(self, x: Tensor, v: Tensor) -> Tensor:
        """Whether a Jacobi field that starts at zero turns round on the way, so that the geodesic is not the shortest.

        In a parallel frame, the fields at one time then become those at the next by a matrix with a negative eigenvalue.
        """
        count, size = x.shape
        rows = torch.arange(count, device=x.device).repeat(_STRETCHES)
        times = torch.arange(1, _STRETCHES + 1).to(x).repeat_interleave(count)[:, None] / _STRETCHES
        basis = [Jet.constant(unit.expand(len(rows), size)) for unit in torch.eye(size).to(x)]
        start, trial, rough = Jet.constant(x[rows]), Jet.seed(v[rows] * times, 1), torch.full_like(times[:, 0], _ROUGH)
        state = self._selected(rows)._follow(start, trial, *basis, tolerance=rough)
        fields = torch.linalg.solve_ex(state.value[:, 2:].mT, state[0].gradient(size).value).result
        before = torch.cat([torch.eye(size).to(x).expand(count, size, size), fields[:-count]])
        change = torch.linalg.solve_ex(before, fields).result.nan_to_num(0, 0, 0)
        return (torch.linalg.eigvals(change).real < 0).reshape(_STRETCHES, count, size).any(2).any(0)

    def _aim(self, x: Tensor, v: Tensor, tolerance: Tensor) -> tuple[Tensor, Tensor]:
        """The geodesic's end, and the matrix that takes a small move of it to the change of velocity that causes it."""
        start, size = Jet.constant(x), x[0].numel()
        trial = self.manifold.project(start, Jet.seed(v.reshape(-1, size), 1).reshape(*x.shape[1:]))
        end = self._follow(start, trial, tolerance=tolerance)[0]
        slope, tangent = (jet.reshape(-1).gradient(size).value for jet in (end, trial))
        # The last term makes the normal equations regular, and leaves tangent solutions as they are.
        normal = torch.eye(size).to(x) - tangent
        scale = largest(slope)[:, None, None]
        system = torch.cat([slope, normal * scale], 1).nan_to_num(0, 0, 0)
        inverse = torch.linalg.pinv(system, rtol=1e-14)[..., :size]
        return end.value, inverse
