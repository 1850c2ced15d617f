"""Vectors and matrices."""

from __future__ import annotations

import functools
import math
import re
import string
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Error, Method, Shape, Smoothness, Traits
from ...model.tree import Node, make
from ..arguments import Arguments
from ..scalars import EXP, LOG, applied
from ..topic import Call, Deferred, Example, Meaning, Topic, Word, by_formula, call, define, general_only, operation
from . import blocks, exact, indexed

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


def _traits(error: Error) -> Traits:
    return Traits(Method.FORMULA, Smoothness.SMOOTH, error, binds=None, differentiates=None)


def _by_minors(node: Node, lengths: Sequence[float]) -> float:
    return lengths[0] * math.factorial(min(node.args[0].shape[0], 5)) * 2


def _summed(v: Node) -> Node:
    return make(EINSUM, "i->", [v])


def _softmax(node: Node) -> Node:
    weights = applied(EXP, node.args[0])
    return tree.mul(weights, tree.power(_summed(weights), -1))


def _logsumexp(node: Node) -> Node:
    return applied(LOG, _summed(applied(EXP, node.args[0])))


def _block_call(node: Node[int]) -> Call:
    grid = blocks.grid_of(node)
    return call(node, grid, *blocks.layout(grid)) if len(node.shape) == 2 else Call("concatenate", node.args)


_COPY, _ROUNDED, _INNER = map(_traits, (Error.NONE, Error.ROUNDING, Error.ROUNDING | Error.OPERANDS))
define(tree.ARRAY, Meaning[None](exact.array, numeric.array, indexed=indexed.array))
define(tree.INDEX, Meaning(exact.index, numeric.index, indexed=indexed.index))
ZEROS = operation(
    "zeros", __name__, _COPY, Meaning(exact.zeros, numeric.zeros, lambda x: call(x, *x.shape), indexed=indexed.zeros)
)
ONES = operation(
    "ones", __name__, _COPY, Meaning(exact.ones, numeric.ones, lambda x: call(x, *x.shape), indexed=indexed.ones)
)
ENTRY = operation("entry", __name__, _COPY, Meaning[None](general_only, general_only, indexed=indexed.entry))
"""A part of an array at indices that are not numbers."""
MATRIX_POWER = operation(
    "matrix_power", __name__, _COPY, Meaning[None](general_only, general_only, indexed=indexed.power)
)
"""With a whole exponent that is not a number."""
EYE = operation(
    "eye", __name__, _COPY, Meaning(exact.eye, numeric.eye, lambda x: call(x, x.shape[0]), indexed=indexed.eye)
)
DIAG = operation("diag", __name__, _COPY, Meaning(exact.diag, numeric.diag, indexed=indexed.diag))
TRANSPOSE = operation(
    "transpose",
    __name__,
    _traits(Error.OPERANDS),
    Meaning(exact.transpose, numeric.transpose, indexed=indexed.transpose),
)
MATMUL = operation(
    "matmul",
    __name__,
    _INNER,
    Meaning(exact.matmul, numeric.matmul, lambda x: Call("dot", x.args), indexed=indexed.matmul),
)
TRACE = operation("trace", __name__, _INNER, Meaning(exact.trace, numeric.trace, indexed=indexed.trace))
DET = operation("det", __name__, _INNER, Meaning(exact.det, numeric.det, length=_by_minors, indexed=indexed.det))
INV = operation(
    "inv",
    __name__,
    _traits(_INNER.error | Error.INVERTED),
    Meaning(exact.inv, numeric.inv, length=_by_minors, indexed=indexed.inv),
)
DEFINITE = operation("definite", __name__, _INNER, Meaning(exact.definite, numeric.definite))
"""The coefficients of det(A + tI) but the leading one. A symmetric A is positive definite if all are positive."""
KRON = operation("kron", __name__, _ROUNDED, Meaning(exact.kron, numeric.kron, indexed=indexed.kron))
EXPM = operation(
    "expm", __name__, _ROUNDED, Meaning(exact.expm, numeric.expm, length=lambda *_: 4, indexed=indexed.expm)
)
EINSUM = operation(
    "einsum",
    __name__,
    _INNER,
    Meaning(exact.einsum, numeric.einsum, lambda x: call(x, x.data, *x.args), indexed=indexed.einsum),
)
VEC = operation("vec", __name__, _traits(Error.OPERANDS), Meaning(exact.vec, numeric.vec, indexed=indexed.vec))
ADJUGATE = operation(
    "adjugate", __name__, _INNER, Meaning(exact.adjugate, numeric.adjugate, length=_by_minors, indexed=indexed.adjugate)
)
BLOCK = operation(
    "block", __name__, _traits(Error.OPERANDS), Meaning(exact.block, numeric.block, _block_call, indexed=indexed.block)
)
"""The blocks row by row, with their number in a row as data. One column of vectors and scalars makes a vector."""
SOFTMAX = operation("softmax", __name__, _INNER, Meaning(by_formula, numeric.softmax, _softmax, formula=_softmax))
LOGSUMEXP = operation(
    "logsumexp", __name__, _INNER, Meaning(by_formula, numeric.logsumexp, _logsumexp, formula=_logsumexp)
)


def from_blocks(grid: blocks.Grid) -> Node:
    """A matrix, unless the blocks are one column of vectors and scalars, or one row of rows and scalars."""
    grid = [[*map(as_matrix, row)] for row in grid]
    parts = [part for row in grid for part in row]
    columns = all(len(row) == 1 for row in grid) and all(len(part.shape) < 2 and not part.row for part in parts)
    if parts and (columns or (len(grid) == 1 and all(part.row or not part.shape for part in parts))):
        parts = [part.as_row(False) for part in parts]
        return make(BLOCK, 1, parts, (sum(blocks.extent(part)[0] for part in parts),)).as_row(not columns)
    heights, widths = blocks.layout(grid)
    shapes = [(height, width) for height in heights for width in widths]
    parts = [zeros(shape) if part is tree.number(0) else part for part, shape in zip(parts, shapes, strict=True)]
    return make(BLOCK, len(widths), parts, (sum(heights), sum(widths)))


def as_matrix(x: Node) -> Node:
    """Where a matrix is needed, [[A, B], [C, D]] with blocks of one shape is a block matrix, and not an array of four axes."""
    if not blocks.is_listed(x):
        return x
    if x.op is tree.ARRAY:
        return from_blocks([row.args for row in x.args])
    return (tree.add if x.op is tree.ADD else tree.mul)(*map(as_matrix, x.args))


def matrix(a: Arguments, name: str) -> Node:
    if len((x := as_matrix(a.value(name))).shape) != 2:
        raise a.error(name, f"{a.word} needs a matrix here, not {x.describe()}")
    return x


def square(a: Arguments, name: str) -> Node:
    x = as_matrix(a.value(name))
    return x if len(x.shape) == 2 and x.shape[0] == x.shape[1] else a.square(name)


def matmul(a: Node, b: Node) -> Node:
    """The product a @ b. A vector is a column beside a row, and otherwise fits on either side."""
    a, b = as_matrix(a), as_matrix(b)
    if any(own.op is MATMUL and not own.shape for own in (a, b)):  # a row times a column, as a 1 × 1 matrix
        return tree.mul(a, b)
    if b.row:
        if a.row or len(a.shape) != 1 or (a.op is MATMUL and len(a.args[0].shape) == 1):
            raise InputError(
                "a transposed vector is a row, and only a column can stand before it: write u @ v.T for a "
                "matrix, u.T @ A @ v for a number, or A @ v for a vector"
            )
        return outer(a, b)
    if not (len(a.shape) in (1, 2) and len(b.shape) in (1, 2) and a.shape[-1] == b.shape[0]):
        raise InputError(f"cannot multiply {a.describe()} by {b.describe()} with @: the shapes do not fit")
    return make(MATMUL, None, [a, b], a.shape[:-1] + b.shape[1:]).as_row(a.row and len(b.shape) == 2)


def outer(u: Node, v: Node) -> Node:
    return make(EINSUM, "i,j->ij", [u, v], u.shape + v.shape)


def zeros(shape: Shape) -> Node:
    """An array of zeros, or the number 0."""
    return make(ZEROS, None, shape=shape) if shape else tree.number(0)


def broadcast_zero(a: Node, b: Node) -> tuple[Node, Node]:
    """The two, where a plain 0 takes the other's shape."""
    return zeros(b.shape) if a is tree.number(0) else a, zeros(a.shape) if b is tree.number(0) else b


def identity(size: int) -> Node:
    return make(EYE, None, shape=(size, size))


def transpose(a: Arguments) -> Node:
    x = as_matrix(a.value("A"))
    if len(x.shape) > 2:
        raise a.error("A", f"transpose needs a matrix, not {x.describe()}: use einsum to reorder other shapes")
    if x.row:  # a node of its own, which tells it from v @ A
        return tree.mul(tree.number(1), x.as_row(False))
    return make(TRANSPOSE, None, [x], x.shape[::-1]) if len(x.shape) == 2 else x.as_row(bool(x.shape))


def inverse(x: Node) -> Node:
    return make(INV, None, [x], x.shape, axes=x.axes, slots={"dd": "uu", "uu": "dd"}.get(x.slots or ""))


def matrix_power(x: Node, exponent: int) -> Node:
    """A whole power, by repeated squaring. As for a scalar, the zeroth exists only where its base does."""
    if exponent < 0:
        return matrix_power(inverse(x), -exponent)
    if exponent == 0:
        is_plain = all(node.op in (tree.ARRAY, tree.SYMBOL, tree.NUMBER) for node in tree.walk([x]))
        return identity(x.shape[0]) if is_plain else tree.add(identity(x.shape[0]), tree.mul(tree.number(0), x))
    if exponent == 1:
        return x
    half = matrix_power(x, exponent // 2)
    return matmul(matmul(half, half), x) if exponent % 2 else matmul(half, half)


def adjugate(a: Arguments) -> Node:
    x = square(a, "A")
    return make(ADJUGATE, None, [x], x.shape)


def vec(a: Arguments) -> Node:
    if len(a.value("A").shape) == 1:
        return a.vector("A")
    x = matrix(a, "A")
    return make(VEC, None, [x], (x.shape[0] * x.shape[1],))


def block(a: Arguments) -> Node:
    rows = a.syntax("rows")
    if rows.kind != "list" or not rows.parts:
        raise rows.error("block needs a list, as in block([[A, B], [C, D]]) or block([x, y])")
    if all(row.kind == "list" for row in rows.parts):
        return from_blocks([[*map(a.value, row.parts)] for row in rows.parts])
    parts = [*map(a.value, rows.parts)]
    beside = any(part.row or len(part.shape) > 1 for part in parts)
    return from_blocks([parts] if beside else [[part] for part in parts])


def _shape(a: Arguments) -> Shape:
    return tuple(a.size(name) for name in "mn" if name in a)


def _entrywise(x: Node, y: Node, summed: bool) -> Node:
    letters = string.ascii_lowercase[8:][: len(x.shape)]
    subscripts = f"{letters},{letters}->{'' if summed else letters}"
    return make(EINSUM, subscripts, [x, y], () if summed else x.shape)


def hadamard(a: Arguments) -> Node:
    x, y = (as_matrix(a.value(name)) for name in "AB")
    if x.shape != y.shape:
        raise InputError(f"hadamard cannot multiply {x.describe()} by {y.describe()}: the shapes differ")
    return _entrywise(x.as_row(False), y.as_row(False), summed=False).as_row(x.row) if x.shape else tree.mul(x, y)


def frobenius(a: Arguments) -> Node:
    x = as_matrix(a.value("A")).as_row(False)
    return tree.power(_entrywise(x, x, summed=True) if x.shape else tree.mul(x, x), Fraction(1, 2))


def mean(a: Arguments) -> Node:
    v = a.vector("v")
    return tree.mul(_summed(v), tree.power(tree.from_size(v.shape[0]), -1))


def softmax(a: Arguments) -> Node:
    v = a.vector("v")
    return make(SOFTMAX, None, [v], v.shape).as_row(a.value("v").row)


def expm(a: Arguments) -> Node:
    x = square(a, "A")
    return make(EXPM, None, [x], x.shape, axes=x.axes)


def diag(a: Arguments) -> Node:
    single = len(a.rest) == 0 and a.value("a").shape
    if single and len(single) > 1:
        x = square(a, "a")
        return make(EINSUM, "ii->i", [x], x.shape[:1])
    x = a.vector("a") if single else tree.array([*map(a.scalar, a.with_rest("a"))])
    return make(DIAG, None, [x], x.shape * 2)


def kron(a: Arguments) -> Node:
    x, y = as_matrix(a.value("A")), as_matrix(a.value("B"))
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
    Word("inv(A)", lambda a: inverse(square(a, "A")), "Inverse, where the determinant is not zero", Example("inv(A @ B)", "inv(B) @ inv(A)", "inv(A) @ inv(B)")),
    Word("det(A)", lambda a: make(DET, None, [square(a, "A")]), "Determinant", Example("det(2*A)", "4*det(A)", "2*det(A)")),
    Word("trace(A)", lambda a: make(TRACE, None, [square(a, "A")]), "Sum of the diagonal",
         Example("trace(A @ B)", "trace(B @ A)", "trace(A)*trace(B)"), aliases=("tr",)),
    Word("eye(n)", lambda a: identity(a.size("n")), "Identity matrix",
         Example("eye(2) @ A", "A", "transpose(A)")),
    Word("diag(a, *more)", diag, "Diagonal matrix of the scalars, or of one vector. Of a square matrix, its diagonal as a vector",
         Example("diag(x, y) @ [1, 2]", "[x, 2*y]", "[2*x, y]")),
    Word("ones(m, n=)", lambda a: make(ONES, None, shape=_shape(a)), "A vector or a matrix of ones",
         Example("ones(2) @ A @ ones(2, 1)", "[sum(A)]", "[trace(A)]")),
    Word("zeros(m, n=)", lambda a: make(ZEROS, None, shape=_shape(a)), "A vector or a matrix of zeros",
         Example("A + zeros(2, 2)", "A", "zeros(2, 2)")),
    Word("block(rows)", block, "The block matrix of a list of rows, in which a vector is a column and 0 a block of zeros. block([u, v]) joins vectors",
         Example("block([[A, [x, y]], [0, 1]]) @ block([A[0], z])", "block([A @ A[0] + z*[x, y], z])", "block([A @ A[0], z])")),
    Word("vec(A)", vec, "The columns, one below the other", Example("vec(A @ B)", "kron(eye(2), A) @ vec(B)", "kron(A, eye(2)) @ vec(B)")),
    Word("adjugate(A)", adjugate, "The transposed matrix of cofactors", Example("adjugate(A) @ A", "det(A)*eye(2)", "eye(2)")),
    Word("hadamard(A, B)", hadamard, "The product entry by entry",
         Example("hadamard(A, B)[0, 1]", "A[0, 1]*B[0, 1]", "(A @ B)[0, 1]"), r"\left(#1\right) \odot \left(#2\right)"),
    Word("frobenius(A)", frobenius, "The square root of the sum of the squared entries",
         Example("frobenius(A)^2", "trace(transpose(A) @ A)", "trace(A @ A)"), r"\left\|#1\right\|_F"),
    Word("mean(v)", mean, "The mean of a vector's entries", Example("mean([x, y, 2*y])", "x/3 + y", "(x + 3*y)/2")),
    Word("softmax(v)", softmax, "exp(v)/sum(exp(v))", Example("softmax([x, y])[0]", "sigmoid(x - y)", "sigmoid(y - x)")),
    Word("logsumexp(v)", lambda a: make(LOGSUMEXP, None, [a.vector("v")]), "log(sum(exp(v)))",
         Example("diff(logsumexp([x, y]), x)", "softmax([x, y])[0]", "softmax([x, y])[1]")),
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
