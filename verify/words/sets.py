"""The named sets in which an array of symbols may be declared, each as the relations that its members obey."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..model import tree
from ..model.suite import Relation, Statement
from ..model.tree import Node, make, number
from .arrays import DEFINITE, DET, DIAG, EINSUM, TRANSPOSE, identity, matmul, zeros
from .sums import total


@dataclass(frozen=True)
class NamedSet:
    """`holds` takes a member and the parameters after n, and `tangent` a member and a tangent vector there."""

    signature: str
    definition: str
    rank: int
    holds: Callable[..., Sequence[Relation]]
    tangent: Callable[[Node, Node], Sequence[Relation]] | None = None


def has_symmetry(statement: Statement, name: str) -> bool:
    """Whether the matrix is declared symmetric or skew. To be the other as well, it would have to be zero."""
    sets = {own.member.name for variable, own in statement.ranges.items() if own.member and variable.name == name}
    return not sets.isdisjoint(("Symmetric", "Skew", "Diagonal", "SPD", "PSD"))


def is_bulky(relation: Relation) -> bool:
    """Whether it is a member's relation whose closed form is far too large to serve a proof at a fixed size."""
    largest = {DEFINITE: 4, DET: 7}.get(relation.left.op)
    return largest is not None and isinstance(size := relation.left.args[0].shape[0], int) and size > largest


def _zero(left: Node, relation: str = "==") -> Relation:
    return Relation(left, relation, zeros(left.shape))


def _transposed(a: Node) -> Node:
    return make(TRANSPOSE, None, [a], a.shape[::-1])


def _symmetric(a: Node) -> list[Relation]:
    return [Relation(a, "==", _transposed(a))]


def _skew(a: Node) -> list[Relation]:
    return [Relation(a, "==", tree.negative(_transposed(a)))]


def _diagonal(a: Node) -> list[Relation]:
    return [Relation(a, "==", make(DIAG, None, [make(EINSUM, "ii->i", [a], a.shape[:1])], a.shape))]


def _definite(relation: str) -> Callable[[Node], list[Relation]]:
    return lambda a: [*_symmetric(a), _zero(make(DEFINITE, None, [a], a.shape[:1]), relation)]


def _orthogonal(q: Node) -> list[Relation]:
    """QᵀQ = I and QQᵀ = I, of which each follows from the other."""
    return [Relation(matmul(*pair), "==", identity(q.shape[0])) for pair in ((_transposed(q), q), (q, _transposed(q)))]


def _rotation(q: Node) -> list[Relation]:
    return [*_orthogonal(q), Relation(make(DET, None, [q]), "==", number(1))]


def _tangent_to_orthogonal(q: Node, v: Node) -> list[Relation]:
    return _skew(matmul(_transposed(q), v))


def minkowski(a: Node, b: Node) -> Node:
    return tree.add(matmul(a, b), tree.mul(number(-2), tree.index(a, (0,)), tree.index(b, (0,))))


def _in_ball(x: Node, c: Node) -> list[Relation]:
    return [_zero(c, ">"), Relation(tree.mul(c, matmul(x, x)), "<", number(1))]


SETS = {own.signature.partition("(")[0]: own for own in [
    NamedSet("Symmetric(n)", "Aᵀ = A", 2, _symmetric, lambda _, v: _symmetric(v)),
    NamedSet("Skew(n)", "Aᵀ = −A", 2, _skew, lambda _, v: _skew(v)),
    NamedSet("Diagonal(n)", "Zero off the diagonal", 2, _diagonal, lambda _, v: _diagonal(v)),
    NamedSet("SPD(n)", "Symmetric and positive definite", 2, _definite(">"), lambda _, v: _symmetric(v)),
    NamedSet("PSD(n)", "Symmetric, with no negative eigenvalue", 2, _definite(">=")),
    NamedSet("Orthogonal(n)", "QᵀQ = I", 2, _orthogonal, _tangent_to_orthogonal),
    NamedSet("SO(n)", "Orthogonal, with determinant 1", 2, _rotation, _tangent_to_orthogonal),
    NamedSet("Simplex(n)", "Entries that are not negative and add up to 1", 1,
             lambda p: [Relation(total(p), "==", number(1)), _zero(p, ">=")], lambda _, v: [_zero(total(v))]),
    NamedSet("Sphere(n)", "Vectors of length 1 with n entries", 1,
             lambda p: [Relation(matmul(p, p), "==", number(1))], lambda p, v: [_zero(matmul(p, v))]),
    NamedSet("Poincare(n, c)", "c‖x‖² < 1, for c > 0", 1, _in_ball, lambda *_: []),
    NamedSet("Lorentz(n)", "x[0] > 0 and −x[0]² + x[1]² + … = −1", 1,
             lambda x: [Relation(minkowski(x, x), "==", number(-1)), _zero(tree.index(x, (0,)), ">")],
             lambda x, v: [_zero(minkowski(x, v))]),
]}  # fmt: skip
