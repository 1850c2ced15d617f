"""Distributions, expectations and divergences."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...model import tree
from ...model.errors import InputError
from ...model.suite import FUNCTION, NETWORK
from ...model.syntax import Syntax
from ...model.tree import NUMBER, Node, make, minus
from ..arguments import Arguments, Bound
from ..calculus import integral, partials_of
from ..functions import piecewise
from ..guards import provided
from ..objects import METRIC
from ..topic import Example, Topic, Word
from . import expectations, families, laws
from .convergence import integrable, is_nonnegative, majorant
from .expectations import average
from .laws import DENSITY, MIXTURE, Law
from .shorthand import ABOVE, BELOW, ONE, ZERO, Taken, fresh, product

Body = Callable[[Bound], Node]
_MOST_COMPONENTS = 1000


def _distribution(a: Arguments, which: str | Syntax, bound: Bound = frozenset()) -> Node:
    if (found := a.node(which, bound)).kind != "distribution":
        raise a.error(which, f"{a.word} needs a distribution here, such as Normal(0, 1), not {found.describe()}")
    return found


def _draws(a: Arguments, count: int = 1) -> list[Syntax]:
    """The arguments after the first `count`."""
    draws = a.with_rest("e", "draw")[count:]
    if odd := next((own for own in draws if own.kind != "draw"), None):
        raise odd.error(f"{a.word} needs a draw here, as in x ~ Normal(0, 1)")
    return draws


def _with(bound: Bound, name: str, value: Node) -> Bound:
    return frozenset({**dict(bound), name: value}.items())


def _mean(a: Arguments, body: Body, draws: Sequence[Syntax]) -> Node:
    """Over all the draws together."""
    sources: list[Node] = []
    values: list[Node] = []

    def iterated(of: Callable[[Node, Taken], Node], rest: Sequence[Syntax], bound: Bound, taken: Taken) -> Node:
        if not rest:
            values.append(_without_networks(body(bound), bound))
            return of(values[-1], frozenset().union(*(own.free for _, own in bound)))
        sources.append(source := _distribution(a, rest[0].parts[0], bound))
        return average(
            source, rest[0].text, lambda x, more: iterated(of, rest[1:], _with(bound, rest[0].text, x), more), taken
        )

    found = iterated(lambda value, _: value, draws, frozenset(), a.taken)
    is_single = len(draws) == 1 and not expectations.has_several_draws(sources[0])
    if is_single or all(map(is_nonnegative, values)) or not any(map(expectations.may_diverge, tree.walk([found]))):
        return found
    bounds: list[Node] = []

    def bounded(value: Node, drawn: Taken) -> Node:
        bounds.append(majorant(value, drawn))
        return bounds[-1]

    of_bounds = iterated(bounded, draws, frozenset(), a.taken)
    return found if {*bounds} == {ONE} else integrable(found, of_bounds)


def _without_networks(body: Node, bound: Bound) -> Node:
    """A network mentions its inputs without their names, so a draw would not reach them."""
    inputs = {own.name for node in tree.walk([body]) if node.op is NETWORK for own in node.free & body.free}
    if name := min(inputs & dict(bound).keys(), default=None):
        raise InputError(f"{name} is an input of a network: draw another name, and write at(..., {name}=that name)")
    return body


def expectation(a: Arguments) -> Node:
    return _mean(a, lambda bound: a.value("e", bound), _draws(a))


def probability(a: Arguments) -> Node:
    return _mean(a, lambda bound: piecewise(a.relations("e", bound), ONE, ZERO), _draws(a))


def covariance(a: Arguments) -> Node:
    draws = _draws(a, 1 if a.word == "Var" or a.syntax("draw").kind == "draw" else 2)
    if not draws:
        raise InputError("Cov needs a draw, as in Cov(x, x^2, x ~ Normal(0, 1))")
    second = "e" if draws[0] is a.syntax("draw") else "draw"
    means = [_mean(a, lambda bound, name=name: a.value(name, bound), draws) for name in ("e", second)]  # type: ignore[misc]
    return minus(_mean(a, lambda bound: product(a.value("e", bound), a.value(second, bound)), draws), product(*means))


def law(a: Arguments) -> Node:
    def of(draws: Sequence[Syntax], bound: Bound, taken: Taken) -> Node:
        if not draws:
            return laws.point(_without_networks(a.value("e", bound), bound))
        first, *rest = draws
        source = _distribution(a, first.parts[0], bound)
        own, taken = Law.of(source), taken | source.free
        last = expectations.support(own)[1]
        if expectations.is_discrete(own) and tree.is_a(last, NUMBER) and last.data < _MOST_COMPONENTS:
            if not rest and a.syntax("e").kind == "name" and a.syntax("e").text == first.text:
                return source
            parts = [of(rest, _with(bound, first.text, tree.number(k)), taken) for k in range(int(last.data) + 1)]
            return make(MIXTURE, None, [source, *parts], parts[0].shape, kind="distribution")
        discrete = expectations.is_discrete(own)
        x = tree.symbol(expectations.index(first.text, taken)) if discrete else fresh(first.text, source.shape, taken)
        return laws.compound(of(rest, _with(bound, first.text, x), taken | x.free), x, source)

    return of(_draws(a), frozenset(), a.taken)


def density(a: Arguments) -> Node:
    """The division by its integral changes no density, and makes one of an unspecified function."""
    if (name := a.syntax("x")).kind != "name" or ("a" in a) != ("b" in a):
        raise InputError("a density is written Density(e, x) on the line, or Density(e, x, a, b) on an interval")
    x = fresh(name.text, (), a.taken)
    if (value := a.value("e", frozenset({(name.text, x)}))).shape:
        raise a.error("e", f"a density is a scalar, not {value.describe()}")
    ends = (a.end("a"), a.end("b")) if "a" in a else (BELOW, ABOVE)
    if tree.infinite(ends[0]) > 0 or tree.infinite(ends[1]) < 0:
        raise a.error("a", "the support runs from a up to b")
    value = provided(value, ">=", value, why="A density is not negative.")
    mass = integral(value, x.data_of(tree.SYMBOL), *ends)
    excess = ZERO if any(node.op is FUNCTION for node in tree.walk([value])) else minus(mass, ONE)
    mass = provided(mass, ">", mass)
    return make(DENSITY, None, [value, excess, mass, *ends], binders=[(*x.free,)], kind="distribution")


def _at_a_point(of: Callable[[Node, Node, Taken], Node], scalar: bool) -> Callable[[Arguments], Node]:
    def rule(a: Arguments) -> Node:
        distribution, x = _distribution(a, "P"), a.value("x").as_row(False)
        if x.shape != distribution.shape or (scalar and x.shape):
            wanted = (
                "a distribution on the line and a scalar" if scalar else f"a point of shape {list(distribution.shape)}"
            )
            raise a.error("x", f"{a.word} needs {wanted}, not {distribution.describe()} and {x.describe()}")
        return of(distribution, x, a.taken)

    return rule


def fisher(a: Arguments) -> Node:
    distribution, coords = _distribution(a, "P"), a.symbols("parameters")
    if any(end.free & {*coords} for end in expectations.support(Law.of(distribution))):
        raise a.error("P", "the Fisher metric needs a support that does not move with the parameters")
    expectations.has_atoms(distribution)

    def information(x: Node, more: Taken) -> Node:
        score = partials_of(expectations.log_density(distribution, x, more), tree.vector(coords))
        return product(score, score)

    g = average(distribution, "x", information, a.taken | {*coords})
    return make(METRIC, None, [g], g.shape, kind="metric", coords=coords)


def _family(name: str, parameters: Callable[[Arguments], list[Node]]) -> Callable[[Arguments], Node]:
    return lambda a: laws.named(name, parameters(a))


DISTRIBUTIONS = Topic("Distributions", __name__, [
    Word("Normal(mean, variance)", _family("Normal", families.normal), "The Gaussian. The second argument is the variance, not its root. A vector takes a covariance matrix, or one variance for all entries",
         Example("E(u^2, u ~ Normal(x, p))", "x^2 + p", "x^2 + p^2"), r"\mathcal{N}\left(\mathrm{mean}\ #1,\ \mathrm{variance}\ #2\right)"),
    Word("Uniform(a, b)", _family("Uniform", families.uniform), "Uniform on (a, b)", Example("Var(u, u ~ Uniform(x, x + p))", "p^2/12", "p^2/3")),
    Word("Laplace(mean, scale)", _family("Laplace", families.laplace), "With the density exp(−|x − mean|/scale)/(2·scale)", Example("Var(u, u ~ Laplace(x, p))", "2*p^2", "p^2")),
    Word("Exponential(rate=, scale=)", _family("Gamma", families.exponential), "With the mean 1/rate, or scale. One keyword is required", Example("E(u, u ~ Exponential(rate=p))", "1/p", "p")),
    Word("Gamma(a, rate=, scale=)", _family("Gamma", families.gamma), "With the shape a, and the mean a/rate or a·scale. One keyword is required", Example("E(u, u ~ Gamma(1 + p, scale=q))", "q + p*q", "(1 + p)/q")),
    Word("Beta(a, b)", _family("Beta", families.beta), "With a density proportional to xᵃ⁻¹(1 − x)ᵇ⁻¹", Example("E(u, u ~ Beta(1 + p, 2))", "(1 + p)/(3 + p)", "2/(3 + p)")),
    Word("Dirichlet(a)", _family("Dirichlet", families.dirichlet), "On the simplex, with a density in all entries but the last", Example("E(u[0], u ~ Dirichlet([1 + p, 2]))", "(1 + p)/(3 + p)", "1/2")),
    Word("Bernoulli(p)", _family("Binomial", families.bernoulli), "1 with the probability p, and otherwise 0", Example("Var(k, k ~ Bernoulli(w))", "w*(1 - w)", "w")),
    Word("Binomial(n, p)", _family("Binomial", families.trials), "The number of successes in n trials", Example("E(k^2, k ~ Binomial(3, w))", "3*w + 6*w^2", "9*w^2")),
    Word("Categorical(p)", _family("Categorical", families.categorical), "k with the probability p[k], counting from 0", Example("E([x, y][k], k ~ Categorical([w, 1 - w]))", "w*x + (1 - w)*y", "w*y + (1 - w)*x")),
    Word("Poisson(rate)", _family("Poisson", families.poisson), "With the mass exp(−rate)·rateᵏ/k!", Example("E(k^2, k ~ Poisson(w))", "w + w^2", "w^2")),
    Word("Density(e, x, a=, b=)", density, "With the density e in x, on the line or from a to b. It must integrate to 1", Example("E(x*u, u ~ Density(2*r, r, 0, 1))", "2*x/3", "x/2")),
])  # fmt: skip
TOPIC = Topic("Probability", __name__, [
    Word("E(e, draw, *more)", expectation, "The expectation over draws such as x ~ P, where it converges absolutely. A later draw may use an earlier one",
         Example("E(u*v, u ~ Normal(x, 1), v ~ Normal(u, p))", "x^2 + 1", "x^2"), aliases=("expectation",)),
    Word("Var(e, draw, *more)", covariance, "The variance, or of a vector its covariance matrix", Example("Var(x*u + y, u ~ Normal(0, p))", "p*x^2", "p*x")),
    Word("Cov(e, draw, *more)", covariance, "Cov(u, v, draws) is E(u·vᵀ) − E(u)·E(v)ᵀ, and Cov(u, draws) is Var", Example("Cov(u, u^2, u ~ Normal(x, p))", "2*x*p", "0")),
    Word("Pr(e, draw, *more)", probability, "The probability of a condition such as 0 < x <= 1", Example("Pr(u > p, u ~ Exponential(rate=q))", "exp(-p*q)", "1 - exp(-p*q)")),
    Word("law(e, draw, *more)", law, "The distribution of e. Two distributions may be compared with ==",
         Example("law(y + q*u, u ~ Normal(x, p))", "Normal(y + q*x, q^2*p)", "Normal(y + q*x, q*p)")),
    Word("pdf(P, x)", _at_a_point(expectations.pdf, scalar=False), "The density, or the mass of a discrete distribution. A density has no value at an end of its support",
         Example("pdf(Normal(0, p^2), x)", "exp(-x^2/(2*p^2))/(p*sqrt(2*pi))", "exp(-x^2/(2*p))/sqrt(2*pi*p)"), aliases=("pmf",)),
    Word("cdf(P, x)", _at_a_point(expectations.cdf, scalar=True), "The probability of x or less", Example("cdf(Normal(0, 1), x)", "(1 + erf(x/sqrt(2)))/2", "(1 + erf(x))/2")),
    Word("entropy(P)", lambda a: expectations.entropy(_distribution(a, "P"), a.taken), "E(−log pdf), in nats", Example("entropy(Normal(x, p))", "log(2*pi*e*p)/2", "log(2*pi*p)/2")),
    Word("KL(P, Q)", lambda a: expectations.divergence(_distribution(a, "P"), _distribution(a, "Q"), a.taken), "The mean under P of log(pdf(P)/pdf(Q)), where it is finite",
         Example("KL(Normal(x, p), Normal(0, 1))", "(p + x^2 - 1 - log(p))/2", "(p + x^2 - log(p))/2"), r"\mathrm{KL}\left(#1 \,\middle\|\, #2\right)"),
    Word("fisher(P, parameters)", fisher, "The metric E(∇log pdf·∇log pdfᵀ) in a list of parameters", Example("fisher(Normal(x, p^2), [x, p])", "diag(1, 2)/p^2", "diag(1, 1)/p^2")),
])  # fmt: skip
