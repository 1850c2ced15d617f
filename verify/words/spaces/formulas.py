"""The closed forms of each space's maps, as trees of whole arrays. They hold for points of the space and tangent vectors."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from ...model.operations import Operation
from ...model.tree import Node, add, make, minus, mul, negative, number, power
from ..arrays import DET, EXPM, INV, TRACE, TRANSPOSE, identity
from ..arrays import matmul as dot
from ..guards import provided, removable
from ..scalars import ACOS, ACOSH, ATANH, COS, COSH, SIN, SINH, TANH, applied
from ..sets import minkowski
from ..spectra import EIGENVALUES, logm, sqrtm

_ONE, _TWO, _HALF = number(1), number(2), number(Fraction(1, 2))


class Formulas(Protocol):
    def exp_map(self, x: Node, v: Node) -> Node: ...
    def log_map(self, x: Node, y: Node) -> Node: ...
    def distance(self, x: Node, y: Node) -> Node: ...
    def transport(self, x: Node, y: Node, v: Node) -> Node: ...
    def inner(self, x: Node, u: Node, v: Node) -> Node: ...


def _root(u: Node) -> Node:
    return power(u, Fraction(1, 2))


def _over(top: Node, bottom: Node) -> Node:
    return mul(top, power(bottom, -1))


class Sphere:
    def exp_map(self, x: Node, v: Node) -> Node:
        length = _root(square := dot(v, v))
        return add(mul(applied(COS, length), x), mul(removable(square, _over(applied(SIN, length), length), _ONE), v))

    def log_map(self, x: Node, y: Node) -> Node:
        cosine = dot(x, y)
        stretch = _over(self.distance(x, y), _root(minus(_ONE, power(cosine, 2))))
        value = mul(removable(minus(_ONE, cosine), stretch, _ONE), minus(y, mul(cosine, x)))
        return provided(value, ">", add(_ONE, cosine))

    def distance(self, x: Node, y: Node) -> Node:
        return applied(ACOS, dot(x, y))

    def transport(self, x: Node, y: Node, v: Node) -> Node:
        margin = add(_ONE, dot(x, y))
        return provided(minus(v, mul(_over(dot(y, v), margin), add(x, y))), ">", margin)

    def inner(self, x: Node, u: Node, v: Node) -> Node:
        return dot(u, v)


class Lorentz:
    def exp_map(self, x: Node, v: Node) -> Node:
        length = _root(square := minkowski(v, v))
        return add(mul(applied(COSH, length), x), mul(removable(square, _over(applied(SINH, length), length), _ONE), v))

    def log_map(self, x: Node, y: Node) -> Node:
        cosh = negative(minkowski(x, y))
        stretch = _over(self.distance(x, y), _root(minus(power(cosh, 2), _ONE)))
        return mul(removable(minus(cosh, _ONE), stretch, _ONE), minus(y, mul(cosh, x)))

    def distance(self, x: Node, y: Node) -> Node:
        return applied(ACOSH, negative(minkowski(x, y)))

    def transport(self, x: Node, y: Node, v: Node) -> Node:
        return add(v, mul(_over(minkowski(y, v), minus(_ONE, minkowski(x, y))), add(x, y)))

    def inner(self, x: Node, u: Node, v: Node) -> Node:
        return minkowski(u, v)


@dataclass(frozen=True)
class Poincare:
    c: Node

    def _factor(self, x: Node) -> Node:
        """The conformal factor λ."""
        return _over(_TWO, minus(_ONE, mul(self.c, dot(x, x))))

    def _denominator(self, x: Node, y: Node) -> Node:
        return add(_ONE, mul(_TWO, self.c, dot(x, y)), mul(power(self.c, 2), dot(x, x), dot(y, y)))

    def _mobius(self, x: Node, y: Node) -> Node:
        """Möbius addition x ⊕ y."""
        first = add(_ONE, mul(_TWO, self.c, dot(x, y)), mul(self.c, dot(y, y)))
        return _over(add(mul(first, x), mul(minus(_ONE, mul(self.c, dot(x, x))), y)), self._denominator(x, y))

    def _gyration(self, x: Node, y: Node, v: Node) -> Node:
        """gyr[x, y]v = −(x ⊕ y) ⊕ (x ⊕ (y ⊕ v)), in the form that is linear in v."""
        c, square, xv, yv = self.c, power(self.c, 2), dot(x, v), dot(y, v)
        first = add(mul(c, yv), mul(square, minus(mul(_TWO, dot(x, y), yv), mul(xv, dot(y, y)))))
        second = add(mul(c, xv), mul(square, yv, dot(x, x)))
        return add(v, mul(_over(_TWO, self._denominator(x, y)), minus(mul(first, x), mul(second, y))))

    def exp_map(self, x: Node, v: Node) -> Node:
        length, half = mul(_root(self.c), _root(square := dot(v, v))), mul(_HALF, self._factor(x))
        return self._mobius(x, mul(removable(square, _over(applied(TANH, mul(half, length)), length), half), v))

    def log_map(self, x: Node, y: Node) -> Node:
        step = self._mobius(negative(x), y)
        length = mul(_root(self.c), _root(square := dot(step, step)))
        return mul(_over(_TWO, self._factor(x)), removable(square, _over(applied(ATANH, length), length), _ONE), step)

    def distance(self, x: Node, y: Node) -> Node:
        step = self._mobius(negative(x), y)
        return mul(_over(_TWO, _root(self.c)), applied(ATANH, mul(_root(self.c), _root(dot(step, step)))))

    def transport(self, x: Node, y: Node, v: Node) -> Node:
        return mul(_over(self._factor(x), self._factor(y)), self._gyration(y, negative(x), v))

    def inner(self, x: Node, u: Node, v: Node) -> Node:
        return mul(power(self._factor(x), 2), dot(u, v))


def _product(*matrices: Node) -> Node:
    return functools.reduce(dot, matrices)


def _matrix(op: Operation[object], a: Node) -> Node:
    return make(op, None, [a], a.shape)


def _trace(*matrices: Node) -> Node:
    return make(TRACE, None, [_product(*matrices)])


class SPD:
    """Functions are taken of X⁻¹Y, which is similar to the usual X^(−1/2) Y X^(−1/2) and is rational in X and Y."""

    def exp_map(self, x: Node, v: Node) -> Node:
        return dot(x, _matrix(EXPM, dot(_matrix(INV, x), v)))

    def log_map(self, x: Node, y: Node) -> Node:
        return dot(x, logm(dot(_matrix(INV, x), y)))

    def distance(self, x: Node, y: Node) -> Node:
        log = logm(dot(_matrix(INV, x), y))
        return _root(_trace(log, log))

    def transport(self, x: Node, y: Node, v: Node) -> Node:
        root = sqrtm(dot(_matrix(INV, x), y))
        return _product(_matrix(TRANSPOSE, root), v, root)

    def inner(self, x: Node, u: Node, v: Node) -> Node:
        return _trace(_matrix(INV, x), u, _matrix(INV, x), v)


class SO:
    def _relative(self, x: Node, y: Node) -> Node:
        return dot(_matrix(TRANSPOSE, x), y)

    def _margin(self, x: Node, y: Node) -> Node:
        """Zero on the cut locus, where XᵀY has the eigenvalue −1, and positive elsewhere."""
        return make(DET, None, [add(identity(x.shape[0]), self._relative(x, y))])

    def exp_map(self, x: Node, v: Node) -> Node:
        return dot(x, _matrix(EXPM, self._relative(x, v)))

    def log_map(self, x: Node, y: Node) -> Node:
        return provided(dot(x, logm(self._relative(x, y))), ">", self._margin(x, y))

    def distance(self, x: Node, y: Node) -> Node:
        """The angles are also those whose cosines are the eigenvalues of the symmetric part, but that form is not smooth."""
        log = logm(turn := self._relative(x, y))
        symmetric = mul(_HALF, add(turn, _matrix(TRANSPOSE, turn)))
        angles = applied(ACOS, make(EIGENVALUES, None, [symmetric], x.shape[:1]))
        return _root(removable(self._margin(x, y), self.inner(x, log, log), dot(angles, angles)))

    def transport(self, x: Node, y: Node, v: Node) -> Node:
        half = sqrtm(self._relative(x, y))
        return provided(_product(x, half, self._relative(x, v), half), ">", self._margin(x, y))

    def inner(self, x: Node, u: Node, v: Node) -> Node:
        return _trace(_matrix(TRANSPOSE, u), v)


FORMULAS: dict[str, type[Formulas]] = {own.__name__: own for own in (Sphere, Poincare, Lorentz, SPD, SO)}
