"""The verdict on one claim, with the checks that a proof must pass before it counts."""

from __future__ import annotations

import json
import tempfile
import traceback
from dataclasses import replace
from pathlib import Path

from egregium.verify.engine.families import investigate_family
from egregium.verify.engine.investigate import investigate
from egregium.verify.engine.proving import prove_for_every_size
from egregium.verify.engine.verdict import decide, decide_family
from egregium.verify.model.evidence import Proof
from egregium.verify.model.options import Options
from egregium.verify.model.suite import Claim
from egregium.verify.proofs.certificate import certificate, replay
from egregium.verify.readers.statements import claim_of
from egregium.verify.run import runner
from egregium.verify.search.space import Space

_FAMILY_SECONDS = 15  # the search over sizes spends fixed shares of the limit, also on a claim that is proved


def verdict(text: str) -> str:
    """On both routes. A proof is followed by the whole search, and by its replay."""
    options = Options()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "claim.toml")
        path.write_text(text, encoding="utf-8")
        claim = runner.prepare(path, options).claims[0]
    try:
        found, proof = (_of_family if claim.family else _of_statement)(claim, options)
    except Exception:  # as for `egregium check`, a crash is a fault of this one claim
        traceback.print_exc()
        return "fault"
    return "fault" if proof and claim.excerpt and not _is_replayed(certificate(claim.excerpt, [proof])) else found


def _of_statement(claim: Claim, options: Options) -> tuple[str, Proof | None]:
    assert claim.statement is not None
    evidence = investigate(Space(claim.statement), options, thorough=True)
    return "fault" if evidence.fault else decide(evidence, str)[0].value, evidence.proof


def _of_family(claim: Claim, options: Options) -> tuple[str, Proof | None]:
    """A claim that fails at a small size never reaches the prover, so it is put to it here, with the default limit."""
    evidence = investigate_family(claim, replace(options, timeout=_FAMILY_SECONDS), thorough=True)
    evidence.proof = evidence.proof or prove_for_every_size(claim, options)[0]
    found = decide_family(evidence)[0].value
    fault = any(own.evidence and own.evidence.fault for own in evidence.instances)
    return "fault" if fault or (found == "refuted" and evidence.proof) else found, evidence.proof


def _is_replayed(written: str) -> bool:
    """Whether the certificate proves the statement that it holds, read afresh."""
    content = json.loads(written)
    try:
        replay(content, claim_of(content["statement"]))
    except Exception:  # as for `egregium recheck`, any error is a rejection
        return False
    return True
