"""Claims on large arrays of fixed sizes, which are searched on restrictions."""

import pytest
from claims import result
from egregium.verify.readers.statements import claim_of
from egregium.verify.report.evidence import assignments
from egregium.verify.report.parts import plain
from egregium.verify.search.restriction import restrictions
from egregium.verify.search.space import Space
from egregium.verify.search.sweep import sweep

HEADER = """
[symbols]
A = "R^(40, 40)"
B = "R^(40, 40)"
W = "R^(30, 40)"
S = "SPD(40)"
Q = "Orthogonal(40)"
v = "R^40"
x = "R^400"
"""


def test_a_witness_has_the_full_size_and_few_entries(run):
    found = result("A @ B == B @ A", header=HEADER, exact_only=True)
    point = found.record["witness"]["point"]
    assert [len(own) for matrix in point.values() for own in (matrix, *matrix)] == [40] * 82
    assert sum(entry != "0" for matrix in point.values() for row in matrix for entry in row) == 2
    assert run(found.reproducer)[0] == 0


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("inv(A @ B) == inv(B) @ inv(A)", "proved"),
        ("norm(Q @ v) == norm(v)", "proved"),
        ("det(W @ S @ W.T) == det(W @ W.T)", "refuted"),
        ("grad(v @ A @ v, v) == 2*A @ v", "refuted"),
        ("norm(x) <= 15*max(abs(x))", "refuted"),
        ("sum(A)^2 <= 1000*trace(A.T @ A)", "refuted"),  # only at dense matrices
        ("KL(Normal(v, S), Normal(0*v, 1)) == (trace(S) + dot(v, v) - 40 - log(det(S)))/2", "proved"),
        ("Var(z, z ~ Normal(v, S)) == S @ S", "refuted"),
        ("A[7, 9] == A[9, 7]", "refuted"),
        ("exp(log(1 - A[7, 9])) == 1 - A[7, 9]", "undecided"),
    ],
)
def test_verdicts(text, verdict):
    assert result(text, header=HEADER, exact_only=verdict != "proved").verdict == verdict


def test_what_holds_on_both_restrictions_is_not_proved():
    header = '[symbols]\nA = "R^(13, 13)"\n'
    assert result("rank(A - A.T) <= 2", header=header, exact_only=True).verdict == "refuted"


def test_a_hint_is_proved_at_the_full_size():
    hints = result("inv(A @ B) == inv(A) @ inv(B)", header=HEADER, exact_only=True).record["hints"]
    assert [hint["kind"] for hint in hints] == ["order"]


@pytest.mark.parametrize(
    "kind",
    ["Symmetric(13)", "Skew(13)", "Diagonal(13)", "SPD(13)", "SO(13)", "Sphere(160)", "Simplex(160)", "Lorentz(160)"],
)
def test_a_point_of_a_restriction_lies_in_the_named_set(kind):
    symbols = [["P", {"range": kind}], ["V", {"range": "tangent(P)"}]]
    statement = claim_of({"check": "P == V", "symbols": symbols}).statement
    whole = Space(statement)
    points = [own.completed(case) for own in restrictions(statement) for case in sweep(Space(own.statement), 0, 1)]
    assert points and all(map(whole.contains, points))


def test_a_large_array_is_shown_by_its_unusual_entries():
    matrix = [["2" if i == j else "5" if (i, j) == (0, 3) else "0" for j in range(4)] for i in range(4)]
    shown = plain(assignments({"A": matrix, "x": ["0", *"1" * 11]}))
    assert shown == "A = 2*eye(4) except A₁₄ = 5, x = 1 in each entry except x₁ = 0"
