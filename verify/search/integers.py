"""Which values of a claim's integers to try: the solutions of its equalities, and those where a part of it changes sign or turns."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction

from ...symbolic.core import balls
from ...symbolic.core.conditions import Condition
from ...symbolic.core.derivatives import diff
from ...symbolic.core.terms import ZERO, NoClosedForm, Substitution, Term, symbol
from ..model import tree
from ..model.errors import InputError
from ..model.operations import Method, Variable
from ..model.suite import Family, Relation, Statement
from ..model.tree import ADD, INTEGER, Node, is_a, walk
from ..proofs.comparison import gap
from ..words.exact import ExactRoute
from ..words.sums import SUM, polynomial_sum

Values = Mapping[str, int]
_GRID = sorted({round(1.7**k) for k in range(53)})  # up to 10¹²
_LINES, _LINES_ON_EQUALITIES, _MOST_PARTS, _MOST_VALUES = 8, 64, 12, 32


class Integers:
    """Linear equalities determine some integers by the others. `free` has those others, each with its least value."""

    def __init__(self, family: Family, statement: Statement) -> None:
        self._least, self._statement = family.integers, statement
        stated = [*filter(None, map(_condition, statement.assumptions if family.general else ()))]
        self._solved: dict[str, Term] = {}
        for own in stated:
            if own.relation == "==":
                self._eliminate(Substitution(self._solved)(own.term))
        self.free = {name: least for name, least in self._least.items() if name not in self._solved}
        self._determined = balls.Enclosure(self._solved.values())
        stated += [Condition(symbol(name) - least, ">=") for name, least in self._least.items() if least is not None]
        self._stated, self._inside = stated, balls.Conditions(stated)

    def _eliminate(self, equation: Term) -> None:
        """Solve for an integer in which the equation is linear, with the least slope, so that most solutions are whole."""
        slopes = {name: diff(equation, name) for name in self._least if name in equation.free}
        numbers = {
            name: Fraction(slope.value) for name, slope in slopes.items() if slope.op == "number" and slope is not ZERO
        }
        if numbers:
            name = min(numbers, key=lambda own: abs(numbers[own]))
            value = -Substitution({name: ZERO})(equation) / numbers[name]
            self._solved = {**{own: Substitution({name: value})(t) for own, t in self._solved.items()}, name: value}

    def completed(self, values: Values) -> Values | None:
        """All the integers, from the free ones. None if one is not whole, or an assumption on the integers fails."""
        point = {name: Fraction(values[name]) for name in self.free}
        for name, value in zip(self._solved, map(balls.exact, self._determined(point)), strict=True):
            if value is None or value.denominator > 1:
                return None
            point[name] = value
        return None if self._inside.broken(point) else {name: int(point[name]) for name in self._least}

    def small(self, start: Values | None = None) -> Iterator[Values]:
        return _ascending(self.free, start)

    @functools.cached_property
    def special(self) -> list[Values]:
        """Values at a zero of a part, then those beside a change of its sign or a turn. They lie on lines through small ones."""
        statement, put = self._statement, Substitution(self._solved)
        sums = (_term(node) for node in walk(statement.nodes) if node.op is ADD)
        conditions = filter(None, [_condition(statement.relation), *self._stated])
        parts = [*dict.fromkeys(map(put, [*(own.term for own in conditions), *filter(None, sums)]))]
        is_thin = sum(own.relation == "==" for own in self._stated) > len(self._solved)
        found: dict[tuple[int, ...], bool] = {}  # whether no part is zero there
        least = {name: own or 0 for name, own in self.free.items()}
        for part in [own for own in parts if own.free and own.op != "symbol"][:_MOST_PARTS]:
            enclosure = balls.Enclosure([part])
            for name in sorted(part.free):
                others = _ascending({own: self.free[own] for own in sorted(part.free - {name})})
                for start in itertools.islice(others, _LINES_ON_EQUALITIES if is_thin else _LINES):
                    along = _line(enclosure, start, name)
                    for k in _landmarks(along, self.free[name]):
                        if self.completed(values := {**least, **start, name: k}):
                            key = (*values.values(),)
                            found[key] = found.get(key, True) and bool(balls.sign(along(k)))
        ranked = sorted(found, key=lambda key: (found[key], sum(map(abs, key))))
        return [dict(zip(least, key, strict=True)) for key in ranked[:_MOST_VALUES]]


def _ascending(least: Mapping[str, int | None], start: Values | None = None) -> Iterator[Values]:
    """Every choice of values, by the sum of their distances from `start` or the least. Without a least: 0, 1, −1, 2, …"""
    start = start or {name: own or 0 for name, own in least.items()}

    def with_sum(total: int, count: int) -> Iterator[tuple[int, ...]]:
        for first in range(total + 1) if count > 1 else [total]:
            yield from ((first, *rest) for rest in (with_sum(total - first, count - 1) if count > 1 else [()]))

    for total in itertools.count() if least else [0]:
        for ranks in with_sum(total, len(least)):
            yield {
                name: start[name] + (k if own is not None else -(k // 2) if k % 2 == 0 else k // 2 + 1)
                for (name, own), k in zip(least.items(), ranks, strict=False)
            }


def _line(enclosure: balls.Enclosure, start: Values, name: str) -> Callable[[int], balls.Ball]:
    return functools.cache(lambda k: enclosure({**start, name: k})[0])


def _landmarks(value: Callable[[int], balls.Ball], least: int | None) -> set[int]:
    """The whole numbers at which the function turns, and those on each side of a change of its sign."""

    def changes(sign: Callable[[int], int | None], places: list[int]) -> Iterator[int]:
        for low, high in itertools.pairwise(places):
            if (first := sign(low)) != sign(high):
                while high - low > 1:
                    middle = (low + high) // 2
                    low, high = (middle, high) if sign(middle) == first else (low, middle)
                yield high

    grid = sorted(k for k in {0, *_GRID, *(-k for k in _GRID)} if least is None or k >= least)
    turns = {*changes(lambda k: balls.sign(value(k + 1) - value(k)), grid)}
    crossings = changes(lambda k: balls.sign(value(k)), sorted({*grid, *turns}))
    return turns | {k + step for k in crossings for step in (-1, 0, 1)}


def _condition(relation: Relation) -> Condition | None:
    left, right = _term(relation.left), _term(relation.right)
    return Condition(*gap(relation, left, right)) if left and right else None


def _term(root: Node) -> Term | None:
    """The part as a function of real numbers, if it is a scalar formula in the integers alone."""
    if root.free or root.shape:
        return None
    with contextlib.suppress(NoClosedForm, InputError):
        root = tree.replaced(root, {node: polynomial_sum(node) or node for node in walk([root]) if node.op is SUM})
        nodes = [*walk([root])]
        if all(node.op.traits.method is Method.ARITHMETIC and not node.shape for node in nodes):
            real: dict[Node, Node] = {node: tree.symbol(Variable(node.data)) for node in nodes if is_a(node, INTEGER)}
            return ExactRoute().scalar(tree.replaced(root, real))
    return None
