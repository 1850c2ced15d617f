"""A TOML document with typed access to its keys."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeAlias

from ..model.errors import InputError, Mistakes, closest, suggestion
from ..model.syntax import Syntax
from . import escapes
from .text.parser import plain
from .text.source import Key, Source, located

Toml: TypeAlias = Any
"""A value as tomllib gives it, of a type that only the user's input decides."""

_DEEP_KEY = re.compile(r"""(?:\.[ \t]*[\w"'-]{1,64}+[ \t]*){100}""")  # which tomllib reads in quadratic time
_BARE_NAME = re.compile(rf"(?s){escapes.TEXT}|([\w-]++)(?=[ \t]*=)|[\w-]++")
_NAME = r"[^\W\d]\w*"
_ADVICE = {
    "Expected '=' after a key in a key/value pair": ': a key with arguments goes in quotes, as in "f(x)" = "x^2"',
    "Invalid value": ": text goes in straight quotes",
    "Cannot overwrite a value": ": this key is given twice, or a [[claim]] line is missing",
    "Unescaped '\\' in a string": ": put text with backslashes in 'single quotes'",
    "Invalid hex value": ": put text with backslashes in 'single quotes'",
    "Invalid statement": ": a line is a key = value, a [table] or a # comment",
}


def mistake(key: Key, message: str) -> InputError:
    error = InputError(message)
    error.key = key
    return error


def read(text: str) -> dict[str, Toml]:
    """A faulty line that stands alone is taken out, to find the next one."""
    if deep := _DEEP_KEY.search(text):
        error = InputError("a key may have 100 parts at most")
        error.line = text.count("\n", 0, deep.start()) + 1
        raise error
    mistakes, lines = Mistakes(), text.split("\n")
    for _ in range(1 + min(20, 2_000_000 // (1 + len(text)))):
        try:
            values = tomllib.loads("\n".join(lines), parse_float=Decimal)
            break
        except (ValueError, ArithmeticError, RecursionError) as cause:
            mistakes.add(error := _invalid(cause, lines))
            if not (error.line and error.text and _stands_alone(error.text)) or "twice" in error.message:
                break
            lines[error.line - 1] = ""
    mistakes.check()
    escapes.check(text)
    return values


def with_quoted_names(text: str) -> str:
    """TOML wants a key such as θ in quotes, and people paste it bare. Text in quotes and comments is passed over."""
    return _BARE_NAME.sub(lambda m: m[0] if not m[1] or m[1].isascii() else f'"{m[1]}"', text)


def _invalid(cause: Exception, lines: list[str]) -> InputError:
    reason, _, place = str(cause).partition(" (at ")
    if not isinstance(cause, tomllib.TOMLDecodeError):
        reason = "it is nested too deep, or a number is too long"
    error = InputError(f"this is not valid TOML: {reason}{_ADVICE.get(reason, '')}")
    found = re.match(r"line (\d+), column (\d+)", place)
    error.line = int(found[1]) if found else "\n".join(lines).rstrip().count("\n") + 1
    if found:
        error.text, error.column = lines[error.line - 1], int(found[2]) - 1
    return error


def _stands_alone(line: str) -> bool:
    closed = sum(map(line.count, "[{")) <= sum(map(line.count, "]}"))
    return closed and bool(re.match(r"\s*\w+\s*=", line)) and not re.search("'{3}|\"{3}", line)


class Section:
    """A table of the document. If it has `keys`, those are all that it may hold, in any letter case.

    A wrong key is noted in `mistakes`, and read as the key that it resembles.
    """

    def __init__(self, values: Toml, key: Key, mistakes: Mistakes, keys: Collection[str] | None = None) -> None:
        if not isinstance(values, dict):
            raise mistake(key, f"{key[-1] if isinstance(key[-1], str) else key[-2]} must be a table")
        self.key, self.mistakes = key, mistakes
        self._values: dict[str, Toml] = {}
        misspelt = {}
        for name, value in values.items():
            own = name if keys is None else name.casefold()
            if keys is not None and own not in keys:
                advice = suggestion(name, keys) or f"; the keys here are {', '.join(keys)}"
                mistakes.add(mistake((*key, name), f"{name} is not a key that is known here{advice}"))
                misspelt[closest(name, keys)] = name
            elif own in self._values:
                mistakes.add(mistake((*key, name), f"{name} is given twice"))
            else:
                self._values[own] = value
        self._misspelt = {own: name for own, name in misspelt.items() if own and own not in self._values}
        self._values.update({own: values[name] for own, name in self._misspelt.items()})

    def _path(self, name: str) -> Key:
        return (*self.key, self._misspelt.get(name, name))

    def noted(self) -> AbstractContextManager[None]:
        return self.mistakes.noted()

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __getitem__(self, name: str) -> Toml:
        if name not in self:
            raise mistake(self.key, f"the key {name} is missing here")
        return self._values[name]

    def error(self, name: str, message: str) -> InputError:
        return mistake(self._path(name), message)

    def section(self, name: str, keys: Collection[str] | None = None) -> Section:
        """Empty if it is missing, or is not a table."""
        with self.noted():
            return Section(self._values.get(name, {}), self._path(name), self.mistakes, keys)
        return Section({}, self._path(name), self.mistakes)

    def sections(self, name: str, keys: Collection[str] | None) -> list[Section]:
        found = []
        for k, value in enumerate(self.items(name)):
            with self.noted():
                found.append(Section(value, (*self._path(name), k), self.mistakes, keys))
        return found

    def items(self, name: str) -> list[Toml]:
        """A list, where one item may stand alone."""
        value = self._values.get(name, [])
        return value if isinstance(value, list) else [value]

    def text(self, name: str) -> str:
        value = self[name]
        if isinstance(value, bool) or not isinstance(value, str | int | Decimal):
            raise self.error(name, f"{name} must be text in quotes")
        return str(value).strip()

    def optional(self, name: str) -> str | None:
        with self.noted():
            return self.text(name) if name in self else None
        return None

    def choice(self, name: str, options: Collection[str], default: str | None = None) -> str:
        value = default if default and name not in self else self.text(name).casefold()
        if value not in options:
            raise self.error(name, f"{name} is one of {', '.join(options)}, not {value!r}{suggestion(value, options)}")
        return value

    def sizes(self, name: str, most: int) -> tuple[int, ...]:
        values = [str(value) for value in self.items(name)]
        if not self[name] or not all(re.fullmatch("[0-9]{1,9}", v) and 1 <= int(v) <= most for v in values):
            raise self.error(name, f"{name} must be a list of whole numbers from 1 to {most}")
        return tuple(map(int, values))

    def source(self, name: str) -> Source:
        return self.as_source(name, self[name])

    def as_source(self, name: str, value: object) -> Source:
        """An expression. A TOML number or array stands for itself."""

        def written(item: object) -> str:
            if isinstance(item, bool) or not isinstance(item, str | int | Decimal | list):
                raise self.error(name, f"{name} must be an expression in quotes")
            return f"[{', '.join(map(written, item))}]" if isinstance(item, list) else str(item).strip()

        if isinstance(value, Syntax):
            return Source(str(value), self._path(name), value)
        return Source(written(value), self._path(name))


def head_of(key: str) -> tuple[str, tuple[str, ...]]:
    """The name and the parameters in a key such as "add(x, y)"."""
    found = re.fullmatch(r"(?s)(\w+)\s*\((.*)\)", spelt := plain(key))
    return (found[1], (*(own.strip() for own in found[2].split(",")),)) if found else (spelt, ())


def definition(section: Section, key: str, value: object) -> tuple[str, Source]:
    with located((*section.key, key)):
        name, parameters = head_of(key)
    if not parameters:
        return checked_name(section, key), section.as_source(key, value)
    if not all(re.fullmatch(_NAME, own) for own in (name, *parameters)) or len({*parameters}) < len(parameters):
        raise section.error(key, f'{key!r} needs a name and different names as its parameters, as in "add(x, y)"')
    return name, replace(section.as_source(key, value), parameters=parameters)


def checked_name(section: Section, name: str) -> str:
    with located((*section.key, name)):
        spelt = plain(name)
    if not re.fullmatch(_NAME, spelt):
        raise section.error(name, f"{name!r} cannot be a name: use letters, digits and _, one name to a line")
    return spelt
