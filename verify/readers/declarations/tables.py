"""The entries of [symbols] and [conventions], checked as text before any expression in them is read."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from ... import schema
from ...model import tree
from ...model.errors import InputError, Unavailable, suggestion
from ...model.operations import Variable
from ...model.suite import OURS, UNAVAILABLE, Conventions
from ...model.syntax import Syntax
from ...model.tree import Coords, Node, is_a
from ...words.arguments import LARGEST_DIMENSION, LARGEST_SIZE
from ..document import Section
from ..text import ranges
from ..text.parser import plain
from ..text.source import Key, Source, located


@dataclass(frozen=True)
class SymbolSpec:
    """An entry of [symbols] as text. Its range is that of the `entries`, or a named `set`, or else gives the `sizes`."""

    key: Key
    text: str
    entries: str | None
    sizes: list[str]
    set: str | None
    arguments: tuple[Syntax, ...]
    of: Section | None

    @property
    def is_distribution(self) -> bool:
        return ranges.distribution_sizes(self.text) is not None

    @property
    def is_integer(self) -> bool:
        return ranges.keyword(self.text) in ranges.INTEGERS


def symbol_spec(symbols: Section, name: str, definitions: Mapping[str, Source]) -> SymbolSpec:
    spec = Section({"range": symbols[name]}, (*symbols.key, name), symbols.mistakes)
    if isinstance(symbols[name], dict):
        spec = symbols.section(name, schema.SYMBOL)
    text = str(spec.source("range").text) if "range" in spec else "real"
    if (sizes := ranges.distribution_sizes(text)) is not None:
        if "shape" in spec or "of" in spec:
            raise InputError('a distribution takes no shape and no of: one on vectors is "distribution(n)"')
        return SymbolSpec(spec.key, text, None, sizes, None, (), None)
    sizes, (named, arguments) = ranges.sizes_in(text), ranges.named_set(text, definitions) or (None, ())
    shape = [spec.as_source("shape", item).text for item in spec.items("shape")]
    entries = None if sizes or named else text
    found = SymbolSpec(spec.key, text, entries, sizes or shape, named, arguments, spec if "of" in spec else None)
    if "shape" in spec and not shape:
        raise spec.error("shape", "shape lists the array's sizes, as in [2, 3]")
    if (shape and not found.entries) or (found.is_integer and (shape or found.of)):
        raise InputError(f"{text} takes no {'shape' if shape else 'of'}")
    return found


def listed_symbols(spec: Section, key: str, nodes: Mapping[str, Node]) -> Coords:
    """The listed symbols. An array is one variable."""
    with located((*spec.key, key)):
        names = [plain(str(name)) for name in spec.items(key)]
    for name in names:
        if name in nodes and is_a(node := nodes[name], UNAVAILABLE):
            raise Unavailable(node.data)
        if name not in nodes or not tree.is_symbols(nodes[name]):
            raise spec.error(key, f"{name} is not a declared real symbol{suggestion(name, nodes)}")
    if not spec[key] or len(set(names)) < len(names) or len(names) > LARGEST_DIMENSION:
        raise spec.error(key, f"{key} lists from 1 to {LARGEST_DIMENSION} different symbols")
    return tuple(Variable(name, shape=nodes[name].shape) for name in names)


def coordinates(spec: Section, key: str, nodes: Mapping[str, Node]) -> Coords:
    """The scalars in the listed symbols."""
    found = tuple(own for name in listed_symbols(spec, key, nodes) for own in tree.variables(nodes[name.name]))
    if any(own.shape for own in found) or len(found) > LARGEST_SIZE:
        raise spec.error(key, f"{key} needs a fixed number of entries, and {LARGEST_SIZE} at most")
    return found


def conventions(section: Section) -> Conventions:
    found = asdict(OURS)
    for key in section:
        with section.noted(), located((*section.key, key)):
            text = re.sub(r"[\s,]", "", plain(section.text(key)).casefold())
            if isinstance(found[key], int):
                if text not in schema.SIGNS:
                    raise InputError(f"{key} is 1 or -1")
                found[key] = schema.SIGNS[text]
            elif sorted(text) != sorted(found[key]):
                raise InputError(f'{key} is the letters of "{found[key]}" in the order of the paper\'s indices')
            else:
                found[key] = text
    return Conventions(**found)
