"""The rules of the words for Lie algebras and invariant metrics."""

from __future__ import annotations

from ..model import tree
from ..model.errors import InputError
from ..model.tree import Node, make
from .arguments import Arguments

_LARGEST_ALGEBRA = 16


def lie_algebra(a: Arguments) -> Node:
    basis = a.syntax("basis")
    names = [part.text for part in basis.parts]
    if (
        basis.kind != "list"
        or any(p.kind != "name" for p in basis.parts)
        or not 0 < len(set(names)) == len(names) <= _LARGEST_ALGEBRA
    ):
        raise basis.error(f"the basis is a list of up to {_LARGEST_ALGEBRA} different names, such as [X, Y, Z]")
    size, zero = len(names), tree.number(0)
    units = frozenset((name, tree.array([tree.number(int(name == other)) for other in names])) for name in names)
    brackets: dict[tuple[int, int], list[Node]] = {}
    for part in a.rest:
        pair = [own.text for own in part.parts[:2] if own.kind == "name" and own.text in names]
        if part.kind != "list" or len(part.parts) != 3 or len(set(pair)) != 2:
            raise part.error("a bracket is two different basis vectors and its value, such as [X, Y, 2*Z]")
        value, (i, j) = a.value(part.parts[2], units), map(names.index, pair)
        if value is not zero and value.shape != (size,):
            raise part.parts[2].error("a bracket's value is a combination of the basis vectors")
        if (i, j) in brackets:
            raise part.error("this bracket is given twice")
        brackets[i, j] = tree.entries(value) if value.shape else [zero] * size
        brackets[j, i] = [*map(tree.negative, brackets[i, j])]
    span = range(size)
    planes = [
        tree.array([tree.array([brackets[i, j][k] if (i, j) in brackets else zero for j in span]) for i in span])
        for k in span
    ]
    return make("lie_algebra", [tree.array(planes)], (size,) * 3, kind="algebra")


def _space(a: Arguments, name: str = "g") -> list[Node]:
    algebra, matrix = a.value("L"), a.square(name)
    if algebra.kind != "algebra":
        raise a.error("L", f"{a.word} needs a lie_algebra(...) here, not {algebra.describe()}")
    if matrix.shape[0] > algebra.shape[0]:
        raise InputError(f"the matrix is larger than the algebra, of dimension {algebra.shape[0]}: the shapes differ")
    return [algebra, matrix]


def invariant_tensor(a: Arguments) -> Node:
    args = _space(a)
    return make(a.word, [*args, *([a.scalar("t")] if "t" in a else [])], args[1].shape)


def invariant_scalar(a: Arguments) -> Node:
    return make(a.word, _space(a))


def derivation_defect(a: Arguments) -> Node:
    args = _space(a, "D")
    return make(a.word, args, args[0].shape)
