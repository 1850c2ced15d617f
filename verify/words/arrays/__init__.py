"""Vectors and matrices."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Error, Method, Smoothness, Traits
from ...model.tree import Node, make
from ..arguments import Arguments
from ..topic import Call, Deferred, Example, Meaning, Topic, Word, call, define, general_only, operation
from . import exact

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


def _traits(error: Error) -> Traits:
    return Traits(Method.FORMULA, Smoothness.SMOOTH, error, binds=None, differentiates=None)


def _by_minors(node: Node, lengths: Sequence[float]) -> float:
    return lengths[0] * math.factorial(min(node.args[0].shape[0], 9)) * 2


_COPY, _ROUNDED, _INNER = map(_traits, (Error.NONE, Error.ROUNDING, Error.ROUNDING | Error.OPERANDS))
define(tree.ARRAY, Meaning[None](exact.array, numeric.array))
define(tree.INDEX, Meaning(exact.index, numeric.index))
ZEROS = operation("zeros", __name__, _COPY, Meaning(exact.zeros, numeric.zeros, lambda x: call(x, *x.shape)))
ENTRY = operation("entry", __name__, _COPY, Meaning[None](general_only, general_only))
"""A part of an array at indices that are not numbers."""
EYE = operation("eye", __name__, _COPY, Meaning(exact.eye, numeric.eye, lambda x: call(x, x.shape[0])))
DIAG = operation("diag", __name__, _COPY, Meaning(exact.diag, numeric.diag))
TRANSPOSE = operation("transpose", __name__, _traits(Error.OPERANDS), Meaning(exact.transpose, numeric.transpose))
MATMUL = operation("matmul", __name__, _INNER, Meaning(exact.matmul, numeric.matmul, lambda x: Call("dot", x.args)))
TRACE = operation("trace", __name__, _INNER, Meaning(exact.trace, numeric.trace))
DET = operation("det", __name__, _INNER, Meaning(exact.det, numeric.det, length=_by_minors))
INV = operation(
    "inv", __name__, _traits(_INNER.error | Error.INVERTED), Meaning(exact.inv, numeric.inv, length=_by_minors)
)
DEFINITE = operation("definite", __name__, _INNER, Meaning(exact.definite, numeric.definite))
"""The coefficients of det(A + tI) but the leading one. A symmetric A is positive definite if all are positive."""
KRON = operation("kron", __name__, _ROUNDED, Meaning(exact.kron, numeric.kron))
EXPM = operation("expm", __name__, _ROUNDED, Meaning(exact.expm, numeric.expm, length=lambda *_: 4))
EINSUM = operation(
    "einsum", __name__, _INNER, Meaning(exact.einsum, numeric.einsum, lambda x: call(x, x.data, *x.args))
)


def matmul(a: Node, b: Node) -> Node:
    """A vector is a column beside a row, and otherwise fits on either side."""
    if any(own.op is MATMUL and not own.shape for own in (a, b)):  # a row times a column, as a 1 × 1 matrix
        return tree.mul(a, b)
    if b.row:
        if a.row or len(a.shape) != 1 or (a.op is MATMUL and len(a.args[0].shape) == 1):
            raise InputError(
                "a transposed vector is a row, and only a column can stand before it: write u @ transpose(v) for a "
                "matrix, transpose(u) @ A @ v for a number, or A @ v for a vector"
            )
        return outer(a, b)
    if not (len(a.shape) in (1, 2) and len(b.shape) in (1, 2) and a.shape[-1] == b.shape[0]):
        raise InputError(f"cannot multiply {a.describe()} by {b.describe()} with @: the shapes do not fit")
    return make(MATMUL, None, [a, b], a.shape[:-1] + b.shape[1:]).as_row(a.row and len(b.shape) == 2)


def outer(u: Node, v: Node) -> Node:
    return make(EINSUM, "i,j->ij", [u, v], u.shape + v.shape)


def identity(size: int) -> Node:
    return make(EYE, None, shape=(size, size))


def transpose(a: Arguments) -> Node:
    x = a.value("A")
    if len(x.shape) > 2:
        raise a.error("A", f"transpose needs a matrix, not {x.describe()}: use einsum to reorder other shapes")
    if x.row:  # a node of its own, which tells it from v @ A
        return tree.mul(tree.number(1), x.as_row(False))
    return make(TRANSPOSE, None, [x], x.shape[::-1]) if len(x.shape) == 2 else x.as_row(bool(x.shape))


def inv(a: Arguments) -> Node:
    x = a.square("A")
    return make(INV, None, [x], x.shape, axes=x.axes, slots={"dd": "uu", "uu": "dd"}.get(x.slots or ""))


def expm(a: Arguments) -> Node:
    x = a.square("A")
    return make(EXPM, None, [x], x.shape, axes=x.axes)


def diag(a: Arguments) -> Node:
    single = len(a.rest) == 0 and a.value("a").shape
    x = a.vector("a") if single else tree.array([*map(a.scalar, a.with_rest("a"))])
    return make(DIAG, None, [x], x.shape * 2)


def kron(a: Arguments) -> Node:
    x, y = a.value("A"), a.value("B")
    if len(x.shape) != len(y.shape) or len(x.shape) not in (1, 2):
        raise InputError(f"kron needs two matrices or two vectors, not {x.describe()} and {y.describe()}")
    if x.row != y.row:
        return outer(*((y, x) if x.row else (x, y)))
    return make(KRON, None, [x, y], tuple(m * n for m, n in zip(x.shape, y.shape, strict=True))).as_row(x.row)


def einsum(a: Arguments) -> Node:
    subscripts, operands = "".join(a.text("subscripts").split()), [a.value(part).as_row(False) for part in a.rest]
    if not re.fullmatch(r"[a-zA-Z,]*->[a-zA-Z]*", subscripts):
        raise a.error("subscripts", "einsum needs letters and a named output, as in 'ij,jk->ik' or 'ii->'")
    inputs, output = subscripts.split("->")
    if len(operands) != inputs.count(",") + 1:
        raise a.error("subscripts", f"these subscripts name {inputs.count(',') + 1} arrays, and {len(operands)} follow")
    sizes: dict[str, int] = {}
    for letters, operand, part in zip(inputs.split(","), operands, a.rest, strict=True):
        if len(letters) != len(operand.shape) or any(
            sizes.setdefault(letter, size) != size for letter, size in zip(letters, operand.shape, strict=True)
        ):
            raise part.error(f"the shape of {operand.describe()} does not fit the subscripts {letters!r}")
    if len(set(output)) < len(output) or not set(output) <= set(sizes):
        raise a.error("subscripts", "each output letter must be used once, and be among the inputs")
    return make(EINSUM, subscripts, operands, tuple(sizes[letter] for letter in output))


def _inner(a: Arguments, u: Node, v: Node) -> Node:
    if "g" not in a:
        return matmul(u, v)
    g = a.square("g")
    if g.shape[0] != u.shape[0]:
        raise a.error("g", f"{g.describe()} cannot measure {u.describe()}: the shapes differ")
    return functools.reduce(matmul, [u, g, v])


def dot(a: Arguments) -> Node:
    u = a.vector("u")
    return _inner(a, u, a.vector("v", u.shape[0]))


def norm(a: Arguments) -> Node:
    v = a.vector("v")
    return tree.power(_inner(a, v, v), Fraction(1, 2))


def cross(a: Arguments) -> Node:
    u, v = (tree.entries(a.vector(name, 3)) for name in "uv")
    pairs = ((1, 2), (2, 0), (0, 1))
    return tree.array([tree.minus(tree.mul(u[i], v[j]), tree.mul(u[j], v[i])) for i, j in pairs])


TOPIC = Topic("Arrays", __name__, [
    Word("transpose(A)", transpose, "Rows as columns. A transposed vector is a row: u @ transpose(v) is a matrix, and transpose(u) @ v a number",
         Example("transpose(A @ B)", "transpose(B) @ transpose(A)", "transpose(A) @ transpose(B)")),
    Word("inv(A)", inv, "Inverse, where the determinant is not zero", Example("inv(A @ B)", "inv(B) @ inv(A)", "inv(A) @ inv(B)")),
    Word("det(A)", lambda a: make(DET, None, [a.square("A")]), "Determinant", Example("det(2*A)", "4*det(A)", "2*det(A)")),
    Word("trace(A)", lambda a: make(TRACE, None, [a.square("A")]), "Sum of the diagonal",
         Example("trace(A @ B)", "trace(B @ A)", "trace(A)*trace(B)"), aliases=("tr",)),
    Word("eye(n)", lambda a: identity(a.size("n")), "Identity matrix",
         Example("eye(2) @ A", "A", "transpose(A)")),
    Word("diag(a, *more)", diag, "Diagonal matrix of the scalars, or of one vector",
         Example("diag(x, y) @ [1, 2]", "[x, 2*y]", "[2*x, y]")),
    Word("kron(A, B)", kron, "Kronecker product", Example("kron(A, B)[1, 2]", "A[0, 1]*B[1, 0]", "A[1, 0]*B[0, 1]")),
    Word("dot(u, v, g=)", dot, "uᵀ g v; g is a matrix or a metric, Euclidean by default",
         Example("dot([1, x], [y, 2], A)", "[y, 2] @ transpose(A) @ [1, x]", "[y, 2] @ A @ [1, x]")),
    Word("norm(v, g=)", norm, "The length sqrt(dot(v, v, g)) of a vector", Example("norm([3*p, 4*p])", "5*p", "7*p")),
    Word("outer(u, v)", lambda a: outer(a.vector("u"), a.vector("v")), "The matrix u vᵀ",
         Example("outer([x, y], [1, 2, z])[1, 2]", "y*z", "2*y")),
    Word("cross(u, v)", cross, "Cross product in three dimensions",
         Example("cross([x, y, z], [1, 2, 3])", "[3*y - 2*z, z - 3*x, 2*x - y]", "[3*y - 2*z, 3*x - z, 2*x - y]")),
    Word("expm(A)", expm, "Matrix exponential", Example("expm([[0, x], [0, 0]])", "[[1, x], [0, 1]]", "[[1, exp(x)], [1, 1]]")),
    Word("einsum(subscripts, *arrays)", einsum, "Einstein summation with a named output, such as 'ij,jk->ik'",
         Example("einsum('ij,kj->ik', A, B)", "A @ transpose(B)", "A @ B")),
])  # fmt: skip
