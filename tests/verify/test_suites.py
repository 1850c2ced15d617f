"""The built-in suites of standard results."""

import pytest
from egregium.verify import check
from egregium.verify.engine.families import investigate_family
from egregium.verify.engine.proving import prove_for_every_size
from egregium.verify.model.options import Options
from egregium.verify.readers.loader import load

NEED_A_NETWORK = {
    "change-of-variables-flow[network]",
    "adjoint-flow[network]",
    "decoder-geodesic[decoder]",
    "decoder-straight-lines",
    "order",
    "order-two-points",
    "order-augmented-turn.repair",
}


def test_all_but_the_networks_is_proved_or_certified():
    report = check("classics", exact_only=True)
    assert {name for name, found in report.items() if not found.met} == NEED_A_NETWORK
    assert {report[name].verdict for name in NEED_A_NETWORK} == {"undecided"}
    slips = [name for name, found in report.items() if found.verdict == "refuted"]
    assert len(slips) > 6
    assert all(report[name].witness["certified"] and f"{name}.repair" in report for name in slips)
    assert all(report[name].reproducer for name in slips)


def test_the_claims_about_a_decoder_network():
    quick = ["decoder-geodesic[decoder]", "decoder-straight-lines"]
    assert check("classics", only=quick).exit_code == 0


@pytest.mark.parametrize("name", ["diffusion", "manifolds"])
def test_each_result_and_repair_is_proved_for_every_size_and_each_slip_fails(name):
    options = Options(exact_only=True)
    claims = load(name, options).claims
    assert sum(claim.expect == "refuted" for claim in claims) > 5
    for claim in claims:
        if not claim.family:
            assert check(name, only=claim.id, exact_only=True).exit_code == 0, claim.id
        elif claim.expect == "refuted":
            assert claim.repair and any(own.failure for own in investigate_family(claim, options).instances), claim.id
        else:
            assert prove_for_every_size(claim, options)[0], claim.id
