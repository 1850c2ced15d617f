"""The guided search: it reads from a claim's formulas where they change, and visits each regime that it can reach.

A cell is one state for every guard. From a point in a new cell each coordinate line is solved for the guards' marks, and
cells with states that random points lack are followed first, so that several rare conditions come to hold at once.
Newton's method reaches what no coordinate line crosses: a small disc, the top of a bump, the least of a gap.
"""

from __future__ import annotations

import heapq
import itertools
import math
import random
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

from flint import arb, ctx, fmpq

from ...symbolic.core import balls
from ...symbolic.core.conditions import SIGNS, Condition, Role
from ...symbolic.core.terms import Term, add, postorder, term
from .crests import crests
from .descent import descend
from .guards import Guard, Kind, guards
from .lines import Line
from .meter import Meter, Point, decimal, finite, magnitude, rational, snapped
from .space import Case, Space, Weights
from .sweep import anywhere

OPERATIONS = 60_000
_LARGEST_GUARD, _MOST_GUARDS = 1200, 48
_LINES, _MOVED, _DESCENTS = 12, 9, 8
_NEWTON_SIZE = 12_000
_PLENTY = 24
_WAVES, _CRESTS = 2, 4
_SCALES = (1, 7, 31, 53, 97, 211, 401, 997, 9973)
Cell = tuple[int | None, ...]


class Explorer:
    """Cases of the domain in as many cells as the budget allows. `cost` is that of judging one.

    The symbols in `fixed` keep the values that they start with.
    """

    def __init__(
        self, space: Space, seed: int, terms: Sequence[Term], conditions: Sequence[Condition] = (),
        gaps: Sequence[Term] = (), relation: str = "==", cost: int = 0, fixed: Collection[str] = (),
    ) -> None:  # fmt: skip
        self._space, self._rng, self._relation, self._cost = space, random.Random(seed), relation, cost
        self._fixed = frozenset(fixed)
        self._walls = [c for c in space.conditions if c.term.free and not c.over]
        self._limits = [c for c in conditions if c.role is Role.EXISTS and not c.over and self._is_searchable(c.term)]
        self._gaps = [gap for gap in dict.fromkeys(gaps) if self._is_searchable(gap)][:_MOST_GUARDS]
        own = dict.fromkeys([*guards(gaps), *guards(terms, conditions), *guards(c.term for c in self._walls)])
        self._guards = [
            *(Guard(c.term, Kind.WALL) for c in self._walls),
            *itertools.islice((g for g in own if self._is_searchable(g.term)), _MOST_GUARDS),
            *(Guard(gap, Kind.GAP) for gap in self._gaps),
        ]
        self._terms = tuple(guard.term for guard in self._guards)
        numbers = [item.data for item in postorder(self._terms) if item.op == "number"]
        height = max((max(n.numerator.bit_length(), n.denominator.bit_length()) for n in numbers), default=0)
        self._meter = Meter(min(128 + 2 * height, 2000))
        self._weights: Weights = {}
        self._cells: set[Cell] = set()
        self._common: set[tuple[int, int | None]] = set()
        self._shown: set[tuple[int, int | None]] = set()
        self._examples: dict[tuple[int, int | None], balls.Ball] = {}
        self._queue: list[tuple[float, int, Point, Cell]] = []
        self._given, self._choosy = 0, False
        self.touch: Case | None = None
        """A point right beside one of the domain at which the gap of a strict inequality comes down to zero."""

    def unusual(self, starts: Sequence[Case]) -> Iterator[Case]:
        """Fewer cases, for a route on which each is dear: only those with a new state or several rare ones."""
        if not starts:
            yield from self.cases(starts)
        elif any(guard.kind is not Kind.WALL for guard in self._guards):
            self._choosy = True
            yield from self.cases(starts, operations=OPERATIONS // 4)

    def cases(
        self, starts: Sequence[Case], simple: Sequence[Case] = (), operations: int = OPERATIONS
    ) -> Iterator[Case]:
        """`starts` are random cases of the domain, and there may be none. `simple` ones lead to plainer witnesses."""
        if not self._guards:
            return
        starts = starts or [anywhere(self._space, self._rng) for _ in range(3)]
        self._weights = starts[0].weights
        points, plain = (
            [{k: fmpq(*v.as_integer_ratio()) for k, v in c.values.items()} for c in cases] for cases in (starts, simple)
        )
        with self._meter.allowing(operations):
            self._common = {pair for point in points[:6] for pair in enumerate(self._cell(point))}
        for point in [*plain[:1], *points[:2]]:
            with self._meter.allowing(operations):
                yield from self._lines(point)
        for position in self._unturned():
            with self._meter.allowing(operations // 2):
                yield from self._turn(position, points)
        with self._meter.allowing(2 * operations):
            yield from self._follow()
        if self._relation != "==":
            yield from self._minimise(points, operations)
            yield from self._beats(points[0], operations)
        with self._meter.allowing(operations):  # a rational point, on a curve where the sides meet
            for point in plain if self.touch else ():
                yield from self._lines(point)

    def _is_searchable(self, item: Term) -> bool:
        return bool(item.free) and item.free <= self._space.ranges.keys() and len(postorder([item])) <= _LARGEST_GUARD

    def _cell(self, point: Point) -> Cell:
        values = self._meter(self._terms, point)
        cell = tuple(guard.state(value) for guard, value in zip(self._guards, values, strict=True))
        for pair, value in zip(enumerate(cell), values, strict=True):
            self._examples.setdefault(pair, value)
        return cell

    def _outside(self, cell: Cell) -> int:
        return sum(state not in SIGNS[wall.relation] for wall, state in zip(self._walls, cell, strict=False))

    def _rare(self, position: int, state: int | None) -> bool:
        kind = self._guards[position].kind
        if state is None or (position, state) in self._common or kind is Kind.WAVE:
            return False
        if kind is Kind.GAP:
            return state not in SIGNS[self._relation]
        return (
            state in SIGNS[self._walls[position].relation] if kind is Kind.WALL else kind is not Kind.EDGE or state != 0
        )

    def _visit(self, point: Point, always: bool = False) -> Iterator[Case]:
        cell = self._cell(point)
        new, outside = cell not in self._cells, self._outside(cell)
        rare = [k for k, state in enumerate(cell) if self._rare(k, state)]
        if new:
            self._cells.add(cell)
            worth = sum(1 if cell[k] or self._guards[k].kind is Kind.RAMP else 0.4 for k in rare)
            heapq.heappush(
                self._queue,
                (0.7 * outside + 2 * (None in cell[: len(self._walls)]) - worth, len(self._cells), point, cell),
            )
        unshown = {(k, state) for k, state in enumerate(cell) if state is not None} - self._common - self._shown
        wanted = (new and (unshown or len(rare) > 1)) if self._choosy else new or always or self._given < _PLENTY
        if wanted and not outside and self._space.contains(case := self._case(point)):
            self._given += 1
            self._shown |= unshown
            yield case
            self._meter.charge(self._cost)

    def _case(self, point: Point) -> Case:
        return Case({name: Fraction(int(value.p), int(value.q)) for name, value in point.items()}, self._weights)

    def _snapped(self, point: Point) -> Point:
        return {name: value if name in self._fixed else snapped(value) for name, value in point.items()}

    def _names(self, terms: Sequence[Term], count: int) -> list[str]:
        """Some of the terms' symbols. The coefficients of stand-ins come last."""
        names = sorted(frozenset().union(*(item.free for item in terms)) - self._fixed)
        self._rng.shuffle(names)
        return sorted(names, key=lambda name: "#" in name)[:count]

    def _lines(self, point: Point) -> Iterator[Case]:
        """The cheap guards that matter most go first on every line, in case the budget ends."""
        searched = [guard for guard in self._guards if guard.kind is not Kind.GAP or self._relation != "=="]
        lines = {name: Line(self._meter, point, name) for name in self._names([g.term for g in searched], _LINES)}
        seen: set[tuple[str, fmpq]] = set()
        for kinds in ((Kind.WALL, Kind.KINK, Kind.RAMP), (Kind.EDGE, Kind.WAVE), (Kind.GAP,)):
            for name, line in lines.items():
                for guard in searched:
                    if guard.kind in kinds:
                        line.add(guard)
                for stop in line.stops():
                    if (name, stop) not in seen:
                        seen.add((name, stop))
                        yield from self._visit(
                            line.at(stop), Kind.GAP in kinds and self._relation == ">" and stop in line.marks
                        )
                if Kind.GAP in kinds and self._relation == ">":
                    self._watch(line, name)

    def _watch(self, line: Line, name: str) -> None:
        """Look for a mark toward which a gap falls without end, and at which each strict condition still holds."""
        conditions = [*self._walls, *self._limits]
        gaps = [gap for gap in self._gaps if name in gap.free]
        for mark, side in itertools.product(sorted(line.marks) if gaps and not self.touch else (), (1, -1)):
            steps = [side * fmpq(2) ** (magnitude(mark) - self._meter.bits * k // 8) for k in (6, 3)]
            near, far = (self._meter(gaps, line.at(mark + step), 5) for step in steps)
            if any(abs(a) * 1000 < b for a, b in zip(near, far, strict=True)):
                with ctx.workprec(2 * self._meter.bits):
                    places = mark + steps[0], arb(mark - steps[0]).union(arb(mark + steps[0]))
                beside, around = (self._meter([c.term for c in conditions], line.at(place)) for place in places)
                if self._space.contains(self._case(line.at(places[0]))) and all(
                    balls.satisfies(a, c.relation) and (c.relation == ">=" or balls.satisfies(b, c.relation))
                    for c, a, b in zip(conditions, beside, around, strict=True)
                ):
                    self.touch = self._case(line.at(mark))
                    return

    def _unturned(self) -> Iterator[int]:
        """The guards in several variables that have not been seen on both sides of zero, or near it."""
        wanted = {Kind.WALL: [1], Kind.KINK: [1, -1], Kind.EDGE: [1, -1], Kind.RAMP: [0]}
        positions = (
            k for k, guard in enumerate(self._guards)
            if len(guard.term.free) > 1 and any((k, state) not in self._examples for state in wanted.get(guard.kind, ()))
        )  # fmt: skip
        return itertools.islice(positions, _DESCENTS)

    def _turn(self, position: int, points: Sequence[Point]) -> Iterator[Case]:
        item = self._terms[position]
        for point in points[:3]:
            side = balls.sign(self._meter([item], point)[0])
            found = (
                self._descend(side * item, point, self._movable(item), position >= len(self._walls)) if side else point
            )
            yield from self._visit(self._snapped(found))
            yield from self._visit(found)
            if not side or self._guards[position].state(self._meter([item], found)[0]) != side:
                return

    def _movable(self, item: Term) -> list[str]:
        size = len(postorder([item]))
        return self._names([item], max(1, min(_MOVED, math.isqrt(_NEWTON_SIZE // size))))

    def _descend(self, objective: Term, point: Point, names: Sequence[str], inside: bool = True) -> Point:
        walls = [c.term for c in (*self._walls, *self._limits) if c.relation != "!=" and inside]
        return descend(self._meter, objective, point, names, list(dict.fromkeys(walls)))

    def _follow(self) -> Iterator[Case]:
        while self._queue:
            _, _, point, cell = heapq.heappop(self._queue)
            yield from self._lines(point)
            yield from self._join(point, cell)

    def _join(self, point: Point, cell: Cell) -> Iterator[Case]:
        """Keep the point's rare states and add one that was seen elsewhere, as where two slanting strips cross."""
        own = [k for k, state in enumerate(cell) if self._rare(k, state) and state and len(self._terms[k].free) > 1]
        here = dict(zip(own, self._meter([self._terms[k] for k in own], point), strict=True))
        others = [
            (k, value)
            for (k, state), value in self._examples.items()
            if state and self._rare(k, state) and k not in own
        ]
        for k, value in others[:4] if own else ():
            targets = {j: rational(ball) for j, ball in {**here, k: value}.items()}
            parts = [
                (self._terms[j] - term(Fraction(int(t.p), int(t.q)))) ** 2 for j, t in targets.items() if t is not None
            ]
            distance = add(*parts)
            if distance.free:
                yield from self._visit(self._descend(distance, point, self._movable(distance), False))

    def _minimise(self, points: Sequence[Point], operations: int) -> Iterator[Case]:
        """From the lowest starts. Every other descent leaves a variable alone, or a homogeneous gap would just shrink."""
        waving = any(guard.kind is Kind.WAVE for guard in self._guards)
        spread = [
            {k: v if k in self._fixed else v * scale for k, v in point.items()}
            for scale in _SCALES[: 9 if waving else 1]
            for point in points
        ]
        for gap in self._gaps[:_DESCENTS]:
            ranked: list[tuple[float, int]] = []
            with self._meter.allowing(operations // len(self._gaps)):
                for k, point in enumerate(spread):
                    height, *walls = self._meter([gap, *(wall.term for wall in self._walls)], point)
                    if finite(height) and (k < len(points) or all(value > 0 for value in walls)):
                        ranked.append((balls.centre(height), k))
            for attempt, (_, k) in enumerate(sorted(ranked)[: max(2, _DESCENTS // len(self._gaps))]):
                with self._meter.allowing(operations):
                    names = self._movable(gap)
                    names = names[1:] if attempt % 2 and len(names) > 1 else names
                    yield from self._settle(gap, self._descend(gap, spread[k], names), names)

    def _beats(self, start: Point, operations: int) -> Iterator[Case]:
        """Minima near the lowest crests, where a gap holds several waves in one symbol."""
        walls = [wall.term for wall in self._walls if wall.relation != "!="]
        for gap in self._gaps[:1]:
            angles = [guard.term for guard in guards([gap]) if guard.kind is Kind.WAVE]
            shared = [(a, name) for name in self._movable(gap) for a in angles if name in a.free]
            shared = [(a, name) for a, name in shared if sum(name in other.free for other in angles) > 1]
            for (angle, name), side in itertools.product(shared[:_WAVES], (1, -1)):
                found: list[tuple[float, Point]] = []
                with self._meter.allowing(_CRESTS * operations):
                    for crest in crests(self._meter, gap, angle, walls, start, name, side):
                        found.append(crest)
                for _, point in heapq.nsmallest(2, found, key=lambda crest: crest[0]):
                    with self._meter.allowing(operations):
                        yield from self._visit(self._descend(gap, point, self._movable(gap)), True)

    def _settle(self, gap: Term, point: Point, names: Sequence[str]) -> Iterator[Case]:
        """Try a minimum. If the gap is zero there, look for rational coordinates, one at a time, that keep it so."""
        yield from self._visit(point, True)
        plain = self._snapped(point)
        yield from self._visit(plain, True)
        if self._relation == ">" and abs(self._meter([gap], point)[0]) < arb(2) ** -(self._meter.bits // 3):
            yield from self._lines(plain)
            if loose := [name for name in names if plain[name] == point[name] and point[name].height_bits() > 64]:
                value = point[loose[0]]
                rough = {**plain, loose[0]: decimal(*sorted((value * 3 / 4, value * 5 / 4)))}
                yield from self._settle(gap, self._descend(gap, rough, loose[1:]) if loose[1:] else rough, loose[1:])
