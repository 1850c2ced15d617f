"""False claims that random points do not find, each with the place where its witness must lie."""

from fractions import Fraction

import pytest
from claims import result
from egregium.verify.model.operations import Error
from egregium.verify.search.numeric.conditioning import sensitive_parts
from proofs import assert_none_is_proved, suite_of

TINY = Fraction(1, 10**5)


def near(**centre):
    return lambda point: all(abs(point[name] - Fraction(value)) < TINY for name, value in centre.items())


def positive(u):
    """The claim that u is never negative."""
    return f"abs({u}) == {u}"


def ramp(u):
    return f"(abs({u}) + {u})"


EXACT = [
    (positive("1e30 - x"), lambda p: p["x"] > 10**30),
    (positive("1000 - log(p)"), lambda p: p["p"] > 10**434),
    (positive("x^2 - 2.46913*x + 1.5241507392"), near(x="1.234565")),
    (positive("(exp(x) + x - 77)^2 - 2e-30"), near(x="4.286527")),
    (positive("abs(x - 3*y - 0.77) - 1e-20"), lambda p: abs(p["x"] - 3 * p["y"] - Fraction("0.77")) < TINY),
    (positive("(x + y - 0.31)^2 + 1e6*(x - y + 7.7)^2 - 1e-24"), near(x="-3.695", y="4.005")),
    (f"{ramp('1e-9 - abs(x + y - 0.7)')}*{ramp('1e-9 - abs(x - y - 31.7)')} == 0", near(x="16.2", y="-15.5")),
    ("sin(x)^2 + cos(x)^2 == 1 + exp(-10^12*(x - 0.3721)^2)", near(x="0.3721")),
    ("ricci(round) == round*(1 + exp(-1e14*((x - 3.3)^2 + (y + 1.7)^2)))", near(x="3.3", y="-1.7")),
    ("asin(sin(x/1e40)) == x/1e40", lambda p: 10**40 < abs(p["x"]) < 10**42),
    ("sqrt(p + 10^40 - 2*10^20*sqrt(p)) == 10^20 - sqrt(p)", lambda p: p["p"] > 10**40),
    ("log(1 - w) > -1000", lambda p: 1 - p["w"] < Fraction(1, 10**434)),
    ("(x - 17/13)^2 + (y - 2/7*x)^2 > 0", lambda p: p["y"] == Fraction(34, 91)),
    ("(x^2 + y^2 - 169)^2 > 0", lambda p: p["x"] ** 2 + p["y"] ** 2 == 169),
    ("sin(x)^2 + cos(x)^2 + (x - 1.234)^2 > 1", lambda p: p["x"] == Fraction("1.234")),
    ("(1.37 - x)^2 + 100*(y - x^2)^2 > 1e-30", near(x="1.37", y="1.8769")),
    ("p^p > 0.69220062755535", near(p="0.367879")),
    ("limit(x^2/(x^2 + h^2), h, 0) == 1", lambda p: p["x"] == 0),
    ("n^p > 0", lambda p: p["n"] == 0),
]

NUMERIC = [
    ("net[0] + abs(x - 1e6) == net[0] + 1e6 - x", lambda p: p["x"] > 10**6),
    ("0*net[0] + exp(-10^12*((x - 0.3721)^2 + (y - 2.2)^2)) == 0", near(x="0.3721", y="2.2")),
    ("integrate(exp(sin(r)), r, 0, 1)*(x - 0.777)^2 > 1e-10", near(x="0.777")),
]


def witness_of(found):
    assert found.verdict == "refuted"
    return {name: Fraction(value) for name, value in found.witness["point"].items()}


@pytest.mark.parametrize(("text", "place"), EXACT, ids=lambda value: value if isinstance(value, str) else "")
def test_the_witness_is_where_the_claim_fails(text, place):
    found = result(text, exact_only=True)
    assert place(witness_of(found))
    assert found.witness["certified"]


@pytest.mark.parametrize(("text", "place"), NUMERIC, ids=lambda value: value if isinstance(value, str) else "")
def test_the_numeric_route_is_guided_too(text, place):
    assert place(witness_of(result(text)))


def test_the_prover_alone_proves_none_of_them():
    assert_none_is_proved(suite_of(text for text, _ in EXACT).claims, reaching=len(EXACT))


def test_the_least_gap_may_lie_on_a_curved_boundary():
    found = result("x + y <= 1.41421356237309", ["x^2 + y^2 <= 1"], exact_only=True)
    assert near(x="0.7071068", y="0.7071068")(witness_of(found))


def test_a_domain_that_random_points_miss_is_found():
    disc = ["(x - 5.5)^2 + (y - 77)^2 < 1e-20"]
    assert near(x="5.5", y="77")(witness_of(result("x == 0", disc, exact_only=True)))
    assert result("sin(x)^2 + cos(x)^2 == 1", disc, exact_only=True).verdict == "proved"


def test_a_gap_beyond_any_precision_is_read_from_the_normal_form():
    found = result("sin(x)^2 + cos(x)^2 == 1 + exp(-10^6)", exact_only=True)
    assert found.witness["difference"] == "-3.29683e-434295"


@pytest.mark.parametrize(("text", "place"), [("(x^2 - 2)^2 > 0", "1.414213562"), ("cos(x) > -1", "near x =")])
def test_a_failure_at_irrational_points_only_is_undecided(text, place):
    found = result(text, exact_only=True)
    assert found.verdict == "undecided"
    assert place in found.reason


def test_a_gap_that_closes_outside_the_domain_is_no_doubt():
    assert result("x < y", ["exp(x) < exp(y)"], exact_only=True).verdict in ("proved", "supported")


@pytest.mark.parametrize(
    "text",
    [
        "sqrt(1e30 - x)^2 == 1e30 - x",
        "sqrt((x - 0.37)^2 - 1e-20)^2 == (x - 0.37)^2 - 1e-20",
        "integrate(1/cos(r)^2, r, 0, theta) == tan(theta)",
        "integrate(1/cos(r/1e6)^2, r, 0, p) == 1e6*tan(p/1e6)",
        "integrate(1/(1 - sin(r)), r, 0, theta) == tan(theta) + 1/cos(theta) - 1",
    ],
)
def test_a_side_that_is_missing_on_a_hidden_part_stops_a_proof(text):
    assert result(text, exact_only=True).verdict == "undecided"


def test_a_pinned_domain():
    assert result("exp(x - y) == 1", ["x >= y", "x <= y"], exact_only=True).verdict == "proved"
    assert witness_of(result("x == 2", ["x >= 1", "x <= 1"], exact_only=True)) == {"x": 1}


def test_a_stand_in_has_no_hidden_law():
    header = '[symbols]\nx = "real"\ny = "real"\nz = "real"\nv = { of = ["x", "y", "z"] }\n'
    text = "det(hessian(diff(v, x), metric([x, y, z], eye(3)))) == 0"
    assert result(text, header=header, exact_only=True).witness["functions"]["v(x, y, z)"]


def test_a_quotient_of_rounding_noise_is_no_witness():
    assert result("0*net[0] + 1/(cosh(40 + w)^2 - sinh(40 + w)^2) == 1").verdict == "undecided"


def test_a_divisor_is_examined_inside_a_sum():
    relation = suite_of(["1 + 2/(x - y) == x - y"]).claims[0].statement.relation
    assert sensitive_parts([relation.left]) == [(relation.right, Error.DIVISOR)]


def test_a_solver_that_steps_over_a_feature_refutes_nothing():
    assert result("flow(field([y], [exp(-r^2)*(2 + sin(y))], time=r), -10000, 30000)[0] > y + 1").verdict != "refuted"


def test_a_normal_form_that_is_not_zero_is_never_supported():
    """It fails only beyond exp(10⁴), where no witness can be written down."""
    assert result(f"{ramp('x - exp(10000)')}*log(p) == 0", exact_only=True).verdict == "undecided"


def test_digits_lost_inside_a_curvature_are_not_taken_for_a_fault():
    chart = "map([x, y, z, a], [x, y + 3*cos(z)/2, z, a + x - cos(z)])"
    g = f"pullback({chart}, metric([x, y, z, a], diag(1, (2 + exp(-6*x))^2, 1, 1)))"
    assert result(f"einstein({g}) == 0", ["3 < x < 4"]).verdict == "refuted"
