"""The built-in suite of standard results."""

from egregium.verify import check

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
