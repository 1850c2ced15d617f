"""Matrix functions of jets."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence

import torch

from .functions import power
from .sites import Zone, is_wanted, observe
from .taylor import Jet, broken, common, einsum, largest, stack, void

_LARGEST_EXPANSION = 6


def inverse(matrix: Jet) -> Jet:
    """The inverse. A singular point gives NaN."""
    if is_wanted():
        observe(Zone.POLE, torch.linalg.det(matrix.value))
    return unobserved_inverse(matrix)


def unobserved_inverse(matrix: Jet) -> Jet:
    """By a geometric series that ends because the offset is nilpotent. No solver is told of its poles."""
    value, failed = torch.linalg.inv_ex(matrix.value)
    result = base = Jet.constant(value)
    step = base @ matrix.offset()
    for _ in range(matrix.basis.order):
        result = base - step @ result
    return void(result.on(matrix.basis), (failed != 0) | broken(matrix) | broken(result))


def determinant(matrix: Jet) -> Jet:
    """The determinant, expanded by minors so that a singular matrix has derivatives too."""
    size = matrix.shape[0]
    if not matrix.basis.order:
        return Jet(torch.linalg.det(matrix.coefficients), matrix.basis)
    if size > _LARGEST_EXPANSION:
        return _by_elimination(matrix)

    @functools.cache
    def minor(columns: tuple[int, ...]) -> Jet:
        row = size - len(columns)
        if len(columns) == 1:
            return matrix[row, columns[0]]
        terms = [matrix[row, c] * minor(columns[:k] + columns[k + 1 :]) * (-1) ** k for k, c in enumerate(columns)]
        return functools.reduce(operator.add, terms)

    return minor(tuple(range(size)))


def _by_elimination(matrix: Jet) -> Jet:
    """Between its singular vectors the value is diagonal. The larger singular values serve as pivots."""
    u, _, v = torch.linalg.svd(matrix.value.nan_to_num(0, 0, 0))
    rest, found = Jet.constant(u.mT) @ matrix @ Jet.constant(v.mT), Jet.constant(torch.linalg.det(u @ v))
    while rest.shape[0] > _LARGEST_EXPANSION:
        found = found * rest[0, 0]
        rest = rest[1:, 1:] - einsum("i,j->ij", rest[1:, 0] * power(rest[0, 0], -1), rest[0, 1:])
    return found * determinant(rest)


def adjugate(matrix: Jet) -> Jet:
    """The transposed cofactors."""
    span = range(matrix.shape[0])
    if len(span) == 1:
        return matrix.identity(1)

    def cofactor(i: int, j: int) -> Jet:
        rows, columns = ([k for k in span if k != left_out] for left_out in (i, j))
        return determinant(matrix.map(lambda c: c[:, :, rows][..., columns])) * (-1) ** (i + j)

    return stack([stack([cofactor(j, i) for j in span]) for i in span])


def block(grid: Sequence[Sequence[Jet]]) -> Jet:
    """One matrix from rows of matrices."""
    parts = [part for row in grid for part in row]
    shared, points = common(parts), max(len(part.value) for part in parts)
    rows = [torch.cat([part.on(shared).coefficients.expand(-1, points, -1, -1) for part in row], 3) for row in grid]
    return Jet(torch.cat(rows, 2), shared)


def expm(matrix: Jet) -> Jet:
    """The matrix exponential, by scaling and squaring, with each point scaled as far as it needs."""
    size = matrix.shape[0]
    observe(Zone.RAMP, matrix.value)
    halvings = torch.log2(2 * size * largest(matrix.value)).ceil().nan_to_num(0).clamp(min=0)
    small = void(matrix * Jet.constant(2**-halvings), halvings > 40)
    result = unit = matrix.identity(size)
    for k in range(16 + matrix.basis.order, 0, -1):
        result = unit + small @ result * (1 / k)
    for done in range(int(halvings.clamp(max=40).max())):
        squared = (result @ result).coefficients
        result = Jet(torch.where((halvings > done)[:, None, None], squared, result.coefficients), result.basis)
    return void(result, broken(result))


def kron(a: Jet, b: Jet) -> Jet:
    if len(a.shape) == 1:
        return einsum("i,j->ij", a, b).reshape(a.shape[0] * b.shape[0])
    return einsum("ij,kl->ikjl", a, b).reshape(a.shape[0] * b.shape[0], a.shape[1] * b.shape[1])
