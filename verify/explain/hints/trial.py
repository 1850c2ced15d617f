"""Trying a changed claim: first cheaply, at a point where the claim failed, and then in full."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ....symbolic.core import balls
from ....symbolic.core.terms import NoClosedForm
from ....symbolic.kernel.rings.ring import TooLarge, Undefined
from ...engine.investigate import investigate
from ...engine.verdict import Verdict, decide
from ...model.errors import InputError
from ...model.evidence import Evidence
from ...model.findings import Finding, Status
from ...model.options import Options
from ...model.record import Hint, HintKind
from ...model.suite import Relation, Statement
from ...model.tree import Node, replaced, walk
from ...proofs.comparison import gap
from ...search.certified import has_integrals
from ...search.space import Case, Space
from ...words.exact import ExactRoute

NO_VALUE = (NoClosedForm, TooLarge, Undefined, InputError)  # the last, where a change passes a limit of size
HOLDING = {Verdict.PROVED, Verdict.SUPPORTED}


class Trial:
    """A refuted claim, and a point `case` at which it fails. Each kind of hint tries its guesses here."""

    def __init__(
        self, space: Space, evidence: Evidence, points: list[Finding], options: Options, seconds: float
    ) -> None:
        assert evidence.witness and evidence.witness.gap
        self.space, self.evidence, self.statement = space, evidence, space.statement
        self.points = points
        self.relation = space.statement.relation
        self.nodes = list(walk([self.relation.left, self.relation.right]))
        is_slow = has_integrals(evidence.entries)
        self.exact = evidence.witness.gap.certified and not evidence.validated and (options.exact_only or not is_slow)
        self.route = ExactRoute(space.facts, space.stand_ins)
        self.tolerance = 1e-12 if self.exact and not is_slow else 1e-7
        self._options = replace(options, timeout=seconds, exact_only=self.exact)
        self.case = next((f.case for f in points if f.status is Status.FAILS and f.case.generic), evidence.witness.case)
        self._read: dict[tuple[Node, Case], NDArray[np.float64]] = {}

    def values(self, node: Node, case: Case | None = None) -> NDArray[np.float64]:
        key = node, case or self.case
        if key not in self._read:
            if self.exact:
                enclosure = balls.Enclosure(self.route.closed(node).value.flat)
                found = np.array([*map(balls.centre, enclosure(key[1].values))])
            else:
                from ....numeric.jets.taylor import Unsupported  # these import torch
                from ...search.measured import NORMAL, MeasuredProbe

                probe = MeasuredProbe(self.space, self._options.seed, self._options.device)
                try:
                    found = probe.read([node], [key[1]], NORMAL)[0].values
                except Unsupported as error:  # the witness is then that of a validated solve
                    raise NoClosedForm(str(error)) from None
            self._read[key] = found.reshape(node.shape)
        return self._read[key]

    def near(self, left: NDArray[np.float64], right: NDArray[np.float64], least: float = 0.0) -> bool:
        with np.errstate(all="ignore"):
            difference, kind = gap(self.relation, left, right)
            slack = self.tolerance * max(abs(left).max(), abs(right).max(), least)
            return bool(((abs(difference) if kind == "==" else -difference) <= slack).all())

    def fits(self, relation: Relation, case: Case | None = None) -> bool:
        """Whether the relation seems to hold at the point. What is tiny beside the claim's own sides counts as zero."""
        size = max(abs(self.values(side)).max() for side in (self.relation.left, self.relation.right))
        return self.near(self.values(relation.left, case), self.values(relation.right, case), size)

    def judged(self, statement: Statement) -> tuple[Verdict, Evidence]:
        evidence = investigate(Space(statement), self._options, certify=False)
        return decide(evidence)[0], evidence

    def hint(self, kind: HintKind, value: str, relation: Relation) -> Hint | None:
        return checked(Hint(kind, value), [self.judged(replace(self.statement, relation=relation))[0]])


def checked(hint: Hint, verdicts: list[Verdict]) -> Hint | None:
    """The hint, if each of the changed claims behind it holds."""
    return replace(hint, proved=Verdict.SUPPORTED not in verdicts) if verdicts and set(verdicts) <= HOLDING else None


def changed_in(relation: Relation, changes: Mapping[Node, Node]) -> Relation:
    return replace(relation, left=replaced(relation.left, changes), right=replaced(relation.right, changes))
