"""Whether an integral or a sum converges, and a ball that holds its value."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import flint
from flint import arb, fmpq

from ..functions import Ball
from ..integrals import Integrand, Sense
from .nested import converges_by_majorants, in_boxes
from .problem import NAN, Diverges, Problem
from .tails import Unknown

_MOST_BITS, _SPARE_BITS, _NEARBY_BITS = 120, 90, 40


def enclose(op: str, own: Integrand, args: Sequence[Ball], precision: int) -> Ball:
    """The term "integral" or "converges". An integral aims at a fifth of the precision."""
    if not all(arb(arg).is_finite() for arg in args):
        return NAN
    key = tuple(arg if type(arg) is fmpq else (arg.mid().man_exp(), arg.rad().man_exp()) for arg in args)
    return _cached(own, key, min(precision // 5, _MOST_BITS) if op == "integral" else 0)


@functools.lru_cache(4096)
def _cached(own: Integrand, key: tuple[Ball, ...], bits: int) -> Ball:
    return _enclosed(own, [arg if type(arg) is fmpq else arb(*arg) for arg in key], bits)


def _enclosed(own: Integrand, args: Sequence[Ball], bits: int) -> Ball:
    """With no bits, only whether it converges."""
    with flint.ctx.workprec(bits + _SPARE_BITS):
        if own.sense is Sense.DOMINATED:  # the bounds then hold for all parameters nearby
            args = [*args[:2], *(arg + arb(0, 1) * (abs(arg) or 1) / 2 ** (bits + _NEARBY_BITS) for arg in args[2:])]
        for method in (in_boxes, Problem.value) if bits else (Problem.converges, converges_by_majorants):
            try:
                return method(Problem(own, args, bits, _enclosed))
            except Diverges:
                return NAN if bits or own.sense is Sense.DOMINATED else fmpq(-1)
            except Unknown:
                pass
        return NAN
