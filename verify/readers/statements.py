"""From the source of one claim to its statement, and that source as an excerpt that can be read without its file."""

from __future__ import annotations

import itertools
import sys
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ..model.errors import InputError, Mistakes, every
from ..model.operations import Method
from ..model.options import STACK, Options
from ..model.places import places
from ..model.suite import FUNCTION, Claim, Range, Relation, Statement
from ..model.tree import Node, at, is_a, number, walk
from ..words.objects import METRIC
from .declarations import Declarations, definitions, range_of
from .document import Section, mistake
from .networks import UNNAMED_TIME
from .text.elaborate import Elaborator, Key, Source, located
from .text.parser import names_reached

_KEYS = ("check", "assume", "let", "define", "symbols", "conventions")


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
        tables = {"symbols": symbols, **{key: root[key] for key in ("define", "conventions") if key in root}}
        declared = Declarations(Section(tables, root.key, mistakes), Path(), Options(), {})
        visible = ChainMap(definitions(root.section("let")), declared.definitions)
        check, assume = root.source("check"), [root.as_source("assume", item) for item in root.items("assume")]
    except RecursionError:
        raise InputError("the excerpt is nested too deep") from None
    mistakes.check()
    elaborator = Elaborator(declared.nodes, visible, declared.conventions)
    return claim(Claim("", None, None), declared, elaborator, visible, check, assume, root.key)


def claim(
    bare: Claim, declared: Declarations, elaborator: Elaborator, visible: Mapping[str, Source], check: Source,
    assume: Sequence[Source], key: Key,
) -> Claim:  # fmt: skip
    """The bare claim with its statement. `visible` has the elaborator's definitions, and `key` is the claim's."""
    statement = _statement(declared, elaborator, visible, check, assume, key)
    return replace(
        bare,
        check=check.text,
        statement=statement,
        definitions={name: own.text for name, own in elaborator.used.items()},
        assume=(*(own.text for own in assume), *dict.fromkeys(_charts(statement.nodes).values())),
        spelling=elaborator.spelling,
        excerpt=_excerpt(declared, elaborator, statement, check, assume),
    )


def _excerpt(
    declared: Declarations, elaborator: Elaborator, statement: Statement, check: Source, assume: Sequence[Source]
) -> dict[str, object] | None:
    """As JSON, the source on which a statement that was just read depends. None if it names a network or an experiment.

    `let` has the claim's own definitions, those of `each` included, which hide the file's in `define`. `symbols` lists
    pairs of a name and its declaration, in the order of the ranges. No other order matters.
    """
    needed = declared.sources([*elaborator.mentioned, *(variable.name for variable in statement.ranges)])
    if needed is None:
        return None
    symbols, in_ranges = needed
    let = {name: own for name, own in elaborator.used.items() if own is not declared.definitions.get(name)}
    define = in_ranges | {name: own for name, own in elaborator.used.items() if name not in let}
    return {
        "check": check.text,
        "assume": [own.text for own in assume],
        "let": {str(name): own.text for name, own in let.items()},
        "define": {str(name): own.text for name, own in define.items()},
        "symbols": symbols,
        "conventions": asdict(declared.conventions),
    }


def _statement(
    declared: Declarations, elaborator: Elaborator, visible: Mapping[str, Source], check: Source,
    assume: Sequence[Source], key: Key,
) -> Statement:  # fmt: skip
    def reread(own: Range) -> Range:
        """With let = { M = "1" }, the range (2*M, oo) is (2, oo)."""
        names = reached([own.text], visible) if own.text[0] in "([" else []
        if all(visible.get(name) is declared.definitions.get(name) for name in names):
            return own
        found = range_of(Source(own.text, check.key), elaborator)
        if any(n.op is FUNCTION or n.op.traits.method in (Method.NETWORK, Method.FLOW) for n in walk(found.ends)):
            raise InputError(f"with this claim's definitions the range {own.text} has an end without a closed form")
        return found

    (relation, *more), *links = every(elaborator.relations, [check, *assume])
    assumptions = tuple(itertools.chain(*links))
    if more or relation.relation == "!=":
        raise mistake(check.key, "a claim has one relation, which is ==, <, <=, > or >=")
    if any(link.relation == "==" for link in assumptions):
        raise mistake((*key, "assume"), 'assume takes inequalities; to fix a value, use let = { x = "1" } or at(...)')
    assumptions += tuple(_charts(Statement(relation, assumptions, {}).nodes))
    free = {name for node in Statement(relation, assumptions, {}).nodes for name in node.free}
    if UNNAMED_TIME in free:
        message = 'a module is used here outside a flow, so its time needs a name: add time = "t" to the network'
        raise mistake(check.key, message)
    if loose := sorted(name for name in free if not declared.declares(name)):
        raise mistake(check.key, f"{loose[0]} is not bound here: declare it under [symbols]")
    with located(check.key):
        return Statement(relation, assumptions, declared.ranges_of(free, reread), declared.conventions)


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
