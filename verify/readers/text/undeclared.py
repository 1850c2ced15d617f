"""What to say of a name that nobody declared."""

from __future__ import annotations

from collections.abc import Collection

from ...model.errors import suggestion
from ...vocabulary import SPELLINGS, WORDS


def advice_on(name: str, declared: Collection[str], others: Collection[str]) -> str:
    own = [*declared, *others, "pi"]
    if name in SPELLINGS:
        return f"{name} needs its arguments in brackets: {SPELLINGS[name].signature}"
    if name in ("oo", "inf", "infinity"):
        return (
            "infinity can only be the end of a symbol's range: state an integral up to a symbol, or a limit in h = 1/x"
        )
    if pieces := _as_product(name, own):
        return f"{name} is not declared; did you mean {'*'.join(pieces)}?"
    if name[0] == "d" and name[1:] in declared:
        return f"{name} is a differential only inside metric(...), with {name[1:]} among its coordinates"
    return f"{name} is not declared" + (suggestion(name, [*own, *WORDS]) or ": add it under [symbols] or [define]")


def _as_product(name: str, known: list[str]) -> list[str] | None:
    ways: dict[int, list[str]] = {0: []}
    for start in range(min(len(name), 40)):
        for piece in known if start in ways else ():
            if name.startswith(piece, start):
                ways.setdefault(start + len(piece), [*ways[start], piece])
    return ways.get(len(name))
