"""Flows and product integrals in closed form.

A system is solved one coupled block at a time, in the order in which the blocks depend on each other. Whatever comes
out is a guess until it has been checked against the equation and the initial value.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..algebra.matrices import identity, matmul
from ..algebra.simplify import Simplifier, dependence, simplified
from ..core.conditions import Closed, Condition, Path, Role, continuity, distinct, formula_conditions
from ..core.derivatives import diff, gradient
from ..core.functions import exp, log
from ..core.kinks import kink_arguments
from ..core.terms import (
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
    substitute,
    symbol,
    term,
)
from ..geometry.curvature import reachable
from ..kernel.ring import TooLarge, Undefined
from ..tactics.inequalities import is_rational
from ..tactics.prove import prove, vanishes
from .exponential import expm, taylor_coefficients
from .integrals import antiderivative

_WORK = 5_000_000
_HIGHEST_ORDER, _MOST_TERMS = 10, 150


@dataclass(frozen=True)
class Field:
    """x′ = components, where `time` names the time in them, if they have one."""

    coords: tuple[str, ...]
    components: Closed
    time: str | None = None

    def at(self, state: Array, time: Term) -> Substitution:
        return Substitution({**dict(zip(self.coords, state, strict=True)), **({self.time: time} if self.time else {})})


@dataclass(frozen=True)
class Trajectory:
    """The state at time `path.variable`, in terms of the field's coordinates, which are the state at `path.start`.

    `conditions` say that the whole trajectory exists, and that these formulas describe it.
    """

    state: Array
    path: Path
    conditions: tuple[Condition, ...]

    @property
    def end(self) -> Closed:
        return Closed(Substitution({self.path.variable.data: self.path.end}).array(self.state), self.conditions)


def trajectory(field: Field, start: Term, end: Term, known: Sequence[Condition] = ()) -> Trajectory:
    """Solve x′ = f. The facts in `known` only choose between forms; what a form needs is among its conditions."""
    path = Path(fresh("s"), start, end)
    unknowns = array([fresh("y") for _ in field.coords])
    kinks = kink_arguments(field.components.value.flat, field.coords)
    own = (*field.components.conditions, *(Condition(u, "!=", Role.VALID) for u in kinks))
    posed = Closed(field.components.value, own).substituted(field.at(unknowns, path.variable))
    initial = array([symbol(name) for name in field.coords])
    first = [c.substituted(field.at(initial, start)) for c in field.components.conditions]
    solver = _Solver(path, known)
    state = solver.solve(posed.value, unknowns, initial)
    along = posed.substituted(Substitution({y.data: value for y, value in zip(unknowns, state, strict=True)}))
    return Trajectory(state, path, path.throughout([*first, *solver.conditions, *along.conditions]))


def prodint(generator: Array, path: Path, later: str = "left", known: Sequence[Condition] = ()) -> Closed:
    """The ordered exponential of a matrix along the path, with later factors on the given side."""
    if later == "right":
        transposed = prodint(generator.T, path, "left", known)
        return Closed(transposed.value.T, transposed.conditions)
    own = Path(fresh("s"), path.start, path.end)
    generator = Substitution({path.variable.data: own.variable}).array(generator)
    unknowns, initial = (array([fresh(stem) for _ in generator]) for stem in "yc")
    solver = _Solver(own, known)
    state = solver.solve(matmul(generator, unknowns), unknowns, initial)
    columns = [
        Substitution({own.variable.data: own.end, **{c.data: e for c, e in zip(initial, unit, strict=True)}}).array(
            state
        )
        for unit in identity(len(generator))
    ]
    return Closed(np.stack(columns, axis=1), own.throughout(solver.conditions))


class _Solver:
    def __init__(self, path: Path, known: Sequence[Condition]) -> None:
        self._s, self._start, self._known = path.variable, path.start, known
        self.conditions: list[Condition] = []

    def solve(self, rates: Array, unknowns: Array, initial: Array) -> Array:
        with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
            return self._by_blocks(Simplifier(work=_WORK)(rates), unknowns, initial)
        self.conditions.clear()
        with contextlib.suppress(NoClosedForm, TooLarge, Undefined):
            values = self._recurrent(rates, unknowns, initial)
            if self._solves(values, rates, unknowns, initial):
                return values
        raise NoClosedForm("the solution of this differential equation")

    def _by_blocks(self, rates: Array, unknowns: Array, initial: Array) -> Array:
        reach = reachable([[y.data in rate.free for y in unknowns] for rate in rates])
        solved: dict[str, Term] = {}
        for needed in sorted(dict.fromkeys(map(frozenset, reach)), key=len):
            block = [k for k in sorted(needed) if unknowns[k].data not in solved]
            values = self._block(Substitution(solved).array(rates[block]), unknowns[block], initial[block])
            solved.update({y.data: value for y, value in zip(unknowns[block], values, strict=True)})
        return array([solved[y.data] for y in unknowns])

    def _block(self, rates: Array, unknowns: Array, initial: Array) -> Array:
        for method in self._methods(rates, unknowns, initial):
            mark = len(self.conditions)
            try:
                values = method()
                if self._solves(values, rates, unknowns, initial):
                    return values
            except (NoClosedForm, Undefined):
                pass
            del self.conditions[mark:]
        raise NoClosedForm

    def _methods(self, rates: Array, unknowns: Array, initial: Array) -> Iterator[Callable[[], Array]]:
        yield lambda: self._linear(rates, unknowns, initial)
        if len(unknowns) == 1:
            for method in (self._bernoulli, self._riccati, self._exponential, self._logarithmic, self._hyperbolic):
                yield lambda method=method: array([method(rates[0], unknowns[0], initial[0])])  # type: ignore[misc]

    def _solves(self, values: Array, rates: Array, unknowns: Array, initial: Array) -> bool:
        put = Substitution({y.data: value for y, value in zip(unknowns, values, strict=True)})
        at_start = Substitution({self._s.data: self._start})
        residuals = [diff(v, self._s.data) - put(rate) for v, rate in zip(values, rates, strict=True)]
        residuals += list(at_start.array(values) - initial)
        assumed = distinct([*self.conditions, *continuity(put.array(rates))])
        assumed = distinct(c for given in assumed for c in (given, given.substituted(at_start)))
        return bool(prove(residuals, "==", assumed, _WORK))

    def _integral(self, values: Array) -> Array:
        """From the start to the running time."""
        primitives = each(lambda item: antiderivative(item, self._s), values)
        own = {(c.term, c.relation) for c in continuity(values.flat)}
        self.conditions += [c for c in formula_conditions(primitives.flat) if (c.term, c.relation) not in own]
        return primitives - Substitution({self._s.data: self._start}).array(primitives)

    def _linear(self, rates: Array, unknowns: Array, initial: Array) -> Array:
        """y′ = A(s) y + b(s), by variation of constants. It passes the check if the values of A commute."""
        names = [y.data for y in unknowns]
        matrix = Simplifier(work=_WORK)(gradient(rates, names))
        if any(not entry.free.isdisjoint(names) for entry in matrix.flat):
            raise NoClosedForm
        forcing = Simplifier(work=_WORK)(Substitution(dict.fromkeys(names, ZERO)).array(rates))
        moving = [entry for entry in matrix.flat if self._s.data in entry.free]
        elapsed, tau = self._s - self._start, fresh("tau")
        if moving:  # a scalar multiple of a constant matrix keeps its eigenvectors, and so a simple form
            shape = Simplifier(work=_WORK)(matrix / moving[0])
            if any(self._s.data in entry.free for entry in shape.flat) or continuity(shape.flat):
                matrix, elapsed = self._integral(matrix), ONE
            else:
                matrix, elapsed = shape, self._integral(array([moving[0]]))[0]
        exponential = expm(matrix, tau, self._known)
        self.conditions += exponential.conditions
        forward, backward = (Substitution({tau.data: sign * elapsed}).array(exponential.value) for sign in (1, -1))
        if any(entry is not ZERO for entry in forcing):
            initial = initial + self._integral(matmul(backward, forcing))
        return matmul(forward, initial)

    def _recurrent(self, rates: Array, unknowns: Array, initial: Array) -> Array:
        """Where each coordinate's time derivatives obey a linear recurrence, as in a linear flow in polynomial disguise."""
        names = [y.data for y in unknowns]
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
            exponential = expm(companion, self._s - self._start)
            start = Substitution(dict(zip(names, initial, strict=True))).array(array(derivatives[:-1]))
            values.append(array(matmul(exponential.value[0], start)).item())
        return Simplifier(work=_WORK)(array(values))

    def _changed(self, rate: Term, y: Term, change: Callable[[Term], Term], initial: Term, anchor: Term) -> Term:
        """The solution for u = change(y), supposing that u′ = a(s) u + b(s). a and b are read off at y = anchor."""
        new = change(y)
        new_rate = diff(new, y.data) * rate
        slope = simplified(substitute(diff(new_rate, y.data) / diff(new, y.data), y, anchor))
        offset = simplified(substitute(new_rate - slope * new, y, anchor))
        if not vanishes(new_rate - slope * new - offset, continuity([rate])):
            raise NoClosedForm
        u = fresh("u")
        return self._linear(array([slope * u + offset]), array([u]), array([change(initial)]))[0]

    def _while_positive(self, item: Term, role: Role = Role.EXISTS) -> Term:
        item = simplified(item)
        self.conditions.append(Condition(item, ">", role))
        return item

    def _bernoulli(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = a y + b yⁿ. The formula ends when y blows up or, for n < 1, reaches zero, where for n > 0 the flow goes on."""
        excess = y * diff(rate, y.data) - rate
        order = simplified(y * diff(excess, y.data) / excess)
        if order.op != "number" or order is ONE:
            raise NoClosedForm
        n = Fraction(order.data)
        b = simplified(excess / ((n - 1) * y**n))
        a = simplified((rate - b * y**n) / y)
        if y.data in a.free | b.free:
            raise NoClosedForm
        growth = self._integral(array([a]))[0]
        spent = self._integral(array([b * exp((n - 1) * growth)]))[0]
        self.conditions += continuity([initial ** (n - 1)], Role.VALID)
        room = 1 - (n - 1) * initial ** (n - 1) * spent
        room = self._while_positive(room, Role.VALID if 0 < n < 1 else Role.EXISTS)
        return initial * exp(growth) * room ** (1 / (1 - n))

    def _riccati(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = c + b y + a y² is y = p/q for a linear system in p and q. It blows up where q reaches zero."""
        coefficients = taylor_coefficients(rate, y, 3)
        if coefficients is None:
            raise NoClosedForm
        c, b, a = coefficients
        pair = array([fresh("p"), fresh("q")])
        p, q = self._linear(matmul(array([[b / 2, c], [-a, -b / 2]]), pair), pair, array([initial, ONE]))
        return p / self._while_positive(q)

    def _exponential(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = a + b exp(k y)."""
        k = simplified(diff(diff(rate, y.data), y.data) / diff(rate, y.data))
        if k.op != "number" or k is ZERO:
            raise NoClosedForm
        return -log(self._while_positive(self._changed(rate, y, lambda v: exp(-k * v), initial, ZERO))) / k

    def _logarithmic(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = y (a log y + b)."""
        return exp(self._changed(rate, y, log, initial, ONE))

    def _hyperbolic(self, rate: Term, y: Term, initial: Term) -> Term:
        """y′ = a tanh y + b / cosh y."""
        return call("asinh", self._changed(rate, y, lambda v: call("sinh", v), initial, ZERO))
