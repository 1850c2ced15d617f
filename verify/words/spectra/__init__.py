"""Eigenvalues and singular values, and the functions of a matrix that depend on them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...model.operations import Error, Method, Operation, Smoothness, Traits
from ...model.tree import Node, make
from ..arguments import Arguments
from ..arrays import matrix, square
from ..topic import Deferred, Example, Meaning, Topic, Word, operation
from . import exact, indexed

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


def _spectral(name: str, error: Error = Error.NONE) -> Operation[None]:
    traits = Traits(
        Method.FORMULA, Smoothness.KINKS, error | Error.ROUNDING | Error.OPERANDS, binds=None, differentiates=None
    )
    meaning = Meaning[None](
        getattr(exact, name), getattr(numeric, name), length=lambda *_: 4, indexed=getattr(indexed, name, None)
    )
    return operation(name, __name__, traits, meaning)


SQRTM, LOGM = _spectral("sqrtm"), _spectral("logm", Error.INVERTED)
EIGENVALUES, SINGULAR_VALUES, SPECTRAL_NORM, SPECTRAL_RADIUS, SPECTRAL_ABSCISSA = map(
    _spectral, ("eigenvalues", "singular_values", "spectral_norm", "spectral_radius", "spectral_abscissa")
)


def sqrtm(x: Node) -> Node:
    return make(SQRTM, None, [x], x.shape, axes=x.axes)


def logm(x: Node) -> Node:
    return make(LOGM, None, [x], x.shape, axes=x.axes)


def eigenvalues(a: Arguments) -> Node:
    x = square(a, "S")
    return make(EIGENVALUES, None, [x], x.shape[:1])


def singular_values(a: Arguments) -> Node:
    x = matrix(a, "A")
    return make(SINGULAR_VALUES, None, [x], (x.shape[0] if x.shape[0] == x.shape[1] else min(x.shape),))


def _number(op: Operation[None], read: Callable[[Arguments, str], Node]) -> Callable[[Arguments], Node]:
    return lambda a: make(op, None, [read(a, "A")])


TOPIC = Topic("Spectra", __name__, [
    Word("eigenvalues(S)", eigenvalues, "Those of a symmetric matrix, ascending. Where S is not symmetric they do not exist",
         Example("eigenvalues([[x, p], [p, x]])", "[x - p, x + p]", "[x + p, x - p]")),
    Word("singular_values(A)", singular_values, "Descending, as many as the shorter side of A is long",
         Example("singular_values([[0, p, 0], [2*p, 0, 0]])", "[2*p, p]", "[p, 2*p]")),
    Word("spectral_norm(A)", _number(SPECTRAL_NORM, matrix), "The greatest singular value",
         Example("spectral_norm([[x, -y], [y, x]])", "sqrt(x^2 + y^2)", "abs(x) + abs(y)"), r"\left\|#1\right\|_2"),
    Word("spectral_radius(A)", _number(SPECTRAL_RADIUS, square), "The greatest modulus of a square matrix's complex eigenvalues",
         Example("spectral_radius([[p, x], [0, -2*p]])", "2*p", "p")),
    Word("spectral_abscissa(A)", _number(SPECTRAL_ABSCISSA, square), "The greatest real part of a square matrix's complex eigenvalues",
         Example("spectral_abscissa([[x, -y], [y, x]])", "x", "x + abs(y)")),
    Word("sqrtm(A)", lambda a: sqrtm(square(a, "A")), "Principal square root, where no real eigenvalue is negative and 0 has no Jordan block",
         Example("sqrtm([[p^2, x], [0, q^2]])", "[[p, x/(p + q)], [0, q]]", "[[p, x/2], [0, q]]")),
    Word("logm(A)", lambda a: logm(square(a, "A")), "Principal logarithm, where no real eigenvalue is negative or zero",
         Example("logm([[p, x], [0, p]])", "[[log(p), x/p], [0, log(p)]]", "[[log(p), x], [0, log(p)]]")),
])  # fmt: skip
