"""Checking claim files and documents, once or on each save."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from ..documents.document import Document, StepClaim
from ..model.errors import InputError, every
from ..model.options import Options
from ..model.record import ClaimRecord
from ..model.suite import Suite
from ..report import evidence, files, prose
from ..run import runner
from ..run.examine import Outcome
from ..run.results import Interrupted, Report
from . import terminal

_PAUSE = 0.1  # seconds between looks at the files


class Session:
    def __init__(self, sources: Sequence[str], out: Path, jobs: int | None, options: Options) -> None:
        self._sources, self._out, self._jobs, self._options = dict.fromkeys(sources), out, jobs, options
        self._last: dict[Path, tuple[Suite, dict[str, Outcome]]] = {}
        self._stamps = {path: _stamp(path) for path in map(Path, sources)}

    def run(self) -> int:
        options = self._options
        suites = every(lambda source: runner.prepare(source, options), self._sources)
        runner.check_ids(suites, options.only)
        self._stamps = {path: _stamp(path) for suite in suites for path in suite.files} | self._stamps
        folders = zip(suites, self._folders(suites), strict=True)
        chosen = [(suite, folder) for suite, folder in folders if runner.select(suite, options.only).claims]
        for suite, folder in chosen:
            planned = runner.report_of(suite, options, {}, {}, complete=True)
            figures = [files.FIGURE.format(figure.id) for figure in runner.select(suite, options.only).figures]
            extras = [*files.attachment_paths(planned).values(), *figures]
            files.check_free(files.destination(planned.content, folder), extras)
        return max(self._check(suite, folder) for suite, folder in chosen)

    def watch(self) -> int:
        """Check again on each save, until Ctrl-C. A mistake in a file leaves the last reports as they are."""
        while True:
            try:
                self.run()
            except InputError as error:
                if not any(self._stamps.values()):
                    raise
                terminal.complain(error)
            terminal.say("Watching for changes. Ctrl-C stops.")
            seen = self._stamps
            # An editor may write a file in several steps, so it must have changed and then stayed the same.
            while (
                (now := {path: _stamp(path) for path in seen}) == self._stamps or now != seen or not any(now.values())
            ):
                seen = now
                time.sleep(_PAUSE)
            self._stamps = now

    def _folders(self, suites: Sequence[Suite]) -> list[Path]:
        if len(suites) == 1:
            return [self._out]
        return [self._out / name for name in files.distinct(suite.name.strip(".") or "suite" for suite in suites)]

    def _unchanged(self, suite: Suite, folder: Path) -> dict[str, Outcome]:
        """The outcomes of the last run that still stand. A claim holds its definitions, ranges and weights' digests."""
        before, known = self._last.get(folder, (suite, {}))
        if isinstance(suite, Document):  # whose steps keep their verdicts when they move to another line
            earlier = {
                own.step: known[own.id] for own in before.claims if isinstance(own, StepClaim) and own.id in known
            }
            return {
                own.id: earlier[own.step] for own in suite.claims if isinstance(own, StepClaim) and own.step in earlier
            }
        claims = {claim.id: claim for claim in before.claims}
        tables = (*before.tables, *suite.tables) if before.tables != suite.tables else ()
        tabled = {name for table in tables for name in table.claims}
        return {c.id: known[c.id] for c in suite.claims if c.id in known and claims[c.id] == c and c.id not in tabled}

    def _check(self, suite: Suite, folder: Path) -> int:
        """Check one suite. Whatever stops the run, the finished verdicts are written."""
        options, known = self._options, self._unchanged(suite, folder)
        self._last[folder], kept, report = (suite, known), len(known), None
        pending = [claim.id for claim in runner.select(suite, options.only).claims if claim.id not in known]

        def save(report: Report) -> None:
            written, reused = report.write(folder), f" {kept} had not changed." if kept else ""
            if report.content.notes is not None:
                terminal.findings(report.content)
            else:
                terminal.statements(report.content)
            terminal.say(f"{prose.summary(report.content)}{reused} Reports are in {written}.")

        terminal.say(suite.title)
        try:
            with terminal.results(pending, None if isinstance(suite, Document) else _explained) as advance:
                report = runner.run(suite, options, self._jobs, advance, known)
            save(report)
        except InputError:  # the folder cannot be written
            raise
        except Interrupted as interrupted:
            save(interrupted.report)
            raise
        except (KeyboardInterrupt, Exception):
            save(report or runner.report_of(suite, options, known, {}, complete=False))
            raise
        return report.exit_code


def _explained(claim: ClaimRecord) -> list[str]:
    notable = claim.witness or claim.caveats or claim.verdict == "undecided" or not claim.met
    return evidence.explanation(claim) if notable else []


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size
