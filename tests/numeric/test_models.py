"""Jets through torch code, against nested reverse-mode autodiff of the same code."""

import math
from collections import Counter

import numpy as np
import pytest
import torch
from egregium import numeric
from egregium.numeric.jets.taylor import Jet
from egregium.numeric.models import composites, rules, shadow
from egregium.numeric.models.modules import Model
from torch import nn
from torch.nn import functional as F

torch.manual_seed(0)
POINTS = torch.tensor([[0.3, 0.2], [0.55, 0.4]], dtype=torch.float64)
W, V, B = torch.randn(2, 4).double(), torch.randn(4, 4).double(), torch.randn(4).double()
INDEX = torch.tensor([2, 0, 0, 1])


def wide(x):
    return torch.sin(x @ W + B)


def image(x):
    return (wide(x)[:, :, None] * wide(x).cos()[:, None, :])[:, None]


def standardised(z, axes):
    centred = z - z.mean(axes, keepdim=True)
    return centred / (centred.square().mean(axes, keepdim=True) + 1e-5).sqrt()


def in_place(x):
    g = torch.zeros(len(x), 2, 2, dtype=x.dtype)
    g[:, 0, 0] = x[:, 0] ** 2
    g[:, 1] += x.exp()
    g.diagonal(dim1=1, dim2=2).mul_(x.clone().sin_())
    g[:, 0, 1] = 3
    g[:, [1], [0]] = x[:, 1:] ** 3
    return g.clone().tanh_()


def hamiltonian(x):
    y = x if x.requires_grad else x.requires_grad_()
    return torch.autograd.grad((wide(y).tanh() @ B + wide(y)[:, 1:][:, 0] ** 2).sum(), y, create_graph=True)[0].flip(1)


def trained(module):
    for parameter in module.parameters():
        nn.init.normal_(parameter, std=0.5)
    return module.double().eval()


LSTM, GRU, BILINEAR = trained(nn.LSTMCell(4, 3)), trained(nn.GRU(2, 2, batch_first=True)), trained(nn.Bilinear(4, 2, 3))
ATTENTION, BATCH_NORM = trained(nn.MultiheadAttention(4, 2, batch_first=True)), trained(nn.BatchNorm1d(4))
BATCH_NORM.running_mean += 0.3


def attention(x):
    tokens = image(x)[:, 0]
    q, k, v = (
        part.unflatten(2, (2, 2)).transpose(1, 2)
        for part in F.linear(tokens, ATTENTION.in_proj_weight, ATTENTION.in_proj_bias).chunk(3, 2)
    )
    return ATTENTION.out_proj(((q @ k.mT / math.sqrt(2)).softmax(-1) @ v).transpose(1, 2).flatten(2))


UNARY = (
    "exp log sin cos tan sinh cosh tanh asin acos atan asinh atanh sigmoid erf sqrt rsqrt reciprocal expm1 log1p neg"
)
# Each is its own oracle, or comes with a written-out one.
MODELS = {
    **{name: lambda x, name=name: getattr(torch, name)(x * x.flip(1) + x) for name in UNARY.split()},
    **{
        name: lambda x, name=name: getattr(F, name)(wide(x))
        for name in ["silu", "gelu", "mish", "softplus", "logsigmoid", "glu", "normalize"]
    },
    "acosh": lambda x: torch.acosh(1 + x),
    "gelu by tanh": lambda x: F.gelu(wide(x), approximate="tanh"),
    "softplus with beta": lambda x: F.softplus(wide(x), beta=3),
    "arithmetic": lambda x: (
        (1 - x) / (2 + x.flip(1)) - torch.add(x, x * x, alpha=3) + torch.rsub(x, x**3, alpha=2) + 1 / x
    ),
    "broadcasting": lambda x: (x[:, :1] + B) * torch.sub(B, x[:, 1:], alpha=2),
    "powers": lambda x: x**2.5 + 2**x + x ** x.flip(1) + x ** B[:2],
    "products": lambda x: (
        torch.baddbmm(image(x)[:, 0], image(x)[:, 0], V.expand(len(x), 4, 4), beta=2, alpha=3)
        + (V @ wide(x).T).T[:, None]
    ),
    "addmm": lambda x: torch.addmm(wide(x), x, W, beta=0.5) + F.linear(wide(x), V, B),
    "einsum": lambda x: torch.einsum("ni,nj,ijk->nk", wide(x), x, torch.stack([V, V.T], 1)),
    "softmax": lambda x: wide(x).softmax(1) + wide(x).log_softmax(1) + wide(x).logsumexp(1, keepdim=True),
    "softmax by hand": (
        lambda x: (e := (wide(x) - wide(x).max(1, keepdim=True).values).exp()) / e.sum(1, keepdim=True),
        lambda x: wide(x).softmax(1),
    ),
    "layer norm": (lambda x: F.layer_norm(wide(x), [4], B, B), lambda x: standardised(wide(x), 1) * B + B),
    "group norm": (
        lambda x: F.group_norm(image(x)[:, 0], 2, B, B),
        lambda x: standardised(image(x).reshape(-1, 2, 8), 2).reshape(-1, 4, 4) * B[:, None] + B[:, None],
    ),
    "instance norm": (lambda x: F.instance_norm(image(x)), lambda x: standardised(image(x), (2, 3))),
    "rms norm": (
        lambda x: F.rms_norm(wide(x), [4], eps=1e-5),
        lambda x: wide(x) / (wide(x).square().mean(1, keepdim=True) + 1e-5).sqrt(),
    ),
    "batch norm": lambda x: BATCH_NORM(wide(x)),
    "convolutions": lambda x: F.conv_transpose2d(
        F.conv2d(image(x), V[:2, :2].expand(3, 1, 2, 2), B[:3]).tanh(), V[:3, :2, None, None]
    ),
    "pooling": lambda x: F.avg_pool2d(image(x), 2) + F.adaptive_avg_pool2d(image(x)[..., :3], 2),
    "padding": lambda x: torch.cat(
        [
            F.pad(image(x), (1, 1, 1, 1), mode, value)
            for mode, value in (("constant", 2.0), ("reflect", None), ("replicate", None))
        ],
        1,
    ),
    "padding in 1-D": lambda x: F.pad(image(x)[:, 0], (1, 1), "reflect") + F.pad(image(x)[:, 0], (2, 0), "replicate"),
    "upsampling": lambda x: (
        F.interpolate(image(x), 8)
        + F.interpolate(image(x), 8, mode="bilinear")
        + F.pixel_shuffle(image(x).repeat(1, 4, 1, 1), 2)
    ),
    "indexing": lambda x: (
        wide(x)[:, INDEX] * wide(x).index_select(1, INDEX) + wide(x).gather(1, INDEX.expand(len(x), 4)).roll(1, 1)
    ),
    "scattering": lambda x: (
        wide(x).index_add(1, INDEX, wide(x) ** 2) + wide(x).scatter_add(1, INDEX.expand(len(x), 4), wide(x))
    ),
    "overwriting": lambda x: (
        wide(x).scatter(1, INDEX[:2].expand(len(x), 2), x) * wide(x).index_copy(1, INDEX[:2], x * x)
    ),
    "masks": lambda x: torch.where(B > 0, wide(x), 2.0) + wide(x).masked_fill(B < 0, 5) + wide(x).cumsum(1),
    "triangles": lambda x: image(x)[:, 0].tril() + image(x)[:, 0].triu(1) + wide(x).diag_embed(),
    "views": lambda x: (
        torch.stack([a * b for a, b in zip(wide(x).chunk(2, 1), (x, x.flip(1)), strict=True)], 2)
        .transpose(1, 2)
        .reshape(len(x), 4)
        .float()
        .double()
    ),
    "in place": in_place,
    "gating": lambda x: LSTM(wide(x))[0] + BILINEAR(wide(x), x),
    "recurrence": lambda x: GRU(torch.stack([x, x * x], 1))[0],
    "attention": (lambda x: ATTENTION(*[image(x)[:, 0]] * 3, need_weights=False)[0], attention),
    "gradient inside": hamiltonian,
    "no rule": lambda x: (
        torch.lgamma(x + 1) + torch.atan2(x, x.flip(1)) + wide(x).var(1, keepdim=True) + x.prod(1, keepdim=True)
    ),
    "linear algebra": lambda x: torch.linalg.inv(image(x)[:, 0] + 3 * torch.eye(4)),
    "constant": lambda x: torch.ones_like(x) + 0 * x.sin(),
}


def oracle(function, point, order):
    """Directional derivatives along two lines, by reverse mode alone."""
    found = []
    for direction in ([1.0, 0.0], [0.6, -0.8]):
        s = torch.zeros((), dtype=torch.float64, requires_grad=True)
        values = function((point + s * point.new_tensor(direction)).expand(2, 2) * 1)[0].flatten()
        value = values @ torch.linspace(1, 2, len(values), dtype=torch.float64)
        for k in range(order + 1):
            found.append(value.detach() / math.factorial(k))
            value = torch.autograd.grad(value + 0 * s**5, s, create_graph=True)[0] if k < order else None
    return torch.stack(found)


def along_the_lines(jet, row):
    c = jet.coefficients[:, row].flatten(1)
    c = c @ torch.linspace(1, 2, c.shape[1], dtype=torch.float64)
    found = []
    for direction in ([1.0, 0.0], [0.6, -0.8]):
        totals = Counter()
        for monomial, value in zip(jet.basis.monomials, c, strict=True):
            totals[len(monomial)] += value * math.prod(direction[v] for v in monomial)
        found += [totals[k] for k in range(jet.basis.order + 1)]
    return torch.stack(found)


@pytest.mark.parametrize("name", MODELS)
def test_jets_match_autodiff(name):
    model, plain = MODELS[name] if isinstance(MODELS[name], tuple) else (MODELS[name],) * 2
    jet, tolerance = Model(model, POINTS)(Jet.seed(POINTS, 3)), 1e-5 if name == "views" else 1e-9
    for row, point in enumerate(POINTS):
        torch.testing.assert_close(along_the_lines(jet, row), oracle(plain, point, 3), rtol=tolerance, atol=tolerance)


def test_every_rule_is_exercised(monkeypatch):
    seen, original = set(), shadow._ShadowMode.intercept

    def watching(self, operator, *arguments):
        seen.add(operator.name.removesuffix("_"))
        return original(self, operator, *arguments)

    monkeypatch.setattr(shadow._ShadowMode, "intercept", watching)
    for model in [*MODELS.values(), torch.relu, nn.LeakyReLU(), nn.ELU()]:
        Model(model[0] if isinstance(model, tuple) else model, POINTS)
    assert {*rules.RULES, *rules.LINEAR, *composites.COMPOSITES} - seen == {"cudnn_batch_norm"}


@pytest.mark.parametrize("activation", [nn.Tanh, nn.Sigmoid, nn.Softplus, nn.SiLU, nn.GELU])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_fast_path_gives_the_general_paths_jets(activation, order):
    net = trained(
        nn.Sequential(nn.Linear(4, 5), activation(), nn.Linear(5, 6, bias=False), activation(), nn.Linear(6, 3))
    )
    time, x = torch.tensor(0.7).double(), Jet.seed(torch.randn(5, 3).double(), order)
    x.coefficients.normal_()

    def field(t, x):
        return net(torch.cat([t.expand(x.shape[0], 1), x], dim=1))

    fast, general = Model(field, x.value, time * 0), Model(lambda t, x: field(t, x * 1), x.value, time * 0)
    assert fast.is_chain and not general.is_chain
    torch.testing.assert_close(fast(x, time).coefficients, general(x, time).coefficients, rtol=1e-10, atol=1e-12)


class NoDerivative(nn.Module):
    def forward(self, x):
        return torch.special.zeta(x + 2, 1.0)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda x: F.elu(wide(x)), "not smooth: it uses elu"),
        (lambda x: wide(x) * (wide(x) > 0), "not smooth: it uses gt"),
        (lambda x: torch.where(wide(x) < 0, 0.1 * wide(x), wide(x)), "not smooth"),
        (lambda x: wide(x).clamp(min=0), "not smooth"),
        (lambda x: wide(x) + wide(x).amax(1, keepdim=True), "not smooth"),
        (lambda x: wide(x) + (5 * wide(x)).long(), "not smooth"),
        (lambda x: wide(x) + torch.randn(4), "random"),
        (lambda x: wide(x) + np.random.default_rng().normal(), "random"),
        (lambda x: wide(x) - wide(x).mean(0), "mixes the rows"),
        (lambda x: wide(x).softmax(0), "mixes the rows"),
        (lambda x: wide(torch.from_numpy(np.sin(x.numpy()))), "outside torch"),
        (lambda x: wide(torch.stack([row * math.sin(row[0]) for row in x])), "Python number"),
        (NoDerivative(), "cannot differentiate special_zeta"),
    ],
)
def test_what_has_no_curvature_is_refused_by_name(model, cause):
    with pytest.raises(numeric.Unsupported, match=cause):
        _ = numeric.pullback_curvature(model, POINTS).scalar


def test_large_batches_take_other_paths_to_the_same_jets():
    points, layer = torch.rand(1500, 2).double(), trained(nn.Linear(3, 2))
    for function in (
        MODELS["softmax"],
        MODELS["products"],
        lambda x: layer(torch.cat([x, torch.ones_like(x[:, :1])], 1)).tanh(),
    ):
        model = Model(function, points)
        few = Model(lambda x, function=function: function(x * 1), points)(Jet.seed(points[:3], 3))
        torch.testing.assert_close(
            model(Jet.seed(points, 3)).coefficients[:, :3], few.coefficients, rtol=1e-10, atol=1e-11
        )
    assert model.is_chain


def test_the_fast_path_sees_weights_that_are_rewritten_in_place():
    weight = V[:2, :2].clone()

    def field(t, x):
        return F.linear(x, weight.copy_(t * V[:2, :2])).tanh()

    model = Model(field, POINTS, torch.tensor(1.0).double())
    assert model.is_chain
    found = model(Jet.seed(POINTS, 1), torch.tensor(2.0).double())
    torch.testing.assert_close(found.value, torch.tanh(POINTS @ (2 * V[:2, :2]).T))


def guarded(t):
    try:
        return int(t)
    except Exception:
        return 0


@pytest.mark.parametrize(
    "look",
    [int, guarded, lambda t: int(t.numpy()), lambda t: int(torch.full((1,), t)), lambda t: int(torch.tensor([t]))],
)
def test_the_fast_path_follows_a_model_that_looks_at_the_time(look):
    weights = V[:2, :2], V[2:, 2:]
    model = Model(lambda t, x: F.linear(x, weights[look(t)]).tanh(), POINTS, torch.tensor(0.0).double())
    assert model.is_chain and not model._constant_layers
    found = model(Jet.seed(POINTS, 1), torch.tensor(1.0).double())
    torch.testing.assert_close(found.value, torch.tanh(POINTS @ weights[1].T))
    assert Model(lambda t, x: F.linear(x, weights[0]).tanh(), POINTS, torch.tensor(0.0).double())._constant_layers
