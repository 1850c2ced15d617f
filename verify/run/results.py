"""The results of checking a suite."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..engine.verdict import Verdict
from ..model.errors import printable
from ..model.record import ClaimRecord, Json, ReportRecord, to_json
from ..report import evidence, files, prose
from ..report.parts import plain


@dataclass(frozen=True)
class Result:
    """One claim's outcome."""

    content: ClaimRecord
    reproducer: str | None = None
    """The source of a script that repeats a refutation."""
    certificate: str | None = None
    """The JSON of a proof."""

    @cached_property
    def record(self) -> Mapping[str, Json]:
        """Its entry in report.json."""
        return to_json(self.content)

    @property
    def id(self) -> str:
        return self.content.id

    @property
    def verdict(self) -> Verdict:
        return self.content.verdict

    @property
    def reason(self) -> str:
        return self.content.reason

    @property
    def witness(self) -> Mapping[str, Json] | None:
        return self.record["witness"]

    @property
    def hints(self) -> list[str]:
        """What would make a refuted claim true, as sentences."""
        return [plain(evidence.advice(hint)) for hint in self.content.hints]

    @property
    def met(self) -> bool:
        """Whether the verdict is the one that the file expects."""
        return self.content.met

    def __repr__(self) -> str:
        return f"<{self.id}: {self.verdict}>"

    def __str__(self) -> str:
        return "\n".join(map(printable, [f"{self.id}: {self.verdict}", *evidence.explanation(self.content)]))

    def __bool__(self) -> bool:
        """Whether the claim holds, so that `assert check_claim(...)` means what it says."""
        return self.verdict in prose.HOLDING

    def _repr_html_(self) -> str:
        from ..report.formats import render

        return render("notebook.html", claim=self.content)


class Report(Mapping[str, Result]):
    """Results by claim id, in the file's order. `files` has the figures and the claims' own files, by their paths."""

    def __init__(self, content: ReportRecord, files: Mapping[str, bytes]) -> None:
        self.content, self.files = content, files
        self._results = {
            claim.id: Result(claim, *(path and files[path].decode() for path in (claim.reproducer, claim.certificate)))
            for claim in content.claims
        }

    @cached_property
    def record(self) -> Mapping[str, Json]:
        """The content of report.json."""
        return to_json(self.content)

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def exit_code(self) -> int:
        """0 if every claim met its expectation, 1 if some did not, and 3 if Egregium found a fault of its own."""
        if any(claim.fault for claim in self.content.claims):
            return 3
        return 0 if all(result.met for result in self.values()) else 1

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report in every format, and return its folder: a subfolder, if it would replace a fuller report.

        A file in the way that is not ours is an error.
        """
        chosen = files.destination(self.content, Path(folder))
        files.write(self.content, self.files, chosen)
        return chosen

    def _repr_html_(self) -> str:
        from ..report.formats import render

        return render("notebook.html", report=self.content, files=self.files)

    def __repr__(self) -> str:
        tally = ", ".join(f"{count} {verdict}" for verdict, count in prose.counts(self.content).items())
        subset = self.content.subset
        return f"<Report on a subset ({len(self)} of {subset.total}): {tally}>" if subset else f"<Report: {tally}>"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `report` has the verdicts that were finished; the other claims are undecided."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report
