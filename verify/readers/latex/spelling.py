"""Names of the claim language for printed symbols."""

from __future__ import annotations

import functools
import re

from ...model.syntax import GREEK
from .formula import Formula

_SIGNS = {"*": "star", "'": "prime", "+": "p", "-": "m", r"\mid": "given", r"\bullet": "dot", r"\cdot": "dot"}
_SILENT = re.compile(r"\\(math[a-z]+|left|right|operatorname|begin|end)\b|\\,")
_VARIANT = re.compile(r"\bvar(?=epsilon|theta|phi|rho|sigma|kappa)")


@functools.lru_cache(maxsize=4096)
def _words(latex: str) -> list[str]:
    found = re.findall(r"\\[a-zA-Z]+|[A-Za-z0-9]+|[-+*']", _VARIANT.sub("", _SILENT.sub(" ", latex)))
    return [_SIGNS.get(word, word.lstrip("\\")) for word in found]


def spellings(formula: Formula) -> list[str]:
    r"""The usual name first: `alpha_bar_t` for \bar\alpha_t, and then `alphabar_t` and `bar_alpha_t`."""
    if formula.kind == "call":
        return ["_".join([spellings(formula.parts[0])[0], *_words(formula.parts[1].latex)])]
    if formula.kind != "symbol":
        return ["_".join(_words(formula.latex)) or "q"]
    primes = ["prime"] * formula.text.count("'")
    *accents, letter = _words(formula.text.rstrip("'")) or ["q"]
    letter = {"0": "zero", "1": "one"}.get(letter, letter)
    scripts = ["".join(word for part in formula.parts for word in _words(part.latex))] * bool(formula.parts)
    orders = [letter, *accents[::-1]], ["".join([letter, *accents[::-1]])], [*accents, letter]
    found = ["_".join(filter(None, [*order, *scripts, *primes])) for order in orders]
    joined = found[0].replace("_", "")  # x_1 may be x1, but x_i is not ξ
    return [*dict.fromkeys([*found, *[joined] * (bool(scripts) and joined.lower() not in GREEK)])]
