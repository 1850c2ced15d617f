"""Flows, product integrals and matrix exponentials, as initial value problems for a prover to solve."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..algebra.matrices import blockwise, identity, matmul
from ..core.conditions import Closed, Condition, Path, distinct
from ..core.expansion import canonical
from ..core.functions import exp
from ..core.matrix_functions import applied
from ..core.terms import ONE, ZERO, Array, Substitution, Term, array, symbol, unused
from ..kernel.solutions import InitialValueProblem
from ..kernel.theorem import Ask
from .integrals import closed_form
from .switches import extreme, perhaps_unused, switch_of

_EQUATION = "the solution of this differential equation"


class Exponential(InitialValueProblem):
    """An initial value problem that is linear with constant coefficients, and starts at time 0."""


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
        return Closed(Substitution({self.path.variable.name: self.path.end}).array(self.state), self.conditions)


def new_symbols(stem: str, count: int, terms: Iterable[Term]) -> Array:
    return array([*itertools.islice(unused(stem, terms), count)])


def trajectory(field: Field, start: Term, end: Term, ask: Ask) -> Trajectory:
    """The solution of x′ = f."""
    used = [*field.components.value.flat, *(c.term for c in field.components.conditions), start, end]
    path, unknowns = Path(next(unused("s", used)), start, end), new_symbols("y", len(field.coords), used)
    posed = field.components.substituted(field.at(unknowns, path.variable))
    problem = InitialValueProblem((*unknowns,), (*posed.value,), posed.conditions, (*map(symbol, field.coords),), path)
    found = _across_switches(problem, ask)
    return Trajectory(found.value, path, found.conditions)


def _across_switches(problem: InitialValueProblem, ask: Ask) -> Closed:
    """Where the rates jump at a time c, a path runs below c, above it, and below it again. Some of these legs are empty."""
    s, start, end = problem.path.variable, problem.path.start, problem.path.end
    switch = switch_of(Closed(array(problem.rates), problem.conditions), s, ["step"])
    if not switch or any(y.name in switch.place.free for y in problem.unknowns):
        return closed_form(ask, problem, _EQUATION)
    c, used = switch.place, [*problem.rates, *problem.initial, *(own.term for own in problem.conditions), s, start, end]
    first, last, *initial = new_symbols("leg", len(problem.unknowns) + 2, used)
    posed = (
        InitialValueProblem(problem.unknowns, (*own.value,), own.conditions, (*initial,), Path(s, first, last))
        for own in (switch.below, switch.above)
    )
    below, above = (_across_switches(own, ask) for own in posed)
    turn, state, conditions = extreme(extreme(start, s, 1), c, -1), array(problem.initial), list[Condition]()
    if (span := canonical(end - start)).op == "number":
        turn = extreme(s if span.value > 0 else start, c, -1)
    legs = (
        (below, extreme(start, c, -1), turn),
        (above, extreme(start, c, 1), extreme(s, c, 1)),
        (below, turn, extreme(s, c, -1)),
    )
    for leg, a, b in legs:
        if a is not b:
            values = zip((first, last, s, *initial), (a, b, b, *state), strict=True)
            found = leg.substituted(Substitution({name.name: value for name, value in values}))
            state = found.value
            conditions += perhaps_unused(own.substituted(Substitution({s.name: end})) for own in found.conditions)
    return Closed(state, distinct(conditions))


def prodint(generator: Array, path: Path, later: str, ask: Ask) -> Closed:
    """The ordered exponential along the path, with later factors on the given side, where the matrix exists all along."""
    if later == "right":
        transposed = prodint(generator.T, path, "left", ask)
        return Closed(transposed.value.T, transposed.conditions)
    own = Path(next(unused("s", [*generator.flat, path.start, path.end])), path.start, path.end)
    problem = _linear(InitialValueProblem, Substitution({path.variable.name: own.variable}).array(generator), own)
    return _columns(problem, closed_form(ask, problem, _EQUATION))


def expm(matrix: Array, ask: Ask, scale: Term = ONE) -> Closed:
    """exp(scale·matrix). A block whose eigenvalues have no usable form stays an exact, unexpanded exponential."""

    def of_block(part: Array) -> Closed:
        if len(part) == 1:
            return Closed(array([[exp(scale * part[0, 0])]]))
        problem = _linear(Exponential, part, Path(next(unused("s", [*part.flat, scale])), ZERO, scale))
        return _columns(problem, found) if (found := ask(problem)) else Closed(applied("expm", part, scale))

    return blockwise(matrix, of_block)


def _linear(kind: type[InitialValueProblem], matrix: Array, path: Path) -> InitialValueProblem:
    """y′ = matrix·y, from any initial value."""
    unknowns, initial = (new_symbols(stem, len(matrix), [*matrix.flat, path.start, path.end]) for stem in "yc")
    return kind((*unknowns,), (*matmul(matrix, unknowns),), (), (*initial,), path)


def _columns(problem: InitialValueProblem, state: Closed) -> Closed:
    """The solutions at the path's end that start from the unit vectors."""
    end, names = {problem.path.variable.name: problem.path.end}, [c.name for c in problem.initial]
    columns = [
        state.substituted(Substitution(end | dict(zip(names, unit, strict=True)))) for unit in identity(len(names))
    ]
    conditions = distinct(c for column in columns for c in column.conditions)
    return Closed(np.stack([column.value for column in columns], axis=1), conditions)
