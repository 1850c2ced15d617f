"""Claims whose truth is known, with the verdict that each must get."""

from fractions import Fraction

import pytest
from claims import check_text, claim_file, result
from proofs import assert_none_is_proved, suite_of

PROVED = [
    "det(expm(A)) == exp(trace(A))",
    "at(sqrt(p^2), p=-1) == 1",
    "sqrt(p^2) == p",
    "abs(x*y) == abs(x)*abs(y)",
    "sqrt(x*y)^2 == sqrt(x*y)*sqrt(y*x)",
    "sqrt(x^2 + 2*x + 1) == abs(x + 1)",
    "log(p*q^2) == log(p) + 2*log(q)",
    "p^(a + 1) == p*p^a",
    "(p*q)^a == p^a*q^a",
    "x/x == 1",
    "tanh(x) == 2*sigmoid(2*x) - 1",
    "softplus(x) - softplus(-x) == x",
    "sin(3*x) == 3*sin(x) - 4*sin(x)^3",
    "0.1 + 0.2 == 0.3",
    "x^2 + 1 > 0",
    "x^2 + y^2 >= 2*x*y",
    "exp(x) >= 1 + x",
    "sin(theta) > 0",
    "w*(1 - w) <= 1/4",
    "pi > 3.14159",
    "abs(x) >= x",
    "s > 0",
    "diff(diff(u, x), y) == diff(u, y, x)",
    "diff(f(x^2), x) == 2*x*at(diff(f, x), x=x^2)",
    "diff(x*abs(x), x) == 2*abs(x)",
    "integrate(r^2, r, 0, x) == x^3/3",
    "integrate(x, x, 0, x) == x^2/2",
    "integrate(1/r, r, 1, p) == log(p)",
    "integrate(1/r, r, -1, -p) == log(p)",
    "integrate(exp(-r^2), r, 0, x) == sqrt(pi)*erf(x)/2",
    "integrate(exp(a*r), r, 0, 1) == (exp(a) - 1)/a",
    "integrate(1/(1 + r^2), r, 0, x) == atan(x)",
    "limit(sin(x*h)/h, h, 0) == x",
    "limit((1 + x*h)^(1/h), h, 0) == exp(x)",
    "limit((f(x + h) - 2*f(x) + f(x - h))/h^2, h, 0) == diff(f, x, 2)",
    "limit((sqrt(p + h) - sqrt(p))/h, h, 0) == 1/(2*sqrt(p))",
    "flow(field([w], [w^2]), 0, 1)[0] == w/(1 - w)",
    "flow(field([w], [w*(1 - w)]), 0, t)[0] == w*exp(t)/(1 - w + w*exp(t))",
    "flow(field([p], [sqrt(p)]), 0, t)[0] == (sqrt(p) + t/2)^2",
    "sinh(flow(field([x], [tanh(x)]), 0, t)[0]) == exp(t)*sinh(x)",
    "flow(field([x], [t*x], time=t), t, 1)[0] == x*exp((1 - t^2)/2)",
    "flow(field([x], [a*x], time=r), 0, 2*a)[0] == x*exp(2*a^2)",
    "flow(field([x, y], [y, -p*x]), 0, t)[0] == x*cos(sqrt(p)*t) + y*sin(sqrt(p)*t)/sqrt(p)",
    "compose(flow(bend, t, 1), flow(bend, 0, t)) == flow(bend, 0, 1)",
    "jacobian(flow(field([x, y], A @ [x, y]), 0, t)) == expm(t*A)",
    "expm([[0, -x], [x, 0]]) == [[cos(x), -sin(x)], [sin(x), cos(x)]]",
    "det(A @ B) == det(A)*det(B)",
    "at(det(A), A=[[1, 2], [3, 4]]) == -2",
    "diff(det(A), A[0, 0]) == A[1, 1]",
    "scalar(pullback(map([x, y], [y, x + y^3]), round)) == 2",
    "at(scalar(metric([x, p], (dx^2 + dp^2)/abs(p)^2)), p=-1) == -2",
    "einstein(bumpy) == 0",
    "covariant(bumpy, bumpy) == 0",
    "2*einsum('iji->j', raise_index(covariant(ricci(bumpy), bumpy), bumpy, 2)) == covariant(scalar(bumpy), bumpy)",
    "integrate(abs(r - w), r, 0, 1) == w^2 - w + 1/2",
    "integrate(sqrt(1 - r^2), r, -1, 1) == pi/2",
    "flow(field([x, y], [(x + y)^2 - y, y - (x + y)^2]), 0, t)[1] == (y - (x + y)^2)*exp(t) + (x + y)^2",
    "x^4 - x + 1 > 0",
    "log(p) <= p - 1",
    "abs(p - sin(p)) == p - sin(p)",
    "cosh(x - 2*y) >= 1 + (x - 2*y)^2/2",
    "log((p + q)/2) >= (log(p) + log(q))/2",
    "cos(t) > 1/2 + t^3/30",
    "w*(exp(t) + sin(3*w*t) - 0.9) > 0",
    "exp(-t^2) + tanh(w - t) < 1.8",
    "scalar(metric([x, y], exp(2*u)*(dx^2 + dy^2))) == -2*exp(-2*u)*(diff(u, x, 2) + diff(u, y, 2))",
]

REFUTED = [
    "diff(flow(field([x], [1 + abs(x)]), 0, 1)[0], x, 2) == 0",
    "sqrt(x^2) == x",
    "at(sqrt(p^2), p=-1) == -1",
    "sqrt(x*y) == sqrt(abs(x))*sqrt(abs(y))*x/abs(x)",
    "abs(x - 1e9) == 1e9 - x",
    "abs(w - 0.999999) == 0.999999 - w",
    "atan(tan(x)) == x",
    "asin(sin(theta)) == theta",
    "x^2 > 0",
    "(x - y)^2 > 0",
    "n > 0",
    "t < 1",
    "n^p > 0*n + 1",
    "x < 1000000",
    "cos(t) > 0.5404",
    "sin(p)^2 + cos(p)^2 < 1",
    "exp(-p) > 1e-100",
    "x == x + 1e-400",
    "exp(x) == exp(x) + exp(-1000)",
    "sin(x)^2 + cos(x)^2 > 1",
    "pi == 3.14159265358979323846264338327950288",
    "pi < 3.14159265358979323846264338327950288",
    "A @ B == B @ A",
    "expm(A + B) == expm(A) @ expm(B)",
    "diff(u, x) == diff(u, y)",
    "diff(f, x, 5) == 0",
    "diff(s, t) >= 0",
    "f(x + y) == f(x) + f(y)",
    "integrate(1/(2 + cos(r)), r, 0, x) == 2/sqrt(3)*atan(tan(x/2)/sqrt(3))",
    "integrate(exp(sin(r)), r, 0, t) == t",
    "limit(sin(x*h)/h, h, 0) == 1",
    "flow(pendulum, 0, t) == [x*cos(t) + y*sin(t), y*cos(t) - x*sin(t)]",
    "flow(pendulum, 0, 1)[0] < 50",
    "det(jacobian(flow(pendulum, 0, t))) == 1 + 1e-5*t",
    "det(jacobian(flow(net, 0, t))) == 1",
    "flow(field([x], [x]), 0, 1)[0] == 2.718281828459045*x",
    "ricci(bumpy) == 0",
]

SUPPORTED = [
    "at(y^2/2 - cos(x), x=flow(pendulum, 0, t)[0], y=flow(pendulum, 0, t)[1]) == y^2/2 - cos(x)",
    "jacobian(flow(net, 0, t)) @ net == diff(flow(net, 0, t), t)",
    "integrate(exp(sin(r)), r, 0, t) == integrate(t*exp(sin(t*r)), r, 0, 1)",
]

UNDECIDED = [
    ("log(x^2) == 2*log(x)", "x > 0"),
    ("sqrt(x)^2 == x", "x >= 0"),
    ("0*log(x) == 0", "x > 0"),
    ("(x^3)^(1/3) == x", "x^3 >= 0"),
    ("sqrt(x*y) == sqrt(x)*sqrt(y)", ">= 0"),
    ("flow(explode, 0, 1)[0] == x/(1 - x)", "1 - x > 0"),
    ("integrate(1/r^2, r, -1, 1) == -2", "does not exist"),
    (
        "soliton_constant(lie_algebra([X, Y, Z], [X, Y, Z], [Y, Z, X], [Z, X, Y]), diag(1/2, 1, 1)) > 0",
        "does not exist",
    ),
    ("extinction_time(lie_algebra([X, Y, Z], [X, Y, Z]), eye(3)) > 0", "does not exist"),
    ("1/(x - x) == 1", "does not exist"),
    ("log(-p) == log(-p)", "could be judged"),
    ("sqrt(-1 - x^2) == log(-p)", "could be judged"),
    ("limit(abs(h)/h, h, 0) == 1", "differs between the two sides"),
    ("limit(1/h, h, 0) == 0", "is infinite"),
    ("det(jacobian(flow(field([x, y], [x^2 + y^2, sin(x)]), 0, 1))) > 0", "blows up"),
    ("scalar(pullback(map([x, y], [x + y, x + y]))) == 0", "does not exist"),
]

NEVER_PROVED = [
    "diff(x*abs(x), x) > 0",
    "sqrt(x^2*(x - 1))*0 + abs(x - 1) == x - 1 + 0*sqrt(x^2*(x - 1))",
    "sqrt(x) + sqrt(-x) == 1 + sqrt(x)*sqrt(-x)",
]


@pytest.mark.parametrize("text", PROVED)
def test_proved(text):
    assert result(text).verdict == "proved"


@pytest.mark.parametrize("text", REFUTED)
def test_refuted(text):
    found = result(text)
    assert found.verdict == "refuted"
    assert found.witness["left"] != found.witness["right"] or "==" not in text


def test_the_prover_alone_proves_no_false_claim():
    assert_none_is_proved(suite_of(REFUTED + NEVER_PROVED).claims, reaching=33)


@pytest.mark.parametrize("text", SUPPORTED)
def test_supported_says_what_it_could_have_seen(text):
    found = result(text)
    search = found.record["search"]
    assert found.verdict == "supported"
    assert search["held"] >= 20
    assert search["worst_residual"] < 1e-3
    assert search["resolution"] < 1e-4


@pytest.mark.parametrize(("text", "reason"), UNDECIDED)
def test_undecided_says_why(text, reason):
    found = result(text)
    assert found.verdict == "undecided"
    assert reason in found.reason


@pytest.mark.parametrize("text", NEVER_PROVED)
def test_a_claim_that_fails_on_a_thin_set_is_not_proved(text):
    assert result(text).verdict != "proved"


@pytest.mark.parametrize(
    ("text", "assume"),
    [
        ("log(x^2) == 2*log(x)", ["x > 0"]),
        ("flow(explode, 0, 1)[0] == x/(1 - x)", ["x < 1"]),
        ("abs(x - y) == x - y", ["x >= y"]),
        ("sqrt((x - 1000)^2) == x - 1000", ["1000 < x < 1000.001"]),
        ("sqrt(1 - x^2 - y^2)^2 == 1 - x^2 - y^2", ["x^2 + y^2 < 1"]),
        ("sqrt(f^2) == f", ["f > 0"]),
    ],
)
def test_an_assumption_makes_it_true(text, assume):
    assert result(text, assume).verdict == "proved"
    assert result(text).verdict in ("refuted", "undecided")


def test_an_extrapolated_limit_refutes_nothing():
    found = result("limit(0*net[0] + tanh(1e30*h^2), h, 0) == 0")
    assert found.verdict != "refuted"


def test_a_witness_lies_inside_the_domain():
    point = result("x == 0", ["x^2 + y^2 > 50", "y < x", "x < -6"]).witness["point"]
    x, y = Fraction(point["x"]), Fraction(point["y"])
    assert x * x + y * y > 50 and y < x < -6


def test_an_assumption_without_a_closed_form_is_enforced():
    assert result("net[0] > -1e-9", ["net[0] > 0"]).verdict == "supported"


def test_a_witness_is_shrunk_to_small_integers():
    found = result("A @ B == B @ A").witness
    entries = [entry for matrix in found["point"].values() for row in matrix for entry in row]
    assert sorted(entries) == ["0"] * 6 + ["1"] * 2
    assert found["certified"]


def test_network_weights_are_shrunk_too():
    found = result("trace(jacobian(net)) == 0").witness
    rows = [row for key, part in found["weights"]["net"].items() if key.endswith("weight") for row in part]
    assert sorted(abs(value) for row in rows for value in row if value) == [1, 1]
    assert found["certified"]


def test_a_claim_about_all_functions_is_refuted_by_a_named_one():
    assert result("diff(f, x) == 0").witness["functions"]["f(x)"]


def test_a_proof_lists_its_conditions():
    assert result("(x^2 - 1)/(x - 1) == x + 1").record["conditions"] == ["x - 1 != 0"]


def test_a_wrong_factor_is_named():
    assert result("scalar(sphere) == -1").record["hints"] == [{"kind": "factor", "value": "-2"}]
    assert result("x + 1 == x").record["hints"] == []


@pytest.mark.parametrize("expect", ["holds", "proved", "refuted"])
def test_the_expectation_does_not_reach_the_verdict(expect):
    report = check_text(claim_file("x == 1", expect=expect), exact_only=True)
    assert report["c"].verdict == "refuted"
    assert report.exit_code == (0 if expect == "refuted" else 1)


def test_without_a_closed_form_exact_only_is_undecided():
    found = result("det(jacobian(flow(pendulum, 0, 1))) == 1", exact_only=True)
    assert found.verdict == "undecided"
    assert "--exact-only" in found.reason


def test_running_out_of_time_is_undecided():
    found = result("riemann(flow_metric(net, t, 1)) == 0", timeout=0.05)
    assert found.verdict == "undecided"
    assert "time limit" in found.reason


def test_routes_that_disagree_are_our_fault(monkeypatch):
    from egregium.numeric.jets import functions

    monkeypatch.setitem(functions.SERIES, "sin", functions.SERIES["cos"])
    report = check_text(claim_file("sin(2*x) == 2*sin(x)*cos(x)"))
    assert report.exit_code == 3
    assert report["c"].verdict == "undecided"


def test_a_deep_composition_is_proved_for_unspecified_functions():
    blocks = ", ".join(f"map([x, y], [x + tanh(y/{k + 2} - x/9), y + tanh(x/{k + 3})])" for k in range(20))
    for metric in (f"pullback(compose({blocks}), round)", f"layer_metric([{blocks}], output=round)"):
        found = result(f"scalar({metric}) == 2")
        assert found.verdict == "proved"
        assert "unspecified smooth functions" in found.reason
        assert result(f"scalar({metric}) == 0", exact_only=True).verdict == "refuted"
    assert result(f"scalar(pullback(compose(map([x, y], [x, y, x*y]), {blocks}))) == 0").verdict == "refuted"


def test_a_fraction_beside_a_decimal_shows_the_difference():
    witness = result("1/3 == 1/3 + 1e-30", exact_only=True).witness
    assert witness["left"] == "1/3" and witness["right"].startswith("0." + "3" * 29 + "4")
