"""Checking a suite: its claims go to workers, and their outcomes become a report."""

from __future__ import annotations

import functools
import logging
import os
import platform
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, replace
from importlib import metadata

from ..model.errors import InputError, suggestion
from ..model.options import DEFAULT_MEMORY, DEFAULT_TIMEOUT, Options, debugging
from ..model.stages import Stage
from ..model.suite import Claim, Figure, Suite
from ..model.tree import walk
from ..readers import loader
from ..report.files import script_names
from ..report.prose import UNFINISHED
from ..report.record import Record, outline
from .examine import Outcome, examine, statistics
from .results import Interrupted, Report
from .workers import Lost, Workers, forks

FORMAT = 1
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
    """Check a claim file, or a built-in suite by its name. A mistake in the file raises InputError. Nothing is written."""
    ids = (only,) if isinstance(only, str) else tuple(only)
    options = Options(seed, timeout, device, exact_only, allow_code, memory, only=ids)
    options = replace(options, may_spawn=(jobs or 1) > 1 and not forks(options))
    loaded = prepare(suite, options)
    check_ids([loaded], ids)
    return run(loaded, options, jobs)


def prepare(source: str | os.PathLike[str], options: Options) -> Suite:
    options.check_device()
    return loader.load(source, options)


def check_ids(suites: Sequence[Suite], only: Sequence[str]) -> None:
    claims = [claim for suite in suites for claim in suite.claims]
    for name in only:
        if not any(claim.is_under(name) for claim in claims):
            raise InputError(f"no claim has the id {name}{suggestion(name, (claim.id for claim in claims))}")


def select(suite: Suite, only: Sequence[str]) -> Suite:
    """The claims with these ids, with their repeats and repairs, and no figures. With no ids, the whole suite."""
    return (
        replace(suite, claims=tuple(c for c in suite.claims if any(map(c.is_under, only))), figures=())
        if only
        else suite
    )


def subset(suite: Suite, only: Sequence[str]) -> Record | None:
    """The report's note of a selection that leaves something out."""
    return None if select(suite, only) == suite else {"only": list(only), "total": len(suite.claims)}


def workers_for(suite: Suite, options: Options, jobs: int | None) -> Workers:
    """By default as many as repay their start."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = 4 if forks(options) else 20
    load = sum(share if statistics(claim) and not options.exact_only else 1 for claim in suite.claims)
    count = max(1, min(jobs or (1 if debugging() else min(cores, _MOST_WORKERS, load // share)), len(suite.claims)))
    autograd = any(figure.experiments for figure in suite.figures) or any(map(_uses_autograd, suite.claims))
    return Workers(
        suite, options, count, len(suite.claims), [] if options.exact_only else ["..engine.measure"], autograd
    )


def _uses_autograd(claim: Claim) -> bool:
    """Training takes backward passes, and a user's module may."""
    nodes = walk(claim.statement.nodes if claim.statement else ())
    return any(node.op == "statistic" or (node.op == "network" and node.data.module is not None) for node in nodes)


def run(
    whole: Suite,
    options: Options,
    jobs: int | None = None,
    progress: Callable[[Record], None] = lambda record: None,
    known: dict[str, Outcome] | None = None,
) -> Report:
    """`known` has outcomes that still stand, and gains the others. Ctrl-C raises Interrupted, with what was finished."""
    suite, known = select(whole, options.only), {} if known is None else known
    pictures: dict[Figure, bytes | None] = {}
    try:
        with workers_for(suite, options, jobs) as workers:
            pending = [k for k, claim in enumerate(suite.claims) if claim.id not in known]
            for outcome in outcomes(workers, suite, pending, options):
                known[outcome.record["id"]] = outcome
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


def outcomes(workers: Workers, suite: Suite, positions: Iterable[int], options: Options) -> Iterator[Outcome]:
    """As they finish. A claim whose worker is lost is tried again without the stage in which that happened."""
    waiting: deque[tuple[int, dict[Stage, str]]] = deque((position, {}) for position in positions)
    running: dict[Future[Outcome], tuple[int, dict[Stage, str]]] = {}
    while waiting or running:
        while waiting and len(running) < (4 * workers.count if workers.apart else 1):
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
            if losses and not outcome.record["fault"]:
                kept = [] if outcome.record["verdict"] == "undecided" else [outcome.record["reason"]]
                outcome.record["reason"] = " ".join([*kept, *losses.values()])
            yield outcome


def _draw(suite: Suite, figure: Figure, claims: Mapping[str, Record]) -> bytes | None:
    from ..report.measurements import picture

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
        claim.id: known.get(claim.id) or Outcome(outline(claim, *(claim.skipped or ("undecided", UNFINISHED))))
        for claim in suite.claims
    }
    paths = script_names(claim.id for claim in suite.claims)
    scripts = {paths[name]: outcome.script.encode() for name, outcome in found.items() if outcome.script}
    figures = {f"figures/{figure.id}.png": (figure, data) for figure, data in pictures.items() if data}
    tables = [
        {
            "title": table.title,
            "says": table.says,
            "headings": list(table.headings),
            "point": {name: str(value) for name, value in table.point.items()},
            "rows": [
                {"id": name, **found[name].rows[k]} for name in table.claims if name in found and k in found[name].rows
            ],
        }
        for k, table in enumerate(suite.tables)
    ]
    return Report({
        "format": FORMAT,
        "generator": "Egregium",
        "complete": complete,
        "subset": subset(whole, options.only),
        "title": suite.title,
        "says": suite.says,
        "conventions": asdict(suite.conventions),
        "claims": [{**own.record, "reproducer": paths[name] if own.script else None} for name, own in found.items()],
        "tables": [table for table in tables if table["rows"]],
        "figures": [{"file": file, "title": figure.title, "says": figure.says} for file, (figure, _) in figures.items()],
        "run": {
            "sha256": dict(suite.digests),
            "seed": options.seed,
            "exact_only": options.exact_only,
            "versions": {"python": platform.python_version(), **_versions()},
        },
    }, {**{file: data for file, (_, data) in figures.items()}, **scripts})  # fmt: skip


@functools.cache
def _versions() -> dict[str, str]:
    """Of the libraries that are installed: the exact route runs without torch."""
    return {name: found.version for name in _LIBRARIES for found in [*metadata.distributions(name=name)][:1]}
