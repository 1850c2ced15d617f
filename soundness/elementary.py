"""Textbook identities and inequalities with random functions put into them, and calculus done by SymPy."""

from __future__ import annotations

import random
from math import comb
from typing import Any

import numpy as np
import sympy
from sympy import Abs, asin, asinh, atan, cos, cosh, exp, log, pi, sin, sinh, sqrt, tanh

from .claims import Part, Truth, X, evaluated, inner_point, parts, small, smooth, text


def _domain(
    rng: random.Random, variables: Any, choices: tuple[str, ...] = ("real", "real", "positive", "(0, 1)", "[1, 3]")
) -> tuple[dict[str, str], dict]:
    ranges = {v.name: rng.choice(choices) for v in variables}
    return ranges, inner_point(rng, ranges)


def identity(rng: random.Random) -> Truth:
    """The left side is written from a pattern, so that SymPy cannot simplify it."""
    variables = X[: rng.choice((1, 2, 3))]
    u, v = smooth(rng, variables), smooth(rng, variables) + small(rng)
    p, q, k = abs(small(rng)) + u**2, exp(v), rng.choice((2, 3, 4, 5))
    pattern, right = rng.choice([
        ("sin({u} + {v})", [sin(u) * cos(v), cos(u) * sin(v)]),
        ("cos({u} - {v})", [cos(u) * cos(v), sin(u) * sin(v)]),
        ("cosh({u} + {v})", [cosh(u) * cosh(v), sinh(u) * sinh(v)]),
        ("tanh({u} + {v})", [tanh(u) / (1 + tanh(u) * tanh(v)), tanh(v) / (1 + tanh(u) * tanh(v))]),
        ("cos({k}*{u})", [term.xreplace({X[3]: cos(u)}) for term in sympy.Add.make_args(sympy.chebyshevt(k, X[3]))]),
        ("({u} + {v})^{k}", [sympy.binomial(k, j) * u**j * v ** (k - j) for j in range(k + 1)]),
        ("log({p}^{k}/{q})", [k * log(p), -v]),
        ("sqrt({u}^2*{p})", [Abs(u) * sqrt(p)]),
        ("abs({u}*{v})", [Abs(u) * Abs(v)]),
        ("sqrt({u}^2 - 2*{u}*{v} + {v}^2) + {v}", [Abs(u - v), v]),
        ("{p}^({v} + {k})", [p**k * exp(v * log(p))]),
        ("atan({p})", [pi / 2, -atan(1 / p)]),
        ("asin({u}/sqrt(1 + {u}^2))", [atan(u)]),
        ("acos(tanh({u}))", [pi / 2, -asin(tanh(u))]),
        ("log({u} + sqrt({u}^2 + 1))", [asinh(u)]),
        ("softplus({u}) - softplus(-{u})", [u]),
        ("2*sigmoid(2*{u})", [1, tanh(u)]),
        ("1/({p}*({p} + {q}))", [1 / (p * q), -1 / (q * (p + q))]),
    ])  # fmt: skip
    ranges, point = _domain(
        rng, sorted(u.free_symbols | (v.free_symbols if "{v}" in pattern or "{q}" in pattern else set()), key=str)
    )
    left = pattern.format(k=k, **{name: f"({text(value)})" for name, value in zip("uvpq", (u, v, p, q), strict=True)})
    return Truth(left, parts(right, point), ranges, point)


def calculus(rng: random.Random) -> Truth:
    x, y = X[:2]
    ranges, point = _domain(rng, [x, y])
    h = sympy.Symbol("h", real=True)
    f = smooth(rng, [x]) * smooth(rng, [x, y]) + smooth(rng, [y])
    primitive = rng.choice(
        [
            h ** rng.randint(0, 3) * rng.choice([exp(small(rng) * h), sin(small(rng) * h), h]),
            atan(small(rng) * h),
            log(1 + h**2),
            sqrt(1 + h**2),
            sin(h) ** 2,
        ]
    )
    left, right = rng.choice([
        (f"diff({text(f)}, x)", f.diff(x)),
        (f"diff({text(f)}, x, y)", f.diff(x, y)),
        (f"limit(({text(f.subs(x, x + h))} - ({text(f)}))/h, h, 0)", f.diff(x)),
        (f"integrate({text(primitive.diff(h))}, h, y, x)", primitive.subs(h, x) - primitive.subs(h, y)),
    ])  # fmt: skip
    return Truth(left, parts(sympy.Add.make_args(right), point), ranges, point)


def functions(rng: random.Random) -> Truth:
    """The chain and product rules for unspecified functions. The parts' values are those for one choice of them."""
    x, y = X[:2]
    ranges, point = _domain(rng, [x, y])
    u, v, k = exp(x / 2 + y / 3) + sin(x * y), 2 + sin(x + 2 * y), rng.randint(2, 5)
    c, inner = small(rng), smooth(rng, [x], polynomial=True)

    def d(name: str, count: int) -> str:
        return f"diff({name}, x, {count})" if count else name

    leibniz = [
        (f"{comb(k, j)}*{d('u', j)}*{d('v', k - j)}", comb(k, j) * u.diff(x, j) * v.diff(x, k - j))
        for j in range(k + 1)
    ]
    place = {x: inner, y: y + c * x}
    chain = [
        (f"({text(rate)})*at(diff(u, {s}), x={text(place[x])}, y={text(place[y])})", rate * u.diff(s).xreplace(place))
        for s, rate in ((x, inner.diff(x)), (y, c))
    ]
    logarithm = [("diff(v, y, x)/v", v.diff(x, y) / v), ("-diff(v, x)*diff(v, y)/v^2", -v.diff(x) * v.diff(y) / v**2)]
    conformal = [(f"-2*exp(-2*u)*diff(u, {s}, 2)", -2 * exp(-2 * u) * u.diff(s, 2)) for s in (x, y)]
    left, right = rng.choice([
        (f"diff(u*v, x, {k})", leibniz),
        ("diff(log(v), x, y)", logarithm),
        (f"diff(u({text(place[x])}, {text(place[y])}), x)", chain),
        ("scalar(metric([x, y], exp(2*u)*(dx^2 + dy^2)))", conformal),
        ("scalar(metric([x, y], dx^2 + v^2*dy^2))", [("-2*diff(v, x, 2)/v", -2 * v.diff(x, 2) / v)]),
    ])  # fmt: skip
    declared = 'u = { of = ["x", "y"] }\nv = { of = ["x", "y"], range = "positive" }\n'
    return Truth(
        left, [Part(written, evaluated(value, point)) for written, value in right], ranges, point, declared=declared
    )


def matrices(rng: random.Random) -> Truth:
    n, (ranges, point) = rng.choice((2, 3)), _domain(rng, X[:1])
    x = float(point["x"])
    a, b = np.array([[[rng.randint(-9, 9) / 5 for _ in range(n)] for _ in range(n)] for _ in "ab"])
    m = a + x * b
    left, right = rng.choice([
        ("(A + x*B) @ (A + x*B)", [("A @ A", a @ a), ("x*A @ B", x * a @ b), ("x*B @ A", x * b @ a), ("x^2*B @ B", x**2 * b @ b)]),
        ("transpose(x*A @ B)", [("x*transpose(B) @ transpose(A)", x * b.T @ a.T)]),
        ("det(x*A @ B)", [(f"x^{n}*det(A)*det(B)", x**n * np.linalg.det(a @ b))]),
        (f"trace(kron(A + x*eye({n}), B))", [("trace(A)*trace(B)", a.trace() * b.trace()), (f"{n}*x*trace(B)", n * x * b.trace())]),
        ("diff((A + x*B) @ A @ (A + x*B), x)", [("B @ A @ (A + x*B)", b @ a @ m), ("(A + x*B) @ A @ B", m @ a @ b)]),
    ])  # fmt: skip
    declared = "".join(f'{name} = {{ shape = [{n}, {n}], range = "[-2, 2]" }}\n' for name in "AB")
    return Truth(left, [Part(*pair) for pair in right], ranges, point, np.shape(right[0][1]), declared=declared)


def inequality(rng: random.Random) -> Truth:
    """Each is an equality at the point, and only just holds near it."""
    variables = X[: rng.choice((1, 2, 2, 3))]
    ranges, point = _domain(rng, variables, ("real", "real", "positive", "(0, 1)"))
    offsets = [v - point[v.name] for v in variables]
    forms = [own + sum(rng.randint(-2, 2) * other for other in offsets[:k]) for k, own in enumerate(offsets)]
    u, c = small(rng) * forms[-1] + forms[0] / 7, abs(small(rng))
    left, right = rng.choice([
        (sympy.expand(sum(abs(small(rng)) * form**2 for form in forms)) + c, [c]),
        (sympy.expand((u + small(rng) * forms[0] ** 2) ** 2) + c, [c]),
        (exp(u), [1, u]),
        (cosh(u), [1, u**2 / 2]),
        (cos(u), [1, -(u**2) / 2]),
        (c + u**2 + c**2 / (c + u**2), [2 * c]),
        (1 + u**2 - log(1 + u**2), [1]),
        (sum(map(Abs, forms)) + c, [Abs(sum(forms)), c]),
        (sqrt(1 + u**2) + forms[0] ** 2, [1]),
    ])  # fmt: skip
    return Truth(text(left), parts(right, point), ranges, point, relation=">=")
