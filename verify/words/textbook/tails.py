"""Infinite and singular ends for reproducers: how far an integral or a sum must go, and what lies beyond."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise

from mpmath import mp
from sympy import Expr, Integer, Symbol

from .numerics import RUN, Gauges, Known, Number, Unsolved, accuracy, blurred, evaluate, length, real
from .solvers import constant_parts, unresolved

Sample = tuple[Number, Gauges]


def sampler(e: Expr, x: Symbol, known: Known) -> Callable[[Number], Sample]:
    """The value and the gauges at a value of x, with spare digits. `known` learns the depth of the constants."""
    constants = constant_parts(e, {x})
    known.depth = max([length(evaluate(part, known)) for part in constants] + [known.depth])
    digits = 4 * RUN.digits + 20 + 2 * min(known.depth, 300)
    with mp.workdps(digits):
        again = Known({part: value for part, value in known.items() if part.is_Symbol})
        fixed = {part: evaluate(part, again) for part in constants}

    def sample(place: Number) -> Sample:
        with mp.workdps(digits):
            here = Known({**fixed, x: place})
            return real(evaluate(e, here)), here.gauges

    return sample


def is_singular(e: Expr, s: Symbol, known: Known) -> bool:
    """Whether a part of e has a pole or the edge of a root at s = 0 or s = 1."""
    try:
        gauges = [pair for end in (0, 1) for pair in sampler(e, s, known)(Integer(end))[1].items()]
    except ArithmeticError:
        return True
    return any(key[1] in ("divisor", "root") and u < -6 * RUN.digits for key, u in gauges)


def last_that_counts(samples: list[Sample], least: Number) -> int:
    """The last sample that is not negligible, or near which the argument of a function dips or changes sign."""
    found = [k for k, (value, _) in enumerate(samples) if abs(value) > least]
    for key in (key for key in samples[0][1] if key[1] in ("argument", "switch")):
        u = [gauges.get(key, 0) for _, gauges in samples]
        turns = [
            k
            for k in range(1, len(u) - 1)
            if u[k] * u[k + 1] < 0 or abs(u[k]) < min(abs(u[k - 1]), abs(u[k + 1])) - 1e-9
        ]
        found += turns if len(turns) < 5 else []  # more are those of a wave
    return max(found, default=0)


def outward(sample: Callable[[Number], Sample], places: list[Number], is_costly: bool = False) -> list[Sample]:
    """The samples, as far as their numbers are small enough to compute. Costly ones stop once they have died out."""
    found: list[Sample] = []
    for place in places:
        if is_costly and len(found) > 3 and abs(found[-1][0]) < accuracy() ** 9 * max(abs(value) for value, _ in found):
            break
        try:
            found.append(sample(place))
        except ArithmeticError as error:
            if len(found) < 6 or "too large" not in str(error):
                raise
            break
    return found


def reach(g: Expr, v: Symbol, known: Known, is_costly: bool) -> list[tuple[Number, Number]]:
    """Toward v = -oo and v = oo: where to stop, and the integral of g beyond, where g must fall like an exponential."""
    sample, places, found = sampler(g, v, known), [mp.mpf(0.137)], []
    while places[-1] < 4.6 * RUN.digits + 10 + 2.3 * min(known.depth, 300):
        places.append(places[-1] + min(max(0.7, places[-1] / 3), 12))
    sides = {side: outward(sample, [side * place for place in places], is_costly) for side in (-1, 1)}
    least = accuracy() / 10 * max(abs(value) for samples in sides.values() for value, _ in samples)
    for side, samples in sides.items():
        values, k = [value for value, _ in samples], last_that_counts(samples, least) + 1
        if k < len(values) and abs(values[-1]) <= abs(values[-4]) / 2:
            found.append((side * places[k], blurred(0, least)))
            continue
        ends = [*zip(places, values, strict=False)][-3:]
        rates = [mp.log(a / b) / (t - s) if a * b > 0 else -1 for (s, a), (t, b) in pairwise(ends)]
        if not (rates[1] > 1e-6 and abs(rates[0] - rates[1]) < rates[1] / 1000):
            raise Unsolved("an integral diverges, or converges too slowly")
        rest = values[-1] / rates[1]
        found.append((side * ends[-1][0], blurred(rest, rest * (rates[0] / rates[1] - 1) * (3 + 1 / rates[1]))))
    return found


def trapezoids(g: Expr, v: Symbol, a: Number, b: Number, known: Known) -> Number | None:
    """The integral of a smooth g that vanishes at both ends, where each halving of the step doubles the digits. Or None."""
    sample, earlier = sampler(g, v, known), mp.inf
    samples = [(t, *sample(t)) for t in mp.linspace(a, b, 13)]
    for _ in range(6):
        size = mp.fsum(abs(value) for _, value, _ in samples) * (b - a) / len(samples)
        has_ends = max(abs(samples[0][1]), abs(samples[-1][1])) > accuracy() * size
        if any(key[1] == "switch" for key in samples[0][2]) or (has_ends and len(samples) > 40):
            break
        total = mp.fsum(value for _, value, _ in samples) * (b - a) / (len(samples) - 1)
        if abs(total - earlier) < accuracy() ** 0.8 * size and not any(unresolved([(t, u) for t, _, u in samples])):
            for key in (key for key in samples[0][2] if key[1] == "argument"):
                known.watch(key, "root", 1 + math.sinh(min(abs(u.get(key, 0)) for *_, u in samples)))
            return blurred(total, accuracy() * size)
        middles = [(t, *sample(t)) for t in ((one[0] + other[0]) / 2 for one, other in pairwise(samples))]
        samples, earlier = sorted(samples + middles, key=lambda own: own[0]), total
    return None


def summed(e: Expr, i: Symbol, known: Known) -> Number:
    """The sum over i = 0, 1, 2, ... If the terms fall like a power, by Shanks's transformation of the partial sums."""
    sample = sampler(e, i, known)
    far = outward(sample, [Integer(2**k - 1) for k in range(60 + min(4 * known.depth, 400))])
    sizes = [(abs(value) * 2**k, gauges) for k, (value, gauges) in enumerate(far)]
    last = last_that_counts(sizes, accuracy() / 10 * max(abs(value) for value, _ in far))
    if last < 15 and sizes[-1][0] <= sizes[-4][0] / 2:
        terms = [sample(Integer(k))[0] for k in range(max(64, 2 ** (last + 1)))]
        return blurred(mp.fsum(terms), sizes[last + 1][0])
    terms = [sample(Integer(k))[0] for k in range(2048)]
    alternates = all(a * b < 0 for a, b in pairwise(terms[1024:]))
    powers = [mp.log(abs(a / b), 2) if a and b else -1 for (a, _), (b, _) in pairwise(far[10:])]
    sums = [mp.fsum(terms[: 2**k]) for k in range(1, 12)]
    is_steady = (
        powers and max(powers) < min(powers) + 0.3 and (alternates or all(a * terms[-1] > 0 for a in terms[1024:]))
    )
    if not (
        is_steady and min(powers) > 1.03 - alternates and abs(sums[-1] - sums[-2]) < 0.99 * abs(sums[-2] - sums[-3])
    ):
        raise Unsolved("a sum diverges, or converges too slowly")
    row = mp.shanks(sums, randomized=True)[-1]
    return blurred(row[-1], row[-1] - row[-3])
