"""Definite integrals. SymPy proposes an antiderivative, and it is used only once its derivative has been checked."""

from __future__ import annotations

import functools
from typing import Any

import sympy
from sympy.polys.polyerrors import BasePolynomialError

from ..algebra.simplify import simplified
from ..core.conditions import Closed, Condition, Path, continuity, formula_conditions, is_meromorphic
from ..core.derivatives import diff
from ..core.functions import sqrt
from ..core.kinks import kink_arguments
from ..core.terms import (
    ONE,
    PI,
    ZERO,
    Array,
    NoClosedForm,
    Term,
    add,
    call,
    each,
    postorder,
    rebuild,
    replaced,
    substitute,
)
from ..interop.convert import Translator
from ..kernel.ring import TooLarge, Undefined
from ..tactics.prove import implied, vanishes
from .exponential import taylor_coefficients

_MOST_MOMENTS = 9


def integrate(values: Array, path: Path) -> Closed:
    """The integrals along the path. The caller adds the condition that the integrand exists all along it."""
    primitives = each(functools.cache(lambda item: antiderivative(item, path.variable)), values)
    result = each(
        lambda f: substitute(f, path.variable, path.end) - substitute(f, path.variable, path.start), primitives
    )
    return Closed(result, path.throughout(formula_conditions(primitives.flat)))


def antiderivative(item: Term, variable: Term) -> Term:
    if variable.data in item.free:
        item = simplified(item)
    if variable.data not in item.free:
        return item * variable
    if any(part.op in ("expm", "foreign") for part in postorder([item])):
        raise NoClosedForm("this integral")
    kinks = [part for part in postorder([item]) if part.op == "abs" and variable.data in part.free]
    primitive = (
        _across(item, kinks[0], variable) if len(kinks) == 1 else _gaussian(item, variable) or _proposed(item, variable)
    )
    special = any(part.op == "foreign" for part in postorder([primitive]))
    known = continuity([item, primitive])
    # The check says nothing where the argument of a kink is zero, so that must not be on a whole interval.
    thin = (
        is_meromorphic(u) or implied(Condition(u, "!="), known) for u in kink_arguments([primitive], [variable.data])
    )
    if special or not all(thin) or not vanishes(diff(primitive, variable.data) - item, known):
        raise NoClosedForm("this integral")
    return primitive


def _across(item: Term, kink: Term, variable: Term) -> Term:
    """For a straight u, join the antiderivatives of the two sides of |u| where u is zero."""
    u = kink.args[0]
    slope = diff(u, variable.data)
    if slope.op != "number" or slope is ZERO:
        return _proposed(item, variable)
    zero = -substitute(u, variable, ZERO) / slope
    above, below = (_proposed(simplified(replaced(item, {kink: side * u})), variable) for side in (1, -1))
    odd = (above - below) / 2
    try:
        return (above + below) / 2 + kink * simplified((odd - substitute(odd, variable, zero)) / u)
    except Undefined:
        raise NoClosedForm("this integral") from None


def _gaussian(item: Term, variable: Term) -> Term | None:
    """For a polynomial times the exponential of a quadratic, on which SymPy can take minutes."""
    name = variable.data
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
    if not slope or not weights or (slope[1].op == "number" and slope[1].data > 0):
        return None
    offset, curvature = slope
    peak, width = simplified(-offset / curvature), sqrt(simplified(-curvature / 2))
    moments = [substitute(bell, variable, peak) * sqrt(PI) / (2 * width) * call("erf", width * (variable - peak))]
    for n in range(1, max(n for n, weight in enumerate(weights) if weight is not ZERO) + 1):
        moments.append((variable ** (n - 1) * bell - (n - 1) * moments[n - 2] - offset * moments[n - 1]) / curvature)
    return add(*(weight * moment for weight, moment in zip(weights, moments, strict=False)))


def _proposed(item: Term, variable: Term) -> Term:
    translator = Translator()
    x = translator.write(variable)
    total = sympy.Integer(0)
    for part in sympy.Add.make_args(sympy.expand(translator.write(item), log=False)):
        constant, kernel = part.as_independent(x, as_Add=False)
        total += constant * _propose(sympy.powsimp(kernel, combine="exp").xreplace({x: _X})).xreplace({_X: x})
    try:
        return _with_absolute_logs(translator.read(total), variable)
    except NoClosedForm:
        raise NoClosedForm("this integral") from None


_X = sympy.Dummy("x", real=True)


@functools.lru_cache(maxsize=512)
def _propose(kernel: Any) -> Any:
    try:
        found = sympy.integrate(kernel, _X, conds="none", meijerg=False)
    except (BasePolynomialError, NotImplementedError, TypeError, ValueError):
        raise NoClosedForm("this integral") from None
    return found.replace(sympy.Piecewise, lambda *pieces: pieces[0][0])  # one guess among others, and checked too


def _with_absolute_logs(root: Term, variable: Term) -> Term:
    """log|u| has the derivative of log(u), and exists on both sides of zero."""
    done: dict[Term, Term] = {}
    for item in postorder([root], lambda t: variable.data not in t.free):
        args = [done.get(arg, arg) for arg in item.args]
        done[item] = call("log", call("abs", args[0])) if item.op == "log" else rebuild(item, args)
    return done.get(root, root)
