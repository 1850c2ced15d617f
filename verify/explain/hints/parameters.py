"""Equations on a claim's parameters under which it holds. They are solved, and the claim is checked on each solution."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
import sympy

from ....symbolic.core.terms import Array, array, postorder, symbol
from ....symbolic.interop.convert import Translator
from ....symbolic.tactics.prove import contradictory
from ....symbolic.tactics.simplify import Simplifier
from ...engine.verdict import Verdict
from ...model import tree
from ...model.operations import Error, Variable
from ...model.record import Hint
from ...model.suite import Range, Relation
from ...model.tree import Node
from ...report.formulas import text_of
from ...search.space import Case, Space
from ...words.calculus import JACOBIAN, jacobian_of
from ...words.objects import FIELD
from ...words.scalars.from_sympy import from_sympy
from ...words.sets import has_symmetry
from .slips import matrix_name
from .trial import HOLDING, NO_VALUE, Trial, changed_in, checked

Solution = dict[sympy.Symbol, sympy.Expr]
_MOST_PARAMETERS, _MOST_GUESSED, _MOST_SOLUTIONS, _MOST_SHOWN = 32, 6, 24, 3
_LARGEST_GRAPH, _WORK, _MOST_TERMS = 3000, 200_000, 200
_LONGEST_EXPANSION = 1000


def condition(trial: Trial) -> Hint | None:
    """Equations under which the claim holds. Coordinates, times, and bound or differentiated variables are not parameters."""
    nodes = list(tree.walk(trial.statement.nodes))
    varying = {name for node in nodes for name in node.varied}
    inner = [node for node in nodes if Error.OPERANDS not in node.op.traits.error and node.op is not tree.AT]
    ends = [arg for node in inner for arg in node.args]  # such as the ends of an integral, or a function's arguments
    free = trial.relation.left.free | trial.relation.right.free
    parameters = free - varying - {*tree.data_in(ends, tree.SYMBOL)}
    names = [name for name in trial.statement.ranges if name in parameters]
    if trial.relation.relation != "==" or not 0 < len(names) <= _MOST_PARAMETERS or len(free) < 2:
        return None
    search = _Search(trial, names)
    return search.by_matrix_property() or search.by_equations()


class _Search:
    def __init__(self, trial: Trial, names: Sequence[Variable]) -> None:
        self._trial, self._translator = trial, Translator()
        self._unknowns = [self._translator.write(symbol(str(name))) for name in names]
        self._leaves = dict(zip(self._unknowns, map(tree.symbol, names), strict=True))

    def _written(self, values: Array) -> list[sympy.Expr]:
        if len(postorder(values.flat)) > _LARGEST_GRAPH:
            return []
        return [*map(self._translator.write, Simplifier((), _WORK, _MOST_TERMS)(values).flat)]

    def _matrices(self) -> dict[sympy.ImmutableMatrix, str]:
        """The square matrices in the claim that hold only parameters, and the Jacobians of its linear fields."""
        found: dict[sympy.ImmutableMatrix, str] = {}
        for node in self._trial.nodes:
            own = jacobian_of(node) if node.op is FIELD else node
            if own.op in (tree.ARRAY, JACOBIAN) and own.shape in ((2, 2), (3, 3), (4, 4)) and len(found) < 3:
                try:
                    entries = self._written(self._trial.route.closed(own).value)
                except NO_VALUE:
                    continue
                if entries and all(self._is_polynomial(entry) for entry in entries):
                    matrix = sympy.ImmutableMatrix(*own.shape, entries)
                    if matrix.free_symbols:
                        found[matrix] = matrix_name(own) or found.get(matrix) or text_of(matrix.tolist())
        return found

    def _is_polynomial(self, expression: sympy.Expr) -> bool:
        return expression.free_symbols <= self._leaves.keys() and all(
            part.is_Symbol or part.is_Rational or part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer)
            for part in sympy.preorder_traversal(expression)
        )

    def _properties(self) -> Iterator[tuple[str, Iterable[sympy.Expr]]]:
        """Named properties of the matrices, each with the expressions that it makes zero. The weakest come first."""
        matrices = self._matrices()
        for (a, first), (b, second) in itertools.combinations(matrices.items(), 2):
            yield f"{' and '.join(sorted((first, second)))} commute", a * b - b * a
        for a, name in matrices.items():
            yield f"{name} has trace zero", [a.trace()]
            yield f"{name} is singular", [a.det()] if a.rows == 2 else []
            yield f"{name} is normal", a * a.T - a.T * a
            if not has_symmetry(self._trial.statement, name):
                yield f"{name} is symmetric", a - a.T
                yield f"{name} is antisymmetric", a + a.T
            yield f"{name} is diagonal", a - sympy.diag(*a.diagonal())

    def by_matrix_property(self) -> Hint | None:
        for name, entries in self._properties():
            equations = list(dict.fromkeys(_primitive(sympy.factor(e)) for e in entries if sympy.expand(e) != 0))
            # One solution is enough to dismiss most properties, and far cheaper than all.
            first = next(_solutions(equations, {}), None) if equations else None
            if not first or not self._fits(first):
                continue
            solutions = list(itertools.islice(_solutions(equations, {}), _MOST_SOLUTIONS))
            if all(solutions) and len(solutions) < _MOST_SOLUTIONS:
                general = _most_general([own for own in solutions if own])
                if all(map(self._fits, general)):
                    verdicts = [verdict for verdict in map(self._verdict, general[:1]) if verdict]
                    # Without a proof, the smaller families add little to the one point at which each was tried.
                    rest = general[1:] if Verdict.SUPPORTED not in verdicts or len(general) <= 2 else []
                    verdicts += [verdict for verdict in map(self._verdict, rest) if verdict]
                    stated = tuple(f"{text_of(equation)} == 0" for equation in equations)
                    if hint := checked(Hint("condition", name, equations=stated), verdicts):
                        return hint
        return None

    def by_equations(self) -> Hint | None:
        """Solve for the difference's coefficients to be zero. With few parameters, also try 0, 1 and equal pairs."""
        found = [own for own in itertools.islice(_solutions(self._coefficients(), {}), _MOST_SOLUTIONS) if own]
        if len(self._unknowns) <= (_MOST_GUESSED if self._trial.exact else 2):
            found += [{unknown: sympy.Integer(value)} for value in (0, 1) for unknown in self._unknowns]
            found += [{b: a} for a, b in itertools.combinations(self._unknowns, 2)]
        holding: dict[str, Verdict] = {}
        candidates = _most_general([own for own in found if self._fits(own) and not self._zeroes_both_sides(own)])
        for solution in candidates[: 2 * _MOST_SHOWN]:
            if len(holding) < _MOST_SHOWN and (verdict := self._verdict(solution)) and verdict in HOLDING:
                holding[" and ".join(f"{text_of(a)} == {text_of(b)}" for a, b in solution.items())] = verdict
        return checked(Hint("condition", ", or ".join(holding)), list(holding.values()))

    def _coefficients(self) -> list[sympy.Expr]:
        forms = self._trial.evidence.forms
        found: list[sympy.Expr] = []
        try:
            differences = self._written(array(forms["left"].value - forms["right"].value)) if len(forms) == 2 else []
        except NO_VALUE:
            return []
        for difference in dict.fromkeys(differences):
            if _expanded_length(sympy.numer(difference)) > _LONGEST_EXPANSION:
                continue
            parts: dict[sympy.Expr, list[sympy.Expr]] = {}
            for term in sympy.Add.make_args(sympy.expand(sympy.numer(difference), power_exp=False, log=False)):
                factors = sympy.sift(sympy.Mul.make_args(term), self._is_polynomial)
                parts.setdefault(sympy.Mul(*factors[False]), []).append(sympy.Mul(*factors[True]))
            found += [sympy.Add(*own) for own in parts.values()]
        return found

    def _moved(self, solution: Solution) -> Case | None:
        """The point at which the claim failed, with the parameters that the solution fixes changed."""
        case = self._trial.case
        point = {unknown: sympy.Rational(case.values[unknown.name]) for unknown in self._unknowns}
        moved = {unknown.name: value.xreplace(point) for unknown, value in solution.items()}
        if not all(value.is_Rational for value in moved.values()):
            return None
        return Case({**case.values, **{name: Fraction(v.p, v.q) for name, v in moved.items()}}, case.weights)

    def _zeroes_both_sides(self, solution: Solution) -> bool:
        """Whether it only turns both sides to zero, which tells a reader nothing."""
        there, sides = self._moved(solution), (self._trial.relation.left, self._trial.relation.right)
        return all(self._trial.values(side).any() and not self._trial.values(side, there).any() for side in sides)

    def _fits(self, solution: Solution) -> bool:
        if (there := self._moved(solution)) is None:
            return False
        relation = self._trial.relation
        # A general formula, such as that of an exponential, may be singular on the solution.
        if not all(np.isfinite(self._trial.values(side, there)).all() for side in (relation.left, relation.right)):
            relation = changed_in(relation, self._changes(solution))
        try:
            return self._trial.fits(relation, there)
        except NO_VALUE:
            return False

    def _changes(self, solution: Solution) -> dict[Node, Node]:
        return {self._leaves[unknown]: from_sympy(value, self._leaves) for unknown, value in solution.items()}

    def _verdict(self, solution: Solution) -> Verdict | None:
        """The verdict on the claim with the solution put in. None if the solution lies outside the domain."""
        old = self._trial.statement
        changes, values = self._changes(solution), {unknown.name for unknown in solution}
        assumptions, ranges = list(old.assumptions), {}
        for name, own in old.ranges.items():
            if name not in values and not any(end.free & values for end in own.ends):
                ranges[name] = own
                continue
            if name not in values:
                ranges[name] = Range("real")
            if own.nonzero:
                assumptions.append(Relation(tree.symbol(name), "!=", tree.number(0)))
            for end, sign in ((own.low, ">"), (own.high, "<")):
                if end:
                    assumptions.append(Relation(tree.symbol(name), f"{sign}=" if end.closed else sign, end.value))
        relation, *stated = (changed_in(own, changes) for own in (old.relation, *assumptions))
        changed = replace(old, relation=relation, assumptions=tuple(stated), ranges=ranges)
        return None if contradictory(Space(changed).facts) else self._trial.judged(changed)[0]


def _expanded_length(expression: sympy.Expr) -> int:
    """Roughly its number of terms once it is multiplied out, with those inside functions and roots."""
    lengths = [*map(_expanded_length, expression.args)]
    if expression.is_Pow and expression.exp.is_Integer:
        return math.comb(lengths[0] + abs(int(expression.exp)) - 1, lengths[0] - 1)
    return math.prod(lengths) if expression.is_Mul else sum(lengths) or 1


def _primitive(expression: sympy.Expr) -> sympy.Expr:
    """The expression without a constant factor or a leading minus."""
    rest = expression.as_coeff_Mul()[1]
    return -rest if rest.could_extract_minus_sign() else rest


def _solutions(equations: list[sympy.Expr], done: Solution) -> Iterator[Solution | None]:
    """Each family of solutions, by cases on the factors. None stands for a factor that is linear in no unknown."""
    left = [e for e in dict.fromkeys(sympy.expand(sympy.numer(sympy.together(e))) for e in equations) if e != 0]
    if not left:
        yield done
        return
    if any(e.is_number for e in left):
        return
    simplest = min(left, key=sympy.count_ops)
    others = [e for e in left if e is not simplest]
    for factor, _ in sympy.factor_list(simplest)[1]:
        lines = {v: sympy.Poly(factor, v).all_coeffs() for v in sorted(factor.free_symbols, key=str, reverse=True)}
        linear = [(v, *line) for v, line in lines.items() if len(line) == 2]
        if not linear:
            yield None
            continue
        unknown, slope, offset = min(linear, key=lambda found: len(found[1].free_symbols))
        value = {unknown: sympy.cancel(-offset / slope)}
        known = {own: sympy.cancel(earlier.xreplace(value)) for own, earlier in done.items()}
        if not any(earlier.has(sympy.zoo, sympy.nan) for earlier in known.values()):
            yield from _solutions([e.xreplace(value) for e in others], known | value)
        if not slope.is_number:
            yield from _solutions([*others, slope, offset], done)


def _most_general(solutions: list[Solution]) -> list[Solution]:
    """The solutions that are not special cases of another."""
    kept: list[Solution] = []
    for own in sorted(solutions, key=len):
        if not any(all(sympy.cancel((a - b).xreplace(own)) == 0 for a, b in wide.items()) for wide in kept):
            kept.append(own)
    return kept
