"""One step of a proof as a sentence, with the terms that it acts on."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ....symbolic.core.conditions import Closed, Condition, Role
from ....symbolic.core.terms import ZERO, Term, array, postorder, symbol
from ....symbolic.kernel.goals import Goal
from ....symbolic.kernel.integration.rules import Improper, Value
from ....symbolic.kernel.limits import Limits
from ....symbolic.kernel.rings.ring import TooLarge, Undefined
from ....symbolic.kernel.solutions import InitialValueProblem, Integral
from ....symbolic.kernel.summation import Series
from ....symbolic.kernel.tensors.rules import ForAll
from ....symbolic.kernel.theorem import Theorem
from ....symbolic.tactics.simplify import Simplifier
from ..notation.terms import Unwritten, Writer, length
from .phrases import MEANS, PHRASES
from .theorems import MOST_VISITED, goal_of, has_line, is_absurd, new_facts, premises, terms_in

_MOST_LISTED = 8
_WORK, _MOST_TERMS, _LONGEST_IDENTITY, _LONGEST_SQUARES = 20_000, 40, 120, 400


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
        return _listed(map(self.write, [symbol(value)] if isinstance(value, str) else terms_in(value)))

    def arguments(self) -> str:
        return _listed(
            self.write(symbol(own) if isinstance(own, str) else terms_in(own)[0]) for own in self.step.arguments
        )

    def facts(self, facts: Iterable[Condition]) -> str:
        texts = (self.write.relation(own.term, own.relation) for own in facts)
        return _listed(
            text
            for text in texts
            if re.search(r"[^\W\d]", text) and (len({*text.split(" == ")}) > 1 or "==" not in text)
        )

    def _stated(self, goal: Goal | None) -> str:
        terms = [own for own in goal.terms if own is not ZERO] if goal else []
        if not goal or len(terms) > 3:
            raise Unwritten
        if (text := self.facts(Condition(own, goal.relation) for own in terms)) in self.said:
            raise Unwritten
        self.said.add(text)
        return text

    def _gaps(self) -> list[Term]:
        goal = goal_of(self.step)
        return [own for own in (goal.terms if goal else ()) if own is not ZERO]

    def vanished(self) -> str:
        if self._gaps():
            raise Unwritten
        return ""

    def value(self) -> str:
        if len(self.values) != 1:
            raise Unwritten
        entry = self._simple(self.values[0])
        indices = self.write.algebra.indices(self.values[0]) if self.write.algebra else []
        return f"`{entry}`" + " in each entry" * bool(indices) + ", up to the order of the indices" * (len(indices) > 1)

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

    def squares(self) -> str:
        """The goal, which is worth more room here."""
        usual, self.write.longest = self.write.longest, _LONGEST_SQUARES
        try:
            return self.goal()
        finally:
            self.write.longest = usual

    def contradiction(self) -> str:
        if not is_absurd(self.step):
            raise Unwritten
        return ""

    def factored(self) -> str:
        goal, gaps = goal_of(self.step), self._gaps()
        with contextlib.suppress(TooLarge, Undefined):
            if (
                goal
                and not is_absurd(self.step)
                and len(gaps) == 1
                and gaps[0].free
                and len(postorder(gaps)) < MOST_VISITED
            ):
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
            if len(postorder([value])) < MOST_VISITED:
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
            return self._stated(goal_of(self.step))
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
            if problem.order or len(problem.terms) > 2:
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
        return self._stated(next(map(goal_of, reversed(premises(self.step))), None))

    def added(self) -> str:
        """The facts that its premises have and it lacks."""
        facts = [own for premise in premises(self.step) for own in new_facts(self.step, premise)]
        self.said.add(text := self.facts(facts))
        return text

    def equalities(self) -> str:
        goal = goal_of(self.step)
        return self.facts(own for own in (goal.known if goal else ()) if own.relation == "==")

    def summand(self) -> str:
        return self._stated(next((goal_of(own) for own in self.step.premises if own), None))

    def _below(self) -> list[Theorem[object]]:
        steps = [self.step]
        for own in steps:
            steps += [premise for premise in own.premises if premise and len(steps) < MOST_VISITED]
        return steps

    def means(self) -> str:
        if not (found := dict.fromkeys(MEANS[own.rule] for own in self._below() if own.rule in MEANS)):
            raise Unwritten
        return " and ".join(found)

    def hypotheses(self) -> str:
        """The facts that give the signs of factors."""
        goal, steps = goal_of(self.step), self._below()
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


def line_of(
    step: Theorem[object], case: Sequence[Condition], write: Writer, said: set[str], values: Sequence[Term] = ()
) -> str | None:
    if isinstance(step.problem, ForAll):
        write.algebra = step.problem.algebra
    if not has_line(step):
        return None
    write.new_line()
    slots = _Slots(step, write, said, values)
    if not (line := slots.filled(PHRASES[step.rule])):
        return None
    if case and step.rule != "entries":
        where = "In one case, "
        with contextlib.suppress(Unwritten):
            where = f"Where {slots.facts(case)}: "
        line = where + line[0].lower() + line[1:]
    return f"{line}."
