"""Jets against nested autodiff, since a flat Ricci tensor would not notice wrong derivatives."""

import math
from collections import Counter

import pytest
import torch
from egregium.numeric.jets import functions, linalg
from egregium.numeric.jets.taylor import Jet, stack
from torch.nn import functional

POINTS = torch.tensor([[0.3, 0.2], [0.55, -0.1]], dtype=torch.float64)
TORCH = {
    "identity": lambda x: x,
    "softplus": lambda x: torch.log1p(torch.exp(x)),
    "silu": lambda x: x * torch.sigmoid(x),
    "gelu": functional.gelu,
}


def assert_is_taylor_series(jet, function):
    derivatives = [function]
    for _ in range(jet.basis.order):
        derivatives.append(torch.func.jacfwd(derivatives[-1]))
    for row, point in enumerate(POINTS):
        values = [derivative(point) for derivative in derivatives]
        for monomial, found in zip(jet.basis.monomials, jet.coefficients[:, row], strict=True):
            expected = values[len(monomial)][(..., *monomial)] / math.prod(
                map(math.factorial, Counter(monomial).values())
            )
            torch.testing.assert_close(found, expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("name", sorted(set(functions.SERIES) - {"relu"}))
def test_each_function(name):
    shift = 1.0 if name == "acosh" else 0.0
    x = Jet.seed(POINTS, 4)
    oracle = TORCH.get(name) or getattr(torch, name)
    assert_is_taylor_series(
        functions.apply(name, x[0] + x[0] * x[1] + shift), lambda p: oracle(p[0] + p[0] * p[1] + shift)
    )


@pytest.mark.parametrize("exponent", [2, 3, -1, -2, 0.5, -1.5])
def test_powers(exponent):
    x = Jet.seed(POINTS, 3)
    assert_is_taylor_series(functions.power(x[0] + x[1] * x[1], exponent), lambda p: (p[0] + p[1] * p[1]) ** exponent)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (linalg.inverse, torch.linalg.inv),
        (linalg.expm, torch.linalg.matrix_exp),
        (linalg.determinant, lambda m: m[0, 0] * m[1, 1] - m[0, 1] * m[1, 0]),
    ],
)
def test_matrix_functions(ours, theirs):
    def matrix(p, join):
        return join([join([p[0] + 2, p[0] * p[1]]), join([p[1] * 3, p[1] * p[1] - 1])])

    assert_is_taylor_series(ours(matrix(Jet.seed(POINTS, 3), stack)), lambda p: theirs(matrix(p, torch.stack)))


def test_composition():
    inner = functions.apply("sin", Jet.seed(POINTS, 3))
    outer = Jet.seed(inner.value, 3)
    composed = functions.apply("exp", outer[0] * outer[1]).of(inner)
    assert_is_taylor_series(composed, lambda p: torch.exp(p[0].sin() * p[1].sin()))


def test_a_pole_does_not_come_back_as_a_number():
    zero = Jet.constant(torch.zeros(1, dtype=torch.float64))
    assert functions.power(functions.power(zero, -1), -1).value.isnan().all()
