"""Each word has a true and a false claim, and both routes evaluate it."""

from pathlib import Path

import pytest
from claims import HEADER, result
from egregium.verify.words import reference
from egregium.verify.words.vocabulary import WORDS
from examples import EXAMPLES, MEASURED, header_for
from generated import fields, metrics, text
from hypothesis import given, settings
from hypothesis import strategies as st


def assert_routes_agree(found):
    agreement = found.record["agreement"]
    assert agreement["points"] > 0
    assert agreement["difference"] < 1e-6


EASY = """
[experiments]
easy = { data = "circles", coordinates = "polar", noise = 0.01, points = 200, batch = 20, epochs = 9, restarts = 2, seeds = 2 }
"""


@pytest.mark.parametrize("word", MEASURED)
def test_a_measurement_supports_and_never_refutes(word):
    left, true, false = MEASURED[word]
    found = result(f"{left} == {true}", header=HEADER + EASY)
    assert found.verdict == "supported"
    assert len(found.record["measurements"][0]["values"]) > 1
    assert result(f"{left} == {false}", header=HEADER + EASY).verdict == "undecided"


@pytest.mark.parametrize("word", [word for word in WORDS if word not in MEASURED])
def test_a_true_and_a_false_claim(word):
    left, true, false = EXAMPLES[word]
    assert f"{word}(" in left
    header = header_for(word)
    found = result(f"{left} == {true}", header=header)
    assert found.verdict == "proved"
    assert_routes_agree(found)
    assert result(f"{left} == {false}", header=header).verdict == "refuted"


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
    assert (Path(__file__).parents[2] / "docs" / "words.md").read_text(encoding="utf-8") == reference.page() + "\n"


def test_the_moments_of_a_gaussian():
    bell = "exp(-(x - a)^2/(2*p^2))/sqrt(2*pi*p^2)"
    assert result(f"integrate(x*{bell}, x, a - q, a + q) == a*erf(q/(p*sqrt(2)))").verdict == "proved"
    assert result(f"integrate(x^2*{bell}, x, a - q, a + q) == (a^2 + p^2)*erf(q/(p*sqrt(2)))").verdict == "refuted"


def test_a_side_that_is_only_bounded_is_not_shown_as_zero():
    assert result("sin(exp(exp(30))) == 2", exact_only=True).witness["left"].startswith("[+/- 1")
