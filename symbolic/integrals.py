"""Definite integrals. SymPy proposes an antiderivative, and it is used only once its derivative has been checked."""

from __future__ import annotations

import functools
from typing import Any

import sympy
from sympy.polys.polyerrors import BasePolynomialError

from .conditions import Closed, Path, continuity, formula_conditions
from .convert import Translator
from .derivatives import diff
from .proofs import vanishes
from .ring import Undefined
from .simplify import simplified
from .terms import ZERO, Array, NoClosedForm, Term, call, each, postorder, rebuild, replaced, substitute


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
    primitive = _across(item, kinks[0], variable) if len(kinks) == 1 else _proposed(item, variable)
    special = any(part.op == "foreign" for part in postorder([primitive]))
    if special or not vanishes(diff(primitive, variable.data) - item, continuity([item, primitive])):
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
