"""A false goal is put straight to one rule. Its premises get the honest prover, with no tactic to shield the rule."""

from fractions import Fraction

import pytest
from egregium.symbolic.core.conditions import Condition, Nearby, Path, Role
from egregium.symbolic.core.functions import exp, sqrt
from egregium.symbolic.core.terms import ONE, PI, ZERO, call, function, symbol, term
from egregium.symbolic.kernel import analysis, comparisons, goals, limits, signs, solutions
from egregium.symbolic.kernel.comparisons import Comparison, Dense
from egregium.symbolic.kernel.goals import Goal
from egregium.symbolic.kernel.theorem import apply
from egregium.symbolic.tactics.coverage import Coverage
from egregium.symbolic.tactics.prove import prover
from egregium.symbolic.tactics.signs import sign_prover

x, y, s = map(symbol, "xys")
f = function("f", [x])
UNIT = Path(s, ZERO, ONE)
MAY_BE_FLAT = Condition(x * y, "!=", Role.SMOOTH, nearby=Nearby(x * y).moved("x"))


def where(*facts):
    """From terms and their relations to zero, in turn."""
    return tuple(map(Condition, facts[::2], facts[1::2]))


@pytest.mark.parametrize(
    ("step", "goal", "arguments"),
    [
        (goals.ring_identity, Goal((x - x * x / x,), ">"), (True,)),
        (goals.each_term, Goal((x**2, x), ">="), ()),
        (goals.impossible, Goal((x,), ">="), ()),
        (goals.equal_term, Goal((x,), ">="), (x**2,)),
        (goals.equal_term, Goal((x,), ">="), (sqrt(x) ** 2,)),
        (goals.lemmas, Goal((x,), ">="), (">=", x)),
        (goals.cases, Goal((x**2,), ">"), (x, True)),
        (goals.cases, Goal((x,), ">="), (x, False)),
        (goals.equation, Goal((x,), "=="), (x, "x")),
        (goals.sum_of_products, Goal((x**2 + y**2,), ">"), ()),
        (goals.sum_of_products, Goal((x**3,), ">="), ()),
        (analysis.exponential, Goal((x,), ">", where(-x, ">")), (-ONE,)),
        (analysis.angle, Goal((2 * PI,), "=="), (ONE,)),
        (analysis.equal_powers, Goal((2 * x,), "=="), (x, 2)),
        (analysis.monotonicity, Goal((x**2,), ">"), ("x", ZERO, True)),
        (analysis.monotonicity, Goal((x**2 - 1,), ">="), ("x", ZERO, False)),
        (analysis.monotonicity, Goal((x**3,), ">="), ("x", ZERO, False)),
        (analysis.enclosure, Goal((x - Fraction(1, 3),), ">", where(x - Fraction(1, 3), ">=", 1 - x, ">=")), ()),
        (comparisons.interior_point, Dense(x, where(x, ">=", -x, ">=")), ()),
        (comparisons.interior_point, Dense(x, where(1 - exp(x**2), ">=")), ()),
        (solutions.fundamental_theorem, solutions.Integral(s, UNIT), (s**2,)),
        (solutions.uniqueness, solutions.InitialValueProblem((y,), (y,), (), (x,), UNIT), ((2 * x * exp(s),), (), ())),
        (solutions.uniqueness, solutions.InitialValueProblem((y,), (y,), (), (x,), UNIT), ((x * exp(2 * s),), (), ())),
        (
            solutions.uniqueness,
            solutions.InitialValueProblem((y,), (ZERO,), (), (x,), UNIT),
            ((x,), (), ((1 - s, ZERO),)),
        ),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_rule_proves_nothing_false(step, goal, arguments):
    assert not apply(step, goal, prover(), *arguments)


@pytest.mark.parametrize(
    "goal",
    [
        Goal((x,), ">", where(x, ">=")),
        Goal((x**2 - 1,), "!=", where(x - 1, ">=")),
        Goal((x**2 - 2,), ">", where(x, ">")),
        Goal((x**2 - x * y - y**2,), ">="),
        Goal((x**2 - x * y + y**2,), ">"),
        Goal((sqrt(y) - x,), ">", where(y, ">", y - x**2, ">=")),
        Goal((call("sin", x),), ">=", where(x, ">")),
        Goal((x,), ">", where(x * y, ">")),
    ],
)
def test_the_rules_for_signs_prove_nothing_false(goal):
    assert not apply(signs.signs, goal, sign_prover())


@pytest.mark.parametrize(
    "claim",
    [
        Comparison((ZERO,), "==", ((Condition(x, ">", Role.VALID),), ()), ()),
        Comparison((x**2,), ">", ((Condition(x, "!=", Role.SMOOTH),), ()), ()),
        Comparison((ONE,), ">", ((Condition(x, "!=", Role.GENERIC),), ()), ()),
        Comparison((call("sign", x * y) ** 2 - 1,), "==", ((MAY_BE_FLAT,), ()), ()),
        Comparison((f,), ">", ((), ()), where(f, ">"), particular=(f,)),
    ],
)
def test_a_comparison_covers_the_whole_domain(claim):
    assert not Coverage()(claim)


def test_an_infinite_limit_does_not_exist():
    found = apply(limits.asymptotic_expansion, limits.Limits(((1 + s) / s,), (), s, term(0), 0), prover()).result
    assert [(c.term, c.relation, c.why) for c in found.conditions] == [(term(-1), ">", "The limit is infinite.")]
