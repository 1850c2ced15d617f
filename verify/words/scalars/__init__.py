"""Arithmetic, the elementary functions, and the words that are short for combinations of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from ...model import tree
from ...model.operations import Error, Method, Operation, Smoothness, Traits
from ...model.suite import FUNCTION
from ...model.tree import NUMBER, Node, is_a, make
from ..arguments import Arguments
from ..topic import Call, Deferred, Example, Meaning, Topic, Word, define, general_only, operation
from . import exact, indexed

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


_HALF = Fraction(1, 2)
_ROUNDED = Error.ROUNDING | Error.OPERANDS
_PLAIN = Traits(Method.ARITHMETIC, Smoothness.SMOOTH, _ROUNDED, binds=None, differentiates=None)

define(tree.NUMBER, Meaning(exact.number, numeric.number, indexed=indexed.number))
define(tree.SYMBOL, Meaning(exact.symbol, numeric.symbol, indexed=indexed.symbol))
define(tree.INTEGER, Meaning(general_only, general_only, indexed=indexed.integer))
define(tree.INFINITY, Meaning[int](general_only, general_only))
define(tree.ADD, Meaning[None](exact.add, numeric.add, indexed=indexed.add))
define(tree.MUL, Meaning[None](exact.mul, numeric.mul, indexed=indexed.mul))
define(tree.POW, Meaning(exact.pow, numeric.pow, indexed=indexed.pow))
define(FUNCTION, Meaning(exact.function, numeric.function, indexed=indexed.function))
PI = make(operation("pi", __name__, _PLAIN, Meaning(exact.pi, numeric.pi, indexed=indexed.pi)), None)
POWER = operation(
    "power",
    __name__,
    replace(_PLAIN, smoothness=Smoothness.KINKS),
    Meaning(exact.power, numeric.power, indexed=indexed.power),
)
"""With an exponent that is not a rational number."""


def _elementary(
    name: str, smoothness: Smoothness, error: Error = Error.ARGUMENT, textbook: str = ""
) -> Operation[None]:
    traits = Traits(Method.ARITHMETIC, smoothness, _ROUNDED | error, binds=None, differentiates=None)
    meaning = Meaning[None](
        exact.elementary,
        numeric.elementary,
        lambda x: Call(textbook or name, x.args, entrywise=True),
        indexed=indexed.elementary,
    )
    return operation(name, __name__, traits, meaning)


SIN, COS, TAN, SINH, COSH, TANH, ATAN, ASINH, ATANH, EXP, SIGMOID, SOFTPLUS, ERF = (
    _elementary(name, Smoothness.SMOOTH)
    for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "asinh", "atanh", "exp", "sigmoid", "softplus", "erf")
)  # fmt: skip
ASIN, ACOS, ACOSH = (_elementary(name, Smoothness.KINKS) for name in ("asin", "acos", "acosh"))
LOG = _elementary("log", Smoothness.SMOOTH, Error.DIVISOR)
ABS = _elementary("abs", Smoothness.KINKS, textbook="absolute")
PERIODIC = (SIN, COS, TAN)


def applied(function: Operation[None], x: Node) -> Node:
    return make(function, None, [x], x.shape)


E = applied(EXP, tree.number(1))


def _entries(a: Arguments) -> Node:
    """The argument of a function that has another meaning for square matrices."""
    x = a.value("x")
    if len(x.shape) == 2 and x.shape[0] == x.shape[1] != 1:
        advice = "write expm(A) for the matrix exponential" if a.word == "exp" else "apply it to entries or rows"
        raise a.error("x", f"{a.word} of a square matrix is ambiguous: {advice}")
    return x


def of(function: Operation[None], matrices: bool = False) -> Callable[[Arguments], Node]:
    return lambda a: applied(function, a.value("x") if matrices else _entries(a))


def sqrt(a: Arguments) -> Node:
    return tree.power(_entries(a), _HALF)


def log(a: Arguments) -> Node:
    natural = applied(LOG, _entries(a))
    return tree.mul(natural, tree.power(applied(LOG, a.scalar("base")), -1)) if "base" in a else natural


def quotient(above: Operation[None] | None, below: Operation[None]) -> Callable[[Arguments], Node]:
    def rule(a: Arguments) -> Node:
        x = a.scalar("x")
        return tree.mul(*([applied(above, x)] if above else []), tree.power(applied(below, x), -1))

    return rule


def extreme(a: Arguments) -> Node:
    def of_two(x: Node, y: Node) -> Node:
        if is_a(x, NUMBER) and is_a(y, NUMBER):
            return tree.number((max if a.word == "max" else min)(x.data, y.data))
        distance = applied(ABS, tree.minus(x, y))
        return tree.mul(tree.number(_HALF), tree.add(x, y, distance if a.word == "max" else tree.negative(distance)))

    def of_all(items: list[Node]) -> Node:
        half = len(items) // 2
        return of_two(of_all(items[:half]), of_all(items[half:])) if half else items[0]

    return of_all([*map(a.scalar, a.with_rest("a"))] if a.rest else tree.entries(a.vector("a")))


def as_extreme(product: Node) -> Call | None:
    """The textbook's maximum or minimum, if this is the (a + b ± |a − b|)/2 that `extreme` makes."""
    if len(product.args) == 2 and product.args[0] is tree.number(_HALF) and product.args[1].op is tree.ADD:
        a, b, *rest = product.args[1].args
        distance = applied(ABS, tree.minus(a, b))
        if rest in ([distance], [tree.negative(distance)]):
            return Call("maximum" if rest == [distance] else "minimum", [a, b])
    return None


TOPIC = Topic("Scalars", __name__, [
    Word("sin(x)", of(SIN), "Sine", Example("sin(2*x)", "2*sin(x)*cos(x)", "2*sin(x)")),
    Word("cos(x)", of(COS), "Cosine", Example("cos(2*x)", "1 - 2*sin(x)^2", "2*sin(x)^2 - 1")),
    Word("tan(x)", of(TAN), "Tangent", Example("diff(tan(x), x)", "1 + tan(x)^2", "1 - tan(x)^2")),
    Word("sinh(x)", of(SINH), "Hyperbolic sine", Example("2*sinh(x)", "exp(x) - exp(-x)", "exp(x) + exp(-x)")),
    Word("cosh(x)", of(COSH), "Hyperbolic cosine", Example("diff(cosh(x), x)", "sinh(x)", "-sinh(x)")),
    Word("tanh(x)", of(TANH), "Hyperbolic tangent", Example("tanh(x)", "sinh(x)/cosh(x)", "x")),
    Word("asin(x)", of(ASIN), "Inverse sine, on [−1, 1]",
         Example("diff(asin(w), w)", "1/cos(asin(w))", "1/(1 - w^2)"), aliases=("arcsin",)),
    Word("acos(x)", of(ACOS), "Inverse cosine, on [−1, 1]", Example("acos(w) + asin(w)", "pi/2", "pi"), aliases=("arccos",)),
    Word("atan(x)", of(ATAN), "Inverse tangent", Example("tan(atan(x))", "x", "-x"), aliases=("arctan",)),
    Word("asinh(x)", of(ASINH), "Inverse of sinh", Example("sinh(asinh(x))", "x", "abs(x)"), aliases=("arcsinh", "arsinh")),
    Word("acosh(x)", of(ACOSH), "Inverse of cosh, for x ≥ 1", Example("cosh(acosh(1 + p))", "1 + p", "p"), aliases=("arccosh", "arcosh")),
    Word("atanh(x)", of(ATANH), "Inverse of tanh, on (−1, 1)",
         Example("2*atanh(w)", "log(1 + w) - log(1 - w)", "log(1 - w^2)"), aliases=("arctanh", "artanh")),
    Word("exp(x)", of(EXP), "Exponential", Example("exp(x + y)", "exp(x)*exp(y)", "exp(x) + exp(y)")),
    Word("log(x, base=)", log, "Logarithm, for x > 0. Without a base it is the natural one", Example("log(p/q)", "log(p) - log(q)", "log(p - q)"), aliases=("ln",)),
    Word("abs(x)", of(ABS, matrices=True), "Absolute value", Example("abs(-p)", "p", "-p"), r"\left|#1\right|"),
    Word("sigmoid(x)", of(SIGMOID, matrices=True), "1/(1 + exp(−x))", Example("sigmoid(-x)", "1 - sigmoid(x)", "-sigmoid(x)")),
    Word("softplus(x)", of(SOFTPLUS, matrices=True), "log(1 + exp(x))", Example("diff(softplus(x), x)", "sigmoid(x)", "tanh(x)")),
    Word("erf(x)", of(ERF, matrices=True), "Error function",
         Example("diff(erf(x), x)", "2*exp(-x^2)/sqrt(pi)", "exp(-x^2)/sqrt(pi)")),
    Word("sqrt(x)", sqrt, "Square root, for x ≥ 0", Example("sqrt(x^2)", "abs(x)", "x"), r"\sqrt{#1}"),
    Word("cot(x)", quotient(COS, SIN), "cos(x)/sin(x)", Example("diff(cot(theta), theta)", "-1/sin(theta)^2", "1/sin(theta)^2")),
    Word("sec(x)", quotient(None, COS), "1/cos(x)", Example("sec(w)^2", "1 + tan(w)^2", "1 - tan(w)^2")),
    Word("csc(x)", quotient(None, SIN), "1/sin(x)", Example("csc(theta)*sin(2*theta)", "2*cos(theta)", "2")),
    Word("coth(x)", quotient(COSH, SINH), "cosh(x)/sinh(x)", Example("coth(p)*tanh(p)", "1", "tanh(p)^2")),
    Word("sech(x)", quotient(None, COSH), "1/cosh(x)", Example("sech(x)^2", "diff(tanh(x), x)", "1 + tanh(x)^2")),
    Word("csch(x)", quotient(None, SINH), "1/sinh(x)", Example("csch(p)*tanh(p)", "1/cosh(p)", "cosh(p)")),
    Word("min(a, *more)", extreme, "The least of the scalars, or of one vector's entries",
         Example("min([p + 2, 1, 3])", "1", "p + 2")),
    Word("max(a, *more)", extreme, "The greatest of the scalars, or of one vector's entries", Example("max(x, -x)", "abs(x)", "x")),
])  # fmt: skip
