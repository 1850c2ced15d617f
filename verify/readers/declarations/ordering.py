"""The order in which symbols can be drawn: each after those that its range mentions."""

from __future__ import annotations

import graphlib
from collections.abc import Callable, Collection, Mapping

from ...model.errors import InputError, Mistakes
from ...model.suite import Range
from ...model.syntax import DEEPEST
from ..document import mistake
from ..text.source import Key


def ordered(given: Mapping[str, Range], keys: Mapping[str, Key], mistakes: Mistakes) -> dict[str, Range]:
    """All the ranges in order. A cycle is noted as a mistake, and broken by dropping one of its ranges."""
    ranges = dict(given)
    needs = {name: _needs(own) for name, own in ranges.items()}
    while True:
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
            break
        except graphlib.CycleError as error:
            cycle = error.args[1]
            message = f"the ranges form a cycle, {' -> '.join(cycle)}: state one of the bounds with assume"
            mistakes.add(mistake(keys[cycle[0]], message))
            needs[cycle[0]], ranges[cycle[0]] = [], Range("real")
    depths: dict[str, int] = {}
    for name in order:
        depths[name] = 1 + max((depths[other] for other in needs[name]), default=0)
        if depths[name] > DEEPEST:
            raise mistake(keys[name], f"ranges may build on each other {DEEPEST} deep at most")
    return in_order(ranges, ranges, lambda own: own)


def in_order(
    ranges: Mapping[str, Range], wanted: Collection[str], reread: Callable[[Range], Range]
) -> dict[str, Range]:
    """The wanted ranges and those that they mention, in order. Each is first passed through `reread`."""
    found: dict[str, Range] = {}

    def visit(name: str, path: tuple[str, ...]) -> None:
        if name in path:
            raise InputError(f"with this claim's definitions the ranges form a cycle, {' -> '.join([*path, name])}")
        if name not in found:
            own = reread(ranges[name])
            for other in _needs(own):
                visit(other, (*path, name))
            found[name] = own

    for name in ranges:
        if name in wanted:
            visit(name, ())
    return found


def _needs(own: Range) -> list[str]:
    parts = [*own.ends, *(filter(None, [own.member.base, *own.member.parameters]) if own.member else ())]
    return sorted({name.name for part in parts for name in part.free})
