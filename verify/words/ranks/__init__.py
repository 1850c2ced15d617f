"""The rank and the pseudo-inverse, which jump where the rank changes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...model import tree
from ...model.operations import Error, Method, Operation, Smoothness, Traits
from ...model.tree import Node, make
from ..arguments import Arguments
from ..arrays import as_matrix, matmul, matrix, outer
from ..topic import Deferred, Example, Meaning, Topic, Word, operation
from . import exact, indexed

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


def _jumping(name: str, error: Error) -> Operation[None]:
    traits = Traits(Method.FORMULA, Smoothness.UNKNOWN, error | Error.OPERANDS, binds=None, differentiates=None)
    meaning = Meaning[None](
        getattr(exact, name), getattr(numeric, name), length=lambda *_: 4, indexed=getattr(indexed, name)
    )
    return operation(name, __name__, traits, meaning)


PINV, RANK = _jumping("pinv", Error.ROUNDING), _jumping("rank", Error.NONE)
_UNIT = tree.array([tree.number(1)])


def _operand(a: Arguments) -> Node:
    """A matrix, or a vector as a matrix with one column."""
    x = as_matrix(a.value("A"))
    return outer(x.as_row(False), _UNIT) if len(x.shape) == 1 else matrix(a, "A")


def pinv(a: Arguments) -> Node:
    given, x = a.value("A"), _operand(a)
    found = make(PINV, None, [x], x.shape[::-1])
    if len(given.shape) != 1:
        return found
    return tree.mul(tree.number(1), matmul(_UNIT, found)) if given.row else matmul(_UNIT, found).as_row(True)


TOPIC = Topic("Ranks", __name__, [
    Word("rank(A)", lambda a: make(RANK, None, [_operand(a)]), "The number of linearly independent columns of a matrix. That of a vector is 1 or 0",
         Example("rank(A)", "rank(A.T)", "1")),
    Word("pinv(A)", pinv, "The Moore–Penrose pseudo-inverse of any matrix. That of a vector is a row",
         Example("A @ pinv(A) @ A", "A", "A.T"), r"\left(#1\right)^{+}"),
])  # fmt: skip
