"""Riemannian geometry on jets whose first variables are the coordinates. Each derivative costs one order."""

from __future__ import annotations

from functools import cached_property

from ..jets.functions import power
from ..jets.linalg import inverse
from ..jets.taylor import Jet, einsum, stack


class Geometry:
    """The tensors of a metric, in the slots of docs/conventions.md."""

    def __init__(self, metric: Jet) -> None:
        self.g = (metric + metric.T) * 0.5
        self.size = metric.shape[0]

    @cached_property
    def inverse(self) -> Jet:
        return inverse(self.g)

    @cached_property
    def christoffel(self) -> Jet:
        dg = self.g.gradient(self.size)
        return (
            einsum(
                "kl,lij->kij", self.inverse, einsum("jli->lij", dg) + einsum("ilj->lij", dg) - einsum("ijl->lij", dg)
            )
            * 0.5
        )

    @cached_property
    def riemann(self) -> Jet:
        gamma = self.christoffel.lowered()
        half = einsum("ljki->lijk", self.christoffel.gradient(self.size)) + einsum("pjk,lip->lijk", gamma, gamma)
        return half - einsum("ljik->lijk", half)

    @cached_property
    def ricci(self) -> Jet:
        return einsum("ppij->ij", self.riemann)

    @cached_property
    def scalar(self) -> Jet:
        return einsum("ij,ij->", self.inverse, self.ricci)

    @cached_property
    def einstein(self) -> Jet:
        return self.ricci - self.g * self.scalar * 0.5

    @cached_property
    def weyl(self) -> Jet:
        n, g, delta = self.size, self.g, self.g.identity(self.size)
        if n < 3:
            return self.riemann * 0.0
        half = einsum("li,jk->lijk", delta, self.ricci) + einsum("li,jk->lijk", self.inverse @ self.ricci, g)
        half = half * (1 / (n - 2)) - einsum("li,jk->lijk", delta, g) * self.scalar * (1 / ((n - 1) * (n - 2)))
        return self.riemann - half + einsum("ljik->lijk", half)

    @cached_property
    def kretschmann(self) -> Jet:
        up = self.inverse
        return einsum("lijk,la,ib,jc,kd,abcd->", self.riemann, self.g, up, up, up, self.riemann)

    def sectional(self, u: Jet, v: Jet) -> Jet:
        g = self.g
        area = (u @ g @ u) * (v @ g @ v) - (u @ g @ v) * (u @ g @ v)
        return einsum("lijk,i,j,k,l->", self.riemann, u, v, v, g @ u) * power(area, -1)

    def grad(self, h: Jet) -> Jet:
        return self.inverse @ h.gradient(self.size)

    def hessian(self, h: Jet) -> Jet:
        dh = h.gradient(self.size)
        return dh.gradient(self.size) - einsum("kij,k->ij", self.christoffel, dh)

    def laplacian(self, h: Jet) -> Jet:
        return self.div(self.grad(h))

    def div(self, f: Jet) -> Jet:
        volume_change = einsum("ij,ijk->k", self.inverse, self.g.gradient(self.size)) * 0.5
        return einsum("ii->", f.gradient(self.size)) + volume_change @ f

    def covariant(self, tensor: Jet, slots: str) -> Jet:
        """∇T, with the derivative's index last. `slots` has u for an upper index of T and d for a lower one."""
        partials, directions = tensor.gradient(self.size), []
        for m in range(self.size):
            turn, total = self.christoffel[:, m], partials[..., m]
            for k, slot in enumerate(slots):
                total = total + act(turn if slot == "u" else -turn.T, tensor, k)
            directions.append(total)
        return stack(directions).map(lambda c: c.movedim(2, -1))


def act(matrix: Jet, tensor: Jet, slot: int) -> Jet:
    """The matrix applied to one index of the tensor."""
    moved = tensor.map(lambda c: c.movedim(2 + slot, 2))
    return (matrix @ moved.reshape(moved.shape[0], -1)).reshape(*moved.shape).map(lambda c: c.movedim(2, 2 + slot))


def pullback(jacobian: Jet, output: Jet | None = None) -> Jet:
    """Jᵀ g J, for a metric g at the image point, Euclidean by default."""
    return jacobian.T @ (jacobian if output is None else output @ jacobian)


def lie(f: Jet, g: Jet) -> Jet:
    """The Lie derivative of the metric g along the field f."""
    size = g.shape[0]
    df = f.gradient(size)
    return einsum("k,ijk->ij", f, g.gradient(size)) + einsum("kj,ki->ij", g, df) + einsum("ik,kj->ij", g, df)
