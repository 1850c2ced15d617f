"""Spectra on the numeric route."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from ....numeric.jets import spectra
from ....numeric.jets.taylor import Jet
from ...model.tree import Node

if TYPE_CHECKING:
    from ..numeric import Scope


def _argument(scope: Scope, node: Node) -> Jet:
    """In a run with noise, every entry is disturbed by as much as the largest. So does LAPACK disturb them, and near a
    repeated eigenvalue that counts for far more than the rounding of the result.
    """
    x = scope(node.args[0])
    if not scope.run.noise:
        return x
    size = x.map(lambda c: torch.amax(c.abs(), (2, 3), keepdim=True).expand(-1, scope.rows, *x.shape))
    return x + (scope.rounded(size) - size)


def sqrtm(scope: Scope, node: Node) -> Jet:
    return spectra.sqrtm(_argument(scope, node))


def logm(scope: Scope, node: Node) -> Jet:
    return spectra.logm(_argument(scope, node))


def eigenvalues(scope: Scope, node: Node) -> Jet:
    return spectra.eigenvalues(_argument(scope, node))


def singular_values(scope: Scope, node: Node) -> Jet:
    return spectra.singular_values(_argument(scope, node), node.shape[0])


def spectral_norm(scope: Scope, node: Node) -> Jet:
    return spectra.singular_values(_argument(scope, node), 1)[0]


def spectral_radius(scope: Scope, node: Node) -> Jet:
    return spectra.radius(_argument(scope, node))


def spectral_abscissa(scope: Scope, node: Node) -> Jet:
    return spectra.abscissa(_argument(scope, node))
