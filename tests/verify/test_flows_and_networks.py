"""Proofs and certified witnesses for flows and networks that have no closed form."""

import json
from fractions import Fraction

import numpy as np
import pytest
import torch
from claims import check_text, result
from egregium.symbolic.core import balls
from egregium.symbolic.core.terms import term
from egregium.verify import recheck
from egregium.verify.model.suite import Network
from egregium.verify.proofs.certificate import certificate
from egregium.verify.schema import ACTIVATIONS
from egregium.verify.words.objects.perceptrons import perceptron
from proofs import proof_of, replayed, suite_of

HEADER = """
[symbols]
x = "[-1, 1]"
y = "[-1, 1]"
t = "[0, 1]"
s = "[0, 1]"
w = "(0.1, 0.8)"
loss = { of = ["x", "y"] }

[define]
J = "jacobian(flow(net, 0, t))"
D = "at(jacobian(net), x=flow(net, 0, s)[0], y=flow(net, 0, s)[1])"
rest = "at(loss, x=flow(net, s, 1)[0], y=flow(net, s, 1)[1])"
adjoint = "at(grad(rest, [x, y]), x=flow(net, 0, s)[0], y=flow(net, 0, s)[1])"
damped = "field([x, y], [y, -sin(x) - w*y])"
kinked = "field([x, y], [abs(y) + sin(x), x])"

[networks.net]
role = "field"
coords = ["x", "y"]
layers = [2, 3, 2]
activation = "tanh"

[networks.timed]
role = "field"
coords = ["x", "y"]
time = "t"
layers = [3, 3, 2]
activation = "gelu"

[networks.rough]
role = "field"
coords = ["x", "y"]
layers = [2, 3, 2]
activation = "relu"

[networks.block]
role = "map"
coords = ["x", "y"]
layers = [2, 2, 2]
activation = "tanh"
weights = { "0.weight" = [[0.9, -0.3], [0.4, 1.1]], "0.bias" = [0.1, -0.2], "2.weight" = [[-0.8, 0.2], [0.1, -0.6]] }

[networks.fold]
role = "map"
coords = ["x"]
layers = [1, 2, 1]
activation = "relu"
weights = { "0.weight" = [[1.0], [1.0]], "0.bias" = [-0.3137, -0.3138], "2.weight" = [[-2.0, 2.0]] }

[networks.spike]
role = "map"
coords = ["x"]
layers = [1, 2, 1]
activation = "tanh"
weights = { "0.weight" = [[1e4], [1e4]], "0.bias" = [-3137.0, -3139.0], "2.weight" = [[1.0, -1.0]] }

[networks.decay]
role = "field"
coords = ["x"]
layers = [1, 1]
weights = { "0.weight" = [[-1.0]] }
"""
PAIRS = [
    ("riemann(flow_metric(timed, t, 1)) == 0", "christoffel(flow_metric(timed, t, 1)) == 0"),
    ("log(det(J)) == integrate(trace(D), s, 0, t)", "log(det(J)) == integrate(trace(D), s, 0, 1)"),
    ("det(J) > 0", "det(J) >= 1"),
    ("J == prodint(D, s, 0, t)", "J == prodint(D, s, 0, t, later='right')"),
    ("inv(J).T == prodint(-D.T, s, 0, t)", "inv(J) == prodint(-D, s, 0, t)"),
    ("diff(adjoint, s) == -D.T @ adjoint", "diff(adjoint, s) == -D @ adjoint"),
    ("compose(flow(timed, t, 0), flow(timed, 0, t)) == [x, y]", "compose(flow(timed, 0, -t), flow(timed, 0, t)) == [x, y]"),
    ("flow(net, s, s + t) == flow(net, 0, t)", "flow(timed, s, s + t) == flow(timed, 0, t)"),
    ("compose(flow(net, 0, s), flow(net, 0, t)) == flow(net, 0, s + t)",
     "compose(flow(net, 0, s), flow(timed, 0, t)) == flow(net, 0, s + t)"),
    ("det(eye(2) + jacobian(block)) > 0", "det(eye(2) + 2*jacobian(block)) > 0"),
    ("trace(jacobian(block).T @ jacobian(block)) <= 1.2", "trace(jacobian(block).T @ jacobian(block)) <= 1.1"),
    ("block[1] == 0.1*tanh(0.9*x - 0.3*y + 0.1) - 0.6*tanh(0.4*x + 1.1*y - 0.2)", "block[1] == net[1]"),
]  # fmt: skip
PAIRS += [("det(jacobian(flow(damped, 0, t))) == exp(-w*t)", "det(jacobian(flow(damped, 0, t))) == exp(w*t)")]
NOT_SMOOTH = [f"det(jacobian(flow({name}, 0, t))) > 0" for name in ("rough", "kinked")]


def certified(check):
    (claim,) = suite_of([check], HEADER).claims
    return (proof := proof_of(claim)) and certificate(claim.excerpt, [proof])


@pytest.mark.parametrize(("true", "false"), PAIRS)
def test_the_true_claim_has_a_certificate_and_its_false_neighbour_none(true, false):
    assert replayed(certified(true))["steps"]
    assert certified(false) is None


@pytest.mark.parametrize("check", NOT_SMOOTH)
def test_a_field_with_kinks_gets_no_proof(check):
    assert certified(check) is None


def test_a_report_is_rechecked_from_its_folder_and_holds_to_its_networks(tmp_path):
    claims = {"flat": "ricci(flow_metric(net, t, 1)) == 0", "invertible": "det(eye(2) + jacobian(block)) > 0"}
    report = check_text(HEADER + "".join(f'[[claim]]\nid = "{k}"\ncheck = "{c}"\n' for k, c in claims.items()))
    assert all(found.record["agreement"]["difference"] < 1e-9 for found in report.values())
    report.write(tmp_path)
    assert recheck(tmp_path) == {"flat": None, "invertible": None}
    edits = [("flat", '"tanh"', '"relu"'), ("flat", '"tanh"', '"sin"'), ("invertible", '"-4/5"', '"-7/10"')]
    for name, old, new in [*edits, ("flat", '"terms":', '"weights": {"net": []}, "terms":')]:
        path = tmp_path / "proofs" / f"{name}.json"
        text = path.read_text()
        assert old in text and json.loads(text)
        path.write_text(text.replace(old, new))
        assert recheck(tmp_path)[name]
        path.write_text(text)


@pytest.mark.parametrize(
    "check",
    [
        "det(J) == 1",
        "flow(field([x], [exp(-(1000*t - 500)^2)*(2 + sin(x))], time=t), 0, 1)[0] == x",
        "diff(prodint([[abs(sin(t) - w)]], t, 0, 1)[0, 0], w, 2) > 3",
    ],
)
def test_a_witness_through_a_solve_is_certified(check):
    witness = result(check, header=HEADER).witness
    assert witness["certified"] and witness["error"] < 1e-7


@pytest.mark.parametrize("check", ["spike[0] <= 1", "diff(fold[0], x) == 0", "diff(fold[0], x) < 0"])
def test_a_narrow_failure_or_a_tie_of_a_given_perceptron_is_a_witness(check):
    assert result(check, header=HEADER).witness["certified"]


def test_a_tiny_integral_along_a_flow_is_judged_at_its_own_size():
    assert result("integrate(exp(-50)*flow(decay, 0, s)[0], s, 0, 1) == 0", header=HEADER).verdict == "refuted"


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_a_perceptron_as_terms_is_the_one_that_torch_runs(name):
    rng, own = np.random.default_rng(0), {"leaky_relu": "leaky_relu(0.01)", "elu": "elu(1.0)"}.get(name, name)
    network = Network("f", "map", (), (2, 5, 3), own, None, None, output_activation=own)
    parts, point = [rng.normal(size=shape) for shape in network.shapes], rng.normal(size=2)
    function = {"identity": lambda u: u, "sin": torch.sin}.get(name) or getattr(torch.nn.functional, name)
    wanted = torch.tensor(point)
    for weight, bias in zip(parts[::2], parts[1::2], strict=True):
        wanted = function(torch.tensor(weight) @ wanted + torch.tensor(bias))
    found = perceptron(network, [[*map(Fraction, own.flat)] for own in parts], [term(Fraction(v)) for v in point])
    assert [*map(balls.centre, balls.Enclosure(found)({}))] == pytest.approx(wanted.tolist(), abs=1e-12)
