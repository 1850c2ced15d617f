"""Our own guesses at antiderivatives, where SymPy is slow, has a jump in its answer, or cannot take the integrand."""

from __future__ import annotations

import math
from collections.abc import Callable

from ...core.derivatives import diff, line
from ...core.functions import log, sqrt
from ...core.integrals import separated
from ...core.terms import (
    ONE,
    ZERO,
    Substitution,
    Term,
    Unspecified,
    add,
    call,
    fresh,
    is_rational_operation,
    node,
    postorder,
    replaced,
    substitute,
)
from ..simplify import simplified
from .integrands import coefficients, pieces

_MOST_STEPS, _MOST_INNER = 24, 8


def by_parts(item: Term, x: Term) -> tuple[Term, Term]:
    """F and the remainder item − F′. Derivatives of unspecified functions are lowered while that makes no higher ones."""
    primitive = ZERO
    for _ in range(_MOST_STEPS):
        parts = coefficients(item, x)
        item = add(*(weight * part for part, weight in parts.items()))
        ranked = sorted(parts, key=lambda part: _highest(part, x)[0], reverse=True)
        steps = (_lowered(part, parts[part], x) for part in ranked)
        if (step := next(filter(None, steps), None)) is None:
            break
        primitive, item = primitive + step, item - diff(step, x.name)
    return primitive, item


def _highest(item: Term, x: Term) -> tuple[tuple[int, str, tuple[int, ...]], Term]:
    """The rank of the highest derivative of an unspecified function in the term, and that derivative."""
    found = [own for own in postorder([item]) if own.op == "function" and x.name in own.free]
    ranks = [((sum(own.unspecified.orders), *own.unspecified), own) for own in found]
    return max(ranks, key=lambda pair: pair[0], default=((0, "", ()), ONE))


def _lowered(part: Term, weight: Term, x: Term) -> Term | None:
    rank, top = _highest(part, x)
    slopes = [diff(arg, x.name) for arg in top.args]
    k = next((k for k, slope in enumerate(slopes) if slope is not ZERO), None)
    _, name, orders = rank
    if k is None or not orders[k]:
        return None
    own = fresh("d")
    if not line(replaced(part, {top: own}), own.name):
        return None
    lower = node("function", top.args, Unspecified(name, (*orders[:k], orders[k] - 1, *orders[k + 1 :])))
    rest = replaced(part, {top: ONE, lower: own})
    powers = separated(rest, own)
    if substitute(replaced(part, {top: own}), own, ZERO) is not ZERO or len(powers) != 1:
        return None
    ((power, factor),) = powers.items()
    n = 0 if power is ONE else 1 if power is own else power.exponent if power.op == "pow" else None
    if n is None or (power.op == "pow" and power.args[0] is not own):
        return None
    factor = simplified(weight * factor / slopes[k])
    if _highest(diff(factor, x.name), x)[0] >= rank:
        return None
    return factor * (log(call("abs", lower)) if n == -1 else lower ** (n + 1) / (n + 1))


def by_substitution(item: Term, x: Term, antiderivative: Callable[[Term, Term], Term]) -> Term | None:
    """An antiderivative of g(u)·u′, where u is a function's argument or a function's value."""
    atoms = [t for t in postorder([item]) if x.name in t.free and t.args and not is_rational_operation(t)]
    inner = [own for atom in atoms for own in (atom, *atom.args) if x.name in own.free and not line(own, x.name)]
    u = fresh("u")
    for part in sorted(dict.fromkeys(inner), key=lambda own: (own.op != "integral", own.depth))[:_MOST_INNER]:
        if (slope := simplified(diff(part, x.name))) is not ZERO:
            outer = simplified(replaced(item, {part: u}) / replaced(slope, {part: u}))
            if x.name not in outer.free:
                return substitute(antiderivative(outer, u), u, part)
    return None


def periodic(item: Term, x: Term) -> Term | None:
    """An antiderivative of sinⁱθ·cosʲθ/(a + b·sin θ + c·cos θ)ⁿ, for i + j ≤ n and a² > b² + c², with no jump at θ = π."""
    factors = item.args if item.op == "mul" else (item,)
    powers = dict((own.args[0], own.exponent) if own.op == "pow" else (own, 1) for own in factors)
    below = next((base for base, n in powers.items() if base.op == "add" and n < 0 and n.denominator == 1), None)
    parts = pieces(below, x) if below else {}
    phases = [line(piece.phase, x.name) or (ZERO, ZERO) for piece in parts if piece.phase]
    if not below or any(piece.powers or piece.exponent for piece in parts) or not phases:
        return None
    rate = phases[0][0]
    angle = rate * x
    sine, cosine, n = call("sin", angle), call("cos", angle), -int(powers.pop(below))
    i, j = (int(powers.pop(own, 0)) for own in (sine, cosine))
    if powers or min(i, j) < 0 or i + j > n or any(simplified(own**2 - rate**2) is not ZERO for own, _ in phases):
        return None
    derivative = diff(below, x.name)
    at_zero, slope, bend = (substitute(own, x, ZERO) for own in (below, derivative, diff(derivative, x.name)))
    a, b, c = map(fresh, "abc")
    values = {c.name: simplified(-bend / rate**2), b.name: simplified(slope / rate)}
    values[a.name] = simplified(at_zero - values[c.name])
    whole, root = a + b * sine + c * cosine, a * sqrt(1 - (b**2 + c**2) / a**2)
    found = (angle + 2 * call("atan", (b * cosine - c * sine) / (whole + root))) / root
    if i + j == n:
        along, across, i, j = (b, -c, i - 1, j) if i else (c, b, i, j - 1)
        found = (along * (angle - a * found) + across * log(call("abs", whole))) / (b**2 + c**2)
    for name in [a.name] * (n - 1 - i - j) + [b.name] * i + [c.name] * j:
        found = -diff(found, name)
    return Substitution(values)(found) / (rate * math.factorial(n - 1))
