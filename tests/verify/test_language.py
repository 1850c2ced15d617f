import pytest
from claims import result
from egregium.verify import InputError


@pytest.mark.parametrize(
    "text",
    [
        "-x^2 == -(x*x)",
        "x**2 = x^2",
        "2^3^2 == 512",
        "2^-1 == 0.5",
        "2x y == 2*x*y",
        "3x^2y == 3*y*x^2",
        "x(1 - y)^2 == x*(1 - y)^2",
        "(x + 1)(x - 1) == x^2 - 1",
        "x/2*y == x*y/2",
        "x - y - z == x - (y + z)",
        "x ≤ x",
        "x < x + 1",
        "([[0, 1], [0, 0]] @ A)[0] == A[1]",
        "sin^2(x) + cos²(x) = 1",
        "e^sin(x) == exp(sin(x))",
        "e^{2x} == exp(x)^2",
        "2e-3 == 1/500",
        "2e - x == 2*exp(1) - x",
        "θ·φ − π ≤ theta × ϕ",
        "p⁻¹ == 1/p",
        "½x == x/2",
        "√(p) == √p",
        "ln(p) == log(p)",
        "2 A @ B == A @ (2*B)",
        "f(x) == f",
        "f' - f″ == diff(f, x) - diff(f, x, 2)",
        "2f'(2x) == diff(f(2x), x)",
        "at(s', t=y) == s'(y)",
        "x ∂u/∂y == x*diff(u, y)",
        "f^2(x) == f*f",
        "0 == A - A",
        'network_ricci(shear, 0, 1, reading=‘lie’) == network_ricci(shear, 0, 1, reading="tensor")',
        "metric([x, y], 2 dx dy + s^2(dx^2 + dy^2))[0] == [s^2, 1]",
    ],
)
def test_as_people_type_it(text):
    assert result(text, exact_only=True).verdict == "proved"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1/2x == 0", "ambiguous"),
        ("1/x(1 - y) == 0", "ambiguous"),
        ("x/-2y == 0", "ambiguous"),
        ("e^2x == 0", "ambiguous"),
        ("x 2 == 0", "ambiguous"),
        ("sin^-1(x) == 0", "ambiguous"),
        ("a(t) == 0", "ambiguous"),
        ("A' == 0", "A.T"),
        ("u' == 0", "one variable"),
        ("f'^2(x) == 0", "ambiguous"),
        ("∂u/∂x² == 0", "diff(u, x)"),
        ("A * B == 0", "A @ B"),
        ("A B == 0", "A @ B"),
        ("A[0]^2 == 0", "ambiguous"),
        ("exp(A) == 0", "expm"),
        ("A > 0", "ambiguous"),
        ("A + 1 == 0", "shape"),
        ("A == 1", "shape"),
        ("A[2, 0] == 0", "from 0 to 1"),
        ("sin x == 0", "brackets"),
        ("(x == 0", "not closed"),
        ("x == (0", "not closed"),
        ("|x == 0", "pair"),
        ("x", "relation"),
        ("x < y != z", "has the relations"),
        ("dx == 0", "differential"),
        ("ricci(2*round) == 0", "metric("),
        ("flow(field([x], [t*x]), t, 1) == 0", "ambiguous"),
        ("field([x], [r*x], time=r) == 0", "not bound"),
        ("at(x, k=1) == 0", "not a declared symbol"),
        ("lie(shear, sphere) == 0", "coordinates"),
        ("network_ricci(shear, 0, 1, reading='lie', step=p) == 0", "no step"),
        ("exp_metric(flow(shear, 0, 1), reading='lie') == 0", "'tensor', 'matrix'"),
        ("pullback(shear) == 0", "needs a map"),
        ("flow_metric(shear, 0, 1, ouput=round) == 0", "did you mean output"),
        ("metric([x, y], dx^2 + sin(dy)^2) == 0", "quadratic"),
        ("lie_algebra([X, Y, Z], [X, Y, Z], [Y, Z, Y]) == 0", "Jacobi"),
        ("homogeneous_ricci(lie_algebra([X, Y, Z], [X, Y, Z], [Y, Z, X], [Z, X, Y]), diag(1, p)) == 0", "Ad(K)"),
        ("homogeneous_ricci(lie_algebra([X, Y], [X, Y, Y]), eye(1)) == 0", "reductive"),
        ("9^9^9^9 == 0", "at most"),
        ("1e99999999 == 0", "at most"),
        ("(" * 5000 + "x" + ")" * 5000 + " == 0", "nested"),
        ("__import__('os').system('true') == 0", "not expected"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_is_named_with_its_line(text, cause):
    with pytest.raises(InputError) as caught:
        result(text, exact_only=True)
    assert cause in caught.value.message
    assert caught.value.line > 30
