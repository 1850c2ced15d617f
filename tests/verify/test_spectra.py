"""Block matrices, matrix powers, spectra and large determinants: their verdicts, and each route against mpmath."""

import random

import pytest
import torch
from claims import result
from egregium.numeric.jets import linalg, spectra
from egregium.numeric.jets.taylor import Jet
from egregium.symbolic.core.matrix_functions import MATRIX_FUNCTIONS
from egregium.verify import InputError
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat
from mpmath import mp

HEADER = """
[symbols]
t = "real"
s = "positive"
u = "R^2"
v = "R^3"
A = "R^(2, 2)"
B = "R^(2, 2)"
W = "R^(3, 2)"
G = "R^(3, 3)"
M = "R^(6, 6)"
T = "R^(2, 2, 2, 2)"

[define]
S = "[[2, 1, 0], [1, 3, 1], [0, 1, 4]] + s*eye(3)"
V = "[[3, 0, 1], [0, 1, 0], [1, 0, 2]]"
N = "[[1, 2, 0], [-1, 1, t], [1, 0, 2]]"
K = "[[0, t, 1], [-t, 0, 2], [-1, -2, 0]]"
"""


def checked(text, **options):
    return result(text, header=HEADER, **options)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("det([[A, B], [0, A]]) == det(A)^2", "proved"),
        ("det([[A, B], [B, A]]) == det(A + B)*det(A - B)", "proved"),
        ("det([[A, u], [transpose(u), t]]) == t*det(A) - u @ adjugate(A) @ u", "proved"),
        ("[[0, W], [0, 0]]^2 == 0", "proved"),
        ("[[A, B], [B, A]][0, 1] == B", "proved"),
        ("block([u, v]) @ block([u, v]) == u @ u + v @ v", "proved"),
        ("block([W, v]) @ block([u, t]) == W @ u + t*v", "proved"),
        ("A^-2 @ A^3 == A^0 @ A", "proved"),
        ("t^2*trace(inv([[t]])^0) > 0", "proved"),
        ("diag(A @ B) == hadamard(A, transpose(B)) @ ones(2)", "proved"),
        ("sqrtm(A)^2 == sqrtm(A) @ A^(1/2)", "proved"),
        ("inv(M) @ M == eye(6)", "proved"),
        ("det(eye(12) + ones(12, 12)) == 13", "proved"),
        ("det(t*eye(12) + ones(12, 12)) == t^12 + 12", "refuted"),
        ("spectral_abscissa(K - s*eye(3)) == -s", "supported"),
        ("spectral_radius(eye(3) + s*K) >= 1", "supported"),
        ("limit(logm(eye(3) + t*G)/t, t, 0) == G", "proved"),
        ("limit((sqrtm(eye(3) + t*G) - eye(3))/t, t, 0) == G", "refuted"),
        ("limit(sqrtm(kron([[t^2, t], [0, t^2]], V))[0, 3], t, 0) == 1", "undecided"),
        ("eigenvalues(outer(v, v))[0] < 0", "refuted"),
        ("sum(eigenvalues(sqrtm(S) @ V @ sqrtm(S))) == trace(S)*trace(V)", "refuted"),
    ],
)
def test_verdicts(text, verdict):
    assert checked(text, exact_only=True).verdict == verdict


@pytest.mark.parametrize(
    ("text", "reason"),
    [("sum(eigenvalues(N)) == trace(N)", "needs a symmetric"), ("sqrtm(-S)^2 == -S", "no negative eigenvalue")],
)
def test_a_side_that_does_not_exist(text, reason):
    found = checked(text, exact_only=True)
    assert found.verdict == "undecided" and reason in found.record["reason"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[A, W], [0, B]] == 0", r"shape \[2, 2\] cannot stand beside a matrix of shape \[3, 2\]"),
        ("[[A, 0], [0, 0]] == 0", r"write zeros\(m, n\)"),
        ("block([[A, B], [A]]) == 0", "the same number of blocks"),
        ("det(T) == 0", "square shape"),
        ("W^2 == 0", "ambiguous"),
        ("A^t == 0", "whole number"),
        ("hadamard(A, W) == 0", "the shapes differ"),
        ("eigenvalues(W) == 0", "square shape"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(InputError, match=message):
        checked(text)


@pytest.mark.parametrize(
    "side",
    [
        "diff(sqrtm(S @ V), s, s)",
        "diff(logm(N), t)",
        "diff(eigenvalues(S @ V @ S), s, s)",
        "diff(singular_values(N), t)",
        "diff(spectral_radius(N), t, t) + diff(spectral_abscissa(K + t*V), t)",
        "diff(det(kron(N, N) + eye(9)), t, t) + diff(inv(kron(N, V) + eye(9))[1, 5], t)",
        "logsumexp([t, 1000]) + softmax([1000, s + 1000])[0]",
    ],
)
def test_the_routes_agree(side):
    found = checked(f"{side} == 0")
    assert found.verdict == "refuted"
    assert found.record["agreement"]["points"] > 0 and found.record["agreement"]["difference"] < 1e-8


JORDAN = [[2, 1, 0], [0, 2, 1], [0, 0, 2]]
ROTATION = [[fmpq(-3, 5), fmpq(-4, 5), 0], [fmpq(4, 5), fmpq(-3, 5), 0], [0, 0, 1]]
REPEATED = [[3, 0, 0], [0, 3, 0], [0, 0, fmpq(1, 7)]]
CLUSTERED = [[1, fmpq(1, 10**200), 0], [fmpq(2, 10**200), 1, 0], [0, 0, 1]]


def mixed(rows):
    basis = fmpq_mat([[1, 2, 0], [0, 1, 3], [1, 0, 1]])
    return basis * fmpq_mat(rows) * basis.inv()


def enclosed(name, matrix, blur=0):
    """Of the exact matrix, or of a ball that has it near its edge."""
    rng = random.Random(0)
    entries = [x + arb(0.9 * blur * rng.choice([-1, 1]), blur) if blur else x for x in matrix.entries()]
    return arb_mat(MATRIX_FUNCTIONS[name].enclose(entries))


@pytest.mark.parametrize("blur", [0, 2.0**-150])
@pytest.mark.parametrize(
    ("rows", "radius", "abscissa"), [(JORDAN, 2, 2), (ROTATION, 1, 1), (REPEATED, 3, 3), (CLUSTERED, None, None)]
)
def test_enclosures_hold_the_value_and_are_tight(rows, radius, abscissa, blur):
    with ctx.workprec(192):
        a = mixed(rows)
        root, logarithm = enclosed("sqrtm", a, blur), enclosed("logm", a, blur)
        assert (root * root).overlaps(arb_mat(a)) and logarithm.exp().overlaps(arb_mat(a))
        assert (logarithm / 2).exp().overlaps(root) and root.trace() > 0
        assert all(x.rad() < 1e-25 for x in (*root.entries(), *logarithm.entries()))
        for name, value in (("spectral_radius", radius), ("spectral_abscissa", abscissa)):
            found = enclosed(name, a, blur)[0, 0]
            assert found.overlaps(arb(value) if value else 1 + arb(2).sqrt() / 10**200)
            assert found.rad() < (1e-12 if blur else 1e-50)


@pytest.mark.parametrize("blur", [0, 2.0**-150])
def test_eigenvalues_against_mpmath(blur):
    rng = random.Random(1)
    for size in range(1, 7):
        half = fmpq_mat(size, size // 2 + 1, [rng.randint(-3, 3) for _ in range(size * (size // 2 + 1))])
        a = half * half.transpose()
        with ctx.workprec(192), mp.workdps(80):
            expected = sorted(mp.eigsy(mp.matrix([[*map(int, row)] for row in a.tolist()]), eigvals_only=True))
            for ball, value in zip(enclosed("eigenvalues", a, blur).entries(), expected, strict=True):
                assert ball.overlaps(arb(mp.nstr(value, 75), 1e-70)) and ball.rad() < 1e-35


@pytest.mark.parametrize(
    ("rows", "root", "logarithm"),
    [
        (ROTATION, True, True),
        ([[4, 0, 0], [0, 0, 0], [0, 0, 0]], True, False),
        ([[4, 0, 0], [0, 0, 1], [0, 0, 0]], False, False),
        ([[-1, 0, 0], [0, -1, 0], [0, 0, 1]], False, False),
        ([[-1, 0, 0], [0, -2, 0], [0, 0, 1]], False, False),
    ],
)
def test_where_roots_and_logarithms_exist(rows, root, logarithm):
    a = mixed(rows)
    assert (enclosed("has_sqrtm", a)[0, 0] > 0) == enclosed("sqrtm", a)[0, 0].is_finite() == root
    assert (enclosed("logm_margin", a)[0, 0] > 0) == enclosed("logm", a)[0, 0].is_finite() == logarithm


def test_the_root_of_a_singular_matrix_with_entries_beyond_one_machine_word():
    for exponent in range(1, 60):
        root = enclosed("sqrtm", fmpq_mat(3, 3, [10**exponent, *[0] * 8]))
        assert (root * root)[0, 0].contains(10**exponent)


def along(matrix, direction, order=1):
    t = Jet.seed(torch.zeros(1, 1, dtype=torch.float64), order)[0]
    return t.like(matrix) + t * t.like(direction)


def test_the_numeric_route_has_no_value_where_there_is_none():
    turn = [[0, 1], [1, 0]]
    assert spectra.eigenvalues(along([[1, 2], [0, 1]], turn, 0)).value.isnan().all()
    assert spectra.eigenvalues(along([[1, 0], [0, 1]], turn, 0)).value.tolist() == [[1, 1]]
    assert spectra.eigenvalues(along([[1, 0], [0, 1]], turn)).coefficients[1].isnan().all()
    assert spectra.radius(along([[1, 0], [0, -1]], turn)).coefficients[1].isnan().all()
    for function in (spectra.sqrtm, spectra.logm):
        assert function(along([[-1, 0], [0, -1]], turn, 0)).value.isnan().all()


def test_a_large_singular_matrix_has_derivatives_of_its_determinant():
    matrix = torch.diag(torch.tensor([0.0, 0, 1, 2, 3, 1, 1, 1, 1, 1, 1, 1])).flip(0)
    found = linalg.determinant(along(matrix, torch.eye(12).flip(0), 2))
    assert found.coefficients[:, 0].tolist() == pytest.approx([0, 0, 6])
