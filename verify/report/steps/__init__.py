"""The main steps of a proof, in a few lines."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ....symbolic.core.conditions import Condition
from ....symbolic.core.terms import postorder
from ....symbolic.kernel.integration.rules import Improper
from ....symbolic.kernel.theorem import Theorem
from ...model.evidence import Proof
from ...model.options import optional
from ...model.record import ClaimRecord
from ..notation.printer import Printer
from ..notation.terms import Writer
from .lines import line_of
from .theorems import CASES, MOST_VISITED, goal_of, new_facts, premises, terms_in

_MOST_LINES, _MOST_FORMS, _MOST_TRIED = 6, 3, 24


def main_steps(proofs: Sequence[Proof], claim: ClaimRecord) -> tuple[str, ...]:
    """How integrals, limits and flows got their closed forms, and then the steps nearest to the claim, in their order."""
    with optional():
        write, said = Writer(Printer(claim.check or "", claim.definitions, claim.domain).names), set[str]()
        forms = _closed_forms(proofs, write, said)
        return (*forms, *_argument(proofs, write, said, _MOST_LINES - len(forms)))
    return ()


def _closed_forms(proofs: Sequence[Proof], write: Writer, said: set[str]) -> list[str]:
    """An integral that is too long to show is shown by its parts."""
    forms: dict[str, None] = {}
    solved = [own for proof in proofs for own in proof.forms if own and not goal_of(own)]
    for step in itertools.islice(solved, _MOST_TRIED):  # which grows meanwhile
        is_own_term = any(own.op == "integral" for own in postorder(terms_in(step.arguments)))
        if len(forms) < _MOST_FORMS and not is_own_term and (line := line_of(step, (), write, said)):
            parts = [own for own in step.premises if own and isinstance(own.problem, Improper)]
            solved += parts * ("`" not in line)
            forms |= {line: None} if "`" in line or not parts else {}
    return [*forms]


def _argument(proofs: Sequence[Proof], write: Writer, said: set[str], most: int) -> list[str]:
    """Breadth first, so that no line is shown without those that it stands under."""
    lines: dict[str, tuple[int, ...]] = {}
    roots = [own for proof in proofs for own in proof.theorems]
    pending: list[tuple[tuple[int, ...], Theorem[object], Sequence[Condition]]] = []
    for proof in proofs:  # one for every size has a theorem for each case of its formulas
        known = [goal.known if (goal := goal_of(own)) else () for own in proof.theorems]
        for own, facts in zip(proof.theorems, known, strict=True):
            pending.append(((len(pending),), own, [c for c in facts if not all(c in other for other in known)][:1]))
    values = [own for proof in proofs for own in proof.values]
    for place, step, case in pending:
        is_direct = len(roots) == 1 and roots[0].rule == "entries" and step in roots[0].premises
        if len(lines) >= most or len(pending) > MOST_VISITED:
            break
        if line := line_of(step, case, write, said, values if is_direct else ()):
            lines.setdefault(line, place)
        for k, own in enumerate(premises(step)):
            inner = (*case, *new_facts(step, own)) if step.rule in CASES else case
            pending.append(((*place, k), own, inner))
    return sorted(lines, key=lines.__getitem__)
