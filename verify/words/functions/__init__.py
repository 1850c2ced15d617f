"""Special functions, and functions with branches."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from ...model import tree
from ...model.errors import OutOfRange
from ...model.operations import Error, Method, Operation, Smoothness, Traits
from ...model.suite import Relation
from ...model.tree import NUMBER, Node, is_a, make
from ..arguments import Arguments
from ..arrays import broadcast_zero
from ..scalars import ABS, applied, of
from ..topic import Call, Deferred, Example, Meaning, Topic, Word, call, operation
from . import exact, indexed

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)

_MOST_FACTORS = 1000
_ORDERS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_ZERO, _ONE = tree.number(0), tree.number(1)


def _traits(smoothness: Smoothness = Smoothness.SMOOTH, error: Error = Error.ARGUMENT) -> Traits:
    return Traits(
        Method.ARITHMETIC, smoothness, error | Error.ROUNDING | Error.OPERANDS, binds=None, differentiates=None
    )


def _special(name: str) -> Operation[None]:
    def textbook(node: Node) -> Call:
        return Call(f"{name}_function", node.args, entrywise=True)

    return operation(
        name, __name__, _traits(), Meaning(exact.special, numeric.special, textbook, indexed=indexed.special)
    )


GAMMA, LOGGAMMA, DIGAMMA, ERFC = map(_special, ("gamma", "loggamma", "digamma", "erfc"))
BINOMIAL = operation(
    "binomial", __name__, _traits(),
    Meaning[None](exact.binomial, numeric.binomial, lambda x: Call("choose", x.args), indexed=indexed.binomial),
)  # fmt: skip
BESSELI = operation(
    "besseli", __name__, _traits(),
    Meaning[bool](exact.besseli, numeric.besseli, lambda x: Call("bessel_i", x.args[::-1]), indexed=indexed.besseli),
)  # fmt: skip
"""Of the argument and the order. Its data says whether the order is written as a whole number."""
STEP = operation(
    "step", __name__, _traits(Smoothness.UNKNOWN, Error.DIVISOR),
    Meaning[None](exact.step, numeric.step, lambda x: Call("unit_step", x.args, entrywise=True), indexed=indexed.step),
)  # fmt: skip
"""1 where its argument is positive, and 0 elsewhere."""
PIECEWISE = operation(
    "piecewise", __name__, _traits(Smoothness.UNKNOWN, Error.NONE),
    Meaning[None](exact.piecewise, numeric.piecewise, call, indexed=indexed.piecewise),
)  # fmt: skip
"""Its second argument where the first is 1, and its third where that is 0."""


def gamma(x: Node) -> Node:
    return applied(GAMMA, x)


def loggamma(x: Node) -> Node:
    return applied(LOGGAMMA, x)


def digamma(x: Node) -> Node:
    return applied(DIGAMMA, x)


def beta(a: Node, b: Node) -> Node:
    return tree.mul(gamma(a), gamma(b), tree.power(gamma(tree.add(a, b)), -1))


def _whole(node: Node) -> int | None:
    return int(node.data) if is_a(node, NUMBER) and node.data.denominator == 1 else None


def factorial(n: Node) -> Node:
    count = _whole(n)
    if count is not None and 0 <= count <= _MOST_FACTORS:
        return tree.number(math.factorial(count))
    return gamma(tree.add(n, _ONE))


def binomial(n: Node, k: Node) -> Node:
    """For a whole k it is the polynomial in n."""
    top, count = _whole(n), _whole(k)
    if top is not None and count is not None and 0 <= top <= 9 * _MOST_FACTORS and count >= 0:
        return tree.number(math.comb(top, count))
    if count is None or count > (_MOST_FACTORS if top is None else _MOST_FACTORS // 10):
        return make(BINOMIAL, None, [n, k])
    if count <= 0:  # it exists where n does
        return tree.add(tree.number(int(count == 0)), tree.mul(_ZERO, n))
    return tree.mul(*(tree.mul(tree.number(Fraction(1, j + 1)), tree.add(n, tree.number(-j))) for j in range(count)))


def besseli(order: Node, x: Node) -> Node:
    return make(BESSELI, _whole(order) is not None, [x, order])


def _indicator(relation: Relation) -> Node:
    """1 where the relation holds, and 0 elsewhere."""

    def exceeds(a: Node, b: Node) -> Node:
        return applied(STEP, a if b is _ZERO else tree.minus(a, b))

    left, sign, right = relation.left, relation.relation, relation.right
    above, below = exceeds(left, right), exceeds(right, left)
    strict = {">": above, "<=": above, "<": below, ">=": below}.get(sign) or tree.add(above, below)
    return tree.minus(_ONE, strict) if sign in ("<=", ">=", "==") else strict


def piecewise(relations: Sequence[Relation], a: Node, b: Node) -> Node:
    """a where all the relations hold, and b elsewhere. They have one shape, and each need exist only where it is taken."""
    return make(PIECEWISE, None, [tree.mul(*map(_indicator, relations)), a, b], a.shape)


def _piecewise(a: Arguments) -> Node:
    relations = a.relations("condition")
    try:
        first, second = a.value("a"), a.value("b")
    except OutOfRange:  # such as v[i - 1] at i = 0, in a branch that is not taken
        if any(side.op is not NUMBER for own in relations for side in (own.left, own.right)):
            raise
        holds = (_ORDERS[own.relation](own.left.data_of(NUMBER), own.right.data_of(NUMBER)) for own in relations)
        return a.value("a" if all(holds) else "b")
    first, second = broadcast_zero(first, second)
    if first.shape != second.shape:
        raise a.error("b", f"the branches are {first.describe()} and {second.describe()}: the shapes differ")
    return piecewise(relations, first, second)


def _sign(a: Arguments) -> Node:
    x = a.value("x")
    return tree.minus(applied(STEP, x), applied(STEP, tree.negative(x)))


def _relu(a: Arguments) -> Node:
    x = a.value("x")
    return tree.mul(tree.number(Fraction(1, 2)), tree.add(x, applied(ABS, x)))


TOPIC = Topic("Functions", __name__, [
    Word("gamma(x)", of(GAMMA), "Γ(x), except at 0, −1, −2, …", Example("gamma(p + 1)/gamma(p)", "p", "p + 1"),
         r"\Gamma\left(#1\right)", aliases=("gamma_function",)),
    Word("loggamma(x)", of(LOGGAMMA), "log Γ(x), for x > 0", Example("loggamma(p + 1) - loggamma(p)", "log(p)", "log(p + 1)"), aliases=("lgamma",)),
    Word("digamma(x)", of(DIGAMMA), "ψ(x) = Γ′(x)/Γ(x). Its derivatives are the polygamma functions",
         Example("diff(digamma(p + 1) - digamma(p), p)", "-1/p^2", "1/p^2"), r"\psi\left(#1\right)"),
    Word("beta(a, b)", lambda a: beta(a.scalar("a"), a.scalar("b")), "Γ(a)Γ(b)/Γ(a + b)", Example("beta(p + 1, q)/beta(p, q)", "p/(p + q)", "q/(p + q)"),
         r"\mathrm{B}\left(#1, #2\right)", aliases=("beta_function",)),
    Word("factorial(n)", lambda a: factorial(a.scalar("n")), "n!, which is Γ(n + 1)", Example("factorial(p)/factorial(p - 1)", "p", "p - 1"), r"\left(#1\right)!"),
    Word("binomial(n, k)", lambda a: binomial(a.scalar("n"), a.scalar("k")), "n(n − 1)⋯(n − k + 1)/k! for a whole k, and 0 if k < 0. Otherwise n!/(k!(n − k)!)",
         Example("binomial(p + q, q)", "binomial(p + q, p)", "binomial(p + q + 1, p)"), r"\binom{#1}{#2}"),
    Word("erfc(x)", of(ERFC, matrices=True), "1 − erf(x)", Example("erfc(-x)", "2 - erfc(x)", "erfc(x)")),
    Word("besseli(order, x)", lambda a: besseli(a.scalar("order"), a.scalar("x")), "Modified Bessel function of the first kind, for x > 0, or for any x if the order is a whole number",
         Example("diff(besseli(1, p), p)", "besseli(0, p) - besseli(1, p)/p", "besseli(2, p)"), r"I_{#1}\left(#2\right)"),
    Word("sign(x)", _sign, "1, 0 or −1", Example("x*sign(x)", "abs(x)", "x")),
    Word("relu(x)", _relu, "max(x, 0), of each entry", Example("relu(x) - relu(-x)", "x", "abs(x)")),
    Word("piecewise(condition, a, b)", _piecewise, "a where a condition such as 0 < x <= 1 holds, and b elsewhere. Each need exist only where it is taken",
         Example("piecewise(x > 0, exp(log(x)), 0)", "max(x, 0)", "x")),
])  # fmt: skip
