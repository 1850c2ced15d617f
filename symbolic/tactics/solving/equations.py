"""Guesses at the solutions of differential equations.

A system is solved one coupled block at a time, in the order in which the blocks depend on each other.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from ...algebra.matrices import identity, inverse, matmul
from ...algebra.minors import reachable
from ...calculus.flows import expm
from ...core import balls
from ...core.conditions import Condition, continuity
from ...core.derivatives import diff, gradient, line
from ...core.functions import exp, log
from ...core.integrals import separated
from ...core.terms import (
    ONE,
    ZERO,
    Array,
    NoClosedForm,
    Substitution,
    Term,
    array,
    call,
    each,
    fresh,
    is_rational,
    is_rational_operation,
    postorder,
    replaced,
    substitute,
    term,
)
from ...geometry.homogeneous import SolitonFlow, ricci, soliton_constant
from ...kernel.rings.ring import TooLarge, Undefined
from ...kernel.solutions import InitialValueProblem
from ...kernel.theorem import Ask, Prover
from ..prove import is_identically_zero, vanishes
from ..simplify import Simplifier, dependence, nonconstant_factors, simplified
from .antiderivatives import antiderivative
from .exponential import taylor_coefficients

_WORK = 5_000_000
_HIGHEST_ORDER, _MOST_TERMS, _PROBES = 10, 150, 8


@dataclass
class Guess:
    """The arguments of the kernel's rule `uniqueness`."""

    solution: Array
    positive: list[Term] = field(default_factory=list)
    barriers: list[tuple[Term, Term]] = field(default_factory=list)


def guesses(problem: InitialValueProblem, prover: Prover) -> Iterator[Guess]:
    """Candidate solutions, one for each method that finds one. `prover` is asked for matrix exponentials."""
    rates, unknowns, initial = map(array, (problem.rates, problem.unknowns, problem.initial))
    for method in (_Methods.by_blocks, _Methods.by_recurrence):
        with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
            methods = _Methods(problem.path.variable, problem.path.start, Ask(prover))
            yield Guess(method(methods, rates, unknowns, initial), methods.positive, methods.barriers)


def soliton_flow(problem: SolitonFlow, prover: Prover) -> Guess:
    """g·exp(log(1 − 2λt) g⁻¹Ric/λ). The soliton constant of that metric is λ/(1 − 2λt)."""
    c, g = problem.algebra, problem.matrix(problem.initial)
    if (constant := simplified(soliton_constant(c, g).value.item())) is ZERO:
        return Guess(array(problem.initial))
    room = 1 - 2 * constant * problem.path.variable
    rates = Simplifier()(matmul(inverse(g), ricci(c, g).value) / constant)
    value = matmul(g, expm(rates, Ask(prover), log(room)).value)
    growth = -2 * soliton_constant(c, problem.matrix(problem.unknowns)).value.item()
    return Guess(array([value[place] for place in problem.places]), barriers=[(room, growth)])


def _residue(item: Term, pole: Term, name: str) -> Term | None:
    """The constant c for which item − c·pole′/pole has no such pole, if the pole is linear in one of its parts."""
    u, weight = fresh("u"), simplified(item * pole / diff(pole, name))
    for part in reversed(postorder([pole], lambda t: name not in t.free)):
        if not is_rational_operation(part) and (straight := line(replaced(pole, {part: u}), u.name)):
            with contextlib.suppress(Undefined):
                found = simplified(replaced(weight, {part: -straight[1] / straight[0]}))
                if name not in found.free and all(t.op != "function" for t in postorder([found])):
                    return found
    return None


class _Methods:
    """The methods of solution. They collect the terms that a solution takes to be `positive`, and its `barriers`."""

    def __init__(self, time: Term, start: Term, ask: Ask) -> None:
        self._s, self._start, self._ask = time, start, ask
        self._sums: list[Term] = []  # in the rates as they were written
        self.positive: list[Term] = []
        self.barriers: list[tuple[Term, Term]] = []

    def by_blocks(self, rates: Array, unknowns: Array, initial: Array) -> Array:
        self._sums = [part for part in postorder(rates) if part.op == "add"]
        rates = Simplifier(work=_WORK)(rates)
        reach = reachable([[y.name in rate.free for y in unknowns] for rate in rates])
        solved: dict[str, Term] = {}
        for needed in sorted(dict.fromkeys(map(frozenset, reach)), key=len):
            block = [k for k in sorted(needed) if unknowns[k].name not in solved]
            values = self._block(Substitution(solved).array(rates[block]), unknowns[block], initial[block])
            solved.update({y.name: value for y, value in zip(unknowns[block], values, strict=True)})
        return array([solved[y.name] for y in unknowns])

    def _block(self, rates: Array, unknowns: Array, initial: Array) -> Array:
        methods: list[Callable[[], object]] = [functools.partial(self._linear, rates, unknowns, initial)]
        if len(unknowns) == 1:
            equation = rates[0], unknowns[0], initial[0]
            nonlinear = self._bernoulli, self._riccati, self._exponential, self._logarithmic, self._hyperbolic
            methods.insert(0, functools.partial(self._by_factor, *equation))
            methods += [functools.partial(method, *equation) for method in nonlinear]
        for method in methods:
            marks = len(self.positive), len(self.barriers)
            with contextlib.suppress(NoClosedForm, Undefined):
                if self._seems_to_solve(values := array(method()).reshape(-1), rates, unknowns):
                    return values
            del self.positive[marks[0] :], self.barriers[marks[1] :]
        raise NoClosedForm

    def _seems_to_solve(self, values: Array, rates: Array, unknowns: Array) -> bool:
        put = Substitution({y.name: value for y, value in zip(unknowns, values, strict=True)})
        assumed = [Condition(item, ">") for item in (*self.positive, *(room for room, _ in self.barriers))]
        residuals = (diff(value, self._s.name) - put(rate) for value, rate in zip(values, rates, strict=True))
        return not any(balls.somewhere_fails(residual, "==", assumed, _PROBES) for residual in residuals)

    def _integral(self, values: Array) -> Array:
        """From the start to the running time."""
        primitives = each(lambda item: antiderivative(item, self._s), values)
        return primitives - Substitution({self._s.name: self._start}).array(primitives)

    def _linear(self, rates: Array, unknowns: Array, initial: Array) -> Array:
        """y′ = A(s) y + b(s), by variation of constants. It passes the check if the values of A commute."""
        names = [y.name for y in unknowns]
        matrix = Simplifier(work=_WORK)(gradient(rates, names))
        if any(not entry.free.isdisjoint(names) for entry in matrix.flat):
            raise NoClosedForm
        forcing = Simplifier(work=_WORK)(Substitution(dict.fromkeys(names, ZERO)).array(rates))
        moving = [entry for entry in matrix.flat if self._s.name in entry.free]
        elapsed, tau = self._s - self._start, fresh("tau")
        if moving:  # a scalar multiple of a constant matrix keeps its eigenvectors, and so a simple form
            pieces = separated(moving[0], self._s) if len(moving[0].free) > 1 else {}
            moving[0] = next(iter(pieces)) if len(pieces) == 1 else moving[0]  # a parameter in it may be zero
            shape = Simplifier(work=_WORK)(matrix / moving[0])
            if any(self._s.name in entry.free for entry in shape.flat) or continuity(shape.flat):
                matrix, elapsed = self._integral(matrix), ONE
            else:
                matrix, elapsed = shape, self._integral(array([moving[0]]))[0]
        exponential = expm(matrix, self._ask, tau)
        forward, backward = (Substitution({tau.name: sign * elapsed}).array(exponential.value) for sign in (1, -1))
        if any(entry is not ZERO for entry in forcing):
            initial = initial + self._integral(matmul(backward, forcing))
        return matmul(forward, initial)

    def _by_factor(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = a(s) y + b(s), by an integrating factor that has a power for each pole of a.

        The equilibrium may be a particular solution, or an m for which the equation was written with y − m.
        """
        s, a = self._s.name, simplified(diff(rate, y.name))
        if y.name in a.free or s not in a.free:
            raise NoClosedForm
        poles = [p for p, n in nonconstant_factors(a).items() if n == -1 and s in p.free]
        at_start, b = Substitution({s: self._start}), simplified(substitute(rate, y, ZERO))
        growth, rest = ONE, a
        for p in poles:
            if (weight := _residue(a, p, s)) is not None:
                ratio, rest = p / at_start(p), rest - weight * diff(p, s) / p
                if weight.op != "number" or weight.value.denominator > 1:
                    ratio = self._barrier(ratio, diff(p, s) / p)
                growth *= ratio**weight.value if weight.op == "number" else exp(weight * log(ratio))
        lines = filter(None, (line(part, y.name) for part in self._sums if y.name in part.free))
        roots = (simplified(-offset / slope) for slope, offset in [(a, b), *lines] if slope is not ZERO)
        particular = next((m for m in roots if is_identically_zero(a * m + b - diff(m, s))), None)
        if growth is ONE and particular is None and all(t.op != "function" for t in postorder([rate])):
            raise NoClosedForm
        growth *= exp(self._integral(array([rest]))[0])
        if particular is None:
            return growth * (initial + self._integral(array([b / growth]))[0])
        found = particular + (initial - at_start(particular)) * growth
        return simplified(found) if is_rational(found) else found

    def by_recurrence(self, rates: Array, unknowns: Array, initial: Array) -> Array:
        """Solve a system in which each coordinate's time derivatives obey a linear recurrence."""
        names = [y.name for y in unknowns]
        if any(not rate.free <= set(names) or not is_rational(rate) or continuity([rate]) for rate in rates):
            raise NoClosedForm
        simplify, values = Simplifier(work=_WORK // 10, most_terms=_MOST_TERMS), []
        for y in unknowns:
            derivatives = [y]
            while (weights := dependence(derivatives)) is None:
                if len(derivatives) > _HIGHEST_ORDER:
                    raise NoClosedForm
                derivatives.append(simplify(array(matmul(gradient(array(derivatives[-1]), names), rates))).item())
            companion = np.vstack([identity(len(weights))[1:], array([[term(weight) for weight in weights]])])
            exponential = expm(companion, self._ask, self._s - self._start)
            start = Substitution(dict(zip(names, initial, strict=True))).array(array(derivatives[:-1]))
            values.append(array(matmul(exponential.value[0], start)).item())
        return Simplifier(work=_WORK)(array(values))

    def _changed(self, rate: Term, y: Term, change: Callable[[Term], Term], initial: Term, anchor: Term) -> Term:
        """The solution for u = change(y), supposing that u′ = a(s) u + b(s). a and b are read off at y = anchor."""
        new = change(y)
        new_rate = diff(new, y.name) * rate
        slope = simplified(substitute(diff(new_rate, y.name) / diff(new, y.name), y, anchor))
        offset = simplified(substitute(new_rate - slope * new, y, anchor))
        if not vanishes(new_rate - slope * new - offset, continuity([rate])):
            raise NoClosedForm
        u = fresh("u")
        return self._linear(array([slope * u + offset]), array([u]), array([change(initial)]))[0]

    def _barrier(self, item: Term, growth: Term) -> Term:
        """A term whose derivative along the solution is `growth` times itself, and at whose zero the solution ends."""
        self.barriers.append((simplified(item), growth))
        return self.barriers[-1][0]

    def _bernoulli(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = a y + b yⁿ. The formula ends when y blows up or, for n < 1, reaches zero, where for n > 0 the flow goes on."""
        excess = y * diff(rate, y.name) - rate
        order = simplified(y * diff(excess, y.name) / excess)
        if order.op != "number" or order is ONE:
            raise NoClosedForm
        n = Fraction(order.value)
        b = simplified(excess / ((n - 1) * y**n))
        a = simplified((rate - b * y**n) / y)
        if y.name in a.free | b.free:
            raise NoClosedForm
        growth = self._integral(array([a]))[0]
        spent = self._integral(array([b * exp((n - 1) * growth)]))[0]
        room = 1 - (n - 1) * initial ** (n - 1) * spent
        if 0 < n < 1:
            self.positive.append(room := simplified(room))
        else:
            room = self._barrier(room, (1 - n) * b * y ** (n - 1))
        return initial * exp(growth) * room ** (1 / (1 - n))

    def _riccati(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = c + b y + a y² is y = p/q for a linear system in p and q. It blows up where q reaches zero."""
        coefficients = taylor_coefficients(rate, y, 3)
        if coefficients is None:
            raise NoClosedForm
        c, b, a = coefficients
        pair = array([fresh("p"), fresh("q")])
        p, q = self._linear(matmul(array([[b / 2, c], [-a, -b / 2]]), pair), pair, array([initial, ONE]))
        return p / self._barrier(q, -a * y - b / 2)

    def _exponential(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = a + b exp(k y)."""
        k = simplified(diff(diff(rate, y.name), y.name) / diff(rate, y.name))
        if k.op != "number" or k is ZERO:
            raise NoClosedForm
        return -log(self._barrier(self._changed(rate, y, lambda v: exp(-k * v), initial, ZERO), -k * rate)) / k

    def _logarithmic(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = y (a log y + b)."""
        return exp(self._changed(rate, y, log, initial, ONE))

    def _hyperbolic(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = a tanh y + b / cosh y."""
        return call("asinh", self._changed(rate, y, lambda v: call("sinh", v), initial, ZERO))
