"""What to say of a name that nobody declared."""

from __future__ import annotations

from collections.abc import Collection

from ...model.errors import suggestion
from ...vocabulary import SPELLINGS, WORDS

INFINITY_NAMES = ("oo", "inf", "infinity")


def advice_on(name: str, declared: Collection[str], others: Collection[str]) -> str:
    own = [*declared, *others, "pi"]
    if name in SPELLINGS:
        return f"{name} needs its arguments in brackets: {SPELLINGS[name].signature}"
    if name in INFINITY_NAMES:
        return "infinity can only be an end of a range, an integral or a sum, or the point or the value of a limit"
    if name in ("I", "Id"):
        return f"{name} is not declared; the identity matrix is eye(n)"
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
