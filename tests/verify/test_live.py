"""Claims about objects that are held in Python."""

import numpy as np
import pytest
import sympy as sp
import torch
from egregium.symbolic import Metric
from egregium.verify import InputError, as_field, as_map, check_claim
from torch import nn

x, y, t = sp.symbols("x y t")
r, theta = sp.Symbol("r", positive=True), sp.Symbol("\\theta")
f = sp.Function("f")


@pytest.mark.parametrize(
    ("claim", "names", "verdict"),
    [
        ("riemann(g) == 0", {"g": Metric([r, theta], sp.diag(1, r**2))}, "proved"),
        ("scalar(g) == K", {"g": Metric([x, y], sp.diag(1, f(x) ** 2)), "K": -2 * f(x).diff(x, 2) / f(x)}, "proved"),
        ("g[0, 0] > 1", {"g": Metric([x], [[x]], assume=[x > 1])}, "proved"),
        ("a == abs(x)", {"a": sp.sqrt(x**2), "x": x}, "proved"),
        ("a == x", {"a": sp.sqrt(x**2)}, "refuted"),
        ("a == x", {"a": sp.sqrt(x**2), "assume": x >= 0}, "proved"),
        ("r^2 < r", {"r": r, "symbols": {r: "(-5, 1)"}}, "proved"),
        ("a == 0.1*x - 1/3", {"a": 0.1 * x - sp.Rational(1, 3)}, "proved"),
        ("M @ v == [x + 2*y, y]", {"M": np.array([[1.0, 2], [0, 1]]), "v": sp.Matrix([x, y])}, "proved"),
        ("flow(v, 0, 1) == [x + 1/2]", {"v": as_field([t], [x], time=t)}, "proved"),
        (sp.Eq(sp.Integral(sp.exp(t), (t, 0, x)), sp.E**x - 1), {}, "proved"),
        (sp.Eq(f(2 * x).diff(x), 2 * f(x).diff(x)), {}, "refuted"),
        (sp.Eq(sp.sec(x) ** 2 - sp.tan(x) ** 2, 1), {}, "proved"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_sympy_objects(claim, names, verdict):
    found = check_claim(claim, exact_only=True, **names)
    assert (found.verdict, bool(found)) == (verdict, verdict == "proved"), str(found)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (sp.Symbol("n", even=True), "interval"),
        (sp.I * x, "real expression"),
        (sp.floor(x), "real expression"),
        (x + sp.Symbol("x", positive=True), "two different symbols"),
        (sp.Symbol("a") + 1, "both"),
        (nn.Linear(2, 2), "as_field"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_what_cannot_be_said_is_refused(value, cause):
    with pytest.raises(InputError, match=cause):
        check_claim("a == 0", a=value)


def test_a_live_module_is_checked_in_a_worker_and_left_as_it_was(monkeypatch):
    monkeypatch.delenv("EGREGIUM_DEBUG")
    torch.manual_seed(0)
    decoder = nn.Sequential(nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 3))
    assert check_claim("ricci(g) == scalar(g)*g/2", g="pullback(m)", m=as_map(decoder, [x, y])).verdict == "supported"
    assert check_claim("scalar(pullback(m)) == 0", m=as_map(decoder, "xy")).verdict == "refuted"
    assert decoder[0].weight.dtype == torch.float32 and decoder[0].weight.requires_grad


def test_a_plain_function_as_a_field():
    assert check_claim("flow(f, 0, 1) == [x*exp(1/2)]", f=as_field(lambda t, state: t * state, [x]))
