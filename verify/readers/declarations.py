"""The names that a claim file declares and defines, and its conventions."""

from __future__ import annotations

import graphlib
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..model import tree
from ..model.conventions import OURS, Conventions
from ..model.errors import InputError, Unavailable, suggestion
from ..model.options import Options
from ..model.suite import End, Function, Range
from ..model.syntax import DEEPEST, parse, plain
from ..model.tree import Node
from ..words.arguments import LARGEST_DIMENSION
from . import networks
from .document import Section, checked_name, mistake
from .experiments import experiment
from .text.elaborate import Elaborator, Key, Source, located

MOST_SYMBOLS = 20_000
_SIGNS = {"1": 1, "+1": 1, "+": 1, "-1": -1, "-": -1}
_NAMED = {
    "real": "(-oo, oo)",
    "positive": "(0, oo)",
    "negative": "(-oo, 0)",
    "nonnegative": "[0, oo)",
    "nonpositive": "(-oo, 0]",
}


class Letter(str):
    """The range of a letter that nobody declared."""


def definitions(section: Section) -> dict[str, Source]:
    found: dict[str, Source] = {}
    for name in section:
        with section.noted():
            source = section.source(name)
            if found.setdefault(checked_name(section, name), source) is not source:
                raise section.error(name, f"{name} is defined twice")
    return found


class Declarations:
    """`nodes` has what each declared name stands for, and `ranges` the range of each scalar symbol.

    A name whose declaration has a mistake is unavailable, so that its uses are not mistakes too.
    """

    def __init__(self, root: Section, folder: Path, options: Options, live: Mapping[str, Any]) -> None:
        self.nodes: dict[str, Node] = {}
        self.ranges: dict[str, Range] = {}
        self.keys: dict[str, Key] = {}
        self.definitions = definitions(root.section("define"))
        self.conventions = _conventions(root.section("conventions", asdict(OURS)))
        symbols = root.section("symbols")
        self.letters = {name for name in symbols if isinstance(symbols[name], Letter)}
        self._symbols(symbols)

        def network(name: str, section: Section, written: str) -> Node:
            spec = section.section(written, networks.KEYS)
            return networks.declared(
                name, spec, _coordinates(spec, "coords", self.nodes), folder, options, live.get(name)
            )

        self._table(root.section("networks"), network)
        self._table(
            root.section("experiments"),
            lambda name, section, written: tree.make("experiment", data=experiment(name, section, written, self.nodes)),
        )

    def _table(self, section: Section, read: Callable[[str, Section, str], Node]) -> None:
        for written in section:
            with section.noted():
                name = self._claim_name(section, written)
                with self._declaring(name, section):
                    self.nodes[name] = read(name, section, written)

    @contextmanager
    def _declaring(self, name: str, section: Section) -> Iterator[None]:
        with section.noted(), located(self.keys[name]):
            try:
                yield
            except (InputError, Unavailable) as error:
                self.nodes[name] = tree.make("unavailable", data=str(error))
                raise

    def _symbols(self, symbols: Section) -> None:
        specs: dict[str, Section] = {}
        count = 0

        def read(name: str, section: Section, written: str) -> Node:
            nonlocal count
            spec = _spec(section, written)
            shape = spec.sizes("shape", LARGEST_DIMENSION) if "shape" in spec else ()
            if len(shape) > 4 or (count := count + math.prod(shape)) > MOST_SYMBOLS:
                raise InputError(f"an array of symbols has four indices at most, and a file {MOST_SYMBOLS:,} entries")
            specs[name] = spec
            return tree.symbols(name, shape)

        self._table(symbols, read)
        scalars = {name: node for name, node in self.nodes.items() if name not in specs or "of" not in specs[name]}
        for name, spec in specs.items():
            values = Range("real")
            with spec.noted(), located(spec.key):
                text = spec.source("range").text if "range" in spec else "real"
                values = range_of(Source(text, spec.key), Elaborator(scalars, self.definitions))
            with self._declaring(name, spec):
                self._declare(name, spec, values, scalars)
        self._order_ranges(symbols)

    def _claim_name(self, section: Section, written: str) -> str:
        name = checked_name(section, written)
        if name in self.keys or name in self.definitions:
            raise section.error(written, f"{name} is declared twice")
        self.keys[name] = (*section.key, written)
        return name

    def _declare(self, name: str, spec: Section, values: Range, scalars: Mapping[str, Node]) -> None:
        if "of" not in spec:
            self.ranges.update({entry.data: values for entry in tree.entries(self.nodes[name])})
        elif "shape" in spec or any(end.free for end in values.ends):
            raise InputError("an unspecified function is a scalar, and the ends of its range are constants")
        else:
            variables = _coordinates(spec, "of", scalars)
            self.nodes[name] = tree.make(
                "function", [*map(tree.symbol, variables)], data=Function(name, variables, values)
            )

    def _order_ranges(self, symbols: Section) -> None:
        needs = {name: _needs(own) for name, own in self.ranges.items()}
        while True:
            try:
                order = list(graphlib.TopologicalSorter(needs).static_order())
                break
            except graphlib.CycleError as error:
                cycle = error.args[1]
                message = f"the ranges form a cycle, {' -> '.join(cycle)}: state one of the bounds with assume"
                symbols.mistakes.add(mistake(self.keys[cycle[0].partition("[")[0]], message))
                needs[cycle[0]], self.ranges[cycle[0]] = [], Range("real")
        depths: dict[str, int] = {}
        for name in order:
            depths[name] = 1 + max((depths[other] for other in needs[name]), default=0)
            if depths[name] > DEEPEST:
                raise mistake(
                    self.keys[name.partition("[")[0]], f"ranges may build on each other {DEEPEST} deep at most"
                )
        self.ranges = self.ranges_of(self.ranges)

    def ranges_of(self, names: Iterable[str], reread: Callable[[Range], Range] = lambda own: own) -> dict[str, Range]:
        """The ranges of these symbols and of those that they mention, in an order in which they can be drawn."""
        wanted, found = {name.partition("[")[0] for name in names}, {}  # a matrix comes whole

        def visit(name: str, path: tuple[str, ...]) -> None:
            if name in path:
                raise InputError(f"with this claim's definitions the ranges form a cycle, {' -> '.join([*path, name])}")
            if name not in found:
                own = reread(self.ranges[name])
                for other in _needs(own):
                    visit(other, (*path, name))
                found[name] = own

        for name in self.ranges:
            if name.partition("[")[0] in wanted:
                visit(name, ())
        return found


def _needs(own: Range) -> list[str]:
    return sorted({name for end in own.ends for name in end.free})


def _coordinates(spec: Section, key: str, nodes: Mapping[str, Node]) -> tuple[str, ...]:
    with located((*spec.key, key)):
        names = tuple(plain(str(name)) for name in spec.items(key))
    for name in names:
        if name in nodes and nodes[name].op == "unavailable":
            raise Unavailable(nodes[name].data)
        if nodes.get(name) is not tree.symbol(name):
            raise spec.error(key, f"{name} is not a declared scalar symbol{suggestion(name, nodes)}")
    if not spec[key] or len(set(names)) < len(names) or len(names) > LARGEST_DIMENSION:
        raise spec.error(key, f"{key} lists from 1 to {LARGEST_DIMENSION} different symbols")
    return names


def _conventions(section: Section) -> Conventions:
    found = asdict(OURS)
    for key in section:
        with section.noted(), located((*section.key, key)):
            text = re.sub(r"[\s,]", "", plain(section.text(key)).casefold())
            if isinstance(found[key], int):
                if text not in _SIGNS:
                    raise InputError(f"{key} is 1 or -1")
                found[key] = _SIGNS[text]
            elif sorted(text) != sorted(found[key]):
                raise InputError(f'{key} is the letters of "{found[key]}" in the order of the paper\'s indices')
            else:
                found[key] = text
    return Conventions(**found)


def _spec(symbols: Section, name: str) -> Section:
    if isinstance(symbols[name], dict):
        return symbols.section(name, ("shape", "of", "range"))
    return Section({"range": symbols[name]}, (*symbols.key, name), symbols.mistakes)


def range_of(source: Source, elaborator: Elaborator) -> Range:
    text = plain(source.text)
    word = re.sub(r"[-\s]", "", text.casefold())
    if word == "nonzero":
        return Range(word, nonzero=True)
    interval = _NAMED.get(word, text)
    ends = parse(f"[{interval[1:-1]}]").parts[0].parts if re.fullmatch(r"(?s)[(\[].*[)\]]", interval) else ()
    if len(ends) != 2:
        names = [*_NAMED, "nonzero"]
        raise InputError(
            f'a range is {", ".join(names)} or an interval such as "(0, pi)", not {text!r}{suggestion(text, names)}'
        )
    found: list[End | None] = []
    for end, bracket, side in zip(ends, (interval[0], interval[-1]), "-+", strict=True):
        if infinite := re.fullmatch(r"(?i)([-+]?)\s*(oo|inf|infinity)", str(end)):
            if (infinite[1] or "+") != side:
                raise InputError(f"the range {text} is empty")
            found.append(None)
        else:
            value = elaborator.expression(Source(str(end), source.key))
            if value.shape:
                raise InputError(f"the end of a range is a scalar, not {value.describe()}")
            found.append(End(value, bracket in "[]"))
    return Range(word if word in _NAMED else text, found[0], found[1])
