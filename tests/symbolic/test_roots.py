"""Results with roots come out short, and keep their values."""

import pytest
from egregium.symbolic import Metric
from sympy import Rational, cbrt, diag, exp, eye, sqrt, symbols

x, y, z, m = symbols("x y z m")
r = sqrt(x**2 + y**2)


@pytest.mark.parametrize(
    ("matrix", "scalar"),
    [
        (eye(2) / (1 + r) ** 2, 2 / r),
        (eye(2) * (1 + r), -1 / (r * (r + 1) ** 3)),
        (eye(2) * exp(x) / (1 + r) ** 2, 2 * exp(-x) / r),
        (eye(2) / (1 + cbrt(x**2 + y**2)) ** 2, Rational(8, 9) / (x**2 + y**2) ** Rational(2, 3)),
        (diag(1, (1 + sqrt(1 - x**2)) ** 2), 2 / ((1 - x**2) ** Rational(3, 2) * (sqrt(1 - x**2) + 1))),
    ],
)
def test_a_curvature_with_roots_is_factored_in_them(matrix, scalar):
    assert Metric([x, y], matrix).scalar == scalar


def test_schwarzschild_in_isotropic_coordinates():
    radius = sqrt(x**2 + y**2 + z**2)
    ricci = Metric([x, y, z], eye(3) * (1 + m / (2 * radius)) ** 4).ricci
    assert ricci[0, 0] == 4 * m * (-2 * x**2 + y**2 + z**2) / ((m + 2 * radius) ** 2 * radius**3)
