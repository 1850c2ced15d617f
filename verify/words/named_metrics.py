"""The catalogue's metrics as words. Each expands to metric(...) of a plain matrix, which both routes then evaluate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

from ...symbolic.catalogue import ENTRIES, Entry
from ..model import tree
from ..model.tree import Node
from .arguments import Arguments


@dataclass(frozen=True)
class Chart:
    """A named metric is that space's only where `inside` is positive."""

    inside: Node
    text: str


def signature(entry: Entry) -> str:
    parameters = [name if default is None else f"{name}={default}" for name, default in entry.parameters.items()]
    return f"{entry.name}({', '.join(['coords', *parameters])})"


def definition(entry: Entry) -> str:
    coords = "Any dimension" if entry.any_dimension else f"Coordinates {', '.join(entry.letters)}"
    return f"{entry.description}. {coords}. Source: {entry.source}"


def rule(a: Arguments) -> Node:
    entry, coords = ENTRIES[a.word], a.symbols("coords")
    if len(coords) != len(entry.letters) and not entry.any_dimension:
        raise a.error(
            "coords", f"{entry.name} has {len(entry.letters)} coordinates, in the order {', '.join(entry.letters)}"
        )
    values = [*map(tree.symbol, coords)]
    values += [a.scalar(name) if name in a else tree.number(default) for name, default in entry.parameters.items()]
    if "scale" in a:  # the one parameter that is a function, of the time
        a.varying("scale", a.scalar("scale"), coords[:1], bare=False)
    slots = [sympy.Dummy() for _ in values]
    matrix = entry.matrix(slots[: len(coords)], *slots[len(coords) :])
    leaves = dict(zip(slots, values, strict=True))
    rows = tree.array([tree.array([from_sympy(item, leaves) for item in row]) for row in matrix.tolist()])
    chart = None
    if entry.chart:
        written = str(entry.chart([*map(sympy.Symbol, coords)])).replace("**", "^")
        inside = from_sympy(entry.chart(slots[: len(coords)]), leaves)
        chart = Chart(inside, f"{written} > 0 wherever {entry.name} is evaluated")
    return tree.make("metric", [rows], rows.shape, chart, kind="metric", coords=coords)


def from_sympy(e: Any, leaves: Mapping[Any, Node]) -> Node:
    """For expressions that we made ourselves: sums, products, rational powers and our own functions."""
    if e.is_Atom:
        return leaves[e] if e.is_Symbol else tree.number(Fraction(e.p, e.q))
    args = [from_sympy(arg, leaves) for arg in e.args]
    if e.is_Pow:
        return tree.power(args[0], args[1].data)
    return tree.add(*args) if e.is_Add else tree.mul(*args) if e.is_Mul else tree.make(e.func.__name__, args)
