"""From a proof about closed forms to one about what they stand for, on the whole domain.

The prover speaks of the points where its terms exist. A closed form also has poles, conditions and flat kinks at which
the expression exists all the same. Each needs an argument of its own, or stays an *obligation*, and there is no proof.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..algebra.simplify import dependence
from ..core import balls
from ..core.conditions import Closed, Condition, Role, facts, is_meromorphic
from ..core.derivatives import diff
from ..core.kinks import flat_facts, flattened, kinks_of
from ..core.terms import ZERO, Term, array, fresh, postorder, replaced
from ..kernel.ring import WORK, TooLarge, Undefined
from .prove import LARGEST_FACT, SIDE_WORK, Proof, contradictory, implied, prove, related

Sides = Sequence[Sequence[Condition]]
"""The conditions of each side of a claim."""

_OURS = (Role.GENERIC, Role.VALID)
_FLAT_CASES = 64


def prove_on_domain(
    gaps: Sequence[Term],
    relation: str,
    sides: Sides,
    domain: Sequence[Condition],
    points: Sequence[balls.Point] = (),
    work: int = WORK,
) -> tuple[Proof, Condition | None]:
    """A proof that the gaps stand in the relation to zero, and an obligation that it leaves, if any.

    `points` are a few of the domain's. They serve to show that it has an interior.
    """
    conditions = [c for side in sides for c in side]
    kinks = [c for c in conditions if c.role is Role.SMOOTH and not c.over]
    # The derivative may exist on a kink after all. There the claim must follow by continuity, or be proved.
    kinks = [c for c in kinks if relation != ">" and _is_approached(c.term, domain, points)]
    known = [*domain, *facts(conditions), *kinks]
    proof, flat = prove(gaps, relation, known, work), [c for c in dict.fromkeys(conditions) if c.nearby]
    if not proof and flat and contradictory([*known, *flat]):  # some kink is flat all over the domain
        proof = Proof.CASES
    if not proof:
        return proof, None
    obligation = _unproved(sides, domain, points if relation != ">" else None)
    if obligation and obligation.role is Role.GENERIC:
        wider = [c for c in domain if _is_open(c) or _is_concave(c)]
        if len(wider) < len(domain) and (again := prove_on_domain(gaps, relation, sides, wider, points, work))[0]:
            return again
    given = (*domain, *facts(conditions), *(c for c in kinks if not c.nearby))
    return proof, obligation or _unproved_flat(Closed(array(gaps), given), relation, flat, work)


def _unproved(sides: Sides, domain: Sequence[Condition], points: Sequence[balls.Point] | None) -> Condition | None:
    """A condition of our own formulas that may fail where the sides exist.

    With `points`, continuity may carry the claim onto a removable pole that the rest of the domain approaches.
    A later condition is written with the earlier formulas, so it cannot vouch for them. Nor can one that holds a flat kink.
    """
    flat = {c.term for side in sides for c in side if c.nearby}
    sides = [[c for c in side if c.role in _OURS or not (flat and kinks_of([c.term], flat))] for side in sides]
    shared = [*domain, *(c for side in sides for c in facts(itertools.takewhile(lambda c: c.role not in _OURS, side)))]
    bounds = [*domain, *(c for side in sides for c in side if c.role is Role.EXISTS)]
    for side in sides:
        for k, condition in enumerate(side):
            removable = condition.role is Role.GENERIC and points is not None and is_meromorphic(condition.term)
            if removable and _is_approached(condition.term, bounds, points or ()):
                continue
            if condition.role in _OURS and not implied(condition, [*shared, *facts(side[:k])]):
                return condition
    return None


def _is_approached(item: Term, known: Sequence[Condition], points: Sequence[balls.Point]) -> bool:
    """Whether each point where the facts hold is a limit of inner points, in the term's symbols, and the term is not 0.

    Strict facts leave room around a point. Concave ones do if they all hold strictly somewhere (Slater's condition).
    """
    weak = [c for c in related([item], [c for c in known if not _is_open(c)]) if c.term.free]
    concave = [c for c in weak if _is_concave(c)]
    inner = [replace(c, relation=">") for c in concave]
    needed = item.free.union(*(c.term.free for c in inner))
    inside = balls.Conditions([*inner, Condition(item, "!=")])
    found = any(needed <= point.keys() and inside.unmet(point) is None for point in points)
    tame = [*concave, *(c for c in known if _is_open(c) and not c.over)]
    return (found or balls.somewhere_fails(item, "==", inner)) and all(
        implied(c, tame, SIDE_WORK // 20) for c in weak if c not in concave
    )


def _is_open(fact: Condition) -> bool:
    return fact.relation in (">", "!=")


def _is_concave(fact: Condition) -> bool:
    """Whether it says h ≥ 0 of a sum of straight lines and downward parabolas, each in one symbol."""
    item = fact.term
    polynomial = all(
        t.op in ("symbol", "add", "mul") or (t.op == "pow" and t.data in range(3)) or not (t.free or t.op == "function")
        for t in postorder([item])
    )
    if fact.relation != ">=" or fact.over or not polynomial:
        return False
    bends = [diff(diff(item, name), name) for name in item.free]
    return all(diff(item, name).free <= {name} for name in item.free) and all(
        bend.op == "number" and bend.data <= 0 for bend in bends
    )


def _unproved_flat(gaps: Closed, relation: str, kinks: Sequence[Condition], work: int) -> Condition | None:
    """A kink whose argument may be flat at a point where the claim is not proved. The gaps' conditions are the facts."""
    for count, (flat, case) in enumerate(_flat_cases(gaps, kinks, [])):
        if not count and _holds_whatever_the_signs(gaps, relation, kinks):
            return None
        if count == _FLAT_CASES or not _holds_when_flat(case, relation, work):
            return flat[0]
    return None


def _holds_when_flat(case: Closed, relation: str, work: int) -> bool:
    """The prover makes little of an equation. So its term is put to zero, and so is a gap that is a combination of such."""
    zeros = {fact.term: ZERO for fact in case.conditions if fact.relation == "=="}
    gaps = list(case.value.flat)
    with contextlib.suppress(TooLarge, Undefined):
        gaps = [ZERO if dependence([*zeros, gap]) is not None else gap for gap in gaps]
    return bool(prove([replaced(gap, zeros) for gap in gaps], relation, case.conditions, work))


def _flat_cases(
    gaps: Closed, kinks: Sequence[Condition], flat: list[Condition]
) -> Iterator[tuple[list[Condition], Closed]]:
    """Each choice of flat kinks that the facts allow, other than none, and the gaps and facts in that case."""
    for k, kink in enumerate(kinks):
        chosen, narrowed = [*flat, kink], replace(gaps, conditions=(*gaps.conditions, *flat_facts(kink)))
        if not contradictory(flattened(narrowed, chosen).conditions):
            yield from _flat_cases(narrowed, kinks[k + 1 :], chosen)
        gaps = replace(gaps, conditions=(*gaps.conditions, Condition(kink.term, "!=")))
    if flat and not contradictory((case := flattened(gaps, flat)).conditions):
        yield flat, case


def _holds_whatever_the_signs(gaps: Closed, relation: str, kinks: Sequence[Condition]) -> bool:
    """Whether the claim holds with a free symbol for each factor that a flat argument turns to zero."""
    parts = kinks_of(gaps.value.flat, {kink.term for kink in kinks})
    free = {part: fresh("c") for part in parts if part.op == "sign" or (part.op == "pow" and part.data < 0)}
    if any(
        part.op == "exp" for part in parts
    ):  # a power's derivative also holds the logarithm and the inverse of its base
        return False
    plain = [c for c in gaps.conditions if free.keys().isdisjoint(postorder([c.term]))]
    return bool(prove([replaced(gap, free) for gap in gaps.value.flat], relation, plain, SIDE_WORK))


def may_fail_widely(sides: Sides, domain: Sequence[Condition]) -> bool:
    """Whether one of two sides may be missing on an open set where the other exists, given that both exist somewhere."""
    for own, other in itertools.permutations(sides):
        known = [*domain, *facts(c for c in other if not c.over)]
        thin = [c for c in own if c.relation == "!=" and not c.over and is_meromorphic(c.term)]
        lonely = [c for c in own if c.role in (Role.EXISTS, Role.SMOOTH) and c not in other and c not in thin]
        if not all(len(postorder([c.term])) <= LARGEST_FACT and implied(c, known, SIDE_WORK // 20) for c in lonely):
            return True
    return False
