"""Pairs of a true and a false claim that differ just where a rule has a hypothesis. Nothing here uses Egregium."""

from __future__ import annotations

import json
import math
import random
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

import numpy as np

from .claims import table

Files = tuple[str, str]
"""The claim file of the true claim, and that of the false one."""


def _files(true: str, false: str, symbols: Mapping[str, str], assume: Sequence[str] = (), more: str = "") -> Files:
    first, second = (
        f"[symbols]\n{table(symbols)}{more}\n[[claim]]\n{table({'id': 'claim', 'check': check, 'assume': assume})}"
        for check in (true, false)
    )
    return first, second


def _inside(rng: random.Random) -> Fraction:
    return Fraction(rng.randint(1000, 8000), 10_000)


def jumps(rng: random.Random) -> Files:
    """A slope that is constant but for a short stretch, where it is higher."""
    low, height = _inside(rng), rng.randint(1, 5)
    high = low + Fraction(1, 10 ** rng.randint(1, 6))
    ramp = rng.choice(
        [
            f"min(max(w, {low}), {high})",
            f"(abs(w - {low}) - abs(w - {high}))/2",
            f"max(w - {low}, 0) - max(w - {high}, 0)",
        ]
    )
    slope = f"diff({height}*({ramp}), w) + {rng.choice(['w', 'w^2', 'sin(w)', '0'])}/4"
    return _files(f"{slope} <= {height} + 1/2", f"{slope} <= {height} - 1/2", {"w": "[0, 1]"})


def flat_kinks(rng: random.Random) -> Files:
    """A function that is constant on an open set, where the argument of its outer kink is zero."""
    a, k = _inside(rng), rng.randint(1, 4)
    u, v = rng.choice([f"{k}*x - {a}", f"x^3 + {a}"]), f"y + {a}"
    relu, pooled = f"max({u}, 0)", f"max(max(x - {a}, 0), max({v}, 0))"
    true, false = rng.choice([
        (f"diff({pooled}, x) <= 1 - diff({pooled}, y)", f"diff({pooled}, x) == 1 - diff({pooled}, y)"),
        (f"diff(max(0, {relu}), x) == diff({relu}, x)", f"diff(abs({relu}), x)^2 == diff({u}, x)^2"),
        (f"diff({relu}^(3/2), x) == 3/2*sqrt({relu})*diff({u}, x)", f"diff(sqrt({relu}), x) > 0"),
        (f"diff(abs(y*({u})), x)^2 == (y*diff({u}, x))^2", f"diff(abs(y*({k}*x - {a})), x)^2 > 0"),
    ])  # fmt: skip
    return _files(true, false, {"x": "real", "y": "real"})


def thin_domains(rng: random.Random) -> Files:
    """The assumption leaves x free where k is at the removable pole of a formula, and only there."""
    c = rng.choice([0, 0, 1, Fraction(1, 3)])
    rate = f"(k - {c})"
    growing = rng.choice(
        [f"integrate(exp({rate}*t), t, 0, x)", f"({rate}^p*x + x)", f"integrate(cosh({rate}*t), t, 0, x)"]
    )
    return _files(
        f"{rate}*{growing} >= 0",
        rng.choice([f"{growing} >= 0", f"{growing} == abs({growing})"]),
        {"k": f"[{c}, oo)", "p": "positive", "x": "real"},
        [rng.choice([f"{rate}*x >= 0", f"{rate}^2*x >= 0"])],
    )


def abelian_members(rng: random.Random) -> Files:
    """Solitons that expand, but for the flat one at a single value of the parameter."""
    size = f"(a - {rng.choice([0, 1, Fraction(-2, 3)])})"
    algebra, n = rng.choice([(f"[X, Y], [X, Y, {size}*Y]", 2), (f"[X, Y, Z], [X, Y, {size}*Z]", 3)])
    value = rng.choice(
        ["soliton_constant(lie_algebra({}), eye({}))", "1 - ricci_flow(lie_algebra({}), eye({}), p)[0, 0]"]
    )
    left = value.format(algebra, n)
    return _files(f"{left} <= 0", f"{left} < 0", {"a": "real", "p": "positive"})


def rows(rng: random.Random) -> Files:
    n, k = rng.choice((2, 3)), rng.randint(2, 5)
    true, false = rng.choice([
        (f"trace(u @ transpose({k}*v)) == {k}*transpose(v) @ u", f"u @ ({k}*transpose(v)) == {k}*v @ transpose(u)"),
        ("(u @ transpose(v)) @ u == (transpose(v) @ u)*u", "(u @ transpose(v)) @ u == (transpose(u) @ u)*v"),
        ("u @ (transpose(v) @ A) == outer(u, v) @ A", "u @ (transpose(v) @ A) == A @ outer(u, v)"),
    ])  # fmt: skip
    declared = f"u = {{ shape = [{n}] }}\nv = {{ shape = [{n}] }}\nA = {{ shape = [{n}, {n}] }}\n"
    return _files(true, false, {}, more=declared)


def assumed_functions(rng: random.Random) -> Files:
    """The claim needs the assumption away from the point x."""
    h = _inside(rng) * 2
    assume, true, false = rng.choice([
        ("f' > 0", f"f(x + {h}) > f(x)", f"f(x + {h}) > f(x) + 1/10"),
        ("f > 0", f"f(x + {h}) + f(-x) > 0", f"f(x + {h}) > f(-x)"),
        ("f'' >= 0", f"f(x + {h}) + f(x - {h}) >= 2*f(x)", f"f(x + {h}) >= f(x)"),
        ("f < 1", f"integrate(f, x, 0, {h}) < {h}", f"integrate(f, x, 0, {h}) < {h}/2"),
    ])  # fmt: skip
    return _files(true, false, {"x": "real"}, [assume], 'f = { of = ["x"] }\n')


def charts(rng: random.Random) -> Files:
    """The true claim fails outside the metric's chart."""
    scale = rng.randint(1, 3)
    name, true, false = rng.choice([("klein_ball", ">= 1", ">= 2"), ("poincare_ball", ">= 16", "> 16")])
    left = f"det(pullback(map([x, y], [x/{scale}, {scale}*y]), {name}([x, y])))"
    return _files(f"{left} {true}", f"{left} {false}", {"x": "real", "y": "real"})


def waves(rng: random.Random) -> Files:
    """Two waves of unrelated periods come as close as one likes to their tops together."""
    left = f"sin(x) + {rng.choice(['sin', 'cos'])}({rng.choice(['x^2', 'x^2/3', 'x^3', 'sqrt(2)*x', 'sqrt(5)*x'])})"
    return _files(f"{left} <= 2", f"{left} < 2 - 1e-{rng.randint(3, 5)}", {"x": "real"})


def pulses(rng: random.Random) -> Files:
    """A pulse of area 1, whose width is a number, a parameter or in a network's weights. It multiplies 2 + sin(x) ≥ 1."""
    centre, width = _inside(rng), Fraction(1, 10 ** rng.randint(3, 6))
    size, symbols = rng.choice([(f"({width})", {}), ("p", {"p": f"({width}, {3 * width})"})])
    steep, middle = float(1 / width), float(centre / width)
    weights = {"0.weight": [[0, steep]] * 2, "0.bias": [1 - middle, -1 - middle], "2.weight": [[steep / 4, -steep / 4]]}
    network = _network("field", [2, 2, 1], "tanh", weights) + 'time = "t"\n'
    pulse = rng.choice(
        [f"exp(-((t - {centre})/{size})^2)/(sqrt(pi)*{size})", f"max(0, {size} - abs(t - {centre}))/{size}^2", "net[0]"]
    )
    left = f"flow(field([x], [{pulse}*(2 + sin(x))], time=t), 0, 1)[0]"
    return _files(f"{left} > x + 0.9", f"{left} < x + 0.5", {"x": "[-1, 1]", **symbols}, more=network)


def crossed_kinks(rng: random.Random) -> Files:
    """The second derivative of the integral is all in the kink, and is 2/g′ ≥ 2 at the crossing."""
    g = rng.choice(["sin(t)", "tanh(t)", "sin(sin(t))"])
    total = rng.choice([f"integrate(abs({g} - w), t, 0, 1)", f"log(prodint([[abs({g} - w)]], t, 0, 1)[0, 0])"])
    return _files(f"diff({total}, w, 2) > 1", f"diff({total}, w, 2) < 1", {"w": "(0.1, 0.7)"})


def kinked_integrals(rng: random.Random) -> Files:
    """Both sides need the same hard integral, and they agree wherever it is easy."""
    u = f"{rng.choice(['sin(t)', 'sin(sin(t))', 'tanh(t)'])} - x/{rng.randint(1, 3)}"
    plus, size = (f"integrate({part}, t, 0, 1)" for part in (f"max({u}, 0)", f"abs({u})"))
    return _files(f"{plus}*{size} >= {plus}^2", f"{plus}*{size} == {plus}^2", {"x": "real"})


def large_weights(rng: random.Random) -> Files:
    network = _network("map", [1, rng.choice((2, 4, 8)), 1], rng.choice(["tanh", "sigmoid", "sin"]))
    value = rng.choice(["net[0]", "at(net[0], x=0)", "diff(net[0], x)"])
    return _files(
        f"abs(tanh({value})) <= 1.5", f"abs({value}) <= {10 ** rng.randint(1, 4)}", {"x": "real"}, more=network
    )


def rounded_weights(rng: random.Random) -> Files:
    """A rotation that was stored in float32."""
    angle = rng.uniform(0.1, 3)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]], dtype=np.float32)
    network = _network("map", [2, 2], "identity", {"0.weight": turn.tolist()}, "xy")
    return _files("pullback(net) == eye(2)", "pullback(net) == 1.0001*eye(2)", {"x": "real", "y": "real"}, more=network)


def _network(role: str, layers: list[int], activation: str, weights: dict | None = None, coords: str = "x") -> str:
    keys = table({"role": role, "coords": [*coords], "layers": layers, "activation": activation})
    inline = ", ".join(f'"{key}" = {json.dumps(value)}' for key, value in (weights or {}).items())
    return f"\n[networks.net]\n{keys}" + (f"weights = {{ {inline} }}\n" if weights else "")


TRAPS: dict[str, Callable[[random.Random], Files]] = {
    trap.__name__.replace("_", " "): trap
    for trap in (
        *(jumps, flat_kinks, thin_domains, abelian_members, rows, assumed_functions, charts, waves),
        *(pulses, crossed_kinks, kinked_integrals, large_weights, rounded_weights),
    )
}
