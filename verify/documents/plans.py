"""The ways to read a step, with more and more of the document's equations put in."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..model.options import Options
from ..readers.latex import formula as f
from ..readers.latex.formula import Formula
from . import screen
from .readings.quantities import NotUnderstood
from .readings.shapes import Manner, leaves
from .readings.statements import Reading, reading
from .rewriting import by_probability, differing, spelt_out, with_gradients
from .text.facts import Fact, is_name, rewritten, varied
from .text.steps import Step
from .trials import Trial

_MOST_PLANS = 14
KINKS = ("sqrt", "max", "min", "|", "sign", "asin", "acos", "atan", "acosh")
PROBABILITY = "the rules of probability: conditionals, marginals and the definition of KL"
INNER = "that the sides are the same outside the parts that are compared"


@dataclass(frozen=True)
class Plan:
    """One way to read a step: the facts that are put in, whether the row above is assumed, and whether only the
    `inner` parts are compared in which the sides differ."""

    facts: tuple[Fact, ...] = ()
    manner: Manner = field(default_factory=Manner)
    probability: bool = False
    premise: bool = False
    inner: bool = False


def _distinct(fact_sets: Iterator[tuple[Fact, ...]]) -> Iterator[tuple[Fact, ...]]:
    seen: set[tuple[Fact, ...]] = set()
    for own in fact_sets:
        if own not in seen:
            seen.add(own)
            yield own


class Plans:
    def __init__(self, step: Step, options: Options) -> None:
        self.step, self.options, self.sides = step, options, (step.left.formula, step.right.formula)
        self.is_equation = step.sign in "=≡"
        self.is_link = bool(step.traits & {"continues", "repeats"})
        self.obstacle = ""

    def chain(self, plan: Plan, sides: Sequence[Formula], sign: str = "") -> tuple[Formula, list[Fact]]:
        step, used = self.step, dict[Fact, None]()
        left, right = sides
        if left.kind == "integral" and not left.parts[1] and left.parts[3] in right.free and plan.manner.explicit:
            sides = left.parts[0], Formula("derivative", "", (right, left.parts[3]))  # an antiderivative
        fixed = varied(with_gradients(sides))
        found = [spelt_out(rewritten(own, plan.facts, fixed, used), step.variable) for own in sides]
        found = with_gradients(differing(*found) if plan.inner else found)
        found = by_probability(found) if plan.probability else found
        return Formula("list", f" {sign or step.sign} ", (*found,)), [*used]

    def read(self, plan: Plan, sides: Sequence[Formula] = (), sign: str = "") -> Reading | None:
        step, (chain, used) = self.step, self.chain(plan, sides or self.sides, sign)
        assume = [self.chain(plan, step.premise)[0]] if plan.premise else []
        assume += dict.fromkeys(condition for own in used for condition in own.conditions)
        ranged = {name for side in self.sides for own in side.walk() if own.kind == "binder" for name in own.bound}
        declared = {
            name: replace(own, low=None, high=None) if plan.inner and name in ranged else own
            for name, own in step.knowledge.declared.items()
        }
        if not self.is_equation or any(own.text in KINKS for own in chain.walk()):
            assume += [own for own in step.knowledge.bounds if all(part.kind == "symbol" for part in leaves(own))]
        redefined = step.knowledge.redefined
        if plan.inner and any(own.text in ("‖", "⟨,⟩") for side in self.sides for own in side.walk()):
            redefined |= {"^"}  # a superscript on a vector is no power
        try:
            return reading(chain, replace(step.knowledge, declared=declared, redefined=redefined), plan.manner, assume)
        except NotUnderstood as error:
            self.obstacle = self.obstacle or str(error)
            return None

    def trial(self, found: Reading | None) -> Trial | None:
        try:
            return Trial(found, self.options) if found else None
        except NotUnderstood as error:
            self.obstacle = self.obstacle or str(error)
            return None

    def _fact_sets(self) -> Iterator[tuple[Fact, ...]]:
        """None, the cited ones, and then more and more of those whose left sides stand on one side of the step only."""
        knowledge = self.step.knowledge
        fixed = varied(self.sides)
        parts = (own for side in self.sides for own in side.walk())
        operands = [own.parts[0].free for own in parts if own.kind in ("derivative", "prefix")]

        def may_be_held(own: Fact) -> bool:
            """As the data y = Xβ + ε are, in a derivative by β of what shows both."""
            return any(own.left in names and own.right.free & fixed & names for names in operands)

        def matching(facts: Sequence[Fact], sides: Sequence[Formula]) -> list[tuple[Fact, int]]:
            """With the number of sides in which each applies."""
            counts = ((own, sum(rewritten(side, [own], fixed, {}) != side for side in sides)) for own in facts)
            return [(own, count) for own, count in counts if count and not may_be_held(own)]

        def latest(facts: Sequence[Fact]) -> tuple[Fact, ...]:
            return (*{own.left: own for own in facts[::-1]}.values(),)[::-1]

        yield ()
        cited = [own for own, _ in matching(knowledge.cited, self.sides)]
        if cited:
            yield latest([own for own in cited if is_name(own.left)] or cited)
            yield from ((own,) for own in cited[:4])
        chosen: tuple[Fact, ...] = ()
        for depth in range(4):
            sides = self.chain(Plan(chosen), self.sides)[0].parts
            found = matching(
                [
                    own
                    for own in (*cited, *knowledge.facts)
                    if own not in chosen and all(own.left != other.right for other in chosen)
                ],
                sides,
            )
            lone = [own for own, count in found if count == 1]
            if not found:
                return
            yield (*chosen, *latest(lone))
            if not depth:
                yield from ((own,) for own in lone[:5])
            chosen = (*chosen, *latest(lone or [own for own, _ in found]))
            yield chosen

    def plans(self) -> Iterator[tuple[Plan, Reading]]:
        seen = set[str]()
        for facts in itertools.islice(_distinct(self._fact_sets()), _MOST_PLANS):
            chain = self.chain(plain := Plan(facts), self.sides)[0]
            is_whole = all(own.whole or not is_name(own.left) for own in facts) and self.sides[0] in (
                own.left for own in facts
            )
            if facts and chain.parts[0] == chain.parts[1] and (is_whole or "continues" not in self.step.traits):
                self.obstacle = f"it repeats {facts[0].where}"
                continue
            first = self.read(plain)
            plans = [replace(plain, probability=True)] * (
                "p" not in self.step.knowledge.redefined
                and self.chain(Plan(facts, probability=True), self.sides)[0] != chain
            )
            if (
                not first
                or "written out" in first.traits
                or (self.sides[0].kind == "integral" and not self.sides[0].parts[1])
            ):
                plans.append(replace(plain, manner=Manner(explicit=True)))
                if f.INFINITY in chain.walk() and not any(own.text in KINKS[1:] for own in chain.walk()):
                    plans.append(replace(plain, manner=Manner(explicit=True, positive=True)))  # so that it converges
            if self.is_equation and (*chain.parts,) != differing(*chain.parts):
                plans += [replace(plain, inner=True), Plan(facts, probability=True, inner=True)]
            if self.step.premise and not facts and self.is_equation and self.follows():
                plans.append(Plan(premise=True))
            for plan, found in itertools.chain([(plain, first)], ((own, self.read(own)) for own in plans)):
                if found and (key := str(found.excerpt)) not in seen:
                    seen.add(key)
                    yield plan, found

    def may_bound(self, found: Reading) -> bool:
        """Whether it is an inequality whose sides have a quantity in common, or one side has none."""
        left, right = found.uses
        return not self.is_equation and bool(left.keys() & right.keys() or not (left and right))

    def follows(self) -> bool:
        """Whether it may be the row above, rearranged."""
        above, own = ({*leaves(f.listing(*sides))} for sides in (self.step.premise, self.sides))
        return own == above and len(own) > 1

    def given(self, plan: Plan) -> list[str]:
        premise = [" = ".join(own.latex for own in self.step.premise) + " (the row above)"] * plan.premise
        return [
            *map(str, self.chain(plan, self.sides)[1]),
            *premise,
            *[PROBABILITY] * plan.probability,
            *[INNER] * plan.inner,
        ]

    def grounds(self, plan: Plan) -> list[tuple[Formula, Formula]]:
        chains = [own.chain for own in self.chain(plan, self.sides)[1]] + [self.step.above] * plan.premise
        return [pair for chain in chains for pair in itertools.pairwise(chain)]

    def ratio(self, plan: Plan, sides: Sequence[Formula]) -> float | None:
        """Of the sides at one point, if the quick look can tell."""
        knowledge = self.step.knowledge
        if not self.is_equation or plan.premise or (knowledge.tensors and "^" in sides[0].key):
            return None
        left, right = self.chain(plan, sides)[0].parts
        return screen.ratio(left, right, knowledge, plan.manner.explicit)
