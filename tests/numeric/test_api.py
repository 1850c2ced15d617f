import pytest
import torch
from egregium import numeric
from torch import nn
from torchdiffeq import odeint

POINTS = torch.tensor([[1.0, 0.0], [0.3, -0.6]], dtype=torch.float64)


def bend(t, x):
    return torch.stack([-x[:, 0], x[:, 0] ** 2], 1)


def sphere(x):
    return 4 * torch.eye(2, dtype=x.dtype) / (1 + (x * x).sum(1))[:, None, None] ** 2


class Field(nn.Module):
    def __init__(self, *middle):
        super().__init__()
        torch.manual_seed(0)
        self.net = nn.Sequential(nn.Linear(2, 6), *middle, nn.Linear(6, 2))

    def forward(self, t, x):
        return self.net(x) * torch.cos(t)


def close(a, b, tolerance=1e-9):
    torch.testing.assert_close(a, torch.as_tensor(b, dtype=torch.float64), rtol=0, atol=tolerance)


def test_curvature_of_a_metric_and_of_a_surface():
    close(numeric.curvature(sphere, POINTS.numpy()).ricci, sphere(POINTS))
    bowl = numeric.pullback_curvature(lambda x: torch.cat([x, (x * x).sum(1, keepdim=True) / 2], 1), POINTS)
    close(bowl.scalar, 2 / (1 + (POINTS**2).sum(1)) ** 2)


def test_reference_values_of_a_nonlinear_flow():
    found = numeric.flow_geometry(bend, POINTS, [0, 0.4, 1])
    close(found.metric[0, 0], [[0.882980355652, 0.864664716763], [0.864664716763, 1]])
    close(found.network_ricci[0, 0], [[-0.846349077875, -0.567667641618], [-0.567667641618, 0]])
    close(found.metric[-1, 0], torch.eye(2))
    assert found.error.max() < 1e-8


def test_a_network_is_flat_and_carries_a_sphere_along():
    field = Field(nn.Tanh())
    flat = numeric.flow_geometry(field, POINTS, [0, 1], curvature=True)
    round_ = numeric.flow_geometry(field, POINTS, [0, 1], curvature=True, output_metric=sphere)
    assert flat.christoffel.abs().max() > 1e-3
    assert flat.ricci.abs().max() < 1e-12
    close(round_.ricci, round_.metric)
    assert next(field.parameters()).dtype == torch.float32


def test_a_fixed_step_scheme_gives_its_own_values_and_error():
    times = torch.tensor([0, 0.5, 1], dtype=torch.float64)
    found = numeric.flow_geometry(bend, POINTS, times, method="rk4", step_size=0.25)
    close(found.states, odeint(bend, POINTS, times, method="rk4", options={"step_size": 0.25}), 1e-14)
    true = (found.metric - numeric.flow_geometry(bend, POINTS, times).metric).abs().amax((0, 2, 3))
    assert (found.error >= 0.99 * true).all() and (found.error < 10 * true).all()


def test_a_blow_up_marks_its_point_and_spares_the_others():
    found = numeric.flow_geometry(lambda t, x: x * x, [[0.5], [2.0]], [0, 1], tolerance=1e-8)
    close(found.states[1, 0], [1.0], 1e-6)
    assert found.states[1, 1].isnan().all()


@pytest.mark.parametrize(
    ("layer", "cause"), [(nn.ReLU(), "not smooth"), (nn.Dropout(), "random"), (nn.BatchNorm1d(6), "mixes the rows")]
)
def test_a_model_without_curvature_is_named(layer, cause):
    with pytest.raises(numeric.Unsupported, match=cause):
        _ = numeric.pullback_curvature(Field(layer).net, POINTS).scalar


class Pieces(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(1)
        self.layers = nn.ModuleList(nn.Linear(2, 2) for _ in range(3))

    def forward(self, t, x):
        return torch.tanh(self.layers[min(int(t * 3), 2)](x))


@pytest.mark.parametrize("method", ["dopri5", "dopri8"])
def test_weights_chosen_by_time(method):
    field, state = Pieces().double(), POINTS
    for k in range(3):
        state = odeint(
            lambda t, x, k=k: field(k / 3 + 0.1, x),
            state,
            torch.tensor([0, 1 / 3], dtype=torch.float64),
            rtol=1e-11,
            atol=1e-11,
        )[-1]
    close(numeric.flow_geometry(field, POINTS, [0, 1], method=method, tolerance=1e-9).states[-1], state.detach(), 1e-6)


@pytest.mark.parametrize("options", [{}, {"method": "rk4", "step_size": 0.01}])
def test_decreasing_and_repeated_times(options):
    found = numeric.flow_geometry(lambda t, x: t * x, POINTS, [1, 0.5, 0.5, 0], curvature=True, **options)
    close(found.metric[:, 0, 0, 0], torch.tensor([-1, -0.25, -0.25, 0], dtype=torch.float64).exp(), 1e-8)
    close(found.network_ricci[0], -found.metric[0])
    close(numeric.flow_geometry(bend, POINTS, [1.0], **options).metric[0, 0], torch.eye(2))


def test_a_float32_model_inside_a_plain_function():
    field = Field(nn.Tanh())
    close(
        numeric.flow_geometry(lambda t, x: field(t, x), POINTS.float(), [0, 1]).metric,
        numeric.flow_geometry(field, POINTS.float(), [0, 1]).metric,
        1e-12,
    )


def test_a_fixed_grid_marks_a_blow_up_too():
    found = numeric.flow_geometry(lambda t, x: x * x, [[0.5], [1.15], [3.0]], [0, 1], method="rk4", step_size=0.1)
    assert found.states[1, :, 0].isnan().tolist() == [False, True, True]


def test_a_degenerate_point_is_marked_and_spares_the_others():
    def cusp(x):
        return torch.stack([x[:, 0], x[:, 1] ** 3, x[:, 0] ** 2 + x[:, 1] ** 2], 1)

    found = numeric.pullback_curvature(cusp, POINTS)
    assert found.ricci[0].isnan().all() and found.error[0].isinf()
    assert found.ricci[1].isfinite().all() and found.error[1] < 1e-10


@pytest.mark.parametrize("sizes", [(2, 5), (3, 7), (7, 12)])
def test_the_gauss_equation_agrees_with_the_metrics_own_curvature(sizes):
    torch.manual_seed(2)
    first, second = nn.Linear(sizes[0], 16).double(), nn.Linear(16, sizes[1]).double()
    points = torch.randn(3, sizes[0], dtype=torch.float64)

    def metric(x):
        jacobian = (second.weight * (1 - first(x).tanh() ** 2)[:, None]) @ first.weight
        return jacobian.mT @ jacobian

    ours, theirs = (
        numeric.pullback_curvature(nn.Sequential(first, nn.Tanh(), second), points),
        numeric.curvature(metric, points),
    )
    for name in ("metric", "christoffel", "riemann", "ricci", "scalar"):
        close(getattr(ours, name), getattr(theirs, name), 1e-7)
    assert ours.ricci.abs().max() > 1e-2


def test_curvature_survives_a_condition_number_of_1e13():
    turn = torch.tensor([[0.8, 0.6], [-0.6, 0.8]], dtype=torch.float64)

    def field(t, x):
        u = x @ turn
        return (
            torch.stack([7.6 * u[:, 0].tanh() + 0.3 * u[:, 1].sin(), -7.6 * u[:, 1] + 0.5 * u[:, 0].sin() ** 2], 1)
            @ turn.T
        )

    points, options = POINTS * 1e-4, {"curvature": True, "method": "rk4", "step_size": 0.05}
    flat = numeric.flow_geometry(field, points, [0, 1], **options)
    assert torch.linalg.cond(flat.metric[0]).max() > 1e13
    assert (flat.ricci[0].abs().amax((1, 2)) < 1e-10 * flat.christoffel[0].abs().amax((1, 2, 3)) ** 2).all()
    round_ = numeric.flow_geometry(field, points, [0, 1], output_metric=sphere, **options)
    assert ((round_.ricci - round_.metric)[0].abs().amax((1, 2)) < 1e-5 * round_.metric[0].abs().amax((1, 2))).all()


def test_curvature_survives_strong_contraction():
    def field(t, x):
        return torch.stack([-4 * x[:, 0] + x[:, 1] ** 2, -19 * x[:, 1] + x[:, 0].sin()], 1)

    found = numeric.flow_geometry(
        field, POINTS, [0, 1], curvature=True, output_metric=sphere, method="rk4", step_size=0.02
    )
    assert torch.linalg.cond(found.metric[0]).max() > 1e12
    assert ((found.ricci - found.metric)[0].abs().amax((1, 2)) < 1e-5 * found.metric[0].abs().amax((1, 2))).all()


def test_many_blocks_give_what_one_does(monkeypatch):
    from egregium.numeric.geometry import results

    net, points = Field(nn.Tanh()).net, torch.randn(101, 2)

    def run():
        return numeric.flow_geometry(
            lambda t, x: net(x), points, [0, 0.5, 1], curvature=True, output_metric=sphere, method="rk4", step_size=0.25
        )

    whole = run()
    monkeypatch.setattr(results.memory, "BUDGET", 800_000)
    monkeypatch.setattr(results, "_KEPT_BYTES", 8000)
    for name in ("states", "network_ricci", "christoffel", "riemann"):
        close(getattr(run(), name), getattr(whole, name), 1e-11)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("count", [5, 5000])
def test_a_gpu_gives_what_the_cpu_does(count):
    points = torch.randn(count, 2)
    plain, general = (
        Autonomous(Field(nn.Tanh(), nn.Linear(6, 6), nn.Tanh()).net),
        Field(nn.LayerNorm(6), nn.LogSigmoid()),
    )
    for model, options in ((plain, {"tolerance": 1e-9}), (general, {"method": "euler", "step_size": 0.25})):
        here, there = (
            numeric.flow_geometry(model, p, [0, 0.25], curvature=True, **options) for p in (points, points.cuda())
        )
        assert there.christoffel.is_cuda
        torch.testing.assert_close(there.christoffel.cpu(), here.christoffel, rtol=1e-6, atol=1e-7)
    decoder = nn.Sequential(nn.Linear(2, 8), nn.Tanh(), nn.Linear(8, 5))
    here, there = (numeric.pullback_curvature(decoder, p) for p in (points, points.cuda()))
    torch.testing.assert_close(there.ricci.cpu(), here.ricci, rtol=1e-7, atol=1e-9)
    assert there.error.isfinite().all()


class Autonomous(nn.Sequential):
    def forward(self, t, x):
        return super().forward(x)
