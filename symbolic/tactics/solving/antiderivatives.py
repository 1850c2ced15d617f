"""Guesses at antiderivatives: our own for Gaussians, unspecified functions and across a kink, and otherwise SymPy's."""

from __future__ import annotations

import contextlib
import functools

import sympy
from sympy.polys.polyerrors import BasePolynomialError

from ...core.conditions import continuity, is_rough
from ...core.derivatives import diff, line, solved_for
from ...core.functions import sqrt
from ...core.integrals import proper_integral
from ...core.matrix_functions import MATRIX_FUNCTIONS
from ...core.terms import (
    ONE,
    PI,
    ZERO,
    NoClosedForm,
    Term,
    add,
    call,
    is_rational_operation,
    postorder,
    rebuild,
    replaced,
    substitute,
)
from ...interop.convert import Translator
from ...interop.sympy_internals import Expr
from ...kernel.rings.ring import TooLarge, Undefined
from ..simplify import simplified
from .exponential import taylor_coefficients
from .heuristics import by_parts, by_substitution, periodic
from .integrands import coefficients

_MOST_MOMENTS = 9
_X = sympy.Dummy("x", real=True)  # one variable for all integrands, so that SymPy's answers can be cached


def antiderivative(item: Term, variable: Term, quick: bool = False) -> Term:
    """A guess at an antiderivative. Parts without a closed form are left as integrals from 0, if those are smooth.

    If `quick`, none is left, and SymPy is asked only where it is sure to be quick.
    """
    if quick and not _is_easy(item, variable):
        if found := _gaussian(item, variable) or _by_substitution(item, variable):
            return found
        raise NoClosedForm
    if variable.name in item.free and _is_opaque(item, variable):
        primitive, rest = by_parts(item, variable)
        parts = coefficients(rest, variable).items()
        return add(primitive, *(weight * _by_substitution_or_integral(part, variable) for part, weight in parts))
    return _elementary(item, variable)


def _by_substitution(item: Term, variable: Term) -> Term | None:
    return by_substitution(item, variable, functools.partial(antiderivative, quick=True))


def _is_opaque(item: Term, variable: Term) -> bool:
    """Whether it holds an unspecified function, an integral, or a function of a sum of other functions."""
    moving = postorder([item], lambda t: variable.name not in t.free)
    waves = (own for t in moving if t.op in ("exp", "sigmoid") for own in postorder(t.args) if own.op in ("sin", "cos"))
    return any(t.op in ("function", "integral") for t in moving) or any(variable.name in t.free for t in waves)


def _is_easy(item: Term, variable: Term) -> bool:
    """Whether it is rational, or holds one square root, or is a polynomial in functions of straight lines."""
    moving = postorder([item], lambda t: variable.name not in t.free)
    atoms = [t for t in moving if t.op != "symbol" and not is_rational_operation(t)]
    if len(atoms) < 2 and all(t.op == "pow" and t.exponent.denominator == 2 for t in atoms):
        return True
    kinds = {"wave" if t.op in ("exp", "sin", "cos", "sinh", "cosh") else t.op for t in atoms}
    plain = all(line(t.args[0], variable.name) for t in atoms if t.op != "log")
    return (
        kinds in ({"wave"}, {"atan"}, {"log"}, {"log", "abs"})
        and plain
        and all(t.op != "pow" or t.exponent > 0 for t in moving)
    )


def _by_substitution_or_integral(part: Term, variable: Term) -> Term:
    with contextlib.suppress(NoClosedForm):
        if not _is_opaque(part, variable):
            return _elementary(part, variable)
        if found := _by_substitution(part, variable):
            return found
    found = proper_integral(part, variable, ZERO, variable)
    if any(map(is_rough, postorder([found]))):
        raise NoClosedForm
    return found


def _elementary(item: Term, variable: Term) -> Term:
    if variable.name in item.free:
        item = simplified(item)
    if variable.name not in item.free:
        return item * variable
    if any(part.op in ("foreign", *MATRIX_FUNCTIONS) for part in postorder([item])):
        raise NoClosedForm
    kinks = [part for part in postorder([item]) if part.op == "abs" and variable.name in part.free]
    primitive = _across_kink(item, kinks[0], variable) if len(kinks) == 1 else _gaussian(item, variable)
    primitive = primitive or _by_sympy(item, variable)
    if any(part.op == "foreign" for part in postorder([primitive])):
        raise NoClosedForm
    return primitive


def _across_kink(item: Term, kink: Term, variable: Term) -> Term:
    """For a straight u, join the antiderivatives of the two sides of |u| where u is zero."""
    u = kink.args[0]
    if (zero := solved_for(u, variable.name)) is None:
        return _by_sympy(item, variable)
    above, below = (_by_sympy(simplified(replaced(item, {kink: side * u})), variable) for side in (1, -1))
    odd = (above - below) / 2
    return (above + below) / 2 + kink * simplified((odd - substitute(odd, variable, zero)) / u)


def _gaussian(item: Term, variable: Term) -> Term | None:
    """An antiderivative of a polynomial times the exponential of a quadratic, on which SymPy can take minutes."""
    name = variable.name
    exponentials = [part for part in postorder([item]) if part.op == "exp" and name in part.free]
    if not exponentials:
        return None
    try:
        polynomial = replaced(item, dict.fromkeys(exponentials, ONE))
        bell = simplified(item / polynomial)
        slope = taylor_coefficients(simplified(diff(bell, name) / bell), variable, 2)
        weights = slope and slope[1] is not ZERO and taylor_coefficients(polynomial, variable, _MOST_MOMENTS)
    except (TooLarge, Undefined):
        return None
    if not slope or not weights or (slope[1].op == "number" and slope[1].value > 0):
        return None
    offset, curvature = slope
    peak, width = simplified(-offset / curvature), sqrt(simplified(-curvature / 2))
    moments = [substitute(bell, variable, peak) * sqrt(PI) / (2 * width) * call("erf", width * (variable - peak))]
    for n in range(1, max(n for n, weight in enumerate(weights) if weight is not ZERO) + 1):
        moments.append((variable ** (n - 1) * bell - (n - 1) * moments[n - 2] - offset * moments[n - 1]) / curvature)
    return add(*(weight * moment for weight, moment in zip(weights, moments, strict=False)))


def _by_sympy(item: Term, variable: Term) -> Term:
    if any(t.op in ("sin", "cos") for own in continuity([item]) for t in postorder([own.term])):
        found = {periodic(part, variable): weight for part, weight in coefficients(item, variable).items()}
        if None not in found:
            return add(*(own * weight for own, weight in found.items() if own))
    translator = Translator()
    x = translator.write(variable)
    total = sympy.Integer(0)
    for part in sympy.Add.make_args(sympy.expand(translator.write(item), log=False)):
        constant, kernel = part.as_independent(x, as_Add=False)
        total += constant * _sympy_integral(sympy.powsimp(kernel, combine="exp").xreplace({x: _X})).xreplace({_X: x})
    return _with_absolute_logs(translator.read(total), variable)


@functools.lru_cache(maxsize=512)
def _sympy_integral(kernel: Expr) -> Expr:
    try:
        found = sympy.integrate(kernel, _X, conds="none", meijerg=False)
    except (BasePolynomialError, NotImplementedError, TypeError, ValueError):
        raise NoClosedForm from None
    return found.replace(sympy.Piecewise, lambda *pieces: pieces[0][0])  # one guess among others, and checked too


def _with_absolute_logs(root: Term, variable: Term) -> Term:
    """log|u| has the derivative of log(u), and exists on both sides of zero."""
    done: dict[Term, Term] = {}
    for item in postorder([root], lambda t: variable.name not in t.free):
        args = [done.get(arg, arg) for arg in item.args]
        done[item] = call("log", call("abs", args[0])) if item.op == "log" else rebuild(item, args)
    return done.get(root, root)
