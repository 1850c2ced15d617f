"""Claims about large networks."""

import pytest
import torch
from egregium.numeric.geometry.tensors import Geometry, pullback
from egregium.numeric.jets.taylor import Jet
from egregium.numeric.models.modules import Model
from egregium.verify import as_map, check_claim
from egregium.verify.explain.reproduce.textbook_large import induced_curvature, intrinsic_curvature
from egregium.verify.explain.reproduce.writer import script
from egregium.verify.model.findings import Status
from egregium.verify.model.options import Options
from egregium.verify.run.runner import prepare
from egregium.verify.search.measured import NORMAL, QUICK, MeasuredProbe
from egregium.verify.search.space import Space
from egregium.verify.search.sweep import sweep
from torch import nn

RECTIFIED = """
[symbols]
z = "R^4"
[networks.f]
role = "field"
coords = "z"
layers = [4, 6, 4]
activation = "relu"
weights = "f.pt"
"""


def perceptron(*sizes):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(*sizes[:2]), nn.Tanh(), nn.Linear(*sizes[1:])).double()


def checked(text, size, timeout=120, **objects):
    return check_claim(text, symbols={"latent": f"R^{size}"}, timeout=timeout, **objects)


@pytest.mark.parametrize("size", [2, 6])
def test_a_decoder_with_many_outputs_and_its_reproducer(size, capsys):
    found = checked("scalar(pullback(m)) == 0", size, m=as_map(perceptron(size, 8, 400), "latent"))
    exec(found.reproducer, scope := {"__name__": "script"})
    assert (found.verdict, scope["main"]()) == ("refuted", 0)
    left = capsys.readouterr().out.split("left:")[1].split()[0]
    assert float(left) == pytest.approx(float(found.witness["left"]), rel=1e-5)


@pytest.mark.parametrize("name", ["christoffel", "riemann", "ricci", "einstein", "weyl", "kretschmann"])
def test_a_reproducers_curvature_is_that_of_the_metrics_own_derivatives(name):
    net, x = perceptron(4, 6, 7).requires_grad_(False), torch.linspace(-1, 1, 4, dtype=torch.float64)
    expected = getattr(Geometry(pullback(Model(net, x[None])(Jet.seed(x[None], 3)).gradient(4))), name).value[0]
    for formula in (induced_curvature, intrinsic_curvature):
        torch.testing.assert_close(formula(name, net, x), expected)


def test_liouvilles_formula_through_kinks_and_its_reproducer(tmp_path, capsys):
    net = perceptron(4, 6, 4)
    net[1], net[2].weight.data = nn.ReLU(), 6 * net[2].weight.data
    wrong = (
        "log(det(jacobian(flow(f, 0, 1)))) == 2*integrate(substitute(trace(jacobian(f)), z, flow(f, 0, t)), t, 0, 1)"
    )
    torch.save(net.state_dict(), tmp_path / "f.pt")
    (tmp_path / "c.toml").write_text(f'{RECTIFIED}[[claim]]\nid = "c"\ncheck = "{wrong}"')
    space = Space((claim := prepare(tmp_path / "c.toml", Options()).claims[0]).statement)
    found, left, right = MeasuredProbe(space, 0, "cpu").look(sweep(space, 0, 4), QUICK)
    assert left.values == pytest.approx(right.values / 2, abs=1e-5)
    exec(script(claim, space, found[0]), scope := {"__name__": "script"})
    assert scope["main"]() == 0
    printed = capsys.readouterr().out.split()
    sides = [float(printed[printed.index(side) + 1]) for side in ("left:", "right:")]
    assert sides == pytest.approx([left.values[0, 0], right.values[0, 0]], abs=1e-5)


def test_the_search_of_a_large_network_has_a_budget():
    def sphere(x):
        square = (x * x).sum(1, keepdim=True)
        return (torch.cat([2 * x, square - 1], 1) / (square + 1)).repeat(1, 16) / 4

    found = checked("scalar(pullback(m)) == 40*39", 40, m=as_map(sphere, "latent"), timeout=5)
    assert found.verdict == "supported" and 4 <= found.record["search"]["points"] < 100


FIELDS = """
[symbols]
z = "R^6"
x = "[1, 2]"
[networks.f]
role = "field"
coords = "z"
time = "t"
layers = [7, 8, 6]
activation = "tanh"
[networks.still]
role = "field"
coords = "x"
layers = [1, 1]
weights = { "0.weight" = [[0]] }
"""
DIVERGENCE = "substitute(trace(jacobian(f)), z, flow(f, {}, t))".format


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (f"integrate({DIVERGENCE(0)}, t, 0, 1)", "log(det(jacobian(flow(f, 0, 1))))"),
        (f"integrate({DIVERGENCE(1)}, t, 1/2, 0)", "log(det(jacobian(flow(f, 1, 0)))/det(jacobian(flow(f, 1, 1/2))))"),
        ("jacobian(integrate(substitute(f, z, flow(f, 0, t)), t, 0, x), z)", "jacobian(flow(f, 0, x)) - eye(6)"),
        ("diff(integrate(t*flow(f, 0, t), t, 0, x), x)", "x*flow(f, 0, x)"),
        ("integrate(exp(-(300*(t - 0.37))^2)*flow(still, 0, t)[0], t, 0, 1)", "x*sqrt(pi)/300"),
        ("integrate(flow(still, 0, t)[0]/sqrt(t), t, 0, 1)", "2*x"),
        ("integrate(flow(still, 0, t)[0]/sqrt(1 - t), t, 0, 1)", "2*x"),
    ],
)
def test_an_integral_along_a_trajectory(tmp_path, left, right):
    (tmp_path / "c.toml").write_text(f'{FIELDS}[[claim]]\nid = "c"\ncheck = "{left} == {right}"')
    space = Space(prepare(tmp_path / "c.toml", Options()).claims[0].statement)
    (found,), *_ = MeasuredProbe(space, 0, "cpu").look(sweep(space, 0, 1), NORMAL)
    assert found.status is Status.HOLDS and found.resolution < 1e-4
