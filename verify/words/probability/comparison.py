"""The equality of two distributions, as that of two arrays."""

from __future__ import annotations

from collections.abc import Callable

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Shape
from ...model.suite import Relation
from ...model.tree import Node, mul
from ..arrays import from_blocks, matmul
from ..scalars import COS, SIN, applied
from .expectations import average
from .laws import Law
from .shorthand import as_matrix

_ENTRIES = {
    "Normal": "the mean and the variance",
    "Uniform": "the two ends",
    "Laplace": "the mean and the scale",
    "Gamma": "the shape and the rate",
    "Binomial": "n·p and n·p²",
}


def compared(written: Relation, frequency: Callable[[Shape], Node]) -> Relation:
    """Within one family these are the parameters, and otherwise the characteristic functions at a new symbol."""
    left, right = written.left, written.right
    if written.relation != "==" or left.kind != right.kind:
        raise InputError("a distribution can only be compared with another, and only by ==")
    if left.shape != right.shape or len(left.shape) > 1:
        raise InputError(f"cannot compare {left.describe()} with {right.describe()}: the shapes differ")
    a, b = Law.of(left), Law.of(right)
    if a.family and a.family == b.family and _parameters(a).shape == _parameters(b).shape:
        what = "the mean, as the first column, and the covariance" if a.family == "Normal" and left.shape else None
        note = f"The distributions are compared by {what or _ENTRIES.get(a.family, 'their parameters')}."
        return Relation(_parameters(a), "==", _parameters(b), written=written, note=note)
    symbols = frequency(left.shape)
    note = (
        "The distributions are compared by their characteristic functions: E cos(frequency·x) and E sin(frequency·x)."
    )
    return Relation(_characteristic(left, symbols), "==", _characteristic(right, symbols), written=written, note=note)


def _parameters(law: Law) -> Node:
    """They are equal if and only if the distributions are."""
    first, *rest = law.parameters
    if law.family == "Binomial":  # without a chance of success, the number of trials does not matter
        return tree.array([mul(first, rest[0]), mul(first, rest[0], rest[0])])
    if first.shape:
        return from_blocks([[first, as_matrix(rest[0], first.shape)]]) if rest else first
    return tree.array([first, *rest])


def _characteristic(distribution: Node, frequency: Node) -> Node:
    """Its real and imaginary parts."""

    def waves(x: Node, _: object) -> Node:
        return tree.array([applied(own, matmul(frequency, x) if x.shape else mul(frequency, x)) for own in (COS, SIN)])

    return average(distribution, "x", waves, frequency.free)
