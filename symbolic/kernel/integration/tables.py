"""The standard integrals, and the changes of variable between standard intervals."""

from __future__ import annotations

from typing import NamedTuple

from ...core.functions import besseli, exp, gamma, log, sqrt
from ...core.terms import ONE, PI, ZERO, Term, call, symbol

Interval = tuple[Term | None, Term | None]  # None is an infinite end
LINE: Interval = (None, None)
HALF_LINE: Interval = (ZERO, None)
UNIT: Interval = (ZERO, ONE)
PERIOD: Interval = (ZERO, 2 * PI)
x, a, b, c, d = (symbol(f"#{name}") for name in "xabcd")
PARAMETERS = a, b, c, d


class Standard(NamedTuple):
    """An integral over x that converges where the terms in `positive` are.

    If it is `smooth`, it may be differentiated there in its parameters any number of times.
    """

    interval: Interval
    integrand: Term
    value: Term
    positive: tuple[Term, ...]
    smooth: bool = True
    absolute: bool = True


class Change(NamedTuple):
    """A smooth map of x from one interval onto another, whose slope has the sign of `slope`, where that is not zero."""

    source: Interval
    target: Interval
    value: Term
    slope: Term


def _raised(base: Term, exponent: Term) -> Term:
    return exp(exponent * log(base))


_BELL, _AREA = exp(b * x - a * x**2), sqrt(PI / a) * exp(b**2 / (4 * a))
_DECAY, _WAVE = _raised(x, a - 1) * exp(-b * x), call("cos", c * x + d)
_AT_PEAK, _TURNED = b * c / (2 * a) + d, a * call("atan", c / b) + d
_ERF = exp(a * x**2) * call("erf", b * x)
_SIGN = call("step", a) - call("step", -a)  # the term `sign` has no value at 0

STANDARD = {
    "gaussian": Standard(LINE, _BELL, _AREA, (a,)),
    "gaussian wave": Standard(LINE, _BELL * _WAVE, _AREA * exp(-(c**2) / (4 * a)) * call("cos", _AT_PEAK), (a,)),
    "gaussian erf": Standard(LINE, _BELL * call("erf", c * x + d), _AREA * call("erf", _AT_PEAK / sqrt(1 + c**2 / a)), (a,)),
    "half gaussian": Standard(HALF_LINE, _BELL, _AREA * (1 + call("erf", b / (2 * sqrt(a)))) / 2, (a,)),
    "even erf": Standard(HALF_LINE, _ERF, call("atan", b / sqrt(-a)) / sqrt(-PI * a), (-a,)),
    "odd erf": Standard(HALF_LINE, x * _ERF, b / (-2 * a * sqrt(b**2 - a)), (-a,)),
    "gamma": Standard(HALF_LINE, _DECAY, gamma(a) * _raised(b, -a), (a, b)),
    "gamma wave": Standard(HALF_LINE, _DECAY * _WAVE, gamma(a) * _raised(b**2 + c**2, -a / 2) * call("cos", _TURNED), (a, b)),
    "beta": Standard(UNIT, _raised(x, a - 1) * _raised(1 - x, b - 1), gamma(a) * gamma(b) / gamma(a + b), (a, b)),
    "bessel": Standard(PERIOD, exp(a * call("cos", x)), 2 * PI * besseli(ZERO, a), ()),
    "cauchy": Standard(LINE, call("cos", a * x + b) / (1 + x**2), PI * exp(-call("abs", a)) * call("cos", b), (), False),
    "dirichlet": Standard(HALF_LINE, call("sin", a * x) / x, PI * _SIGN / 2, (), False, False),
}  # fmt: skip

CHANGES = {
    "power": Change(HALF_LINE, HALF_LINE, _raised(x, a), a),
    "unit power": Change(UNIT, UNIT, _raised(x, sqrt(a**2)), a**2),
    "exp": Change(LINE, HALF_LINE, exp(x), ONE),
    "log": Change(HALF_LINE, LINE, log(x), ONE),
    "decay": Change(HALF_LINE, UNIT, exp(-x), -ONE),
    "unit log": Change(UNIT, HALF_LINE, -log(x), -ONE),
    "odds": Change(UNIT, HALF_LINE, x / (1 - x), ONE),
    "arcsine": Change(UNIT, (ZERO, PI / 2), call("asin", sqrt(x)), ONE),
}
