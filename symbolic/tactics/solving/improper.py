"""The search for the value of an improper integral, by the kernel's rules.

The interval is cut where the integrand has a kink or a singularity. Each piece of the integrand is then brought to a
standard integral by changes of variable, or given an antiderivative, or left as a term.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence

from ...core import balls
from ...core.conditions import Condition, continuity
from ...core.derivatives import line, solved_for
from ...core.expansion import canonical
from ...core.functions import exp, log, sqrt
from ...core.integrals import Sense, convergence
from ...core.terms import HALF, ONE, PI, ZERO, NoClosedForm, Term, TooLarge, add, call, postorder, substitute
from ...kernel.integration import rules
from ...kernel.integration.rules import Improper, Regular, Value
from ...kernel.integration.tables import HALF_LINE, LINE, PERIOD, UNIT
from ...kernel.rings.ring import Undefined
from ...kernel.tensors.factors import factors
from ...kernel.theorem import Argument, Problem, Prover, Theorem, apply
from ..prove import implied, is_identically_zero
from ..simplify import simplified
from .antiderivatives import antiderivative
from .integrands import Piece, coefficients, pieces, resolved

Found = Theorem[Value] | None
Step = tuple[object, ...]  # a rule and its arguments
_MOST_CHANGES, _MOST_CASES, _PROBES = 6, 2, 28


class Integrator:
    """`aside` answers goals and limits. The facts of the `domain` guide guesses at signs, and may be assumed."""

    def __init__(self, aside: Prover, domain: Sequence[Condition]) -> None:
        self._aside, self._domain = aside, [c for c in domain if c.relation != "=="]

    def __call__(self, problem: Improper, cases: int = _MOST_CASES) -> Found:
        """With as few assumptions as will do, since each one limits where the formula holds."""
        try:
            turned, points, gaps = self._cuts(problem)
        except (TooLarge, Undefined):
            return None
        for gap in gaps if cases else ():
            name = next((name for name in sorted(gap.free) if solved_for(gap, name)), None)
            if name and not implied(Condition(gap, ">"), [*self._domain, *problem.known]):
                found = apply(rules.parameter_cases, problem, lambda own: self(own, cases - 1), gap, name)
                if found:
                    return found
        strict = [c.term if c.relation != "!=" else c.term**2 for c in self._domain if c.term.free]
        needed = (c.term for c in problem.conditions if c.relation in (">", ">=") and not c.over)
        inside = (substitute(item, problem.variable, _middle(problem)) for item in needed)
        facts = [item for item in dict.fromkeys((*strict, *inside)) if item.free and problem.allows([item])]
        for assumed in ([], facts)[: 1 + bool(facts)]:
            if found := self._apply(problem, (rules.subintervals, turned, (*points,), (*gaps, *assumed)), self._sum):
                return found
        return None

    def _apply(self, problem: Improper, step: Step, then: Prover) -> Found:
        def premise(asked: Problem[object]) -> Theorem[object] | None:
            return then(asked) if isinstance(asked, Regular) else self._aside(asked)

        arguments: list[Argument] = [*step[1:]]  # type: ignore[list-item]
        with contextlib.suppress(TooLarge, Undefined):
            return apply(step[0], problem, premise, *arguments)  # type: ignore[arg-type]
        return None

    def _sign(self, item: Term, problem: Improper) -> int:
        """A guess at the sign inside the interval."""
        value, known = substitute(item, problem.variable, _middle(problem)), [*self._domain, *problem.known]
        known = [c for c in known if not c.term.free.isdisjoint(value.free)]
        negative = balls.somewhere_fails(value, ">=", known, _PROBES) and not balls.somewhere_fails(
            -value, ">=", known, _PROBES
        )
        return -1 if negative else 1

    def _cuts(self, problem: Improper) -> tuple[bool, list[Term], list[Term]]:
        """Whether the interval runs backwards, the special points in it, and the positive terms that give their order."""
        start, end = problem.start, problem.end
        turned = bool(start and end and self._sign(end - start, problem) < 0)
        ends = ((end, 1), (start, -1)) if turned else ((start, 1), (end, -1))
        parts = [t.args[0] for t in postorder([problem.integrand]) if t.op in ("abs", "sign", "step")]
        parts += [t.args[1] for t in postorder([problem.integrand]) if t.op == "power"]
        parts += [c.term for c in (*problem.conditions, *continuity([problem.integrand])) if not c.over]
        points: list[Term] = []
        jumps = (
            t.args[0] for t in postorder([problem.integrand]) if t.op == "step" and problem.variable.name in t.free
        )
        scales = [own for item in jumps for own in factors(item) if problem.variable.name not in own.free]
        zeros = [own for part in dict.fromkeys(parts) for own in self._zeros(part, problem, scales)]
        gaps = [own * self._sign(own, problem) for own in scales]
        for point in dict.fromkeys(zeros):
            if not any(is_identically_zero(point - other) for other in (*points, start, end) if other):
                margins = [(point - own) * side for own, side in ends if own]
                outside = [-own for own in margins if self._sign(own, problem) < 0]
                gaps += outside or margins
                points += [point] * (not outside)
        points.sort(key=functools.cmp_to_key(lambda a, b: self._sign(a - b, problem)))
        gaps += [b - a for a, b in itertools.pairwise(points)]
        return turned, points, [*dict.fromkeys(simplified(gap) for gap in gaps if gap.free)]

    def _zeros(self, item: Term, problem: Improper, scales: list[Term]) -> Iterator[Term]:
        """Those of its factors that are lines or parabolas in the variable, or in its exponential or logarithm.

        The terms on whose signs their number depends are added to `scales`.
        """
        x = problem.variable
        for factor in factors(item) if x.name in item.free else ():
            parts = coefficients(factor, x) if x.name in factor.free else {}
            constant, moving = parts.pop(ONE, ZERO), [*parts]
            if moving == [x]:
                scales += factors(parts[x])
                yield simplified(-constant / parts[x])
            elif {x**2} <= {*moving} <= {x, x**2}:
                centre = simplified(-parts.get(x, ZERO) / (2 * parts[x**2]))
                scales += factors(room := simplified(centre**2 - constant / parts[x**2]))
                if self._sign(room, problem) > 0:
                    yield from (centre + side * sqrt(room) for side in (-1, 1))
            elif len(moving) == 1 and moving[0].op in ("exp", "log"):
                value, inner = simplified(-constant / parts[moving[0]]), moving[0].args[0]
                straight = line(inner.args[0] if inner.op == "abs" else inner, x.name)
                if straight and (moving[0].op == "log" or (value is not ZERO and self._sign(value, problem) > 0)):
                    yield ((exp if moving[0].op == "log" else log)(value) - straight[1]) / straight[0]

    def _sum(self, problem: Regular, changes: int = _MOST_CHANGES) -> Found:
        """Piece by piece. The integrand stays whole if its pieces may diverge where it does not.

        Terms are left against the standard Gaussian, so that equal integrals look alike.
        """
        x = problem.variable
        plain = resolved(problem.integrand, x, functools.cache(lambda item: self._sign(item, problem)))
        found = pieces(plain, x)
        parts = {piece.term: piece for piece in found}
        step = rules.linearity, *((weight, piece.term) for piece, weight in found.items())
        split = self._apply(problem, step, lambda own: self._piece(own, parts[own.integrand], changes))
        if split and not split.result.convergent and problem.whole and changes == _MOST_CHANGES:
            standard = next(filter(None, (_standardised(problem, piece) for piece in found)), None)
            if standard and not any(_is_standard_bell(own, x) for own in postorder([problem.integrand])):
                return self._apply(problem, standard, lambda own: self._sum(own, changes - 1)) or split
        if split and (len(found) < 2 or not self._diverges(split)):
            return split
        whole = self._apply(problem, (rules.linearity, (ONE, plain)), self._by_primitive_or_term)
        return whole or (None if plain is not problem.integrand else self._as_term(problem))

    def _diverges(self, found: Theorem[Value]) -> bool:
        """Whether a term that was left for a piece diverges at a sample point."""
        left = [own for own in postorder([found.result.term]) if own.op == "integral"]
        tests = [convergence(own) for own in left if own.integrand.sense is not Sense.PROPER]
        return any(balls.somewhere_fails(test, ">", self._domain, 2) for test in tests)

    def _piece(self, problem: Regular, piece: Piece, changes: int) -> Found:
        """A closed form whose conditions can hold, or else a term."""
        if (step := _standard(problem, piece)) and self._can_hold(found := self._apply(problem, step, self._aside)):
            return found
        change = self._change(problem, piece) if changes else None
        found = change and self._apply(problem, change, lambda own: self._sum(own, changes - 1))
        if found and self._can_hold(found) and found.result.convergent:
            return found
        return self._by_primitive_or_term(problem)

    def _can_hold(self, found: Found) -> bool:
        constant = [c for c in found.result.conditions if not c.term.free] if found else []
        return bool(found) and not balls.Conditions(constant).broken({})

    def _by_primitive_or_term(self, problem: Regular) -> Found:
        with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
            step = rules.limits_of_primitive, antiderivative(problem.integrand, problem.variable, hasty=True)
            if self._can_hold(found := self._apply(problem, step, self._aside)):
                return found
        return self._as_term(problem)

    def _as_term(self, problem: Regular) -> Found:
        return apply(rules.integral_term, problem, self._aside)

    def _change(self, problem: Regular, piece: Piece) -> Step | None:
        """The next step towards a standard integral."""
        x, interval, exponent = problem.variable, (problem.start, problem.end), dict(piece.exponent)
        powers = _all_powers(piece)
        sums = [coefficients(base, x) for base in powers if base.op == "add"]

        def affine(offset: Term, slope: Term, side: int = 1) -> Step:
            return _affine(problem, offset, slope, side)

        def standard(name: str, parameter: Term = ONE, side: int = 1) -> Step:
            return rules.standard_change, name, parameter, side

        start, end = interval
        if start and end and interval != UNIT:
            return self._on_angles(problem, powers, exponent) or affine(start, end - start)
        if interval not in (LINE, HALF_LINE, UNIT):
            return affine(start or end or ZERO, ONE if start else -ONE, 1 if start else -1)
        if interval == LINE:
            if x**2 in exponent:
                return None
            if centred := next((own for own in sums if {x, x**2} <= {*own}), None):
                return affine(simplified(-centred[x] / (2 * centred[x**2])), ONE)
        inner = [own for part in (*exponent, *powers) for own in postorder([part]) if own.op == "exp"]
        if rates := [found[0] for own in inner if (found := line(own.args[0], x.name)) and interval != UNIT]:
            if (rate := rates[0] * self._sign(rates[0], problem)) is not ONE and not is_identically_zero(rate - 1):
                return affine(ZERO, 1 / rate)
            return standard("log") if interval == LINE else standard("unit log", side=-1)
        if interval == LINE:
            return (rules.subintervals, False, (ZERO,), ()) if sums or exponent else None
        logarithm = log(call("abs", x))
        nested = any(own.op == "log" for base in powers if base.op in ("sin", "cos") for own in postorder(base.args))
        if (
            nested
            or logarithm**2 in exponent
            or any(base.op == "log" and not _is_whole(n) for base, n in powers.items())
        ):
            return standard("exp") if interval == HALF_LINE else standard("decay", side=-1)
        shapes = [own for own in (*sums, {ONE: ONE, **exponent}) if ONE in own]
        moving = [(own, part) for own in shapes for part in own if part is not ONE and part.op != "log"]
        orders = [_order(part, x) for _, part in moving]
        if len({*orders}) != 1 or (order := orders[0]) is None:
            return None
        if order is not ONE:
            side = self._sign(order, problem)
            return standard("power", 1 / order, side) if interval == HALF_LINE else standard("unit power", 1 / order)
        if interval == HALF_LINE and len(sums) == 1 and x not in exponent:
            scale = simplified(sums[0][ONE] / sums[0][x])
            return standard("odds") if scale is ONE else affine(ZERO, scale)
        return None

    def _on_angles(self, problem: Regular, powers: dict[Term, Term], exponent: dict[Term, Term]) -> Step | None:
        """Powers of the sine and the cosine between 0 and π/2 are Beta integrals. An interval of length π is halved."""
        start, end = problem.start or ZERO, problem.end or ZERO
        waves = [own for part in (*powers, *exponent) for own in postorder([part]) if own.op in ("sin", "cos")]
        if not waves:
            return None
        if (start, end) == (ZERO, PI / 2):
            return rules.standard_change, "arcsine", ONE, 1
        quarters = simplified((end - start) * 2 / PI)
        if quarters is ONE or (quarters is 4 * ONE and (start, end) != PERIOD):
            return rules.affine_change, start, ONE, 1, ZERO, PI / 2 if quarters is ONE else 2 * PI
        return (rules.subintervals, False, (start + PI / 2,), ()) if quarters is 2 * ONE else None


def _is_whole(item: Term) -> bool:
    return item.op == "number" and item.value.denominator == 1


def _middle(problem: Improper) -> Term:
    start, end = problem.start, problem.end
    return (2 * start + 3 * end) / 5 if start and end else start + ONE / 3 if start else (end or ONE) - ONE / 3


def _affine(problem: Regular, offset: Term, slope: Term, side: int = 1) -> Step:
    ends = (simplified((end - offset) / slope) for end in (problem.start, problem.end)[::side] if end)
    return rules.affine_change, offset, slope, side, *ends


def _is_standard_bell(item: Term, x: Term) -> bool:
    return item.op == "exp" and item.free == x.free and coefficients(item.args[0], x) == {x**2: -HALF}


def _standardised(problem: Regular, piece: Piece) -> Step | None:
    """The change of variable that makes a Gaussian factor exp(−x²/2)."""
    x, exponent = problem.variable, dict(piece.exponent)
    if x**2 not in exponent:
        return None
    precision = -2 * exponent[x**2]
    return _affine(problem, simplified(exponent.get(x, ZERO) / precision), sqrt(simplified(1 / precision)))


def _all_powers(piece: Piece) -> dict[Term, Term]:
    """The exponent of each base, symbolic ones included."""
    found: dict[Term, Term] = {}
    symbolic = ((part.args[0], weight) for part, weight in piece.exponent if part.op == "log")
    for base, exponent in (*piece.powers, *symbolic):
        plain = base.args[0] if base.op == "abs" else base
        found[plain] = found.get(plain, ZERO) + exponent
    return found


def _order(item: Term, x: Term) -> Term | None:
    """p, if the term is xᵖ."""
    if item.op == "exp":
        parts = coefficients(item.args[0], x)
        return parts[log(call("abs", x))] if [*parts] == [log(call("abs", x))] else None
    return ONE if item is x else ONE * item.exponent if item.op == "pow" and item.args[0] is x else None


def _standard(problem: Regular, piece: Piece) -> Step | None:
    """The entry of the table that the piece is, with its parameters and the derivatives by them."""
    x, interval = problem.variable, (problem.start, problem.end)
    exponent = {part: weight for part, weight in piece.exponent if part.op != "log"}
    powers = _all_powers(piece)
    wave = [(own, 0) for own in line(piece.phase, x.name) or ()] if piece.phase else []

    def count(*bases: Term) -> int:
        """Of the factors that derivatives can make, which are taken out."""
        whole = [own for own in bases if (n := powers.get(own)) and n.op == "number" and n.value in range(64)]
        return sum(int(powers.pop(own).value) for own in whole)

    def logarithms(*bases: Term) -> int:
        return count(*(log(call("abs", base)) for base in bases))

    name, parameters = "", []
    if x**2 in exponent and interval in (LINE, HALF_LINE):
        parameters = [(-exponent.pop(x**2), 0), (exponent.pop(x, ZERO), count(x)), *wave]
        erf = next((own for own in powers if own.op == "erf" and line(own.args[0], x.name)), None)
        if interval == HALF_LINE:
            name = "" if wave else "half gaussian"
        elif erf and not wave and count(erf) == 1:
            name, parameters = "gaussian erf", parameters + [(own, 0) for own in line(erf.args[0], x.name) or ()]
        else:
            name = "" if erf else "gaussian wave" if wave else "gaussian"
    elif x in exponent and interval == HALF_LINE:
        name = "gamma wave" if wave else "gamma"
        parameters = [(powers.pop(x, ZERO) + 1, logarithms(x)), (-exponent.pop(x), 0), *wave]
    elif interval == UNIT and not wave:
        rest = [canonical(side * (1 - x)) for side in (1, -1)]
        name, right = "beta", add(*(powers.pop(own, ZERO) for own in rest))
        parameters = [(powers.pop(x, ZERO) + 1, logarithms(x)), (right + 1, logarithms(*rest))]
    elif interval == PERIOD and call("cos", x) in exponent and piece.phase in (None, x):
        name, parameters = "bessel", [(exponent.pop(call("cos", x)), int(bool(wave)))]
    return (rules.standard_integral, name, *parameters) if name and not powers and not exponent else None
