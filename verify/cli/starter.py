"""A new claim file: the starter, or the draft of a document."""

from __future__ import annotations

import shlex
from pathlib import Path

from ..model.errors import InputError
from ..model.options import Options
from . import terminal


def write(path: Path) -> int:
    return _write(path, Path(__file__).with_name("starter.toml").read_text(encoding="utf-8"))


def draft(source: Path, path: Path, options: Options) -> int:
    from ..documents.document import is_document
    from ..documents.draft import claim_file
    from ..run import runner

    if not is_document(source):
        raise InputError(f"{source} is not a document: name a .tex or .md file")
    suite = runner.prepare(source, options)
    with terminal.results([claim.id for claim in suite.claims], None) as advance:
        report = runner.run(suite, options, None, advance)
    terminal.warn(*report.content.notes or ())
    if not report.content.claims:
        raise InputError(f"{source} has no displayed relation")
    return _write(path, claim_file(report.content))


def _write(path: Path, text: str) -> int:
    try:
        if path.is_dir():
            path /= "claims.toml"
        elif not path.suffix and not path.exists():
            path = path.with_suffix(".toml")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists already, and was left as it is: choose another name") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    terminal.say(f"Wrote {path}. Next: egregium check {shlex.quote(str(path))}")
    return 0
