"""The claim's own names, as Python names. No text from a claim file reaches a script's code in any other way but `ascii`."""

from __future__ import annotations

import contextlib
import keyword
import re
import unicodedata
from collections.abc import Iterable

from ...model.errors import InputError, Unavailable
from ...model.suite import Claim
from ...model.tree import Node
from ...readers.text.elaborate import Elaborator, Source


class Names:
    """Hands out plain ASCII identifiers, each once."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._taken = {*reserved, *keyword.kwlist}

    def fresh(self, wanted: str) -> str:
        name = spelt(wanted)
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def spelt(name: str) -> str:
    letters = (c if c.isascii() else unicodedata.name(c, "u").split()[-1].lower() for c in name)
    return re.sub(r"^(?![A-Za-z])", "v", re.sub(r"\W", "_", "".join(letters)).lstrip("_"))


def split(symbol: str) -> tuple[str, tuple[int, ...]]:
    """A matrix's name and the entry, for "A[0,1]"."""
    found = re.fullmatch(r"(?s)(.+)\[([0-9]+(?:,[0-9]+)*)\]", symbol)
    return (found[1], tuple(map(int, found[2].split(",")))) if found else (symbol, ())


def shapes(symbols: Iterable[str]) -> dict[str, tuple[int, ...]]:
    found: dict[str, tuple[int, ...]] = {}
    for stem, index in map(split, symbols):
        found[stem] = tuple(max(k + 1, size) for k, size in zip(index, found.get(stem, index), strict=False))
    return found


def defined(claim: Claim, declared: dict[str, Node]) -> dict[Node, str]:
    """The nodes that the claim's definitions stand for. Equal nodes are one object, so a name can only be missed."""
    assert claim.statement is not None
    sources = {name: Source(text, ()) for name, text in claim.definitions.items()}
    elaborator = Elaborator(declared, sources, claim.statement.conventions)
    found = {}
    for name in claim.definitions:  # inner ones come first, so the name that the claim uses is the one that stays
        with contextlib.suppress(InputError, Unavailable):
            found[elaborator.expression(Source(name, ()))] = name
    return {node: name for node, name in found.items() if node.op not in ("number", "symbol", "pi")}
