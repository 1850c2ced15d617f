"""Integrals and differential equations for reproducers, at any precision.

An error estimate cannot see a pulse that lies between its samples. So a step is also held to the gauges of `Known`: the
argument of every function must change slowly from sample to sample, and a step must end where a kink begins.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import combinations, pairwise

from mpmath import mp
from sympy import Add, Array, Dummy, Expr, Symbol

from .derivatives import Rule, derivative, numerical, symbols_in
from .numerics import RUN, Gauges, Known, Number, Unsolved, accuracy, blurred, entries, evaluate, length, real

Rate = Callable[[Number, list[Number]], tuple[list[Number], Gauges]]
Samples = list[tuple[Number, Gauges]]
Estimates = Iterator[tuple[list[Number], Samples]]
Method = Callable[[Rate, list[Number], Number, Number], Estimates]


def extrapolation(rate: Rate, state: list[Number], a: Number, b: Number) -> Estimates:
    """Ever better values at b by the Gragg-Bulirsch-Stoer method: midpoint steps, extrapolated to step zero."""
    earlier: list[list[Number]] = []
    first = rate(a, state)
    with suppress(ArithmeticError):  # the step is too long
        for k in range(1, int(-mp.log10(accuracy())) // 2 + 5):
            h, samples = (b - a) / (2 * k), [(a, first[1])]
            before, now, after = state, state, [y + h * slope for y, slope in zip(state, first[0], strict=True)]
            for step in range(1, 2 * k + 1):
                if step > 1 and max(map(abs, after)) > 1000 * (1 + max(map(abs, now))):
                    raise OverflowError
                slopes, gauges = rate(a + step * h, after)
                samples.append((a + step * h, gauges))
                before, now, after = now, after, [y + 2 * h * slope for y, slope in zip(now, slopes, strict=True)]
            row = [[(u + 2 * v + w) / 4 for u, v, w in zip(before, now, after, strict=True)]]
            for j, old in enumerate(earlier):
                weight = mp.mpf((k - j - 1) ** 2) / (k**2 - (k - j - 1) ** 2)
                row.append([u + (u - v) * weight for u, v in zip(row[j], old, strict=True)])
            earlier = row
            yield row[-1], [*samples[:-1], (b, rate(b, row[-1])[1] if gauges else {})]


@cache
def chebyshev_rule(n: int, digits: int) -> list[tuple[Number, Number]]:
    """The nodes and weights of Clenshaw-Curtis quadrature on [0, 1]."""
    cosines = [mp.cospi(mp.mpf(k) / n) for k in range(2 * n)]
    terms = [mp.mpf(1 if j in (0, n) else 2) / (1 - j * j) for j in range(0, n + 1, 2)]
    sums = [mp.fdot(terms, [cosines[j * k % (2 * n)] for j in range(0, n + 1, 2)]) for k in range(n + 1)]
    return [((1 - cosines[k]) / 2, sums[k] / (2 * n if k in (0, n) else n)) for k in range(n + 1)]


def quadrature(rate: Rate, state: list[Number], a: Number, b: Number) -> Estimates:
    """Ever better values at b of a state whose rate does not depend on it."""
    sample = cache(lambda node: rate(a + (b - a) * node, state))
    for level in range(1, max(7, RUN.digits.bit_length() + 2)):
        rule = chebyshev_rule(2**level, mp.dps)
        totals = [mp.fdot((weight, sample(node)[0][k]) for node, weight in rule) for k in range(len(state))]
        values = [y + (b - a) * total for y, total in zip(state, totals, strict=True)]
        yield values, [(a + (b - a) * node, sample(node)[1]) for node, _ in rule]


def first_kink(samples: Samples) -> list[Number]:
    """Times just after and just before the first change of sign of a switch, by linear interpolation."""
    last: dict[tuple[Hashable, str], tuple[Number, Number]] = {}
    for t, gauges in samples:
        now = {key: (t, u) for key, u in gauges.items() if key[1] == "switch" and u}
        pairs = [(*last[key], v) for key, (_, v) in now.items() if key in last and (v > 0) != (last[key][1] > 0)]
        if pairs:
            root, span = min((s + (t - s) * u / (u - v), t - s) for s, u, v in pairs)
            return [root + span / 700, root - span / 1000]
        last.update(now)
    return []


def unresolved(samples: Samples) -> Iterator[str]:
    """The kinds of the gauges that could hide a feature between two samples."""
    for (_, one), (_, other) in pairwise(samples):
        yield from (key[1] for key, u in one.items() if key[1] != "switch" and abs(other.get(key, u) - u) > 1)
    for (r, before), (s, now), (t, after) in zip(samples, samples[1:], samples[2:], strict=False):
        share = float((s - r) / (t - r))
        for key in (key for key in now.keys() & before.keys() & after.keys() if key[1] == "switch"):
            if abs((1 - share) * before[key] + share * after[key] - now[key]) > abs(now[key]) / 4:
                yield "switch"  # so bent that it might dip through zero


def attempt(estimates: Estimates, state: list[Number], slack: Number) -> tuple[list[Number] | None, Samples]:
    """The first estimate that is accurate and resolved, or else None, and the samples taken."""
    samples: Samples = []
    earlier = None
    for level, (values, samples) in enumerate(estimates):
        if first_kink(samples) or (level == 3 and any(unresolved(samples))):
            break
        rows = list(zip(state, values, earlier or values, strict=True))
        accurate = level > 1 and all(abs(v - w) <= accuracy() * (abs(u) + abs(v)) + slack for u, v, w in rows)
        if accurate and not any(unresolved(samples)):
            return [blurred(v, v - w) for _, v, w in rows], samples
        earlier = values
    return None, samples


def march(method: Method, rate: Rate, state: list[Number], known: Known, continuous: list[int]) -> list[Number]:
    """The state at s = 1 from that at s = 0. A jump in the rate of a `continuous` entry is an ArithmeticError."""
    least = max(accuracy() / 1000 / 10 ** min(known.depth, 300), RUN.floor)
    time, size, growth, stuck, ends = least, mp.one, 1.0, 0, [1 - 2 * least]
    nearest: Gauges = {}
    first, from_zero = rate(time, state)[1], not any(state)
    if any(kind == "hidden" for _, kind in first):
        raise Unsolved("a module turns its time into a Python float, where a solver could step over a pulse")
    while ends:
        end = min(time + size, ends[-1])
        (slopes, gauges), again = rate(time, state), rate(time, state)[0]
        noise = 1000 * (end - time) * max(abs(u - v) for u, v in zip(slopes, again, strict=True))
        slack = max(
            least / 100 * (1 if from_zero else min(1, max(map(abs, state)))), noise * (not RUN.floor), RUN.floor
        )
        after, samples = attempt(method(rate, state, time, end), state, slack)
        if after is not None:
            size, growth, stuck = size * (growth if end < ends[-1] else 1), min(growth + 0.25, 4), 0
        elif end - time > 2 * least:
            kink = {min(max(t, time + least), end - least) for t in first_kink(samples)}
            if continuous and not kink and end - time < 1000 * accuracy():
                raise ArithmeticError("a rate may jump")
            ends += sorted(kink, reverse=True)
            size, growth = (size, growth) if kink else ((end - time) / 2, 1)
            continue
        else:  # the shortest step passes a kink or the edge of a root, and nothing else
            after = [y + (end - time) * slope for y, slope in zip(state, slopes, strict=True)]
            (later, beyond), stuck = rate(end, after), stuck + 1
            samples = [(time, gauges), (end, beyond)]
            if any(abs(later[k] - slopes[k]) > 1000 * least * (1 + abs(slopes[k])) for k in continuous):
                raise ArithmeticError("a rate jumps")
            leaps = any(abs(v - u) > mp.sqrt(accuracy()) * (1 + abs(u)) for u, v in zip(state, after, strict=True))
            if leaps or stuck > 50 or {*unresolved(samples)} - {"root"}:
                raise Unsolved(f"a solver is stuck at {float(time):.1%} of its way, perhaps at a pole or a blow-up")
            after = [blurred(y, (end - time) * (v - u)) for y, u, v in zip(after, slopes, later, strict=True)]
        for _, gauges in samples:
            nearest.update({key: min(abs(u), nearest.get(key, math.inf)) for key, u in gauges.items()})
        time, state, ends = end, after, [t for t in ends if t > end + least / 4]
    # An enclosing solver watches both ends of this one, and how near it came to each feature.
    for k, gauges in enumerate([first, rate(time, state)[1]]):
        known.gauges.update({((k, key), key[1]): u for key, u in gauges.items() if key[1] in ("argument", "switch")})
    for key, u in nearest.items():
        if key[1] == "argument" or (key[1] == "switch" and u * u > least):
            known.watch(key, "root", math.sinh(u) + 1 if key[1] == "argument" else u)
    return state


def solution(
    method: Method, system: Sequence[list[Expr]], s: Symbol, known: Known, continuous: list[int]
) -> list[Number]:
    """The unknowns at s = 1. The system lists them, their rates in s, and their values at s = 0."""
    moved: set[int] = set()
    unknowns, rates, starts = system
    constants = [part for e in [*rates, *starts] for part in constant_parts(e, {s, *unknowns})]
    known.depth = max([length(evaluate(e, known)) for e in constants] + [known.depth])
    with mp.workdps(4 * RUN.digits + 20 + 2 * min(known.depth, 300)):  # spare digits, for what cancels in a rate
        again = Known({e: value for e, value in known.items() if e.is_Symbol})
        fixed = {e: evaluate(e, again) for e in constants}

        def rate(time: Number, state: list[Number]) -> tuple[list[Number], Gauges]:
            here = Known({**fixed, s: time, **dict(zip(unknowns, state, strict=True))})
            slopes = [real(evaluate(e, here)) for e in rates]
            moved.update(k for k, slope in enumerate(slopes) if slope)
            return slopes, here.gauges

        found = march(method, rate, [real(fixed[e]) for e in starts], known, continuous)
    return [y if k in moved else fixed[starts[k]] for k, y in enumerate(found)]  # what stays put is exact


def constant_parts(e: Expr, moving: set[Symbol]) -> list[Expr]:
    return [e] if moving.isdisjoint(e.free_symbols) else [c for part in e.args for c in constant_parts(part, moving)]


def solve(rate: object, state: object, initial: object, s: Symbol, method: Method) -> Array:
    """The solution at s = 1 of d state/ds = rate, from `initial` at s = 0.

    Its derivatives solve the variational equations, unless a rate jumps on the way: they miss the jump's movement.
    """
    rate, state, initial = entries(rate), entries(state), entries(initial)
    parameters = [symbol for symbol in symbols_in(rate, initial) if symbol != s and symbol not in state]
    equations: dict[tuple[Symbol, ...], tuple[list[Expr], list[Expr], list[Expr]]] = {(): (state, rate, initial)}

    def total_derivative(e: Expr, x: Symbol) -> Expr:
        orders = [(by, tuple(sorted([*by, x], key=parameters.index))) for by in equations]
        pairs = [zip(equations[low][0], equations[high][0], strict=True) for low, high in orders if high in equations]
        return Add(derivative(e, x), *[derivative(e, y) * dy for pair in pairs for y, dy in pair])

    @lru_cache(typed=True)
    def solved(settings: Hashable, size: int, *point: Number) -> tuple[dict[Symbol, Number], Known]:
        known = Known(zip(parameters, point, strict=True))
        orders = [*equations][:size]
        system = [entries(part) for part in zip(*map(equations.get, orders), strict=True)]
        lower = {some for by in orders for n in range(len(by)) for some in combinations(by, n)}
        continuous = [k for k in range(len(system[0])) if orders[k // len(state)] in lower]
        return dict(zip(system[0], solution(method, system, s, known, continuous), strict=True)), known

    def partial(by: tuple[Symbol, ...]) -> Rule:
        for some in (some for n in range(len(by) + 1) for some in combinations(by, n) if some not in equations):
            _, rates, starts = equations[some[:-1]]
            equations[some] = ([Dummy() for _ in state], [], [derivative(e, some[-1]) for e in starts])
            equations[some][1].extend(total_derivative(e, some[-1]) for e in rates)

        def values(known: Known) -> list[Number]:
            found, inner = solved((RUN.number, RUN.digits), len(equations) if by else 1, *map(known.get, parameters))
            known.gauges, known.depth = inner.gauges, inner.depth
            return [found[y] for y in equations[by][0]]

        return values

    return Array(numerical(partial, parameters, len(state)))
