"""The maps of the named spaces by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from mpmath import mp
from sympy import Array, Expr, Function, Rational, acosh, asinh, atan, pi, sqrt

from ..arrays.textbook import by_numbers, disturbed, dot, expm, inv, trace, transpose
from ..spectra.textbook import logm, sqrtm
from ..textbook.numerics import Known, NoValue, Number, blurred, real


class hypergeometric(Function):
    """The hypergeometric function of z with the lower parameter c and any upper ones. Unlike sin(r)/r, it exists at 0."""

    def value(self, known: Known, z: Number, c: Number, *upper: Number) -> Number:
        known.watch(self, *(("root", 1 - real(z)) if upper else ("wave", mp.sqrt(abs(real(z))))))
        if upper and real(z) >= 1:
            raise NoValue(None)
        found = mp.hyper([*map(real, upper)], [real(c)], real(z))
        return blurred(found, mp.ldexp(1 + abs(found), 10 - mp.prec))

    def fdiff(self, i: int) -> Expr:
        z, c, *upper = self.args
        return hypergeometric(z, c + 1, *[a + 1 for a in upper]) * (upper[0] * upper[1] if upper else 1) / c


def cosh_root(u: Expr) -> Expr:
    """cosh(r) for u = r^2, and so cos(r) for u = -r^2."""
    return hypergeometric(u / 4, Rational(1, 2))


def sinh_ratio(u: Expr) -> Expr:
    """sinh(r)/r for u = r^2, and so sin(r)/r for u = -r^2."""
    return hypergeometric(u / 4, Rational(3, 2))


def angle_ratio(cosine: Expr) -> Expr:
    """r/sin(r) from cos(r), and r/sinh(r) from cosh(r)."""
    return hypergeometric((1 - cosine) / 2, Rational(3, 2), 1, 1)


def sphere_exp_map(x: Array, v: Array) -> Array:
    return x * cosh_root(-dot(v, v)) + v * sinh_ratio(-dot(v, v))


def sphere_log_map(x: Array, y: Array) -> Array:
    return (y - x * dot(x, y)) * angle_ratio(dot(x, y))


def sphere_distance(x: Array, y: Array) -> Expr:
    """From the chords to y and to -y, since rounding can take x.y out of the domain of acos."""
    near, far = sqrt(dot(x - y, x - y)), sqrt(dot(x + y, x + y))
    return pi / 2 + 2 * atan((near - far) / (near + far))


def sphere_transport(x: Array, y: Array, v: Array) -> Array:
    """The reflection in the plane normal to x + y."""
    return v - (x + y) * (2 * dot(x + y, v) / dot(x + y, x + y))


def sphere_inner(x: Array, u: Array, v: Array) -> Expr:
    return dot(u, v)


def minkowski(u: Array, v: Array) -> Expr:
    return dot(u, v) - 2 * u[0] * v[0]


def lorentz_exp_map(x: Array, v: Array) -> Array:
    return x * cosh_root(minkowski(v, v)) + v * sinh_ratio(minkowski(v, v))


def lorentz_log_map(x: Array, y: Array) -> Array:
    return (y + x * minkowski(x, y)) * angle_ratio(-minkowski(x, y))


def lorentz_distance(x: Array, y: Array) -> Expr:
    return 2 * asinh(sqrt(minkowski(x - y, x - y)) / 2)


def lorentz_transport(x: Array, y: Array, v: Array) -> Array:
    """The reflection in the plane normal to x + y."""
    return v - (x + y) * (2 * minkowski(x + y, v) / minkowski(x + y, x + y))


def lorentz_inner(x: Array, u: Array, v: Array) -> Expr:
    return minkowski(u, v)


def conformal_factor(x: Array, c: Expr) -> Expr:
    return 2 / (1 - c * dot(x, x))


def mobius_add(x: Array, y: Array, c: Expr) -> Array:
    xx, xy, yy = c * dot(x, x), c * dot(x, y), c * dot(y, y)
    return (x * (1 + 2 * xy + yy) + y * (1 - xx)) / (1 + 2 * xy + xx * yy)


def poincare_exp_map(x: Array, v: Array, c: Expr) -> Array:
    half = v * conformal_factor(x, c) / 2
    return mobius_add(x, half * sinh_ratio(c * dot(half, half)) / cosh_root(c * dot(half, half)), c)


def poincare_log_map(x: Array, y: Array, c: Expr) -> Array:
    step = mobius_add(-x, y, c)
    atanh_ratio = hypergeometric(c * dot(step, step), Rational(3, 2), Rational(1, 2), 1)  # atanh(r)/r from r^2
    return step * 2 * atanh_ratio / conformal_factor(x, c)


def poincare_distance(x: Array, y: Array, c: Expr) -> Expr:
    return acosh(1 + c * dot(x - y, x - y) * conformal_factor(x, c) * conformal_factor(y, c) / 2) / sqrt(c)


def poincare_transport(x: Array, y: Array, v: Array, c: Expr) -> Array:
    """By the gyration gyr[y, -x], which is linear. It is defined on vectors that are short enough to lie in the ball."""
    shrink = 1 + c + dot(v, v)
    turned = mobius_add(-mobius_add(y, -x, c), mobius_add(y, mobius_add(-x, v / shrink, c), c), c)
    return turned * shrink * conformal_factor(x, c) / conformal_factor(y, c)


def poincare_inner(x: Array, u: Array, v: Array, c: Expr) -> Expr:
    return conformal_factor(x, c) ** 2 * dot(u, v)


def spd_exp_map(x: Array, v: Array) -> Array:
    return dot(expm(dot(v, inv(x))), x)


def spd_log_map(x: Array, y: Array) -> Array:
    return dot(logm(dot(y, inv(x))), x)


def spd_distance(x: Array, y: Array) -> Expr:
    velocity = spd_log_map(x, y)
    return sqrt(spd_inner(x, velocity, velocity))


def spd_transport(x: Array, y: Array, v: Array) -> Array:
    root = sqrtm(dot(y, inv(x)))
    return dot(root, v, transpose(root))


def spd_inner(x: Array, u: Array, v: Array) -> Expr:
    return trace(dot(inv(x), u, inv(x), v))


def so_exp_map(x: Array, v: Array) -> Array:
    return dot(expm(dot(v, transpose(x))), x)


def so_log_map(x: Array, y: Array) -> Array:
    return dot(logm(dot(y, transpose(x))), x)


def so_distance(x: Array, y: Array) -> Expr:
    """The arguments of the eigenvalues of the rotation from x to y are its angles, each twice."""

    def squared(rows: list[list[Number]]) -> list[Number]:
        m = disturbed(rows, mp.prec - 10)
        return [mp.fsum(mp.arg(value) ** 2 for value in (mp.eig(m, right=False) if m.rows > 1 else [m[0, 0]]))]

    return sqrt(by_numbers(squared, dot(transpose(x), y))[0])


def so_transport(x: Array, y: Array, v: Array) -> Array:
    half = sqrtm(dot(y, transpose(x)))
    return dot(half, v, transpose(x), half, x)


def so_inner(x: Array, u: Array, v: Array) -> Expr:
    return trace(dot(transpose(u), v))
