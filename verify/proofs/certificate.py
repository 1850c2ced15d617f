"""A claim's certificate: its statement, and every step from there to the kernel's theorem."""

from __future__ import annotations

import json
from collections.abc import Mapping

from ...symbolic.kernel.certificate import Reader, Writer
from ...symbolic.kernel.theorem import Ask, Rejected
from ..model.evidence import Proof
from ..model.record import Json
from ..model.suite import Statement
from ..words.general import GeneralRoute
from .comparison import comparison
from .domain import Domain

FORMAT = 1


def certificate(excerpt: Mapping[str, object], domain: Domain, proof: Proof) -> str:
    """As JSON, with a line for each step. `excerpt` is the source of the domain's statement."""
    writer = Writer()
    content = {
        "generator": "Egregium",
        "format": FORMAT,
        "statement": excerpt,
        "domain": writer.answers(domain.answers),
        "general": [*map(domain.nodes.index, proof.general)],
        "forms": writer.answers(proof.forms),
        "proof": writer.answers([proof.theorem]),
        "terms": writer.terms,
    }
    lines = [f'"{key}": {json.dumps(value)}' for key, value in content.items()]
    steps = ",\n".join(f"  {json.dumps(step)}" for step in writer.steps)
    return "{" + ",\n ".join([*lines, f'"steps": [\n{steps}]']) + "}\n"


def replay(content: Json, statement: Statement) -> Domain:
    """The statement's domain, if the certificate's steps prove the statement on it. Otherwise it raises an error."""
    reader = Reader(content["terms"], content["steps"])
    domain = Domain(statement, reader.prover(content["domain"]))
    route = GeneralRoute([domain.nodes[k] for k in content["general"]], (), reader.prover(content["forms"]))
    if not Ask(reader.prover(content["proof"]))(comparison(statement.relation, route, domain.facts)):
        raise Rejected("the last step is missing")
    reader.finish()
    return domain
