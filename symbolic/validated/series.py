"""Truncated Taylor series of terms, with balls for coefficients."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence

from flint import arb, arb_series, ctx, fmpq

from ..core import balls
from ..core.functions import ELEMENTARY, Ball
from ..core.matrix_functions import MATRIX_FUNCTIONS, expansion
from ..core.terms import Rational, Term, call, postorder, rebuild

_NATIVE = ("exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "erf", "gamma", "rgamma")
_SWITCHED = ("abs", "sign", "step")


class Unenclosed(Exception):
    """No finite enclosure was found."""


class Series:
    """Some terms, ready to be expanded along curves on which the `moving` symbols change."""

    def __init__(self, roots: Sequence[Term], moving: Collection[str]) -> None:
        self._roots = [*map(_basic, roots)]
        self._order = postorder(self._roots, lambda t: t.free.isdisjoint(moving))
        parts = dict.fromkeys([*(arg for item in self._order for arg in item.args), *self._roots])
        self._fixed = [item for item in parts if item.free.isdisjoint(moving)]
        self._enclosure = balls.Enclosure(self._fixed)

    def __len__(self) -> int:
        return len(self._order)

    def constants(self, point: Mapping[str, Ball]) -> dict[Term, Ball]:
        """The values of the parts that do not move."""
        return dict(zip(self._fixed, map(arb, self._enclosure(point, ctx.prec)), strict=True))

    def __call__(
        self, constants: Mapping[Term, Ball], curves: Mapping[str, Sequence[Ball]], length: int,
        sides: Mapping[Term, int] | None = None,
    ) -> list[list[Ball]]:  # fmt: skip
        """The first coefficients of each term, from those of the symbols.

        A sign that is not certain is the one that `sides` has for its argument. Failing that, a value alone encloses
        both sides, and a longer series raises Unenclosed.
        """
        values, known = dict(constants), {_basic(item): side for item, side in (sides or {}).items()}
        with _capped(length):
            for item in self._order:
                if item.op == "symbol":
                    value = arb_series([*curves[item.name][:length]], prec=length)
                elif item.op == "mul":
                    value = values[item.args[-1]]
                    for arg in item.args[:-1]:
                        value = value * values[arg]
                elif item.op == "add":
                    value = values[item.args[0]]
                    for arg in item.args[1:]:
                        value = value + values[arg]
                elif item.op == "pow":
                    value = _power(values[item.args[0]], item.exponent)
                elif item.op in _SWITCHED:
                    value = _switched(item.op, values[item.args[0]], known.get(item.args[0]), length)
                else:
                    value = _function(item.op, values[item.args[0]], length)
                values[item] = value
            whole = [arb_series([0], prec=length) + values[root] for root in self._roots]
        found = [[series[k] for k in range(length)] for series in whole]
        if any(series.prec < length for series in whole) or not all(c.is_finite() for row in found for c in row):
            raise Unenclosed
        return found


@contextlib.contextmanager
def _capped(length: int) -> Iterator[None]:
    before, ctx.cap = ctx.cap, length
    try:
        yield
    except (ValueError, ZeroDivisionError):  # FLINT's word for a singular series
        raise Unenclosed from None
    finally:
        ctx.cap = before


def _basic(root: Term) -> Term:
    """The term in the operations that have a series here."""
    done: dict[Term, Term] = {}
    for item in postorder([root]):
        new = rebuild(item, [done[arg] for arg in item.args]) if any(done[a] is not a for a in item.args) else item
        if item.op == "sigmoid":
            new = (1 + call("tanh", new.args[0] / 2)) / 2
        elif item.op in ELEMENTARY and item.op not in (*_NATIVE, "tanh", "softplus"):
            new = rewritten(new.args[0]) if (rewritten := ELEMENTARY[item.op].rewritten) else new
        elif item.op in MATRIX_FUNCTIONS:
            new = expansion(new) or new
        done[item] = new
    return done[root]


def _power(u: arb_series, exponent: Rational) -> arb_series:
    if not u[0].is_finite() or (exponent < 0 and u[0].contains(0)) or (exponent.denominator > 1 and not u[0] > 0):
        raise Unenclosed
    if exponent.denominator > 1:
        return (u.log() * arb(fmpq(exponent.numerator, exponent.denominator))).exp()
    found, square, count = None, u.inv() if exponent < 0 else u, abs(int(exponent))
    while True:
        if count % 2:
            found = square if found is None else found * square
        if not (count := count // 2):
            return found
        square = square * square


def _switched(name: str, u: arb_series, side: int | None, length: int) -> arb_series:
    sign = arb(balls.sign(u[0]) or side or arb(0, 1))
    if not u[0].is_finite() or (length > 1 and not sign.is_exact()):
        raise Unenclosed
    return u * sign if name == "abs" else arb_series([sign if name == "sign" else (1 + sign) / 2], prec=length)


def _function(name: str, u: arb_series, length: int) -> arb_series:
    if name not in (*_NATIVE, "tanh", "softplus") or not u[0].is_finite():
        raise Unenclosed
    if name == "softplus":
        ends = [ELEMENTARY[name].ball(end) for end in (u[0].lower(), u[0].upper())]
        value = arb_series([ends[0].union(ends[1])], prec=length)
        if length == 1:
            return value
        sigmoid = (1 + _tanh(u * arb(0.5), length)) * arb(0.5)
        return value + (sigmoid * u.derivative()).integral()
    return _tanh(u, length) if name == "tanh" else getattr(u, name)()


def _tanh(u: arb_series, length: int) -> arb_series:
    """By the addition theorem, in a form whose coefficients stay tiny on a wide ball far from zero."""
    c = u[0]
    value = c.lower().tanh().union(c.upper().tanh())
    slope = (c.abs_lower().sech() ** 2).union(c.abs_upper().sech() ** 2)
    rest = arb_series([0, *u.coeffs()[1:]], prec=length)
    t = arb_series([0, *(-2 * ((2 * rest).exp() + 1).inv()).coeffs()[1:]], prec=length)
    return t * (t * value + 1).inv() * slope + value
