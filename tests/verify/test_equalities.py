"""Claims under equalities and on the named sets: their verdicts, and witnesses that are exact and small."""

import random
from fractions import Fraction

import pytest
from egregium.symbolic.core.balls import Enclosure, exact
from egregium.symbolic.core.conditions import Condition
from egregium.symbolic.core.terms import add, call, mul, symbol, term
from egregium.symbolic.kernel import equalities
from egregium.symbolic.kernel.goals import Goal
from egregium.symbolic.kernel.theorem import apply
from egregium.symbolic.tactics.prove import holds, prover
from egregium.verify import check_claim
from egregium.verify.engine.investigate import investigate
from egregium.verify.engine.verdict import decide
from egregium.verify.model.errors import InputError
from egregium.verify.model.options import Options
from egregium.verify.search.space import Space
from egregium.verify.search.sweep import sweep
from proofs import assert_none_is_proved, suite_of
from sympy import Matrix, eye

RANGES = {
    "x y z t": "real", "c": "positive", "u v": "R^N", "A B": "R^(N, N)", "W": "R^(N, 2)", "S V": "SPD(N)", "P": "PSD(N)",
    "Q": "Orthogonal(N)", "R": "SO(N)", "m": "Simplex(N)", "p q": "Sphere(N)", "w": "tangent(p)", "a": "Lorentz(N)",
    "h": "tangent(a)", "b": "Poincare(N, c)",
}  # fmt: skip
CIRCLE, TRIALS = "x^2 + y^2 == 1", 30
PROVED = [
    ("sqrt(2 - x^2 - y^2) == 1", CIRCLE),
    ("x + y <= 3/2", CIRCLE),
    ("x*y == x + y", "1/x + 1/y == 1"),
    ("abs(x + y) == abs(x) + abs(y)", "x*y == 0"),
    ("log(y) == x", "y == exp(x)"),
    ("x*integrate(exp(x*t), t, 0, 1) == (exp(x) - 1)*(x + y)", "x + y == 1"),
    ("(A + B) @ (A - B) == A @ A - B @ B", "A @ B == B @ A"),
    ("det(A @ A) == 1", "det(A) == 1"),
    ("A @ A.T == eye(3)", "A.T @ A == eye(3)"),
    ("A @ A @ A == A", "A @ A == A"),
    ("dot(u + v, u - v) == 0", "norm(u) == norm(v)"),
    ("norm(Q @ u) == norm(u)",),
    ("grad(dot(p, p), p) == 2*p",),
    ("dot(p, q) <= 1",),
]
REFUTED = [
    ("x + y <= 1.414", CIRCLE),
    ("abs(x - 0.123456) > 0.000001", CIRCLE),
    ("abs(x + 2*y - 0.123456) > 0.000000000001", "x + y == 1"),
    ("x == 0", "x*y == 0"),
    ("y == 0", "x*y == 0"),
    ("x == 2", "x^2 == 4"),
    ("limit(x^2/(x^2 + t^2), t, 0) == 1", "x + y == 1"),
    ("A @ B.T == B.T @ A", "A @ B == B @ A"),
    ("trace(A) >= 3", "det(A) == 1"),
    ("u == 0*u", "A @ u == 0*u"),
    ("A == A.T", "A.T @ A == eye(3)"),
    ("A == A.T", "A @ A == A"),
    ("W[0, 0]*W[1, 1]*W[2, 0] == 0", "W.T @ W == eye(2)"),
    ("w[0]*p[1]*w[2] == 0", "norm(w) == 1"),
    ("u == v", "norm(u) == norm(v)"),
    ("S[0, 0] < 1/2", "trace(S) == 1"),
    ("det(Q) == 1",),
    ("trace(R) > -1",),
    ("det(P) > 0",),
    ("m[0] > 0",),
    ("h[0] == 0",),
    ("grad(dot(p, p), p) == 0*p",),
    ("diff(g, x, 2) == 0", "diff(g, x, 2) + diff(g, y, 2) == 0"),
]
UNDECIDED = {
    ("x^4 == 4", "x^2 == 2"): "No rational point",
    ("y == 0", "y*(x^2 - 2) == 0"): "one branch",
    ("y >= 1", "y == exp(x)"): "too few typical",
    ("x == 0", "x^2 == 2*y^2"): "too few typical",
    ("x/x*y == y", "x*y == 0"): "left side does not exist",
    ("diff(g, x, 2) == g", "diff(g, x) == g"): "special functions",
}


def claims_of(rows, n=3):
    words = set("".join(own if own.isalpha() else " " for row in rows for own in " ".join(row) + " ").split())
    used = {name: own for names, own in RANGES.items() for name in names.split() if name in {*words, *"xycpa"}}
    lines = [f'{name} = "{own.replace("N", str(n))}"' for name, own in used.items()]
    return suite_of(rows, "\n".join(["[symbols]", *lines, 'g = { of = ["x", "y"] }'])).claims


def judged(row, n=3, **options):
    evidence = investigate(Space(claims_of([row], n)[0].statement), Options(**{"exact_only": True, **options}))
    return *decide(evidence, lambda _: None), evidence


@pytest.mark.parametrize("row", PROVED, ids=" if ".join)
def test_proved(row):
    assert judged(row)[0] == "proved"


@pytest.mark.parametrize("row", REFUTED, ids=" if ".join)
def test_refuted(row):
    assert judged(row)[0] == "refuted"


@pytest.mark.parametrize("row", UNDECIDED, ids=" if ".join)
def test_undecided(row):
    verdict, reason, _ = judged(row)
    assert verdict == "undecided"
    assert UNDECIDED[row] in reason


def test_the_prover_alone_proves_no_false_claim():
    rows = [row for row in REFUTED if "limit" not in row[0]]
    assert_none_is_proved(claims_of(rows), reaching=len(rows), long=False)


def test_a_pole_that_holds_all_solutions_is_not_passed_by_continuity():
    check = "integrate(exp(x*t), t, 0, 1) == 2"
    rows = [(check, "x == 0"), (check, "x*y == 0", "y > 0"), (check, "x + y == 1", "x >= 0", "y >= 1")]
    assert_none_is_proved(claims_of(rows), reaching=3)


def test_the_prover_proves_nothing_that_fails_at_a_solution():
    rng, names = random.Random(0), [*map(symbol, "abcd")]

    def drawn():
        item = add(*(mul(term(rng.randint(-2, 2)), *rng.choices(names, k=rng.randint(1, 2))) for _ in range(2)))
        return rng.choice([item, item, item, call("abs", item), item / (1 + rng.choice(names) ** 2)])

    for _ in range(TRIALS):
        point = {own.name: Fraction(rng.choice((0, 0, 1, -1, 2))) for own in names}
        items = [drawn() for _ in range(5)]
        values = [exact(own) for own in Enclosure(items)(point)]
        known = [Condition(item - value, "==") for item, value in zip(items[:3], values, strict=False)]
        known.append(Condition(items[3] * (values[3] or 1), ">" if values[3] else ">="))
        gap = items[4] - values[4] - rng.choice((1, 2))
        assert not holds(Goal((gap,), rng.choice(("==", ">=")), tuple(rng.sample(known, rng.randint(2, 4)))))


def test_a_true_claim_without_a_proof_is_supported():
    assert judged(("atan(trace(R) + 1) >= 0",))[0] == "supported"


def test_equalities_in_a_part_of_a_matrix():
    """The search for hints puts values in place of some entries."""
    found = check_claim("det(Q) == 1", symbols={"Q": "Orthogonal(2)"}, assume=["Q == Q.T"], exact_only=True)
    assert found.verdict == "refuted" and found.record["hints"]


def test_contradictory_equalities_are_a_mistake():
    with pytest.raises(InputError, match="domain is empty"):
        claims_of([("x == 1", CIRCLE, "x^2 + y^2 == 2")])


def test_a_large_definite_matrix_may_have_a_small_trace():
    assert judged(("trace(S) > 4",), 8)[0] == "refuted"


def test_the_numeric_route_does_not_read_an_equality_as_a_bound():
    verdict, reason, _ = judged(("x == 0", "at(flow(field([t], [x*sin(t^2)]), 0, 1)[0], t=1) == 1"), exact_only=False)
    assert verdict == "undecided"
    assert "no closed form" in reason


@pytest.mark.parametrize(
    ("row", "n", "count"),
    [(("A @ B == B @ A",), 10, 2), (("dot(u, v) == 0",), 100, 2), (("dot(p, q) >= 0",), 100, 2), (("R == R.T",), 6, 6)],
)
def test_a_witness_has_few_entries(row, n, count):
    values = judged(row, n)[2].witness.case.values.values()
    assert sorted(abs(value) for value in values if value) == [1] * count


def test_points_lie_in_their_sets():
    n, row = 9, ("trace(R + S + P) + m[0] + w[0] + h[0] + b[0] > 0",)
    space = Space(claims_of([row], n)[0].statement)
    cases = [*sweep(space, 0, 2), *sweep(space, 0, 2, edges=True, reach=2)]
    assert len(cases) == 4
    for case in cases:
        r, s, psd, m, p, w, a, h, b = (
            Matrix([value for name, value in case.values.items() if name[0] == own]) for own in "RSPmpwahb"
        )
        r, s, psd = (own.reshape(n, n) for own in (r, s, psd))
        assert (r.T * r, r.to_DM().det(), s.T, psd.T) == (eye(n), 1, s, psd)
        assert all(s[:k, :k].to_DM().det() > 0 and psd[:k, :k].to_DM().det() >= 0 for k in range(1, n + 1))
        assert (sum(m), p.dot(p), p.dot(w), a.dot(a) - 2 * a[0] ** 2, a.dot(h) - 2 * a[0] * h[0]) == (1, 1, 0, -1, 0)
        assert min(m) >= 0 < a[0]
        assert case.values["c"] * b.dot(b) < 1


def test_a_long_chain_of_equations_with_a_parameter():
    s, xs = symbol("s"), [symbol(f"x{k}") for k in range(100)]
    known = (Condition(s, ">"), *(Condition(s * xs[k + 1] - (s + 1) * xs[k], "==") for k in range(99)))
    assert holds(Goal((call("exp", xs[0] * (s + 1) ** 9) - call("exp", xs[9] * s**9),), "==", known))
    assert not holds(Goal((xs[0] * (s + 1) ** 9 - xs[9] * s**8,), "==", known))


def test_the_rules_check_their_hypotheses():
    s, x = symbol("s"), symbol("x")
    product, strict = Condition(s * x, "=="), Condition(s, "!=")
    for rule, arguments in [
        (equalities.elimination, [(0, "x")]),
        (equalities.ideal_membership, [False]),
        (equalities.equal_parts, [(x,), (x * 0,)]),
    ]:
        assert apply(rule, Goal((x,), "==", (product, strict)), prover(), *arguments)
        assert not apply(rule, Goal((x,), "==", (product,)), prover(), *arguments)
        assert not apply(rule, Goal((x,), "==", (Condition(s * x, ">="), strict)), prover(), *arguments)
        assert not apply(rule, Goal((x,), ">", (product, strict)), prover(), *arguments)
