"""Claims with integer symbols, as users state them and as reports tell of them."""

import pickle

import pytest
import sympy as sp
from egregium.verify import InputError, check_claim
from egregium.verify.cli.app import app
from egregium.verify.engine.verdict import in_words
from egregium.verify.model.options import Options
from egregium.verify.readers.inline import Context, suite_for
from egregium.verify.report.evidence import assignments
from egregium.verify.report.parts import plain
from typer.testing import CliRunner

SYMBOLS = {
    **dict.fromkeys("AB", "R^(n, n)"),
    **dict.fromkeys("xy", "R^n"),
    "W": "R^(m, n)",
    "f": {"of": ["x"], "shape": ["n"]},
}
n, m, t = sp.symbols("n m t")
i, j = sp.symbols("i j", integer=True)
A, B, W, x, y = (sp.MatrixSymbol(*own) for own in [("A", n, n), ("B", n, n), ("W", m, n), ("x", n, 1), ("y", n, 1)])


def checked(claim, **names):
    return check_claim(claim, symbols=SYMBOLS, exact_only=True, **names)


@pytest.mark.parametrize(
    ("claim", "hints"),
    [
        ("grad(||W @ x||^2, x) == W.T @ W @ x", [("factor", "2")]),
        ("div(x/||x||^2, x) == 1/||x||^2", [("factor", "(n - 2)")]),
        ("mean(x) == sum(x)", [("factor", "1/n")]),
        ("sum(i, i, 1, k) == k", [("factor", "(k + 1)/2")]),
        ("x @ y.T == y @ x.T", [("transpose", "the right side transposed")]),
        ("grad(x.T @ A @ x, x) == 2*A @ x", [("condition", "A is symmetric")]),
        (
            "<A @ x, y> == <x, A @ y>",
            [("transpose", "A transposed on the right side"), ("condition", "A is symmetric")],
        ),
        ("(A @ B).T == A.T @ B.T", [("order", "A and B exchanged on the right side")]),
        ("(A + B) @ (A - B) == A @ A - B @ B", [("condition", "A and B commute")]),
        # At the smallest size, a factor mends each of these.
        ("trace(A)^2 == 2*trace(A @ A)", []),
        ("det(A) == -trace(A)", []),
        # W is square at one of the sizes that are tried.
        ("norm(W @ ones(n))^2 == frobenius(W)^2", []),
    ],
)
def test_a_hint_holds_at_every_size(claim, hints):
    found = checked(claim)
    assert found.verdict == "refuted"
    assert [(own["kind"], own["value"]) for own in found.record["hints"]] == hints


def test_a_witness_has_its_sizes_and_functions():
    found = checked("jacobian(f, x) == jacobian(f, x).T")
    assert found.record["instance"] == {"n": "2"}
    assert found.witness["point"]["n"] == "2"
    assert [*found.witness["functions"]] == ["f[0](x)", "f[1](x)"]
    assert found.record["domain"] == ["n positive integer", "x in R^n", "f(x) any smooth function, in R^n"]


@pytest.mark.parametrize(
    ("claim", "assume", "instance"),
    [
        ("max(x) == x[8]", ["n >= 9"], {"n": "9"}),
        ("max(x)*eye(n - 6) == eye(n - 6)", [], {"n": "7"}),
        ("max(z) == z[0]", [], {"n": "8"}),
        ("n == m", ["n >= 20", "m >= 30"], {"n": "20", "m": "30"}),
        ("cos(pi*n/170) > -1", [], {"n": "170"}),
        ("n^2 - 40*n + 390 > 0", [], {"n": "17"}),
    ],
)
def test_failures_beyond_the_small_values(claim, assume, instance):
    symbols = {**dict.fromkeys("nm", "positive integer"), "x": "R^n", "z": "R^(n - 6)"}
    assert check_claim(claim, symbols=symbols, assume=assume, exact_only=True).record["instance"] == instance


def test_an_index_that_is_never_in_range_is_named():
    with pytest.raises(InputError, match="from 0 to n - 1"):
        checked("max(x) == x[n]")


def test_a_side_that_is_missing_at_larger_values_is_not_supported():
    found = check_claim("log(10 - n) < 10", symbols={"n": "positive integer"}, exact_only=True)
    assert found.verdict == "undecided" and found.reason.startswith("For n = 10, the left side does not exist")


@pytest.mark.parametrize("size", ["n", "2"])
def test_no_hint_asks_a_skew_matrix_to_be_symmetric(size):
    found = check_claim("det(K) == 0", symbols={"K": f"Skew({size})"}, exact_only=True)
    assert found.verdict == "refuted" and "K is symmetric" not in [own["value"] for own in found.record["hints"]]


def test_a_refuted_chain_names_its_link():
    assert checked("0 <= ||x|| <= <x, x>").witness["link"] == "||x|| <= <x, x>"


def test_many_values_are_summarised():
    assert in_words([{"n": k} for k in (*range(1, 17), 32, 33)]) == "n = 1 to 16, 32, 33"
    assert in_words([{"n": 1, "m": 2}, {"n": 1, "m": 1}]) == "(n, m) = (1, 1), (1, 2)"
    assert in_words([{"n": k, "m": 2 * k} for k in range(1, 6)]) == "5 choices with n from 1 to 5 and m from 2 to 10"
    assert plain(assignments({"x": ["0"] * 11 + ["1"], "y": ["0", "1"]})) == "x = 0 except x₁₂ = 1, y = [0, 1]"


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("W @ x == x", r"\[m\] with a vector of shape \[n\]"),
        ("prod(x)*W @ x == kron(x, x)", r"\[m\] with a vector of shape \[n\*n\]"),
    ],
)
def test_wrong_shapes_are_told_in_the_users_sizes(claim, message):
    with pytest.raises(InputError, match=message):
        checked(claim)


def test_the_domain_has_the_users_sizes_where_a_word_needs_a_number():
    assert checked("prod(x) == 1").record["domain"] == ["n positive integer", "x in R^n"]


def test_a_size_is_a_positive_integer():
    with pytest.raises(InputError, match="n is a size"):
        check_claim("x == x", symbols={"x": "R^n", "n": "real"})


def test_show_asks_for_the_sizes():
    asked = CliRunner().invoke(app, ["show", "x^T @ x", "--symbol", "x=R^n"])
    assert asked.exit_code == 2 and "--let n=3" in asked.output


def test_a_family_survives_the_way_to_a_spawned_worker():
    suite = suite_for("q(2*x) == x <= x", Context(SYMBOLS, {"q(v)": "grad(<v, v>^2, v)"}), Options())
    first, second = (own.claims[0].family.at({"n": 2}) for own in (suite, pickle.loads(pickle.dumps(suite))))
    assert first == second and second.statement.relation.left.shape == (2,)


@pytest.mark.parametrize(
    ("left", "right", "point"),
    [
        ((A * B).I, A.I * B.I, {"n": "2"}),
        (x.T * A * y, y.T * A * x, {"n": "2"}),
        (x * y.T * x, x * x.T * x, {"n": "1"}),
        (sp.Trace(W.T * W + sp.Identity(n)), sp.Trace(W * W.T + sp.Identity(m)), {"m": "1", "n": "2"}),
        (sp.Sum(x[i, 0] ** 2, (i, 0, n - 1)), x[0, 0] ** 2, {"n": "2"}),
        (sp.HadamardPower(A, 2), A * A, {"n": "2"}),
        (sp.KroneckerProduct(x.T * y, A), sp.Trace(A) * x * y.T, {"n": "2"}),
        (sp.Symbol("k", integer=True, negative=True), -1, {"k": "-2"}),
        (sp.Sum(1, (i, 1, j)), sp.Abs(j), {"j": "-1"}),
    ],
    ids=str,
)
def test_sympy_matrices_and_sums(left, right, point):
    found = check_claim(sp.Eq(left, right, evaluate=False), exact_only=True)
    assert found.verdict == "refuted" and found.record["instance"] == point


def test_a_backward_sum_keeps_sympys_meaning():
    assert check_claim(sp.Eq(sp.Sum(i, (i, 1, -3)), sp.Sum(i, (i, 1, -3)).doit(), evaluate=False), exact_only=True)


@pytest.mark.parametrize(
    ("claim", "g"),
    [
        ("g(t, 2) == t^2 + 2", sp.Lambda((t, m), t**2 + m)),
        ("g(1) == 1 + t", lambda t: t + sp.Symbol("t")),
        ("g([[0, 1], [0, 0]], [[0, 0], [1, 0]]) == diag(1, -1)", lambda P, Q: P @ Q - Q @ P),
    ],
)
def test_python_functions_are_definitions(claim, g):
    assert check_claim(claim, g=g, exact_only=True).verdict == "proved"


def test_a_python_function_does_not_make_matrices_commute():
    with pytest.raises(InputError, match="ambiguous"):
        checked("g(A, B) == 0", g=lambda P, Q: P * Q - Q * P)


INTEGERS = {"n": "positive integer", "m": "positive integer", "k": "integer"}


@pytest.mark.parametrize(
    ("claim", "assume", "values"),
    [
        ("abs(n - 2*m - 37) > 0", [], {"n": "39", "m": "1"}),
        ("k^2 + 81*k + 1640 > 0", [], {"k": "-40"}),
        ("sum(i, i, 1, n) < 10^9", [], {"n": "44721"}),
        ("abs(sum(i^2, i, 1, n) - 338350) > 0", [], {"n": "100"}),
        ("n*m < 250000", ["n + m == 1000"], {"n": "500", "m": "500"}),
        ("n + m > 100", ["n*m == 1001"], {"n": "13", "m": "77"}),
    ],
)
def test_a_failure_at_isolated_or_distant_integers(claim, assume, values):
    assert check_claim(claim, symbols=INTEGERS, assume=assume, exact_only=True).witness["point"] == values


@pytest.mark.parametrize(
    ("assume", "verdict"),
    [(["n + m == 40"], "proved"), (["n + m == 40", "n == 3*m"], "proved"), (["n + m == 40", "n == 2*m"], "undecided")],
)
def test_equalities_between_integers_need_a_whole_solution(assume, verdict):
    assert check_claim("n == 40 - m", symbols=INTEGERS, assume=assume, exact_only=True).verdict == verdict


def test_a_long_sum_of_a_polynomial_has_the_value_of_its_terms():
    total = sum((i - 3) ** 4 * (2 * i + 1) for i in range(-7, 91))
    assert check_claim(f"sum(t*(i - 3)^4*(2*i + 1), i, -7, 90) == {total}*t", exact_only=True).verdict == "proved"


def test_where_the_sides_exist_is_told_for_every_size():
    (condition,) = checked("x/dot(x, y) == x*dot(y, x)^(-1)").record["conditions"]
    assert condition.startswith("each of their operations is defined, which for n = 2 means x[0]*y[0]")
