"""An expression as it was written. Every reader makes this, and nothing here knows what a name means."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .errors import InputError

DEEPEST = 200

GREEK = re.findall(r"\w+", """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho
sigma sigma tau upsilon phi chi psi omega""")  # fmt: skip


@dataclass(frozen=True)
class Syntax:
    """`kind` is a rule of the grammar. `text` is the number, the name or the string; `signs` are the operators."""

    kind: str
    parts: tuple[Syntax, ...]
    text: str
    signs: tuple[str, ...]
    source: str
    start: int
    end: int

    def error(self, message: str, kind: type[InputError] = InputError) -> InputError:
        return kind(message, text=self.source, column=self.start)

    def walk(self) -> Iterator[Syntax]:
        """This and all its parts, parents first."""
        pending = [self]
        for part in pending:
            yield part
            pending += part.parts

    def __str__(self) -> str:
        return self.source[self.start : self.end]
