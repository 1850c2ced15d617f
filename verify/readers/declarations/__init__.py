"""The names that a claim file declares and defines, and its conventions."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ... import schema
from ...model import tree
from ...model.errors import InputError, Mistakes, Unavailable
from ...model.operations import Shape, Variable, is_fixed
from ...model.options import Options
from ...model.suite import EXPERIMENT, FUNCTION, UNAVAILABLE, Function, Module, Range, space_of
from ...model.tree import INTEGER, Node, is_a
from ...words.probability.laws import ANY
from .. import networks
from ..document import Section, checked_name, definition
from ..experiments import experiment
from ..text import ranges
from ..text.elaborate import Elaborator
from ..text.parser import names_reached, plain
from ..text.ranges import TANGENT
from ..text.source import Key, Source, located
from .ordering import in_order, ordered
from .tables import SymbolSpec, conventions, coordinates, listed_symbols, symbol_spec

MOST_SYMBOLS = 20_000


class Letter(str):
    """The range of a letter that nobody declared."""


def definitions(section: Section) -> dict[str, Source]:
    found: dict[str, Source] = {}
    for key in section:
        with section.noted():
            name, source = definition(section, key, section[key])
            if found.setdefault(name, source) is not source:
                raise section.error(key, f"{name} is defined twice")
    return found


@dataclass(frozen=True)
class _SymbolSource:
    """An entry of [symbols], with the symbols and the definitions that it uses."""

    spec: Mapping[str, object]
    symbols: set[str]
    definitions: Mapping[str, Source]
    words: str


class Declarations:
    """`nodes` has what each declared name stands for, and `ranges` the range of each symbol or array of symbols.

    `integers` has the least value of each integer symbol, and `sizes` those of them that stand in a shape.
    A name whose declaration has a mistake is unavailable, so that its uses are not mistakes too.
    """

    def __init__(self, root: Section, folder: Path, options: Options, live: Mapping[str, Module] | None) -> None:
        """Without `live`, the networks are the descriptions in a certificate."""
        self.nodes: dict[str, Node] = {}
        self.ranges: dict[str, Range] = {}
        self.keys: dict[str, Key] = {}
        self._symbol_sources: dict[str, _SymbolSource] = {}
        self.definitions = definitions(root.section("define"))
        self.conventions = conventions(root.section("conventions", schema.CONVENTIONS))
        symbols = root.section("symbols")
        self.letters = {name for name in symbols if isinstance(symbols[name], Letter)}
        self._specs: dict[str, SymbolSpec] = {}
        self.parts: dict[str, str] = {}  # the symbols that a distribution is made of, each with its name
        for written in symbols:
            with symbols.noted():
                name = self._claim_name(symbols, written)
                with self._declaring(name, symbols.mistakes):
                    self._specs[name] = spec = symbol_spec(symbols, written, self.definitions)
                    if spec.is_distribution:
                        self._add_parts(name, spec, symbols.mistakes)
        kinds = {name: ranges.keyword(spec.text) for name, spec in self._specs.items() if spec.is_integer}
        self.integers = {name: ranges.INTEGERS[kind] for name, kind in kinds.items()}
        self.sizes: set[str] = set()
        self._symbols(symbols.mistakes, {}, self.definitions)

        def network(name: str, section: Section, written: str) -> Node:
            if live is None:
                spec = section.section(written, networks.DESCRIBED)
                return networks.described(name, spec, coordinates(spec, "coords", self.nodes))
            spec = section.section(written, schema.NETWORK)
            return networks.declared(
                name, spec, coordinates(spec, "coords", self.nodes), folder, options, live.get(name)
            )

        self._table(root.section("networks"), network)
        self._table(
            root.section("experiments"),
            lambda name, section, written: tree.make(
                EXPERIMENT, experiment(name, section, written, self.nodes), kind="experiment"
            ),
        )

    def _add_parts(self, name: str, spec: SymbolSpec, mistakes: Mistakes) -> None:
        """A distribution is read as one on any number of points: see words/probability/generic.py."""
        size, weights, points = _parts_of(name)
        texts = {size: "positive integer", weights: f"Simplex({size})", points: f"R^({', '.join([size, *spec.sizes])})"}
        section = Section(texts, spec.key, mistakes)
        for part in texts:
            self._specs[self._claim_name(section, part)] = replace(symbol_spec(section, part, {}), key=spec.key)
            self.parts[part], self.keys[part] = name, spec.key

    def _table(self, section: Section, read: Callable[[str, Section, str], Node]) -> None:
        for written in section:
            with section.noted():
                name = self._claim_name(section, written)
                with self._declaring(name, section.mistakes):
                    self.nodes[name] = read(name, section, written)

    @contextmanager
    def _declaring(self, name: str, mistakes: Mistakes) -> Iterator[None]:
        with mistakes.noted(), located(self.keys[name]):
            try:
                yield
            except (InputError, Unavailable) as error:
                self.nodes[name] = tree.make(UNAVAILABLE, str(error))
                raise

    @property
    def generic_integers(self) -> dict[str, int]:
        """Values at which no two sizes fit by chance."""
        return dict(zip(self.integers, itertools.cycle((5, 7, 4, 11, 6, 13)), strict=False))

    def instance(
        self, integers: Mapping[str, int], visible: Mapping[str, Source], only: Collection[str] = ()
    ) -> Declarations:
        """The declarations at these values of the integers, with a claim's own definitions in the shapes and named sets.

        If `only` has names, no other symbol is declared.
        """
        found = copy.copy(self)
        found._specs = {name: spec for name, spec in self._specs.items() if name in only or not only}
        found.nodes, found.ranges, found._symbol_sources = dict(self.nodes), {}, {}
        for name in self._specs.keys() - found._specs.keys():
            del found.nodes[name]
        found._symbols(mistakes := Mistakes(), integers, visible)
        mistakes.check()
        return found

    def _symbols(self, mistakes: Mistakes, values: Mapping[str, int], visible: Mapping[str, Source]) -> None:
        """Declare the integers, then the shapes, which may use those, and then the ranges, which may use every symbol."""
        for name, spec in self._specs.items():
            if name in self.integers:
                self.nodes[name] = tree.number(values[name]) if name in values else tree.make(INTEGER, name)
                self._symbol_sources[name] = _SymbolSource({"range": spec.text}, set(), {}, f"{name} {spec.text}")
        integers = {name: self.nodes[name] for name in self.integers if name in self._specs}
        others = {name: spec for name, spec in self._specs.items() if name not in integers and not spec.is_distribution}
        others = dict(sorted(others.items(), key=lambda item: item[1].set == TANGENT))  # after the points
        sizing, count = {name: Elaborator(integers, visible) for name in others}, 0
        for name, spec in others.items():
            with self._declaring(name, mistakes):
                shape = self._shape(spec, sizing[name])
                if len(shape) <= 4 and is_fixed(shape):
                    count += math.prod(shape)
                if len(shape) > 4 or count > MOST_SYMBOLS:
                    raise InputError(
                        f"an array of symbols has four indices at most, and a file {MOST_SYMBOLS:,} entries"
                    )
                self.nodes[name] = tree.symbols(name, shape)
        symbols = {name: self.nodes[name] for name in (*integers, *others) if self._specs[name].of is None}
        for name, spec in others.items():
            if self.nodes[name].op is not UNAVAILABLE:
                with self._declaring(name, mistakes):
                    elaborator = Elaborator(symbols, visible if spec.set else self.definitions)
                    self._declare(name, spec, symbols, elaborator, sizing[name], mistakes)
        for name in (name for name, spec in self._specs.items() if spec.is_distribution):
            with self._declaring(name, mistakes):
                self._distribution(name)
        self.ranges = ordered(self.ranges, self.keys, mistakes)

    def _distribution(self, name: str) -> None:
        _, weights, points = (self.nodes.get(part) for part in _parts_of(name))
        if not weights or not points or is_a(points, UNAVAILABLE):
            raise Unavailable(f"{name} is not a distribution")
        self.nodes[name] = tree.make(ANY, name, [weights, points], points.shape[1:], kind="distribution")
        words = f"{name} any distribution on {space_of(points.shape[1:]) if points.shape[1:] else 'the line'}"
        self._symbol_sources[name] = _SymbolSource(
            {"range": self._specs[name].text}, {*_parts_of(name)}, {}, f"{words} whose expectations exist"
        )

    def _shape(self, spec: SymbolSpec, sizing: Elaborator) -> Shape:
        if spec.set == TANGENT:
            point = self._specs.get(name := str(spec.arguments[0]))
            if not point or point.of is not None or point.set == TANGENT or name in self.integers:
                raise InputError(f"tangent needs the name of a declared point, not {name}")
            return self._shape(point, sizing)
        sizes = [str(spec.arguments[0])] if spec.set else spec.sizes
        named = {*names_reached(sizes, lambda _: "")} & self._specs.keys()
        if real := [name for name in named if name not in self.integers and name not in sizing.definitions]:
            raise InputError(f'{min(real)} is a size, so declare it as a "positive integer"')
        shape = tuple(ranges.size_of(Source(text, spec.key), sizing) for text in sizes)
        if small := [name for name in sizing.mentioned if self.integers[name] != 1]:
            raise InputError(f'{min(small)} is a size, so declare it as a "positive integer"')
        self.sizes.update(sizing.mentioned)
        return ranges.set_shape(spec.set, shape[0]) if spec.set else shape

    def _claim_name(self, section: Section, written: str) -> str:
        name = checked_name(section, written)
        if name in self.keys or name in self.definitions:
            raise section.error(written, f"{name} is declared twice")
        self.keys[name] = (*section.key, written)
        return name

    def _declare(
        self, name: str, spec: SymbolSpec, symbols: Mapping[str, Node], reader: Elaborator, sizing: Elaborator,
        mistakes: Mistakes,
    ) -> None:  # fmt: skip
        """Give a symbol its range, or make a function. `reader` is for the range, and `sizing` has read the shape."""
        node, values = self.nodes[name], Range("real")
        if spec.set:
            given = [reader.expression(Source(str(part), spec.key)) for part in spec.arguments]
            base = self.ranges.get(str(spec.arguments[0]), values).member
            found = ranges.tangent(node, base) if spec.set == TANGENT else ranges.member(node, spec.set, given[1:])
            values = Range(
                plain(self.definitions[spec.text].text if spec.text in self.definitions else spec.text), member=found
            )
        elif spec.entries:
            with mistakes.noted(), located(spec.key):
                values = ranges.range_of(Source(spec.entries, spec.key), reader)
        written: dict[str, object] = {"range": spec.text}
        if spec.sizes and spec.entries:
            written["shape"] = spec.sizes
        needs = reader.mentioned | sizing.mentioned
        if spec.of is None:
            self.ranges[name] = values
            words = values.in_words(name, node.shape)
        else:
            if spec.set or any(end.free for end in values.ends):
                raise InputError("an unspecified function has a shape and a range, and the ends of that are constants")
            variables = listed_symbols(spec.of, "of", symbols)
            written["of"] = names = [own.name for own in variables]
            words = values.in_words(f"{name}({', '.join(names)}) any smooth function,", node.shape)
            function = Function(name, variables, values, words, node.shape)
            self.nodes[name] = tree.make(FUNCTION, function, [*map(tree.symbol, variables)], node.shape)
            needs |= {*names}
        self._symbol_sources[name] = _SymbolSource(written, needs, reader.used | sizing.used, words)

    def declares(self, variable: Variable) -> bool:
        return variable.name in self.ranges and variable in self.nodes[variable.name].free

    def ranges_of(
        self, variables: Iterable[Variable], reread: Callable[[Range], Range] = lambda own: own
    ) -> dict[Variable, Range]:
        """The ranges of these symbols and of those that they mention, in an order in which they can be drawn."""
        found = in_order(self.ranges, {own.name for own in variables if self.declares(own)}, reread)
        return {v: own for name, own in found.items() for v in sorted(self.nodes[name].free, key=lambda v: v.entry)}

    def structural(self) -> set[str]:
        """The names on which a shape or a named set depends."""
        own = [
            self._symbol_sources[name]
            for name, spec in self._specs.items()
            if (spec.set or spec.sizes) and name in self._symbol_sources
        ]
        return {name for source in own for name in (*source.symbols, *source.definitions)}

    def needed(self, names: Iterable[str]) -> dict[str, _SymbolSource]:
        """The entries of [symbols] that these names need, the integers first and the others in the order of the ranges."""
        found = set()
        for name in (pending := list(names)):
            if name in self._symbol_sources and name not in found:
                found.add(name)
                pending += self._symbol_sources[name].symbols
        order = [name for name in (*self.integers, *self.ranges) if name in found]
        return {name: self._symbol_sources[name] for name in (*order, *sorted(found - {*order}))}


def _parts_of(distribution: str) -> tuple[str, str, str]:
    return f"{distribution}_size", f"{distribution}_weights", f"{distribution}_points"
