"""The maps of the named spaces and of metrics: their values, where they exist, and what they may refute."""

import pytest
from claims import HEADER, result
from egregium.verify import InputError
from scripts import assert_reproduces

NAMES = HEADER.replace(
    "[define]",
    """[define]
half = "half_space([x, p])"
S = "[[2, 1], [1, 1 + w]]"
T = "[[1 + t, -1/2], [-1/2, 3]]"
K = "[[0, w, 1/2], [-w, 0, t], [-1/2, -t, 0]]"
Q = "(eye(3) + K) @ inv(eye(3) - K)"
R = "[[0, 1, 0], [0, 0, 1], [1, 0, 0]]"
""",
)
# Two points and a tangent vector at the first. The second point moves with t.
SPACES = {
    "Sphere(3)": ("[2, 3, 6]/7", "[2*t, 2*w, 1 - t^2 - w^2]/(1 + t^2 + w^2)", "[3, 2*w - 2, -w]"),
    "Poincare(2, 1/2)": ("[1/2, w/3]", "[-t, w/2]", "[1/3, -w]"),
    "Lorentz(3)": ("[3, 2, 2]", "[4 + t^2 + w^2, 4*t, 4*w]/(4 - t^2 - w^2)", "[2, 3 - w, w]/3"),
    "SPD(2)": ("S", "T", "[[1, w], [w, -1]]"),
    "SO(3)": ("R", "Q", "R @ K"),
}


def judged(text, **options):
    return result(text, header=NAMES, **options)


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize(
    "word", ["exp_map(M, X, t*V)", "diff(log_map(M, X, Y), t)", "distance(M, X, Y)", "transport(M, X, Y, V)"]
)
def test_the_three_evaluations_agree(space, word, run):
    for letter, text in zip("XYVM", (*SPACES[space], space), strict=True):
        word = word.replace(letter, text)
    found = judged(f"{word} == 0")
    assert found.verdict == "refuted" and "ball arithmetic" in found.reason
    assert found.record["agreement"]["points"] > 0 and found.record["agreement"]["difference"] < 1e-7
    assert_reproduces(run(found.reproducer), type("Sides", (), found.witness))


@pytest.mark.parametrize(("check", "words"), [
    ("distance(Sphere(2), [1, 0], [w, 1]) == acos(w)", "needs y in Sphere(n)"),
    ("distance(Lorentz(2), [-1, 0], [-5/4, 3/4]) == log(2)", "needs x in Lorentz(n)"),
    ("distance(Poincare(1, -1), [0], [w]) == w", "needs x in Poincare(n, c)"),
    ("inner(SPD(1), [[-p]], [[1]], [[1]]) == 1/p^2", "needs x in SPD(n)"),
    ("inner(SO(2), diag(1, -1), zeros(2, 2), zeros(2, 2)) == 0", "needs x in SO(n)"),
    ("exp_map(Sphere(2), [1, 0], [p, 1]) == 0", "needs v tangent"),
    ("inner(Sphere(2), [0, 1], log_map(Sphere(2), [1, 0], [0, 1]), [1, 0]) == 0", "needs u tangent"),
    ("at(diff(distance(Sphere(2), [x, 4/5], [1, 0]), x), x=3/5) == -5/4", "as a derivative moves it"),
    ("log_map(Sphere(2), [1, 0], [-1, 0]) == [0, 1]", "does not exist"),
    ("transport(Sphere(2), [1, 0], [-1, 0], [0, 1]) == [0, 1]", "does not exist"),
    ("log_map(SO(2), eye(2), -eye(2)) == 0", "does not exist"),
])  # fmt: skip
def test_there_is_no_value_off_the_space_or_at_the_cut_locus(check, words):
    found = judged(check)
    assert found.verdict == "undecided" and words in found.reason


@pytest.mark.parametrize(("check", "verdicts"), [
    ("distance(Sphere(2), [1, 0], [-1, 0]) == pi", "proved"),
    ("distance(SO(2), eye(2), -eye(2)) == pi", "refuted"),
    ("distance(SO(2), eye(2), -eye(2)) == sqrt(2)*pi", "proved supported"),
    ("exp_map(Lorentz(2), [1, 0], [0, 0]) == [1, 0]", "proved"),
    ("log_map(Poincare(2, 1), [w, 0], [w, 0]) == 0", "proved"),
    ("at(diff(exp_map(Sphere(2), [1, 0], [0, t*w]), t), t=0) == [0, w]", "proved supported"),
    ("at(diff(exp_map(Sphere(2), [1, 0], [0, t*w]), t), t=0) == [0, 2*w]", "refuted"),
    ("distance(Sphere(2), [1, 0], exp_map(Sphere(2), [1, 0], [0, 4*w])) == 4*w", "refuted"),
])  # fmt: skip
def test_singular_points(check, verdicts):
    assert judged(check).verdict in verdicts.split()


@pytest.mark.parametrize("check", [
    "inner(SO(3), R @ expm(K), R @ expm(K) @ K, R @ expm(K) @ K)",
    "inner(SPD(2), sqrtm(S) @ T @ sqrtm(S), logm(T), log_map(SPD(2), S, T))",
    "distance(Sphere(3), R @ exp_map(Sphere(3), [1, 0, 0], [0, w, t]), [0, 1, 0])",
])  # fmt: skip
def test_irrational_arguments_are_known_by_construction(check):
    assert "ball arithmetic" in judged(f"{check} == -9", exact_only=True).reason


def test_declared_members_of_any_size():
    names = '[symbols]\nn = "positive integer"\np = "Sphere(n)"\nv = "tangent(p)"\n[define]\nM = "Sphere(n)"'
    found = result("distance(M, p, exp_map(M, p, v)) == norm(v)", header=names, exact_only=True)
    assert found.verdict == "refuted" and found.witness["point"]["n"] == "2"


def test_a_metric_agrees_with_its_space():
    ball, ends = "poincare_ball([x, y])", "[1/3, 0], [-t/4, w/4], [1, 2]"
    found = judged(f"transport({ball}, {ends}) == transport(Poincare(2, 1), {ends})")
    assert found.verdict == "supported"


def test_the_exponential_map_of_a_metric_refutes(run):
    assert judged("exp_map(metric([x, y], dx^2 + dy^2), [x, y], [y, a]) == [x + y, y + a]").verdict == "proved"
    found = judged("exp_map(half, [0, 1], [w, 0]) == [w, 1]")
    assert found.verdict == "refuted"
    assert_reproduces(run(found.reproducer), type("Sides", (), found.witness))


@pytest.mark.parametrize("arguments", [
    "SO(3), eye(3), [[0, 1, 0], [1, 0, 0], [0, 0, -1]]",
    "Sphere(2), [cos(1), sin(1)], -[cos(1), sin(1)]",
    "Lorentz(2), [cosh(1), sinh(1)], [cosh(1), sinh(1)]",
])  # fmt: skip
def test_the_reproducer_has_the_least_and_the_greatest_distance(arguments, run):
    found = judged(f"distance({arguments}) == 1", exact_only=True)
    assert_reproduces(run(found.reproducer), type("Sides", (), found.witness))


def test_a_geodesic_that_was_found_refutes_nothing():
    found = judged("distance(sphere, [pi/2, 0], [pi/2, 1]) == 2")
    assert found.verdict == "undecided" and "need not be the shortest" in found.reason


def test_a_geodesic_past_a_conjugate_point_is_no_distance():
    """Along the equator from 0 to 4, the way round the back is shorter."""
    assert judged("distance(sphere, [pi/2, 0], [pi/2, 4]) == 4").verdict == "undecided"


@pytest.mark.parametrize(("check", "words"), [
    ("distance(Sphere(3), [1, 0, 0], [1, 0]) == 0", r"shape \[3\].*shape \[2\]"),
    ("exp_map(half, [0, 1], A) == 0", r"shape \[2\].*shape \[2, 2\]"),
    ("distance(A, [0, 1], [1, 0]) == 0", "a space such as"),
    ("Sphere(2) == 0", "a space has no value"),
])  # fmt: skip
def test_mistakes(check, words):
    with pytest.raises(InputError, match=words):
        judged(check)
