"""Arithmetic for the guided search. Its budget counts operations and not time, so that a seed fixes where it stops."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from flint import arb, fmpq

from ....symbolic.core import balls
from ....symbolic.core.terms import Term

Point = Mapping[str, fmpq]
_OVERHEAD, _BUILDING = 8, 6
LARGEST_EXPONENT = 3800
_HUGE_TERM = 2**32


class OutOfBudget(Exception):
    """Ends the block of `Evaluator.budget`."""


class Evaluator:
    """Evaluates terms in ball arithmetic and counts the cost. `bits` is the relative accuracy to which roots are found."""

    def __init__(self, bits: int) -> None:
        self.bits, self._left = bits, 0
        self._enclosures: dict[tuple[Term, ...], balls.Enclosure] = {}

    @contextlib.contextmanager
    def budget(self, operations: int) -> Iterator[None]:
        """The block ends quietly once it has used this much."""
        self._left = operations
        with contextlib.suppress(OutOfBudget):
            yield

    def charge(self, operations: int) -> None:
        self._left -= operations
        if self._left < 0:
            raise OutOfBudget

    def __call__(self, terms: Iterable[Term], point: Point, finer: int = 2) -> list[balls.Ball]:
        """The terms at the point, to `finer` times `bits`."""
        terms = tuple(terms)
        if terms not in self._enclosures:
            self._enclosures[terms] = balls.Enclosure(terms)
            self.charge(_BUILDING * len(self._enclosures[terms]))
        enclosure = self._enclosures[terms]
        self.charge((len(enclosure) + _OVERHEAD) * (1 + finer * self.bits // 1500))
        return enclosure(point, finer * self.bits)


def rational(value: balls.Ball) -> fmpq | None:
    """The middle of a ball, unless it is too large or too small to write down."""
    if type(value) is fmpq:
        return value
    if not value.is_finite():
        return None
    mantissa, exponent = value.mid().man_exp()
    return value.mid().fmpq() if abs(exponent + mantissa.bit_length()) < LARGEST_EXPONENT else None


def magnitude(value: fmpq) -> int:
    """About log₂ of its size."""
    return int(value.p.bit_length() - value.q.bit_length())


def short_decimal(low: fmpq, high: fmpq) -> fmpq:
    """A number with few digits between two different ones, both included."""
    if low <= 0 <= high:
        return fmpq(0)
    unit = fmpq(10) ** (magnitude(high - low) * 30103 // 100000 + 2)
    while (found := (low / unit).ceil() * unit) > high:
        unit /= 10
    return found


def nearby_fraction(value: fmpq) -> fmpq:
    """A much simpler fraction that is very close, as a huge term in the continued fraction shows, or else the value."""
    top, bottom = int(value.p), int(value.q)
    p, q, before_p, before_q = 1, 0, 0, 1
    while bottom and q < _HUGE_TERM**3:
        whole, rest = divmod(top, bottom)
        if q and whole > _HUGE_TERM:
            return fmpq(p, q)
        p, q, before_p, before_q, top, bottom = whole * p + before_p, whole * q + before_q, p, q, bottom, rest
    return value


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def finite(value: balls.Ball) -> bool:
    return type(value) is not arb or bool(value.is_finite())
