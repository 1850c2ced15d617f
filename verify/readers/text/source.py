"""An expression with its place in a file, which each mistake in it is given."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ...model.errors import InputError
from ...model.syntax import Syntax
from .parser import parse

Key = tuple[str | int, ...]


@dataclass(frozen=True)
class Source:
    """An expression as it stands in a file, and the key that holds it."""

    text: str
    key: Key
    built: Syntax | None = field(default=None, compare=False)
    """The syntax, if the text was written from it and not by the user."""
    parameters: tuple[str, ...] = ()

    def head(self, name: str) -> str:
        """The key that defines the name as this."""
        return f"{name}({', '.join(self.parameters)})" if self.parameters else str(name)

    @property
    def syntax(self) -> Syntax:
        return self.built or parse(self.text)


@contextmanager
def located(key: Key | None = None, syntax: Syntax | None = None) -> Iterator[None]:
    """Give a mistake this place, unless it has a closer one already."""
    try:
        yield
    except InputError as error:
        for own in error.mistakes:
            if own.key is None:
                own.key = key
                if syntax and own.text is None:
                    own.text, own.column = syntax.source, syntax.start
        raise
