"""Checking a report's certificates again, from its folder alone. No tactic and no search runs."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ...symbolic.kernel.theorem import Rejected
from ..model.deadline import OutOfTime, within
from ..model.errors import InputError
from ..model.options import DEFAULT_MEMORY, DEFAULT_TIMEOUT, Options, out_of_memory
from ..model.record import Json, to_json
from ..processes.workers import Lost, Workers, timed
from ..proofs.certificate import FORMAT, replay, weights_in_words
from ..proofs.domain import domain_in_words
from ..readers import statements
from ..report.notation import display, parsed
from .runner import cores

_LARGEST_FILE = 200_000_000
_CERTIFICATES_PER_WORKER = 40


@dataclass(frozen=True)
class _Folder:
    path: Path
    conventions: Json
    claims: Sequence[Json]


def recheck(
    folder: str | os.PathLike[str], *, timeout: float = DEFAULT_TIMEOUT, memory: float = DEFAULT_MEMORY
) -> Mapping[str, str | None]:
    """For each proved claim of a report, None if its certificate proves it, or else why not."""
    return dict(rechecked(Path(folder), Options(timeout=timeout, exact_only=True, memory=memory)))


def rechecked(path: Path, options: Options) -> Iterator[tuple[str, str | None]]:
    """The same, one claim at a time. A folder without a report raises InputError."""
    folder = _read(path)
    count = max(1, min(cores(), len(folder.claims) // _CERTIFICATES_PER_WORKER))
    with Workers(folder, options, count, max(1, len(folder.claims))) as workers:
        futures = [workers.submit(_objection, k, options, slot=k) for k in range(len(folder.claims))]
        for claim, future in zip(folder.claims, futures, strict=True):
            try:
                yield claim["id"], workers.result(future)
            except Lost as lost:
                yield claim["id"], f"checking it {lost}".removesuffix(".")


def _read(path: Path) -> _Folder:
    try:
        report = _load(path, "report.json")
    except Rejected as error:
        raise InputError(f"{path} is not a report's folder: {error}") from None
    match report:
        case {"generator": "Egregium", "conventions": conventions, "claims": list(claims)}:
            ids = [claim.get("id") if isinstance(claim, dict) else None for claim in claims]
            if all(isinstance(name, str) for name in ids) and len(set(ids)) == len(ids):
                proved = [claim for claim in claims if claim.get("verdict") == "proved" or claim.get("certificate")]
                return _Folder(path, conventions, proved)
    raise InputError(f"{path / 'report.json'} is not a report of Egregium's, with an id for each claim")


def _load(folder: Path, name: str) -> Json:
    try:
        path = (folder / name).resolve()
        if not path.is_relative_to(folder.resolve()) or not path.is_file():
            raise Rejected(f"{name} is not a file in the folder")
        if path.stat().st_size > _LARGEST_FILE:
            raise Rejected(f"{name} is larger than {_LARGEST_FILE:,} bytes")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise Rejected(f"{name} cannot be read: {error.strerror}") from None
    except (ValueError, RuntimeError):
        raise Rejected(f"{name} is not JSON") from None


def _objection(folder: _Folder, position: int, options: Options) -> str | None:
    try:
        timed(lambda: within(options.timeout, lambda: _check(folder, folder.claims[position])), options)
    except Rejected as error:
        return str(error)
    except InputError as error:
        return f"its statement cannot be read: {error}"
    except OutOfTime:
        return f"checking it took more than {options.timeout:g} s (see --timeout)"
    except Exception as error:  # the rules take their arguments' types on trust
        if out_of_memory(error):
            raise
        return f"the certificate does not fit its statement ({type(error).__name__})"
    return None


def _check(folder: _Folder, record: Json) -> None:
    if not isinstance(name := record.get("certificate"), str):
        raise Rejected("it has no certificate: check the claim file again")
    content = _load(folder.path, name)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise Rejected(f"{name} is not a certificate of format {FORMAT}")
    claim = statements.claim_of(content["statement"])
    assert claim.statement
    shown = {**record, "conventions": folder.conventions}
    stated = {
        "check": claim.check,
        "definitions": claim.definitions,
        "conventions": asdict(claim.statement.conventions),
        "parsed": to_json(parsed(claim)),
        "domain": [*domain_in_words(claim), *weights_in_words(content.get("weights", {}))],
    }
    if "display" in record:
        stated["display"] = to_json(display(claim))
    replay(content, claim)
    for key, value in stated.items():
        if shown.get(key) != value:
            raise Rejected(f"the certificate is about another statement: it differs from the record in its {key}")
