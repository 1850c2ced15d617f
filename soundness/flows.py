"""Flows that are known because their fields were made from them, and laws that every flow or network obeys."""

from __future__ import annotations

import random

import numpy as np
import sympy
from sympy import cos, exp, sin, sqrt

from .claims import Part, Truth, X, composed, evaluated, inner_point, names, parts, shears, small, smooth, table, text

t = sympy.Symbol("t", real=True)


def conjugate(rng: random.Random) -> Truth:
    """A linear flow, seen through a polynomial change of coordinates."""
    coords = X[: rng.choice((2, 2, 3))]
    rates = sympy.diag(*[rng.randint(-2, 2) for _ in coords])
    motion = sympy.diag(*[exp(rate * t) for rate in rates.diagonal()])
    if rng.random() < 0.3:
        rates[:2, :2] = sympy.Matrix([[0, -1], [1, 0]])
        motion[:2, :2] = sympy.Matrix([[cos(t), -sin(t)], [sin(t), cos(t)]])
    chart, back = shears(rng, coords, 1, polynomial=True)
    field = (composed(back.jacobian(coords), coords, chart) * rates * chart).expand()
    end = composed(back, coords, motion * chart)
    return _flow_claim(rng, coords, field, end, {v.name: "real" for v in coords})


def separable(rng: random.Random) -> Truth:
    """An equation with a textbook solution, beside a linear one."""
    x, y, k, c = *X[:2], abs(small(rng)), small(rng)
    rate, end, own = rng.choice([
        (k * x * (1 - x), x * exp(k * t) / (1 - x + x * exp(k * t)), "(0, 1)"),
        (-k * x**3, x / sqrt(1 + 2 * k * t * x**2), "real"),
        (-k * x**2, x / (1 + k * t * x), "positive"),
        (k * sqrt(x), (sqrt(x) + k * t / 2) ** 2, "positive"),
        (k * exp(-x), sympy.log(exp(x) + k * t), "real"),
        (k * sympy.tanh(x), sympy.asinh(exp(k * t) * sympy.sinh(x)), "real"),
        (k * x * sympy.log(x), exp(exp(k * t) * sympy.log(x)), "positive"),
        (k * (1 - x**2), (x * sympy.cosh(k * t) + sympy.sinh(k * t)) / (sympy.cosh(k * t) + x * sympy.sinh(k * t)), "(-1, 1)"),
    ])  # fmt: skip
    return _flow_claim(
        rng, X[:2], sympy.Matrix([rate, c * y]), sympy.Matrix([end, y * exp(c * t)]), {"x": own, "y": "real"}
    )


def _flow_claim(
    rng: random.Random, coords: tuple, field: sympy.Matrix, end: sympy.Matrix, ranges: dict[str, str]
) -> Truth:
    ranges = {**ranges, "t": "[0, 1]"}
    point, n, slope = inner_point(rng, ranges), len(coords), end.jacobian(coords)
    k = rng.randrange(n)
    left, right, shape = rng.choice([
        ("flow(f, 0, t)", [list(end)], (n,)),
        (f"flow(f, 0, t)[{k}]", sympy.Add.make_args(end[k]), ()),
        ("jacobian(flow(f, 0, t))", [slope], (n, n)),
        ("flow_metric(f, 0, t)", [slope[j, :].T * slope[j, :] for j in range(n)], (n, n)),
    ])  # fmt: skip
    return Truth(
        left, parts(right, point), ranges, point, shape, define={"f": f"field({names(coords)}, {text(list(field))})"}
    )


def hamiltonian(rng: random.Random) -> Truth:
    """A swing with no closed form. It keeps its energy and its area."""
    x, y = X[:2]
    terms = [y**2 / 2, small(rng) * cos(rng.choice((1, 2)) * x), small(rng) * sin(x + y) / 2]
    field = f"field([x, y], {text([sum(terms).diff(y), -sum(terms).diff(x)])})"
    ranges = {"x": "real", "y": "real", "t": "[0, 1]"}
    point = inner_point(rng, ranges)
    left, right = rng.choice([
        (f"compose(map([x, y], [{text(sum(terms))}]), flow(f, 0, t))[0]", terms),
        ("det(jacobian(flow(f, 0, t)))", [1]),
    ])  # fmt: skip
    return Truth(left, parts(right, point), ranges, point, define={"f": field})


def network(rng: random.Random) -> Truth:
    """A law of every network. The parts' values are those for zero weights, which are among the claim's."""
    coords, role = X[: rng.choice((2, 2, 3))], rng.choice(("field", "field", "map"))
    n, state = len(coords), names(coords)
    layers = [n, *[rng.choice((4, 8, 16))] * rng.choice((1, 2)), n]
    activation = rng.choice(("tanh", "sigmoid", "softplus", "silu", "gelu", "sin"))
    keys = {"role": role, "coords": [v.name for v in coords], "layers": layers, "activation": activation}
    declared = f"\n[networks.net]\n{table(keys)}"
    ranges = {**{v.name: "real" for v in coords}, **({"t": "[0, 1]"} if role == "field" else {})}
    point = inner_point(rng, ranges)
    ball = f"stereographic_sphere({state})"
    block = f"map({state}, {state} + net/8)"
    h = smooth(rng, coords, polynomial=True)
    here, slopes = evaluated(list(coords), point), [h.diff(v) for v in coords]
    ricci = Part(f"{n - 1}*pullback({block}, {ball})", (n - 1) * 4 * np.eye(n) / (1 + here @ here) ** 2)
    chain = Part(f"compose(map({state}, {text(slopes)}), {block}) @ jacobian({block})", evaluated(slopes, point))
    laws = {
        "field": [
            ("compose(flow(net, t, 0), flow(net, 0, t))", [Part(state, here)], (n,)),
            ("jacobian(compose(flow(net, t, 0), flow(net, 0, t)))", parts([sympy.eye(n)], point), (n, n)),
            ("compose(flow(net, t, 1), flow(net, 0, t))", [Part("flow(net, 0, 1)", here)], (n,)),
        ],
        "map": [
            (f"scalar(pullback({block}, {ball}))", parts([n * (n - 1)], point), ()),
            (f"ricci(pullback({block}, {ball}))", [ricci], (n, n)),
            (f"jacobian(compose(map({state}, [{text(h)}]), {block}))[0]", [chain], (n,)),
        ],
    }
    left, right, shape = rng.choice(laws[role])
    return Truth(left, right, ranges, point, shape, declared=declared)
