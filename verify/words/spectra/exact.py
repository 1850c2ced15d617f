"""Spectra on the exact route."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ....symbolic.algebra import spectra
from ....symbolic.core.conditions import Closed, Condition
from ....symbolic.core.terms import Array, Term
from ...model.tree import Node
from .symmetry import symmetric_if

if TYPE_CHECKING:
    from ..exact import ExactRoute as Route

_NOT_SYMMETRIC = "eigenvalues needs a symmetric matrix: for any other there are spectral_radius and spectral_abscissa."
_NO_ROOT = "sqrtm needs a matrix with no negative eigenvalue, and no Jordan block at 0."
_NO_LOGARITHM = "logm needs a matrix with no eigenvalue that is negative or 0."


def _taken(route: Route, closed: Closed, why: str) -> Array:
    route.need(replace(c, why=why) for c in closed.conditions)
    return closed.value


def sqrtm(route: Route, node: Node) -> Array:
    return _taken(route, spectra.sqrtm(route(node.args[0])), _NO_ROOT)


def logm(route: Route, node: Node) -> Array:
    return _taken(route, spectra.logm(route(node.args[0])), _NO_LOGARITHM)


def eigenvalues(route: Route, node: Node) -> Array:
    """Balls cannot show that irrational entries are equal. So the condition has a factor that is zero if the matrix is
    symmetric by the way in which it is built, and that leaves its zeros as they are.
    """
    matrix, parts = route(node.args[0]), symmetric_if(node.args[0])
    asymmetry = spectra.asymmetry(matrix)
    if parts != [*node.args]:
        asymmetry *= spectra.asymmetry(*map(route, parts))
    route.need([Condition(asymmetry, "==", why=_NOT_SYMMETRIC)])
    return spectra.eigenvalues(matrix)


def singular_values(route: Route, node: Node) -> Array:
    return spectra.singular_values(route(node.args[0]))


def spectral_norm(route: Route, node: Node) -> Array | Term:
    return singular_values(route, node)[0]


def spectral_radius(route: Route, node: Node) -> Term:
    return spectra.radius(route(node.args[0]))


def spectral_abscissa(route: Route, node: Node) -> Term:
    return spectra.abscissa(route(node.args[0]))
