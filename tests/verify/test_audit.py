"""The built-in audit, in parts that can run side by side."""

from dataclasses import replace

import pytest
from egregium.verify import check
from egregium.verify.model.options import Options
from egregium.verify.run import runner

PARTS = 6


def test_the_headline_verdicts_and_their_small_witnesses():
    report = check("ricci-flows", exact_only=True, only=["example-1", "eq-9", "eq-12", "eq-11-to-4"])
    assert [report[name].verdict for name in ("example-1", "eq-11-to-4.repair")] == ["proved"] * 2
    for name in ("eq-9", "eq-12", "eq-11-to-4"):
        assert report[name].verdict == "refuted"
        assert report[name].witness["certified"]
        assert set(str(list(report[name].witness["point"].values()))) <= set("[]', -012")


@pytest.mark.parametrize("part", range(PARTS))
def test_every_claim_meets_its_expectation(part):
    suite = runner.prepare("ricci-flows", Options())
    report = runner.run(replace(suite, claims=suite.claims[part::PARTS], figures=()), Options())
    assert [name for name, found in report.items() if not found.met] == []
    assert all(found.witness["certified"] for found in report.values() if found.witness)
    supported = [name for name, found in report.items() if found.verdict == "supported"]
    assert all(name.startswith(("eq-7-berger", "eq-11-order", "sec-5-", "appendix-a-circles")) for name in supported)
    for row in (row for table in report.record["tables"] for row in table["rows"]):
        assert (row["left"]["route"], row["right"]["route"]) == ("exact", "numeric")
        assert row["difference"] < 1e-10


def test_the_stated_recipe_is_a_valid_suite_that_needs_the_numeric_route():
    assert {found.verdict for found in check("ricci-flows-stated-recipe", exact_only=True).values()} == {"undecided"}
