"""The guided search: points in as many regimes of a claim's switching functions as the budget allows.

A cell is a choice of one regime, or state, for every switch. From a point in a new cell, each coordinate line is solved for
the switches' zeros. Cells with states that random points lack go first, so that several rare conditions come to hold at once.
Newton's method reaches what no coordinate line crosses: a small disc, the top of a bump, the minimum of a gap.
"""

from __future__ import annotations

import heapq
import itertools
import math
import random
from collections.abc import Collection, Iterator, Sequence

from flint import arb, ctx, fmpq

from ....symbolic.core import balls
from ....symbolic.core.conditions import SIGNS, Condition, Role
from ....symbolic.core.terms import Substitution, Term, add, postorder, term
from ...model.findings import Case, Weights
from ..equalities.projection import PLANS
from ..space import Space, point_of, values_of
from ..sweep import anywhere
from .arithmetic import Evaluator, Point, finite, fraction, magnitude, nearby_fraction, rational, short_decimal
from .line_search import Line, quarter_turns
from .newton import descend
from .switches import Kind, Switch, jumps, switches

OPERATIONS = 60_000
_LARGEST_SWITCH, _MOST_SWITCHES = 1200, 48
_LINES, _MOVED, _DESCENTS = 12, 9, 8
_NEWTON_SIZE, _PROJECTION_COST = 12_000, 30
_REPEATS = 24  # until this many cases are out, one from a known cell is proposed too
_WAVES, _WAVE_EFFORT = 2, 4
_SCALES = (1, 7, 31, 53, 97, 211, 401, 997, 9973)
State = tuple[int, int | None]  # a switch's position, and its regime
Cell = tuple[int | None, ...]


class Explorer:
    """Proposes cases from the switches in `terms` and `conditions`, and from the `gaps` that `relation` compares with 0.

    `cost` is that of judging one case. The symbols in `fixed` keep the values that they start with.
    """

    def __init__(
        self, space: Space, seed: int, terms: Sequence[Term], conditions: Sequence[Condition] = (),
        gaps: Sequence[Term] = (), relation: str = "==", cost: int = 0, fixed: Collection[str] = (),
    ) -> None:  # fmt: skip
        self._space, self._rng, self._relation, self._cost = space, random.Random(seed), relation, cost
        self._fixed = frozenset(fixed)
        # Along a coordinate line the symbols that linear equalities determine must move too.
        self._eliminated = space.projection.eliminated if space.projection and not fixed else {}
        self._determined, put = balls.Enclosure(self._eliminated.values()), Substitution(self._eliminated)
        domain = [c for c in space.conditions if not c.over and c.relation != "=="]
        if self._eliminated:
            terms, gaps = [*map(put, terms)], [*map(put, gaps)]
            domain, conditions = ([c.substituted(put) for c in own] for own in (domain, conditions))
        self._domain = [c for c in domain if c.term.free]
        self._exists = [c for c in conditions if c.role is Role.EXISTS and not c.over and self._is_searchable(c.term)]
        self._gaps = [gap for gap in dict.fromkeys(gaps) if self._is_searchable(gap)][:_MOST_SWITCHES]
        own = dict.fromkeys([*switches(gaps), *switches(terms, conditions), *switches(c.term for c in self._domain)])
        self._switches = [
            *(Switch(c.term, Kind.DOMAIN) for c in self._domain),
            *itertools.islice((s for s in own if self._is_searchable(s.term)), _MOST_SWITCHES),
            *(Switch(gap, Kind.GAP) for gap in self._gaps),
        ]
        self._terms = tuple(switch.term for switch in self._switches)
        numbers = [item.value for item in postorder(self._terms) if item.op == "number"]
        height = max((max(n.numerator.bit_length(), n.denominator.bit_length()) for n in numbers), default=0)
        self._evaluate = Evaluator(min(128 + 2 * height, 2000))
        self._weights: Weights = {}
        self._cells: set[Cell] = set()
        self._common: set[State] = set()  # of the random starts
        self._covered: set[State] = set()  # of the cases proposed so far
        self._examples: dict[State, balls.Ball] = {}  # a value of the switch in each state seen
        self._queue: list[tuple[float, int, Point, Cell]] = []
        self._yielded, self._rare_only = 0, False
        self.near_tie: Case | None = None
        """A point, in the domain or right beside it, at which the gap of a strict inequality seems to reach zero."""
        self._drops = [*filter(self._is_searchable, jumps(terms))][:_MOST_SWITCHES]
        self._near_drops: dict[Term, Case] = {}  # for each of them, such a point at which it seems to reach zero

    def rare_cases(self, starts: Sequence[Case]) -> Iterator[Case]:
        """Only the cases with a new state or several rare ones, for the numeric route, on which each is costly."""
        if not starts:
            yield from self.cases(starts)
        elif any(switch.kind is not Kind.DOMAIN for switch in self._switches):
            self._rare_only = True
            yield from self.cases(starts, operations=OPERATIONS // 4)

    def cases(
        self, starts: Sequence[Case], simple: Sequence[Case] = (), operations: int = OPERATIONS
    ) -> Iterator[Case]:
        """`starts` are random cases of the domain, and there may be none. `simple` ones lead to simpler witnesses."""
        if not self._switches:
            return
        starts = starts or [anywhere(self._space, self._rng) for _ in range(3)]
        self._weights = starts[0].weights
        points, simple_points = [*map(point_of, starts)], [*map(point_of, simple)]
        with self._evaluate.budget(operations):
            self._common = {pair for point in points[:6] for pair in enumerate(self._cell(point))}
        for point in [*simple_points[:1], *points[:2]]:
            with self._evaluate.budget(operations):
                yield from self._search_lines(point)
        for position in self._uncrossed():
            with self._evaluate.budget(operations // 2):
                yield from self._cross_zero(position, points)
        with self._evaluate.budget(2 * operations):
            yield from self._follow_cells()
        if self._relation != "==":
            yield from self._minimise(points, operations)
            yield from self._scan_waves(points[0], operations)
        with self._evaluate.budget(operations):  # a rational point, on a curve where the sides meet
            for point in simple_points if self.near_tie else ():
                yield from self._search_lines(point)

    def untried_drop(self, tried: Sequence[Case]) -> Case | None:
        """A point near which a rank drops or a step switches, if it does so in that way at none of the cases `tried`."""
        for item, near in self._near_drops.items():
            value = balls.Enclosure([item])
            if not any(balls.sign(value(point_of(case))[0]) == 0 for case in tried):
                return near
        return None

    def _is_searchable(self, item: Term) -> bool:
        return bool(item.free) and item.free <= self._space.ranges.keys() and len(postorder([item])) <= _LARGEST_SWITCH

    def _cell(self, point: Point) -> Cell:
        values = self._evaluate(self._terms, point)
        cell = tuple(switch.state(value) for switch, value in zip(self._switches, values, strict=True))
        for pair, value in zip(enumerate(cell), values, strict=True):
            self._examples.setdefault(pair, value)
        return cell

    def _violations(self, cell: Cell) -> int:
        return sum(state not in SIGNS[c.relation] for c, state in zip(self._domain, cell, strict=False))

    def _is_rare(self, position: int, state: int | None) -> bool:
        """Whether the state is worth following: random points lack it, and the claim may fail in it."""
        kind = self._switches[position].kind
        if state is None or (position, state) in self._common or kind is Kind.WAVE:
            return False
        if kind is Kind.GAP:
            return state not in SIGNS[self._relation]
        if kind is Kind.DOMAIN:
            return state in SIGNS[self._domain[position].relation]
        return kind is not Kind.POLE or state != 0

    def _visit(self, point: Point, always: bool = False) -> Iterator[Case]:
        """Queue the point if its cell is new, and yield it if it is in the domain and wanted."""
        if self._space.is_projected:
            self._evaluate.charge(_PROJECTION_COST * (len(point) + len(self._space.equations)))
            point = point_of(self._space.projected(self._case(point), self._rng.randrange(PLANS)))
        cell = self._cell(point)
        new, outside = cell not in self._cells, self._violations(cell)
        rare = [k for k, state in enumerate(cell) if self._is_rare(k, state)]
        if new:
            self._cells.add(cell)
            worth = sum(1 if cell[k] or self._switches[k].kind is Kind.STEP else 0.4 for k in rare)
            is_unclear = None in cell[: len(self._domain)]
            priority = 0.7 * outside + (2 if is_unclear else 0) - worth
            heapq.heappush(self._queue, (priority, len(self._cells), point, cell))
        unseen = {(k, state) for k, state in enumerate(cell) if state is not None} - self._common - self._covered
        wanted = (new and (unseen or len(rare) > 1)) if self._rare_only else new or always or self._yielded < _REPEATS
        if wanted and not outside and self._space.contains(case := self._case(point)):
            self._yielded += 1
            self._covered |= unseen
            yield case
            self._evaluate.charge(self._cost)

    def _case(self, point: Point) -> Case:
        if self._eliminated:
            found = zip(self._eliminated, self._determined(point), strict=True)
            point = {**point, **{name: rational(value) or fmpq(0) for name, value in found}}
        return Case(values_of(point), self._weights)

    def _simplified(self, point: Point) -> Point:
        return {name: value if name in self._fixed else nearby_fraction(value) for name, value in point.items()}

    def _symbols(self, terms: Sequence[Term], count: int) -> list[str]:
        """Some of the terms' symbols. The coefficients of stand-ins come last."""
        names = sorted(frozenset().union(*(item.free for item in terms)) - self._fixed)
        self._rng.shuffle(names)
        return sorted(names, key=lambda name: name in self._space.coefficients)[:count]

    def _search_lines(self, point: Point) -> Iterator[Case]:
        """Visit the regimes on each coordinate line through the point. Cheap switches go first, in case the budget ends."""
        searched = [switch for switch in self._switches if switch.kind is not Kind.GAP or self._relation != "=="]
        lines = {name: Line(self._evaluate, point, name) for name in self._symbols([s.term for s in searched], _LINES)}
        seen: set[tuple[str, fmpq]] = set()
        for kinds in ((Kind.DOMAIN, Kind.KINK, Kind.STEP), (Kind.POLE, Kind.WAVE), (Kind.GAP,)):
            seek_tie = Kind.GAP in kinds and self._relation == ">"
            for name, line in lines.items():
                for switch in searched:
                    if switch.kind in kinds:
                        line.add(switch)
                for stop in line.stops():
                    if (name, stop) not in seen:
                        seen.add((name, stop))
                        yield from self._visit(line.at(stop), seek_tie and stop in line.marks)
                if seek_tie and not self.near_tie:
                    self.near_tie = self._near_zero(self._gaps, line, name)
                for item in self._drops if Kind.KINK in kinds else ():
                    if item not in self._near_drops and (case := self._near_zero([item], line, name)):
                        self._near_drops[item] = case

    def _near_zero(self, terms: Sequence[Term], line: Line, name: str) -> Case | None:
        """A mark toward which one of the terms tends to zero, and at which each strict condition still holds."""
        conditions = [*self._domain, *self._exists]
        moving = [item for item in terms if name in item.free]
        for mark, side in itertools.product(sorted(line.marks) if moving else (), (1, -1)):
            steps = [side * fmpq(2) ** (magnitude(mark) - self._evaluate.bits * k // 8) for k in (6, 3)]
            near, far = (self._evaluate(moving, line.at(mark + step), 5) for step in steps)
            if any(abs(a) * 1000 < b for a, b in zip(near, far, strict=True)):
                with ctx.workprec(2 * self._evaluate.bits):
                    places = mark + steps[0], arb(mark - steps[0]).union(arb(mark + steps[0]))
                beside, around = (self._evaluate([c.term for c in conditions], line.at(place)) for place in places)
                if self._space.contains(self._case(line.at(places[0]))) and all(
                    balls.satisfies(a, c.relation) and (c.relation == ">=" or balls.satisfies(b, c.relation))
                    for c, a, b in zip(conditions, beside, around, strict=True)
                ):
                    return self._case(line.at(mark))
        return None

    def _uncrossed(self) -> Iterator[int]:
        """The switches in several variables that have not been seen on both sides of zero, or near it."""
        wanted = {Kind.DOMAIN: [1], Kind.KINK: [1, -1], Kind.POLE: [1, -1], Kind.STEP: [0]}
        positions = (
            k for k, switch in enumerate(self._switches)
            if len(switch.term.free) > 1 and any((k, state) not in self._examples for state in wanted.get(switch.kind, ()))
        )  # fmt: skip
        return itertools.islice(positions, _DESCENTS)

    def _cross_zero(self, position: int, points: Sequence[Point]) -> Iterator[Case]:
        """Move a switch toward zero and beyond by Newton's method, from up to three starts."""
        item = self._terms[position]
        for point in points[:3]:
            side = balls.sign(self._evaluate([item], point)[0])
            inside = position >= len(self._domain)
            found = self._descend(side * item, point, self._movable(item), inside) if side else point
            yield from self._visit(self._simplified(found))
            yield from self._visit(found)
            if not side or self._switches[position].state(self._evaluate([item], found)[0]) != side:
                return

    def _movable(self, item: Term) -> list[str]:
        """As many of the term's symbols as Newton's method can afford to move."""
        size = len(postorder([item]))
        return self._symbols([item], max(1, min(_MOVED, math.isqrt(_NEWTON_SIZE // size))))

    def _descend(self, objective: Term, point: Point, names: Sequence[str], inside: bool = True) -> Point:
        constraints = [c.term for c in (*self._domain, *self._exists) if c.relation != "!=" and inside]
        return descend(self._evaluate, objective, point, names, list(dict.fromkeys(constraints)))

    def _follow_cells(self) -> Iterator[Case]:
        while self._queue:
            _, _, point, cell = heapq.heappop(self._queue)
            yield from self._search_lines(point)
            yield from self._combine(point, cell)

    def _combine(self, point: Point, cell: Cell) -> Iterator[Case]:
        """Keep the point's rare states and add one that was seen elsewhere, as where two slanting strips cross."""
        own = [k for k, state in enumerate(cell) if self._is_rare(k, state) and state and len(self._terms[k].free) > 1]
        here = dict(zip(own, self._evaluate([self._terms[k] for k in own], point), strict=True))
        seen = self._examples.items()
        others = [(k, value) for (k, state), value in seen if state and self._is_rare(k, state) and k not in own]
        for k, value in others[:4] if own else ():
            targets = {j: rational(ball) for j, ball in {**here, k: value}.items()}
            distance = add(*[(self._terms[j] - term(fraction(t))) ** 2 for j, t in targets.items() if t is not None])
            if distance.free:
                yield from self._visit(self._descend(distance, point, self._movable(distance), False))

    def _minimise(self, points: Sequence[Point], operations: int) -> Iterator[Case]:
        """Minimise each gap from its lowest starts. Every other descent fixes a symbol, or a homogeneous gap just shrinks."""
        has_waves = any(switch.kind is Kind.WAVE for switch in self._switches)
        spread = [
            {k: v if k in self._fixed else v * scale for k, v in point.items()}
            for scale in _SCALES[: 9 if has_waves else 1]
            for point in points
        ]
        for gap in self._gaps[:_DESCENTS]:
            ranked: list[tuple[float, int]] = []
            with self._evaluate.budget(operations // len(self._gaps)):
                for k, point in enumerate(spread):
                    height, *constraints = self._evaluate([gap, *(c.term for c in self._domain)], point)
                    if finite(height) and (k < len(points) or all(value > 0 for value in constraints)):
                        ranked.append((balls.centre(height), k))
            for attempt, (_, k) in enumerate(sorted(ranked)[: max(2, _DESCENTS // len(self._gaps))]):
                with self._evaluate.budget(operations):
                    names = self._movable(gap)
                    names = names[1:] if attempt % 2 and len(names) > 1 else names
                    yield from self._visit_minimum(gap, self._descend(gap, spread[k], names), names)

    def _scan_waves(self, start: Point, operations: int) -> Iterator[Case]:
        """Where the first gap holds several waves in one symbol, minimise it from the lowest of their quarter turns."""
        constraints = [c.term for c in self._domain if c.relation != "!="]
        for gap in self._gaps[:1]:
            angles = [switch.term for switch in switches([gap]) if switch.kind is Kind.WAVE]
            shared = [(a, name) for name in self._movable(gap) for a in angles if name in a.free]
            shared = [(a, name) for a, name in shared if sum(name in other.free for other in angles) > 1]
            for (angle, name), side in itertools.product(shared[:_WAVES], (1, -1)):
                found: list[tuple[float, Point]] = []
                with self._evaluate.budget(_WAVE_EFFORT * operations):
                    for turn in quarter_turns(self._evaluate, gap, angle, constraints, start, name, side):
                        found.append(turn)
                for _, point in heapq.nsmallest(2, found, key=lambda turn: turn[0]):
                    with self._evaluate.budget(operations):
                        yield from self._visit(self._descend(gap, point, self._movable(gap)), True)

    def _visit_minimum(self, gap: Term, point: Point, names: Sequence[str]) -> Iterator[Case]:
        """Try a minimum. If the gap is zero there, look for rational coordinates, one at a time, that keep it so."""
        yield from self._visit(point, True)
        simplified = self._simplified(point)
        yield from self._visit(simplified, True)
        if self._relation == ">" and abs(self._evaluate([gap], point)[0]) < arb(2) ** -(self._evaluate.bits // 3):
            yield from self._search_lines(simplified)
            if loose := [name for name in names if simplified[name] == point[name] and point[name].height_bits() > 64]:
                value = point[loose[0]]
                rough = {**simplified, loose[0]: short_decimal(*sorted((value * 3 / 4, value * 5 / 4)))}
                lower = self._descend(gap, rough, loose[1:]) if loose[1:] else rough
                yield from self._visit_minimum(gap, lower, loose[1:])
