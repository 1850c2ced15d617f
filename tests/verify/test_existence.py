"""A closed form says where its expression does not exist, even if its value no longer shows that."""

from fractions import Fraction

import pytest
from egregium.symbolic.core import balls
from egregium.symbolic.core.conditions import Condition, Role, continuity, facts
from egregium.symbolic.core.terms import call, symbol
from egregium.verify.model.operations import Variable
from egregium.verify.model.places import places
from egregium.verify.model.suite import FUNCTION
from egregium.verify.words.exact import ExactRoute
from proofs import suite_of

X = symbol("x")


def left_side(text):
    return suite_of([f"{text} == 0"]).claims[0].statement.relation.left


def hold_at(conditions, x):
    return balls.Conditions(conditions).unmet({"x": Fraction(x), "y": Fraction(1)}) is None


@pytest.mark.parametrize(
    ("text", "exists", "missing"),
    [
        ("log(x)", 1, 0),
        ("sqrt(x)", 0, -1),
        ("1/x", -1, 0),
        ("x^(-1/2)", 1, 0),
        ("x^y", 0, -1),
        ("inv([[x, 1], [1, 1]])", 0, 1),
        ("at(1/y, y=x - 1)", 0, 1),
        ("scalar(metric([x, y], [[x, 0], [0, 1]]))", 1, 0),
        ("sectional(metric([x, y], eye(2)), [1, 0], [1, x])", 1, 0),
        ("extinction_time(lie_algebra([X, Y], [X, Y, Y]), x*eye(2))", -1, 1),
        ("integrate(r/r, r, x, 1)", 2, -1),
        ("integrate(0*sqrt(r), r, 1, x)", 0, -1),
        ("integrate(0*log(r^2 - 1), r, x, 2)", 3, -2),
        ("prodint([[0*sqrt(r)]], r, 1, x)", 0, -1),
        ("flow(field([x], [x^2]), 0, 1)", -1, 2),
    ],
)
def test_a_word_keeps_its_conditions(text, exists, missing):
    conditions = [c for c in ExactRoute().closed(left_side(f"0*({text})")).conditions if c.role is Role.EXISTS]
    assert hold_at(conditions, exists) and not hold_at(conditions, missing)


def test_a_derivative_leaves_out_a_kink():
    conditions = ExactRoute().closed(left_side("diff(abs(x), x)")).conditions
    assert hold_at(conditions, -1) and not hold_at(conditions, 0)


@pytest.mark.parametrize("item", [X**-1, X ** Fraction(-1, 2), call("log", X), call("log", call("abs", X))])
def test_a_term_has_the_conditions_of_its_operations(item):
    assert hold_at(continuity([1 + item]), 1) and not hold_at(continuity([1 + item]), 0)


def test_a_proof_may_not_assume_what_only_our_formula_needs():
    assert {c.role for c in facts(Condition(X, ">", role) for role in Role)} == {Role.GIVEN, Role.EXISTS}


@pytest.mark.parametrize(("text", "approached"), [("limit(f(h), h, y)", True), ("at(f, x=y)", False)])
def test_a_binder_says_where_its_body_is_used(text, approached):
    (place,) = places([left_side(text)], lambda node: node.args[0] if node.op is FUNCTION else None)
    assert (place.value.free, place.approached) == ({Variable("y")}, approached)
