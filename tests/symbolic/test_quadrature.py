"""Enclosures of integrals and sums hold their known values, and are finite only where they converge."""

from fractions import Fraction as F

import numpy as np
import pytest
from egregium.symbolic.core import balls
from egregium.symbolic.core.derivatives import diff
from egregium.symbolic.core.functions import exp, log, sqrt
from egregium.symbolic.core.integrals import Sense, integral
from egregium.symbolic.core.terms import ONE, PI, ZERO, call, function, symbol, term

x, z = symbol("x"), symbol("z")
BELL = exp(-(x**2) / 2) / sqrt(2 * PI)


def enclosed(body, start, end, sense=Sense.ABSOLUTE):
    ends = [None if own is None else term(own) for own in (start, end)]
    return balls.Enclosure(integral(body, x, *ends, sense, op) for op in ("converges", "integral"))({})


def raised(base, exponent):
    return exp(exponent * log(base))


@pytest.mark.parametrize(
    ("body", "start", "end", "sense", "value"),
    [
        (call("sigmoid", 3 * x) * BELL, None, None, Sense.ABSOLUTE, ONE / 2),
        (call("erf", x) * x * BELL, None, None, Sense.ABSOLUTE, 2 / sqrt(3 * PI)),
        (raised(call("abs", x), F(1, 3)) * exp(-call("abs", x)), None, None, Sense.ABSOLUTE, 2 * call("gamma", ONE * F(4, 3))),
        (call("step", x - sqrt(term(2))) * BELL, None, None, Sense.ABSOLUTE, (1 - call("erf", ONE)) / 2),
        (log(1 + x**2) / (1 + x**2), None, None, Sense.ABSOLUTE, 2 * PI * log(term(2))),
        (exp(-100 * (x - 300) ** 2), None, None, Sense.IMPROPER, sqrt(PI) / 10),
        (exp(-x - exp(-x)), None, None, Sense.IMPROPER, ONE),
        (x**3 / (exp(x) - 1), 0, None, Sense.IMPROPER, PI**4 / 15),
        (raised(x, F(-99, 100)) * exp(-x), 0, None, Sense.IMPROPER, call("gamma", ONE / 100)),
        (1 / sqrt(1 - x**2), -1, 1, Sense.IMPROPER, PI),
        (x * log(x), 0, 1, Sense.IMPROPER, -ONE / 4),
        (integral(exp(x * z) * x, z, ZERO, ONE, Sense.PROPER), 1, 0, Sense.PROPER, 2 - exp(ONE)),
        (x**-2, 1, None, Sense.SUM, PI**2 / 6),
        (x * raised(term(3), x) * call("rgamma", x + 1), 0, None, Sense.SUM, 3 * exp(term(3))),
        (x * raised(term(30), x) / call("gamma", x + 1), 0, None, Sense.SUM, 30 * exp(term(30))),
    ],
)  # fmt: skip
def test_an_enclosure_is_narrow_and_holds_the_value(body, start, end, sense, value):
    converges, found = enclosed(body, start, end, sense)
    exact = balls.Enclosure([value])({})[0]
    assert converges == 1 and found.contains(exact) and found.rad() < abs(exact) / 10**6


@pytest.mark.parametrize(
    ("body", "start", "end", "sense"),
    [
        (1 / x, 0, 1, Sense.IMPROPER),
        (x**-2, -1, 1, Sense.IMPROPER),
        (x / (1 + x**2), None, None, Sense.IMPROPER),
        (1 / (x * log(x)), 2, None, Sense.IMPROPER),
        (exp(x**3 / 10**6) * BELL, None, None, Sense.ABSOLUTE),
        (exp(x / 100 - log(x) ** 2), 0, None, Sense.ABSOLUTE),
        (exp(-x) + F(1, 10**40) / (1 + x), 0, None, Sense.ABSOLUTE),
        (1 / x, 1, None, Sense.SUM),
        ((x - 7) * raised(term(2), x), 1, None, Sense.SUM),
    ],
)
def test_divergence_is_certified(body, start, end, sense):
    converges, found = enclosed(body, start, end, sense)
    assert converges == -1 and not found.is_finite()


@pytest.mark.parametrize(
    ("body", "start", "end", "sense"),
    [
        (call("sin", x), 0, None, Sense.IMPROPER),
        (sqrt(1000 - x) * exp(-x), 0, None, Sense.IMPROPER),
        (exp(-x) / (x**2 - 2), 0, None, Sense.IMPROPER),
        (x * call("sin", x) / (1 + x**2), None, None, Sense.ABSOLUTE),
        (function("f", [x]) * BELL, None, None, Sense.ABSOLUTE),
        ((x - 5) ** -2, 1, None, Sense.SUM),
    ],
)
def test_what_may_not_exist_has_no_enclosure(body, start, end, sense):
    converges, found = enclosed(body, start, end, sense)
    assert not converges > 0 and not found.is_finite()


@pytest.mark.parametrize(
    ("body", "oracle"),
    [
        (call("tanh", x / 2 + z) * call("tanh", x), lambda x, z: np.tanh(x / 2 + z) * np.tanh(x)),
        (log(2 + x**2 * z**2), lambda x, z: np.log(2 + x**2 * z**2)),
    ],
)
def test_a_mean_over_two_gaussians_agrees_with_a_fine_grid(body, oracle):
    inner = integral(body * exp(-(z**2) / 2) / sqrt(2 * PI), z, None, None, Sense.ABSOLUTE)
    converges, found = enclosed(inner * BELL, None, None)
    grid = np.linspace(-9, 9, 901)
    weights = np.exp(-(grid**2) / 2) / np.exp(-(grid**2) / 2).sum()
    assert converges == 1 and found.rad() < 1e-4 and found.contains(weights @ oracle(grid[:, None], grid) @ weights)


@pytest.mark.parametrize("body", [exp(x * z * z), 1 / (x - z), log(1 + x * z), x**2 * exp(x**2 / 2 + x * z)])
def test_a_double_integral_that_does_not_exist_has_no_enclosure(body):
    inner = integral(body * exp(-(z**2) / 2), z, None, None, Sense.ABSOLUTE)
    converges, found = enclosed(inner * BELL, None, None)
    assert not converges.is_finite() and not found.is_finite()


def test_a_derivative_is_enclosed_only_where_the_integrand_is_dominated():
    """The first has the derivative −1/(1 + z)². The second is z, but its integrand's derivative at 0 is 0."""
    smooth, jumping = (
        diff(integral(body, x, ZERO, None, Sense.IMPROPER), "z") for body in (exp(-x - z * x), z**3 * exp(-(z**2) * x))
    )
    found = balls.Enclosure([smooth, jumping])({"z": F(0)})
    assert found[0].contains(-1) and found[0].rad() < 1e-6 and not found[1].is_finite()
