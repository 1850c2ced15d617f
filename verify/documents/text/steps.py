"""A step: one relation in a document's displays, with all that bears on it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...model.record import Place
from ...readers.latex.arithmetic import Applies, Choices
from ...readers.latex.formula import EMPTY, Formula
from ...readers.latex.grammar import formula_of
from ...readers.latex.items import Item, Items, unpunctuated
from ...readers.latex.tokens import Unread
from .context import Knowledge

COMPARISONS = "=<>≤≥≡"


@dataclass(frozen=True)
class Side:
    """`answers` has what was decided of each bracket after a symbol, so that it can be read again in other ways."""

    formula: Formula
    unread: str | None = None
    items: Items = field(default=(), compare=False)
    answers: Mapping[tuple[Formula, Formula], tuple[bool, bool]] = field(default_factory=dict, compare=False)
    choices: tuple[int, ...] = field(default=(), compare=False)
    is_ambiguous: bool = False
    """Whether it has a part with two readings of which neither is the usual one, as 1/2x has."""

    def others(self) -> Iterator[Formula]:
        for place in self.choices:
            with contextlib.suppress(Unread):
                yield formula_of(self.items, lambda *key: self.answers.get(key, (True, True)), Choices({place}))


@dataclass(frozen=True)
class Step:
    """Two steps are equal if they must get the same verdict.

    Its `traits` are the cues in its sentence, and: `continues` a chain, `repeats` a left side, `defines`, is `implied` by
    an arrow, is `joined` from rows without an operator, has a `remark` or a `condition`, is in a chain with `zero`,
    and stands in a section that is `scaled`: one that absorbs or leaves out constant factors.
    """

    place: Place = field(compare=False)
    where: str = field(compare=False)
    printed: str = field(compare=False)
    left: Side
    sign: str
    right: Side
    traits: frozenset[str] = frozenset()
    knowledge: Knowledge = field(default_factory=Knowledge, hash=False)
    variable: Formula = EMPTY
    """Of the last integral, by which a bracket with ends is evaluated."""
    above: tuple[Formula, ...] = ()
    """The sides of the chain of equations in the row above."""
    repeated: Formula = EMPTY
    """The left side that its row repeats, in whose place it has the last value above."""
    others: Mapping[tuple[Formula, Formula], Step] = field(default_factory=dict, compare=False, repr=False)
    """The document's steps by their sides."""
    before: Formula = EMPTY
    after: Formula = EMPTY
    """The sides that its chain of equations has before its left side and after its right one."""
    unexplained: str = ""
    """A clause that was not understood, and may be the reason for it."""
    remote: str = ""
    """One that is less likely to be: it only names the display, or stands in the sentence before."""

    @property
    def premise(self) -> tuple[Formula, ...]:
        return (*self.above[:1], *self.above[-1:])


def side_of(items: Sequence[Item], decide: Applies) -> Side:
    answers: dict[tuple[Formula, Formula], tuple[bool, bool]] = {}
    choices, items = Choices(), unpunctuated((*items,))
    try:
        found = formula_of(items, lambda *key: answers.setdefault(key, decide(*key)), choices)
    except Unread as error:
        return Side(EMPTY, str(error) if items else "it is empty")
    return Side(found, None, items, answers, (*choices.met,), choices.is_even)
