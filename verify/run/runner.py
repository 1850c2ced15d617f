"""Checking a suite: its claims go to workers, and their outcomes become a report."""

from __future__ import annotations

import functools
import logging
import os
import platform
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from ..documents import document
from ..documents.document import Document, StepClaim, placed
from ..model.errors import InputError, suggestion
from ..model.options import DEFAULT_MEMORY, DEFAULT_TIMEOUT, Options, debugging
from ..model.record import ClaimRecord, FigureRecord, ReportRecord, Run, Subset, TableRecord
from ..model.stages import Stage
from ..model.suite import NETWORK, Claim, Figure, Suite
from ..model.tree import data_in, walk
from ..processes.workers import Lost, Workers, forks
from ..readers import loader
from ..report.files import FIGURE, attachment_paths
from ..report.prose import UNFINISHED
from ..report.record import outline
from .examine import Outcome, examine, statistics
from .results import Interrupted, Report

_LIBRARIES = ("egregium", "sympy", "python-flint", "torch", "torchdiffeq", "hypothesis")
_SUBJECTS = {
    Stage.SETUP: "The check",
    Stage.FORMS: "The exact route",
    Stage.PROOF: "The proof",
    Stage.NUMERIC: "The numeric route",
    Stage.HINTS: "The search for hints",
    Stage.FORMULAS: "Writing out the closed forms",
}
_MOST_WORKERS = 8
_STEPS_PER_WORKER = 2500  # most steps of a document leave nothing in its caches


def check(
    suite: str | os.PathLike[str],
    *,
    only: str | Iterable[str] = (),
    seed: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    memory: float = DEFAULT_MEMORY,
    jobs: int | None = None,
    device: str = "cpu",
    exact_only: bool = False,
    allow_code: bool = False,
) -> Report:
    """Check a claim file, a document, or a built-in suite by its name. A mistake in the file raises InputError. Nothing is written."""
    ids = (only,) if isinstance(only, str) else tuple(only)
    options = Options(seed, timeout, device, exact_only, allow_code, memory, only=ids)
    options = replace(options, may_spawn=(jobs or 1) > 1 and not forks(options))
    loaded = prepare(suite, options)
    check_ids([loaded], ids)
    return run(loaded, options, jobs)


def prepare(source: str | os.PathLike[str], options: Options) -> Suite:
    if document.is_document(source):
        return document.load(Path(source))
    options.check_device()
    return loader.load(source, options)


def check_ids(suites: Sequence[Suite], only: Sequence[str]) -> None:
    claims = [claim for suite in suites for claim in suite.claims]
    for name in only:
        if not any(claim.is_under(name) for claim in claims):
            raise InputError(f"no claim has the id {name}{suggestion(name, (claim.id for claim in claims))}")


def select(suite: Suite, only: Sequence[str]) -> Suite:
    """The claims with these ids, with their repeats and repairs, and no figures. With no ids, the whole suite."""
    if not only:
        return suite
    return replace(suite, claims=tuple(c for c in suite.claims if any(map(c.is_under, only))), figures=())


def cores() -> int:
    """How many workers pay, at most."""
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, _MOST_WORKERS)


def workers_for(suite: Suite, options: Options, jobs: int | None) -> Workers[Suite]:
    """`jobs` workers, or by default one for every few claims, up to the number of cores."""
    share = 4 if forks(options) else 20
    load = sum(share if statistics(claim) and not options.exact_only else 1 for claim in suite.claims)
    count = max(1, min(jobs or (1 if debugging() else min(cores(), load // share)), len(suite.claims)))
    autograd = any(figure.experiments for figure in suite.figures) or any(map(_uses_autograd, suite.claims))
    if isinstance(suite, Document):
        return Workers(suite, options, count, len(suite.claims), [], autograd, _STEPS_PER_WORKER)
    return Workers(
        suite, options, count, len(suite.claims), [] if options.exact_only else ["..engine.measure"], autograd
    )


def _uses_autograd(claim: Claim) -> bool:
    """Training takes backward passes, and a user's module may."""
    nodes = walk(claim.nodes)
    return bool(statistics(claim)) or any(network.module is not None for network in data_in(nodes, NETWORK))


def run(
    whole: Suite,
    options: Options,
    jobs: int | None = None,
    progress: Callable[[ClaimRecord], None] = lambda record: None,
    known: dict[str, Outcome] | None = None,
) -> Report:
    """Check the claims that are not in `known`, and add them to it. Ctrl-C raises Interrupted, with what was finished."""
    suite, known = select(whole, options.only), {} if known is None else known
    pictures: dict[Figure, bytes | None] = {}
    try:
        with workers_for(suite, options, jobs) as workers:
            pending = [k for k, claim in enumerate(suite.claims) if claim.id not in known]
            for outcome in outcomes(workers, suite, pending, options):
                known[outcome.record.id] = outcome
                progress(outcome.record)
            drawings = {
                figure: workers.submit(_draw, figure, {name: known[name].record for name in figure.claims})
                for figure in (() if options.exact_only else suite.figures)
            }
            for figure, future in drawings.items():
                try:
                    pictures[figure] = workers.result(future)
                except Lost as lost:
                    logging.getLogger(__name__).warning("The figure %s is left out: drawing it %s", figure.id, lost)
        return report_of(whole, options, known, pictures, complete=True)
    except KeyboardInterrupt:
        raise Interrupted(report_of(whole, options, known, pictures, complete=False)) from None


def outcomes(workers: Workers[Suite], suite: Suite, positions: Iterable[int], options: Options) -> Iterator[Outcome]:
    """The outcomes as they finish. A claim whose worker is lost is tried again without the stage in which that happened."""
    waiting: deque[tuple[int, dict[Stage, str]]] = deque((position, {}) for position in positions)
    running: dict[Future[Outcome], tuple[int, dict[Stage, str]]] = {}
    while waiting or running:
        while waiting and len(running) < (4 * workers.count if workers.in_processes else 1):
            position, losses = waiting.popleft()
            own = replace(options, without=frozenset(losses))
            running[workers.submit(examine, position, own, slot=position)] = position, losses
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            position, losses = running.pop(future)
            try:
                outcome = workers.result(future)
            except Lost as lost:
                stage = workers.stage(position)
                again = stage is not Stage.SETUP and stage not in losses
                losses = {**losses, stage: f"{_SUBJECTS[stage]} {lost}"}
                if again:
                    waiting.appendleft((position, losses))
                    continue
                outcome = Outcome(outline(suite.claims[position], "undecided", ""))
            if losses and not outcome.record.fault:
                kept = [] if outcome.record.verdict == "undecided" else [outcome.record.reason]
                outcome = replace(outcome, record=replace(outcome.record, reason=" ".join([*kept, *losses.values()])))
            yield _placed(outcome, suite.claims[position])


def _placed(outcome: Outcome, claim: Claim) -> Outcome:
    return replace(outcome, record=placed(outcome.record, claim)) if isinstance(claim, StepClaim) else outcome


def _draw(suite: Suite, figure: Figure, claims: Mapping[str, ClaimRecord]) -> bytes | None:
    from .measurements import picture

    return picture(figure, claims)


def report_of(
    whole: Suite,
    options: Options,
    known: Mapping[str, Outcome],
    pictures: Mapping[Figure, bytes | None],
    complete: bool,
) -> Report:
    """The report on the selected claims. One that has no outcome yet is undecided."""
    suite = select(whole, options.only)
    found = {
        claim.id: _placed(
            known.get(claim.id) or Outcome(outline(claim, *(claim.skipped or ("undecided", UNFINISHED)))), claim
        )
        for claim in suite.claims
    }
    files = {FIGURE.format(figure.id): data for figure, data in pictures.items() if data}
    paths, claims = attachment_paths(found), []
    presentations = {claim.id: claim.presentation for claim in suite.claims}
    for name, outcome in found.items():
        files |= {paths[name, kind]: text.encode() for kind, text in outcome.attached.items()}
        own = replace(outcome.record, presentation=presentations[name])
        claims.append(own.with_paths({kind: paths[name, kind] for kind in outcome.attached}))
    tables = [
        TableRecord(table.title, table.says, table.headings, {name: str(x) for name, x in table.point.items()}, rows)
        for k, table in enumerate(suite.tables)
        if (rows := [found[name].rows[k] for name in table.claims if name in found and k in found[name].rows])
    ]
    content = ReportRecord(
        complete=complete,
        subset=None if suite == whole else Subset(options.only, len(whole.claims)),
        title=suite.title,
        says=suite.says,
        conventions=suite.conventions,
        claims=claims,
        tables=tables,
        figures=[FigureRecord(FIGURE.format(own.id), own.title, own.says) for own, data in pictures.items() if data],
        run=Run(suite.digests, options.seed, options.exact_only, {"python": platform.python_version(), **_versions()}),
        notes=suite.notes if isinstance(suite, Document) else None,
    )
    return Report(content, files)


@functools.cache
def _versions() -> dict[str, str]:
    """The versions of the libraries that are installed: the exact route runs without torch."""
    return {name: found.version for name in _LIBRARIES for found in [*metadata.distributions(name=name)][:1]}
