"""One integral or sum at a point.

The interval is cut at the kinks and poles that are known exactly. At an end of a piece that is infinite or singular, a
`Tail` takes over; x is ±t, or the end ± 1/t. What lies between is left to Arb's quadrature, or is added up.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import flint
from flint import acb, arb, fmpq

from ..balls import Enclosure, exact, sign
from ..conditions import SIGNS, existence
from ..derivatives import line
from ..functions import ELEMENTARY, Ball, exp, log, step, with_powers
from ..integrals import Integrand, Sense, X, parameter
from ..terms import PI, Term, call, postorder
from .analytic import Analytic
from .tails import POWER, Tail, Unknown

NAN = arb("nan")
_STARTS = (4, 6, 8, 11, 14, 20, 32, 64, 128, 400)  # the values of log₂ T
_MOST_TERMS, _MOST_BOXES = 2**14, 200
_ANY = frozenset({-1, 0, 1})
_POSITIVE = ("exp", "cosh", "sigmoid", "softplus")
_SIGNED = ("mul", "add", "pow", "abs", "gamma", "rgamma")  # whose signs may follow from those of their arguments
_KNOWN = (*ELEMENTARY, "symbol", "number", "pi", "add", "mul", "pow", "polygamma", "bessel")


class Diverges(Exception):
    pass


class End(NamedTuple):
    """One end of a piece, which lies on this `side` of it. The place None is infinite."""

    place: Ball
    side: int
    is_inner: bool = False


@functools.lru_cache(256)
def _compiled(*terms: Term) -> Enclosure:
    return Enclosure(terms)


@functools.lru_cache(256)
def _lines(body: Term) -> list[tuple[Term, Term]]:
    """The slopes and offsets of the straight lines at whose zeros an operation has a kink, a pole or an edge."""
    special = (
        t.args[0] for t in postorder([body]) if t.op in ("abs", "step", "sign") or (existence(t) and len(t.args) == 1)
    )
    return [found for item in dict.fromkeys(special) if (found := _line(item))]


@functools.lru_cache(1024)
def _line(item: Term) -> tuple[Term, Term] | None:
    return line(item, X.name) if all(t.op in ("symbol", "number", "add", "mul") for t in postorder([item])) else None


class Problem:
    """`inner` encloses an integral in the body, from its integrand, its arguments and `bits`."""

    def __init__(self, own: Integrand, args: Sequence[Ball], bits: int, inner: Callable[..., Ball]) -> None:
        args = [arg if (value := exact(arg)) is None else fmpq(*value.as_integer_ratio()) for arg in args]
        self.own, self.args, self._is_sum, self._inner = own, args, own.is_sum, inner
        self._point = {parameter(k).name: value for k, value in enumerate(args[2:])}
        self._body = with_powers(own.body, self._elementary)
        self._is_nested = any(item.op == "integral" for item in postorder([own.body]))
        known = [int(arg.rel_one_accuracy_bits()) - 8 for arg in args if type(arg) is arb]
        self._bits = max(1, min([bits * 2 // 3 if self._is_nested else bits, *known]))
        self._analytic = Analytic(self._body, args[2:], functools.partial(inner, bits=self._bits + 4))
        ends: list[Ball] = [None if infinite else arg for infinite, arg in zip(own.infinite, args, strict=False)]
        start, end = ends
        self._direction, is_ordered = 1, start is None or end is None or start < end
        if self._is_sum and not (end is None and type(start) is fmpq and start.q == 1):
            raise Unknown
        if not is_ordered and own.sense is not Sense.PROPER:
            raise Unknown
        if not is_ordered and end < start:
            start, end, self._direction = end, start, -1
        pairs = (_compiled(*pair)(self._point) for pair in _lines(own.body) if not self._is_sum)
        zeros = {-b / a for a, b in pairs if type(a) is type(b) is fmpq and a != 0}
        cuts = sorted(x for x in zeros if (start is None or start < x) and (end is None or x < end))
        self._pieces = [
            (End(a, 1, k > 0), End(b, -1, k < len(cuts)))
            for k, (a, b) in enumerate(itertools.pairwise([start, *cuts, end]))
        ]

    def another(self, own: Integrand, args: Sequence[Ball], bits: int) -> Problem:
        return Problem(own, args, bits, self._inner)

    def _elementary(self, k: Term, base: Term) -> Term | None:
        """A whole power by the sign of its base, if that is known."""
        if (side := None if X.name in base.free else sign(self._at(base, fmpq(0)))) is None:
            return None
        return exp(k * log(side * base)) * (call("cos", PI * k) if side < 0 else 1) if side else 1 - step(2 * k - 1)

    def _at(self, item: Term, x: Ball) -> Ball:
        return _compiled(item)({**self._point, X.name: x}, flint.ctx.prec)[0]

    def _tails(self, end: End, other: End, exponents: Sequence[int], order: int) -> Iterator[tuple[Ball, Ball]]:
        """Places ever nearer to the end, each with the integral or the sum beyond it."""
        if end.place is not None and (self._is_sum or self._analytic(acb(end.place), True).is_finite()):
            yield end.place, fmpq(0)
            return
        for exponent in exponents:
            tail = Tail(2**exponent, order)
            if end.place is None:
                x, place = [(fmpq(-end.side), {POWER: fmpq(1)})], fmpq(-end.side * tail.start)
                fits = other.place is None or abs(other.place) + 1 < tail.start
            else:
                x, place = (
                    tail.add([(end.place, {}), (fmpq(end.side), {POWER: fmpq(-1)})]),
                    end.place + fmpq(end.side, tail.start),
                )
                fits = other.place is None or (other.place - end.place) * end.side * tail.start > 2
            with contextlib.suppress(Unknown):
                if fits:
                    terms = tail.of(
                        self._body, {X.name: x, **{name: tail.add([(c, {})]) for name, c in self._point.items()}}
                    )
                    is_bounded = not end.is_inner or tail.is_bounded(terms)
                    terms = terms if end.place is None else tail.multiply(terms, [(fmpq(1), {POWER: fmpq(-2)})])
                    if tail.diverges(terms):
                        raise Diverges
                    if is_bounded and (not end.is_inner or self._exists(end.place, end.place, is_cut=True)):
                        yield place, tail.total(terms, self._is_sum)

    def converges(self) -> Ball:
        """A tail that starts far out nearly always has a bound. One that starts early leaves less to search for poles."""
        for exponents in ((24, 400), (6, 14)):
            found = [
                [next(self._tails(*ends, exponents, 2), None) for ends in (own, own[::-1])] for own in self._pieces
            ]
            if all(a and b and (self._exists(a[0], b[0]) or self._each_exists(a[0], b[0])) for a, b in found):
                return fmpq(1)
        raise Unknown

    def _each_exists(self, first: Ball, last: Ball) -> bool:
        few = self._is_sum and last - first < _MOST_BOXES
        return few and all(self._exists(fmpq(k), fmpq(k)) for k in range(int(first), int(last)))

    def _exists(self, a: Ball, b: Ball, is_cut: bool = False) -> bool:
        """Whether the body exists and is bounded from a to b. At a cut, exp(p·log|u|) may stand for |u|ᵖ at 0."""
        for item in postorder([self._body]):
            if item.op == "integral" and not item.integrand.is_entire:
                ok = self._everywhere(item, a, b, lambda value: arb(value).is_finite())
            elif (condition := existence(item)) and not (is_cut and item.op == "log" and item.args[0].op == "abs"):
                ok = self._signs(condition.term, a, b) <= SIGNS[condition.relation]
            else:
                ok = item.op in (*_KNOWN, "integral")
            if not ok:
                return False
        return True

    def _signs(self, item: Term, a: Ball, b: Ball) -> frozenset[int]:
        """The signs that a term may have from a to b, given that it exists."""
        if item.op in _POSITIVE:
            return frozenset({1})
        if a == b or _line(item):
            ends = {sign(self._at(item, x)) for x in (a, b)}
            return _ANY if None in ends or {-1, 1} <= ends else _ANY & ends
        parts, found = [self._signs(arg, a, b) for arg in item.args if item.op in _SIGNED], _ANY
        if item.op == "mul":
            return functools.reduce(lambda one, other: frozenset(s * t for s in one for t in other), parts)
        if item.op in ("pow", "abs"):
            is_odd = item.op == "pow" and item.exponent.denominator == 1 and item.exponent % 2
            return parts[0] if is_odd else frozenset(map(abs, parts[0]))
        for side in (1, -1) if item.op == "add" else (1,) if parts == [{1}] else ():
            if all(part <= {0, side} for part in parts):
                found = frozenset({side} if {side} in parts else {0, side})
        if (
            0 in found
            and (side := sign(self._at(item, a)) or 0)
            and self._everywhere(item, a, b, lambda value: sign(value) == side)
        ):
            return frozenset({side})
        return found

    def _everywhere(self, item: Term, a: Ball, b: Ball, holds: Callable[[Ball], bool]) -> bool:
        pending = [(arb(a), arb(b))]
        for low, high in pending:
            if not holds(self._at(item, low.union(high))):
                if len(pending) > (_MOST_BOXES // 10 if self._is_nested else _MOST_BOXES):
                    return False
                middle = ((low + high) / 2).mid()
                pending += [(low, middle), (middle, high)]
        return True

    def value(self) -> Ball:
        if self._is_sum:
            return self._sum()
        tails = [[self._tails(*ends, _STARTS, 5) for ends in (piece, piece[::-1])] for piece in self._pieces]
        firsts = [[next(side, (NAN, NAN)) for side in sides] for sides in tails]
        tolerance, total = sum(self._size(a, b) for (a, _), (b, _) in firsts) / 2**self._bits, arb(0)
        limit = 40 if self._bits < 8 else self._bits * (48 if self._is_nested else 250)
        for sides, found in zip(tails, firsts, strict=True):
            if not (arb(tolerance).is_finite() and total.is_finite()):
                raise Unknown
            (a, before), (b, after) = (
                _nearer(side, *first, tolerance) for side, first in zip(sides, found, strict=True)
            )
            middle = acb.integral(
                self._analytic, acb(a), acb(b), rel_tol=arb(2) ** -self._bits, abs_tol=tolerance, eval_limit=limit,
                depth_limit=limit, use_heap=True,
            )  # fmt: skip
            total += before + after + (middle.real if middle.is_finite() else NAN)
        return self._direction * total

    def sign(self, item: Term) -> int | None:
        """That of the variable between the ends, or of a term without it."""
        if item is not X:
            return sign(self._at(item, fmpq(0)))
        return 1 if (start := self._pieces[0][0].place) is not None and start >= 0 else None

    def values(self, items: Sequence[Term]) -> list[Ball]:
        return [self._at(item, fmpq(0)) for item in items]

    def truncated(self, bits: int) -> tuple[Ball, Ball, Ball, Ball]:
        """For a body that is not negative: finite ends that leave out a share of 2^−bits, and bounds on that part and on all."""
        total = abs(self.value()).upper()
        if not total.is_finite() or self._direction < 0:
            raise Unknown
        sides = self._pieces[0], self._pieces[-1][::-1]
        (a, before), (b, after) = (self._small_tail(*ends, total / 2**bits) for ends in sides)
        return a, b, (before + after).upper(), total

    def _small_tail(self, end: End, other: End, tolerance: Ball) -> tuple[Ball, Ball]:
        """A place beyond which the integral is within the tolerance, and a bound on that. A far one is drawn in by boxes."""
        found = next((pair for pair in self._tails(end, other, _STARTS, 5) if abs(pair[1]) <= tolerance), None)
        if not found:
            raise Unknown
        place, rest = found[0], arb(abs(found[1]))
        for _ in range(_MOST_BOXES if end.place is None else 0):
            nearer = place - place / 16
            more = rest + abs(self._at(self._body, arb(nearer).union(arb(place))) * (place - nearer))
            if not (more <= tolerance and abs(nearer) > 1 + abs(other.place or 0)):
                break
            place, rest = nearer, more
        return place, rest

    def _sum(self) -> Ball:
        (start, end), best, head, size = self._pieces[0], NAN, arb(0), arb(0)
        done = int(start.place)
        for place, rest in self._tails(end, start, [k for k in _STARTS if 2**k <= _MOST_TERMS], 6):
            if not (self._exists(fmpq(done), place) or self._each_exists(fmpq(done), place)):
                break
            terms = [self._at(self._body, fmpq(k)) for k in range(done, int(place))]
            head, size, done = sum(terms, head), sum(map(abs, terms), size), int(place)
            best = head + rest
            if arb(rest).rad() <= size / 2**self._bits or self._is_nested:
                break
        return best

    def _size(self, a: Ball, b: Ball) -> Ball:
        """A guess at the integral of the magnitude, from a few points that crowd toward the origin."""
        low, high, count = arb(a).asinh(), arb(b).asinh(), 3 if self._is_nested else 16
        places = [(low + (high - low) * (k + 0.43) / count).mid() for k in range(count)]
        values = (abs(self._analytic(acb(v.sinh().mid()), False)) * v.cosh() for v in places)
        return (sum((value for value in values if value.is_finite()), arb(0)) * abs(high - low) / count).mid()


def _nearer(tails: Iterator[tuple[Ball, Ball]], place: Ball, rest: Ball, tolerance: Ball) -> tuple[Ball, Ball]:
    """The first tail that is known well enough, or the last that gained anything."""
    while (
        not arb(rest).rad() <= tolerance and (found := next(tails, None)) and 2 * arb(found[1]).rad() < arb(rest).rad()
    ):
        place, rest = found
    return place, rest
