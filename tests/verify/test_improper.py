"""The numeric route and the reproducers on integrals with infinite and singular ends."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from claims import result
from egregium.verify.explain.reproduce.judgement import measure
from egregium.verify.model.findings import Case
from egregium.verify.search.measured import NORMAL, MeasuredProbe
from egregium.verify.search.space import Space
from egregium.verify.words.calculus import textbook
from proofs import suite_of

BELL = "exp(-(r - a)^2/(2*p^2))/(p*sqrt(2*pi))"
POINTS = [{"a": Fraction(-7, 3), "p": Fraction(1, 50)}, {"a": Fraction(200), "p": Fraction(9, 2)}]


def readings(left, right="0"):
    space = Space(suite_of([f"{left} == {right}"]).claims[0].statement)
    return MeasuredProbe(space, 0, "cpu").read([*space.sides.values()], [Case(point) for point in POINTS], NORMAL)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (f"integrate({BELL}*log({BELL}/exp(-r^2/2)), r, -oo, oo)", "(p^2 + a^2 - 1)/2 - log(p*sqrt(2*pi))"),
        (f"integrate(abs(r - a)*{BELL} + exp(r)*exp(-r^2), r, -oo, oo)", "p*sqrt(2/pi) + exp(1/4)*sqrt(pi)"),
        (f"diff(integrate(r^2*{BELL}, r, -oo, oo), a)", "2*a"),
        ("integrate(r^(p - 1)*(1 - r)^(p/2 - 1), r, 0, 1)", "beta(p, p/2)"),
        ("integrate(1/sqrt(p^2 - r^2), r, -p, p)", "pi"),
        ("integrate((1 + r)^(-1 - p), r, 0, oo)", "1/p"),
        ("integrate((exp(-r) - exp(-p*r))/r, r, 0, oo)", "log(p)"),
        ("integrate(exp(-v)*integrate(r*exp(-r/p), r, v, oo), v, 0, oo)", "p^3*(p + 2)/(p + 1)^2"),
        ("integrate(integrate(1e4*exp(-1e4*((r - 0.3)^2 + (v - 0.4)^2)), r, 0, 1), v, 0, 1)", "pi"),
    ],
)
def test_an_integral_has_its_value_and_a_small_error(left, right):
    found, exact = readings(left, right)
    assert found.values == pytest.approx(exact.values, rel=1e-9)
    assert found.sharp(exact.values).all()


@pytest.mark.parametrize(
    "text",
    [
        "integrate(1/r, r, 0, p)",
        "integrate(r/(p + r^2), r, -oo, oo)",
        "integrate(sin(r), r, 0, oo)",
        "integrate(r*sin(r)/(1 + r^2), r, -oo, oo)",
        "integrate(exp(r^3/1e6 - r^2), r, -oo, oo)",
        "integrate(exp(-r) + 1e-30/(1 + r), r, 0, oo)",
        "integrate(exp(-r)*sqrt(1e4 - r), r, 0, oo)",
        "integrate(1/(r*log(r)), r, 2, oo)",
    ],
)
def test_an_integral_that_does_not_exist_has_no_value(text):
    assert np.isnan(readings(text)[0].values).all()


def test_the_textbook_reaches_infinity_and_refuses_what_diverges():
    x, a, oo = *sympy.symbols("x a"), sympy.oo
    values = {
        textbook.diff(textbook.integrate(x**a, x, 0, 1), a): -9 / 16,
        textbook.integrate(sympy.exp(-(x**2)) + sympy.exp(-((x - 50) ** 2)), x, -oo, oo): 2 * math.sqrt(math.pi),
        textbook.infinite_sum(x * a**x, x, 0): 3 / 4,
    }
    found = measure([*values], {a: sympy.Rational(1, 3)}, 8)[0]
    assert [*map(float, found)] == pytest.approx([*values.values()], rel=1e-7)
    for divergent in (textbook.integrate(1 / x, x, 0, 1), textbook.integrate(x / (1 + x**2), x, -oo, oo)):
        with pytest.raises(ArithmeticError, match="diverges"):
            measure([divergent], {}, 8)


@pytest.mark.parametrize(
    "text",
    [
        "integrate(integrate(1/sqrt(1 - r^2*v^2/4), r, 0, 1), v, 0, 1) == 2",
        f"integrate(sigmoid(r)*{BELL}, r, -oo, oo) == sigmoid(a)",
        "diff(E(sigmoid(r), r ~ Normal(a, 1)), a) == sigmoid(a)*(1 - sigmoid(a))",
    ],
)
def test_a_witness_is_certified_without_a_closed_form(text):
    found = result(text)
    assert found.verdict == "refuted" and "ball arithmetic" in found.reason


def test_the_reason_says_where_an_integral_diverges():
    reason = result("integrate(sigmoid(r)/(1 + r)^p, r, 0, oo) > 0").reason
    assert "diverges there. Narrow the domain" in reason and "not at p = 0." in reason
