"""False claims and forged steps, put straight to the prover for every size and to its rules. `;` starts an assumption."""

import pytest
from claims import SIZED
from egregium.symbolic.core.conditions import Condition
from egregium.symbolic.core.terms import ONE, NoClosedForm, function, symbol
from egregium.symbolic.kernel.tensors import matrices, rules
from egregium.symbolic.kernel.tensors.networks import Indexed
from egregium.symbolic.kernel.theorem import Ask, apply
from egregium.symbolic.tactics.tensors import TensorTactic
from egregium.verify.proofs.sizes import holds_at_every_size
from egregium.verify.words.indexed import Knowledge
from proofs import proof_of, suite_of

FALSE = """
    x == 0 ; sum(x[i]*eye(m)[i], i, 0, m - 1) == 0
    x[n - 1] == 0 ; sum(x[i]*eye(n - 1)[i], i, 0, n - 2) == 0
    (A@x)[n - 1] == 0 ; sum((A@x)[i]*eye(n - 1)[i], i, 0, n - 2) == 0
    diff(abs(t)^(2*n), t) + sqrt(-t^2) == 5
    diff((n - 1)*abs(t) + t, t) + sqrt(-t^2) == 5
    sqrt(t) + sqrt(-t) + diff(abs(t)^(n + 1), t) == 5
"""
TRUE = """
    sum(trace(expm(A + B + i*C - i*C)), i, 0, n - 1) == n*trace(expm(A + B))
    sum(inv(A + x[i]*B)[0, 0], i, 0, n - 1) == sum(inv(A.T + x[j]*B.T)[0, 0], j, 0, n - 1)
    grad(norm(x - y), x) == (x - y)/norm(x - y)
"""
N, K = symbol("n"), symbol("k")


def claim_of(row):
    return suite_of([row.strip().split(" ; ")], SIZED).claims[0]


@pytest.mark.parametrize("row", FALSE.strip().splitlines())
def test_a_false_claim_is_not_proved(row):
    claim = claim_of(row)
    assert claim.family.general and not proof_of(claim)


@pytest.mark.parametrize("row", TRUE.strip().splitlines())
def test_a_true_claim_near_them_is_proved(row):
    assert proof_of(claim_of(row))


def at_one_size(check):
    (claim,) = suite_of([check], '[symbols]\nx = "R^1"\ny = "R^3"').claims
    return holds_at_every_size(claim.statement, {}, Ask(TensorTactic()), Ask(TensorTactic()))


def test_the_only_entry_of_an_array_is_not_taken_for_the_array():
    with pytest.raises(NoClosedForm):
        at_one_size("diff(x, x[0]) == 0")


@pytest.mark.parametrize("x", ["x", "y"])
def test_a_vector_of_a_fixed_size_is_bound_as_a_whole(x):
    assert at_one_size(f"at(dot({x}, {x}), {x}=2*{x}) == 4*dot({x}, {x})")
    assert not at_one_size(f"at(dot({x}, {x}), {x}=2*{x}) == dot({x}, {x})")


def goals_of(row, forms):
    """What is left to prove in each case."""
    claim, asked = claim_of(row), []
    holds_at_every_size(claim.statement, claim.family.integers, forms, lambda problem: not asked.append(problem))
    return asked


def test_no_factor_leaves_an_empty_sum_unless_it_exists():
    """The derivative would have the factor 1/k, and the goal would say nothing at k = 0, where the claim is false."""

    def forms(problem):  # it also sees that k·exp(i) is not zero if i is below k
        return [*map(problem.algebra.sizes.get, (own.name for own in problem.scope))] == [K] or tactic(problem)

    tactic = Ask(TensorTactic())
    with pytest.raises(NoClosedForm):
        goals_of("diff(sum(sin(t/(k*exp(i))), i, 0, k - 1), t)^2 + k > 0", forms)


def test_a_case_is_not_lost_if_a_side_question_is_answered_only_at_times():
    seen, tactic = [], Ask(TensorTactic())

    def forms(problem):
        if not seen or problem.algebra is not seen[-1]:
            seen.append(problem.algebra)
        return None if len(seen) != 3 and "k" in problem.goal.terms[0].free else tactic(problem)

    cases = goals_of("sum(1, i, 1, 2*k) + sum(1, i, 1, l) == 2*k + l", forms)
    negative, impossible = (Condition(-count - 1, ">=") for count in (symbol("l"), 2 * K))
    assert any(negative in own.goal.known and impossible not in own.goal.known for own in cases)


def knowing():
    knowledge = Knowledge(Ask(TensorTactic()), frozenset("nk"), frozenset("nk"), {}, False)
    return knowledge, knowledge.algebra


def test_nothing_is_shown_of_a_parameter_for_want_of_its_range():
    knowledge, algebra = knowing()
    matrix, index = algebra.constant("A", [N, N]), algebra.index(N)
    matrices.det(algebra, Indexed(matrix.axes, matrix.entry + index))
    assert "#p0" in algebra.sizes and not knowledge.shown(Condition(symbol("#p0") - 3, "!="))


def test_a_matrix_is_not_taken_for_symmetric_where_an_index_meets_an_axis():
    _, algebra = knowing()
    matrix = algebra.constant("A", [N, N])
    (i, j), (free, _) = matrix.axes, algebra.standard(matrix).axes
    found = matrices.expm(algebra, Indexed(matrix.axes, matrix.entry * (i - free) * (j - free)))
    assert not algebra.atoms[found.entry.name].factors[0][0].symmetries


def exponentials(row, entry):
    """The algebra's new laws, if the rule takes this matrix twice and all its premises are granted."""
    (problem,), (i, j) = goals_of(row, Ask(TensorTactic())), map(symbol, "ij")
    spelled, before = (((i, N), (j, N)), entry(problem, function("K", [i, j]))), {*problem.algebra.laws}
    return rules.exponentials(problem, lambda _: True, spelled, spelled) and [{*problem.algebra.laws} - before]


def test_the_laws_of_exponentials_do_not_spread_from_one_index_to_all():
    assert not exponentials("K@x == 0", lambda problem, entry: entry * function("x", problem.scope))


def test_the_laws_of_exponentials_do_not_outlast_their_goal():
    assert exponentials("trace(K@A) == k", lambda _, entry: entry / K) == [set()]


def test_induction_does_not_make_a_negative_size():
    (problem,) = goals_of("sum(x[i], i, 0, n - 2)^n == 0", Ask(TensorTactic()))
    with pytest.raises(rules.NotShown):
        apply(rules.induction, problem, lambda _: None, "n", 0)
    assert -ONE not in problem.algebra.sizes.values()
