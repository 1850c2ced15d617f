"""A document's sentences, each with its words and the chains of its formulas."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...readers.latex.formula import Formula
from ...readers.latex.grammar import formula_of
from ...readers.latex.items import Items, items_of
from ...readers.latex.tokens import Unread
from ...readers.sources.blocks import Block, Break, Display, Inline
from ...readers.sources.displays import Chain, chains_of
from .usage import Usage

GLOSSES = ("where", "with", "here", "wherein")
_ABBREVIATIONS = ("e", "g", "i", "eq", "eqs", "eqn", "cf", "fig", "sec", "al", "resp", "w", "r", "t", "s", "d", "vs")
_LONGEST = 400


@dataclass
class Mathematics:
    """`fault` says why it could not be taken apart."""

    source: Display | Inline
    items: Items = ()
    chains: list[Chain] = field(default_factory=list)
    formulas: list[Formula] = field(default_factory=list)
    """Its sides, with every bracket after a symbol read as the arguments of a function."""
    fault: str | None = None

    @property
    def usage(self) -> Usage:
        found = Usage()
        for own in self.formulas:
            found.add(own)
        return found


Sentence = list[str | Mathematics]


def _mathematics(source: Display | Inline) -> Mathematics:
    found = Mathematics(source)
    try:
        found.items = items_of(source.tokens)
    except Unread as error:
        found.fault = str(error)
    found.chains = chains_of(found.items, source.environment if isinstance(source, Display) else "")
    for side in [side for chain in found.chains for side in chain.sides] or [[*found.items]]:
        with contextlib.suppress(Unread):
            found.formulas.append(formula_of((*side,), lambda *_: (True, True)))
    return found


def sentences_of(blocks: Sequence[Block]) -> Iterator[Sentence | Break]:
    """A display belongs to the sentence around it, also across a blank line. So does one that starts with "where"."""
    found: Sentence = []
    ended = False
    for k, block in enumerate(blocks):
        last = found[-1] if found else ""
        if isinstance(block, Break):
            following = next((own for own in blocks[k : k + 6] if own != Break("paragraph")), None)
            ended = ended or not (isinstance(following, Display) or isinstance(getattr(last, "source", None), Display))
            if block.kind != "paragraph":
                yield from (found, block)
                found = []
            continue
        word = block.lower() if isinstance(block, str) else ""
        after_display = isinstance(last, Mathematics) and isinstance(last.source, Display)
        ended = ended or (after_display and isinstance(block, str) and block[0].isupper())
        if (ended and not (after_display and word in GLOSSES[::2])) or len(found) > _LONGEST:
            yield found
            found = []
        found.append(word if isinstance(block, str) else _mathematics(block))
        ended = word in (".", "?", "!") and last not in _ABBREVIATIONS
        if isinstance(own := found[-1], Mathematics):
            ended = bool(own.items) and own.items[-1].text == "."
    yield found
