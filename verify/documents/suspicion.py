"""The grounds for suspecting a step that fails: an edit that mends it, and the doubts that excuse it."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from ..model.evidence import Verdict
from ..model.record import Edit
from ..readers.latex import formula as f
from ..readers.latex.commands import SIGNS
from ..readers.latex.formula import Formula
from ..readers.latex.translation import ZERO
from . import edits
from .plans import KINKS, Plan, Plans
from .readings.shapes import leaves
from .readings.statements import Reading
from .rewriting import differing, everywhere
from .text.context import REVERSED
from .text.declarations import rational
from .text.facts import is_name
from .trials import Trial

_LARGEST_EDIT = 6  # in parts
LONG_STEP = 15  # in parts
_INEXACT = re.compile(r"\bC(?![a-z]|_\{[a-z],)|\.\d")  # a constant that absorbs others, or a rounded number
_MOST_EDITED = 3
_MOST_EDITS = 150
_MOST_EDIT_TRIALS = 12


class Evidence(IntEnum):
    """How strongly a failure points to a slip."""

    WEAK = 0
    """No edit mends it, or only giving a whole side a sign or a factor, which authors also leave out on purpose."""
    EDIT = 1
    STRONG = 2
    """A long step is proved with another sign, factor or number. Whoever knew a term to vanish would have left it out."""
    TWICE = 3
    """The same edit mends the step on the other side of the changed formula."""


Candidate = tuple[Plan, Reading, int, edits.Change]
"""A failing reading, and a change of its side with this number."""


class Mend(NamedTuple):
    plan: Plan
    reading: Reading
    edit: Edit | None = None
    evidence: Evidence = Evidence.WEAK


def _simple(ratio: float | None, inverse: bool) -> Fraction | None:
    """The ratio, or its inverse, if it is a simple fraction."""
    if not ratio or not 1e-3 < abs(ratio) < 1e3 or abs((near := Fraction(ratio).limit_denominator(24)) - ratio) > 1e-6:
        return None
    return 1 / near if inverse else near


def _changed(sides: Sequence[Formula], k: int, change: edits.Change) -> tuple[Formula, Formula]:
    return (sides[0], change.whole) if k else (change.whole, sides[1])


def _sorted(formula: Formula) -> Formula:
    """With the factors of each product in one order."""
    return everywhere(
        formula, lambda own: own.having(sorted(own.parts, key=lambda part: part.key)) if own.kind == "mul" else own
    )


class Suspicion(Plans):
    def is_one_change(self) -> bool:
        """Whether an edit makes the sides print alike, as in E[f(ε)] = −E[f(ε)]. Nobody sets out to write a = a."""
        left, right = self.sides
        arranged = _sorted if any(own.kind in ("integral", "expectation") for own in left.walk()) else lambda own: own
        is_near = abs(len([*left.walk()]) - len([*right.walk()])) < _LARGEST_EDIT
        return (
            self.is_equation
            and is_near
            and any(
                arranged(change.whole) == arranged(other)
                for kind in (*edits.CERTAIN, "exponent")
                for side, other in ((left, right), (right, left))
                for change in itertools.islice(edits.changes(kind, side, other, None), _MOST_EDITS)
            )
        )

    def _is_unconstrained(self, found: Reading) -> bool:
        """Whether the sides have the same quantities, of which nothing is known beyond the reading."""
        step, (left, right) = self.step, found.written
        free = {name for own in left | right for name in own.free}
        is_same = left == right or ("cancels" in found.traits and right <= left and bool(right))
        return is_same and not free & step.knowledge.constrained and not step.traits & {"condition"}

    def stray(self, found: Reading) -> Formula | None:
        """The one symbol that the right side of a link has beyond all those of the left, and only once."""
        left, right = found.written
        (name, *others), is_kept = right - left or [f.EMPTY], left <= right
        is_single = name.kind == "symbol" and [*self.sides[1].walk()].count(name) == 1
        is_akin = any(own.kind == "symbol" and f.stem(own) == f.stem(name) for own in left)
        return name if self.is_link and self.is_equation and is_kept and is_single and is_akin and not others else None

    def is_closed(self, plan: Plan, found: Reading) -> bool:
        """Whether its failure alone makes it suspect: it is offered as an identity, and nothing in it is opaque."""
        traits = self.step.traits
        parts = [own for side in self.own_chain(plan)[0].parts for own in side.walk()]
        is_offered = "identity" in traits or (
            self.is_equation and "continues" in traits and not traits & {"reason", "equation"}
        )
        is_plain = all(own.kind == "symbol" and own.key not in ("i", "j", "C") for own in found.quantities.values())
        is_rounded = any("." in own.text for own in parts if own.kind == "number")
        is_iterate = any(own.kind == "power" and own.parts[0].kind == "symbol" and own.parts[1].free for own in parts)
        numbers = [own for own in parts if (own.kind == "power" or own.text == "log") and rational(own.parts[0])]
        has_base = numbers and any(own.text == "log" for own in parts)  # which may be 2
        terms = [{*side.parts} if side.kind == "add" else set() for side in self.sides]
        absorbs = any(own.text in ("c", "C", "K") and own.kind == "symbol" for own in terms[0] & terms[1])
        is_vague = (
            traits & {"remark", "implied", "zero", "scaled"}
            or found.traits & {"weighted", "guessed", "tensors"}
            or "jacobian" in found.guesses.words  # which others transpose
            or has_base
            or (plan.facts and self.sides[1].kind == "symbol")  # which may get a new value here
            or absorbs
            or is_rounded
            or is_iterate
        )
        declared = [self.step.knowledge.declared.get(own) for own in found.quantities.values()]
        is_counted = any(own.key in "nmkNK" for own in found.quantities.values())  # which may be whole numbers
        is_declared = (self.is_equation and "continues" in traits) or (
            all(declared) and (self.is_equation or not is_counted)
        )
        is_related = (
            any(own.kind == "symbol" and (own.parts or own.text != f.stem(own)) for own in parts)
            and "identity" not in traits
        )
        return (
            is_offered and is_plain and is_declared and not (is_vague or is_related) and self._is_unconstrained(found)
        )

    def explained(self, failing: list[tuple[Plan, Reading]], needed: Evidence) -> Mend | None:
        """The first edit that makes a failing reading hold, of the kinds that can give the `needed` evidence."""
        if not self.is_equation:
            return self._reversed(failing)
        related = [
            (plan, found)
            for plan, found in failing
            if plan.premise or (self._is_offered(found) and self._is_related(plan, found))
        ]
        pairs = sorted(
            related, key=lambda pair: 0 if pair[0].premise else len(pair[1].written[0] ^ pair[1].written[1])
        )[:_MOST_EDITED]
        groups = ([pair for pair in pairs if (self.ratio(pair[0]) is None) == is_blind] for is_blind in (False, True))
        is_any = needed < Evidence.STRONG or self.most_evidence is Evidence.TWICE
        kinds = edits.CERTAIN + edits.OTHERS if is_any else edits.CERTAIN
        seen, blind = (self._promising(group, kinds) for group in groups)
        promising = itertools.chain(seen, self._closest_first(blind))
        weaker: Mend | None = None
        for plan, found, k, change in itertools.islice(promising, _MOST_EDIT_TRIALS):
            if self.is_late(6):
                break
            evidence = self._evidence(plan, k, change)
            is_better = evidence >= needed and (
                change.rescales or evidence is Evidence.TWICE
            )  # and not the same one, moved
            if (plan.premise and evidence < Evidence.STRONG) or (weaker and not is_better):
                continue
            if (proved := self._mends(plan, _changed(self.sides, k, change))) is not None:
                edit = Edit(change.kind, ("left", "right")[k], change.before.latex, change.after.latex, proved)
                mend = Mend(
                    plan, found, edit, Evidence.EDIT if evidence is Evidence.STRONG and not proved else evidence
                )
                if mend.evidence >= needed:
                    return mend
                weaker = weaker or mend
        return weaker

    def _closest_first(self, candidates: Iterator[Candidate]) -> Iterator[Candidate]:
        """By how many more parts the changed side has in common with the other."""

        def loss(candidate: Candidate) -> int:
            _, _, k, change = candidate
            other = {*self.sides[1 - k].walk()}
            return len(other.intersection(change.side.walk())) - len(other.intersection(change.whole.walk()))

        yield from sorted(itertools.islice(candidates, _MOST_EDITS), key=loss)

    def _mends(self, plan: Plan, sides: Sequence[Formula]) -> bool | None:
        """As `_holds` does. Sides that differ only inside an operator are compared there, which is quicker."""
        parts = self.chain(plan, sides)[0].parts
        for own in [*[replace(plan, inner=True)] * (differing(parts[0], parts[1]) != parts), plan]:
            mended = self.read(own, sides)
            if mended and (mended.may_cancel or plan.premise) and (proved := self._holds(mended)) is not None:
                return proved
        return None

    def _evidence(self, plan: Plan, k: int, change: edits.Change) -> Evidence:
        if self._mends_neighbour(k, change):
            return Evidence.TWICE
        is_dropped = not k or change.kind == "sign" or len(change.whole.key) > len(change.side.key)
        if change.kind == "sign" and (
            change.is_under("expectation") or self._is_over_all(change)
        ):  # where what is drawn may be symmetric
            return Evidence.EDIT
        left, right = self.chain(plan, _changed(self.sides, k, change))[0].parts
        is_extra = (
            change.rescales and not is_dropped and (self.is_link or plan.is_bare)
        )  # a factor that comes from nowhere
        is_copy = left == right and not plan.probability
        is_derived = self.is_link or self.is_evaluated() or not is_copy
        parts = [own for side in (left, right, *self.step.premise * plan.premise) for own in side.walk()]
        is_long = len(parts) >= LONG_STEP or bool(plan.probability) or (plan.premise and "implied" in self.step.traits)
        is_computed = is_long and not is_copy and (self.is_link or self.is_evaluated() or plan.is_bare)
        if change.rescales and is_dropped:
            is_direction = "direction" in self.step.traits and not self.sides[0].signs.isdisjoint(
                ("derivative", "prefix")
            )
            return Evidence.EDIT if is_computed and not is_direction else Evidence.WEAK
        return (
            Evidence.STRONG if change.kind in edits.CERTAIN and is_derived and (is_long or is_extra) else Evidence.EDIT
        )

    @staticmethod
    def _is_over_all(change: edits.Change) -> bool:
        """Whether it changes a bound variable under an operator whose range a reflection or a shift may keep."""
        operators = (own for own in change.around if own.kind in ("integral", "sum"))
        wide = (own for own in operators if not own.parts[2] or f.INFINITY in own.parts or own.parts[1].kind == "neg")
        return any(name in (change.names[0], *change.names[0].parts[:1]) for own in wide for name in own.bound)

    @cached_property
    def _failing_neighbours(self) -> list[Plans | None]:
        """For each side, the other step of the chain that has it, unless the quick look finds that to hold."""
        step, left, right = self.step, self.step.left.formula, self.step.right.formula
        steps = (step.others.get(pair) if all(pair) else None for pair in ((step.before, left), (right, step.after)))
        others = [Plans(own, self.options) if own else None for own in steps]
        return [own if own and all(own.ratio(plan) != 1 for plan in own.plans()) else None for own in others]

    @property
    def most_evidence(self) -> Evidence:
        return Evidence.TWICE if any(self._failing_neighbours) else Evidence.STRONG

    def _mends_neighbour(self, k: int, change: edits.Change) -> bool:
        other = self._failing_neighbours[k]
        return bool(other and any(other.ratio(own, _changed(other.sides, 1 - k, change)) == 1 for own in other.plans()))

    def is_evaluated(self) -> bool:
        return not self.sides[0].signs.isdisjoint(("derivative", "prefix", *f.BINDING))

    def _promising(self, pairs: list[tuple[Plan, Reading]], kinds: Sequence[str]) -> Iterator[Candidate]:
        """The changes, each of one side, that the quick look does not rule out."""
        for kind, (plan, found) in itertools.product(kinds, pairs):
            has_matrices = any("(" in str(spec) for spec in found.symbols.values())
            is_ordered = has_matrices and not self.step.traits & {"inferred", "property", "remark"}
            ratio = self.ratio(plan)
            if kind in edits.OTHERS and ratio in (0, math.inf):  # a side is zero, which many edits make of the other
                continue
            is_free = not plan.premise and (self._is_unconstrained(found) or (kind == "name" and self.stray(found)))
            if (kind in edits.OTHERS[1 - plan.premise :] and not is_free) or (
                kind == "order" and not (is_ordered and ratio in (1, None))
            ):
                continue
            before, after = self._failing_neighbours
            for k in (0, 1) if before and not after and not is_name(before.sides[0]) else (1, 0):
                changes = edits.changes(kind, self.sides[k], self.sides[1 - k], _simple(ratio, inverse=not k))
                for change in itertools.islice(changes, _MOST_EDITS):
                    sides = _changed(self.sides, k, change)
                    if (
                        (ratio is None or self.ratio(plan, sides) == 1)
                        and self._is_telling(plan, change, sides)
                        and self.chain(plan, sides)[1] == self.own_chain(plan)[1]  # or it only hides a definition
                    ):
                        yield plan, found, k, change

    def _is_related(self, plan: Plan, found: Reading) -> bool:
        """Whether one edit may mend it. Without the quick look, that is tried only if it has no quantity to spare."""
        left, right = found.written
        if "weighted" in found.traits and not (left and right):  # Var(1/2) is no variance of a constant
            return False
        if self.ratio(plan) is None:
            return right <= left or left <= right
        is_inside = right <= left or (left <= right and bool(plan.facts))
        return self.is_link or "cancels" in found.traits or 2 * len(left & right) >= len(left | right) or is_inside

    def _is_offered(self, found: Reading) -> bool:
        """Whether a first relation may be meant as an identity. One in a single unknown, or in a series, is to be solved."""
        step = self.step
        if self.is_link or step.traits & {"opens", "identity"} or not self.is_equation:
            return True
        is_solved = "implied" in step.traits or (bool(step.premise) and self.follows())
        return self.is_evaluated() or not (is_solved or len(found.quantities) == 1)

    def _holds(self, found: Reading | None) -> bool | None:
        """True if it is proved, False if it is only supported, and otherwise None."""
        if not (trial := self.trial(found)) or not trial.exists:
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

    def _is_telling(self, plan: Plan, change: edits.Change, sides: Sequence[Formula]) -> bool:
        """Whether it would show a slip, and could not be the point of the equation."""
        traits, is_whole = self.step.traits, change.kind in ("sign", "factor") and len(change.path) < 2
        if is_whole and "zero" in traits and ZERO not in sides:  # 0 = 2a = a is right
            return False
        if change.kind in ("factor", "number") and "scaled" in traits:
            return False
        if change.kind == "exponent" and ("condition" in traits or {*change.names} & self.step.knowledge.constrained):
            return False
        is_shift = change.kind in ("name", "number") and change.names[0].free
        if is_shift and (change.is_under("expectation") or change.is_under("integral") or self._is_over_all(change)):
            return False  # a change of variable, or of two that have one law
        if change.kind == "name" and plan.facts and all(own.kind == "symbol" for own in change.names):
            return False  # an equation with others put in has many names that fit
        if (
            change.kind == "name"
            and change.is_under("sum")
            and {bool(own.parts) for own in change.names} == {True, False}
        ):
            return False  # x̄ may be the mean of the xᵢ
        if _INEXACT.search(change.before.key):
            return change.kind == "sign" and "C" not in change.names[0].key
        if plan.premise:  # the rows of a system often differ in one place
            return {*sides} != {*self.step.premise}
        is_trivial = sides[0] == sides[1] or (
            sorted(own.key for own in leaves(sides[0])) == sorted(own.key for own in leaves(sides[1]))
            and max(len([*own.walk()]) for own in sides) < 8
        )
        return "continues" in traits or not is_trivial

    def _reversed(self, failing: list[tuple[Plan, Reading]]) -> Mend | None:
        sign = self.step.sign.translate(REVERSED)
        for plan, found in failing[:_MOST_EDITED]:
            is_plain = not found.assume and "condition" not in self.step.traits and rational(self.sides[0]) is None
            if is_plain and (proved := self._holds(self.read(plan, sign=sign))) is not None:
                return Mend(
                    plan, found, Edit("direction", "both", SIGNS[self.step.sign], SIGNS[sign], proved), Evidence.EDIT
                )
        return None

    def doubt(self, plan: Plan, trial: Trial, edit: Edit | None) -> str | None:
        """Why a step that fails may still be right: it holds in another reading, or under a usual tacit assumption."""
        step, found = self.step, trial.reading
        left, right = self.sides
        others = itertools.chain(
            ((own, right) for own in step.left.others()), ((left, own) for own in step.right.others())
        )
        for sides in itertools.chain(others, itertools.product(step.left.others(), step.right.others())):
            other = self.read(plan, sides)
            if other and (own := self.trial(other)) and other.may_cancel and not own.failure:
                return f"It holds if it is read as {other.check}, and nothing decides between the readings."
        declared = all(own in step.knowledge.declared for own in found.quantities.values())
        parts = [own for side in self.own_chain(plan)[0].parts for own in side.walk()]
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
            other = self.read(own_plan) if manner != plan.manner else None
            if other and other.excerpt != found.excerpt and (own := self.trial(other)) and own.holds:
                return f"It holds only if {condition}, or the like, which the text was not found to say."
        if self.is_equation and not declared and any(own.text in KINKS for own in parts) and trial.holds_somewhere():
            return "It holds on a part of the domain, which the text may mean."
        if any(
            own.text == "×" and all(part.kind == "symbol" for part in own.parts) for own in parts if own.kind == "mul"
        ):
            return "It fails for numbers, but its product may be a cross product."
        if "iterate" in found.traits and any("(" in str(spec) for spec in found.symbols.values()):
            return "It fails if a superscript numbers a matrix, but that may be a power."
        if not found.quantities and (value := rational(right)) and (ratio := self.ratio(plan)):
            units = float(value * (100 if right.kind == "div" and right.parts[1].key == "100" else 1))
            if units.is_integer() and abs(units * (ratio - 1)) < 0.999:
                return "Its right side may be rounded."
        is_sign = edit and (
            edit.kind == "sign" or all("log" in own.signs for own in self.sides)
        )  # which no base changes
        if any(own.text == "log" and rational(own.parts[0]) for own in parts) and not (found.quantities or is_sign):
            return "It fails for the natural logarithm, and may be meant in another base."
        return None
