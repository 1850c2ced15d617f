"""Invariant metrics on Lie groups and reductive quotients, from the Nomizu connection. See docs/conventions.md."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from .jets.functions import power
from .jets.linalg import inverse
from .jets.taylor import Jet, einsum, largest, void

_NOT_A_SOLITON = 1e-9
_LEGS, _LEG = 60, 3.0  # the most solves toward an extinction, and the length of each


def ricci(c: Jet, g: Jet) -> Jet:
    """The Ricci tensor of g, for structure constants c, from R(X, Y) = [Λ(X), Λ(Y)] − Λ([X, Y]ₚ) − ad [X, Y]ₖ."""
    m = g.shape[0]
    low = einsum("kl,lij->kij", g, c[:m, :m, :m])
    connection = einsum("lk,kij->lij", inverse(g), low + einsum("jki->kij", low) + einsum("ikj->kij", low)) * 0.5
    found = einsum("iip,pjk->jk", connection, connection) - einsum("ijp,pik->jk", connection, connection)
    found = found - einsum("pij,ipk->jk", c[:m, :m, :m], connection)
    return found - einsum("zij,izk->jk", c[m:, :m, :m], c[:m, m:, :m]) if m < c.shape[0] else found


def derivation_defect(c: Jet, d: Jet) -> Jet:
    """D[X, Y] − [DX, Y] − [X, DY], which is zero for a derivation."""
    spare = c.shape[0] - d.shape[0]
    d = d.map(lambda values: torch.nn.functional.pad(values, (0, spare, 0, spare)))
    one_side = einsum("kpj,pi->kij", c, d)
    return einsum("kp,pij->kij", d, c) - one_side + einsum("kji->kij", one_side)


def soliton(c: Jet, g: Jet) -> tuple[Jet, Jet]:
    """λ and the derivation D with Ric = λI + D. Both are NaN at a point where the metric is not a soliton."""
    operator, unit = inverse(g) @ ricci(c, g), g.identity(g.shape[0])
    wanted, scaling = derivation_defect(c, operator), derivation_defect(c, unit)
    constant = einsum("kij,kij->", wanted, scaling) * power(einsum("kij,kij->", scaling, scaling) + 1e-300, -1)
    scale = largest(c.value) * (largest(operator.value) + largest(c.value) ** 2 * largest(inverse(g).value))
    constant = void(constant, largest((wanted - scaling * constant).value) > _NOT_A_SOLITON * scale + 1e-250)
    return constant, operator - unit * constant


def _rate(c: Tensor, g: Tensor) -> Tensor:
    return -2 * ricci(Jet.constant(c), Jet.constant(g)).value


def _solved(
    rate: Callable[[Tensor], Tensor], state: Tensor, end: float, tolerance: float, times: Tensor | None = None
) -> Tensor:
    """The solution of state′ = rate(state), on a new first axis: at `times` up to `end`, or else at `end` alone."""
    from scipy.integrate import solve_ivp  # slow to import, and few claims need it

    def flat(time: float, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return rate(torch.from_numpy(values).reshape(state.shape)).flatten().numpy()

    options = {"rtol": tolerance, "atol": tolerance, "dense_output": times is not None}
    found = solve_ivp(flat, (0.0, end), state.flatten().numpy(), "DOP853", **options)
    values = found.y[:, -1:] if times is None else found.sol(times.numpy())
    return torch.from_numpy(values.T).reshape(-1, *state.shape)


def ricci_flow(constants: ArrayLike, metric: ArrayLike, times: ArrayLike, tolerance: float = 1e-12) -> Tensor:
    """The invariant metric at each of the increasing times, of shape (K, m, m), by SciPy. It is NaN past its extinction."""
    c, g, moments = (torch.as_tensor(part, dtype=torch.float64).cpu() for part in (constants, metric, times))
    result = g.new_full((len(moments), *g.shape), torch.nan)
    alive = moments[moments < extinction_times(c[None], g[None], tolerance).nan_to_num(torch.inf, torch.inf)]
    if len(alive):
        result[: len(alive)] = _solved(lambda g: _rate(c[None], g), g[None], float(alive[-1]), tolerance, alive)[:, 0]
    return result


def extinction_times(c: Tensor, g: Tensor, tolerance: float = 1e-12) -> Tensor:
    """When the flow of each positive definite metric in a batch ends; NaN if it does not.

    Time is counted in units of the curvature, so that the end lies at infinity and the true time converges. After each
    leg the basis of 𝔭 is made orthonormal again.
    """
    count, m = max(len(c), len(g)), g.shape[-1]
    c, g = c.cpu().expand(count, -1, -1, -1).clone(), g.cpu().expand(count, -1, -1).clone()
    elapsed, result, live = g.new_zeros(count), g.new_full((count,), torch.nan), torch.arange(count)
    for _ in range(_LEGS):
        factor, failed = torch.linalg.cholesky_ex(g)
        change = torch.eye(c.shape[1], dtype=c.dtype).repeat(len(g), 1, 1)
        change[:, :m, :m] = torch.where(failed[:, None, None] == 0, factor.mT, torch.nan)
        back = torch.linalg.inv_ex(change)[0]
        c = torch.einsum("nkp,npab,nai,nbj->nkij", change, c, back, back)
        unit = torch.eye(m, dtype=c.dtype).expand(len(c), m, m)
        size = largest(_rate(c, unit))
        going = (size > 1e-12 * largest(c[:, :m]) ** 2) & (size > 1e-40)
        c, unit, size, live = c[going], unit[going], size[going], live[going]
        if not len(live):
            break

        def rate(state: Tensor, c: Tensor = c, size: Tensor = size) -> Tensor:
            g = state[:, 1:].reshape(-1, m, m)
            change = _rate(c, g)
            operator = torch.linalg.solve_ex(g, change)[0]
            speed = torch.einsum("nij,nji->n", operator, operator).abs().sqrt()
            return (torch.cat([size[:, None], change.flatten(1)], 1) / speed[:, None]).nan_to_num(0.0, 0.0, 0.0)

        start = torch.cat([0 * size[:, None], unit.flatten(1)], 1)
        end = _solved(rate, start, _LEG, tolerance)[0]
        elapsed[live] += end[:, 0] / size
        ended = end[:, 0] / size < tolerance / 10 * elapsed[live]
        result[live[ended]] = elapsed[live[ended]]
        c, g, live = c[~ended], end[~ended, 1:].reshape(-1, m, m), live[~ended]
        if not len(live):
            break
    return result
