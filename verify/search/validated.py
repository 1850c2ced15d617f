"""Judging a claim at one point by validated solves, where a flow or a network has left it without closed forms."""

from __future__ import annotations

import contextlib
from fractions import Fraction

import numpy as np
from flint import arb, ctx

from ...symbolic.core import balls
from ...symbolic.core.conditions import SIGNS, Condition
from ...symbolic.core.terms import NoClosedForm, TooLarge
from ...symbolic.kernel.rings.ring import Undefined
from ...symbolic.tactics.solving.flows import FlowSolver
from ...symbolic.validated.points import enclose
from ...symbolic.validated.series import Unenclosed
from ...symbolic.validated.solver import Budget
from ..model.findings import Case, Finding, Gap, Status
from ..proofs.comparison import entry_gaps, gap
from ..words.exact import ExactRoute, solver
from ..words.objects.perceptrons import GivenWeights
from .space import Space

_BITS, _SHARP = (44, 100), 1e-8


class ValidatedProbe:
    """`stored` has the weights of the perceptrons that the search does not draw, and `work` limits the solves at a point."""

    def __init__(self, space: Space, stored: GivenWeights, work: int) -> None:
        self._space, self._stored, self._work = space, stored, work
        self._shared = self._route({})

    def _route(self, drawn: GivenWeights) -> ExactRoute:
        space = self._space
        return ExactRoute(
            space.facts, space.stand_ins, FlowSolver(solver(space.facts), False), {**self._stored, **drawn}
        )

    def sides(self, case: Case, bits: int = _BITS[0]) -> tuple[list[balls.Ball], list[balls.Ball]] | None:
        """Each side's entries, if the point is certainly in the domain and both certainly exist there."""
        drawn = {
            name: [[Fraction(repr(value)) for value in part.ravel().tolist()] for part in parts]
            for name, parts in case.weights.items()
        }  # as the report writes them
        route, relation = self._route(drawn) if drawn else self._shared, self._space.statement.relation
        with contextlib.suppress(NoClosedForm, TooLarge, Undefined, Unenclosed):
            conditions = []
            for own in (relation, *self._space.unsolved):
                left, right = route.closed(own.left), route.closed(own.right)
                gaps, kind = entry_gaps(own, left, right)
                conditions += [*left.conditions, *right.conditions]
                conditions += [Condition(item, kind) for item in gaps if own is not relation]
            entries = [item for side in (relation.left, relation.right) for item in route.closed(side).value.flat]
            values = enclose(entries, conditions, case.values, bits, Budget(self._work))
            return values[: len(values) // 2], values[len(values) // 2 :]
        return None

    def look(self, case: Case) -> Finding | None:
        """A certified failure, or that the claim holds to within the width of the balls. None if they do not tell."""
        relation = self._space.statement.relation
        for bits in _BITS:
            if not (found := self.sides(case, bits)):
                return None
            with ctx.workprec(4 * bits):
                gaps, kinds = zip(*(gap(relation, arb(a), arb(b)) for a, b in zip(*found, strict=True)), strict=True)
            signs = [*map(balls.sign, gaps)]
            wrong = [k for k, sign in enumerate(signs) if sign is not None and sign not in SIGNS[kinds[0]]]
            if wrong := [k for k in wrong if gaps[k] == 0 or gaps[k].rel_accuracy_bits() > 20]:
                k = max(wrong, key=lambda k: abs(balls.centre(gaps[k])))
                a, b = found[0][k], found[1][k]
                size = max(abs(balls.centre(a)), abs(balls.centre(b)))
                count = 9 if abs(gaps[k]) > 1e-5 * size else 15
                difference = -gaps[k] if "<" in relation.relation else gaps[k]
                shown = balls.digits(a, count), balls.digits(b, count), balls.digits(difference, 6)
                component = tuple(map(int, np.unravel_index(k, relation.left.shape)))
                worst = Gap(component, *shown, balls.radius(gaps[k]), certified=True)
                return Finding(case, Status.FAILS, abs(balls.centre(gaps[k])), gap=worst)
            width = max((balls.radius(gaps[k]) for k, sign in enumerate(signs) if sign is None), default=0.0)
            allowed = all(sign in SIGNS[kinds[0]] or (sign is None and kinds[0] != ">") for sign in signs)
            if allowed and width <= _SHARP:
                return Finding(case, Status.HOLDS, resolution=2 * width)
        return None
