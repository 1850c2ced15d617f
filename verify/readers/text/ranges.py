"""What a declaration says of a symbol's values: whole numbers, an interval, a shape, or a named set."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...model import tree
from ...model.errors import InputError, OutOfRange, suggestion
from ...model.operations import Shape, is_fixed
from ...model.suite import End, Member, Range
from ...model.syntax import Syntax
from ...model.tree import Node
from ...words.arguments import LARGEST_SIZE
from ...words.sets import SETS
from .elaborate import Elaborator
from .parser import parse, plain
from .source import Source

INTEGERS = {"integer": None, "nonnegativeinteger": 0, "positiveinteger": 1}
"""With the least value of each."""
TANGENT = "tangent"
_NAMED = {
    "real": "(-oo, oo)",
    "positive": "(0, oo)",
    "negative": "(-oo, 0)",
    "nonnegative": "[0, oo)",
    "nonpositive": "(-oo, 0]",
}
_SETS = {name.casefold(): name for name in (*SETS, TANGENT)}


def keyword(text: str) -> str:
    return re.sub(r"[-\s]", "", plain(text).casefold())


def sizes_in(text: str) -> list[str] | None:
    """The sizes in R^n, R^(m, n) or R^{m×n}, as text."""
    if not (found := re.fullmatch(r"(?s)R\s*(?:\^|\*\*)\s*(.+)", plain(text.replace("×", ",").replace("ⁿ", "^n")))):
        return None
    whole = parse(re.sub(r"\s+x\s+", ",", found[1])).parts[0]
    if whole.kind not in ("name", "number", "group"):
        raise InputError(f"{text} is ambiguous: write R^(m, n) for a matrix, or R^(2*n) for a vector")
    return [*map(str, whole.parts if whole.kind == "group" else [whole])]


def distribution_sizes(text: str) -> list[str] | None:
    """None unless the text is distribution or distribution(n), and otherwise the size in it."""
    found = re.fullmatch(r"(?is)(?:any\s+)?distribution\s*(?:\((.+)\))?", plain(text))
    if not found:
        return None
    return [found[1]] if found[1] else []


def size_of(source: Source, elaborator: Elaborator) -> int:
    size = tree.as_size(elaborator.expression(source))
    if size is None or (is_fixed((size,)) and not 1 <= size <= LARGEST_SIZE):
        message = f'a size is a whole number from 1 to {LARGEST_SIZE}, or a symbol that is a "positive integer"'
        raise InputError(message) if size is None else OutOfRange(message)
    return size


def named_set(
    text: str, definitions: Mapping[str, Source], strict: bool = True
) -> tuple[str, tuple[Syntax, ...]] | None:
    """The name and the arguments, if the text is a set such as SPD(n), or the name of a definition of one."""
    text = plain(definitions[text].text if text in definitions else text)
    if not (found := re.match(r"(\w+)\s*\(", text.replace("é", "e"))):
        return None
    if not strict and found[1] not in SETS:
        return None
    if not (name := _SETS.get(found[1].casefold())):
        raise InputError(
            f"{found[1]} is not a named set" + (suggestion(found[1], SETS) or f": they are {', '.join(SETS)}")
        )
    call, signature = parse(text).parts[0], SETS[name].signature if name in SETS else "tangent(p)"
    if call.kind != "call" or len(call.parts) != 1 + signature.count(","):
        raise InputError(f"this set is written {signature}")
    return name, call.parts


def set_shape(name: str, size: int) -> Shape:
    return (size,) * SETS[name].rank


def member(symbols: Node, name: str, parameters: list[Node]) -> Member:
    if any(own.shape for own in parameters):
        raise InputError(f"the parameters of {SETS[name].signature} are scalars")
    return Member(symbols, name, (*parameters,), None, (*SETS[name].holds(symbols, *parameters),))


def tangent(symbols: Node, base: Member | None) -> Member:
    """The symbols as a tangent vector at `base`. An array that was declared in no set may move in every direction."""
    if base is None:
        return Member(symbols, "R", (), None, ())
    if base.base or not (relations := SETS[base.name].tangent):
        raise InputError(f"there are no tangent vectors to {'a tangent vector' if base.base else base.name}")
    return Member(symbols, base.name, base.parameters, base.symbols, (*relations(base.symbols, symbols),))


def range_of(source: Source, elaborator: Elaborator) -> Range:
    text = plain(source.text)
    word = keyword(text)
    if word == "nonzero":
        return Range(word, nonzero=True)
    interval = _NAMED.get("real" if text.strip() == "R" else word, text)
    ends = parse(f"[{interval[1:-1]}]").parts[0].parts if re.fullmatch(r"(?s)[(\[].*[)\]]", interval) else ()
    if len(ends) != 2:
        names = [*_NAMED, "nonzero", "integer", "positive integer", "nonnegative integer", "distribution"]
        kinds = f'{", ".join(names)}, an interval such as "(0, pi)", "R^n" or a set such as "SPD(n)"'
        raise InputError(f"a range is {kinds}, not {text!r}{suggestion(text, names)}")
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
