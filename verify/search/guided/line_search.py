"""The zeros and turning points of switching functions along one coordinate, however far out or close together."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from flint import arb, ctx, fmpq, fmpq_poly

from ....symbolic.core import balls
from ....symbolic.core.conditions import is_rough
from ....symbolic.core.derivatives import diff
from ....symbolic.core.terms import PI, ZERO, Term, postorder, term
from .arithmetic import LARGEST_EXPONENT, Evaluator, Point, finite, magnitude, nearby_fraction, rational, short_decimal
from .switches import TURNS, Kind, Switch, factors

_DECADES = (1, 2, 4, 8, 16, 40, 120, 400, 1100)
_SIZES = [
    *(fmpq(k, 7) for k in (2, 4, 6, 9, 12, 16, 22, 30, 45)),
    *(fmpq(10) ** (s * k) for k in _DECADES for s in (1, -1)),
]
_SCAN = [fmpq(0), *_SIZES, *(-size for size in _SIZES)]
_APPROACH = [side * fmpq(10) ** -k for k in (3, 12, 60, 1100) for side in (1, -1)]
_LEVELS = {Kind.STEP: [ZERO, term(1), term(-1)], Kind.WAVE: [PI * k / 2 for k in range(1 - TURNS, TURNS)]}
_HIGHEST_DEGREE, _LARGEST_POLYNOMIAL = 24, 40_000
_BRACKETS = 10
_FARTHEST_ANGLE = 10**12


class Line:
    """The line through a point along one coordinate. Its `marks` are the zeros and turning points found so far.

    The scan for later ones also samples around the marks, since narrow features lie there.
    """

    def __init__(self, evaluate: Evaluator, point: Point, name: str) -> None:
        self._evaluate, self._point, self._name = evaluate, point, name
        self.marks: set[fmpq] = set()
        self._scan = {point[name], *_SCAN}
        self._bracket_ends: set[fmpq] = set()  # scanned points next to a crossing
        self._solved: dict[Term, list[fmpq]] = {}
        self._fractions: dict[Term, tuple[fmpq_poly, fmpq_poly] | None] = {}

    def at(self, value: fmpq) -> Point:
        return {**self._point, self._name: value}

    def add(self, switch: Switch) -> None:
        if self._name in switch.term.free:
            steep = switch.kind in (Kind.DOMAIN, Kind.POLE, Kind.KINK)
            if not any(map(is_rough, postorder([switch.term]))):  # whose derivative is costly
                self._mark(diff(switch.term, self._name), False)
            for level in _LEVELS.get(switch.kind, [ZERO]):
                self._mark(switch.term - level, steep)

    def stops(self) -> list[fmpq]:
        """A point in each stretch between the marks and beyond them, and then the marks, each from the origin outward."""
        marks = sorted(self.marks)
        if not marks:
            return []
        ends = [marks[0] - 2 * (1 + abs(marks[0])), *marks, marks[-1] + 2 * (1 + abs(marks[-1]))]
        between = [short_decimal((3 * a + b) / 4, (a + 3 * b) / 4) for a, b in itertools.pairwise(ends)]
        far_apart = [a for pair in itertools.pairwise(marks) for a, b in (pair, pair[::-1]) if a and b / a > 8]
        between += [short_decimal(*sorted((2 * a, 3 * a))) for a in far_apart]
        groups = between, map(nearby_fraction, marks), marks, self._bracket_ends
        return list(dict.fromkeys(stop for group in groups for stop in sorted(group, key=lambda v: (abs(v), v < 0))))

    def _mark(self, item: Term, steep: bool) -> None:
        """Add the zeros of the term. With `steep`, later scans approach them over many orders of magnitude."""
        for factor in factors(item):
            if self._name in factor.free:
                if factor not in self._solved:
                    fraction = self._fraction(factor)
                    self._solved[factor] = self._roots(fraction[0]) if fraction else self._crossings(factor)
                for mark in self._solved[factor]:
                    self.marks.add(mark)
                    self._scan |= {mark, mark - (near := self._spacing(mark)), mark + near}
                    self._scan |= {mark + (abs(mark) or 1) * step for step in _APPROACH if steep}

    def _spacing(self, value: fmpq) -> fmpq:
        return fmpq(2) ** (magnitude(value) - self._evaluate.bits + 8)

    def _fraction(self, root: Term) -> tuple[fmpq_poly, fmpq_poly] | None:
        """The term as a quotient of polynomials in the coordinate, if it is one. Irrational coefficients are rounded."""
        done, one = self._fractions, fmpq_poly([1])
        order = postorder([root], lambda t: t in done or self._name not in t.free)
        if any(t.op not in ("symbol", "add", "mul") and (t.op != "pow" or t.exponent.denominator > 1) for t in order):
            return None
        fixed = list({arg: None for t in order for arg in t.args if self._name not in arg.free and arg not in done})
        for item, ball in zip(fixed, self._evaluate(fixed, self._point), strict=True):
            done[item] = None if (value := rational(ball)) is None else (fmpq_poly([value]), one)
        self._evaluate.charge(4 * len(order))
        for item in order:
            parts = [part for arg in item.args if (part := done[arg])]
            done[item] = _combined(item, parts) if len(parts) == len(item.args) else None
        return done[root]

    def _roots(self, poly: fmpq_poly) -> list[fmpq]:
        found = []
        for factor, _ in poly.numer().factor()[1] if poly.degree() > 0 else ():
            self._evaluate.charge(10 * factor.degree() ** 2)
            if factor.degree() == 1:
                found.append(fmpq(-factor[0], factor[1]))
            else:
                with ctx.workprec(self._evaluate.bits):
                    found += [rational(root.real) for root, _ in factor.complex_roots() if root.imag == 0]
        return [root for root in found if root is not None and abs(magnitude(root)) < LARGEST_EXPONENT]

    def _value(self, item: Term, place: fmpq) -> balls.Ball:
        return self._evaluate([item], self.at(place))[0]

    def _crossings(self, item: Term) -> list[fmpq]:
        """The zeros that a scan for changes of sign finds."""
        signs = [(place, balls.sign(self._value(item, place))) for place in sorted(self._scan)]
        certain = [(place, sign) for place, sign in signs if sign is not None]
        runs = [list(run) for sign, run in itertools.groupby(certain, lambda pair: pair[1]) if sign == 0]
        brackets = [(a, b) for (a, s), (b, t) in itertools.pairwise(certain) if s * t < 0]
        brackets = sorted(brackets, key=lambda ends: min(map(abs, ends)))[:_BRACKETS]
        self._bracket_ends.update(end for ends in brackets for end in ends)
        roots = [self._root_between(item, a, b) for a, b in brackets if b - a > 2 * self._spacing(max(abs(a), abs(b)))]
        return [run[0][0] for run in runs if len(run) == 1] + roots

    def _root_between(self, item: Term, low: fmpq, high: fmpq) -> fmpq:
        """A change of sign between the two, by the Illinois rule, with bisection wherever that is slow."""
        ends, values = [low, high], [arb(self._value(item, low)), arb(self._value(item, high))]
        moved, widths = -1, [4 * (high - low)] * 3
        for _ in range(self._evaluate.bits + 60):
            low, high = ends
            unit = self._spacing(max(abs(low), abs(high))) / 256
            if high - low <= 4 * unit:
                break
            if (place := _middle_scale(low, high)) is None:
                with ctx.workprec(self._evaluate.bits):
                    share = rational(values[0].mid() / (values[0].mid() - values[1].mid()))
                share = fmpq(1, 2) if share is None or 2 * (high - low) > widths[-3] else share
                place = min(max(((low + (high - low) * share) / unit).floor() * unit, low + unit), high - unit)
            value = self._value(item, place)
            if not balls.sign(value):
                return place
            side = int(balls.sign(value) == balls.sign(values[1]))
            with ctx.workprec(self._evaluate.bits):
                values[1 - side] /= 2 if side == moved else 1
                ends[side], values[side], moved = place, arb(value), side
            widths.append(high - low)
        return ends[0]


def quarter_turns(
    evaluate: Evaluator, gap: Term, angle: Term, constraints: Sequence[Term], start: Point, name: str, side: int
) -> Iterator[tuple[float, Point]]:
    """The gap and the point at each quarter turn of the angle, along `name` to one side, until the domain ends.

    Waves of unrelated periods are near their extremes together only now and then, so many turns must be tried.
    """
    terms, point = (angle, diff(angle, name), gap, *constraints), {**start}
    value, slope, *_ = evaluate(terms, point, 1)
    quarter = arb.pi() / 2
    while abs(value) < _FARTHEST_ANGLE and (direction := balls.sign(slope * side)):
        turn, before = round(balls.centre(value / quarter)) + direction, point[name]
        for _ in range(2):  # Newton's method
            if not balls.sign(slope) or (place := rational(point[name] + (turn * quarter - value) / slope)) is None:
                return
            point = {**point, name: place}
            value, slope, height, *inside = evaluate(terms, point, 1)
        if not (point[name] - before) * side > 0:  # the angle turns round, so step over that place
            point = {**point, name: before + side}
            value, slope, height, *inside = evaluate(terms, point, 1)
        if not finite(height) or not all(own > 0 for own in inside):
            return
        yield balls.centre(height), point


def _middle_scale(low: fmpq, high: fmpq) -> fmpq | None:
    """A point between two that differ in sign or in their order of magnitude."""
    if low < 0 < high:
        return fmpq(0)
    small, large = sorted((low, high), key=abs)
    sizes = magnitude(small) if small else magnitude(large) - 32, magnitude(large)
    return fmpq(2) ** (sum(sizes) // 2) * (1 if large > 0 else -1) if sizes[1] - sizes[0] > 3 else None


def _combined(item: Term, parts: list[tuple[fmpq_poly, fmpq_poly]]) -> tuple[fmpq_poly, fmpq_poly] | None:
    """The numerator and denominator of a sum, product or power from those of its arguments, unless they grow too large."""
    if item.op == "symbol":
        return fmpq_poly([0, 1]), fmpq_poly([1])
    top, bottom = parts[0]
    if item.op == "pow":
        if (degree := abs(int(item.exponent))) > _HIGHEST_DEGREE:
            return None
        top, bottom = (part**degree for part in (parts[0] if item.exponent > 0 else parts[0][::-1]))
    for other_top, other_bottom in parts[1:]:
        top = top * other_bottom + other_top * bottom if item.op == "add" else top * other_top
        bottom = bottom * other_bottom
    if bottom == 0:
        return None
    if bottom.degree():
        common = top.gcd(bottom)
        top, bottom = top // common, bottom // common
    degree = max(top.degree(), bottom.degree())
    small = degree <= _HIGHEST_DEGREE and degree * top.numer().height_bits() <= _LARGEST_POLYNOMIAL
    return (top, bottom) if small else None
