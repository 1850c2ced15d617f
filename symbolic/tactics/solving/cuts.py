"""Where to cut an integral's interval: at the kinks, jumps and singularities of its integrand."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence

from ...algebra.factors import factors
from ...core import balls
from ...core.conditions import Condition, continuity
from ...core.derivatives import line
from ...core.expansion import canonical
from ...core.functions import exp, log, sqrt
from ...core.terms import ONE, ZERO, Term, postorder, substitute, symbol
from ...kernel.integration.rules import Improper
from ..prove import is_identically_zero
from ..simplify import simplified
from .integrands import Sign, coefficients

_PROBES = 28


def sample_point(problem: Improper) -> Term:
    """A point inside the interval, off its centre."""
    start, end = problem.start, problem.end
    if start and end:
        return (2 * start + 3 * end) / 5
    return start + ONE / 3 if start else (end or ONE) - ONE / 3


def signs_inside(problem: Improper, domain: Sequence[Condition]) -> Sign:
    """A function that guesses the sign of a term inside the interval.

    One that may have either sign counts as positive. So does a factor of which nothing is known, such as the variable of
    an outer integral.
    """

    @functools.cache
    def sign(item: Term) -> int:
        value = substitute(item, problem.variable, sample_point(problem))
        known = [c for c in (*domain, *problem.known) if not c.term.free.isdisjoint(value.free)]
        plain = canonical(value)
        if all(part.op != "add" for part in postorder([plain])):
            known += [
                Condition(symbol(name), ">") for name in plain.free if not any(name in c.term.free for c in known)
            ]
        below, above = (functools.partial(balls.somewhere_fails, own, ">=", known, _PROBES) for own in (value, -value))
        return -1 if below() and not above() else 1

    return sign


class Cuts:
    """The `points` in rising order, and whether the interval is `turned`, so that its end is below its start.

    The `gaps` are positive if that order is right. The `scales` are positive if the number of points is right.
    `factored` has the parabolas, and the lines whose slope is no number, each as a constant and the distances from its roots.
    """

    def __init__(self, problem: Improper, sign: Sign) -> None:
        x, start, end = problem.variable, problem.start, problem.end
        self._x, self._sign, self._scales = x, sign, list[Term]()
        self.factored: dict[Term, tuple[Term, ...]] = {}
        self.turned = bool(start and end and sign(end - start) < 0)
        ends = ((end, 1), (start, -1)) if self.turned else ((start, 1), (end, -1))
        moving = postorder([problem.integrand], lambda t: x.name not in t.free)
        parts = [t.args[0] for t in moving if t.op in ("abs", "sign", "step")]
        parts += [c.term for c in (*problem.conditions, *continuity([problem.integrand])) if not c.over]
        self._scales += (own for t in moving if t.op == "step" for own in factors(t.args[0]) if x.name not in own.free)
        points, gaps = list[Term](), list[Term]()
        for point in dict.fromkeys(own for part in dict.fromkeys(parts) for own in self._zeros(part)):
            if not any(is_identically_zero(point - other) for other in (*points, start, end) if other):
                margins = [(point - own) * side for own, side in ends if own]
                outside = [-own for own in margins if sign(own) < 0]
                gaps += outside or margins
                if not outside:
                    points.append(point)
        self.points: list[Term] = sorted(points, key=functools.cmp_to_key(self._order))
        gaps += [b - a for a, b in itertools.pairwise(self.points)]
        self.gaps = [*dict.fromkeys(simplified(gap) for gap in gaps if gap.free)]
        self.scales = [*dict.fromkeys(own * sign(own) for own in self._scales if own.free)]

    def _order(self, a: Term, b: Term) -> int:
        return self._sign(a - b)

    def _zeros(self, item: Term) -> Iterator[Term]:
        """The zeros of the term's factors that are linear or quadratic in the variable, or linear in an exp or a log."""
        x = self._x
        for factor in factors(item) if x.name in item.free else ():
            parts = coefficients(factor, x) if x.name in factor.free else {}
            constant, moving = parts.pop(ONE, ZERO), [*parts]
            if moving == [x]:
                self._scales += factors(parts[x])
                root = simplified(-constant / parts[x])
                yield root
                if parts[x].op != "number" and root is not ZERO:
                    self.factored[factor] = (parts[x], x - root)
            elif {x**2} <= {*moving} <= {x, x**2}:
                centre = simplified(-parts.get(x, ZERO) / (2 * parts[x**2]))
                discriminant = simplified(centre**2 - constant / parts[x**2])
                self._scales += factors(discriminant)
                if self._sign(discriminant) > 0:
                    roots = [centre + side * sqrt(discriminant) for side in (-1, 1)]
                    yield from roots
                    self.factored[factor] = (parts[x**2], *(x - root for root in roots))
            elif len(moving) == 1 and moving[0].op in ("exp", "log"):
                value, inner = simplified(-constant / parts[moving[0]]), moving[0].args[0]
                straight = line(inner.args[0] if inner.op == "abs" else inner, x.name)
                if straight and (moving[0].op == "log" or (value is not ZERO and self._sign(value) > 0)):
                    yield ((exp if moving[0].op == "log" else log)(value) - straight[1]) / straight[0]
