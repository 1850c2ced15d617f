"""Named metrics, each with its origin and its known scalar curvature.

>>> sphere(3).scalar
6
>>> schwarzschild().kretschmann
48*M**2/r**6
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy
from sympy import Matrix, cos, diag, exp, eye, prod, sin

from .interop.sympy_internals import Expr
from .metric import Metric

Formula = Callable[..., Expr]  # of the list of coordinates, and then the parameters


@dataclass(frozen=True)
class Entry:
    """Call it with a dimension or with your own coordinates, and with any of its parameters, to get the `Metric`."""

    matrix: Formula
    scalar: Formula
    letters: tuple[str, ...]
    any_dimension: bool
    source: str
    chart: Formula | None = None
    """Of the coordinates. It is positive on the space, if the formula also has values outside it."""

    @property
    def name(self) -> str:
        return self.matrix.__name__.lstrip("_")

    @property
    def description(self) -> str:
        return str(self.matrix.__doc__)

    @property
    def parameters(self) -> dict[str, Expr]:
        """With their defaults. None stands for a symbol of that name, or for a function of time."""
        return {name: p.default for name, p in list(inspect.signature(self.matrix).parameters.items())[1:]}

    def __call__(self, coords: int | Sequence[Expr] | None = None, **given: Expr) -> Metric:
        if coords is None or isinstance(coords, int):
            size = len(self.letters) if coords is None else coords
            names = self.letters if size == len(self.letters) else [f"{self.letters[0]}{k + 1}" for k in range(size)]
            coords = [sympy.Symbol(name) for name in names]
        if len(coords) != len(self.letters) and not self.any_dimension:
            raise ValueError(f"{self.name} has {len(self.letters)} coordinates: {', '.join(self.letters)}")
        unset = (name for name, default in self.parameters.items() if default is None)
        free = {name: sympy.Function("a")(coords[0]) if name == "scale" else sympy.Symbol(name) for name in unset}
        values = {name: sympy.sympify(value, strict=True) for name, value in (self.parameters | free | given).items()}
        return Metric(coords, self.matrix(list(coords), **values))


ENTRIES: dict[str, Entry] = {}


def _entry(
    letters: str, scalar: Formula, source: str, any_dimension: bool = False, chart: Formula | None = None
) -> Callable[[Formula], Entry]:
    def register(matrix: Formula) -> Entry:
        entry = Entry(matrix, scalar, tuple(letters.split()), any_dimension, source, chart)
        return ENTRIES.setdefault(entry.name, entry)

    return register


def _constant(sign: int) -> Formula:
    return lambda x, radius: sign * len(x) * (len(x) - 1) / radius**2


def _square(x: Sequence[Expr]) -> Expr:
    return sum(c**2 for c in x)


def _outer(*form: Expr) -> Expr:
    return Matrix(form) * Matrix(form).T


@_entry("theta phi", _constant(1), "Classical", any_dimension=True)
def sphere(x: list[Expr], radius: Expr = 1) -> Expr:
    """The round sphere in polar angles; the last is the longitude"""
    return diag(*[radius**2 * prod(sin(angle) ** 2 for angle in x[:k]) for k in range(len(x))])


@_entry("x y", _constant(1), "Riemann", any_dimension=True)
def stereographic_sphere(x: list[Expr], radius: Expr = 1) -> Expr:
    """The round sphere, 4 radius² dx²/(1 + ‖x‖²)²"""
    return eye(len(x)) * 4 * radius**2 / (1 + _square(x)) ** 2


@_entry("x y", _constant(-1), "Beltrami", any_dimension=True, chart=lambda x: 1 - _square(x))
def poincare_ball(x: list[Expr], radius: Expr = 1) -> Expr:
    """Hyperbolic space on ‖x‖ < 1, 4 radius² dx²/(1 − ‖x‖²)²"""
    return eye(len(x)) * 4 * radius**2 / (1 - _square(x)) ** 2


@_entry("x y", _constant(-1), "Beltrami", any_dimension=True, chart=lambda x: x[-1])
def half_space(x: list[Expr], radius: Expr = 1) -> Expr:
    """Hyperbolic space where the last coordinate h is positive, radius² dx²/h²"""
    return eye(len(x)) * radius**2 / x[-1] ** 2


@_entry("x y", _constant(-1), "Beltrami", any_dimension=True, chart=lambda x: 1 - _square(x))
def klein_ball(x: list[Expr], radius: Expr = 1) -> Expr:
    """Hyperbolic space on ‖x‖ < 1, with straight geodesics"""
    return radius**2 * (eye(len(x)) / (1 - _square(x)) + _outer(*x) / (1 - _square(x)) ** 2)


@_entry("x y", _constant(-1), "Killing", any_dimension=True)
def hyperboloid(x: list[Expr], radius: Expr = 1) -> Expr:
    """Hyperbolic space as the graph of √(1 + ‖x‖²) in Minkowski space"""
    return radius**2 * (eye(len(x)) - _outer(*x) / (1 + _square(x)))


@_entry("mu sigma", lambda x: -1, "Rao", chart=lambda x: x[1])
def gaussian_fisher(x: list[Expr]) -> Expr:
    """The Fisher metric of normal distributions with σ > 0, (dμ² + 2 dσ²)/σ²"""
    return diag(1, 2) / x[1] ** 2


@_entry("x y", lambda x: 4 / (1 + _square(x)), "Hamilton")
def cigar(x: list[Expr]) -> Expr:
    """The steady soliton (dx² + dy²)/(1 + x² + y²)"""
    return eye(2) / (1 + _square(x))


@_entry("x y z", lambda x, A, B, C: -C / (2 * A * B), "One of Thurston's eight geometries")
def nil(x: list[Expr], A: Expr = 1, B: Expr = 1, C: Expr = 1) -> Expr:
    """The Heisenberg group, A dx² + B dy² + C (dz − x dy)²"""
    return diag(A, B, 0) + C * _outer(0, -x[0], 1)


@_entry("x y z", lambda x, C: -2 / C, "One of Thurston's eight geometries")
def sol(x: list[Expr], C: Expr = 1) -> Expr:
    """exp(2z) dx² + exp(−2z) dy² + C dz²"""
    return diag(exp(2 * x[2]), exp(-2 * x[2]), C)


@_entry("theta phi psi", lambda x, A, B: 8 / B - 2 * A / B**2, "Berger")
def berger(x: list[Expr], A: Expr = None, B: Expr = 1) -> Expr:
    """S³ in Euler angles, with its Hopf fibres scaled by A and its base by B; A = B = 1 is the unit sphere"""
    return (B * diag(1, sin(x[0]) ** 2, 0) + A * _outer(0, cos(x[0]), 1)) / 4


@_entry("t r theta phi", lambda x, M: 0, "Schwarzschild")
def schwarzschild(x: list[Expr], M: Expr = None) -> Expr:
    """The static black hole of mass M, with signature −+++"""
    _, r, theta, _ = x
    return diag(2 * M / r - 1, 1 / (1 - 2 * M / r), r**2, r**2 * sin(theta) ** 2)


@_entry("t r theta phi", lambda x, M, a: 0, "Kerr, in the coordinates of Boyer and Lindquist")
def kerr(x: list[Expr], M: Expr = None, a: Expr = None) -> Expr:
    """The black hole of mass M and angular momentum aM, with signature −+++"""
    _, r, theta, _ = x
    sigma, delta, s = r**2 + a**2 * cos(theta) ** 2, r**2 - 2 * M * r + a**2, sin(theta) ** 2
    return (
        diag(0, sigma / delta, sigma, 0) + (s * _outer(-a, 0, 0, r**2 + a**2) - delta * _outer(1, 0, 0, -a * s)) / sigma
    )


@_entry(
    "t r theta phi",
    lambda x, scale, k: 6 * (scale.diff(x[0], 2) / scale + (scale.diff(x[0]) ** 2 + k) / scale**2),
    "Friedmann, Lemaître, Robertson and Walker",
)
def flrw(x: list[Expr], scale: Expr = None, k: Expr = 0) -> Expr:
    """The homogeneous, isotropic universe with a scale factor of t and spatial curvature k"""
    _, r, theta, _ = x
    return diag(-1, scale**2 / (1 - k * r**2), scale**2 * r**2, scale**2 * r**2 * sin(theta) ** 2)
