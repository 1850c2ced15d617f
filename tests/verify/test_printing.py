"""Claims, proofs and an author's LaTeX, as a report prints them."""

import re

import pytest
from claims import check_text
from egregium.symbolic.kernel.certificate import RULES
from egregium.verify.cli import terminal
from egregium.verify.model.options import Options
from egregium.verify.readers.inline import ID, Context, suite_for
from egregium.verify.report import formats, paragraphs
from egregium.verify.report.markup import markdown
from egregium.verify.report.markup.mathml import mathml
from egregium.verify.report.notation import display, forms, words
from egregium.verify.report.notation.printer import Printer
from egregium.verify.report.notation.quoting import quoted
from egregium.verify.report.parts import Math
from egregium.verify.report.steps.phrases import PHRASES
from egregium.verify.run.runner import run
from egregium.verify.vocabulary import WORDS

OPTIONS = Options(exact_only=True)
SYMBOLS = {
    "A": "R^(2, 2)",
    "B": "R^(2, 2)",
    "u": "R^2",
    "v": "R^2",
    "n": "positive integer",
    "w": "R^n",
    "f": {"of": ["x"]},
}
LET = {"two": "2", "g": "sphere([theta, phi])", "gamma": "x + 1"}


def shown(text):
    return display(
        suite_for(text, Context(SYMBOLS, LET | {"term": "w[i]"} if "term" in text else LET), OPTIONS).claims[0]
    )


def test_every_word_has_a_printed_form_or_is_an_ordinary_function():
    assert not WORDS.keys() - words.PRINTED - forms.NAMES.keys() and not words.PRINTED - WORDS.keys()
    for word in WORDS.values():
        printer = Printer("", {}, [])
        latex = printer(word.example.left)
        assert latex and "<code>" not in mathml(latex), word.name
        assert not [own for own in printer.terms if own.startswith(word.signature)], word.name


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("x - -y - (x - y)*(-x)^2", "x - (-y) - (x - y) (-x)^{2}"),
        ("2*3^x*f*(y + 1)/2*3", r"\frac{2 \cdot 3^{x} f \cdot (y + 1)}{2} \cdot 3"),
        ("exp(x)^2 + sin^2(x) + r(1 - x)^2", r"(e^{x})^{2} + \sin(x)^{2} + r \, (1 - x)^{2}"),
        ("gamma(y + 1)^2", r"\gamma \cdot (y + 1)^{2}"),
        ("diff(x*y, x, two)*y", r"\left(\frac{\partial^{\mathrm{two}}}{\partial x^{\mathrm{two}}} (x y)\right) y"),
        ("integrate(t + 1, t, 0, x)^2", r"\left(\int_{0}^{x} (t + 1) \, dt\right)^{2}"),
        ("inv((A @ B).T)[0, 1] + A[1, 0]", r"(((A B)^{\top})^{-1})_{1,2} + A_{2,1}"),
        ("u @ v*(A @ u @ B) @ v", r"(u \cdot v) ((A u) \cdot B) \cdot v"),
        ("u[0] + u_1", "(u)_{1} + u_{1}"),
        ("riemann(g)[theta, phi, 0, 1]", r"\operatorname{Riem}(g)_{\theta,\phi,1,2}"),
        ("sum(i*w[i] - w[n - 1 - i], i, 0, n - 1)*w[n - 1]", r"\left(\sum_{i = 1}^{n} ((i - 1) w_{i} - w_{n - i + 1})\right) w_{n}"),
        ("sum(w[i]*term, i, 0, n - 1)", r"\sum_{i = 0}^{n - 1} w_{i + 1} \, \mathrm{term}"),
        ("sum(w[i]*sum(i, i, 0, 1), i, 0, n - 1)", r"\sum_{i = 0}^{n - 1} w_{i + 1} \sum_{i = 0}^{1} i"),
        ("einsum('aj,j->a', A, a*u)", r"\left[\sum_{j} A_{ij} \, (a u)_{j}\right]_{i}"),
        ("E(u[k], k ~ Bernoulli(1/2))", r"\mathbb{E}_{k \sim \operatorname{Bernoulli}\left(\frac{1}{2}\right)}\left[u_{k + 1}\right]"),
        ("rho*spectral_radius(A)", r"\rho \operatorname{spectral\_radius}(A)"),
    ],
)  # fmt: skip
def test_notation_keeps_brackets_positions_and_bound_variables(text, latex):
    assert shown(f"{text} == 0").check == f"{latex} = 0"


@pytest.mark.parametrize(
    "text",
    [
        "-x^2/y/(1 + x)*2 - (x - (y - 1))/-3 + 2^x^2",
        "trace(inv(A.T @ B) @ A^2)*(u.T @ A @ v) + (u @ v.T)[0, 1]",
        "sum((i + 1)*w[i]^2 - i, i, 0, n - 1) + w[0]",
        "sum(w[i + 1] - w[i], i, 0, n - 2)*2",
        "diff(x^3*y, x, 2)*x + integrate(t - x, t, 0, y)*y",
    ],
)
def test_a_printed_formula_reads_back_as_the_same_value(text):
    latex = shown(f"{text} == 0").check.removesuffix(" = 0")
    assert run(suite_for(f"${latex}$ == {text}", Context(SYMBOLS, {}), OPTIONS), OPTIONS, 1)[ID].verdict == "proved"


def test_deep_nesting_is_printed_once():
    assert shown("exp(norm([y, " * 20 + "x" + "]))" * 20 + " == 0").check.count("y") == 20


@pytest.mark.parametrize(
    ("latex", "safe"),
    [
        (
            r"\tfrac12 \lVert\bm x\rVert^2_2 \label{a} \le \left(\frac a b\right.",
            r"\frac{1}{2} \| \boldsymbol{x} \|^{2}_{2} \le \left( \frac{a}{b} \right.",
        ),
        (r"\left( x^a^b \\ &= 0.5 \text{ if so}", r"( x^{a} {}^{b} = 0.5 \text{ if so}"),
        *(
            (text, None)
            for text in (
                r"\input{a}",
                r"\text{<b>}",
                r"\def\a{b}",
                "x^^5c",
                "{x",
                "x}",
                "a#1",
                r"\begin{document}x\end{document}",
            )
        ),
    ],
)
def test_an_authors_latex_is_quoted_only_from_known_commands(latex, safe):
    assert quoted(latex) == safe


SUITE = r"""
[symbols]
x = "real"
a = "positive"
b = "positive"
A = "R^(2, 2)"
[define]
square = "x^2"
[[claim]]
id = "integral"
check = "integrate(2*t*cos(t^2), t, 0, x) == sin(square)"
[[claim]]
id = "squares"
check = "a/b + b/a >= 2"
[[claim]]
id = "cases"
check = "abs(x) + abs(x - a) >= a"
[[claim]]
id = "latex"
assume = ["square > A[0, 1]"]
check = '$\tfrac{A_{12}}{2} = \tfrac{A_{21}}{2}$'
"""


@pytest.fixture(scope="module")
def report():
    return check_text(SUITE, exact_only=True)


def test_a_proof_names_its_terms(report):
    def outline(name):
        return " ".join("".join(line) for line in paragraphs.proof(report[name].content))

    assert PHRASES.keys() <= RULES.keys()
    assert re.search(
        r"antiderivative \\sin\((\w)\^\{2\}\), so \\int_\{0\}\^\{x\} .* = \\sin\(x\^\{2\}\)", outline("integral")
    )
    assert re.search(r"factors of \\frac\{\((a - b|b - a)\)\^\{2\}\}.*, given a > 0 and b > 0", outline("squares"))
    assert re.search(r"cases (.*?) and .*Where \1", outline("cases"))
    assert len(report["cases"].record["steps"]) <= 6


def test_a_finding_is_typeset_defines_what_it_mentions_and_counts_from_1(report):
    review = formats.render("review.md", report=report.content)
    for part in (r"$\frac{A _ {12}}{2}", r"$\mathrm{square} \gt A _ {1,2}$", r"$\mathrm{square} = x^{2}$"):
        assert part in review
    assert "`" not in review and re.search("A₁₂|A₂₁", str(report["latex"])) and "A[" not in str(report["latex"])


SECOND = r"""
[conventions]
riemann_sign = -1
riemann_slots = "lkij"
[symbols]
t = "real"
xi = "real"
theta = "(0, pi)"
phi = "real"
n = "positive integer"
x = "R^n"
v = "R^2"
p = "Simplex(2)"
[define]
h = "t^2"
"f(t)" = "t + h"
[[claim]]
id = "hidden"
check = "f(1) == 2 + 0*f(2)"
[[claim]]
id = "remainder"
check = "sin(t) == t + O(t^4)"
[[claim]]
id = "convention"
check = "riemann(sphere([theta, phi]))[0, 1, 0, 1] == -sin(theta)^2"
[[claim]]
id = "from-0"
check = '$\sum_{i=0}^{1} v_i = v_0 + v_1$'
[[claim]]
id = "entries"
check = '$\sum_{i=1}^{n} x_i^2 = \|x\|^2$'
[[claim]]
id = "branches"
check = "entropy(Categorical(p)) == -dot(p, log(p))"
[[claim]]
id = "bar"
each = { k = ["1", "2"] }
check = '$\left. t + t^2 \right|_{t=k} + \frac{d}{dt} t^2 \big|_{t=k} = k^2 + 3k$'
"""


@pytest.fixture(scope="module")
def second():
    return check_text(SECOND, exact_only=True)


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("hidden", "the t in h is not the argument of f"),
        ("convention", r"R^{l}_{ijk} = -(\partial_{i}"),
        ("convention", "in the order l, k, i, j"),
        ("from-0", r"\sum_{i = 1}^{2} v_{i} = v_{1} + v_{2}"),
    ],
)
def test_a_printed_claim_means_what_was_checked(second, name, part):
    assert part in "".join(paragraphs.stated(second[name].content))


def test_latex_means_what_it_shows(second):
    assert {second[name].verdict for name in ("entries", "bar[1]", "bar[2]")} == {"proved"}


def test_values_that_are_not_the_sides_are_not_called_so(second):
    text = str(second["remainder"])
    assert "coefficients of 1, t" in text and "gives -1/6 against 0" in text and "left side is" not in text


def test_the_cases_of_a_proof_are_complements(second):
    cases = re.findall(r"cases `(.*?) > 0` and `(.*?)`", " ".join(second["branches"].content.steps))
    assert cases and all(other in (f"{own} <= 0", f"0 >= {own}") for own, other in cases)


def test_the_terminal_counts_statements(second, report, capsys):
    terminal.statements(report.content)
    terminal.statements(second.content)
    assert capsys.readouterr().out.startswith("Of 7 statements, ")


def test_a_documents_function_does_not_repeat_its_subscript():
    printer = Printer("x(j)", {}, ["x(u1) any smooth function, real"], letters={"x": "x_{i}", "a": r"\alpha_{t}"})
    assert printer("a*x(j)") == r"\alpha_{t} x(j)"


def test_quoted_words_make_no_link():
    assert "www." not in markdown.paragraph([Math(quoted(r"x \text{ www.example.org}"))])
