import pytest
from claims import HEADER, check_text, claim_file, result

WARPED = "metric([x, y], dx^2 + exp(2*x)*dy^2)"
LINEAR = "field([x, y], A @ [x, y])"


def hints(text, **options):
    found = result(text, **{"exact_only": True, **options})
    assert found.verdict == "refuted"
    assert len(found.hints) == len(found.record["hints"])
    return {hint["kind"]: hint for hint in found.record["hints"]}


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("diff(x^3, x) == x^2", "factor", "3"),
        ("ricci(sphere) == -sphere", "factor", "-1"),
        ("integrate(x*sin(t)^2, t, 0, pi) == x", "factor", "1/2*pi"),
        ("ricci(sphere) == -sphere", "convention", "ricci_sign = -1"),
        ("scalar(sphere) + 2 == 0", "convention", "ricci_sign = -1"),
        ("scalar(round) < 0", "convention", "ricci_sign = -1"),
        ("riemann(sphere)[0, 1, 0, 1] == sin(theta)^2", "convention", "riemann_sign = -1"),
        ("christoffel(sphere)[1, 1, 0] == -sin(theta)*cos(theta)", "convention", 'christoffel_slots = "ijk"'),
        ("jacobian(bend) == [[-1, 2*x], [0, 0]]", "transpose", "the right side transposed"),
        ("einsum('ij,k->ijk', A, [x, y]) == einsum('ij,k->kij', A, [x, y])", "transpose", "einsum('abc->bca', right side)"),
        ("pullback(map([x, y], [x*y, y])) == jacobian(map([x, y], [x*y, y])) @ transpose(jacobian(map([x, y], [x*y, y])))",
         "transpose", "each Jacobian transposed"),
        ("grad([x, y] @ A @ [1, 0], metric([x, y], eye(2))) == [1, 0] @ A", "transpose", "A transposed on the right side"),
        (f"scalar({WARPED}) == -1", "sectional", "the mean sectional curvature, scalar/(n(n - 1)), in place of the scalar curvature"),
        ("sectional(sphere, [1, 0], [0, 1]) == 2", "sectional", "the scalar curvature in place of the sectional curvature"),
        ("expm(A) @ expm(B) == expm(A + B)", "condition", "A and B commute"),
        (f"flow_metric({LINEAR}, 0, t) == expm(t*(A + transpose(A)))", "condition", "A is normal"),
        (f"det(jacobian(flow({LINEAR}, 0, t))) == 1", "condition", "A has trace zero"),
        ("scalar(metric([x, y], dx^2 + exp(2*(a - 3)*x)*dy^2)) == 0", "condition", "a == 3"),
        ("(x + y)^2 == x^2 + y^2", "condition", "x == 0, or y == 0"),
        ("sqrt(x^2) == x", "domain", "x >= 0"),
        ("abs(x - y) == x - y", "domain", "x - y >= 0"),
        ("asin(sin(x)) == x", "domain", "x >= -pi/2 and x <= pi/2"),
        ("x^2 <= x", "domain", "x >= 0 and x <= 1"),
        ("x^2 + y^2 > 2*x*y", "domain", "x != y"),
    ],
    ids=lambda value: value[:30],
)  # fmt: skip
def test_a_hint(text, kind, value):
    assert hints(text)[kind]["value"] == value


def test_a_named_condition_comes_with_its_equations():
    hint = hints("A @ transpose(A) == transpose(A) @ A")["condition"]
    assert hint["value"] == "A is normal" and "proved" not in hint
    assert "(A[0,1] - A[1,0])*(A[0,1] + A[1,0]) == 0" in hint["equations"]


@pytest.mark.parametrize(
    "text",
    [
        "x == 2*x + exp(-10^6*(x - 7)^2)",  # a factor at nearly every point
        "sin(x) == sin(x)*(1 + 1e-25)",
        "exp(x) == x",
        "a*diff(x^2, x) == a*exp(x)",  # true, and empty, at a = 0
        "ricci(bumpy) == bumpy",
    ],
)
def test_a_guess_that_fails_its_check_is_no_hint(text):
    assert hints(text) == {}


def test_a_hint_without_a_proof_says_so():
    found = result("flow(net, 0, 1) == -flow(field([x, y], 2*net), 0, 1/2)")
    assert found.record["hints"] == [{"kind": "factor", "value": "-1", "proved": False}]
    assert "not proved" in found.hints[0]


@pytest.mark.parametrize(
    ("setting", "text"),
    [
        ("Ricci_Sign = -1", "[scalar(sphere), ricci(sphere)[0, 0], sectional(sphere, [1, 0], [0, 1])] == [-2, -1, 1]"),
        ('riemann_sign = "−1"', "riemann(sphere)[0, 1, 0, 1] == sin(theta)^2"),
        ('riemann_slots = "lkij"', "riemann(sphere)[theta, phi, theta, phi] == sin(theta)^2"),
        ('riemann_slots = "ijkl"', "lower_index(riemann(sphere), sphere, 3)[0, 1, 0, 1] == -sin(theta)^2"),
        ('christoffel_slots = "ijk"', "christoffel(sphere)[1, 1, 0] == -sin(theta)*cos(theta)"),
    ],
)
def test_a_declared_convention_holds_on_both_routes(setting, text):
    found = result(text, header=f"[conventions]\n{setting}\n{HEADER}")
    assert found.verdict == "proved" and found.record["agreement"]["points"]


def test_the_report_states_the_convention_and_a_hint_is_absolute(tmp_path):
    report = check_text(
        claim_file("ricci(sphere) == sphere", f"[conventions]\nricci_sign = -1\n{HEADER}"), exact_only=True
    )
    assert {"kind": "convention", "value": "ricci_sign = 1"} in report["c"].record["hints"]
    report.write(tmp_path)
    assert "Ric = −g" in (tmp_path / "report.md").read_text(encoding="utf-8")
