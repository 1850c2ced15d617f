"""Special functions, branches and series. Each false claim breaks one hypothesis of what proves its twin."""

import functools
from fractions import Fraction

import mpmath
import pytest
import sympy
from claims import result
from egregium.symbolic.core.balls import Enclosure
from egregium.symbolic.core.functions import polygamma, whole_power
from egregium.symbolic.core.terms import ONE, ZERO, call, symbol, term
from egregium.symbolic.kernel.summation import Series, standard_series
from egregium.symbolic.kernel.theorem import apply
from egregium.verify import InputError, check_claim
from egregium.verify.model.record import Attachment
from egregium.verify.run.examine import examine
from egregium.verify.words.exact import solver
from proofs import OPTIONS, assert_none_is_proved, replayed, suite_of
from scripts import assert_reproduces

HEADER = """
[symbols]
n = "positive integer"
k = "nonnegative integer"
l = "integer"
x = "real"
y = "real"
t = "real"
a = "positive"
b = "positive"
q = "(0, 1)"
w = "(-1, 1)"
A = "R^(2, 2)"
f = { of = ["t"], range = "positive" }
"""
SWITCHED = "field([y], [piecewise(t < 1, y, -2*y)], time=t)"
PAIRS = [
    ("gamma(x + 1) == x*gamma(x)", "gamma(x + 1) == (x + 1)*gamma(x)"),
    ("gamma(a) > 0", "gamma(x) > 0"),
    ("gamma(-1/2) == -2*sqrt(pi)", "gamma(-1/2) == 2*sqrt(pi)"),
    ("gamma(q)*gamma(1 - q) == pi/sin(pi*q)", "gamma(q)*gamma(2 - q) == pi/sin(pi*q)"),
    ("gamma(2*a)*sqrt(pi) == 2^(2*a - 1)*gamma(a)*gamma(a + 1/2)", "gamma(2*a)*sqrt(pi) == 4^a*gamma(a)*gamma(a + 1/2)"),
    ("digamma(1/2) == digamma(1) - 2*log(2)", "digamma(3/2) == digamma(1) - 2*log(2)"),
    ("diff(digamma(a), a) > 1/a", "diff(digamma(x), x, x) < 0"),
    ("binomial(n + 1, k + 1) == binomial(n, k) + binomial(n, k + 1)", "binomial(n, k) > 0"),
    ("binomial(-2, 3) == -4", "binomial(l, k) >= 0"),
    ("sum(i*factorial(i), i, 1, n) == factorial(n + 1) - 1", "sum(i*factorial(i), i, 1, n) == factorial(n)"),
    ("x*(besseli(0, x) - besseli(2, x)) == 2*besseli(1, x)", "besseli(2, x) + 0*besseli(1, x)*besseli(0, x) > 0"),
    ("besseli(k, a) > 0", "besseli(k, x) >= 0"),
    ("besseli(3/2, a)/besseli(1/2, a) == coth(a) - 1/a", "besseli(-3/2, a)/besseli(1/2, a) == coth(a) - 1/a"),
    ("piecewise(x > 0, sqrt(x), 0)^2 == relu(x)", "piecewise(x > 0, sqrt(x), 0)^2 == x"),
    ("piecewise(x > 0, x^a, 0) >= 0", "piecewise(x > 0, log(x), 0)*0 + x >= 0"),
    ("piecewise(x >= 37/11, 1, 0) + piecewise(x < 37/11, 1, 0) == 1", "piecewise(x >= 37/11, 1, 0) == piecewise(x > 37/11, 1, 0)"),
    ("sum(piecewise(i > 0, A[0, i - 1], 0), i, 0, 1) == A[0, 0]", "sum(piecewise(i > 0, A[0, i - 1], 1), i, 0, 1) == 0"),
    ("sign(a)^2 == 1", "sign(x)^2 == 1"),
    ("piecewise(det(A) != 0, A @ inv(A), eye(2)) == eye(2)", "piecewise(det(A) != 0, A @ inv(A), 0) == eye(2)"),
    ("piecewise(k == 0, 1, k*factorial(k - 1)) == factorial(k)", "piecewise(k > 0, k/k, 0) == 1"),
    ("diff(abs(x), x) == sign(x)", "diff(x*abs(x), x) == piecewise(x == 0, 1, 2*abs(x))"),
    ("diff(piecewise(x == 0, 0, x), x) == 1", "diff(piecewise(x == 0, 0, x), x) == piecewise(x == 0, 0, 1)"),
    ("x + piecewise(x > 1, 5, 0) >= x", "abs(x) + piecewise(x > 1, -5, 0) >= 0"),
    ("integrate(sign(t), t, y, x) == abs(x) - abs(y)", "integrate(piecewise(x*t > 0, 1, 0), t, 0, 1) == piecewise(x >= 0, 1, 0)"),
    ("integrate(abs(t) + abs(t - q), t, -1, 1) == 2 + q^2", "integrate(abs(t) + abs(t - a), t, -1, 1) == 2 + a^2"),
    (f"flow({SWITCHED}, 2, 0)[0] == y*exp(1)", f"flow({SWITCHED}, 0, a)[0] == y*exp(3 - 2*a)"),
    ("diff(flow(field([y], [y*piecewise(t < a, 1, 0)], time=t), 0, a + 1)[0], a) == y*exp(a)",
     f"flow({SWITCHED}, 0, x)[0] == y*exp(x)"),
    ("sum(i*w^i, i, 0, oo) == w/(1 - w)^2", "sum(w^i, i, 1, oo) == 1/(1 - w)"),
    ("sum(x^i/factorial(i), i, 0, oo) == exp(x)", "sum(x^i/factorial(i), i, 0, oo) == piecewise(x == 0, 0, exp(x))"),
    ("sum((-1)^i*x^(2*i + 1)/factorial(2*i + 1), i, 0, oo) == sin(x)", "sum(x^(2*i + 1)/factorial(2*i + 1), i, 0, oo) == sin(x)"),
    ("sum(1/(i*2^i), i, 1, oo) == log(2)", "sum(1/(i*2^i), i, 2, oo) == log(2)"),
    ("sum(1/i^4, i, 1, oo) == pi^4/90", "sum(1/i^3, i, 1, oo) == 6/5"),
    ("sum((-1)^i/(2*i + 1), i, 0, oo) == pi/4", "sum(1/(4*i^2 - 1), i, 0, oo) == 1/2"),
    ("sum(1/sqrt(i) - 1/sqrt(i + 1), i, 1, oo) == 1", "sum(atan(i + 1) - atan(i), i, 0, oo) == 0"),
    ("sum(q^abs(i), i, -oo, oo) == (1 + q)/(1 - q)", "sum(q^abs(i - 2), i, 0, oo) == q^-2/(1 - q)"),
    ("sum(binomial(i + k, k)*q^i, i, 0, oo) == (1 - q)^(-k - 1)", "sum(binomial(i + k, k)*q^i, i, 0, oo) == (1 - q)^(-k)"),
    ("sum(q^i*f(i), i, 0, oo) == f(0) + q*sum(q^i*f(i + 1), i, 0, oo)", "sum(q^i*f(i), i, 0, oo) == q*sum(q^i*f(i + 1), i, 0, oo)"),
    ("sum(binomial(n, i)*x^i*y^(n - i), i, 0, n) == (x + y)^n", "sum(binomial(n, i), i, 0, n - 1) == 2^n"),
    ("sum((-1)^i*binomial(n, i), i, 0, n) == 0", "sum((-1)^i*binomial(k, i), i, 0, k) == 0"),
    ("sum(i*binomial(n, i), i, 1, n) == n*2^(n - 1)", "sum(binomial(l, i), i, 0, l) == 2^l"),
    ("prod(f(i + 1)/f(i), i, 1, n) == f(n + 1)/f(1)", "prod(f(i + 1)/f(i), i, 1, l) == f(l + 1)/f(1)"),
]  # fmt: skip
DIVERGENT = [
    "sum(x^i, i, 0, oo) == 1/(1 - x)",
    "sum((-1)^i, i, 0, oo) == 1/2",
    "sum(1/i, i, 1, oo) == sum(1/i, i, 1, oo)",
]


@functools.cache
def true_claims():
    return suite_of([true for true, _ in PAIRS], HEADER)


@pytest.mark.parametrize("k", range(len(PAIRS)))
def test_a_true_claim_has_a_certificate(k):
    outcome = examine(true_claims(), k, OPTIONS)
    assert outcome.record.verdict == "proved", outcome.record.reason
    replayed(outcome.attached[Attachment.CERTIFICATE])


def test_no_false_claim_is_proved():
    assert_none_is_proved(suite_of([false for _, false in PAIRS], HEADER).claims, len(PAIRS) - 2, long=False)


@pytest.mark.parametrize("check", DIVERGENT)
def test_a_divergent_sum_is_named(check):
    found = result(check, header=HEADER, exact_only=True)
    assert found.verdict == "undecided" and "diverges" in found.reason


@pytest.mark.parametrize(
    "check",
    [
        "piecewise(x + 3*y == 17/7, 1, 0) == 0",
        "diff(piecewise(x > 0, log(x), x), x) == 1/x",
        "sum(w^i/(1 + i^2), i, 0, oo) == 1 + w/2",
        "sum((1 - w^2)^i - (1 - w^2)^(i + 1), i, 0, oo) == 1",
        "diff(piecewise(x*y == 0, x, 0), x) == 0",
        "besseli(-1, -1) > 0",
    ],
)
def test_a_witness_is_reproduced(check, run):
    outcome = examine(suite_of([check], HEADER), 0, OPTIONS)
    assert_reproduces(run(outcome.attached[Attachment.REPRODUCER]), outcome.record.witness)


def test_only_a_term_that_is_geometric_outside_the_disc_diverges_there():
    j, x = symbol("j"), symbol("x")
    entry = 0, "geometric", x, ZERO, 0, 0, (ONE,)
    for factor in ONE, call("abs", 1 - x**2) + x**2:
        problem = Series(factor * whole_power(j, x), j, None, False, (), ())
        assert bool(apply(standard_series, problem, solver(), (), entry)) == (factor is ONE)


def test_values_far_out():
    assert result("factorial(10^9) < digamma(10^9)", exact_only=True).verdict == "refuted"
    for order in 1, 2:
        (value,) = Enclosure([polygamma(order, term(Fraction(-1003, 4)))])({})
        assert float(value) == pytest.approx(float(mpmath.psi(order, -250.75)), rel=1e-12)


def test_an_irrational_switch_is_not_passed_over():
    assert result("piecewise(x^2 >= 2, 1, 0) == piecewise(x^2 > 2, 1, 0)", exact_only=True).verdict == "undecided"


@pytest.mark.parametrize(
    "check",
    ["sum(i*w^i, i, 0, oo) == w/(1 - w)^2", "integrate(piecewise(t > 1/3, log(t), 0), t, -1, 1) == (log(3) - 2)/3"],
)
def test_the_routes_agree(check):
    found = result(check, header=HEADER)
    assert found.verdict == "proved"
    assert found.record["agreement"]["difference"] < 1e-6


def test_gamma_and_beta_are_letters_too():
    for check in (
        "beta(x + 1) == beta*x + beta",
        "gamma*x == x*gamma",
        "gamma(1/2) == sqrt(pi)",
        "beta(x, 1) == gamma(x)/gamma(x + 1)",
    ):
        assert check_claim(check, exact_only=True).verdict == "proved"
    for check in ("gamma(x + 1) == gamma*x + gamma", "beta(x, y) == beta"):
        with pytest.raises(InputError, match="ambiguous"):
            check_claim(check, exact_only=True)


def test_sympy_functions_are_read():
    x, gamma = sympy.symbols("x gamma", positive=True)
    for left, right in [
        (sympy.gamma(gamma + 1), gamma * sympy.gamma(gamma)),
        (sympy.polygamma(1, x + 1), sympy.polygamma(1, x) - 1 / x**2),
        (sympy.Piecewise((x, (x > 1) & (x < 2)), (2, x >= 2), (1, True)), sympy.Min(2, sympy.Max(x, 1))),
        (sympy.Sum(x ** (i := sympy.Symbol("i", integer=True)) / sympy.factorial(i), (i, 0, sympy.oo)), sympy.exp(x)),
    ]:
        assert check_claim(sympy.Eq(left, right, evaluate=False), exact_only=True).verdict == "proved"
