"""LaTeX in a claim means what the same claim means in the plain syntax."""

import pytest
from egregium.verify import InputError, check_claim
from egregium.verify.readers.statements import claim_of

SYMBOLS = {
    "n": "positive integer",
    **dict.fromkeys(("a", "b", "t", "theta", "phi", "mu", "alpha_bar_t", "x_star"), "real"),
    **dict.fromkeys(("x", "y"), "R^n"),
    **dict.fromkeys(("A", "B"), "R^(n, n)"),
    **dict.fromkeys(("u", "v"), "R^2"),
    "sigma": "positive",
    "f": {"of": ["t"]},
}
DEFINITIONS = {"g": "sphere([theta, phi])", "Gamma": "christoffel(g)", "R": "ricci(g)", "h(s)": "$s^2$"}


def read(text):
    return claim_of({"check": text, "symbols": [*map(list, SYMBOLS.items())], "define": DEFINITIONS})


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"$\frac12 a(b + 1) \le \sqrt[3]{\sigma} - e^{-t}$", "1/2*a*(b + 1) <= sigma^(1/3) - exp(-t)"),
        (
            r"$\bar\alpha_t x^* = \sin^2 a \cos b + \log_2 \sigma$",
            "alpha_bar_t*x_star == sin(a)^2*cos(b) + log(sigma)/log(2)",
        ),
        (r"$\nabla_x \|\mathbf{x}\|^2 = 2x$", "grad(norm(x)^2, x) == 2*x"),
        (
            r"$\langle x, Ay \rangle = x^\top A^{-1} y + \operatorname{tr} B$",
            "dot(x, A @ y) == x.T @ inv(A) @ y + trace(B)",
        ),
        (r"$|A| x y^T = \left\lVert A \right\rVert_F I$", "det(A)*x @ y.T == frobenius(A)*eye(n)"),
        (r"$\sum_{i=1}^n x_i^2 - a = \sum_i x_i$", "sum(x[i - 1]^2, i, 1, n) - a == sum(x[i - 1], i, 1, n)"),
        (r"$\sum_{i=0}^{n-1} A_{ii} = x_0$", "sum(A[i, i], i, 0, n - 1) == x[0]"),
        (
            r"$\int_0^\infty e^{-s} \, \mathrm{d}s = \lim_{s \to 0} h(s)$",
            "integrate(exp(-s), s, 0, oo) == limit(h(s), s, 0)",
        ),
        (r"$\frac{d^2 f}{dt^2} = \partial_t f'(t) + \dot f$", "diff(diff(f, t), t) == diff(f'(t), t) + f'"),
        (r"$\begin{pmatrix} a & b \\ 0 & 1 \end{pmatrix} u = v$", "[[a, b], [0, 1]] @ u == v"),
        (
            r"$\begin{cases} a & \text{if } a > 0 \\ 0 & \text{otherwise} \end{cases} = |a|$",
            "piecewise(a > 0, a, 0) == abs(a)",
        ),
        (
            r"$\Gamma^k_{ij} u^i v^j = g^{kl} R_{lm} u^m$",
            "einsum('abc,a,b->c', einsum('abc->bca', Gamma), u, v) == einsum('ab,bc,c->a', inv(g), R, u)",
        ),
        (r"$\lim_{s \downarrow 0} h(s) = a \\ + b = 1$", "limit(h(s), s, 0, side='right') == a + b == 1"),
        (r"$\sum_{k=0}^2 a^k u_1 = b$", "sum(a^k*u[0], k, 0, 2) == b"),
        (r"2*$\frac{a}{b} + 1$ == $\binom{n}{2}$", "2*(a/b + 1) == binomial(n, 2)"),
    ],
)
def test_latex_is_the_plain_claim(latex, plain):
    assert read(latex).statement == read(plain).statement


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"$1/2a = b$", r"may be 1/2\*a == b, or else 1/\(2\*a\) == b"),
        (r"$\log a b = 0$", r"log\(a\*b\) == 0, or else log\(a\)\*b"),
        (r"$\frac{d}{dt} f(t) \sin t = 0$", "ambiguous"),
        (r"$\log (a + 1)(b + 1) = 0$", "ambiguous"),
        (r"$a = b \\ t = \mu$", "between two relations"),
        (r"$\mathbf{a} / a = 1$", "would both be a"),
        (r"$\nabla_x (Ax) = A^\top$", "or its transpose"),
        (r"$1e-3 = a$", "power of ten"),
        (r"$a \pm b = 0$", "no reading"),
        (r"$\foo{a} = 0$", r"\\foo is not known"),
        (r"$A_{ij} = B_{ik}$", "free indices differ"),
        (r"$x y = 0$", "shapes do not fit"),
        (r"$a = b", "not closed"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_letters_need_no_declaration_and_the_claim_is_quoted_as_typed():
    text = r"$\sum_{k=1}^n (2k - 1) \alpha_0 = n^2 \alpha_0$"
    result = check_claim(text, exact_only=True)
    assert (result.verdict, result.record["check"]) == ("proved", text)


@pytest.mark.parametrize(
    "text",
    [
        r"$\mathbf{a}\mathbf{b} = \mathbf{b}\mathbf{a}$",
        r"$\|x\| \|y\| = |x y|$",
        r"$x y^\top = y x^\top$",
        r"$(A + B)^2 = A^2 + 2AB + B^2$",
        r"$(A + B)(A - B) = A^2 - B^2$",
        r"$e^A e^B = e^{A + B}$",
        "||x||*||y|| == |x*y|",
        "x*y.T == y*x.T",
    ],
)
def test_a_letter_that_is_written_like_an_array_is_not_taken_for_a_number(text):
    with pytest.raises(InputError, match="is not declared: declare it as R"):
        check_claim(text, exact_only=True)
    assert check_claim(text, symbols=dict.fromkeys("abxyAB", "real"), exact_only=True).verdict == "proved"
