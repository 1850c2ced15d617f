"""An integrand on complex balls, for Arb's quadrature. A finite value shows that it exists on the real part of the ball."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence

from flint import acb, arb, fmpq

from ..functions import Ball
from ..integrals import Integrand, X, parameter
from ..terms import Term, postorder

NAN = acb("nan")
_MEROMORPHIC = ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "gamma", "rgamma")
_MOST_PIECES, _TIGHT = 24, 2.0**-50
Inner = Callable[[Integrand, Sequence[Ball]], Ball]


def _log(z: acb) -> acb:
    return z.log(analytic=True)


def _off_cuts(function: Callable[[acb], acb], test: Callable[[acb], bool]) -> Callable[[acb], acb]:
    return lambda z: function(z) if test(z) else NAN


_FUNCTIONS: dict[str, Callable[..., acb]] = {
    **{name: getattr(acb, name) for name in _MEROMORPHIC},
    **{name: _off_cuts(getattr(acb, name), lambda z: abs(z.real) < 1) for name in ("asin", "acos", "atanh")},
    **{name: _off_cuts(getattr(acb, name), lambda z: abs(z.imag) < 1 or z.real != 0) for name in ("atan", "asinh")},
    "acosh": _off_cuts(acb.acosh, lambda z: z.real > 1),
    "log": _log,
    "sigmoid": lambda z: 1 / (1 + (-z).exp()) if z.real < -1 else (1 + (z / 2).tanh()) / 2,
    "softplus": lambda z: z + _log(1 + (-z).exp()) if z.real > 0 else _log(1 + z.exp()),
    "sign": lambda z: acb(1) if z.real > 0 else acb(-1) if z.real < 0 else NAN,
    "polygamma": lambda n, z: z.polygamma(n) if n.is_exact() and n.real.is_integer() and n.real >= 0 else NAN,
    "bessel": lambda n, z: (z * z / 4).hypgeom_0f1(n + 1, regularized=True) / 2**n,
    "add": lambda *args: functools.reduce(operator.add, args),
    "mul": lambda *args: functools.reduce(operator.mul, args),
    "pi": acb.pi,
}


@functools.lru_cache(256)
def _program(body: Term) -> list[tuple[Term, list[int]]]:
    position = {item: k for k, item in enumerate(postorder([body]))}
    return [(item, [position[arg] for arg in item.args]) for item in position]


class Analytic:
    """A body with values for its parameters. `inner` encloses an integral in it, at real arguments."""

    def __init__(self, body: Term, parameters: Sequence[Ball], inner: Inner) -> None:
        self._steps, self._inner = _program(body), inner
        self._values = {parameter(k).name: acb(value) for k, value in enumerate(parameters)}

    def __call__(self, x: acb, analytic: bool) -> acb:
        """If `analytic`, the value is finite only if the function is holomorphic on the ball. Otherwise x is real."""
        values: list[acb] = []
        for item, places in self._steps:
            args, op = [values[k] for k in places], item.op
            if op in _FUNCTIONS:
                value = _FUNCTIONS[op](*args)
            elif op == "symbol":
                value = x if item is X else self._values[item.name]
            elif op == "pow":
                n, d = item.exponent.as_integer_ratio()
                value = args[0] ** n if d == 1 else (_log(args[0]) * fmpq(n, d)).exp()
            elif op == "number":
                value = acb(fmpq(*item.value.as_integer_ratio()))
            elif op in ("abs", "step"):
                side = _FUNCTIONS["sign"](args[0])
                side = side if analytic or side.is_finite() else acb(arb(0, 1))
                value = args[0] * side if op == "abs" else (1 + side) / 2
            else:
                value = self._integral(item.integrand, args, analytic) if op == "integral" else NAN
            if not value.is_finite():
                return NAN
            values.append(value)
        return values[-1]

    def _integral(self, own: Integrand, args: list[acb], analytic: bool) -> acb:
        """On a wide ball, a few boxes along the segment bound it, and show that it is holomorphic if its integrand is."""
        if not analytic and all(arg.rad() < _TIGHT * (1 + abs(arg)) for arg in args):
            return acb(self._inner(own, [arg.real for arg in args]))
        if any(own.infinite) or own.is_sum:
            return NAN
        (start, end, *parameters), total = args, acb(0)
        body, pending = Analytic(own.body, parameters, self._inner), [(0.25, 0.25), (0.75, 0.25)]
        for middle, radius in pending:
            if (value := body(start + (end - start) * arb(middle, radius), analytic)).is_finite():
                total += 2 * radius * value
            elif len(pending) > _MOST_PIECES:
                return NAN
            else:
                pending += [(middle - radius / 2, radius / 2), (middle + radius / 2, radius / 2)]
        return total * (end - start)
