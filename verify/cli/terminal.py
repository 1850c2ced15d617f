"""Output for a person: colours, tables and live progress on a terminal, and plain lines anywhere else."""

from __future__ import annotations

import errno
import os
import re
import sys
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from ..model.errors import MOST_MISTAKES, InputError, printable

if TYPE_CHECKING:  # the help must not wait for the mathematics that the record imports
    from ..model.record import ClaimRecord, ReportRecord

Explain = Callable[["ClaimRecord"], list[str]]
_COLOURS = {
    "proved": "green",
    "supported": "cyan",
    "refuted": "red",
    "suspect": "red",
    "undecided": "yellow",
    "unchecked": "dim",
}
_CLOSED = (errno.EPIPE, errno.EIO, errno.EINVAL)  # a pipe, a terminal, and a pipe on Windows


def _has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    if not "₁".encode(encoding, "ignore"):
        text = re.sub("[₀-₉]+(,[₀-₉]+)*", lambda found: f"_({unicodedata.normalize('NFKC', found[0])})", text)
    return printable(text).encode(encoding, "replace").decode(encoding)


@contextmanager
def _writing(stream: TextIO) -> Iterator[None]:
    """Once a pipe's reader or the terminal has gone, the stream's output is dropped and the work goes on."""
    try:
        yield
        stream.flush()
    except OSError as error:
        if error.errno not in _CLOSED:
            raise
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def _print(lines: Iterable[str], stream: TextIO) -> None:
    with _writing(stream):
        stream.writelines(f"{_encodable(line, stream)}\n" for line in lines)


def say(text: str = "") -> None:
    _print([text], sys.stdout)


def warn(*lines: str) -> None:
    _print(lines, sys.stderr)


def complain(error: InputError) -> None:
    lines = [line for mistake in error.mistakes for line in f"error: {mistake.described()}".split("\n")]
    if len(error.mistakes) >= MOST_MISTAKES:
        lines.append(f"The reading stopped at {MOST_MISTAKES} mistakes.")
    warn(*lines)


@contextmanager
def results(ids: Sequence[str], explain: Explain | None) -> Iterator[Callable[[ClaimRecord], None]]:
    """A function to call with each finished claim. They are shown in the order of `ids`: plain lines as soon as they can
    be, and a table at the end. Without `explain`, only the progress is shown."""
    waiting = deque(ids)
    done: dict[str, ClaimRecord] = {}

    def finished(claim: ClaimRecord) -> None:
        advance(f"{claim.id[:40]}: {claim.verdict}")
        done[claim.id] = claim
        while explain and waiting and waiting[0] in done and not _has_colour(sys.stdout):
            verdicts([done[waiting.popleft()]], explain)

    try:
        with _progress(len(ids)) as advance:
            yield finished
    finally:
        if explain and (rest := [done[name] for name in waiting if name in done]):
            verdicts(rest, explain)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[str], None]]:
    if not _has_colour(sys.stdout) or not _has_colour(sys.stderr):
        yield lambda latest: None
        return
    from rich import progress as bars
    from rich.console import Console

    latest = bars.TextColumn("{task.description}", markup=False)
    columns = bars.SpinnerColumn(), bars.BarColumn(20), bars.MofNCompleteColumn(), bars.TimeElapsedColumn(), latest
    # A forked worker must not inherit streams that write through the bar.
    bar = bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )
    task = bar.add_task("", total=total)
    try:
        bar.start()
        yield lambda latest: bar.update(task, advance=1, description=_encodable(latest, sys.stderr))
    finally:
        with _writing(sys.stderr):
            bar.stop()


def findings(report: ReportRecord) -> None:
    """What could not be read of a document, and its suspect steps, each as file:line."""
    from ..report import evidence

    _print(report.notes or (), sys.stdout)
    for claim in (claim for claim in report.claims if claim.source and (claim.fault or not claim.met)):
        assert claim.source
        place, head = (
            f"{claim.source.file}:{claim.source.line}",
            f"{claim.verdict}, {claim.where}".partition(", line ")[0],
        )
        _print([f"{place}: {head}", *(f"    {line}" for line in evidence.explanation(claim))], sys.stdout)


def statements(report: ReportRecord) -> None:
    """The verdict on the statements, if repeats, variants or repairs make them fewer than the claims."""
    from ..report.findings import standing, statements

    if len(every := statements(report)) < len(report.claims):
        say(f"{standing(report, every)} With each repeat, variant and repair counted:")


def verdicts(claims: Sequence[ClaimRecord], explain: Explain) -> None:
    """A row for each claim, with the explanation under those that need one."""
    names = [claim.id + f"  (expected: {claim.expect})" * (not claim.met) for claim in claims]
    rows = [(claim.verdict, name, explain(claim)) for claim, name in zip(claims, names, strict=True)]
    if not _has_colour(sys.stdout):
        for verdict, name, lines in rows:
            _print([f"  {verdict:<10}{name}", *(" " * 14 + line for line in lines)], sys.stdout)
        return
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table("Verdict", Column("Claim", overflow="fold"), box=None)
    for verdict, name, lines in rows:
        body = Text.assemble(
            _encodable(name, sys.stdout), *((f"\n{_encodable(line, sys.stdout)}", "dim") for line in lines)
        )
        table.add_row(Text(verdict, f"bold {_COLOURS[verdict]}"), body)
    with _writing(sys.stdout):
        Console().print(table)
