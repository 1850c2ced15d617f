"""The verdict on a step: its readings are tried in turn, and it is suspect only if nothing else explains its failure."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ..model.deadline import OutOfTime, within
from ..model.evidence import Proof, Verdict
from ..model.options import Options
from ..model.record import Edit, Witness
from ..readers.latex import formula as f
from ..readers.latex.commands import SIGNS
from ..readers.latex.formula import Formula
from ..readers.latex.translation import ZERO, special_word
from . import edits, screen
from .quantities import NotUnderstood
from .reading import Manner, leaves
from .rewriting import by_probability, differing, everywhere, named_law, spelt_out, with_gradients
from .statements import Reading, reading
from .text.declarations import rational
from .text.facts import Fact, family, is_name, rewritten, varied
from .text.steps import COMPARISONS, Step
from .trials import Trial

_MOST_PLANS, _MOST_TRIALS, _MOST_EDITED, _MOST_EDITS, _MOST_EDIT_TRIALS = 14, 8, 2, 150, 8
_LONG_VALUE = 12  # parts, from which two values are unlikely to differ in one place by design
_REVERSED = str.maketrans("<>≤≥", "><≥≤")
_KINKS = ("sqrt", "max", "min", "|", "sign", "asin", "acos", "atan", "acosh")
PROBABILITY = "the rules of probability: conditionals, marginals and the definition of KL"
INNER = "that the sides are the same outside the parts that are compared"


@dataclass(frozen=True)
class Judgement:
    """`why` is that of an unchecked step, and `given` says what the reading takes from the document."""

    verdict: Verdict
    reason: str
    why: str | None = None
    trial: Trial | None = None
    given: Sequence[str] = ()
    proof: Proof | None = None
    witness: Witness | None = None
    edit: Edit | None = None
    grounds: Sequence[tuple[Formula, Formula]] = ()
    """The sides of the relations that derive what is given."""


@dataclass(frozen=True)
class Plan:
    """One way to read a step: the facts that are put in, whether the row above is assumed, and whether only the
    `inner` parts are compared in which the sides differ."""

    facts: tuple[Fact, ...] = ()
    manner: Manner = field(default_factory=Manner)
    probability: bool = False
    premise: bool = False
    inner: bool = False


def _unchecked(why: str, reason: str, trial: Trial | None = None) -> Judgement:
    return Judgement(Verdict.UNCHECKED, reason, why, trial)


def _simple(ratio: float | None, inverse: bool) -> Fraction | None:
    """The ratio, or its inverse, if it is a simple fraction."""
    if not ratio or not 1e-3 < abs(ratio) < 1e3 or abs((near := Fraction(ratio).limit_denominator(24)) - ratio) > 1e-6:
        return None
    return 1 / near if inverse else near


def _distinct(fact_sets: Iterator[tuple[Fact, ...]]) -> Iterator[tuple[Fact, ...]]:
    seen: set[tuple[Fact, ...]] = set()
    for own in fact_sets:
        if own not in seen:
            seen.add(own)
            yield own


def _sorted(formula: Formula) -> Formula:
    """With the factors of each product in one order."""
    return everywhere(
        formula, lambda own: own.having(sorted(own.parts, key=lambda part: part.key)) if own.kind == "mul" else own
    )


def judge(step: Step, options: Options) -> Judgement:
    """A step that holds only given a suspect one, directly or through others, is unchecked."""
    found = _alone(step, options)
    grounds = [*found.grounds]
    for own in filter(None, map(step.others.get, grounds)):
        if (earlier := _alone(own, options)).verdict is Verdict.SUSPECT:
            reason = f"It follows from {own.where} ({own.place.file}:{own.place.line}), which is suspect."
            return replace(_unchecked("context", reason, found.trial), given=found.given)
        grounds += [other for other in earlier.grounds if other not in grounds]
    return found


@functools.lru_cache(maxsize=256)
def _alone(step: Step, options: Options) -> Judgement:
    left, right = step.left, step.right
    is_map = step.sign == "→" and (left.formula.kind in ("symbol", "list") or r"\mathbb" in left.formula.key)
    if step.sign in "≔≕~∈←" or is_map:
        return _unchecked(
            "definition", "It updates a symbol." if step.sign == "←" else "It defines or declares a symbol."
        )
    if left.unread or right.unread:
        return _unchecked(
            "unread", f"The {'left' if left.unread else 'right'} side was not read: {left.unread or right.unread}."
        )
    if step.sign not in COMPARISONS:
        return _unchecked("context", "It is neither an equation nor a bound.")
    try:
        return within(options.timeout / 10, _Judge(step, options).run)
    except OutOfTime:
        return _unchecked("context", f"It was not decided within {options.timeout / 10:g} s (see --timeout).")


class _Judge:
    def __init__(self, step: Step, options: Options) -> None:
        self._step, self._options, self._sides = step, options, (step.left.formula, step.right.formula)
        self._is_equation = step.sign in "=≡"
        self._is_link = bool(step.traits & {"continues", "repeats"})
        self._obstacle = ""

    def _chain(self, plan: Plan, sides: Sequence[Formula], sign: str = "") -> tuple[Formula, list[Fact]]:
        step, used = self._step, dict[Fact, None]()
        left, right = sides
        if left.kind == "integral" and not left.parts[1] and left.parts[3] in right.free and plan.manner.explicit:
            sides = left.parts[0], Formula("derivative", "", (right, left.parts[3]))  # an antiderivative
        fixed = varied(with_gradients(sides))
        found = [spelt_out(rewritten(own, plan.facts, fixed, used), step.variable) for own in sides]
        found = with_gradients(differing(*found) if plan.inner else found)
        found = by_probability(found) if plan.probability else found
        return Formula("list", f" {sign or step.sign} ", (*found,)), [*used]

    def _read(self, plan: Plan, sides: Sequence[Formula] = (), sign: str = "") -> Reading | None:
        step, (chain, used) = self._step, self._chain(plan, sides or self._sides, sign)
        assume = [self._chain(plan, step.premise)[0]] if plan.premise else []
        assume += dict.fromkeys(condition for own in used for condition in own.conditions)
        ranged = {name for side in self._sides for own in side.walk() if own.kind == "binder" for name in own.bound}
        declared = {
            name: replace(own, low=None, high=None) if plan.inner and name in ranged else own
            for name, own in step.knowledge.declared.items()
        }
        if not self._is_equation or any(own.text in _KINKS for own in chain.walk()):
            assume += [own for own in step.knowledge.bounds if all(part.kind == "symbol" for part in leaves(own))]
        try:
            return reading(chain, replace(step.knowledge, declared=declared), plan.manner, assume)
        except NotUnderstood as error:
            self._obstacle = self._obstacle or str(error)
            return None

    def _trial(self, found: Reading | None) -> Trial | None:
        try:
            return Trial(found, self._options) if found else None
        except NotUnderstood as error:
            self._obstacle = self._obstacle or str(error)
            return None

    def _fact_sets(self) -> Iterator[tuple[Fact, ...]]:
        """None, the cited ones, and then more and more of those whose left sides stand on one side of the step only."""
        knowledge = self._step.knowledge
        fixed = varied(self._sides)

        def matching(facts: Sequence[Fact], sides: Sequence[Formula]) -> list[tuple[Fact, int]]:
            """With the number of sides in which each applies."""
            counts = ((own, sum(rewritten(side, [own], fixed, {}) != side for side in sides)) for own in facts)
            return [(own, count) for own, count in counts if count]

        def latest(facts: Sequence[Fact]) -> tuple[Fact, ...]:
            return (*{own.left: own for own in facts[::-1]}.values(),)[::-1]

        yield ()
        cited = [own for own, _ in matching(knowledge.cited, self._sides)]
        if cited:
            yield latest([own for own in cited if is_name(own.left)] or cited)
            yield from ((own,) for own in cited[:4])
        chosen: tuple[Fact, ...] = ()
        for depth in range(4):
            sides = self._chain(Plan(chosen), self._sides)[0].parts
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

    def _plans(self) -> Iterator[tuple[Plan, Reading]]:
        seen = set[str]()
        for facts in itertools.islice(_distinct(self._fact_sets()), _MOST_PLANS):
            chain = self._chain(plain := Plan(facts), self._sides)[0]
            is_whole = all(own.whole or not is_name(own.left) for own in facts) and self._sides[0] in (
                own.left for own in facts
            )
            if facts and chain.parts[0] == chain.parts[1] and (is_whole or "continues" not in self._step.traits):
                self._obstacle = f"it repeats {facts[0].where}"
                continue
            first = self._read(plain)
            plans = [replace(plain, probability=True)] * (
                "p" not in self._step.knowledge.redefined
                and self._chain(Plan(facts, probability=True), self._sides)[0] != chain
            )
            if (
                not first
                or "written out" in first.traits
                or (self._sides[0].kind == "integral" and not self._sides[0].parts[1])
            ):
                plans.append(replace(plain, manner=Manner(explicit=True)))
                if f.INFINITY in chain.walk() and not any(own.text in _KINKS[1:] for own in chain.walk()):
                    plans.append(replace(plain, manner=Manner(explicit=True, positive=True)))  # so that it converges
            if self._is_equation and (*chain.parts,) != differing(*chain.parts):
                plans += [replace(plain, inner=True), Plan(facts, probability=True, inner=True)]
            if self._step.premise and not facts and self._is_equation and self._follows():
                plans.append(Plan(premise=True))
            for plan, found in itertools.chain([(plain, first)], ((own, self._read(own)) for own in plans)):
                if found and (key := str(found.excerpt)) not in seen:
                    seen.add(key)
                    yield plan, found

    def _may_bound(self, found: Reading) -> bool:
        """Whether it is an inequality whose sides have a quantity in common, or one side has none."""
        left, right = found.uses
        return not self._is_equation and bool(left.keys() & right.keys() or not (left and right))

    def _follows(self) -> bool:
        """Whether it may be the row above, rearranged."""
        above, own = ({*leaves(f.listing(*sides))} for sides in (self._step.premise, self._sides))
        return own == above and len(own) > 1

    def _given(self, plan: Plan) -> list[str]:
        premise = [" = ".join(own.latex for own in self._step.premise) + " (the row above)"] * plan.premise
        return [
            *map(str, self._chain(plan, self._sides)[1]),
            *premise,
            *[PROBABILITY] * plan.probability,
            *[INNER] * plan.inner,
        ]

    def _grounds(self, plan: Plan) -> list[tuple[Formula, Formula]]:
        chains = [own.chain for own in self._chain(plan, self._sides)[1]] + [self._step.above] * plan.premise
        return [pair for chain in chains for pair in itertools.pairwise(chain)]

    def _ratio(self, plan: Plan, sides: Sequence[Formula]) -> float | None:
        """Of the sides at one point, if the quick look can tell."""
        knowledge = self._step.knowledge
        if not self._is_equation or plan.premise or (knowledge.tensors and "^" in sides[0].key):
            return None
        left, right = self._chain(plan, sides)[0].parts
        return screen.ratio(left, right, knowledge, plan.manner.explicit)

    def run(self) -> Judgement:
        failing: list[tuple[Plan, Reading]] = []
        holding: list[tuple[Plan, Trial]] = []
        unclear = False
        tried = (pair for pair in self._plans() if pair[1].may_cancel or pair[0].premise or self._may_bound(pair[1]))
        for plan, found in itertools.islice(tried, _MOST_TRIALS):
            if (ratio := None if plan.manner.explicit else self._ratio(plan, self._sides)) not in (None, 1):
                failing.append((plan, found))
            elif not (trial := self._trial(found)):
                continue
            elif (ratio or trial.holds) and (proof := trial.proof) and trial.exists:
                reason = f"Wherever both sides exist, {proof.method}."
                return Judgement(
                    Verdict.PROVED, reason, None, trial, self._given(plan), proof, grounds=self._grounds(plan)
                )
            elif ratio and "weighted" in found.traits:  # a search among weights would show little, and is slow
                unclear = True
            elif trial.failure:
                failing.append((plan, found))
            elif trial.holds and len(holding := [*holding, (plan, trial)]) > 1:
                break
            else:
                unclear = True
        for plan, trial in holding[:1]:
            if trial.search[0] is Verdict.SUPPORTED:
                return Judgement(
                    Verdict.SUPPORTED, trial.search[1], None, trial, self._given(plan), grounds=self._grounds(plan)
                )
            if trial.search[0] is not Verdict.REFUTED:
                return _unchecked(
                    "context", "It holds at a few points, and was neither proved nor searched in time.", trial
                )
            failing.append((plan, trial.reading))
        failing = [pair for pair in failing if not (pair[0].premise or pair[0].inner)]
        if self._is_definition():
            restated = [pair for pair in failing if self._is_restated(*pair)]
            if restated and (fault := self._failed(restated, unclear=True)).witness:
                return fault
            return _unchecked(
                "definition",
                "It gives a name a value." + f" {self._obstacle.capitalize()}." * self._obstacle.startswith("it rep"),
            )
        if not failing:
            reason = self._obstacle or (
                "neither a proof nor a point where it fails was found"
                if unclear
                else "its sides have different quantities, and nothing that was understood relates them"
            )
            return _unchecked("context", f"It was not decided: {reason}.")
        return self._failed(failing, unclear)

    def _is_definition(self) -> bool:
        """Whether it gives a name a value, or a symbol its range."""
        (left, right), traits = self._sides, self._step.traits
        if not self._is_equation:
            return {left.kind, right.kind} == {"symbol", "number"} and "remark" not in traits
        is_new = right.kind == "symbol" and right not in left.free and not self._defined(right)
        if traits & {"continues", "repeats"}:
            return is_new
        is_word = left.kind == "call" and (special_word(left) or all(map(named_law, left.parts[1].parts)))
        is_computed = is_word or (left.kind == "power" and left.parts[0] in right.free)
        is_named = all(map(is_name, left.parts)) if left.kind == "list" else is_name(left) and not is_computed
        return is_named or (is_new and left.kind == "binder") or ("defines" in traits and not left.free <= right.free)

    def _is_restated(self, plan: Plan, found: Reading) -> bool:
        """Whether it gives a name a long value that has the same quantities as its earlier one, under no new condition."""
        is_long = len([*self._sides[1].walk()]) >= _LONG_VALUE and found.written[0] == found.written[1]
        left, right = self._sides
        is_update = left.kind == "symbol" and any(family(own) == family(left) for own in right.free)
        is_other = is_update or self._step.traits & {"case", "condition", "defines", "equation"}
        return bool(plan.facts) and is_long and not is_other

    def _defined(self, name: Formula) -> bool:
        return any(own.left == name for own in self._step.knowledge.facts)

    def _failed(self, failing: list[tuple[Plan, Reading]], unclear: bool) -> Judgement:
        traits = self._step.traits
        if not self._is_link and traits & {"equation", "defines"} and "opens" not in traits:
            return _unchecked("context", "It is no identity, and the text offers it as an equation or a condition.")
        if traits & {"denial", "joined"}:
            return _unchecked("context", "It is no identity, and may not be meant as one.")
        if self._is_one_change():
            return _unchecked("context", "Its sides differ in one place, which must be the point of the step.")
        found: tuple[Plan, Reading, Edit | None] | None = None
        with contextlib.suppress(OutOfTime):
            found = within(self._options.timeout / 30, lambda: self._explained(failing))
        if not found and not unclear and self._is_closed(*failing[-1]):
            found = (*next(pair for pair in failing if self._is_closed(*pair)), None)
        if not found or not (trial := self._trial(found[1])):
            return _unchecked(
                "context",
                "It is no identity: it rests on something that was not understood, or is an equation to solve.",
            )
        plan, _, edit = found
        others = (self._trial(own) for other, own in failing if other != plan)
        if doubt := self._doubt(plan, trial) or (
            "It holds in another reading." if any(own and own.holds for own in others) else None
        ):
            return _unchecked("context", doubt, trial)
        if not (witness := trial.witness()):
            return _unchecked("context", "It seems to fail, but no point was certified.", trial)
        reason = "It fails at a certified point, under every reading that was tried."
        return Judgement(Verdict.SUSPECT, reason, None, trial, self._given(plan), None, witness, edit)

    def _is_one_change(self) -> bool:
        """Whether an edit makes the sides print alike, as in E[f(ε)] = −E[f(ε)]. Nobody sets out to write a = a."""
        left, right = self._sides
        arranged = _sorted if any(own.kind in ("integral", "expectation") for own in left.walk()) else lambda own: own
        return self._is_equation and any(
            arranged(change.whole) == arranged(other)
            for kind in (*edits.CERTAIN, "exponent")
            for side, other in ((left, right), (right, left))
            for change in itertools.islice(edits.changes(kind, side, other, None), _MOST_EDITS)
        )

    def _is_unconstrained(self, found: Reading) -> bool:
        """Whether the sides have the same quantities, of which nothing is known beyond the reading."""
        step, (left, right) = self._step, found.written
        free = {name for own in left | right for name in own.free}
        is_same = left == right or ("cancels" in found.traits and right <= left and bool(right))
        return is_same and not free & step.knowledge.constrained and not step.traits & {"condition"}

    def _is_closed(self, plan: Plan, found: Reading) -> bool:
        """Whether its failure alone makes it suspect: it is offered as an identity, and nothing in it is opaque."""
        traits = self._step.traits
        parts = [own for side in self._chain(plan, self._sides)[0].parts for own in side.walk()]
        is_offered = "identity" in traits or (
            self._is_equation and "continues" in traits and not traits & {"reason", "equation"}
        )
        is_plain = all(own.kind == "symbol" and own.key not in ("i", "j", "C") for own in found.quantities.values())
        is_rounded = any("." in own.text for own in parts if own.kind == "number")
        is_iterate = any(own.kind == "power" and own.parts[0].kind == "symbol" and own.parts[1].free for own in parts)
        numbers = [own for own in parts if (own.kind == "power" or own.text == "log") and rational(own.parts[0])]
        has_base = numbers and any(own.text == "log" for own in parts)  # which may be 2
        terms = [{*side.parts} if side.kind == "add" else set() for side in self._sides]
        absorbs = any(own.text in ("c", "C", "K") and own.kind == "symbol" for own in terms[0] & terms[1])
        is_vague = (
            traits & {"remark", "implied", "zero", "scaled"}
            or found.traits & {"weighted", "guessed", "tensors"}
            or "jacobian" in found.guesses.words  # which others transpose
            or has_base
            or absorbs
            or is_rounded
            or is_iterate
        )
        declared = [self._step.knowledge.declared.get(own) for own in found.quantities.values()]
        is_counted = any(own.key in "nmkNK" for own in found.quantities.values())  # which may be whole numbers
        is_declared = (self._is_equation and "continues" in traits) or (
            all(declared) and (self._is_equation or not is_counted)
        )
        is_related = (
            any(own.kind == "symbol" and (own.parts or own.text != f.stem(own)) for own in parts)
            and "identity" not in traits
        )
        return (
            is_offered and is_plain and is_declared and not (is_vague or is_related) and self._is_unconstrained(found)
        )

    def _explained(self, failing: list[tuple[Plan, Reading]]) -> tuple[Plan, Reading, Edit] | None:
        """The first edit that makes a failing reading hold."""
        if not self._is_equation:
            return self._reversed(failing)
        related = [
            (plan, found) for plan, found in failing if self._is_offered(found) and self._is_related(plan, found)
        ]
        pairs = sorted(related, key=lambda pair: pair[1].written[0] != pair[1].written[1])[:_MOST_EDITED]
        for kind, (plan, found) in itertools.product((*edits.CERTAIN, *edits.OTHERS), pairs):
            has_matrices = any("(" in str(spec) for spec in found.symbols.values())
            is_ordered = has_matrices and not self._step.traits & {"reason", "remark"}
            if (kind in edits.OTHERS[1:] and not self._is_unconstrained(found)) or (kind == "order" and not is_ordered):
                continue
            ratio = self._ratio(plan, self._sides)
            for k in (1, 0):
                trials = 0
                changes = edits.changes(kind, self._sides[k], self._sides[1 - k], _simple(ratio, inverse=not k))
                for change in itertools.islice(changes, _MOST_EDITS):
                    sides = (self._sides[0], change.whole) if k else (change.whole, self._sides[1])
                    if self._ratio(plan, sides) not in (1, None if ratio is None else 1) or not self._is_telling(
                        change, sides
                    ):
                        continue
                    if self._chain(plan, sides)[1] != self._chain(plan, self._sides)[1]:  # it only hides a definition
                        continue
                    if (trials := trials + 1) > _MOST_EDIT_TRIALS * (1 if "weighted" in found.traits else 3):
                        break
                    mended = self._read(plan, sides)
                    if (proved := self._holds(mended) if mended and mended.may_cancel else None) is not None:
                        return (
                            plan,
                            found,
                            Edit(kind, ("left", "right")[k], change.before.latex, change.after.latex, proved),
                        )
        return None

    def _is_related(self, plan: Plan, found: Reading) -> bool:
        """Whether one edit may mend it. Without the quick look, that is tried only if it has no quantity to spare."""
        left, right = found.written
        if "weighted" in found.traits and not (left and right):  # Var(1/2) is no variance of a constant
            return False
        if self._ratio(plan, self._sides) is None:
            return right <= left or left <= right
        return self._is_link or 2 * len(left & right) >= len(left | right) or right <= left

    def _is_offered(self, found: Reading) -> bool:
        """Whether a first relation may be meant as an identity. One in a single unknown, or in a series, is to be solved."""
        step = self._step
        if self._is_link or step.traits & {"opens", "identity"} or not self._is_equation:
            return True
        is_evaluated = any(own.kind in ("derivative", "prefix", *f.BINDING) for own in self._sides[0].walk())
        is_solved = "implied" in step.traits or (bool(step.premise) and self._follows())
        return is_evaluated or not (is_solved or len(found.quantities) == 1)

    def _holds(self, found: Reading | None) -> bool | None:
        """True if it is proved, False if it is only supported, and otherwise None."""
        if not (trial := self._trial(found)) or not trial.exists:
            return None
        if "weighted" in trial.reading.traits:
            return True if trial.proof else None
        return (
            None
            if not trial.holds
            else True
            if trial.proof
            else False
            if trial.search[0] is Verdict.SUPPORTED
            else None
        )

    def _is_telling(self, change: edits.Change, sides: Sequence[Formula]) -> bool:
        """Whether it would show a slip, and could not be the point of the equation."""
        traits, is_whole = self._step.traits, change.kind in ("sign", "factor") and len(change.path) < 2
        if is_whole and "zero" in traits and ZERO not in sides:  # 0 = 2a = a is right
            return False
        if change.kind in ("factor", "number") and "scaled" in traits:
            return False
        if change.kind == "exponent" and (
            "condition" in traits or change.before.free & self._step.knowledge.constrained
        ):
            return False
        if re.search(r"\bC(?![a-z])|\.\d", change.before.key):  # a constant that absorbs others, or a rounded number
            return change.kind == "sign" and "C" not in change.before.key
        is_trivial = sides[0] == sides[1] or (
            sorted(own.key for own in leaves(sides[0])) == sorted(own.key for own in leaves(sides[1]))
            and max(len([*own.walk()]) for own in sides) < 8
        )
        return "continues" in traits or not is_trivial

    def _reversed(self, failing: list[tuple[Plan, Reading]]) -> tuple[Plan, Reading, Edit] | None:
        sign = self._step.sign.translate(_REVERSED)
        for plan, found in failing[:_MOST_EDITED]:
            is_plain = not found.assume and "condition" not in self._step.traits and rational(self._sides[0]) is None
            if is_plain and (proved := self._holds(self._read(plan, sign=sign))) is not None:
                return plan, found, Edit("direction", "both", SIGNS[self._step.sign], SIGNS[sign], proved)
        return None

    def _doubt(self, plan: Plan, trial: Trial) -> str | None:
        """Why a step that fails may still be right: it holds in another reading, or under a usual tacit assumption."""
        step, found = self._step, trial.reading
        left, right = self._sides
        others = itertools.chain(
            ((own, right) for own in step.left.others()), ((left, own) for own in step.right.others())
        )
        for sides in itertools.chain(others, itertools.product(step.left.others(), step.right.others())):
            other = self._read(plan, sides)
            if other and (own := self._trial(other)) and other.may_cancel and not own.failure:
                return f"It holds if it is read as {other.check}, and nothing decides between the readings."
        declared = all(own in step.knowledge.declared for own in found.quantities.values())
        parts = [own for side in self._chain(plan, self._sides)[0].parts for own in side.walk()]
        tacit = {
            "its matrices are symmetric and positive definite": replace(plan.manner, symmetric=True),
            "its symbols do not depend on each other": replace(plan.manner, independent=True),
            "its factors commute": replace(plan.manner, commuting="guessed" in found.traits),
            "its symbols are positive": replace(
                plan.manner, positive=plan.manner.positive or not (declared and "identity" in step.traits)
            ),
        }
        for condition, manner in tacit.items():
            own_plan = Plan(manner=manner) if manner.independent else replace(plan, manner=manner)
            other = self._read(own_plan) if manner != plan.manner else None
            if other and other.excerpt != found.excerpt and (own := self._trial(other)) and own.holds:
                return f"It holds only if {condition}, or the like, which the text was not found to say."
        if self._is_equation and not declared and any(own.text in _KINKS for own in parts) and trial.holds_somewhere():
            return "It holds on a part of the domain, which the text may mean."
        if any(
            own.text == "×" and all(part.kind == "symbol" for part in own.parts) for own in parts if own.kind == "mul"
        ):
            return "It fails for numbers, but its product may be a cross product."
        if "iterate" in found.traits and any("(" in str(spec) for spec in found.symbols.values()):
            return "It fails if a superscript numbers a matrix, but that may be a power."
        if not found.quantities and (value := rational(right)) and (ratio := self._ratio(plan, self._sides)):
            units = float(value * (100 if right.kind == "div" and right.parts[1].key == "100" else 1))
            if units.is_integer() and abs(units * (ratio - 1)) < 0.999:
                return "Its right side may be rounded."
        if any(own.text == "log" and rational(own.parts[0]) for own in parts) and not found.quantities:
            return "It fails for the natural logarithm, and may be meant in another base."
        return None
