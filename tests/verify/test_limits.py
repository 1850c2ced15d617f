"""Limits, orders, rounded numbers, and flows by integrating factors."""

import pytest
from egregium.verify.model.errors import InputError
from egregium.verify.model.options import Options
from egregium.verify.model.record import Attachment
from egregium.verify.run.examine import examine
from proofs import OPTIONS, assert_none_is_proved, replayed, suite_of
from scripts import assert_reproduces

HEADER = """
[symbols]
n = "positive integer"
x = "real"
y = "real"
h = "real"
t = "real"
a = "positive"
b = "positive"
w = "[0, oo)"
q = "(0, 1)"
u = "R^n"
v = "R^n"
A = "R^(2, 2)"
B = "R^(2, 2)"
F = { of = ["y"] }
G = { of = ["y", "t"] }
N = { of = ["u"], shape = ["n"] }
s = { of = ["t"], range = "positive" }

[define]
exact = "flow(field([y], [F]), 0, h)[0]"
k2 = "F(y + h*F/2)"
k3 = "F(y + h*k2/2)"
"""
RK4 = "y + h*(F + 2*k2 + 2*k3 + F(y + h*k3))/6"
SOFT = "t*log(exp(x/t) + exp(y/t))"
TIMED = "flow(field([y], [G], time=t), t, t + h)[0]"
PAIRS = [
    ("limit((1 + x/n)^n, n, oo) == exp(x)", "limit((1 + x/n)^n, n, oo) == 1"),
    ("limit(exp(-a*t) + exp(-b*t), t, oo) == 0", "limit(exp(-w*t), t, oo) == 0"),
    ("limit(x^a*log(x), x, 0, side='right') == 0", "limit(x^w, x, 0, side='right') == 0"),
    (f"limit({SOFT}, t, 0, side='right') == max(x, y)", f"limit({SOFT}, t, 0, side='left') == max(x, y)"),
    ("limit(tanh(x*t), t, oo) == sign(x)", "limit(sigmoid(x*t), t, oo) == piecewise(x > 0, 1, 0)"),
    ("limit(sqrt(x^2 + t), t, 0, side='right') == abs(x)", "limit(x^2/(x^2 + t), t, 0, side='right') == 1"),
    ("limit(sqrt(x^2 + x) + x, x, -oo) == -1/2", "limit(sqrt(x^2 + x)/x, x, -oo) == 1"),
    ("limit(x*exp(x^2)*(1 - erf(x)), x, oo) == 1/sqrt(pi)", "limit(x*(atan(x) - pi/2), x, oo) == 1"),
    ("limit(gamma(t + a)/(gamma(t)*t^a), t, oo) == 1", "limit(t*(digamma(t) - log(t)), t, oo) == 1/2"),
    ("limit(t^3*exp(-a*t)*sin(x*t), t, oo) == 0", "limit(t*sin(1/t), t, oo) == 0"),
    ("limit(x + sin(x), x, oo) == oo", "limit(w*x, x, oo) == oo"),
    ("limit((sin(tan(h)) - tan(sin(h)))/h^7, h, 0) == -1/30", "limit(exp(-1/h^2), h, 0) == 1"),
    ("limit((u + t*v)/(1 + t*dot(u, v)), t, 0) == u", "limit(u[0]*t/(1 + n*t), t, oo) == u[0]"),
    ("y/(2*sin(y)) == 1/2 + y^2/12 + O(y^4)", "y/(2*sin(y)) == 1/2 + y^2/12 + O(y^5)"),
    ("sqrt(1 - cos(a)) - O(a^3) == a/sqrt(2)", "x^2/(x^2 + h^2) == 1 + O(h^2)"),
    ("a^2*log(a) == O(a)", "a*log(a) == O(a)"),
    ("abs(h)^(a + 1) == O(h)", "abs(h)^a == O(h)"),
    ("h*abs(h) == O(h^2)", "piecewise(x == 0, abs(h), 0) == O(h^2)"),
    ("sqrt(b^2 + a) == b + O(a)", "sqrt(x^2 + a) == abs(x) + O(a)"),
    ("limit(a^h, h, 0, side='right') == 1", "limit(w^h, h, 0, side='right') == 1"),
    ("limit(diff(atan(t*a)/t, a), t, oo) == 0", "limit(diff(atan(t*x)/t, x), t, oo) == 0"),
    ("at(limit(exp(-t*x^2), t, oo), x=1) == 0", "at(limit(exp(-t*x^2), t, oo), x=y) == 0"),
    (f"{RK4} == exact + O(h^5)", f"{RK4} == exact + O(h^6)"),
    (f"y + h*G(y + h*G/2, t + h/2) == {TIMED} + O(h^3)", f"y + h*G(y + h*G/2, t) == {TIMED} + O(h^3)"),
    ("u + h*N(u + h*N/2) == flow(field(u, N), 0, h) + O(h^3)", "at(abs(x), x=h*n + u[0]) == u[0] + O(h)"),
    ("flow(field([a], [log(a)]), 0, h)[0] == a + h*log(a) + O(h^2)", "flow(field([x], [abs(x)]), 0, h)[0] == x + h*x + O(h^2)"),
    ("limit((exact - y)/h, h, 0) == F", "at(flow(field([x], [1/x]), 0, a^2)[0], x=a) == 2*a + O(a^2)"),
    ("logm(expm(h*A) @ expm(h*B)) == h*(A + B) + h^2*(A @ B - B @ A)/2 + O(h^3)",
     "sqrtm(eye(2) + h*A) == eye(2) + h*A + O(h^2)"),
    ("[-pi, e/1000, 1/8, 1/8] == approx([-3.14, 2.7e-3, 0.12, 0.13])", "sqrt(2/pi) == approx(0.7980)"),
    ("approx(1.2e3) == 1234", "1166 == approx(1200)"),
    ("flow(field([x], [(y - q*x)/(1 - q*t)], time=t), 0, 1)[0] == (1 - q)*x + y", "flow(field([x], [a*x/t], time=t), 1, b)[0] == x*b"),
    ("flow(field([x], [x*s'/s], time=t), 0, h)[0] == x*s(h)/s(0)",
     "flow(field([x], [x*t/(t^2 - 1)], time=t), 0, q)[0] == x*(1 - q^2)"),
    ("flow(field([x], [s*(1 - x)], time=t), 0, h)[0] == 1 + (x - 1)*exp(-integrate(s, t, 0, h))",
     "flow(field([x], [s*x], time=t), 0, h)[0] == x*exp(h*s(h))"),
    ("integrate(exp(sin(x)), x, 0, 1) == approx(1.632)", "integrate(exp(sin(x)), x, 0, 1) == approx(1.6320)"),
]  # fmt: skip
NO_VALUE = [
    ("limit(1/h^2, h, 0) == 0", "is infinite"),
    ("limit(x*exp(-x*t), t, oo) == 0", "is infinite"),
    ("limit(x*log(x), x, 0) == 0", "to the left of the point"),
    ("limit(sin(x), x, oo) == 0", "oscillates"),
    ("limit(abs(h)/h, h, 0) == 1", "differs between the two sides"),
    ("limit(tan(x)/x, x, oo) == 0", "no value"),
    ("limit(pinv([[sin(x)]])[0, 0]/x, x, oo) == 0", "no value"),
    ("limit(piecewise(sin(x) > 0, 1/sin(x), 0)/x, x, oo) == 0", "no value"),
]
MISTAKES = [
    (["sin(h) <= h + O(h^3)"], "one term of a sum"),
    (["exp(O(h)) == 1"], "one term of a sum"),
    (["h + O(h) == O(h^2)"], "one term of a sum"),
    (["x == O(1/n)"], "tends to 0"),
    (["x == O(h)", "x == h"], "all else is fixed"),
    (["x == O(h)", "h > 1"], "must reach 0"),
    (["x == O(a)", "a < a^2"], "all else is fixed"),
    (["x == x", "h == O(h)"], "not in an assumption"),
    (["2*approx(1.5) == 3"], "one whole side"),
    (["approx(pi) == 3"], "written in digits"),
    (["x == oo"], "only the limit"),
]


def examined(row, options=OPTIONS):
    outcome = examine(suite_of([row], HEADER), 0, options)
    assert not outcome.record.fault, outcome.record.reason
    return outcome


@pytest.mark.parametrize(("true", "false"), PAIRS)
def test_a_true_and_a_false_claim(true, false):
    assert replayed(examined(true).attached[Attachment.CERTIFICATE])
    assert examined(false).record.witness.certified
    assert_none_is_proved(suite_of([false], HEADER).claims, 0, long=False)


@pytest.mark.parametrize(("check", "reason"), NO_VALUE)
def test_what_has_no_value_is_undecided(check, reason):
    found = examined(check, Options()).record
    assert found.verdict == "undecided" and reason in found.reason


@pytest.mark.parametrize(("row", "message"), MISTAKES)
def test_mistakes(row, message):
    with pytest.raises(InputError, match=message):
        suite_of([row], HEADER)


def test_a_limit_in_a_sum_is_taken_for_each_index():
    claims = [
        "sum(limit(h*h^(i - 1), h, 0)/2^i, i, 0, oo) == 0",
        "sum(sum(limit(sign(h - j), h, i, side='right'), j, 1, n), i, 1, n) == n^2",
    ]
    assert_none_is_proved(suite_of(claims, HEADER).claims, 0, long=False)


def test_an_assumption_gives_the_side():
    assert examined(["sqrt(h^2) == -h + O(h^2)", "h < 0"]).record.verdict == "proved"


def test_the_witness_of_an_order_has_the_first_coefficient_that_differs(run):
    outcome = examined("y + h*F == flow(field([y], [F + 100]), 0, h)[0] + O(h^4)", Options())
    found = outcome.record
    assert (found.witness.component, found.witness.left, [*found.witness.point]) == ((1,), "-100", ["y"])
    assert r"\mathrm{O}" in found.parsed.check
    assert found.agreement.points > 0 and found.agreement.difference < 1e-9
    assert_reproduces(run(outcome.attached[Attachment.REPRODUCER]), found.witness)


@pytest.mark.parametrize(
    "check", ["limit(1/log(x), x, oo) == 1", "limit(abs(h)/h, h, 0, side='left') == 1", "h*log(h^2) == O(h)"]
)
def test_a_reproducer_confirms_a_limit(check, run):
    outcome = examined(check)
    assert_reproduces(run(outcome.attached[Attachment.REPRODUCER]), outcome.record.witness)
