"""Advice is given only if it can be followed."""

import json
import re

import pytest
from claims import result


@pytest.mark.parametrize(
    "text", ["sqrt(x)*sqrt(y) == sqrt(abs(x*y))", "sqrt(f)^2 == f", "log(x - 1) + log(2) == log(abs(2*x - 2))"]
)
def test_the_assumption_that_is_advised_settles_the_claim(text):
    advised = json.loads(re.search(r"assume = (\[.*\])", result(text, exact_only=True).reason)[1])
    assert result(text, advised, exact_only=True).verdict == "proved"


@pytest.mark.parametrize("text", ["log(0) == 1", "log(x - x) == 1", "limit(1/h, h, 0) == 0", "log(-1) == log(-2)"])
def test_no_narrowing_is_advised_where_none_helps(text):
    found = result(text)
    assert found.verdict == "undecided" and not re.search("assume|[Nn]arrow", found.reason)


def test_a_hint_lies_inside_the_domain():
    assert result("w*x == x", exact_only=True).hints == []
    assert result("t*x == x", exact_only=True).hints == ["It holds when t == 1 (proved)."]


@pytest.mark.parametrize("text", ["exp(-1e6*(x - 1)^2) + w/100 == 0", "1/(1e-3 + x^2) == 0"])
def test_the_worst_gap_is_at_least_the_witnesses(text):
    record = result(text, exact_only=True).record
    assert record["search"]["worst_residual"] >= 0.9999 * abs(float(record["witness"]["difference"]))
