"""Theorems as JSON, and their replay through the rules.

A certificate lists steps. Each names a rule, its arguments, and the earlier steps that answer its premises in the order
in which it asks for them. No step says what it proves: that is whatever the kernel asks it to.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from flint import fmpq

from ..core.conditions import is_smooth
from ..core.flows import TIME, Solution, System, unknown
from ..core.functions import ELEMENTARY, ORDERED
from ..core.integrals import INTEGRALS, Integrand, Sense, X, parameter
from ..core.matrix_functions import MATRIX_FUNCTIONS
from ..core.terms import PI, Term, Unspecified, add, mul, node, postorder, power, symbol, term
from . import analysis, comparisons, equalities, goals, limits, signs, solutions, summation  # noqa: F401  (for their rules)
from .integration import rules as _  # noqa: F401
from .tensors import pseudoinverse, rules  # noqa: F401
from .theorem import RULES, Argument, Problem, Prover, Rejected, Theorem, apply

Json = bool | int | str | None | Sequence["Json"] | dict[str, "Json"]
_LONGEST_NUMBER = 100_000


class Writer:
    """Collects the steps of theorems, and the terms that they name. Each term is a row: an operation and earlier rows."""

    def __init__(self) -> None:
        self.terms: list[Json] = []
        self.steps: list[Json] = []
        self._rows: dict[Term | Theorem[object], int] = {}

    def answers(self, theorems: Iterable[Theorem[object] | None]) -> list[Json]:
        return [self._step(theorem) if theorem else None for theorem in theorems]

    def _step(self, theorem: Theorem[object]) -> int:
        if theorem not in self._rows:
            arguments, premises = self._argument(theorem.arguments), self.answers(theorem.premises)
            self._rows[theorem] = len(self.steps)
            self.steps.append({"rule": theorem.rule, "with": arguments, "from": premises})
        return self._rows[theorem]

    def _argument(self, value: Argument) -> Json:
        if not isinstance(value, Term):
            return [*map(self._argument, value)] if isinstance(value, tuple) else value
        for item in postorder([value], self._rows.__contains__):
            if item in self._rows:  # as a part of an integrand or a system
                continue
            data = str(fmpq(*item.data.as_integer_ratio())) if isinstance(item.data, int | Fraction) else item.data
            row: object = data  # which is checked below
            if isinstance(data, Integrand):
                row = [data.sense, data.infinite, self._argument(data.body)]
            elif isinstance(data, Solution):
                row = self._argument((data.component, data.orders, data.system.rates, data.system.conditions))
            if not isinstance(row, str | tuple | list | None):
                raise Rejected("a library's function has no place in a certificate")
            self._rows[item] = len(self.terms)
            self.terms.append([item.op, *[row] * (row is not None), *(self._rows[arg] for arg in item.args)])
        return {"term": self._rows[value]}


class Reader:
    """Answers the kernel's questions from written steps. Whatever is malformed raises Rejected or a built-in error."""

    def __init__(self, terms: Sequence[Json], steps: Sequence[Json]) -> None:
        self._terms: list[Term] = []
        for row in terms:
            self._terms.append(self._term(row))
        self._steps, self._replayed = steps, dict[int, Theorem[object]]()
        self._lists: list[Iterator[Json]] = []

    def prover(self, answers: Json, before: int | None = None) -> Prover:
        """Gives each of these answers in turn."""
        pending = iter(answers if isinstance(answers, list) else ())
        self._lists.append(pending)

        def answer(problem: Problem[object]) -> Theorem[object] | None:
            if (k := next(pending, -1)) is None:
                return None
            if type(k) is not int or k not in range(len(self._steps) if before is None else before):
                raise Rejected("a step is missing")
            if k not in self._replayed:
                self._replayed[k] = self._replay(k, problem)
            return self._replayed[k]

        return answer

    def finish(self) -> None:
        if len(self._replayed) < len(self._steps) or any([*pending] for pending in self._lists):
            raise Rejected("a step is not used")

    def _replay(self, k: int, problem: Problem[object]) -> Theorem[object]:
        match self._steps[k]:
            case {"rule": str(name), "with": list(arguments), "from": list(premises)} if name in RULES:
                if theorem := apply(RULES[name][0], problem, self.prover(premises, k), *map(self._argument, arguments)):
                    return theorem
                raise Rejected(f"the rule {name} does not apply in step {k}")
        raise Rejected(f"step {k} is not a rule")

    def _argument(self, value: Json) -> Argument:
        match value:
            case {"term": row}:
                return self._row(row)
            case list():
                return tuple(map(self._argument, value))
            case int() | str():
                return value
        raise Rejected("an argument is malformed")

    def _row(self, row: Json) -> Term:
        if type(row) is not int or row not in range(len(self._terms)):
            raise Rejected("a term is missing")
        return self._terms[row]

    def _term(self, row: Json) -> Term:
        match row:
            case ["number", str(text)]:
                return term(rational(text))
            case ["symbol", str(name)]:
                return symbol(name)
            case ["pi"]:
                return PI
            case ["add" | "mul" as op, *args]:
                return (add if op == "add" else mul)(*map(self._row, args))
            case ["pow", str(text), base]:
                return power(self._row(base), rational(text))
            case ["function", [str(name), list(orders)], *args] if len(orders) == len(args):
                if len(counts := tuple(n for n in orders if type(n) is int and n >= 0)) == len(args):
                    return node("function", tuple(map(self._row, args)), Unspecified(name, counts))
            case [str(op), [str(sense), [bool(below), bool(above)], {"term": body}], *args] if op in INTEGRALS:
                found = Integrand(self._row(body), Sense(sense), (below, above))
                names = {X.name, *(parameter(k).name for k in range(len(args) - 2))}
                if len(args) >= 2 and found.body.free <= names and not (sense == Sense.PROPER and (below or above)):
                    return node(op, tuple(map(self._row, args)), found)
            case ["flow" | "lasts" as op, [int(component), list(orders), list(rates), list(conditions)], *args]:
                stated = tuple((self._row(item["term"]), relation) for item, relation in conditions)
                system = System(tuple(self._row(item["term"]) for item in rates), stated)
                counts = tuple(n for n in orders if type(n) is int and n >= 0)
                given = [*map(unknown, range(len(rates))), *map(parameter, range(len(counts) - len(rates))), TIME]
                fits = component in range(len(rates)) and len(rates) <= len(counts) == len(args) - 2
                if fits and is_smooth(system) and all(t.free <= {own.name for own in given} for t in system.terms):
                    return node(op, tuple(map(self._row, args)), Solution(system, component, counts))
            case [str(op), [int(i), int(j)], *args] if op in MATRIX_FUNCTIONS:
                own, size = MATRIX_FUNCTIONS[op], math.isqrt(len(args))
                rows, columns = own.shape(size)
                if size and size * size + own.scaled == len(args) and i in range(rows) and j in range(columns):
                    return node(op, tuple(map(self._row, args)), (i, j))
            case [str(op), order, argument] if op in ORDERED:
                return node(op, (self._row(order), self._row(argument)))
            case [str(op), argument] if op in ELEMENTARY:
                return node(op, (self._row(argument),))
        raise Rejected("a term is malformed")


def rational(text: str) -> int | Fraction:
    if len(text) > _LONGEST_NUMBER or not re.fullmatch("-?[0-9]+(/[1-9][0-9]*)?", text):
        raise Rejected("a number is malformed")
    value = fmpq(text)
    return Fraction(int(value.p), int(value.q))
