"""Ranks and pseudo-inverses on the numeric route.

Floats cannot tell a singular value that is zero from a tiny one, so there is a value only where the rank is clearly full.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ....numeric.jets.linalg import unobserved_inverse
from ....numeric.jets.taylor import Jet, broken, largest, void
from ...model.tree import Node

if TYPE_CHECKING:
    from ..numeric import Scope

_SMALLEST, _MARGIN = 1e-9, 1e3
"""A singular value is clear if it exceeds this part of the largest, and this multiple of the entries' noise."""


def _decomposed(scope: Scope, node: Node) -> tuple[Jet, Tensor, Tensor]:
    """The matrix or its transpose, whichever is tall; VΣ⁻¹, which makes its columns orthonormal; and the unclear points."""
    x = scope(node)
    tall = x if x.shape[0] >= x.shape[1] else x.T
    _, values, right = torch.linalg.svd(torch.where(broken(x)[:, None, None], 0.0, tall.value), full_matrices=False)
    floor = _SMALLEST * values[:, 0]
    if scope.run.noise:  # a matrix that is all rounding has full rank in every run, but not the same entries
        again = scope.with_run(scope.run)(node)
        floor = torch.maximum(floor, _MARGIN * largest(again.value - x.value))
    return tall, right.mT / values[:, None], ~(values[:, -1] > floor)


def rank(scope: Scope, node: Node) -> Jet:
    tall, _, unclear = _decomposed(scope, node.args[0])
    return void(Jet.constant(tall.value.new_full(unclear.shape, tall.shape[1])).on(tall.basis), unclear)


def pinv(scope: Scope, node: Node) -> Jet:
    """A⁺ = R(BᵀB)⁻¹Bᵀ for B = AR and any invertible R. This R keeps the condition number from being squared."""
    tall, scale, unclear = _decomposed(scope, node.args[0])
    b = tall @ Jet.constant(scale)
    found = void(Jet.constant(scale) @ unobserved_inverse(b.T @ b) @ b.T, unclear)
    return found if tall.shape == node.args[0].shape else found.T
