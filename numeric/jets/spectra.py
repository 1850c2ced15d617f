"""Eigenvalues, square roots and logarithms of matrices of jets. Where there is no value, or no derivative, they give NaN."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

from .functions import power
from .linalg import block, unobserved_inverse
from .sites import Zone, is_wanted, observe
from .taylor import Jet, bilinear, broken, largest, stack, void

_ROUNDING, _TIE = 1e-12, 1e-7
"""Relative to the largest entry: what counts as zero, and how near another eigenvalue leaves one without a derivative."""
_MOST_STEPS, _NEAR_UNIT, _TERMS = 60, 0.25, 10


def _finite(matrix: Jet) -> Tensor:
    """The values, with zeros at the points that have none: LAPACK must not be given NaN."""
    return torch.where(broken(matrix)[:, None, None], 0.0, matrix.value)


def _asymmetric(values: Tensor) -> Tensor:
    return largest(values - values.mT) > _ROUNDING * largest(values)


def _chosen(rows: Tensor, a: Jet, b: Jet) -> Jet:
    return Jet(torch.where(rows[:, None, None], a.coefficients, b.on(a.basis).coefficients), a.basis)


def _followed(matrix: Jet, values: Tensor, vectors: Tensor, position: Tensor) -> Jet:
    """The eigenvalue at this position, which may be complex. Each step of Newton's method on Av = λv gains one order."""
    points, size = torch.arange(len(values)), values.shape[1]
    value, vector = values[points, position], vectors[points, :, position, None]
    if not matrix.basis.order:
        return Jet(value[None], matrix.basis)
    a = Jet(matrix.coefficients.to(values.dtype), matrix.basis)
    scale = largest(matrix.value)[:, None, None].clamp(min=1e-300)
    shifted = a.value - value[:, None, None] * torch.eye(size, device=value.device)
    bordered = torch.cat(
        [torch.cat([shifted, -scale * vector], 2), torch.nn.functional.pad(scale * vector.mH, (0, 1))], 1
    )
    solver = torch.linalg.inv_ex(bordered)[0][:, :, :size]
    own, v = Jet.constant(value).on(a.basis), Jet.constant(vector).on(a.basis)
    for _ in range(a.basis.order):
        step = solver @ (bilinear(torch.matmul, a, v) - own * v).offset().coefficients
        own, v = own - Jet(step[:, :, size, 0] * scale[:, 0, 0], a.basis), v - Jet(step[:, :, :size], a.basis)
    return void(own, ((values - value[:, None]).abs() <= _TIE * scale[:, 0]).sum(1) > 1)


def _ranked(matrix: Jet, ranks: range) -> Jet:
    """The eigenvalues of a symmetric matrix at these places in their ascending order."""
    values, vectors = torch.linalg.eigh(_finite(matrix))
    found = [_followed(matrix, values, vectors, torch.full((len(values),), k)) for k in ranks]
    return void(stack(found), broken(matrix))


def eigenvalues(matrix: Jet) -> Jet:
    """Ascending. A matrix that is not symmetric to within rounding has none."""
    return void(_ranked((matrix + matrix.T) * 0.5, range(matrix.shape[0])), _asymmetric(matrix.value))


def singular_values(matrix: Jet, count: int) -> Jet:
    """The largest ones, descending. They are eigenvalues of [[0, A], [Aᵀ, 0]]."""
    m, n = matrix.shape
    both = block([[matrix.like(torch.zeros(m, m)), matrix], [matrix.T, matrix.like(torch.zeros(n, n))]])
    found = _ranked(both, range(m + n - 1, m + n - 1 - count, -1))
    return found if matrix.basis.order else found.map(torch.abs)


def _leading(matrix: Jet, measure: Callable[[Tensor], Tensor]) -> Jet:
    """The eigenvalue that is greatest by the measure. It has no derivative if one other than its conjugate ties with it."""
    values, vectors = torch.linalg.eig(_finite(matrix))
    top, position = measure(values).max(1)
    level = measure(values) >= (top - _TIE * largest(matrix.value))[:, None]
    tied = (level & (values.imag >= 0)).sum(1) > 1
    return void(_followed(matrix, values, vectors, position), broken(matrix) | (tied & bool(matrix.basis.order)))


def abscissa(matrix: Jet) -> Jet:
    return _leading(matrix, torch.real).map(torch.real)


def radius(matrix: Jet) -> Jet:
    found = _leading(matrix, torch.abs)
    if not matrix.basis.order:
        return found.map(torch.abs)
    return power((found * found.map(torch.conj)).map(torch.real), 0.5)


def _on_the_cut(matrix: Jet) -> Tensor:
    """The points at which a real eigenvalue is negative or zero, to within rounding."""
    if is_wanted():
        observe(Zone.POLE, torch.linalg.det(matrix.value))
    values = torch.linalg.eigvals(_finite(matrix))
    return ((values.real <= 0) & (values.imag.abs() <= _ROUNDING * values.abs())).any(1) | broken(matrix)


def _root(matrix: Jet) -> Jet:
    """Denman and Beavers' iteration, scaled by the determinant. Each step after the values have settled gains an order."""
    size = matrix.shape[0]
    root, inverse, left = matrix, matrix.identity(size), matrix.basis.order + 3
    for _ in range(_MOST_STEPS):
        product = root.value @ inverse.value
        unsettled = largest(product - matrix.identity(size).value) > 1e-6
        if not (left := left - (not unsettled.any())):
            break
        scale = Jet.constant(torch.where(unsettled, torch.exp(-torch.linalg.slogdet(product)[1] / (2 * size)), 1.0))
        root, inverse = root * scale, inverse * scale
        root, inverse = (root + unobserved_inverse(inverse)) * 0.5, (inverse + unobserved_inverse(root)) * 0.5
    return void(root, unsettled)


def sqrtm(matrix: Jet) -> Jet:
    """The principal square root. A singular matrix gets one only if it is symmetric, and then no derivative."""
    found = _root(void(matrix, _on_the_cut(matrix)))
    if matrix.basis.order:
        return found
    values, vectors = torch.linalg.eigh(_finite(matrix))
    semidefinite = ~(_asymmetric(matrix.value) | broken(matrix)) & (values[:, 0] >= -_ROUNDING * values[:, -1])
    # The root of the magnitude, since a zero in its place would hide the rounding from the estimate of the error.
    return _chosen(semidefinite, Jet((vectors * values.abs().sqrt()[:, None] @ vectors.mT)[None], matrix.basis), found)


def logm(matrix: Jet) -> Jet:
    """The principal logarithm: square roots until the matrix is near the identity, and then the series of atanh."""
    size = matrix.shape[0]
    unit, matrix = matrix.identity(size), void(matrix, _on_the_cut(matrix))
    factor = torch.full_like(matrix.value[:, 0, 0], 2.0)
    for _ in range(_MOST_STEPS):
        if not (far := size * largest((matrix - unit).value) > _NEAR_UNIT).any():
            break
        matrix, factor = _chosen(far, _root(matrix), matrix), factor * (1 + far)
    z = (matrix - unit) @ unobserved_inverse(matrix + unit)
    square, series = z @ z, unit * 0.0
    for k in range(_TERMS + matrix.basis.order, -1, -1):
        series = unit * (1 / (2 * k + 1)) + square @ series
    return void(z @ series * Jet.constant(factor), far)
