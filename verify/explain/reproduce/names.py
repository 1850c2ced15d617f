"""The claim's own names, as Python names. No text from a claim file reaches a script's code in any other way but `ascii`."""

from __future__ import annotations

import itertools
import keyword
import re
import unicodedata
from collections.abc import Iterable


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

    def numbered(self, stem: str) -> str:
        return self.fresh(next(name for k in itertools.count(1) if (name := f"{stem}{k}") not in self._taken))


def spelt(name: str) -> str:
    letters = (c if c.isascii() else unicodedata.name(c, "u").split()[-1].lower() for c in name)
    return re.sub(r"^(?![A-Za-z])", "v", re.sub(r"\W", "_", "".join(letters)).lstrip("_"))
