"""The results of checking a suite."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engine.verdict import Verdict
from ..model.errors import printable
from ..report import files, prose


@dataclass(frozen=True)
class Result:
    """One claim's outcome. `record` is its entry in report.json."""

    record: Mapping[str, Any]
    reproducer: str | None = None
    """The source of a script that repeats a refutation."""

    @property
    def id(self) -> str:
        return str(self.record["id"])

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.record["verdict"])

    @property
    def reason(self) -> str:
        return str(self.record["reason"])

    @property
    def witness(self) -> Mapping[str, Any] | None:
        return self.record["witness"]

    @property
    def hints(self) -> list[str]:
        """What would make a refuted claim true, as sentences."""
        return [prose.hint_sentence(hint) for hint in self.record["hints"]]

    @property
    def met(self) -> bool:
        """Whether the verdict is the one that the file expects."""
        return bool(self.record["met"])

    def __repr__(self) -> str:
        return f"<{self.id}: {self.verdict}>"

    def __str__(self) -> str:
        return "\n".join(map(printable, [f"{self.id}: {self.verdict}", *prose.explanation(self.record)]))

    def __bool__(self) -> bool:
        """Whether the claim holds, so that `assert check_claim(...)` means what it says."""
        return self.verdict in (Verdict.PROVED, Verdict.SUPPORTED)

    def _repr_html_(self) -> str:
        from ..report.formats import render

        return render("notebook.html", claim=self.record)


class Report(Mapping[str, Result]):
    """Results by claim id, in the file's order. `record` is report.json; `files` has its figures and reproducers."""

    def __init__(self, record: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        self.record, self.files = record, files
        self._results = {
            claim["id"]: Result(claim, files.get(claim["reproducer"], b"").decode() or None)
            for claim in record["claims"]
        }

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def exit_code(self) -> int:
        """0 if every claim met its expectation, 1 if some did not, and 3 if Egregium found a fault of its own."""
        if any(result.record["fault"] for result in self.values()):
            return 3
        return 0 if all(result.met for result in self.values()) else 1

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report in every format, and return its folder: a subfolder, if it would replace a fuller report.

        A file in the way that is not ours is an error.
        """
        chosen = files.destination(self.record, Path(folder))
        files.write(self.record, self.files, chosen)
        return chosen

    def _repr_html_(self) -> str:
        from ..report.formats import render

        return render("notebook.html", report=self.record, files=self.files)

    def __repr__(self) -> str:
        counts = Counter(result.verdict for result in self.values())
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
        subset = self.record.get("subset")
        return f"<Report on a subset ({len(self)} of {subset['total']}): {tally}>" if subset else f"<Report: {tally}>"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `report` has the verdicts that were finished; the other claims are undecided."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report
