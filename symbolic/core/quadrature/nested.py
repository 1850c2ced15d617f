"""An integral in another, where one of them is improper. The tails are bounded through a majorant A(y)·B(x)."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from flint import arb, fmpq

from ..derivatives import line
from ..functions import Ball
from ..integrals import INTEGRALS, Integrand, Sense, X, parameter
from ..terms import ONE, ZERO, Term, call, node, postorder, replaced, substitute, symbol, unused
from .majorants import majorant
from .problem import Diverges, Problem
from .tails import Unknown

_BITS, _ROUGH_BITS = 24, 10
_Y = symbol("#y")


def _separated(outer: Problem, inner: Term) -> tuple[Term, Problem]:
    """B(x) and the integral of A, for an inner integral with fixed ends whose integrand is at most A(y)·B(x) in size."""
    own, (start, end, *values) = inner.integrand, inner.args
    if own.is_sum or outer.own.is_sum or own.sense is Sense.DOMINATED or X.name in start.free | end.free:
        raise Unknown
    ends = outer.values([start, end])
    is_positive = not own.infinite[0] and ends[0] >= 0

    def signs(item: Term) -> int | None:
        return outer.sign(item) if item is not _Y else 1 if is_positive else None

    of_x, of_y = majorant(own.at(_Y, values), X, _Y, signs)
    bound = Integrand(substitute(of_y, _Y, X), Sense.ABSOLUTE, own.infinite)
    return of_x, outer.another(bound, [*ends, *outer.args[2:]], _ROUGH_BITS)


def _inner_integrals(body: Term) -> list[Term]:
    return [item for item in postorder([body]) if item.op in INTEGRALS and X.name in item.free]


def converges_by_majorants(outer: Problem) -> Ball:
    """With a ball times B(x) for each inner integral. It never shows divergence."""
    args, bounds = [*outer.args], {}
    for inner in _inner_integrals(outer.own.body):
        of_x, across = _separated(outer, inner)
        try:
            total, size = across.truncated(_BITS)[3], parameter(len(args) - 2) * of_x
        except Diverges:  # only the bound does
            raise Unknown from None
        args.append(arb(0, total) if inner.op == "integral" else fmpq(0))
        bounds[inner] = size if inner.op == "integral" else ONE + size
    with contextlib.suppress(Diverges):
        if bounds:
            return outer.another(replace(outer.own, body=replaced(outer.own.body, bounds)), args, 0).converges()
    raise Unknown


def in_boxes(outer: Problem) -> Ball:
    """A body that is linear in its inner integrals, some of which or itself are improper."""
    own, found = outer.own, _inner_integrals(outer.own.body)
    if not found or all(each.sense is Sense.PROPER for each in (own, *(item.integrand for item in found))):
        raise Unknown
    names = dict(zip(found, unused("i", [own.body]), strict=False))
    body = replaced(own.body, names)
    lines = [line(body, name.name) for name in names.values()]
    weights = [pair[0] for pair in lines if pair and pair[0].free <= own.body.free]
    if len(weights) < len(found) or any(item.op != "integral" for item in found):
        raise Unknown
    total = sum(_in_a_box(outer, *pair) for pair in zip(weights, found, strict=True))
    with contextlib.suppress(Diverges):
        rest = replaced(own.body, dict.fromkeys(found, ZERO))
        return total + (outer.another(replace(own, body=rest), outer.args, _BITS).value() if rest is not ZERO else 0)
    raise Unknown


def _in_a_box(outer: Problem, weight: Term, inner: Term) -> Ball:
    """The integral of the weight times the inner one, as that over a finite box and a bound on the rest."""
    own = outer.own
    with contextlib.suppress(Diverges):
        of_x, across = _separated(outer, inner)
        along = outer.another(
            Integrand(call("abs", weight) * of_x, Sense.ABSOLUTE, own.infinite), outer.args, _ROUGH_BITS
        )
        (a, b, beyond_x, total_x), (c, d, beyond_y, total_y) = along.truncated(_BITS), across.truncated(_BITS)
        count, finite = len(outer.args) - 2, (False, False)
        ends = parameter(count), parameter(count + 1)
        cut = node("integral", (*ends, *inner.args[2:]), Integrand(inner.integrand.body, Sense.PROPER, finite))
        box = outer.another(
            Integrand(weight * cut, Sense.PROPER, finite), [a, b, *outer.args[2:], c, d], _BITS * 3 // 2
        )
        if (value := box.value() + arb(0, (beyond_x * total_y + total_x * beyond_y).upper())).is_finite():
            return value
    raise Unknown
