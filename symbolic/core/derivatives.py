"""Derivatives of terms."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from .flows import TIME
from .functions import ELEMENTARY, ORDERED
from .integrals import Sense, integral, parameter, proper_integral
from .matrix_functions import MATRIX_FUNCTIONS, applied, as_square, scale_derivative
from .terms import (
    ONE,
    ZERO,
    Array,
    Substitution,
    Term,
    Unspecified,
    add,
    call,
    each,
    mul,
    node,
    postorder,
    power,
    substitute,
    symbol,
    unused,
)


def diff(root: Term, name: str) -> Term:
    """The partial derivative by the named symbol. Each node keeps the derivatives that were taken of it."""
    if name not in root.free:
        return ZERO
    if name not in root.derivatives:
        for item in postorder([root], lambda t: name not in t.free or name in t.derivatives):
            item.derivatives[name] = _chain(item, [arg.derivatives.get(name, ZERO) for arg in item.args])
    return root.derivatives[name]


def directional(roots: Sequence[Term], changes: Mapping[str, Term]) -> list[Term]:
    """The derivatives of the terms as each named symbol changes at the given rate."""
    done = {symbol(name): change for name, change in changes.items()}
    for item in postorder(roots, lambda t: t in done or t.free.isdisjoint(changes)):
        done[item] = _chain(item, [done.get(arg, ZERO) for arg in item.args])
    return [done.get(root, ZERO) for root in roots]


def line(item: Term, name: str) -> tuple[Term, Term] | None:
    """The slope and the offset, if the term is visibly a straight line in the symbol."""
    slope = diff(item, name)
    if name in slope.free or any(
        part.op in ("sign", "step", "lasts") for part in postorder([item], lambda t: name not in t.free)
    ):
        return None
    return slope, substitute(item, symbol(name), ZERO)


def solved_for(item: Term, name: str, value: Term = ZERO) -> Term | None:
    """The symbol's value where the term has this one, if the term is a line in it whose slope is a number other than 0."""
    slope, offset = line(item, name) or (ZERO, ZERO)
    return (value - offset) / slope if slope.op == "number" and slope is not ZERO else None


def gradient(values: Array, names: Sequence[str]) -> Array:
    """The partial derivatives, on a new last axis."""
    return np.stack([each(lambda value, name=name: diff(value, name), values) for name in names], axis=-1)  # type: ignore[misc]


def _chain(item: Term, inner: list[Term]) -> Term:
    """The derivative of a node by the chain rule, from the derivatives of its arguments."""
    args = item.args
    moving = [(k, d) for k, d in enumerate(inner) if d is not ZERO]
    match item.op:
        case "symbol":
            return ONE
        case "add":
            return add(*inner)
        case "mul":
            return add(*[mul(*args[:k], d, *args[k + 1 :]) for k, d in moving])
        case "pow":
            return power(args[0], item.exponent - 1) * item.exponent * inner[0]
        case "function":
            name, counts = item.unspecified
            bumped = [(*counts[:k], counts[k] + 1, *counts[k + 1 :]) for k in range(len(args))]
            return add(*[node("function", args, Unspecified(name, bumped[k])) * d for k, d in moving])
        case "foreign":
            return add(*[item.foreign.partial(item, k) * d for k, d in moving])
        case "integral":
            return add(*[_leibniz(item, k) * d for k, d in moving])
        case "flow":
            return add(*[_variation(item, k) * d for k, d in moving])
        case "converges" | "lasts":
            return ZERO
    if item.op in ORDERED:
        return add(*[ORDERED[item.op].partials(*args)[k] * d for k, d in moving])
    if item.op in MATRIX_FUNCTIONS:
        own, changes = MATRIX_FUNCTIONS[item.op], []
        if own.scaled and inner[0] is not ZERO:
            changes.append(inner[0] * scale_derivative(item))
        if any(k >= own.scaled for k, _ in moving):
            changes.append(own.derivative(item, as_square(inner)))
        return add(*changes)
    return ELEMENTARY[item.op].derivative(args[0]) * inner[0]


def _leibniz(item: Term, position: int) -> Term:
    """The derivative of an integral by one argument. `kinks.smoothness` says where that is right."""
    own, (start, end, *values) = item.integrand, item.args
    if position < 2:
        return own.at(end, values) if position else -own.at(start, values)
    x = next(unused("x", item.args))
    slope = own.at(x, values, diff(own.body, parameter(position - 2).name))
    if own.sense is Sense.PROPER:
        return proper_integral(slope, x, start, end)
    sense = own.sense if own.is_sum else Sense.DOMINATED
    return integral(slope, x, None if own.infinite[0] else start, None if own.infinite[1] else end, sense)


def _variation(item: Term, position: int) -> Term:
    """The derivative of a flow by one argument. By the end it is the rate, and by the start −J times the first rates."""
    system, component, orders = item.solution
    if position >= 2:
        raised = tuple(n + (k == position - 2) for k, n in enumerate(orders))
        return node("flow", item.args, item.solution._replace(orders=raised))

    def slope(args: Sequence[Term]) -> Term:
        size = len(system.rates)
        there = system.at(args[position], [*system.flow(args), *args[2 + size :]] if position else args[2:])
        off_kinks = mul(*(call("sign", there(u)) ** 2 for u in system.switches))
        if position:
            return there(system.rates[component]) * off_kinks
        return -add(*map(mul, system.jacobian(args)[component], map(there, system.rates))) * off_kinks

    return in_place_of(item, slope)


def _formal(count: int) -> list[Term]:
    return [symbol(f"#a.{k}") for k in range(count)]


def in_place_of(item: Term, function: Callable[[Sequence[Term]], Term]) -> Term:
    """A function of a flow's arguments, differentiated as often as the flow's term is, at that term's arguments."""
    formal = _formal(len(item.args))
    value = function(formal)
    for own, count in zip(formal[2:], item.solution.orders, strict=True):
        for _ in range(count):
            value = diff(value, own.name)
    return Substitution({own.name: arg for own, arg in zip(formal, item.args, strict=True)})(value)


def by_group_law(item: Term) -> Term | None:
    """A smooth flow's term as one from an earlier state, if it starts where another flow of its system ends.

    Without a time in the system only the durations matter, and a flow starts at 0.
    """
    (system, component, orders), (start, end, *values) = item.solution, item.args
    size, first = len(system.rates), values[0]
    timeless = all(TIME.name not in own.free for own in system.terms)
    follows = first.op == "flow" and first.solution.system == system and (timeless or first.args[1] is start)
    if not (follows and values == [*system.flow(first.args), *first.args[2 + size :]]):
        return node("flow", (ZERO, end - start, *values), item.solution) if timeless and start is not ZERO else None
    last, *inner = formal = _formal(1 + len(first.args))
    value, inverse = system.flow([inner[0], last, *inner[2:]])[component], applied("inv", system.jacobian(inner))
    for position in (k for k, count in enumerate(orders) for _ in range(count)):
        slopes = [diff(value, own.name) for own in inner[2:]]
        by_state = [add(*map(mul, slopes, inverse[:, j])) for j in range(size)]
        carried = add(*map(mul, by_state, system.flow(inner, position)))
        value = by_state[position] if position < size else slopes[position] - carried
    actual = first.args[1] + (end - start) if timeless else end, *first.args
    return Substitution({own.name: arg for own, arg in zip(formal, actual, strict=True)})(value)
