"""A claim's excerpt is all that its statement depends on, and nothing more."""

import json
from pathlib import Path

import pytest
import sympy as sp
from claims import claim_file
from egregium.symbolic import Metric
from egregium.verify import InputError, as_field, check_claim
from egregium.verify.model.options import Options
from egregium.verify.model.suite import NETWORK
from egregium.verify.model.tree import data_in, walk
from egregium.verify.papers import built_in
from egregium.verify.papers.ricci_flows import STATISTIC
from egregium.verify.proofs.domain import domain_in_words
from egregium.verify.readers import loader, sanity
from egregium.verify.readers.statements import claim_of
from egregium.verify.run import live

CASES = Path(__file__).with_name("cases")
FILES = [*built_in().values(), *sorted(CASES.glob("*.toml")), *sorted(CASES.glob("hypotheses/*.toml"))]
FILES += sorted(CASES.glob("sizes/*.toml"))
OPTIONS = Options(exact_only=True, allow_code=True)


def assert_round_trip(claim):
    again = claim_of(json.loads(json.dumps(claim.excerpt, sort_keys=True))).statement
    assert again == claim.statement
    assert list(again.ranges) == list(claim.statement.ranges)


def only_claim(tmp_path, text):
    (tmp_path / "claims.toml").write_text(text, encoding="utf-8")
    return loader.load(tmp_path / "claims.toml", OPTIONS).claims[0]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_claim_is_read_back(path, monkeypatch):
    monkeypatch.setattr(sanity.Sanity, "structures", lambda *_: None)  # the slow part of loading, which other tests do
    for claim in loader.load(path, OPTIONS).claims:
        networks = data_in(nodes := [*walk(claim.nodes)], NETWORK)
        if not claim.statement or data_in(nodes, STATISTIC) or any(own.module for own in networks):
            assert claim.excerpt is None
        elif all(own.drawn for own in networks):
            assert_round_trip(claim)
        else:  # an excerpt leaves out the weights
            assert domain_in_words(claim_of(json.loads(json.dumps(claim.excerpt)))) == domain_in_words(claim)


def test_a_named_metric_is_read_alike_whatever_sympy_did_before(monkeypatch):
    excerpt = {"check": "kerr([t, r, x, y], M, a) == 0", "symbols": [[name, "real"] for name in "trxyMa"]}
    first = claim_of(excerpt).statement
    for count in range(10**6 - 6, 10**6):  # the names of dummies then sort against the order of their making
        monkeypatch.setattr(sp.Dummy, "_count", count)
        assert claim_of(excerpt).statement == first


def test_it_holds_what_is_used_and_nothing_else(tmp_path):
    text = """
    title = "Private"
    define = { top = "9*M", one = "1", unused = "x^2" }
    conventions = { ricci_sign = -1 }
    [symbols]
    z = "(A[0, 1], oo)"
    r = "(2*M, top)"
    M = "positive"
    A = { shape = [2, 2] }
    x = "real"
    f = { of = ["x"], range = "(0, one)" }
    [[claim]]
    id = "c"
    says = "Private"
    check = "f(r)*k > one*trace(A)"
    assume = "r > 3"
    let = { M = "1", one = "2", spare = "3" }
    each = { k = [4, 5] }
    """
    claim = only_claim(tmp_path, text)
    found = claim.excerpt
    assert (found["let"], found["define"]) == ({"k": "4", "M": "1", "one": "2"}, {"top": "9*M", "one": "1"})
    assert [name for name, _ in found["symbols"]] == ["A", "M", "r", "x", "f"]
    assert "Private" not in json.dumps(found)
    assert_round_trip(claim)


def test_claims_on_sympy_objects_are_read_back(monkeypatch):
    monkeypatch.setattr(live, "run", lambda suite, *_: {"claim": suite.claims[0]})
    (x, t), r, f = sp.symbols("x t"), sp.Symbol("r", positive=True), sp.Function("f")
    g = Metric([r, x], sp.diag(1, f(r) ** 2), assume=[r > sp.Rational(1, 3)])
    value = sp.Integral(sp.exp(-t / 3), (t, 0, x)) - 1e-7 * f(2 * x).diff(x) + sp.E ** sp.Max(x, -2.5) / sp.sqrt(r)
    assert_round_trip(check_claim("scalar(g) == k + flow(v, 0, 1)[0]", g=g, k=value, v=as_field([t * x], [x], time=t)))
    assert_round_trip(check_claim(sp.Eq(value, sp.pi), assume=x < 2))


@pytest.mark.parametrize(
    "change",
    [
        {"check": "x + y"},
        {"check": None},
        {"check": "x == unknown"},
        {"assume": ["x + 1"]},
        {"symbols": {"x": "real"}},
        {"symbols": [["x", "real"], ["x", "positive"], ["p", "real"]]},
        {"symbols": [["x", {"shape": [0]}], ["p", "real"]]},
        {"define": 3},
        {"let": {"x": 0.5}},
        {"conventions": {"ricci_sign": 2}},
        {"networks": {"net": {"role": "map", "coords": ["x"], "module": "model.py:Net"}}},
    ],
    ids=str,
)
def test_a_bad_excerpt_is_an_input_error(change, tmp_path):
    with pytest.raises(InputError):
        claim_of({**only_claim(tmp_path, claim_file("x < p")).excerpt, **change})


def test_an_excerpt_is_a_table():
    with pytest.raises(InputError, match="must be a table"):
        claim_of([])
