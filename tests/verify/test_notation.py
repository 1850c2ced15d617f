"""Definitions with arguments, and the notation that papers use for transposes, lengths and inner products."""

import pytest
from egregium.verify.model.errors import InputError
from egregium.verify.model.options import Options
from egregium.verify.readers.inline import ID, Context, suite_for
from egregium.verify.readers.statements import claim_of
from egregium.verify.report.notation import parsed
from egregium.verify.run.runner import run

OPTIONS = Options(exact_only=True)
SYMBOLS = {"u": "R^2", "v": "R^2", "A": "R^(2, 2)", "B": "R^(2, 2)", "x": "real", "rho": {"of": ["x"]}}
LET = {
    "add(x, y)": "x + y",
    "h": "x^2",
    "shifted(x)": "x + h",
    "twice(x)": "2*rho",
    "outer_sum(y)": "add(1, 2)*y + inner_sum(y)",
    "inner_sum(z)": "z + y",
    "moment(a)": "integrate(a*t, t, 0, 1)",
    "area(t)": "integrate(t, t, 0, t)",
    "series(a)": "sum(a*k, k, 1, 2)",
    "slope(t)": "diff(t^2, t)",
    "mixed(x, y)": "diff(x^2*y^3, x, y)",
    "first(x, y)": "diff(x*y^2, x)",
    "score(u)": "grad(dot(u, u)^2, u)",
    "D(f)": "diff(f, x)",
    "by(f, y, k)": "diff(f, y, k)",
    "value(x)": "at(h, x=x)",
    "curved(g)": "ricci(g)",
    "plane(x, y)": "metric([x, y], dx^2 + x^2*dy^2)",
    "doubled(a)": "substitute(a*x, [x], [2])",
    "cube(x)": "x^3",
    "comm(X, Y)": "X @ Y - Y @ X",
}


def suite(check, let=LET, symbols=SYMBOLS):
    return suite_for(check, Context(symbols, let), OPTIONS)


def reading(check, let=LET, symbols=SYMBOLS):
    return suite(check, let, symbols).claims[0]


@pytest.mark.parametrize(
    "check",
    [
        "add(y, add(x, 1)) == x + y + 1",
        "add(u, v) == v + u",
        "trace(comm(A, B)) == 0",
        "shifted(y) == y + x^2",
        "twice(y + 1) == 2*rho(y + 1)",
        "outer_sum(x) == 4*x + y",
        "moment(t) == t/2",
        "integrate(moment(t^2), t, 0, 1) == 1/6",
        "area(2*t) == 2*t^2",
        "sum(series(k), k, 1, 3) == 18",
        "slope(3) + slope(t^2) + slope(x) == 6 + 2*t^2 + 2*x",
        "mixed(1, 2) + mixed(y, x) == 24 + 6*y*x^2",
        "first(x, x) == x^2",
        "score(2*v) == 32*dot(v, v)*v",
        "D(D(x^3)) == 6*x",
        "by(x^3, x, 2) == 6*x",
        "value(y + 1) == (y + 1)^2",
        "curved(sphere([x, y])) == sphere([x, y])",
        "plane(y, x) == diag(1, y^2)",
        "doubled(x) == 2*x",
        "cube''(2*x) + cube^2(x) == 12*x + x^6",
    ],
)
def test_a_definition_with_arguments_is_a_function(check):
    assert run(suite(check), OPTIONS, 1)[ID].verdict == "proved"


@pytest.mark.parametrize(
    ("check", "let", "message"),
    [
        ("f(1) == 0", {"f(x, y)": "x"}, r"f\(x, y\) takes 2 arguments, not 1"),
        ("f == 0", {"f(x)": "x"}, "needs its arguments"),
        ("f(1) == 0", {"f(x)": "g(x)", "g(x)": "f(x + 1)"}, "cycle: f -> g -> f"),
        ("f(1, 2) == 0", {"f(x, x)": "x"}, "different names"),
        ("f(1) == 0", {"f(2)": "1"}, "different names"),
        ("f(u, A) == 0", {"f(x, y)": "x + y"}, r"shapes differ \(in f\(u, A\)\)"),
        ("f(y) == 0", {"f(x)": "diff(x*h, x)", "h": "x"}, "give that definition an argument"),
        ("f(x) == 0", {"f(y)": "diff(x*y, x)"}, "pass a different symbol"),
        ("f(x^2, x) == 0", {"f(y, x)": "diff(x*y, x)"}, "ambiguous"),
        ("f(x^2) == 0", {"f(y)": "integrate(y, x, 0, 1)"}, "stays free"),
        ("f(x^2) == 0", {"f(y)": "at(y, x=0)"}, "stays free"),
        ("f(x) == 0", {"f(a)": "map([x], [a*x])"}, "pass a different symbol"),
        ("f(x^2, x) == 0", {"f(y, t)": "integrate(y, t, 0, 1)"}, "ambiguous"),
        ("f(x^2) == 0", {"f(g)": "g(x + 1)"}, "ambiguous"),
        ("f30(x) == 0", {"f0(x)": "x + 1", **{f"f{k + 1}(x)": f"f{k}(f{k}(x))" for k in range(30)}}, "nested"),
        (
            "f30(x) == 0",
            {"f0(x)": "x", **{f"f{k + 1}(x)": f"f{k}(x + 1)*f{k}(2*x)" for k in range(30)}},
            "parts at most",
        ),
    ],
)
def test_a_call_that_has_no_one_meaning_is_refused(check, let, message):
    with pytest.raises(InputError, match=message):
        suite(check, let)


def test_a_call_is_recorded_as_it_was_written():
    claim = reading("add(x, 2) == slope(y)")
    assert claim.definitions == {"add(x, y)": "x + y", "slope(t)": "diff(t^2, t)"}
    assert claim_of(claim.excerpt).statement == claim.statement
    shown = parsed(claim)
    assert shown.check == r"{\mathit{add}}({x}, 2) = {\mathit{slope}}({y})"
    assert shown.definitions["add(x, y)"] == "{x} + {y}"


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("A.T", "transpose(A)"),
        ("inv(A).T @ (A@B).T", "transpose(inv(A)) @ transpose(A @ B)"),
        ("A[0].T @ u + A.T[0, 1]", "transpose(A[0]) @ u + transpose(A)[0, 1]"),
        ("A^T + B^⊤ + Aᵀ + B^{T}", "transpose(A) + transpose(B) + transpose(A) + transpose(B)"),
        ("A^-T + B^{-⊤}", "inv(A).T + inv(B).T"),
        ("u @ v^T*x^T", "u @ transpose(v)*x^T"),
        ("|x| - 2|y| + |x||y|", "abs(x) - 2*abs(y) + abs(x)*abs(y)"),
        ("||x| - |y||", "abs(abs(x) - abs(y))"),
        ("|x - 2|y||^2", "abs(x - 2*abs(y))^2"),
        ("|x| |y| |-x|", "abs(x)*abs(y)*abs(-x)"),
        ("|||u|| - ||v|||", "abs(norm(u) - norm(v))"),
        ("||u|| ||v|| + ‖u‖‖v‖", "norm(u)*norm(v) + norm(u)*norm(v)"),
        ("||u/||u|| - |x|*v||", "norm(u/norm(u) - abs(x)*v)"),
        ("||u||_2^2 + ‖u‖₁ + ‖u‖_∞ + ||u||_A", "norm(u)^2 + sum(abs(u)) + max(abs(u)) + norm(u, A)"),
        ("||A.T||_F + ||A||_{F}", "frobenius(A.T) + frobenius(A)"),
        ("2<u, v> + |⟨u, v⟩| + <u, <u, v>v>_A", "2*dot(u, v) + abs(dot(u, v)) + dot(u, dot(u, v)*v, A)"),
        ("add(<u, v>, |x|)", "dot(u, v) + abs(x)"),
        ("artanh(x) + arsinh(x) + arcosh(x)", "atanh(x) + asinh(x) + acosh(x)"),
    ],
)
def test_notation_stands_for_words(short, long):
    relation = reading(f"{short} == {long}").statement.relation
    assert relation.left is relation.right


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("<u, v> <= ||u||*||v||", "dot(u, v) <= norm(u)*norm(v)"),
        ("|x| < |y|", "abs(x) < abs(y)"),
        ("0<<u,v><|x|", "0 < dot(u, v) < abs(x)"),
        ("<u,v>>=-|x|", "dot(u, v) >= -abs(x)"),
        ("x < y > <u,v>==0", "x < y > dot(u, v) == 0"),
    ],
)
def test_delimiters_stand_beside_relations(short, long):
    first, second = reading(short), reading(long)
    assert (first.statement, first.further) == (second.statement, second.further)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A^2.T", "ambiguous"),
        ("A⁻¹ᵀ", "ambiguous"),
        ("|u|", "for the length"),
        ("|A|", "det"),
        ("||A||", "which norm"),
        ("|||u|||", "three bars"),
        ("|x|y|x|", "two ways"),
        ("|x + y", "do not pair"),
        ("||u||_3", "subscript"),
        ("|x|_2", "subscript"),
        ("<u, A>", "vector"),
    ],
)
def test_ambiguous_delimiters_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        reading(f"{text} == 0")


def test_a_declared_t_is_no_transpose():
    with pytest.raises(InputError, match="T is declared"):
        reading("A^T == A", symbols={**SYMBOLS, "T": "positive"})
