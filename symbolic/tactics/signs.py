"""The signs that an expression can take, given some facts. The answer may be too wide, and is never too narrow."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from flint import ctx, fmpq_poly

from ..core import balls
from ..core.conditions import SIGNS, Condition
from ..core.terms import PI, Term
from ..kernel.ring import Poly, Ratio, Undefined, slots
from ..kernel.tower import Tower

SignSet = frozenset[int]
ANY: SignSet = frozenset({-1, 0, 1})
_POSITIVE, _NONNEGATIVE, _NONZERO = SIGNS[">"], SIGNS[">="], SIGNS["!="]
_STEPS = 1500
_HALVINGS = 3
_HIGHEST_DEGREE, _LARGEST_HEIGHT = 40, 2000


class Bound(NamedTuple):
    value: Ratio
    strict: bool


class Signs:
    """`found` holds the possible signs of each term. `feasible` is False if the facts contradict each other.

    A fact tells the signs of its factors, and a factor that is linear in its latest generator bounds that generator.
    Other polynomials are expanded between such bounds, one generator at a time, and their coefficients inspected.
    """

    def __init__(self, terms: Sequence[Term], facts: Sequence[Condition], chosen: Mapping[Term, int], work: int):
        self._tower = Tower(fine=True, signs=chosen, work=work)
        pi, *ratios = self._tower.normal_where_defined([PI, *(fact.term for fact in facts), *terms])
        assert pi is not None
        self._pi, self._ring = pi, self._tower.ring
        self._known: dict[int, SignSet] = {}
        self._cache: dict[int, SignSet] = {}
        self._bounds: dict[tuple[int, int], list[Bound]] = {}
        self._steps = _STEPS
        stated = [(ratio, SIGNS[fact.relation]) for fact, ratio in zip(facts, ratios, strict=False) if ratio]
        self.feasible = all(self._learn(*fact) for fact in stated * 2)
        self.found = []
        for ratio in ratios[len(facts) :] if self.feasible else ():
            if ratio is None:
                raise Undefined
            self._steps = _STEPS
            self.found.append(self._of(ratio))

    def zeros(self) -> list[Term]:
        """The factors that the facts force to be zero."""
        forced = [k for k, signs in self._known.items() if signs == {0} and self.feasible]
        return [self._tower.polynomial(self._ring.factors[k]) for k in forced]

    def _learn(self, ratio: Ratio, allowed: SignSet) -> bool:
        if not ratio.top:
            return 0 in allowed
        self._steps = _STEPS // 10
        constant, powers = self._tower.split(ratio)
        each = {k: _raised(self._factor(k), n) for k, n in powers.items()}
        for k, n in powers.items():
            others = _product([_sign_of(constant), *(signs for j, signs in each.items() if j != k)])
            own = frozenset(s for s in self._factor(k) if _product([_raised(frozenset({s}), n), others]) & allowed)
            if own != self._factor(k):
                self._known[k] = own
                self._cache = {}
                self._bound_by(self._ring.factors[k], own)
        return bool(_product([_sign_of(constant), *each.values()]) & allowed)

    def _bound_by(self, poly: Poly, signs: SignSet) -> None:
        slot = slots(poly)[0]
        coefficients = self._ring.coefficients(poly, slot)
        if len(coefficients) == 2 and coefficients[1].is_constant():
            slope = coefficients[1].leading_coefficient()
            bound = Bound(Ratio(-coefficients[0] / slope, {}), 0 not in signs)
            for side in (1, -1):
                if -side not in signs:
                    self._bounds.setdefault((slot, side if slope > 0 else -side), []).insert(0, bound)

    def _of(self, ratio: Ratio) -> SignSet:
        if not ratio.top:
            return frozenset({0})
        constant, powers = self._tower.split(ratio)
        return _product([_sign_of(constant), *(_raised(self._factor(k), n) for k, n in powers.items())])

    def _factor(self, position: int) -> SignSet:
        if position not in self._cache:
            signs = self._cache[position] = self._known.get(position, ANY)
            for estimate in self._estimates(self._ring.factors[position]) if len(signs) > 1 else ():
                signs &= estimate
                if len(signs) <= 1 or self._steps < 0:
                    break
            self._cache[position] = signs
            if self._steps < 0:
                del self._cache[position]
            return signs
        return self._cache[position]

    def _estimates(self, poly: Poly) -> Iterator[SignSet]:
        """Sets that each hold every sign of the polynomial."""
        self._steps -= 1 + len(poly) // 16
        ring, used = self._ring, slots(poly)
        if self._steps < 0 or len(poly) > 500:
            return
        if not any(self._tower.generators[slot].term.free for slot in used):
            sign = balls.sign(balls.Enclosure([self._tower.polynomial(poly)])({})[0])
            yield ANY if sign is None else frozenset({sign})
            return
        slot = used[0]
        c = [Ratio(part, {}) for part in ring.coefficients(poly, slot)]
        if len(c) > _HIGHEST_DEGREE:
            return
        lows, highs = self._limits(slot)
        if len(used) == 1 and len(c) > 2:
            yield _off_roots([part.top for part in c], lows, highs)
        for low, high in itertools.product([*lows, None], [*highs, None]):
            if low or high:
                yield self._between(c, low, high)
        origin = Bound(ring.zero, False)
        yield self._between(c, origin, None) | self._between(c, None, origin)
        if len(c) == 3:
            discriminant = self._of(ring.sub(ring.mul(c[1], c[1]), ring.scale(ring.mul(c[0], c[2]), 4)))
            if 1 not in discriminant and 0 not in (leading := self._of(c[2])):
                yield leading | (discriminant & {0})
            elif 1 not in discriminant and not (ends := self._of(c[2]) | self._of(c[0])) >= _NONZERO:
                yield ends | {0}
        if len(c) == 2 and c[0].top and slot in ring.relations and ring.relations[slot].degree == 2:
            # In a + b·g the part with the larger square decides.
            part = ring.mul(c[1], Ratio(ring.gens[slot], {}))
            excess = self._of(ring.sub(ring.mul(part, part), ring.mul(c[0], c[0])))
            if not excess >= _NONZERO:
                yield self._of(part if 1 in excess else c[0]) | (excess & {0})
        for low, high in itertools.product(lows, highs):
            yield self._halved(c, low, high, _HALVINGS)

    def _halved(self, c: list[Ratio], low: Bound, high: Bound, depth: int) -> SignSet:
        signs = self._between(c, low, high)
        if not signs >= _NONZERO or not depth or self._steps < 0:
            return signs
        middle = Bound(self._ring.scale(self._ring.add(low.value, high.value), Fraction(1, 2)), False)
        first = self._halved(c, low, middle, depth - 1)
        return ANY if first >= _NONZERO else first | self._halved(c, middle, high, depth - 1)

    def _between(self, c: list[Ratio], low: Bound | None, high: Bound | None) -> SignSet:
        """Descartes' rule, after a substitution that takes s ≥ 0 to the range."""
        ring = self._ring
        start = low or high
        assert start is not None
        finite = low is not None and high is not None
        slope = high.value if low and high else ring.constant(1 if low else -1)
        result, scale = [c[-1]], [ring.one]
        for coefficient in reversed(c[:-1]):
            scale = self._times(scale, ring.one, ring.one if finite else ring.zero)
            result = self._times(result, start.value, slope)
            result = [ring.add(a, ring.mul(coefficient, b)) for a, b in zip(result, scale, strict=True)]
        signs: list[SignSet] = []
        for coefficient in result:
            signs.append(self._of(coefficient))
            if frozenset().union(*signs) >= _NONZERO:
                return ANY
        inside = frozenset().union(*signs) - ({0} if any(0 not in s for s in signs) else set())
        ends = [signs[0]] * (not start.strict) + [signs[-1]] * bool(finite and high and not high.strict)
        return inside.union(*ends)

    def _times(self, poly: list[Ratio], constant: Ratio, slope: Ratio) -> list[Ratio]:
        ring = self._ring
        pairs = zip([*poly, ring.zero], [ring.zero, *poly], strict=True)
        return [ring.add(ring.mul(a, constant), ring.mul(b, slope)) for a, b in pairs]

    def _limits(self, slot: int) -> tuple[list[Bound], list[Bound]]:
        """Lower and upper bounds of a generator, in earlier generators."""
        ring, generator = self._ring, self._tower.generators[slot]
        kind, u = generator.kind, generator.argument
        limits = {side: self._bounds.get((slot, side), [])[:2] for side in (1, -1)}

        def follows(signs: SignSet, value: Ratio) -> None:
            """The generator minus `value` has these signs."""
            for side in (1, -1):
                if -side not in signs:
                    limits[side].append(Bound(value, 0 not in signs))

        half_pi = ring.scale(self._pi, Fraction(1, 2))
        if u is not None:
            argument = self._of(u)
            if kind == "exp":
                follows(argument, ring.one)
                follows(_POSITIVE, ring.zero)
                follows(_NONNEGATIVE if 0 in argument else _POSITIVE, ring.add(u, ring.one))
            elif kind == "root":
                follows(self._of(ring.sub(u, ring.one)), ring.one)
                follows(_NONNEGATIVE if 0 in argument else _POSITIVE, ring.zero)
            elif kind == "log":
                follows(self._of(ring.sub(ring.mul(u, u), ring.one)), ring.zero)
            elif kind in ("sin", "cos"):
                follows(self._sine(u if kind == "sin" else ring.add(u, half_pi)), ring.zero)
            elif kind in ("asin", "atan", "erf"):
                follows(argument, ring.zero)
        if kind in ("sin", "cos", "sign", "erf", "asin", "atan"):
            top = half_pi if kind in ("asin", "atan") else ring.one
            limits[1].append(Bound(ring.scale(top, -1), kind in ("erf", "atan")))
            limits[-1].append(Bound(top, kind in ("erf", "atan")))
        return limits[1], limits[-1]

    def _sine(self, angle: Ratio) -> SignSet:
        ring = self._ring
        for turn in (0, 1, -1):
            past = self._of(ring.sub(angle, ring.scale(self._pi, turn)))
            short = self._of(ring.sub(ring.scale(self._pi, turn + 1), angle))
            if past | short <= _NONNEGATIVE:
                return frozenset({-1 if turn % 2 else 1}) | ((past | short) & {0})
        return ANY


def _off_roots(coefficients: list[Poly], lows: list[Bound], highs: list[Bound]) -> SignSet:
    """The sign of a polynomial in one generator, if each real root is below or above one of its rational bounds."""

    def rationals(bounds: list[Bound]) -> list[Any]:
        return [b.value.top.leading_coefficient() for b in bounds if b.value.top.is_constant() and not b.value.bottom]

    poly = fmpq_poly([part.leading_coefficient() for part in coefficients])
    if poly.numer().height_bits() > _LARGEST_HEIGHT:
        return ANY
    with ctx.workprec(balls.PRECISION):
        roots = [(root.real, count) for root, count in poly.complex_roots() if root.imag == 0]
        rest = [(root, count) for root, count in roots if not any(root < low for low in rationals(lows))]
        if not all(any(root > high for high in rationals(highs)) for root, _ in rest):
            return ANY
    return _sign_of(poly.leading_coefficient() * (-1) ** sum(count for _, count in rest))


def _sign_of(value: Fraction) -> SignSet:
    return frozenset({1 if value > 0 else -1})


def _raised(signs: SignSet, exponent: int) -> SignSet:
    return frozenset(s ** abs(exponent) for s in signs if s or exponent > 0)


def _product(sets: Iterable[SignSet]) -> SignSet:
    result = _POSITIVE
    for signs in sets:
        result = frozenset(a * b for a in result for b in signs)
    return result
