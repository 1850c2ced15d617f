"""A claim's certificate: its statement, and every step from there to the kernel's theorem."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from fractions import Fraction

from ...symbolic.kernel.certificate import Reader, Writer, rational
from ...symbolic.kernel.theorem import Ask, Rejected
from ..model.evidence import Proof
from ..model.record import Json
from ..model.suite import NETWORK, Claim
from ..model.tree import data_in, walk
from ..words.general import GeneralRoute
from .comparison import comparison
from .domain import Domain
from .sizes import holds_at_every_size

FORMAT = 1


def certificate(excerpt: Mapping[str, object], proofs: Sequence[Proof]) -> str:
    """As JSON, with a line for each step. `excerpt` is the claim's source, and each link of a chain has a proof."""
    writer = Writer()

    def link(proof: Proof) -> Json:
        return {
            "domain": writer.answers(proof.domain),
            "general": proof.general,
            "forms": writer.answers(proof.forms),
            "proof": writer.answers(proof.theorems),
            **({"indexed": True} if proof.indexed else {}),
        }

    first, *further = map(link, proofs)
    content = {"generator": "Egregium", "format": FORMAT, "statement": excerpt, **first}
    if weights := written_weights(proofs):
        content["weights"] = weights
    if further:
        content["further"] = further
    content["terms"] = writer.terms
    lines = [f'"{key}": {json.dumps(value)}' for key, value in content.items()]
    steps = ",\n".join(f"  {json.dumps(step)}" for step in writer.steps)
    return "{" + ",\n ".join([*lines, f'"steps": [\n{steps}]']) + "}\n"


def written_weights(proofs: Sequence[Proof]) -> dict[str, list[list[str]]]:
    """The weights on which the proofs rest, as fractions."""
    return {name: [[*map(str, part)] for part in own] for proof in proofs for name, own in proof.weights.items()}


def weights_in_words(weights: Mapping[str, object]) -> list[str]:
    """What a report's domain says of a certificate's weights, so that it stands for no others."""
    digests = {name: hashlib.sha256(json.dumps(own).encode()).hexdigest() for name, own in weights.items()}
    return [f"{name} has the certificate's weights, with SHA-256 {digest}" for name, digest in digests.items()]


def replay(content: Json, claim: Claim) -> None:
    """Raise an error unless the certificate's steps prove the claim."""
    reader = Reader(content["terms"], content["steps"])
    written = content.get("weights", {})
    weights = {name: [[Fraction(rational(text)) for text in part] for part in own] for name, own in written.items()}
    if not weights.keys() <= {own.name for own in data_in(walk(claim.nodes), NETWORK) if not own.drawn}:
        raise Rejected("it has weights for a network that has none")
    for link, part in zip(claim.links, [content, *content.get("further", ())], strict=True):
        statement, family = link.statement, link.family
        forms, proof = reader.prover(part["forms"]), Ask(reader.prover(part["proof"]))
        if statement is None or (family and not (family.general and part.get("indexed"))):
            raise Rejected("the steps are not for every size")
        if part.get("indexed"):
            proved = holds_at_every_size(statement, family.integers if family else {}, Ask(forms), proof)
        else:
            domain = Domain(statement, reader.prover(part["domain"]))
            route = GeneralRoute([domain.nodes[k] for k in part["general"]], (), forms, weights)
            proved = bool(proof(comparison(statement.relation, route, domain.facts)))
        if not proved:
            raise Rejected("the last step is missing")
    reader.finish()
