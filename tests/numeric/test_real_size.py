"""Decoders with many inputs and outputs, against the plain formulas in torch."""

import math

import pytest
import torch
from egregium import numeric
from egregium.numeric.geometry.immersions import Immersion, immersion
from egregium.numeric.geometry.tensors import Geometry, pullback
from egregium.numeric.jets import memory
from egregium.numeric.jets.taylor import Jet, basis, hessian_block
from egregium.numeric.kernels import products
from egregium.numeric.kernels.llvm import host
from egregium.numeric.models.convolution import convolution, dense
from egregium.numeric.models.modules import Model
from torch import nn


def seeded(*shape):
    return torch.randn(*shape, dtype=torch.float64, generator=torch.Generator().manual_seed(sum(shape)))


def decoder(latent, activation):
    torch.manual_seed(0)
    layers = nn.Linear(latent, 32), nn.Unflatten(1, (8, 2, 2)), activation, nn.ConvTranspose2d(8, 9, 4, 2, 1)
    return nn.Sequential(*layers, nn.GroupNorm(3, 9), nn.Sigmoid()).double()


def test_each_tensor_is_that_of_the_metrics_own_derivatives():
    x, u, v = seeded(2, 5), *map(Jet.constant, seeded(2, 2, 5))
    model = Model(decoder(5, nn.SiLU()), x)
    found = Immersion(lambda x: model(x).reshape(-1), x)
    expected = Geometry(pullback(model(Jet.seed(x, 3)).reshape(-1).gradient(5)))
    for name in ("g", "christoffel", "riemann", "ricci", "scalar", "einstein", "weyl", "kretschmann"):
        torch.testing.assert_close(getattr(found, name).value, getattr(expected, name).value, rtol=1e-9, atol=1e-11)
    torch.testing.assert_close(found.sectional(u, v).value, expected.sectional(u, v).value)
    assert found.sectional(u, u * 2.0).value.isnan().all()


def wide():
    return nn.Linear(6, 21), nn.Tanh(), nn.Linear(21, 50)


class Gated(nn.Module):
    def forward(self, x):
        return x * torch.sigmoid(1.7 * x).mul_(2)


class Residual(nn.Linear):
    def forward(self, x):
        return x + super().forward(x).tanh()


class ChannelsLast(nn.Module):
    def forward(self, x):
        return x.contiguous(memory_format=torch.channels_last).permute(0, 2, 3, 1).flatten(1)


def images(latent, *activations):
    first, second, last = activations
    norm = nn.BatchNorm2d(9).eval()
    norm.running_mean += seeded(9).float() / 3
    start = nn.Unflatten(1, (latent, 1, 1)), nn.ConvTranspose2d(latent, 7, 2), first
    return (
        *start,
        nn.ConvTranspose2d(7, 9, 4, 2, 1, bias=False),
        norm,
        second,
        nn.Upsample((5, 6)),
        nn.Conv2d(9, 3, 3),
        last,
    )


@pytest.mark.parametrize(
    ("latent", "layers", "feedforward"),
    [
        (6, lambda n: images(n, nn.SiLU(inplace=True), Gated(), nn.Tanh()), True),
        (7, lambda n: images(n, nn.Tanh(), nn.SiLU(), nn.Identity()), True),
        (6, lambda n: (nn.Linear(n, 12), nn.Unflatten(1, (3, 2, 2)), ChannelsLast(), nn.Linear(12, 9)), False),
        (35, lambda n: (nn.Tanh(), nn.Linear(n, 40), nn.Linear(40, 50), nn.GELU(), nn.Linear(50, 110)), True),
        (10, lambda n: (nn.Linear(n, 11), nn.Softplus(), nn.Linear(11, 40)), True),
        (9, lambda n: (*images(n, nn.ReLU(), nn.ELU(), nn.ReLU()), nn.Flatten(), nn.Linear(36, 20)), True),
        (6, lambda n: (nn.Linear(n, 9), Residual(9, 9), nn.Linear(9, 9)), False),
        (6, lambda n: (nn.Linear(n, 9), nn.Softmax(1)), False),
    ],
)
def test_a_feedforward_network_has_the_tensors_of_any_other_function(latent, layers, feedforward):
    torch.manual_seed(0)
    x = seeded(2, latent)
    model = Model(nn.Sequential(*layers(latent)), x)
    assert bool(model.blocks) == feedforward
    smooth = latent != 9
    found, expected = (
        immersion(lambda x: model(x).reshape(-1), x, None, blocks, 1 + smooth) for blocks in (model.blocks, None)
    )
    for name in ("g", "christoffel", "ricci", "scalar")[: 4 * feedforward if smooth else 1]:
        torch.testing.assert_close(getattr(found, name).value, getattr(expected, name).value, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("layers", [lambda: images(6, nn.ReLU(), nn.ReLU(), nn.ReLU()), wide])
def test_dead_units_and_a_triangular_layer_leave_the_metric_that_of_autograd(layers):
    torch.manual_seed(0)
    net, x = nn.Sequential(*layers()).double(), seeded(30, 6)
    jacobian = torch.autograd.functional.jacobian(lambda x: net(x[None]).flatten(), x[-1])
    torch.testing.assert_close(numeric.pullback_curvature(net, x).metric[-1], jacobian.T @ jacobian)


def test_a_sphere_of_many_dimensions():
    def sphere(x):
        square = (x * x).sum(1, keepdim=True)
        return torch.cat([2 * x, square - 1], 1) / (square + 1)

    found = numeric.pullback_curvature(sphere, seeded(2, 70) / 8)
    assert (found.scalar - 70 * 69).abs().max() < 1e-8
    torch.testing.assert_close(found.ricci, 69 * found.metric)
    assert list(found.errors) == ["metric", "christoffel", "riemann", "ricci", "scalar"]
    with pytest.raises(numeric.Unsupported, match="entries at each point"):
        _ = numeric.pullback_curvature(sphere, seeded(1, 100)).riemann


@pytest.mark.parametrize("name", ["scalar", "ricci"])
def test_rounding_that_adds_up_in_the_squares_shows_in_the_error(name):
    plane, inner, outer = seeded(12, 1500), seeded(12, 12) / 3, seeded(12, 1501)[:, 1:]

    def flat(x):
        bump = (x @ inner).tanh()
        return x @ plane + (bump @ (outer * 1000) - bump * 1000 @ outer)

    found = numeric.pullback_curvature(flat, seeded(2, 12))
    spurious = getattr(found, name).reshape(2, -1).abs().amax(1)
    assert (spurious > 0).all() and (found.errors[name] > spurious / 10).all()


@pytest.mark.parametrize("width", [3, 2000])
def test_a_block_of_the_hessian(width):
    weights, x = seeded(5, width), seeded(3, 5)
    model, own = Model(lambda x: (x @ weights).sin() * (x @ weights.flip(0)).exp(), x), hessian_block(2, 3)
    rows = [basis(5, 2).position[monomial] for monomial in own.monomials]
    seed = Jet.seed(x, 2)
    torch.testing.assert_close(model(Jet(seed.coefficients[rows], own)).coefficients, model(seed).coefficients[rows])


@pytest.mark.parametrize("activation", [nn.ReLU(inplace=True), nn.LeakyReLU(0.2), nn.ELU(0.5)])
def test_a_decoder_with_kinks_has_a_metric_off_them_and_no_curvature(activation):
    net, x = decoder(3, activation), torch.cat([seeded(1, 3), torch.zeros(1, 3)])
    nn.init.zeros_(net[0].bias[:1])
    found = numeric.pullback_curvature(net, x)
    jacobian = torch.autograd.functional.jacobian(lambda x: net(x[None]).flatten(), x[0])
    torch.testing.assert_close(found.metric[0], jacobian.T @ jacobian)
    assert found.metric[1].isnan().all() and found.error[0] < 1e-10 and found.error[1].isinf()
    with pytest.raises(numeric.Unsupported, match="not smooth"):
        _ = found.scalar


def test_a_wide_last_layer_changes_no_tensor():
    torch.manual_seed(0)
    net, x = nn.Sequential(nn.Linear(2, 5), nn.Softplus(), nn.Linear(5, 40)), seeded(100, 2)
    many, few = (numeric.pullback_curvature(net, own) for own in (x, x[:3]))
    torch.testing.assert_close((many.ricci[:3], many.christoffel[:3]), (few.ricci, few.christoffel))


def test_a_degenerate_point_is_nan_alone():
    weights, x = seeded(6, 9), torch.cat([seeded(1, 6), torch.zeros(1, 6)])
    found = numeric.pullback_curvature(lambda x: ((x * x) @ weights).tanh(), x)
    assert found.scalar.isnan().tolist() == [False, True] == found.errors["scalar"].isinf().tolist()


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("size", "stride", "padding", "dilation", "extra"),
    [((3, 3), [1], [1], [1], [0]), ((4, 2), [2, 3], [1, 0], [1, 2], [1, 2]), ((1, 5), [3, 1], [2, 4], [1, 1], [0, 0])],
)
def test_convolutions_are_torchs(transposed, size, stride, padding, dilation, extra):
    c, weight = seeded(38, 3, 33, 6, 7), seeded(*(33, 20)[:: 1 if transposed else -1], *size)
    settings = stride, padding, dilation, transposed, extra if transposed else [0], 1
    expected = torch.convolution(c[1:].flatten(0, 1), weight, None, *settings)
    torch.testing.assert_close(convolution(c, weight, *settings)[1:].flatten(0, 1), expected)


@pytest.mark.parametrize(("lanes", "registers"), [(2, 16), (host().lanes, host().registers)])
def test_a_dense_layer_is_torchs(lanes, registers, monkeypatch):
    monkeypatch.setattr(products, "host", lambda: host()._replace(lanes=lanes, registers=registers))
    c, matrix = seeded(50, 1, 3, 211), seeded(211, 301)
    torch.testing.assert_close(dense(c, matrix)[1:], c[1:] @ matrix)


def test_the_errors_of_a_fixed_grid_are_measured_in_smaller_blocks(monkeypatch):
    monkeypatch.setattr(memory, "BUDGET", 32_000)
    found = numeric.flow_geometry(lambda t, x: -x, seeded(5, 1), [0, 0.1], method="euler", step_size=0.1)
    torch.testing.assert_close(found.errors["states"], seeded(5, 1)[:, 0].abs() * (math.exp(-0.1) - 0.9))
