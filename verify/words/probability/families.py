"""The named families of distributions: the ranges of their parameters, their supports and their densities."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ....symbolic.core import balls
from ....symbolic.core.terms import NoClosedForm
from ...model import tree
from ...model.errors import InputError, OutOfRange
from ...model.operations import is_fixed
from ...model.tree import Node, add, make, minus, mul, negative, number
from ..arguments import Arguments
from ..arrays import DEFINITE, DIAG, SOFTMAX, TRANSPOSE, ZEROS, as_matrix, matmul
from ..exact import ExactRoute
from ..functions import binomial, factorial, loggamma
from ..guards import provided
from ..scalars import ABS, applied
from ..spectra import EIGENVALUES
from ..sums import total
from .gaussians import log_normal
from .shorthand import ABOVE, BELOW, ONE, ZERO, entry, exp, log, over, raised

_LARGEST_EXPANDED = 4


@dataclass(frozen=True)
class Family:
    """Each function takes the parameters, after a point of the support if it needs one. A discrete family has a `mass`."""

    support: Callable[..., tuple[Node, Node]]
    log_density: Callable[..., Node]
    mass: Callable[..., Node] | None = None


def _less_one(x: Node) -> Node:
    return add(x, number(-1))


def _log_laplace(x: Node, centre: Node, scale: Node) -> Node:
    return negative(add(over(applied(ABS, minus(x, centre)), scale), log(mul(number(2), scale))))


def _log_gamma(x: Node, a: Node, rate: Node) -> Node:
    return add(mul(a, log(rate)), negative(loggamma(a)), mul(_less_one(a), log(x)), negative(mul(rate, x)))


def _log_beta(x: Node, a: Node, b: Node) -> Node:
    scale = minus(loggamma(add(a, b)), add(loggamma(a), loggamma(b)))
    return add(scale, mul(_less_one(a), log(x)), mul(_less_one(b), log(minus(ONE, x))))


def _log_dirichlet(x: Node, a: Node) -> Node:
    return add(loggamma(total(a)), negative(total(loggamma(a))), matmul(a, log(x)), negative(total(log(x))))


def _binomial(j: Node, n: Node, p: Node) -> Node:
    return mul(binomial(n, j), raised(p, j), raised(minus(ONE, p), minus(n, j)))


def _log_binomial(j: Node, n: Node, p: Node) -> Node:
    """A power whose exponent is 0 has the logarithm 0, whatever its base."""
    parts = [mul(count, log(own)) for count, own in ((j, p), (minus(n, j), minus(ONE, p))) if count is not ZERO]
    return add(log(binomial(n, j)), *parts)


FAMILIES = {
    "Normal": Family(lambda *_: (BELOW, ABOVE), lambda x, mean, variance: log_normal(minus(x, mean), variance)),
    "Uniform": Family(lambda a, b: (a, b), lambda _, a, b: negative(log(minus(b, a)))),
    "Laplace": Family(lambda *_: (BELOW, ABOVE), _log_laplace),
    "Gamma": Family(lambda *_: (ZERO, ABOVE), _log_gamma),
    "Beta": Family(lambda *_: (ZERO, ONE), _log_beta),
    "Dirichlet": Family(lambda _: (ZERO, ONE), _log_dirichlet),
    "Binomial": Family(lambda n, _: (ZERO, n), _log_binomial, _binomial),
    "Categorical": Family(
        lambda p: (ZERO, tree.from_size(p.shape[0] + -1)), lambda j, p: log(entry(p, j)), lambda j, p: entry(p, j)
    ),
    "Poisson": Family(
        lambda _: (ZERO, ABOVE),
        lambda j, rate: add(mul(j, log(rate)), negative(rate), negative(log(factorial(j)))),
        lambda j, rate: over(mul(exp(negative(rate)), raised(rate, j)), factorial(j)),
    ),
}


def _needing(a: Arguments, name: str, value: Node, relation: str, gap: Node, what: str) -> Node:
    """The parameter, where the gap stands in the relation to zero. If that is a constant and does not, it is a mistake."""
    why = f"{a.word} needs {what}"
    if not gap.free and not tree.is_general([gap]):
        try:
            found = balls.Enclosure(ExactRoute()(gap).flat)({})
        except NoClosedForm:
            found = []
        held = [balls.satisfies(own, relation) for own in found]
        if False in held:
            raise a.syntax(name).error(why, OutOfRange)
        if held and all(held):
            return value
    return provided(value, relation, gap, why=f"{why}.")


def _positive(a: Arguments, name: str, what: str) -> Node:
    return _needing(a, name, value := a.scalar(name), ">", value, f"a positive {what}")


def normal(a: Arguments) -> list[Node]:
    mean, variance = a.value("mean").as_row(False), as_matrix(a.value("variance"))
    if mean is ZERO and len(variance.shape) == 2:
        mean = make(ZEROS, None, shape=variance.shape[:1])
    if len(mean.shape) > 1 or variance.shape not in ((), mean.shape * 2):
        advice = ": write diag(v) for a variance in each entry" * (len(variance.shape) == 1)
        found = f"{mean.describe()} and {variance.describe()}"
        raise InputError(f"Normal takes two scalars, or a vector and a matrix or a scalar, not {found}{advice}")
    if not variance.shape:
        return [mean, _needing(a, "variance", variance, ">=", variance, "a variance that is not negative")]
    if variance.op is DIAG:
        sizes = variance.args[0]
    elif is_fixed(mean.shape) and mean.shape[0] > _LARGEST_EXPANDED:
        sizes = make(EIGENVALUES, None, [add(variance, make(TRANSPOSE, None, [variance], variance.shape))], mean.shape)
    else:
        sizes = make(DEFINITE, None, [variance], mean.shape)
    return [mean, _needing(a, "variance", variance, ">=", sizes, "a covariance with no negative eigenvalue")]


def uniform(a: Arguments) -> list[Node]:
    start, end = a.scalar("a"), a.scalar("b")
    return [start, _needing(a, "b", end, ">", minus(end, start), "a < b")]


def laplace(a: Arguments) -> list[Node]:
    return [a.scalar("mean"), _positive(a, "scale", "scale")]


def _rate(a: Arguments, example: str) -> Node:
    """Books differ, so the keyword is required."""
    if len(named := [name for name in ("rate", "scale") if name in a]) != 1 or not a.is_keyword(named[0]):
        raise InputError(f"say which parameter is meant, as in {a.word}({example}rate=b) or {a.word}({example}scale=b)")
    value = _positive(a, named[0], named[0])
    return value if named == ["rate"] else tree.power(value, -1)


def gamma(a: Arguments) -> list[Node]:
    return [_positive(a, "a", "shape"), _rate(a, "a, ")]


def exponential(a: Arguments) -> list[Node]:
    return [ONE, _rate(a, "")]


def beta(a: Arguments) -> list[Node]:
    return [_positive(a, name, name) for name in "ab"]


def dirichlet(a: Arguments) -> list[Node]:
    if (weights := a.vector("a")).shape == (1,):
        raise a.syntax("a").error("Dirichlet needs two entries or more", OutOfRange)
    return [_needing(a, "a", weights, ">", weights, "positive entries")]


def _probability(a: Arguments) -> Node:
    p = a.scalar("p")
    return _needing(a, "p", p, ">=", tree.array([p, minus(ONE, p)]), "0 <= p <= 1")


def bernoulli(a: Arguments) -> list[Node]:
    return [ONE, _probability(a)]


def trials(a: Arguments) -> list[Node]:
    if (n := a.scalar("n")).free and tree.is_whole(n):
        raise a.error("n", "the number of trials cannot be drawn, or be the index of a sum with a symbolic end")
    if not tree.is_whole(n):
        raise a.error("n", 'Binomial needs a whole number of trials: declare a symbol in it as "positive integer"')
    return [n, _needing(a, "n", _probability(a), ">=", n, "a number of trials that is not negative")]


def categorical(a: Arguments) -> list[Node]:
    if (p := a.vector("p")).op is SOFTMAX:
        return [p]
    whole = _needing(a, "p", p, "==", _less_one(total(p)), "probabilities that add up to 1")
    return [_needing(a, "p", whole, ">=", p, "probabilities that are not negative")]


def poisson(a: Arguments) -> list[Node]:
    return [_positive(a, "rate", "rate")]
