"""Improper integrals, expectations and diffusions: true claims with false twins, divergence, readings and mistakes."""

import json
from pathlib import Path

import pytest
from egregium.symbolic.core.functions import exp
from egregium.symbolic.core.terms import ONE, ZERO, symbol
from egregium.symbolic.kernel.integration import rules
from egregium.symbolic.kernel.theorem import apply
from egregium.symbolic.tactics.solving import Solver
from egregium.verify import InputError, check_claim
from egregium.verify.model.options import Options
from egregium.verify.model.stages import Stage
from egregium.verify.readers import loader
from egregium.verify.run.examine import examine

CASES = Path(__file__).parent / "cases" / "probability"
SYMBOLS = {
    **dict.fromkeys("abct", "positive"),
    "n": "positive integer",
    "q": "[0, 1]",
    "m": "R^n",
    "u": "R^n",
    "A": "R^(n, n)",
    "S": "SPD(n)",
    "w": {"shape": ["n"], "range": "positive"},
    "P": "distribution",
    "Q": "distribution",
    "y": "real",
    "f": {"of": ["y"]},
    "g": {"of": ["y", "t"]},
}
LET = {"N": "Normal(y, a^2)", "scaled(c)": "E(c*x, x ~ Normal(1, 1))"}


def result(text, **options):
    return check_claim(text, symbols=SYMBOLS, **LET, **{"exact_only": True, **options})


@pytest.mark.parametrize("name", ["probability", "integrators"])
def test_the_case_files(name):
    options = Options(exact_only=True, without=frozenset({Stage.HINTS}))
    suite = loader.load(CASES / f"{name}.toml", options)
    assert [claim.id for k, claim in enumerate(suite.claims) if not examine(suite, k, options).record.met] == []


PAIRS = [
    ("integrate(1/(a^2 + (x - y)^2), x, -oo, oo)", "pi/a", "pi/a^2"),
    ("integrate(1/sqrt(abs(x)), x, -1, 1)", "4", "0"),
    ("integrate(log(x)/x^2, x, oo, 1)", "-1", "1"),
    ("integrate(exp(-x^a), x, 0, oo)", "gamma(1 + 1/a)", "gamma(1/a)"),
    ("integrate(exp(-a*x)*sin(b*x), x, 0, oo)", "b/(a^2 + b^2)", "a/(a^2 + b^2)"),
    ("integrate((1 + x^2/a)^(-(a + 1)/2), x, 0, oo)", "sqrt(a)*beta(a/2, 1/2)/2", "beta(a/2, 1/2)/2"),
    ("integrate(sin(x)^a, x, 0, pi)", "beta((a + 1)/2, 1/2)", "beta(a/2, 1/2)"),
    ("integrate(exp(a*cos(x)), x, 0, 2*pi)", "2*pi*besseli(0, a)", "2*pi*besseli(1, a)"),
    ("integrate(x*f'(x), x, 0, y)", "y*f(y) - integrate(f(x), x, 0, y)", "y*f(y)"),
    ("Pr(x > y, x ~ Exponential(scale=a))", "exp(-relu(y)/a)", "exp(-y/a)"),
    ("Pr(x^2 > t, x ~ Normal(0, 1))", "erfc(sqrt(t/2))", "erfc(sqrt(t))"),
    ("integrate(exp(-x^2) + 1 - tanh(x)^2, x, -oo, oo)", "2 + sqrt(pi)", "sqrt(pi)"),
    ("pmf(law(i + j, i ~ Bernoulli(q), j ~ Bernoulli(q)), 1)", "2*q*(1 - q)", "0"),
    ("cdf(Normal(0, q), 0)", "piecewise(q > 0, 1/2, 1)", "1/2"),
    ("KL(Categorical([q, 1 - q, 0]), Categorical([q, 1 - q]))", "0", "q"),
    ("integrate(sin(a*x)/x, x, -oo, oo)", "pi", "pi/2"),
    ("integrate(sin(y^2*x)/x, x, 0, oo)", "pi*sign(y^2)/2", "pi/2"),
    ("integrate(cos(y*x)/(a^2 + x^2), x, -oo, oo)", "pi*exp(-a*abs(y))/a", "pi*exp(-a*y)/a"),
    ("E(relu(dot([a, y], x)), x ~ Normal([0, 0], 1))", "sqrt((a^2 + y^2)/(2*pi))", "sqrt(a^2 + y^2)/2"),
    ("E(erf(x), x ~ N)", "erf(y/sqrt(1 + 2*a^2))", "erf(y/sqrt(1 + a^2))"),
    ("E(x*z, x ~ N, z ~ Normal(x, 1), x ~ Normal(z + x, 1))", "2*y^2 + 2*a^2 + 1", "y^2 + a^2"),
    (
        "integrate((1 + x^3)*exp(-x^2)*erf(y*x), x, 0, oo)",
        "atan(y)/sqrt(pi) + y*(3 + 2*y^2)/(4*(1 + y^2)^(3/2))",
        "atan(y)",
    ),
    ("E(relu(sqrt(2)*x + y), x ~ Normal(0, 1))", "y*(1 + erf(y/2))/2 + exp(-y^2/4)/sqrt(pi)", "relu(y)"),
    ("scaled(y)", "y", "2"),
    ("Var(z, z ~ Dirichlet(w))", "(sum(w)*diag(w) - outer(w, w))/(sum(w)^2*(sum(w) + 1))", "diag(w)/sum(w)^2"),
    ("E(dot(m, log(z)), z ~ Dirichlet(w))", "dot(m, digamma(w)) - sum(m)*digamma(sum(w))", "dot(m, log(w/sum(w)))"),
    ("E(x.T@A@x, x ~ Normal(m, S))", "trace(A@S) + m.T@A@m", "trace(A@S)"),
    ("law(A@x + u, x ~ Normal(m, S))", "Normal(A@m + u, A@S@A.T)", "Normal(A@m + u, A.T@S@A)"),
    ("law(a*x + z, x ~ Normal(m, S), z ~ Normal(u, S))", "Normal(a*m + u, (a^2 + 1)*S)", "Normal(a*m + u, (a + 1)*S)"),
    ("law(-log(x)/a, x ~ Uniform(0, 1))", "Exponential(rate=a)", "Exponential(scale=a)"),
    ("E(z, k ~ Categorical([q, 1 - q]), z ~ Normal([a, b][k], 1))", "q*a + (1 - q)*b", "q*b + (1 - q)*a"),
    ("E((x - z)^2, x ~ P, z ~ P)", "2*Var(x, x ~ P)", "Var(x, x ~ P)"),
    ("transition(sde(m, -a*m, sqrt(2*a)), 0, t)", "Normal(exp(-a*t)*m, 1 - exp(-2*a*t))", "Normal(exp(-a*t)*m, 2*a*t)"),
]


@pytest.mark.parametrize(("left", "true", "false"), PAIRS, ids=[pair[0][:40] for pair in PAIRS])
def test_a_true_claim_and_its_false_twin(left, true, false):
    assert (result(f"{left} == {true}").verdict, result(f"{left} == {false}").verdict) == ("proved", "refuted")


@pytest.mark.parametrize(
    "text",
    [
        "E(f(x), x ~ N) == integrate(f(x)*pdf(N, x), x, -oo, oo)",
        "E(b*f(x) + c, x ~ N) == b*E(f(y + a*z), z ~ Normal(0, 1)) + c",
        "E(log(x), x ~ P) <= log(E(x, x ~ P))",
        "Var(g(x, z), x ~ P, z ~ Q) == E(Var(g(x, z), z ~ Q), x ~ P) + Var(E(g(x, z), z ~ Q), x ~ P)",
    ],
)
def test_laws_of_any_function_or_distribution(text):
    assert result(text).verdict == "proved"


@pytest.mark.parametrize(
    "text",
    [
        "integrate((exp(-a*x) - exp(-b*x))/x, x, 0, oo) == 0",
        "integrate(1/sqrt(x), x, q, 1) < 2",
        "integrate(q*exp(-q*x), x, 0, oo) == 1",
        "entropy(Bernoulli(q)) > 0",
        "E(1/(j + 1 - q), j ~ Bernoulli(q)) < piecewise(q < 1, 3, 1)",
        "integrate(exp(-x) + 0*integrate(1/(z + x), z, 1, oo), x, 0, oo) == 1",
        "diff(E(g(x, t), x ~ P), t) == E(diff(g(x, t), t), x ~ P)",
    ],
)
def test_what_fails_at_an_edge_or_beyond_finite_distributions_is_not_proved(text):
    assert result(text, timeout=20).verdict != "proved"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("integrate(x/(1 + x^2), x, -oo, oo) == 0", "diverges"),
        ("integrate(exp(-y*x), x, 0, oo) == 1/y", "diverges"),
        ("E(x, x ~ Density(1/(pi*(1 + x^2)), x)) == 0", "expectation does not exist"),
        ("E(x/z, z ~ Normal(0, 1), x ~ Normal(0, 1)) == 0", "all the draws"),
        ("E(x[1]*exp(x[0]^2), x ~ Normal([0, 0], 1)) == 0", "all the draws"),
        ("Pr(x == z, x ~ P, z ~ P) > 0", "finite distributions"),
        ("KL(Normal(0, 1), Exponential(rate=1)) > 0", "infinite"),
        ("E(x^2, x ~ Normal(0, y)) == y", "variance"),
        ("E(x, x ~ Normal(a, y)) == a", "variance"),
        ("E(1, z ~ Dirichlet([y, 1])) == 1", "positive entries"),
    ],
)
def test_what_does_not_exist_is_undecided(text, reason):
    found = result(text)
    assert found.verdict == "undecided" and reason in found.reason


JUMPING = "at(diff(integrate(y^3*exp(-y^2*x*s)*tanh(x) + (1 + y)*exp(-x), x, 0, oo), y), y=0)"  # 1/s + 1


@pytest.mark.parametrize(
    "text", [f"at({JUMPING}, s=1) == 2", f"at({JUMPING}, s=1) == 1", f"integrate(exp(-s)*{JUMPING}, s, 1, oo) == 1/e"]
)
def test_a_derivative_is_not_taken_under_the_sign_without_domination(text):
    assert result(text, exact_only=False).verdict == "undecided"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("E(x, x ~ Normal(0, -1)) == 0", "not negative"),
        ("E(x, x ~ Beta(-a, 1)) == 0", "nowhere in the domain"),
        ("E(x, x ~ Gamma(a, b)) == 0", "rate=b"),
        ("E(x, x ~ Normal(m, A)) == m", "not symmetric"),
        ("E(x, x ~ Normal(zeros(5), ones(5) @ [a, b, c, t, y].T - eye(5))) == 0", "not symmetric"),
        ("E(x, x ~ Normal(m, u)) == m", "diag"),
        ("E(x, x ~ Density(exp(-x^2), x)) == 0", "integrate to 1"),
        ("N + 1 == 0", "has no value"),
        ("N <= N", "only by =="),
        ("E(x, N) == 0", "needs a draw"),
        ("entropy(law(relu(x), x ~ N)) == 0", "needs a density"),
        ("P_size > 0", "part of the distribution"),
        ("transition(sde(y, -y^3, 1), 0, t) == N", "affine"),
        ("transition(sde(y, -t*y, 1), 0, t) == N", "ambiguous"),
    ],
)
def test_a_mistake_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        result(text)


def test_a_witness_without_a_closed_form_is_certified():
    found = result("E(sigmoid(x), x ~ N) == sigmoid(y)", exact_only=False)
    assert found.verdict == "refuted" and found.witness["certified"]


def test_the_report_spells_out_the_reading_of_normal():
    assert "variance" in json.dumps(result("E(x, x ~ Normal(y, a)) == y").record["parsed"])


def test_a_summand_that_may_diverge_is_not_rescaled():
    """Or Frullani's integral would be 0."""
    x = symbol("x")

    def rescaled(whole):
        problem = rules.Regular(exp(-2 * x) / x, x, ZERO, None, False, whole=whole)

        def premise(asked):
            return apply(rules.integral_term, asked, Solver()) if isinstance(asked, rules.Regular) else Solver()(asked)

        return apply(rules.affine_change, problem, premise, ZERO, ONE / 2, 1, ZERO)

    assert rescaled(whole=True) and not rescaled(whole=False)
