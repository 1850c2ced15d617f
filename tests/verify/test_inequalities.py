"""Proofs by squares and tangents. In a row, `{a|b}` is a in the true claim and b in its false twin, and `;` starts an assumption."""

import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
from egregium.symbolic.core.conditions import Condition
from egregium.symbolic.core.terms import add, symbol
from egregium.symbolic.kernel.goals import Goal
from egregium.symbolic.tactics import squares
from egregium.symbolic.tactics.prove import holds, prover
from egregium.verify.model.stages import Stage
from egregium.verify.proofs.certificate import certificate
from egregium.verify.readers import loader
from egregium.verify.run.examine import examine
from egregium.verify.search.equalities.equations import factors
from proofs import OPTIONS, proof_of, replayed, suite_of

HEADER = """
[symbols]
x = "real"
y = "real"
z = "real"
a = "positive"
b = "positive"
c = "positive"
"""
ROWS = {
    "a multiplier that is zero at the origin": "x^4*y^2 + x^2*y^4 + z^6 >= {3|3.0000001}*x^2*y^2*z^2",
    "strict": "x^4 + y^4 + {2.1|2} > 4*x*y",
    "irrational zeros": "(x^2 + y^2 + z^2)^2 >= {3|3.0000001}*(x^3*y + y^3*z + z^3*x)",
    "an equality that homogenises": "a*b + b*c + c*a <= (1 + 9*a*b*c)/4 ; a + b + c == {1|2}",
    "an equality that stays": "a^2 + b^2 + c^2 >= a + b + c ; a*b*c == {1|0.9999999}",
    "a fact as a factor": "x*y*z <= 1/27 ; x >= {0|-1} ; y >= {0|-1} ; z >= 0 ; x + y + z <= 1",
    "a root raised to a power": "x + y + z <= {|-}sqrt(3*(x^2 + y^2 + z^2))",
    "an absolute value": "abs(x*a + y*b) <= {1|0.9999999}*sqrt(x^2 + y^2)*sqrt(a^2 + b^2)",
    "functions as variables": "exp(4*x) + exp(4*y) + 2 >= {4|5}*exp(x + y)",
    "log-sum": "a*log(a/c) + b*log(b) >= (a + b)*log((a + b)/(c + {1|0.1}))",
    "a tangent at the mean": "exp(x) + exp(y) + exp(z) >= {3|3.0000001}*exp((x + y + z)/3)",
}


def claim_of(row, choice):
    return suite_of([re.sub(r"{(.*?)\|(.*?)}", choice, row).split(" ; ")], HEADER).claims[0]


@pytest.mark.parametrize("name", ROWS)
def test_the_true_claim_has_a_certificate_and_its_twin_has_none(name):
    claim = claim_of(ROWS[name], r"\1")
    assert replayed(certificate(claim.excerpt, [proof_of(claim)]))["steps"]
    assert not proof_of(claim_of(ROWS[name], r"\2"))


def test_the_inequalities_of_papers():
    suite = loader.load(Path(__file__).with_name("cases") / "inequalities.toml", OPTIONS)
    options = replace(OPTIONS, without=frozenset({Stage.HINTS}))
    assert [own.id for k, own in enumerate(suite.claims) if not examine(suite, k, options).record.met] == []


def test_squares_that_are_slightly_wrong_prove_nothing(monkeypatch):
    x, y = symbol("x"), symbol("y")
    goal, solve = Goal((x**4 + y**4 + 2 - 4 * x * y,), ">="), squares.squares

    def wrong(*arguments):
        first, *rest = solve(*arguments)
        return [first._replace(coefficient=first.coefficient * (10**30 + 1) / 10**30), *rest]

    assert squares.Squares(prover())(goal)
    monkeypatch.setattr(squares, "squares", wrong)
    assert not squares.Squares(prover())(goal)


def test_no_program_is_solved_for_a_side_condition_or_a_plainly_false_claim(monkeypatch):
    x, y = symbol("x"), symbol("y")
    monkeypatch.setattr(squares, "squares", None)
    assert not holds(Goal((x**4 * y**2 + x**2 * y**4 + 1 - 3 * x**2 * y**2,), ">="))
    assert not squares.Squares(prover())(Goal((x**3 + y**3 - 3 * x * y,), ">=", (Condition(x, ">"), Condition(y, ">"))))


def test_an_equality_with_high_roots_is_not_raised_to_their_powers():
    item = add(*(own - own ** Fraction(1, 7) for own in map(symbol, "abc")))
    assert factors(item) == [item]
