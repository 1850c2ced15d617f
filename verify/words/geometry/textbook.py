"""Curvature and tensor calculus by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from functools import reduce

from sympy import Array, Expr

from ..arrays.textbook import dot, einsum, eye, inv, tensor, trace, transpose, zeros
from ..calculus.textbook import jacobian
from ..objects.textbook import compose
from ..textbook.derivatives import diff
from ..textbook.numerics import (
    Coords,
    Value,
    entries,
)


def christoffel(g: Array, x: Coords) -> Array:
    """Gamma^k_ij, as [k, i, j]."""
    n, up = len(x), inv(g)

    def entry(k: int, i: int, j: int) -> Expr:
        return sum(up[k, p] * (diff(g[j, p], x[i]) + diff(g[i, p], x[j]) - diff(g[i, j], x[p])) for p in range(n)) / 2

    return tensor([n] * 3, entry)


def curvature(gamma: Array, x: Coords, m: int, i: int, j: int, k: int) -> Expr:
    """The Riemann tensor's entry R^m_ijk."""
    products = sum(gamma[p, j, k] * gamma[m, i, p] - gamma[p, i, k] * gamma[m, j, p] for p in range(len(x)))
    return diff(gamma[m, j, k], x[i]) - diff(gamma[m, i, k], x[j]) + products


def riemann(g: Array, x: Coords) -> Array:
    gamma = christoffel(g, x)
    return tensor([len(x)] * 4, lambda m, i, j, k: curvature(gamma, x, m, i, j, k))


def ricci(g: Array, x: Coords) -> Array:
    """R_ij = R^p_pij. The unit sphere has Ric = g."""
    n, gamma = len(x), christoffel(g, x)
    return tensor([n, n], lambda i, j: sum(curvature(gamma, x, p, p, i, j) for p in range(n)))


def scalar(g: Array, x: Coords) -> Expr:
    return sum(a * b for a, b in zip(entries(inv(g)), entries(ricci(g, x)), strict=True))


def einstein(g: Array, x: Coords) -> Array:
    return ricci(g, x) - g * scalar(g, x) / 2


def weyl(g: Array, x: Coords) -> Array:
    """The Riemann tensor less the Kulkarni-Nomizu product of g and the Schouten tensor."""
    n = len(x)
    if n < 3:
        return zeros(n, n, n, n)
    schouten = (ricci(g, x) - g * scalar(g, x) / (2 * n - 2)) / (n - 2)
    half = einsum("mi,jk->mijk", eye(n), schouten) + einsum("mi,jk->mijk", dot(inv(g), schouten), g)
    return riemann(g, x) - half + einsum("mjik->mijk", half)


def act(matrix: Array, t: Array, slot: int) -> Array:
    """The matrix applied to one index of a tensor."""
    return tensor(
        t.shape, lambda *i: sum(matrix[i[slot], p] * t[(*i[:slot], p, *i[slot + 1 :])] for p in range(t.shape[0]))
    )


def raise_index(t: Array, g: Array, slot: int) -> Array:
    return act(inv(g), t, slot)


def lower_index(t: Array, g: Array, slot: int) -> Array:
    return act(g, t, slot)


def kretschmann(g: Array, x: Coords) -> Expr:
    r = riemann(g, x)
    upper = reduce(lambda t, slot: raise_index(t, g, slot), [1, 2, 3], r)
    return einsum("mijk,mijk->", lower_index(r, g, 0), upper)


def sectional(g: Array, x: Coords, u: Array, v: Array) -> Expr:
    area = dot(u, g, u) * dot(v, g, v) - dot(u, g, v) ** 2
    return einsum("mijk,i,j,k,m->", riemann(g, x), u, v, v, dot(g, u)) / area


def pullback(m: Array, x: Coords, g: Array | None = None, y: Coords = ()) -> Array:
    """J^T g(m) J, for a map of x, and a metric in y that is Euclidean by default."""
    j = jacobian(m, x)
    return dot(transpose(j), j) if g is None else dot(transpose(j), compose(g, y, m), j)


def lie(g: Array, x: Coords, f: Array) -> Array:
    d = jacobian(f, x)
    return sum((diff(g, x[k]) * f[k] for k in range(len(x))), dot(transpose(d), g) + dot(g, d))


def covariant(g: Array, x: Coords, t: Value, slots: str) -> Array:
    """The covariant derivative, with its index last. `slots` has u for an upper index of t and d for a lower one."""
    n, gamma, along = len(x), christoffel(g, x), []
    for m in range(n):
        turn = {"u": gamma[:, m, :], "d": -transpose(gamma[:, m, :])}
        along.append(sum((act(turn[slot], t, k) for k, slot in enumerate(slots)), diff(t, x[m])))
    return tensor([n] * (len(slots) + 1), lambda *i: along[i[-1]][i[:-1]] if slots else along[i[-1]])


def grad(g: Array, x: Coords, h: Expr) -> Array:
    return dot(inv(g), Array([diff(h, own) for own in x]))


def hessian(g: Array, x: Coords, h: Expr) -> Array:
    return covariant(g, x, Array([diff(h, own) for own in x]), "d")


def div(g: Array, x: Coords, f: Array) -> Expr:
    return trace(covariant(g, x, f, "u"))


def laplacian(g: Array, x: Coords, h: Expr) -> Expr:
    return div(g, x, grad(g, x, h))


def geodesic(g: Array, x: Coords, v: Array) -> Array:
    """The acceleration of the geodesic with velocity v."""
    return -einsum("kij,i,j->k", christoffel(g, x), v, v)


def change_coordinates(t: Array, j: Array, slots: str) -> Array:
    """`j` is the Jacobian of the old coordinates by the new."""
    for k, slot in enumerate(slots):
        t = act(inv(j) if slot == "u" else transpose(j), t, k)
    return t
