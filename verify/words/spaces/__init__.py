"""The sphere, hyperbolic space, SPD matrices and rotations, and the maps that their geodesics define."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...model.operations import Error, Method, Smoothness, Traits
from ...model.tree import Node, make
from ..arguments import Arguments
from ..sets import SETS
from ..topic import Call, Deferred, Example, Meaning, Topic, Word, general_only, operation
from . import exact
from .formulas import FORMULAS
from .metrics import on_metric
from .operands import LETTERS, operands

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


def _formula(node: Node[str]) -> Node:
    given = operands(node)
    found: Node = getattr(FORMULAS[given.space](*given.parameters), node.op.name)(*given.points, *given.vectors)
    return found


_PLAIN = Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING | Error.OPERANDS, binds=None, differentiates=None)
_SOLVED = replace(_PLAIN, method=Method.FLOW, smoothness=Smoothness.KINKS)
_ON_SPACE = Meaning[str](
    exact.on_space, numeric.on_space, lambda x: Call(f"{x.data.lower()}_{x.op.name}", x.args), formula=_formula
)
SPACE = operation("space", __name__, _PLAIN, Meaning[str](general_only, general_only))
"""Its data is the name of a set in `SETS`, and its arguments are that set's parameters. It stands in no claim's tree."""
ON_SPACE = {name: operation(name, __name__, _PLAIN if name == "inner" else _SOLVED, _ON_SPACE) for name in LETTERS}
"""The data of each is the space's name. The arguments are the points, the vectors, and the space's parameters."""


def space(a: Arguments) -> Node:
    shape = (a.size("n"),) * SETS[a.word].rank
    return make(SPACE, a.word, [a.scalar("c")] if "c" in a else [], shape, kind="space")


def _operand(a: Arguments, letter: str, where: Node) -> Node:
    found, shape = a.value(letter).as_row(False), where.shape[:1] if where.kind == "metric" else where.shape
    if found.shape != shape:
        message = f"the points and tangent vectors of this {where.kind} have shape {list(shape)}"
        raise a.error(letter, f"{message}, and this is {found.describe()}: the shapes differ")
    return found


def rule(a: Arguments) -> Node:
    where = a.node("M")
    if where.kind not in ("space", "metric"):
        raise a.error("M", f"{a.word} needs a space such as Sphere(n), or a metric, not {where.describe()}")
    given = [_operand(a, letter, where) for letter in "".join(LETTERS[a.word])]
    if where.kind == "metric":
        return on_metric(a.word, where, *given)
    shape = () if a.word in ("distance", "inner") else where.shape
    return make(ON_SPACE[a.word], where.data_of(SPACE), [*given, *where.args], shape)


TOPIC = Topic("Spaces", __name__, [
    Word("Sphere(n)", space, "The unit vectors with n entries",
         Example("inner(Sphere(2), [1, 0], [0, x], [0, y])", "x*y", "x + y")),
    Word("Poincare(n, c)", space, "The ball c‖x‖² < 1 with the metric (2/(1 − c‖x‖²))² dx², of curvature −c",
         Example("inner(Poincare(1, 1), [w], [1], [1])", "4/(1 - w^2)^2", "2/(1 - w^2)")),
    Word("Lorentz(n)", space, "The hyperboloid ⟨x, x⟩ = −1 with x[0] > 0, where ⟨u, v⟩ = −u[0]v[0] + u[1]v[1] + …",
         Example("inner(Lorentz(2), [5/4, 3/4], [3*x, 5*x], [3, 5])", "16*x", "34*x")),
    Word("SPD(n)", space, "Symmetric positive definite matrices, with the affine-invariant metric tr(X⁻¹UX⁻¹V)",
         Example("inner(SPD(2), diag(p, q), eye(2), [[x, y], [y, z]])", "x/p^2 + z/q^2", "x/p + z/q")),
    Word("SO(n)", space, "Rotations, with the Frobenius inner product tr(UᵀV). A tangent vector at Q is Q times a skew matrix",
         Example("inner(SO(2), eye(2), [[0, -x], [x, 0]], [[0, -y], [y, 0]])", "2*x*y", "x*y")),
    Word("exp_map(M, x, v)", rule, "Where the geodesic from x with velocity v is at time 1. M is a space or a metric",
         Example("exp_map(Sphere(2), [1, 0], [0, w])", "[cos(w), sin(w)]", "[1, w]")),
    Word("log_map(M, x, y)", rule, "The velocity at x of the shortest geodesic that is at y at time 1, where there is only one",
         Example("log_map(Poincare(1, 1), [0], [w])", "[atanh(w)]", "[2*atanh(w)]")),
    Word("distance(M, x, y)", rule, "The length of a shortest geodesic from x to y",
         Example("distance(Poincare(1, 1), [0], [w])", "2*atanh(w)", "atanh(w)")),
    Word("transport(M, x, y, v)", rule, "The tangent vector v at x, moved in parallel to y along the geodesic of log_map",
         Example("transport(Sphere(3), [1, 0, 0], [0, 1, 0], [0, x, y])", "[-x, 0, y]", "[x, 0, y]")),
    Word("inner(M, x, u, v)", rule, "The inner product of two tangent vectors at x",
         Example("inner(Poincare(2, p), [0, 0], [x, y], [x, 1])", "4*(x^2 + y)", "x^2 + y")),
])  # fmt: skip
