"""The names that a claim file declares and defines, and its conventions."""

from __future__ import annotations

import graphlib
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from ..model import tree
from ..model.errors import InputError, Unavailable, suggestion
from ..model.operations import Variable
from ..model.options import Options
from ..model.suite import EXPERIMENT, OURS, UNAVAILABLE, Conventions, End, Function, Module, Range
from ..model.syntax import DEEPEST
from ..model.tree import Coords, Node, is_a
from ..words.arguments import LARGEST_DIMENSION
from . import networks
from .document import Section, checked_name, mistake
from .experiments import experiment
from .text.elaborate import Elaborator, Key, Source, located
from .text.parser import parse, plain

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


@dataclass(frozen=True)
class _SymbolSource:
    """An entry of [symbols], with the symbols and the definitions that it uses."""

    spec: Mapping[str, object]
    symbols: set[str]
    definitions: Mapping[str, Source]


class Declarations:
    """`nodes` has what each declared name stands for, and `ranges` the range of each symbol or array of symbols.

    A name whose declaration has a mistake is unavailable, so that its uses are not mistakes too.
    """

    def __init__(self, root: Section, folder: Path, options: Options, live: Mapping[str, Module]) -> None:
        self.nodes: dict[str, Node] = {}
        self.ranges: dict[str, Range] = {}
        self.keys: dict[str, Key] = {}
        self._symbol_sources: dict[str, _SymbolSource] = {}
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
            lambda name, section, written: tree.make(
                EXPERIMENT, experiment(name, section, written, self.nodes), kind="experiment"
            ),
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
                self.nodes[name] = tree.make(UNAVAILABLE, str(error))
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
            values, text, elaborator = Range("real"), "real", Elaborator(scalars, self.definitions)
            with spec.noted(), located(spec.key):
                text = spec.source("range").text if "range" in spec else text
                values = range_of(Source(text, spec.key), elaborator)
            with self._declaring(name, spec):
                form = self._declare(name, spec, values, scalars)
                needs = {*elaborator.mentioned, *map(str, form.get("of", ()))}
                self._symbol_sources[name] = _SymbolSource({"range": str(text), **form}, needs, elaborator.used)
        self._order_ranges(symbols)

    def _claim_name(self, section: Section, written: str) -> str:
        name = checked_name(section, written)
        if name in self.keys or name in self.definitions:
            raise section.error(written, f"{name} is declared twice")
        self.keys[name] = (*section.key, written)
        return name

    def _declare(
        self, name: str, spec: Section, values: Range, scalars: Mapping[str, Node]
    ) -> Mapping[str, Sequence[str | int]]:
        """Declare a symbol or a function. The result has its `shape` or its `of`, as a file states them."""
        if "of" not in spec:
            self.ranges[name] = values
            return {"shape": list(shape)} if (shape := self.nodes[name].shape) else {}
        if "shape" in spec or any(end.free for end in values.ends):
            raise InputError("an unspecified function is a scalar, and the ends of its range are constants")
        variables = _coordinates(spec, "of", scalars)
        self.nodes[name] = Function(name, variables, values).applied()
        return {"of": [*map(str, variables)]}

    def _order_ranges(self, symbols: Section) -> None:
        needs = {name: _needs(own) for name, own in self.ranges.items()}
        while True:
            try:
                order = list(graphlib.TopologicalSorter(needs).static_order())
                break
            except graphlib.CycleError as error:
                cycle = error.args[1]
                message = f"the ranges form a cycle, {' -> '.join(cycle)}: state one of the bounds with assume"
                symbols.mistakes.add(mistake(self.keys[cycle[0]], message))
                needs[cycle[0]], self.ranges[cycle[0]] = [], Range("real")
        depths: dict[str, int] = {}
        for name in order:
            depths[name] = 1 + max((depths[other] for other in needs[name]), default=0)
            if depths[name] > DEEPEST:
                raise mistake(self.keys[name], f"ranges may build on each other {DEEPEST} deep at most")
        self.ranges = self._in_order(self.ranges, lambda own: own)

    def declares(self, variable: Variable) -> bool:
        return variable.name in self.ranges and variable in self.nodes[variable.name].free

    def ranges_of(
        self, variables: Iterable[Variable], reread: Callable[[Range], Range] = lambda own: own
    ) -> dict[Variable, Range]:
        """The ranges of these symbols and of those that they mention, in an order in which they can be drawn."""
        found = self._in_order({own.name for own in variables if self.declares(own)}, reread)
        return {v: own for name, own in found.items() for v in sorted(self.nodes[name].free, key=lambda v: v.entry)}

    def sources(self, names: Iterable[str]) -> tuple[list[list[object]], dict[str, Source]] | None:
        """The entries of [symbols], in order, and the definitions that these names need. None if one is not a symbol."""
        needed, definitions = set(), dict[str, Source]()
        for name in (pending := list(names)):
            if name not in self._symbol_sources:
                return None
            if name not in needed:
                needed.add(name)
                pending += self._symbol_sources[name].symbols
        order = [name for name in self.ranges if name in needed] + sorted(needed - self.ranges.keys())
        for name in order:
            definitions.update(self._symbol_sources[name].definitions)
        return [[name, self._symbol_sources[name].spec] for name in order], definitions

    def _in_order(self, wanted: Collection[str], reread: Callable[[Range], Range]) -> dict[str, Range]:
        found: dict[str, Range] = {}

        def visit(name: str, path: tuple[str, ...]) -> None:
            if name in path:
                raise InputError(f"with this claim's definitions the ranges form a cycle, {' -> '.join([*path, name])}")
            if name not in found:
                own = reread(self.ranges[name])
                for other in _needs(own):
                    visit(other, (*path, name))
                found[name] = own

        for name in self.ranges:
            if name in wanted:
                visit(name, ())
        return found


def _needs(own: Range) -> list[str]:
    return sorted({name.name for end in own.ends for name in end.free})


def _coordinates(spec: Section, key: str, nodes: Mapping[str, Node]) -> Coords:
    with located((*spec.key, key)):
        names = tuple(Variable(plain(str(name))) for name in spec.items(key))
    for name in names:
        if name in nodes and is_a(node := nodes[name], UNAVAILABLE):
            raise Unavailable(node.data)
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
