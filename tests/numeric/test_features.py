"""Solves and integrals through features that are far narrower than a step."""

import itertools
import math

import pytest
import torch
from egregium import numeric
from egregium.numeric.jets.taylor import Jet, Unsupported
from egregium.numeric.models.modules import Model
from egregium.numeric.solvers import calculus, features
from egregium.numeric.solvers.ode import Solver, flow, solve
from torch import nn


class Tent(nn.Module):
    """A chain of layers with a pulse of area 1 in the time."""

    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(2, 2), nn.Tanh(), nn.Linear(2, 1, bias=False))
        values = [[0.0, 2e4], [0.0, 2e4]], [-6000.0, -6020.0], [[500.0, -500.0]]
        self.net.load_state_dict(dict(zip(self.net.state_dict(), map(torch.tensor, values), strict=True)))

    def forward(self, t, x):
        return self.net(torch.cat([x, t.expand(len(x), 1)], 1))


PULSES = {
    "bell": lambda t, x: torch.exp(-(((t - 0.37) / 1e-5) ** 2)) / (1e-5 * math.sqrt(math.pi)) + 0 * x,
    "triangle": lambda t, x: 1e6 * (1e-3 - (t - 0.41).abs()).clamp(min=0) + 0 * x,
    "window": lambda t, x: 0 * x + (1000.0 if 0.3 < t < 0.301 else 0.0),
    "table": lambda t, x: 0 * x + 1000.0 * (torch.bucketize(t, t.new_tensor([0.3, 0.301])) == 1),
    "chain": Tent(),
}


@pytest.mark.parametrize("name", PULSES)
def test_a_pulse_is_not_stepped_over(name):
    found = numeric.flow_geometry(PULSES[name], [[0.0]], [0, 1], tolerance=1e-8)
    assert found.states[1].item() == pytest.approx(1, abs=1e-5)


def test_a_derivative_across_a_jump_is_refused_and_one_across_a_kink_is_right():
    with pytest.raises(Unsupported, match="jump"):
        numeric.flow_geometry(lambda t, x: torch.where(x > 0, 3.0, 1.0) + 0 * x, [[-0.5]], [0, 1])
    found = numeric.flow_geometry(lambda t, x: torch.where(x > 0, x, 0 * x) + 1, [[-0.5]], [0, 1])
    assert found.metric[0].item() == pytest.approx(math.e, abs=1e-7)


@pytest.mark.parametrize("method", ["explicit_adams", "implicit_adams", "scipy_solver", "adaptive_heun", "rk45"])
def test_a_method_that_does_not_keep_the_promise_is_refused(method):
    with pytest.raises(ValueError, match="the method is one of"):
        numeric.flow_geometry(lambda t, x: x, [[1.0]], [0, 1], method=method, step_size=0.1)


def test_each_point_of_an_integral_gets_its_own_panels():
    centres = torch.tensor([0.2, 0.5, 0.77], dtype=torch.float64)

    def integrand(t, point):
        exponent, offset = -(((t - centres[point]) / 1e-6) ** 2), t - centres[point]
        features.observe_function("exp", exponent)
        features.observe_function("abs", offset)
        return Jet.constant(1e6 * exponent.exp() + offset.abs())

    found = calculus.quadrature(integrand, 3, 4, torch.device("cpu"))[0].value
    assert torch.allclose(found, math.sqrt(math.pi) + centres**2 - centres + 0.5, rtol=1e-9)


def test_a_pulse_that_rises_from_zero_at_the_start():
    found = numeric.flow_geometry(lambda t, x: t**2 * torch.exp(-t) / 2 + 0 * x, [[0.0]], [0, 3000], tolerance=1e-8)
    assert found.states[1].item() == pytest.approx(1, abs=1e-6)


def test_a_jump_late_in_a_short_span():
    found = numeric.flow_geometry(lambda t, x: (t > 2020.05) + 0 * x, [[0.0]], [2020, 2020.1])
    assert found.states[1].item() == pytest.approx(0.05, abs=1e-8)


def test_a_choice_by_argmax_is_a_jump_and_a_schedule_beside_a_guard_is_not():
    with pytest.raises(Unsupported, match="jump"):
        numeric.flow_geometry(
            lambda t, x: 1.0 + torch.cat([-x, x], 1).argmax(1, keepdim=True) + 0 * x, [[-0.5]], [0, 1]
        )
    found = numeric.flow_geometry(lambda t, x: torch.where(x > 5, 5.0, x) * (1 if t < 0.4 else 2), [[0.1]], [0, 1])
    assert found.metric[0].item() == pytest.approx(math.exp(3.2), rel=1e-7)


def test_each_point_crosses_its_own_kinks():
    """x′ = 1 + Σ relu(x − knot), whose flow is an exponential from each knot to the next."""
    knots, starts = [k / 4 for k in range(4)], [-0.9, -0.41, -0.13, 0.3, 5.0]
    found = numeric.flow_geometry(
        lambda t, x: 1 + (x - x.new_tensor(knots)).relu().sum(1, keepdim=True),
        [[x] for x in starts], [0, 1], tolerance=1e-8,
    )  # fmt: skip

    def speed(x):
        return 1 + sum(max(x - knot, 0) for knot in knots)

    def time_between(a, b):
        places = [a, *(knot for knot in knots if a < knot < b), b]
        pieces = [(q - p, speed(p), speed(q)) for p, q in itertools.pairwise(places)]
        return sum(h / u if u == v else h * math.log(v / u) / (v - u) for h, u, v in pieces)

    for start, end, metric in zip(starts, found.states[1, :, 0].tolist(), found.metric[0].flatten(), strict=True):
        assert time_between(start, end) == pytest.approx(1, abs=1e-7)
        assert metric.sqrt() == pytest.approx(speed(end) / speed(start), rel=1e-6)


def test_a_pulse_between_kinks_is_not_stepped_over():
    def rate(t, x):
        exponent = -(((t.reshape(-1, 1) - 0.37) / 1e-4) ** 2)
        features.observe_function("exp", exponent)
        features.observe_function("abs", x.value)
        return Jet.constant(1 + exponent.exp() / (1e-4 * math.sqrt(math.pi)))

    x = Jet.constant(torch.tensor([[-0.2], [-1.7]], dtype=torch.float64))
    assert solve(rate, x, 0, 1, Solver(tolerance=1e-7)).value.flatten().tolist() == pytest.approx([1.8, 0.3], abs=1e-5)


def test_a_point_with_too_many_kinks_is_lost_alone_and_counted():
    def rate(t, x):
        features.observe_function("abs", x.value - torch.linspace(0, 1, 100))
        return x * 0.0 + 1.0

    solver, x = Solver(patience=2), Jet.constant(torch.tensor([[0.0], [-0.9]], dtype=torch.float64))
    found = solve(rate, x, 0, 1, solver).value
    assert found[0].isnan() and found[1].item() == pytest.approx(0.1) and solver.lost_to_kinks == [1]


def test_a_trajectory_that_stays_on_a_kink_has_no_derivative():
    points = torch.tensor([[0.0, 1.0], [1.0, 0.0]], dtype=torch.float64)
    model = Model(lambda t, x: x.relu() + x.new_tensor([0.0, 1.0]), points, points.new_zeros(()))
    start, end = map(Jet.constant, torch.arange(2.0, dtype=torch.float64)[:, None])
    stays, leaves = (
        flow(lambda t, x: model.field(x, t), Jet.seed(points, 1), start, end, Solver()).coefficients[1:].unbind(1)
    )
    assert stays.isnan().all()
    torch.testing.assert_close(leaves, torch.e * torch.eye(2, dtype=torch.float64))
