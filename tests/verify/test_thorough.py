"""With `thorough`, the exact search runs after a proof too, and so exposes a false one."""

import pytest
from claims import claim_file
from egregium.verify.engine import investigate
from egregium.verify.engine.verdict import decide
from egregium.verify.model.options import Options
from egregium.verify.run import runner
from egregium.verify.search.space import Space

OPTIONS = Options(exact_only=True)


def investigated(folder, text, **keywords):
    (folder / "c.toml").write_text(claim_file(text))
    statement = runner.prepare(folder / "c.toml", OPTIONS).claims[0].statement
    return investigate.investigate(Space(statement), OPTIONS, **keywords)


@pytest.mark.parametrize(
    "text",
    [
        "x < 1000000",
        "x^2 > 0",  # fails only at one point
        "a^2*integrate(exp(a*r), r, 0, 1) > 0",  # fails only where the general closed form does not apply
    ],
)
def test_a_false_proof_is_a_fault(text, tmp_path, monkeypatch):
    stolen = investigated(tmp_path, "x + x == 2*x").proof
    monkeypatch.setattr(investigate, "attempt_proof", lambda *_: (stolen, None, None))
    assert decide(investigated(tmp_path, text), str)[0] == "proved"
    verdict, reason = decide(investigated(tmp_path, text, thorough=True), str)
    assert verdict == "undecided"
    assert "the algebra proves the claim and ball arithmetic refutes it" in reason


@pytest.mark.parametrize("text", ["x^2 + 1 > 0", "ricci(sphere) == sphere", "diff(f^2, x) == 2*f*diff(f, x)"])
def test_a_true_proof_stands_after_more_points(text, tmp_path):
    usual, thorough = investigated(tmp_path, text), investigated(tmp_path, text, thorough=True)
    assert decide(thorough, str) == decide(usual, str) and decide(usual, str)[0] == "proved"
    assert len(thorough.findings) > len(usual.findings) + 50
