"""Ranks and pseudo-inverses: their verdicts, their proofs, and their values on each route."""

import random

import numpy as np
import pytest
from claims import SIZED, result
from egregium.symbolic.core.balls import Enclosure
from egregium.symbolic.core.derivatives import diff
from egregium.symbolic.core.matrix_functions import MATRIX_FUNCTIONS, applied
from egregium.symbolic.core.terms import ZERO, array, symbol, term
from egregium.verify import InputError
from flint import arb, fmpq, fmpq_mat
from proofs import assert_none_is_proved, proof_of, suite_of

HEADER = """
[symbols]
t = "real"
s = "positive"
v = "R^2"
A = "R^(2, 2)"
B = "R^(2, 2)"
T = "R^(2, 2, 2)"
"""


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("rank(A) == 2", "refuted"),
        ("rank(A + B) == rank(A) + rank(B)", "refuted"),
        ("pinv(v)@v == 1", "refuted"),
        ("rank([[t, 7, 14], [13, 23, 46]]) == 2", "refuted"),
        ("rank([[1, 1], [1, 1 + s/10^40]]) == 2", "proved"),
        ("pinv([[1, 2], [2, 4]]) == [[1, 2], [2, 4]]/25", "proved"),
        ("pinv([[s, 0], [t, 0], [0, 0]]) == [[s, t, 0], [0, 0, 0]]/(s^2 + t^2)", "proved"),
        ("diff(pinv([[t, 1]]), t) == diff([[t], [1]]/(1 + t^2), t)", "proved"),
        ("rank([[t, s], [2*t, 2*s]]) == 1", "supported"),
        ("rank([[t^2 - 2]]) == 1", "undecided"),
        ("rank([[t, 1], [1, t]]) <= 2", "supported"),
        ("rank([[exp(t), 1], [1, exp(-t)]]) == 1", "undecided"),
        ("integrate(rank([[(r + s)^2 - r^2 - 2*r*s - s^2]]), r, 0, 1) == 0", "proved"),
    ],
)
def test_verdicts(text, verdict):
    assert result(text, header=HEADER).verdict == verdict


def test_no_smaller_domain_is_guessed_for_a_claim_that_fails_at_singular_matrices():
    found = result("pinv(A@B) == pinv(B)@pinv(A)", header=HEADER)
    assert (found.verdict, [*found.hints]) == ("refuted", [])


def test_a_low_rank_is_not_taken_for_an_open_condition():
    assert result("t^2 == 1", header=HEADER, assume=["rank([[t, 1], [1, t]]) < 2"]).verdict == "supported"


def test_an_array_of_three_axes_is_an_input_error():
    with pytest.raises(InputError, match="needs a matrix"):
        result("rank(T) == 1", header=HEADER)


def test_standard_facts_are_proved_for_every_size():
    claims = suite_of(
        [
            "pinv(pinv(A).T) == A.T",
            "pinv(-3*A) == -pinv(A)/3",
            "pinv(A) == pinv(A.T@A)@A.T",
            "pinv(A) == inv(A.T@A)@A.T",
            "A.T@A@pinv(A) == A.T",
            "pinv(S) == inv(S)",
            "rank(A.T@A) == rank(A)",
            "rank(A) <= n",
            ("pinv(A)@A == I", "rank(A) == n"),
        ],
        SIZED,
    ).claims
    assert [claim.check for claim in claims if not proof_of(claim)] == []


def test_false_twins_are_not_proved():
    twins = ["pinv(A).T == pinv(A)", "pinv(A)@A == A@pinv(A)", "pinv(A)@A == I", "rank(A) == n", "rank(A@A) == rank(A)"]
    assert_none_is_proved(suite_of(twins, SIZED).claims, len(twins))


def test_no_proof_passes_over_a_jump():
    twins = [
        "rank([[x]]) == 1",
        "limit(rank([[h]]), h, 0) == 0",
        "limit(h*pinv([[h]]), h, 0) == [[0]]",
        ("x^2 > 0", "rank([[x]]) < 1"),
        ("diff(x*abs(x), x) == 1", "rank([[x]]) < 1"),
    ]
    assert_none_is_proved(suite_of(twins).claims, 3)


@pytest.mark.parametrize("rank", range(5))
def test_rational_matrices_have_exact_values(rank):
    rng = random.Random(rank)
    left, right = (
        fmpq_mat(*shape, [rng.randint(-99, 99) for _ in range(4 * rank)]) for shape in ((4, rank), (rank, 4))
    )
    a = left * right
    x = fmpq_mat(MATRIX_FUNCTIONS["pinv"].enclose(a.entries()))
    assert MATRIX_FUNCTIONS["rank"].enclose(a.entries()) == [[rank]]
    assert (a * x * a, x * a * x, (a * x).transpose(), (x * a).transpose()) == (a, x, a * x, x * a)


@pytest.mark.parametrize("name", ["rank", "pinv"])
def test_a_ball_that_holds_a_jump_has_no_enclosure(name):
    one, zero, near = fmpq(1), fmpq(0), arb(1, 1e-30)
    assert not MATRIX_FUNCTIONS[name].enclose([one, one, one, near])[0][0].is_finite()
    assert not MATRIX_FUNCTIONS[name].enclose([one, zero, zero, near - 1])[0][0].is_finite()
    assert arb(MATRIX_FUNCTIONS[name].enclose([near, zero, zero, zero])[0][0]).contains(1)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_values_and_slopes_agree_with_numpy(turn):
    def rows(t, zero, one):
        return [[t, one, zero], [one + one, t * t, zero], [one - t, one, zero]]

    found = applied("pinv", turn(array(rows(symbol("t"), ZERO, term(1)))))
    values = Enclosure([*found.flat, *(diff(x, "t") for x in found.flat)])({"t": arb(2).sqrt()})
    before, at, after = (np.linalg.pinv(turn(np.array(rows(2**0.5 + h, 0, 1)))) for h in (-1e-6, 0, 1e-6))
    assert [float(arb(x)) for x in values] == pytest.approx([*at.flat, *((after - before) / 2e-6).flat], abs=1e-7)
