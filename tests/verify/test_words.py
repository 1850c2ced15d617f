"""The conformance test of every declared word, from its own example, and further checks that the routes agree."""

import pickle
from importlib import resources
from pathlib import Path

import pytest
from claims import result
from egregium.verify import vocabulary
from egregium.verify.model.operations import Method
from egregium.verify.model.options import Options
from egregium.verify.model.record import Attachment
from egregium.verify.model.tree import walk
from egregium.verify.readers.inline import Context, suite_for
from egregium.verify.run.examine import examine
from generated import fields, metrics, text
from hypothesis import given, settings
from hypothesis import strategies as st
from proofs import proof_of
from scripts import assert_reproduces

NAMES = Context(file=str(resources.files("egregium.verify.words") / "examples.toml"))
PAGE = (Path(__file__).parents[2] / "docs" / "words.md").read_text(encoding="utf-8")


def assert_routes_agree(found):
    agreement = found.record["agreement"]
    assert agreement["points"] > 0
    assert agreement["difference"] < 1e-6


def examined(check):
    suite = suite_for(check, NAMES, Options())
    outcome = examine(suite, 0, Options())
    assert not outcome.record.fault, outcome.record.reason
    return suite.claims[0], outcome


@pytest.mark.parametrize("name", vocabulary.WORDS)
def test_a_true_and_a_false_claim(name, run):
    word = vocabulary.WORDS[name]
    assert f"| `{word.signature}` | {word.definition} |" in PAGE
    assert f"{name}(" in word.example.left
    claim, true = examined(f"{word.example.left} == {word.example.true}")
    twin, false = examined(f"{word.example.left} == {word.example.false}")
    assert true.record.parsed.check or any(use.unrolled for use in claim.spelling.uses.values())
    assert pickle.loads(pickle.dumps(claim.statement)) == claim.statement
    if any(node.op.traits.method is Method.MEASUREMENT for node in walk(claim.statement.nodes)):
        assert (true.record.verdict, false.record.verdict) == ("supported", "undecided")
        assert len(true.record.measurements[0].values) > 1
    else:
        assert (true.record.verdict, false.record.verdict) == ("proved", "refuted")
        assert proof_of(twin) is None
        assert true.record.agreement.points > 0 and true.record.agreement.difference < 1e-6
        source = false.attached[Attachment.REPRODUCER]
        assert "torch" not in source
        assert_reproduces(run(source), false.record.witness)


@settings(max_examples=8)
@given(metrics(), st.sampled_from(["christoffel", "riemann", "ricci", "kretschmann"]))
def test_the_routes_agree_on_generated_metrics(drawn, word):
    found = result(f"{word}(metric({list(drawn[0])}, {text(drawn[1])})) == 0")
    assert found.verdict == "refuted"
    assert_routes_agree(found)


@settings(max_examples=6)
@given(fields(), st.sampled_from(["tensor", "matrix", "lie"]))
def test_the_routes_agree_on_generated_flows(field, reading):
    tensor = f"network_ricci(field([x, y], {text(field)}), t, 1, output=round, reading='{reading}')"
    found = result(f"{tensor} == 0")
    assert found.verdict == "refuted"
    assert_routes_agree(found)


def test_the_reference_page_is_current():
    assert vocabulary.page() + "\n" == PAGE


def test_the_moments_of_a_gaussian():
    bell = "exp(-(x - a)^2/(2*p^2))/sqrt(2*pi*p^2)"
    assert result(f"integrate(x*{bell}, x, a - q, a + q) == a*erf(q/(p*sqrt(2)))").verdict == "proved"
    assert result(f"integrate(x^2*{bell}, x, a - q, a + q) == (a^2 + p^2)*erf(q/(p*sqrt(2)))").verdict == "refuted"


def test_a_side_that_is_only_bounded_is_not_shown_as_zero():
    assert result("sin(exp(exp(30))) == 2", exact_only=True).witness["left"].startswith("[+/- 1")
