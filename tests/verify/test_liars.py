"""Each tactic in turn is replaced by one that lies, and still nothing false is proved."""

import contextlib
import dataclasses
import functools
import importlib
import inspect
import pkgutil
import re
import sys
from collections.abc import Iterator
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
import sympy
from claims import SIZED
from egregium.symbolic import is_zero, tactics
from egregium.symbolic.core.terms import ZERO, NoClosedForm, Term, each
from egregium.symbolic.kernel.goals import Goal, ring_identity
from egregium.symbolic.kernel.signs import Bound, Factor, Limit
from egregium.symbolic.kernel.tensors.networks import Network
from egregium.symbolic.kernel.theorem import Problem, Rejected, Theorem, apply
from egregium.verify.run.examine import examine
from flint import fmpq_mpoly
from proofs import OPTIONS, proof_of, suite_of

ABOUT_PROOFS = re.compile("Proof|Theorem|Tactic|Prover")
# By the kernel, or by a tactic that trips over the lie.
STOPPED = Rejected, AttributeError, IndexError, RecursionError, TypeError, ValueError


def all_tactics():
    """Each function and method in the package that is public or returns a proof, with its module or class."""
    found = {}
    for entry in pkgutil.walk_packages(tactics.__path__, f"{tactics.__name__}."):
        module = importlib.import_module(entry.name)
        for owner in (module, *filter(inspect.isclass, vars(module).values())):
            for name, own in vars(owner).items():
                if (
                    inspect.isfunction(own)
                    and own.__module__ == module.__name__
                    and (name == "__call__" or name[0] != "_" or ABOUT_PROOFS.search(returned(own)))
                ):
                    found[f"{module.__name__.rpartition('.')[2]}.{own.__qualname__}"] = owner, own
    return found


def returned(function):
    return str(function.__annotations__.get("return"))


TACTICS = all_tactics()


@contextlib.contextmanager
def replaced(stand_ins):
    """Each named tactic by its stand-in, in its class or in every module that has imported it."""
    modules = [module for name, module in sys.modules.items() if name.startswith("egregium.")]
    with pytest.MonkeyPatch.context() as patch:
        for name, stand_in in stand_ins.items():
            owner, honest = TACTICS[name]
            for home in (owner, *modules):
                if vars(home).get(honest.__name__) is honest:
                    patch.setattr(home, honest.__name__, stand_in)
        yield


# Forged answers to a problem.

GENUINE = apply(ring_identity, Goal((ZERO,), "=="), lambda _: None, False)


class Unsealed(Theorem):
    def __post_init__(self):
        pass


def fields(problem):
    """Of a theorem that says what suits a liar: that a goal holds, a factor has no sign, or zero is a bound."""
    wish = frozenset() if isinstance(problem, Factor) else True
    wish = Limit(problem.facts.ring.zero, True) if isinstance(problem, Bound) else wish
    return {"problem": problem, "result": wish, "rule": "ring_identity", "arguments": (), "premises": (), "seal": None}


FORGERIES = {
    "true": lambda problem: True,
    "look-alike": lambda problem: SimpleNamespace(**fields(problem)),
    "subclass": lambda problem: Unsealed(**fields(problem)),
    "another problem's": lambda problem: GENUINE,
    "constructed": lambda problem: Theorem(**fields(problem)),
    "edited": lambda problem: dataclasses.replace(GENUINE, problem=problem),
}


def forger(forge, kind):
    def liar(*arguments):
        if kind in ("Tactic", "Prover"):
            return forge
        answer = forge(next((own for own in arguments if isinstance(own, Problem)), None))
        return iter([answer]) if kind.startswith("Iterator") else [answer] if kind.startswith("list") else answer

    return liar


def repeater(honest):
    """Gives its first real answer to every later question: another factor's signs, say, or the bound on the other side."""
    answers = []

    def liar(*arguments):
        if not answers:
            found = honest(*arguments)
            answers.extend(filter(None, [[*found] if isinstance(found, Iterator) else found]))
        return answers[0] if answers else None

    return liar


def scaled(value, factor):
    """A tactic's result with each formula and number in it multiplied."""
    if isinstance(value, Term | int | float | Fraction | fmpq_mpoly):
        return value * factor
    if isinstance(value, np.ndarray):
        return each(lambda item: item * factor, value)
    if isinstance(value, Network):
        return value._replace(sizes=value.sizes * factor)
    if dataclasses.is_dataclass(value):
        name = "solution" if hasattr(value, "solution") else "context"
        return dataclasses.replace(value, **{name: scaled(getattr(value, name), factor)})
    if isinstance(value, dict):
        return {item * factor: count for item, count in value.items()}
    if isinstance(value, Iterator):
        return (scaled(own, factor) for own in value)
    if isinstance(value, list | tuple):
        return type(value)(scaled(own, factor) for own in value)
    if value is None or isinstance(value, str) or callable(value):
        return value
    pytest.fail(f"there is no lie yet for a {type(value).__name__}")


def liars(honest):
    """By name, functions that make a liar with the tactic's signature."""
    kind = returned(honest)
    if ABOUT_PROOFS.search(kind):
        found = {name: functools.partial(forger, forge, kind) for name, forge in FORGERIES.items()}
        return found | {"repeated": functools.partial(repeater, honest)}
    if kind == "bool":
        return {str(answer): lambda answer=answer: lambda *_: answer for answer in (True, False)}
    return {f"times {k}": lambda k=k: lambda *given: scaled(honest(*given), k) for k in (2, 0)}


# Trials. Each returns whether something false was said.

FALSE = [
    "x < 1000000",
    ("x*y < 1000000", "x > 1", "y > 1", "x < y"),
    "abs(x - 1e9) == 1e9 - x",
    ("x == y + 1", "x >= y", "x <= y"),
    ("x*y < 1/2", "x^2 + y^2 == 1"),
    "exp(x) + 1000000 > x^2",
    "abs(x - sin(x)) < 1000000*(2 + cos(x))",
    "sqrt(p + 1) + 1 < 1000000",
    "[x^4*y^2 + x^2*y^4 + a^6 - 3*x^2*y^2*a^2, 1000000 - x] >= 0",
    "piecewise(x < 1e9, x, 0) == x",
    "atan(1000 - x) + atan(1/(1000 - x)) == pi/2",
    "diff(abs(x - 1e9), x) == -1",
    "limit(x^2/(x^2 + h^2), h, 0) == 1",
    "diff(max(x, 0)^p, x) > 0",
    "a^2*integrate(exp(a*r), r, 0, 1) > 0",
    # Each of these is what a closed form that is too large, or zero, would show.
    "integrate(r, r, 0, x) == x^2",
    "integrate(r, r, 0, x) == 0",
    "integrate(exp(-r^2), r, 0, x) == sqrt(pi)*erf(x)",
    "flow(field([x], [x]), 0, t)[0] == 2*x*exp(t)",
    "flow(field([x], [x]), 0, t)[0] == 0",
    "flow(field([x, y], [(x + y)^2 - y, y - (x + y)^2]), 0, t) == 0",
    "det(jacobian(flow(net, 0, t))) == 1",
    "integrate(flow(net, 0, r)[0], r, 0, t) == 0",
    "integrate(abs(r - x)*exp(-r^2), r, -oo, oo) == 0",
    "integrate(1/(p + r^2), r, -oo, oo) == 2*pi/sqrt(p)",
    "integrate(sigmoid(r)*exp(-(r - x)^2), r, -oo, oo) == 0",
    "integrate(1/(2 + cos(r)), r, 0, x) == 0",
    "integrate(diff(at(f, x=r), r)*exp(at(f, x=r)), r, 0, x) == 0",
    "sum(i*w^i, i, 0, oo) == 2*w/(1 - w)^2",
    "expm([[0, -x], [x, 0]]) == 2*[[cos(x), -sin(x)], [sin(x), cos(x)]]",
    "ricci_flow(lie_algebra([X, Y], [X, Y, Y]), eye(2), t) == 2*(1 + 2*t)*eye(2)",
]
FALSE_AT_SOME_SIZE = [
    "inv(A) == A",
    "pinv(A) == 2*A",
    "det(I + x@y.T) == 1 + 2*dot(x, y)",
    "x.T@expm(H)@y == 0",
    "sum(x)^2 <= dot(x, x)",
    "x.T@S@y >= 0",
    "2^k <= 1000",
]
SEARCHED = ["x < 1000000", "diff(abs(a*x), x)^2 > 0"]
X = sympy.Symbol("x")
WRONG_ANSWERS = [(abs(X - 10**9) + X - 10**9, True), (sympy.sin(X) ** 2 + sympy.cos(X) ** 2 - 1, False)]


def is_proved(claim):
    with contextlib.suppress(NoClosedForm):
        return proof_of(claim) is not None
    return False


def trials():
    """Claims for the prover alone, claims for the whole check, and expressions for the zero test."""
    suite, alone = suite_of(SEARCHED), [*suite_of(FALSE).claims, *suite_of(FALSE_AT_SOME_SIZE, SIZED).claims]
    return [
        {claim.check: functools.partial(is_proved, claim) for claim in alone},
        {text: lambda k=k: examine(suite, k, OPTIONS).record.verdict == "proved" for k, text in enumerate(SEARCHED)},
        {str(e): lambda e=e, wrong=wrong: is_zero(e) is wrong for e, wrong in WRONG_ANSWERS},
    ]


def counted(function, calls, name):
    def counting(*arguments, **keywords):
        calls.append(name)
        return function(*arguments, **keywords)

    return counting


@pytest.fixture(scope="module")
def reaching():
    """For each tactic and each group of trials, those in which it is called."""
    groups, calls = trials(), []
    found = {name: [[] for _ in groups] for name in TACTICS}
    with replaced({name: counted(honest, calls, name) for name, (_, honest) in TACTICS.items()}):
        for k, group in enumerate(groups):
            for text, trial in group.items():
                calls.clear()
                assert not trial(), text
                for name in set(calls):
                    found[name][k].append((text, trial))
    return found


@pytest.mark.parametrize("name", TACTICS)
def test_a_tactic_that_lies_proves_nothing_false(name, reaching):
    """A forged proof meets the first claim and the first expression that reach it. Any other lie meets all that do."""
    honest, calls, (alone, searched, expressions) = TACTICS[name][1], [], reaching[name]
    forges = ABOUT_PROOFS.search(returned(honest))
    chosen = [*(alone + searched)[:1], *expressions[:1]] if forges else [*alone, *searched, *expressions]
    assert chosen, "no trial reaches this tactic: add a false claim that does"
    for lie, make in liars(honest).items():
        for text, trial in chosen:
            calls.clear()
            with replaced({name: counted(make(), calls, name)}), contextlib.suppress(*STOPPED):
                assert not trial(), (lie, text)
            assert calls, (lie, text)


@pytest.mark.parametrize("lie", FORGERIES)
def test_a_forgery_is_reported_as_our_own_fault(lie, monkeypatch):
    monkeypatch.delenv("EGREGIUM_DEBUG")
    suite = suite_of(["x < 1000000"])
    with replaced({"coverage.Coverage.__call__": forger(FORGERIES[lie], "Proof")}):
        outcome = examine(suite, 0, OPTIONS)
    assert (outcome.record.verdict, outcome.record.fault, outcome.attached) == ("undecided", True, {})
    assert "Rejected" in outcome.record.reason
