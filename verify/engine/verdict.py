"""The one place that decides a verdict. It sees the evidence, and never what the file expects."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from decimal import Context
from fractions import Fraction

from ...symbolic.core import balls
from ...symbolic.core.conditions import Condition, Role
from ...symbolic.tactics.cases import Failure
from ..model.evidence import Evidence, Verdict
from ..model.findings import LEAST_POINTS, Case, Finding, Status
from ..search.certified import has_integrals
from ..search.integers import Values
from ..search.simple import complexity
from .instances import FamilyEvidence, Instance

_LOST_POINTS, _LISTED = 3, 4


def decide(evidence: Evidence, written: Callable[[Condition], str | None] = lambda _: None) -> tuple[Verdict, str]:
    """The verdict and its reason. `written` puts a condition in the claim language, if it can."""
    if evidence.fault:
        return Verdict.UNDECIDED, f"This is a fault in Egregium, not in the claim: {evidence.fault}."
    if evidence.witness and evidence.witness.gap:
        certified = "It fails at the witness, where ball arithmetic certifies the values."
        measured = "It fails at the witness by far more than the measured error, also under a tighter solve."
        return Verdict.REFUTED, certified if evidence.witness.gap.certified else measured
    holding = evidence.having(Status.HOLDS)
    if evidence.empirical and evidence.having(Status.ONE_SIDED, Status.ABSENT, Status.LOST) and not holding:
        return (
            Verdict.UNDECIDED,
            "The measurement has no value: an order did not settle or has no error to measure, or a statistic is undefined.",
        )
    if reason := _one_sided(evidence, written):
        return Verdict.UNDECIDED, reason
    if evidence.proof and not evidence.obligation and holding:
        return Verdict.PROVED, f"On the whole domain, {evidence.proof.method}."
    if reason := _doubt(evidence, holding):
        return Verdict.UNDECIDED, reason + _unmet(evidence)
    if evidence.empirical:
        return Verdict.SUPPORTED, "The measured values agree with it. A measurement is never a proof."
    if evidence.obligation:
        place = written(evidence.obligation)
        why = f"the closed form is known only {f'where {place}' if place else 'on a part of the domain'}"
    else:
        why = f"no closed form was found for {evidence.no_form}" if evidence.failure is None else evidence.failure.value
    points = f"{len(holding)} points" if len(holding) > 1 else f"{len(holding)} point"
    return Verdict.SUPPORTED, f"No counterexample at {points}. There is no proof, because {why}."


def decide_family(found: FamilyEvidence) -> tuple[Verdict, str, Instance | None]:
    """The verdict on all values of a claim's integers, and the instance that speaks for it.

    Without a reason, the instance's own verdict and reason stand for the family.
    """
    searched = [(own, own.evidence) for own in found.instances if own.evidence]
    verdicts = [(decide(evidence)[0], own) for own, evidence in searched]
    doubtful = [(Verdict.UNDECIDED, own) for own, evidence in searched if may_be_false(evidence)]
    faults = [(Verdict.UNDECIDED, own) for own, evidence in searched if evidence.fault]
    if adverse := [*faults, *(pair for pair in verdicts if pair[0] is Verdict.REFUTED), *doubtful]:
        return adverse[0][0], "", adverse[0][1]
    if found.proof and (holding := [own for own, evidence in searched if evidence.having(Status.HOLDS)]):
        values = " and ".join(found.distributions.get(name, name) for name in holding[-1].values)
        return Verdict.PROVED, f"For every {values}, and on the whole domain, {found.proof.method}.", holding[-1]
    if not (holding := [own for verdict, own in verdicts if verdict in (Verdict.PROVED, Verdict.SUPPORTED)]):
        nowhere = "No values of the integers were found at which the claim has a meaning and its assumptions can hold."
        nowhere += f" For {in_words([found.mistake[0]])}: {found.mistake[1]}." if found.mistake else ""
        return (Verdict.UNDECIDED, "", searched[-1][0]) if searched else (Verdict.UNDECIDED, nowhere, None)
    if any(own.failure for own in found.instances):
        return Verdict.UNDECIDED, "It seems to fail at some values, and the time ran out. Raise --timeout.", holding[-1]
    if found.beyond_the_search:
        why = (
            "It holds for the finite distributions that were tried. With a jump or a limit, those do not stand for all."
        )
        return Verdict.UNDECIDED, why, holding[-1]
    groups = {
        "It is proved for {}.": [own for verdict, own in verdicts if verdict is Verdict.PROVED],
        "A search found no counterexample for {}.": [own for verdict, own in verdicts if verdict is Verdict.SUPPORTED],
        "A few points showed none for {}.": [own for own in found.instances if own.judged and not own.evidence],
    }
    told = [sentence.format(in_words([own.values for own in group])) for sentence, group in groups.items() if group]
    return Verdict.SUPPORTED, f"{' '.join(told)} There is no proof for all, because {found.unproved}.", holding[-1]


def in_words(values: Sequence[Values]) -> str:
    """As in "n = 1 to 16, 32" or "(n, m) = (1, 1), (1, 2)". Many choices for several integers are given by their spans."""
    names, rows = [*values[0]], sorted((*own.values(),) for own in values)
    if len(names) == 1:
        runs = [[row[0] for _, row in run] for _, run in itertools.groupby(enumerate(rows), lambda k: k[1][0] - k[0])]
        parts = (f"{run[0]} to {run[-1]}" if len(run) > 3 else ", ".join(map(str, run)) for run in runs)
        return f"{names[0]} = {', '.join(parts)}"
    if len(rows) <= _LISTED:
        return f"({', '.join(names)}) = {', '.join(map(str, rows))}"
    spans = (f"{name} from {min(own)} to {max(own)}" for name, *own in zip(names, *rows, strict=True))
    return f"{len(rows)} choices with {' and '.join(spans)}"


def may_be_false(evidence: Evidence) -> bool:
    """Whether an instance may be false, as opposed to having too few points or too little time."""
    unjudged = evidence.near_tie or evidence.untried_drop
    signs = evidence.having(Status.FAILS, Status.DOUBTFUL) or unjudged or evidence.failure is Failure.DOUBTFUL
    return bool(signs or _one_sided(evidence, lambda _: None)) and not evidence.witness


def _unmet(evidence: Evidence) -> str:
    """What a word needs and does not get at a generic point, if its condition says so."""
    absent = evidence.having(Status.ONE_SIDED, Status.ABSENT)
    conditions = (f.missing[1] for f in absent if f.missing and (f.case.generic or f.status is Status.ONE_SIDED))
    return next((f" {c.why}" for c in conditions if c and c.why), "")


def _narrowing(evidence: Evidence, advice: str) -> str:
    """Advice to narrow the domain, if it has symbols, and a point at which the claim can be judged."""
    useful = evidence.symbols and evidence.having(Status.HOLDS)
    return f" {advice}." if useful else ""


def _one_sided(evidence: Evidence, written: Callable[[Condition], str | None]) -> str | None:
    """The reason to leave the claim undecided, if one side exists where the other does not."""
    missing = [finding.missing for finding in evidence.having(Status.ONE_SIDED) if finding.missing]
    if known := [(side, condition) for side, condition in missing if condition]:
        side, conditions = known[0][0], [condition for _, condition in known]
        if not evidence.having(Status.HOLDS):
            return f"The {side} side does not exist at any point that was tried where the other does.{_unmet(evidence)}"
        check = balls.Conditions(conditions)
        if not any(check.unmet(case.values) is None for case in evidence.cases(Status.HOLDS)):
            conditions = []  # they are those of a branch on which the side exists nowhere
        elif side in evidence.forms and any(c.term.free - {*c.over, *evidence.symbols} for c in conditions):
            conditions = [c for c in evidence.forms[side].conditions if c.role is Role.EXISTS]  # not a stand-in's
        texts = list(dict.fromkeys(map(written, dict.fromkeys(conditions))))
        advice = "Narrow the domain to where it does"
        if has_integrals(c.term for c in conditions):  # which no assumption can state
            simplest = min(evidence.cases(Status.ONE_SIDED), key=complexity)
            advice += f". It does not at {_place(simplest, evidence)}" if evidence.symbols else ""
        elif texts and all(texts) and all(c.relation != "==" for c in conditions):
            advice = "Add assume = [" + ", ".join(f'"{text}"' for text in texts) + "]"
            if any(condition.over for condition in conditions):
                advice = f"Narrow the domain so that {' and '.join(map(str, texts))}"
        return f"The {side} side does not exist on an open part of the domain where the other does.{_unmet(evidence)} {advice}."
    return _lost(evidence, Status.ONE_SIDED, f"The {missing[0][0]} side has no value") if missing else None


def _lost(evidence: Evidence, status: Status, subject: str) -> str | None:
    """The reason to leave the claim undecided, if more than a few points have no value: they may hide a failure."""
    count, tried = len(evidence.having(status)), len(evidence.findings)
    if count < min(_LOST_POINTS, tried):
        return None
    advice = "Narrow the ranges of the symbols, or add an assume"
    if sum(evidence.lost_to_kinks) >= count:
        cause = "a trajectory crosses more kinks or jumps of its field than the solver follows, or slides along one"
        advice = "Shorten the time, or narrow the ranges"
    elif has_integrals(evidence.entries):
        cause = "an integral or a sum diverges, converges too slowly, or has a term that does not exist"
    else:
        cause = "it blows up, leaves the domain of a function, or changes too quickly for float64"
    return f"{subject} at {count} of the {tried} points tried: {cause}.{_narrowing(evidence, advice)}"


def _doubt(evidence: Evidence, holding: list[Finding]) -> str | None:
    """Why the absence of a counterexample means too little."""
    tried = len(evidence.findings)
    if not evidence.searched:
        return evidence.obstacle or "The search did not finish."
    if evidence.scarce and not evidence.having(Status.FAILS, Status.DOUBTFUL):
        return evidence.scarce
    if not tried:
        return "No point of the domain was found. Check that the assumptions can hold together."
    if evidence.having(Status.FAILS, Status.DOUBTFUL):
        if evidence.empirical:
            return "The measured values do not agree with it, and a measurement refutes nothing. State what was measured, as a rate."
        if evidence.inconclusive:
            return f"The sides seem to differ at some points, but {evidence.inconclusive}."
        advice = _narrowing(evidence, "Try a smaller domain")
        return f"The sides seem to differ at some points, but not by enough for the accuracy reached there.{advice}"
    if tie := evidence.near_tie:
        return (
            f"The sides seem to be equal near {_place(tie, evidence)}, where a strict inequality would fail. That point is "
            "irrational or has no certified values, so it is no witness. State the inequality with >= or <=, or leave the point out."
        )
    if drop := evidence.untried_drop:
        return (
            f"A matrix seems to lose rank, or a condition to switch, near {_place(drop, evidence)}, where the claim may jump. "
            "That point is irrational or has no certified values, so it could not be judged. Leave it out with an assume."
        )
    if evidence.failure is Failure.DOUBTFUL:
        return f"No counterexample was found, yet {evidence.failure.value}.{_narrowing(evidence, 'Split the domain with assume')}"
    if reason := _lost(evidence, Status.LOST, "The claim has no value"):
        return reason
    generic = [f for f in evidence.having(Status.HOLDS, Status.UNCLEAR, Status.UNCOVERED) if f.case.generic]
    if len(holding) < min(LEAST_POINTS, tried) or 2 * sum(f.status is Status.HOLDS for f in generic) < len(generic):
        others = [f.status for f in evidence.findings.values() if f.status is not Status.HOLDS]
        return (
            f"Only {len(holding)} of the {tried} points tried could be judged. At most of the others: "
            f"{max(others, key=others.count).value}."
            + _narrowing(evidence, "Narrow the domain to where both sides exist and are well conditioned")
        )
    return None


def _place(case: Case, evidence: Evidence) -> str:
    named = (f"{name} = {_short(value)}" for name, value in case.values.items() if name in evidence.symbols)
    return ", ".join(named) or "one point"


def _short(value: Fraction) -> str:
    return f"{Context(prec=10).divide(value.numerator, value.denominator).normalize():g}"
