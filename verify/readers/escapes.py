r"""Backslashes that were meant as LaTeX or a path, and that TOML reads as control characters, as in "2*\nu"."""

from __future__ import annotations

import re

from ..model.errors import InputError, Mistakes

TEXT = r"""["]{3}(?:\\.|[^\\])*?(?:"{3,5}|\Z)|'{3}.*?(?:'{3,5}|\Z)|"(?:\\.|[^"\\\n])*+"?|'[^'\n]*+'?|#[^\n]*+"""
"""The pattern of a string of any kind, or a comment."""
_VALUE = re.compile(rf"""(?s)(?:(?P<key>[\w-]++|"\w++"|'\w++')[ \t]*+=[ \t]*+)?(?P<text>{TEXT})|[\w-]++""")
_CHARACTERS = {"b": "a backspace", "f": "a form feed", "n": "a line break", "r": "a carriage return", "t": "a tab"}
_NEVER_MEANT = r"[bf]|r(?!\\n)"
_N_COMMANDS = (
    "u|abla|e|eq|eg|i|ot|otin|otag|orm|mid|atural|exists|ewline|ewcommand|oindent|onumber|olimits|[lg]eq(?:slant)?|gtr|sim"
    "|cong|parallel|prec(?:eq)?|succ(?:eq)?|su[bp]seteq|(?:[ew]|[lL]eft|[rR]ight|[lL]eftright)arrow|[vV][dD]ash"
)
_FILE = r"[\w-]*+\.(?:pt|pth|safetensors|py|toml|tex|pdf)\b"
# Prose has line breaks on purpose, so there \n is refused only where it starts a LaTeX command or a part of a path.
_IN_PROSE = rf"t[a-z]|n(?:{_N_COMMANDS})(?![A-Za-z])|[nt][A-Za-z]++[{{$]|[nt]{_FILE}|(?<=\b[A-Z]:\\)n[a-z]"
_SUSPECTS = {
    **dict.fromkeys(("title", "says", "where", "because", "unchecked"), _IN_PROSE),
    **dict.fromkeys(("weights", "module"), "[nrt]"),
}
_IN_FORMULA = r"[nt][A-Za-z_^]"


def check(text: str) -> None:
    """Raise InputError for each double-quoted string of a valid TOML document that has such an escape."""
    mistakes = Mistakes()
    for value in _VALUE.finditer(text) if "\\" in text else ():
        if value["text"] and value["text"].startswith('"') and "\\" in value["text"]:
            suspect = _SUSPECTS.get((value["key"] or "").strip("\"'").casefold(), _IN_FORMULA)
            escapes = re.finditer(rf"(?s)\\(?:(?=({_NEVER_MEANT}|{suspect}))[A-Za-z]++|.)", value["text"])
            if found := next((escape for escape in escapes if escape[1]), None):
                mistakes.add(_mistake(text, value.start("text") + found.start(), found[0]))
    mistakes.check()


def _mistake(text: str, position: int, word: str) -> InputError:
    start, letter = text.rfind("\n", 0, position) + 1, word[1]
    deliberate = f". If {_CHARACTERS[letter]} is meant, add a space after \\{letter}" if letter in "nt" else ""
    error = InputError(
        f"in double quotes, the \\{letter} of {word} is {_CHARACTERS[letter]}: put text with backslashes in "
        f"'single quotes', or in '''three of them''' if it has an apostrophe or several lines{deliberate}",
        text=text[start:].partition("\n")[0],
        column=position - start,
    )
    error.line = text.count("\n", 0, position) + 1
    return error
