"""The main steps of a proof in a few lines, each with the terms that it acts on."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...symbolic.core.conditions import Closed, Condition, Role, continuity
from ...symbolic.core.terms import ZERO, Term, array, postorder, symbol
from ...symbolic.kernel.comparisons import Comparison
from ...symbolic.kernel.goals import Goal
from ...symbolic.kernel.integration.rules import Improper, Value
from ...symbolic.kernel.limits import Limits
from ...symbolic.kernel.rings.ring import TooLarge, Undefined
from ...symbolic.kernel.solutions import InitialValueProblem, Integral
from ...symbolic.kernel.summation import Series
from ...symbolic.kernel.tensors.rules import ForAll
from ...symbolic.kernel.theorem import Theorem
from ...symbolic.tactics.simplify import Simplifier
from ..model.evidence import Proof
from ..model.record import ClaimRecord
from .notation.printer import Printer
from .notation.terms import Unwritten, Writer, length

_MOST_LINES, _MOST_FORMS, _MOST_LISTED, _MOST_VISITED = 6, 3, 8, 400
_WORK, _MOST_TERMS, _LONGEST_IDENTITY = 20_000, 40, 120
PHRASES = {
    rule: phrase
    for rules, phrase in {
        "ring_identity": "[{vanished}Both sides work out to {value}|{vanished}Both sides work out to the same expression|Expanding shows that {identity}{others}|The difference vanishes, since both of its parts reduce to {common}{others}|The difference expands to zero for any values of {unknowns}|The difference expands to zero]",
        "equation elimination": "Substitute from [{equalities}|the known equalities][, which leaves {next}]",
        "ideal_membership": "The difference of the sides[ of {goal}] is a combination of [{equalities}|the known equalities]",
        "equal_parts": "Replace [{0} by {1}|some parts by terms that equal them]",
        "lemmas": "First show [{added}|a lemma]",
        "fundamental_theorem limits_of_primitive": "[Differentiating confirms the antiderivative {0}|An antiderivative is confirmed by differentiating][, so {goal}]",
        "standard_integral": "The table of standard integrals gives [{goal}|an integral]",
        "affine_change standard_change": "A change of variable gives [{goal}|an integral]",
        "linearity": "Integrating term by term gives [{goal}|an integral]",
        "subintervals parameter_cases": "Evaluate [{goal}|an integral]",
        "uniqueness": "Differentiating confirms that [{solution}|a formula] is the one solution of [{goal}|the differential equation][ with {start}]",
        "picard_lindelof": "By the Picard–Lindelöf theorem, the system[ {goal}] has a smooth flow, of which only that equation is used",
        "instance": "Show it with any smooth maps in place of the given ones",
        "generalisation": "Treat [{arguments}|some parts] as free[, which leaves {next}]",
        "cases branches": "Distinguish [the cases {added}|cases by a sign]",
        "orders": "Distinguish the orders of [{arguments}|the symbols], and let each stand for its excess over the one before",
        "change_of_variable": "Take [{0} as the new {1}|a new variable][, which leaves {next}]",
        "sum_of_products": "[Rewritten as {goal}, this|Rewritten, this] is a sum of squares, or of products whose signs are known",
        "signs": "[{goal}|This] follows from the signs of the factors[ of {factored}][, given {hypotheses}]",
        "equal_powers": "Compare the powers of degree {1} of the sides[ of {goal}]",
        "exponential": "The exponential is increasing, so it is enough to show [{next}|this for the exponents]",
        "angle": "The cosine is 1 at only one angle in the range, which gives [{goal}|the equation]",
        "monotonicity": "By the mean value theorem, [{goal}|this] follows from the value at [{0} = {1}|one point] and the sign of the derivative",
        "enclosure": "Interval arithmetic on a subdivision of the domain shows [{goal}|this]",
        "asymptotic_expansion": "An asymptotic expansion gives [{goal}|a limit]",
        "standard_series": "The table of standard series gives [{goal}|a sum]",
        "telescoping": "The sum telescopes[: {goal}]",
        "full_rank": "Use the formulas for a matrix of full rank",
        "penrose_conditions": "Identify a pseudo-inverse by the Penrose conditions",
        "entries": "Write the sides in index notation for every size[, with {laws}]",
        "equal_indices": "Distinguish [{0} equal to {1} from the other cases|equal from different indices]",
        "whole_numbers": "No whole number lies between 0 and 1[, so distinguish {added}]",
        "summation": "A sum has the sign of its terms[, so {added}]",
        "contraction": "Multiply a known equation by a term and sum over an index[: {added}]",
        "invertible_factor": "Cancel an invertible matrix[, which leaves {next}]",
        "definite_form": "A semidefinite matrix has no negative form[, so {added}]",
        "determinants": "By the product rule or Sylvester's identity, [{added}|relate the determinants]",
        "exponentials": "Use the laws of exponentials of matrices that commute",
        "induction": "Argue by induction on {0}[, from {1}]",
    }.items()
    for rule in rules.split()
}  # fmt: skip
"""A slot is an argument by its position, or a method of `_Slots`. [a|b] is the first choice whose terms are short enough.

The other rules only pass a goal on, or settle a condition of existence.
"""
_CASES = ("cases", "branches", "whole_numbers", "equal_indices")
_LEAVES = ("signs", "sum_of_products", "enclosure", "ideal_membership", "monotonicity")
_BRANCHING = (*_CASES, "each_term", "orders", "induction", "lemmas")


def _goal(step: Theorem[object]) -> Goal | None:
    problem = step.problem.goal if isinstance(step.problem, ForAll) else step.problem
    return problem if isinstance(problem, Goal) else None


def _premises(step: Theorem[object]) -> list[Theorem[object]]:
    """Those that carry the argument on, without the ones that only show that a term exists."""
    goal = _goal(step)
    needed = {(c.term, c.relation) for c in continuity(_terms(step.arguments))}
    found = [
        own
        for own in step.premises
        if own and (isinstance(own.problem, Comparison) or ((inner := _goal(own)) and inner.relation != "!="))
        if not (goal and (inner := _goal(own)) and all((item, inner.relation) in needed for item in inner.terms))
    ]
    if step.rule not in _BRANCHING:
        return [] if step.rule in _LEAVES else found[:1] if step.rule == "continuity" else found[-1:]
    return [own for own in found if own is found[-1] or step.rule in (*_CASES, "each_term") or not _is_plain(own)]


def _is_plain(step: Theorem[object]) -> bool:
    return all(map(_is_plain, _premises(step))) and (step.rule in ("signs", "entries") or not _has_line(step))


def _has_line(step: Theorem[object]) -> bool:
    return step.rule in PHRASES and not (step.rule == "ring_identity" and step.premises)


def _terms(value: object) -> list[Term]:
    if isinstance(value, tuple):
        return [own for part in value for own in _terms(part)]
    return [value] if isinstance(value, Term) else []


def _listed(texts: Iterable[str]) -> str:
    *first, last = [f"`{text}`" for text in dict.fromkeys(texts)] or [""]
    if not last or len(first) >= _MOST_LISTED or sum(map(length, first)) > 200:
        raise Unwritten
    return f"{', '.join(first)}{' and ' * bool(first)}{last}"


@dataclass
class _Slots:
    step: Theorem[object]
    write: Writer
    said: set[str]
    """The goals that earlier lines have stated."""
    values: Sequence[Term]
    """Those of the claim's right side, if the proof has them."""

    def argument(self, position: int) -> str:
        value = self.step.arguments[position]
        if isinstance(value, int):
            return str(value)
        return _listed(map(self.write, [symbol(value)] if isinstance(value, str) else _terms(value)))

    def arguments(self) -> str:
        return _listed(
            self.write(symbol(own) if isinstance(own, str) else _terms(own)[0]) for own in self.step.arguments
        )

    def facts(self, facts: Iterable[Condition]) -> str:
        texts = (self.write.relation(own.term, own.relation) for own in facts)
        return _listed(text for text in texts if len({*text.split(" == ")}) > 1 or "==" not in text)

    def _stated(self, goal: Goal | None) -> str:
        terms = [own for own in goal.terms if own is not ZERO] if goal else []
        if not goal or len(terms) > 3:
            raise Unwritten
        if (text := self.facts(Condition(own, goal.relation) for own in terms)) in self.said:
            raise Unwritten
        self.said.add(text)
        return text

    def _gaps(self) -> list[Term]:
        goal = _goal(self.step)
        return [own for own in (goal.terms if goal else ()) if own is not ZERO]

    def vanished(self) -> str:
        if self._gaps():
            raise Unwritten
        return ""

    def value(self) -> str:
        if len(self.values) != 1:
            raise Unwritten
        entry = self._simple(self.values[0])
        return f"`{entry}`" + " in each entry" * bool(self.write.algebra and self.write.algebra.indices(self.values[0]))

    def identity(self) -> str:
        """For the first entry that is short, and whose sides are not written alike."""
        for gap in self._gaps()[:_MOST_LISTED]:
            with contextlib.suppress(Unwritten):
                left, right = self.write.sides(gap)
                if sorted(left) != sorted(right) and length(left + right) <= _LONGEST_IDENTITY:
                    return f"`{left} == {right}`"
        raise Unwritten

    def common(self) -> str:
        gap = next((own for own in self._gaps() if own.op == "add" and len(own.args) == 2), None)
        return _listed([self._simple(-gap.args[1])] if gap else [])

    def factored(self) -> str:
        goal, gaps = _goal(self.step), self._gaps()
        with contextlib.suppress(TooLarge, Undefined):
            if goal and len(gaps) == 1 and gaps[0].free and len(postorder(gaps)) < _MOST_VISITED:
                tower = goal.tower(True, _WORK)
                return _listed([self.write(tower.factored(tower.normal(gaps)[0]))])
        raise Unwritten

    def others(self) -> str:
        return " in one entry, and likewise in the others" * (len(self._gaps()) > 1)

    def _simple(self, value: Term) -> str:
        """The shorter of the term and its simplest form."""
        texts = []
        with contextlib.suppress(Unwritten):
            texts.append(self.write(value))
        with contextlib.suppress(Unwritten, TooLarge, Undefined):
            if len(postorder([value])) < _MOST_VISITED:
                known = getattr(self.step.problem, "known", ())
                texts.append(self.write(Simplifier(known, _WORK, _MOST_TERMS)(array(value)).item()))
        if not texts:
            raise Unwritten
        return min(texts, key=length)

    def goal(self) -> str:
        """What the step shows."""
        problem, result, write = self.step.problem, self.step.result, self.write
        if isinstance(problem, InitialValueProblem):
            time = write(problem.path.variable)
            pairs = zip(problem.unknowns, problem.rates, strict=True)
            return _listed(f"diff({write(y)}, {time}) == {write(rate)}" for y, rate in pairs)
        if not isinstance(result, Closed | Value):
            return self._stated(_goal(self.step))
        if isinstance(problem, Integral):
            path = problem.path
            posed = [f"integrate({', '.join(map(write, (problem.integrand, path.variable, path.start, path.end)))})"]
        elif isinstance(problem, Improper):
            ends = write(problem.start) if problem.start else "-oo", write(problem.end) if problem.end else "oo"
            posed = [f"integrate({write(problem.integrand)}, {write(problem.variable)}, {', '.join(ends)})"]
        elif isinstance(problem, Series):
            posed = [
                f"sum({write(problem.term)}, {write(problem.index)}, 0, {write(problem.last) if problem.last else 'oo'})"
            ]
        else:
            assert isinstance(problem, Limits)
            if problem.order:
                raise Unwritten
            side = ("both", "right", "left")[problem.side]
            point = f"{write(problem.point)}, side='{side}'" if problem.point else "-" * (problem.side < 0) + "oo"
            posed = [f"limit({write(own)}, {write(problem.variable)}, {point})" for own in problem.terms]
        values = result.value.flat if isinstance(result, Closed) else [result.term]
        return _listed(f"{left} == {self._simple(value)}" for left, value in zip(posed, values, strict=False))

    def solution(self) -> str:
        problem, result = self.step.problem, self.step.result
        assert isinstance(problem, InitialValueProblem) and isinstance(result, Closed)
        pairs = zip(problem.unknowns, result.value.flat, strict=True)
        return _listed(f"{self.write(y)} == {self._simple(value)}" for y, value in pairs)

    def start(self) -> str:
        problem = self.step.problem
        assert isinstance(problem, InitialValueProblem)
        values = _listed(
            f"{self.write(y)} == {self.write(value)}"
            for y, value in zip(problem.unknowns, problem.initial, strict=True)
        )
        return f"{values} at `{self.write(problem.path.variable)} == {self.write(problem.path.start)}`"

    def next(self) -> str:
        return self._stated(next(map(_goal, reversed(_premises(self.step))), None))

    def added(self) -> str:
        """The facts that its premises have and it lacks."""
        facts = [own for premise in _premises(self.step) for own in _new_facts(self.step, premise)]
        self.said.add(text := self.facts(facts))
        return text

    def equalities(self) -> str:
        goal = _goal(self.step)
        return self.facts(own for own in (goal.known if goal else ()) if own.relation == "==")

    def hypotheses(self) -> str:
        """The facts that give the signs of factors."""
        goal, steps = _goal(self.step), [self.step]
        for own in steps:
            steps += [premise for premise in own.premises if premise and len(steps) < _MOST_VISITED]
        used = {own.arguments[0] for own in steps if own.rule in ("factor_of_fact", "linear_factor", "broken_fact")}
        known = goal.known if goal else ()
        return self.facts(own for k, own in enumerate(known) if k in used and own.role is Role.GIVEN)

    def unknowns(self) -> str:
        """The symbols, the products of arrays and the values of unspecified functions."""
        parts = [own for own in postorder(self._gaps()) if own.op in ("symbol", "function")]
        if len(parts) <= _MOST_LISTED:
            return _listed(map(self.write, parts))
        return f"{', '.join(f'`{self.write(own)}`' for own in parts[:4])} and {len(parts) - 4} more quantities"

    def laws(self) -> str:
        """The assumed equations that the normal form may apply."""
        assert isinstance(self.step.problem, ForAll)
        algebra = self.step.problem.algebra
        given = {
            atom: value
            for atom, value in algebra.rewrites.items()
            if all(head.key.isidentifier() or algebra.is_delta(head) for head, _ in algebra.atoms[atom.name].factors)
        }
        return _listed(self._law(atom, value) for atom, value in given.items())

    def _law(self, atom: Term, value: Term) -> str:
        self.write.new_line()
        return f"{self.write(atom)} == {self.write(value)}"

    def filled(self, phrase: str) -> str:
        def slot(found: re.Match[str]) -> str:
            return self.argument(int(found[1])) if found[1].isdigit() else str(getattr(self, found[1])())

        def chosen(found: re.Match[str]) -> str:
            for choice in (found[1] or found[0]).split("|"):
                with contextlib.suppress(Unwritten):
                    return re.sub(r"\{(\w+)\}", slot, choice)
            return ""

        return re.sub(r"\[([^\]]*)\]|\{\w+\}", chosen, phrase)


def _new_facts(step: Theorem[object], premise: Theorem[object]) -> list[Condition]:
    before, after = _goal(step), _goal(premise)
    if not (before and after):
        return []
    return [after.known[-1]] if step.rule == "branches" else [own for own in after.known if own not in before.known]


def _line(
    step: Theorem[object], case: Sequence[Condition], write: Writer, said: set[str], values: Sequence[Term] = ()
) -> str | None:
    if isinstance(step.problem, ForAll):
        write.algebra = step.problem.algebra
    if not _has_line(step):
        return None
    write.new_line()
    slots = _Slots(step, write, said, values)
    line = slots.filled(PHRASES[step.rule])
    if case:
        where = "In one case, "
        with contextlib.suppress(Unwritten):
            where = f"Where {slots.facts(case)}: "
        line = where + line[0].lower() + line[1:]
    return f"{line}."


def main_steps(proofs: Sequence[Proof], claim: ClaimRecord) -> tuple[str, ...]:
    """How integrals, limits and flows got their closed forms, and then the steps nearest to the claim, in their order."""
    write = Writer(Printer(claim.check or "", claim.definitions, claim.domain).names)
    forms, said = dict[str, None](), set[str]()
    solved = [own for proof in proofs for own in proof.forms if own and not _goal(own)]
    for step in itertools.islice(solved, _MOST_LISTED * _MOST_FORMS):  # which grows meanwhile
        is_own_term = any(own.op == "integral" for own in postorder(_terms(step.arguments)))
        if len(forms) < _MOST_FORMS and not is_own_term and (line := _line(step, (), write, said)):
            parts = [own for own in step.premises if own and isinstance(own.problem, Improper)]
            solved += parts * ("`" not in line)
            forms |= {line: None} if "`" in line or not parts else {}
    lines: dict[str, tuple[int, ...]] = {}
    roots = [own for proof in proofs for own in proof.theorems]
    pending: list[tuple[tuple[int, ...], Theorem[object], Sequence[Condition]]] = []
    for proof in proofs:  # one for every size has a theorem for each case of its formulas
        known = [goal.known if (goal := _goal(own)) else () for own in proof.theorems]
        for own, facts in zip(proof.theorems, known, strict=True):
            pending.append(((len(pending),), own, [c for c in facts if not all(c in other for other in known)][:1]))
    values = [own for proof in proofs for own in proof.values]
    for place, step, case in pending:
        is_direct = len(roots) == 1 and roots[0].rule == "entries" and step in roots[0].premises
        if len(forms) + len(lines) >= _MOST_LINES or len(pending) > _MOST_VISITED:
            break
        if line := _line(step, case, write, said, values if is_direct else ()):
            lines.setdefault(line, place)
        for k, own in enumerate(_premises(step)):
            inner = (*case, *_new_facts(step, own)) if step.rule in _CASES else case
            pending.append(((*place, k), own, inner))
    return (*forms, *sorted(lines, key=lines.__getitem__))
