"""No certificate, however it was made, is accepted for a false statement or for another statement than its record's."""

import contextlib
import json

import pytest
from claims import check_text, claim_file
from egregium.symbolic.core.conditions import continuity as existence
from egregium.symbolic.core.functions import sqrt
from egregium.symbolic.core.terms import NoClosedForm, term
from egregium.symbolic.kernel import solutions
from egregium.symbolic.kernel.goals import Goal
from egregium.symbolic.kernel.theorem import apply
from egregium.symbolic.tactics.coverage import Coverage
from egregium.symbolic.tactics.prove import prover
from egregium.verify import recheck
from egregium.verify.model.tree import walk
from egregium.verify.proofs.comparison import comparison
from egregium.verify.proofs.domain import Domain
from egregium.verify.readers.statements import claim_of
from egregium.verify.words.general import GeneralRoute

STEP = "limit(k^2/(k^2 + h^2), h, 0)"  # 0 at k = 0, and otherwise 1


def statement(check, assume=(), **symbols):
    pairs = [[name, spec if isinstance(spec, dict) else {"range": spec}] for name, spec in symbols.items()]
    return claim_of({"check": check, "assume": [*assume], "symbols": pairs}).statement


def verdict(check, symbols, **keys):
    return check_text(claim_file(check, f"[symbols]\n{symbols}\n", **keys), exact_only=True)["c"].record["verdict"]


def test_the_end_of_a_range_is_used_only_where_its_formula_is_valid():
    assert verdict("r > 1", f'k = "real"\nr = "({STEP}, oo)"') != "proved"
    assert verdict("r > 1", f'k = "positive"\nr = "({STEP}, oo)"') == "proved"
    assert (
        verdict("r*(1 - abs(k)) < 2*abs(k)", f'k = "[-1, 1]"\nr = "(-1, {STEP})"', assume=["k^2*(k^2 - 1) >= 0"])
        != "refuted"
    )
    assert verdict("x >= 0", 'x = "real"\nr = "(sqrt(x)^2, oo)"', assume=["r < 10"]) == "proved"


def with_a_primitive_that_exists_nowhere(problem):
    if isinstance(problem, Goal):
        return prover()(problem)
    return apply(solutions.fundamental_theorem, problem, prover(), problem.path.variable**2 / 2 + sqrt(term(-1)))


@pytest.mark.parametrize(
    "false",
    [
        {"check": "r > 5", "r": "(integrate(s, s, 0, 1), oo)"},
        {"check": "f'(integrate(s, s, 0, 1)) > 5", "assume": ["f' > 0"], "x": "real", "f": {"of": ["x"]}},
        {"check": "limit(f'(sin(h)/h), h, 0) > 5", "assume": ["f' > 0"], "x": "real", "f": {"of": ["x"]}},
    ],
)
def test_no_fact_of_a_domain_holds_a_term_that_exists_nowhere(false):
    """A goal says nothing where its facts do not exist, so one such fact would prove every claim."""
    facts = Domain(statement(**false), with_a_primitive_that_exists_nowhere).facts
    assert all(needed.term.free for needed in existence(fact.term for fact in facts))


def test_a_limit_of_solitons_needs_solitons():
    berger = "lie_algebra([X, Y, Z], [X, Y, Z], [Y, Z, X], [Z, X, Y]), diag(1, 1, 1 + h)"
    assert verdict(f"limit(soliton_constant({berger}), h, 0) == 1/2", "") != "proved"


@pytest.mark.parametrize(("parameter", "is_pullback"), [("k", True), ("x", False)])
def test_layers_stand_for_one_map_only_if_no_coordinate_is_a_parameter(parameter, is_pullback):
    """With x for the parameter the metric is dx² + exp(2x) dy², which is curved."""
    layers = f"[map([x, y], [x, y]), map([a, b], [a, b*exp({parameter})])]"
    flat = statement(f"scalar(layer_metric({layers})) == 0", **dict.fromkeys("xyabk", "real"))
    route = GeneralRoute([node for node in walk(flat.nodes) if node.kind == "metric"], ())
    with contextlib.nullcontext() if is_pullback else pytest.raises(NoClosedForm):
        assert Coverage()(comparison(flat.relation, route, ()))


@pytest.fixture
def forge(tmp_path):
    """Rechecks an honest report after an edit of its one record and certificate."""

    def edited(text, edit):
        check_text(text, exact_only=True).write(tmp_path)
        paths = tmp_path / "report.json", tmp_path / "proofs" / "c.json"
        report, certificate = (json.loads(path.read_text(encoding="utf-8")) for path in paths)
        edit(report["claims"][0], certificate)
        for path, content in zip(paths, (report, certificate), strict=True):
            path.write_text(json.dumps(content), encoding="utf-8")
        return recheck(tmp_path)["c"]

    return edited


@pytest.mark.parametrize(("name", "value", "end"), [("pi", "1", "pi"), ("sqrt", "1/4", "sqrt(4)")])
def test_a_definition_that_the_record_does_not_show_cannot_hide_a_name(forge, name, value, end):
    def rename(record, certificate):
        record["domain"] = [f"x in (0, {end})"]
        certificate["statement"] |= {"define": {name: value}, "symbols": [["x", {"range": f"(0, {end})"}]]}

    text = claim_file("x < 1", '[symbols]\nx = "(0, c)"\n[define]\nc = "1"\n')
    assert "in its definitions" in forge(text, rename)


def test_the_typeset_statement_is_the_certificates_too(forge):
    text = claim_file("x + 1 > x", '[symbols]\nx = "real"\n')
    assert "parsed" in forge(text, lambda record, _: record["parsed"].update(check="x > x + 1"))
    assert "display" in forge(text, lambda record, _: record["display"].update(check="x > x + 1"))
