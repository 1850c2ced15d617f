"""One claim or one expression, typed on the command line."""

from __future__ import annotations

import functools
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...symbolic.core import balls
from ...symbolic.core.terms import NoClosedForm
from ...symbolic.kernel.rings.ring import TooLarge, Undefined
from ..model.errors import InputError
from ..model.findings import Status
from ..model.options import Options
from ..model.record import ClosedForm
from ..model.suite import NETWORK, Statement
from ..model.tree import Node, data_in
from ..processes.workers import Lost, guarded
from ..readers import document
from ..readers.inline import ID, Context, suite_for
from ..readers.text.parser import parse
from ..report import evidence
from ..report.formulas import Formulas
from ..report.parts import plain
from ..run import runner
from ..search.certified import Side
from ..search.space import Case, Space
from ..search.sweep import sweep
from ..words.exact import ExactRoute
from ..words.objects.perceptrons import given_weights
from . import terminal

_ROOM = 50  # times the limits on a report's formulas
_SHOWN = "shown_expression"


def is_claim(argument: str) -> bool:
    return (
        bool(re.search(r"[=<>≤≥⩽⩾]|\$.*\$", argument))
        and not os.path.exists(argument)
        and not argument.endswith((".toml", ".tex", ".md"))
    )


def context(symbols: list[str] | None, let: list[str] | None, assume: list[str] | None, file: str | None) -> Context:
    def pairs(items: list[str] | None, option: str, example: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for item in items or ():
            name, equals, value = (part.strip() for part in item.partition("="))
            if not equals or found.setdefault(name, value) != value:
                raise InputError(f'{option} takes each name once, as in {option} "{example}"')
        return found

    listed = pairs(symbols, "--symbol", "r=positive").items()
    given = [(name.strip(), text) for names, text in listed for name in names.split(",")]
    if len(dict(given)) < len(given):
        raise InputError('--symbol takes each name once, as in --symbol "x,y=R^n"')
    ranges = {name: document.read(f"x = {text}")["x"] if text.startswith("{") else text for name, text in given}
    return Context(
        ranges, pairs(let, "--let", "g=sphere([theta, phi])"), assume or (), file and os.path.expanduser(file)
    )


def check(text: str, names: Context, options: Options, out: Path | None) -> int:
    report = runner.run(suite_for(text, names, options), options, 1)
    claim = replace(report[ID].content, id=text, met=True)
    stated = [f"{label}: {plain(sentence)}" for label, sentence in evidence.scope(claim)]
    terminal.verdicts([claim], lambda own: [*evidence.explanation(own), *stated])
    if out:
        report.write(out)
        terminal.say(f"Reports are in {out}.")
    return report.exit_code


class _NoValue(Exception):
    """The expression cannot be shown, for the reason in the message."""


def show(text: str, names: Context, options: Options, latex: bool) -> int:
    if parse(text).signs:
        raise InputError("show takes an expression; for a claim, use egregium check")
    suite = suite_for(f"{_SHOWN} == {_SHOWN}", replace(names, let={**names.let, _SHOWN: text}), options)
    claim = suite.claims[0]
    if claim.family:
        example = " ".join(f"--let {name}={3 + k}" for k, name in enumerate(claim.family.integers))
        raise InputError(f"show needs a number for each integer: add {example}, or other values")
    try:
        if claim.statement is None:
            raise _NoValue(claim.skipped and claim.skipped[1])
        lines = guarded(functools.partial(_lines, latex=latex), claim.statement, options)
    except (_NoValue, Lost) as error:
        terminal.complain(InputError(f"The evaluation {error}" if isinstance(error, Lost) else str(error)))
        return 1
    for line in lines:
        terminal.say(line)
    return 0


def _lines(statement: Statement, latex: bool) -> list[str]:
    space, node = Space(statement), statement.relation.left
    constant = not (space.ranges or space.networks)
    try:
        weights = {} if constant else given_weights(data_in(space.nodes, NETWORK))
        closed = ExactRoute(space.facts, weights=weights).closed(node)
        side = Side(
            ExactRoute(space.facts, space.stand_ins, weights=weights).closed(node) if space.functions else closed
        )
    except (NoClosedForm, TooLarge, Undefined) as error:
        if not constant:
            missing = error if isinstance(error, NoClosedForm) else "the expression within the limits"
            raise _NoValue(
                f"No closed form was found for {missing}. For numbers, give every symbol a value with at(...)."
            ) from None
        return _measured(space, node)
    statuses = {side.presence(case)[0] for case in [*sweep(space, 0, 40), *sweep(space, 0, 40, edges=True)]}
    if Status.HOLDS not in statuses:
        if constant and Status.UNCOVERED in statuses:
            return _measured(space, node)
        raise _NoValue("No point was found at which the expression has a value.")
    formulas = Formulas(space, _ROOM)
    form = formulas.array(closed.value)
    exact = {entry.index: entry.text for entry in form.entries} if form else {}
    texts = [exact.get(index, "0") for index in np.ndindex(*node.shape)]
    if constant and not (latex and form):
        digits = [balls.digits(value, 12) for value in side.values({})]
        both = [a if re.fullmatch("[-0-9/]+", a) else f"{a} ≈ {b}" for a, b in zip(texts, digits, strict=True)]
        return _labelled(node, both if form else digits)
    if form is None:
        raise _NoValue("The closed form is too large to print.")
    conditions = formulas.conditions(closed.conditions, every=True)
    note = [f"{'% ' * latex}where {'; '.join(conditions)}"] * bool(conditions)
    return (_laid_out(form) if latex else _labelled(node, texts)) + note


def _laid_out(form: ClosedForm) -> list[str]:
    """In LaTeX: a small matrix or vector as one, and any other array by its distinct entries that are not zero."""
    shape, entries = form.shape, {entry.index: entry.latex for entry in form.entries}
    if not (shape and entries):
        return [entries.get((), "0")]
    if evidence.is_small(form):
        columns = range(shape[1] if shape[1:] else 1)
        rows = [[entries.get((i, j)[: len(shape)], "0") for j in columns] for i in range(shape[0])]
        return [r"\begin{pmatrix}" + r" \\ ".join(" & ".join(row) for row in rows) + r"\end{pmatrix}"]
    shared: dict[str, list[str]] = {}
    for index, formula in entries.items():
        shared.setdefault(formula, []).append(str([*index]))
    aligned = [rf"  {{}}{' = '.join(indices)} &= {formula} \\" for formula, indices in shared.items()]
    return [r"\begin{aligned}", *aligned, r"\end{aligned}"]


def _measured(space: Space, node: Node) -> list[str]:
    from ...numeric.jets.taylor import Unsupported
    from ..search.measured import TIGHT, MeasuredProbe

    try:
        reading = MeasuredProbe(space, 0, "cpu").read([node], [Case({})], TIGHT)[0]
    except Unsupported as error:
        raise _NoValue(f"The numeric route cannot evaluate this: {error}.") from None
    if not reading.exists[0]:
        raise _NoValue("The expression has no value: it blows up, or leaves the domain of a function.")
    doubt = float(reading.errors.max())
    values = [f"{value:.12g}" if abs(value) > 10 * doubt else "0" for value in reading.values[0]]
    return [*_labelled(node, values), f"by the numeric route, with an estimated error of {doubt:.0e}"]


def _labelled(node: Node, values: list[str]) -> list[str]:
    """The entries that are not zero, by their coordinates where those are known."""
    if not node.shape:
        return values
    names = node.axes if set(node.shape) == {len(node.axes)} else range(max(node.shape))
    labels = (", ".join(str(names[k]) for k in index) for index in np.ndindex(*node.shape))
    return [f"[{label}] = {value}" for label, value in zip(labels, values, strict=True) if value != "0"] or ["0"]
