"""From the source of one claim to its statement, and that source as an excerpt that can be read without its file."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import re
import sys
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..model.errors import InputError, Mistakes, every, is_out_of_range
from ..model.operations import Method, Size
from ..model.options import STACK, Options
from ..model.places import places
from ..model.suite import FUNCTION, NETWORK, Claim, Family, Range, Relation, Statement
from ..model.tree import Node, at, is_a, number, walk
from ..words.limits.relations import on_its_side, small_symbol
from ..words.objects import METRIC
from .declarations import Declarations, definitions
from .document import Section, mistake
from .networks import UNNAMED_TIME, description
from .text.elaborate import Elaborator
from .text.parser import names_reached
from .text.ranges import range_of
from .text.source import Key, Source, located

_KEYS = ("check", "assume", "let", "define", "symbols", "networks", "conventions")
_RAISES = (8, 32, 128, 1000)


def claim_of(excerpt: object) -> Claim:
    """The claim that an excerpt was made from. It reads no file, runs no code, and does not check that the domain has a point."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), STACK))
    root = Section(excerpt, ("excerpt",), mistakes := Mistakes(), _KEYS)
    pairs = root.items("symbols")
    symbols = {
        pair[0]: pair[1] for pair in pairs if isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str)
    }
    if len(symbols) < len(pairs):
        raise root.error("symbols", "symbols lists pairs of a name and its declaration, each name once")
    try:
        tables = {
            "symbols": symbols,
            **{key: root[key] for key in ("define", "networks", "conventions") if key in root},
        }
        declared = Declarations(Section(tables, root.key, mistakes), Path(), Options(), None)
        visible = ChainMap(definitions(root.section("let")), declared.definitions)
        check, assume = root.source("check"), [root.as_source("assume", item) for item in root.items("assume")]
    except RecursionError:
        raise InputError("the excerpt is nested too deep") from None
    mistakes.check()
    return ClaimSource(declared, visible, check, assume, root.key).read(Claim("", None, None)).claim


class Reading(NamedTuple):
    claim: Claim
    elaborator: Elaborator
    declared: Declarations


@dataclass(frozen=True)
class ClaimSource:
    """`visible` has the definitions that the claim sees, and `key` is its place in the file."""

    declared: Declarations
    visible: Mapping[str, Source]
    check: Source
    assume: Sequence[Source]
    key: Key

    def read(self, bare: Claim) -> Reading:
        """The bare claim with its statement, for all values of its integers if every word in it allows that."""
        try:
            claim, elaborator, declared = self.at(bare, {})
            general = True
        except InputError as error:
            if not self.declared.integers:
                raise
            claim, elaborator, declared = self._with_generic_integers(bare, error)
            general = False
        needed = declared.needed(elaborator.mentioned)
        if integers := {name: least for name, least in declared.integers.items() if name in needed}:
            stated = claim.assume[: None if general else len(self.assume)]
            charts = [] if stated == claim.assume else ["each named metric is evaluated inside its chart"]
            symbols = needed if general else self._declared({}).needed(elaborator.mentioned)
            domain = (*(own.words for name, own in symbols.items() if name not in declared.parts), *stated, *charts)
            at = functools.partial(self.instance, bare, [*self.declared.needed(elaborator.mentioned), *needed])
            claim = replace(
                claim,
                family=Family(integers, frozenset(declared.sizes & needed.keys()), domain, general, at, declared.parts),
            )
        return Reading(claim, elaborator, declared)

    def instance(self, bare: Claim, symbols: Collection[str], integers: Mapping[str, int]) -> Claim:
        return self.at(bare, integers, symbols).claim

    def _with_generic_integers(self, bare: Claim, general: InputError) -> Reading:
        """One instance, in which no sizes fit by chance. A mistake that it shares with the `general` reading is told as that."""
        values = self.declared.generic_integers
        try:
            return self.at(bare, values)
        except InputError as error:
            if is_out_of_range(error) and (found := self._with_larger_integers(bare, values)):
                return found
            told = {(own.key, own.column): own.message for own in general.mistakes if "a fixed size" not in own.message}
            others = {name: value + 1 + k % 6 for k, (name, value) in enumerate(values.items())}
            again: Sequence[InputError] = ()
            try:
                self.at(bare, others)
            except InputError as second:
                again = second.mistakes
            there = {(own.key, own.column): own.message for own in again}
            for own in error.mistakes:
                place = own.key, own.column
                own.message = told.get(place) or _in_sizes(own.message, there.get(place, ""), values, others)
            raise

    def _with_larger_integers(self, bare: Claim, values: Mapping[str, int]) -> Reading | None:
        """An instance in which every index is in range, with all the integers raised or one of them."""
        texts = [self.check.text, *(source.text for source in self.assume), *self._own()]
        symbols = self.declared.needed(reached(texts, self.visible))
        own = [name for name in values if name in symbols]
        for step, names in itertools.product(_RAISES, dict.fromkeys([(*own,), *((name,) for name in own)])):
            with contextlib.suppress(InputError):
                return self.at(bare, {**values, **{name: values[name] + step for name in names}}, symbols)
        return None

    def _own(self) -> set[str]:
        """The names of the claim's own definitions."""
        return {name for name, source in self.visible.items() if source is not self.declared.definitions.get(name)}

    def _declared(self, integers: Mapping[str, int], symbols: Collection[str] = ()) -> Declarations:
        if integers or ((own := self._own()) and own & self.declared.structural()):
            return self.declared.instance(integers, self.visible, symbols)
        return self.declared

    def at(self, bare: Claim, integers: Mapping[str, int], symbols: Collection[str] = ()) -> Reading:
        """Read the claim with these values of the integers, or with none as symbols. `symbols` are all that it needs, if known."""
        declared, visible, own = self._declared(integers, symbols), self.visible, self._own()
        elaborator = Elaborator(declared.nodes, visible, declared.conventions, declared.letters)
        first, *further = statements = _statements(declared, elaborator, self)
        drawn = {variable for statement in statements for variable in statement.ranges} - elaborator.frequencies
        elaborator.mentioned.update(variable.name for variable in drawn)
        in_ranges = declared.needed(elaborator.mentioned).values()
        for source in in_ranges:
            elaborator.used.update({name: visible[name] for name in source.definitions if name in own})
        if not symbols:
            elaborator.spell_functions()
        charts = _charts([node for statement in statements for node in statement.nodes])
        claim = replace(
            bare,
            check=self.check.text,
            statement=first,
            further=(*further,),
            definitions={
                source.head(name): source.text
                for name, source in ChainMap(elaborator.used, *(dict(own.definitions) for own in in_ranges)).items()
            },
            assume=(*(source.text for source in self.assume), *dict.fromkeys(charts.values())),
            spelling=elaborator.spelling,
            excerpt=self._excerpt(elaborator, own),
        )
        return Reading(claim, elaborator, declared)

    def _excerpt(self, elaborator: Elaborator, own: Collection[str]) -> dict[str, object] | None:
        """As JSON, the source on which the statement depends. None if it names a module or an experiment.

        `let` has the claim's `own` definitions, those of `each` included, which hide the file's in `define`. `symbols`
        lists pairs of a name and its declaration, in the order of the ranges. No other order matters.
        """
        nodes = {name: self.declared.nodes.get(name) for name in sorted(elaborator.mentioned)}
        networks = {name: node for name, node in nodes.items() if node and is_a(node, NETWORK) and not node.data.module}
        needed = self.declared.needed([*nodes, *(own.name for node in networks.values() for own in node.coords)])
        if not elaborator.mentioned <= {*needed, *networks}:
            return None
        define = {name: source for entry in needed.values() for name, source in entry.definitions.items()}
        define |= {name: source for name, source in elaborator.used.items() if name not in own}
        return {
            "check": self.check.text,
            "assume": [source.text for source in self.assume],
            "let": {source.head(name): source.text for name, source in elaborator.used.items() if name in own},
            "define": {source.head(name): source.text for name, source in define.items()},
            "symbols": [[name, entry.spec] for name, entry in needed.items() if name not in self.declared.parts],
            **({"networks": {n: description(own.data, own.time) for n, own in networks.items()}} if networks else {}),
            "conventions": asdict(self.declared.conventions),
        }


def _in_sizes(message: str, other: str, values: Mapping[str, int], others: Mapping[str, int]) -> str:
    """The message with its numbers as sizes, which are told by how they differ in the `other` message at other values."""
    singles = [Size.of([((name,), 1)]) for name in values]
    pairs = list(itertools.combinations_with_replacement(singles[:8], 2))
    sizes = [*singles, *(a + b for a, b in pairs), *(a * b for a, b in pairs)]

    def value(size: int, own: Mapping[str, int]) -> str:
        return str(sum(c * math.prod(own[name] for name in term) for term, c in Size.terms_of(size)))

    shifted = [size + k for k in (0, -1, 1, -2, 2) for size in sizes]
    names = {(value(size, values), value(size, others)): size for size in reversed(shifted)}
    pieces = list(itertools.zip_longest(*(re.split(r"(\d+)", text) for text in (message, other))))
    if all(a == b or (a, b) in names for a, b in pieces):
        return "".join(str(names.get((a, b), a)) for a, b in pieces)
    return f"{message} (for {', '.join(f'{name} = {value}' for name, value in values.items())})"


def _statements(declared: Declarations, elaborator: Elaborator, source: ClaimSource) -> list[Statement]:
    """A statement for each link of the chain."""
    visible, check = source.visible, source.check

    def reread(own: Range) -> Range:
        """With let = { M = "1" }, the range (2*M, oo) is (2, oo)."""
        names = reached([own.text], visible) if own.text[0] in "([" else []
        if all(visible.get(name) is declared.definitions.get(name) for name in names):
            return own
        found = range_of(Source(own.text, check.key), elaborator)
        if any(n.op is FUNCTION or n.op.traits.method in (Method.NETWORK, Method.FLOW) for n in walk(found.ends)):
            raise InputError(f"with this claim's definitions the range {own.text} has an end without a closed form")
        return found

    def statement(relation: Relation, stated: Sequence[Relation]) -> Statement:
        if h := small_symbol(relation):
            with located(check.key):
                used = {h, *(name for node in Statement(relation, (*stated,), {}).nodes for name in node.free)}
                relation, stated = on_its_side(relation, h, declared.ranges_of(used, reread), stated)
        stated = (*stated,)
        charts = _charts(Statement(relation, stated, {}).nodes)
        free = {name for node in Statement(relation, (*stated, *charts), {}).nodes for name in node.free}
        if UNNAMED_TIME in free:
            message = 'a module is used here outside a flow, so its time needs a name: add time = "t" to the network'
            raise mistake(check.key, message)
        if loose := sorted(name for name in free - elaborator.frequencies if not declared.declares(name)):
            raise mistake(check.key, f"{loose[0]} is not bound here: declare it under [symbols]")
        with located(check.key):
            ranges = declared.ranges_of(free, reread)
        ranges |= dict.fromkeys(sorted(free & elaborator.frequencies), Range("real"))
        members = dict.fromkeys(own.member for own in ranges.values() if own.member)
        assumptions = (*(own for member in members for own in member.relations), *stated, *charts)
        return Statement(relation, assumptions, ranges, declared.conventions)

    chain, *links = every(elaborator.relations, [check, *source.assume])
    stated = tuple(itertools.chain(*links))
    if any(not side.free.isdisjoint(elaborator.frequencies) for own in stated for side in (own.left, own.right)):
        raise mistake(check.key, "an assumption can equate two distributions only if they are of one family")
    if hidden := min(elaborator.mentioned & declared.parts.keys(), default=None):
        raise mistake(check.key, f"{hidden} is a part of the distribution {declared.parts[hidden]}, and not for use")
    if any(relation.relation == "!=" for relation in chain):
        raise mistake(check.key, "a claim has the relations ==, <, <=, > or >=")
    if any(map(small_symbol, stated)):
        raise mistake(check.key, "O(...) can only stand in a claim, and not in an assumption")
    return [statement(relation, stated) for relation in chain]


def _charts(roots: list[Node]) -> dict[Relation, str]:
    """That each named metric is evaluated inside its chart, as assumptions with their texts. An integral has its ends inside."""
    found = places(roots, lambda node: node.data.inside if is_a(node, METRIC) and node.data else None)
    return {
        Relation(at(place.value, dict(zip(place.over, ends, strict=True))), ">", number(0), True): chart.text
        for place in found
        if place.value and not place.approached and (chart := place.part.data_of(METRIC))
        for ends in itertools.product((number(0), number(1)), repeat=len(place.over))
    }


def reached(texts: list[str], visible: Mapping[str, Source]) -> list[str]:
    return names_reached(texts, lambda name: visible[name].text if name in visible else "")
