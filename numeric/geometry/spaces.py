"""The named spaces, each by its constraint, its metric and its Levi-Civita connection in the surrounding arrays."""

from __future__ import annotations

import torch
from torch import Tensor

from ..jets.functions import power
from ..jets.linalg import inverse
from ..jets.taylor import Jet, largest
from .geodesics import Manifold


def _size(jet: Jet) -> Tensor:
    """The largest coefficient at each point."""
    return largest(jet.coefficients.transpose(0, 1))


def _dot(u: Jet, v: Jet) -> Jet:
    """The sum of the products of the entries."""
    return (u * v).map(lambda c: c.flatten(2).sum(2))


class Space(Manifold):
    """Derivatives count in both tests: a curve that leaves the space at once has no derivative in it."""

    def contains(self, parameters: Jet, x: Jet, tolerance: float) -> Tensor:
        raise NotImplementedError

    def is_tangent(self, x: Jet, v: Jet, tolerance: float) -> Tensor:
        return _size(v - self.project(x, v)) <= tolerance * (1 + _size(v)) * (1 + _size(x)) ** 2


class Quadric(Space):
    """The points with ⟨x, x⟩ = `sign`, where the first entries count with that sign: the sphere or the hyperboloid."""

    def __init__(self, sign: int) -> None:
        self._sign = sign

    def _form(self, u: Jet, v: Jet) -> Jet:
        return (u * v).map(lambda c: c.sum(2) if self._sign > 0 else c.sum(2) - 2 * c[:, :, 0])

    def contains(self, parameters: Jet, x: Jet, tolerance: float) -> Tensor:
        on_sheet = (x.value[:, 0] > 0) | (self._sign > 0)
        return on_sheet & (_size(self._form(x, x) - self._sign) <= tolerance * _size(x) ** 2)

    def inner(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        return self._form(u, v)

    def connection(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        return x * (self._form(u, v) * self._sign)

    def project(self, x: Jet, v: Jet) -> Jet:
        return v - x * (self._form(x, v) * self._sign)


class Ball(Space):
    """The Poincaré ball, whose one parameter is c."""

    def contains(self, parameters: Jet, x: Jet, tolerance: float) -> Tensor:
        return (parameters[0].value > 0) & ((parameters[0] * _dot(x, x)).value < 1)

    def inner(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        return _dot(u, v) * power(1 - parameters[0] * _dot(x, x), -2) * 4

    def connection(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        scaled = x * parameters[0]
        turn = u * (_dot(scaled, u) * 2) if u is v else v * _dot(scaled, u) + u * _dot(scaled, v)
        return (turn - scaled * _dot(u, v)) * power(_dot(scaled, x) * -0.5 + 0.5, -1)


class Definite(Space):
    """Symmetric positive definite matrices, with the affine-invariant metric."""

    def contains(self, parameters: Jet, x: Jet, tolerance: float) -> Tensor:
        return (torch.linalg.cholesky_ex(x.value).info == 0) & (_size(x - x.T) <= tolerance * _size(x))

    def inner(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        raised = inverse(x)
        return _dot(raised @ u, (raised @ v).T)

    def connection(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        return -self.project(x, u @ inverse(x) @ v)

    def project(self, x: Jet, v: Jet) -> Jet:
        return (v + v.T) * 0.5


class Rotations(Space):
    """SO(n), with the Frobenius inner product."""

    def contains(self, parameters: Jet, x: Jet, tolerance: float) -> Tensor:
        return (torch.linalg.det(x.value) > 0) & (_size(x.T @ x - x.identity(x.shape[0])) <= tolerance * _size(x) ** 2)

    def inner(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        return _dot(u, v)

    def connection(self, parameters: Jet, x: Jet, u: Jet, v: Jet) -> Jet:
        product = u.T @ v
        return x @ (product + product.T) * 0.5

    def project(self, x: Jet, v: Jet) -> Jet:
        return (v - x @ v.T @ x) * 0.5


NAMED: dict[str, Space] = {
    "Sphere": Quadric(1), "Lorentz": Quadric(-1), "Poincare": Ball(), "SPD": Definite(), "SO": Rotations(),
}  # fmt: skip
