"""Curvature and tensor calculus as trees of whole arrays, from which they are proved in every dimension."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from ....symbolic.core.terms import NoClosedForm
from ...model import tree
from ...model.tree import Node, add, minus, mul, number
from ..arrays import EINSUM, inverse
from ..calculus import partials_of

_HALF = number(Fraction(1, 2))


def _einsum(subscripts: str, *arrays: Node) -> Node:
    inputs, output = subscripts.split("->")
    sizes = {k: n for own, a in zip(inputs.split(","), arrays, strict=True) for k, n in zip(own, a.shape, strict=True)}
    return tree.make(EINSUM, subscripts, arrays, tuple(sizes[letter] for letter in output))


def _slopes(value: Node, g: Node) -> Node:
    return partials_of(value, tree.vector(g.coords))


def _christoffel(g: Node) -> Node:
    dg = _slopes(g, g)
    return mul(
        _HALF,
        _einsum(
            "kl,lij->kij",
            inverse(g),
            minus(add(_einsum("jli->lij", dg), _einsum("ilj->lij", dg)), _einsum("ijl->lij", dg)),
        ),
    )


def _riemann(g: Node) -> Node:
    gamma = _christoffel(g)
    half = add(_einsum("ljki->lijk", _slopes(gamma, g)), _einsum("pjk,lip->lijk", gamma, gamma))
    return minus(half, _einsum("ljik->lijk", half))


def _ricci(g: Node) -> Node:
    return _einsum("ppij->ij", _riemann(g))


def _scalar(g: Node) -> Node:
    return _einsum("ij,ij->", inverse(g), _ricci(g))


def _einstein(g: Node) -> Node:
    return minus(_ricci(g), mul(_HALF, _scalar(g), g))


def _kretschmann(g: Node) -> Node:
    mixed = _einsum("lijk,km->lmij", _riemann(g), inverse(g))
    return _einsum("lmij,ijlm->", mixed, mixed)


def _sectional(g: Node, u: Node, v: Node) -> Node:
    uu, uv, vv = (_einsum("ij,i,j->", g, a, b) for a, b in ((u, u), (u, v), (v, v)))
    return mul(
        _einsum("lijk,i,j,k,lm,m->", _riemann(g), u, v, v, g, u), tree.power(minus(mul(uu, vv), mul(uv, uv)), -1)
    )


def _geodesic(g: Node, v: Node) -> Node:
    return tree.negative(_einsum("kij,i,j->k", _christoffel(g), v, v))


def _grad(g: Node, h: Node) -> Node:
    return _einsum("ij,j->i", inverse(g), _slopes(h, g))


def _hessian(g: Node, h: Node) -> Node:
    return minus(_slopes(_slopes(h, g), g), _einsum("kij,k->ij", _christoffel(g), _slopes(h, g)))


def _laplacian(g: Node, h: Node) -> Node:
    return _einsum("ij,ij->", inverse(g), _hessian(g, h))


def _div(g: Node, f: Node) -> Node:
    return add(_einsum("ii->", _slopes(f, g)), _einsum("iik,k->", _christoffel(g), f))


def _lie(g: Node, f: Node) -> Node:
    half = _einsum("ik,kj->ij", g, _slopes(f, g))
    return add(half, _einsum("ij->ji", half), _einsum("ijk,k->ij", _slopes(g, g), f))


def _pullback(m: Node, g: Node) -> Node:
    slopes = _slopes(m, m)
    if not g.coords:
        return _einsum("ai,aj->ij", slopes, slopes)
    return _einsum("ai,ab,bj->ij", slopes, tree.at(g, tree.assigned(g.coords, m)), slopes)


def _weyl(g: Node) -> Node:
    raise NoClosedForm("weyl at every size")


_OF_A_METRIC = _christoffel, _riemann, _weyl, _ricci, _scalar, _einstein, _kretschmann
_OTHERS = _sectional, _geodesic, _grad, _hessian, _laplacian, _div, _lie, _pullback
_FORMULAS: dict[str, Callable[..., Node]] = {own.__name__[1:]: own for own in (*_OF_A_METRIC, *_OTHERS)}


def formula(node: Node) -> Node:
    return _FORMULAS[node.op.name](*node.args)
