"""The verdict on a step: its readings are tried in turn, and it is suspect only if nothing else explains its failure."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..model.deadline import OutOfTime, within
from ..model.evidence import Proof, Verdict
from ..model.options import Options
from ..model.record import Edit, Witness
from ..readers.latex import formula as f
from ..readers.latex.formula import Formula
from ..readers.latex.translation import special_word
from .plans import Plan
from .readings.statements import Reading
from .rewriting import named_law
from .suspicion import LONG_STEP, Evidence, Mend, Suspicion
from .text.facts import family, is_name
from .text.notation import BASE
from .text.steps import COMPARISONS, Step
from .text.usage import TIME
from .trials import Trial

_MOST_TRIALS = 8
_LONG_VALUE = 12  # parts, from which two values are unlikely to differ in one place by design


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


def _unchecked(why: str, reason: str, trial: Trial | None = None) -> Judgement:
    return Judgement(Verdict.UNCHECKED, reason, why, trial)


def judge(step: Step, options: Options) -> Judgement:
    """A step that holds or fails only given a suspect one, directly or through others, is unchecked."""
    found = _alone(step, options)
    grounds = [*found.grounds]
    for own in filter(None, map(step.others.get, grounds)):
        if (earlier := _alone(own, options)).verdict is Verdict.SUSPECT and own != step:
            reason = f"It rests on {own.where} ({own.place.file}:{own.place.line}), which is suspect."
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
    if left.is_ambiguous or right.is_ambiguous:
        return _unchecked("context", "It has two readings: what follows a ratio such as 1/2 may stand above or below.")
    if BASE in step.knowledge.redefined and r"\ln" in step.printed:
        return _unchecked("context", r"It has \ln where the text gives logarithms another base.")
    try:
        return within(options.timeout / 10, _Judge(step, options).run)
    except OutOfTime:
        return _unchecked("context", f"It was not decided within {options.timeout / 10:g} s (see --timeout).")


class _Judge(Suspicion):
    def run(self) -> Judgement:
        failing, holding = list[Plan](), list[tuple[Plan, Trial]]()
        unclear, trials, is_definition = False, 0, self._is_definition() or self._is_law()
        for plan in self.plans():
            is_whole = not (plan.premise or plan.inner)  # the failure of another says nothing
            if (ratio := self.ratio(plan)) not in (None, 1):
                failing += [plan] * (not plan.inner)
                continue
            if not (found := self._candidate(plan)):
                continue
            if (trials := trials + 1) > _MOST_TRIALS or (trials > 1 and self.is_late(1 if ratio is None else 3)):
                failing, unclear = [], True  # a reading that was not tried may hold
                break
            if not (trial := self.trial(found)):
                continue
            is_slow = not found.traits.isdisjoint(
                ("weighted", "unknown integrand")
            )  # to search, which would show little
            needs_proof = ratio or not is_whole or "unknown integrand" in found.traits
            if (needs_proof or trial.holds) and (proof := trial.proof) and trial.exists:
                reason = f"Wherever both sides exist, {proof.method}."
                return Judgement(
                    Verdict.PROVED, reason, None, trial, self.given(plan), proof, grounds=self.grounds(plan)
                )
            if needs_proof and (not ratio or is_slow):
                unclear = True
            elif trial.failure:
                failing += [plan] * is_whole
            elif trial.holds and len(holding := [*holding, (plan, trial)]) > 1:
                break
            else:
                unclear = True
        for plan, trial in holding[:1]:
            if trial.search[0] is Verdict.SUPPORTED:
                return Judgement(
                    Verdict.SUPPORTED, trial.search[1], None, trial, self.given(plan), grounds=self.grounds(plan)
                )
            if trial.search[0] is not Verdict.REFUTED:
                return _unchecked(
                    "context", "It holds at a few points, and was neither proved nor searched in time.", trial
                )
            failing += [plan] * (not (plan.premise or plan.inner))
        if is_definition:
            pairs = self._read(filter(self._may_restate, failing))
            if pairs and (fault := self._failed(pairs, unclear=True, is_definition=True)).witness:
                return fault
            return _unchecked(
                "definition",
                ("It states a law of motion." if self._is_law() else "It gives a name a value.")
                + f" {self.obstacle.capitalize()}." * self.obstacle.startswith("it rep"),
            )
        if not (pairs := self._read(failing)):
            reason = self.obstacle or (
                "neither a proof nor a point where it fails was found"
                if unclear
                else "its sides have different quantities, and nothing that was understood relates them"
            )
            return _unchecked("context", f"It was not decided: {reason}.")
        return self._failed(pairs, unclear)

    def _candidate(self, plan: Plan) -> Reading | None:
        """Its reading, if that may hold."""
        found = self.reading(plan)
        return (
            found
            if found and (found.may_cancel or plan.premise or self.may_bound(found) or self.stray(found))
            else None
        )

    def _read(self, plans: Iterable[Plan]) -> list[tuple[Plan, Reading]]:
        return [(plan, found) for plan in itertools.islice(plans, _MOST_TRIALS) if (found := self._candidate(plan))]

    def _is_definition(self) -> bool:
        """Whether it gives a name a value, or a symbol its range."""
        (left, right), traits = self.sides, self.step.traits
        left = left if "derivative" in traits else self.step.left.formula  # f′ may be another function
        if not self.is_equation:
            return {left.kind, right.kind} == {"symbol", "number"} and "remark" not in traits
        is_new = right.kind == "symbol" and right not in left.free and not self._defined(right)
        if traits & {"continues", "repeats"}:
            return is_new
        is_word = left.kind == "call" and (special_word(left) or all(map(named_law, left.parts[1].parts)))
        is_computed = is_word or (left.kind == "power" and left.parts[0] in right.free and not left.parts[1].free)
        is_named = all(map(is_name, left.parts)) if left.kind == "list" else is_name(left) and not is_computed
        return is_named or (is_new and left.kind == "binder") or ("defines" in traits and not left.free <= right.free)

    def _is_law(self) -> bool:
        """Whether it says how a name changes in time, as dX = … and ∂ₜp = … do, and no value of that name is known."""
        left = self.sides[0]
        if self.is_link or "opens" in self.step.traits or not self.is_equation:
            return False
        is_differential = left.kind == "mul" and len(left.parts) == 2 and left.parts[0].key == "d"
        is_rate = (left.kind == "derivative" and left.parts[1:] == (TIME,)) or left.text == r"\mathrm{d}"
        name = left.parts[is_differential] if is_differential or is_rate else f.EMPTY
        return name.kind in ("symbol", "call") and not (left.kind == "derivative" and self._defined(name))

    def _may_restate(self, plan: Plan) -> bool:
        """Whether it gives a name a value that the plan may derive, under no new condition."""
        left, right = self.sides
        is_update = left.kind == "symbol" and any(family(own) == family(left) for own in right.free)
        is_other = (is_update and not self._solves(plan)) or self.step.traits & {"condition", "defines"}
        return self.is_equation and not (plan.is_bare or is_other)

    def _solves(self, plan: Plan) -> bool:
        """Whether it is an equation of the plan, solved for another of its symbols."""
        (left, right), step = self.sides, self.step
        if "solved" not in step.traits and (step.unexplained or step.remote or "equation" in step.traits):
            return False
        return any(left in own.right.free - own.left.free and own.left in right.free for own in plan.facts)

    def _defined(self, name: Formula) -> bool:
        return any(own.left == name for own in self.step.knowledge.facts)

    def _excuses(self, failing: list[tuple[Plan, Reading]], is_definition: bool) -> Iterator[tuple[Evidence, str]]:
        """What may explain its failure, each with the evidence that outweighs it."""
        step, traits = self.step, self.step.traits
        if traits & {"denial", "joined"}:
            yield Evidence.TWICE, "It is no identity, and may not be meant as one."
        if self.is_one_change() and not self.is_closed(*failing[-1]):
            yield Evidence.TWICE, "Its sides differ in one place, which must be the point of the step."
        is_solved = any(self._solves(own) for own, _ in failing)
        if not (self.is_link or is_solved) and traits & {"equation", "defines"} and "opens" not in traits:
            yield Evidence.STRONG, "It is no identity, and the text offers it as an equation or a condition."
        if is_definition and not is_solved:
            is_long = len([*self.sides[1].walk()]) >= _LONG_VALUE and not traits & {"case", "equation"}
            is_restated = is_long and any(found.written[0] == found.written[1] for _, found in failing)
            yield Evidence.EDIT if is_restated else Evidence.STRONG, "It gives a name a value."
            is_derived = step.knowledge.cited or "opens" in traits or any(not own.facts for own, _ in failing)
            if (step.unexplained or step.remote) and not is_derived:
                yield Evidence.TWICE, "It may give the name a new value."
        is_short = sum(len([*own.walk()]) for own in self.own_chain(failing[-1][0])[0].parts) < LONG_STEP
        if "property" in traits and not step.unexplained:
            yield Evidence.STRONG, "It fails as read, but may rest on a property that the text states."
        is_reason = (is_short and not self.is_evaluated()) or traits & {"inferred", "property", "remark", "condition"}
        for evidence, clause in (
            (Evidence.STRONG if is_reason else Evidence.EDIT, step.unexplained),
            (Evidence.EDIT, step.remote),
        ):
            yield from [(evidence, f'It fails as read, but may rest on "{clause}", which was not understood.')] * bool(
                clause
            )

    def _failed(self, failing: list[tuple[Plan, Reading]], unclear: bool, is_definition: bool = False) -> Judgement:
        excuses = [*self._excuses(failing, is_definition)]
        if reason := next(
            (text for evidence, text in excuses if evidence is Evidence.TWICE and evidence > self.most_evidence), None
        ):
            return _unchecked("context", reason)
        found: Mend | None = None
        with contextlib.suppress(OutOfTime):
            needed = max((evidence for evidence, _ in excuses), default=Evidence.WEAK)
            found = within(self.options.timeout / 30, lambda: self.explained(failing, needed))
        failing = [pair for pair in failing if not pair[0].premise]
        if not found and not unclear and failing and self.is_closed(*failing[-1]):
            found = Mend(*next(pair for pair in failing if self.is_closed(*pair)))
        if not found or not (trial := self.trial(found.reading)):
            return _unchecked(
                "context",
                "It is no identity: it rests on something that was not understood, or is an equation to solve.",
            )
        plan, _, edit, evidence = found
        if reason := next((text for least, text in excuses if least > evidence), None):
            return _unchecked(
                "context", reason + (f" It holds with {edit.after} for {edit.before}." if edit else ""), trial
            )
        others = (self.trial(own) for other, own in failing if other != plan)
        if doubt := self.doubt(plan, trial, edit) or (
            "It holds in another reading." if any(own and own.holds for own in others) else None
        ):
            return _unchecked("context", doubt, trial)
        if not (witness := trial.witness()):
            return _unchecked("context", "It seems to fail, but no point was certified.", trial)
        reason = "It fails at a certified point, under every reading that was tried."
        return Judgement(
            Verdict.SUSPECT, reason, None, trial, self.given(plan), None, witness, edit, self.grounds(plan)
        )
