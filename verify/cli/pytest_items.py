"""A claim file or a document as a pytest collector, with one test for each claim or step."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pytest

from ..model.errors import InputError, printable
from ..model.options import Options
from ..report import evidence
from ..run import runner

_SETTINGS = ("seed", "timeout", "memory", "device", "exact_only", "allow_code")


class ClaimFile(pytest.File):
    def collect(self) -> Iterator[ClaimTest]:
        given = {name: value for name in _SETTINGS if (value := self.config.getoption(f"egregium_{name}")) is not None}
        try:
            self.options = Options(**given, may_spawn=True)
            self.suite = runner.prepare(self.path, self.options)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for position, claim in enumerate(self.suite.claims):
            test = ClaimTest.from_parent(self, name=claim.id)
            test.position = position
            if claim.skipped and claim.skipped[0] == "unchecked":
                test.add_marker(pytest.mark.skip(reason=printable(claim.skipped[1])))
            yield test

    def setup(self) -> None:
        self.workers = runner.workers_for(self.suite, self.options, 1)
        self.addfinalizer(self.workers.close)


class ClaimTest(pytest.Item):
    position: int

    def runtest(self) -> None:
        file = self.parent
        assert isinstance(file, ClaimFile)
        (outcome,) = runner.outcomes(file.workers, file.suite, [self.position], file.options)
        record = outcome.record
        self.user_properties.append(("verdict", record.verdict.value))
        if record.source and record.why and not record.fault:
            pytest.skip(printable(f"{record.why}: {record.reason}"))
        if record.source and not record.met:
            lines = [f"{record.source.file}:{record.source.line}: {record.verdict}", *evidence.explanation(record)]
            pytest.fail("\n".join(map(printable, lines)), pytrace=False)
        if record.fault or not record.met:
            first, *hints = evidence.explanation(record)
            lines = [f"{record.verdict}: {first}", *hints, f"Claim: {record.check}", f"Expected: {record.expect}"]
            pytest.fail("\n".join(map(printable, lines)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"
