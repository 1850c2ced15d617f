"""The prover on its own: no counterexample is looked for first, so it alone stands between a false claim and a proof."""

import contextlib
import json
from pathlib import Path
from unittest import mock

from claims import HEADER
from egregium.symbolic.core.terms import NoClosedForm
from egregium.verify.engine.proving import attempt_proof, prove_for_every_size
from egregium.verify.engine.state import Investigation
from egregium.verify.engine.unsolved import Unsolved
from egregium.verify.model.evidence import Evidence
from egregium.verify.model.operations import Method
from egregium.verify.model.options import Options
from egregium.verify.proofs.certificate import replay
from egregium.verify.readers import document, loader, sanity
from egregium.verify.readers.statements import claim_of
from egregium.verify.search.space import Space
from egregium.verify.words.exact import ExactRoute

OPTIONS = Options(exact_only=True, allow_code=True)


def quick_loading():
    """Without the check of each metric's laws, which is slow and which other tests do."""
    return mock.patch.object(sanity.Sanity, "structures", lambda *_: None)


def suite_of(rows, header=HEADER):
    """Each row is a check, or a check followed by its assumptions."""
    rows = [(row,) if isinstance(row, str) else row for row in rows]
    claims = [{"id": f"c{k}", "check": check, "assume": assume} for k, (check, *assume) in enumerate(rows)]
    with quick_loading():
        return loader.suite_of({**document.read(header), "claim": claims}, OPTIONS, Path("claims.toml"), {})


def proof_of(claim, long=True):
    """The proof that is found, or None. NoClosedForm is raised if the claim never reaches the prover."""
    if claim.family:
        return prove_for_every_size(claim, OPTIONS)[0]
    space = Space(claim.statement)
    state, route = Investigation(space, OPTIONS, Evidence(claim.statement.ranges)), ExactRoute(space.facts)
    try:
        state.evidence.forms = {name: route.closed(node) for name, node in space.sides.items()}
    except NoClosedForm:
        if not space.uses(Method.FLOW, Method.NETWORK):
            raise
        return Unsolved(state).proof()
    return attempt_proof(state, route, long)[0]


def replayed(written):
    """The content of a certificate, once the kernel has accepted it for the statement that it holds."""
    content = json.loads(written)
    replay(content, claim_of(content["statement"]))
    return content


def assert_none_is_proved(claims, reaching, long=True):
    """At least `reaching` of these false claims have closed forms, and the prover proves none."""
    found = []
    for claim in claims:
        with contextlib.suppress(NoClosedForm):
            found.append((claim.check, proof_of(claim, long)))
    assert [check for check, proof in found if proof] == []
    assert len(found) >= reaching
