"""Geometries whose curvature is in the textbooks, in random coordinates. Tensors are carried over by the chain rule."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy import Rational, diag, exp, eye, zeros

from .claims import Part, Truth, X, composed, evaluated, inner_point, names, parts, shears, smooth, text

a = sympy.Symbol("a", positive=True)


@dataclass(frozen=True)
class Known:
    g: Any
    ricci: Any
    scalar: Any
    constant: Any = None
    """The sectional curvature, if it is the same everywhere."""
    kretschmann: Any = None
    killing: Sequence[Any] | None = None
    conformally_flat: bool = False


def _space_form(g: Any, k: Any, killing: Sequence[Any]) -> Known:
    n = g.rows
    return Known(g, (n - 1) * k * g, n * (n - 1) * k, k, 2 * n * (n - 1) * k**2, killing, True)


def _flat(rng: random.Random, n: int) -> Known:
    return _space_form(diag(rng.choice((1, -1)), *[1] * (n - 1)), sympy.Integer(0), [1] + [0] * (n - 1))


def _sphere(rng: random.Random, n: int) -> Known:
    return _space_form(4 * a**2 * eye(n) / (1 + sum(v**2 for v in X[:n])) ** 2, 1 / a**2, [-X[1], X[0], 0, 0][:n])


def _horospheres(rng: random.Random, n: int) -> Known:
    """Hyperbolic space, or de Sitter's."""
    side = rng.choice((1, -1))
    return _space_form(a**2 * diag(side, *[exp(2 * X[0])] * (n - 1)), -side / a**2, [1, *(-v for v in X[1:n])])


def _surface(g: Any, gauss: Any, n: int) -> Known:
    """Times a flat factor."""
    return Known(diag(g, eye(n - 2)), diag(gauss * g, zeros(n - 2)), 2 * gauss, kretschmann=4 * gauss**2)


def _conformal(rng: random.Random, n: int) -> Known:
    u = smooth(rng, X[:2]) + smooth(rng, X[:2])
    return _surface(exp(2 * u) * eye(2), -exp(-2 * u) * (u.diff(X[0], 2) + u.diff(X[1], 2)), n)


def _revolution(rng: random.Random, n: int) -> Known:
    radius = a + smooth(rng, X[:1]) ** 2
    return _surface(diag(1, radius**2), -radius.diff(X[0], 2) / radius, n)


def _cigar(rng: random.Random, n: int) -> Known:
    size = 1 + X[0] ** 2 + X[1] ** 2
    return _surface(eye(2) / size, 2 / size, n)


def _nil(rng: random.Random, n: int) -> Known:
    frame = sympy.Matrix([[1, 0, 0], [0, 1, 0], [0, -X[0], 1]])
    ricci = frame.T * diag(-a / 2, -a / 2, a**2 / 2) * frame
    return Known(frame.T * diag(1, 1, a) * frame, ricci, -a / 2, killing=[1, 0, X[1]])


def _sol(rng: random.Random, n: int) -> Known:
    return Known(diag(exp(2 * X[2]), exp(-2 * X[2]), a), diag(0, 0, -2), -2 / a, killing=[-X[0], X[1], 1])


def _schwarzschild(rng: random.Random, n: int) -> Known:
    r = 2 * a + exp(X[1])
    g = diag(-exp(X[1]) / r, r * exp(X[1]), 4 * r**2 * eye(2) / (1 + X[2] ** 2 + X[3] ** 2) ** 2)
    return Known(g, zeros(4), sympy.Integer(0), kretschmann=48 * a**2 / r**6, killing=[0, 0, -X[3], X[2]])


def _universe(rng: random.Random, n: int) -> Known:
    s = a + smooth(rng, X[:1]) ** 2
    rate, pull = s.diff(X[0]), s.diff(X[0], 2)
    ricci = diag(-3 * pull / s, (s * pull + 2 * rate**2) * eye(3))
    return Known(
        diag(-1, s**2 * eye(3)),
        ricci,
        6 * pull / s + 6 * rate**2 / s**2,
        killing=[0, -X[2], X[1], 0],
        conformally_flat=True,
    )


_ANY = [_flat, _sphere, _horospheres, _conformal, _revolution, _cigar]
_KNOWN: dict[int, list[Callable[[random.Random, int], Known]]] = {
    2: _ANY,
    3: [*_ANY, _nil, _sol],
    4: [*_ANY, _schwarzschild, _universe],
}


def geometry(rng: random.Random, n: int) -> Truth:
    known, coords = rng.choice(_KNOWN[n])(rng, n), X[:n]
    chart, _ = shears(rng, coords, rng.choice((1, 2)))
    jacobian = chart.jacobian(coords)
    ranges = {
        **{v.name: "real" for v in coords},
        **({"a": rng.choice(("positive", "[1, 3]"))} if known.g.has(a) else {}),
    }
    point = inner_point(rng, ranges)

    def moved(value: Any) -> Any:
        value = composed(sympy.sympify(value), coords, chart)
        return jacobian.T * value * jacobian if value.is_Matrix and value.is_square else value

    g, scalar = moved(known.g), moved(known.scalar)
    define = {"g": rng.choice([
        f"metric({names(coords)}, {text(g)})",
        f"pullback(map({names(coords)}, {text(list(chart))}), metric({names(coords)}, {text(known.g)}))",
    ])}  # fmt: skip

    def riemann() -> list[Part]:
        k, here = known.constant, evaluated(g * known.constant, point)
        return [
            Part(
                f"({text(side * k)})*einsum('{slots}->lijk', eye({n}), g)",
                side * np.einsum(f"{slots}->lijk", np.eye(n), here),
            )
            for side, slots in ((1, "li,jk"), (-1, "lj,ik"))
        ]

    def christoffel() -> list[Part]:
        second = sympy.Array([sympy.hessian(component, coords).tolist() for component in chart])
        value = np.einsum("km,mij->kij", np.linalg.inv(evaluated(jacobian, point)), evaluated(second, point))
        return [Part(f"einsum('km,mij->kij', inv({text(jacobian)}), {text(second)})", value)]

    claims: dict[str, tuple[int, Callable[[], list[Part]]]] = {
        "scalar(g)": (0, lambda: parts(sympy.Add.make_args(scalar), point)),
        "ricci(g)": (2, lambda: parts([moved(known.ricci)], point)),
        "einstein(g)": (2, lambda: parts([moved(known.ricci), -Rational(1, 2) * scalar * g], point)),
    }
    if known.constant is not None:
        claims["riemann(g)"] = (4, riemann)
    if known.constant is not None and known.g[0, 0].is_positive:  # otherwise a plane may be null
        claims[f"sectional(g, {[1] + [0] * (n - 1)}, {[0] * (n - 1) + [1]})"] = (
            0,
            lambda: parts([known.constant], point),
        )
    if known.constant == 0:
        claims["christoffel(g)"] = (3, christoffel)
    if known.kretschmann is not None:
        claims["kretschmann(g)"] = (0, lambda: parts([moved(known.kretschmann)], point))
    if known.conformally_flat and n == 4:
        claims["weyl(g)"] = (4, list)
    if known.killing:
        pushed = f"inv({text(jacobian)}) @ {text(list(composed(sympy.Matrix(known.killing), coords, chart)))}"
        claims[f"lie(field({names(coords)}, {pushed}), g)"] = (2, list)
    left, (rank, right) = rng.choice(list(claims.items()))
    return Truth(left, right(), ranges, point, (n,) * rank, define=define)
