"""Output for a person: colours, tables and live progress on a terminal, and plain lines anywhere else."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from ..errors import MOST_MISTAKES, InputError, printable

Record = Mapping[str, Any]
Explain = Callable[[Record], list[str]]
_COLOURS = {"proved": "green", "supported": "cyan", "refuted": "red", "undecided": "yellow", "unchecked": "dim"}


def _is_fancy(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _fitted(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return printable(text).encode(encoding, "replace").decode(encoding)


def say(text: str = "") -> None:
    print(_fitted(text, sys.stdout), flush=True)


def complain(error: InputError) -> None:
    lines = [line for mistake in error.mistakes for line in f"error: {mistake.described()}".split("\n")]
    if len(error.mistakes) >= MOST_MISTAKES:
        lines.append(f"The reading stopped at {MOST_MISTAKES} mistakes.")
    print("\n".join(_fitted(line, sys.stderr) for line in lines), file=sys.stderr, flush=True)


@contextmanager
def results(ids: Sequence[str], explain: Explain) -> Iterator[Callable[[Record], None]]:
    """A function to call with each finished claim. They are shown in the order of `ids`: plain lines as soon as they can
    be, and a table at the end."""
    waiting, done = deque(ids), {}  # type: deque[str], dict[str, Record]

    def finished(claim: Record) -> None:
        advance(f"{claim['id'][:40]}: {claim['verdict']}")
        done[claim["id"]] = claim
        while waiting and waiting[0] in done and not _is_fancy(sys.stdout):
            verdicts([done[waiting.popleft()]], explain)

    try:
        with _progress(len(ids)) as advance:
            yield finished
    finally:
        if rest := [done[name] for name in waiting if name in done]:
            verdicts(rest, explain)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[str], None]]:
    if not _is_fancy(sys.stdout) or not _is_fancy(sys.stderr):
        yield lambda latest: None
        return
    from rich import progress as bars
    from rich.console import Console

    latest = bars.TextColumn("{task.description}", markup=False)
    columns = bars.SpinnerColumn(), bars.BarColumn(20), bars.MofNCompleteColumn(), bars.TimeElapsedColumn(), latest
    # A forked worker must not inherit streams that write through the bar.
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda latest: bar.update(task, advance=1, description=_fitted(latest, sys.stderr))


def verdicts(claims: Sequence[Record], explain: Explain) -> None:
    """A row for each claim, with the explanation under those that need one."""
    rows = [
        (
            claim["verdict"],
            claim["id"] + f"  (expected: {claim['expect']})" * (not claim["met"]),
            [_fitted(line, sys.stdout) for line in explain(claim)],
        )
        for claim in claims
    ]
    if not _is_fancy(sys.stdout):
        for verdict, name, lines in rows:
            print(
                f"  {verdict:<10}{_fitted(name, sys.stdout)}",
                *(" " * 14 + line for line in lines),
                sep="\n",
                flush=True,
            )
        return
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table("Verdict", Column("Claim", overflow="fold"), box=None)
    for verdict, name, lines in rows:
        body = Text.assemble(_fitted(name, sys.stdout), *((f"\n{line}", "dim") for line in lines))
        table.add_row(Text(verdict, f"bold {_COLOURS[verdict]}"), body)
    Console().print(table)
