"""The [[claim]] and [[table]] entries of a claim file."""

from __future__ import annotations

import itertools
import math
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..model.errors import InputError, Unavailable, every, suggestion
from ..model.places import places
from ..model.suite import Claim, Range, Statement, Table
from ..model.syntax import names_reached
from ..model.tree import Node, at, number, walk
from .declarations import Declarations, definitions, range_of
from .document import Section, checked_name, mistake
from .networks import UNNAMED_TIME
from .sanity import Sanity
from .text.elaborate import Elaborator, Relation, Source, located

MOST_CLAIMS = 20_000
EXPECTATIONS = ("holds", "proved", "refuted")
_KEYS = ("id", "check", "unchecked", "where", "says", "assume", "let", "each", "repair", "expect")
_TOO_MANY = f"a file may have {MOST_CLAIMS:,} claims at most"


class Reader:
    """A claim with a mistake stays in `claims` without a statement, so that naming it is not a second mistake."""

    def __init__(self, declared: Declarations, root: Section, timeout: float) -> None:
        self._declared, self._root, self._mistakes = declared, root, root.mistakes
        self._sanity = Sanity(declared, root.mistakes, timeout)
        self._used: set[Source] = set()
        sections, count = [], 0
        for section in root.sections("claim", _KEYS):
            sections.append((section, choices := _choices(section)))
            if (count := count + len(choices) * (1 + ("repair" in section))) > MOST_CLAIMS:
                self._mistakes.add(section.error("id", _TOO_MANY))
                self._mistakes.check()
        found: dict[str, Claim] = {}
        for section, choices in sections:
            with section.noted():
                for claim in self._expand(section, choices):
                    if found.setdefault(claim.id, claim) is not claim and claim.id:
                        self._mistakes.add(section.error("id", f"the id {claim.id} is used twice"))
        self._check_unused(declared.definitions, declared.definitions)
        if not root.items("claim"):
            self._mistakes.add(mistake((), "the file has no [[claim]]"))
        self.claims = tuple(found.values())

    def _elaborator(self, visible: Mapping[str, Source]) -> Elaborator:
        return Elaborator(self._declared.nodes, visible, self._declared.conventions, self._declared.letters)

    def _check_unused(self, own: Mapping[str, Source], visible: Mapping[str, Source]) -> None:
        elaborator = self._elaborator(visible)
        for name, source in own.items():
            if source not in self._used:
                with self._mistakes.noted():
                    elaborator.expression(Source(name, source.key))
        self._sanity.structures(elaborator.structures, ())

    def _expand(self, section: Section, choices: list[dict[str, Source]]) -> Iterator[Claim]:
        name, expect = "", "holds"
        with section.noted():
            name = _id(section)
        claim = Claim(name, None, None, where=section.optional("where"), says=section.optional("says"))
        if "unchecked" in section:
            if extra := [key for key in section if key not in ("id", "unchecked", "where", "says")]:
                raise section.error(extra[0], f"a claim with unchecked takes no {extra[0]}")
            yield replace(claim, skipped=("unchecked", section.text("unchecked")))
            return
        with section.noted():
            expect = section.choice("expect", EXPECTATIONS, "holds")
        check, own = section.source("check"), definitions(section.section("let"))
        for choice in choices:
            if twice := own.keys() & choice.keys():
                raise section.error("each", f"{min(twice)} is in both let and each")
            visible = ChainMap(choice, own, self._declared.definitions)
            labels = ",".join(" ".join(source.text.strip("'\"").split()) for source in choice.values())
            first = replace(claim, id=f"{name}[{labels}]" if choice and name else name, expect=expect)
            repair = f"{first.id}.repair" if "repair" in section and name else None
            yield self._claim(replace(first, repair=repair), check, section, visible)
            if "repair" in section:
                second = replace(first, id=repair or "", expect="holds", says=None)
                yield self._claim(second, section.source("repair"), section, visible)
            if unused := [key for key, source in choice.items() if source not in self._used]:
                raise section.error(
                    "each", f"the claim does not use {unused[0]}, so every repeat of it would be the same"
                )
            self._check_unused(own, visible)

    def _claim(self, claim: Claim, check: Source, section: Section, visible: Mapping[str, Source]) -> Claim:
        elaborator = self._elaborator(visible)
        assume = [section.as_source("assume", item) for item in section.items("assume")]
        claim = replace(claim, check=check.text, assume=tuple(source.text for source in assume))
        try:
            statement = self._statement(elaborator, check, assume, section, visible)
        except (InputError, Unavailable) as error:
            if isinstance(error, InputError):
                self._mistakes.add(error)
            # These may need names that the claim would have bound, so they cannot be read on their own.
            reached = _reached([check.text, *claim.assume], visible)
            self._used.update(visible[name] for name in reached if name in visible)
            return replace(claim, skipped=("undecided", str(error)))
        self._used.update(elaborator.used.values())
        used = {name: source.text for name, source in elaborator.used.items()}
        stated = (*claim.assume, *dict.fromkeys(_charts(statement.nodes).values()))
        return replace(claim, statement=statement, definitions=used, assume=stated)

    def _statement(
        self,
        elaborator: Elaborator,
        check: Source,
        assume: list[Source],
        section: Section,
        visible: Mapping[str, Source],
    ) -> Statement:
        (relation, *more), *links = every(elaborator.relations, [check, *assume])
        assumptions: tuple[Relation, ...] = tuple(itertools.chain(*links))
        if more or relation.relation == "!=":
            raise mistake(check.key, "a claim has one relation, which is ==, <, <=, > or >=")
        if any(link.relation == "==" for link in assumptions):
            raise section.error("assume", 'assume takes inequalities; to fix a value, use let = { x = "1" } or at(...)')
        assumptions += tuple(_charts(Statement(relation, assumptions, {}).nodes))
        free = {name for node in Statement(relation, assumptions, {}).nodes for name in node.free}
        if UNNAMED_TIME in free:
            raise mistake(
                check.key,
                'a module is used here outside a flow, so its time needs a name: add time = "t" to the network',
            )
        if loose := sorted(free - self._declared.ranges.keys()):
            raise mistake(check.key, f"{loose[0]} is not bound here: declare it under [symbols]")
        with located(check.key):
            ranges = self._declared.ranges_of(free, lambda own: self._reread(own, elaborator, visible, check))
        statement = Statement(relation, assumptions, ranges, self._declared.conventions)
        with located((*section.key, "assume")):
            self._sanity.assumptions(statement)
        self._sanity.structures(elaborator.structures, assumptions)
        return statement

    def _reread(self, own: Range, elaborator: Elaborator, visible: Mapping[str, Source], check: Source) -> Range:
        """With let = { M = "1" }, the range (2*M, oo) is (2, oo)."""
        reached = _reached([own.text], visible) if own.text[0] in "([" else []
        if all(visible.get(name) is self._declared.definitions.get(name) for name in reached):
            return own
        found = range_of(Source(own.text, check.key), elaborator)
        if any(node.op in ("function", "network", "flow") for node in walk(found.ends)):
            raise InputError(f"with this claim's definitions the range {own.text} has an end without a closed form")
        return found

    def matching(self, section: Section, name: str) -> list[Claim]:
        found = [claim for claim in self.claims if claim.is_under(name) and claim.check]
        if not found:
            advice = suggestion(name, (claim.id for claim in self.claims))
            raise section.error("claims", f"no checked claim has the id {name}{advice}")
        if self._mistakes and not all(claim.statement for claim in found):
            raise Unavailable
        return found

    def tables(self) -> tuple[Table, ...]:
        found = []
        for section in self._root.sections("table", ("title", "says", "claims", "at", "left", "right")):
            with section.noted():
                found.append(self._table(section))
        return tuple(found)

    def _table(self, section: Section) -> Table:
        at, point = section.section("at"), {}
        for name in at:
            value = Elaborator({}, {}).expression(at.source(name))
            if value.op != "number" or checked_name(at, name) not in self._declared.ranges:
                raise section.error("at", "at gives a rational number for each declared symbol")
            point[checked_name(at, name)] = value.data
        if not section.items("claims"):
            raise section.error("claims", "claims lists the ids of the table's rows")
        rows = [claim for name in section.items("claims") for claim in self.matching(section, str(name))]
        for claim in rows:
            if claim.statement:
                with located((*section.key, "at")):
                    self._sanity.point(claim.id, claim.statement, point)
        headings = section.optional("left") or "Left side", section.optional("right") or "Right side"
        return Table(
            section.text("title"), section.optional("says"), headings, tuple(claim.id for claim in rows), point
        )


def _charts(roots: list[Node]) -> dict[Relation, str]:
    """That each named metric is evaluated inside its chart, as assumptions with their texts. An integral has its ends inside."""
    found = places(roots, lambda node: node.data.inside if node.op == "metric" and node.data else None)
    return {
        Relation(at(place.value, dict(zip(place.over, ends, strict=True))), ">", number(0), True): place.part.data.text
        for place in found
        if place.value and not place.approached
        for ends in itertools.product((number(0), number(1)), repeat=len(place.over))
    }


def _reached(texts: list[str], visible: Mapping[str, Source]) -> list[str]:
    return names_reached(texts, lambda name: visible[name].text if name in visible else "")


def _id(section: Section) -> str:
    name = section.text("id")
    if not name or not name.isprintable() or len(name) > 200:
        raise section.error("id", "an id is one line of 1 to 200 characters")
    return name


def _choices(section: Section) -> list[dict[str, Source]]:
    """The definitions of each repeat: the product of a table's lists, or the rows of a list of tables."""
    with section.noted():
        if "each" in section and isinstance(section["each"], list):
            found = [definitions(row) for row in section.sections("each", None)]
        else:
            each = section.section("each")
            if math.prod(len(each.items(name)) for name in each) > MOST_CLAIMS:
                raise section.error("each", _TOO_MANY)
            options = [
                [(checked_name(each, name), each.as_source(name, item)) for item in each.items(name)] for name in each
            ]
            found = [dict(choice) for choice in itertools.product(*options)]
        if not found:
            raise section.error("each", "each has an empty list, so the claim would never be checked")
        return found
    return []
