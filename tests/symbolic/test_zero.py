"""The width of the zero test. Each identity comes with a neighbour that is false."""

import pytest
import sympy
from egregium.symbolic import Metric, enclose, is_zero
from egregium.symbolic.core import balls
from egregium.symbolic.interop.assumptions import assumed
from egregium.symbolic.interop.convert import Translator
from egregium.symbolic.kernel.analysis import enclosure
from egregium.symbolic.kernel.goals import Goal
from egregium.symbolic.kernel.theorem import apply
from egregium.symbolic.tactics.prove import attempt
from flint import arb
from sympy import (
    Abs,
    Function,
    Rational,
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    cos,
    cosh,
    erf,
    erfc,
    exp,
    log,
    pi,
    sin,
    sinh,
    sqrt,
    symbols,
    tan,
    tanh,
)

x, y, a, b = symbols("x y a b")
p, q = symbols("p q", positive=True)
u = Function("u")
HALF_TURN = [x > -pi / 2, x < pi / 2]

IDENTITIES = [
    (sin(5 * x), 16 * sin(x) ** 5 - 20 * sin(x) ** 3 + 5 * sin(x), []),
    (cos(x - y + 2 * a), cos(x) * cos(2 * a - y) - sin(x) * sin(2 * a - y), []),
    (tan(x + y), (tan(x) + tan(y)) / (1 - tan(x) * tan(y)), []),
    (tan(x / 2), sin(x) / (1 + cos(x)), []),
    (sin(x) + sin(y), 2 * sin((x + y) / 2) * cos((x - y) / 2), []),
    (cos(x + 2 * pi / 5) + cos(x - 2 * pi / 5), cos(x) * (sqrt(5) - 1) / 2, []),
    (sin(x + pi / 7) * cos(pi / 7), (sin(x + 2 * pi / 7) + sin(x)) / 2, []),
    (
        sqrt(sympy.Function("h", positive=True)(x) ** 2 * p**2 + p**2),
        p * sqrt(sympy.Function("h", positive=True)(x) ** 2 + 1),
        [],
    ),
    (exp((x + y) ** 2), exp(x**2) * exp(x * y) ** 2 * exp(y**2), []),
    (exp(x / (1 + x)) * exp(1 / (1 + x)), exp(1), []),
    (tanh(x + y), (tanh(x) + tanh(y)) / (1 + tanh(x) * tanh(y)), []),
    (log(cosh(x)), x + log(1 + exp(-2 * x)) - log(2), []),
    (log(6 * p**2 / q), log(2) + log(3) + 2 * log(p) - log(q), []),
    (log(x**2 - 1), log(x - 1) + log(x + 1), [x > 1]),
    (log(sqrt(x**2 + 1) + x), -log(sqrt(x**2 + 1) - x), []),
    (log(3 + 2 * sqrt(2)), 2 * log(1 + sqrt(2)), []),
    (atan(p) + atan(1 / p), pi / 2, []),
    (atan(x) + atan(y), atan((x + y) / (1 - x * y)), [x * y < 1]),
    (4 * atan(Rational(1, 5)) - atan(Rational(1, 239)), pi / 4, []),
    (asin(x), atan(x / sqrt(1 - x**2)), []),
    (asin(sin(x)), x, HALF_TURN),
    (atan(tan(x)), x, HALF_TURN),
    (acos(cos(x)), x, [x >= 0, x <= pi]),
    (acos(1 - 2 * p**2), 2 * asin(p), []),
    (sin(2 * acos(x)), 2 * x * sqrt(1 - x**2), []),
    (acosh(cosh(x)), Abs(x), []),
    (acosh(1 + 2 * p**2), 2 * asinh(p), []),
    (acosh((1 + p**2) / (1 - p**2)), 2 * atanh(p), [p < 1]),
    (atanh(tanh(x)), x, []),
    (sin(1 / p - atan(x) / 2), sin(1 / p) * cos(atan(x) / 2) - cos(1 / p) * sin(atan(x) / 2), []),
    (erf(x * (1 - y)), -erf(x * y - x), []),
    (erfc(x) + erf(x), 1, []),
    (p ** Rational(2, 3) * (p * q) ** Rational(1, 2), (p**7 * q**3) ** Rational(1, 6), []),
    ((p**2 + 2 * p + 1) ** a, (p + 1) ** (2 * a), []),
    ((p**a) ** b * q ** (a * b), (p * q) ** (a * b), []),
    (6**x, 2**x * 3**x, []),
    (sqrt(3 + 2 * sqrt(2)), 1 + sqrt(2), []),
    (sqrt(2 + sqrt(3)), (sqrt(6) + sqrt(2)) / 2, []),
    ((2 + sqrt(5)) ** Rational(1, 3), (1 + sqrt(5)) / 2, []),
    (sqrt(p + q + 2 * sqrt(p * q)), sqrt(p) + sqrt(q), []),
    (sqrt(sqrt(p**2 + 1) + p) * sqrt(sqrt(p**2 + 1) - p), 1, []),
    (sqrt(x**2), -x, [x < 0]),
    (sqrt((1 - cos(x)) / 2), sin(x / 2), [x >= 0, x <= 2 * pi]),
    (sqrt(1 + tan(x) ** 2), 1 / cos(x), HALF_TURN),
    (sqrt(cosh(x) ** 2 - 1), sinh(x), [x > 0]),
    (Abs(Abs(x) - 1), 1 - Abs(x), [x > -1, x < 1]),
    (Abs(x**2 - x * y + y**2), x**2 - x * y + y**2, []),
    (sympy.Derivative(u(x, y) ** 2, x, y), 2 * (u(x, y) * u(x, y).diff(y, x) + u(x, y).diff(x) * u(x, y).diff(y)), []),
    (u(x + y, x * y).diff(x), sympy.Derivative(u(x + y, x * y), x), []),
    ((0.1 * x + 0.3) ** 2 * (1 + x), (x + 3) ** 2 * (1 + x) / 100, []),
]


def proved_alone(difference, relation, domain):
    translator = Translator()
    item = translator.read(difference)
    return bool(attempt(Goal((item,), relation, tuple(assumed(translator, domain)))))


@pytest.mark.parametrize(("left", "right", "domain"), IDENTITIES, ids=lambda value: str(value)[:40])
def test_an_identity_and_its_neighbour(left, right, domain):
    assert is_zero(left - right, domain) is True
    assert is_zero(left - right + Rational(1, 10**30), domain) is False
    assert not proved_alone(left - right + Rational(1, 10**30), "==", domain)


@pytest.mark.parametrize(
    "difference",
    [
        atan(x) + atan(1 / x) - pi / 2,
        atan(x) + atan(y) - atan((x + y) / (1 - x * y)),
        asin(sin(x / 100)) - x / 100,
        atan(tan(x / 100)) - x / 100,
        sqrt(3 - 2 * sqrt(2)) - 1 + sqrt(2),
        sqrt(p + 10**6 - 2000 * sqrt(p)) - 1000 + sqrt(p),
        acosh(cosh(x)) - x,
    ],
    ids=str,
)
def test_the_wrong_branch_is_never_zero(difference):
    assert is_zero(difference) is not True
    assert not proved_alone(difference, "==", [])


@pytest.mark.parametrize(
    "h", [2 + sympy.besselj(0, x), sympy.polygamma(1, x), sympy.gamma(x) + sympy.airyai(x * y)], ids=str
)
def test_other_functions_get_sympys_own_derivatives(h):
    found = Metric([x, y], sympy.diag(1, h**2)).scalar
    assert abs((found + 2 * h.diff(x, 2) / h).evalf(30, subs={x: 0.7, y: 0.4})) < 1e-20


@pytest.mark.parametrize(
    ("difference", "relation", "domain"),
    [
        (sqrt(x**2) - x, "==", []),
        (atan(x) + atan(1 / x) - pi / 2, "==", [x < 0]),
        (asin(sin(x)) - x, "==", [x > -1, x < 7]),
        (2 * atan(1000 - x) + 2 * atan(1 / (1000 - x)) + atan(y) - asin(y / sqrt(1 + y**2)) - pi, "==", []),
        (sqrt(p + 10**6 - 2000 * sqrt(p)) - 1000 + sqrt(p), "==", []),
        (x + y, ">", [x >= 0, y >= 0]),
        (x - sin(x), ">", [x >= 0]),
        (tan(x / 100) - x / 100, ">", [x > 0]),
        (x**4 - 4000 * x**3 + 10**10, ">", []),
    ],
    ids=str,
)
def test_the_prover_alone_proves_nothing_false(difference, relation, domain):
    """With no search before it, and on claims that hold at its own few probes wherever that can be arranged."""
    assert not proved_alone(difference, relation, domain)


@pytest.mark.parametrize("formula", [x**3, x**2 - x, Abs(x) ** Rational(1, 3), sin(x) * x**5], ids=str)
def test_a_wide_ball_holds_every_value(formula):
    ball = balls.Enclosure([Translator().read(formula)])({"x": arb(0.25, 1)})[0]
    values = [float(formula.subs(x, Rational(k, 8))) for k in range(-5, 10)]
    assert all(ball.contains(value) for value in values)
    assert balls.sign(ball) is None


def test_sign_and_whole_powers_are_read_as_sympy_reads_them():
    n, sign = symbols("n", integer=True), sympy.sign
    assert [is_zero(e) for e in ((-1) ** n - 1, sign(x) ** 2 - 1, Abs(x) ** n - x**n)] == [False] * 3
    assert is_zero(sign(x - sqrt(2)) ** 2 - 1) is None
    assert is_zero(sign(x) + 1, [sign(x) <= 0]) is False
    assert all(is_zero(e) for e in (sign(x) * x - Abs(x), sign(x) ** 3 - sign(x), p**n * p - p ** (n + 1)))
    assert is_zero(log(-1 - x**2)) is None


def test_an_enclosure_exists_only_where_the_expression_does():
    assert not any(enclose(e, {x: 0, y: 0}).is_finite() for e in (x / y, x * log(y), x * sqrt(y - 1)))
    assert (enclose(sympy.sign(x), {x: 0}), enclose(x**y, {x: -2, y: 3})) == (0, -8)


def test_the_mean_value_theorem_stops_at_a_jump():
    translator = Translator()
    item = translator.read(
        Rational(3, 2) - sympy.sign(x - Rational(3, 10)) + sympy.sign(x - Rational(301, 1000)) + x / 9
    )
    assert not apply(enclosure, Goal((item,), ">", tuple(assumed(translator, [x >= 0, x <= 1]))), lambda _: None)


def test_a_point_is_put_in_after_derivatives_and_substitutions():
    assert enclose(sympy.Derivative(2**x, x), {x: 0}).overlaps(arb(2).log())
    assert enclose(sympy.Subs(x**y, y, 2), {x: 3}) == 9
    assert is_zero((Abs(x) - x) * x**y) is False
