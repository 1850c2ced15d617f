"""Conditions: where a formula exists, and where it is the thing that it stands for."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from .derivatives import line
from .flows import System
from .functions import ELEMENTARY, ORDERED, step
from .integrals import INTEGRALS, Sense
from .matrix_functions import MATRIX_FUNCTIONS, as_square, is_jump
from .terms import (
    ONE,
    ZERO,
    Array,
    Rational,
    Substitution,
    Term,
    is_rational_operation,
    is_root,
    postorder,
    substitute,
    symbol,
    unused,
)

SIGNS: dict[str, frozenset[int]] = {
    ">": frozenset({1}),
    ">=": frozenset({0, 1}),
    "!=": frozenset({-1, 1}),
    "==": frozenset({0}),
}
_MEROMORPHIC: tuple[str, ...] = ("symbol", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sigmoid", "erf")
_MEROMORPHIC += ("gamma", "rgamma", "polygamma", "bessel")
_MEROMORPHIC += tuple(name for name, own in MATRIX_FUNCTIONS.items() if own.meromorphic)


class Role(Enum):
    GIVEN = "holds by declaration"
    EXISTS = "the expression does not exist otherwise"
    SMOOTH = "a derivative is taken here, so kinks are left out"
    GENERIC = "our formula needs it; the expression exists and is continuous where it fails"
    VALID = "our formula needs it, and says nothing where it fails"


@dataclass(frozen=True)
class Nearby:
    """A term near a point: the variables of a derivative are moved by the symbols in `offsets`.

    If it is the base of a symbolic power, that exists at its zeros only for a positive `exponent`.
    """

    term: Term
    offsets: tuple[str, ...] = ()
    exponent: Term | None = None

    def substituted(self, substitution: Substitution) -> Nearby:
        return Nearby(substitution(self.term), self.offsets, self.exponent and substitution(self.exponent))

    def moved(self, names: Iterable[str]) -> Nearby:
        offsets = {name: f"{name}#offset{len(self.offsets)}" for name in names if name in self.term.free}
        shift = Substitution({name: symbol(name) + symbol(offset) for name, offset in offsets.items()})
        return Nearby(shift(self.term), (*self.offsets, *offsets.values()), self.exponent)


@dataclass(frozen=True)
class Condition:
    """`term` stands in `relation` to zero, for all values in [0, 1] of the symbols in `over`.

    With `nearby`, it says that the argument of a kink is not zero, or else is zero all around the point (`kinks`).
    """

    term: Term
    relation: str
    role: Role = Role.EXISTS
    over: tuple[str, ...] = ()
    nearby: Nearby | None = None
    why: str = field(default="", compare=False)
    """A sentence for the user on what needs it, if the term alone would not tell."""
    converges: Term | None = field(default=None, compare=False)
    """For a condition of an integral's formula, a term that is −1 where the integral diverges."""

    def substituted(self, substitution: Substitution) -> Condition:
        nearby, converges = self.nearby and self.nearby.substituted(substitution), self.converges
        return replace(
            self, term=substitution(self.term), nearby=nearby, converges=converges and substitution(converges)
        )

    @property
    def trivial(self) -> bool:
        return self.term.op == "number" and (self.term.value > 0) - (self.term.value < 0) in SIGNS[self.relation]


@dataclass(frozen=True)
class Closed:
    """A closed form and the conditions that come with it."""

    value: Array
    conditions: tuple[Condition, ...] = ()

    def substituted(self, substitution: Substitution) -> Closed:
        return Closed(substitution.array(self.value), tuple(c.substituted(substitution) for c in self.conditions))


def distinct(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The conditions in order, without repeats and without those that are true of a number."""
    return tuple(condition for condition in dict.fromkeys(conditions) if not condition.trivial)


def power_condition(base: Term, exponent: Rational) -> Condition | None:
    """Where a rational power exists."""
    if exponent.denominator == 1:
        return Condition(base, "!=") if exponent < 0 else None
    return Condition(base, ">" if exponent < 0 else ">=")


def whole_power_condition(k: Term, x: Term, role: Role = Role.EXISTS) -> Condition:
    """Where a whole power exists: k ≥ 0 or x ≠ 0."""
    if (natural := step(k + 1)) is ONE or (x.op == "number" and x is not ZERO):
        return Condition(ONE, ">")
    return Condition(x, "!=", role) if natural is ZERO else Condition(x**2 + natural, ">", role)


def existence(item: Term) -> Condition | None:
    """Where the term's own operation exists, if not everywhere."""
    if item.op == "pow" and not (item.args[0].op == "abs" and item.exponent > 0):
        return power_condition(item.args[0], item.exponent)
    if item.op == "log" and item.args[0].op == "abs":
        return Condition(item.args[0].args[0], "!=")
    if item.op in MATRIX_FUNCTIONS:
        return _in_domain(item.op, item.args)
    if item.op == "flow":
        return Condition(item.solution.system.lasts(item.args), ">")
    own = ELEMENTARY.get(item.op) or ORDERED.get(item.op)
    return Condition(*own.domain(item.args[-1])) if own and own.domain else None


@functools.lru_cache(8)
def _in_domain(name: str, args: tuple[Term, ...]) -> Condition | None:
    domain = MATRIX_FUNCTIONS[name].domain
    return Condition(*domain(as_square(args))) if domain else None


def continuity(roots: Iterable[Term], role: Role = Role.EXISTS) -> tuple[Condition, ...]:
    """Where every operation in the terms exists; they are then continuous, unless one `is_rough`. Inner conditions come first."""
    return distinct(replace(c, role=role) for c in map(existence, postorder(roots)) if c)


def is_rough(item: Term) -> bool:
    """Whether the term's own operation may have kinks or jumps that its arguments do not show."""
    if item.op in MATRIX_FUNCTIONS:
        return not MATRIX_FUNCTIONS[item.op].meromorphic
    if item.op == "flow":
        return not is_smooth(item.solution.system)
    return item.op in ("converges", "lasts", "step", "power") or (
        item.op == "integral" and not item.integrand.is_entire
    )


@functools.lru_cache(64)
def is_smooth(system: System) -> bool:
    """Whether the rates are smooth on an open set. The flow then is too, and is a diffeomorphism at each time."""
    parts = postorder(system.terms)
    is_open = all(relation in (">", "!=") for _, relation in system.conditions)
    return (
        is_open
        and not system.switches
        and not any(t.op == "foreign" or (is_rough(t) and t.op != "lasts") for t in parts)
    )


def is_domination(item: Term) -> bool:
    """Whether the term tests that an improper integral may be differentiated under its sign."""
    return item.op == "converges" and item.integrand.sense is Sense.DOMINATED


def is_convergence(item: Term) -> bool:
    """Whether the term tests only that an integral or a sum exists."""
    return item.op == "converges" and not is_domination(item)


def may_jump(roots: Iterable[Term]) -> bool:
    """Whether the terms may be discontinuous at a point where they exist."""
    return any(
        is_jump(t) or t.op in ("step", "lasts") or (t.op in INTEGRALS and _integral_may_jump(t))
        for t in postorder(roots)
    )


def _integral_may_jump(item: Term) -> bool:
    return item.integrand.sense is not Sense.PROPER or may_jump([item.integrand.body])


def is_kink(item: Term) -> bool:
    """Whether another formula may take over where the term's argument is zero."""
    return item.op in ("abs", "sign", "step") or is_root(item)


def is_meromorphic(item: Term) -> bool:
    """Whether the term is analytic on a connected complex domain. Zero on one open set, it is then zero everywhere."""
    return all(
        (not part.free and part.op != "function") or part.op in _MEROMORPHIC or is_rational_operation(part)
        for part in postorder([item])
    )


def formula_conditions(roots: Iterable[Term], role: Role = Role.VALID) -> tuple[Condition, ...]:
    """The conditions of a formula that we derived for something continuous: its poles are removable."""
    return tuple(replace(c, role=Role.GENERIC) if c.relation == "!=" else c for c in continuity(roots, role))


@dataclass(frozen=True)
class Path:
    """The values of the symbol `variable` from `start` to `end`, in either direction."""

    variable: Term
    start: Term
    end: Term

    def throughout(self, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        """The conditions, asked of every point of the path."""
        return distinct(result for condition in conditions for result in self._throughout(condition))

    def _throughout(self, condition: Condition) -> Iterator[Condition]:
        name = self.variable.name
        if name not in condition.term.free:
            yield condition
            return
        if condition.nearby:  # the argument may be flat on a part of the path
            condition = Condition(condition.term, condition.relation, Role.VALID, condition.over)
        if condition.relation == "!=" and condition.term.op in ("mul", "pow", "abs"):  # a square hides a change of sign
            for factor in condition.term.args:
                yield from self._throughout(replace(condition, term=factor))
            return
        if condition.role is Role.GENERIC:  # meeting a pole somewhere on a path is not a rare event
            condition = replace(condition, role=Role.VALID)
        first, last = (substitute(condition.term, self.variable, end) for end in (self.start, self.end))
        if not line(condition.term, name):
            fraction = next(unused("s#along", [condition.term, self.start, self.end]))
            inside, over = self.start + (self.end - self.start) * fraction, (*condition.over, fraction.name)
            yield replace(condition, term=substitute(condition.term, self.variable, inside), over=over)
        elif condition.relation == "!=":  # a straight line keeps its sign if its ends agree
            yield replace(condition, term=first * last, relation=">")
        else:
            yield from (replace(condition, term=first), replace(condition, term=last))


def facts(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """What a proof may assume, as plain conditions. One over a path also holds at the path's ends."""
    found: list[Condition] = []
    for condition in conditions:
        if condition.role in (Role.GIVEN, Role.EXISTS):
            found += unit_interval(condition.over)
            found.append(replace(condition, over=()))
            for end in (ZERO, ONE) if condition.over else ():
                found.append(replace(condition.substituted(Substitution(dict.fromkeys(condition.over, end))), over=()))
    return distinct(found)


def related(terms: Sequence[Term], known: Sequence[Condition]) -> list[Condition]:
    """The facts that share a symbol with the terms, directly or through other facts."""
    names = frozenset().union(*(item.free for item in terms))
    while (wider := names.union(*(c.term.free for c in known if c.term.free & names))) != names:
        names = wider
    return [fact for fact in known if fact.term.free <= names]


def unit_interval(names: Iterable[str]) -> list[Condition]:
    return [Condition(t, ">=", Role.GIVEN) for name in names for t in (symbol(name), 1 - symbol(name))]
