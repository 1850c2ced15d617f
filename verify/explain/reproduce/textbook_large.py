"""Derivatives, flows and curvature of large networks for reproducers, on whole tensors. SymPy would write out each entry."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

import torch
from torch import Tensor

from ...words.textbook.numerics import RUN, Gauges, Known, Unsolved
from ...words.textbook.solvers import Samples, first_kink, unresolved
from .textbook_torch import columns, directional

Map: TypeAlias = Callable[[Tensor], Tensor]
Field: TypeAlias = Callable[[Tensor, Tensor], Tensor]
Gauged: TypeAlias = Callable[[float, Tensor], tuple[Tensor, Gauges]]


def constant(value: float) -> Tensor:
    return torch.tensor(value, dtype=torch.float64)


def symmetric_eigenvalues(a: Tensor) -> Tensor:
    if (a - a.T).abs().max() > 1e-9 * a.abs().max():
        raise ArithmeticError("a matrix may not be symmetric")
    return torch.linalg.eigvalsh(a)


def jacobian_at(f: Map, x: Tensor, again: bool = True) -> Tensor:
    """`again` says whether it may be differentiated, which takes more memory."""
    x = (x.clone() if again else x.detach()).requires_grad_()
    values = f(x)
    return columns(values.flatten(), x, again).reshape(*values.shape, len(x))


def induced_metric(f: Map, x: Tensor, again: bool = True) -> Tensor:
    """J^T J."""
    j = jacobian_at(f, x, again)
    return j.T @ j


def second_derivatives(f: Map, x: Tensor) -> tuple[Tensor, Iterator[tuple[Tensor, Tensor]]]:
    """R of J = QR, and for each a: the second derivatives along columns a and b <= a of 1/R, in Q's span and normal to it."""
    x = x.detach().requires_grad_()
    along = directional(f(x), x)
    tangents, upper = torch.linalg.qr(along(torch.eye(len(x), dtype=x.dtype), False).T)
    frame = torch.linalg.inv(upper).T

    def rows() -> Iterator[tuple[Tensor, Tensor]]:
        for start in range(0, len(x), 8):  # several at a time share the first derivatives along b
            block = directional(along(frame[start : start + 8], True), x, 4)(frame[: start + 8], False)
            for a, second in enumerate(block.unbind(1), start):
                yield (tangential := second[: a + 1] @ tangents), second[: a + 1] - tangential @ tangents.T

    return upper, rows()


def induced_scalar(f: Map, x: Tensor) -> Tensor:
    """By the Gauss equation: the square of the second fundamental form's trace, less that of the form."""
    mean, squares = constant(0), constant(0)
    for _, normal in second_derivatives(f, x)[1]:
        mean, squares = mean + normal[-1], squares + 2 * normal.square().sum() - normal[-1].square().sum()
    return mean @ mean - squares


def induced_curvature(name: str, f: Map, x: Tensor) -> Tensor:
    """The tensor of this name by the Gauss equation, for a map into more dimensions."""
    upper, rows = second_derivatives(f, x)
    form = constant(0)
    for a, (tangential, normal) in enumerate(rows):
        part = tangential if name == "christoffel" else normal
        form = form if a else part.new_empty(len(x), len(x), part.shape[1])
        form[a, : a + 1] = form[: a + 1, a] = part
    if name == "christoffel":
        return torch.einsum("kc,abc,ai,bj->kij", upper.inverse(), form, upper, upper)
    if name in ("ricci", "einstein"):
        return from_ricci(name, form @ torch.einsum("aam->m", form) - form.flatten(1) @ form.flatten(1).T, upper)
    products = torch.einsum("lim,jkm->lijk", form, form)
    return from_riemann(name, products - products.transpose(1, 2), upper)


def intrinsic_curvature(name: str, f: Map, x: Tensor) -> Tensor:
    """The tensor of this name from the derivatives of the metric that a map pulls back."""

    def metric(y: Tensor) -> Tensor:
        return induced_metric(f, y)

    def symbols(y: Tensor) -> Tensor:
        d = jacobian_at(metric, y)
        return (
            torch.einsum(
                "kl,lij->kij", metric(y).inverse(), d.permute(1, 2, 0) + d.transpose(0, 1) - d.permute(2, 0, 1)
            )
            / 2
        )

    if name == "christoffel":
        return symbols(x)
    gamma, upper = symbols(x).detach(), torch.linalg.cholesky(metric(x).detach()).T
    half = torch.einsum("ljki->lijk", jacobian_at(symbols, x, False)) + torch.einsum("pjk,lip->lijk", gamma, gamma)
    return from_riemann(name, in_another_frame(half - half.transpose(1, 2), upper.inverse()), upper)


def in_another_frame(riemann: Tensor, vectors: Tensor) -> Tensor:
    """Its components along the columns of a matrix."""
    for factor in (vectors.inverse().T, vectors, vectors, vectors):
        riemann = torch.tensordot(riemann, factor, ([0], [0]))
    return riemann


def from_ricci(name: str, ricci: Tensor, upper: Tensor) -> Tensor:
    """`ricci` is in an orthonormal frame, in which the columns of `upper` are the coordinates' vectors."""
    if name == "scalar":
        return ricci.trace()
    return upper.T @ (ricci - (name == "einstein") * ricci.trace() / 2 * torch.eye(len(ricci))) @ upper


def from_riemann(name: str, riemann: Tensor, upper: Tensor) -> Tensor:
    """Likewise."""
    n, ricci, unit = len(upper), torch.einsum("ppij->ij", riemann), torch.eye(len(upper), dtype=upper.dtype)
    if name == "kretschmann":
        return riemann.square().sum()
    if name == "weyl":
        schouten = (ricci - unit * ricci.trace() / (2 * n - 2)) / (n - 2)
        half = torch.einsum("li,jk->lijk", unit, schouten) + torch.einsum("li,jk->lijk", schouten, unit)
        riemann = riemann - half + half.transpose(1, 2)
    return in_another_frame(riemann, upper) if name in ("riemann", "weyl") else from_ricci(name, ricci, upper)


def induced_sectional(f: Map, x: Tensor, u: Tensor, v: Tensor) -> Tensor:
    """The Gauss equation in the plane of u and v."""
    x = x.detach().requires_grad_()
    along, plane = directional(f(x), x), torch.stack([u, v]).detach()
    tangents, slopes = torch.linalg.qr(along(torch.eye(len(x), dtype=x.dtype), False).T)[0], along(plane, True)
    second = torch.stack([directional(slope, x)(plane, False) for slope in slopes])
    normal = second - second @ tangents @ tangents.T
    return (normal[0, 0] @ normal[1, 1] - normal[0, 1] @ normal[0, 1]) / (slopes @ slopes.T).det().detach()


def midpoint_steps(rate: Gauged, y: Tensor, a: float, b: float, tolerance: float) -> tuple[Tensor | None, Samples]:
    """The state at b by midpoint steps, extrapolated to step zero, and the samples. None if the step is too long."""
    (first, gauges), earlier = rate(a, y), list[Tensor]()
    for k in range(1, 9):
        h, samples = (b - a) / (2 * k), [(a, gauges)]
        before, now, after = y, y, y + h * first
        for step in range(1, 2 * k + 1):
            slope, own = rate(a + step * h, after)
            samples.append((a + step * h, own))
            before, now, after = now, after, now + 2 * h * slope
        row = [(before + 2 * now + after) / 4]
        for j, old in enumerate(earlier):
            row.append(row[j] + (row[j] - old) / ((k / (k - j - 1)) ** 2 - 1))
        if first_kink(samples) or not row[-1].isfinite().all():
            break
        if earlier and ((row[-1] - earlier[-1]).abs() <= tolerance * (1 + y.abs())).all():
            return None if {*unresolved(samples)} - {"switch"} else row[-1], samples
        earlier = row
    return None, samples


def state_at(field: Field, y: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """The solution at `end` of y' = field(t, y). A step ends at each kink, and autograd differentiates the steps."""
    tolerance, watcher = max(0.1 ** (0.6 * RUN.digits + 2), RUN.floor), RUN.watcher

    def rate(s: float, y: Tensor) -> tuple[Tensor, Gauges]:
        watcher.known = Known()
        slope = field(start + (end - start) * s, y) * (end - start)
        gauges, watcher.known = watcher.known.gauges, Known()
        if any(kind == "hidden" for _, kind in gauges):
            raise Unsolved("a module turns its time into a Python float, where a solver could step over a pulse")
        return slope, gauges

    outer, watcher.known, watcher.has_solved = watcher.known, Known(), True
    time, size, ends, stuck = 0.0, 0.25, [1.0], 0
    while ends:
        stop = min(time + size, ends[-1])
        if stop - time <= 10 * tolerance:  # the shortest step passes a kink
            slope = rate(time, y)[0]
            after, stuck = y + (stop - time) * slope, stuck + 1
            jumps = (rate(stop, after)[0] - slope).abs() > 1e-3 * (1 + slope.abs())
            after = after + 0 * (after - after.detach() + ~jumps).sqrt()  # autograd would miss how a jump moves
            if stuck > 100 or not after.isfinite().all():
                raise Unsolved(f"a solver is stuck at {time:.1%} of its way, perhaps at a pole or a blow-up")
        else:
            found, samples = midpoint_steps(rate, y, time, stop, tolerance)
            if found is None:
                kink = {min(max(t, time + 4 * tolerance), stop - 4 * tolerance) for t in first_kink(samples)}
                ends, size = ends + sorted(kink, reverse=True), size if kink else (stop - time) / 2
                continue
            after, size, stuck = found, size * (1.5 if stop < ends[-1] else 1), 0
        time, y, ends = stop, after, [t for t in ends if t > stop]
    watcher.known = outer
    return y


def integral_beside(field: Field, integrand: Field, y: Tensor, start: Tensor, end: Tensor, *shape: int) -> Tensor:
    """The integral of integrand(t, y) along the trajectory from y, solved beside it."""

    def rate(t: Tensor, both: Tensor) -> Tensor:
        return torch.cat([field(t, both[: len(y)]), integrand(t, both[: len(y)]).flatten()])

    return state_at(rate, torch.cat([y, y.new_zeros(shape).flatten()]), start, end)[len(y) :].reshape(shape)
