"""A short run of the generator, and a check that the list of mutants still fits the code."""

import importlib
import random
from dataclasses import replace
from pathlib import Path

import pytest
from claims import claim_file, result
from egregium.verify import check
from egregium.verify.readers import document, loader
from proofs import OPTIONS, proof_of

ROOT = Path(__file__).parents[2]


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: importlib.import_module(f"soundness.{name}")


def test_a_pair_from_each_family(load):
    pairs = load("pairs")
    outcomes = [pairs.outcome(3, number) for number in range(len(pairs.FAMILIES))]
    assert {found.pair.family for found in outcomes} == set(pairs.FAMILIES)
    assert [found.pair for found in outcomes if found.missed] == []
    assert pairs.meets_targets(outcomes)
    assert not pairs.meets_targets([*outcomes * 99, replace(outcomes[0], false="proved")])
    assert not pairs.meets_targets([replace(found, false="supported") for found in outcomes])


def test_a_proof_whose_certificate_fails_is_a_fault(load, monkeypatch):
    verdicts, text = load("verdicts"), claim_file("x + x == 2*x", '[symbols]\nx = "real"')
    assert verdicts.verdict(text) == "proved"
    write = verdicts.certificate
    monkeypatch.setattr(verdicts, "certificate", lambda *given: write(*given).replace("2*x", "3*x"))
    assert verdicts.verdict(text) == "fault"


def test_pairs_from_each_family_for_every_size(load):
    """One gets whole verdicts, and the others only meet the prover."""
    pairs = load("pairs")
    drawn = [pairs.sized_pair(3, number) for number in range(len(pairs.sizes.FAMILIES))]
    assert {own.family for own in drawn} == set(pairs.sizes.FAMILIES)
    for own in drawn:
        claims = [
            loader.suite_of(document.read(text), OPTIONS, Path("claims.toml"), {}).claims[0] for text in own.files
        ]
        assert [bool(proof_of(claim)) for claim in claims] == [True, False], own
    assert not pairs.outcome(3, 2, pairs.sized_pair).missed


def test_a_false_family_is_put_to_the_prover_and_a_true_one_replayed(load, monkeypatch):
    verdicts, header = load("verdicts"), '[symbols]\nn = "positive integer"\nx = "R^n"'
    write = verdicts.certificate
    monkeypatch.setattr(verdicts, "certificate", lambda *given: write(*given).replace("2*x", "3*x"))
    assert verdicts.verdict(claim_file("x + x == 2*x", header)) == "fault"
    monkeypatch.setattr(verdicts, "prove_for_every_size", lambda *_: (True, ""))
    monkeypatch.setattr(verdicts, "certificate", lambda *_: "")
    monkeypatch.setattr(verdicts, "_is_replayed", lambda _: True)
    assert verdicts.verdict(claim_file("x + x == 3*x", header)) == "fault"


def test_pairs_on_integrals_and_distributions(load):
    """SciPy confirms a claim of each family as it is drawn, and the quickest get whole verdicts."""
    pairs = load("pairs")
    for make in pairs.probability.FAMILIES.values():
        _, (true, false) = make(rng := random.Random(3)).files(rng)
        assert true != false
    outcomes = [pairs.outcome(11, number, pairs.infinite_pair) for number in (1, 7, 8, 9, 14)]
    assert [own.pair for own in outcomes if own.missed] == []


def test_what_diverges_gets_no_verdict(load):
    pairs = load("pairs")
    outcomes = [pairs.outcome(11, number, pairs.divergent_pair) for number in (7, 14, 19, 21)]
    assert not any(map(pairs.is_decided, outcomes))
    assert pairs.is_decided(replace(outcomes[0], false="refuted"))


def test_the_divergences_agree_with_torch(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    assert importlib.import_module("divergences").disagreements(points=3) == []


def test_some_divergences_and_their_errors():
    names = ["uniform-normal", "gamma-exponential", "bernoulli-poisson"]
    path = ROOT / "tests" / "verify" / "cases" / "probability" / "divergences.toml"
    report = check(path, only=[*names, *(f"{name}-error" for name in names)], exact_only=True)
    assert {(report[name].verdict, report[f"{name}-error"].verdict) for name in names} == {("proved", "refuted")}


def test_each_mutant_applies_and_names_tests_that_exist(load):
    for mutant in load("mutants").MUTANTS:
        source = (ROOT / mutant.file).read_text(encoding="utf-8")
        assert source.count(mutant.old) == 1, mutant
        if mutant.file.endswith(".py"):
            compile(source.replace(mutant.old, mutant.new), mutant.file, "exec")
        file, _, name = mutant.test.partition("::")
        assert f"def {name.partition('[')[0]}" in (ROOT / file).read_text(encoding="utf-8"), mutant


PLANE = "metric([x, y], [[2 + sin(x*y), x/3], [x/3, 3 + y^2 + x^2]])"
WIND = "field([x, y], [x*y^2, sin(2*x) - y])"


@pytest.mark.parametrize(
    "left",
    [
        f"ricci({PLANE})",
        "weyl(metric([x, y, z, a], [[2 + y^2, 0, 0, z/9], [0, 1 + z^2, 0, 0], [0, 0, 1 + x^2, 0], [z/9, 0, 0, -1]]))",
        f"lie({WIND}, {PLANE})",
        f"div({WIND}, {PLANE})",
        f"covariant([[x*y, y], [x^3, 1]], {PLANE}, slots='ud')",
        "flow(field([x], [r*x], time=r), w, 2)",
        "homogeneous_ricci(lie_algebra([X, Y, Z], [Z, X, X + 2*Y], [Z, Y, 3*Y]), [[2, w, 0], [w, 1, 0], [0, 0, p]])",
    ],
    ids=lambda text: text.partition("(")[0],
)
def test_the_routes_agree_where_nothing_is_symmetric(left):
    agreement = result(f"{left} == 0").record["agreement"]
    assert agreement["points"] > 0
    assert agreement["difference"] < 1e-7


def test_the_traps_for_the_exact_route(load):
    pairs = load("pairs")
    outcomes = [pairs.outcome(2, number, pairs.trap_pair) for number in range(7)]
    assert {found.false for found in outcomes} == {"refuted"}
    assert {found.true for found in outcomes} <= {"proved", "supported"}
    assert pairs.is_trapped(replace(outcomes[0], false="supported"))
