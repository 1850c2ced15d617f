"""Lie algebras, and invariant metrics on homogeneous spaces."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Error, Method, Operation, Smoothness, Traits
from ...model.tree import Node, make
from ..arguments import Arguments
from ..objects import COMPONENTS, COPY
from ..topic import Deferred, Example, Meaning, Topic, Word, operation
from . import exact

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)

_LARGEST_ALGEBRA = 16
_FORMULA = Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING, binds=None, differentiates=None)
_SOLVED = replace(_FORMULA, method=Method.INTEGRAL)
_LAWS = exact.invariant_metric_laws

LIE_ALGEBRA = operation("lie_algebra", __name__, COPY, replace(COMPONENTS, laws=exact.algebra_laws))
RICCI = operation(
    "homogeneous_ricci", __name__, _FORMULA,
    Meaning(exact.homogeneous_ricci, numeric.homogeneous_ricci, convention="ricci", laws=_LAWS),
)  # fmt: skip
RICCI_FLOW = operation("ricci_flow", __name__, _SOLVED, Meaning(exact.ricci_flow, numeric.ricci_flow, laws=_LAWS))
EXTINCTION = operation(
    "extinction_time", __name__, _SOLVED, Meaning(exact.extinction_time, numeric.extinction_time, laws=_LAWS)
)
CONSTANT, DERIVATION = (
    operation(name, __name__, _FORMULA, Meaning(exact.soliton, numeric.soliton, laws=_LAWS))
    for name in ("soliton_constant", "soliton_derivation")
)
DEFECT = operation("derivation_defect", __name__, _FORMULA, Meaning(exact.derivation_defect, numeric.derivation_defect))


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
    return make(LIE_ALGEBRA, None, [tree.array(planes)], (size,) * 3, kind="algebra")


def _space(a: Arguments, name: str = "g") -> list[Node]:
    algebra, matrix = a.value("L"), a.square(name)
    if algebra.kind != "algebra":
        raise a.error("L", f"{a.word} needs a lie_algebra(...) here, not {algebra.describe()}")
    if matrix.shape[0] > algebra.shape[0]:
        raise InputError(f"the matrix is larger than the algebra, of dimension {algebra.shape[0]}: the shapes differ")
    return [algebra, matrix]


def of_space(op: Operation[object], rank: int) -> Callable[[Arguments], Node]:
    def rule(a: Arguments) -> Node:
        args = _space(a)
        return make(op, None, [*args, *([a.scalar("t")] if "t" in a else [])], args[1].shape[:rank])

    return rule


def derivation_defect(a: Arguments) -> Node:
    args = _space(a, "D")
    return make(DEFECT, None, args, args[0].shape)


TOPIC = Topic("Homogeneous spaces", __name__, [
    Word("lie_algebra(basis, *brackets)", lie_algebra, "Structure constants [k, i, j], as in lie_algebra([X, Y, Z], [X, Y, Z]) for [X, Y] = Z. Other brackets are zero",
         Example("lie_algebra([X, Y], [X, Y, a*Y])[1, 1, 0]", "-a", "a")),
    Word("homogeneous_ricci(L, g)", of_space(RICCI, 2), "Ricci tensor of the invariant metric g. If g is smaller than L, the last basis vectors span the isotropy",
         Example("homogeneous_ricci(lie_algebra([X, Y], [X, Y, Y]), diag(p, q))", "-diag(p, q)/p", "0")),
    Word("ricci_flow(L, g, t)", of_space(RICCI_FLOW, 2), "The solution of g′ = −2 Ric at time t, while it exists",
         Example("ricci_flow(heisenberg, eye(3), t)[0, 0]", "(1 + 3*t)^(1/3)", "1 + t")),
    Word("extinction_time(L, g)", of_space(EXTINCTION, 0), "When the Ricci flow ends; it does not exist for a flow that goes on",
         Example("extinction_time(so3, (1 + t)*eye(2))", "(1 + t)/2", "1 + t")),
    Word("soliton_constant(L, g)", of_space(CONSTANT, 0), "λ in g⁻¹Ric = λI + D: shrinking if positive, steady if zero, expanding if negative. It exists only for a soliton",
         Example("soliton_constant(heisenberg, diag(1, 1, p))", "-3*p/2", "-p/2")),
    Word("soliton_derivation(L, g)", of_space(DERIVATION, 2), "The derivation D in g⁻¹Ric = λI + D",
         Example("soliton_derivation(heisenberg, eye(3))", "diag(1, 1, 2)", "eye(3)")),
    Word("derivation_defect(L, D)", derivation_defect, "D[x, y] − [Dx, y] − [x, Dy], which is zero for a derivation",
         Example("derivation_defect(heisenberg, diag(x, y, z))[2, 0, 1]", "z - x - y", "z")),
])  # fmt: skip
