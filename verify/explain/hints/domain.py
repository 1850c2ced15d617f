"""One or two assumptions under which a claim holds, picked by how well they part the points that held from the rest."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ....symbolic.core import balls
from ...model import tree
from ...model.findings import Finding, Status
from ...model.operations import Smoothness
from ...model.record import Hint
from ...model.suite import Relation
from ...model.tree import POW, Node, is_a
from ...report.formulas import Formulas
from ...words.scalars import PERIODIC, PI
from .trial import HOLDING, Trial, checked

_MOST_SYMBOLS, _MOST_LANDMARKS, _MOST_ARGUMENTS, _MOST_POINTS, _TRIES = 4, 4, 6, 100, 5
_SIDES = {">=": (0, 1), "<=": (-1, 0), ">": (1,), "<": (-1,), "!=": (-1, 1)}


class _Bound(NamedTuple):
    relation: Relation
    points: int  # a bit for each point that satisfies it


def smaller_domain(trial: Trial) -> Hint | None:
    """Inequalities under which the claim holds. Each guess must also leave out the failures of the guesses before it."""
    findings = trial.points[:_MOST_POINTS]
    if not trial.exact or not any(finding.status is Status.HOLDS and finding.case.generic for finding in findings):
        return None
    pairs, tried = list(_comparisons(trial)), set()
    gaps = balls.Enclosure([trial.route.scalar(a) - trial.route.scalar(b) for a, b in pairs])
    signs: list[list[int | None]] = []
    for _ in range(_TRIES):
        signs += [[*map(balls.sign, gaps(finding.case.values))] for finding in findings[len(signs) :]]
        added = next((own for own in _guesses(pairs, findings, signs) if own not in tried), None)
        if added is None:
            break
        tried.add(added)
        verdict, evidence = trial.judged(replace(trial.statement, assumptions=(*trial.statement.assumptions, *added)))
        if verdict in HOLDING:
            formulas = Formulas(trial.space)
            sides = [[formulas.value(trial.route.scalar(side), {}) for side in (r.left, r.right)] for r in added]
            stated = tuple(f"{left} {r.relation} {right}" for r, (left, right) in zip(added, sides, strict=True))
            hint = Hint("domain", " and ".join(stated), assume=stated)
            return checked(hint, [verdict]) if all(map(all, sides)) else None
        findings += [*evidence.having(Status.FAILS)[:_MOST_POINTS], *filter(None, [evidence.witness])]
    return None


def _guesses(
    pairs: list[tuple[Node, Node]], findings: list[Finding], signs: list[list[int | None]]
) -> list[tuple[Relation, ...]]:
    """The inequalities and pairs of them that exclude every failing point, those that keep the most points first."""
    failing = sum(1 << k for k, finding in enumerate(findings) if finding.status is Status.FAILS)
    generic = sum(1 << k for k, finding in enumerate(findings) if finding.case.generic)
    bounds = [
        _Bound(Relation(a, relation, b), sum(1 << k for k, row in enumerate(signs) if row[column] in allowed))
        for relation, allowed in _SIDES.items()
        for column, (a, b) in enumerate(pairs)
    ]
    bounds = [bound for bound in bounds if bound.points & generic & ~failing and failing & ~bound.points]
    enough: dict[tuple[Relation, ...], int] = {(own,): points for own, points in bounds if not points & failing}
    for a, b in itertools.combinations([bound for bound in bounds if bound.points & failing], 2):
        if not (both := a.points & b.points) & failing and both & generic:
            enough[a.relation, b.relation] = both
    return sorted(enough, key=lambda own: -enough[own].bit_count())


def _has_kinks(node: Node) -> bool:
    return node.op.traits.smoothness is Smoothness.KINKS and not (is_a(node, POW) and node.data.denominator == 1)


def _comparisons(trial: Trial) -> Iterator[tuple[Node, Node]]:
    """Pairs to compare: symbols and the arguments of abs and roots with 0, and symbols with each other and constants."""
    zero, ranges = tree.number(0), trial.statement.ranges
    free = trial.relation.left.free | trial.relation.right.free
    symbols = [tree.symbol(name) for name in ranges if name in free][:_MOST_SYMBOLS]
    yield from ((own, zero) for own in symbols)
    kinks = [node.args[0] for node in trial.nodes if _has_kinks(node)]
    kinks = [own.args[0] if is_a(own, POW) and own.data == 2 else own for own in kinks]
    usable = [
        own
        for own in dict.fromkeys(kinks)
        if not own.shape and own.free and own.free <= free and own.depth < 8 and own not in symbols
    ]
    yield from ((own, zero) for own in usable[:_MOST_ARGUMENTS] if not trial.space.functions)
    yield from itertools.combinations(symbols, 2)
    marks = [*map(tree.number, dict.fromkeys([Fraction(1), *trial.space.landmarks[-_MOST_LANDMARKS:]]))]
    if any(node.op in PERIODIC for node in trial.space.nodes):
        marks = [tree.mul(tree.number(share), PI) for share in (Fraction(1), Fraction(1, 2))] + marks
    yield from ((own, end) for own in symbols for mark in marks for end in (mark, tree.negative(mark)))
