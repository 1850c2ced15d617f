"""The [[claim]] and [[table]] entries of a claim file."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..model.errors import InputError, Unavailable, is_out_of_range, suggestion
from ..model.operations import Variable
from ..model.suite import Claim, Presentation, Table
from ..model.tree import NUMBER, is_a
from ..schema import CLAIM, EXPECTATIONS, TABLE
from . import statements
from .declarations import Declarations, definitions
from .document import Section, checked_name, definition, mistake
from .sanity import Sanity
from .text.elaborate import Elaborator
from .text.parser import parse
from .text.ranges import named_set
from .text.source import Source, located

MOST_CLAIMS = 20_000
_WORDING = ("where", "says", "title", "because", "rank", "under")
_TOO_MANY = f"a file may have {MOST_CLAIMS:,} claims at most"


class Reader:
    """Reads the claims. One with a mistake stays in `claims` without a statement, so that naming it is no second mistake."""

    def __init__(self, declared: Declarations, root: Section, timeout: float) -> None:
        self._declared, self._root, self._mistakes = declared, root, root.mistakes
        self._sanity = Sanity(declared, root.mistakes, timeout)
        self._used: set[Source] = set()
        sections, count = [], 0
        for section in root.sections("claim", CLAIM):
            choices = _choices(section)
            sections.append((section, choices))
            count += len(choices) * (2 if "repair" in section else 1)
            if count > MOST_CLAIMS:
                self._mistakes.add(section.error("id", _TOO_MANY))
                self._mistakes.check()
        found: dict[str, Claim] = {}
        for section, choices in sections:
            with section.noted():
                for claim in self._expand(section, choices):
                    if found.setdefault(claim.id, claim) is not claim and claim.id:
                        self._mistakes.add(section.error("id", f"the id {claim.id} is used twice"))
        self._check_unused(declared.definitions, declared.definitions)
        _check_under([section for section, _ in sections])
        if not root.items("claim"):
            self._mistakes.add(mistake((), "the file has no [[claim]]"))
        heads = {
            name: own.presentation.under for own in found.values() if own.presentation for name in (own.id, own.repair)
        }
        places = {claim.id.partition("[")[0]: claim.where for claim in reversed(found.values())}
        self.claims = tuple(
            replace(claim, where=places.get(head)) if not claim.where and (head := heads.get(claim.id)) else claim
            for claim in found.values()
        )

    def _check_unused(self, own: Mapping[str, Source], visible: Mapping[str, Source]) -> None:
        declared = self._declared
        if not (unused := {name: source for name, source in own.items() if source not in self._used}):
            return
        with self._at_trial_sizes():
            declared = declared.instance(declared.generic_integers, visible) if declared.integers else declared
        elaborator = Elaborator(declared.nodes, visible, declared.conventions, declared.letters)
        for name, source in unused.items():
            if source.parameters:  # whose shapes only a call tells
                with self._mistakes.noted(), located(source.key):
                    parse(source.text)
            elif not named_set(source.text, {}, strict=False):
                with self._at_trial_sizes():
                    elaborator.expression(Source(name, source.key))
        self._sanity.structures(elaborator.structures, (), declared)

    @contextlib.contextmanager
    def _at_trial_sizes(self) -> Iterator[None]:
        """Note the mistakes, unless other values of the integers may mend them."""
        with self._mistakes.noted():
            try:
                yield
            except InputError as error:
                if not (self._declared.integers and is_out_of_range(error)):
                    raise

    def _expand(self, section: Section, choices: list[dict[str, Source]]) -> Iterator[Claim]:
        name, expect = "", "holds"
        with section.noted():
            name = _id(section)
        claim = Claim(name, None, None, where=section.optional("where"), says=section.optional("says"))
        with section.noted():
            claim = replace(claim, presentation=_presentation(section))
        if "unchecked" in section:
            if extra := [key for key in section if key not in ("id", "unchecked", *_WORDING)]:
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
                second = replace(first, id=repair or "", expect="holds", says=None, presentation=None)
                yield self._claim(second, section.source("repair"), section, visible)
            if unused := [key for key, source in choice.items() if source not in self._used]:
                raise section.error(
                    "each", f"the claim does not use {unused[0]}, so every repeat of it would be the same"
                )
            self._check_unused(own, visible)

    def _claim(self, claim: Claim, check: Source, section: Section, visible: Mapping[str, Source]) -> Claim:
        assume = [section.as_source("assume", item) for item in section.items("assume")]
        claim = replace(claim, check=check.text, assume=tuple(source.text for source in assume))
        try:
            source = statements.ClaimSource(self._declared, visible, check, assume, section.key)
            found, elaborator, _ = reading = source.read(claim)
            for statement in () if found.family else filter(None, (found.statement, *found.further)):
                with located((*section.key, "assume")):
                    self._sanity.assumptions(statement)
            with contextlib.suppress(InputError):  # a family need not make sense at the size that is tried
                reading = source.at(claim, dict.fromkeys(found.family.integers, 2)) if found.family else reading
            assert reading.claim.statement
            self._sanity.structures(
                reading.elaborator.structures, reading.claim.statement.assumptions, reading.declared
            )
        except (InputError, Unavailable) as error:
            if isinstance(error, InputError):
                self._mistakes.add(error)
            # These may need names that the claim would have bound, so they cannot be read on their own.
            reached = statements.reached([check.text, *claim.assume], visible)
            self._used.update(visible[name] for name in reached if name in visible)
            return replace(claim, skipped=("undecided", str(error)))
        self._used.update(elaborator.used.values())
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
        for section in self._root.sections("table", TABLE):
            with section.noted():
                found.append(self._table(section))
        return tuple(found)

    def _table(self, section: Section) -> Table:
        at, point = section.section("at"), {}
        for name in at:
            value = Elaborator({}, {}).expression(at.source(name))
            if not is_a(value, NUMBER) or not self._declared.declares(Variable(checked_name(at, name))):
                raise section.error("at", "at gives a rational number for each declared symbol")
            point[checked_name(at, name)] = value.data
        if not section.items("claims"):
            raise section.error("claims", "claims lists the ids of the table's rows")
        rows = [claim for name in section.items("claims") for claim in self.matching(section, str(name))]
        for claim in rows:
            if claim.further:
                raise section.error("claims", f"{claim.id} is a chain, and a table's row has two sides")
            if claim.statement:
                with located((*section.key, "at")):
                    self._sanity.point(claim.id, claim.statement, point)
        headings = section.optional("left") or "Left side", section.optional("right") or "Right side"
        return Table(
            section.text("title"), section.optional("says"), headings, tuple(claim.id for claim in rows), point
        )


def _id(section: Section) -> str:
    name = section.text("id")
    if not name or not name.isprintable() or len(name) > 200:
        raise section.error("id", "an id is one line of 1 to 200 characters")
    return name


def _presentation(section: Section) -> Presentation | None:
    rank = section["rank"] if "rank" in section else None  # noqa: SIM401
    if rank is not None and (type(rank) is not int or rank < 1):
        raise section.error("rank", "rank is a whole number, and 1 is the finding that matters most")
    found = Presentation(section.optional("title"), section.optional("because"), rank, section.optional("under"))
    return None if found == Presentation() else found


def _check_under(sections: list[Section]) -> None:
    heads = {str(section["id"]).strip() for section in sections if "id" in section and "under" not in section}
    for section in sections:
        if "under" in section and (name := str(section["under"]).strip()) not in heads:
            message = f"under needs the id of a claim that is not itself under another{suggestion(name, heads)}"
            section.mistakes.add(section.error("under", message))


def _choices(section: Section) -> list[dict[str, Source]]:
    """The definitions of each repeat: the product of a table's lists, or the rows of a list of tables."""
    with section.noted():
        if "each" in section and isinstance(section["each"], list):
            found = [definitions(row) for row in section.sections("each", None)]
        else:
            each = section.section("each")
            if math.prod(len(each.items(name)) for name in each) > MOST_CLAIMS:
                raise section.error("each", _TOO_MANY)
            options = [[definition(each, name, item) for item in each.items(name)] for name in each]
            found = [dict(choice) for choice in itertools.product(*options)]
        if not found:
            raise section.error("each", "each has an empty list, so the claim would never be checked")
        return found
    return []
