"""One claim without a file of its own, from the command line or from Python."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..model.errors import InputError
from ..model.options import Options
from ..model.suite import Module, Suite
from ..model.syntax import GREEK, Syntax
from ..vocabulary import SPELLINGS, WORDS
from ..words.sets import SETS
from . import document, loader, positions
from .declarations import Letter
from .latex.claims import ends_in
from .text.parser import names_reached, parse, plain
from .text.ranges import sizes_in

ID = "claim"
_LETTER = re.compile(rf"([^\W\d_]|{'|'.join(GREEK)})([0-9]+|_\w+)?", re.IGNORECASE)
_NOT_SYMBOLS = ("e", "pi", "E", "Pi", "PI", "i", "I")  # constants, and what might be meant as one
_SIZES = {
    **dict.fromkeys(SETS, slice(1)),
    **dict.fromkeys(("eye", "ones", "zeros"), slice(None)),
    **dict.fromkeys(("sum", "prod"), slice(2, None)),
}
_KEPT = ("symbols", "define", "networks", "experiments", "conventions")


@dataclass(frozen=True)
class Context:
    """What the claim's names mean, in the forms of a claim file. `file` lends its declarations."""

    symbols: Mapping[str, object] = field(default_factory=dict)
    let: Mapping[str, object] = field(default_factory=dict)
    assume: Sequence[str | Syntax] = ()
    file: str | None = None
    networks: Mapping[str, object] = field(default_factory=dict)
    live: Mapping[str, Module] = field(default_factory=dict)


def _sizes(symbols: Iterable[object], expressions: Iterable[object]) -> Iterator[str]:
    """The texts that stand as sizes or as the ends of sums. Their mistakes are found later, where they have a place."""
    parsed: list[Syntax] = []
    for spec in symbols:
        keys = spec if isinstance(spec, dict) else {"range": spec}
        yield str(keys.get("shape", ""))
        with contextlib.suppress(InputError):
            yield from sizes_in(text := str(keys.get("range", ""))) or ()
            parsed.append(parse(text))
    for own in expressions:
        yield from ends_in(str(own))
        with contextlib.suppress(InputError):
            parsed.append(own if isinstance(own, Syntax) else parse(str(own)))
    for part in (part for whole in parsed for part in whole.walk()):
        if part.kind == "call" and part.text in _SIZES:
            yield from map(str, part.parts[_SIZES[part.text]])


def _is_word(name: str, texts: Sequence[str]) -> bool:
    """Whether an undeclared letter that is also a word, as gamma is, is that word: it is called, and never stands alone."""
    parts: list[Syntax] = []
    for text in texts:
        with contextlib.suppress(InputError):
            parts += parse(text).walk()
    calls = [part for part in parts if (part.kind, part.text) == ("call", name)]
    if name not in WORDS:
        return bool(calls)
    needs_more = sum(own.isidentifier() for own in WORDS[name].signature[len(name) + 1 : -1].split(", ")) > 1
    if all(len(call.parts) == 1 and needs_more for call in calls):
        return False
    if any((part.kind, part.text) == ("name", name) for part in parts):
        inside = ", ".join(map(str, calls[0].parts))
        function = f"{WORDS[name].aliases[0]}({inside}) for the function" if WORDS[name].aliases else "another letter"
        raise InputError(f"{name}({inside}) is ambiguous: write {name}*({inside}) for a product, or {function}")
    return True


def _name(key: str) -> str:
    return document.head_of(key)[0]


def suite_for(check: str | Syntax, context: Context, options: Options) -> Suite:
    """A letter that is not declared is a real symbol or, as a size, a positive integer.

    Any longer name must be declared, so that a slip is not a symbol.
    """
    options.check_device()
    path, text, own = Path(ID), "", {*context.symbols, *context.networks}
    digests = {}
    try:
        if context.file:
            text, digests["claim file"] = loader.text_of(path := loader.path_of(context.file))
        lent = {key.casefold(): value for key, value in document.read(text).items() if isinstance(value, dict)}
        values = {key: {plain(name): value for name, value in lent.get(key, {}).items()} for key in _KEPT}
        values["symbols"].update({plain(name): value for name, value in context.symbols.items()})
        values["networks"].update(context.networks)
        let = {plain(name): value for name, value in context.let.items()}
        hidden = {*map(_name, let)}
        values["define"] = {key: value for key, value in values["define"].items() if _name(key) not in hidden}
        defined = {_name(key): value for key, value in (values["define"] | let).items()}
        meanings = {**values["symbols"], **values["networks"], **values["experiments"], **defined}
        reached = names_reached(map(str, [check, *context.assume]), lambda name: str(meanings.get(name, "")))
        reached += names_reached(map(str, values["symbols"].values()), lambda name: str(defined.get(name, "")))
        for key in ("define", "networks"):
            values[key] = {name: value for name, value in values[key].items() if _name(name) in reached}
        reached += names_reached(map(str, let.values()), lambda _: "")
        letters = [name for name in reached if _LETTER.fullmatch(name) and name not in (*meanings, *_NOT_SYMBOLS)]
        texts = [check, *context.assume, *(defined[name] for name in reached if name in defined)]
        written = [*map(str, [*texts, *let.values()])]
        letters = [
            name
            for name in letters
            if not (name in SPELLINGS and (name[1:] or name == "O") and _is_word(name, written))
        ]
        sizes = names_reached(_sizes(values["symbols"].values(), texts), lambda name: str(defined.get(name, "")))
        values["symbols"].update({name: "positive integer" if name in sizes else Letter("real") for name in letters})
        own.update(letters)
        # A range may use a definition, and only [define] is in its sight.
        values["define"].update({name: value for name, value in let.items() if _name(name) not in values["symbols"]})
        shadowing = {name: value for name, value in let.items() if _name(name) in values["symbols"]}
        claim = {"id": ID, "check": check, "assume": [*context.assume], "let": shadowing}
        return loader.suite_of({**values, "claim": [claim]}, options, path, digests, context.live)
    except InputError as error:
        for mistake in error.mistakes:
            where = mistake.key or ()
            if where and (not text or where[0] == "claim" or where[1:2] in [(name,) for name in (*own, *context.let)]):
                mistake.key = None
                mistake.message = mistake.message.replace("under [symbols] or [define]", "as a symbol or a definition")
            else:
                mistake.file = context.file
        raise positions.place(error, text) from None
