"""The mean of an expression under a distribution, as integrals and sums, and what is made of such means."""

from __future__ import annotations

import functools
from collections.abc import Callable

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Origin, Variable
from ...model.suite import Relation
from ...model.tree import NUMBER, SYMBOL, Node, add, is_a, minus, mul, negative
from ..arrays import SOFTMAX
from ..calculus import INTEGRATE, derivative, integral
from ..functions import STEP, piecewise
from ..guards import provided
from ..scalars import ABS
from ..sums import summed, total
from .dirichlet import dirichlet_mean
from .families import FAMILIES
from .gaussians import GAUSSIAN_MEAN, gaussian_mean, polynomial_degree
from .generic import weighted_mean
from .laws import ANY, COMPOUND, DENSITY, MIXTURE, POINT, Law, named
from .outcomes import may_not_exist, outcome
from .shorthand import ABOVE, BELOW, ONE, ZERO, Taken, exp, fresh, log, over, values_for

Read = Callable[[Node, Taken], Node]
"""An expression, with this value for the variable that is drawn."""
_INFINITE = "The divergence is infinite there: the first distribution has mass where the second has none."


def average(distribution: Node, name: str, read: Read, taken: Taken) -> Node:
    """The expectation of what `read` gives. It exists where it converges absolutely."""
    law, taken = Law.of(distribution), taken | distribution.free
    op, parameters = law.node.op, law.parameters
    if op in (COMPOUND, MIXTURE):
        return _over_parts(law, lambda own, more: average(own, name, read, more), taken)
    if is_discrete(law):
        return _over_outcomes(distribution, index(name, taken), read, taken)
    x = fresh(name, distribution.shape, taken)
    body = read(x, taken := taken | x.free)
    if op is POINT:
        found = tree.at(body, values_for(x, parameters[0]))
        return found if x.free <= body.free else provided(found, "==", mul(ZERO, parameters[0]))  # the point must exist
    if op is ANY:
        return weighted_mean(law.node.data_of(ANY), body, x, *parameters)
    if law.family == "Normal":
        return gaussian_mean(body, x, *parameters)
    if law.family == "Dirichlet":
        return dirichlet_mean(body, x, *parameters)
    return integral(mul(density(distribution, x, taken), body), x.data_of(SYMBOL), *support(law), absolute=True)


def _over_outcomes(distribution: Node, j: Variable, read: Read, taken: Taken) -> Node:
    """All outcomes of a binomial law are possible, unless one is certain."""
    law, value = Law.of(distribution), functools.cache(lambda k: read(k, taken | {j}))
    term = outcome if law.family == "Categorical" and law.parameters[0].op is not SOFTMAX else mul
    found = summed(lambda k: term(density(distribution, k, taken), value(k)), j, *support(law), True)
    if law.family != "Binomial":
        return found
    n, p = law.parameters
    values = [value(tree.number(k)) for k in range(int(n.data) + 1)] if is_a(n, NUMBER) else [value(tree.symbol(j))]
    if not any(map(may_not_exist, values)):
        return found
    certain = piecewise([Relation(p, ">", ZERO)], value(n), value(ZERO))
    return piecewise([Relation(mul(p, minus(ONE, p)), ">", ZERO)], found, certain)


def has_several_draws(distribution: Node) -> bool:
    law = Law.of(distribution)
    return law.node.op in (COMPOUND, MIXTURE) or law.family == "Dirichlet"


def may_diverge(node: Node) -> bool:
    """Whether it is a mean whose convergence is in question."""
    if node.op is GAUSSIAN_MEAN:
        return polynomial_degree(node) is None
    return node.op is INTEGRATE or any(map(tree.infinite, node.args))


def index(name: str, taken: Taken) -> Variable:
    return Variable(name, (max([0, *(1 + own.entry[0] for own in taken if own.origin is Origin.INDEX)]),), Origin.INDEX)


def is_discrete(law: Law) -> bool:
    return bool(law.family and FAMILIES[law.family].mass)


def support(law: Law) -> tuple[Node, Node]:
    if law.family:
        return FAMILIES[law.family].support(*law.parameters)
    return (law.parameters[2], law.parameters[3]) if law.node.op is DENSITY else (BELOW, ABOVE)


def density(distribution: Node, x: Node, taken: Taken) -> Node:
    """The density or the mass at a point of the support."""
    law = Law.of(distribution)
    if law.family:
        mass = FAMILIES[law.family].mass
        return mass(x, *law.parameters) if mass else exp(log_density(distribution, x, taken))
    return over(law.given(x), law.parameters[1]) if law.node.op is DENSITY else pdf(distribution, x, taken)


def log_density(distribution: Node, x: Node, taken: Taken) -> Node:
    law = Law.of(distribution)
    return FAMILIES[law.family].log_density(x, *law.parameters) if law.family else log(density(distribution, x, taken))


def _over_parts(law: Law, of: Callable[[Node, Taken], Node], taken: Taken) -> Node:
    """The mean, over the first draw of a compound or a mixture, of something of the distribution that follows."""
    first, *parts = law.parameters

    def read(u: Node, more: Taken) -> Node:
        return of(parts[int(u.data_of(NUMBER))] if law.node.op is MIXTURE else law.given(u), more)

    return average(first, "u", read, taken)


def last_draws(distribution: Node) -> list[Node]:
    """The distributions that a compound or a mixture ends with."""
    node = Law.of(distribution).node
    parts = node.args[:1] if node.op is COMPOUND else node.args[1:] if node.op is MIXTURE else ()
    return [own for part in parts for own in last_draws(part)] or [node]


def _first_draws(distribution: Node) -> list[Node]:
    """All its other distributions."""
    node = Law.of(distribution).node
    if node.op not in (COMPOUND, MIXTURE):
        return []
    first, *parts = node.args[:: -1 if node.op is COMPOUND else 1]
    return [*last_draws(first), *(own for part in (first, *parts) for own in _first_draws(part))]


def has_atoms(distribution: Node) -> bool:
    """Whether it has a mass in place of a density. It must visibly have one or the other."""
    ends = last_draws(distribution)
    kinds = {is_discrete(Law.of(own)) for own in ends}
    if len(kinds) > 1 or any(own.op in (POINT, ANY) for own in ends):
        raise InputError(
            "this needs a density, as of a named family, a Density, or a law that ends with a draw from one"
        )
    return kinds.pop()


def pdf(distribution: Node, x: Node, taken: Taken) -> Node:
    """At any point. Books differ on the value at an end of the support, so a density has none there."""
    law, taken = Law.of(distribution), taken | distribution.free | x.free
    if all(own.op is POINT for own in last_draws(distribution)) and not x.shape:
        kinds = {is_discrete(Law.of(own)) for own in _first_draws(distribution)}
        if kinds == {True}:
            return average(distribution, "u", lambda u, _: piecewise([Relation(u, "==", x)], ONE, ZERO), taken)
        if kinds != {False} or any(own.op in (ABS, STEP, ANY) for own in tree.walk([distribution])):
            raise InputError("this distribution may have both atoms and a density: use cdf or Pr")
        y = fresh("y", (), taken)
        return tree.at(derivative(cdf(distribution, y, taken), y.data_of(SYMBOL)), values_for(y, x))
    if (discrete := has_atoms(distribution)) and not tree.is_whole(x):
        raise InputError('a discrete distribution has its mass at whole numbers: declare the symbol as "integer"')
    if law.node.op in (COMPOUND, MIXTURE):
        return _over_parts(law, lambda own, more: pdf(own, x, more), taken)
    if law.family == "Dirichlet":
        return provided(density(distribution, x, taken), "==", add(total(x), negative(ONE)))
    gaps = _margins(support(law), x)
    if discrete and all(is_a(gap, NUMBER) for gap in gaps):
        return density(distribution, x, taken) if all(gap.data_of(NUMBER) >= 0 for gap in gaps) else ZERO
    found = density(distribution, x, taken)
    found = piecewise([Relation(gap, ">=" if discrete else ">", ZERO) for gap in gaps], found, ZERO) if gaps else found
    return provided(found, "!=", *gaps) if gaps and not discrete else found


def _margins(ends: tuple[Node, Node], x: Node) -> list[Node]:
    """By how much a point lies inside each finite end."""
    return [minus(*pair) for pair in ((x, ends[0]), (ends[1], x)) if not any(map(tree.infinite, pair))]


def cdf(distribution: Node, x: Node, taken: Taken) -> Node:
    law, taken = Law.of(distribution), taken | distribution.free | x.free
    if law.node.op in (COMPOUND, MIXTURE):
        return _over_parts(law, lambda own, more: cdf(own, x, more), taken)
    if is_discrete(law) or law.node.op in (POINT, ANY):
        return average(distribution, "u", lambda u, _: piecewise([Relation(u, "<=", x)], ONE, ZERO), taken)
    (start, end), u = support(law), fresh("u", (), taken)
    found = integral(density(distribution, u, taken | u.free), u.data_of(SYMBOL), start, x)
    if law.family == "Normal":
        mean, variance = law.parameters
        return piecewise([Relation(variance, ">", ZERO)], found, piecewise([Relation(x, ">=", mean)], ONE, ZERO))
    found = found if tree.infinite(end) else piecewise([Relation(x, "<", end)], found, ONE)
    return found if tree.infinite(start) else piecewise([Relation(x, ">", start)], found, ZERO)


def entropy(distribution: Node, taken: Taken) -> Node:
    has_atoms(distribution)
    return negative(average(distribution, "x", lambda x, more: log_density(distribution, x, more), taken))


def divergence(first: Node, second: Node, taken: Taken) -> Node:
    if first.shape != second.shape:
        raise InputError(f"KL cannot compare {first.describe()} with {second.describe()}: the shapes differ")
    if has_atoms(first) != has_atoms(second):
        raise InputError("KL needs two discrete distributions, or two with densities: this divergence is infinite")
    law, other = Law.of(first), Law.of(second)
    inner, outer = support(law), support(other)
    # The ends of these may lie beyond their mass.
    is_loose = law.node.op in (COMPOUND, MIXTURE) or (law.family == "Categorical" and inner != outer)
    if not is_loose and any(tree.infinite(a) and not tree.infinite(b) for a, b in zip(inner, outer, strict=True)):
        return provided(ZERO, ">", ZERO, why=_INFINITE)
    pairs = () if is_loose else ((inner[0], outer[0]), (outer[1], inner[1]))
    gaps = [minus(a, b) for a, b in pairs if a is not b and not tree.infinite(a) and not tree.infinite(b)]
    gaps = [mul(gap, law.parameters[1]) for gap in gaps] if law.family == "Binomial" else gaps

    if law.family == other.family == "Categorical" and law.parameters[0].op is not SOFTMAX:
        # The second one's conditions then stand once, and not in each outcome.
        first = named("Categorical", [provided(law.parameters[0], ">=", other.parameters[0])])

    def read(x: Node, more: Taken) -> Node:
        is_inside = not is_loose and (other.family != "Categorical" or inner == outer)
        return minus(
            log_density(first, x, more), log_density(second, x, more) if is_inside else log(pdf(second, x, more))
        )

    found = average(first, "x", read, taken | second.free)
    return provided(found, ">=", *gaps, why=_INFINITE) if gaps else found
