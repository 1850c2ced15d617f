"""Moves a point onto the equalities of a domain, exactly.

A *plan* is a sequence of steps. Each solves the equations whose last symbols are its own, given the earlier ones. Plans
differ in the order of the symbols and in the factor taken from each equation, and so reach different components.
"""

from __future__ import annotations

import contextlib
import functools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence

from flint import fmpq

from ....symbolic.core import balls
from ....symbolic.core.terms import Term, add, symbol, term
from ....symbolic.kernel.rings.generators import fraction
from ...model.operations import Variable
from .equations import conflicts, degrees, factors
from .linear import Cones, Linear, NoPoint, Point
from .matrices import Classical
from .quadrics import Quadric

Step = Callable[[Point], Point]
Plan = tuple[Step, ...]
Names = tuple[str, ...]
Terms = tuple[Term, ...]
PLANS, _FEW_EQUATIONS, _ANCHORS, _SMALL_DRAWS = 12, 16, 6, 60


class Projection:
    def __init__(self, terms: Sequence[Term], variables: Mapping[str, Variable], cones: Cones, prepared: Step) -> None:
        """`prepared` does to a point what is done to each before it comes here."""
        self._variables, self._cones, self._prepared = variables, cones, prepared
        self.factors = [factors(item) if len(terms) <= _FEW_EQUATIONS else [item] for item in terms]
        self._names = frozenset().union(*(item.free for item in terms))
        used, self._groups = {variables[name].name for name in self._names}, dict[str, Names]()
        for name, variable in variables.items():
            if variable.name in used:
                self._groups[variable.name] = (*self._groups.get(variable.name, ()), name)
        # Plans share most of their steps.
        self._plan, self._works = functools.cache(self._planned), functools.cache(self._solves_a_random_point)
        self._linear, self._curved = functools.cache(self._linear_step), functools.cache(self._curved_step)
        self._conflicts = functools.cache(conflicts)

    @property
    def is_affine(self) -> bool:
        return all(len(own) == 1 for own in self.factors) and max(degrees(self._equations(0), self._names)) <= 1

    @functools.cached_property
    def eliminated(self) -> dict[str, Term]:
        """Some symbols in terms of the others, by the equations that are linear with rational coefficients."""
        terms = [own[0] for own in self.factors if len(own) == 1]
        linear = [item for item, degree in zip(terms, degrees(terms, self._names), strict=True) if degree == 1]
        with contextlib.suppress(NoPoint):
            return {
                name: add(*(term(fraction(slope)) * (symbol(own) if own else 1) for own, slope in form.items()))
                for name, form in Linear(linear, [*self._variables][::-1], {}).solution({}).items()
            }
        return {}

    def __call__(self, point: Point, choice: int) -> tuple[Point, bool]:
        """The point moved by the first plan that can, from this one on, and whether a generic point stays generic."""
        tried = set()
        for plan in (self._plan((choice + k) % PLANS) for k in range(PLANS)):
            with contextlib.suppress(NoPoint):
                if plan not in tried and self._works(plan):
                    tried.add(plan)
                    return _followed(plan, point), True
        if not self._anchors:
            raise NoPoint
        anchor = self._anchors[choice % len(self._anchors)]
        found = self._walked(point | anchor, point)
        return found, all(found[name] != anchor[name] for name in self._names)

    def _equations(self, choice: int) -> Terms:
        rng = random.Random(choice)
        picked = (own[choice % len(own)] if choice < PLANS // 2 else rng.choice(own) for own in self.factors)
        return (*dict.fromkeys(picked),)

    def _planned(self, choice: int) -> Plan:
        """A plan, made from its last step back: a step must solve every remaining equation that holds one of its symbols."""
        groups, left, steps = [*self._groups.values()][::-1], self._equations(choice), list[Step]()
        groups = groups[choice % len(groups) :] + groups[: choice % len(groups)]
        if choice >= PLANS // 2:
            random.Random(choice).shuffle(groups)
        while left:
            step, names = next(self._last_steps(left, groups), (functools.partial(_checked, left), (*self._names,)))
            steps.insert(0, step)
            left = tuple(item for item in left if item.free.isdisjoint(names))
        return (*steps,)

    def _last_steps(self, terms: Terms, groups: Sequence[Names]) -> Iterator[tuple[Step, Names]]:
        used, pairs = frozenset().union(*(item.free for item in terms)), self._conflicts(terms)
        groups = [group for group in groups if not used.isdisjoint(group)]
        chosen, barred = dict[str, None](), set[str]()
        for name in (name for group in groups for name in reversed(group) if name in used):
            if name not in barred and name not in pairs[name] and chosen.keys().isdisjoint(pairs[name]):
                chosen[name] = None
                barred |= pairs[name]
        if chosen:
            yield self._linear(_touching(terms, (*chosen,)), (*chosen,)), (*chosen,)
        joint = ([group for group in self._groups.values() if not item.free.isdisjoint(group)] for item in terms)
        for names in dict.fromkeys([*(sum(own, ()) for own in joint if len(own) > 1), *groups]):
            if step := self._curved(_touching(terms, names), names):
                yield step, names

    def _linear_step(self, terms: Terms, names: Names) -> Linear:
        return Linear(terms, names, self._cones)

    def _curved_step(self, terms: Terms, names: Names) -> Step | None:
        found = dict(zip(terms, degrees(terms, frozenset(names)), strict=True))
        curved, last = [item for item in terms if found[item] > 1], self._variables[names[-1]]
        if not curved:
            return self._linear(terms, names)
        if len(curved) == 1 and found[curved[0]] == 2:
            return Quadric(curved[0], [item for item in terms if found[item] == 1], names)
        if len(last.entry) == 2 and names == self._groups[last.name]:
            rows, columns = last.entry[0] + 1, last.entry[1] + 1
            if len(names) == rows * columns:  # a hint may have put values in place of some entries
                return Classical(terms, names, (rows, columns))
        return None

    def _solves_a_random_point(self, plan: Plan) -> bool:
        rng = random.Random(0)
        with contextlib.suppress(NoPoint):
            point = {name: fmpq(rng.randint(1, 400), 127) for name in self._variables}
            return bool(_followed(plan, self._prepared(point)))
        return False

    @functools.cached_property
    def _anchors(self) -> list[Point]:
        """Solutions that the plans reach from small whole points, most of whose entries are zero."""
        rng, found = random.Random(0), list[Point]()
        for attempt in range(_SMALL_DRAWS):
            point = dict.fromkeys(self._variables, fmpq(0))
            for group in self._groups.values() if attempt else ():
                point |= {rng.choice(group): fmpq(rng.choice((0, 1, 1, 1, -1, 2))) for _ in range(1 + attempt % 3 // 2)}
            with contextlib.suppress(NoPoint):
                point = _followed(self._plan(attempt % PLANS), self._prepared(point))
                if (anchor := {name: point[name] for own in self._groups.values() for name in own}) not in found:
                    found.append(anchor)
            if len(found) == _ANCHORS:
                break
        return found

    def _walked(self, point: Point, target: Point) -> Point:
        """From one solution to another, by moving one array at a time toward the target."""
        terms = tuple(next((f for f in own if balls.Enclosure([f])(point)[0] == 0), own[0]) for own in self.factors)
        groups = [*self._groups.values()]
        for names in [*groups[::-1], *groups[1:]]:
            step, aim = self._curved(_touching(terms, names), names), point | {name: target[name] for name in names}
            with contextlib.suppress(NoPoint):
                point = step(aim, point) if isinstance(step, Quadric) else step(aim) if step else point
        return point


def _touching(terms: Terms, names: Names) -> Terms:
    own = frozenset(names)
    return tuple(item for item in terms if not own.isdisjoint(item.free))


def _followed(plan: Plan, point: Point) -> Point:
    return functools.reduce(lambda found, step: step(found), plan, point)


def _checked(terms: Terms, point: Point) -> Point:
    """The step for equations that no method solves."""
    if any(map(balls.sign, balls.Enclosure(terms)(point))):
        raise NoPoint
    return point
