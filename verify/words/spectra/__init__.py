"""Functions of a matrix that depend on its eigenvalues."""

from __future__ import annotations

from ...model.operations import Error, Method, Smoothness, Traits
from ...model.tree import Node, make
from ..arrays import square
from ..topic import Example, Meaning, Topic, Word, general_only, operation

_TRAITS = Traits(Method.FORMULA, Smoothness.KINKS, Error.ROUNDING | Error.OPERANDS, binds=None, differentiates=None)
SQRTM = operation("sqrtm", __name__, _TRAITS, Meaning[None](general_only, general_only))
LOGM = operation("logm", __name__, _TRAITS, Meaning[None](general_only, general_only))


def sqrtm(x: Node) -> Node:
    return make(SQRTM, None, [x], x.shape, axes=x.axes)


def logm(x: Node) -> Node:
    return make(LOGM, None, [x], x.shape, axes=x.axes)


TOPIC = Topic("Spectra", __name__, [
    Word("sqrtm(A)", lambda a: sqrtm(square(a, "A")), "Principal square root",
         Example("sqrtm([[p^2, x], [0, q^2]])", "[[p, x/(p + q)], [0, q]]", "[[p, x/2], [0, q]]")),
    Word("logm(A)", lambda a: logm(square(a, "A")), "Principal logarithm",
         Example("logm([[p, x], [0, p]])", "[[log(p), x/p], [0, log(p)]]", "[[log(p), x], [0, log(p)]]")),
])  # fmt: skip
