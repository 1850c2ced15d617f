"""Each rule checks its hypotheses: these steps would prove something false if it did not."""

from fractions import Fraction

import pytest
from egregium.symbolic.core.conditions import Condition, Path, Role, unit_interval
from egregium.symbolic.core.functions import exp, sqrt
from egregium.symbolic.core.terms import ONE, ZERO, NoClosedForm, call, symbol, term
from egregium.symbolic.kernel import analysis, comparisons, goals, limits, signs, solutions
from egregium.symbolic.kernel.comparisons import Comparison, Dense
from egregium.symbolic.kernel.goals import Goal
from egregium.symbolic.kernel.theorem import Rejected, apply
from egregium.symbolic.tactics.coverage import Coverage
from egregium.symbolic.tactics.prove import holds, prover
from egregium.symbolic.tactics.signs import sign_prover

x, y, k, s = map(symbol, "xyks")


def test_a_root_of_a_quotient_keeps_its_sign_under_an_absolute_value():
    value = call("abs", ((-1 / x) ** Fraction(1, 3)) ** 3 * x)
    assert not holds(Goal((value + 1,), "=="))
    assert holds(Goal((value - 1,), "=="))


def test_a_strict_fact_leaves_no_room_where_its_term_ends():
    """√(k²(x − 1)) > −1 holds on the line k = 0, where a point with x < 1 is no limit of others."""
    under = k**2 * (x - 1)
    root = sqrt(under)

    def from_the_root(goal):
        """Proves that what stands under the root is not negative, as the square of a root that exists."""

        def premise(part):
            return prover()(part) if part.relation == "==" else apply(goals.sum_of_products, part, prover())

        return apply(goals.equal_term, goal, premise, root**2)

    strict = Condition(root + 1, ">")
    assert from_the_root(Goal((under,), ">=", (strict,)))
    for known in [(strict,), (Condition(under, ">="), strict)]:
        assert not apply(comparisons.interior_point, Dense(k, known), from_the_root)
    assert apply(comparisons.interior_point, Dense(k, (Condition(sqrt(x) + k, ">"),)), prover())


def test_a_fact_at_one_point_of_a_path_leaves_no_room_along_all_of_it():
    """s − s² ≥ k² for all s in [0, 1] means k = 0, where the gap is not zero."""
    room, pole = s - s**2 - k**2, Condition(k, "!=", Role.GENERIC)
    side = Condition(room, ">=", over=("s",)), pole
    claim = Comparison(((exp(k) - 1) / k,), "==", (side, ()), (*unit_interval("s"), Condition(room, ">=")))
    coverage = Coverage([{"k": Fraction(1, 10), "s": Fraction(1, 2)}])

    def premise(problem):
        if not isinstance(problem, Goal):
            return coverage._premise(problem)
        return apply(goals.cases, problem, zero_or_absurd, k, True)

    def zero_or_absurd(case):
        if case.known[-1].relation != "==":
            return apply(goals.impossible, case, prover())
        return apply(analysis.exponential, case, lambda wider: apply(goals.impossible, wider, prover()), ONE)

    assert premise(Goal(claim.gaps, "==", (Condition(-(k**2), ">="),)))
    assert not apply(comparisons.continuity, claim, premise)


def test_a_formula_that_leaves_the_rates_domain_at_once_is_no_solution():
    """y′ = 0, which exists for y ≥ 0, stays at 0. The formula −s² has the right slope for as long as it stays."""
    problem = solutions.InitialValueProblem((y,), (ZERO,), (Condition(y, ">="),), (ZERO,), Path(s, ZERO, ONE))
    found = apply(solutions.uniqueness, problem, prover(), (-(s**2),), (), ())
    assert not found or Condition(ZERO, "!=", Role.VALID) in found.result.conditions


def test_an_equation_does_not_hold_near_a_point_because_its_term_is_positive():
    with pytest.raises(NoClosedForm):
        apply(limits.asymptotic_expansion, limits.Limits((s,), (Condition(s**2, "=="),), s, ZERO, 0), prover())


POSITIVE = (Condition(x, ">"),)


@pytest.mark.parametrize(
    ("step", "goal", "arguments"),
    [
        (goals.lemmas, Goal((x,), ">="), (">=", sqrt(x))),
        (goals.using, Goal((-x,), ">", POSITIVE), (-1, -1)),
        (goals.cases, Goal((x,), ">="), (sqrt(x), False)),
        (goals.equal_term, Goal((x,), ">="), (sqrt(x) ** 2,)),
        (goals.orders, Goal((x,), ">="), ("x", "x")),
        (goals.equation, Goal((x,), "==", POSITIVE), (x, "x")),
        (goals.equation, Goal((x,), "==", (Condition(x * y, "=="),)), (x * y, "x")),
        (goals.change_of_variable, Goal((x,), ">="), (x**2, "x")),
        (goals.change_of_variable, Goal((y,), ">="), (x + sqrt(y), "x")),
        (goals.generalisation, Goal((x - 1,), ">", POSITIVE), (term(-1), x)),
        (analysis.exponential, Goal((-x,), ">", POSITIVE), (term(-1),)),
        (analysis.exponential, Goal((x,), "=="), (ZERO,)),
        (analysis.angle, Goal((x,), "=="), (ZERO,)),
        (analysis.equal_powers, Goal((2 * x,), "=="), (x, 2)),
        (analysis.equal_powers, Goal((2 * x,), "=="), (x, 0)),
        (analysis.monotonicity, Goal((x,), ">="), ("x", ZERO, False)),
        (analysis.monotonicity, Goal((x**2,), ">"), ("x", ZERO, True)),
        (analysis.monotonicity, Goal((x,), ">="), ("y", ZERO, False)),
        (analysis.monotonicity, Goal((x,), ">="), ("x", sqrt(x) ** 2, False)),
        (analysis.monotonicity, Goal((-1 / x,), ">=", (Condition(x + 1, ">"),)), ("x", -ONE, False)),
    ],
)
def test_no_argument_makes_a_rule_prove_a_false_goal(step, goal, arguments):
    assert not apply(step, goal, prover(), *arguments)


def test_a_lemma_has_one_of_the_known_relations():
    def by_its_factors(goal):
        return apply(goals.sum_of_products, goal, prover())

    assert not apply(goals.lemmas, Goal((ONE,), ">"), by_its_factors, "<", ONE)


@pytest.mark.parametrize("cuts", [(), (-3,), (2,), (1, 0), (0, 0)])
def test_cuts_anywhere_cover_the_range(cuts):
    goal = Goal((4 * x**2 - 1,), ">", (Condition(x, ">"), Condition(1 - x, ">")))

    def cut(problem):
        if not isinstance(problem, signs.Factor):
            return None
        return apply(signs.descartes, problem, bound, *map(term, cuts))

    def bound(problem):
        def of_fact(factor):
            return apply(signs.factor_of_fact, factor, lambda _: None, int(problem.side < 0))

        return apply(signs.linear_factor, problem, of_fact, int(problem.side < 0), 0)

    assert not apply(signs.signs, goal, cut)


def test_a_theorem_answers_only_its_own_problem():
    true = apply(signs.signs, Goal((x,), ">", POSITIVE), sign_prover())
    with pytest.raises(Rejected, match="something else"):
        apply(goals.each_term, Goal((x,), ">"), lambda _: true)


@pytest.mark.parametrize("primitive", [s**2, s + call("sign", s), s + x])
def test_a_primitive_is_checked(primitive):
    found = apply(solutions.fundamental_theorem, solutions.Integral(s / s, Path(s, -ONE, ONE)), prover(), primitive)
    assert not found or Condition(-ONE, ">", Role.VALID) in found.result.conditions
