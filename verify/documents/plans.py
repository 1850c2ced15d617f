"""The ways to read a step, with more and more of the document's equations put in."""

from __future__ import annotations

import functools
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..model.options import Options
from ..readers.latex import formula as f
from ..readers.latex.formula import Formula
from ..readers.latex.translation import is_law
from .probability import as_integrals, by_probability, for_jensen, reparametrised
from .readings.quantities import NotUnderstood
from .readings.shapes import Manner, leaves
from .readings.statements import Reading, reading
from .rewriting import differing, is_written_out, spelt_out, with_calls, with_gradients
from .screen import Screen
from .text.facts import Fact, is_name, rewritten, varied
from .text.steps import Step
from .text.usage import TIME
from .trials import Trial

_MOST_PLANS = 14
_LARGEST_CHAIN = 800  # in parts, once facts are put in
_SHARE = 200  # of the time limit
KINKS = ("sqrt", "max", "min", "|", "sign", "asin", "acos", "atan", "acosh")
PROBABILITY = (
    "the rules of probability: conditionals, marginals, the order of integration, the definitions of E and KL, "
    "and that m + sε is normal for a standard normal ε"
)
INNER = "that the sides are the same outside the parts that are compared"


Rules = Callable[[Sequence[Formula]], list[Formula]]


@dataclass(frozen=True)
class Plan:
    """One way to read a step: the facts that are put in, whether the row above is assumed, and whether only the
    `inner` parts are compared in which the sides differ."""

    facts: tuple[Fact, ...] = ()
    manner: Manner = field(default_factory=Manner)
    probability: Rules | None = None
    premise: bool = False
    inner: bool = False

    @property
    def is_bare(self) -> bool:
        """Whether it takes nothing as given."""
        return self == Plan(manner=self.manner)


def _distinct(fact_sets: Iterator[tuple[Fact, ...]]) -> Iterator[tuple[Fact, ...]]:
    seen: set[tuple[Fact, ...]] = set()
    for own in fact_sets:
        if own not in seen:
            seen.add(own)
            yield own


class Plans:
    def __init__(self, step: Step, options: Options) -> None:
        self.step, self.options, knowledge = step, options, step.knowledge
        left, right = with_calls((step.left.formula, step.right.formula), knowledge.facts, knowledge.redefined)
        self.sides = left, right
        self.is_equation = step.sign in "=≡"
        self.is_link = bool(step.traits & {"continues", "repeats"})
        self.obstacle = ""
        self.own_chain = functools.cache(lambda plan: self.chain(plan, self.sides))
        self.reading = functools.cache(self.read)
        self._screen = functools.cache(self._screen_of)
        self._start = time.thread_time()

    def _screen_of(self, plan: Plan) -> Screen:
        premise = self.chain(plan, self.step.premise)[0] if plan.premise else None
        return Screen(self.own_chain(plan)[0], self.step.knowledge, plan.manner.explicit, premise)

    def is_late(self, share: int = 1) -> bool:
        """Whether the step has had so many shares of time, after which no further reading goes to the engine."""
        return time.thread_time() - self._start > share * self.options.timeout / _SHARE

    def chain(self, plan: Plan, sides: Sequence[Formula], sign: str = "") -> tuple[Formula, list[Fact]]:
        step, used = self.step, dict[Fact, None]()
        left, right = sides
        if left.kind == "integral" and not left.parts[1] and left.parts[3] in right.free and plan.manner.explicit:
            sides = left.parts[0], Formula("derivative", "", (right, left.parts[3]))  # an antiderivative
        fixed = varied(with_gradients(sides))
        calls = (own for side in sides for own in side.walk() if own.kind == "call")
        is_timed = TIME in fixed and not any("dot" in own.parts[0].text for own in calls)
        found = [spelt_out(rewritten(own, plan.facts, fixed, used), step.variable, is_timed) for own in sides]
        found = with_gradients(differing(found[0], found[1], not self.is_equation) if plan.inner else found)
        found = plan.probability(found) if plan.probability else found
        return Formula("list", f" {sign or step.sign} ", (*found,)), [*used]

    def read(self, plan: Plan, sides: Sequence[Formula] = (), sign: str = "") -> Reading | None:
        step, (chain, used) = (
            self.step,
            self.chain(plan, sides or self.sides, sign) if sides or sign else self.own_chain(plan),
        )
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
            return any(own.left in names and (own.right.free - own.left.free) & fixed & names for names in operands)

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
            sides = self.own_chain(Plan(chosen))[0].parts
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

    def plans(self) -> Iterator[Plan]:
        """Each gives another chain, or another manner."""
        seen = set[tuple[Formula, Manner, bool]]()
        for facts in itertools.islice(_distinct(self._fact_sets()), _MOST_PLANS):
            chain = self.own_chain(Plan(facts))[0]
            if facts and len([*chain.walk()]) > _LARGEST_CHAIN:
                continue
            is_whole = all(own.whole or not is_name(own.left) for own in facts) and self.sides[0] in (
                own.left for own in facts
            )
            if facts and chain.parts[0] == chain.parts[1] and (is_whole or "continues" not in self.step.traits):
                self.obstacle = f"it repeats {facts[0].where}"
                continue
            for plan in self._variants(Plan(facts), chain):
                if (key := (self.own_chain(plan)[0], plan.manner, plan.premise)) not in seen:
                    seen.add(key)
                    yield plan

    def _variants(self, plain: Plan, chain: Formula) -> Iterator[Plan]:
        yield plain
        rules = None if "p" in self.step.knowledge.redefined else by_probability
        yield replace(plain, probability=rules)
        if rules and chain.signs & {"expectation", "integral", "sum", "(‖)"}:
            yield replace(plain, probability=as_integrals if self.is_equation else for_jensen)
        yield from [replace(plain, probability=reparametrised)] * ("expectation" in chain.signs)
        laws = (own.law for own in self.step.knowledge.declared.values() if own.law and "expectation" in chain.signs)
        is_antiderivative = self.sides[0].kind == "integral" and not self.sides[0].parts[1]
        if is_antiderivative or any(is_written_out(own) or is_law(own) for own in (*chain.walk(), *laws)):
            yield replace(plain, manner=Manner(explicit=True))
            if self.is_equation and f.INFINITY.text in chain.signs and chain.signs.isdisjoint(KINKS[1:]):
                yield replace(plain, manner=Manner(explicit=True, positive=True))  # so that it converges
        if self.step.sign not in "<>" and chain.parts != differing(
            chain.parts[0], chain.parts[1], not self.is_equation
        ):
            yield from (replace(plain, inner=True), replace(plain, inner=True, probability=rules))
        if self.step.premise and not plain.facts and self.is_equation and self.follows():
            yield Plan(premise=True)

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
            *map(str, self.own_chain(plan)[1]),
            *premise,
            *[PROBABILITY] * bool(plan.probability),
            *[INNER] * plan.inner,
        ]

    def grounds(self, plan: Plan) -> list[tuple[Formula, Formula]]:
        chains = [own.chain for own in self.own_chain(plan)[1]] + [self.step.above] * plan.premise
        return [pair for chain in chains for pair in itertools.pairwise(chain)]

    def ratio(self, plan: Plan, sides: Sequence[Formula] = ()) -> float | None:
        """Of the sides at one point, if the quick look can tell."""
        if not self.is_equation or (self.step.knowledge.tensors and "^" in self.sides[0].key):
            return None
        return self._screen(plan).ratio(*(self.chain(plan, sides) if sides else self.own_chain(plan))[0].parts)
