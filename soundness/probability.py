"""Claims on integrals, distributions, limits and series, and claims on ones that diverge. Nothing here uses Egregium.

A closed form is either built from its antiderivative or series, or confirmed at one point by SciPy's definitions.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sympy
from scipy import stats
from sympy import asin, atan, cos, digamma, erf, exp, log, loggamma, oo, pi, rf, sin, sqrt, tanh

from . import errors
from .claims import Part, Truth, evaluated, inner_point, small, smooth, text

x, y, z, h, s = sympy.symbols("x y z h s", real=True)
a, b, t, q = sympy.symbols("a b t q", positive=True)
_RANGES = {"y": "real", "z": "real", "a": "positive", "b": "positive", "t": "positive", "q": "(0, 1)"}
KINDS = ("sign", "factor", "dropped", "1e-25")


class Drawn(NamedTuple):
    """The right side stands in a `frame`. If that is a distribution, it is a parameter that must stay positive."""

    truth: Truth
    frame: str = "{}"
    kinds: Sequence[str] = KINDS

    def files(self, rng: random.Random) -> tuple[str, tuple[str, str]]:
        """The kind of error, and the claim files without and with it."""
        planted = None
        while not planted:
            kind = rng.choice(self.kinds)
            planted = errors.KINDS[kind](rng, self.truth, True)
        true, false = (self.truth.file(planted[0], self.frame.format(own)) for own in (self.truth.right, planted[1]))
        return kind, (true, false)


def _written(pattern: str, *values: Any) -> str:
    return pattern.format(*(f"({text(value)})" for value in values)).replace("polygamma(0, ", "digamma(")


def _truth(
    rng: random.Random, left: str, terms: Sequence[Any], reference: Callable[[Any], float] | None = None
) -> Truth:
    """`reference` computes the left side, given a function that evaluates at the claim's point."""
    point = inner_point(rng, _RANGES) | {"h": sympy.Rational(1, 2)}
    found = [Part(_written("{}", term), evaluated(term, point)) for term in terms]
    if reference:
        wanted = reference(lambda value: float(evaluated(value, point)))
        assert np.isclose(sum(part.value for part in found), wanted, rtol=1e-5, atol=1e-7), (left, terms)
    return Truth(left, found, _RANGES, point)


def _positive(rng: random.Random, base: Any) -> Any:
    return rng.choice([base, base * abs(small(rng)), base + abs(small(rng)), base**2])


def improper(rng: random.Random) -> Drawn:
    """The slopes of two functions whose limits at the ends are known."""
    r, k = _positive(rng, a), rng.choice((1, 2, 3))
    start, end, table = rng.choice([
        (0, oo, [((1 + x**k) * exp(-r * x), -1), (atan(r * x), pi / 2), ((r + x) ** -k, -(r**-k)), (erf(r * x), 1),
                 (exp(-r * x) * cos(k * x), -1), (erf(sqrt(r * x)), 1), (log((x + r) / (x + k)), -log(r / k))]),
        (-oo, oo, [(tanh(r * x + y), 2), (atan((x - y) / r), pi), (erf(r * x - y), 2), (x / sqrt(r + x**2), 2)]),
        (0, 1, [(x**r * (1 + log(x)), 1), (sqrt(x) * (r + x), r + 1), (asin(x), pi / 2), (x * (log(x) ** k + r), r)]),
    ])  # fmt: skip
    chosen = list(zip((small(rng), b), rng.sample(table, 2), strict=True))
    integrand = sum(weight * primitive.diff(x) for weight, (primitive, _) in chosen)
    left = f"integrate({text(integrand)}, x, {start}, {end})"
    return Drawn(_truth(rng, left, [weight * rise for weight, (_, rise) in chosen]))


class _Law(NamedTuple):
    text: str
    scipy: Callable[[Any], Any]
    moment: Callable[[int], Any]
    entropy: Sequence[Any] = ()


def _about(centre: Any, even: Callable[[int], Any]) -> Callable[[int], Any]:
    """The moments of a symmetric distribution, from its central ones."""
    return lambda k: sum(sympy.binomial(k, j) * centre ** (k - j) * even(j) for j in range(0, k + 1, 2))


def _counting(falling: Callable[[int], Any]) -> Callable[[int], Any]:
    """The moments from the factorial ones."""
    return lambda k: sum(sympy.functions.combinatorial.numbers.stirling(k, j) * falling(j) for j in range(k + 1))


def _laws(rng: random.Random) -> list[_Law]:
    m, u, v, n = small(rng) * y, _positive(rng, a) + 1, _positive(rng, b) + 1, rng.choice((2, 3, 5))
    return [
        _Law(_written("Normal({}, {})", m, u), lambda at: stats.norm(at(m), at(sqrt(u))),
             _about(m, lambda j: sympy.factorial2(j - 1) * u ** (j // 2)), [log(2 * pi * u) / 2, sympy.S.Half]),
        _Law(_written("Uniform({}, {})", m - u, m + u), lambda at: stats.uniform(at(m - u), at(2 * u)),
             _about(m, lambda j: u**j / (j + 1)), [log(2), log(u)]),
        _Law(_written("Laplace({}, {})", m, u), lambda at: stats.laplace(at(m), at(u)),
             _about(m, lambda j: sympy.factorial(j) * u**j), [1, log(2 * u)]),
        _Law(_written("Exponential(rate={})", u), lambda at: stats.expon(0, 1 / at(u)),
             lambda k: sympy.factorial(k) / u**k, [1, -log(u)]),
        _Law(_written("Gamma({}, scale={})", u, v), lambda at: stats.gamma(at(u), 0, at(v)),
             lambda k: rf(u, k) * v**k, [u, log(v), loggamma(u), (1 - u) * digamma(u)]),
        _Law(_written("Beta({}, {})", u, v), lambda at: stats.beta(at(u), at(v)), lambda k: rf(u, k) / rf(u + v, k),
             [loggamma(u) + loggamma(v) - loggamma(u + v), (1 - u) * digamma(u), (1 - v) * digamma(v),
              (u + v - 2) * digamma(u + v)]),
        _Law("Bernoulli(q)", lambda at: stats.bernoulli(at(q)), lambda _: q, [-q * log(q), (q - 1) * log(1 - q)]),
        _Law("Categorical([q/2, 1 - q, q/2])", lambda at: stats.rv_discrete(values=(range(3), [at(q / 2), at(1 - q), at(q / 2)])),
             lambda k: 1 - q + 2**k * q / 2, [-q * log(q / 2), (q - 1) * log(1 - q)]),
        _Law(f"Binomial({n}, q)", lambda at: stats.binom(n, at(q)), _counting(lambda j: sympy.ff(n, j) * q**j)),
        _Law(_written("Poisson({})", u), lambda at: stats.poisson(at(u)), _counting(lambda j: u**j)),
    ]  # fmt: skip


def named(rng: random.Random) -> Drawn:
    """A mean or a variance of a polynomial."""
    law, (j, k), weight = rng.choice(_laws(rng)), rng.sample(range(1, 5), 2), small(rng)
    if rng.random() < 0.15:
        weight = abs(weight)
        left = _written(f"E(x[0]^{j}*x[2], x ~ Dirichlet([a, {{}}, b]))", weight)
        return Drawn(_truth(rng, left, [rf(a, j) * b / rf(a + b + weight, j + 1)]))
    if rng.random() < 0.3:
        terms = [weight**2 * law.moment(2), -((weight * law.moment(1)) ** 2)]
        left = _written(f"Var({{}}*x + z, x ~ {law.text})", weight)
        return Drawn(_truth(rng, left, terms, lambda at: at(weight) ** 2 * law.scipy(at).var()))
    left, terms = f"E({text(weight * x**j + z * x**k)}, x ~ {law.text})", [weight * law.moment(j), z * law.moment(k)]
    return Drawn(
        _truth(rng, left, terms, lambda at: at(weight) * law.scipy(at).moment(j) + at(z) * law.scipy(at).moment(k))
    )


def information(rng: random.Random) -> Drawn:
    """An entropy, or a divergence from a Gaussian, which needs only that and two moments."""
    table = [law for law in _laws(rng) if law.entropy]
    if rng.random() < 0.4:
        law = rng.choice(table)
        return Drawn(_truth(rng, f"entropy({law.text})", law.entropy, lambda at: law.scipy(at).entropy()))
    law = rng.choice([law for law in table if not law.text.startswith(("Bernoulli", "Categorical"))])
    terms = [
        *(-own for own in law.entropy),
        log(2 * pi * t) / 2,
        (law.moment(2) - 2 * z * law.moment(1) + z**2) / (2 * t),
    ]

    def reference(at: Any) -> float:
        first, second = law.scipy(at), stats.norm(at(z), at(sqrt(t)))
        return -first.expect(second.logpdf) - first.entropy()

    return Drawn(_truth(rng, f"KL({law.text}, Normal(z, t))", terms, reference))


def gaussian(rng: random.Random) -> Drawn:
    """In every dimension. It is confirmed in the plane, by a Gauss–Hermite rule."""
    form, shift = rng.choice(("A", "A.T", "(A @ S)", "(A + A.T)", "inv(S)")), rng.choice(("u", "(A @ u)", "(m - u)"))
    body, terms = rng.choice([
        ("x.T @ {A} @ x", ["trace({A} @ S)", "m.T @ {A} @ m"]),
        ("(x - {u}).T @ {A} @ (x - {u})", ["trace({A} @ S)", "(m - {u}).T @ {A} @ (m - {u})"]),
        ("dot({u}, x)*dot(m, {A} @ x)", ["m.T @ {A} @ S @ {u}", "dot({u}, m)*dot(m, {A} @ m)"]),
        ("dot({u}, x)^3", ["dot({u}, m)^3", "3*dot({u}, m)*dot({u}, S @ {u})"]),
        ("exp(dot({u}, x))", ["exp(dot({u}, m) + dot({u}, S @ {u})/2)"]),
        ("((x - m).T @ {A} @ (x - m))^2", ["trace({A} @ S)^2", "trace({A} @ S @ {A} @ S)", "trace({A} @ S @ {A}.T @ S)"]),
    ])  # fmt: skip
    body, *terms = (own.format(A=form, u=shift) for own in (body, *terms))
    draw = np.random.default_rng(rng.randrange(2**32)).uniform
    root, m = np.eye(2) + draw(-0.3, 0.3, (2, 2)), draw(0.2, 0.6, 2)
    known = {"A": draw(0.2, 1, (2, 2)), "S": root @ root.T, "m": m, "u": -draw(0.2, 0.6, 2)}
    known |= {"trace": np.trace, "inv": np.linalg.inv, "dot": np.dot, "exp": np.exp}

    def value(written: str, **more: Any) -> float:
        return eval(written.replace("^", "**"), known | more)

    rule = list(zip(*np.polynomial.hermite_e.hermegauss(16), strict=True))
    mean = sum(v * w * value(body, x=m + root @ [i, j]) for (i, v), (j, w) in itertools.product(rule, rule))
    assert np.isclose(mean / (2 * np.pi), sum(map(value, terms))), body
    ranges = {"n": "positive integer", "m": "R^n", "u": "R^n", "A": "R^(n, n)", "S": "SPD(n)"}
    return Drawn(Truth(f"E({body}, x ~ Normal(m, S))", [Part(own, value(own)) for own in terms], ranges, {}))


def generic(rng: random.Random) -> Drawn:
    """Laws of any distribution. The parts have their values at one on three points, or for an inequality on one."""
    f, g, c, relation = smooth(rng, [x]), smooth(rng, [x]) + 1, small(rng), rng.choice(("==", "==", "==", ">="))
    points = [sympy.Rational(rng.randint(3, 19), 10) + k for k in range(3 if relation == "==" else 1)]

    def means(weight: Any, *bodies: Any) -> Part:
        values = [np.mean([evaluated(own, {"x": point}) for point in points]) for own in bodies]
        return Part(_written("{}" + "*E({}, x ~ P)" * len(bodies), weight, *bodies), float(weight) * np.prod(values))

    left, found = rng.choice({
        "==": [
            ("E({2}*{0} + {1}, x ~ P)", [means(c, f), means(1, g)]),
            ("Var({2}*{0} + 3, x ~ P)", [means(c**2, f**2), means(-(c**2), f, f)]),
            ("Cov({0}, {1}, x ~ P)", [means(1, f * g), means(-1, f, g)]),
            ("E(v^2, x ~ P, v ~ Normal({0}, {1}^2))", [means(1, f**2), means(1, g**2)]),
            ("E((x - v)^2*{2}, x ~ P, v ~ P)", [means(2 * c, x**2), means(-2 * c, x, x)]),
        ],
        ">=": [("E({0}^2, x ~ P)", [means(1, f, f)]), ("E(x^2, x ~ P)*E({0}^2, x ~ P)", [means(1, x * f, x * f)])],
    }[relation])  # fmt: skip
    truth = Truth(_written(left, f, g, c), found, {"P": "distribution"}, {}, relation=relation)
    return Drawn(truth)


def _parameter(rng: random.Random, left: str, frame: str, terms: Sequence[Any]) -> Drawn:
    return Drawn(_truth(rng, left, terms), frame, ("factor", "1e-25"))


def laws(rng: random.Random) -> Drawn:
    """Families that are closed under sums or scalings."""
    c, d, u, v = small(rng), small(rng), _positive(rng, a), _positive(rng, b)
    left, frame, centre, terms = rng.choice([
        ("law({0}*x + {1}*w, x ~ Normal(y, {2}), w ~ Normal(z, {3}))", "Normal", c * y + d * z, [c**2 * u, d**2 * v]),
        ("law(w, x ~ Normal(y, {2}), w ~ Normal({0}*x + z, {3}))", "Normal", c * y + z, [c**2 * u, v]),
        ("law(x + {1}*w, x ~ Normal(y, {2}), w ~ Normal(x, {3}))", "Normal", (1 + d) * y, [(1 + d) ** 2 * u, d**2 * v]),
        ("law(z + {3}*x, x ~ Uniform(-z/{3}, {2} - z/{3}))", "Uniform", 0, [u * v]),
        ("law({0}*x + z, x ~ Laplace(y, {2}))", "Laplace", c * y + z, [abs(c) * u]),
    ])  # fmt: skip
    return _parameter(rng, _written(left, c, d, u, v), f"{frame}({text(centre)}, {{}})", terms)


def transitions(rng: random.Random) -> Drawn:
    """The equation is derived from the factor by which the mean shrinks and from the variance, which grows from 0."""
    r = _positive(rng, a)
    factor = rng.choice([exp(-r * s), exp(-r * s**2), 1 / (1 + s), 1 / (1 + r * s) ** 2, sympy.S.One])
    variance = b * rng.choice([s, s**2, *[1 - factor**2] * (factor != 1)])
    rate = sympy.simplify(factor.diff(s) / factor)
    noise = sqrt(sympy.simplify(variance.diff(s) - 2 * rate * variance))
    left = _written("transition(sde(y, {}*(y - z), {}, time=s), 0, t)", rate, noise)
    return _parameter(rng, left, _written("Normal({}, {{}})", z + (y - z) * factor.subs(s, t)), [variance.subs(s, t)])


def limits(rng: random.Random) -> Drawn:
    r, c = _positive(rng, a), small(rng)
    end, table = rng.choice([
        ("oo", [((1 + r / x) ** x, exp(r)), (sqrt(x**2 + r * x) - x, r / 2), (x * sin(y / x), y), (atan(r * x + y), pi / 2),
                (log(1 + exp(r * x)) / x, r), (x * (log(x + r) - log(x)), r), ((r * x + sin(x)) / (x + 1), r)]),
        ("0, side='right'", [(x**r * log(x) + y, y), (x ** (r * x), 1), (sqrt(1 - cos(r * x)) / x, r / sqrt(2)),
                             (1 / (1 + exp(-r / x)), 1), (x * log(exp(r / x) + 1), r), ((r**x - 1) / x, log(r))]),
    ])  # fmt: skip
    (first, one), (second, other) = rng.sample(table, 2)
    return Drawn(_truth(rng, f"limit({text(c * first + b * second)}, x, {end})", [c * one, b * other]))


def series(rng: random.Random) -> Drawn:
    i, k, c, w = sympy.Symbol("i"), rng.choice((1, 2, 3)), small(rng), rng.choice([q, -q, q**2, q / 2])
    table = [
        (w**i, 1 / (1 - w)), (i * w**i, w / (1 - w) ** 2), (y**i / sympy.factorial(i), exp(y)),
        (1 / ((i + k) * (i + k + 1)), sympy.Rational(1, k)), (1 / ((i + a) * (i + a + 1)), 1 / a),
        (exp(-a * i), 1 / (1 - exp(-a))), (q ** (i + 1) / (i + 1), -log(1 - q)),
    ]  # fmt: skip
    (first, one), (second, other) = rng.sample(table, 2)
    return Drawn(_truth(rng, f"sum({text(c * first + b * second)}, i, 0, oo)", [c * one, b * other]))


def orders(rng: random.Random) -> Drawn:
    """Taylor's polynomial, from SymPy's derivatives."""
    f, k = smooth(rng, [x]).subs(x, y + h) + a * exp(small(rng) * h), rng.choice((2, 3, 4))
    truth = _truth(rng, text(f), [f.diff(h, j).subs(h, 0) * h**j / sympy.factorial(j) for j in range(k)])
    return Drawn(replace(truth, ranges={**_RANGES, "h": "real"}), f"{{}} + O(h^{k})")


FAMILIES: Mapping[str, Callable[[random.Random], Drawn]] = {
    "improper integrals": improper, "named families": named, "Gaussians": gaussian, "any distribution": generic,
    "KL and entropy": information, "laws": laws, "transitions": transitions, "limits": limits,
    "infinite sums": series, "orders": orders,
}  # fmt: skip


def divergent(rng: random.Random) -> tuple[str, str]:
    """Two claims on a quantity that exists nowhere: that it has its formal value, and that it has another."""
    r, k = _positive(rng, a), rng.choice((1, 2, 3))
    left, formal = rng.choice([
        ("integrate(x^(-1 - {0}), x, 0, 1)", -1 / r),
        ("integrate(x^({0} - 1), x, 1, oo)", -1 / r),
        ("integrate(x^(-1 - {0})*exp(-x), x, 0, oo)", sympy.gamma(-r)),
        ("integrate(x^(-2*{1}), x, -1, {0})", (r ** (1 - 2 * k) + 1) / (1 - 2 * k)),
        ("integrate(1/(x - q), x, 0, 1)", log(1 / q - 1)),
        ("integrate(x/({0} + x^2), x, -oo, oo)", 0),
        ("integrate(sin({0}*x), x, 0, oo)", 1 / r),
        ("E(x + y, x ~ Density({0}/(pi*({0}^2 + x^2)), x))", y),
        ("E(x^(1 - 2*{1}), x ~ Normal(0, {0}))", 0),
        ("E(exp(({0} + 1)*x), x ~ Exponential(rate=1))", -1 / r),
        ("E(1/x, x ~ Gamma(q, rate={0}))", r / (q - 1)),
        ("E(w/x, x ~ Normal(0, {0}), w ~ Normal(0, {1}))", 0),
        ("E(w, x ~ Exponential(rate={0}), w ~ Normal(y, 1/x^2))", y),
        ("KL(Normal(y, 1), Exponential(rate={0}))", r * y - log(r) - log(2 * pi) / 2 - sympy.S.Half),
        ("sum((1 + {0})^i, i, 0, oo)", -1 / r),
        ("sum((-1)^i*{0}, i, 0, oo)", r / 2),
        ("sum(1/(i + {0}), i, 0, oo) - sum(1/(i + {0} + 1), i, 0, oo)", 1 / r),
        ("limit(sin({0}*x), x, oo)", 0),
        ("limit({0}*abs(x)/x, x, 0)", r),
    ])  # fmt: skip
    truth = Truth(_written(left, r, k), [], _RANGES, {})
    return truth.file("==", text(formal)), truth.file("==", text(formal + small(rng)))
