"""Certified values of terms at a point: exact rationals while they last, then Arb balls."""

from __future__ import annotations

import functools
import importlib
import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from types import ModuleType

import flint
from flint import arb, fmpq

from .conditions import SIGNS, Condition, continuity
from .functions import ELEMENTARY, ORDERED, Ball
from .integrals import INTEGRALS
from .matrix_functions import MATRIX_FUNCTIONS
from .terms import Rational, Term, add, call, postorder, rebuild

Box = dict[str, tuple[Ball, Ball]]  # the rational ends of each symbol
Point = Mapping[str, Fraction]

PRECISION = 192
_EXACT_BITS = 4096
_BOXES, _COSTLY_BODY = 300, 200
_PROBES = [Fraction(n, d) for n, d in ((2, 7), (11, 5), (-5, 4), (1, 19), (29, 3), (-3, 11), (-17, 2))]
_UNKNOWN = arb("nan")


class Enclosure:
    """Evaluates some terms in ball arithmetic. It is built once and called at many points."""

    def __init__(self, roots: Iterable[Term]) -> None:
        roots = list(roots)
        self.free = frozenset().union(*(root.free for root in roots))
        order = postorder(roots)
        position = {item: k for k, item in enumerate(order)}
        self._start = [fmpq(t.value.numerator, t.value.denominator) if t.op == "number" else None for t in order]
        self._symbols = [(k, item.name) for k, item in enumerate(order) if item.op == "symbol"]
        self._steps: list[tuple[int, str, Term, int, list[int]]] = []  # with the first argument apart from the others
        self._length = len(order)
        self.integrates = False  # whether a value takes a quadrature, whose accuracy is far below the precision
        shared: dict[tuple[str, tuple[Term, ...]], list[int]] = {}  # one list for all the entries of a matrix function
        for k, item in enumerate(order):
            if item.op in MATRIX_FUNCTIONS:
                if (key := (item.op, item.args)) not in shared:
                    shared[key] = [position[arg] for arg in item.args]
                    self._length += MATRIX_FUNCTIONS[item.op].cost * len(item.args)
                self._steps.append((k, "matrix", item, 0, shared[key]))
            elif item.op not in ("number", "symbol"):
                if item.op in INTEGRALS:
                    self._length += _integration_cost(item)
                    self.integrates |= item.op == "integral"
                first, *rest = [position[arg] for arg in item.args] or [0]
                self._steps.append((k, item.op, item, first, rest))
        self._roots = [position[root] for root in roots]

    def __len__(self) -> int:
        """Roughly what one evaluation costs, in arithmetic operations."""
        return self._length

    def __call__(self, point: Mapping[str, Ball], precision: int = PRECISION) -> list[Ball]:
        values: list[Ball] = self._start.copy()
        matrices: dict[int, Sequence[Sequence[Ball]]] = {}
        for place, name in self._symbols:
            value = point[name]
            values[place] = value if type(value) in (fmpq, arb) else fmpq(value.numerator, value.denominator)
        with flint.ctx.workprec(precision):
            for place, op, item, first, rest in self._steps:
                value = values[first]
                if op == "mul":
                    for k in rest:
                        value = value * values[k]
                    if type(value) is fmpq and value.height_bits() > _EXACT_BITS:
                        value = arb(value)
                elif op == "add":
                    for k in rest:
                        value = value + values[k]
                elif op == "pow":
                    value = _power(value, item.exponent)
                elif op in INTEGRALS:
                    args = [values[k] for k in (first, *rest)][: len(item.args)]
                    value = _quadrature().enclose(op, item.integrand, args, precision)
                elif op == "matrix":
                    if id(rest) not in matrices:
                        matrices[id(rest)] = MATRIX_FUNCTIONS[item.op].enclose([values[k] for k in rest])
                    value = matrices[id(rest)][item.entry[0]][item.entry[1]]
                else:
                    value = _function(op, value, *map(values.__getitem__, rest))
                values[place] = value
        return [values[k] for k in self._roots]


@functools.cache
def _quadrature() -> ModuleType:
    """Imported late, since it encloses the parts of an integrand with this module."""
    return importlib.import_module(".quadrature.enclosure", __package__)


def cost(roots: Iterable[Term]) -> int:
    """The number of nodes, with a quadrature or a test of convergence as so many evaluations of its integrand."""
    return sum(1 + _integration_cost(item) for item in postorder(roots))


def _integration_cost(item: Term) -> int:
    if item.op not in INTEGRALS:
        return 0
    return min(cost([item.integrand.body]), _COSTLY_BODY) * (500 if item.op == "integral" else 100)


def _function(op: str, argument: Ball, *others: Ball) -> Ball:
    if op == "pi":
        return arb.pi()
    if op == "abs":
        return abs(argument)
    if op in ORDERED and all(arb(arg).is_finite() for arg in (argument, *others)):
        return ORDERED[op].ball(*map(arb, (argument, *others)))
    if op not in ELEMENTARY or not (ball := arb(argument)).is_finite():
        return _UNKNOWN
    return ELEMENTARY[op].ball(ball)


def _power(base: Ball, exponent: Rational) -> Ball:
    if base == 0:
        return base if exponent > 0 else _UNKNOWN
    if exponent.denominator != 1:
        if not base > 0:  # a ball that reaches below zero encloses the root of its other part
            return (
                _power(arb(base.upper()), exponent).union(arb(0))
                if exponent > 0 and arb(base).contains(0) and base.is_finite()
                else _UNKNOWN
            )
        return (
            arb(base).sqrt() ** exponent.numerator
            if exponent.denominator == 2
            else arb(base) ** fmpq(*exponent.as_integer_ratio())
        )
    if type(base) is fmpq and base.height_bits() * abs(exponent) > _EXACT_BITS:
        base = arb(base)
    if type(base) is arb and exponent > 0 and base.contains(0):  # where Arb's own power gives up
        top = arb(abs(base).upper()) ** exponent
        return top.union(arb(0) if exponent % 2 == 0 else -top)
    return base**exponent


def sign(value: Ball) -> int | None:
    """The sign if it is certain."""
    return 1 if value > 0 else -1 if value < 0 else 0 if value == 0 else None


def somewhere_fails(item: Term, relation: str, known: Sequence[Condition] = (), tries: int = 12) -> bool:
    """Whether the term certainly breaks its relation to zero at one of a few fixed points where it exists and the facts hold."""
    known = [replace(fact, term=_concrete(fact.term)) for fact in (*known, *continuity([item]))]
    item = _concrete(item)
    names = sorted(item.free.union(*(fact.term.free for fact in known)))
    inside, value, probes = Conditions(known), Enclosure([item]), {}
    for k, name in enumerate(names):
        own = Conditions([fact for fact in known if fact.term.free == {name}])
        values = [probe + Fraction(k * k + k, 97 + 8 * k * k) for probe in _PROBES]
        probes[name] = [v for v in values if own.unmet({name: v}) is None] or values
    is_slow = any(t.op in INTEGRALS for t in postorder([item, *(fact.term for fact in known)]))
    for attempt in range(1 if is_slow or not names else tries):
        stride, offset = divmod(attempt, len(_PROBES))
        point = {name: row[(offset + k * stride) % len(row)] for k, (name, row) in enumerate(probes.items())}
        if inside.unmet(point) is None:
            found = value(point, PRECISION // 3 if value.integrates else PRECISION)[0]
            if satisfies(found, relation) is False:
                return True
            if not arb(found).is_finite():
                break
    return False


def _concrete(root: Term) -> Term:
    """The term with a fixed sum of two exponentials in place of each unspecified function."""
    done: dict[Term, Term] = {}
    for item in postorder([root]):
        args = [done.get(arg, arg) for arg in item.args]
        if item.op == "function":
            name, counts = item.unspecified
            rng = random.Random(name)
            rates = [[Fraction(rng.randint(5, 40), 23 * side) for _ in args] for side in (1, -1)]
            waves = [
                (math.prod(map(pow, own, counts)), add(*[x * rate for x, rate in zip(args, own, strict=True)]))
                for own in rates
            ]
            done[item] = add(*[call("exp", phase) * size for size, phase in waves])
        elif any(arg in done for arg in item.args):
            done[item] = rebuild(item, args)
    return done.get(root, root)


def satisfies(value: Ball, relation: str) -> bool | None:
    """Whether the value certainly stands in the relation to zero, or certainly does not."""
    found = sign(value)
    if found is None:
        return True if relation == ">=" and value >= 0 else None
    return found in SIGNS[relation]


def centre(value: Ball) -> float:
    return float(arb(value).mid())


def radius(value: Ball) -> float:
    return 0.0 if type(value) is fmpq else float(value.rad()) if value.is_finite() else math.inf


def exact(value: Ball) -> Fraction | None:
    """The value as a fraction, if it is known without error and is of a printable size."""
    if type(value) is arb:
        if not (value.is_exact() and value.is_finite() and abs(value.man_exp()[1]) < _EXACT_BITS):
            return None
        value = value.fmpq()
    return Fraction(int(value.p), int(value.q))


def rational_bounds(top: Ball, bottom: Ball) -> tuple[Fraction | None, Fraction | None]:
    """Fractions below and above a quotient. They are equal if the quotient is known exactly."""
    with flint.ctx.workprec(PRECISION):
        value = top / bottom
        return (exact(value), exact(value)) if type(value) is fmpq else (exact(value.lower()), exact(value.upper()))


def digits(value: Ball, count: int) -> str:
    """A short fraction as it is, and anything else to `count` significant digits."""
    fraction = exact(value)
    if fraction is not None and max(abs(fraction.numerator), fraction.denominator) < 10**12:
        return str(fraction)
    with flint.ctx.workprec(4 * count + 64):
        ball = arb(value)
        if ball.contains(0):
            return "0" if ball.rad() < 1e-6 else str(ball.str(3))  # which shows how little is known
        return str(ball.str(count, radius=False))


class Conditions:
    """Checks some conditions in ball arithmetic. It is built once and used at many points."""

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self._conditions = conditions
        self._values = Enclosure(c.term for c in conditions if not c.over)
        self._paths = {c: Enclosure([c.term]) for c in conditions if c.over}

    def broken(self, box: Mapping[str, Ball]) -> bool:
        """Whether some plain condition fails on the whole of a box of balls."""
        plain = [condition for condition in self._conditions if not condition.over]
        return any(satisfies(value, c.relation) is False for c, value in zip(plain, self._values(box), strict=True))

    def unmet(self, point: Point, precision: int = PRECISION) -> tuple[Condition, int | None] | None:
        """None if all certainly hold. Otherwise the first that may not, with the sign that breaks it if that is certain."""
        values = iter(self._values(point, precision))
        for condition in self._conditions:
            if condition.over:
                box = dict.fromkeys(condition.over, (fmpq(0), fmpq(1)))
                met = holds_on_box(self._paths[condition], condition.relation, box, point)[0]
                # A value beyond zero, on both sides if only zero is barred, persists at nearby points.
                sides = [condition.term, -condition.term][: 1 + (condition.relation == "!=")]
                found = -int(
                    met is False and all(holds_on_box(Enclosure([t]), ">=", box, point)[0] is False for t in sides)
                )
            else:
                value = next(values)
                met, found = satisfies(value, condition.relation), sign(value) or 0
            if not met:
                return condition, None if met is None else found
        return None


def holds_on_box(
    enclosure: Enclosure, relation: str, box: Box, point: Point, budget: int = _BOXES,
    slopes: Enclosure | None = None, walls: Conditions | None = None,
) -> tuple[bool | None, dict[str, Ball]]:  # fmt: skip
    """Whether a term keeps its relation to zero on a box, by bisection, and if not the point that shows it.

    Parts that break the `walls` do not count.
    With the term's `slopes`, the mean value theorem sharpens the enclosure on a part where the term is continuous.
    A finite enclosure shows that it is: a pole or a jump in the part leaves none.
    """
    pending, seen = [box], set()
    for part in pending:
        if len(pending) > budget:
            return None, {}
        middle = {name: (low + high) / 2 for name, (low, high) in part.items()}
        spread = {name: arb(low).union(arb(high)) for name, (low, high) in part.items()}
        whole = enclosure({**point, **spread})[0]
        if satisfies(whole, relation) or (walls and walls.broken(spread)):
            continue
        at_middle = enclosure({**point, **middle})[0]
        if not walls or walls.unmet(middle) is None:
            seen.add(sign(at_middle))
            if satisfies(at_middle, relation) is False or (relation == "!=" and {-1, 1} <= seen):
                return False, middle
        changes = (
            [slope * (spread[name] - middle[name]) for name, slope in zip(part, slopes(spread), strict=True)]
            if slopes and arb(whole).is_finite()
            else []
        )
        if changes and satisfies(sum(changes, at_middle), relation):
            continue
        widths = {name: (high - low) / (box[name][1] - box[name][0]) for name, (low, high) in part.items()}
        name = max(widths, key=widths.__getitem__)
        pending += [{**part, name: (part[name][0], middle[name])}, {**part, name: (middle[name], part[name][1])}]
    return True, {}
