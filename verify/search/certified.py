"""Judging a claim at one point from its closed forms, in ball arithmetic."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from flint import arb, ctx, fmpq

from ...symbolic.core import balls
from ...symbolic.core.conditions import SIGNS, Closed, Condition, Role, is_domination, may_jump
from ...symbolic.core.integrals import INTEGRALS
from ...symbolic.core.kinks import flattened
from ...symbolic.core.terms import Substitution, Term, postorder, term
from ...symbolic.tactics.flatness import is_flat
from ...symbolic.tactics.prove import implied, vanishes
from ..model.findings import Case, Finding, Gap, Status
from ..model.suite import Relation
from ..proofs.comparison import entry_gaps

PRECISIONS = (balls.PRECISION, 1024, 12_000)
_SHARP, _SHARP_INTEGRAL = 1e-30, 1e-6  # the second is relative to the sides, or to 1
_MOST_IMPLICATIONS, _IMPLICATION_WORK = 8, 200_000
_TIES, _LARGEST_TIE = 16, 3000


def has_integrals(terms: Iterable[Term]) -> bool:
    return any(item.op in INTEGRALS for item in postorder(terms))


class Side:
    """One side's closed form, ready to evaluate."""

    def __init__(self, closed: Closed, domain: Sequence[Condition] = ()) -> None:
        self.closed, self._domain = closed, domain
        self._conditions = balls.Conditions(closed.conditions)
        self._implied: dict[Condition, bool] = {}
        self._kinks = [c for c in closed.conditions if c.nearby]
        self._arguments = balls.Enclosure(c.term for c in self._kinks)
        self._branches: dict[tuple[Condition, ...], Side] = {(): self}

    @functools.cached_property
    def values(self) -> balls.Enclosure:
        return balls.Enclosure(self.closed.value.flat)

    @functools.cached_property
    def _domination(self) -> balls.Conditions:
        return balls.Conditions([c for c in self.closed.conditions if any(map(is_domination, postorder([c.term])))])

    def is_dominated(self, case: Case) -> bool:
        """Whether each derivative of an improper integral is known to be the integral of the derivative."""
        return self._domination.unmet(case.values) is None

    def branch(self, case: Case) -> Side:
        """The side in the form that holds at the point: this one, unless some of its kinks are flat there."""
        signs = map(balls.sign, self._arguments(case.values) if self._kinks else ())
        flat = tuple(c for c, sign in zip(self._kinks, signs, strict=True) if not sign and is_flat(c, case.values))
        if flat not in self._branches:
            self._branches[flat] = Side(flattened(self.closed, flat), self._domain)
        return self._branches[flat]

    def _unmet(self, case: Case, precision: int) -> tuple[Condition, int | None] | None:
        """A condition that is not known to hold, with its sign. Algebra is tried on those that balls cannot decide."""
        while (unmet := self._conditions.unmet(case.values, precision)) and unmet[1] is None:
            condition = unmet[0]
            spent = condition in self._implied or len(self._implied) >= _MOST_IMPLICATIONS
            if spent or (precision == PRECISIONS[0] and not condition.over):
                break
            self._implied[condition] = implied(condition, self._domain, _IMPLICATION_WORK)
            self._conditions = balls.Conditions([c for c in self.closed.conditions if not self._implied.get(c)])
        return unmet

    def presence(self, case: Case) -> tuple[Status, Condition | None, bool]:
        """HOLDS if the side exists and this formula gives it. If it is ABSENT: why, and whether on an open set."""
        for precision in PRECISIONS[:2]:
            unmet = self._unmet(case, precision)
            if unmet is None:
                return Status.HOLDS, None, False
            condition, sign = unmet
            if sign is not None:
                ours = condition.role in (Role.GENERIC, Role.VALID) or bool(condition.nearby)
                if ours and condition.converges and balls.Enclosure([condition.converges])(case.values)[0] < 0:
                    ours = False
                persists = bool(sign) and not may_jump([condition.term])
                widely = (persists or case.generic) and condition.role is not Role.GIVEN
                return Status.UNCOVERED if ours else Status.ABSENT, condition, widely
            if condition.over or has_integrals([condition.term]):
                return Status.UNCOVERED, condition, False
        return Status.UNCLEAR, None, False


class CertifiedProbe:
    """Compares two sides at points. Its length is the count of graph nodes that one comparison evaluates."""

    def __init__(self, relation: Relation, left: Side, right: Side) -> None:
        self._left, self._right, self._reversed = left, right, "<" in relation.relation
        self._entries, self.relation = entry_gaps(relation, left.closed, right.closed)
        self.gaps = [*dict.fromkeys(self._entries)]
        self.sides = left.closed.conditions, right.closed.conditions
        self.conditions = self.sides[0] + self.sides[1]
        self.existence_size = balls.cost(c.term for c in self.conditions)
        self._gaps = balls.Enclosure(self.gaps)
        self.integrates = self._gaps.integrates
        """Whether a comparison takes quadrature, which is slow and gives about ten digits."""
        self._residuals: balls.Enclosure | None = None
        self._shown: dict[int, balls.Enclosure] = {}
        self._precisions: tuple[int, ...] = PRECISIONS[: 1 if self.integrates else 2]
        self._ties = _TIES
        self._stated, self._branches = relation, {(left, right): self}

    def __len__(self) -> int:
        return len(self._gaps) + self.existence_size

    def sharpen(self, residuals: Sequence[Term] | None) -> None:
        """From now on use a higher precision, and also the gaps' normal forms, in which nothing cancels."""
        self._precisions = PRECISIONS[1:2]
        self._residuals = balls.Enclosure(residuals) if residuals else None

    def _branch(self, case: Case) -> CertifiedProbe:
        sides = self._left.branch(case), self._right.branch(case)
        if sides not in self._branches:
            self._branches[sides] = CertifiedProbe(self._stated, *sides)
        return self._branches[sides]

    def existence(self, case: Case) -> Finding:
        """Whether both sides exist at the point. HOLDS says no more than that."""
        return self._branch(case)._existence(case)

    def _existence(self, case: Case) -> Finding:
        found = {"left": self._left.presence(case), "right": self._right.presence(case)}
        statuses = [status for status, _, _ in found.values()]
        for name, (status, condition, on_open_set) in found.items():
            if status is Status.ABSENT:
                one_sided = on_open_set and Status.HOLDS in statuses
                return Finding(case, Status.ONE_SIDED if one_sided else Status.ABSENT, missing=(name, condition))
        for name, (status, condition, _) in found.items():
            if status is not Status.HOLDS:
                return Finding(case, status, missing=(name, condition))
        return Finding(case, Status.HOLDS)

    def look(self, case: Case, finest: bool = False) -> Finding:
        """Whether the claim holds at the point. `finest` asks for the highest precision."""
        probe = self._branch(case)
        found, worst, difference = probe._compare(case, finest)
        return replace(found, gap=probe._gap(case, worst, difference)) if found.status is Status.FAILS else found

    def violation(self, case: Case, finest: bool = False) -> float | None:
        """By how much the claim fails, if it certainly does. It is infinite where a strict inequality's sides are equal."""
        found, _, difference = self._branch(case)._compare(case, finest)
        return None if found.status is not Status.FAILS else math.inf if difference == 0 else found.residual

    def _compare(self, case: Case, finest: bool) -> tuple[Finding, int, balls.Ball]:
        """The finding and, if it is a failure, the position and the value of the worst gap."""
        found = self._existence(case)
        if found.status is not Status.HOLDS:
            return self._unclear(case) if found.status is Status.UNCLEAR else found, 0, None
        precisions = PRECISIONS[2:] if finest else self._precisions
        for precision in precisions:
            gaps = self._enclose(case, precision, precision == precisions[-1])
            signs = [*map(balls.sign, gaps)]
            if wrong := [k for k, sign in enumerate(signs) if sign is not None and sign not in SIGNS[self.relation]]:
                k = wrong[0] if self._stated.written else max(wrong, key=lambda k: abs(balls.centre(gaps[k])))
                return Finding(case, Status.FAILS, abs(balls.centre(gaps[k]))), k, gaps[k]
            width = max((balls.radius(gaps[k]) for k, sign in enumerate(signs) if sign is None), default=0.0)
            if None not in signs or (self.relation != ">" and width <= self._sharp(case)):
                return Finding(case, Status.HOLDS, resolution=2 * width), 0, None
        return self._unclear(case), 0, None

    def _sharp(self, case: Case) -> float:
        """The width up to which a gap that holds zero counts as zero."""
        if not self.integrates:
            return _SHARP
        sizes = (
            abs(value).lower() for side in (self._left, self._right) for value in map(arb, side.values(case.values))
        )
        return _SHARP_INTEGRAL * max([1.0, *(min(float(size), 1e300) for size in sizes if size.is_finite())])

    def _unclear(self, case: Case) -> Finding:
        """The sides have no usable values here. If the normal form is wrong all the same, the point is a doubt."""
        residuals = self._residuals(case.values, PRECISIONS[1]) if self._residuals else []
        wrong = any(balls.satisfies(value, self.relation) is False for value in residuals)
        return Finding(case, Status.DOUBTFUL if wrong else Status.UNCLEAR)

    def _enclose(self, case: Case, precision: int, last: bool) -> list[balls.Ball]:
        """A ball for each gap. If it has no sign, the normal form is tried, and for a strict inequality exact equality."""
        gaps = self._gaps(case.values, precision)
        unsigned = [k for k, value in enumerate(gaps) if balls.sign(value) is None]
        if unsigned and self._residuals:
            residuals = self._residuals(case.values, precision)
            for k in unsigned:
                if balls.sign(residuals[k]) is not None and gaps[k].is_finite() and gaps[k].overlaps(arb(residuals[k])):
                    gaps[k] = residuals[k]
        for k in unsigned if last and self.relation == ">" and len(self._gaps) <= _LARGEST_TIE else ():
            if balls.sign(gaps[k]) is None and self._ties > 0 and balls.radius(gaps[k]) <= _SHARP:
                if vanishes(Substitution({name: term(v) for name, v in case.values.items()})(self.gaps[k])):
                    gaps[k] = fmpq(0)
                else:
                    self._ties -= 1
        return gaps

    def _gap(self, case: Case, worst: int, found: balls.Ball) -> Gap:
        """Both sides in the first entry that has this gap, to enough digits to show that they differ."""
        position = self._entries.index(self.gaps[worst])
        if position not in self._shown:
            self._shown[position] = balls.Enclosure(s.closed.value.flat[position] for s in (self._left, self._right))
        for precision in (2 * bits for bits in ((96, 192) if self.integrates else PRECISIONS)):
            a, b = self._shown[position](case.values, precision)
            with ctx.workprec(precision):
                difference = a - b
                accurate = type(difference) is fmpq or difference.rel_accuracy_bits() > 24
            if accurate or found == 0:
                break
        count = 12
        while accurate and difference != 0 and count < precision // 3 and _alike(a, b, count):
            count += max(6, count // 8)
        if not accurate:
            difference = -found if self._reversed else found
        component = tuple(map(int, np.unravel_index(position, self._left.closed.value.shape)))
        error = balls.radius(difference)
        shown = balls.digits(a, count), balls.digits(b, count), balls.digits(difference, 6)
        return Gap(component, *shown, error if math.isfinite(error) else 0.0, certified=True)


def _alike(a: balls.Ball, b: balls.Ball, count: int) -> bool:
    """Whether they agree to this many decimal digits, even if one of them is shown as a fraction."""
    with ctx.workprec(4 * count + 64):
        return bool(arb(a).str(count, radius=False) == arb(b).str(count, radius=False))
