"""Certificates that use every rule are accepted, and are rejected once anything that matters in them is changed."""

import copy
import json
import random
import re
from fractions import Fraction
from typing import NamedTuple

import pytest
from claims import SIZED
from egregium.symbolic.core.terms import NoClosedForm
from egregium.symbolic.kernel.comparisons import Dense
from egregium.symbolic.kernel.rings.ring import Undefined
from egregium.symbolic.kernel.signs import Bound, Factor
from egregium.symbolic.kernel.theorem import RULES, Rejected
from egregium.verify.proofs.certificate import certificate, replay
from egregium.verify.readers.statements import claim_of
from proofs import assert_none_is_proved, proof_of, suite_of


class Case(NamedTuple):
    """A true claim. It is false with a larger {coefficient}, without any one in `assume`, or with a `ranged` symbol
    real, or `widened` from its set to all vectors or matrices.
    """

    text: str
    assume: tuple[str, ...] = ()
    ranged: str = ""
    needless: tuple[str, ...] = ()
    widened: tuple[tuple[str, str], ...] = ()

    def check(self, excess=0):
        return re.sub("{(.*?)}", lambda found: f"({Fraction(found[1]) + excess})", self.text)


LAYERS = ", ".join(f"map([x, y], [x + tanh(y/{k + 2} - x/9), y + tanh(x/{k + 3})])" for k in range(6))
FIXED = [
    Case("sin(3*x) == {3}*sin(x) - 4*sin(x)^3"),
    Case("sqrt(p^2) == {1}*p", ranged="p"),
    Case("{1}*abs(x - y) == x - y", ("x >= y",)),
    Case("x == {1}*y", ("x >= y", "x <= y")),
    Case("exp((1 + a^2)*x) == exp({1} - (1 + a^2)*y)", ("(1 + a^2)*(x + y) == 1",)),
    Case("sqrt(2 - x^2 - y^2) == {1}", ("x^2 + y^2 == 1",)),
    Case("p^(a + 1) == {1}*p*p^a"),
    Case("sqrt(3 + 2*sqrt(2)) == {1} + sqrt(2)"),
    Case("x*(atan(p) + atan(1/p)) + log(3 + 2*sqrt(2)) == x*pi/2 + {2}*log(1 + sqrt(2))", ranged="p"),
    Case("abs(p - sin(p)) == {1}*p - sin(p)", ranged="p"),
    Case("pi > {3}"),
    Case("x^4 - x + 1 > {0}"),
    Case("x^2 + y^2 + 1 > x*y + {0}"),
    Case("sqrt(x^2 + 1) > {1}*x"),
    Case("abs(x) >= {1}*x"),
    Case("exp(x) >= {1} + x"),
    Case("w*(1 - w) > {0}", ranged="w"),
    Case("x*y > {1}", ("x > 1", "y > 1")),
    Case("[p - sin(p), x^2] >= [{0}, 0]", ranged="p"),
    Case("p*(p - q)*(p - n) + q*(q - p)*(q - n) + n*(n - p)*(n - q) >= {0}", ranged="pqn"),
    Case("p*(p - q)*(p - n) + q*(q - p)*(q - n) + n*(n - p)*(n - q) + p*(p - q)^2/10^100 >= {0}", ranged="qn"),
    Case("log((p + q)/2) >= (log(p) + log(q))/2 + {0}"),
    Case("cosh(x - 2*y) >= {1} + (x - 2*y)^2/2"),
    Case("exp(-t^2) + tanh(w - t) + {0} < 1.8", ranged="w"),
    Case("diff(abs(a*x), x)^2 == {1}*a^2"),
    Case("diff(abs(a*x)*y, x) == {1}*y*diff(abs(a*x), x)"),
    Case("diff(max(0, max(0, x)), x) == {1}*diff(max(0, x), x)"),
    Case("integrate(1/r, r, 1, p) == {1}*log(p)"),
    Case("a*integrate(exp(a*r), r, 0, x) == exp(a*x) - {1}", needless=("a*x >= 0",)),
    Case("limit((sqrt(p + h) - sqrt(p))/h, h, 0) == 1/({2}*sqrt(p))"),
    Case("integrate(1/(p + r^2), r, -oo, oo) == {1}*pi/sqrt(p)"),
    Case("integrate(1/((r + 1)*(r + 2)), r, 0, oo) == {1}*log(2)"),
    Case("Pr(u > x, u ~ Exponential(rate=p)) == {1}*exp(-p*relu(x))"),
    Case("E(2*sigmoid(u), u ~ Normal(x, 1)) == {2}*E(sigmoid(x + u), u ~ Normal(0, 1))"),
    Case("sum(i*w^i, i, 0, oo) == {1}*w/(1 - w)^2"),
    Case("sum(1/sqrt(i) - 1/sqrt(i + 1), i, 1, oo) == {1}"),
    Case("2*sum(1/(1 + i^4), i, 0, oo) == {2}*sum(1/(1 + k^4), k, 0, oo)"),
    Case("limit(atan(p*h), h, oo) == {1}*pi/2", ranged="p"),
    Case("diff(relu(x), x) == piecewise(x > 0, {1}, 0)"),
    Case("cosh(x - 2*y) + a^2 >= {1} + (x - 2*y)^2/2"),
    Case("flow(field([w], [w^2]), 0, 1)[0] == {1}*w/(1 - w)"),
    Case("det(jacobian(flow(pendulum, 0, t))) == {1}"),
    Case("expm([[0, -x], [x, 0]])[1, 0] == {1}*sin(x)"),
    Case("pinv([[p, x]])[0, 0] == {1}*p/(p^2 + x^2)"),
    Case("scalar(metric([x, y], exp(2*f)*(dx^2 + dy^2))) == -{2}*exp(-2*f)*f''"),
    Case(f"scalar(pullback(compose({LAYERS}), round)) == {{2}}"),
]
MATRICES = "R^(n, n)"
EVERY_SIZE = [
    Case("inv(inv(A) + inv(B)) == {1}*A@inv(A + B)@B"),
    Case("A@A@A == {1}*A", ("A@A == A",)),
    Case("det(I + x@y.T) == {1} + dot(x, y)"),
    Case("det(Q)^2 == {1}", widened=(("Q", MATRICES),)),
    Case("log(det(diag(d))) == {1}*sum(log(d))"),
    Case("diff(expm(t*A), t) == {1}*expm(t*A)@A"),
    Case("pinv(Q) == {1}*Q.T", widened=(("Q", MATRICES),)),
    Case("n*dot(x, x) >= {1}*sum(x)^2"),
    Case("dot(x, x) >= {1}*x[0]^2"),
    Case("trace(A.T@P@A) >= {0}", widened=(("P", MATRICES),)),
    Case("sum(1/(i*(i + 1)), i, 1, k) == {1}*k/(k + 1)"),
    Case("l^2 >= {1}*l", ranged="l"),
    Case("laplacian(norm(x)^(2 - n), x) == {0}", needless=("norm(x) > 0",)),
]
CASES = [*FIXED, *EVERY_SIZE]
ROOTS = ("domain", "forms", "proof")
DRAWS = 3
# With a multiple of one of their terms, these rules ask for something false. Others name a cut or a point, which is free.
EXACT_TERMS = {"fundamental_theorem", "uniqueness", "equal_term", "equation", "equal_powers"}
# A rule may ask for a factor's signs, a bound or an inner point, and then not need it. So may `lemmas` for a goal.
OPTIONAL = {name for name, (_, kind) in RULES.items() if kind in (Factor, Bound, Dense)}
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.text[:40])


@pytest.fixture(scope="module")
def certificates():
    rows = [(case.check(), *case.assume, *case.needless) for case in CASES]
    claims = [*suite_of(rows[: len(FIXED)]).claims, *suite_of(rows[len(FIXED) :], SIZED).claims]
    proofs = [*map(proof_of, claims)]
    assert [claim.check for claim, proof in zip(claims, proofs, strict=True) if not proof] == []
    return {
        case: json.loads(certificate(claim.excerpt, [proof]))
        for case, claim, proof in zip(CASES, claims, proofs, strict=True)
    }


def is_accepted(content):
    claim = claim_of(content["statement"])
    try:
        replay(content, claim)
    except (Rejected, IndexError, NoClosedForm, Undefined):  # a step may name a fact, or use a form, that is gone
        return False
    return True


def drawn(case, choices):
    choices = [*choices]
    return random.Random(case.text).sample(choices, min(DRAWS, len(choices)))


def answer_lists(content):
    return [*(content[key] for key in ROOTS), *(step["from"] for step in content["steps"])]


def pruned(content):
    """Without the steps that nothing uses any more, so that only a rule can object."""
    used = {k for key in ROOTS for k in content[key]}
    for k in reversed(range(len(content["steps"]))):
        used.update(content["steps"][k]["from"] if k in used else ())
    kept = sorted(used - {None})
    content["steps"] = [content["steps"][k] for k in kept]
    for answers in answer_lists(content):
        answers[:] = [None if k is None else kept.index(k) for k in answers]
    return content


def restated(content, **changes):
    return {**content, "statement": {**content["statement"], **changes}}


def false_twins(case, content):
    """The same steps for a larger coefficient, and for each side condition removed."""
    rng, (strict, symbols) = random.Random(case.text), ("=" not in case.text, content["statement"]["symbols"])
    for _ in range(2):
        excess = Fraction(rng.randint(10, 99), 10 ** (1 if strict else rng.randint(0, 40)))
        yield restated(content, check=case.check(excess))
    for dropped in case.assume:
        yield restated(content, assume=[own for own in case.assume if own != dropped])
    for widened, wider in (*((name, "real") for name in case.ranged), *case.widened):
        yield restated(content, symbols=[[name, wider if name == widened else own] for name, own in symbols])


def test_they_use_every_rule(certificates):
    assert {step["rule"] for content in certificates.values() for step in content["steps"]} == RULES.keys()


@each_case
def test_it_is_accepted(case, certificates):
    assert is_accepted(certificates[case])
    assert pruned(copy.deepcopy(certificates[case])) == certificates[case]


@each_case
def test_with_a_step_dropped(case, certificates):
    for dropped in drawn(case, range(len(certificates[case]["steps"]))):
        content = copy.deepcopy(certificates[case])
        for answers in answer_lists(content):
            answers[:] = [k for k in answers if k != dropped]
        assert not is_accepted(pruned(content)), dropped


@each_case
def test_with_a_premise_left_unproved(case, certificates):
    steps = certificates[case]["steps"]
    places = [
        (k, i)
        for k, step in enumerate(steps)
        for i, premise in enumerate(step["from"])
        if premise is not None and steps[premise]["rule"] not in OPTIONAL and step["rule"] != "lemmas"
    ]
    for k, i in drawn(case, places):
        content = copy.deepcopy(certificates[case])
        content["steps"][k]["from"][i] = None
        assert not is_accepted(pruned(content)), (k, steps[k]["rule"], i, steps[steps[k]["from"][i]]["rule"])


@each_case
def test_with_a_coefficient_changed_or_a_side_condition_removed(case, certificates):
    for twin in false_twins(case, certificates[case]):
        assert not is_accepted(twin), twin["statement"]


def test_with_the_conclusion_left_unproved(certificates):
    assert not is_accepted(pruned({**copy.deepcopy(certificates[CASES[0]]), "proof": [None]}))


def test_steps_for_one_size_are_not_those_for_all(certificates):
    content = certificates[Case("l^2 >= {1}*l", ranged="l")]
    assert content["indexed"] and not is_accepted({**content, "indexed": False})


def test_with_a_coefficient_changed_in_a_term_that_a_step_names(certificates):
    rng, met = random.Random(0), set()
    for original in certificates.values():
        for k in (k for k, step in enumerate(original["steps"]) if step["rule"] in EXACT_TERMS):
            content = copy.deepcopy(original)
            step, terms = content["steps"][k], content["terms"]
            named = rng.choice(first) if isinstance(first := step["with"][0], list) else first
            if terms[named["term"]] != ["number", "0"]:
                terms += [["number", str(1 + Fraction(1, rng.randint(1, 10**20)))], ["mul", len(terms), named["term"]]]
                named["term"] = len(terms) - 1
                assert not is_accepted(content), (content["statement"]["check"], k)
                met.add(step["rule"])
    assert met == EXACT_TERMS


def test_the_prover_finds_no_other_proof_of_a_twin(certificates):
    twins = [twin for case in CASES for twin in [*false_twins(case, certificates[case])][1:]]
    assert_none_is_proved([claim_of(twin["statement"]) for twin in twins], reaching=len(twins), long=False)
