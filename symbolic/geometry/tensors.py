"""Riemannian geometry on terms. Slots and signs are those of docs/conventions.md."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from string import ascii_uppercase

from ..algebra.matrices import einsum, inverse, matmul, zeros
from ..algebra.minors import Terms
from ..core.derivatives import gradient
from ..core.terms import HALF, Array, Term, array
from .curvature import RANKS, Curvature


class Geometry:
    """The tensors of a metric, as unexpanded terms. Each is built on first use, from its independent components."""

    def __init__(self, coords: Sequence[str], matrix: Array) -> None:
        self.coords, self.size = tuple(coords), len(coords)
        self._curvature = Curvature(self.coords, matrix.tolist(), Terms())
        self.minors, self.g = self._curvature.minors, self._tensor("metric")

    def _tensor(self, name: str) -> Array:
        result = zeros(*[self.size] * RANKS[name])
        for index, (sign, value) in self._curvature.components(name).items():
            result[index] = value if sign > 0 else -value
        return result

    @cached_property
    def inverse(self) -> Array:
        return self._tensor("inverse")

    @cached_property
    def christoffel(self) -> Array:
        return self._tensor("christoffel")

    @cached_property
    def lowered_riemann(self) -> Array:
        return self._tensor("lowered_riemann")

    @cached_property
    def riemann(self) -> Array:
        return self._tensor("riemann")

    @cached_property
    def ricci(self) -> Array:
        return self._tensor("ricci")

    @cached_property
    def scalar(self) -> Array:
        return self._tensor("scalar")

    @cached_property
    def einstein(self) -> Array:
        return self.ricci - self.g * (HALF * self.scalar.item())

    @cached_property
    def weyl(self) -> Array:
        """The trace-free part of `riemann`, in its slots. It is zero in up to three dimensions."""
        n = self.size
        if n < 3:
            return zeros(n, n, n, n)
        schouten = (self.ricci - self.g * (self.scalar.item() / (2 * n - 2))) / (n - 2)
        half = einsum("li,jk->lijk", self.g, schouten) + einsum("li,jk->lijk", schouten, self.g)
        return einsum("lm,mijk->lijk", self.inverse, self.lowered_riemann - half + half.swapaxes(1, 2))

    @cached_property
    def kretschmann(self) -> Array:
        mixed = einsum("lijk,km->lmij", self.riemann, self.inverse)
        return einsum("lmij,ijlm->", mixed, mixed)

    def sectional(self, u: Array, v: Array) -> tuple[Term, Term]:
        """⟨R(u, v)v, u⟩ and the squared area of u and v. The sectional curvature is their quotient."""
        uu, uv, vv = (einsum("ij,i,j->", self.g, a, b).item() for a, b in ((u, u), (u, v), (v, v)))
        return einsum("lijk,l,i,j,k->", self.lowered_riemann, u, u, v, v).item(), uu * vv - uv**2

    def grad(self, h: Array) -> Array:
        return matmul(self.inverse, gradient(h, self.coords))

    def hessian(self, h: Array) -> Array:
        dh = gradient(h, self.coords)
        return gradient(dh, self.coords) - einsum("kij,k->ij", self.christoffel, dh)

    def laplacian(self, h: Array) -> Array:
        return einsum("ij,ij->", self.inverse, self.hessian(h))

    def div(self, f: Array) -> Array:
        return array(einsum("ii->", gradient(f, self.coords)) + einsum("iik,k->", self.christoffel, f))

    def covariant(self, tensor: Array, slots: str) -> Array:
        """∇T, with the derivative's index last. `slots` has u for an upper index of T and d for a lower one."""
        result, letters = gradient(tensor, self.coords), ascii_uppercase[: tensor.ndim]
        for letter, slot in zip(letters, slots, strict=True):
            turn = f"{letter}mp" if slot == "u" else f"pm{letter}"
            change = einsum(f"{turn},{letters.replace(letter, 'p')}->{letters}m", self.christoffel, tensor)
            result = result + change if slot == "u" else result - change
        return result

    def raise_index(self, tensor: Array, slot: int) -> Array:
        return _contracted(self.inverse, tensor, slot)

    def lower_index(self, tensor: Array, slot: int) -> Array:
        return _contracted(self.g, tensor, slot)

    def geodesic(self, velocity: Array) -> Array:
        """The acceleration −Γᵏᵢⱼ vⁱ vʲ of the geodesic that has this velocity."""
        return -einsum("kij,i,j->k", self.christoffel, velocity, velocity)


def _contracted(matrix: Array, tensor: Array, slot: int) -> Array:
    letters = ascii_uppercase[: tensor.ndim]
    return einsum(f"{letters[slot]}p,{letters.replace(letters[slot], 'p')}->{letters}", matrix, tensor)


def changed_coordinates(tensor: Array, slots: str, jacobian: Array) -> Array:
    """A tensor, already evaluated at the old coordinates, in the new ones. The Jacobian is ∂(old)/∂(new)."""
    for k, slot in enumerate(slots):
        tensor = _contracted(inverse(jacobian) if slot == "u" else jacobian.T, tensor, k)
    return tensor


def congruence(jacobian: Array, matrix: Array | None) -> Array:
    """Jᵀ g J: the pullback of a metric that has been evaluated at the image point. None is the Euclidean one."""
    return matmul(jacobian.T, jacobian if matrix is None else matmul(matrix, jacobian))


def strain(f: Array, g: Array, coords: Sequence[str]) -> Array:
    """Dᵀg + gD for the field's Jacobian D."""
    half = matmul(g, gradient(f, coords))
    return half + half.T


def lie(f: Array, g: Array, coords: Sequence[str]) -> Array:
    """The Lie derivative of a metric along a field."""
    return strain(f, g, coords) + einsum("ijk,k->ij", gradient(g, coords), f)
