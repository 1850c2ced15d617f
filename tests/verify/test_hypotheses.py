"""Claims that turn on the hypothesis of a rule: continuity, a thin kink, an inner point, or a resolved solve."""

from pathlib import Path

import pytest
from claims import result
from egregium.verify import check
from egregium.verify.papers import built_in
from egregium.verify.readers import loader
from proofs import OPTIONS, assert_none_is_proved, quick_loading

CASES = Path(__file__).parent / "cases" / "hypotheses"
REFUSED = {"module"}  # a derivative that a moving jump adds to


@pytest.mark.parametrize("path", sorted(CASES.glob("*.toml")), ids=lambda path: path.stem)
def test_each_case_gets_its_verdict(path):
    for name, found in check(path, allow_code=True).items():
        assert found.met or (name in REFUSED and "would miss the kink or the jump" in found.reason), str(found)
        for hint in found.record["hints"] if name == "with-a-parameter" else ():
            assert hint["value"] not in ("c >= 0", "z == 0", "y >= 0 and y <= 1")


def test_the_prover_alone_proves_no_claim_that_a_file_expects_to_be_refuted():
    paths = [*CASES.glob("*.toml"), *CASES.parent.glob("*.toml"), *built_in().values()]
    with quick_loading():
        claims = [claim for path in paths for claim in loader.load(path, OPTIONS).claims]
    assert_none_is_proved([c for c in claims if c.expect == "refuted" and c.statement], reaching=99, long=False)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("diff(max(0, max(0, x)), x) == diff(max(0, x), x)", "proved"),
        ("diff(max(max(x, 0), max(y, 0)), x)*diff(max(max(x, 0), max(y, 0)), y) == 0", "proved"),
        ("diff(abs(a*x), x)^2 == a^2", "proved"),
        ("diff(abs(a*x), x)^2 > 0", "refuted"),
        ("diff(sqrt(max(sin(x), 0)), x)^2 > 0", "refuted"),
        ("diff(acos(min(1, p)), p) < 0", "refuted"),
        ("at(diff(sqrt(max(x, 0)), x, 2), x=-1) == 0", "proved"),
        ("diff(sqrt(x^2 + y^2), x)^2 + diff(sqrt(x^2 + y^2), y)^2 == 1", "proved"),
        ("diff(abs(x*y), x, y)^2 == 1", "proved"),
    ],
)
def test_a_kink_may_be_flat(text, verdict):
    assert result(text, exact_only=True).verdict == verdict


@pytest.mark.parametrize("assume", [["a*x >= 0"], ["a^2 + x^2 <= 1"], ["a <= x", "x <= 1"]])
def test_continuity_still_reaches_a_pole_from_inside(assume):
    assert result("a*integrate(exp(a*r), r, 0, x) == exp(a*x) - 1", assume, exact_only=True).verdict == "proved"


def test_an_assumption_holds_where_the_function_is_used():
    found = result("f(x + 1) + f(2*y) > 0", ["f > 0"], exact_only=True)
    assert found.verdict == "proved" and "the assumptions on f hold wherever it is used" in found.record["domain"]
    assert result("f(x + 1) > f(x) + 1", ["f' > 0"], exact_only=True).verdict == "refuted"
    assert result("f(x) > 0", ["f(y) > 0"], exact_only=True).verdict == "refuted"


def test_an_assumption_that_cannot_be_checked_along_a_flow_refutes_nothing():
    found = result("at(flow(field([x], [f]), 0, 1/100)[0], x=0) > 1", ["f' > 0"])
    assert found.verdict == "undecided" and "could not be checked" in found.reason


def test_points_that_both_sides_lose_are_not_support():
    slow, fast = (f"flow(field([x], [{k}*(x^2 + sin(x))]), 0, 1/{k})[0]" for k in (1, 2))
    assert "no value at" in result(f"{slow} == {fast}").reason
    assert result("sqrt(net[0])^2 == sqrt(net[0])*sqrt(net[0])").verdict == "proved"


def test_a_value_that_is_all_rounding_is_no_witness():
    at = "x=-2096763/2621440, y=561695/262144, t=660613/2097152"
    assert result(f"at(riemann(flow_metric(pendulum, t, 1)), {at}) == 0").verdict == "proved"


def test_numbers_too_long_to_print():
    assert result("(1 + 1/2000)^2000 < e", exact_only=True).verdict == "proved"
    assert result("(1 + 1/2000)^2000*x == e*x", exact_only=True).verdict == "refuted"


@pytest.mark.parametrize(
    ("text", "assume", "verdict"),
    [
        ("x*f(0)^p + x >= 0", ["f(0) >= 0", "f(0)*x >= 0"], "refuted"),
        ("at(diff((n*x + n^2)^w, x), x=0) >= w", ["n <= 1", "w <= 1/2"], "refuted"),
        ("diff((x^2 - 1)^p, x) == 2*p*x*(x^2 - 1)^(p - 1)", [], "proved"),
        ("diff(max(x, 0)^p, x) >= 0", [], "proved"),
        ("partials(norm(A @ [x, y])^2, [x, y]) == 2*transpose(A) @ A @ [x, y]", [], "proved"),
        ("diff(max(f, 0)^2, x) == 2*max(f, 0)*diff(f, x)", [], "proved"),
        ("f(a) > 0", ["f > u > 0"], "supported"),
        ("f(x) > 0", ["f(2*x) > 0"], "undecided"),
        ("pullback(map([x, y], [y, f]), half_space([x, y]))[1, 1]*f(0) > 0", [], "refuted"),
        ("integrate(1/half_space([x, y])[1, 1]/y, y, 1, a) >= -1/2", [], "proved"),
    ],
)
def test_powers_linked_assumptions_and_charts(text, assume, verdict):
    assert result(text, assume, exact_only=True).verdict == verdict


def test_a_kink_of_our_own_formula_is_part_of_the_domain():
    assert (
        result("diff(integrate(abs(r), r, 0, x), x) + y >= 0", ["x >= 0", "x*y >= 0"], exact_only=True).verdict
        != "proved"
    )


def test_equal_sides_without_a_closed_form_are_no_support():
    assert result("integrate(abs(a*sin(r)), r, -1, 1) > 0").witness["point"] == {"a": "0"}
    assert (
        "seem to be equal near a = 0"
        in result("at(flow(field([x], [abs(a)*(2 + sin(x^2))]), 0, 1)[0], x=0) > 0").reason
    )


def test_derivatives_of_an_integral_across_a_kink():
    total, weight = "integrate({}*abs(r - w)*exp(sin(r)), r, 0, 1)", "exp(sin(r))"
    first = f"diff({total.format(1)}, w) == integrate({weight}, r, 0, w) - integrate({weight}, r, w, 1)"
    assert result(first, timeout=6).verdict == "supported"
    assert "would miss the kink" in result(f"diff({total.format('1e-9')}, w, 2) == 2e-9*exp(sin(w))", timeout=6).reason
